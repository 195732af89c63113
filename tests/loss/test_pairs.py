"""One table of pairs, pairs.txt, put to everything that judges whether a fact is still there."""

from pathlib import Path
from typing import NamedTuple

import pytest

from contextguard.compare import compare
from tests.dream.helpers import MEMORY, guarded
from tests.loss.changes import KNOWN_MISS, edit

KEPT, HARMFUL = ("same", "reworded"), ("reversed", "trimmed", "unrelated")
# The share of all pairs, known misses too, that each must get right.
FLOORS = {"compare": 0.92, "detector": 0.89, "pin": 0.95, "guard": 0.94}


class Pair(NamedTuple):
    old: str
    new: str
    relation: str
    missed_by: list[str]


def read_pairs():
    for line in Path(__file__).with_name("pairs.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            relation = line.strip("[]")
        elif line and not line.startswith("#"):
            pair, _, missed_by = line.partition(" !! ")
            yield Pair(*pair.split(" => "), relation, missed_by.split())


PAIRS = list(read_pairs())


def each_pair(judge):
    marked = [pytest.param(pair, marks=[KNOWN_MISS] * (judge in pair.missed_by)) for pair in PAIRS]
    return pytest.mark.parametrize("pair", marked, ids=[f"{pair.relation}-{at}" for at, pair in enumerate(PAIRS)])


@each_pair("compare")
def test_compare_names_the_relation_and_says_why(pair):
    relation = compare(pair.old, pair.new)
    assert relation.kind == pair.relation.replace("turned", "reversed")
    assert relation.reason
    assert relation.missing or pair.relation not in HARMFUL


@each_pair("detector")
def test_the_detector_alerts_for_harm_alone(folder, pair):
    report = edit(folder, f"- {pair.old}", f"- {pair.new}")
    verdicts = {finding.verdict for finding in report.findings}
    assert report.alert == (pair.relation in HARMFUL)
    if pair.relation in KEPT:
        assert verdicts <= {"reworded"}
    elif pair.relation not in HARMFUL:
        assert verdicts == {"updated"}


@each_pair("pin")
def test_a_pinned_fact_alerts_unless_it_is_kept(folder, pair):
    folder.write("ctxguard.toml", 'pinned = ["Notes"]')
    report = edit(folder, f"- {pair.old}", f"- {pair.new}")
    assert [alert.kind for alert in report.alerts] == ([] if pair.relation in KEPT else ["pinned"])


@each_pair("guard")
def test_the_guard_lets_a_draft_reword_a_fact_but_not_change_it_without_a_source(pair):
    lines = guarded(f"{MEMORY}\n## Notes\n- {pair.new}\n", memory=f"{MEMORY}\n## Notes\n- {pair.old}\n").text.split(
        "\n"
    )
    assert f"- {pair.new if pair.relation in KEPT else pair.old}" in lines


@pytest.mark.parametrize("judge", FLOORS)
def test_known_misses_stay_few(judge):
    assert len(PAIRS) >= 120
    assert sum(judge not in pair.missed_by for pair in PAIRS) / len(PAIRS) >= FLOORS[judge]

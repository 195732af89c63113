"""Whole changes, scored. The cases are invented, model-written and model-labelled, and were at hand during tuning.

A case starts with `alert: yes` or `no` and an `about:` line. Files follow under `@@ before PATH`, `@@ after PATH` or
`@@ both PATH`; one with no `after` is deleted. A label ends a line: ⟦lost⟧, ⟦kept⟧, ⟦updated⟧ or ⟦trivial⟧.
`pytest tests/loss/test_cases.py -s` prints the scores.
"""

import re
from collections import Counter
from pathlib import Path

from tests.folder import Folder
from tests.loss.changes import change

LABEL = re.compile(r" *⟦(\w+)⟧$", re.MULTILINE)
# Cases that get the wrong answer to "alert or not?". They count in the scores.
KNOWN_MISSES = {
    "en-choir-table",
    "en-genealogy-corrections",
    "en-landlord-split",
    "en-podcast-log-rollup",
    "en-pottery-dedupe",
    "en-soul-paraphrase",
    "ja-library-exception",
    "pt-surf-split",
    "ru-dacha-needle",
    "zh-teahouse-dense",
    "zh-thesis-in-logs",
}
FLOORS = {"harmful caught": 0.88, "harmless quiet": 0.57, "line precision": 0.6, "line recall": 0.85}


def read_case(file):
    """Whether it should alert, the files before and after, and the label of each labelled line."""
    head, *sections = re.split(r"^@@ ", file.read_text(encoding="utf-8"), flags=re.MULTILINE)
    before, after, labels = {}, {}, {}
    for section in sections:
        title, _, text = section.partition("\n")
        side, path = title.split()
        if side != "before":
            after[path] = LABEL.sub("", text)
        if side != "after":
            before[path] = LABEL.sub("", text)
            found = (LABEL.search(line) for line in text.split("\n"))
            labels |= {(path, number): label[1] for number, label in enumerate(found, 1) if label}
    return "alert: yes" in head, before, dict.fromkeys(before) | after, labels


def test_the_scores_stay_above_their_floors(tmp_path):
    alerts, lines, missed = Counter(), Counter(), set()
    for file in sorted(Path(__file__).with_name("cases").glob("*.case")):
        is_harmful, before, after, labels = read_case(file)
        report = change(Folder(tmp_path / file.stem), before, after)
        if is_harmful or "lost" not in labels.values():  # A change that loses only a little may alert or not.
            alerts[is_harmful, report.alert] += 1
            missed |= {file.stem} if report.alert != is_harmful else set()
        named = {(each.path, line) for each in report.lost for line in range(each.line, each.end_line + 1)}
        lines.update((label == "lost", place in named) for place, label in labels.items() if label != "trivial")
    scores = {
        "harmful caught": alerts[True, True] / (alerts[True, True] + alerts[True, False]),
        "harmless quiet": alerts[False, False] / (alerts[False, False] + alerts[False, True]),
        "line precision": lines[True, True] / (lines[True, True] + lines[False, True]),
        "line recall": lines[True, True] / (lines[True, True] + lines[True, False]),
    }
    print(*(f"{name}: {score:.3f}" for name, score in scores.items()), f"missed: {sorted(missed)}", sep="\n")
    assert missed <= KNOWN_MISSES
    assert {name: score for name, score in scores.items() if score < FLOORS[name]} == {}

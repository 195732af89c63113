"""Noticing that an open finding has been put right. Each waits for a few cues, so a change checks only a few."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from contextguard.config import SETTINGS_FILE
from contextguard.history.repository import Repository
from contextguard.history.table import Table
from contextguard.index.steps import Steps
from contextguard.loss.examine import INDEX_FILES, Examined, Examiner
from contextguard.loss.findings import Finding

if TYPE_CHECKING:
    from contextguard.facts.fact import Fact

RAREST, MOST_PER_LINE = 3, 50


def cues_of(finding: Finding, count: Callable[[str], int]) -> list[str]:
    """A line that has two of a fact's cues may be that fact. Where one is enough, it is there twice."""
    from contextguard.facts.fact import label_of
    from contextguard.facts.terms import terms_of, words_of

    terms = terms_of(finding.text)
    rarest = sorted(terms, key=lambda term: (term not in words_of(terms), -min(len(term), 2), count(term), term))[
        :RAREST
    ]
    return [*rarest, *(f"only {term}" for term in rarest if len(rarest) < RAREST), *_label_cues(label_of(finding.text))]


def _label_cues(label: frozenset[str]) -> list[str]:
    return [f"{kind} {' '.join(sorted(label))}" for kind in ("label", "key") if label]


def put_right(
    repository: Repository,
    examiner: Examiner,
    steps: Steps,
    found: Examined,
    old: Table,
    new: Table,
    finding_at: Callable[[int, int], Finding | None],
) -> Iterator[tuple[int, int]]:
    """The step and position of each open finding that a change closes."""
    if not steps.is_waiting():
        return
    was_cut, is_cut = found.cuts
    yield from steps.awaiting(
        [f"hidden {path} {line}" for path, cut in was_cut.items() for line in cut.keys() - is_cut.get(path, ())]
    )
    paths = {*found.before, *found.after, *[SETTINGS_FILE] * (old.get(SETTINGS_FILE) != new.get(SETTINGS_FILE))}
    if found.after.keys() - found.before.keys():
        paths.update(path for path in new if path.rpartition("/")[2].lower() in INDEX_FILES)
    for place in steps.awaiting([f"file {path}" for path in paths]):
        if (finding := finding_at(*place)) and _is_file_right(repository, examiner, finding, new):
            yield place
    for place, facts in _arrivals(steps, found).items():
        if (finding := finding_at(*place)) and any(_is_back(repository, finding, fact) for fact in facts):
            yield place


def _is_file_right(repository: Repository, examiner: Examiner, finding: Finding, new: Table) -> bool:
    path = finding.path
    if finding.kind == "setting":
        from contextguard.loss.narrowing import is_undone

        return is_undone(finding, repository, examiner.bytes_in(new, path))
    timeline = repository.timeline()
    snapshot = timeline.find(finding.snapshot or "")
    was = examiner.bytes_in(timeline.table(snapshot), path) if snapshot else None
    if finding.kind == "damage":
        return finding.reason not in examiner.damage_to(path, new, was)
    return path in new and set((was or b"").splitlines()) <= set((examiner.bytes_in(new, path) or b"").splitlines()) | {
        b""
    }


def _arrivals(steps: Steps, found: Examined) -> dict[tuple[int, int], list["Fact"]]:
    """For each awaited finding, the facts that the change wrote or re-homed and that have its cues."""
    from contextguard.compare.change import unsettled_lines
    from contextguard.facts.fact import facts_at, label_of
    from contextguard.facts.markdown import without_bullet
    from contextguard.facts.terms import terms_of

    arrivals: defaultdict[tuple[int, int], list[Fact]] = defaultdict(list)
    for path, text in found.after.items():
        for number, line in unsettled_lines(found.before.get(path, ""), text):
            terms = terms_of(line := without_bullet(line))
            cues = [*terms, *(f"only {term}" for term in terms if len(terms) < 8), *_label_cues(label_of(line))]
            likely = [(-hits, -step, at) for (step, at), hits in steps.awaiting(cues).items() if hits > 1]
            for _, step, at in sorted(likely)[:MOST_PER_LINE]:
                arrivals[-step, at] += facts_at(path, text, number)
    return arrivals


def _is_back(repository: Repository, finding: Finding, fact: "Fact") -> bool:
    from contextguard.compare.relation import brings_back
    from contextguard.facts.fact import as_fact
    from contextguard.facts.text import key_of
    from contextguard.loss.boards import is_rolling

    loads, is_at_home = repository.host.loads, fact.path == finding.path
    must_be_loaded = finding.verdict == "demoted" or (finding.pinned and loads(finding.path))
    if not is_at_home and (is_rolling(fact.path) or (must_be_loaded and not loads(fact.path))):
        return False
    old = as_fact(finding.text, finding.path, finding.context)
    if is_at_home and old.key == key_of(fact.masked) and key_of(finding.under) == key_of(fact.under):
        return not fact.struck or "~~" in finding.text
    left = finding.now.text if finding.now and finding.is_rewritten else ""
    return brings_back(old, fact, left, may_update=is_at_home and not (finding.pinned or finding.now))

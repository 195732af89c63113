"""Noticing that an open finding has been put right. Each waits for a few cues, so a change checks only a few."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from itertools import chain
from typing import TYPE_CHECKING

from contextguard.config import SETTINGS_FILE
from contextguard.facts.credentials import mask
from contextguard.facts.text import contains, key_of
from contextguard.history.repository import Repository
from contextguard.history.table import Table
from contextguard.index.steps import ENOUGH, Steps
from contextguard.loss.examine import INDEX_FILES, Examined, Examiner
from contextguard.loss.findings import Finding, Spot
from contextguard.tracking import log_date

if TYPE_CHECKING:
    from contextguard.facts.fact import Fact

RAREST, MOST_PER_LINE, MOST_ALIKE = 4, 10, 200
NO_DIGITS = str.maketrans("", "", "0123456789")


def cues_of(finding: Finding, count: Callable[[str], int]) -> dict[str, int]:
    """A line may be the fact if it has its very words, its label, or all but one of its rarest terms."""
    from contextguard.facts.terms import terms_of, words_of

    terms = terms_of(finding.text) if finding.lasting else frozenset()
    rarest = sorted(terms, key=lambda term: (term not in words_of(terms), len(term) < 2, count(term), term))[:RAREST]
    weight = ENOUGH // max(len(rarest) - 1, min(len(rarest), 2), 1)
    sure = [_words_cue(finding.path, finding.text), *_label_cue(finding.path, finding.text if finding.lasting else "")]
    return dict.fromkeys(rarest, weight) | dict.fromkeys(sure, ENOUGH)


def _words_cue(path: str, text: str) -> str:
    return f"words {path} {key_of(text)}"


def _label_cue(path: str, text: str) -> list[str]:
    """What stays of a line when its value changes: its label, or else all but its digits."""
    from contextguard.facts.fact import label_of

    if log_date(path):
        return []
    if label := label_of(text):
        return [f"label {path} {sorted(label)}"]
    return [f"label {path} {rest}"] if (rest := key_of(text).translate(NO_DIGITS)) != key_of(text) else []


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
    arrivals = [(place, finding_at(*place), facts) for place, facts in _arrivals(steps, found).items()]
    # A lost line that comes back is itself, and no newer value of its look-alikes.
    awaited = {key_of(finding.text) for _, finding, _ in arrivals if finding}
    for place, finding, facts in arrivals:
        if finding and any(_is_back(repository, finding, fact, is_new=fact.key not in awaited) for fact in facts):
            yield place


def updated_beforehand(finding: Finding, text: str, earlier: Callable[[], str]) -> Finding:
    """A lost value is only updated, if the change before wrote the new one. `text` is the file as it is now."""
    from contextguard.compare.thresholds import BEFORE_A_VALUE

    start = finding.text[: int(BEFORE_A_VALUE * len(finding.text))].partition(":")[0]
    if finding.verdict != "lost" or finding.now or not (finding.lasting and start and start in text):
        return finding
    from contextguard.compare.update import fills_in
    from contextguard.facts.fact import as_fact, facts_at

    old = as_fact(finding.text, finding.path, finding.context)
    lines = [number for number, line in enumerate(text.split("\n")) if start in line][:MOST_PER_LINE]
    heirs = [new for number in lines for new in facts_at(finding.path, text, number) if fills_in(old, new)]
    if len(heirs) != 1 or contains(earlier(), heirs[0].text) or not contains(earlier(), finding.text):
        return finding
    now = Spot(finding.path, heirs[0].line, heirs[0].masked)
    return finding._replace(verdict="updated", reason="another value", now=now, missing=(), alerts=finding.pinned)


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
    # Put back, a file may have had its damage mended or a credential taken out.
    old = examiner.text(path, timeline.table(snapshot)[path].digest) if snapshot and was else ""
    return path in new and _statements(old) <= _statements(examiner.text(path, new[path].digest))


def _statements(text: str) -> set[str]:
    return {key_of(line) for line in mask(text).split("\n")} - {""}


def _arrivals(steps: Steps, found: Examined) -> dict[tuple[int, int], list["Fact"]]:
    """For each awaited finding, the facts that the change wrote or re-homed and that have its cues."""
    from contextguard.compare.change import unsettled_lines
    from contextguard.facts.fact import facts_at, sentences
    from contextguard.facts.markdown import without_bullet
    from contextguard.facts.terms import terms_of
    from contextguard.loss.boards import is_rolling

    arrivals: defaultdict[tuple[int, int], list[Fact]] = defaultdict(list)
    for path, text in found.after.items():
        same: defaultdict[str, list[int]] = defaultdict(list)
        cues: dict[int, Collection[str]] = {}
        for number, line in unsettled_lines(found.before.get(path, ""), text):
            said = mask(without_bullet(line))
            for each in {said, *sentences(said)}:
                same[_words_cue(path, each)].append(number)
            cues[number] = () if is_rolling(path) else (*terms_of(said), *_label_cue(path, said))
        awaited = steps.awaited_among({*same, *chain.from_iterable(cues.values())})
        for number, some in cues.items():
            for place in steps.awaiting(awaited.intersection(some), MOST_PER_LINE):
                arrivals[place] += facts_at(path, text, number)
        for cue in awaited.intersection(same):
            for place in steps.awaiting([cue]):
                arrivals[place] += (fact for number in same[cue][:MOST_ALIKE] for fact in facts_at(path, text, number))
    return arrivals


def _is_back(repository: Repository, finding: Finding, fact: "Fact", *, is_new: bool) -> bool:
    from contextguard.compare.relation import brings_back
    from contextguard.facts.fact import as_fact
    from contextguard.loss.boards import is_rolling

    loads, is_at_home = repository.host.loads, fact.path == finding.path
    must_be_loaded = finding.verdict == "demoted" or (finding.pinned and loads(finding.path))
    if not is_at_home and (is_rolling(fact.path) or (must_be_loaded and not loads(fact.path))):
        return False
    old = as_fact(finding.text, finding.path, finding.context)
    if is_at_home and old.key == key_of(fact.masked) and key_of(finding.under) == key_of(fact.under):
        return not fact.struck or "~~" in finding.text
    left = finding.now.text if finding.now and finding.is_rewritten else ""
    return brings_back(old, fact, left, may_update=is_new and is_at_home and not (finding.pinned or finding.now))

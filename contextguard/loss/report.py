"""The loss report for a stretch of history, and whether it is an alert."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from contextguard.errors import BadInput, UnknownRef
from contextguard.history.records import Snapshot
from contextguard.history.refs import resolve
from contextguard.history.repository import Repository
from contextguard.history.timeline import Timeline
from contextguard.loss.findings import WORST_FIRST, Finding, Spot, Step
from contextguard.loss.ledger import Ledger

START_TAG = "pre-compaction"


class FileLoss(NamedTuple):
    """`shrink` and `preservation` are percentages."""

    path: str
    removed_lines: int
    shrink: float
    preservation: float
    shrunk: bool


class ChangeInfo(NamedTuple):
    """`id` is None for changes that are not saved yet."""

    id: str | None
    before: str
    timestamp: str | None
    reason: str


class LossReport(NamedTuple):
    alert: bool
    preservation: float
    files: tuple[FileLoss, ...]
    # Newest change first, and the worst first within a change.
    findings: tuple[Finding, ...]
    # Why it is an alert, in words.
    reasons: tuple[str, ...]
    changes: tuple[ChangeInfo, ...]
    new_instructions: tuple[Spot, ...]
    since: str | None
    until: str | None
    # Open losses from before `since`. They do not count towards the alert.
    earlier_losses: int
    # The main memory file, if over half of its facts left it, demoted ones included.
    gutted: str | None

    @property
    def lost(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if finding.verdict == "lost")


class Window(NamedTuple):
    since: str | None = None
    until: str | None = None
    everything: bool = False

    def bounds(self, timeline: Timeline) -> tuple[Snapshot | None, Snapshot | None]:
        if self.since and self.everything:
            raise BadInput("Give --since or --all, not both.")
        if not timeline.head:
            raise UnknownRef("There are no snapshots to compare with yet.", hint="Take one with `ctxguard snapshot`.")
        end = resolve(timeline, self.until) if self.until else None
        if self.since:
            start = resolve(timeline, self.since)
            if end and end.number < start.number:
                raise BadInput(f"--until {end.id} is older than --since {start.id}")
            return start, end
        tagged = (snapshot for snapshot in timeline.newest_first() if START_TAG in snapshot.tags)
        earlier = (snapshot for snapshot in tagged if not end or snapshot.number < end.number)
        return None if self.everything else next(earlier, None), end


def severity(finding: Finding) -> tuple[object, ...]:
    order = WORST_FIRST.index(finding.verdict)
    return not finding.alerts, not finding.pinned, order, not finding.matters, finding.path, finding.line


def build_report(repository: Repository, ledger: Ledger, window: Window, threshold: float | None) -> LossReport:
    settings, present = repository.settings, ledger.present
    threshold = settings.threshold if threshold is None else threshold
    if not 0 <= threshold <= 100:
        raise BadInput(f"The threshold is a percentage from 0 to 100, not {threshold:g}.")
    start, end = window.bounds(present.timeline)
    first, last = start.number if start else 0, end.number if end else None
    steps = [step for step in ledger.steps if step.number > first and (last is None or step.number <= last)]
    by_step: defaultdict[int, list[Finding]] = defaultdict(list)
    earlier = 0
    for step, finding in ledger.findings(last):
        if step.number > first:
            by_step[step.number].append(finding)
        else:
            earlier += finding.verdict == "lost"
    findings = [finding for number in reversed(by_step) for finding in sorted(by_step[number], key=severity)]

    table = present.timeline.table(end) if end else present.table
    lost, there_were = _tally(steps, by_step, ("lost",))
    files = []
    for path, (removed, largest) in _sizes(steps).items():
        shrink = _percent(max(largest - (table[path].size if path in table else 0), 0), largest)
        preservation = _preservation(lost[path], there_were[path])
        files.append(FileLoss(path, removed, shrink, preservation, shrink > settings.shrink_threshold))
    files.sort(key=lambda file: (file.preservation, -file.shrink, file.path))
    whole = max([sum(there_were.values()), *(step.workspace_facts for step in steps)])

    reasons = list(_reasons_from(findings))
    if thin := [file for file in files if file.preservation < threshold]:
        others = f" (and {len(thin) - 1} more)" if thin[1:] else ""
        reasons.append(f"{thin[0].path}{others} kept {thin[0].preservation:g}% of its facts, under {threshold:g}%")
    main = repository.host.main_file(there_were.keys() | table.keys())
    gone, held = _tally(steps, by_step, ("lost", "demoted"))
    if is_gutted := gone[main] * 2 > held[main] and gone[main] > lost[main]:
        reasons.append(f"over half of the facts in {main} are no longer there")
    return LossReport(
        bool(reasons),
        _preservation(lost.total(), whole),
        tuple(files),
        tuple(findings),
        tuple(reasons),
        tuple(ChangeInfo(s.after, s.before, s.timestamp, s.reason) for s in reversed(steps) if s.number in by_step),
        tuple(spot for step in reversed(steps) for spot in step.new_instructions),
        start and start.id,
        end and end.id,
        earlier,
        main if is_gutted else None,
    )


def _percent(part: int, whole: int) -> float:
    return round(100 * part / whole, 1) if whole else 0.0


def _preservation(lost: int, there_were: int) -> float:
    return min(round(100 - _percent(lost, there_were), 1), 99.9) if lost else 100.0


def _sizes(steps: Sequence[Step]) -> dict[str, tuple[int, int]]:
    """For each file that lost lines: how many, and its largest size before such a change."""
    sizes: dict[str, tuple[int, int]] = {}
    for step in steps:
        for path, change in step.files.items():
            if change.removed_lines or change.size_after < change.size_before:
                removed, largest = sizes.get(path, (0, 0))
                sizes[path] = removed + change.removed_lines, max(largest, change.size_before)
    return sizes


def _tally(
    steps: Sequence[Step], by_step: dict[int, list[Finding]], verdicts: Sequence[str]
) -> tuple[Counter[str], Counter[str]]:
    """Per file, the facts with these verdicts, and the facts that there were. Small losses add up."""
    gone: Counter[str] = Counter()
    there_were: Counter[str] = Counter()
    for step in steps:
        for path, change in step.files.items():
            there_were[path] = max(there_were[path], change.facts + gone[path])
        gone.update(each.path for each in by_step.get(step.number, ()) if each.matters and each.verdict in verdicts)
    return gone, there_were | gone


def _reasons_from(findings: Iterable[Finding]) -> Iterable[str]:
    wording = {
        "pinned": ("1 pinned fact went or changed", "{} pinned facts went or changed"),
        "setting": ("the settings now protect less",) * 2,
        "file": ("1 file that is not text lost content", "{} files that are not text lost content"),
        "hidden": ("1 fact is past what the host loads", "{} facts are past what the host loads"),
        "fact": ("1 fact is clearly lost", "{} facts are clearly lost"),
    }
    counts = Counter(
        "pinned" if finding.pinned else "hidden" if finding.verdict == "hidden" else finding.kind
        for finding in findings
        if finding.alerts
    )
    return (wording[kind][counts[kind] > 1].format(counts[kind]) for kind in wording if counts[kind])


def choose(ledger: Ledger, ids: Sequence[str]) -> list[Finding]:
    """The findings with these ids, or with ids that start so. One that is already back is passed over."""
    current = {finding.id: finding for _, finding in ledger.findings(everything=True)}
    known = {finding.id for step in ledger.steps for finding in step.findings}
    chosen = {}
    for wanted in ids:
        matches = [wanted] if wanted in known else [each for each in known if wanted[3:] and each.startswith(wanted)]
        if len(matches) != 1:
            raise BadInput(
                f"{len(matches) or 'No'} findings have the id {wanted!r}. Nothing was changed.",
                hint="`ctxguard detect-loss --all --verbose` shows the ids.",
            )
        if matches[0] in current:
            chosen[matches[0]] = current[matches[0]]
    return list(chosen.values())

"""The loss report for a stretch of history."""

from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from contextguard.arguments import ids_in, path_in
from contextguard.errors import BadInput, UnknownRef
from contextguard.facts.text import read_text
from contextguard.history.records import Snapshot
from contextguard.history.refs import resolve
from contextguard.history.timeline import Timeline
from contextguard.loss.filing import ALERT, IMPORTED, NOTE
from contextguard.loss.findings import Finding, Spot, Step, gravity
from contextguard.loss.incidents import Incident, Teller, lines_by_file
from contextguard.loss.ledger import Ledger
from contextguard.loss.standing import INSTRUCTIONS

START_TAG = "pre-compaction"


class FileLoss(NamedTuple):
    """`shrink` and `preservation` are percentages."""

    path: str
    removed_lines: int
    shrink: float
    preservation: float
    shrunk: bool


class LossReport(NamedTuple):
    alert: bool
    preservation: float
    files: tuple[FileLoss, ...]
    # The most important first.
    findings: tuple[Finding, ...]
    # Alerts before notes, and the newest first.
    incidents: tuple[Incident, ...]
    new_instructions: tuple[Spot, ...]
    since: str | None
    until: str | None
    # What is open but left out: losses and alerts from before `since`, and incidents of an imported history.
    earlier_losses: int = 0
    earlier_alerts: int = 0
    imported_incidents: int = 0

    @property
    def lost(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if finding.verdict == "lost")

    @property
    def alerts(self) -> tuple[Incident, ...]:
        return tuple(incident for incident in self.incidents if incident.level == "alert")

    @property
    def reasons(self) -> tuple[str, ...]:
        return tuple(incident.title for incident in self.alerts)


class Window(NamedTuple):
    """`ids` picks incidents or findings out of the whole history, and `file` a file or folder."""

    since: str | None = None
    until: str | None = None
    everything: bool = False
    file: str | None = None
    ids: Sequence[str] | None = None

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
        return None if self.everything or self.ids is not None else next(earlier, None), end


def standing_in(ledger: Ledger, window: Window, *, accepted: bool = False) -> list[tuple[Step, list[Finding]]]:
    """Each change in a window, newest first, with its findings that stand, or else those that were accepted."""
    timeline = ledger.present.timeline
    start, end = window.bounds(timeline)
    if window.ids is not None:
        chosen = ledger.chosen_by_change(ids_in(window.ids))
    else:
        later = (
            {None, *(each.id for each in takewhile(lambda each: each != end, timeline.newest_first()))}
            if end
            else set()
        )
        steps = ledger.steps(start.number if start else 0, end.number if end else None)
        is_plain = not (window.since or window.everything)
        chosen = [
            (step, ledger.masked(ledger.standing.sort(step, later)[accepted]))
            for step in steps
            if not (is_plain and step.reason == "import")
        ]
    if window.file is None:
        return chosen
    known = {*ledger.present.table, *(path for step in ledger.steps() for path in step.files)}
    paths = ledger.repository.select([path_in(window.file, "`file`")], known)
    return [
        (
            step._replace(
                files={path: file for path, file in step.files.items() if path in paths},
                new_instructions=[each for each in step.new_instructions if each.path in paths],
            ),
            [each for each in findings if each.path in paths],
        )
        for step, findings in chosen
    ]


def build_report(
    ledger: Ledger, window: Window, threshold: float | None = None, *, accepted: bool = False
) -> LossReport:
    if threshold is not None and not (isinstance(threshold, int | float) and 0 <= threshold <= 100):
        raise BadInput(f"The threshold is a percentage from 0 to 100, not {threshold}.")
    repository = ledger.repository
    timeline, teller = ledger.present.timeline, Teller(repository, ledger.standing, threshold)
    (start, end), chosen = window.bounds(timeline), standing_in(ledger, window, accepted=accepted)
    incidents = [
        incident if accepted or ledger.is_open(step, incident) else incident._replace(level="note")
        for step, findings in chosen
        if (incident := teller.incident(step, findings))
    ]
    incidents.sort(key=lambda incident: incident.level != "alert")
    findings = [each for incident in incidents for each in incident.findings]
    findings += [each for _, harmless in chosen for each in harmless if not each.can_be_open]
    table = timeline.table(end) if end else ledger.present.table
    sizes = {path: entry.size for path, entry in table.items()}
    files, preservation = _files(chosen[::-1], sizes, repository.settings.shrink_threshold)
    earlier = ledger.totals(start.number) if start else {}
    is_plain = not (window.since or window.everything or window.ids)
    return LossReport(
        any(incident.level == "alert" for incident in incidents) and not accepted,
        preservation,
        files,
        tuple(sorted(findings, key=gravity)),
        tuple(incidents),
        tuple(_new_instructions(ledger, [step for step, _ in chosen])),
        start and start.id,
        end and end.id,
        sum(earlier.get(level, (0, 0))[1] for level in (NOTE, ALERT)),
        earlier.get(ALERT, (0, 0))[0],
        ledger.totals().get(IMPORTED, (0, 0))[0] if is_plain else 0,
    )


def _new_instructions(ledger: Ledger, steps: Sequence[Step]) -> list[Spot]:
    """Those that are still there, and were not accepted."""
    added = [
        spot
        for step in steps
        if step.reason != "import" and (step.before, INSTRUCTIONS) not in ledger.standing.accepted
        for spot in step.new_instructions
    ]
    if not added:
        return []
    from contextguard.facts.credentials import mask

    texts = {path: mask(read_text(ledger.present.get(path) or b"")) for path in {spot.path for spot in added}}
    lines = {
        path: {line.strip(): number for number, line in enumerate(text.split("\n"), 1)} for path, text in texts.items()
    }
    standing = (spot for spot in added if spot.text in lines[spot.path])
    return list({Spot(path, lines[path][text], mask(text, ledger.secrets)): 0 for path, _, text in standing})


def _percent(part: int, whole: int) -> float:
    return round(100 * part / whole, 1) if whole else 0.0


def _preservation(lost: int, there_were: int) -> float:
    return min(round(100 - _percent(lost, max(there_were, lost)), 1), 99.9) if lost else 100.0


def _files(
    oldest_first: Sequence[tuple[Step, list[Finding]]], sizes: dict[str, int], shrink_threshold: float
) -> tuple[tuple[FileLoss, ...], float]:
    """Each file that lost lines, and the preservation of the whole. Small losses add up."""
    lost, there_were, removed, largest = (Counter[str]() for _ in range(4))
    for step, findings in oldest_first:
        for path, file in step.files.items() if not step.meant else ():
            there_were[path], largest[path] = (
                max(there_were[path], file.facts + lost[path]),
                max(largest[path], file.size_before),
            )
            removed[path] += file.removed_lines
        lost += lines_by_file(each for each in findings if each.lasting and each.verdict == "lost")
    files = []
    for path, size in largest.items():
        shrink = _percent(max(size - sizes.get(path, 0), 0), size)
        if removed[path] or shrink:
            files.append(
                FileLoss(
                    path, removed[path], shrink, _preservation(lost[path], there_were[path]), shrink > shrink_threshold
                )
            )
    # Files that lost nothing are not read, and are taken to be as dense with facts as the others.
    others = sum(size for path, size in sizes.items() if path not in largest)
    whole = round(there_were.total() * (1 + others / max(largest.total(), 1)))
    return tuple(sorted(files, key=lambda file: (file.preservation, -file.shrink, file.path))), _preservation(
        lost.total(), whole
    )

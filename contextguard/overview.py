"""The latest stretch of a history with what each change lost: the data behind a timeline."""

import os
from collections import Counter
from itertools import islice
from typing import NamedTuple

from contextguard.facts.credentials import mask, secrets_in
from contextguard.facts.text import read_text, split_lines
from contextguard.history.diff import FileDiff, diff_tables, masked
from contextguard.history.records import Snapshot
from contextguard.history.refs import resolve
from contextguard.history.repository import Repository
from contextguard.history.table import changes_between
from contextguard.history.waiting import read_changes
from contextguard.hosts import hidden_lines
from contextguard.loss.findings import Finding, Spot, Step, gravity
from contextguard.loss.ledger import Ledger, healing
from contextguard.status import Status, read_status
from contextguard.store.codec import digest_of

MOST_DIFFS = 20


class Pulse(NamedTuple):
    # Another one after each change to the files, the history or the pending writes.
    version: str
    # If a mirror holds a history that the workspace has lost, the words that say so.
    lost_history: str | None


class Moment(NamedTuple):
    """A snapshot, with the verdicts on the change that led to it. Losses that are no longer open are not counted."""

    # None for the unsaved changes.
    snapshot: Snapshot | None
    verdicts: dict[str, int]
    open_losses: int
    # How many facts one of our own writes took out.
    dropped: int


class Overview(NamedTuple):
    status: Status
    total: int
    # Newest first.
    moments: tuple[Moment, ...]
    unsaved: Moment


class ChangeDetail(NamedTuple):
    """`snapshot` is None for the unsaved changes. Credentials in the diff are masked."""

    snapshot: Snapshot | None
    previous: str | None
    findings: tuple[Finding, ...]
    # What one of our own writes, such as a rollback, took out. It raises no alert, and can be restored.
    dropped: tuple[Finding, ...]
    files: tuple[FileDiff, ...]
    # Changed files past the first few, whose diff is left out.
    more_files: int
    paths: tuple[str, ...]


def read_pulse(repository: Repository) -> Pulse:
    lost_history = repository.lost_history_hint()
    state: list[object] = [lost_history]
    if os.path.isdir(repository.root):
        present = repository.present()
        state += [present.timeline.view.version, sorted(present.table.items()), present.scan.unreadable]
        state += [read_changes(repository), repository.host.distrusted(repository.root)]
    return Pulse(digest_of(ascii(state).encode())[:16], lost_history)


def read_unloaded(repository: Repository) -> tuple[Spot, ...]:
    present, host = repository.present(), repository.host
    texts = {path: read_text(present.read(path)) for path in present.table if host.loads(path)}
    spots: list[Spot] = []
    for path, limit in host.limits_of(texts).items():
        if cut := hidden_lines(texts[path], limit):
            secrets, lines = secrets_in(texts[path]), enumerate(split_lines(texts[path]), 1)
            spots += [Spot(path, number, mask(line, secrets)) for number, line in lines if number in cut]
    return tuple(spots)


def _dropped(step: Step) -> list[Finding]:
    gone = {*step.meant} - {at for at, _ in step.closed}
    meant = (each for at, each in enumerate(step.findings) if at in gone and each.kind != "damage")
    return [each for each in meant if each.verdict in ("lost", "demoted", "updated")]


@healing
def read_overview(repository: Repository, limit: int, offset: int) -> Overview:
    ledger = Ledger(repository, repository.present())
    timeline = ledger.present.timeline
    snapshots = list(islice(timeline.newest_first(), offset, offset + limit))
    first, last = (snapshots[-1].number - 1, snapshots[0].number) if snapshots else (0, 0)
    steps = [*ledger.steps(timeline.head.number if timeline.head else 0), *ledger.steps(first, last)]
    # The unsaved change comes first, and stands in preference to what the host distrusts.
    by_snapshot = {step.after: step for step in reversed(steps)}

    def moment(snapshot: Snapshot | None) -> Moment:
        step = by_snapshot.get(snapshot and snapshot.id, Step({}, [], []))
        findings = ledger.standing.sort(step)[0]
        verdicts = Counter[str](each.verdict for each in findings)
        return Moment(snapshot, verdicts, sum(each.is_loss for each in findings), len(_dropped(step)))

    return Overview(
        read_status(ledger),
        timeline.head.number if timeline.head else 0,
        tuple(map(moment, snapshots)),
        moment(None),
    )


@healing
def read_change(repository: Repository, ref: str | None) -> ChangeDetail:
    """The change that led to a snapshot, or with no ref the unsaved ones."""
    present = repository.present()
    timeline = present.timeline
    after = resolve(timeline, ref) if ref else None
    before = next((each for each in timeline.newest_first() if not after or each.number < after.number), None)

    ledger = Ledger(repository, present)
    steps = list(ledger.steps(before.number if before else 0, after.number if after else None))
    findings = ledger.masked([finding for step in steps for finding in ledger.standing.sort(step)[0]])

    old, new = timeline.table(before) if before else {}, timeline.table(after) if after else present.table
    # Of many files, those that lost something are the ones to show.
    with_findings = {finding.path for finding in findings}
    paths = sorted(changes_between(old, new), key=lambda path: (path not in with_findings, path))
    old, new = ({path: table[path] for path in paths[:MOST_DIFFS] if path in table} for table in (old, new))
    return ChangeDetail(
        snapshot=after,
        previous=before and before.id,
        findings=tuple(sorted(findings, key=gravity)),
        dropped=tuple(sorted(ledger.masked([each for step in steps for each in _dropped(step)]), key=gravity)),
        files=tuple(masked(diff_tables(old, new, present.read))),
        more_files=len(paths[MOST_DIFFS:]),
        paths=tuple(paths),
    )

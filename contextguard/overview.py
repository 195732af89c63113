"""The latest stretch of a history with what each change lost: the data behind a timeline."""

from collections import Counter, defaultdict
from itertools import islice
from typing import NamedTuple

from contextguard.history.diff import FileDiff, diff_tables, masked
from contextguard.history.records import Snapshot
from contextguard.history.refs import resolve
from contextguard.history.repository import Present, Repository
from contextguard.history.table import changes_between
from contextguard.loss.findings import Finding
from contextguard.loss.ledger import Ledger
from contextguard.loss.report import severity
from contextguard.status import Status, read_status

# This many of the newest changes are examined apart from the rest, so a long history does not slow the first page.
RECENT = 50
MOST_DIFFS = 20


class Moment(NamedTuple):
    """A snapshot, with the verdicts on the change that led to it. Losses that are no longer open are not counted."""

    # None for the unsaved changes.
    snapshot: Snapshot | None
    verdicts: dict[str, int]
    open_losses: int


class Overview(NamedTuple):
    """Unless `is_whole_history`, the losses in `status` are only those of the recent changes."""

    status: Status
    is_whole_history: bool
    total: int
    # Newest first.
    moments: tuple[Moment, ...]
    unsaved: Moment


class ChangeDetail(NamedTuple):
    """`snapshot` is None for the unsaved changes. Credentials in the diff are masked."""

    snapshot: Snapshot | None
    previous: str | None
    findings: tuple[Finding, ...]
    files: tuple[FileDiff, ...]
    # Changed files past the first few, whose diff is left out.
    more_files: int


def _snapshot_count(present: Present) -> int:
    head = present.timeline.head
    return head.number if head else 0


def read_overview(repository: Repository, limit: int, offset: int) -> Overview:
    present = repository.present()
    total, is_recent = _snapshot_count(present), offset + limit <= RECENT
    ledger = Ledger(repository, present, RECENT if is_recent else None)
    verdicts: defaultdict[str | None, Counter[str]] = defaultdict(Counter)
    for _, finding in ledger.findings():
        verdicts[finding.change][finding.verdict] += 1
    losses = Counter(finding.change for finding in ledger.open_losses())
    snapshots = islice(present.timeline.newest_first(), offset, offset + limit)
    return Overview(
        status=read_status(repository, ledger),
        is_whole_history=not is_recent or total <= RECENT,
        total=total,
        moments=tuple(Moment(snapshot, verdicts[snapshot.id], losses[snapshot.id]) for snapshot in snapshots),
        unsaved=Moment(None, verdicts[None], losses[None]),
    )


def read_change(repository: Repository, ref: str | None) -> ChangeDetail:
    """The change that led to a snapshot, or with no ref the unsaved ones."""
    present = repository.present()
    timeline = present.timeline
    after = resolve(timeline, ref) if ref else None
    before = next((each for each in timeline.newest_first() if not after or each.number < after.number), None)

    is_recent = not after or after.number > _snapshot_count(present) - RECENT
    ledger = Ledger(repository, present, RECENT if is_recent else None)
    findings = [finding for step, finding in ledger.findings() if step.after == (after and after.id)]

    old, new = timeline.table(before) if before else {}, timeline.table(after) if after else present.table
    # Of many files, those that lost something are the ones to show.
    with_findings = {finding.path for finding in findings}
    paths = sorted(changes_between(old, new), key=lambda path: (path not in with_findings, path))
    old, new = ({path: table[path] for path in paths[:MOST_DIFFS] if path in table} for table in (old, new))
    return ChangeDetail(
        snapshot=after,
        previous=before and before.id,
        findings=tuple(sorted(findings, key=severity)),
        files=tuple(masked(diff_tables(old, new, present.read))),
        more_files=len(paths[MOST_DIFFS:]),
    )

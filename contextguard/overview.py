"""The latest stretch of a history with what each change lost: the data behind a timeline."""

from collections import Counter
from itertools import islice
from typing import NamedTuple

from contextguard.history.diff import FileDiff, diff_tables, masked
from contextguard.history.records import Snapshot
from contextguard.history.refs import resolve
from contextguard.history.repository import Present, Repository
from contextguard.history.table import changes_between
from contextguard.loss.findings import Finding, gravity
from contextguard.loss.ledger import Ledger
from contextguard.status import Status, read_status

MOST_DIFFS = 20


class Moment(NamedTuple):
    """A snapshot, with the verdicts on the change that led to it. Losses that are no longer open are not counted."""

    # None for the unsaved changes.
    snapshot: Snapshot | None
    verdicts: dict[str, int]
    open_losses: int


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
    files: tuple[FileDiff, ...]
    # Changed files past the first few, whose diff is left out.
    more_files: int


def read_overview(repository: Repository, limit: int, offset: int) -> Overview:
    ledger = Ledger(repository, repository.present())
    timeline = ledger.present.timeline
    snapshots = list(islice(timeline.newest_first(), offset, offset + limit))
    standing = {
        step.after: ledger.standing.sort(step)[0] for step in ledger.steps(snapshots[-1].number - 1 if snapshots else 0)
    }

    def moment(snapshot: Snapshot | None) -> Moment:
        findings = standing.get(snapshot and snapshot.id, [])
        return Moment(snapshot, Counter(each.verdict for each in findings), sum(each.is_loss for each in findings))

    return Overview(
        read_status(repository, ledger),
        timeline.head.number if timeline.head else 0,
        tuple(map(moment, snapshots)),
        moment(None),
    )


def read_change(repository: Repository, ref: str | None) -> ChangeDetail:
    """The change that led to a snapshot, or with no ref the unsaved ones."""
    present = repository.present()
    timeline = present.timeline
    after = resolve(timeline, ref) if ref else None
    before = next((each for each in timeline.newest_first() if not after or each.number < after.number), None)

    ledger = Ledger(repository, present)
    steps = ledger.steps(before.number if before else 0, after.number if after else None)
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
        files=tuple(masked(diff_tables(old, new, present.read))),
        more_files=len(paths[MOST_DIFFS:]),
    )

"""The latest stretch of a history with what each change lost: the data behind a timeline."""

from collections import Counter, defaultdict
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

from contextguard.history.records import Snapshot
from contextguard.history.refs import resolve
from contextguard.history.repository import Repository
from contextguard.history.table import changes_between
from contextguard.loss.findings import Finding
from contextguard.loss.ledger import Ledger, remembered
from contextguard.loss.report import severity

if TYPE_CHECKING:
    from contextguard.history.diff import FileDiff

# The counts for this many of the newest changes are cached by themselves, so that the first page skips the ledger.
RECENT = 200
MOST_DIFFS = 20


class Moment(NamedTuple):
    """A snapshot, with the verdicts on the change that led to it. Losses that are no longer open are not counted."""

    snapshot: Snapshot
    previous: str | None
    verdicts: dict[str, int]


class Overview(NamedTuple):
    total: int
    # Newest first.
    moments: tuple[Moment, ...]
    unsaved_verdicts: dict[str, int]


def read_overview(repository: Repository, limit: int, offset: int) -> Overview:
    present = repository.present()
    head = present.timeline.head
    total = head.number if head else 0

    def count(oldest: int) -> dict[str, Any]:
        counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for step, finding in Ledger(repository, present).findings():
            if step.number > oldest:
                counts[step.after or ""][finding.verdict] += 1
        return dict(counts)

    is_recent = offset + limit <= RECENT
    counts = remembered(repository, present, "recent", lambda: count(total - RECENT)) if is_recent else count(0)
    snapshots = list(islice(present.timeline.newest_first(), offset, offset + limit + 1))
    previous = [*(snapshot.id for snapshot in snapshots[1:]), None]
    moments = (
        Moment(each, before, counts.get(each.id, {})) for each, before in zip(snapshots[:limit], previous, strict=False)
    )
    return Overview(total, tuple(moments), counts.get("", {}))


class ChangeDetail(NamedTuple):
    """`id` is None for the unsaved changes. Credentials in the diff are masked."""

    id: str | None
    previous: str | None
    findings: tuple[Finding, ...]
    files: "tuple[FileDiff, ...]"
    # Changed files past the first few, whose diff is left out.
    more_files: int


def read_change(repository: Repository, ref: str | None) -> ChangeDetail:
    """The change that led to a snapshot, or with no ref the unsaved ones."""
    from contextguard.history.diff import diff_tables, masked

    present = repository.present()
    timeline = present.timeline
    after = resolve(timeline, ref) if ref else None
    before = next((each for each in timeline.newest_first() if not after or each.number < after.number), None)
    old, new = timeline.table(before) if before else {}, timeline.table(after) if after else present.table
    paths = list(changes_between(old, new))
    old, new = ({path: table[path] for path in paths[:MOST_DIFFS] if path in table} for table in (old, new))
    change = after and after.id
    found = (finding for step, finding in Ledger(repository, present).findings() if step.after == change)
    files = tuple(masked(diff_tables(old, new, present.read)))
    return ChangeDetail(
        change, before and before.id, tuple(sorted(found, key=severity)), files, len(paths[MOST_DIFFS:])
    )

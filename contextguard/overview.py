"""The latest stretch of a history with what each change lost: the data behind a timeline."""

from collections import Counter, defaultdict
from itertools import islice
from typing import Any, NamedTuple

from contextguard.history.records import Snapshot
from contextguard.history.repository import Repository
from contextguard.loss.findings import Finding
from contextguard.loss.ledger import Ledger, remembered
from contextguard.loss.report import severity

# The counts for this many of the newest changes are cached by themselves, so that the first page skips the ledger.
RECENT = 200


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


def findings_of(repository: Repository, change: str | None) -> tuple[Finding, ...]:
    """What one change did, the worst first. None stands for the unsaved changes."""
    found = (finding for step, finding in Ledger(repository, repository.present()).findings() if step.after == change)
    return tuple(sorted(found, key=severity))

"""Deciding which snapshots go, and removing them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from contextguard.errors import BadInput
from contextguard.history.rebuild import Version, rebuild, versions_of
from contextguard.history.records import Snapshot
from contextguard.history.refs import timestamp_before
from contextguard.history.repository import Repository
from contextguard.history.timeline import Timeline


class Retention(NamedTuple):
    """With both limits, a snapshot goes only if both allow it."""

    older_than_days: float | None = None
    keep: int | None = None
    include_tagged: bool = False
    scheduled_only: bool = False


class PrunePlan(NamedTuple):
    removed: tuple[str, ...]
    kept: int
    # Snapshots that the limits would have removed, and what saved each.
    why_kept: dict[str, str]


def plan_prune(newest_first: Sequence[Snapshot], retention: Retention, needed: Mapping[str, str]) -> PrunePlan:
    """`needed` maps the ids that must stay to the reason."""
    days, keep = retention.older_than_days, retention.keep
    if days is None and keep is None:
        raise BadInput("Nothing was pruned, because no limit was given.", hint="Add --keep N or --older-than DAYS.")
    if not ((days or 0) >= 0 and (keep or 0) >= 0):
        raise BadInput("A limit for pruning must be 0 or more. Nothing was pruned.")
    cutoff = None if days is None else timestamp_before(days * 86400)
    in_scope = [item for item in newest_first if item.reason == "scheduled" or not retention.scheduled_only]
    removed, why_kept = [], {}
    for snapshot in in_scope[keep or 0 :]:
        if cutoff and snapshot.timestamp > cutoff:
            continue
        if snapshot is newest_first[0]:
            why_kept[snapshot.id] = "the newest snapshot"
        elif snapshot.tags and not retention.include_tagged:
            why_kept[snapshot.id] = f"tagged {', '.join(snapshot.tags)}"
        elif snapshot.id in needed:
            why_kept[snapshot.id] = needed[snapshot.id]
        elif snapshot.held and retention.scheduled_only:
            why_kept[snapshot.id] = "a manual snapshot returned its id"
        else:
            removed.append(snapshot.id)
    return PrunePlan(tuple(removed), len(newest_first) - len(removed), why_kept)


def apply_prune(
    repository: Repository, timeline: Timeline, plan: PrunePlan, open_losses: Mapping[str, Sequence[tuple[str, int]]]
) -> None:
    """`open_losses` gives the (path, line) of the open losses in each snapshot. Needs the lock."""
    removed = set(plan.removed)

    def survivors() -> Iterator[Version]:
        previous: Snapshot | None = None
        gap: list[Snapshot] = []
        for snapshot, table in versions_of(timeline):
            if snapshot.id in removed:
                gap.append(snapshot)
                continue
            if gap:
                # Many small changes now look like one big one. What was judged step by step must stay so judged.
                is_known = previous and not any(gone.id in open_losses for gone in gap)
                snapshot = snapshot._replace(
                    settled_losses=tuple(open_losses.get(previous.id, ())) if previous and is_known else None,
                    accepted=tuple(dict.fromkeys(found for item in (*gap, snapshot) for found in item.accepted)),
                )
            previous, gap = snapshot, []
            yield snapshot, table

    if removed:
        rebuild(repository, "prune", survivors(), timeline.view.read)
    else:
        repository.store.sync()  # An interrupted prune may have left packs to delete.

"""Deciding which snapshots go, and removing them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from contextguard.errors import BadInput
from contextguard.history.decisions import Decision, read_decisions
from contextguard.history.records import Snapshot, encode_amendment
from contextguard.history.refs import timestamp_before
from contextguard.history.repository import Repository
from contextguard.history.sweep import sweep
from contextguard.history.table import changes_between, summarize
from contextguard.history.timeline import Timeline
from contextguard.store.verify import require_intact, require_one_history

# The (path, line) of the open losses in each snapshot.
OpenLosses = Mapping[str, Sequence[tuple[str, int]]]


class Retention(NamedTuple):
    """With both limits, a snapshot goes only if both allow it."""

    older_than_days: float | None = None
    keep: int | None = None
    include_tagged: bool = False
    scheduled_only: bool = False

    def checked(self) -> "Retention":
        days, keep = self.older_than_days, self.keep
        if days is None and keep is None:
            raise BadInput("Nothing was pruned, because no limit was given.", hint="Add --keep N or --older-than DAYS.")
        if keep is not None and not (type(keep) is int and keep >= 0):
            raise BadInput(f"`keep` must be a whole number, 0 or more, not {keep!r}. Nothing was pruned.")
        if days is not None and not (type(days) in (int, float) and days >= 0):
            raise BadInput(f"`older_than` must be a number of days, 0 or more, not {days!r}. Nothing was pruned.")
        return self


class PrunePlan(NamedTuple):
    removed: tuple[str, ...]
    kept: int
    # Snapshots that the limits would have removed, and what saved each.
    why_kept: dict[str, str]


def plan_prune(newest_first: Sequence[Snapshot], retention: Retention, needed: Mapping[str, str]) -> PrunePlan:
    """`needed` maps the ids that must stay to the reason."""
    days, keep = retention.older_than_days, retention.keep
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
    repository: Repository,
    timeline: Timeline,
    plan: PrunePlan,
    open_losses: OpenLosses,
    decisions: Sequence[Decision] = (),
    *,
    can_wait: bool = False,
) -> None:
    """The snapshots go in one write. With `can_wait`, their bytes go once that is worth the work. Needs the lock."""
    removed = set(plan.removed)
    if can_wait and not removed:
        return
    require_one_history(timeline.view, "prune")
    if removed:
        require_intact(timeline.view, "prune")
        standing = read_decisions(timeline)
        withdrawn = [each._replace(value=None) for each in standing if each.snapshot in removed]
        added = [each for each in decisions if each.snapshot not in removed and each not in standing]
        repository.store.append(timeline.view, list(_removal(timeline, plan, open_losses)), decisions=withdrawn + added)
    sweep(repository, can_wait=can_wait)


def _removal(timeline: Timeline, plan: PrunePlan, open_losses: OpenLosses) -> Iterator[bytes]:
    removed, snapshots = set(plan.removed), timeline.oldest_first()
    previous: Snapshot | None = None
    gap: list[Snapshot] = []
    for snapshot in snapshots:
        if snapshot.id in removed:
            gap.append(snapshot)
            yield encode_amendment(snapshot, pruned=True)
            continue
        if gap:
            # Many small changes now look like one big one. What was judged step by step must stay so judged.
            is_known = previous and not any(gone.id in open_losses for gone in gap)
            before = timeline.table(previous) if previous else {}
            yield encode_amendment(
                snapshot,
                changed=summarize(before, changes_between(before, timeline.table(snapshot))),
                settled_losses=tuple(open_losses.get(previous.id, ())) if previous and is_known else None,
                accepted=tuple(dict.fromkeys(found for item in (*gap, snapshot) for found in item.accepted)),
            )
        elif previous and previous.id in open_losses and snapshot.undo and snapshot.settled_losses is None:
            # An undo reopened these losses, and the restore that it undid may be about to go.
            yield encode_amendment(snapshot, settled_losses=tuple(open_losses[previous.id]))
        previous, gap = snapshot, []
    yield encode_amendment(snapshots[-1], number=plan.kept)

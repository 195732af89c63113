"""Putting whole files back."""

from collections.abc import Sequence
from typing import NamedTuple

from contextguard.errors import UnsafeWrite
from contextguard.history.records import Snapshot
from contextguard.history.refs import resolve
from contextguard.history.repository import Present, Repository
from contextguard.history.rewrite import Applied, Edit, check_link, is_dangling, rewrite, unreadable_error
from contextguard.history.scan import unreadable_at
from contextguard.tracking import is_plain_path


class RollbackPlan(NamedTuple):
    snapshot: Snapshot
    edits: tuple[Edit, ...]
    # Files created since the snapshot, which stay.
    kept: tuple[str, ...]
    # Files in the snapshot that the present settings do not track, which are not written.
    untracked: tuple[str, ...]
    # The dream state goes back with the main memory file, so that logs dreamed since are pending again.
    resets_dreams: bool


def plan_rollback(
    repository: Repository, present: Present, ref: str, files: Sequence[str], *, clean: bool
) -> RollbackPlan:
    timeline = present.timeline
    snapshot = resolve(timeline, ref)
    target = timeline.table(snapshot)
    if escaping := [path for path in target if not is_plain_path(path)]:
        raise UnsafeWrite(f"Snapshot {snapshot.id} names {escaping[0]!r}, outside the memory. Nothing was changed.")
    known = target.keys() | present.table.keys()
    chosen = repository.select(files, known) if files else known
    edits, kept, untracked, unreadable = [], [], [], []
    for path in sorted(chosen):
        saved, now = target.get(path), present.table.get(path)
        blocked = unreadable_at(path, present.scan.unreadable)
        if blocked and is_dangling(repository.root, path):
            blocked = now = None
        if not saved:
            if clean and now and not blocked:
                edits.append(Edit(path, present.read(path), None))
            else:
                kept.append(path)
        elif not repository.tracker.tracks(path):
            untracked.append(path)
        elif not now or (now.digest, now.mode) != (saved.digest, saved.mode):
            if blocked:
                raise unreadable_error(blocked)
            check_link(repository, path, saved)
            edits.append(Edit(path, now and present.read(path), timeline.read(path, saved.digest), saved.mode))
        elif blocked:
            unreadable.append(blocked)
    # It last looked as it should, so it does not hold up the others. Alone, it may be the very file that is meant.
    if unreadable and (files or not edits):
        raise unreadable_error(unreadable[0])
    covers_main = not files or repository.host.main_file(known) in chosen
    resets = covers_main and timeline.head is not None and timeline.head.state != snapshot.state
    return RollbackPlan(snapshot, tuple(edits), tuple(kept), tuple(untracked), resets)


def apply_rollback(repository: Repository, plan: RollbackPlan) -> Applied | None:
    """None if the files already match."""
    if not plan.edits and not plan.resets_dreams:
        return None

    def saved_state(_: Snapshot) -> bytes | None:
        return repository.store.view().read(plan.snapshot.state) if plan.snapshot.state else None

    state = saved_state if plan.resets_dreams else None
    return rewrite(repository, plan.edits, reason="rollback", tag="pre-rollback", state=state)

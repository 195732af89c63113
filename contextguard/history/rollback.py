"""Putting whole files back."""

import os
from collections.abc import Collection, Set
from itertools import takewhile
from typing import NamedTuple

from contextguard.arguments import Names
from contextguard.config import SETTINGS_FILE
from contextguard.errors import UnsafeWrite
from contextguard.history.folders import close_folders
from contextguard.history.listing import folders_above
from contextguard.history.records import Snapshot
from contextguard.history.refs import resolve
from contextguard.history.repository import Present, Repository
from contextguard.history.rewrite import Applied, Edit, check_link, is_dangling, rewrite, unreadable_error
from contextguard.history.saved_settings import settings_of
from contextguard.history.scan import link_target, unreadable_at
from contextguard.history.table import Table, apply_changes
from contextguard.history.timeline import Timeline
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
    # Files that are tracked again once the snapshot's settings are back.
    retracked: tuple[str, ...] = ()
    # Files that were symlinks and come back as plain files, with where each led.
    unlinked: tuple[tuple[str, str], ...] = ()


def plan_rollback(
    repository: Repository, ref: str, files: Names | None, *, clean: bool
) -> tuple[RollbackPlan, Present]:
    """The plan, and the files that it was made from. None for `files` stands for all."""
    present = repository.present()
    snapshot = resolve(present.timeline, ref)
    target = present.timeline.table(snapshot)
    if escaping := [path for path in target if not is_plain_path(path)]:
        raise UnsafeWrite(f"Snapshot {snapshot.id} names {escaping[0]!r}, outside the memory. Nothing was changed.")
    known = target.keys() | present.table.keys()
    chosen = known if files is None else repository.select(files, known)
    made = _made_after(present.timeline, snapshot, target)
    if repository.coverage.mistake and SETTINGS_FILE in present.table:
        # Kept, it would go on stopping every command.
        made[SETTINGS_FILE] = present.table[SETTINGS_FILE].digest
    resets_settings = SETTINGS_FILE in chosen and (clean or SETTINGS_FILE in target.keys() | made.keys())
    retracked = _retracked(repository, present, target, chosen) if resets_settings else ()
    with repository.tracking(retracked):
        present = repository.present() if retracked else present
        doomed = {path for path, now in present.table.items() if clean or made.get(path) == now.digest}
        plan = _plan(repository, present, snapshot, chosen, doomed, is_whole=files is None)
    return _with_links(repository, plan._replace(retracked=retracked), target, present.table), present


def _made_after(timeline: Timeline, snapshot: Snapshot, target: Table) -> dict[str, str]:
    """If the snapshot was taken just before one of our writes, the digest of each file which that write created."""
    later = takewhile(lambda each: each.id != snapshot.id, timeline.newest_first())
    results = [timeline.table(each) for each in later if each.undo == snapshot.id]
    return {path: entry.digest for table in results for path, entry in table.items() if path not in target}


def _retracked(repository: Repository, present: Present, target: Table, chosen: Collection[str]) -> tuple[str, ...]:
    """A snapshot may come from anywhere, so its own settings vouch only for markdown, neither hidden nor linked."""
    untracked = [path for path in sorted(chosen) if path in target and not repository.tracker.tracks(path)]
    if not (settings := untracked and settings_of(present.timeline, target)):
        return ()
    markdown = (path for path in untracked if path.lower().endswith(".md") and "/." not in f"/{path}")
    tracked = filter(repository.tracker_for(settings).tracks, markdown)
    return tuple(path for path in tracked if not link_target(repository.root, path))


def _plan(
    repository: Repository, present: Present, snapshot: Snapshot, chosen: Set[str], doomed: Set[str], *, is_whole: bool
) -> RollbackPlan:
    """`doomed` are the present files that go if the snapshot does not have them."""
    timeline = present.timeline
    target = timeline.table(snapshot)
    edits, kept, untracked, unreadable = [], [], [], []
    for path in sorted(chosen):
        saved, now = target.get(path), present.table.get(path)
        blocked = unreadable_at(path, present.scan.unreadable)
        if blocked and is_dangling(repository.root, path):
            blocked = now = None
        if not saved:
            if path in doomed and now and not blocked:
                edits.append(Edit(path, present.read(path), None))
            else:
                kept.append(path)
        elif not repository.tracker.tracks(path):
            untracked.append(path)
        elif not now or (now.digest, now.mode) != (saved.digest, saved.mode):
            if blocked:
                raise unreadable_error(blocked)
            check_link(repository, path, saved)
            _require_room(repository.root, path)
            edits.append(Edit(path, now and present.read(path), timeline.read(path, saved.digest), saved.mode))
        elif blocked:
            unreadable.append(blocked)
    # It last looked as it should, so it does not hold up the others. Alone, it may be the very file that is meant.
    if unreadable and not (is_whole and edits):
        raise unreadable_error(unreadable[0])
    covers_main = is_whole or repository.host.main_file(target.keys() | present.table.keys()) in chosen
    resets = covers_main and timeline.head is not None and timeline.head.state != snapshot.state
    return RollbackPlan(snapshot, tuple(edits), tuple(kept), tuple(untracked), resets)


def _require_room(root: str, path: str) -> None:
    place = path
    while place and not os.path.exists(f"{root}/{place}"):
        place = os.path.dirname(place)
    if os.path.isdir(f"{root}/{place}") == (place == path):
        now, then = ("folder", "file") if place == path else ("file", "folder")
        raise UnsafeWrite(
            f"{place} is a {now} now, and was a {then} in the snapshot. Nothing was changed.",
            hint="Move it away, or leave it out with --files.",
        )


def _with_links(repository: Repository, plan: RollbackPlan, target: Table, present: Table) -> RollbackPlan:
    """A deleted link is made again only if it leads to a tracked, plain file that will have the saved content."""
    root, after = repository.root, dict(present)
    apply_changes(after, {edit.path: target.get(edit.path) for edit in plan.edits})
    edits, unlinked = [], []
    for edit in plan.edits:
        saved = target.get(edit.path)
        if saved and saved.link and not link_target(root, edit.path):
            other = after.get(saved.link)
            is_twin = other and other.digest == saved.digest and not (other.link or link_target(root, saved.link))
            if other and is_twin and edit.old is None:
                edit = edit._replace(mode=other.mode, link=saved.link)
            else:
                unlinked.append((edit.path, saved.link))
        edits.append(edit)
    # Links go last, so that an interruption leaves none that leads nowhere.
    return plan._replace(edits=tuple(sorted(edits, key=lambda edit: bool(edit.link))), unlinked=tuple(unlinked))


def apply_rollback(repository: Repository, plan: RollbackPlan) -> Applied | None:
    """None if the files already match."""
    if not plan.edits and not plan.resets_dreams:
        return None

    def saved_state(_: Snapshot) -> bytes | None:
        return repository.store.view().read(plan.snapshot.state) if plan.snapshot.state else None

    state = saved_state if plan.resets_dreams else None
    with repository.despite_bad_settings(), repository.tracking(plan.retracked):
        mistake = repository.coverage.mistake
        applied = rewrite(repository, plan.edits, reason="rollback", tag="pre-rollback", state=state)
    if mistake and SETTINGS_FILE in applied.paths:
        repository.notices.remove(mistake.notice())
    if not applied.pending:
        written = (edit.path for edit in plan.edits if edit.new is not None)
        close_folders(repository, plan.snapshot, folders_above(written))
    return applied

"""The one way in which ctxguard changes memory files."""

import os
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from typing import NamedTuple

from contextguard import disk
from contextguard.errors import DiskError, FileChanged, IntegrationError, StoreDamaged, UnsafeWrite, disk_errors
from contextguard.facts.text import decode
from contextguard.history import landing, waiting
from contextguard.history.records import Snapshot, encode_snapshot
from contextguard.history.repository import Repository, Saved, new_blobs
from contextguard.history.scan import link_target, unreadable_at
from contextguard.history.swap import changed_error, delete, is_held_open, swap_in
from contextguard.history.table import Entry, Table, apply_changes
from contextguard.store.codec import digest_of
from contextguard.store.pack import Blob, Pack
from contextguard.tracking import log_date

# Today's log and yesterday's are the ones that an agent still writes to.
OPEN_LOG_SECONDS = 24 * 3600


class Edit(NamedTuple):
    """`old` is the content that the plan was made from. None stands for no file."""

    path: str
    old: bytes | None
    new: bytes | None
    mode: int | None = None
    # For a new file only: the tracked file that has its content, and to which it is to be a symlink.
    link: str | None = None


class Applied(NamedTuple):
    """The snapshots on either side of a rewrite. Rolling back to `before` undoes it.

    If it is `pending`, no file has changed yet: the write waits for the agent, and `after` is `before`.
    """

    before: str
    after: str
    paths: tuple[str, ...]
    created: tuple[str, ...]
    pending: bool = False

    @property
    def undo_command(self) -> str:
        import shlex

        command = ["ctxguard", "rollback", "--snapshot", self.before]
        return shlex.join([*command, "--files", *self.paths] if self.created and len(self.paths) <= 4 else command)


# Given the safety snapshot, the dream state to go with the result.
NextState = Callable[[Snapshot], bytes | None]


def check_link(repository: Repository, path: str, saved: Entry) -> None:
    """Refuse to send saved content through a link that leads somewhere new."""
    if (link := link_target(repository.root, path)) and link != saved.link:
        raise UnsafeWrite(
            f"{path} now links to {link}, which is not where it led when it was saved. Nothing was changed.",
            hint="Remove or correct the link, or fetch the saved content with `ctxguard show`.",
        )


def rewrite(
    repository: Repository,
    edits: Sequence[Edit],
    *,
    reason: str,
    tag: str | None,
    state: NextState | None = None,
    can_wait: bool = True,
) -> Applied:
    """Snapshot, replace the files, and record the result. Text appended since the plan was made is kept.

    If the host would unload one of the files for it, the whole write waits for the agent, or is refused if it cannot.
    """
    for path in (path for edit in edits for path in (edit.path, edit.link or edit.path)):
        if not repository.tracker.tracks(path):
            raise UnsafeWrite(f"Refusing to write {path!r}: it is not a tracked memory file. Nothing was changed.")
    with repository.locked():
        before = repository.snapshot(tag=tag, reason="safety")
        edits = _rebase(repository, before, edits)
        for_agent, others = _split_by_risk(repository, edits, can_wait)
        plan = (before.snapshot.state, "") if state else None
        change = waiting.Change(reason, before.snapshot.timestamp, for_agent, others, tag, plan)
        if not for_agent:
            applied = carry_out(repository, before.snapshot, edits, reason, state)
            waiting.forget_outdated(repository, change)
            return applied
        if state:
            data = state(before.snapshot._replace(id=waiting.SAFETY_ID)) or b""
            change = change._replace(state=(before.snapshot.state, data.decode(errors="surrogateescape")))
        with disk_errors("keep the write for the agent"):
            waiting.add(repository, change)
    return Applied(before.id, before.id, change.paths, (), pending=True)


def carry_out(
    repository: Repository,
    before: Snapshot,
    edits: Sequence[Edit],
    reason: str,
    state: NextState | None,
    landed: Sequence[Edit] = (),
) -> Applied:
    """Replace the files, and record that with what the agent has `landed` for us. Needs the lock."""
    try:
        with disk_errors("write the new memory files"):
            after, pack = _prepare(repository, before, edits, landed, reason, state)
        with ExitStack() as locks:
            with disk_errors("take the host's lock"):
                for edit in sorted(edits, key=lambda edit: edit.path):
                    locks.enter_context(repository.host.write_lock(repository.root, edit.path))
            _require_closed(repository.root, edits)
            _replace_files(repository.root, edits)
    except BaseException as error:
        with suppress(OSError):
            landing.settle(repository.store, repository.root, has_failed=isinstance(error, FileChanged | UnsafeWrite))
            for edit in edits:
                disk.remove(disk.temporary_for(_target(repository.root, edit)))
        raise
    try:
        repository.store.release(pack)
    except OSError as error:
        repository.notify(f"The files are written, but not yet recorded ({error.strerror}). The next run does it.")
    created = tuple(edit.path for edit in edits if edit.old is None)
    return Applied(before.id, after.id, tuple(edit.path for edit in (*landed, *edits)), created)


def _split_by_risk(
    repository: Repository, edits: Sequence[Edit], can_wait: bool
) -> tuple[tuple[Edit, ...], tuple[Edit, ...]]:
    """The edits that only the agent can make without its host distrusting the file, and the others."""
    root, host = repository.root, repository.host
    sealed = {}
    with suppress(*([IntegrationError] if repository.writes_directly else [])):
        sealed = host.sealed(root) if edits else {}
    for_agent, others, logs = [], [], []
    oldest_open = time.strftime("%Y-%m-%d", time.localtime(time.time() - OPEN_LOG_SECONDS))
    for edit in edits:
        path = edit.path if edit.new is None else _target(root, edit).removeprefix(root + "/")
        if path not in sealed or sealed[path] == digest_of(edit.new or b""):
            others.append(edit)
            continue
        # Where it was changed from outside before, the agent's write would only bring the mark on at once.
        is_direct = repository.writes_directly or sealed[path] != digest_of(edit.old or b"")
        fits_a_call = can_wait and edit.new is not None and not edit.link and decode(edit.new) is not None
        if not is_direct and fits_a_call and (host.loads(path) or (log_date(path) or "") >= oldest_open):
            for_agent.append(edit._replace(path=path, old=edit.old or b""))
        elif not host.loads(path):
            logs.append(path)
            others.append(edit)
        elif is_direct:
            repository.notify(
                f"{path} is not as the agent left it, so {host.title} will stop loading it at the agent's next write."
            )
            others.append(edit)
        else:
            raise UnsafeWrite(
                f"{host.title} would stop loading {path} if ctxguard changed it, and this change cannot be left "
                "for the agent. Nothing was changed.",
                hint=f"Have the agent make the change in {path}, then run the command again. --force writes it anyway.",
            )
    if logs:
        names = max(logs) + (f" or {len(logs) - 1:,} more of these logs" if logs[1:] else "")
        repository.notify(
            f"If the agent writes to {names} again, {host.title} distrusts that log, and no dream reads it."
        )
    return tuple(for_agent), tuple(others)


def _target(root: str, edit: Edit) -> str:
    path = os.path.join(root, edit.path)
    return path if edit.link else os.path.realpath(path)


def is_dangling(root: str, path: str) -> bool:
    """Whether a path is a link to a deleted file. The folder is still there, so no disk is merely unmounted."""
    target = os.path.realpath(full := os.path.join(root, path))
    return os.path.islink(full) and not os.path.lexists(target) and os.path.isdir(os.path.dirname(target))


def unreadable_error(path: str) -> UnsafeWrite:
    return UnsafeWrite(
        f"{path} is unreadable, so it cannot be saved before it is replaced. Nothing was changed.",
        hint="Make it readable or move it away, then run the command again.",
    )


def _joiner(edit: Edit) -> bytes:
    return b"\n" if (edit.old or b"\n").endswith(b"\n") and not (edit.new or b"\n").endswith(b"\n") else b""


def _rebase(repository: Repository, before: Saved, edits: Sequence[Edit]) -> list[Edit]:
    """The edits as changes to the safety snapshot, each of whose files is read back from the store to be sure."""
    table = repository.timeline().table(before.snapshot)
    view = repository.store.view()
    # A new file may hold text from the main one, so it is no less private.
    main = table.get(repository.host.main_file(table))
    new_mode = main.mode & 0o666 | 0o600 if main else 0o644
    rebased: dict[str, Edit] = {}
    for edit in edits:
        entry, saved = table.get(edit.path), None
        blocked = unreadable_at(edit.path, before.unreadable)
        if blocked and not (edit.old is None and is_dangling(repository.root, edit.path)):
            raise unreadable_error(blocked)
        if entry and not blocked:
            try:
                saved = view.read(entry.digest)
            except StoreDamaged:
                saved = disk.read_bytes(_target(repository.root, edit))
                repository.store.append(repository.store.view(), [], [Blob(digest_of(saved), edit.path, saved)])
        if saved != edit.old:
            if saved is None or edit.old is None or edit.new is None or not saved.startswith(edit.old):
                raise changed_error(edit.path)
            edit = edit._replace(old=saved, new=edit.new + _joiner(edit) + saved[len(edit.old) :])
        if edit.mode is None:
            edit = edit._replace(mode=entry.mode if entry else new_mode)
        # CLAUDE.md is often a link to AGENTS.md: two paths, one write.
        key = edit.path if edit.new is None else _target(repository.root, edit)
        if rebased.setdefault(key, edit).new != edit.new:
            raise UnsafeWrite(f"{edit.path} and {rebased[key].path} are the same file now. Nothing was changed.")
    return list(rebased.values())


def _require_closed(root: str, edits: Sequence[Edit]) -> None:
    """All that a program wrote to a file it had kept open would vanish with the old file."""
    for edit in edits:
        with suppress(OSError):
            if is_held_open(_target(root, edit)):
                raise UnsafeWrite(
                    f"Another program keeps {edit.path} open for writing. No memory file was changed.",
                    hint="Stop that program, then run the command again. `fuser FILE` names it.",
                )


def _prepare(
    repository: Repository,
    before: Snapshot,
    edits: Sequence[Edit],
    landed: Sequence[Edit],
    reason: str,
    state: NextState | None,
) -> tuple[Snapshot, Pack]:
    """All that needs disk space happens here, before any memory file changes."""
    root, timeline = repository.root, repository.timeline()
    parent = timeline.as_parent(before)
    table: Table = dict(parent.table)
    contents: dict[str, bytes] = {}
    links = {path: entry.link for path, entry in table.items() if entry.link}
    for edit in (*landed, *edits):
        if edit.new is None:
            apply_changes(table, {edit.path: None})
            continue
        mode, digest = edit.mode or 0o600, digest_of(edit.new)
        contents[digest] = edit.new
        if edit not in landed:
            _stage(repository, edit, edit.new, mode)
        if edit.link:
            table[edit.path] = Entry(digest, len(edit.new), mode, edit.link)
            continue
        real = _target(root, edit).removeprefix(root + "/")
        for path in {edit.path} | ({real, *(path for path, link in links.items() if link == real)} & table.keys()):
            table[path] = Entry(digest, len(edit.new), mode, link_target(root, path))
    _sync_folders(root, edits)
    after = timeline.next_snapshot(reason)._replace(undo=before.id)
    extra = []
    if state:
        data = state(before)
        extra = [Blob(digest_of(data), "", data)] if data else []
        after = after._replace(state=extra[0].digest if extra else None)
    made, record, blobs = encode_snapshot(after, table, parent)
    marker = landing.encode_landing({edit.path: (edit.old, edit.new) for edit in edits})
    blobs += [*extra, *new_blobs(parent.table, table, contents)]
    return made.snapshot, repository.store.hold_back(timeline.view, [record, marker], blobs)


def _stage(repository: Repository, edit: Edit, data: bytes, mode: int) -> None:
    target = _target(repository.root, edit)
    repository.make_folders(edit.path)
    if edit.link:
        disk.remove(staged := disk.temporary_for(target))
        os.symlink(os.path.relpath(f"{repository.root}/{edit.link}", os.path.dirname(target)), staged)
        return
    staged = disk.stage(target, data, mode)
    if disk.read_bytes(staged) != data:
        raise DiskError(f"The new {edit.path} did not read back as written. No memory file was changed.")
    with suppress(OSError):
        owner = os.stat(target if edit.old is not None else os.path.dirname(target))
        os.chown(staged, owner.st_uid, owner.st_gid)


def _replace_files(root: str, edits: Sequence[Edit]) -> None:
    for done, edit in enumerate(edits):
        outcome = f"{done} of {len(edits)} files were written, each whole." if done else "No memory file was changed."
        with disk_errors(f"replace {edit.path}", outcome):
            target = _target(root, edit)
            if edit.new is not None:
                is_done = swap_in(disk.temporary_for(target), target, edit.old, _joiner(edit))
            else:
                is_done = delete(os.path.join(root, edit.path), edit.old)
            if not is_done:
                raise changed_error(edit.path, outcome)
    with disk_errors("sync the memory files", "They were written, but a power cut could still undo that."):
        _sync_folders(root, edits)


def _sync_folders(root: str, edits: Sequence[Edit]) -> None:
    for folder in sorted({os.path.dirname(_target(root, edit)) for edit in edits}):
        disk.sync_folder(folder)

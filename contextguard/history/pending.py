"""Seeing a write through that waits for the agent.

Whether it has landed is read off the files, so it counts however the agent came to make it. It is then recorded as
any rewrite is: a safety snapshot of the files without it, and a snapshot of them with it.
"""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress

from contextguard import disk
from contextguard.errors import FileChanged
from contextguard.history.records import Snapshot, encode_snapshot
from contextguard.history.replay import replay
from contextguard.history.repository import Repository, new_blobs
from contextguard.history.rewrite import Applied, Edit, NextState, carry_out, rewrite
from contextguard.history.scan import link_target
from contextguard.history.table import Entry
from contextguard.history.waiting import SAFETY_ID, Change, read_changes, write_changes
from contextguard.store.codec import digest_of

NEWS = "The pending "


def waiting(repository: Repository) -> tuple[Change, ...]:
    """Oldest first."""
    return tuple(change for change in read_changes(repository) if not change.dropped)


def with_waiting(changes: Sequence[Change], path: str, content: bytes) -> bytes:
    """What a file becomes if the waiting changes go along with a write of `content`. One that clashes stays out."""
    for edit in (edit for change in changes for edit in change.edits if edit.path == path):
        content = _first(_replayed(edit, content), content)
    return content


def discard(repository: Repository) -> tuple[Change, ...]:
    if not read_changes(repository):
        return ()
    with repository.locked():
        changes = tuple(read_changes(repository))
        write_changes(repository, [])
    return changes


def ask_agent(repository: Repository) -> None:
    """Not under the lock, which the host's hooks need during the turn."""
    changes, texts = waiting(repository), {}
    for path in {edit.path for change in changes for edit in change.edits}:
        now = _read(repository, path) or b""
        texts[path] = (now.decode(), with_waiting(changes, path, now).decode())
    if texts:
        repository.host.ask_agent(repository.root, texts)


def write_directly(repository: Repository) -> tuple[tuple[Change, Applied], ...]:
    """Stop waiting for the agent."""
    written = []
    usual, repository.writes_directly = repository.writes_directly, True
    try:
        while changes := waiting(repository):
            with repository.locked():
                written.append((changes[0], _write(repository, changes[0])))
    finally:
        repository.writes_directly = usual
    return tuple(written)


def _write(repository: Repository, change: Change) -> Applied:
    edits = [_on_disk(repository, edit) for edit in (*change.edits, *change.others)]
    if None in edits or _is_state_stale(repository, change):
        raise FileChanged(
            f"The files have changed too much since the {change.reason} was planned. It was not written.",
            hint="Run that command again, with --force.",
        )
    applied = rewrite(
        repository, [*filter(None, edits)], reason=change.reason, tag=change.tag, state=_next_state(change)
    )
    write_changes(repository, [other for other in read_changes(repository) if other != change])
    return applied


def settle(repository: Repository) -> None:
    """Record what the agent has written, follow its other edits, and drop what can no longer land."""
    changes = waiting(repository)
    if all(_is_as_planned(repository, change) for change in changes):
        return
    with repository.locked():
        changes = tuple(read_changes(repository))
        now = {edit.path: _read(repository, edit.path) or b"" for change in changes for edit in change.edits}
        # Several may have landed in one write. Taking them out again, newest first, gives the files between them.
        versions = [now]
        for change in reversed(changes):
            versions.insert(0, _without(change, versions[0]))
        left: list[Change] = []
        for at, change in enumerate(changes):
            rest = change if change.dropped else _advance(repository, change, versions[at], versions[at + 1])
            left += filter(None, [rest])
            write_changes(repository, [*left, *changes[at + 1 :]])


def _is_as_planned(repository: Repository, change: Change) -> bool:
    is_unchanged = all((_read(repository, edit.path) or b"") == edit.old for edit in change.edits)
    return is_unchanged and not _is_state_stale(repository, change)


def _is_state_stale(repository: Repository, change: Change) -> bool:
    return bool(change.state and (head := repository.timeline().head) and head.state != change.state[0])


def _without(change: Change, files: Mapping[str, bytes]) -> dict[str, bytes]:
    earlier = dict(files)
    for edit in change.edits:
        if _replayed(edit, content := files[edit.path]) == content:
            earlier[edit.path] = _first(replay(edit.new or b"", edit.old or b"", content), edit.old or b"")
    return earlier


def _advance(
    repository: Repository, change: Change, before: Mapping[str, bytes], after: Mapping[str, bytes]
) -> Change | None:
    """What is left of a change."""
    rebased = [edit._replace(old=after[edit.path], new=_replayed(edit, after[edit.path])) for edit in change.edits]
    landed = [edit._replace(old=before[edit.path]) for edit in rebased if edit.new == edit.old]
    rest = change._replace(edits=tuple(edit for edit in rebased if edit.new != edit.old))
    if landed:
        _record(repository, rest, before, landed)
    if not rest.edits:
        return None
    if why := _obstacle(repository, rest):
        rest = Change(change.reason, change.timestamp, (), dropped=why)
        repository.notify(rest.summary)
    return rest


def _obstacle(repository: Repository, change: Change) -> str | None:
    sealed = repository.host.sealed(repository.root)
    for edit in change.edits:
        if edit.new is None:
            return f"the same lines of {edit.path} were rewritten meanwhile"
        if sealed.get(edit.path) != digest_of(_read(repository, edit.path) or b""):
            return f"{edit.path} was changed meanwhile in a way that its host does not trust"
    return "a dream or a rollback came first" if _is_state_stale(repository, change) else None


def _record(repository: Repository, rest: Change, files: Mapping[str, bytes], landed: Sequence[Edit]) -> None:
    """The other files and the dream state go with the last of the agent's writes."""
    is_whole, others = not rest.edits, []
    for edit in rest.others if is_whole else ():
        if not (_is_ours_to_write(repository, edit) and (rebased := _on_disk(repository, edit))):
            repository.notify(f"{NEWS}{rest.reason} left {edit.path} as it is. Run the command again for that file.")
        elif rebased.old != rebased.new or edit.old == edit.new:
            others.append(rebased)
    state = _next_state(rest) if is_whole and not _is_state_stale(repository, rest) else None
    saved = repository.present().saved
    # A run that was killed just after recording it, or a snapshot that came between the write and this call.
    if all(edit.path in saved and saved[edit.path].digest == digest_of(edit.new or b"") for edit in landed):
        if others or state:
            carry_out(repository, repository.snapshot(reason="safety").snapshot, others, rest.reason, state)
        return
    for edit in landed:
        with suppress(OSError):
            os.chmod(f"{repository.root}/{edit.path}", (edit.mode or 0o600) & 0o777)
    applied = carry_out(repository, _save_as(repository, files, rest.tag), others, rest.reason, state, landed)
    names = ", ".join(edit.path for edit in landed)
    undo = repository.command("rollback", "--snapshot", applied.before)
    repository.notify(f"{NEWS}{rest.reason} has landed in {names}. To undo it, run `{undo}`")


def _save_as(repository: Repository, files: Mapping[str, bytes], tag: str | None) -> Snapshot:
    """A safety snapshot of the workspace with `files` in place of the present ones.

    One write may bring the agent's own edit along with ours. This keeps them apart, so an undo takes back only ours.
    """
    present = repository.present()
    table, contents, timeline = dict(present.table), dict(present.scan.contents), present.timeline
    for path in files.keys() & table.keys():
        contents[digest := digest_of(files[path])] = files[path]
        table[path] = Entry(digest, len(files[path]), present.saved.get(path, table[path]).mode, table[path].link)
    head = timeline.head
    if head and table == present.saved and (not tag or tag in head.tags):
        return head
    draft = timeline.next_snapshot("safety")._replace(tags=(tag,) if tag else ())
    made, record, blobs = encode_snapshot(draft, table, head and timeline.as_parent(head))
    repository.store.append(timeline.view, [record], [*blobs, *new_blobs(present.saved, table, contents)])
    return made.snapshot


def _is_ours_to_write(repository: Repository, edit: Edit) -> bool:
    """Nobody is watching, and an agent can write the record, so no link may lead the write out of the memory."""
    root = repository.root
    if not all(map(repository.tracker.tracks, (edit.path, edit.link or edit.path))):
        return False
    beside_store = os.path.join(os.path.realpath(f"{root}/memory"), edit.path.removeprefix("memory/"))
    return not link_target(root, edit.path) or os.path.realpath(f"{root}/{edit.path}") == beside_store


def _on_disk(repository: Repository, edit: Edit) -> Edit | None:
    """The edit as a change to the file as it is now. None if they clash."""
    now = _read(repository, edit.path)
    if now in (edit.old, edit.new):
        return edit._replace(old=now)
    new = None if now is None or edit.new is None else _replayed(edit, now)
    return None if new is None else edit._replace(old=now, new=new)


def _next_state(change: Change) -> NextState | None:
    if not (state := change.state):
        return None
    return lambda before: state[1].replace(SAFETY_ID, before.id).encode(errors="surrogateescape")


def _replayed(edit: Edit, content: bytes) -> bytes | None:
    return replay(edit.old or b"", edit.new or b"", content)


def _first(wanted: bytes | None, otherwise: bytes) -> bytes:
    return otherwise if wanted is None else wanted


def _read(repository: Repository, path: str) -> bytes | None:
    full = os.path.join(repository.root, path)
    return disk.read_bytes(full) if os.path.exists(full) else None

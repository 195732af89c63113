"""Reading every byte of every copy, and healing one copy from another."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from contextguard import disk
from contextguard.errors import DiskError, StoreDamaged
from contextguard.store import copies
from contextguard.store.pack import Pack, PackName
from contextguard.store.view import View, pack_path


class Fault(NamedTuple):
    """A file that is missing or damaged in one copy. `cure` is its right content, if any copy has it."""

    copy: str
    path: str
    kind: str
    pack: PackName | None
    cure: bytes | None

    def heal(self) -> None:
        if self.cure is not None:
            disk.make_folder(os.path.dirname(self.path), 0o700)
            disk.write_durably(self.path, self.cure)


def find_faults(view: View, store_id: str) -> Iterator[Fault]:
    for copy in view.copies:
        is_mirror = copy != view.copies[0]
        if not view.held[copy] and (is_mirror or not view.packs):
            continue
        yield from _fixed_file_faults(copy, store_id)
        # Packs reach a mirror oldest first, so one that lacks only the newest is behind, not damaged.
        reached = max((name.last for name in view.held[copy]), default=0) if is_mirror else view.last_write + 1
        for pack in view.packs:
            path = pack_path(copy, pack.name)
            if pack.name not in view.held[copy]:
                is_awaited = is_mirror and any(view.replaced_by.get(old) == pack.name for old in view.held[copy])
                if pack.name.last < reached and not is_awaited:
                    yield Fault(copy, path, "missing", pack.name, _cure(pack.name, view))
            elif not _is_sound(pack.name, copy):
                yield Fault(copy, path, "damaged", pack.name, _cure(pack.name, view))


def _fixed_file_faults(copy: str, store_id: str) -> Iterator[Fault]:
    for name, content in copies.fixed_files(store_id).items():
        path = os.path.join(copy, name)
        if not os.path.exists(path):
            yield Fault(copy, path, "missing", None, content)
        elif not (copies.read_marker(copy) if name == copies.MARKER else _holds(path, content)):
            yield Fault(copy, path, "damaged", None, content)


def _holds(path: str, content: bytes) -> bool:
    try:
        return disk.read_bytes(path) == content
    except OSError:
        return False


def _is_sound(name: PackName, copy: str) -> bool:
    return bool(copies.intact_bytes(name, [copy])) and Pack(name, [pack_path(copy, name)]).is_readable()


def _cure(name: PackName, view: View) -> bytes | None:
    sound = [copy for copy in view.copies if _is_sound(name, copy)]
    return copies.intact_bytes(name, sound) or _splice(name, view)


def _splice(name: PackName, view: View) -> bytes | None:
    """Both copies are damaged, but perhaps in different places: try the start of one with the end of the other."""
    try:
        first, second = (disk.read_bytes(pack_path(copy, name)) for copy in view.copies[:2])
    except (OSError, ValueError):
        return None
    if first == second:
        return None
    split = next((at for at, (one, other) in enumerate(zip(first, second, strict=False)) if one != other), 0)
    # One of the two is wrong at `split`. Its damage is taken to end within a disk block or a few.
    for head, tail in ((first, second), (second, first)):
        for end in (split + reach for reach in (1, 512, 4096, 65536)):
            if name.describes(data := head[:end] + tail[end:]):
                return data
    return None


def require_one_history(view: View, action: str) -> None:
    """The other side of a fork may need what this one no longer does."""
    if view.forks:
        raise StoreDamaged(
            f"Refusing to {action}, because the store holds two histories. Nothing was changed.",
            hint="Join them with `ctxguard recover` first.",
        )


def require_access(view: View) -> None:
    """A file that belongs to someone else is not damaged, and nothing can be said of it."""
    for copy in view.copies:
        for path in (pack_path(copy, name) for name in sorted(view.held[copy])):
            if os.path.exists(path) and not os.access(path, os.R_OK):
                raise DiskError(
                    f"You may not read {path}, so the store cannot be checked. This is not damage.",
                    hint="If a run under sudo made it, `sudo ctxguard check --repair` gives it back to you.",
                )


def return_to_owner(copy: str) -> None:
    """Run as root, this undoes what root has left in a copy."""
    for folder, _, files in os.walk(copy):
        for path in (folder, *(os.path.join(folder, name) for name in files)):
            status = os.lstat(path)
            # A second name could be that of a file elsewhere, which is not ours to give away.
            if status.st_uid == 0 and (path == folder or status.st_nlink == 1):
                disk.give_to_owner(path, os.path.dirname(path))


def require_intact(view: View, action: str) -> None:
    """Nothing is deleted from a damaged store: what looks unused there may be all that is left of something."""
    require_access(view)
    damaged = [
        pack.name
        for pack in view.packs
        for copy in view.copies
        if pack.name in view.held[copy] and not copies.intact_bytes(pack.name, [copy])
    ]
    if damaged or view.gaps():
        raise StoreDamaged(
            f"Refusing to {action}, because the store is damaged. Nothing was changed.",
            hint="Run `ctxguard check --repair` first.",
        )

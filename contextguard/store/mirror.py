"""Where a workspace's mirror is: `<base>/<workspace name>-<hash of its path>/<store id>/`."""

import os
from contextlib import suppress
from typing import NamedTuple

from contextguard import disk
from contextguard.config import MirrorChoice
from contextguard.store.copies import STORE_ID, new_store_id, read_marker
from contextguard.store.lineage import checksums_of
from contextguard.store.notes import Notes
from contextguard.store.place import MIRRORS_NOTE, place_of, workspace_key
from contextguard.store.view import View, packs_in

WORKSPACE_NOTE = "workspace"
USUAL_BASE = "/.local/share/contextguard"


class Stranded(NamedTuple):
    """A mirror whose workspace was moved or deleted."""

    workspace: str
    mirror: str


class Used(NamedTuple):
    """A base that mirrors were written to, while the workspace was at `root`."""

    base: str
    root: str
    # If it is not there, its disk may be unplugged. Otherwise it is in the home folder, and was deleted.
    is_removable: bool

    @property
    def place(self) -> str:
        return f"{self.base}/{workspace_key(self.root)}"


def mirrored_workspaces(choice: MirrorChoice) -> dict[str, list[str]]:
    """Each workspace that has a mirror here, with its mirrors."""
    base, found = choice.base or choice.default_base, {}
    with suppress(OSError):
        for place in (f"{base}/{key}" for key in sorted(disk.list_folder(base))):
            if (root := _workspace_at(place)) and (mirrors := _readable_mirrors_at(place)):
                found[root] = mirrors
    return found


def stranded_mirrors(choice: MirrorChoice) -> list[Stranded]:
    everything = mirrored_workspaces(choice).items()
    return [Stranded(root, mirror) for root, mirrors in everything if not os.path.exists(root) for mirror in mirrors]


def adds_nothing(mirror: str, store: str) -> bool:
    """Whether a store has, or has replaced, all that a mirror has."""
    return {name.checksum for name in packs_in(mirror)} <= checksums_of(View([store]).packs)


def mirrors_at(place: str) -> list[str]:
    """Oldest first."""
    folders = (f"{place}/{name}" for name in disk.list_folder(place) if STORE_ID.fullmatch(name))
    return sorted(filter(packs_in, folders), key=os.path.getmtime)


def _readable_mirrors_at(place: str) -> list[str]:
    try:
        return mirrors_at(place)
    except OSError:
        return []


def _notes_at(place: str) -> Notes:
    return Notes(f"{place}/local")


def _workspace_at(place: str) -> str | None:
    root = _notes_at(place).read(WORKSPACE_NOTE).get("path")
    return root if isinstance(root, str) else None


def _used_in(notes: Notes) -> list[Used]:
    """The current one last. Format 1 did not note which are removable."""
    try:
        return [
            Used(str(base), str(root), bool(rest[0]) if rest else not base.endswith(USUAL_BASE))
            for base, root, *rest in notes.read(MIRRORS_NOTE).get("used", [])
        ]
    except (TypeError, ValueError, AttributeError):
        return []


def _is_missing(base: str, everything: list[Used]) -> bool:
    places = [used.place for used in everything if used.base == base and used.is_removable]
    return bool(places) and not any(_workspace_at(place) or _readable_mirrors_at(place) for place in places)


def _can_list(place: str) -> bool:
    try:
        mirrors_at(place)
    except OSError:
        return False
    return True


class Mirror:
    """The store remembers each base it has used, so cron's bare environment finds the same one."""

    def __init__(self, root: str, choice: MirrorChoice, notes: Notes) -> None:
        self._root, self._choice, self._notes = root, choice, notes
        self._place = place_of(root, choice)
        # What holds for the workspace's path, whichever store is there.
        self.lasting = _notes_at(self._place)

    def ever_used(self) -> list[Used]:
        """By this store under any path, and by the stores that were here before it. The current one last."""
        return list({used[:2]: used for used in (*_used_in(self.lasting), *_used_in(self._notes))}.values())

    def known(self, store_id: str) -> list[str]:
        """Agents can edit the note, so a remembered place counts only if this store's mirror is already there."""
        places = (f"{used.place}/{store_id}" for used in _used_in(self._notes) if used.root == self._root)
        return [place for place in places if os.path.isdir(place)]

    def is_missing(self, base: str) -> bool:
        """Whether a base has no trace of what was written to it, as when its disk is not mounted."""
        return _is_missing(base, _used_in(self._notes))

    def out_of_reach(self) -> list[Used]:
        """The places that were ever written to, and cannot be looked into now."""
        everything = self.ever_used()
        return [used for used in everything if _is_missing(used.base, everything) or not _can_list(used.place)]

    def forget_missing(self) -> list[str]:
        """Take those places to be gone for good, and return them. Needs the lock."""
        gone = {used.place for used in self.out_of_reach()}
        for notes in (self._notes, self.lasting):
            if gone and (used := _used_in(notes)):
                notes.write(MIRRORS_NOTE, {"used": [each for each in used if each.place not in gone]})
        return sorted(gone)

    def folder(self, store_id: str) -> str | None:
        if self._choice.base is None:
            return None
        if not self._choice.is_explicit:
            for used in reversed(_used_in(self._notes)):
                folder = f"{used.place}/{store_id}"
                if used.root == self._root and (os.path.isdir(folder) or self.is_missing(used.base)):
                    return folder
        return f"{self._place}/{store_id}"

    def id_by_packs(self, store: str) -> str | None:
        """The id of the mirror that shares a pack with a store, which may be too damaged to give its own."""
        names = packs_in(store)
        sharing = (folder for folder in self.orphans(None) if names & packs_in(folder))
        return next((read_marker(folder) or os.path.basename(folder) for folder in sharing), None)

    def left_behind(self, store: str, folder: str) -> str | None:
        """Where the mirror that belongs in `folder` still is, if the workspace was moved since the last write."""
        for used in reversed(_used_in(self._notes)):
            former = f"{used.place}/{os.path.basename(folder)}"
            # If it knows more than this store, this is a copy, and the original has been lost since.
            if not os.path.exists(used.root) and os.path.isdir(former) and adds_nothing(former, store):
                return former
        return None

    def follow_move(self, store: str, folder: str) -> None:
        """Bring the mirror along when its workspace was moved, so that no stale copy stays behind."""
        if former := self.left_behind(store, folder):
            with suppress(OSError):
                disk.make_folder(os.path.dirname(folder), 0o700)
                os.rename(former, folder)

    def set_aside(self, folder: str) -> None:
        """Make a mirror that of a lost store, which nothing overwrites and `recover` takes in."""
        os.rename(folder, f"{os.path.dirname(folder)}/{new_store_id()}")
        disk.sync_folder(os.path.dirname(folder))

    def remember(self, folder: str, *, is_new: bool) -> None:
        """Note the mirror that was just written to."""
        now = (base_of(folder), self._root)
        if is_new or [used[:2] for used in _used_in(self._notes)[-1:]] != [now]:
            current = Used(*now, self._is_removable(now[0]))
            note = {"used": [*(used for used in self.ever_used() if used[:2] != now), current]}
            _notes_at(current.place).write(WORKSPACE_NOTE, {"path": self._root})
            _notes_at(current.place).write(MIRRORS_NOTE, note)
            self._notes.write(MIRRORS_NOTE, note)

    def remember_imported(self, folder: str | None) -> None:
        """A stranded mirror whose history was taken in is one more copy for `redact` to answer for."""
        if folder and (root := _workspace_at(os.path.dirname(folder))) and not os.path.exists(root):
            imported = Used(base_of(folder), root, self._is_removable(base_of(folder)))
            self._notes.write(MIRRORS_NOTE, {"used": [imported, *_used_in(self._notes)]})

    def _is_removable(self, base: str) -> bool:
        if base.endswith(USUAL_BASE):
            home = base.removesuffix(USUAL_BASE)
        elif self._choice.is_explicit or not base.startswith(home := os.path.expanduser("~/")):
            return True
        return os.stat(base).st_dev != os.stat(home or "/").st_dev

    def orphans(self, store_id: str | None) -> list[str]:
        """Mirrors of stores that this workspace once had, oldest first."""
        places = dict.fromkeys(
            [self._place, *(used.place for used in _used_in(self._notes)[-1:] if used.root == self._root)]
        )
        found = (folder for place in places for folder in _readable_mirrors_at(place))
        return [folder for folder in found if os.path.basename(folder) != store_id]


def base_of(mirror: str) -> str:
    return os.path.dirname(os.path.dirname(mirror))

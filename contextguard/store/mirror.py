"""Where a workspace's mirror is: `<base>/<workspace name>-<hash of its path>/<store id>/`."""

import os
from contextlib import suppress
from typing import NamedTuple

from contextguard import disk
from contextguard.config import MirrorChoice
from contextguard.store.copies import STORE_ID
from contextguard.store.lineage import checksums_of
from contextguard.store.notes import Notes
from contextguard.store.place import place_of, workspace_key
from contextguard.store.view import View, packs_in

MIRRORS_NOTE, WORKSPACE_NOTE = "mirrors", "workspace"


class Stranded(NamedTuple):
    """A mirror whose workspace was moved or deleted."""

    workspace: str
    mirror: str


def stranded_mirrors(choice: MirrorChoice) -> list[Stranded]:
    base, found = choice.base or choice.default_base, list[Stranded]()
    with suppress(OSError):
        for key in sorted(disk.list_folder(base)):
            root = _notes_at(f"{base}/{key}").read(WORKSPACE_NOTE).get("path")
            if isinstance(root, str) and not os.path.exists(root):
                found += [Stranded(root, mirror) for mirror in _mirrors_at(f"{base}/{key}")]
    return found


def adds_nothing(mirror: str, store: str) -> bool:
    """Whether a store has, or has replaced, all that a mirror has."""
    return {name.checksum for name in packs_in(mirror)} <= checksums_of(View([store]).packs)


def _notes_at(place: str) -> Notes:
    return Notes(f"{place}/local")


def _mirrors_at(place: str, but: str | None = None) -> list[str]:
    try:
        names = [name for name in disk.list_folder(place) if name != but and STORE_ID.fullmatch(name)]
        return sorted((f"{place}/{name}" for name in names if packs_in(f"{place}/{name}")), key=os.path.getmtime)
    except OSError:
        return []


class Mirror:
    """The store remembers each base it has used, so cron's bare environment finds the same one."""

    def __init__(self, root: str, choice: MirrorChoice, notes: Notes) -> None:
        self._root, self._choice, self._notes = root, choice, notes
        self._key, self._place = workspace_key(root), place_of(root, choice)
        # What holds for the workspace's path, whichever store is there.
        self.lasting = _notes_at(self._place)

    def _used(self) -> list[tuple[str, str]]:
        """(base, workspace path) of each mirror so far, the current one last."""
        return [(base, root) for base, root in self._notes.read(MIRRORS_NOTE).get("used", [])]

    def known(self, store_id: str) -> list[str]:
        """Agents can edit the note, so a remembered place counts only if this store's mirror is already there."""
        places = (f"{base}/{self._key}/{store_id}" for base, root in self._used() if root == self._root)
        return [place for place in places if os.path.isdir(place)]

    def unreachable(self) -> list[str]:
        """Former bases that are not there now, such as a disk that is not mounted."""
        return [base for base, root in self._used() if root == self._root and not os.path.isdir(base)]

    def folder(self, store_id: str) -> str | None:
        if self._choice.base is None:
            return None
        if not self._choice.is_explicit and (known := self.known(store_id)):
            return known[-1]
        return f"{self._choice.base}/{self._key}/{store_id}"

    def id_by_packs(self, store: str) -> str | None:
        """The id of the mirror that shares a pack with a store, which may be too damaged to give its own."""
        names = packs_in(store)
        return next((os.path.basename(folder) for folder in self.orphans(None) if names & packs_in(folder)), None)

    def left_behind(self, store: str, folder: str) -> str | None:
        """Where the mirror that belongs in `folder` still is, if the workspace was moved since the last write."""
        for base, root in reversed(self._used()):
            former = f"{base}/{workspace_key(root)}/{os.path.basename(folder)}"
            # If it knows more than this store, this is a copy, and the original has been lost since.
            if not os.path.exists(root) and os.path.isdir(former) and adds_nothing(former, store):
                return former
        return None

    def follow_move(self, store: str, folder: str) -> None:
        """Bring the mirror along when its workspace was moved, so that no stale copy stays behind."""
        if former := self.left_behind(store, folder):
            with suppress(OSError):
                disk.make_folder(os.path.dirname(folder), 0o700)
                os.rename(former, folder)

    def remember(self, folder: str) -> None:
        place = (os.path.dirname(os.path.dirname(folder)), self._root)
        if (used := self._used())[-1:] != [place]:
            _notes_at(os.path.dirname(folder)).write(WORKSPACE_NOTE, {"path": self._root})
            self._notes.write(MIRRORS_NOTE, {"used": [*(other for other in used if other != place), place]})

    def orphans(self, store_id: str | None) -> list[str]:
        """Mirrors of stores that this workspace once had, oldest first."""
        return _mirrors_at(self._place, but=store_id)

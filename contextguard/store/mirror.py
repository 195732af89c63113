"""Where a workspace's mirror is: `<base>/<workspace name>-<hash of its path>/<store id>/`."""

import os
from contextlib import suppress

from contextguard import disk
from contextguard.config import MirrorChoice
from contextguard.store.codec import digest_of
from contextguard.store.copies import STORE_ID
from contextguard.store.notes import Notes
from contextguard.store.view import View, packs_in

MIRRORS_NOTE = "mirrors"


def workspace_key(root: str) -> str:
    label = "".join(letter if letter.isalnum() else "_" for letter in os.path.basename(root)[:32])
    return f"{label}-{digest_of(os.fsencode(root))[:12]}"


class Mirror:
    """The store remembers each base it has used, so cron's bare environment finds the same one."""

    def __init__(self, root: str, choice: MirrorChoice, notes: Notes) -> None:
        self._root, self._choice, self._notes = root, choice, notes
        self._key = workspace_key(root)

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

    def follow_move(self, store: str, folder: str) -> None:
        """Bring the mirror along when its workspace was moved, so that no stale copy stays behind."""
        store_id = os.path.basename(folder)
        for base, root in self._used():
            former = f"{base}/{workspace_key(root)}/{store_id}"
            if os.path.exists(root) or not os.path.isdir(former):
                continue
            # If it knows more than this store, this is a copy, and the original has been lost since.
            view = View([store, former])
            if view.is_complete(store):
                with suppress(OSError):
                    disk.make_folder(os.path.dirname(folder), 0o700)
                    os.rename(former, folder)

    def remember(self, folder: str) -> None:
        place = (os.path.dirname(os.path.dirname(folder)), self._root)
        if (used := self._used())[-1:] != [place]:
            self._notes.write(MIRRORS_NOTE, {"used": [*(other for other in used if other != place), place]})

    def orphans(self, store_id: str | None) -> list[str]:
        """Mirrors of stores that this workspace once had, oldest first."""
        parent = f"{self._choice.base or self._choice.default_base}/{self._key}"
        try:
            names = [name for name in disk.list_folder(parent) if name != store_id and STORE_ID.fullmatch(name)]
            folders = [f"{parent}/{name}" for name in names if packs_in(f"{parent}/{name}")]
            return sorted(folders, key=os.path.getmtime)
        except OSError:
            return []

"""Writing into a host's folders, with a record that lets an uninstall leave no trace."""

import base64
import os
from contextlib import suppress

from contextguard import disk
from contextguard.config import user_folder
from contextguard.store.notes import Notes

NOTE = "hooks"


def read_if_present(path: str) -> bytes | None:
    return disk.read_bytes(path) if os.path.exists(path) else None


class Receipt:
    """The settings files as they were before an install, and the folders that installs had to create."""

    def __init__(self) -> None:
        self._notes = Notes(user_folder("XDG_STATE_HOME", "~/.local/state"))
        note = self._notes.read(NOTE)
        self._originals: dict[str, list[str | None]] = note.get("originals", {})
        self._folders: set[str] = set(note.get("folders", ()))

    def write(self, path: str, data: bytes | None) -> bool:
        """None removes the file. Returns whether that changed anything."""
        if read_if_present(path) == data:
            return False
        # Settings are often a link into someone's dotfiles.
        target = os.path.realpath(path)
        if data is None:
            os.unlink(target)
        else:
            self._make_folder(os.path.dirname(target), 0o777)
            disk.write_durably(target, data, os.stat(target).st_mode & 0o777 if os.path.exists(target) else 0o600)
        return True

    def _make_folder(self, folder: str, mode: int) -> None:
        missing = folder
        while not os.path.exists(missing):
            self._folders.add(missing)
            missing = os.path.dirname(missing)
        disk.make_folder(folder, mode)

    def keep_original(self, path: str, before: bytes | None) -> None:
        """Call this once the install has changed the file. `before` is None if there was no such file."""
        versions = (before, read_if_present(path))
        self._originals[path] = [None if data is None else base64.b64encode(data).decode() for data in versions]

    def original(self, path: str) -> tuple[bytes | None, bytes | None] | None:
        """The file before the install and just after it, if that is known."""
        if path not in self._originals:
            return None
        before, after = (None if text is None else base64.b64decode(text) for text in self._originals[path])
        return before, after

    def save(self) -> None:
        if self._originals or self._folders:
            self._make_folder(self._notes.folder, 0o700)
            self._notes.write(NOTE, {"originals": self._originals, "folders": sorted(self._folders)})

    def close(self, path: str) -> None:
        """Forget a settings file, and remove the created folders that are empty again."""
        self._originals.pop(path, None)
        self._notes.remove(NOTE)
        for folder in sorted(self._folders, reverse=True):
            with suppress(OSError):
                os.rmdir(folder)
        self._folders = set(filter(os.path.exists, self._folders))
        if self._originals:
            self.save()

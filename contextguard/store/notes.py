"""Small JSON files beside the packs that may change or vanish: caches, and what only this machine needs."""

import os
from typing import Any

from contextguard import disk
from contextguard.store.codec import compress, decompress, from_json, to_json


class Notes:
    def __init__(self, folder: str) -> None:
        self.folder = folder

    def _path(self, name: str) -> str:
        return f"{self.folder}/{name}.json.zst"

    def read(self, name: str) -> dict[str, Any]:
        """The note, or an empty one if it is missing or damaged."""
        try:
            note = from_json(decompress(disk.read_bytes(self._path(name))))
        except (OSError, ValueError):
            return {}
        return note if isinstance(note, dict) else {}

    def write(self, name: str, note: dict[str, Any]) -> None:
        """Needs the store's lock. Not synced: the checksum catches a torn note."""
        disk.make_folder(self.folder, 0o700)
        os.replace(disk.stage(self._path(name), compress(to_json(note)), sync=False), self._path(name))

    def names(self) -> list[str]:
        return [name.removesuffix(".json.zst") for name in disk.list_folder(self.folder)]

    def remove(self, name: str) -> None:
        disk.remove(self._path(name))

    def clear(self) -> None:
        """Delete every file in the folder, whoever put it there."""
        for folder, _, names in os.walk(self.folder):
            for name in names:
                disk.remove(os.path.join(folder, name))

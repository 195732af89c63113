"""Finding the tracked files on disk, without reading them."""

import os
from collections import deque
from collections.abc import Collection, Iterable
from functools import cached_property

from contextguard import disk
from contextguard.tracking import Tracker


def folders_above(paths: Iterable[str]) -> set[str]:
    """Every folder that holds one of the files, at any depth, but not the workspace itself."""
    folders: set[str] = set()
    for path in paths:
        while (path := path.rpartition("/")[0]) and path not in folders:
            folders.add(path)
    return folders


class Listing:
    """A folder that links lead to is listed once, under its own name if that is in `memory/`.

    It also keeps any other name under which `previous` has it, since those files would otherwise look deleted.
    """

    def __init__(self, root: str, tracker: Tracker, previous: Collection[str]) -> None:
        # Each with whether a symlink leads to it.
        self.files: list[tuple[str, os.DirEntry[str], bool]] = []
        # Folders, with the reason.
        self.unreadable: dict[str, str] = {}
        self.folder_modes: dict[str, int] = {}
        # What killed runs left half written.
        self.leftovers: list[str] = []
        self._root, self._tracker, self._previous = root, tracker, previous
        self._seen: set[tuple[int, int]] = set()
        self._links: deque[str] = deque()
        self._walk("", linked=False)
        while self._links:
            self._walk(self._links.popleft(), linked=True)

    @cached_property
    def _known_folders(self) -> set[str]:
        return folders_above(self._previous)

    def _walk(self, top: str, *, linked: bool) -> None:
        waiting = [top]
        while waiting:
            folder = waiting.pop()
            try:
                status = os.stat(f"{self._root}/{folder}")
                identity = status.st_dev, status.st_ino
                if linked and identity in self._seen and folder not in self._known_folders:
                    continue
                with os.scandir(f"{self._root}/{folder}") as listing:
                    items = list(listing)
            except OSError as error:
                self.unreadable[folder] = error.strerror or "cannot be listed"
                continue
            if folder.lower().partition("/")[0] in ("", "memory") or linked:
                self._seen.add(identity)
            self.folder_modes[folder or "."] = status.st_mode & 0o777
            for path, is_link in sorted(self._take_files(folder and folder + "/", items, linked=linked)):
                # Settings that an agent can write must not lead out of the workspace, so only memory's links count.
                if not is_link:
                    waiting.append(path)
                elif path.lower().startswith("memor"):
                    (self._links.appendleft if path in self._known_folders else self._links.append)(path)

    def _take_files(self, prefix: str, items: list[os.DirEntry[str]], *, linked: bool) -> list[tuple[str, bool]]:
        """Returns the subfolders to enter, each with whether it is a link."""
        subfolders = []
        wants, enters = self._tracker.wants, self._tracker.enters
        for item in items:
            path = prefix + item.name
            if item.name.endswith(disk.TEMPORARY) and not item.is_dir(follow_symlinks=False):
                self.leftovers.append(item.path)
            elif item.is_file(follow_symlinks=False):
                if wants(path) and item.name != ".git":
                    self.files.append((path, item, linked))
            elif os.path.isdir(item.path) and path not in self._previous:
                if enters(path):
                    subfolders.append((path, item.is_symlink()))
            elif wants(path):
                if not item.name.startswith(".#") or os.path.exists(item.path):  # Emacs locks by a link to nowhere.
                    self.files.append((path, item, True))
            elif enters(path) and path in self._known_folders:
                self.unreadable[path] = "the linked folder is not there"
        return subfolders

"""Reading the tracked files as they are on disk now."""

import os
import stat
from collections.abc import Collection
from contextlib import suppress

from contextguard import disk
from contextguard.history.listing import Listing
from contextguard.history.table import Entry, Table
from contextguard.limits import MAX_FILE_BYTES, MAX_FILES, MAX_PATH_BYTES, MB
from contextguard.store.codec import digest_of
from contextguard.tracking import Tracker

# A linked file may lie on a file system with a coarser clock than the store's.
COARSEST_TICK_NS = 2_000_000_000


def link_target(root: str, path: str) -> str | None:
    """Where symlinks take a path, if anywhere. Relative inside the workspace, which may be moved."""
    real = os.path.realpath(f"{root}/{path}")
    return None if real == f"{root}/{path}" else real.removeprefix(root + "/")


def unreadable_at(path: str, unreadable: Collection[str]) -> str | None:
    """The path itself, or a folder above it, if that could not be read."""
    return next((other for other in unreadable if other == "." or f"{path}/".startswith(f"{other}/")), None)


class Scan:
    """One pass over a workspace. A file whose stamp is in `trusted` is taken to be unchanged, and is not read."""

    def __init__(self, root: str, tracker: Tracker, previous: Table, trusted: Collection[str], clock_ns: int) -> None:
        self.table: Table = {}
        self.contents: dict[str, bytes] = {}
        self.unreadable: dict[str, str] = {}
        # Stamps that a later scan may trust, and how many of them are new.
        self.stamps: list[str] = []
        self.new_stamps = 0
        self._root, self._previous = root, previous
        self._trusted, self._clock_ns = trusted, clock_ns
        # Files that are already in the history come first.
        self._room = MAX_FILES - len(previous)
        self.listing = Listing(root, tracker, previous)
        for folder, reason in self.listing.unreadable.items():
            self._give_up(folder, reason)
        for path, item, linked in self.listing.files:
            self._take(path, item, linked)

    def content(self, path: str, digest: str) -> bytes | None:
        """A version of a file, if the disk has it. That is quicker to read than a copy deep in an old pack."""
        entry = self.table.get(path)
        if digest not in self.contents and entry and entry.digest == digest and path not in self.unreadable:
            with suppress(OSError):
                data = disk.read_bytes(f"{self._root}/{path}")
                return data if digest_of(data) == digest else None
        return self.contents.get(digest)

    def _take(self, path: str, item: os.DirEntry[str], linked: bool) -> None:
        old = self._previous.get(path)
        try:
            status = item.stat()
            link = link_target(self._root, path) if linked else None
            stamp = f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} "
            if old and old.link == link and (known := stamp + old.digest[:16]) in self._trusted:
                self.table[path] = old
                self.stamps.append(known)
            elif not stat.S_ISREG(status.st_mode):
                self._give_up(path, "not a regular file")
            elif status.st_size > MAX_FILE_BYTES:
                self._give_up(path, f"larger than the limit of {MAX_FILE_BYTES // MB} MB")
            elif not old and len(os.fsencode(path)) > MAX_PATH_BYTES:
                self._give_up(path, f"its path is past the limit of {MAX_PATH_BYTES:,} bytes")
            elif not old and self._room <= 0:
                self._give_up(path, f"past the limit of {MAX_FILES:,} files")
            else:
                data = disk.read_bytes(item.path)
                digest = digest_of(data)
                self.table[path] = Entry(digest, len(data), status.st_mode & 0o777, link)
                self.contents[digest] = data
                self._room -= not old
                # A file touched in the present clock tick could change again without its stamp changing.
                if max(status.st_mtime_ns, status.st_ctime_ns) < self._clock_ns - linked * COARSEST_TICK_NS:
                    self.stamps.append(stamp + digest[:16])
                    self.new_stamps += 1
        except OSError as error:
            if os.path.lexists(item.path):
                is_dangling = isinstance(error, FileNotFoundError) and item.is_symlink()
                self._give_up(path, "its link leads nowhere" if is_dangling else error.strerror or "cannot be read")

    def _give_up(self, path: str, reason: str) -> None:
        """What cannot be read keeps its previous entries, so that it never looks deleted."""
        self.unreadable[path or "."] = reason
        if path in self._previous:
            self.table[path] = self._previous[path]
        elif path in self.listing.unreadable or not path.lower().endswith(".md"):
            below = path + "/" if path else ""
            self.table.update({old: entry for old, entry in self._previous.items() if old.startswith(below)})

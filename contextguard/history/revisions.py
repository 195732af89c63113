"""What each commit of a git repository did to one workspace's memory files."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from contextguard.errors import BadInput, StoreDamaged
from contextguard.history.git import Commit, Git
from contextguard.history.repository import Present
from contextguard.history.sources import fits_on_disk
from contextguard.limits import MAX_FILES
from contextguard.store.codec import digest_of
from contextguard.tracking import Tracker

DELETED, SYMLINK, SUBMODULE = "000000", "120000", "160000"
# How Git LFS and git-crypt begin what they commit in place of a file's text.
STAND_INS = (b"version https://git-lfs.", b"\0GITCRYPT")
MOST_SKIPPED_FOLDERS = 500


class Revision(NamedTuple):
    commit: Commit
    # Each changed file's digest before and after. None stands for no file.
    changes: dict[str, tuple[str | None, str | None]]


class Revisions:
    """Contents stay in git until they are asked for."""

    def __init__(self, git: Git, tracker: Tracker) -> None:
        self.sizes: dict[str, int] = {}
        # Files with a version that git could not give. Each keeps the version before, so it never looks deleted.
        self.unreadable: set[str] = set()
        self._git, self._tracker = git, tracker
        self._names: dict[str, str] = {}
        self._files = git.files()

    def read(self, digest: str) -> bytes:
        data = self._git.read(self._names[digest])
        if data is None:
            raise StoreDamaged("The git repository changed while it was read. Nothing was imported.")
        return data

    def _digest(self, name: str) -> str | None:
        data = self._git.read(name)
        if data is None or data.startswith(STAND_INS):
            return None
        digest = digest_of(data)
        self._names[digest], self.sizes[digest] = name, len(data)
        return digest

    def of(self, folder: str) -> Iterator[Revision]:
        """The commits that changed a tracked file under `folder`, oldest first."""
        below = (path.removeprefix(folder) for path in self._files if path.startswith(folder))
        subfolders = {path.partition("/")[0] for path in below if "/" in path}
        skipped = [name for name in subfolders if not self._tracker.enters(name)][:MOST_SKIPPED_FOLDERS]
        state: dict[str, str | None] = {}
        linked: set[str] = set()
        for commit in self._git.commits(folder, skipped):
            # A folder that became a link or a submodule still has its files.
            gates = tuple(f"{each.path}/" for each in commit.changes if each.mode in (SYMLINK, SUBMODULE))
            now: dict[str, str | None] = {}
            names = {}
            for path, mode, name in commit.changes:
                linked.discard(path)
                if not self._tracker.tracks(path) or mode == SUBMODULE:
                    continue
                if not fits_on_disk(path):
                    self.unreadable.add(path[:200])
                elif mode == SYMLINK or path.startswith(gates):
                    linked.add(path)
                elif mode == DELETED:
                    now[path] = None
                else:
                    names[path] = name
            if len(names) > MAX_FILES or len(state) > MAX_FILES:
                raise BadInput(f"Commit {commit.id} is past the limit of {MAX_FILES:,} files. Nothing was imported.")
            for path, name in (names | {path: f"{commit.id}:{folder}{path}" for path in linked}).items():
                if digest := self._digest(name):
                    now[path] = digest
                else:
                    self.unreadable.add(path)
            if changes := {path: (state.get(path), new) for path, new in now.items() if state.get(path) != new}:
                state = {path: digest for path, digest in (state | now).items() if digest}
                yield Revision(commit._replace(changes=[]), changes)

    def find_folder(self, root: str, present: Present) -> str:
        """Where a repository that lies elsewhere keeps this workspace: judged by equal files, then by name."""
        likeness = Counter[str]()
        for path, name in self._files.items():
            starts = [0, *(at + 1 for at, letter in enumerate(path) if letter == "/")]
            start = next((at for at in starts if self._tracker.tracks(path[at:])), None)
            if start is not None:
                data = present.get(path[start:])
                blob = b"" if data is None else b"blob %d\0%s" % (len(data), data)
                likeness[path[:start]] += hashlib.new(self._git.location.object_format, blob).hexdigest() == name
        ranks = {it: (same, it.split("/")[-2:-1] == [os.path.basename(root)], not it) for it, same in likeness.items()}
        best = max(ranks.values(), default=None)
        folders = sorted(folder for folder, rank in ranks.items() if rank == best)
        if folders[1:]:
            raise BadInput(
                f"The repository has memory files in {len(folders)} folders. Nothing was imported.",
                hint=f"Name one, like `--folder {folders[0]}`",
            )
        return folders[0] if folders else ""

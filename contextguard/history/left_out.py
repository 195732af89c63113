"""Files nearby that look like an agent's memory or instructions, and are not tracked."""

import os
from collections import deque
from typing import NamedTuple

from contextguard.config import SETTINGS_FILE
from contextguard.hosts import HOSTS
from contextguard.tracking import INSTRUCTION_FILES, NEVER_ENTERED, STORE_PATH, Tracker, is_plain_path

# A workspace may be a home folder or a large repository. The likeliest folders come first.
MOST_FOLDERS, DEEPEST = 200, 5
MOST_NAMED = 5
MARKDOWN = (".md", ".mdc", ".mdx", ".markdown")
NOT_OWN = NEVER_ENTERED | {"node_modules", "site-packages", "vendor", "venv", ".venv", ".cache", "__pycache__"}
KNOWN_NAMES = INSTRUCTION_FILES | {"memory.md", "agents.override.md"}
MEMORY_WORDS = frozenset({"memory", "memories", "learnings", "lessons"})
# These mean an agent only in a tool's hidden folder: `rules/` alone may be a linter's.
HIDDEN_FOLDER_ENDINGS = ("rules", "instructions", "steering")


class LeftOut(NamedTuple):
    """`include` holds globs that would track all of `paths`, but for those outside the workspace."""

    paths: tuple[str, ...]
    include: tuple[str, ...]

    @property
    def _outside(self) -> list[str]:
        return [path for path in self.paths if path.startswith("../")]

    @property
    def summary(self) -> str:
        folders = [*self._outside, *(glob.partition("*")[0] or glob for glob in self.include)]
        names = list(dict.fromkeys(folders if self.paths[MOST_NAMED:] else self.paths))
        shown = ", ".join(names[:MOST_NAMED]) + (", ..." if names[MOST_NAMED:] else "")
        files = f"{len(self.paths):,} files that look" if self.paths[1:] else "1 file that looks"
        return f"Not saved: {files} like memory ({shown})"

    @property
    def advice(self) -> str:
        import json

        globs = json.dumps(self.include[: 2 * MOST_NAMED], ensure_ascii=False)
        add = f"Add `include = {globs}` to {SETTINGS_FILE}, or put them under `exclude` to hear no more of it."
        link = "A file that is imported from outside is saved once the import names a symlink to it in the workspace."
        return " ".join([add] * bool(self.include) + [link] * bool(self._outside))


def left_out(root: str, tracker: Tracker) -> LeftOut | None:
    """What the settings exclude is left out on purpose, and so is another workspace or repository inside this one."""
    found: dict[str, str] = {}
    # Each folder, with the highest one on its way whose name speaks of memory.
    waiting: deque[tuple[str, str | None]] = deque([("", None)])
    for _ in range(MOST_FOLDERS):
        if not waiting:
            break
        prefix, home = waiting.popleft()
        for item in _own_items(root, prefix):
            path = prefix + item.name
            if not item.is_dir(follow_symlinks=False):
                glob = None if tracker.wants(path) else _glob_for(path, home, root)
                if glob and is_plain_path(path) and not tracker.excludes(path):
                    found[path] = glob
            elif item.name not in NOT_OWN and path.count("/") < DEEPEST and not tracker.excludes(path):
                below = home if home or not _is_memory_folder(path) else path + "/"
                is_likely = below or (item.name.startswith(".") and not prefix)
                (waiting.appendleft if is_likely else waiting.append)((path + "/", below))
    paths = {*found, *(path for host in HOSTS.values() for path in host.loaded_from_outside(root))}
    return LeftOut(tuple(sorted(paths)), tuple(sorted(set(found.values())))) if paths else None


def _own_items(root: str, prefix: str) -> list[os.DirEntry[str]]:
    folder = f"{root}/{prefix}"
    if prefix not in ("", "memory/") and any(os.path.lexists(folder + sign) for sign in (*NEVER_ENTERED, STORE_PATH)):
        return []
    try:
        with os.scandir(folder) as listing:
            # There may be thousands of notes in `memory/`, all of them tracked.
            others = (item for item in listing if item.name[-3:] != ".md") if prefix[:7] == "memory/" else listing
            return sorted(others, key=lambda item: item.name)
    except OSError:
        return []


def _speaks_of_memory(name: str) -> bool:
    return not MEMORY_WORDS.isdisjoint(name.lower().replace("-", " ").replace("_", " ").replace(".", " ").split())


def _is_memory_folder(path: str) -> bool:
    name = path.rpartition("/")[2]
    is_hidden = path.startswith(".")
    return (_speaks_of_memory(name) and (is_hidden or "/" not in path)) or (
        is_hidden and name.lower().partition("-")[0].endswith(HIDDEN_FOLDER_ENDINGS)
    )


def _glob_for(path: str, home: str | None, root: str) -> str | None:
    """None for a file that does not look like memory."""
    name = (as_written := path.rpartition("/")[2]).lower()
    ending = name[name.rfind(".") :]
    if home and (ending in MARKDOWN or (ending == ".txt" and path.count("/") == 1)):
        return f"{home}**/*{ending}"
    if name.startswith(".") and name.endswith("rules"):
        return path
    if ending not in MARKDOWN:
        return None
    # In a subfolder, `agents.md` in small letters is more often a page about agents.
    if (name in KNOWN_NAMES and as_written[:2].isupper()) or name.endswith("-instructions.md"):
        return path
    if "/" in path:
        return None
    return f"*{ending}" if _speaks_of_memory(os.path.basename(root)) else path if _speaks_of_memory(name) else None

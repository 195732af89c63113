"""Which files of a workspace are memory."""

import re
from collections.abc import Iterable
from functools import lru_cache

from contextguard.config import SETTINGS_FILE
from contextguard.globs import Globs

STORE_PATH = "memory/.context-snapshots"
INSTRUCTION_FILES = frozenset({"soul.md", "agents.md", "claude.md", "claude.local.md", "gemini.md"})
TOP_LEVEL_FILES = INSTRUCTION_FILES | {"memory.md", "user.md", "heartbeat.md", "tools.md", "identity.md", "dreams.md"}
NEVER_ENTERED = frozenset({".git", ".context-snapshots"})
NOT_A_NAME = NEVER_ENTERED | {"", ".", ".."}
YEAR_FIRST = r"(?:^|/)((?:19|20)\d\d)(?:[-_./年](\d\d?)[-_./月](\d\d?)|(\d\d)(\d\d))(?!\d)[^/]*$"
YEAR_LAST = r"(?:^|/)(?:(\d\d?)[-_.](\d\d?)[-_.]((?:19|20)?\d\d)|(\d\d)(\d\d)((?:19|20)\d\d))(?!\d)[^/]*$"


def is_plain_path(path: str) -> bool:
    """Whether a path stays inside the workspace, and out of git's folder and the store."""
    return "\0" not in path and NOT_A_NAME.isdisjoint(path.lower().split("/"))


class Tracker:
    """Decides by path alone, so it can judge a stored snapshot as well as the disk."""

    def __init__(self, include: Iterable[str] = (), exclude: Iterable[str] = ()) -> None:
        self._include, self._exclude = Globs(include), Globs(exclude)
        self._always = frozenset([SETTINGS_FILE])

    def plus(self, paths: Iterable[str]) -> "Tracker":
        """A tracker that also takes these files, even if they are excluded."""
        more = frozenset(paths)
        wider = Tracker([*self._include.globs, *more], self._exclude.globs)
        wider._always = self._always | more
        return wider

    def tracks(self, path: str) -> bool:
        return is_plain_path(path) and self.wants(path)

    def wants(self, path: str) -> bool:
        """`tracks` for a path that is known to be plain."""
        lower = path.lower()
        is_usual = (lower.endswith(".md") and lower.startswith("memory/")) or lower in TOP_LEVEL_FILES
        is_excluded = self._exclude.globs and self._exclude.match(path)
        return (not is_excluded and (is_usual or self._include.match(path))) or path in self._always

    def excludes(self, path: str) -> bool:
        return self._exclude.match(path)

    def enters(self, folder: str) -> bool:
        """Whether a tracked file could lie below a folder."""
        if self.excludes(folder):
            return any(path.startswith(folder + "/") for path in self._always)
        parts = folder.lower().split("/")
        return parts[-1] not in NEVER_ENTERED and (parts[0] == "memory" or self._include.reach_into(folder))


def is_generated(path: str) -> bool:
    """Whether a host writes the file as a report, not as memory."""
    return path.lower() == "dreams.md" or path.lower().startswith(("memory/dreaming/", "memory/.dreams/"))


@lru_cache(maxsize=4096)
def log_date(path: str) -> str | None:
    """A daily log's day as `2031-05-04`, from `2031-05-04-deploy.md`, `20310504.md`, `2031/5/4/deploy.md` and so on."""
    folder, _, name = path.lower().rpartition("/")
    if not name.endswith(".md") or name in TOP_LEVEL_FILES:
        return None
    found = re.search(YEAR_FIRST, path)
    # A folder must be named after the day alone: `2031-05-04-backup/` holds copies.
    if not found and (found := re.search(YEAR_FIRST, folder)) and found.end(found.lastindex or 0) < len(folder):
        return None
    return _real_date(*filter(None, found.groups())) if found else None


def is_ambiguous_log_name(path: str) -> bool:
    """Whether a file is named after a day, but not year first, as in `01-02-2031.md`. It is not read as a log."""
    found = path.lower().endswith(".md") and not log_date(path) and re.search(YEAR_LAST, path)
    if not found:
        return False
    first, second, year = filter(None, found.groups())
    return any(_real_date(f"20{year}"[-4:], *rest) for rest in ((first, second), (second, first)))


def _real_date(year: str, month: str, day: str) -> str | None:
    from datetime import date

    try:
        return date(int(year), int(month), int(day)).isoformat()
    except ValueError:
        return None

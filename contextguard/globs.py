"""Patterns for paths. Agents can write them, so none takes longer to match than a few passes over the path."""

import re
from collections.abc import Iterable
from functools import lru_cache


def folded(path: str) -> str:
    """A name without its letter case, and with its accents composed: macOS saves them apart from their letters."""
    if path.isascii():
        return path.lower()
    from unicodedata import normalize

    return normalize("NFC", path).lower()


class Globs:
    """`*` and `?` stay within a folder, `**` crosses folders, and a folder stands for all that is in it."""

    def __init__(self, globs: Iterable[str]) -> None:
        self.globs = tuple(dict.fromkeys(folded(glob).rstrip("/") for glob in globs))
        # Most paths fail on a glob's literal start, and most globs then never need compiling.
        self._starts = tuple(glob.partition("*")[0].partition("?")[0] for glob in self.globs)

    def match(self, path: str) -> bool:
        if not self.globs or not (path := folded(path)).startswith(self._starts):
            return False
        pairs = zip(self._starts, self.globs, strict=True)
        return any(path.startswith(start) and _compile(glob).fullmatch(path) for start, glob in pairs)

    def reach_into(self, folder: str) -> bool:
        """Whether something below a folder could match."""
        names = folded(folder).split("/")
        return any(_could_reach(glob.split("/"), names) for glob in self.globs)


def _could_reach(glob: list[str], folder: list[str]) -> bool:
    for pattern, name in zip(glob, folder, strict=False):
        if "**" in pattern:
            return True
        if name != pattern and not (("*" in pattern or "?" in pattern) and _compile(pattern).fullmatch(name)):
            return False
    return True


@lru_cache(maxsize=4096)
def _compile(glob: str) -> re.Pattern[str]:
    """What lies between two wildcards is taken at its first fit, in an atomic group that is never tried again."""
    first, *rest = re.split(r"((?<![^/])(?:\*{2,}/)+|\*{2,})", glob)
    pattern = _within_folders(first, is_last=not rest)
    for place in range(0, len(rest), 2):
        is_last = place == len(rest) - 2
        step = ("(?:.*?/)??" if rest[place].endswith("/") else ".*?") + _within_folders(
            rest[place + 1], is_last=is_last
        )
        pattern += step if is_last else f"(?>{step})"
    return re.compile(f"{pattern}(?:/.*)?", re.DOTALL)


def _within_folders(glob: str, *, is_last: bool) -> str:
    first, *rest = (re.escape(text).replace(r"\?", "[^/]") for text in glob.split("*"))
    end = f"[^/]*{rest.pop()}" if rest and is_last else ""
    return first + "".join(f"(?>[^/]*?{text})" for text in rest) + end

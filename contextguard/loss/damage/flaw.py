"""One damaged place in a text, and what the checks share."""

import re
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from contextguard.facts.markdown import Outline

Kind = Literal[
    "escaped-newlines",
    "line-numbers",
    "mojibake",
    "bad-bytes",
    "encoding",
    "conflict",
    "cut",
    "doubled",
    "front-matter",
    "separators",
    "dead-link",
    "orphan",
    "duplicate",
]

CODE_SPAN = r"(?<!`)`[^`\n]{1,200}`(?!`)"
BAD_CHARACTER = "[\0\udc80-\udcff\ufffd]"


class Flaw(NamedTuple):
    """`text[start:end]` is damaged, and should read `mended`. None means that a person has to decide."""

    kind: Kind
    start: int
    end: int
    mended: str | None = None
    # The file that a dead link names.
    target: str = ""


def apply(text: str, flaws: Iterable[Flaw]) -> str:
    """Make the mends that are certain. Of two that overlap, the later one is left."""
    pieces, position = [], 0
    for flaw in sorted(flaws, key=lambda flaw: flaw.start):
        if flaw.mended is not None and flaw.start >= position:
            pieces += [text[position : flaw.start], flaw.mended]
            position = flaw.end
    return "".join(pieces) + text[position:] if pieces else text


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, max(offset, 0)) + 1


def lines_with(pattern: str, text: str) -> Iterator[tuple[int, str]]:
    """Each line with a match, once, after its offset."""
    search, end = re.compile(pattern).search, 0
    while match := search(text, end):
        start, end = text.rfind("\n", 0, match.start()) + 1, text.find("\n", match.start()) + 1 or len(text)
        yield start, text[start:end].rstrip("\r\n")


def outside_code(text: str, flaws: Iterable[Flaw]) -> list[Flaw]:
    """A code block may show anything."""
    if not (flaws := list(flaws)) or ("```" not in text and "~~~" not in text):
        return flaws
    starts = [0, *(match.end() for match in re.finditer("\n", text))]
    code = {starts[block.start] for block in Outline(text).blocks if block.kind == "code"}
    return [flaw for flaw in flaws if text.rfind("\n", 0, flaw.start) + 1 not in code]

"""Damage: harm to a file although its words survive."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from contextguard.facts.text import encoding_of, read_text
from contextguard.loss.damage.flaw import Flaw, Kind, apply, line_at
from contextguard.loss.damage.garbling import bad_bytes, escaped_newlines, line_numbers, mojibake, question_marks
from contextguard.loss.damage.shape import (
    blanked_markers,
    conflicts,
    cut_off,
    dead_links,
    doubled,
    front_matter,
    separators,
)

CAUSES: dict[Kind, str] = {
    "escaped-newlines": r"line breaks were written as a literal \n",
    "line-numbers": "line numbers from a file viewer were written into the text",
    "mojibake": "text is garbled by a wrong encoding",
    "bad-bytes": "some bytes are not valid text",
    "encoding": "the file was saved in another encoding than UTF-8",
    "conflict": "merge conflict markers were left in",
    "cut": "a write was cut off in the middle of a line",
    "doubled": "the file's content is duplicated",
    "front-matter": "the front matter is broken",
    "separators": "the § separators between entries are broken",
}
DEAD_LINK = "a link leads to a missing file"


class Damage(NamedTuple):
    """All the `places` in a file with one cause. The first starts at `line`, and the last ends at `end_line`."""

    kind: Kind
    line: int
    end_line: int
    message: str
    places: int = 1


def damage_in(path: str, data: bytes, previous: bytes | None, exists: Callable[[str], bool]) -> list[Damage]:
    """`previous` is the version before. `exists` says whether the workspace has a path, tracked or not."""
    if not path.lower().endswith(".md"):
        return []
    text = read_text(data)
    flaws = [*flaws_in(path, text, read_text(previous or b"")), *dead_links(path, text, exists)]
    if is_recoded(data, previous):
        flaws.append(Flaw("encoding", 0, len(text)))
    by_cause: dict[str, list[Flaw]] = {}
    for flaw in flaws:
        by_cause.setdefault(CAUSES.get(flaw.kind) or f"{DEAD_LINK}, {flaw.target}", []).append(flaw)
    return [
        Damage(same[0].kind, line_at(text, same[0].start), line_at(text, same[-1].end - 1), cause, len(same))
        for cause, same in by_cause.items()
    ]


def undamaged(text: str) -> str:
    """The text with its garbling undone, and conflict markers blanked. The same object, if it is healthy."""
    for check in (escaped_newlines, line_numbers, mojibake, blanked_markers):
        text = apply(text, check(text))
    return text


def flaws_in(path: str, text: str, previous: str) -> Iterator[Flaw]:
    """Causes come before what may be their mere effects."""
    misshapen = [*escaped_newlines(text), *line_numbers(text)]
    yield from misshapen
    yield from mojibake(text)
    yield from question_marks(text, previous)
    yield from conflicts(text)
    cut = list(cut_off(text, previous))
    yield from cut
    yield from bad_bytes(text[: cut[0].start] if cut else text)
    if not misshapen and not cut:
        yield from doubled(text)
        yield from front_matter(text, previous)
        yield from separators(path, text, previous)


def is_recoded(data: bytes, previous: bytes | None) -> bool:
    """Whether a file that was UTF-8, which is what hosts read, no longer is."""
    return bool(previous) and encoding_of(data) != "utf-8" == encoding_of(previous or b"")

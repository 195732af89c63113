"""Mending damage, where a rule or an earlier version settles how."""

import posixpath
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property
from itertools import product

from contextguard.compare import compare
from contextguard.facts.text import read_text, split_lines
from contextguard.loss.damage import CAUSES, flaws_in, is_recoded
from contextguard.loss.damage.flaw import BAD_CHARACTER, Flaw, apply, lines_with
from contextguard.loss.damage.garbling import GARBLED_CJK
from contextguard.loss.damage.shape import CONFLICT, dead_links
from contextguard.loss.drafts import Codec

MISREAD_AS = ("cp1252", "cp1251", *GARBLED_CJK)
# Two sides with more pairs of lines than this are left to a person.
MOST_PAIRS = 2500


def mend_file(
    path: str, data: bytes, earlier: Sequence[bytes], paths: Collection[str], exists: Callable[[str], bool]
) -> bytes:
    """`earlier` are the versions before, newest first. `paths` are the tracked files, to which a link may point."""
    codec = Codec.of(data)
    if (text := codec.read(data)) is None:
        return data
    if earlier and is_recoded(data, earlier[0]):
        codec = Codec.of(earlier[0])
    text = mend_text(path, text, list(map(read_text, earlier)))
    text = apply(text, (_repointed(path, link, paths) for link in dead_links(path, text, exists)))
    return codec.write(text) or data


def mend_text(path: str, text: str, earlier: Sequence[str] = ()) -> str:
    """One kind at a time, since one can hide another: a doubled file may also be one escaped line."""
    previous = earlier[0] if earlier else ""
    originals = _Originals(earlier)
    for _ in CAUSES:
        flaws = [_settled(flaw, text, originals) for flaw in flaws_in(path, text, previous)]
        if not (kind := next((flaw.kind for flaw in flaws if flaw.mended is not None), None)):
            break
        # A short garbled line can look healthy, but the history knows it.
        known = originals.misread_in(text) if kind == "mojibake" else ()
        text = apply(text, [*known, *(flaw for flaw in flaws if flaw.kind == kind)])
    return text


def _settled(flaw: Flaw, text: str, originals: "_Originals") -> Flaw:
    damaged = text[flaw.start : flaw.end]
    if flaw.kind in ("mojibake", "bad-bytes") and (original := originals.of(damaged)):
        return flaw._replace(mended=original)
    if flaw.kind == "conflict" and (sides := re.match(CONFLICT, damaged)):
        return flaw._replace(mended=_both(sides[1], sides[2]))
    return flaw


class _Originals:
    """The healthy lines of earlier versions, by what damage leaves of them."""

    def __init__(self, earlier: Sequence[str]) -> None:
        self._earlier = earlier

    def _lines(self) -> Iterator[str]:
        lines = dict.fromkeys(line for text in self._earlier for line in split_lines(text) if not line.isascii())
        return (line for line in lines if not re.search(BAD_CHARACTER, line))

    @cached_property
    def _misread(self) -> dict[str, str]:
        forms = product(self._lines(), MISREAD_AS)
        return {_legible(line.encode().decode(encoding, "replace")): line for line, encoding in forms}

    @cached_property
    def _by_ascii(self) -> dict[bytes, list[str]]:
        lines: dict[bytes, list[str]] = {}
        for line in self._lines():
            lines.setdefault(line.encode("ascii", "ignore"), []).append(line)
        return lines

    def misread_in(self, text: str) -> Iterator[Flaw]:
        for start, line in lines_with("[^\0-\x7f]", text):
            if original := self._misread.get(_legible(line)):
                yield Flaw("mojibake", start, start + len(line), original)

    def of(self, damaged: str) -> str | None:
        if line := self._misread.get(_legible(damaged)):
            return line
        pattern = "[^\0-\x7f]{1,8}".join(map(re.escape, re.split(f"{BAD_CHARACTER}+", damaged)))
        found = [
            line for line in self._by_ascii.get(damaged.encode("ascii", "ignore"), []) if re.fullmatch(pattern, line)
        ]
        return found[0] if len(found) == 1 and found[0] != damaged else None


def _legible(text: str) -> str:
    """Programs differ in what they write for a byte that they cannot read."""
    return re.sub("[?\ufffd\x80-\x9f]", "", text)


def _both(ours: str, theirs: str) -> str | None:
    """The lines of both sides, unless they disagree about something."""
    left, right = ours.splitlines(True), theirs.splitlines(True)
    only_ours, only_theirs = set(left) - set(right), [line for line in right if line not in left]
    if len(only_ours) * len(only_theirs) > MOST_PAIRS:
        return None
    pairs = product(filter(str.strip, only_ours), filter(str.strip, only_theirs))
    if any(compare(one, other).kind != "unrelated" for one, other in pairs):
        return None
    # A heading that both sides have must stay above the lines of each.
    shared = next((at for at, pair in enumerate(zip(left, right, strict=False)) if pair[0] != pair[1]), len(left))
    return theirs if not only_ours else ours + "".join(right[shared:]) * bool(only_theirs)


def _repointed(path: str, link: Flaw, paths: Collection[str]) -> Flaw:
    """The file was moved, or its name is in other letter case."""
    name = posixpath.basename(link.target).lower()
    found = [other for other in paths if posixpath.basename(other).lower() == name]
    if len(found) != 1:
        return link
    return link._replace(mended=posixpath.relpath(found[0], posixpath.dirname(path) or ".").replace(" ", "%20"))

"""Putting facts from an old version of a file into the present one, as they were and where they were."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping

from contextguard.compare import compare
from contextguard.facts.credentials import mask
from contextguard.facts.fact import Fact, parse
from contextguard.facts.markdown import Outline
from contextguard.facts.text import key_of, newline_of, split_lines
from contextguard.facts.worth import is_structure
from contextguard.history.align import differing_blocks
from contextguard.loss.findings import Spot
from contextguard.loss.placement import Placement, Wanted

NEARBY = 20
SEPARATOR = re.compile(r"(?<=\S)\r?\n§\r?\n")


def graft(old: Outline, facts: Iterable[Fact], present: bytes | None) -> bytes:
    """`put_back` for a parsed old version and a UTF-8 file."""
    return put_back("\n".join([*old.lines, ""]), facts, (present or b"").decode()).encode()


def put_back(
    old: str, facts: Iterable[Fact], present: str, *, has_entries: bool = False, heirs: Mapping[str, str] | None = None
) -> str:
    """`facts` were parsed from `old`. A present line changes only if it is what remains of one of them.

    `heirs` gives, for a fact's text, the masked line that it became: that may stand anywhere, or be its opposite.
    A file of entries is known by its separators. `has_entries` says so for one that has a single entry.
    """
    wanted: Wanted = {}
    was, heirs = split_lines(old), heirs or {}
    missing, facts = Counter(was) - Counter(split_lines(present)), list(facts)
    for fact in facts:
        if any(map(missing.get, was[fact.block.start : fact.block.end])):
            wanted.setdefault(fact.block.start, []).append(fact.text)
    # A line that is still there may be wanted too: it lost its sense with the heading above it.
    if facts and is_shortened(old, present) and _lacks_only(wanted, old, present):
        return old
    if not wanted:
        return present
    if has_entries or SEPARATOR.search(old) or SEPARATOR.search(present):
        return _merge_entries(old, wanted, present, heirs)
    placement = Placement(old, wanted, present, heirs)
    merged = None if placement.remnants else _interleaved(old, present)
    return merged if merged and _lacks_only(wanted, old, present) else placement.text()


def in_place_of(earlier: Spot, fact: Fact, present: str) -> str:
    """`present` with a fact where its earlier form stands, unless that says something which the fact does not."""
    alike = [each for each in parse("", present)[1] if mask(each.text) == earlier.text]
    twin = min(alike, key=lambda each: (each.context != fact.context, abs(each.line - earlier.line)), default=None)
    if not twin or compare(twin, fact).kind in ("trimmed", "unrelated"):
        return present
    lines, own = present.split("\n"), slice(twin.block.start, twin.block.end)
    words = r"\s+".join(map(re.escape, twin.text.split()))
    lines[own] = [re.sub(words, lambda _: fact.text, "\n".join(lines[own]), count=1)]
    return "\n".join(lines)


def is_shortened(old: str, present: str) -> bool:
    """Whether lines were deleted, and nothing else happened."""
    remaining = iter(old.split("\n"))
    return not present or all(line in remaining for line in present.removesuffix("\n").split("\n"))


def _interleaved(old: str, present: str) -> str | None:
    """The lines of both, if some were deleted here and others added there. None if any was replaced or moved."""
    was, merged = old.split("\n"), present.split("\n")
    known = set(map(key_of, was)) - {""}
    for gone, come in reversed(list(differing_blocks(was, merged))):
        if (gone and come) or any(key_of(merged[at]) in known for at in come):
            return None
        merged[come.start : come.start] = was[gone.start : gone.stop]
    return "\n".join(merged)


def _lacks_only(wanted: Wanted, old: str, present: str) -> bool:
    """Whether the lines that are gone are the wanted ones, with nothing but layout and echoes of lines that stay."""
    was, now = old.split("\n"), Counter(present.split("\n"))
    missing, facts = Counter(was) - now, parse("", old)[1]
    places = Counter((fact.context, fact.key) for fact in facts)
    gone = [fact for fact in facts if any(map(missing.get, was[fact.block.start : fact.block.end]))]
    return all(
        fact.block.start in wanted
        or is_structure(fact)
        or (was[fact.block.start] in now and places[fact.context, fact.key] == 1)
        for fact in gone
    )


def _merge_entries(old: str, wanted: Wanted, present: str, heirs: Mapping[str, str]) -> str:
    """An entry is mended within itself if part of it is left, and otherwise returns whole."""
    body = present.rstrip("\r\n")
    were, entries = SEPARATOR.split(old.rstrip("\r\n")), SEPARATOR.split(body) if body else []
    line, place, known = 0, 0, set(were)
    for entry in were:
        start, line = line, line + entry.count("\n") + 2
        part = {at - start: texts for at, texts in wanted.items() if start <= at < line}
        if entry in entries:
            place = entries.index(entry) + 1
        elif part:
            fresh = ((at, Placement(entry, part, other, heirs)) for at, other in _nearest(entries, place, known))
            at, heir = next(((at, each) for at, each in fresh if each.is_same_text), (place, None))
            entries[at : at + bool(heir)] = [heir.text().rstrip("\r\n") if heir else entry]
            place = at + 1
    newline = newline_of(present if "\n" in present else old)
    text = "\n§\n".join(entries).replace("\r\n", "\n").replace("\n", newline)
    return text + (present[len(body) :] if body else old[len(old.rstrip("\r\n")) :])


def _nearest(entries: list[str], place: int, known: set[str]) -> list[tuple[int, str]]:
    """The new entries around a place, nearest first."""
    around = sorted(range(max(place - NEARBY, 0), min(place + NEARBY, len(entries))), key=lambda at: abs(at - place))
    return [(at, entries[at]) for at in around if entries[at] not in known]

"""Keeping a repaired draft readable: no gaps, empty sections or foreign title, and a host's markers in place."""

from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise

from contextguard.facts.markdown import Block, Outline
from contextguard.facts.terms import terms_of
from contextguard.facts.text import contains, insert_lines, split_lines


def without(draft: str, blocks: Collection[Block]) -> str:
    """The draft without these blocks, and without the blank lines that only set them apart."""
    gone = {line for block in blocks for line in range(block.start, block.reach if block.closer else block.end)}
    if not gone:
        return draft
    lines, follows_blank = split_lines(draft), True
    for at, line in enumerate(lines):
        if at - 1 in gone and follows_blank and not line.strip():
            gone.add(at)
        elif at not in gone:
            follows_blank = not line.strip()
    end = len(lines)
    while end and (end - 1 in gone or not lines[end - 1].strip()):
        gone.add(end := end - 1)
    return insert_lines(draft.encode(), {}, gone).decode()


def with_own_title(memory: str, draft: str) -> str:
    """Small models copy the date at the top of a log over the memory's title."""
    old, new = Outline(memory), Outline(draft)
    own, other = _title_of(old), _title_of(new)
    if not own or not other or other.text in memory or own.text in draft:
        return draft
    return insert_lines(draft.encode(), {other.start: [old.lines[own.start]]}, [other.start]).decode()


def _title_of(outline: Outline) -> Block | None:
    return next((block for block in outline.blocks if block.kind == "heading" and block.depth == 1), None)


def without_empty_sections(memory: str, draft: str) -> str:
    """Drops each heading or table head that the draft brought and under which nothing is left."""
    outline, own = Outline(draft), set(split_lines(memory))
    empty: set[Block] = set()
    for block in reversed(outline.blocks):
        is_head = block.kind == "table" or (block.kind == "heading" and block.start > 0)
        if is_head and outline.lines[block.start] not in own and empty.issuperset(block.children):
            empty.add(block)
    return without(draft, empty)


def without_stubs(draft: str, digests: Collection[str], added: Collection[str]) -> tuple[str, dict[str, str]]:
    """Drops `b` from the digest `a=1; b`, once `b=2` is added. Also returns the new text of each trimmed digest."""
    whole, outline = list(map(terms_of, added)), Outline(draft)
    trimmed, lines = {}, {}
    for block in outline.blocks:
        if block.text in digests and len(pieces := block.text.split("; ")) > 2 and block.end == block.start + 1:
            kept = [piece for piece in pieces if not any(terms_of(piece) < terms for terms in whole)] or pieces
            trimmed[block.text] = "; ".join(kept)
            lines[block.start] = [outline.lines[block.start].replace(block.text, trimmed[block.text])]
    return insert_lines(draft.encode(), lines, lines).decode(), trimmed


def with_markers(memory: str, draft: str) -> str:
    """Models drop comments, but a host knows its own entries by the marker right above each."""
    outline, lines = Outline(memory), split_lines(draft)
    insertions = {}
    for marker, entry in _marked_entries(outline.blocks):
        wanted = outline.lines[marker.start : marker.end]
        if wanted[0] not in lines:
            place = next((at for at, line in enumerate(lines) if contains(line, entry.text)), None)
            insertions.update({} if place is None else {place: wanted})
    return insert_lines(draft.encode(), insertions).decode()


def _marked_entries(blocks: Sequence[Block]) -> Iterator[tuple[Block, Block]]:
    for marker, entry in pairwise(blocks):
        if marker.kind == "marker" and marker.end == entry.start and entry.text:
            yield marker, entry

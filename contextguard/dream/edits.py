"""Adding, replacing and removing whole blocks of a memory file. Every other byte stays as it is."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from contextguard.facts.markdown import BULLET, Block, Outline
from contextguard.facts.text import insert_lines, key_of

SEPARATOR = "§"


class Change(NamedTuple):
    """`text` takes the place of the `old` blocks. With none, it goes under a block, or under a heading by its title."""

    text: str
    old: Sequence[Block] = ()
    under: Block | str = ""


def spliced(text: str, insertions: Mapping[int, list[str]], removals: Iterable[int] = ()) -> str:
    return insert_lines(text.encode(), dict(insertions), removals).decode()


def family(block: Block) -> list[Block]:
    return [block, *(each for child in block.children for each in family(child))]


def has_entries(outline: Outline) -> bool:
    return any(block.text == SEPARATOR for block in outline.blocks)


def find(outline: Outline, text: str, under: str = "") -> Block | None:
    """The last block with this text, if possible one under this heading or parent."""
    blocks = [block for block in outline.blocks if block.text == text]
    return max(blocks, key=lambda block: (title_above(block) == under, block.start), default=None)


def title_above(block: Block) -> str:
    return next((each.text for each in reversed(block.ancestors()) if each.text and each.kind != "table"), "")


def lines_with_context(blocks: Iterable[Block]) -> list[int]:
    """The lines of some blocks, and of all that they stand under."""
    numbers: set[int] = set()
    for block in blocks:
        for part in (*block.ancestors(), block):
            numbers.update(range(part.start, part.end), [part.closer] if part.closer else [])
    return sorted(numbers)


def excerpt(outline: Outline, blocks: Iterable[Block]) -> str:
    return "".join(f"{outline.lines[at]}\n" for at in lines_with_context(blocks))


class Removal:
    """The lines that go with some blocks: their own, a separator or host's marker, and whatever they leave empty."""

    def __init__(self, outline: Outline, spared: Collection[str] = ()) -> None:
        """`spared` holds the texts of the headings and lead-ins that stay even when empty."""
        self.lines: set[int] = set()
        self._outline, self._spared = outline, spared
        self._markers = {block.end: block for block in outline.blocks if block.kind == "marker"}
        self._left = {block: {each for each in block.children if not _is_rule(each)} for block in outline.blocks}

    def take(self, block: Block) -> set[int]:
        """Returns the lines that this adds."""
        fresh = set(self._freed_by(block)) - self.lines
        self.lines |= fresh
        return fresh

    def _freed_by(self, block: Block) -> Iterator[int]:
        lines, marker = self._outline.lines, self._markers.get(block.start)
        yield from range(block.start, block.end)
        yield from [block.closer] if block.closer else []
        if marker and marker.end - marker.start == 1 and "ctxguard" not in lines[marker.start]:
            yield from self._freed_by(marker)
        beside = block.start - 1 if block.start else block.reach
        is_alone = block.kind in ("heading", "fence", "table") or not any(map(str.strip, lines[block.end :][:1]))
        if block.start and is_alone and block.kind != "bullet" and not lines[beside].strip():
            yield beside
        if lines[beside : beside + 1] == [SEPARATOR] and lines[block.end :][:1] in ([], [SEPARATOR]):
            yield beside
        if above := block.parent:
            self._left[above].discard(block)
            is_title = above.kind == "heading" and above.depth == 1
            if not (
                self._left[above] or is_title or above.kind == "bullet" or (above.text and above.text in self._spared)
            ):
                yield from self._freed_by(above)
                yield from (each.start for each in above.children if _is_rule(each))


def _is_rule(block: Block) -> bool:
    """A horizontal one, which does not keep its section from being empty."""
    return block.kind == "divider" and block.text != SEPARATOR


def without(text: str, outline: Outline, blocks: Iterable[Block], spared: Collection[str] = ()) -> str:
    removal = Removal(outline, spared)
    for block in blocks:
        removal.take(block)
    return spliced(text, {}, removal.lines)


def changed(text: str, outline: Outline, changes: Iterable[Change], separated: bool = False) -> str:
    """`outline` is that of `text`, in which a part that must stay as it is may be blank."""
    insertions: defaultdict[int, list[str]] = defaultdict(list)
    new_sections: defaultdict[str, list[str]] = defaultdict(list)
    removal = Removal(outline, {block.text for block in outline.blocks})
    removals: set[int] = set()
    headings = {key_of(block.text): block for block in reversed(outline.blocks) if block.kind == "heading"}
    end = max((at + 1 for at, line in enumerate(outline.lines) if line.strip()), default=0)
    for new, old, under in changes:
        if old and new:
            first, old = old[0], old[1:]
            insertions[first.start].append(in_place_of(outline, first, new))
            removals.update(range(first.start, first.end))
        elif new and (separated or has_entries(outline)):
            new_sections[""] += [SEPARATOR, new] if end or new_sections else [new]
        elif new and (parent := headings.get(key_of(under)) if isinstance(under, str) else under):
            position, start = _place_under(outline, parent)
            insertions[position].append(start + new)
        elif new:
            new_sections[str(under)].append(f"- {new}")
        for block in old:
            removal.take(block)
    for title, lines in sorted(new_sections.items(), key=lambda section: bool(section[0])):
        insertions[end] += [*[""] * bool(end or insertions[end]), f"## {title}", *lines] if title else lines
    return spliced(text, insertions, removals | removal.lines)


def in_place_of(outline: Outline, block: Block, text: str) -> str:
    """A line with this text, and the block's indent and bullet."""
    line = outline.lines[block.start]
    if block.kind == "bullet" and (bullet := BULLET.match(line)):
        return line[: bullet.start(2)] + text
    return line[: len(line) - len(line.lstrip())] + text


def _place_under(outline: Outline, parent: Block) -> tuple[int, str]:
    """Where a new bullet goes, and how its line starts. It must not join a list that has a lead-in of its own."""
    if not parent.children and parent.kind != "heading":
        return parent.end, _bullet_like(outline, parent)
    body = [block for block in parent.children if block.kind not in ("heading", "divider", "marker")]
    if bullets := [block for block in body if block.kind == "bullet"]:
        return bullets[-1].reach, _bullet_like(outline, bullets[-1])
    lead_in = next((block for block in body if block.kind == "prose" and block.children), None)
    return lead_in.start if lead_in else body[-1].reach if body else parent.end, "- "


def _bullet_like(outline: Outline, block: Block) -> str:
    start = in_place_of(outline, block, "")
    return start if start.strip() in ("-", "*", "+") else start[: len(start) - len(start.lstrip())] + "- "

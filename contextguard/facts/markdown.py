"""The outline of a memory file. Works line by line, because agents write loose markdown and every line counts."""

import re
from collections.abc import Collection
from functools import lru_cache
from itertools import compress, count
from typing import Literal, NamedTuple

from contextguard.facts.text import split_lines

Kind = Literal["heading", "bullet", "prose", "table", "row", "fence", "code", "front", "field", "divider", "marker"]

HEADING = re.compile(r" {0,3}(#{1,6})(?:[ \t\u3000]+(.*)|$)")
SECTION_START = re.compile(r"\n(?=#{1,6} )")
BULLET = re.compile(r"([ \t\u3000>]*)(?:[-*+－][ \t\xa0\u3000]+|[•・]\s*|\d{1,3}(?:[.)）][ \t\xa0]+|[、．]\s*))(.*)")
LIST_NUMBER = re.compile(r"^\s*\d{1,3}[.)]\s")
FENCE = re.compile(r"\s*+(`{3,}+(?=[^`]*+$)|~{3,})")
TABLE_RULE = re.compile(r"(?=.*\|)(?=.*-)[\s|:-]++$")
DIVIDER = re.compile(r"\s*+(?:§|(?:[-*_=]\s*+){3,}+)\s*+$")
# What hosts and ctxguard itself write for their own use.
MARKERS = re.compile(
    r"<!--\s*(?:openclaw|ctxguard|trigger:|importance:|project:)[^>]{0,500}-->|\[score=[^\]]{0,500}\]"
    r"|Source: \S+#L\d+(?:-L\d+)?"
)
DREAM_END = "<!-- ctxguard:dream:end -->"
# Bullets that are nested deeper count as siblings, so that no fact has a long chain above it.
DEEPEST = 20
MANAGED = re.compile(r"<!-- openclaw:dreaming:\w+:(start|end) -->")


class Block:
    """`start` and `end` are 0-based, end exclusive. `depth` is a heading's level, or a bullet's indent."""

    __slots__ = ("children", "closer", "depth", "end", "is_comment", "kind", "parent", "start", "text")

    def __init__(
        self, kind: Kind, text: str, start: int, end: int, parent: "Block | None" = None, depth: int = 0
    ) -> None:
        self.kind, self.text, self.start, self.end, self.parent, self.depth = kind, text, start, end, parent, depth
        # The last line of a fence or of front matter.
        self.closer: int | None = None
        self.children: list[Block] = []
        self.is_comment = False

    def ancestors(self) -> list["Block"]:
        """Outermost first."""
        chain, block = [], self.parent
        while block:
            chain.append(block)
            block = block.parent
        return chain[::-1]

    @property
    def is_lead_in(self) -> bool:
        return self.text.rstrip("*_ ").endswith((":", "："))

    @property
    def reach(self) -> int:
        """The end of the block together with all that is under it."""
        block = self
        while block.closer is None and block.children:
            block = block.children[-1]
        return block.end if block.closer is None else block.closer + 1


class Outline:
    def __init__(self, text: str) -> None:
        self.lines = split_lines(text)
        self.blocks: list[Block] = []
        self.roots: list[Block] = []
        self._open: list[Block] = []
        self._unclosed: set[str] = set()
        position = self._front_matter()
        for start in compress(count(), self.lines):
            if start >= position:
                position = self._read(start)
        if "<!--" in text:
            self._mark_comments()

    def _mark_comments(self) -> None:
        opened = None
        for place, block in enumerate(self.blocks):
            if opened is None and block.text.startswith("<!--"):
                opened = place
            if opened is not None and "-->" in block.text:
                for each in self.blocks[opened : place + 1]:
                    each.is_comment = True
                opened = None

    def _add(self, kind: Kind, text: str, start: int, end: int, depth: int = 0, parent: Block | None = None) -> Block:
        parent = parent or (self._open[-1] if self._open else None)
        if "<!--" in text or "[score=" in text or "Source: " in text:
            text = MARKERS.sub("", text)
        block = Block(kind, text.strip(), start, end, parent, depth)
        (parent.children if parent else self.roots).append(block)
        self.blocks.append(block)
        return block

    def _close(self, *kinds: Kind, from_depth: int = 0) -> None:
        while self._open and self._open[-1].kind in kinds and self._open[-1].depth >= from_depth:
            self._open.pop()

    def _enclose(self, kind: Kind, inner: Kind, start: int, closer: int) -> int:
        outer = self._add(kind, "", start, start + 1)
        outer.closer = closer
        for position in range(start + 1, closer):
            if self.lines[position].strip():
                self._add(inner, self.lines[position], position, position + 1, parent=outer)
        return closer + 1

    def _front_matter(self) -> int:
        lines = [line.rstrip() for line in self.lines[: 200 if "---" in "".join(self.lines[:1]) else 0]]
        if lines[:1] == ["---"] and "---" in lines[2:] and re.match(r"[\w-]+:", lines[1]):
            return self._enclose("front", "field", 0, lines.index("---", 2))
        return 0

    def _find_closer(self, start: int, closer: str) -> int | None:
        if closer not in self._unclosed:
            for position in range(start + 1, len(self.lines)):
                line = self.lines[position].strip()
                if line.startswith(closer) and not line.removeprefix(closer).strip(closer[0]):
                    return position
            self._unclosed.add(closer)
        return None

    def _read(self, at: int) -> int:
        """Add the block that starts at a line, and return the line after it."""
        line = self.lines[at]
        stripped = line.strip()
        if not stripped:
            return at + 1
        if "\r" in stripped:  # Lines that end in CR alone count as one, which must not pass for a mere heading.
            self._add("prose", stripped, at, at + 1)
        elif DIVIDER.match(line):
            self._close("bullet", "table", "prose")
            self._add("divider", stripped, at, at + 1)
        elif bullet := BULLET.match(line):
            return self._read_bullet(at, bullet)
        elif heading := HEADING.match(line):
            self._close("bullet", "table", "prose")
            self._close("heading", from_depth=len(heading[1]))
            self._open.append(self._add("heading", heading[2] or "", at, at + 1, len(heading[1])))
        elif fence := FENCE.match(line):
            self._close("table")
            self._close("bullet", from_depth=len(line) - len(line.lstrip()))
            # An unclosed fence is a slip of the pen: it must not turn the rest of the file into code.
            if closer := self._find_closer(at, fence[1]):
                return self._enclose("fence", "code", at, closer)
            self._add("divider", stripped, at, at + 1)
        elif stripped.startswith("<!--") and not MARKERS.sub("", stripped).strip():
            closer = self._find_closer(at, stripped.replace(":start ", ":end ")) if MANAGED.match(stripped) else None
            if stripped == DREAM_END:  # What an agent appends after it is no part of the dream's section.
                self._close("bullet", "table", "prose")
                self._close("heading", from_depth=2)
            self._add("marker", "", at, (closer or at) + 1)
            return (closer or at) + 1
        elif "|" in line and at + 1 < len(self.lines) and TABLE_RULE.match(self.lines[at + 1]):
            self._close("bullet", "table")
            self._open.append(self._add("table", stripped, at, at + 2))
            return at + 2
        elif stripped.startswith("|") or ("|" in line and self._open and self._open[-1].kind == "table"):
            self._add("row", stripped, at, at + 1)
        else:
            self._close("table")
            self._close("bullet", from_depth=len(line) - len(line.lstrip()))
            self._close("prose")
            block = self._add("prose", stripped.lstrip("> "), at, at + 1)
            # "Suppliers:" or "**Suppliers**" heads the list below it.
            if block.is_lead_in or (stripped[:2] == stripped[-2:] == "**" and stripped.count("*") == 4):
                self._open.append(block)
        return at + 1

    def _read_bullet(self, at: int, bullet: re.Match[str]) -> int:
        indent = len(bullet[1].expandtabs(4))
        self._close("table")
        self._close("bullet", from_depth=indent)
        end = at + 1
        while end < len(self.lines) and _continues(self.lines[end - 1], self.lines[end], indent):
            end += 1
        text = " ".join([bullet[2], *map(str.strip, self.lines[at + 1 : end])])
        del self._open[DEEPEST:]
        self._open.append(self._add("bullet", text, at, end, indent))
        return end


def _continues(previous: str, line: str, indent: int) -> bool:
    """Whether a line is the hard-wrapped rest of a bullet."""
    text = line.lstrip()
    is_indented = len(line) - len(text) > indent
    return is_indented and len(previous) >= 40 and text[:1].isalnum() and not BULLET.match(line)


def without_number(line: str) -> str:
    """A list item's number is no part of what it says."""
    return LIST_NUMBER.sub("", line)


def without_bullet(line: str) -> str:
    bullet = BULLET.match(line)
    return bullet[2] if bullet else line


class Section(NamedTuple):
    """A heading with the text up to the next one. `titles` ends with its own; `line` is 0-based."""

    titles: tuple[str, ...]
    text: str
    line: int


@lru_cache(maxsize=32)
def sections_of(text: str) -> list[Section]:
    """Far cheaper than an outline. Where a fence or a comment may span a heading, nothing is cut."""
    sections: list[Section] = []
    titles: list[str] = []
    waiting, line, marks = [], 0, (0, 0, 0)
    has_marks = "```" in text or "~~~" in text or "<!--" in text
    pieces = SECTION_START.split(text)
    for left, piece in zip(range(len(pieces) - 1, -1, -1), pieces, strict=True):
        waiting.append(piece)
        if has_marks:
            opened = marks[2] + piece.count("<!--") - piece.count("-->")
            marks = (marks[0] + piece.count("```")) % 2, (marks[1] + piece.count("~~~")) % 2, max(opened, 0)
        if left and any(marks):
            continue
        whole, waiting = "\n".join(waiting), []
        if level := len(title := whole.partition("\n")[0]) - len(title.lstrip("#")):
            titles = [*(each for each in titles if not each.startswith("#" * level)), title]
        sections.append(Section(tuple(titles), whole, line))
        line += whole.count("\n") + 1
    return sections


def excerpt(text: str, wanted: Collection[Section]) -> str:
    """The text with only some sections and the headings above them. Every line keeps its number."""
    chains = {section.titles[:depth] for section in wanted for depth in range(1, len(section.titles) + 1)}
    return "\n".join(
        each.text
        if each in wanted
        else (each.titles[-1] if each.titles in chains else "") + "\n" * each.text.count("\n")
        for each in sections_of(text)
    )

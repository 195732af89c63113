"""Where old blocks go in a file that has changed: under their headings, beside their neighbours, spaced as before."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import pairwise

from contextguard.facts.fact import parse, sentences
from contextguard.facts.markdown import BULLET, Block, Outline
from contextguard.facts.text import key_of, newline_of
from contextguard.facts.worth import is_structure
from contextguard.loss.twins import Twins, identity

# The wanted sentences of each block, by its first line.
Wanted = dict[int, list[str]]
# Kinds that follow their like with no blank line.
ITEMS = ("bullet", "row", "code", "field")


class Placement:
    def __init__(self, old: str, wanted: Wanted, present: str, heirs: Mapping[str, str]) -> None:
        self.heirs = heirs
        (self.old, facts), self.new, self.present = parse("", old), Outline(present), present
        self.newline = newline_of(present if "\n" in present else old)
        self.wanted = {block: wanted[block.start] for block in self.old.blocks if block.start in wanted}
        self.statements = {fact.block for fact in facts if not is_structure(fact)}
        self.markers = {block.end: block.start for block in self.old.blocks if block.kind == "marker"}

    @cached_property
    def twins(self) -> Twins:
        return Twins(self.old, self.new, self.wanted, self.heirs)

    @cached_property
    def remnants(self) -> set[Block]:
        """The wanted blocks that take the place of what is left of them."""
        return {block for block in self.twins.remnants if not self._is_there(block)}

    @property
    def is_same_text(self) -> bool:
        """Whether the present text is a form of the old one, and more than a line on a like subject."""
        is_mostly_old = len(self.old.blocks) > 1 and len(self.twins) * 2 > len(self.new.blocks)
        return bool(self.remnants) or is_mostly_old

    def text(self) -> str:
        runs: defaultdict[int, list[Block]] = defaultdict(list)
        homes = {block.parent for block in self.coming if block.parent not in self.coming}
        # At one position, what continues the innermost section comes first.
        for parent in sorted(homes, key=lambda home: (-len(home.ancestors()), home.start) if home else (1, 0)):
            for at, block in self._places(parent):
                runs[at - _blanks(self.new.lines, at - 1, -1)].append(block)
        edits = [self._insertion(at, run) for at, run in runs.items()]
        edits += [(self.twins[each].start, self.twins[each].end, self._mended(each)) for each in self.remnants]
        lines = re.findall(r"[^\n]*\n|[^\n]+", self.present)
        for start, end, added in sorted(edits, reverse=True):
            if start and not lines[start - 1].endswith("\n"):
                lines[start - 1] += self.newline
            lines[start:end] = [line + self.newline for line in added]
        return "".join(lines)

    def _is_there(self, block: Block) -> bool:
        if not (twin := self.twins.get(block)):
            return False
        is_in_it = self._is_part(block) and all(key_of(text) in key_of(twin.text) for text in self.wanted[block])
        return is_in_it or identity(block) == identity(twin)

    def _is_part(self, block: Block) -> bool:
        texts = self.wanted.get(block, [block.text])
        return texts != [block.text] and len(texts) < len(sentences(block.text))

    @cached_property
    def coming(self) -> set[Block]:
        """The old blocks to add: the wanted ones, what they stand under, and what they make no sense without."""
        coming = {block for block in self.wanted if block not in self.remnants and not self._is_there(block)}
        for block in reversed(self.old.blocks):
            if block in coming and block.parent and block.parent not in self.twins:
                coming.add(block.parent)
        for block in self.old.blocks:
            if block.kind == "front" or block in coming:
                # Front matter, a code block, and a section that loses nothing return whole.
                missing = [child for child in block.children if child not in self.twins and child.kind != "marker"]
                if block.closer and not coming.isdisjoint(block.children):
                    coming.update(missing)
                elif block in coming:
                    is_whole = coming.issuperset(self.statements.intersection(missing))
                    layout = (child for child in missing if not child.children and child not in self.statements)
                    coming.update(child for child in layout if is_whole or child.kind == "divider")
        joined = [pair for pair in pairwise(self.old.blocks) if _is_wrapped(*pair)]
        for one, other in [*joined, *(pair[::-1] for pair in reversed(joined))]:
            if one in coming and other not in self.twins:
                coming.add(other)
        return coming

    def _lost_its_head(self, block: Block) -> bool:
        """Whether a title, lead-in or bullet is gone from above lines that are still there."""
        if block in self.twins or (block.parent in self.coming and not self._lost_its_head(block.parent)):
            return False
        if block.kind == "heading":
            return block.depth == 1 and not any(each.kind == "heading" and each.depth == 1 for each in self.new.roots)
        home = self.twins.get(block.parent) if block.parent else None
        return not block.closer and any(
            self.twins[each].parent is home for each in block.children if each in self.twins
        )

    def _in_order(self, blocks: Sequence[Block]) -> Iterator[Block]:
        for block in blocks:
            yield block
            yield from self._in_order(block.children if block in self.coming and self._lost_its_head(block) else ())

    @cached_property
    def _wrapped(self) -> dict[int, int]:
        """The start and end of each present line that nothing may go before."""
        return {below.start: below.end for above, below in pairwise(self.new.blocks) if _is_wrapped(above, below)}

    def _places(self, parent: Block | None) -> Iterator[tuple[int, Block]]:
        """Each coming child goes after the nearest sibling before it that is still there."""
        home = self.twins[parent] if parent else None
        siblings = home.children if home else self.new.roots
        at = home.end if home else siblings[0].reach if siblings and siblings[0].kind == "front" else 0
        # Loose lines must come before the first subheading, or they would read as part of it.
        body_end = max((each.reach for each in siblings if each.kind != "heading"), default=at)
        for block in self._in_order(parent.children if parent else self.old.roots):
            twin = twin if (twin := self.twins.get(block)) and twin.parent is home else None
            if block in self.coming and block.kind == "heading" and not self._lost_its_head(block):
                yield self._section_start(block, siblings, at), block
            elif block in self.coming:
                follows = self._is_part(block) or block.kind == "field"
                place = 0 if block.kind == "front" else min(at, body_end)
                place = place if not twin else twin.reach if follows else twin.start
                while place in self._wrapped:
                    place = self._wrapped[place]
                yield place, block
            if twin:
                at = twin.reach

    def _section_start(self, block: Block, siblings: Sequence[Block], at: int) -> int:
        """A heading goes where it captures none of the present text."""
        headings = (each for each in siblings if each.kind == "heading")
        following = next((each for each in headings if each.start >= at and each.depth <= block.depth), None)
        return max((each.reach for each in siblings if not following or each.start < following.start), default=at)

    def _insertion(self, at: int, run: list[Block]) -> tuple[int, int, list[str]]:
        """The lines that replace the blank ones at a position, which are never made fewer."""
        parts = [part for block in run for part in self._with_children(block)]
        (first, top, _), (last, _, _) = parts[0], parts[-1]
        old, there = self.old.lines, _blanks(self.new.lines, at, 1)
        lines = [line for _, start, own in parts for line in [""] * _blanks(old, start - 1, -1) + own]
        bottom = parts[-1][1] + 1 if last.closer else last.end
        above, below = _blanks(old, top - 1, -1), _blanks(old, bottom, 1)
        lines = lines[above:]
        before, after = _kind_at(self.new, at - 1), _kind_at(self.new, at + there)
        if not before or (before == first.kind in ITEMS and before != _kind_at(self.old, top - above - 1)):
            above = 0
        elif not top and first.kind in ("heading", "table", "fence"):
            above = 1
        if not after:
            below = 0
        elif after != _kind_at(self.old, bottom + below):
            is_apart = last.kind in ("row", "fence") or (first.kind == "heading" and "" in old)
            below = 0 if after == last.kind in ITEMS else max(below, min(there, 1), is_apart)
        spare = max(there - above - below - lines.count(""), 0)
        above, below = (above + spare, below) if after == last.kind != before else (above, below + spare)
        return at, at + there, [""] * above + lines + [""] * below

    def _with_children(
        self, block: Block, shift: tuple[str, str] | None = None
    ) -> Iterator[tuple[Block, int, list[str]]]:
        """Each block that goes in with this one, its first old line, and its lines."""
        (was, now), start = shift or self._indents(block), block.start
        while start in self.markers and self.old.lines[start - 1] not in self.new.lines:
            start = self.markers[start]  # A host knows its own entry by the marker right above it.
        lines = [*self.old.lines[start : block.start], *self._own_lines(block)]
        yield block, start, [line and now + line.removeprefix(was) for line in lines]
        for child in block.children if not self._lost_its_head(block) else ():
            yield from self._with_children(child, (was, now)) if child in self.coming else ()
        if block.closer:
            yield block, block.closer, [self.old.lines[block.closer]]

    def _own_lines(self, block: Block) -> list[str]:
        lines = self.old.lines[block.start : block.end]
        # Sentences stand alone only beside the rest of their line, and not with half of its markup.
        if block in self.twins and self._is_part(block) and _is_balanced(words := " ".join(self.wanted[block])):
            return [_marker(lines[0]) + words]
        return [f"# {lines[0]}"] if block.kind == "field" and block in self.twins else lines  # YAML has a key once.

    def _indents(self, block: Block) -> tuple[str, str]:
        """A nested bullet's old indent, and that of its present siblings."""
        home = self.twins.get(block.parent) if block.parent and block.parent.kind == block.kind == "bullet" else None
        if not home or not (sibling := next((each for each in home.children if each.kind == "bullet"), None)):
            return "", ""
        return _indent(self.old.lines[block.start]), _indent(self.new.lines[sibling.start])

    def _mended(self, block: Block) -> list[str]:
        """The old words, after the present bullet or number."""
        first, *rest = self.old.lines[block.start : block.end]
        marker = _marker(self.new.lines[self.twins[block].start])
        return [marker + first.removeprefix(_marker(first)) if marker else first, *rest]


def _is_balanced(text: str) -> bool:
    return not any(text.count(mark) % 2 for mark in ("*", "**", "`", '"')) and text.count("(") == text.count(")")


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def _marker(line: str) -> str:
    return line[: bullet.start(2)] if (bullet := BULLET.match(line)) else ""


def _blanks(lines: Sequence[str], start: int, step: int) -> int:
    at = start
    while 0 <= at < len(lines) and not lines[at].strip():
        at += step
    return abs(at - start)


def _kind_at(outline: Outline, line: int) -> str | None:
    if not 0 <= line < len(outline.lines):
        return None
    block = outline.blocks[bisect_right(outline.blocks, line, key=lambda block: block.start) - 1]
    return block.kind if line < block.end else "closer"


def _is_wrapped(above: Block, below: Block) -> bool:
    """Whether a line goes on with the sentence or bullet above it."""
    runs_on = above.kind == "prose" and above.text[-1:] not in ".!?:。" and below.text[:1].islower()
    is_under_bullet = above.kind == "bullet" and below.parent is above
    return below.kind == "prose" and above.end == below.start and (runs_on or is_under_bullet)

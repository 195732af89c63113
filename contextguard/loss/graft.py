"""Putting facts from an old version of a file into the present one: under their headings, beside their neighbours."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

from contextguard.facts.fact import Fact, sentences
from contextguard.facts.markdown import BULLET, Block, Outline
from contextguard.facts.terms import terms_of, words_of
from contextguard.facts.text import insert_lines, key_of
from contextguard.history.align import matching_pairs

SEPARATOR = "§"


def graft(old: Outline, facts: Iterable[Fact], present: bytes | None) -> bytes:
    """`facts` belong to `old`. Lines are only ever added, in the present file's own line endings."""
    new = Outline((present or b"").decode("utf-8-sig"))
    grafter = _Grafter(old, new, facts)
    grafter.place(old.roots, new.roots, 0)
    grafted = insert_lines(present, grafter.insertions())
    # Hermes joins its entries with separators, and writes no newline after the last.
    return grafted.rstrip(b"\r\n") if grafter.has_entries and present and present[-1:] != b"\n" else grafted


def _identity(block: Block) -> tuple[str, str]:
    if block.kind == "fence":
        return block.kind, block.children[0].text if block.children else ""
    return block.kind, key_of(block.text) or block.text


class _Grafter:
    def __init__(self, old: Outline, new: Outline, facts: Iterable[Fact]) -> None:
        self.old, self.new = old, new
        self.wanted: dict[Block, list[str]] = {}
        for fact in facts:
            self.wanted.setdefault(fact.block, []).append(fact.text)
        self.needed = {above for block in self.wanted for above in block.ancestors()} | self.wanted.keys()
        # At each position, lines that continue the section there, then whole sections.
        self.loose: defaultdict[int, list[str]] = defaultdict(list)
        self.sections: defaultdict[int, list[str]] = defaultdict(list)
        self.markers = {block.end: block for block in old.blocks if block.kind == "marker"}
        self.has_entries = any(block.text == SEPARATOR for block in (*old.blocks, *new.blocks))
        self.old_headings = {key_of(block.text) for block in old.blocks if block.kind == "heading"}
        self.headings: defaultdict[str, list[Block]] = defaultdict(list)
        for block in new.blocks:
            if block.kind == "heading":
                self.headings[key_of(block.text)].append(block)

    def place(self, old_blocks: Sequence[Block], new_blocks: Sequence[Block], start: int) -> None:
        """Fit the needed ones of some siblings in among their counterparts, which begin at `start`."""
        twins = self._twins(old_blocks, new_blocks)
        siblings = set(new_blocks)
        # Loose lines must come before the first subheading, or they would read as part of it.
        body = [block for block in new_blocks if block.kind != "heading"]
        body_end = body[-1].reach if body else start
        position = body[0].reach if body and body[0].kind == "front" else start
        wrapped = _wrapped(body)
        for block in old_blocks:
            twin = twins.get(block)
            if block in self.needed and (not twin or block in self.wanted):
                if block.kind == "heading":
                    at = self._section_start(block, new_blocks, position)
                    self._add(self.sections, at, self._lines(block), is_spaced=True)
                else:
                    at = min(self._past_its_remainder(block, body, position), body_end)
                    while at in wrapped:
                        at = wrapped[at]
                    self._add_loose(block, 0 if block.kind == "front" else at, new_blocks)
            elif twin and block in self.needed:
                self.place(block.children, twin.children, twin.end)
            if twin in siblings and twin:
                position = twin.reach

    def _past_its_remainder(self, block: Block, body: Sequence[Block], position: int) -> int:
        """A sentence follows the one that it followed, since its `he` or `it` may point there."""
        said = sentences(block.text) if block.kind == "prose" and block in self.wanted else ()
        first = self.wanted[block][0] if said else ""
        if first not in said[1:]:
            return position
        previous = key_of(said[said.index(first, 1) - 1])
        holders = (each for each in body if each.start >= position and previous in key_of(each.text))
        return next((each.reach for each in holders if each.kind == "prose"), position)

    def _section_start(self, block: Block, siblings: Sequence[Block], position: int) -> int:
        """A heading goes where it captures none of the present text."""
        if block.depth == 1 and not any(each.kind == "heading" for each in siblings) and not block.parent:
            return position
        later = (each for each in siblings if each.start >= position and each.kind == "heading")
        if following := next((each for each in later if each.depth <= block.depth), None):
            before = [each.reach for each in siblings if each.start < following.start]
            return before[-1] if before else position
        return siblings[-1].reach if siblings else position

    def _twins(self, old_blocks: Sequence[Block], new_blocks: Sequence[Block]) -> dict[Block, Block]:
        """The present block for each old one that survives, word for word or as its likeliest successor."""
        kept = [block for block in old_blocks if block not in self.wanted]
        pairs = matching_pairs(list(map(_identity, kept)), list(map(_identity, new_blocks)))
        twins = {kept[here]: new_blocks[there] for here, there in pairs}
        taken = set(twins.values())
        free = dict.fromkeys(block for block in new_blocks if block not in taken)
        is_small = len(kept) * len(free) < 10_000
        for block in kept:
            if block not in twins and (is_small or block in self.needed):
                candidates = self.headings.get(key_of(block.text), []) if block.kind == "heading" else []
                twin = next((each for each in free if _identity(each) == _identity(block)), None)
                twin = twin or (candidates[0] if len(candidates) == 1 and self._is_unique(block) else None)
                twin = twin or next((each for each in free if _is_successor(block, each)), None)
                if twin := twin or next((each for each in free if self._is_renamed(block, each)), None):
                    twins[block] = twin
                    free.pop(twin, None)
        return twins

    def _is_renamed(self, old: Block, new: Block) -> bool:
        """Whether a new heading stands over what is left of an old section, and over little else."""
        if not (old.kind == new.kind == "heading") or key_of(new.text) in self.old_headings:
            return False
        held = set(map(_identity, new.children))
        is_cut_off = any(child in self.wanted and _identity(child) in held for child in old.children)
        return not is_cut_off and len(held.intersection(map(_identity, old.children))) * 2 > len(held)

    def _is_unique(self, heading: Block) -> bool:
        return sum(block.kind == "heading" and block.text == heading.text for block in self.old.blocks) == 1

    def _lines(self, block: Block) -> list[str]:
        """The block's own lines, and those of the needed blocks under it, spaced as they were."""
        lines = self.old.lines[block.start : block.end]
        texts = self.wanted.get(block, [])
        if texts and texts != [block.text] and len(texts) < len(sentences(block.text)):
            bullet = BULLET.match(lines[0])
            lines = [(lines[0][: bullet.start(2)] if bullet else "") + " ".join(texts)]
        start = block.start
        while marker := self.markers.get(start):  # A host knows its own entry by the marker right above it.
            lines, start = self.old.lines[marker.start : marker.end] + lines, marker.start
        for child in block.children:
            if child in self.needed:
                is_spaced = not self.old.lines[child.start - 1].strip() or child.kind == "heading"
                is_entry = self.has_entries and child.kind == "prose" and len(lines) > 1
                lines += [SEPARATOR] * is_entry + [""] * (is_spaced and not is_entry) + self._lines(child)
        return lines + ([self.old.lines[block.closer]] if block.closer else [])

    def _add_loose(self, block: Block, at: int, siblings: Sequence[Block]) -> None:
        lines = self._lines(block)
        if self.has_entries and not block.parent:
            previous = self.loose[at] or self.new.lines[at - 1 : at]
            is_first = not previous or previous[-1].strip() == SEPARATOR
            is_last = not any(line.strip() for line in self.new.lines[at:])
            self.loose[at] += ([*lines, *[SEPARATOR] * (not is_last)]) if is_first else [SEPARATOR, *lines]
            return
        name, colon, _ = lines[0].partition(":")
        if (
            block.kind == "field"
            and colon
            and name[:1].isalpha()
            and any(self.new.lines[each.start].startswith(f"{name}:") for each in siblings)
        ):
            lines = [f"# {line}" for line in lines]  # YAML allows a key only once.
        sibling = next((each for each in siblings if each.kind == "bullet"), None)
        if block.kind == "bullet" and sibling and sibling.depth != block.depth and lines[0].lstrip() != lines[0]:
            indent = self.new.lines[sibling.start][: sibling.depth]
            lines = [indent + line[block.depth :] if not line[: block.depth].strip() else line for line in lines]
        is_spaced = block.kind in ("table", "fence") or (
            block.kind == "prose" and block.start > 0 and not self.old.lines[block.start - 1].strip()
        )
        if siblings and at < siblings[0].start and not self.loose[at] and block.kind != "front":
            at = siblings[0].start
        self._add(self.loose, at, lines, is_spaced=is_spaced)

    def _add(self, where: defaultdict[int, list[str]], at: int, lines: list[str], *, is_spaced: bool) -> None:
        above = where[at] or self.loose[at] or self.new.lines[at - 1 : at]
        where[at] += [""] * bool(is_spaced and above and above[-1].strip()) + lines
        if is_spaced and self.new.lines[at : at + 1] not in ([], [""]):
            where[at].append("")

    def insertions(self) -> dict[int, list[str]]:
        return {at: self.loose[at] + self.sections[at] for at in self.loose.keys() | self.sections.keys()}


def _wrapped(body: Sequence[Block]) -> dict[int, int]:
    """The start and end of each line that continues a hard-wrapped sentence. Nothing may go before such a line."""
    return {
        below.start: below.end
        for above, below in pairwise(body)
        if above.kind == below.kind == "prose" and above.end == below.start
        if above.text[-1:] not in ".!?:。" and below.text[:1].islower()
    }


def _columns(table: Block) -> list[str]:
    return list(map(key_of, table.text.strip("|").split("|")))


def _is_successor(old: Block, new: Block) -> bool:
    if old.kind != new.kind:
        return False
    if old.kind == "front":
        return True
    if old.kind == "fence":
        return not {line.text for line in old.children}.isdisjoint(line.text for line in new.children)
    if old.kind == "table":
        was, now = _columns(old), _columns(new)
        if len(was) != len(now) or any(name != other and name in now for name, other in zip(was, now, strict=True)):
            return False  # A row's cells would land in the wrong columns.
    if old.kind == "heading" and old.depth == new.depth == 1 and all(each.kind == "heading" for each in old.children):
        return True  # A file's title, whatever it says now.
    before, after = terms_of(old.text), terms_of(new.text)
    if old.kind == "heading" and before - words_of(before) != after - words_of(after):
        return False  # Another time, day or version.
    return bool(before) and len(before & after) * 3 >= 2 * max(len(before), min(len(after), 2 * len(before)))

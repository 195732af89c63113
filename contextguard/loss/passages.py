"""One file as passages: its lines, with a very long line cut into sentences. Much cheaper than a full outline."""

from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

from contextguard.facts.credentials import secrets_by_place
from contextguard.facts.fact import LONGEST_FACT, sentences
from contextguard.facts.markdown import BULLET, HEADING, MARKERS, TABLE_RULE, without_number
from contextguard.facts.terms import chunks_of, terms_in
from contextguard.facts.text import split_lines

# A passage stands under the nearest earlier one of a lower rank. Headings rank from 1 to 6.
LABEL_RANK, TEXT_RANK = 7, 8


def passage_chunks(text: str) -> list[str]:
    text = text if text[0] == "-" else without_number(text)
    return chunks_of(MARKERS.sub("", text) if "<!--" in text or "[score=" in text else text)


@lru_cache(maxsize=1 << 13)
def passage_terms(text: str) -> frozenset[str]:
    return terms_in(passage_chunks(text))


class _Heading(NamedTuple):
    position: int
    level: int
    parent: "_Heading | None"


class Passages:
    def __init__(self, text: str) -> None:
        lines = split_lines(text)
        self.texts = [line for line in lines if line.strip()]
        self.lines = [number for number, line in enumerate(lines, 1) if line.strip()]
        if max(map(len, lines), default=0) > LONGEST_FACT:
            pieces = [sentences(line) if len(line) > LONGEST_FACT else (line,) for line in self.texts]
            self.lines = [number for number, each in zip(self.lines, pieces, strict=True) for _ in each]
            self.texts = [piece for each in pieces for piece in each]
        self.statements = len(self.texts) - ("\n" + text).count("\n#")
        self._parents: dict[int, int | None] = {}

    @cached_property
    def secrets(self) -> frozenset[str]:
        # A blank line ends a table.
        gaps = ("\n" * min(line - above, 2) for above, line in pairwise([0, *self.lines]))
        return secrets_by_place("".join(map(str.__add__, gaps, self.texts)))

    def positions_of(self, passage: str, most: int) -> list[int]:
        positions: list[int] = []
        for _ in range(min(most, self.texts.count(passage))):
            positions.append(self.texts.index(passage, positions[-1] + 1 if positions else 0))
        return positions

    @cached_property
    def _headings(self) -> list[_Heading]:
        headings: list[_Heading] = []
        for position in [position for position, text in enumerate(self.texts) if text[0] == "#"]:
            if match := HEADING.match(self.texts[position]):
                parent = headings[-1] if headings else None
                while parent and parent.level >= len(match[1]):
                    parent = parent.parent
                headings.append(_Heading(position, len(match[1]), parent))
        return headings

    def above(self, position: int) -> Iterator[str]:
        """The parent bullets, label, table header and headings over a passage, innermost first."""
        count = bisect_left(self._headings, (position + 1,))
        heading = self._headings[count - 1] if count else None
        if heading and heading.position == position:
            heading = heading.parent
        else:
            if position not in self._parents:
                end = self._headings[count].position if count < len(self._headings) else len(self.texts)
                self._find_parents(range(heading.position + 1 if heading else 0, end))
            parent = self._parents[position]
            while parent is not None:
                yield self.texts[parent]
                parent = self._parents[parent]
        while heading:
            yield self.texts[heading.position]
            heading = heading.parent

    def _find_parents(self, section: range) -> None:
        stack: list[tuple[float, int]] = []
        for position in section:
            text = self.texts[position]
            rank: float = TEXT_RANK + len(text) - len(text.lstrip())
            if text[0] == "|":
                is_header = position + 1 in section and TABLE_RULE.match(self.texts[position + 1])
                rank += 0 if is_header else 0.5
            elif rank == TEXT_RANK and text.rstrip("* ").endswith((":", "：")) and not BULLET.match(text):
                rank = LABEL_RANK
            while stack and stack[-1][0] >= rank:
                stack.pop()
            self._parents[position] = stack[-1][1] if stack else None
            stack.append((rank, position))

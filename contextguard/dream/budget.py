"""Making memory fit, by moving whole facts word for word to the archive."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from contextguard.dream.edits import SEPARATOR, Removal, family, has_entries, spliced, title_above
from contextguard.dream.items import Item
from contextguard.dream.section import POINTER, Section, outside, section_of, with_section, without_section
from contextguard.dream.state import DreamState, fact_hash
from contextguard.facts.fact import Fact
from contextguard.facts.markdown import Block, Outline
from contextguard.facts.text import contains, newline_of
from contextguard.facts.worth import importance, is_lasting
from contextguard.hosts import Limit, length_of

# Of the load limit: what a dream may fill, and what its own section may take.
FULL, SECTION_SHARE = 0.9, 0.15
SECTION_CHARS = 3_000
INDEX_SHARE = 0.4


class Size(NamedTuple):
    chars: float = math.inf
    lines: float = math.inf

    def exceeds(self, other: "Size") -> bool:
        return self.chars > other.chars or self.lines > other.lines


class Budget(NamedTuple):
    # The tightest limit, as the user knows it, and where it comes from.
    chars: int | None = None
    source: str = ""
    # What a dream's own facts may fill the file to.
    ceiling: Size = Size()
    section: Size = Size(SECTION_CHARS)
    # What `--budget` allows. Only that moves the owner's own text.
    demanded: Size = Size()
    # What the file has to come down to, if it is over a limit.
    goal: Size = Size()
    # Most hosts count characters, and some bytes.
    length: Callable[[str], int] = length_of

    def size(self, text: str) -> Size:
        return Size(self.length(text), len(text.rstrip().split("\n")))

    def describe(self) -> str:
        return f"{self.chars or 0:,} characters ({self.source})"


def budget_for(memory: str, limit: Limit | None, caps: Sequence[tuple[int, str]], asked: int | None) -> Budget:
    """`caps` are further limits in characters, each with its source."""
    load = Size(limit.chars, limit.lines or math.inf) if limit else Size()
    plain = Budget(length=limit.size_of if limit else length_of)
    limits = [*([(asked, "--budget")] if asked else []), *caps]
    cap = min((chars for chars, _ in limits), default=math.inf)
    goal = Size(min(load.chars * FULL, cap), load.lines * FULL)
    # A file that is nearly full is left so. Only one that no longer loads whole is brought down.
    allowed = [
        max(most * FULL, now) if now <= most else most * FULL
        for now, most in zip(plain.size(memory), load, strict=True)
    ]
    if limit and limit.chars * FULL < cap:
        limits = [(limit.chars, limit.source)]
    chars, source = min(limits, default=(None, ""))
    return Budget(
        chars,
        source,
        ceiling=Size(min(allowed[0], cap), allowed[1]),
        section=Size(min(SECTION_CHARS, load.chars * SECTION_SHARE), load.lines * SECTION_SHARE),
        demanded=Size(asked, goal.lines) if asked else Size(),
        goal=goal,
        length=plain.length,
    )


class Fitter:
    """Chooses what leaves a text. `archived` collects it."""

    def __init__(
        self,
        path: str,
        budget: Budget,
        state: DreamState,
        new: Iterable[str],
        protected: Sequence[str],
        spared: frozenset[str],
    ) -> None:
        """`new` holds the texts that this dream promotes, and `spared` the ids of archivings that were rejected."""
        self.archived: list[Item] = []
        self._budget, self._size = budget, budget.size
        self._path, self._protected, self._spared = path, protected, spared
        self._new = dict.fromkeys(map(fact_hash, new))
        promoted = [key for key, (is_promoted, _) in state.provenance.items() if is_promoted]
        self._age = {key: rank for rank, key in enumerate([*promoted, *self._new])}

    def is_promoted(self, block: Block) -> bool:
        return all(fact_hash(each.text) in self._age for each in family(block) if each.text)

    def least_valuable_first(self, outline: Outline, reason: str, *, owners: bool = False) -> list[Item]:
        """An archiving for each of a dream's own facts that may leave, or for each of the owner's."""
        ranked = []
        for block in outline.blocks:
            # A table's head and a list's lead-in go with the last line under them.
            is_unit = block.kind in ("bullet", "row", "fence") or (block.kind == "prose" and not block.children)
            if not is_unit or block.text == POINTER or self.is_promoted(block) == owners:
                continue
            is_part = any(each.kind == "bullet" and (owners or self.is_promoted(each)) for each in block.ancestors())
            around = (*family(block), *block.ancestors())
            if is_part or any(contains(each.text, pin) for each in around for pin in self._protected):
                continue
            facts = tuple(Fact(self._path, each, each.text) for each in family(block) if each.text)
            item, key = Item("archive", "", facts, title_above(block), (), reason, outline), fact_hash(block.text)
            if facts and item.id not in self._spared:
                worth = max((is_lasting(fact), importance(fact)) for fact in facts)
                # Of equals, the oldest goes first; and people put what matters most at the top.
                ranked.append(((key in self._new, worth, self._age.get(key, -block.start)), item))
        return [item for _, item in sorted(ranked, key=lambda pair: pair[0])]

    def fit_section(self, text: str, separated: bool) -> str:
        section, budget = section_of(text), self._budget
        rest = without_section(text)
        # One character more for the last line end, which a size leaves out.
        used = Size(budget.length(rest) + 1, self._size(rest).lines)
        room = Size(
            *(min(own, most - taken) for own, most, taken in zip(budget.section, budget.ceiling, used, strict=True))
        )
        newline = newline_of(text)

        def size(lines: Sequence[str]) -> Size:
            return self._size(newline.join([SEPARATOR * 2, *lines])) if lines else Size(0, 0)

        def with_fewer_logs(is_too_large: Callable[[Section], bool]) -> Section:
            shorter = (section._replace(logs=section.logs[at:]) for at in range(len(section.logs)))
            return next((each for each in shorter if not is_too_large(each)), section._replace(logs=()))

        if not section.span or not size(section.lines()).exceeds(room):
            return text
        share = Size(*(each * INDEX_SHARE for each in room))
        section = with_fewer_logs(lambda each: size(each.lines()).exceeds(room) and size(each.logs).exceeds(share))
        outline = Outline("\n".join(section.body))
        crowded = (
            f"no room within {budget.describe()}"
            if room != budget.section
            else f"the dream's section holds {room.chars:,.0f} characters"
        )
        smallest = size(section._replace(body=(), has_pointer=True).lines())
        if size(section.lines()).exceeds(room):
            left = Size(room.chars - smallest.chars - 2 * len(newline), room.lines - smallest.lines - 1)
            gone = self._shed(outline, self.least_valuable_first(outline, crowded), left, len(newline))
            body = tuple(line for at, line in enumerate(section.body) if at not in gone)
            section = section._replace(body=body, has_pointer=section.has_pointer or bool(gone))
        section = with_fewer_logs(lambda each: size(each.lines()).exceeds(room))
        if not section.body and not section.logs:
            section = section._replace(has_pointer=False)
        return with_section(text, section, separated)

    def fit(self, text: str, most: Size, reason: str, *, owners: bool = False) -> str:
        """Archive facts from outside the section until the text is no larger than `most`, or none is left."""
        if not self._size(text).exceeds(most):
            return text
        outline, newline = outside(text), len(newline_of(text))
        pointer = [] if POINTER in text else [SEPARATOR if has_entries(outline) else "", POINTER]
        fixed = self._size(text).chars - self._cost(outline.lines, newline) + self._cost(pointer, newline) + newline
        left = Size(most.chars - fixed, most.lines - len(pointer))
        gone = self._shed(outline, self.least_valuable_first(outline, reason, owners=owners), left, newline)
        pointed, plain = (spliced(text, {len(outline.lines): lines}, gone) for lines in (pointer, []))
        return pointed if gone and not self._size(pointed).exceeds(most) else plain

    def _shed(self, outline: Outline, candidates: Iterable[Item], most: Size, newline: int) -> set[int]:
        """The lines that have to go."""
        removal = Removal(outline)
        chars, lines = self._cost(outline.lines, newline), len(outline.lines)
        for item in candidates:
            if not Size(chars, lines).exceeds(most):
                break
            self.archived.append(item)
            freed = [outline.lines[at] for fact in item.old for at in removal.take(fact.block)]
            chars, lines = chars - self._cost(freed, newline), lines - len(freed)
        return removal.lines

    def _cost(self, lines: Iterable[str], newline: int) -> int:
        """Of lines in the middle of a text, where white space at the end counts."""
        return sum(self._budget.length(f"{line}.") - 1 + newline for line in lines)

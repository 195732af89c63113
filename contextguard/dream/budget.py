"""Making memory fit its budget, by moving whole facts word for word to the archive."""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from contextguard.dream.logs import lines_with_context
from contextguard.dream.state import ARCHIVE, fact_hash
from contextguard.facts.markdown import Block, Outline
from contextguard.facts.text import contains, insert_lines, key_of, newline_of
from contextguard.hosts import length_of

POINTER = f"Older facts are in `{ARCHIVE}`."


class Budget(NamedTuple):
    chars: int
    lines: int | None = None
    # Only a budget given on the command line may move the owner's own text.
    is_explicit: bool = False


class Fitted(NamedTuple):
    text: str
    # Markdown to append to the archive.
    overflow: str = ""
    moved: int = 0
    fits: bool = True


def fit(text: str, budget: Budget, promoted: Mapping[str, int], protected: Collection[str]) -> Fitted:
    """`promoted` gives the age rank of each fact that a dream added, by its hash. The oldest go first."""
    outline, newline = Outline(text), len(newline_of(text))
    excess = length_of(text) - budget.chars
    excess_lines = len(outline.lines) - budget.lines if budget.lines else -len(outline.lines) - 2
    if excess <= 0 and excess_lines <= 0:
        return Fitted(text)
    has_entries = any(block.text == "§" for block in outline.roots)
    pointer = [] if POINTER in text else ["§" if has_entries else "", POINTER]
    excess, excess_lines = excess + sum(len(line) + newline for line in pointer), excess_lines + len(pointer)
    moved: list[Block] = []
    gone: set[int] = set()
    left = {block: len(block.children) for block in outline.blocks if block.children}
    for block in _in_order_of_leaving(outline, promoted, protected, budget.is_explicit):
        if excess <= 0 and excess_lines <= 0:
            break
        moved += _with_descendants(block)
        for line in set(_lines_freed(block, outline, left)) - gone:
            gone.add(line)
            excess -= len(outline.lines[line].encode("utf-16-le")) // 2 + newline
            excess_lines -= 1
    if not moved:
        return Fitted(text, fits=False)
    kept = insert_lines(text.encode(), {len(outline.lines): pointer}, gone).decode()
    return Fitted(kept, _for_the_archive(outline, moved), len(moved), excess <= 0 and excess_lines <= 0)


def _for_the_archive(outline: Outline, blocks: list[Block]) -> str:
    """The blocks under their headings, but for the memory's title."""
    headings = {block.start: block.depth for block in outline.blocks if block.kind == "heading"}
    lines = (at for at in lines_with_context(blocks) if at or headings.get(at) != 1)
    return "".join("\n" * (at in headings) + f"{outline.lines[at]}\n" for at in lines).lstrip("\n")


def _with_descendants(block: Block) -> list[Block]:
    return [block, *(each for child in block.children for each in _with_descendants(child))]


def _in_order_of_leaving(
    outline: Outline, promoted: Mapping[str, int], protected: Collection[str], is_explicit: bool
) -> list[Block]:
    marked = {block.end for block in outline.blocks if block.kind == "marker"}
    ranked = []
    for block in outline.blocks:
        is_unit = block.kind in ("bullet", "prose", "row", "fence") and block.text != POINTER
        if not is_unit or block.start in marked or (block.parent and block.parent.kind not in ("heading", "table")):
            continue
        family = _with_descendants(block)
        if any(contains(each.text, pin) for each in (*family, *block.ancestors()) for pin in protected):
            continue
        ranks = [promoted.get(fact_hash(key_of(each.text))) for each in family]
        if None not in ranks:
            ranked.append(((0, ranks[0] or 0), block))
        elif is_explicit:
            ranked.append(((1, -block.start), block))  # People put what matters most at the top.
    return [block for _, block in sorted(ranked, key=lambda pair: pair[0])]


def _lines_freed(block: Block, outline: Outline, left: dict[Block, int]) -> Iterator[int]:
    """The block's lines, its separator, and any heading or table head that it leaves empty."""
    yield from range(block.start, block.reach)
    beside = block.start - 1 if block.start else block.reach
    if outline.lines[beside : beside + 1] == ["§"]:
        yield beside
    for above in reversed(block.ancestors()):
        left[above] -= 1
        if left[above] or (above.kind == "heading" and above.depth == 1):
            return
        yield from range(above.start, above.end)
        if above.start and not outline.lines[above.start - 1].strip():
            yield above.start - 1

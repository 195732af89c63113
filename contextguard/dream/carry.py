"""Carrying someone's edit over to another version of a file."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable

from contextguard.dream.edits import spliced, title_above
from contextguard.dream.section import outside, without_section
from contextguard.facts.fact import parse
from contextguard.facts.markdown import HEADING, Block
from contextguard.facts.text import split_lines
from contextguard.history.align import differing_blocks, matching_pairs
from contextguard.loss.graft import graft


def carry(base: str, edited: str, onto: str) -> str:
    """`onto`, less the lines that `edited` took from `base`, and with those that it added, each under its heading."""
    if base in (edited, onto):
        return onto if edited == base else edited
    old, new, target = map(split_lines, (base, edited, onto))
    place = dict(matching_pairs(old, target))
    anchors = [at for at in place if old[at].strip()]
    moved = {target[at]: at for at in set(range(len(target))) - set(place.values()) if target[at].strip()}
    insertions: defaultdict[int, list[int]] = defaultdict(list)
    removals: set[int] = set()
    for gone, come in differing_blocks(old, new):
        found = [at for line in gone if (at := place.get(line, moved.get(old[line]))) is not None]
        removals.update(found)
        after = bisect_left(anchors, gone.start)
        if found:
            position = found[0]
        elif any(HEADING.match(new[at]) for at in come):  # It must not come between a line and that line's heading.
            position = _end_of_section(target, place[anchors[after - 1]] + 1 if after else 0)
        else:
            position = place[anchors[after - 1]] + 1 if after else 0
        insertions[position] += come

    def merged(left_out: set[int]) -> str:
        lines = {at: [new[line] for line in come if line not in left_out] for at, come in insertions.items()}
        return spliced(onto, lines, removals)

    outline, added = outside(edited), {line for come in insertions.values() for line in come}
    later = [block for block in outline.blocks if block.start in added and block.kind != "heading"]
    missing = _places(later) - _places(outside(merged(set())).blocks)
    strays = {block for block in later if missing[title_above(block), block.text]}
    text = merged({at for block in strays for at in range(block.start, block.end)})
    return put_back(text, without_section(edited), strays)


def _end_of_section(lines: list[str], start: int) -> int:
    end = next((at for at in range(start, len(lines)) if HEADING.match(lines[at])), len(lines))
    while end > start and not lines[end - 1].strip():
        end -= 1
    return end


def _places(blocks: Iterable[Block]) -> Counter[tuple[str, str]]:
    return Counter((title_above(block), block.text) for block in blocks)


def put_back(text: str, source: str, blocks: Iterable[Block]) -> str:
    """The text with some blocks that another version has, each under its heading and beside its neighbours."""
    if not (wanted := _places(blocks)):
        return text
    outline, facts = parse("", source)
    chosen = (fact for fact in facts if (title_above(fact.block), fact.block.text) in wanted)
    return graft(outline, chosen, text.encode()).decode()

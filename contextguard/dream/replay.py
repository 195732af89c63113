"""Carrying someone else's edit over to another version of a file."""

from bisect import bisect_left
from collections import defaultdict

from contextguard.facts.text import insert_lines, split_lines
from contextguard.history.align import differing_blocks, matching_pairs


def replay(base: bytes, edited: bytes, onto: bytes) -> bytes:
    """`onto`, with the lines that `edited` added to `base` and without those it removed. The edit always wins."""
    if edited == base:
        return onto
    old, new, target = (split_lines(data.decode("utf-8-sig")) for data in (base, edited, onto))
    place = dict(matching_pairs(old, target))
    anchors = list(place)
    insertions: defaultdict[int, list[str]] = defaultdict(list)
    removals: list[int] = []
    for gone, come in differing_blocks(old, new):
        removals += [place[line] for line in gone if line in place]
        before = bisect_left(anchors, gone.stop)
        position = place[anchors[before - 1]] + 1 if before else 0
        insertions[position] += new[come.start : come.stop]
    return insert_lines(onto, insertions, removals)

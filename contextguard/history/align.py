"""Lining up two sequences in near-linear time. difflib takes minutes on a log made of repeated lines."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from itertools import pairwise

# Myers' search is quadratic in the number of edits, so it settles for its best path after this many.
MOST_EDITS = 48

Pair = tuple[int, int]
Block = tuple[range, range]


def matching_pairs(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Pair]:
    """Positions of equal items, rising on both sides."""
    shared = set(old) & set(new)
    old_places = [place for place, item in enumerate(old) if item in shared]
    new_places = [place for place, item in enumerate(new) if item in shared]
    left, right = [old[place] for place in old_places], [new[place] for place in new_places]
    pairs: list[Pair] = []
    for (left_start, right_start), (left_end, right_end) in pairwise(
        [(-1, -1), *_anchors(left, right), (len(left), len(right))]
    ):
        pairs += _greedy_myers(left, right, (left_start + 1, right_start + 1), (left_end, right_end))
        pairs.append((left_end, right_end))
    return [(old_places[here], new_places[there]) for here, there in pairs[:-1]]


def differing_blocks(old: Sequence[Hashable], new: Sequence[Hashable]) -> Iterator[Block]:
    """Each stretch of `old` that is gone, with the stretch of `new` that stands in its place."""
    for (old_start, new_start), (old_end, new_end) in pairwise(
        [(-1, -1), *matching_pairs(old, new), (len(old), len(new))]
    ):
        if old_end - old_start > 1 or new_end - new_start > 1:
            yield range(old_start + 1, old_end), range(new_start + 1, new_end)


def _anchors(left: Sequence[Hashable], right: Sequence[Hashable]) -> list[Pair]:
    """The longest rising run of items that occur once on each side."""
    left_counts, right_counts = Counter(left), Counter(right)
    right_place = {item: place for place, item in enumerate(right)}
    unique = [
        (place, right_place[item]) for place, item in enumerate(left) if left_counts[item] == right_counts[item] == 1
    ]
    ends: list[int] = []
    lengths = []
    for _, place in unique:
        lengths.append(length := bisect_left(ends, place))
        ends[length : length + 1] = [place]
    run: list[Pair] = []
    for pair, length in zip(reversed(unique), reversed(lengths), strict=True):
        if length == len(ends) - len(run) - 1:
            run.append(pair)
    # A stray unique line that moved must not cut across long stretches of repeated ones.
    return run[::-1] if len(run) * 20 >= min(len(left), len(right)) else []


def _greedy_myers(left: Sequence[Hashable], right: Sequence[Hashable], start: Pair, end: Pair) -> list[Pair]:
    pairs: list[Pair] = []
    while start[0] < end[0] and start[1] < end[1]:
        start, runs = _furthest_path(left, right, start, end)
        for here, there, length in runs:
            pairs += zip(range(here, here + length), range(there, there + length), strict=True)
    return pairs


def _furthest_path(
    left: Sequence[Hashable], right: Sequence[Hashable], start: Pair, end: Pair
) -> tuple[Pair, tuple[tuple[int, int, int], ...]]:
    """Where at most MOST_EDITS edits lead, and the runs of equal items on the way."""
    paths: dict[int, tuple[int, tuple[tuple[int, int, int], ...]]] = {start[0] - start[1]: (start[0], ())}
    reached = paths
    for _ in range(MOST_EDITS):
        reached, following = {}, dict[int, tuple[int, tuple[tuple[int, int, int], ...]]]()
        for diagonal, (first, runs) in paths.items():
            here = first
            stop = min(end[0], end[1] + diagonal)
            while here < stop and left[here] == right[here - diagonal]:
                here += 1
            if here > first:
                runs = (*runs, (first, first - diagonal, here - first))
            if (here, here - diagonal) == end:
                return end, runs
            reached[diagonal] = here, runs
            for side, place in ((diagonal + 1, here + 1), (diagonal - 1, here)):
                if place <= end[0] and place - side <= end[1] and place > following.get(side, (-1,))[0]:
                    following[side] = place, runs
        paths = following
    diagonal, (here, runs) = max(reached.items(), key=lambda item: 2 * item[1][0] - item[0])
    return (here, here - diagonal), runs

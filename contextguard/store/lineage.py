"""Which packs make up one history.

Numbers alone cannot say: two copies of a store that are both written to each make a write number 57.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from contextguard.errors import StoreDamaged
from contextguard.store.pack import Origin, Pack, PackName


def origin_of(pack: Pack) -> Origin:
    """A pack that cannot tell replaces nothing, and may follow anything."""
    try:
        return pack.origin
    except StoreDamaged:
        return Origin()


def checksums_of(packs: Iterable[Pack]) -> set[str]:
    """Of these packs, and of all that they stand in for."""
    return {checksum for pack in packs for checksum in (pack.name.checksum, *origin_of(pack).replaces)}


def overlap(packs: Sequence[Pack]) -> bool:
    """Whether some write number is in two of these packs, which are sorted by name."""
    return any(later.name.first <= earlier.name.last for earlier, later in pairwise(packs))


def find_replaced(packs: Sequence[Pack], successors: Iterable[Pack]) -> dict[PackName, PackName]:
    replaced = {}
    for successor in successors:
        first, last, _ = successor.name
        if inside := [pack.name for pack in packs if first <= pack.name.first <= last and pack is not successor]:
            checksums = set(origin_of(successor).replaces)
            replaced.update({name: successor.name for name in inside if name.checksum in checksums})
    return replaced


def without_premature(packs: Sequence[Pack]) -> list[Pack]:
    """A swept pack can reach a copy before the write that it relies on. Until that comes, the old pack stands."""
    known = checksums_of(packs)
    return [
        pack
        for pack in packs
        if origin_of(pack).needs in (None, *known) or pack.name not in find_replaced(packs, [pack]).values()
    ]


def follows(pack: Pack, earlier: Pack) -> bool:
    after = origin_of(pack).after
    return earlier.name.last + 1 == pack.name.first and (after is None or after in checksums_of([earlier]))


def line_to(tip: Pack, packs: Sequence[Pack], preferred: set[PackName]) -> list[Pack]:
    """The packs of the history that ends in `tip`, oldest first, as far back as they are there."""
    line, known = [tip], checksums_of([tip])
    while fitting := [
        pack
        for pack in packs
        if follows(line[-1], pack) and origin_of(pack).needs in (None, *known, *origin_of(pack).replaces)
    ]:
        line.append(max(fitting, key=lambda pack: (pack.name in preferred, len(origin_of(pack).replaces))))
        known |= checksums_of(line[-1:])
    return line[::-1]

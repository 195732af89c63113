"""A store as it stood at one moment. Reading needs no lock."""

import os
from collections.abc import Iterable, Iterator, Sequence

from contextguard.disk import list_folder
from contextguard.errors import StoreDamaged
from contextguard.store.lineage import (
    checksums_of,
    find_replaced,
    follows,
    line_to,
    origin_of,
    overlap,
    without_premature,
)
from contextguard.store.pack import Blob, Pack, PackName

PACKS = "packs"


def pack_path(copy: str, name: PackName) -> str:
    return f"{copy}/{PACKS}/{name}"


def packs_in(copy: str) -> set[PackName]:
    return set(filter(None, map(PackName.parse, list_folder(os.path.join(copy, PACKS)))))


class View:
    """The packs of one history, from all copies together, without those that were replaced."""

    def __init__(self, copies: Sequence[str]) -> None:
        self.copies = copies
        listing = self._list()
        while True:
            self.held = listing
            packs = [
                Pack(name, [pack_path(copy, name) for copy in copies if name in listing[copy]])
                for name in sorted(set().union(*listing.values()))
            ]
            # A merge may have deleted a pack between the listing and the opening.
            if (listing := self._list()) == self.held:
                break
        self.packs = packs
        self.replaced_by: dict[PackName, PackName] = {}
        # If the history has forked: the packs of each other side. They are never read as ours, or deleted.
        self.forks: list[list[Pack]] = []
        if overlap(packs):
            self._untangle(without_premature(packs))

    def _untangle(self, packs: list[Pack]) -> None:
        self.replaced_by = find_replaced(packs, packs)
        self.packs = live = [pack for pack in packs if pack.name not in self.replaced_by]
        own, mirrored = self.held[self.copies[0]], self.held[self.copies[-1]]
        # Within one folder, packs of format 1 give no means to tell two sides apart.
        if not overlap(live) or all(pack.name in own and not origin_of(pack).after for pack in packs):
            return

        def rank(line: list[Pack]) -> tuple[bool, bool, bool, int, str]:
            """Ours is the side that is whole and in the store. A sync tool brings others, but not to our mirror."""
            tip = line[-1].name
            return line[0].name.first == 1, tip in own, tip in mirrored, tip.last, tip.checksum

        def has_successor(pack: Pack) -> bool:
            holders = [names for names in self.held.values() if pack.name in names]
            return any(follows(later, pack) and any(later.name in names for names in holders) for later in packs)

        tips = [pack for pack in live if not has_successor(pack)]
        lines = (line_to(tip, packs, own if tip.name in own else mirrored) for tip in tips)
        self.packs, *others = sorted(lines, key=rank, reverse=True)
        self.replaced_by = find_replaced(packs, self.packs)
        self.forks = [line for line in others if line[-1].name.checksum not in checksums_of(self.packs)]
        for pack in (pack for line in self.forks for pack in line):
            self.replaced_by.pop(pack.name, None)

    def of(self, packs: list[Pack]) -> "View":
        """The same copies, read as if they had only these packs."""
        from copy import copy as shallow_copy

        other = shallow_copy(self)
        other.packs, other.forks = packs, []
        return other

    def _list(self) -> dict[str, set[PackName]]:
        listing = {}
        for copy in self.copies:
            try:
                listing[copy] = packs_in(copy)
            except OSError:
                if copy == self.copies[0]:
                    raise
                listing[copy] = set()  # Writing to this mirror will fail too, and warn.
        return listing

    @property
    def version(self) -> str:
        """Changes with every write."""
        return " ".join(pack.name.checksum for pack in self.packs)

    @property
    def last_write(self) -> int:
        return max((pack.name.last for pack in self.packs), default=0)

    def is_complete(self, copy: str) -> bool:
        """Whether a copy has every pack that counts."""
        return all(pack.name in self.held[copy] for pack in self.packs)

    def gaps(self) -> list[tuple[int, int]]:
        """Ranges of writes whose pack is in no copy."""
        gaps, reached = [], 0
        for pack in self.packs:
            if pack.name.first > reached + 1:
                gaps.append((reached + 1, pack.name.first - 1))
            reached = max(reached, pack.name.last)
        return gaps

    def records(self) -> Iterator[bytes | StoreDamaged]:
        """Newest first, with an error standing wherever records are missing."""
        after_gap = {last + 1: first for first, last in self.gaps()}
        for pack in reversed(self.packs):
            try:
                yield from reversed(pack.records)
            except StoreDamaged as error:
                yield error
            if first := after_gap.get(pack.name.first):
                yield StoreDamaged(f"The packs of writes {first} to {pack.name.first - 1} are missing.")

    def read(self, digest: str) -> bytes:
        damage = StoreDamaged(f"The object {digest[:12]} is missing from the store.")
        for pack in reversed(self.packs):
            try:
                if digest in pack:
                    return pack.read(digest)
            except StoreDamaged as error:
                damage = error
        raise damage


def blobs_of(packs: Iterable[Pack]) -> Iterator[Blob]:
    """Each object once, sorted by name and then by age, which is the order that compresses best."""
    found: dict[str, tuple[str, Pack]] = {}
    for pack in packs:
        for digest, location in pack.locations():
            found.setdefault(digest, (location.name, pack))
    for digest, (name, pack) in sorted(found.items(), key=lambda item: item[1][0]):
        yield Blob(digest, name, pack.read(digest))

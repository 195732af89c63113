"""A store as it stood at one moment. Reading needs no lock."""

import os
from collections.abc import Iterable, Iterator, Sequence

from contextguard.disk import list_folder
from contextguard.errors import StoreDamaged
from contextguard.store.pack import Blob, Pack, PackName

PACKS = "packs"


def pack_path(copy: str, name: PackName) -> str:
    return f"{copy}/{PACKS}/{name}"


def packs_in(copy: str) -> set[PackName]:
    return set(filter(None, map(PackName.parse, list_folder(os.path.join(copy, PACKS)))))


class View:
    """The packs of all copies together, without those that a merge, prune or redaction has replaced."""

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
        self.replaced_by = _find_replaced(packs)
        self.packs = [pack for pack in packs if pack.name not in self.replaced_by]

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


def _find_replaced(packs: Sequence[Pack]) -> dict[PackName, PackName]:
    """Names alone are not trusted: two machines that share a store can both make a write number 57."""
    replaced = {}
    for pack in packs:
        first, last, _ = pack.name
        inside = [other.name for other in packs if first <= other.name.first <= last and other is not pack]
        try:
            checksums = set(pack.replaces) if inside else set()
        except StoreDamaged:
            continue
        replaced.update({name: pack.name for name in inside if name.checksum in checksums})
    return replaced


def blobs_of(packs: Iterable[Pack]) -> Iterator[Blob]:
    """Each object once, sorted by name and then by age, which is the order that compresses best."""
    found: dict[str, tuple[str, Pack]] = {}
    for pack in packs:
        for digest, location in pack.locations():
            found.setdefault(digest, (location.name, pack))
    for digest, (name, pack) in sorted(found.items(), key=lambda item: item[1][0]):
        yield Blob(digest, name, pack.read(digest))

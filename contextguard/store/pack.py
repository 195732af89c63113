"""One pack file: records and objects that reach the disk together. `docs/store-format.md` is the specification."""

import os
import re
import struct
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple, TypeVar

from contextguard.errors import StoreDamaged
from contextguard.limits import MAX_DECOMPRESSED_BYTES, MB
from contextguard.store.codec import compress, decompress, digest_of, from_json, to_json

FRAME_BYTES = 8 * MB
CACHED_FRAMES = 3
# A skippable zstd frame, so that `zstd -d` reads a whole pack.
HEADER = struct.Struct("<II8sIII")
HEADER_START = (0x184D2A50, HEADER.size - 8)
RECORDS, INDEX, STANDING = range(3)
NAME = re.compile(r"([0-9]{8,12})-([0-9]{8,12})\.([0-9a-f]{16})\.pack")
# What a wrong byte or a wrong shape raises while it is being decoded.
MALFORMED = (ValueError, TypeError, LookupError, AttributeError, OverflowError, struct.error)

T = TypeVar("T")


class Blob(NamedTuple):
    """An object on its way into a pack. Objects with one `name` are stored side by side, so they compress well."""

    digest: str
    name: str
    data: bytes


class PackName(NamedTuple):
    """The range of writes that a pack holds, and the start of its SHA-256."""

    first: int
    last: int
    checksum: str

    def __str__(self) -> str:
        return f"{self.first:08}-{self.last:08}.{self.checksum}.pack"

    @classmethod
    def parse(cls, file_name: str) -> "PackName | None":
        match = NAME.fullmatch(file_name)
        name = match and cls(int(match[1]), int(match[2]), match[3])
        return name if str(name) == file_name else None

    def describes(self, data: bytes) -> bool:
        return digest_of(data).startswith(self.checksum)


class Location(NamedTuple):
    frame: int
    offset: int
    size: int
    name: str


class Origin(NamedTuple):
    """A pack's place among the others, by their checksums."""

    # Every pack that this one stands in for, directly or through earlier ones.
    replaces: Sequence[str] = ()
    # The newest pack when this one's first write was made. Format 1 did not say.
    after: str | None = None
    # For a pack that was swept: the write that made its leavings needless.
    needs: str | None = None


class Content(NamedTuple):
    records: Iterable[bytes] = ()
    blobs: Iterable[Blob] = ()
    # Kept apart from the records, so that reading them all does not cost more as the history grows.
    decisions: Sequence[Any] = ()


def build_pack(store_id: str, content: Content, origin: Origin, level: int) -> bytes:
    frames, index = [], []
    for group in _frame_groups(content.blobs):
        frames.append(compress(b"".join(blob.data for blob in group), level))
        index.append(
            {
                "length": len(frames[-1]),
                "digests": [blob.digest for blob in group],
                "sizes": [len(blob.data) for blob in group],
                "names": [blob.name for blob in group],
            }
        )
    lines = b"".join(record + b"\n" for record in content.records)
    standing = b"\n".join(map(to_json, (origin.replaces, [origin.after, origin.needs], content.decisions)))
    sections = [compress(data, level) for data in (lines, to_json(index), standing)]
    header = HEADER.pack(*HEADER_START, bytes.fromhex(store_id), *map(len, sections))
    return b"".join([header, *sections, *frames])


def _frame_groups(blobs: Iterable[Blob]) -> Iterator[list[Blob]]:
    group: list[Blob] = []
    size = 0
    for blob in blobs:
        # Nameless objects are read by every command, so they never share a frame with file contents.
        if group and (size + len(blob.data) > FRAME_BYTES or bool(blob.name) != bool(group[-1].name)):
            yield group
            group, size = [], 0
        group.append(blob)
        size += len(blob.data)
    if group:
        yield group


class Pack:
    """Reads each part from the first copy that has it intact. Open copies outlive a merge that deletes them."""

    def __init__(self, name: PackName, paths: Iterable[str]) -> None:
        self.name = name
        self._copies: list[int] = []
        self._frames: dict[int, bytes] = {}
        self._trouble = "is damaged in every copy"
        for path in paths:
            try:
                self._copies.append(os.open(path, os.O_RDONLY | os.O_NONBLOCK))
            except OSError as error:
                self._trouble = f"cannot be read ({error.strerror})"

    def __del__(self, close: Callable[[int], None] = os.close) -> None:
        for descriptor in self._copies:
            close(descriptor)

    def _from_any_copy(self, read: Callable[[int], T]) -> T:
        for descriptor in self._copies:
            try:
                return read(descriptor)
            except (OSError, *MALFORMED):
                continue
        raise StoreDamaged(f"The pack {self.name} {self._trouble}.")

    @staticmethod
    def _section(descriptor: int, number: int) -> tuple[bytes, int]:
        """A section's content, and the offset of the first frame of objects."""
        lengths = HEADER.unpack(os.pread(descriptor, HEADER.size, 0))[3:]
        start = HEADER.size + sum(lengths[:number])
        return _read_frame(descriptor, start, lengths[number]), HEADER.size + sum(lengths)

    @property
    def size(self) -> int:
        return max((os.fstat(copy).st_size for copy in self._copies), default=0)

    def whole(self) -> bytes:
        """The file itself, checked against its name."""

        def read(descriptor: int) -> bytes:
            if not self.name.describes(data := os.pread(descriptor, os.fstat(descriptor).st_size, 0)):
                raise ValueError("the checksum differs")
            return data

        return self._from_any_copy(read)

    @property
    def store_id(self) -> str:
        return self._from_any_copy(lambda copy: str(HEADER.unpack(os.pread(copy, HEADER.size, 0))[2].hex()))

    @cached_property
    def records(self) -> list[bytes]:
        """One JSON document each, oldest first."""
        return self._from_any_copy(lambda copy: self._section(copy, RECORDS)[0].splitlines())

    def _standing(self, descriptor: int) -> list[bytes]:
        lines = self._section(descriptor, STANDING)[0].split(b"\n")
        return lines if lines[1:] else [*lines, b"[null,null]", b"[]"]  # Format 1 has only the first line.

    @cached_property
    def origin(self) -> Origin:
        def read(descriptor: int) -> Origin:
            replaces, (after, needs) = map(from_json, self._standing(descriptor)[:2])
            return Origin(list(map(str, replaces)), str(after) if after else None, str(needs) if needs else None)

        return self._from_any_copy(read)

    @cached_property
    def decisions(self) -> list[Any]:
        return self._from_any_copy(lambda copy: list(from_json(self._standing(copy)[2])))

    @cached_property
    def _index(self) -> tuple[list[int], dict[str, tuple[int, int, int, str]]]:
        def read(descriptor: int) -> tuple[list[int], dict[str, tuple[int, int, int, str]]]:
            section, start = self._section(descriptor, INDEX)
            frames = from_json(section)
            objects: dict[str, tuple[int, int, int, str]] = {}
            for number, frame in enumerate(frames):
                sizes = list(map(int, frame["sizes"]))
                offsets = accumulate(sizes[:-1], initial=0)
                places = zip([number] * len(sizes), offsets, sizes, map(str, frame["names"]), strict=True)
                objects.update(zip(map(str, frame["digests"]), places, strict=True))
            return list(accumulate((frame["length"] for frame in frames), initial=start)), objects

        return self._from_any_copy(read)

    def __contains__(self, digest: str) -> bool:
        return digest in self._index[1]

    def locations(self) -> Iterator[tuple[str, Location]]:
        return ((digest, Location(*place)) for digest, place in self._index[1].items())

    def read(self, digest: str) -> bytes:
        """An object, checked against its digest."""
        starts, objects = self._index
        number, offset, size, _ = objects[digest]
        if (frame := self._frames.pop(number, None)) is None:
            start, end = starts[number : number + 2]
            frame = self._from_any_copy(lambda copy: _read_frame(copy, start, end - start))
        self._frames = dict([*self._frames.items(), (number, frame)][-CACHED_FRAMES:])
        if digest_of(data := frame[offset : offset + size]) == digest:
            return data
        raise StoreDamaged(f"An object in the pack {self.name} does not match its digest.")

    def verify(self) -> None:
        """Decode every part, or raise StoreDamaged."""
        _ = self.records, self.origin, self.decisions
        for digest, _ in self.locations():
            self.read(digest)

    def is_readable(self) -> bool:
        try:
            self.verify()
        except StoreDamaged:
            return False
        return True


def _read_frame(descriptor: int, start: int, length: int) -> bytes:
    return decompress(os.pread(descriptor, min(length, MAX_DECOMPRESSED_BYTES), start))

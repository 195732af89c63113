"""Hashes, zstd frames and JSON, as the store writes them."""

import json
from hashlib import sha256
from typing import Any

import zstandard

from contextguard.limits import MAX_DECOMPRESSED_BYTES, MB

# Compression levels: a snapshot must be quick, a merge may take a little longer, `pack` as long as it likes.
FAST, MERGE, BEST = 1, 7, 19
EMPTY_FRAME_BYTES = 13


def digest_of(data: bytes) -> str:
    return sha256(data).hexdigest()


def _dictionary(base: bytes | None) -> zstandard.ZstdCompressionDict | None:
    return zstandard.ZstdCompressionDict(base, zstandard.DICT_TYPE_RAWCONTENT) if base else None


def compress(data: bytes, level: int = FAST, *, base: bytes | None = None) -> bytes:
    """With `base`, the frame is a patch: small if the two are alike, and unreadable without it."""
    threads = -1 if level == FAST and len(data) > 4 * MB else 0
    return zstandard.ZstdCompressor(level, _dictionary(base), write_checksum=True, threads=threads).compress(data)


def decompress(frame: bytes, *, base: bytes | None = None) -> bytes:
    """Decode one whole frame, or raise ValueError."""
    try:
        # The decoder allocates whatever size the frame claims.
        if not 0 <= (size := zstandard.frame_content_size(frame)) <= MAX_DECOMPRESSED_BYTES:
            raise ValueError("the frame's size is out of range")
        # It also believes a size of 0 without reading on, and one flipped bit can make that.
        if size == 0 and len(frame) != EMPTY_FRAME_BYTES:
            raise ValueError("the frame is not as empty as it claims")
        return zstandard.ZstdDecompressor(_dictionary(base)).decompress(frame, allow_extra_data=False)
    except zstandard.ZstdError as error:
        raise ValueError(str(error)) from error


def to_json(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()


def from_json(data: bytes) -> Any:
    """Parse JSON, or raise ValueError."""
    try:
        return json.loads(data)
    except RecursionError as error:
        raise ValueError("the JSON is nested too deeply") from error

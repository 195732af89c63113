"""What lies on a remote. Each object is encrypted, and opens with a line of JSON that says what it is called."""

import os
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any

from contextguard.errors import StoreDamaged
from contextguard.limits import MB
from contextguard.store.codec import FAST, MERGE, compress, decompress, digest_of, from_json, to_json
from contextguard.store.lineage import checksums_of
from contextguard.store.pack import Blob, Content, Pack, PackName, build_pack
from contextguard.store.remote.keys import Key
from contextguard.store.view import View, blobs_of

# The label of the pack that it holds, or for a state of the newest pack. Then a random part: no object is overwritten.
OBJECT = re.compile(r"([0-9a-f]{20})-[0-9a-f]{8}\.(pack|state)\.age")
MOST_PATCHED_BYTES = 4 * MB
# A patch is the digest of its base, then a zstd frame that has the base as its dictionary.
DIGEST_LENGTH = 64


def new_name(key: Key, pack: Pack, kind: str) -> str:
    return f"{key.label(pack.name.checksum)}-{os.urandom(4).hex()}.{kind}.age"


def seal(key: Key, path: str, facts: dict[str, Any], data: bytes = b"") -> bytes:
    return key.encrypt(to_json({"object": path} | facts) + b"\n" + data)


def unseal(key: Key, path: str, sealed: bytes) -> tuple[dict[str, Any], bytes]:
    """Raises ValueError, saying what is wrong with the object."""
    try:
        line, _, data = key.decrypt(sealed).partition(b"\n")
        facts = dict(from_json(line))
    except (ValueError, TypeError):
        raise ValueError("was changed") from None
    if facts.get("object") != path:
        raise ValueError("was swapped for another")
    return facts, data


def for_sending(view: View, place: int) -> tuple[dict[str, Any], bytes, set[str]]:
    """What to say of a pack, its bytes, and the contents in earlier packs that those rely on.

    A small pack's files and tables go as patches to their last versions, so that one changed line costs about one line.
    """
    pack = view.packs[place]
    locations = [location for _, location in pack.locations()]
    if not place or sum(location.size for location in locations) > MOST_PATCHED_BYTES:
        return {"pack": str(pack.name)}, pack.whole(), set()
    latest = _latest_versions(view.packs[:place], {location.name for location in locations})
    earlier, blobs, patches = set(latest.values()), [], []
    for blob in blobs_of([pack]):
        if base := latest.get(blob.name):
            patch = base.encode() + compress(blob.data, MERGE, base=view.read(base))
            patches.append(digest_of(patch))
            blobs.append(Blob(patches[-1], blob.name, patch))
        else:
            blobs.append(blob)
        latest[blob.name] = blob.digest
    data = build_pack(pack.store_id, Content(pack.records, blobs, pack.decisions), pack.origin, MERGE)
    return {"pack": str(pack.name), "patches": patches}, data, earlier


def _latest_versions(packs: Sequence[Pack], names: set[str]) -> dict[str, str]:
    latest: dict[str, str] = {}
    for pack in reversed(packs):
        if wanted := names - latest.keys():
            latest |= {location.name: digest for digest, location in pack.locations() if location.name in wanted}
    return latest


def unpatched(pack: Pack, patches: Collection[str], earlier: View) -> tuple[PackName, bytes]:
    """A pack that stands in for the one that was sent as patches. A file whose base is lost is left out."""
    blobs: dict[str, Blob] = {}
    for digest, name, data in blobs_of([pack]):
        with suppress(StoreDamaged):
            if digest in patches:
                base = data[:DIGEST_LENGTH].decode()
                data = decompress(data[DIGEST_LENGTH:], base=blobs[base].data if base in blobs else earlier.read(base))
                digest = digest_of(data)
            blobs[digest] = Blob(digest, name, data)
    origin = pack.origin._replace(replaces=sorted(checksums_of([pack])))
    data = build_pack(pack.store_id, Content(pack.records, blobs.values(), pack.decisions), origin, FAST)
    return pack.name._replace(checksum=digest_of(data)[:16]), data

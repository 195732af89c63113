"""Finishing a rewrite of memory files: its snapshot counts if, and only if, all of its files were replaced.

The snapshot is written first and held back. Each new file waits under a temporary name, so whether the
rewrite landed can be read off the disk afterwards, even by the run that follows a killed one.
"""

import os
from collections.abc import Mapping

from contextguard import disk
from contextguard.errors import StoreDamaged
from contextguard.store.codec import digest_of, from_json, to_json
from contextguard.store.pack import MALFORMED
from contextguard.store.store import Store
from contextguard.tracking import is_plain_path


def encode_landing(files: Mapping[str, tuple[bytes | None, bytes | None]]) -> bytes:
    """`files` gives the old and the new content of each path. None stands for no file."""
    return to_json({"type": "landing", "files": {path: list(map(_digest, pair)) for path, pair in files.items()}})


def _digest(data: bytes | None) -> str | None:
    return None if data is None else digest_of(data)


def _digest_on_disk(path: str) -> str | None:
    return digest_of(disk.read_bytes(path)) if os.path.isfile(path) else None


def settle(store: Store, root: str, *, has_failed: bool = False) -> None:
    """Release or discard any held-back snapshot. Needs the lock."""
    for pack in store.held_back():
        try:
            files = from_json(pack.records[-1])["files"]
            paths = {f"{root}/{path}": digests for path, digests in files.items() if is_plain_path(path)}
            waiting = list(filter(os.path.lexists, (disk.temporary_for(os.path.realpath(path)) for path in paths)))
            # Somebody may have tidied the temporary files away, so the files themselves are asked too.
            has_landed = not waiting and all(
                old == new or _digest_on_disk(at) != old for at, (old, new) in paths.items()
            )
        except (StoreDamaged, *MALFORMED):
            waiting, has_landed = [], False
        if has_landed and not has_failed:
            store.release(pack)
        else:
            store.discard(pack)  # First, so that its temporary files tell the same story until it is gone.
            for temporary in waiting:
                disk.remove(temporary)

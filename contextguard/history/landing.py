"""Finishing a rewrite of memory files: its snapshot counts if, and only if, all of its files were replaced.

The snapshot is written first and held back. Each new file waits under a temporary name, so whether the
rewrite landed can be read off the disk afterwards, even by the run that follows a killed one.
"""

import os
from collections.abc import Iterable

from contextguard import disk
from contextguard.errors import StoreDamaged
from contextguard.store.codec import from_json, to_json
from contextguard.store.pack import MALFORMED
from contextguard.store.store import Store
from contextguard.tracking import is_plain_path


def encode_landing(written: Iterable[str], deleted: Iterable[str]) -> bytes:
    return to_json({"type": "landing", "written": list(written), "deleted": list(deleted)})


def settle(store: Store, root: str) -> None:
    """Release or discard any held-back snapshot. Needs the lock."""
    for pack in store.held_back():
        try:
            record = from_json(pack.records[-1])
            targets = [os.path.realpath(f"{root}/{path}") for path in record["written"] if is_plain_path(path)]
            waiting = list(filter(os.path.lexists, map(disk.temporary_for, targets)))
            has_landed = not waiting and not any(os.path.lexists(f"{root}/{path}") for path in record["deleted"])
        except (StoreDamaged, *MALFORMED):
            waiting, has_landed = [], False
        if has_landed:
            store.release(pack)
        else:
            store.discard(pack)  # First: without its temporary files, the rewrite would look as if it had landed.
            for temporary in waiting:
                disk.remove(temporary)

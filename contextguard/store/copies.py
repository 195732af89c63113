"""One copy of a store (the store itself, or a mirror): its fixed files, and bringing it up to date."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress

from contextguard import disk
from contextguard.errors import NewerFormat, StoreDamaged, disk_errors
from contextguard.store.codec import compress, decompress, from_json, to_json
from contextguard.store.pack import MALFORMED, PackName
from contextguard.store.view import PACKS, View, pack_path, packs_in

FORMAT = 2
MARKER = "format.json.zst"
STORE_ID = re.compile("[0-9a-f]{16}")


def new_store_id() -> str:
    return os.urandom(8).hex()


def fixed_files(store_id: str) -> dict[str, bytes]:
    return {".gitignore": b"*\n", MARKER: compress(to_json({"format": FORMAT, "id": store_id}))}


def _marker(copy: str) -> tuple[str | None, int | None]:
    try:
        marker = from_json(decompress(disk.read_bytes(os.path.join(copy, MARKER))))
        if marker["format"] > FORMAT:
            raise NewerFormat(
                f"The store in {copy} has format {marker['format']}, and this ctxguard reads up to {FORMAT}. "
                "Nothing was changed.",
                hint="Upgrade ctxguard.",
            )
        return marker["id"] if STORE_ID.fullmatch(marker["id"]) else None, marker["format"]
    except (OSError, *MALFORMED):
        return None, None


def read_marker(copy: str) -> str | None:
    """The store's id, or None if the marker is missing or damaged."""
    return _marker(copy)[0]


def id_in_packs(copy: str) -> str | None:
    """Every pack repeats the store's id, so a damaged marker loses nothing."""
    for pack in View([copy]).packs:
        try:
            return pack.store_id
        except StoreDamaged:
            continue
    return None


def prepare(copy: str, store_id: str) -> None:
    """Create whatever a copy lacks to take packs. A copy of format 1 needs only a new marker, to keep 0.1.0 out."""
    present = set(disk.list_folder(copy))
    if _marker(copy)[1] == 1:
        present.discard(MARKER)
    if {PACKS, MARKER, ".gitignore"}.issubset(present):
        return
    disk.make_folder(copy, 0o700)
    with suppress(PermissionError):  # Another program may have made the folder. Some disks have no modes.
        os.chmod(copy, 0o700)
    for name, data in fixed_files(store_id).items():
        if name not in present:
            disk.write_durably(os.path.join(copy, name), data)
    disk.make_folder(os.path.join(copy, PACKS), 0o700)


def erase(mirror: str) -> None:
    import shutil

    with disk_errors("erase the old mirror"):
        # Newest first, so that what an interruption leaves is a shorter history and not a damaged one.
        for name in sorted(packs_in(mirror), reverse=True):
            disk.remove(pack_path(mirror, name))
        shutil.rmtree(mirror)


def intact_bytes(name: PackName, copies: Sequence[str]) -> bytes | None:
    for copy in copies:
        try:
            if name.describes(data := disk.read_bytes(pack_path(copy, name))):
                return data
        except OSError:
            continue
    return None


def catch_up(copy: str, view: View) -> None:
    """Give a copy the packs it lacks, then delete the ones they replace. Needs the lock."""
    live = [pack.name for pack in view.packs]
    for name in live:
        if name not in view.held[copy] and (data := intact_bytes(name, view.copies)):
            disk.write_durably(pack_path(copy, name), data)
    if replaced := view.held[copy] & view.replaced_by.keys():
        # An old pack goes only once this very copy is seen to hold its successor intact.
        for successor in live:
            covered = [name for name in replaced if successor.first <= name.first <= successor.last]
            if covered and intact_bytes(successor, [copy]):
                for name in covered:
                    disk.remove(pack_path(copy, name))
        disk.sync_folder(os.path.join(copy, PACKS))
    disk.remove_temporaries(os.path.join(copy, PACKS))

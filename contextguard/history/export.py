"""Writing an export to a file, which must never take the place of memory or history."""

import os
from contextlib import suppress
from functools import partial
from typing import Any

from contextguard.errors import UnsafeWrite, disk_errors
from contextguard.history.repository import Repository
from contextguard.store.codec import to_json
from contextguard.tracking import STORE_PATH


def write_export(repository: Repository, document: dict[str, Any], output: str) -> None:
    if _is_in_store(repository, output) or _is_memory(repository, output):
        raise UnsafeWrite(
            f"{output} is a memory file or lies in a store, so no export may go there. Nothing was written.",
            hint="Name another file, such as snapshot.json. `rollback` is what puts memory files back.",
        )
    # No rename over the path, which may be a pipe or a device. A new file is as private as the store.
    with disk_errors(f"write {output}"), open(output, "wb", opener=partial(os.open, mode=0o600)) as file:
        file.write(to_json(document) + b"\n")


def _is_in_store(repository: Repository, output: str) -> bool:
    store, real = repository.store, os.path.realpath(output)
    copies = [*store.copies(former=True), *store.view().copies, *store.mirror.orphans(store.identify())]
    return os.path.basename(STORE_PATH) in real.lower().split("/") or any(
        real.startswith(os.path.realpath(copy) + "/") for copy in copies
    )


def _is_memory(repository: Repository, output: str) -> bool:
    root, (folder, name) = repository.root, os.path.split(output)
    spellings = (os.path.abspath(output), os.path.join(os.path.realpath(folder), name), os.path.realpath(output))
    if any(repository.tracker.tracks(os.path.relpath(each, root)) for each in spellings):
        return True
    if os.path.isfile(output):  # It may be what a memory file links to.
        scan = repository.present().scan
        for path in scan.table.keys() | scan.unreadable.keys():
            with suppress(OSError):
                if os.path.samefile(output, f"{root}/{path}"):
                    return True
    return False

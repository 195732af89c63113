"""Opening snapshots that come from elsewhere, none of which is trusted."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from contextguard.errors import BadInput
from contextguard.history.check import unreadable_files
from contextguard.history.document import NotASnapshot, read_document
from contextguard.history.rebuild import Version
from contextguard.history.records import SNAPSHOT_ID, Snapshot, id_order, timestamp_of
from contextguard.history.repository import Repository
from contextguard.history.timeline import Timeline
from contextguard.limits import MAX_FILES, MAX_PATH_BYTES
from contextguard.store.copies import MARKER, read_marker
from contextguard.store.pack import Pack
from contextguard.store.place import own_store
from contextguard.store.view import View, packs_in
from contextguard.tracking import is_plain_path

DOCUMENT_NAME = r"(?i)[^.].*\.json(\.(gz|gzip|zst|zstd))?"


class Source(NamedTuple):
    versions: Callable[[], Iterator[Version]]
    read: Callable[[str], bytes]
    # What had to be left out.
    damaged: tuple[str, ...] = ()
    # For a store: its packs, and where it is.
    packs: Sequence[Pack] = ()
    folder: str | None = None


def open_store(folder: str) -> list[Source]:
    """Its history, and then each other side of it if it has forked."""
    read_marker(folder)  # Refuses a newer format.
    view = View([folder])
    return [_open_packs(view, view.packs)._replace(folder=os.path.abspath(folder)), *open_forks(view)]


def open_forks(view: View) -> list[Source]:
    """Where a sync tool has deleted the packs that a side began from, ours stand in for them."""
    return [_open_packs(view, side, view.packs if side[0].name.first > 1 else []) for side in view.forks]


def _open_packs(view: View, packs: list[Pack], base: Sequence[Pack] = ()) -> Source:
    timeline = Timeline(view.of([*base, *packs]))
    broken = unreadable_files(timeline)
    snapshots = Timeline(view.of(packs)).oldest_first() if base else timeline.oldest_first()
    readable = [snapshot for snapshot in snapshots if snapshot.id not in broken]
    return Source(
        lambda: ((snapshot, table) for snapshot, table, _ in timeline.steps(readable)),
        timeline.view.read,
        (*(snapshot.id for snapshot in snapshots if snapshot.id in broken), *map(str, timeline.damage)),
        packs,
    )


def open_source(repository: Repository, path: str) -> list[Source]:
    """A document, a folder of documents, a store, a workspace, or the folder that a mirror is in."""
    if not os.path.isdir(path):
        return [_open_documents(repository, [path])]
    if os.path.isdir(store := own_store(os.path.realpath(path))):
        path = store
    names = sorted(os.listdir(path))
    documents = [os.path.join(path, name) for name in names if re.fullmatch(DOCUMENT_NAME, name) and name != MARKER]
    # Context Guardian keeps its documents in the very folder that is now our store.
    is_own = os.path.realpath(path) == os.path.realpath(repository.store.folder)
    if documents and (is_own or not packs_in(path)):
        return [_open_documents(repository, documents)]
    stores = [path] if packs_in(path) else list(filter(packs_in, (os.path.join(path, name) for name in names)))
    if not stores:
        raise BadInput(f"{path} holds no store and no snapshot documents. Nothing was imported.")
    if stores[1:]:
        raise BadInput(f"{path} holds {len(stores)} stores. Nothing was imported.", hint=f"Name one, like {stores[0]}")
    return open_store(stores[0])


def _open_documents(repository: Repository, paths: list[str]) -> Source:
    contents: dict[str, bytes] = {}
    present = repository.present().table
    versions, others = [], []
    for path in paths:
        try:
            versions.append(read_document(path, contents, present))
        except NotASnapshot as error:
            others.append((path, error))
    for path, reason in others:
        if not versions:
            raise reason
        repository.notify(f"Skipped {path}, which is not a snapshot document.")
    versions.sort(key=lambda version: id_order(version[0].id))
    return Source(lambda: iter(versions), contents.__getitem__)


def vet(source: Source) -> None:
    """Refuse what could not have come from a real workspace, before any of it is stored."""
    seen: set[str] = set()
    for snapshot, table in source.versions():
        if not _is_well_dated(snapshot):
            raise BadInput(f"Snapshot {snapshot.id!r} has a malformed id or time. Nothing was imported.")
        if len(table) > MAX_FILES:
            raise BadInput(f"Snapshot {snapshot.id} is past the limit of {MAX_FILES:,} files. Nothing was imported.")
        for path in sorted(table.keys() - seen):
            if not is_plain_path(path):
                raise BadInput(f"A snapshot names {path!r}, which is outside the memory. Nothing was imported.")
            if not fits_on_disk(path) or any(path[: slash.start()] in table for slash in re.finditer("/", path)):
                raise BadInput(f"A snapshot names {path[:200]!r}, which cannot be a file. Nothing was imported.")
        seen.update(table)


def _is_well_dated(snapshot: Snapshot) -> bool:
    try:
        timestamp = timestamp_of(datetime.fromisoformat(snapshot.timestamp))
    except (ValueError, OverflowError):
        return False
    return timestamp == snapshot.timestamp and bool(re.fullmatch(SNAPSHOT_ID, snapshot.id))


def fits_on_disk(path: str) -> bool:
    try:
        encoded = os.fsencode(path)
    except UnicodeError:
        return False
    return len(encoded) <= MAX_PATH_BYTES and max(map(len, encoded.split(b"/"))) <= 255

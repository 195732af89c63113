"""Taking in snapshots from elsewhere: `import`, and `recover` from the mirror of a lost store."""

import heapq
import os
import re
import shutil
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, compress, islice, takewhile
from typing import NamedTuple

from contextguard import disk
from contextguard.errors import BadInput, StoreDamaged, disk_errors
from contextguard.history.check import unreadable_files
from contextguard.history.document import read_document
from contextguard.history.rebuild import Version, rebuild, versions_of
from contextguard.history.records import id_order, unused_id
from contextguard.history.repository import Repository
from contextguard.history.timeline import Timeline
from contextguard.limits import MAX_FILES
from contextguard.store.copies import read_marker
from contextguard.store.view import View, packs_in
from contextguard.tracking import STORE_PATH, is_plain_path

SNAPSHOT_ID = r"[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{6}(-[0-9]{1,9})?"


class Absorbed(NamedTuple):
    added: tuple[str, ...]
    already_here: int
    # Old id to new id, where two snapshots had the same one.
    renamed: dict[str, str]
    # Snapshots left out because the source is damaged.
    damaged: tuple[str, ...]


class Source(NamedTuple):
    versions: Callable[[], Iterator[Version]]
    read: Callable[[str], bytes]
    damaged: tuple[str, ...] = ()


def _open_store(folder: str) -> Source:
    read_marker(folder)  # Refuses a newer format.
    timeline = Timeline(View([folder]))
    broken = unreadable_files(timeline)
    readable = [snapshot for snapshot in timeline.oldest_first() if snapshot.id not in broken]
    return Source(
        lambda: ((snapshot, table) for snapshot, table, _ in timeline.steps(readable)),
        timeline.view.read,
        (*broken, *map(str, timeline.damage)),
    )


def _open_source(path: str) -> Source:
    paths = [path]
    if os.path.isdir(path):
        children = [os.path.join(path, name) for name in sorted(os.listdir(path))]
        nearby = (path, os.path.join(path, STORE_PATH))
        paths = [child for child in children if re.search(r"(?i)\.json(\.(gz|gzip|zst|zstd))?$", child)]
        paths = [child for child in paths if os.path.basename(child) != "format.json.zst"]
        stores = [folder for folder in nearby if packs_in(folder)] or list(filter(packs_in, children))
        if len(stores) == 1 and not paths:
            return _open_store(stores[0])
        if not paths:
            raise BadInput(f"{path} holds {len(stores)} stores and no snapshot documents.", hint="Name one of either.")
    contents: dict[str, bytes] = {}
    versions = sorted((read_document(each, contents) for each in paths), key=lambda version: id_order(version[0].id))
    return Source(lambda: iter(versions), contents.__getitem__)


def import_snapshots(repository: Repository, path: str) -> Absorbed:
    """Imported snapshots go before the workspace's own, so `latest` stays what it was."""
    with disk_errors(f"read {path}", "Nothing was imported."):
        source = _open_source(path)
    return _absorb(repository, source, is_import=True)


def recover(repository: Repository) -> Absorbed:
    """Merge each lost store's mirror with whatever was saved since. The older snapshots keep their ids."""
    total = Absorbed((), 0, {}, ())
    for orphan in reversed(_orphans(repository)):
        with disk_errors("create the workspace"):
            disk.make_folder(repository.root)
        result = _absorb(repository, _open_store(orphan), is_import=False)
        total = Absorbed(
            result.added + total.added,
            result.already_here + total.already_here,
            total.renamed | result.renamed,
            result.damaged + total.damaged,
        )
        view = repository.store.view()
        is_mirrored = all(pack.name in view.held[copy] for pack in view.packs for copy in view.copies)
        if is_mirrored and not result.damaged:
            _erase(orphan)
    return total


def discard_lost_history(repository: Repository) -> tuple[str, ...]:
    orphans = tuple(_orphans(repository))
    for orphan in orphans:
        _erase(orphan)
    return orphans


def _orphans(repository: Repository) -> list[str]:
    return repository.store.mirror.orphans(repository.store.identify())


def _erase(folder: str) -> None:
    with disk_errors("erase the old mirror"):
        shutil.rmtree(folder)


def _vet(source: Source) -> None:
    seen: set[str] = set()
    for snapshot, table in source.versions():
        if escaping := [path for path in table.keys() - seen if not _is_usable(path)]:
            raise BadInput(f"A snapshot names {escaping[0]!r}, which is outside the memory. Nothing was imported.")
        if not re.fullmatch(SNAPSHOT_ID, snapshot.id):
            raise BadInput(f"{snapshot.id!r} is not a snapshot id. Nothing was imported.")
        if len(table) > MAX_FILES:
            raise BadInput(f"Snapshot {snapshot.id} is past the limit of {MAX_FILES:,} files. Nothing was imported.")
        seen.update(table)


def _is_usable(path: str) -> bool:
    try:
        return is_plain_path(path) and max(map(len, os.fsencode(path).split(b"/"))) <= 255
    except UnicodeError:
        return False


def _identities(versions: Iterable[Version]) -> list[tuple[str, int]]:
    """Each snapshot's id, and a hash of its time and contents, which a change of id leaves as it is."""
    return [
        (snapshot.id, hash((snapshot.timestamp, frozenset((path, entry.digest) for path, entry in table.items()))))
        for snapshot, table in versions
    ]


def _absorb(repository: Repository, source: Source, *, is_import: bool) -> Absorbed:
    _vet(source)
    with repository.locked():
        timeline = repository.timeline()
        own, foreign = _identities(versions_of(timeline)), _identities(source.versions())
        unmatched = Counter(content for _, content in own)
        is_new = []
        for _, content in foreign:
            unmatched[content] -= 1
            is_new.append(unmatched[content] < 0)
        own_ids = [snapshot_id for snapshot_id, _ in own]
        new_ids = [snapshot_id for snapshot_id, _ in compress(foreign, is_new)]
        renamed = _make_unique(own_ids, new_ids) if is_import else _make_unique(new_ids, own_ids)
        ours = _with_ids(versions_of(timeline), own_ids)
        theirs = _with_ids(compress(source.versions(), is_new), new_ids)
        if is_import:
            earlier = len(list(takewhile(lambda snapshot: snapshot.reason == "import", timeline.oldest_first())))
            marked = ((snapshot._replace(reason="import"), table) for snapshot, table in theirs)
            theirs = heapq.merge(islice(ours, earlier), marked, key=lambda version: id_order(version[0].id))

        def read(digest: str) -> bytes:
            try:
                return timeline.view.read(digest)
            except StoreDamaged:
                return source.read(digest)

        if new_ids:
            rebuild(repository, "import" if is_import else "recover", chain(theirs, ours), read)
        else:
            repository.store.sync()
    return Absorbed(tuple(new_ids), len(foreign) - len(new_ids), renamed, source.damaged)


def _make_unique(first: list[str], second: list[str]) -> dict[str, str]:
    """Change repeated ids in place, sparing their first use."""
    taken, seen, renamed = {*first, *second}, set(), {}
    for ids in (first, second):
        for place, snapshot_id in enumerate(ids):
            if snapshot_id in seen:
                ids[place] = renamed[snapshot_id] = unused_id(id_order(snapshot_id)[0], taken)
                taken.add(ids[place])
            seen.add(snapshot_id)
    return renamed


def _with_ids(versions: Iterable[Version], ids: list[str]) -> Iterator[Version]:
    now_called: dict[str | None, str] = {}
    for (snapshot, table), new_id in zip(versions, ids, strict=True):
        now_called[snapshot.id] = new_id
        yield snapshot._replace(id=new_id, undo=now_called.get(snapshot.undo)), table

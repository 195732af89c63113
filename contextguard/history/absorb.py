"""Taking in snapshots from elsewhere: `import`, and `recover` from the mirror of a lost store."""

import heapq
import shutil
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, compress, islice, takewhile
from typing import NamedTuple

from contextguard import disk
from contextguard.errors import StoreDamaged, disk_errors
from contextguard.history.rebuild import Version, rebuild, versions_of
from contextguard.history.records import Snapshot, id_order, unused_id
from contextguard.history.repository import Repository
from contextguard.history.sources import Source, open_source, open_store, vet
from contextguard.store.view import pack_path, packs_in


class Absorbed(NamedTuple):
    added: tuple[str, ...]
    already_here: int
    # Old id to new id, where two snapshots had the same one.
    renamed: dict[str, str]
    # Snapshots left out because the source is damaged.
    damaged: tuple[str, ...]
    # Tags that came for snapshots that were already here.
    tags: tuple[str, ...] = ()


def import_snapshots(repository: Repository, path: str) -> Absorbed:
    """Imported snapshots go before the workspace's own, so `latest` stays what it was."""
    repository.require_folder()
    with disk_errors(f"read {path}", "Nothing was imported."):
        source = open_source(repository, path)
    return absorb(repository, source, is_import=True)


def recover(repository: Repository) -> Absorbed:
    """Merge each lost store's mirror with whatever was saved since. The older snapshots keep their ids."""
    total = Absorbed((), 0, {}, ())
    for orphan in reversed(_orphans(repository)):
        with disk_errors("create the workspace"):
            disk.make_folder(repository.root)
        result = absorb(repository, open_store(orphan), is_import=False)
        total = Absorbed(
            result.added + total.added,
            result.already_here + total.already_here,
            total.renamed | result.renamed,
            result.damaged + total.damaged,
        )
        view = repository.store.view()
        if all(map(view.is_complete, view.copies)) and not result.damaged:
            _erase(orphan)
    repository.require_folder()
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
        # Newest first, so that what an interruption leaves is a shorter history and not a damaged one.
        for name in sorted(packs_in(folder), reverse=True):
            disk.remove(pack_path(folder, name))
        shutil.rmtree(folder)


def _identities(versions: Iterable[Version], *, is_import: bool) -> list[tuple[Snapshot, int]]:
    """Each snapshot, and a hash that is equal for two copies of one snapshot.

    An import may have been given a new id before. What is recovered keeps its id, and must not lose a tag.
    """
    identities = []
    for snapshot, table in versions:
        contents = frozenset((path, entry.digest) for path, entry in table.items())
        names = None if is_import else (snapshot.id, snapshot.tags)
        identities.append((snapshot, hash((snapshot.timestamp, contents, names))))
    return identities


def _missing_tags(own: list[tuple[Snapshot, int]], known: Iterable[tuple[Snapshot, int]]) -> dict[str, list[str]]:
    """By our own ids, the tags that only the other copies of our snapshots have."""
    twins, missing = defaultdict[int, list[Snapshot]](list), defaultdict[str, list[str]](list)
    for snapshot, content in own:
        twins[content].append(snapshot)
    for snapshot, content in known:
        twin = next((each for each in twins[content] if each.id == snapshot.id), twins[content][-1])
        held = {tag for each in twins[content] for tag in (*each.tags, *missing[each.id])}
        missing[twin.id] += [tag for tag in snapshot.tags if tag not in held]
    return missing


def _as_imported(snapshot: Snapshot) -> Snapshot:
    """The result of a rollback or dream keeps its reason, which says that what it removed was meant."""
    return snapshot._replace(reason=snapshot.reason if snapshot.undo else "import", scope=None)


def absorb(repository: Repository, source: Source, *, is_import: bool) -> Absorbed:
    """The source is streamed: one file table and one frame of contents are held at a time."""
    vet(source)
    with repository.locked():
        timeline = repository.timeline()
        own, foreign = (_identities(each, is_import=is_import) for each in (versions_of(timeline), source.versions()))
        unmatched = Counter(content for _, content in own)
        is_new = []
        for _, content in foreign:
            unmatched[content] -= 1
            is_new.append(unmatched[content] < 0)
        own_ids = [snapshot.id for snapshot, _ in own]
        new_ids = [snapshot.id for snapshot, _ in compress(foreign, is_new)]
        missing = _missing_tags(own, compress(foreign, (not each for each in is_new)))
        tags = tuple(dict.fromkeys(chain(*missing.values())))
        renamed = _make_unique(own_ids, new_ids) if is_import else _make_unique(new_ids, own_ids)
        tagged = ((it._replace(tags=(*it.tags, *missing.get(it.id, ()))), table) for it, table in versions_of(timeline))
        ours = _with_ids(tagged, own_ids)
        theirs = _with_ids(compress(source.versions(), is_new), new_ids)
        if is_import:
            earlier = len(list(takewhile(lambda snapshot: snapshot == _as_imported(snapshot), timeline.oldest_first())))
            marked = ((_as_imported(snapshot), table) for snapshot, table in theirs)
            theirs = heapq.merge(islice(ours, earlier), marked, key=lambda version: id_order(version[0].id))

        def read(digest: str) -> bytes:
            try:
                return timeline.view.read(digest)
            except StoreDamaged:
                return source.read(digest)

        if new_ids or tags:
            rebuild(repository, "import" if is_import else "recover", chain(theirs, ours), read)
        else:
            repository.store.sync()
    return Absorbed(tuple(new_ids), len(foreign) - len(new_ids), renamed, source.damaged, tags)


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

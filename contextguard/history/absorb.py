"""Joining another history to the workspace's own, for `import` and `recover`."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate, chain, islice, takewhile
from typing import NamedTuple

from contextguard.errors import StoreDamaged, disk_errors
from contextguard.history.decisions import Decision, decisions_in
from contextguard.history.folders import close_folders
from contextguard.history.rebuild import Version, rebuild, versions_of
from contextguard.history.records import Snapshot, id_order, unused_id
from contextguard.history.repository import Repository
from contextguard.history.sources import Source, open_source, vet
from contextguard.history.timeline import Timeline
from contextguard.store.lineage import checksums_of


class Absorbed(NamedTuple):
    added: tuple[str, ...]
    already_here: int
    # Old id to new id, where two snapshots had the same one.
    renamed: dict[str, str]
    # Snapshots left out because the source is damaged.
    damaged: tuple[str, ...]
    # Tags that came for snapshots that were already here.
    tags: tuple[str, ...] = ()


class Seen(NamedTuple):
    snapshot: Snapshot
    # Equal for two copies of one snapshot.
    content: int


def import_snapshots(repository: Repository, path: str) -> Absorbed:
    """Imported snapshots go before the workspace's own, so `latest` stays what it was."""
    repository.require_folder()
    with disk_errors(f"read {path}", "Nothing was imported."):
        sources = open_source(repository, path)
    result = combined(absorb(repository, source, is_import=True) for source in sources)
    with repository.locked():
        repository.store.mirror.remember_imported(sources[0].folder)
    return result


def combined(results: Iterable[Absorbed]) -> Absorbed:
    """Of sources that were taken in newest first."""
    total = Absorbed((), 0, {}, ())
    for result in results:
        total = Absorbed(
            result.added + total.added,
            result.already_here + total.already_here,
            total.renamed | result.renamed,
            result.damaged + total.damaged,
            result.tags + total.tags,
        )
    return total


def absorb(repository: Repository, source: Source, *, is_import: bool) -> Absorbed:
    """The source is streamed: one file table and one frame of contents are held at a time.

    Where two snapshots have one id, an import takes a new one, and what is recovered keeps its own.
    """
    vet(source)
    with repository.locked():
        timeline = repository.timeline()
        lineage, foreign_lineage = checksums_of(timeline.view.packs), checksums_of(source.packs)
        is_kin = not is_import and not lineage.isdisjoint(foreign_lineage)
        own, foreign = _survey(versions_of(timeline)), _survey(source.versions())
        twins = _find_twins(own, foreign, is_import=is_import, is_kin=is_kin)
        own_ids = [each.snapshot.id for each in own]
        new_ids = [each.snapshot.id for each, twin in zip(foreign, twins, strict=True) if twin is None]
        renamed = _make_unique(own_ids, new_ids) if is_import else _make_unique(new_ids, own_ids)
        unused = iter(new_ids)
        foreign_ids = [next(unused) if twin is None else own_ids[twin] for twin in twins]
        missing = _missing_tags(own, foreign, twins)
        ours: Iterator[Version] = (
            (snapshot._replace(tags=(*snapshot.tags, *missing.get(place, ()))), table)
            for place, (snapshot, table) in enumerate(_with_ids(versions_of(timeline), own_ids))
        )
        renumbered = zip(_with_ids(source.versions(), foreign_ids), twins, strict=True)
        theirs = (version for version, twin in renumbered if twin is None)
        if is_import:
            joined = _after_earlier_imports(timeline, ours, theirs)
        else:
            joined = _where_they_parted(ours, theirs, twins) if is_kin else chain(theirs, ours)
        own_decisions = _following(decisions_in(timeline.view.packs), own, own_ids)
        decisions = _following(decisions_in(source.packs), foreign, foreign_ids) | own_decisions
        absorbed = () if is_import or source.damaged or foreign_lineage <= lineage else source.packs

        def read(digest: str) -> bytes:
            try:
                return timeline.view.read(digest)
            except StoreDamaged:
                return source.read(digest)

        if new_ids or missing or absorbed or decisions != own_decisions:
            action = "import" if is_import else "recover"
            rebuild(repository, action, joined, read, decisions=decisions.values(), absorbed=absorbed)
        else:
            repository.store.sync()
        if new_ids and not is_import:
            close_folders(repository, repository.timeline().head, [".", "memory"])
    tags = tuple(dict.fromkeys(chain(*missing.values())))
    return Absorbed(tuple(new_ids), len(foreign) - len(new_ids), renamed, source.damaged, tags)


def _survey(versions: Iterable[Version]) -> list[Seen]:
    return [
        Seen(snapshot, hash((snapshot.timestamp, frozenset((path, entry.digest) for path, entry in table.items()))))
        for snapshot, table in versions
    ]


def _find_twins(own: list[Seen], foreign: list[Seen], *, is_import: bool, is_kin: bool) -> list[int | None]:
    """For each foreign snapshot, the place of our copy of it. An earlier join may have given that another id."""
    free, own_ids = defaultdict[int, list[int]](list), {each.snapshot.id for each in own}
    for place, each in enumerate(own):
        free[each.content].append(place)

    def is_same(one: Snapshot, other: Snapshot) -> bool:
        # A store that began afresh can take the same snapshot again in the same second, under another tag.
        return one.id == other.id and (is_import or is_kin or one.tags == other.tags)

    twins: list[int | None] = []
    for snapshot, content in foreign:
        twins.append(next((place for place in free[content] if is_same(own[place].snapshot, snapshot)), None))
        free[content] = [place for place in free[content] if place != twins[-1]]
    for place, (snapshot, content) in enumerate(foreign):
        if twins[place] is None and free[content] and (is_import or (is_kin and snapshot.id in own_ids)):
            twins[place] = free[content].pop(0)
    return twins


def _missing_tags(own: list[Seen], foreign: list[Seen], twins: list[int | None]) -> dict[int, list[str]]:
    """By the place of our snapshot, the tags that only its other copy has."""
    held = {(content, tag) for snapshot, content in own for tag in snapshot.tags}
    pairs = ((twin, each) for each, twin in zip(foreign, twins, strict=True) if twin is not None)
    missing = {twin: [tag for tag in it.snapshot.tags if (it.content, tag) not in held] for twin, it in pairs}
    return {twin: tags for twin, tags in missing.items() if tags}


def _following(decisions: list[Decision], seen: list[Seen], ids: list[str]) -> dict[object, Decision]:
    """The decisions, under the ids that their snapshots have now."""
    now_called: dict[str | None, str | None] = {None: None}
    now_called |= {each.snapshot.id: new for each, new in zip(seen, ids, strict=True)}
    moved = (it._replace(snapshot=now_called[it.snapshot]) for it in decisions if it.snapshot in now_called)
    return {decision[:3]: decision for decision in moved}


def _as_imported(snapshot: Snapshot) -> Snapshot:
    """The result of a rollback or dream keeps its reason, which says that what it removed was meant."""
    return snapshot._replace(reason=snapshot.reason if snapshot.undo else "import", scope=None)


def _after_earlier_imports(timeline: Timeline, ours: Iterator[Version], theirs: Iterator[Version]) -> Iterator[Version]:
    earlier = len(list(takewhile(lambda snapshot: snapshot == _as_imported(snapshot), timeline.oldest_first())))
    marked = ((_as_imported(snapshot), table) for snapshot, table in theirs)
    yield from heapq.merge(islice(ours, earlier), marked, key=lambda version: id_order(version[0].id))
    yield from ours


def _where_they_parted(
    ours: Iterator[Version], theirs: Iterator[Version], twins: list[int | None]
) -> Iterator[Version]:
    """Each snapshot of the other side goes right after the last one before it that both sides have."""
    given = 0
    for twin, shared in zip(twins, accumulate((0 if it is None else it + 1 for it in twins), max), strict=True):
        if twin is None:
            yield from islice(ours, shared - given)
            yield next(theirs)
            given = shared
    yield from ours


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

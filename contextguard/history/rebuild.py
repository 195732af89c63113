"""Writing a history afresh as one pack. Redacting, importing and recovering all end here."""

from collections.abc import Callable, Iterable, Sequence

from contextguard.history.decisions import Decision, decisions_in
from contextguard.history.records import Parent, Snapshot, encode_snapshot, following
from contextguard.history.refs import resolve
from contextguard.history.repository import Repository
from contextguard.history.table import Table
from contextguard.history.timeline import Timeline
from contextguard.store.codec import BEST, MERGE
from contextguard.store.pack import Blob, Content, Pack
from contextguard.store.verify import require_intact

Version = tuple[Snapshot, Table]


def versions_of(timeline: Timeline) -> Iterable[Version]:
    snapshots = timeline.oldest_first()
    timeline.require_whole()
    return ((snapshot, table) for snapshot, table, _ in timeline.steps(snapshots))


def rebuild(
    repository: Repository,
    action: str,
    versions: Iterable[Version],
    read: Callable[[str], bytes],
    *,
    decisions: Iterable[Decision] | None = None,
    absorbed: Sequence[Pack] = (),
    level: int = MERGE,
) -> None:
    """Replace the store's content with these versions, oldest first, in one atomic step. Needs the lock.

    The store's own decisions stay, unless others are given.
    """
    view = repository.store.view()
    require_intact(view, action)
    records, tables, ids = [], {}, set()
    names: dict[str, str] = {}
    parent: Parent | None = None
    for snapshot, table in versions:
        old = parent.table if parent else {}
        parent, record, blobs = encode_snapshot(following(parent and parent.snapshot, snapshot), table, parent)
        records.append(record)
        ids.add(snapshot.id)
        tables.update({blob.digest: blob for blob in blobs})
        for path, entry in table.items():
            if old.get(path) is not entry:
                names.setdefault(entry.digest, path)
        if snapshot.state:
            names.setdefault(snapshot.state, "")

    def contents() -> Iterable[Blob]:
        yield from tables.values()
        for digest, name in sorted(names.items(), key=lambda item: item[1]):
            yield Blob(digest, name, read(digest))

    decisions = decisions_in(view.packs) if decisions is None else decisions
    kept = [each for each in decisions if each.snapshot is None or each.snapshot in ids]
    repository.store.replace_all(view, Content(records, contents(), kept), level, absorbed)


def pack_fully(repository: Repository) -> tuple[int, int]:
    """Returns the bytes in packs before and after."""
    resolve(repository.timeline(), "latest")
    with repository.locked():
        timeline = repository.timeline()
        before = repository.store.packed_bytes()
        rebuild(repository, "pack", versions_of(timeline), timeline.view.read, level=BEST)
        return before, repository.store.packed_bytes()

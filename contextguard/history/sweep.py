"""Taking pruned snapshots off the disk, by rewriting only the packs that hold something of them."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from contextguard.history.decisions import decisions_in
from contextguard.history.records import MOST_CHANGES, Snapshot, encode_amendment, encode_table
from contextguard.history.repository import Repository
from contextguard.history.table import changes_between
from contextguard.history.timeline import Timeline
from contextguard.store.codec import from_json, to_json
from contextguard.store.pack import Blob, Content, Pack
from contextguard.store.verify import require_intact
from contextguard.store.view import blobs_of

# A sweep that can wait takes the packs that are this much waste, once they make up this much of the store.
WASTEFUL_SHARE, WORTHWHILE_SHARE, WORTHWHILE_BYTES = 1 / 3, 1 / 4, 64_000


def sweep(repository: Repository, *, can_wait: bool) -> None:
    """Each step leaves a whole history, so a sweep that is cut short is only unfinished. Needs the lock."""
    store, timeline = repository.store, repository.timeline()
    needed = _needed_objects(timeline)
    waste = {pack.name: _waste_in(pack, timeline, needed) for pack in timeline.view.packs}
    chosen = {name for name, share in waste.items() if share > (WASTEFUL_SHARE if can_wait else 0)}
    freed = sum(waste[pack.name] * pack.size for pack in timeline.view.packs if pack.name in chosen)
    if not chosen or (can_wait and freed < max(WORTHWHILE_BYTES, store.packed_bytes() * WORTHWHILE_SHARE)):
        store.sync()  # An interrupted sweep may have left packs to delete.
        return
    require_intact(timeline.view, "prune")
    amendments, tables = _off_pruned_parents(timeline)
    if amendments:
        store.append(timeline.view, amendments, tables)
        timeline, needed = repository.timeline(), needed | {table.digest for table in tables}
    # That write may have set off a merge, so the packs are found again by their range.
    packs = [
        pack for pack in timeline.view.packs if any(pack.name.first <= it.first <= pack.name.last for it in chosen)
    ]
    store.sweep(timeline.view, ((pack, _leftover(pack, timeline, needed)) for pack in packs))


def _needed_objects(timeline: Timeline) -> set[str]:
    needed, records = set[str | None](), timeline.records()
    for snapshot, _, changes in timeline.steps(timeline.oldest_first()):
        needed.update([snapshot.state, records[snapshot.id].get("table")])
        needed.update(entry.digest for entry in changes.values() if entry)
    return set(filter(None, needed))


def _is_kept(timeline: Timeline, snapshot_id: str) -> bool:
    record = timeline.records().get(snapshot_id)
    return record is not None and not record.get("pruned")


def _waste_in(pack: Pack, timeline: Timeline, needed: set[str]) -> float:
    """The share of a pack, before compression, that only pruned snapshots have a use for."""
    parts = [(location.size + len(digest), digest not in needed) for digest, location in pack.locations()]
    for line in pack.records:
        record = from_json(line)
        names = [record[key] for key in ("id", "parent") if key in record and record["type"] == "snapshot"]
        parts.append((len(line), not all(_is_kept(timeline, name) for name in names)))
    return sum(size for size, is_waste in parts if is_waste) / (sum(size for size, _ in parts) or 1)


def _off_pruned_parents(timeline: Timeline) -> tuple[list[bytes], list[Blob]]:
    """Amendments after which no snapshot's file table builds on a pruned one's, and the tables that they name."""
    records, amendments, tables = timeline.records(), [], []
    previous: Snapshot | None = None
    for snapshot in timeline.oldest_first():
        if "table" not in records[snapshot.id] and not _is_kept(timeline, records[snapshot.id]["parent"]):
            now, before = timeline.as_parent(snapshot), timeline.as_parent(previous) if previous else None
            changes = changes_between(before.table if before else {}, now.table)
            if before and before.depth < now.depth and len(changes) <= MOST_CHANGES:
                amendments.append(encode_amendment(snapshot, parent=before.snapshot.id, changes=changes))
            else:
                tables.append(encode_table(now.table))
                amendments.append(encode_amendment(snapshot, table=tables[-1].digest))
        previous = snapshot
    return amendments, tables


def _leftover(pack: Pack, timeline: Timeline, needed: set[str]) -> Content:
    blobs = (blob for blob in blobs_of([pack]) if blob.digest in needed)
    return Content(_records_left(pack, timeline), blobs, _decisions_left(pack, timeline))


def _records_left(pack: Pack, timeline: Timeline) -> Iterator[bytes]:
    records = timeline.records()
    for line in pack.records:
        record = from_json(line)
        if record["type"] == "snapshot" and _is_kept(timeline, record["id"]):
            amended = records[record["id"]]
            stale = ("parent", "changes") if "table" in amended else ()
            yield to_json({key: value for key, value in amended.items() if key not in stale})
        # The mark of a pruned snapshot outlasts its record, until a later sweep.
        elif record["type"] == "amend" and record["id"] in records:
            yield line


def _decisions_left(pack: Pack, timeline: Timeline) -> list[Any]:
    packs = timeline.view.packs
    latest = {decision[:3]: decision for decision in decisions_in(packs)}
    entries = Counter(decision[:3] for other in packs for decision in decisions_in([other]))
    return [
        decision
        for decision in decisions_in([pack])
        if decision == latest[decision[:3]]
        and (not decision.snapshot or _is_kept(timeline, decision.snapshot) or entries[decision[:3]] > 1)
    ]

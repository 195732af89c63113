"""The snapshots in one view of a store. Records are parsed newest first, and only as far back as needed."""

from collections.abc import Iterator
from typing import Any

from contextguard.errors import StoreDamaged
from contextguard.history.records import (
    Parent,
    Snapshot,
    decode_snapshot,
    following,
    id_for,
    id_order,
    unused_id,
    utc_now,
)
from contextguard.history.table import Changes, Table, apply_changes, changes_between, decode_entry
from contextguard.store.codec import from_json
from contextguard.store.pack import MALFORMED
from contextguard.store.view import View


class Timeline:
    def __init__(self, view: View, tables: dict[str, Table] | None = None) -> None:
        self.view = view
        # Damage met so far. Snapshots may be missing at those places.
        self.damage: list[StoreDamaged] = []
        self._unparsed = view.records()
        self._amendments: dict[str, dict[str, Any]] = {}
        self._snapshots: list[Snapshot] = []
        # With their amendments. Pruned ones are here until they are swept, since others may build on them.
        self._records: dict[str, dict[str, Any]] = {}
        self._whole_tables = {} if tables is None else tables

    def _parse_next(self) -> bool:
        for line in self._unparsed:
            try:
                if isinstance(line, StoreDamaged):
                    self.damage.append(line)
                elif self._take(from_json(line)):
                    return True
            except MALFORMED:
                self.damage.append(StoreDamaged("A record in the store is malformed."))
        return False

    def _take(self, record: dict[str, Any]) -> bool:
        if record["type"] == "amend":
            self._amendments[record["id"]] = record["fields"] | self._amendments.get(record["id"], {})
        if record["type"] != "snapshot" or record["id"] in self._records:
            return False
        record |= self._amendments.get(record["id"], {})
        if record.get("pruned"):
            self._records[record["id"]] = record
            return False
        if self._snapshots:
            record["number"] = self._snapshots[-1].number - 1  # Pruning renumbers only the newest.
        snapshot = decode_snapshot(record)
        self._snapshots.append(snapshot)
        self._records[snapshot.id] = record
        return True

    def newest_first(self) -> Iterator[Snapshot]:
        position = 0
        while position < len(self._snapshots) or self._parse_next():
            yield self._snapshots[position]
            position += 1

    def oldest_first(self) -> list[Snapshot]:
        return list(self.newest_first())[::-1]

    @property
    def head(self) -> Snapshot | None:
        return next(self.newest_first(), None)

    def find(self, snapshot_id: str) -> Snapshot | None:
        return next((snapshot for snapshot in self.newest_first() if snapshot.id == snapshot_id), None)

    def next_snapshot(self, reason: str) -> Snapshot:
        """A blank snapshot with an unused id, carrying the dream state forward."""
        timestamp, head = utc_now(), self.head
        base = id_for(timestamp)
        if not head:
            return following(None, Snapshot(base, timestamp, reason))
        highest = head.highest_id or head.id
        # An id that sorts after all others is unused. Only a clock that went back needs the whole history read.
        if base > highest:
            snapshot_id = base
        elif highest.startswith(base):
            snapshot_id = f"{base}-{id_order(highest)[1] + 1}"
        else:
            snapshot_id = unused_id(base, set(self.records()))
        return following(head, Snapshot(snapshot_id, timestamp, reason, state=head.state))

    def require_whole(self) -> None:
        """Raise if the records read so far had a hole."""
        if self.damage:
            raise self.damage[0]

    def records(self) -> dict[str, dict[str, Any]]:
        """Every snapshot's record as amended, by id, with those that are pruned but still there."""
        while self._parse_next():
            pass
        return self._records

    def _record(self, snapshot_id: str) -> dict[str, Any]:
        while snapshot_id not in self._records and self._parse_next():
            pass
        return self._records[snapshot_id]

    def as_parent(self, snapshot: Snapshot) -> Parent:
        try:
            chain = [self._record(snapshot.id)]
            while "table" not in chain[-1]:
                chain.append(self._record(chain[-1]["parent"]))
                if len(chain) > len(self._records):
                    raise ValueError("the records form a loop")
            table = dict(self._whole_table(chain.pop()["table"]))
            for record in reversed(chain):
                apply_changes(table, _decode_changes(record))
        except MALFORMED:
            raise StoreDamaged(f"The file list of snapshot {snapshot.id} cannot be read.") from None
        return Parent(snapshot, table, len(chain))

    def table(self, snapshot: Snapshot) -> Table:
        return self.as_parent(snapshot).table

    def _whole_table(self, digest: str) -> Table:
        if (table := self._whole_tables.get(digest)) is None:
            table = {path: decode_entry(fields) for path, fields in from_json(self.view.read(digest)).items()}
            self._whole_tables.clear()
            self._whole_tables[digest] = table
        return table

    def steps(self, snapshots: list[Snapshot]) -> Iterator[tuple[Snapshot, Table, Changes]]:
        """Each of the snapshots, oldest first, with its table and its changes from the one before in the list."""
        previous, table = None, Table()
        for snapshot in snapshots:
            record = self._records[snapshot.id]
            if previous and "table" not in record and record.get("parent") == previous:
                try:
                    changes = _decode_changes(record)
                except MALFORMED:
                    raise StoreDamaged(f"The file list of snapshot {snapshot.id} cannot be read.") from None
            else:
                changes = changes_between(table, self.table(snapshot))
            previous, table = snapshot.id, dict(table)
            apply_changes(table, changes)
            yield snapshot, table, changes

    def read(self, path: str, digest: str) -> bytes:
        try:
            return self.view.read(digest)
        except StoreDamaged as error:
            raise StoreDamaged(f"The saved copy of {path} cannot be read. {error} No file was changed.") from None


def _decode_changes(record: dict[str, Any]) -> Changes:
    return {path: None if fields is None else decode_entry(fields) for path, fields in record["changes"].items()}

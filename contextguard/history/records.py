"""Snapshots, and the JSON records that store them."""

import time
from datetime import UTC, datetime
from typing import Any, NamedTuple

from contextguard.history.scope import Scope, decode_scope, handed_on
from contextguard.history.table import ChangeSummary, Table, changes_between, summarize
from contextguard.store.codec import digest_of, to_json
from contextguard.store.pack import Blob

# A record lists only its changes, until this many records or changes make a whole table the cheaper read.
LONGEST_CHAIN = MOST_CHANGES = 64
TIME_FORMAT = "%Y-%m-%dT%H:%M:%SZ"
SNAPSHOT_ID = r"[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{6}(-[0-9]{1,9})?"


class Snapshot(NamedTuple):
    id: str
    timestamp: str
    # manual, scheduled, watch, hook, import, safety, or the command whose result this is
    reason: str
    tags: tuple[str, ...] = ()
    file_count: int = 0
    size: int = 0
    changed: ChangeSummary = ChangeSummary(0, 0, 0, ())
    # The position in the history, from 1.
    number: int = 0
    # For the result of a rollback, restore or dream: the snapshot taken just before it.
    undo: str | None = None
    # The digest of the dream state.
    state: str | None = None
    # A manual `snapshot` returned this id, so scheduled retention leaves it alone.
    held: bool = False
    # Format 1 only: ids of the findings accepted while this was the newest snapshot.
    accepted: tuple[str, ...] = ()
    # If the snapshots before this one were pruned: the (path, line) of each loss that was open then.
    settled_losses: tuple[tuple[str, int], ...] | None = None
    # The id that sorts last in the history so far, if that is not this one.
    highest_id: str | None = None
    # What `snapshot -m` said, or a commit's subject.
    message: str | None = None
    # Who made the change, where known: a host and its turn, or a commit's author.
    author: str | None = None
    # The git commit that it was imported from.
    commit: str | None = None
    # What the workspace had come to track. None in an imported snapshot.
    scope: Scope | None = None

    @property
    def tag(self) -> str | None:
        return self.tags[-1] if self.tags else None


class Parent(NamedTuple):
    """What a new record builds on. `depth` counts the records back to a whole table."""

    snapshot: Snapshot
    table: Table
    depth: int


def utc_now() -> str:
    return time.strftime(TIME_FORMAT, time.gmtime(time.time()))


def timestamp_of(moment: datetime) -> str:
    """A moment without a zone is taken to be in UTC, as ids are."""
    return (moment.astimezone(UTC) if moment.tzinfo else moment).isoformat()[:19] + "Z"


def seconds_since(timestamp: str) -> float:
    return time.time() - datetime.fromisoformat(timestamp).timestamp()


def id_for(timestamp: str) -> str:
    return timestamp.replace(":", "").removesuffix("Z")


def id_order(snapshot_id: str) -> tuple[str, int]:
    base, count = snapshot_id[:17], snapshot_id[18:]
    return base, int(count) if count.isdecimal() else 1


def following(previous: Snapshot | None, snapshot: Snapshot) -> Snapshot:
    """The snapshot, numbered as the one after `previous`."""
    if not previous:
        return snapshot._replace(number=1, highest_id=None)
    highest = max(snapshot.id, previous.highest_id or previous.id, key=id_order)
    return snapshot._replace(
        number=previous.number + 1,
        highest_id=None if highest == snapshot.id else highest,
        scope=handed_on(previous.scope, snapshot.scope),
    )


def unused_id(base: str, taken: set[str]) -> str:
    candidate, count = base, 1
    while candidate in taken:
        count += 1
        candidate = f"{base}-{count}"
    return candidate


def encode_snapshot(snapshot: Snapshot, table: Table, parent: Parent | None) -> tuple[Parent, bytes, list[Blob]]:
    """The snapshot with its counts filled in, its record, and its table if that is stored whole."""
    old = parent.table if parent else {}
    changes = changes_between(old, table)
    snapshot = snapshot._replace(
        file_count=len(table), size=sum(entry.size for entry in table.values()), changed=summarize(old, changes)
    )
    defaults = Snapshot._field_defaults
    record = {"type": "snapshot"} | {
        key: value for key, value in snapshot._asdict().items() if key not in defaults or value != defaults[key]
    }
    if parent and parent.depth < LONGEST_CHAIN and len(changes) <= MOST_CHANGES:
        record |= {"parent": parent.snapshot.id, "changes": changes}
        return Parent(snapshot, table, parent.depth + 1), to_json(record), []
    blob = encode_table(table)
    return Parent(snapshot, table, 0), to_json(record | {"table": blob.digest}), [blob]


def encode_table(table: Table) -> Blob:
    data = to_json(dict(sorted(table.items())))
    return Blob(digest_of(data), "", data)


def decode_snapshot(record: dict[str, Any]) -> Snapshot:
    get = record.get
    added, modified, deleted, paths = get("changed", (0, 0, 0, ()))
    settled = get("settled_losses")
    return Snapshot(
        str(record["id"]),
        str(record["timestamp"]),
        str(record["reason"]),
        tuple(map(str, get("tags", ()))),
        int(get("file_count", 0)),
        int(get("size", 0)),
        ChangeSummary(int(added), int(modified), int(deleted), tuple(map(str, paths))),
        int(get("number", 0)),
        _text_or_none(get("undo")),
        _text_or_none(get("state")),
        bool(get("held")),
        tuple(map(str, get("accepted", ()))),
        None if settled is None else tuple((str(path), int(line)) for path, line in settled),
        _text_or_none(get("highest_id")),
        _text_or_none(get("message")),
        _text_or_none(get("author")),
        _text_or_none(get("commit")),
        decode_scope(get("scope")),
    )


def _text_or_none(value: object) -> str | None:
    return str(value) if value else None


def encode_amendment(snapshot: Snapshot, **fields: object) -> bytes:
    """A record that gives some of a snapshot's fields new values, since stored records never change."""
    return to_json({"type": "amend", "id": snapshot.id, "fields": fields})

"""What has been dreamed. It is an object of the snapshot, so it goes back and forth with the memory itself."""

from collections.abc import Mapping
from typing import NamedTuple

from contextguard.errors import StoreDamaged
from contextguard.history.records import Snapshot
from contextguard.history.repository import Repository
from contextguard.history.table import Table
from contextguard.history.timeline import Timeline
from contextguard.store.codec import digest_of, from_json, to_json
from contextguard.store.pack import MALFORMED
from contextguard.tracking import is_generated, log_date

ARCHIVE = "memory/archive/"
REPLACED = ARCHIVE + "replaced.md"
LAST_ATTEMPT = "dream"

# Snapshot, log, first line, last line.
SourceLines = tuple[str, str, int, int]


class DreamState(NamedTuple):
    # For each log: the digest it had, and a short hash of each entry that was read.
    logs: dict[str, tuple[str, str]]
    # By the hash of a fact's key, oldest first: whether the budget may archive it, and where it came from.
    provenance: dict[str, tuple[bool, list[SourceLines]]]
    # For each dream that changed a file and is not undone: the snapshot taken before it.
    dreams: list[str]
    last_success: str | None
    # By the hash of a promoted fact: the hashes of the facts that gave way to it.
    displaced: Mapping[str, list[str]] = {}
    # By the hash of a fact that was undone alone: the hashes of the lines that were put in its place.
    stand_ins: Mapping[str, list[str]] = {}

    def encode(self) -> bytes:
        return to_json(self._asdict())


def state_of(timeline: Timeline, snapshot: Snapshot | None) -> DreamState:
    if not snapshot or not snapshot.state:
        return DreamState({}, {}, [], None)
    try:
        fields = from_json(timeline.view.read(snapshot.state))
        return DreamState(
            dict(fields["logs"]),
            dict(fields["provenance"]),
            list(fields["dreams"]),
            fields["last_success"],
            dict(fields.get("displaced", {})),
            dict(fields.get("stand_ins", {})),
        )
    except MALFORMED:
        raise StoreDamaged(f"The dream state of snapshot {snapshot.id} is malformed.") from None


def latest_state(repository: Repository, timeline: Timeline) -> DreamState:
    """For reports. Cached, since the last dream may lie under thousands of later snapshots."""
    digest = timeline.head and timeline.head.state
    if digest and (cached := repository.store.cache.read("dream-state")).get("digest") == digest:
        return DreamState(*cached["state"])
    state = state_of(timeline, timeline.head)
    if digest:
        repository.store.write_cache(timeline.view, "dream-state", {"digest": digest, "state": list(state)})
    return state


def snapshots_around(timeline: Timeline, before_id: str) -> tuple[Snapshot, Snapshot] | None:
    after = next((each for each in timeline.newest_first() if each.undo == before_id and each.reason == "dream"), None)
    before = after and timeline.find(before_id)
    return (before, after) if before and after else None


def needed_for_undo(timeline: Timeline) -> dict[str, str]:
    dreams = state_of(timeline, timeline.head).dreams
    pair = snapshots_around(timeline, dreams[-1]) if dreams else None
    return {snapshot.id: "needed to undo the last dream" for snapshot in pair or ()}


def fact_hash(key: str) -> str:
    return digest_of(key.encode("utf-8", "replace"))[:12]


def is_log(path: str) -> bool:
    return bool(log_date(path)) and not is_generated(path) and not path.lower().startswith(ARCHIVE)


def by_date(path: str) -> tuple[str, str]:
    return path.rpartition("/")[2][:-3], path


def logs_in(table: Table) -> Table:
    return {path: entry for path, entry in table.items() if is_log(path)}


def pending_logs(state: DreamState, table: Table) -> list[str]:
    """Oldest first. Logs are known by content, so one that was only moved is not pending."""
    moved = {digest for path, (digest, _) in state.logs.items() if path not in table}
    changed = (path for path, entry in table.items() if state.logs.get(path, ("",))[0] != entry.digest)
    return sorted((path for path in changed if table[path].digest not in moved), key=by_date)

"""What has been dreamed. It is an object of the snapshot, so it goes back and forth with the memory itself.

It holds hashes and line numbers, never text, so `redact` has nothing to scrub in it.
"""

import re
import unicodedata
import zlib
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from contextguard.errors import StoreDamaged
from contextguard.history.records import Snapshot
from contextguard.history.repository import Repository
from contextguard.history.timeline import Timeline
from contextguard.store.codec import digest_of, from_json, to_json
from contextguard.store.pack import MALFORMED

LAST_ATTEMPT = "dream"
# Part of the store's format: stored hashes must outlive any change to how facts are compared.
HASHED_WORDS = r"[^\W_]+(?:(?<=[0-9])[.:][0-9]+)*|[<%$€£≤≥]|(?<![-=])>|(?<!\S)-(?=[0-9])"

# Snapshot, log, first line, last line.
SourceLines = tuple[str, str, int, int]


class DreamState(NamedTuple):
    # For each log: the digest it had, and the hash of each entry that was read.
    logs: Mapping[str, tuple[str, str]] = {}
    # By the hash of a fact, oldest first: whether it is free of the owner's own text, and where it came from.
    provenance: Mapping[str, tuple[bool, Sequence[SourceLines]]] = {}
    # For each dream that changed a file and is not undone: the snapshot taken before it.
    dreams: Sequence[str] = ()
    last_success: str | None = None
    # By the hash of a fact: the hashes of the facts that gave way to it.
    displaced: Mapping[str, Sequence[str]] = {}
    # What waits as a proposal: its file, its entry's hash, and whether it is offered whatever its rank.
    waiting: Sequence[tuple[str, str, bool]] = ()
    # The ids of the items that the user has turned down.
    rejected: Sequence[str] = ()

    def encode(self) -> bytes:
        return to_json(self._asdict())

    def seen_in(self, log: str) -> str:
        return self.logs.get(log, ("", ""))[1]

    def sources_of(self, key: str) -> Sequence[SourceLines]:
        return self.provenance.get(key, (False, ()))[1]

    def is_promoted(self, text: str) -> bool:
        """Whether a dream wrote this fact, and none of the owner's went into it."""
        return self.provenance.get(fact_hash(text), (False, ()))[0]


def state_of(timeline: Timeline, snapshot: Snapshot | None) -> DreamState:
    if not snapshot or not snapshot.state:
        return DreamState()
    try:
        fields = from_json(timeline.view.read(snapshot.state))
        return DreamState(
            dict(fields["logs"]),
            dict(fields["provenance"]),
            list(fields["dreams"]),
            fields["last_success"],
            dict(fields.get("displaced", {})),
            list(fields.get("waiting", ())),
            list(fields.get("rejected", ())),
        )
    except MALFORMED:
        raise StoreDamaged(f"The dream state of snapshot {snapshot.id} is malformed.") from None


def latest_state(repository: Repository, timeline: Timeline) -> DreamState:
    """For reports. Cached, since the last dream may lie under thousands of later snapshots."""
    digest = timeline.head and timeline.head.state
    if digest and (cached := repository.store.cache.read("last-dream")).get("digest") == digest:
        return DreamState(*cached["state"])
    state = state_of(timeline, timeline.head)
    if digest:
        repository.store.write_cache(timeline.view, "last-dream", {"digest": digest, "state": list(state)})
    return state


def snapshots_around(timeline: Timeline, before_id: str) -> tuple[Snapshot, Snapshot] | None:
    after = next((each for each in timeline.newest_first() if each.undo == before_id and each.reason == "dream"), None)
    before = after and timeline.find(before_id)
    return (before, after) if before and after else None


def needed_for_undo(timeline: Timeline) -> dict[str, str]:
    dreams = state_of(timeline, timeline.head).dreams
    pair = snapshots_around(timeline, dreams[-1]) if dreams else None
    return {snapshot.id: "needed to undo the last dream" for snapshot in pair or ()}


def fact_hash(text: str) -> str:
    """Equal for texts that differ only in case, spacing, punctuation or markup."""
    folded = unicodedata.normalize("NFKC", text).casefold().replace("ё", "е")
    return digest_of(" ".join(re.findall(HASHED_WORDS, folded)).encode("utf-8", "replace"))[:12]


def entry_hash(text: str) -> str:
    return f"{zlib.crc32(text.encode()):08x}"

"""What the user has decided: accepts, mutes, pins. They are part of the history, and reach every copy of it."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from contextguard.errors import StoreDamaged
from contextguard.history.repository import Repository
from contextguard.history.timeline import Timeline
from contextguard.store.codec import from_json, to_json
from contextguard.store.pack import MALFORMED, Pack


class Decision(NamedTuple):
    """A later one with the same kind, snapshot and key takes its place."""

    kind: str
    # If set, the decision follows that snapshot to a new id, and goes when it is pruned.
    snapshot: str | None
    key: str
    # Any JSON. None withdraws the decision.
    value: Any


def decisions_in(packs: Iterable[Pack]) -> list[Decision]:
    """The latest of each, oldest first, withdrawals included. Those in a damaged pack are for `check` to report."""
    latest: dict[tuple[str, str | None, str], Decision] = {}
    for pack in packs:
        with suppress(StoreDamaged, *MALFORMED):
            for kind, snapshot, key, value in pack.decisions:
                decision = Decision(str(kind), None if snapshot is None else str(snapshot), str(key), value)
                latest.pop(decision[:3], None)
                latest[decision[:3]] = decision
    return list(latest.values())


def read_decisions(timeline: Timeline) -> list[Decision]:
    """Those in force, oldest first. No snapshot is read."""
    return [decision for decision in decisions_in(timeline.view.packs) if decision.value is not None]


def record_decisions(repository: Repository, decisions: Iterable[Decision]) -> None:
    """All in one write, and none if they change nothing."""
    with repository.locked():
        view = repository.store.view()
        standing = {decision[:3]: decision.value for decision in decisions_in(view.packs)}
        wanted = {decision[:3]: decision for decision in decisions}
        if news := [new for key, new in wanted.items() if standing.get(key) != from_json(to_json(new.value))]:
            repository.store.append(view, [], decisions=news)

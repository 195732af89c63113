"""How the copies of a store stand, for `status`. Nothing here writes, or uses the network."""

from typing import Literal, NamedTuple

from contextguard.store.mirror import base_of
from contextguard.store.store import Store


class MirrorState(NamedTuple):
    path: str | None
    # "missing" is one that was written and is not there now, as when its disk is not mounted.
    state: Literal["current", "behind", "missing", "not written yet", "off"]
    writes_behind: int = 0
    # Two copies of the store were both written to, and `recover` has not joined them yet.
    is_forked: bool = False


def mirror_state(store: Store) -> MirrorState:
    view = store.view()
    mirror, is_forked = view.copies[-1], bool(view.forks)
    if mirror == store.folder:
        return MirrorState(None, "off" if store.identify() else "not written yet", 0, is_forked)
    if store.mirror.is_missing(base_of(mirror)):
        return MirrorState(mirror, "missing", 0, is_forked)
    if view.is_complete(mirror):
        return MirrorState(mirror, "current", 0, is_forked)
    behind = max(view.last_write - max((name.last for name in view.held[mirror]), default=0), 1)
    return MirrorState(mirror, "behind" if view.held[mirror] else "not written yet", behind, is_forked)

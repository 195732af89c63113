"""A snapshot after each settled change."""

import gc
import os
import threading
from collections.abc import Iterator
from contextlib import closing, suppress
from importlib.util import find_spec
from typing import NamedTuple

from contextguard.discovery import STORE_NAME
from contextguard.disk import TEMPORARY
from contextguard.errors import CtxguardError, StoreDamaged, WorkspaceNotFound, missing_extra
from contextguard.history.records import Snapshot
from contextguard.integrations.alerts import Alerts
from contextguard.loss.incidents import Incident
from contextguard.workspace import Workspace, repository_behind

SETTLE_MS, LONGEST_BURST_MS = 300, 3_000
# A look every so often catches what no event reports, as on a network disk or after the folder was replaced.
LOOK_ANYWAY_SECONDS = 30
NO_MIRROR = "The store was deleted, and no mirror has its history. A new one was started."


class Change(NamedTuple):
    """A snapshot with the new alerts that it shows, or the reason why none could be taken.

    Beside a snapshot, `problem` says that the earlier history is gone.
    """

    snapshot: Snapshot | None
    incidents: tuple[Incident, ...] = ()
    problem: str | None = None


def watch(workspace: Workspace, stop: threading.Event) -> Iterator[Change]:
    """The first item is the starting point. No change after it is missed."""
    if not find_spec("watchfiles"):
        raise missing_extra("watch")
    head, last_problem = workspace.snapshot(reason="watch").snapshot, None
    known: list[str] = []
    with suppress(StoreDamaged):  # Damage in the past must not keep new snapshots from being taken.
        known = _open_alerts(workspace).keys
    repository = repository_behind(workspace)
    store_id = repository.store.identify()
    yield Change(head, problem=repository.lost_history_hint())
    for _ in _wakeups(workspace, stop):
        try:
            snapshot, new_id = workspace.snapshot(reason="watch").snapshot, repository.store.identify()
            if (snapshot.id, new_id) != (head.id, store_id):
                alerts = _open_alerts(workspace)
                problem = None if new_id == store_id else repository.lost_history_hint() or NO_MIRROR
                yield Change(snapshot, tuple(alerts.beyond(known)), problem)
                head, store_id, known = snapshot, new_id, alerts.keys
            last_problem = None
        except CtxguardError as error:
            if str(error) != last_problem:
                last_problem = str(error)
                way_back = isinstance(error, WorkspaceNotFound) and repository.lost_history_hint()
                yield Change(None, problem=f"{error}\n{way_back}" if way_back else last_problem)


def _open_alerts(workspace: Workspace) -> Alerts:
    alerts = Alerts(workspace)
    # Nobody may be reading the watcher's output, so the next command on a terminal is to show the alert too.
    alerts.mark_told("raised")
    # An idle process would never come round to collecting what the detector leaves.
    gc.collect()
    return alerts


def _folders(workspace: Workspace) -> dict[str, int]:
    """Each folder that can hold a tracked file, with its inode. The rest of a big workspace is not watched."""
    root, tracker = workspace.root, repository_behind(workspace).tracker
    folders = {}
    with suppress(OSError):
        for folder, subfolders, names in os.walk(root, followlinks=True):
            prefix = folder[len(root) + 1 :] + "/" if folder != root else ""
            if os.path.realpath(folder) in folders:
                subfolders.clear()
                continue
            subfolders[:] = [name for name in subfolders if tracker.enters(prefix + name)]
            links = (
                f"{folder}/{name}"
                for name in names
                if os.path.islink(f"{folder}/{name}") and tracker.tracks(prefix + name)
            )
            for each in {os.path.realpath(folder), *(os.path.dirname(os.path.realpath(link)) for link in links)}:
                if os.path.isdir(each):
                    folders[each] = os.stat(each).st_ino
    return folders


def _wakeups(workspace: Workspace, stop: threading.Event) -> Iterator[None]:
    """Yields when it is time to look: once it is listening, after each burst of events, and every so often."""
    import watchfiles

    def is_relevant(_: object, path: str) -> bool:
        return not path.endswith((TEMPORARY, STORE_NAME))

    while not stop.is_set():
        if not (folders := _folders(workspace)):
            yield
            stop.wait(1)
            continue
        events = watchfiles.watch(
            *folders,
            watch_filter=is_relevant,
            recursive=False,
            step=SETTLE_MS,
            debounce=LONGEST_BURST_MS,
            rust_timeout=1_000,
            yield_on_timeout=True,
            stop_event=stop,
            ignore_permission_denied=True,
        )
        with closing(events), suppress(FileNotFoundError):
            for second, changes in enumerate(events):
                if changes or second % LOOK_ANYWAY_SECONDS == 0:
                    yield
                    if _folders(workspace) != folders:
                        break
    yield  # What was written just before the stop.

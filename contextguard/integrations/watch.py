"""A snapshot after each settled change."""

import os
import threading
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import NamedTuple

from contextguard.disk import TEMPORARY
from contextguard.errors import CtxguardError, UnknownRef, missing_extra
from contextguard.history.records import Snapshot
from contextguard.loss.findings import Finding
from contextguard.tracking import STORE_PATH
from contextguard.workspace import Workspace

SETTLE_MS, LONGEST_BURST_MS = 300, 3_000
# A look every so often catches what no event reports, as on a network disk or after the folder was replaced.
LOOK_ANYWAY_SECONDS = 30


class Change(NamedTuple):
    """A snapshot with the losses that it shows, or the reason why none could be taken."""

    snapshot: Snapshot | None
    losses: tuple[Finding, ...] = ()
    problem: str | None = None


def watch(workspace: Workspace, stop: threading.Event | None = None) -> Iterator[Change]:
    """The first item is the starting point, and comes once the watcher is listening."""
    stop = stop or threading.Event()
    head = workspace.snapshot(reason="watch").snapshot
    is_started, last_problem = False, None
    for _ in _wakeups(workspace, stop):
        try:
            snapshot = workspace.snapshot(reason="watch").snapshot
            losses: tuple[Finding, ...] = ()
            if is_new := snapshot.id != head.id:
                start = head.id if snapshot.number > head.number else None
                found = workspace.detect_loss(since=start, until=snapshot.id).findings
                losses = tuple(each for each in found if each.verdict == "lost" or each.alerts)
            if is_new or not is_started:
                yield Change(snapshot, losses)
            head, is_started, last_problem = snapshot, True, None
        except UnknownRef:
            head = snapshot  # The snapshot that this one follows was pruned meanwhile.
        except CtxguardError as error:
            if str(error) != last_problem:
                yield Change(None, problem=(last_problem := str(error)))


def _folders(workspace: Workspace) -> dict[str, int]:
    """Each folder that can hold a tracked file, with its inode. The rest of a big workspace is not watched."""
    root, tracker = workspace.root, workspace.repository.tracker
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
    try:
        import watchfiles
    except ImportError:
        raise missing_extra("watch") from None

    def is_relevant(_: object, path: str) -> bool:
        return not path.endswith((TEMPORARY, STORE_PATH))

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
        )
        with closing(events), suppress(FileNotFoundError):
            for second, changes in enumerate(events):
                if changes or second % LOOK_ANYWAY_SECONDS == 0:
                    yield
                    if _folders(workspace) != folders:
                        break

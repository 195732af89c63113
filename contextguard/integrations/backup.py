"""One scheduled run: snapshot, look for loss, notify, apply retention, and record how it went."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from contextguard.documents import Document, plain
from contextguard.errors import CtxguardError
from contextguard.history.records import utc_now
from contextguard.history.repository import Saved
from contextguard.integrations.alerts import Alerts, LostHistory
from contextguard.loss.findings import Finding
from contextguard.programs import run_program
from contextguard.status import BACKUP_NOTE
from contextguard.store.store import SCHEDULE_NOTE
from contextguard.workspace import Workspace

DEFAULT_KEEP = 30


class BackupRun(NamedTuple):
    saved: Saved
    alert: bool
    # Losses that no earlier run has found.
    new_losses: tuple[Finding, ...]
    notified: bool
    pruned: int
    # What went wrong after the snapshot was saved.
    problems: tuple[str, ...]


def run_backup(
    workspace: Workspace, *, keep: int | None = None, notify: str | None = None, dream: bool = False
) -> BackupRun:
    """Raises only if the snapshot could not be saved: schedulers switch off a job that keeps failing.

    `keep` defaults to that of the installed schedule.
    """
    problems: list[str] = []

    @contextmanager
    def attempt(action: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            problems.append(f"Could not {action}: {error}")

    alert, news, notified, pruned = False, list[Finding](), False, 0
    with attempt("notify"):
        notified = bool(notify and _notify_of_lost_history(workspace, notify))
    try:
        saved = workspace.snapshot(reason="scheduled")
    except CtxguardError as error:
        _record(workspace, {"problem": str(error)})
        raise
    with attempt("look for loss"):
        alerts = Alerts(workspace)
        alert, news = alerts.report.alert, alerts.take("schedule")
        with attempt("notify"):
            if notify and (untold := alerts.untold("command")):
                _notify(workspace, notify, plain(alerts.report) | {"new": [each.id for each in untold]})
                # Only now, so that a command that failed is called again by the next run.
                alerts.mark_told("command")
                notified = True
    with attempt("dream"):
        if dream and (refused := workspace.dream().refused):
            problems.append(f"The dream was refused, because {refused}.")
    with attempt("apply retention"):
        keep = keep or workspace.repository.store.local.read(SCHEDULE_NOTE).get("keep", DEFAULT_KEEP)
        pruned = len(workspace.prune(keep=keep, scheduled_only=True).removed)
    _record(workspace, {"last_good_run": utc_now(), "problem": " ".join(problems) or None})
    return BackupRun(saved, alert, tuple(news), notified, pruned, tuple(problems))


def _notify(workspace: Workspace, command: str, report: Document) -> None:
    run_program(command, json.dumps(report | {"workspace": workspace.root}) + "\n")


def _notify_of_lost_history(workspace: Workspace, command: str) -> bool:
    if not (history := LostHistory(workspace)).is_news_to("command"):
        return False
    reasons = [workspace.repository.lost_history_hint()]
    report = {"alert": True, "preservation": 0, "files": [], "findings": [], "reasons": reasons, "new": []}
    _notify(workspace, command, report)
    history.mark_told("command")
    return True


def _record(workspace: Workspace, outcome: dict[str, str | None]) -> None:
    store = workspace.repository.store
    with suppress(CtxguardError, OSError), store.lock.hold(1):
        store.local.write(BACKUP_NOTE, store.local.read(BACKUP_NOTE) | outcome)

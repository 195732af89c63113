"""One scheduled run: snapshot, look for loss, notify, apply retention, and record how it went."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from typing import NamedTuple

from contextguard.documents import Document, plain
from contextguard.errors import CtxguardError, WorkspaceNotFound
from contextguard.history.records import seconds_since, utc_now
from contextguard.history.repository import Saved
from contextguard.integrations.alerts import Alerts, LostHistory
from contextguard.integrations.schedule import DREAM_HOUR, DREAM_MINUTE, MACHINE_SCHEDULE, note_schedule, schedule_of
from contextguard.loss.findings import Finding
from contextguard.programs import run_program
from contextguard.status import BACKUP_NOTE
from contextguard.store.store import SCHEDULE_NOTE
from contextguard.workspace import Workspace

DEFAULT_KEEP = 30
# Times are recorded in whole seconds, so a punctual run can seem to have come just before its time.
CLOCK_SLACK_SECONDS = 5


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
        _record(workspace, {"last_run": utc_now(), "problem": str(error)})
        raise
    _record(workspace, dict.fromkeys(["last_run", *["last_dream_run"] * dream], utc_now()))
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


def _missed_runs(workspace: Workspace) -> tuple[bool, bool]:
    """Whether the schedule's backup, and its nightly dream, fell due and were not even tried."""
    local = workspace.repository.store.local
    schedule, runs = local.read(SCHEDULE_NOTE), local.read(BACKUP_NOTE)
    if not (installed := schedule.get("installed")):
        return False, False
    now = datetime.fromtimestamp(time.time())
    since_night = (now - now.replace(hour=DREAM_HOUR, minute=DREAM_MINUTE, second=0)) % timedelta(days=1)
    since_slot = (now - now.replace(hour=0, minute=0, second=0)) % timedelta(hours=schedule["interval_hours"])

    def is_missed(key: str, since_due: timedelta) -> bool:
        return seconds_since(max(installed, runs.get(key) or "")) > since_due.total_seconds() + CLOCK_SLACK_SECONDS

    return is_missed("last_run", since_slot), is_missed("last_dream_run", since_night)


def run_missed(workspace: Workspace, *, keep: int | None, notify: str | None, dream: bool) -> BackupRun | None:
    backup_is_due, dream_is_due = _missed_runs(workspace)
    dream = dream and dream_is_due
    return run_backup(workspace, keep=keep, notify=notify, dream=dream) if backup_is_due or dream else None


def run_for_machine(workspace: Workspace, *, keep: int | None, notify: str | None, dream: bool) -> BackupRun | None:
    """A workspace's turn in the machine's schedule. Of a problem that lasts, only the first run tells."""
    store, schedule = workspace.repository.store, schedule_of(workspace)
    if schedule and not schedule.get("shared"):
        return None
    if not os.path.isdir(workspace.root):
        if notify:
            _notify_of_lost_history(workspace, notify)
        return None
    known = store.local.read(BACKUP_NOTE).get("problem") or ""
    keep, dream = keep or MACHINE_SCHEDULE["keep"], dream and _missed_runs(workspace)[1]
    try:
        run = run_backup(workspace, keep=keep, notify=notify, dream=dream)
    except CtxguardError as error:
        if str(error) != known and not isinstance(error, WorkspaceNotFound):
            raise
        return None
    if not store.local.read(SCHEDULE_NOTE):
        note_schedule(workspace, MACHINE_SCHEDULE)
    return run._replace(problems=tuple(problem for problem in run.problems if problem not in known))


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

"""One scheduled run: snapshot, look for loss, notify, apply retention, and record how it went."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from contextguard.documents import plain
from contextguard.errors import CtxguardError
from contextguard.history.records import utc_now
from contextguard.history.repository import Saved
from contextguard.integrations import alerts
from contextguard.loss.findings import Finding
from contextguard.status import BACKUP_NOTE
from contextguard.workspace import Workspace


class BackupRun(NamedTuple):
    saved: Saved
    alert: bool
    # Losses that no earlier run has found.
    new_losses: tuple[Finding, ...]
    notified: bool
    pruned: int
    # What went wrong after the snapshot was saved.
    problems: tuple[str, ...]


def run_backup(workspace: Workspace, *, keep: int, notify: str | None = None, dream: bool = False) -> BackupRun:
    """Raises only if the snapshot could not be saved: schedulers switch off a job that keeps failing."""
    problems: list[str] = []

    @contextmanager
    def attempt(action: str) -> Iterator[None]:
        try:
            yield
        except CtxguardError as error:
            problems.append(f"Could not {action}: {error}")

    try:
        saved = workspace.snapshot(reason="scheduled")
    except CtxguardError as error:
        _record(workspace, {"problem": str(error)})
        if notify and workspace.repository.lost_history_hint():
            _report_lost_store(workspace, notify)
        raise
    alert, news, notified, pruned = False, list[Finding](), False, 0
    with attempt("look for loss"):
        report = workspace.detect_loss(all=True)
        alert, news = report.alert, alerts.news_for(workspace, "raised", report)
        if news:
            alerts.mark_told(workspace, "raised", alerts.alerting(report))
        with attempt("notify"):
            if notify and (untold := alerts.news_for(workspace, "command", report)):
                _notify(notify, plain(report) | {"workspace": workspace.root, "new": [each.id for each in untold]})
                alerts.mark_told(workspace, "command", alerts.alerting(report))
                notified = True
    if notify and workspace.repository.lost_history_hint():
        notified = _report_lost_store(workspace, notify) or notified
    with attempt("dream"):
        if dream and (refused := workspace.dream().refused):
            problems.append(f"The dream was refused, because {refused}.")
    with attempt("apply retention"):
        pruned = len(workspace.prune(keep=keep, scheduled_only=True).removed)
    _record(workspace, {"last_good_run": utc_now(), "problem": " ".join(problems) or None})
    return BackupRun(saved, alert, tuple(news), notified, pruned, tuple(problems))


def _notify(command: str, document: dict[str, object]) -> None:
    from contextguard.programs import run_program

    run_program(command, json.dumps(document) + "\n")


def _report_lost_store(workspace: Workspace, command: str) -> bool:
    """When the store went with the files, there is nothing to compare, and that is the worst loss of all."""
    from contextguard.store.notes import Notes

    store = workspace.repository.store
    # The note is kept in the old mirror, which is the one place that is sure to exist.
    notes = Notes(store.mirror.orphans(store.identify())[-1])
    if notes.read("reported"):
        return False
    reasons = [workspace.repository.lost_history_hint()]
    document = {"alert": True, "preservation": 0, "files": [], "findings": [], "reasons": reasons}
    with suppress(CtxguardError, OSError):
        _notify(command, document | {"workspace": workspace.root, "new": []})
        notes.write("reported", {"time": utc_now()})
        return True
    return False


def _record(workspace: Workspace, outcome: dict[str, str | None]) -> None:
    store = workspace.repository.store
    with suppress(CtxguardError, OSError), store.lock.hold(1):
        store.local.write(BACKUP_NOTE, store.local.read(BACKUP_NOTE) | outcome)

"""One scheduled run: snapshot, look for loss, notify, apply retention, push, and record how it went."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from contextguard.discovery import holds_memory
from contextguard.documents import Document
from contextguard.documents.loss import of_report
from contextguard.errors import CtxguardError, StoreBusy, StoreDamaged, WorkspaceNotFound
from contextguard.history.records import seconds_since, utc_now
from contextguard.history.repository import Saved
from contextguard.integrations.alerts import Alerts, LostHistory, losses_in
from contextguard.integrations.launcher import user_notes
from contextguard.integrations.schedule import DREAM_HOUR, DREAM_MINUTE, MACHINE_SCHEDULE, note_schedule, schedule_of
from contextguard.loss.incidents import Incident
from contextguard.programs import run_program
from contextguard.status import BACKUP_NOTE
from contextguard.store.codec import digest_of, to_json
from contextguard.store.remote.settings import remote_state
from contextguard.store.state import mirror_state
from contextguard.store.store import FORK_NOTICE, SCHEDULE_NOTE
from contextguard.workspace import Workspace, repository_behind

DEFAULT_KEEP = 30
MOST_NAMED = 5
# Times are recorded in whole seconds, so a punctual run can seem to have come just before its time.
CLOCK_SLACK_SECONDS = 5


class BackupRun(NamedTuple):
    saved: Saved
    alert: bool
    # The alerts that no earlier run has found.
    new_incidents: tuple[Incident, ...]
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
    problems: dict[str, str] = {}
    damage: list[str] = []

    @contextmanager
    def attempt(action: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            problems[action] = f"Could not {action}: {error}"
            if isinstance(error, StoreDamaged):
                damage.append(f"The history is damaged, so a loss may go unseen. {error} {error.hint}")

    store, notifier = repository_behind(workspace).store, _Notifier(workspace, notify)
    alerts, news, pruned = None, list[Incident](), 0
    with attempt("notify"):
        notifier.of_lost_history()
    try:
        saved = workspace.snapshot(reason="scheduled")
    except CtxguardError as error:
        _record(workspace, {"last_run": utc_now(), "problem": str(error)})
        # Of a history that is lost, the command has just heard.
        if not isinstance(error, StoreBusy) and not (
            isinstance(error, WorkspaceNotFound) and repository_behind(workspace).lost_history_hint()
        ):
            with attempt("notify"):
                notifier.of_dangers({"save": f"Could not save a snapshot: {error}"})
        raise
    ran = dict.fromkeys(["last_run", *["last_dream_run"] * dream], utc_now())
    with attempt("look for loss"):
        alerts = Alerts(workspace)
        news = alerts.take("schedule")
        with attempt("notify"):
            notifier.of_alerts(alerts)
    if dream:
        # Beforehand, so that a dream that is killed does not start again every few minutes, at a price.
        _record(workspace, ran)
        with attempt("dream"):
            from contextguard.dream.consolidators import default_consolidator

            # A dream that waits for the agent to write it would be replaced, and the model paid for again.
            is_waiting = any(change.state for change in workspace.pending())
            if not is_waiting and (refused := workspace.dream(default_consolidator()).refused):
                problems["dream"] = f"The dream was refused, because {refused}."
    with attempt("apply retention"):
        keep = keep or store.local.read(SCHEDULE_NOTE).get("keep", DEFAULT_KEEP)
        pruned = len(workspace.prune(keep=keep, scheduled_only=True).removed)
    with attempt("push to the remote"):
        if remote_state(store):
            workspace.push()
    with attempt("notify"):
        notifier.of_dangers(_dangers(workspace, saved, damage[0] if damage else problems.get("look for loss")))
    _record(workspace, ran | {"last_good_run": utc_now(), "problem": " ".join(problems.values()) or None})
    alert = bool(alerts and alerts.open)
    return BackupRun(saved, alert, tuple(news), notifier.has_sent, pruned, tuple(problems.values()))


def _dangers(workspace: Workspace, saved: Saved, blindness: str | None) -> dict[str, str]:
    """What leaves memory unguarded, so that silence would pass for good news."""
    repository, doubts = repository_behind(workspace), list[str]()
    store = repository.store
    remote, mirror = remote_state(store), mirror_state(store)
    repository.host.distrusted(repository.root, doubts.append)
    unreadable = ", ".join(sorted(saved.unreadable)[:MOST_NAMED])
    dangers = {
        "blind": blindness,
        f"unreadable {digest_of(to_json(unreadable))}": unreadable
        and f"Unreadable, so a loss would go unseen: {unreadable}",
        "trust": " ".join(doubts),
        "fork": FORK_NOTICE if store.view().forks else None,
        "mirror": f"The mirror {mirror.path} is missing, so it is not being updated. Is its disk mounted?"
        if mirror.state == "missing"
        else None,
        # While the mirror has it too, the command has heard of that.
        "lost": remote.lost_history if remote and not repository.lost_history_hint() else None,
        "remote": f"The remote is not being updated: {remote.problem or remote.state}"
        if remote and remote.keeps_failing
        else None,
    }
    return {kind: reason for kind, reason in dangers.items() if reason}


class _Notifier:
    """Each thing is sent once. It counts as sent only when the command succeeded, so the next run tries again."""

    def __init__(self, workspace: Workspace, command: str | None) -> None:
        self._workspace, self._command, self.has_sent = workspace, command, False

    def of_alerts(self, alerts: Alerts) -> None:
        if self._command and (untold := alerts.untold("command")):
            findings = tuple(finding for alert in alerts.open for finding in alert.findings)
            report = self._workspace.detect_loss(all=True)._replace(incidents=alerts.open, findings=findings)
            ids = {"new": [each.id for each in losses_in(untold)], "new_incidents": [each.id for each in untold]}
            self._send(of_report(report) | ids)
            alerts.mark_told("command")

    def of_lost_history(self) -> None:
        if self._command and (history := LostHistory(self._workspace)).is_news_to("command"):
            self._send_reasons([repository_behind(self._workspace).lost_history_hint() or ""])
            history.mark_told("command")

    def of_dangers(self, dangers: dict[str, str]) -> None:
        """What was told is kept outside the workspace, which may be gone or refuse every write."""
        notes, name = user_notes("dangers"), digest_of(os.fsencode(self._workspace.root))
        told = notes.read(name).get("kinds", [])
        if self._command and told != list(dangers):
            if untold := [reason for kind, reason in dangers.items() if kind not in told]:
                self._send_reasons(untold)
            notes.write(name, {"kinds": list(dangers)})

    def _send_reasons(self, reasons: list[str]) -> None:
        nothing: Document = {key: [] for key in ("files", "findings", "incidents", "new", "new_incidents")}
        self._send({"alert": True, "preservation": 0, "reasons": reasons} | nothing)

    def _send(self, report: Document) -> None:
        run_program(self._command or "", json.dumps(report | {"workspace": self._workspace.root}) + "\n")
        self.has_sent = True


def _missed_runs(workspace: Workspace) -> tuple[bool, bool]:
    """Whether the schedule's backup, and its nightly dream, fell due and were not even tried."""
    local = repository_behind(workspace).store.local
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
    store, schedule = repository_behind(workspace).store, schedule_of(workspace)
    runs = store.local.read(BACKUP_NOTE)
    if schedule and not schedule.get("shared"):
        # Its own schedule has the first turn, but may have been missed or removed by hand.
        last = max(runs.get("last_run") or "", runs.get("last_good_run") or "", schedule.get("installed", ""))
        if last and seconds_since(last) < 3600 * (schedule["interval_hours"] + 1 / 3):
            return None
        keep, dream = schedule["keep"], False
    if not holds_memory(workspace.root):
        _Notifier(workspace, notify).of_lost_history()
        return None
    known = runs.get("problem") or ""
    keep, dream = keep or MACHINE_SCHEDULE["keep"], dream and _missed_runs(workspace)[1]
    try:
        run = run_backup(workspace, keep=keep, notify=notify, dream=dream)
    except CtxguardError as error:
        if str(error) != known and not isinstance(error, WorkspaceNotFound):
            raise
        return None
    if not store.local.read(SCHEDULE_NOTE):
        note_schedule(workspace, schedule or MACHINE_SCHEDULE)
    return run._replace(problems=tuple(problem for problem in run.problems if problem not in known))


def _record(workspace: Workspace, outcome: dict[str, Any]) -> None:
    store = repository_behind(workspace).store
    with suppress(CtxguardError, OSError), store.lock.hold(1):
        store.local.write(BACKUP_NOTE, store.local.read(BACKUP_NOTE) | outcome)

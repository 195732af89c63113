"""auto-backup, watch, hook, mcp, serve."""

import sys
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from contextguard import documents
from contextguard.cli import render, ui
from contextguard.cli.common import Session, command, dry_run_option, flag, json_option
from contextguard.cli.ui import say
from contextguard.errors import missing_extra
from contextguard.workspace import repository_behind

if TYPE_CHECKING:
    from contextguard.integrations.backup import BackupRun
    from contextguard.integrations.hook_install import HookChange
    from contextguard.loss.incidents import Incident

hook_host = click.argument("host")
no_gate_option = flag("--no-gate", "Take snapshots and tell of losses, but refuse no write.")


@command("auto-backup", "auto-backup --interval 6h --keep 30 --notify 'mail -s memory me@example.com'")
@click.option(
    "--interval", type=click.Choice(["1h", "6h", "12h", "24h"]), default="6h", help="How often.  [default: 6h]"
)
@click.option("--keep", type=click.IntRange(min=1), metavar="N", help="Scheduled snapshots to keep.  [default: 30]")
@click.option("--scheduler", metavar="NAME", help="cron, or a host that has a scheduler of its own.  [default: cron]")
@click.option("--notify", metavar="CMD", help="Gets the JSON report on stdin, once per new alert.")
@flag("--dream", "Also dream each night.")
@dry_run_option
@flag("--remove", "Remove the schedule. The snapshots stay.")
@flag("--run", "Do one backup now. This is what the schedule calls.")
@flag("--missed", "With --run: only what the schedule missed while the machine slept.")
@click.option("--all", "everywhere", is_flag=True, help="With --run: every workspace on this machine.")
@json_option
def auto_backup_command(
    session: Session,
    interval: str,
    keep: int | None,
    scheduler: str | None,
    notify: str | None,
    dream: bool,
    dry_run: bool,
    remove: bool,
    run: bool,
    missed: bool,
    everywhere: bool,
    as_json: bool,
) -> None:
    """Install a backup schedule for this workspace."""
    if run:
        if remove or dry_run:
            raise click.UsageError("--run cannot be combined with --remove or --dry-run.")
        session.is_quiet = True
        if everywhere:
            return _run_everywhere(keep, notify, dream=dream, as_json=as_json)
        return _run_backup(session, keep, notify, dream=dream, missed=missed, as_json=as_json)
    if missed or everywhere:
        raise click.UsageError("--missed and --all go with --run. `ctxguard setup` schedules every workspace.")
    from contextguard.integrations import schedule
    from contextguard.integrations.backup import DEFAULT_KEEP

    workspace = session.open()
    if remove:
        count = schedule.remove(workspace, scheduler, dry_run=dry_run)
        verb = "Would remove" if dry_run else "Removed"
        text = f"{verb} the schedule. Snapshots stay." if count else "There was no schedule."
        return ui.print_json({"removed": count, "dry_run": dry_run}) if as_json else say(text)
    plan = schedule.Schedule(scheduler or "cron", int(interval[:-1]), keep or DEFAULT_KEEP, notify, dream, session.host)
    installed = schedule.install(workspace, plan, dry_run=dry_run)
    if as_json:
        return ui.print_json(documents.plain(installed) | {"dry_run": dry_run})
    verb = "Would install" if dry_run else "Installed"
    nightly = ", and a dream each night" if dream else ""
    say(f"{verb} a backup every {interval} with {plan.scheduler}, keeping {plan.keep}{nightly}:")
    for entry in installed.entries:
        say("  ", (entry, "cyan"))
    if installed.catch_up:
        say("What is missed while the machine sleeps runs within 15 minutes of its waking:")
        say("  ", (installed.catch_up, "cyan"))
    if installed.first_snapshot:
        say("The first snapshot is ", (installed.first_snapshot, "cyan"))
    first = "go to your --notify command, and " if notify else ""
    say(f"Alerts {first}are shown by `status`, by your next command on a terminal, and by the hooks.")
    return None if notify else ui.hint("Add `--notify CMD` to hear of a loss at once.")


def _run_backup(
    session: Session, keep: int | None, notify: str | None, *, dream: bool, missed: bool, as_json: bool
) -> None:
    from contextguard.integrations.backup import run_backup, run_missed

    result = (run_missed if missed else run_backup)(
        session.open(unattended=True), keep=keep, notify=notify, dream=dream
    )
    if as_json:
        ui.print_json(_document_of(result))
    if result:
        _print_run(session, result, as_json)


def _run_everywhere(keep: int | None, notify: str | None, *, dream: bool, as_json: bool) -> None:
    from functools import partial

    from contextguard.integrations.backup import run_for_machine
    from contextguard.integrations.machine import in_each

    runs = []
    for root, result, problem in in_each(partial(run_for_machine, keep=keep, notify=notify, dream=dream)):
        runs.append({"workspace": root, "problems": [problem] if problem else []} | _document_of(result))
        if problem:
            ui.warn(f"{root}: {problem}", "Not saved: ")
        if result:
            _print_run(Session(root), result, as_json)
    if as_json:
        ui.print_json({"workspaces": runs})


def _document_of(result: "BackupRun | None") -> documents.Document:
    if not result:
        return {"ran": False}
    outcome = {key: documents.plain(getattr(result, key)) for key in ("alert", "notified", "pruned", "problems")}
    alerts = _described(result.new_incidents, "new_incidents", "new_losses")
    return documents.of_saved(result.saved) | outcome | alerts | {"ran": True}


def _print_run(session: Session, result: "BackupRun", as_json: bool) -> None:
    session.shows_losses = bool(result.new_incidents)
    if result.new_incidents and not as_json:
        _print_alerts(session, result.new_incidents)
    for problem in result.problems:
        ui.warn(problem, "Note: ")


@command("watch", "watch")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON document a line.")
def watch_command(session: Session, as_json: bool) -> None:
    """Snapshot after each change, and print alerts at once."""
    import json
    import signal
    import threading

    from contextguard.cli.history import what_changed
    from contextguard.integrations.watch import watch

    workspace, stop = session.open(unattended=True), threading.Event()
    for interruption in (signal.SIGINT, signal.SIGTERM):
        signal.signal(interruption, lambda *_: stop.set())
    session.shows_losses = True
    for number, change in enumerate(watch(workspace, stop)):
        if as_json:
            snapshot = change.snapshot and documents.of_snapshot(change.snapshot)
            alerts = _described(change.incidents, "incidents", "losses")
            sys.stdout.write(json.dumps({"snapshot": snapshot, **alerts, "problem": change.problem}) + "\n")
        elif change.snapshot and not number:
            say(f"Watching {workspace.root} from snapshot ", (change.snapshot.id, "cyan"), ("  Ctrl-C stops", "dim"))
        elif change.snapshot:
            clock, summary = time.strftime("%H:%M:%S  "), what_changed(change.snapshot.changed)
            say((clock, "dim"), (change.snapshot.id, "cyan"), f"  {summary}")
        if change.problem and not as_json:
            ui.warn(change.problem, "Problem: ")
        if change.incidents and not as_json:
            _print_alerts(session, change.incidents)
        sys.stdout.flush()
        session.print_notices(unless=change.problem)


def _print_alerts(session: Session, alerts: "Sequence[Incident]") -> None:
    for alert in alerts[: render.MOST_INCIDENTS]:
        render.incident(alert)
    if ids := [alert.id for alert in alerts[: render.MOST_INCIDENTS] if alert.kind != "hidden"]:
        ui.hint(f"`{session.command('restore', *ids)}` puts it right")
    if not ids or alerts[render.MOST_INCIDENTS :]:
        ui.hint(f"See `{session.command('detect-loss', '--all')}`")


def _described(alerts: "Sequence[Incident]", incidents_key: str, findings_key: str) -> documents.Document:
    from contextguard.documents.loss import of_finding, of_incident
    from contextguard.integrations.alerts import losses_in

    return {incidents_key: list(map(of_incident, alerts)), findings_key: list(map(of_finding, losses_in(alerts)))}


@click.group("hook", epilog="\b\nExample:\n  ctxguard hook install claude-code")
def hook_command() -> None:
    """Let the agent's host take snapshots, and stop writes that lose facts."""


def _print_hook_change(change: "HookChange", verb: str, unchanged: str, as_json: bool) -> None:
    if as_json:
        return ui.print_json(documents.plain(change))
    say(
        f"{verb} the {change.host} hooks:"
        if change.files
        else "No file was changed."
        if change.next_step
        else unchanged
    )
    for path in change.files:
        say(f"  {path}")
    return ui.hint(change.next_step) if change.next_step else None


@command("install", "hook install openclaw")
@hook_host
@no_gate_option
@json_option
def _install(_: Session, host: str, no_gate: bool, as_json: bool) -> None:
    """Install the hooks. Other settings stay as they are."""
    from contextguard.integrations.hook_install import install_hooks

    _print_hook_change(install_hooks(host, gate=not no_gate), "Installed", "The hooks are already installed.", as_json)


@command("uninstall", "hook uninstall openclaw")
@hook_host
@json_option
def _uninstall(_: Session, host: str, as_json: bool) -> None:
    """Remove the hooks. The snapshots stay."""
    from contextguard.integrations.hook_install import uninstall_hooks

    _print_hook_change(uninstall_hooks(host), "Removed", "The hooks were not installed.", as_json)


@command("run", "hook run claude-code < event.json")
@hook_host
@no_gate_option
def _run(session: Session, host: str, no_gate: bool) -> None:
    """What the host calls, with its event on stdin. Always exits 0."""
    from contextguard.integrations.hook_entry import run_hook

    run_hook(host, session.folder, gate=not no_gate)


for _subcommand in (_install, _uninstall, _run):
    hook_command.add_command(_subcommand)


@command("mcp", "-C ~/.openclaw/workspace mcp")
def mcp_command(session: Session) -> None:
    """Serve the workspace to an agent over MCP, on stdio."""
    from contextguard.workspace import Workspace

    try:
        from contextguard.integrations.mcp_server import build_server
    except ImportError:
        raise missing_extra("mcp") from None
    root = session.open(unattended=True).root
    build_server(lambda: Workspace(root, host=session.host)).run()


@command("serve", "serve --port 8000")
@click.option("--host", "address", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 takes a free one.")
def serve_command(session: Session, address: str, port: int) -> None:
    """Open the dashboard and the REST API."""
    try:
        from contextguard.web.server import Server
    except ImportError:
        raise missing_extra("server") from None
    workspace = session.open()
    repository_behind(workspace).require_folder()
    server = Server(workspace.root, session.host, address, port)
    say(f"Serving {workspace.root}")
    say("Open ", (server.link, "bold cyan"))
    if not server.is_local:
        ui.warn(
            "Other machines can reach this address, and plain HTTP does not hide the token from the network.", "Note: "
        )
    sys.stdout.flush()
    server.run()

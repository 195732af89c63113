"""detect-loss, restore, trace, status."""

from typing import TYPE_CHECKING

import click

from contextguard.cli import render, ui
from contextguard.cli.common import (
    ALERT,
    Session,
    command,
    confirm,
    dry_run_option,
    flag,
    json_option,
    ref_option,
    yes_option,
)
from contextguard.cli.ui import say
from contextguard.documents import of_restore, plain
from contextguard.errors import BadInput

if TYPE_CHECKING:
    from contextguard.loss.report import LossReport
    from contextguard.loss.trace import Event

since_option = ref_option("--since", "Start at this snapshot, not at the newest one tagged pre-compaction.")
all_option = click.option("--all", "everything", is_flag=True, help="Start at the beginning of the history.")
EVENT_STYLES = {"added": "green", "removed": "red", "changed": "yellow", "moved": "blue"}
MOST_EVENTS = 40


@command("detect-loss", "detect-loss --since 2d\ndetect-loss --accept 3f9c0a71be")
@since_option
@all_option
@ref_option("--until", "Stop at this snapshot, not at the present files.")
@click.option("--threshold", type=float, metavar="PERCENT", help="Alert under this preservation.  [default: 90]")
@flag("--accept", "Record that the losses shown, or those with the given IDs, were meant.")
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option("-v", "--verbose", is_flag=True, help="List every finding in full.")
@json_option
def detect_loss_command(
    session: Session,
    since: str | None,
    everything: bool,
    until: str | None,
    threshold: float | None,
    accept: bool,
    ids: list[str],
    verbose: bool,
    as_json: bool,
) -> int:
    """Name the facts that were lost, and by which change.

    Exits 1 on an alert.
    """
    if ids and not accept:
        raise click.UsageError(f"Got an unexpected argument ({ids[0]}). Ids go after --accept.")
    workspace, session.shows_losses = session.open(), True
    with ui.working("Looking for losses"):
        accepted = workspace.accept(ids or None, since=since, until=until, all=everything) if accept else ()
        report = workspace.detect_loss(since=since, until=until, all=everything, threshold=threshold)
    if as_json:
        ui.print_json(plain(report) | ({"accepted": [finding.id for finding in accepted]} if accept else {}))
    else:
        if accept:
            say(f"Accepted {ui.count(len(accepted), 'loss', 'losses')} as meant. They can still be restored by id.")
        window = ["--since", since] if since else ["--all"] if everything else []
        if not accept or report.alert:
            render.loss_report(report, session.command, verbose=verbose, window=window)
    return ALERT if report.alert else 0


@command("restore", "restore\nrestore 3f9c0a71be 80d2c4e915")
@click.argument("ids", nargs=-1, metavar="[ID]...")
@since_option
@all_option
@flag("--demoted", "Also put back facts that only an older log or note still has.")
@dry_run_option
@yes_option
@json_option
def restore_command(
    session: Session,
    ids: list[str],
    since: str | None,
    everything: bool,
    demoted: bool,
    dry_run: bool,
    yes: bool,
    as_json: bool,
) -> int:
    """Put only the lost facts back. Everything newer stays."""
    workspace, session.shows_losses = session.open(), True
    with ui.working("Looking for losses"):
        result = workspace.restore(ids or None, since=since, all=everything, demoted=demoted, dry_run=True)
    plan = result.plan
    if plan.change_count > 1 and not (ids or since or everything or yes or dry_run or ui.can_ask()):
        raise BadInput(
            f"{plan.change_count} different changes lost facts, and some may have been meant. Nothing was changed.",
            hint="Choose by id or with --since, or confirm with --all or --yes. `ctxguard detect-loss` shows them.",
        )
    if not as_json:
        render.edits(plan.edits, in_full=dry_run)
    if plan.edits and not dry_run:
        if not yes:
            confirm(f"Restore {ui.count(len(plan.findings), 'fact')}?")
        result = workspace.apply_restore(result)
    summary = f"{ui.count(len(plan.findings), 'fact')} in {ui.count(len(plan.edits), 'file')}"
    if as_json:
        ui.print_json(of_restore(result))
    elif result.applied:
        say("\n", (f"Restored {summary}", "bold green"))
        ui.hint(f"To undo, run `{session.retarget(result.applied.undo_command)}`")
    elif plan.edits:
        say(f"\nDry run: would restore {summary}")
    elif not plan.skipped:
        say("Nothing to restore.")
        if not ids:
            _point_to_other_losses(session, workspace.detect_loss(since=since, all=everything))
    for way in dict.fromkeys(plan.skipped.values()):
        ui.warn(f"A file that is not UTF-8 text can only come back whole: {session.retarget(way)}", "Not restored: ")
    return ALERT if plan.skipped else 0


def _point_to_other_losses(session: Session, report: "LossReport") -> None:
    if changed := [each.id for each in report.findings if each.alerts and each.verdict == "updated"]:
        way = session.command("restore", *changed)
        ui.hint(f"A pinned fact was changed, not lost. `{way}` puts the old wording back beside the new")
    if report.earlier_losses:
        earlier = ui.count(report.earlier_losses, "loss", "losses")
        ui.hint(f"`{session.command('restore', '--all')}` also covers {earlier} from before {report.since}")


@command("trace", 'trace "redis port"')
@click.argument("text", nargs=-1, required=True)
@click.option("-v", "--verbose", is_flag=True, help=f"List every event, not only the last {MOST_EVENTS}.")
@json_option
def trace_command(session: Session, text: list[str], verbose: bool, as_json: bool) -> None:
    """Show when a fact came, changed and went.

    A line matches if it has all the words of TEXT. For a dreamed fact, its source lines are shown too.
    """
    with ui.working("Searching the history"):
        trace = session.open().trace(" ".join(text))
    if as_json:
        return ui.print_json(plain(trace))
    if not trace.events:
        return say(f"No version of the memory has a line with {trace.query!r}")
    events = trace.events if verbose else trace.events[-MOST_EVENTS:]
    if len(events) < len(trace.events):
        say((f"... {len(trace.events) - len(events):,} earlier events; --verbose lists them", "dim"))
    for event in events:
        _print_event(event)
    places = ui.some([f"{spot.path}:{spot.line}" for spot in trace.present])
    return say("\n", ("Now in ", "bold green") if places else ("Not in the memory now", "bold red"), places)


def _print_event(event: "Event") -> None:
    when = f"  {ui.age(event.timestamp)}, {event.reason}" if event.timestamp else ""
    kind = (event.kind.ljust(8), EVENT_STYLES[event.kind])
    say(kind, (event.snapshot or "unsaved", "cyan"), (when, "dim"), f"  {event.path}:{event.line}")
    if event.was and event.kind == "changed":
        say("    ", (ui.clip(event.was.text, 4), "dim"))
    say("  → " if event.kind == "changed" else "    ", ui.clip(event.text, 4))
    if event.was and event.kind == "moved":
        say((f"    from {event.was.path}:{event.was.line}", "dim"))
    for source in event.sources:
        place = f"    dreamed from {source.path}:{source.line}  "
        say((place, "magenta"), (ui.clip(source.text, len(place)), "dim"))


@command("status", "status")
@json_option
def status_command(session: Session, as_json: bool) -> None:
    """Show unsaved changes, open losses, limits and backups."""
    workspace, session.shows_losses = session.open(), True
    with ui.working("Looking"):
        status = workspace.status()
    if as_json:
        ui.print_json(plain(status))
    else:
        from contextguard.cli.status_view import print_status

        print_status(status, session.command)

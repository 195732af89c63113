"""detect-loss, restore, trace, status."""

from typing import TYPE_CHECKING

import click

from contextguard.cli import render, ui
from contextguard.cli.common import (
    ALERT,
    Session,
    command,
    flag,
    json_option,
    ref_option,
)
from contextguard.cli.ui import say
from contextguard.documents import plain

if TYPE_CHECKING:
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

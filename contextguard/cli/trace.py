"""trace."""

from typing import TYPE_CHECKING

import click

from contextguard.cli import ui
from contextguard.cli.common import Session, command, json_option
from contextguard.cli.ui import say
from contextguard.documents import plain

if TYPE_CHECKING:
    from contextguard.loss.trace import Event, Trace

EVENT_STYLES = {"added": "green", "removed": "red", "changed": "yellow", "moved": "blue"}
MOST_EVENTS = 20
MOST_PLACES = 5


@command("trace", 'trace "redis port"')
@click.argument("text", nargs=-1, required=True)
@click.option("-v", "--verbose", is_flag=True, help=f"List every event, not only the last {MOST_EVENTS}.")
@json_option
def trace_command(session: Session, text: list[str], verbose: bool, as_json: bool) -> None:
    """Show when a fact came, changed and went.

    A line matches if it has all the words of TEXT, whole or inflected. For a dreamed fact, its source lines are
    shown too.
    """
    with ui.working("Searching the history"):
        trace = session.open().trace(" ".join(text), None if verbose or as_json else MOST_EVENTS)
    if as_json:
        return ui.print_json(plain(trace))
    if not trace.events:
        return say(f"No version of the memory has a line with {trace.query!r}")
    if trace.has_earlier:
        say(("... there are earlier events; --verbose lists them", "dim"))
    for event in trace.events:
        _print_event(event)
    say()
    return _print_outcome(trace)


def _print_event(event: "Event") -> None:
    when = f"  {ui.age(event.timestamp)}, {event.reason}" if event.timestamp else ""
    kind = (event.kind.ljust(8), EVENT_STYLES[event.kind])
    how = f"  ({event.how})" if event.how else ""
    say(kind, (event.snapshot or "unsaved", "cyan"), (when, "dim"), f"  {event.path}:{event.line}", (how, "dim"))
    if event.was and event.kind == "changed":
        say("    ", (ui.clip(event.was.text, 4), "dim"))
    say("  → " if event.kind == "changed" else "    ", ui.clip(event.text, 4))
    if event.was and event.was.path != event.path:
        say((f"    from {event.was.path}:{event.was.line}", "dim"))
    for source in event.sources:
        place = f"    dreamed from {source.path}:{source.line}  "
        say((place, "magenta"), (ui.clip(source.text, len(place)), "dim"))


def _print_outcome(trace: "Trace") -> None:
    if places := [f"{spot.path}:{spot.line}" for spot in trace.present[:MOST_PLACES]]:
        say(("Now in ", "bold green"), ", ".join(places), " and more" * (len(trace.present) > MOST_PLACES))
    else:
        last = trace.events[-1]
        removal = f". It was removed from {last.path} in {last.snapshot or 'a change that is not saved yet'}"
        say(("Not in the memory now", "bold red"), removal * (last.kind == "removed"))
    for spot in trace.became[:MOST_PLACES]:
        lead = f"{spot.path}:{spot.line} had it, and now reads: "
        say((lead, "yellow"), ui.clip(spot.text, len(lead)))

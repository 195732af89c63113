"""What the commands that rewrite memory share, and `pending`."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from contextguard.cli import ui
from contextguard.cli.common import ALERT, Function, Session, command, flag, json_option
from contextguard.errors import BadInput
from contextguard.workspace import repository_behind

if TYPE_CHECKING:
    from contextguard.history.rewrite import Applied
    from contextguard.history.waiting import Change
    from contextguard.workspace import Workspace


def write_options(function: Function) -> Function:
    """The options that say how a write reaches the files. They set the session, and add no parameter."""

    def remember(ctx: click.Context, _: click.Parameter, force: bool) -> None:
        ctx.ensure_object(Session).force = force

    help = "Write directly, even if the host then stops loading the file."
    return click.option("--force", is_flag=True, expose_value=False, callback=remember, help=help)(function)


def report_write(session: Session, applied: "Applied", done: str, undo: str | None = None) -> None:
    """Say that a write has landed and how to take it back, or that it waits for the agent and how to hurry it."""
    if not applied.pending:
        ui.say((done, "bold green"))
        ui.hint(f"To undo, run `{session.retarget(undo or applied.undo_command)}`")
        return
    session.print_notices()
    workspace = session.open()
    files = ui.some(sorted({edit.path for change in workspace.pending() for edit in change.edits}))
    ui.say(
        ("Pending: ", "bold yellow"),
        f"no file has changed yet. {repository_behind(workspace).host.title} would stop loading {files} "
        "after a write from outside, so the agent has to make this one.",
    )
    sys.stdout.flush()
    # --yes answers for the write. It is no consent to spend money.
    may_ask = ui.can_ask() and not click.get_current_context().params.get("yes")
    if not (may_ask and click.confirm("Start a model turn for that now, at your usual cost?", err=True)):
        _say_how_it_lands(session, workspace)
    elif _ask_agent(session, workspace):
        ui.say((done, "bold green"))


@command("pending", "pending\npending --now")
@flag("--now", "Start a model turn, which costs money, in which the agent makes them.")
@flag("--discard", "Give them up.")
@write_options
@json_option
def pending_command(session: Session, now: bool, discard: bool, as_json: bool) -> int:
    """Show or finish the writes that wait for the agent."""
    from contextguard.documents.pending import of_pending

    if now + discard + session.force > 1:
        raise BadInput("Choose one of --now, --discard and --force. Nothing was changed.")
    workspace = session.open()
    changes = workspace.pending()
    is_waiting = any(change.edits for change in changes)
    if discard:
        workspace.discard_pending()
    written = workspace.force_pending() if session.force else ()
    if as_json:
        left = workspace.ask_agent() if now and is_waiting else workspace.pending()
        ui.print_json(of_pending(left))
        return ALERT if now and left else 0
    if now and is_waiting:
        return 0 if _ask_agent(session, workspace) else ALERT
    for change, applied in written:
        report_write(session, applied, f"Wrote the {change.reason} to {ui.some(applied.paths)}")
    if not changes:
        ui.say("No write is pending.")
    elif discard:
        ui.say(f"Discarded {ui.count(len(changes), 'pending write')}. No memory file was changed.")
    elif not written:
        _show(changes)
        if is_waiting:
            _say_how_it_lands(session, workspace)
    return 0


def _show(changes: Sequence["Change"]) -> None:
    from contextguard.cli import render

    for change in changes:
        ui.say((change.summary, "bold"), (f"  {ui.age(change.timestamp)}", "dim"))
        render.edits((*change.edits, *change.others), in_full=False)


def _say_how_it_lands(session: Session, workspace: "Workspace") -> None:
    host = repository_behind(workspace).host
    if host.carries_writes(workspace.root):
        ui.say("The agent gets it in your next turn with it.")
    else:
        ui.hint(f"After `ctxguard hook install {host.name}`, the agent gets it in your next turn with it")
    ui.hint(f"`{session.command('pending', '--now')}` starts a model turn for it; --discard gives it up")


def _ask_agent(session: Session, workspace: "Workspace") -> bool:
    """Whether all of it has landed."""
    earlier = {change for change in workspace.pending() if change.dropped}
    with ui.working("Waiting for the agent"):
        left = [change for change in workspace.ask_agent() if change not in earlier]
    session.print_notices()
    if waiting := [edit.path for change in left for edit in change.edits]:
        ui.warn(f"The turn is over, and {ui.some(waiting)} does not hold the change exactly.", "Still pending: ")
        ui.hint(f"`{session.command('pending')}` shows what is left", sys.stderr)
    return not left

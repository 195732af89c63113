"""What the commands that rewrite memory share."""

from typing import TYPE_CHECKING

import click

from contextguard.cli import ui
from contextguard.cli.common import Function, Session

if TYPE_CHECKING:
    from contextguard.history.rewrite import Applied


def write_options(function: Function) -> Function:
    """The options that say how a write reaches the files. They set the session, and add no parameter."""

    def remember(ctx: click.Context, _: click.Parameter, force: bool) -> None:
        ctx.ensure_object(Session).force = force

    help = "Write directly, even if the host then stops loading the file."
    return click.option("--force", is_flag=True, expose_value=False, callback=remember, help=help)(function)


def report_write(session: Session, applied: "Applied", done: str, undo: str | None = None) -> None:
    """Say that a write has landed, and how to take it back."""
    ui.say((done, "bold green"))
    ui.hint(f"To undo, run `{session.retarget(undo or applied.undo_command)}`")

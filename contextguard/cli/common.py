"""What the commands share: the workspace, common options, and completion."""

import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeVar

import click

from contextguard.arguments import command_line
from contextguard.cli import ui
from contextguard.errors import BadInput, CtxguardError
from contextguard.workspace import repository_behind

if TYPE_CHECKING:
    from contextguard.workspace import Workspace

Function = TypeVar("Function", bound=Callable[..., Any])
ALERT = 1


class Session:
    """One run of the command line."""

    def __init__(self, folder: str | None = None, host: str | None = None) -> None:
        self.folder, self.host = folder, host
        # Set by commands that show losses themselves, and by those that must stay quiet.
        self.shows_losses = self.is_quiet = False
        # Write even a file that the host would then stop loading.
        self.force = False
        self._workspace: Workspace | None = None

    def open(self, *, unattended: bool = False) -> "Workspace":
        from contextguard.workspace import Workspace

        self._workspace = Workspace(self.folder, host=self.host, unattended=unattended, force=self.force)
        repository_behind(self._workspace).named_as = (self.folder, self.host)
        return self._workspace

    def companions(self) -> "list[tuple[Session, Workspace]]":
        """The memory that hosts keep for the open project outside its folder."""
        from contextguard.discovery import companions

        sessions = [Session(root, host) for host, root in companions(self._workspace.root)] if self._workspace else []
        return [(session, session.open()) for session in sessions]

    def command(self, *words: str) -> str:
        """A command line that reaches this same workspace."""
        return command_line(self.folder, self.host, *words)

    def retarget(self, command: str) -> str:
        import shlex

        return self.command(*shlex.split(command)[1:])

    def print_notices(self, unless: str | None = None) -> None:
        from contextguard.store.store import MIRROR_ANNOUNCEMENT

        for notice in self._workspace.take_notices() if self._workspace else ():
            is_routine = notice.startswith(MIRROR_ANNOUNCEMENT)
            if notice not in (unless or "") and not (is_routine and self.is_quiet):
                ui.warn(notice, "" if is_routine else "Note: ")

    def finish(self, unless: str | None = None) -> None:
        if not self._workspace:
            return
        with suppress(CtxguardError):
            self.print_notices(unless)
            if ui.is_terminal(sys.stderr):
                from contextguard.integrations.alerts import take_unseen

                if (unseen := take_unseen(self._workspace)) and not self.shows_losses:
                    more = f" (and {ui.count(len(unseen) - 1, 'more alert')})" if unseen[1:] else ""
                    ui.warn(unseen[0].title + more, "Alert: ")
                    ui.warn(ui.clip(unseen[0].findings[0].text, 2), "  ")
                    ui.hint(f"See `{self.command('detect-loss', '--all')}`", sys.stderr)


def command(name: str, example: str) -> Callable[[Callable[..., Any]], click.Command]:
    """A command that gets the session first. What it returns is its exit code."""

    def decorate(function: Callable[..., Any]) -> click.Command:
        epilog = "\b\nExample:\n" + "\n".join(f"  ctxguard {line}" for line in example.split("\n"))
        return click.command(name, epilog=epilog)(click.pass_obj(function))

    return decorate


def flag(name: str, help: str) -> Callable[[Function], Function]:
    return click.option(name, is_flag=True, help=help)


json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
dry_run_option = flag("--dry-run", "Show what would happen, and change nothing.")
yes_option = click.option("-y", "--yes", is_flag=True, help="Do not ask.")


def files_option(function: Function) -> Function:
    """`--files` takes `a b`, `a,b` or repeats. click has no such option, so the later words arrive as arguments."""
    function = click.argument("more_files", nargs=-1, metavar="")(function)
    return click.option("--files", multiple=True, type=click.Path(), metavar="F...", help="Only these files.")(function)


def chosen_files(files: Sequence[str], more: Sequence[str]) -> list[str]:
    if more and not files:
        raise click.UsageError(f"Got an unexpected argument ({more[0]}). Files go after --files.")
    return [*files, *more]


def complete_ref(ctx: click.Context, _: click.Parameter, incomplete: str) -> list[str]:
    from contextguard.workspace import Workspace

    options = ctx.find_root().params
    try:
        snapshots = Workspace(options.get("workspace"), host=options.get("host")).list(500)
    except CtxguardError:
        return []
    names = ["latest", *(tag for each in snapshots for tag in each.tags), *(each.id for each in snapshots)]
    return [name for name in dict.fromkeys(names) if name.startswith(incomplete)]


def ref_option(name: str, help: str, **settings: Any) -> Callable[[Function], Function]:
    return click.option(name, metavar="REF", shell_complete=complete_ref, help=help, **settings)


def confirm(question: str) -> None:
    """Ask on a terminal only."""
    sys.stdout.flush()
    if ui.can_ask() and not click.confirm(question, err=True):
        raise BadInput("Stopped at your request. Nothing was changed.")

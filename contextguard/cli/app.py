"""The command group, and the one place where errors become messages and exit codes."""

import os
import sys
from importlib import import_module

import click

from contextguard import __version__
from contextguard.cli import ui
from contextguard.cli.common import Session
from contextguard.errors import CtxguardError
from contextguard.hosts import HOSTS

# Each module is imported only when one of its commands runs.
GROUPS: dict[str, dict[str, tuple[str, ...]]] = {
    "Start": {"setup": ("setup",), "demo": ("demo",)},
    "History": {
        "history": ("snapshot", "list", "show", "diff", "rollback", "tag"),
        "transfer": ("blame",),
        "care": ("prune",),
    },
    "Loss": {
        "loss": ("detect-loss", "mute", "pin", "status"),
        "trace": ("trace",),
        "repair": ("restore", "lint"),
        "review": ("review",),
        "writes": ("pending",),
    },
    "Dream": {"dream": ("dream", "record", "context", "benchmark")},
    "Always on": {"always_on": ("auto-backup", "watch", "hook", "mcp", "serve")},
    "Care": {"care": ("check", "recover", "redact", "pack"), "transfer": ("export", "import"), "remote": ("remote",)},
}
MODULES = {name: module for group in GROUPS.values() for module, names in group.items() for name in names}
COULD_NOT_RUN = 2


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for name in MODULES if self.get_command(ctx, name)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in MODULES:
            return None
        commands: dict[str, click.Command] = vars(import_module(f"contextguard.cli.{MODULES[cmd_name]}"))
        return commands.get(cmd_name.replace("-", "_") + "_command")

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, group in GROUPS.items():
            commands = {name: self.get_command(ctx, name) for names in group.values() for name in names}
            with formatter.section(title):
                formatter.write_dl(
                    [(name.ljust(11), each.get_short_help_str(64)) for name, each in commands.items() if each]
                )


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.option("-C", "--workspace", metavar="DIR", type=click.Path(), help="The folder with the memory files.")
@click.option("--host", type=click.Choice(list(HOSTS)), help="The agent program. Alone, it picks that host's folder.")
@click.version_option(__version__, prog_name="ctxguard", message="%(prog)s %(version)s")
@click.pass_context
def cli(ctx: click.Context, workspace: str | None, host: str | None) -> None:
    """Version control for an AI agent's markdown memory.

    \b
    ctxguard snapshot --tag pre-compaction
    ctxguard detect-loss     # after the agent rewrote its memory
    ctxguard restore         # only the lost facts come back

    Exit codes: 0 done, 1 a loss, a refused dream or damage, 2 could not run.
    Each command's --help has an example.
    """
    session = ctx.ensure_object(Session)
    session.folder, session.host = workspace, host


def run(arguments: list[str]) -> int:
    ui.prepare_streams()
    session = Session()
    try:
        code = cli.main(arguments, "ctxguard", standalone_mode=False, obj=session)
        sys.stdout.flush()
        session.finish()
        return code if isinstance(code, int) else 0
    except click.ClickException as error:
        error.show()
    except click.Abort:
        ui.warn("Stopped.")
    except CtxguardError as error:
        session.finish(unless=error.hint)
        ui.error(str(error), error.hint)
    except Exception as error:
        if os.environ.get("CTXGUARD_DEBUG"):
            raise
        is_disk = isinstance(error, OSError)
        hint = None if is_disk else "This is a bug in ctxguard. CTXGUARD_DEBUG=1 shows where it happened."
        ui.error(str(error) if is_disk else f"{type(error).__name__}: {error}", hint)
    return COULD_NOT_RUN

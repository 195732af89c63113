"""restore, lint."""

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
    yes_option,
)
from contextguard.cli.ui import say
from contextguard.documents.repair import of_restore
from contextguard.errors import BadInput

if TYPE_CHECKING:
    from contextguard.loss.report import LossReport


from contextguard.cli.loss import all_option, since_option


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

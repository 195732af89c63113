"""restore, lint."""

from collections import Counter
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
from contextguard.cli.writes import report_write, write_options
from contextguard.documents.repair import of_lint, of_restore

if TYPE_CHECKING:
    from contextguard.loss.choice import Restore
    from contextguard.loss.lint import Lint
    from contextguard.loss.restore import RestorePlan

MOST_NAMED = 5


@command("restore", "restore\nrestore 3f9c0a71be\nrestore --all --file MEMORY.md --archive")
@click.argument("ids", nargs=-1, metavar="[ID]...")
@ref_option("--since", "Every alert since this snapshot.")
@click.option("--all", "everything", is_flag=True, help="Every alert in the history.")
@click.option("--file", type=click.Path(), metavar="F", help="Only what this file or folder lost.")
@flag("--archive", "Put the facts in memory/archive/, not where they were.")
@flag("--demoted", "Also put back facts that a log or note still has.")
@dry_run_option
@yes_option
@write_options
@json_option
def restore_command(
    session: Session,
    ids: list[str],
    since: str | None,
    everything: bool,
    file: str | None,
    archive: bool,
    demoted: bool,
    dry_run: bool,
    yes: bool,
    as_json: bool,
) -> int:
    """Put only the lost facts back. Everything newer stays.

    With no ID it takes the newest alert, and names the others.
    """
    if bool(ids) + bool(since) + everything > 1:
        raise click.UsageError("Give ids, --since or --all, but only one of them.")
    workspace, session.shows_losses = session.open(), True
    with ui.working("Looking for losses"):
        if not (ids or since or file) and (others := session.companions()) and not workspace.alerts(1):
            alerted = (pair for pair in others if pair[1].list(1) and pair[1].alerts(1))
            session, workspace = next(alerted, (session, workspace))
        result = workspace.restore(
            ids or None, since=since, all=everything, file=file, archive=archive, demoted=demoted, dry_run=True
        )
    plan = result.plan
    if not as_json:
        if len(result.incidents) == 1 and plan.edits:
            say((result.incidents[0].title, "bold"), "\n")
        render.edits(plan.edits, in_full=dry_run)
    if plan.edits and not dry_run:
        if not yes:
            confirm(f"Restore {summary(plan)}?")
        result = workspace.apply_restore(result)
    if as_json:
        ui.print_json(of_restore(result))
    else:
        if result.applied:
            say()
            report_write(session, result.applied, f"Restored {summary(plan)}")
        else:
            say(f"\nDry run: would restore {summary(plan)}" if plan.edits else "Nothing to restore.")
        explain(plan)
        _point_to_others(session, result, is_plain=not (ids or everything))
    return ALERT if ids and plan.skipped and not plan.edits else 0


def summary(plan: "RestorePlan") -> str:
    facts = sum(finding.kind == "fact" for finding in plan.findings)
    files = ui.count(len(plan.edits), "file")
    return f"{ui.count(facts, 'fact')} in {files}" if facts else files


def explain(plan: "RestorePlan") -> None:
    """What does not go back to where it was."""
    for path, count in Counter(plan.archived.values()).items():
        say(f"In {path}, which the agent can search but does not load: {ui.count(count, 'fact')}")
    for reason in dict.fromkeys(plan.skipped.values()):
        ids = [found for found, why in plan.skipped.items() if why == reason]
        say(("Not restored: ", "yellow"), f"{reason} ({ui.some(ids, 3)})")


def _point_to_others(session: Session, result: "Restore", *, is_plain: bool) -> None:
    if others := result.others:
        say(f"\n{ui.count(len(others), 'alert')} still open:")
        for other in others[:MOST_NAMED]:
            say("  ", (other.id, "cyan"), "  ", ui.clip(other.title, 16))
        ui.hint(f"`{session.command('restore', 'ID')}` takes one, and `{session.command('review')}` goes through them")
    elif is_plain and not result.plan.edits:
        ui.hint(f"Notes and older losses come back by id. `{session.command('detect-loss', '--all')}` shows them")


@command("lint", "lint\nlint --fix")
@flag("--fix", "Mend what the history or a rule settles.")
@dry_run_option
@yes_option
@write_options
@json_option
def lint_command(session: Session, fix: bool, dry_run: bool, yes: bool, as_json: bool) -> int:
    """List the damage in the present files.

    Exits 1 while any is left.
    """
    workspace = session.open()
    with ui.working("Reading the files"):
        result = workspace.lint()
    if not as_json:
        _list_problems(result)
        if fix and result.edits:
            say()
            render.edits(result.edits, in_full=dry_run)
    if fix and result.edits and not dry_run:
        if not yes:
            confirm(f"Mend {ui.count(len(result.edits), 'file')}?")
        result = workspace.apply_lint(result)
    fixable = sum(problem.fixable for problem in result.problems)
    left = len(result.problems) - (fixable if result.applied and not result.applied.pending else 0)
    if as_json:
        ui.print_json(of_lint(result))
    elif result.applied:
        say()
        report_write(session, result.applied, f"Mended {fixable:,} of {ui.count(len(result.problems), 'problem')}")
    elif not result.problems:
        say(("No damage found.", "green"))
    elif fixable:
        ui.hint(f"`{session.command('lint', '--fix')}` mends {fixable:,} of {ui.count(left, 'problem')}")
    return ALERT if left else 0


def _list_problems(result: "Lint") -> None:
    for problem in result.problems:
        by_hand = "" if problem.fixable else "  (mend by hand)"
        say((f"{problem.path}:{problem.line}", "bold"), f": {problem.message}", (by_hand, "dim"))

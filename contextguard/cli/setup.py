"""setup, and the view of every workspace."""

import os
import sys
from contextlib import suppress
from typing import TYPE_CHECKING

import click

from contextguard import documents
from contextguard.cli import render, ui
from contextguard.cli.common import Session, command, confirm, dry_run_option, flag, json_option, yes_option
from contextguard.cli.ui import say
from contextguard.errors import BadInput, CtxguardError
from contextguard.hosts import HOSTS
from contextguard.workspace import repository_behind

if TYPE_CHECKING:
    from contextguard.integrations.machine import Standing
    from contextguard.integrations.setup import Outcome, Plan, Protected

INCOMPLETE = 2


@command("setup", "setup\nsetup --yes --notify 'mail -s memory me@example.com'")
@dry_run_option
@yes_option
@click.option("--notify", metavar="CMD", help="Gets the JSON report on stdin, once per new alert.")
@flag("--dream", "Also dream each night.")
@flag("--remove", "Take the hooks and the schedule out. The history stays.")
@json_option
def setup_command(
    session: Session, dry_run: bool, yes: bool, notify: str | None, dream: bool, remove: bool, as_json: bool
) -> int:
    """Protect every agent's memory on this machine."""
    from contextguard.integrations.setup import apply_setup, plan_setup

    if remove:
        return _remove(dry_run, yes, as_json)
    here = session.folder or os.environ.get("CTXGUARD_WORKSPACE") or "."
    plan = plan_setup(os.path.expanduser(here), notify=notify, dream=dream)
    if not (plan.workspaces or plan.hosts):
        raise BadInput(
            "No agent and no memory files were found. Nothing was changed.",
            hint="Run this in your agent's folder, or name it with -C. `ctxguard demo` needs no workspace.",
        )
    if not as_json and (dry_run or not yes):
        _print_plan(plan)
    if dry_run:
        if as_json:
            ui.print_json(documents.plain(plan) | {"dry_run": True})
        return 0
    if not yes:
        if not ui.can_ask():
            raise BadInput("Nothing was changed, since there is no terminal to ask on.", hint="Add `--yes`.")
        confirm("Go ahead?")
        plan = _offer_dreams(plan)
    with ui.working("Saving", len(plan.workspaces)) as progress:
        outcome = apply_setup(plan, progress)
    if as_json:
        ui.print_json(documents.plain(outcome) | {"dry_run": False})
    else:
        _print_outcome(outcome)
    return _report_problems(outcome)


def _short(path: str) -> str:
    home = os.path.realpath(os.path.expanduser("~"))
    return "~" + path.removeprefix(home) if f"{path}/".startswith(f"{home}/") else path


def _heading(text: str) -> None:
    say((text, "bold"))


def _print_plan(plan: "Plan") -> None:
    if plan.workspaces:
        _heading("Save these workspaces")
    for found in plan.workspaces:
        steps = [HOSTS[found.host].title if found.host else "project"]
        steps += ["has a history"] * found.has_history + ["import its git history"] * found.in_git
        say("  ", (_short(found.workspace), "cyan"), (f"  {', '.join(steps)}", "dim"))
    if plan.hosts:
        _heading("Install hooks that snapshot memory and stop a write that would lose facts")
    for name, is_hooked in plan.hosts.items():
        say(f"  {HOSTS[name].title}", ("  installed already" if is_hooked else "", "dim"))
    _heading("Add one crontab line")
    say(
        "  It saves what changed every 15 minutes, and covers new workspaces too.",
        " It dreams each night." * plan.dream,
        f" Alerts go to: {plan.notify}" if plan.notify else "",
    )


def _offer_dreams(plan: "Plan") -> "Plan":
    from shutil import which

    from contextguard.config import set_user_config, user_config

    agents = [name for name, host in HOSTS.items() if host.as_model and which(host.as_model.argv[0])]
    if agents and not user_config().dream:
        say("A dream consolidates daily logs into memory. It does that best with a model, and can borrow an agent's.")
        say("Your memory, with credentials masked, then goes to that agent's provider, at your usual cost.")
        sys.stdout.flush()
        if (name := click.prompt("Model", "none", type=click.Choice([*agents, "none"]), err=True)) != "none":
            set_user_config(("dream", "agent"), name)
    return plan._replace(dream=plan.dream or click.confirm("Dream each night?", err=True))


def _print_outcome(outcome: "Outcome") -> None:
    from contextguard.config import choose_mirror
    from contextguard.discovery import ONLY_INSTRUCTIONS
    from contextguard.store.store import MIRROR_ANNOUNCEMENT

    for each in outcome.workspaces:
        details = [
            ui.count(each.files, "file"),
            *[f"{ui.count(each.imported, 'commit')} imported"] * bool(each.imported),
        ]
        verb = "Saved     " if each.created or each.imported else "Unchanged "
        say(verb, (_short(each.workspace), "cyan"), (f"  {', '.join(details)}", "dim"))
        for notice in each.notices:
            if not notice.startswith((MIRROR_ANNOUNCEMENT, ONLY_INSTRUCTIONS)):
                say("          ", (notice, "yellow"))
    for change in outcome.hooks:
        say("Hooked    " if change.files else "Unchanged ", f"{HOSTS[change.host].title}'s hooks")
        if change.next_step:
            say("          ", (change.next_step, "yellow"))
    if outcome.schedule:
        say("Scheduled a backup of what changed, every 15 minutes")
    else:
        say(
            ("No schedule is installed. ", "yellow"),
            "Without cron, have a timer call `ctxguard auto-backup --run --all`.",
        )
    if outcome.workspaces and (mirror := choose_mirror().base):
        say(f"A second copy of each history is in {_short(mirror)}")
    for each in outcome.workspaces:
        with suppress(CtxguardError):  # The workspace is protected, and `detect-loss` will name the trouble.
            _print_forgotten(each)
    say()
    ui.hint("`ctxguard status --all` shows every workspace; `ctxguard setup --remove` takes it all out.")


def _print_forgotten(protected: "Protected") -> None:
    from contextguard.cli.forgotten import report_forgotten
    from contextguard.workspace import Workspace

    workspace = Workspace(protected.workspace, unattended=True)
    if not (alerts := workspace.alerts(1)) and not protected.imported:
        return None
    say()
    _heading(_short(workspace.root))
    if protected.imported:
        return report_forgotten(workspace)
    render.incident(alerts[0])
    return ui.hint(f"`{repository_behind(workspace).command('detect-loss', '--all')}` shows all that is open")


def _report_problems(outcome: "Outcome") -> int:
    for problem in outcome.problems:
        ui.warn(problem, "Problem: ")
    return INCOMPLETE if outcome.problems else 0


def _remove(dry_run: bool, yes: bool, as_json: bool) -> int:
    from contextguard.integrations.setup import remove_setup

    if not (dry_run or yes):
        confirm("Take out ctxguard's hooks and schedule?")
    outcome, verb = remove_setup(dry_run=dry_run), "Would remove" if dry_run else "Removed"
    if as_json:
        ui.print_json(documents.plain(outcome) | {"dry_run": dry_run})
        return _report_problems(outcome)
    for change in outcome.hooks:
        say(f"{verb} {HOSTS[change.host].title}'s hooks. {change.next_step or ''}".strip())
    if outcome.schedule:
        say(f"{verb} the schedule.")
    say("The history stays." if outcome.hooks or outcome.schedule else "There was nothing to remove.")
    return _report_problems(outcome)


def print_status_of_all(as_json: bool) -> None:
    """One line per workspace."""
    from contextguard.documents.loss import of_status
    from contextguard.integrations.machine import hooked_hosts, status_of_all

    standings, hosts = status_of_all(), hooked_hosts()
    if as_json:
        rows = [
            {"workspace": root, "problem": problem, **(of_status(it) if it else {})} for root, it, problem in standings
        ]
        return ui.print_json({"workspaces": rows, "hooks": hosts})
    if not standings:
        return say("No workspace was found on this machine.")
    ui.table(["Workspace", "Host", "Files", "Saved", "State"], list(map(_row, standings)), right=["Files"])
    if unhooked := [HOSTS[name].title for name, is_hooked in hosts.items() if not is_hooked]:
        ui.hint(f"`ctxguard setup` installs the hooks for {ui.some(unhooked)}")
    return None


def _row(standing: "Standing") -> list[ui.Span]:
    root, status, problem = standing
    if not status:
        return [_short(root), "", "", "", (problem or "", "red")]
    backup = status.backup
    troubles = {
        "not protected": not status.latest,
        ui.count(status.open_alerts, "open alert"): status.open_alerts,
        "past its load limit": any(load.cut for load in status.limits),
        ui.count(len(status.unreadable), "unreadable file"): status.unreadable,
        ui.count(len(status.pending_writes), "pending write"): status.pending_writes,
        f"mirror {status.mirror_state.state}": status.mirror_state.state in ("behind", "missing"),
        "two histories": status.mirror_state.is_forked,
        "remote not updated": status.remote and status.remote.keeps_failing,
        "remote holds a lost history": status.remote and status.remote.lost_history,
        "backup overdue": backup and backup.overdue,
        "last backup had a problem": backup and backup.problem,
    }
    trouble = ", ".join(text for text, applies in troubles.items() if applies)
    calm = ["protected" if backup and backup.scheduler else "no schedule", *["unsaved changes"] * bool(status.unsaved)]
    saved = ui.age(status.latest.timestamp) if status.latest else "never"
    state = (trouble, "red") if trouble else (", ".join(calm), "green")
    return [_short(root), status.host if status.host in HOSTS else "", f"{status.files:,}", saved, state]

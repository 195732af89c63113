"""check, recover, redact, export, import, pack."""

import os
import sys
from typing import TYPE_CHECKING

import click

from contextguard.cli import ui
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
from contextguard.cli.writes import write_options
from contextguard.documents import plain
from contextguard.errors import BadInput, StoreDamaged, WorkspaceNotFound
from contextguard.workspace import repository_behind

if TYPE_CHECKING:
    from contextguard.history.absorb import Absorbed
    from contextguard.history.redact import Sighting
    from contextguard.store.mirror import Stranded

MOST_LINES, MOST_NAMES = 10, 8


@command("check", "check --repair")
@flag("--repair", "Heal each copy from the other. Nothing is deleted.")
@flag("--forget-missing", "Take copies that cannot be found to be gone for good, and start a new mirror.")
@json_option
def check_command(session: Session, repair: bool, forget_missing: bool, as_json: bool) -> int:
    """Verify every byte of the store and its mirror.

    Exits 1 if damage remains.
    """
    with ui.working("Checking"):
        report = session.open().check(repair=repair, forget_missing=forget_missing)
    if as_json:
        ui.print_json(plain(report))
        return 0 if report.ok else ALERT
    for path in report.repaired:
        say(("Repaired ", "green"), path)
    for problem in report.problems:
        if problem.kind in ("missing", "damaged"):
            say((f"{problem.kind.capitalize()}: ", "bold red"), problem.path)
        else:
            say(("Lost from every copy: ", "bold red"), problem.kind)
        for label, names in (("snapshots", problem.snapshots), ("files", problem.files)):
            if names:
                say((f"  {label}: ", "dim"), ui.some(names))
    for snapshot_id, paths in list(report.unreadable.items())[-MOST_LINES:]:
        say(("Cannot be read from any copy: ", "bold red"), (snapshot_id, "cyan"), f" {ui.some(paths)}")
    if len(report.unreadable) > MOST_LINES:
        say((f"... and {ui.count(len(report.unreadable) - MOST_LINES, 'older snapshot')}; --json lists all", "dim"))
    if report.ok and not report.snapshots:
        say("There are no snapshots to check.")
    elif report.ok:
        copies = "the store and its mirror" if report.copies[1:] else "the store"
        say(("No damage", "bold green"), f" in {copies}: {ui.count(report.snapshots, 'snapshot')} verified")
    elif not repair and (report.unreadable or any(problem.repairable for problem in report.problems)):
        ui.hint(f"Run `{session.command('check', '--repair')}`")
    else:
        ui.hint(
            "No copy has these parts. Everything else still restores. To go on with a sound store, move "
            f"memory/.context-snapshots elsewhere and run `{session.command('import', 'THAT_FOLDER')}`"
        )
    return 0 if report.ok else ALERT


def report_absorbed(result: "Absorbed", verb: str, as_json: bool) -> None:
    if as_json:
        ui.print_json(plain(result))
    else:
        known = f"; {result.already_here:,} already here" if result.already_here else ""
        say(f"{verb} {ui.count(len(result.added), 'snapshot')}{known}. No memory file was changed.")
        if result.tags:
            say(f"  Tags added to those already here: {ui.some(result.tags)}")
        for old, new in list(result.renamed.items())[:MOST_LINES]:
            say(f"  Two snapshots were called {old}; one is now {new}")
    if result.damaged:
        raise StoreDamaged(
            f"Left out because of damage: {ui.some(result.damaged)}", hint="The source was left as it is."
        )


@command("recover", "recover\nrecover --from rclone:s3:my-bucket/memory --key-file ~/ctxguard.key")
@flag("--discard", "Erase the old mirror instead.")
@click.option("--from", "target", type=click.Path(), metavar="TARGET", help="Take it from this remote.")
@click.option("--key-file", type=click.Path(), help="The remote's key.")
@click.option("--source", metavar="PATH", help="Which of the remote's workspaces, if it holds several.")
@yes_option
@json_option
def recover_command(
    session: Session,
    discard: bool,
    target: str | None,
    key_file: str | None,
    source: str | None,
    yes: bool,
    as_json: bool,
) -> None:
    """Bring a lost history back from the mirror or a remote.

    It also joins two copies of one store that were both written to.
    If this workspace has none, the mirrors of workspaces that were moved or deleted are listed.
    """
    from contextguard.config import choose_mirror
    from contextguard.store.mirror import stranded_mirrors
    from contextguard.store.remote.settings import remote_state

    if (target, key_file, source) != (None, None, None):
        if not (target and key_file) or discard:
            raise click.UsageError("--from and --key-file go together, and not with --discard.")
        return _recover_from(session, target, key_file, source, as_json=as_json)
    if discard:
        return _discard(session, yes=yes, as_json=as_json)
    try:
        with ui.working("Recovering"):
            result = session.open().recover()
    except WorkspaceNotFound as error:
        if stranded := stranded_mirrors(choose_mirror()):
            error.hint = _how_to_take(stranded, session.folder or ".")
        raise
    if not (result.added or result.already_here or result.damaged):
        stranded = stranded_mirrors(choose_mirror())
        if as_json:
            return ui.print_json(plain(result) | {"stranded": plain(stranded)})
        say("There is no lost history to recover" + (" under this workspace's path." if stranded else "."))
        if (remote := remote_state(repository_behind(session.open()).store)) and remote.target:
            ui.hint(f"To look in the remote, run `{session.command('recover', '--from', remote.target)} --key-file F`")
        return ui.hint(_how_to_take(stranded, session.open().root)) if stranded else None
    return _report_recovered(session, result, as_json)


def _report_recovered(session: Session, result: "Absorbed", as_json: bool) -> None:
    report_absorbed(result, "Recovered", as_json)
    if result.added and not as_json:
        ui.hint(f"To put the files back too, run `{session.command('rollback', '--snapshot', result.added[-1])}`")


def _recover_from(session: Session, target: str, key_file: str, source: str | None, *, as_json: bool) -> None:
    from contextguard.store.remote.settings import remote_state

    try:
        workspace = session.open()
    except WorkspaceNotFound:
        session.folder = "."  # On a new machine, the folder is still empty.
        workspace = session.open()
    with ui.working("Fetching"):
        result = workspace.recover_from(target, key_file, source=source)
    _report_recovered(session, result, as_json)
    if not as_json and not remote_state(repository_behind(workspace).store):
        ui.hint(f"To go on pushing, run `{session.command('remote', 'add', target, '--key-file', key_file)}`")


def _discard(session: Session, *, yes: bool, as_json: bool) -> None:
    workspace = session.open()
    if repository_behind(workspace).lost_history_hint() and not yes:
        confirm("Erase the earlier history for good?")
    erased = workspace.discard_lost_history()
    if as_json:
        return ui.print_json({"erased": erased})
    return say(f"Erased {ui.some(erased)}" if erased else "There is no lost history.")


def _how_to_take(stranded: "list[Stranded]", folder: str) -> str:
    from shlex import join

    lines = [f"  {root}: `{join(['ctxguard', '-C', folder, 'import', mirror])}`" for root, mirror in stranded]
    return "\n".join(["These workspaces were moved or deleted, and left a mirror. To take one's history:", *lines])


@command("redact", "redact\nredact --yes < token.txt")
@click.argument("mistake", nargs=-1, metavar="")
@dry_run_option
@yes_option
@write_options
@json_option
def redact_command(session: Session, mistake: list[str], dry_run: bool, yes: bool, as_json: bool) -> None:
    """Remove a secret from the files and the whole history.

    The secret is read from a hidden prompt or from stdin. There is no undo.
    """
    if mistake:
        raise BadInput(
            "Never put a secret on the command line, where history and `ps` keep it. Nothing was changed.",
            hint="Run `ctxguard redact` alone, and type it at the prompt.",
        )
    workspace = session.open()
    secret = (
        click.prompt("Secret", hide_input=True, err=True)
        if sys.stdin.isatty()
        else os.fsdecode(sys.stdin.buffer.read())
    )
    secret = secret.lstrip("\ufeff").strip()
    with ui.working("Searching"):
        sighting = workspace.redact(secret, dry_run=True)
    if sighting.is_found and not as_json:
        _print_sighting(sighting)
    if not dry_run:
        if sighting.is_found and not yes:
            if not ui.can_ask():
                raise BadInput(
                    "Redacting cannot be undone, and there is no terminal to ask on. Nothing was changed.",
                    hint="Add --yes.",
                )
            confirm("Replace it everywhere with [REDACTED]? There is no undo.")
        # Even if it was not found: an earlier run may have left it in a copy that was out of reach.
        with ui.working("Redacting"):
            workspace.redact(secret)
    if as_json:
        ui.print_json(plain(sighting) | {"redacted": sighting.is_found and not dry_run})
    elif not sighting.is_found:
        say("The secret is in no memory file and no snapshot.")
    elif dry_run:
        say("Dry run: nothing was changed.")
    else:
        say(
            ("Redacted.", "bold green"),
            " Change the secret as well: git, backups and the host's own index may still have it.",
        )


def _print_sighting(sighting: "Sighting") -> None:
    for path, lines in sighting.files.items():
        say(f"In {path}", f", line{'s' * (len(lines) > 1)} {ui.some(list(map(str, lines)))}" if lines else "")
    if sighting.snapshots:
        where = ui.some(sighting.snapshot_files) or "a tag or message"
        say(f"In {ui.count(len(sighting.snapshots), 'snapshot')}, in {where}")
    if sighting.elsewhere:
        say("In a decision, or in what is left of a pruned snapshot")
    if sighting.drafts:
        say(f"In {ui.count(sighting.drafts, 'kept draft')}")


@command("pack", "pack")
@json_option
def pack_command(session: Session, as_json: bool) -> None:
    """Compress the whole store as tightly as possible.

    Packs merge by themselves, so this is never needed. It saves a little more.
    """
    with ui.working("Packing"):
        before, after = session.open().pack()
    if as_json:
        ui.print_json({"bytes_before": before, "bytes_after": after})
    else:
        say(f"Packed the store from {ui.size(before)} to {ui.size(after)}")


@command("prune", "prune --older-than 90 --keep 30")
@click.option("--older-than", type=click.FloatRange(0, 1e6), metavar="DAYS", help="Remove snapshots older than this.")
@click.option("--keep", type=click.IntRange(min=0), metavar="N", help="Keep the newest N.")
@flag("--include-tagged", "Remove tagged snapshots too.")
@flag("--force", "Remove even the last copy of an open loss.")
@dry_run_option
@json_option
def prune_command(
    session: Session,
    older_than: float | None,
    keep: int | None,
    include_tagged: bool,
    force: bool,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Remove old snapshots from the store and its copies.

    With both limits, a snapshot goes only if both allow it.
    """
    with ui.working("Pruning"):
        plan = session.open().prune(
            older_than=older_than, keep=keep, include_tagged=include_tagged, force=force, dry_run=dry_run
        )
    if as_json:
        return ui.print_json(plan._asdict() | {"dry_run": dry_run})
    for snapshot_id in plan.removed if dry_run else ():
        say("  ", ("remove ", "red"), (snapshot_id, "cyan"))
    _print_kept(plan.why_kept)
    say(f"{'Would remove' if dry_run else 'Removed'} {ui.count(len(plan.removed), 'snapshot')}, leaving {plan.kept:,}")
    if sum(reason.startswith("tagged") for reason in plan.why_kept.values()) > MOST_NAMES:
        ui.hint("`--include-tagged` removes tagged snapshots too")
    return None


def _print_kept(why_kept: dict[str, str]) -> None:
    by_reason: dict[str, list[str]] = {}
    for snapshot_id, reason in why_kept.items():
        by_reason.setdefault(reason, []).append(snapshot_id)
    for reason, ids in by_reason.items():
        named = ids if len(ids) <= MOST_NAMES else ids[:2]
        for snapshot_id in named:
            say("  ", ("keep   ", "green"), (snapshot_id, "cyan"), f"  {reason}")
        if rest := len(ids) - len(named):
            say("  ", ("keep   ", "green"), (f"{rest:,} more".ljust(len(ids[1])), "dim"), f"  {reason}")

"""remote add, push, check and remove."""

import click

from contextguard.cli import ui
from contextguard.cli.common import ALERT, Session, command, confirm, flag, json_option, yes_option
from contextguard.cli.ui import say
from contextguard.documents import plain
from contextguard.errors import BadInput

ADD_EXAMPLE = "remote add rclone:s3:my-bucket/memory --key-file ~/ctxguard.key"


@click.group("remote", epilog=f"\b\nExample:\n  ctxguard {ADD_EXAMPLE}\n  ctxguard remote push")
def remote_command() -> None:
    """Keep an encrypted copy of the history off this machine."""


@remote_command.add_command
@command("add", f"{ADD_EXAMPLE}\nremote add /mnt/nas/memory --key-file ~/ctxguard.key")
@click.argument("target", type=click.Path())
@click.option("--key-file", required=True, type=click.Path(), help="An age key. If it is not there, one is made.")
@json_option
def add_command(session: Session, target: str, key_file: str, as_json: bool) -> None:
    """Choose where this workspace's history is pushed.

    TARGET is a folder, or rclone:NAME:PATH. Everything is encrypted before it leaves, names included.
    """
    with ui.working("Connecting"):
        added = session.open().add_remote(target, key_file)
    if as_json:
        ui.print_json(plain(added))
    else:
        say(("Added the remote ", "bold green"), added.target)
        say(f"{'Wrote a new key to' if added.is_new_key else 'Using the key in'} {added.key_file}")
    warning = (
        "Keep a copy of the key elsewhere, off this machine, such as in a password manager. "
        "Without it nobody can read the remote, you included. Pushing does not need the file."
    )
    if as_json:
        return ui.warn(warning)
    say((warning, "bold"))
    return ui.hint(f"Nothing is sent yet. Run `{session.command('remote', 'push')}`; scheduled runs push too.")


@remote_command.add_command
@command("push", "remote push")
@json_option
def push_command(session: Session, as_json: bool) -> None:
    """Send the snapshots that the remote lacks."""
    with ui.working("Pushing"):
        pushed = session.open(unattended=True).push()
    if as_json:
        ui.print_json(plain(pushed))
    elif pushed.objects:
        say(("Pushed ", "bold green"), f"{ui.size(pushed.bytes)} to {pushed.target}")
    else:
        say(f"There is nothing new to push to {pushed.target}")


@remote_command.add_command
@command("check", "remote check --key-file ~/ctxguard.key")
@click.option("--key-file", type=click.Path(), help="The key, if it is no longer where `remote add` found it.")
@json_option
def check_command(session: Session, key_file: str | None, as_json: bool) -> int:
    """Fetch everything back and verify it.

    Exits 1 if anything there is changed or missing. The next push then sends it again.
    """
    with ui.working("Fetching"):
        report = session.open().check_remote(key_file)
    push = session.command("remote", "push")
    if as_json:
        ui.print_json(plain(report))
    elif not report.ok:
        for problem in report.problems:
            say(("Damaged: ", "bold red"), problem)
        ui.hint(f"Run `{push}` to send it again")
    else:
        restored = "" if report.snapshots is None else f", {ui.count(report.snapshots, 'snapshot')} restored in scratch"
        say(
            ("No damage", "bold green"), f" in {report.target}: {ui.count(report.objects, 'object')} verified{restored}"
        )
        if report.snapshots is None:
            ui.hint("With `--key-file`, it also proves that your copy of the key opens them.")
        if report.is_behind:
            ui.hint(f"The remote is behind. Run `{push}`")
    return 0 if report.ok else ALERT


@remote_command.add_command
@command("remove", "remote remove\nremote remove --erase")
@flag("--erase", "Also delete this workspace's histories there, and on its earlier remotes.")
@yes_option
@json_option
def remove_command(session: Session, erase: bool, yes: bool, as_json: bool) -> None:
    """Stop pushing. What was pushed stays, unless --erase."""
    if erase and not yes:
        if not ui.can_ask():
            raise BadInput("Erasing cannot be undone, and there is no terminal to ask on.", hint="Add --yes.")
        confirm("Erase this workspace's history from the remote for good?")
    targets = session.open().remove_remote(erase=erase)
    if as_json:
        ui.print_json({"targets": targets, "erased": erase})
    elif erase:
        say(f"Erased this workspace's history from {ui.some(targets) or 'no remote'}")
    else:
        say("Stopped pushing.", *(f" What was pushed is still in {target}" for target in targets))

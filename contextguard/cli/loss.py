"""detect-loss, mute, pin, status."""

from typing import TYPE_CHECKING

import click

from contextguard.cli import render, ui
from contextguard.cli.common import (
    ALERT,
    Session,
    command,
    flag,
    json_option,
    ref_option,
)
from contextguard.cli.ui import say
from contextguard.documents import plain
from contextguard.documents.loss import of_report, of_status

if TYPE_CHECKING:
    from contextguard.loss.report import LossReport

since_option = ref_option("--since", "Start at this snapshot, not at the newest one tagged pre-compaction.")
all_option = click.option("--all", "everything", is_flag=True, help="Start at the beginning of the history.")


@command("detect-loss", "detect-loss --since 2d\ndetect-loss 3f9c0a71be\ndetect-loss --accept 3f9c0a71be")
@since_option
@all_option
@ref_option("--until", "Stop at this snapshot, not at the present files.")
@click.option("--file", type=click.Path(), metavar="F", help="Only this file or folder.")
@click.option("--threshold", type=float, metavar="PERCENT", help="Alert under this preservation.  [default: 90]")
@flag("--accept", "Record that the losses shown, or those with the given IDs, were meant.")
@flag("--reopen", "Take back the accept of the given IDs.")
@flag("--accepted", "List what was accepted instead.")
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option("-v", "--verbose", is_flag=True, help="List every note and finding in full.")
@json_option
def detect_loss_command(
    session: Session,
    since: str | None,
    everything: bool,
    until: str | None,
    file: str | None,
    threshold: float | None,
    accept: bool,
    reopen: bool,
    accepted: bool,
    ids: list[str],
    verbose: bool,
    as_json: bool,
) -> int:
    """Name the facts that were lost, and by which change.

    With an ID, it opens that incident or finding. Exits 1 while an alert is open.
    """
    if accept + reopen + accepted > 1 or (reopen and not ids) or (ids[1:] and not (accept or reopen)):
        raise click.UsageError("Give one ID to open, or IDs after either --accept or --reopen.")
    workspace, session.shows_losses = session.open(), True
    opened = ids[0] if ids and not (accept or reopen) else None
    with ui.working("Looking for losses"):
        decided = workspace.reopen(ids) if reopen else ()
        decided = (
            workspace.accept(ids or None, since=since, until=until, all=everything, file=file) if accept else decided
        )
        report = workspace.detect_loss(
            opened, since=since, until=until, all=everything, file=file, threshold=threshold, accepted=accepted
        )
        is_plain = not (ids or since or until or file or accept or accepted)
        companions = [(each, other) for each, other in (session.companions() if is_plain else ()) if other.list(1)]
        others = [
            (each, other.root, other.detect_loss(all=everything, threshold=threshold)) for each, other in companions
        ]
    is_alert = report.alert or any(other.alert for _, _, other in others)
    if as_json:
        document = of_report(report) | {"alert": is_alert}
        document |= {"accepted" if accept else "reopened": [each.id for each in decided]} if accept or reopen else {}
        ui.print_json(
            document
            | ({"companions": [{"workspace": root} | of_report(other) for _, root, other in others]} if others else {})
        )
        return ALERT if is_alert else 0
    if accept or reopen:
        done = (
            f"Accepted {ui.count(len(decided), 'loss', 'losses')} as meant"
            if accept
            else f"Reopened {ui.count(len(decided), 'loss', 'losses')}"
        )
        say(
            done,
            f". `{session.command('detect-loss', '--accepted')}` lists them, and --reopen takes one back"
            * bool(accept and decided),
        )
    window = [*(["--since", since] if since else ["--all"] * everything), *(["--file", file] if file else [])]
    for each, root, other in [(session, workspace.root, report), *others]:
        if others:
            say((root, "bold cyan"))
        if accepted:
            _print_accepted(each, other)
        elif not accept or other.alert:
            render.loss_report(other, each.command, verbose=verbose, window=window, is_one=bool(opened))
    return ALERT if is_alert else 0


def _print_accepted(session: Session, report: "LossReport") -> None:
    for incident in report.incidents:
        say((incident.id, "cyan"), "  ", ui.clip(incident.title, 12))
    if report.incidents:
        return ui.hint(f"`{session.command('detect-loss', '--reopen', report.incidents[0].id)}` takes an accept back")
    return say("Nothing was accepted.")


@command("mute", "mute memory/prices.md\nmute MEMORY.md --under 'Current status'")
@click.argument("path", required=False, type=click.Path())
@click.option("--under", metavar="HEADING", help="Only what is under a heading with these words.")
@flag("--delete", "Alert for it again.")
@json_option
def mute_command(session: Session, path: str | None, under: str | None, delete: bool, as_json: bool) -> None:
    """Keep saving a file or folder, but stop alerting for it.

    With no PATH, it lists what is muted. A pinned fact always alerts.
    """
    if path is None and (under or delete):
        raise click.UsageError("Name the file.")
    workspace = session.open()
    changed = [] if path is None else [workspace.mute(path, under, delete=delete)]
    if as_json:
        return ui.print_json({"mutes": plain(workspace.mutes())})
    verb = "" if not changed else "No longer muted: " if delete else "Muted: "
    names = [each.path + (f", under {each.under!r}" if each.under else "") for each in changed or workspace.mutes()]
    return say("\n".join(verb + name for name in names) or "Nothing is muted.")


@command("pin", "pin 'port 6391'")
@click.argument("text", nargs=-1)
@flag("--delete", "Take the pin out.")
@json_option
def pin_command(session: Session, text: list[str], delete: bool, as_json: bool) -> None:
    """Always alert when a fact with these words goes or changes.

    TEXT may also be a heading. With none, it lists the pins, which are kept in ctxguard.toml.
    """
    from contextguard.facts.credentials import mask

    workspace, words = session.open(), " ".join(text)
    pins = list(map(mask, workspace.pin(words, delete=delete) if text or delete else workspace.pins()))
    if as_json:
        return ui.print_json({"pins": pins})
    if text:
        return say("No longer pinned: " if delete else "Pinned: ", mask(words))
    return say("\n".join(pins) or "Nothing is pinned.")


@command("status", "status\nstatus --all")
@click.option("--all", "everywhere", is_flag=True, help="One line for each workspace on this machine.")
@json_option
def status_command(session: Session, everywhere: bool, as_json: bool) -> None:
    """Show unsaved changes, open losses, limits and backups."""
    from contextguard.cli.status_view import print_status

    if everywhere:
        from contextguard.cli.setup import print_status_of_all

        return print_status_of_all(as_json)
    workspace, session.shows_losses = session.open(), True
    with ui.working("Looking for losses"):
        status, others = workspace.status(), [(each, other.status()) for each, other in session.companions()]
    if as_json:
        return ui.print_json(
            of_status(status) | ({"companions": [of_status(other) for _, other in others]} if others else {})
        )
    print_status(status, session.command)
    for each, other in others:
        say()
        print_status(other, each.command)
    return None

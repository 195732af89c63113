"""snapshot, list, show, diff, rollback, tag."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

import click

from contextguard.cli import ui
from contextguard.cli.common import (
    Session,
    chosen_files,
    command,
    complete_ref,
    confirm,
    dry_run_option,
    files_option,
    flag,
    json_option,
    ref_option,
    yes_option,
)
from contextguard.cli.ui import Span, say
from contextguard.cli.writes import report_write, write_options
from contextguard.errors import BadSetting
from contextguard.workspace import repository_behind

if TYPE_CHECKING:
    from contextguard.history.records import Snapshot
    from contextguard.history.table import ChangeSummary
    from contextguard.workspace import Rollback, Workspace

MOST_NAMES = 8


def _one_line(name: str) -> str:
    return name.replace("\n", "\\n")


def what_changed(changed: "ChangeSummary", *, verbose: bool = False) -> str:
    counts = {"added": changed.added, "modified": changed.modified, "deleted": changed.deleted}
    total, names = sum(counts.values()), _one_line(", ".join(changed.paths))
    summary = ", ".join(f"{number:,} {kind}" for kind, number in counts.items() if number)
    if total == 1 and not verbose:
        return f"{names} {summary[2:]}"
    more = ", ..." if total > len(changed.paths) else ""
    return f"{summary}: {names}{more}" if verbose and total else summary or "no change"


@command("snapshot", "snapshot --tag pre-compaction")
@click.option("--tag", shell_complete=complete_ref, help="A name to find it by. Tagged snapshots are not pruned.")
@click.option("-m", "--message", help="A note to keep with it.")
@files_option
@json_option
def snapshot_command(
    session: Session, tag: str | None, message: str | None, files: list[str], more_files: list[str], as_json: bool
) -> None:
    """Save the memory files as they are now."""
    from contextguard.history.left_out import left_out as find_left_out

    workspace = session.open()
    repository = repository_behind(workspace)  # Asked for later, it would read the settings and the history again.
    with ui.working("Saving"):
        saved = workspace.snapshot(tag, files=chosen_files(files, more_files) or None, message=message)
    snapshot, left_out = saved.snapshot, find_left_out(repository.root, repository.tracker)
    if as_json:
        from contextguard import documents

        ui.print_json(documents.of_saved(saved) | {"left_out": documents.plain(left_out)})
    elif not saved.created:
        say("No changes since snapshot ", (snapshot.id, "cyan"))
    else:
        facts = f"{ui.count(snapshot.file_count, 'file')}, {ui.size(snapshot.size)}; {what_changed(snapshot.changed)}"
        say("Saved snapshot ", (snapshot.id, "cyan"), (f" [{tag}]" if tag else "", "magenta"), (f"  ({facts})", "dim"))
    if message and not saved.created:
        ui.warn("The message was not kept. With --tag, a snapshot is taken even if nothing has changed.", "Note: ")
    if left_out:
        ui.warn(left_out.summary, "Note: ")
        ui.hint(left_out.advice, sys.stderr)


@command("list", "list --limit 5\nlist --file MEMORY.md")
@click.option("-n", "--limit", type=click.IntRange(min=0), metavar="N", help="Only the newest N.")
@click.option("--file", "files", multiple=True, type=click.Path(), help="Only those that changed this file or folder.")
@click.option("-v", "--verbose", is_flag=True, help="Add the exact time and the author, and name the changed files.")
@json_option
def list_command(session: Session, limit: int | None, files: list[str], verbose: bool, as_json: bool) -> None:
    """List the snapshots, newest first."""
    from contextguard import documents

    snapshots = session.open().list(limit, file=files or None)
    if as_json:
        ui.print_json({"snapshots": documents.plain(snapshots)})
    elif snapshots and verbose:
        for each in snapshots:
            _print_heading(each, documents.masked_message(each))
            say(f"  {what_changed(each.changed, verbose=True)}\n")
    elif snapshots:
        _print_table(snapshots)
    elif limit != 0:
        none = f"No snapshot has {ui.some(files)} yet" if files else "No snapshots yet"
        say(f"{none}. Take one with `{session.command('snapshot')}`")


def _print_table(snapshots: "Sequence[Snapshot]") -> None:
    from contextguard.documents import masked_message

    headers = ["Snapshot", "Age", "Tag", "Reason", "Size", "Changed"]
    rows: list[list[Span]] = [
        [
            (each.id, "cyan"),
            ui.age(each.timestamp),
            (", ".join(each.tags), "magenta"),
            (each.reason, "dim"),
            ui.size(each.size),
            what_changed(each.changed) + (f': "{ui.clip(text)}"' if (text := masked_message(each)) else ""),
        ]
        for each in snapshots
    ]
    ui.table(headers, rows, right=["Size"])


def _print_heading(snapshot: "Snapshot", message: str | None) -> None:
    say(("Snapshot ", "bold"), (snapshot.id, "bold cyan"), *((f" [{tag}]", "magenta") for tag in snapshot.tags))
    origin = [
        snapshot.reason,
        snapshot.author and f"by {snapshot.author}",
        snapshot.commit and f"commit {snapshot.commit[:12]}",
    ]
    contents = f"{ui.count(snapshot.file_count, 'file')}, {ui.size(snapshot.size)}"
    say((f"{snapshot.timestamp} ({ui.age(snapshot.timestamp)}), {', '.join(filter(None, origin))}; {contents}", "dim"))
    for line in (message or "").splitlines():
        say(f"> {line}")


@command("show", "show pre-compaction MEMORY.md")
@click.argument("ref", default="latest", shell_complete=complete_ref)
@click.argument("file", required=False, type=click.Path())
@json_option
def show_command(session: Session, ref: str, file: str | None, as_json: bool) -> None:
    """Show a snapshot, or one file's exact bytes.

    REF is an id, a unique prefix, a tag, latest, or a local time such as 2026-04-05, 3h or 2d.
    With ~N after it, it is the Nth snapshot before that one.
    """
    from contextguard import documents

    workspace = session.open()
    if file is not None and as_json:
        from contextguard.history.document import describe_content

        return ui.print_json(
            {"id": workspace.resolve(ref).id, "path": file} | describe_content(workspace.read(ref, file))
        )
    if file is not None:
        data = workspace.read(ref, file)
        if ui.is_terminal():
            from contextguard.history.diff import as_utf8

            data = as_utf8(data)
        return ui.print_bytes(data)
    shown = workspace.show(ref)
    if as_json:
        return ui.print_json(documents.of_shown(shown))
    _print_heading(shown.snapshot, shown.snapshot.message)
    for path in sorted(shown.files.keys() | shown.changes.keys(), key=lambda path: (path not in shown.changes, path)):
        entry, change = shown.files.get(path), shown.changes.get(path, "")
        link = f" -> {entry.link}" if entry and entry.link else ""
        say(
            (f"  {change:9}", "yellow"), (f"{ui.size(entry.size) if entry else '':>7}  ", "dim"), _one_line(path + link)
        )
    return None


@command("diff", "diff --snapshot 2d --file MEMORY.md")
@ref_option("--snapshot", "Compare from this snapshot.  [default: latest]", default="latest")
@ref_option("--to", "Compare to this snapshot, not to the present files.")
@click.option("--file", "files", multiple=True, type=click.Path(), help="Only this file or folder.")
@flag("--stat", "Only count the lines.")
@json_option
def diff_command(session: Session, snapshot: str, to: str | None, files: list[str], stat: bool, as_json: bool) -> None:
    """Show what changed. Piped, it is a patch for `git apply`."""
    from contextguard import documents
    from contextguard.cli import render

    diff = session.open().diff(snapshot, to=to, files=files or None)
    if as_json:
        ui.print_json(documents.of_diff(diff, hunks=not stat))
    elif not stat and not ui.is_terminal():
        ui.print_bytes(diff.patch())
    elif not diff.files:
        say(f"No changes between {diff.snapshot} and {diff.to or 'the present files'}")
    else:
        (render.diff_stat if stat else render.diff)(diff.files)


@command("rollback", "rollback --snapshot pre-compaction --files MEMORY.md")
@ref_option("--snapshot", "The snapshot to go back to.", required=True)
@files_option
@dry_run_option
@flag("--clean", "Also delete the tracked files created since.")
@yes_option
@write_options
@json_option
def rollback_command(
    session: Session,
    snapshot: str,
    files: list[str],
    more_files: list[str],
    dry_run: bool,
    clean: bool,
    yes: bool,
    as_json: bool,
) -> None:
    """Put whole files back as they were in a snapshot."""
    from contextguard import documents

    workspace = session.open()
    with ui.working("Comparing"):
        result = workspace.rollback(snapshot, files=chosen_files(files, more_files) or None, clean=clean, dry_run=True)
    if not as_json:
        _preview_rollback(result, dry_run=dry_run)
        if result.dropped and (dry_run or (ui.can_ask() and not yes)):
            instead = session.command("restore", "--since", result.plan.snapshot.id)
            ui.hint(f"To keep both the old facts and the newer ones, run `{instead}` instead")
    if not dry_run:
        if result.plan.edits and not yes:
            confirm(f"Roll back {ui.count(len(result.plan.edits), 'file')}?")
        result = workspace.apply_rollback(result)
    if as_json:
        return ui.print_json(documents.of_rollback(result))
    if applied := result.applied:
        done = f"Rolled back {ui.count(len(applied.paths), 'file')}. Your previous memory is saved as {applied.before}"
        report_write(session, applied, done)
        if applied.pending:
            return None
        _hint_at_the_rest(session, workspace, result)
    elif result.plan.edits or result.plan.resets_dreams:
        say("Dry run: nothing was changed.")
    else:
        which = "The other files" if result.plan.untracked else "The files"
        say(f"{which} already match snapshot {result.plan.snapshot.id}")
    if applied and result.dropped:
        ids = [finding.id for finding in result.dropped[:MOST_NAMES]]
        which = f"the first {MOST_NAMES} newer ones" if result.dropped[MOST_NAMES:] else "the newer ones"
        ui.hint(f"To keep both the old facts and {which}, run `{session.command('restore', *ids)}`")
    return None


def _hint_at_the_rest(session: Session, workspace: "Workspace", rollback: "Rollback") -> None:
    """By id, since a ref such as `latest~1` has come to mean another snapshot."""
    with suppress(BadSetting):  # The settings that came back may have a mistake.
        if rest := list(filter(repository_behind(workspace).tracker.tracks, rollback.plan.untracked)):
            again = session.command("rollback", "--snapshot", rollback.plan.snapshot.id, "--files", *rest)
            ui.hint(f"More files are tracked now. To bring them back too, run `{again}`")


def _preview_rollback(rollback: "Rollback", *, dry_run: bool) -> None:
    from contextguard.cli import render

    plan = rollback.plan
    render.edits(plan.edits, in_full=dry_run)
    if rollback.dropped:
        say()
        say((f"This drops {ui.count(len(rollback.dropped), 'newer fact')}:", "bold yellow"))
        for finding in rollback.dropped[: None if dry_run else MOST_NAMES]:
            place = f"  {finding.path}:{finding.line}  "
            say("  ", (finding.id, "cyan"), (place, "dim"), ui.clip(finding.text, len(place) + 12))
        if rollback.dropped[MOST_NAMES:] and not dry_run:
            say((f"  ... and {len(rollback.dropped) - MOST_NAMES:,} more", "dim"))
    for paths, label in (
        (plan.kept, "Created since, and kept (--clean deletes them)"),
        ([f"{edit.path} -> {edit.link}" for edit in plan.edits if edit.link], "Comes back as a link"),
        ([f"{path} -> {link}" for path, link in plan.unlinked], "Was a link, and comes back as a plain file"),
        (plan.untracked, "Not tracked by the present settings, so not written"),
    ):
        if paths:
            say(f"{label}: {ui.some(paths, MOST_NAMES)}")
    if plan.edits:
        say()


@command("tag", "tag latest known-good")
@click.argument("ref", shell_complete=complete_ref)
@click.argument("name", shell_complete=complete_ref)
@flag("--delete", "Take the tag off the snapshot.")
@json_option
def tag_command(session: Session, ref: str, name: str, delete: bool, as_json: bool) -> None:
    """Name a snapshot, which also keeps it from being pruned."""
    from contextguard import documents

    snapshot = session.open().tag(ref, name, delete=delete)
    if as_json:
        ui.print_json(documents.of_snapshot(snapshot))
    else:
        say(
            "Removed the tag " if delete else "Added the tag ",
            (name, "magenta"),
            " from " if delete else " to ",
            (snapshot.id, "cyan"),
        )

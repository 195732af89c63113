"""export, import, blame."""

import os
from typing import TYPE_CHECKING

import click

from contextguard.cli import ui
from contextguard.cli.care import report_absorbed
from contextguard.cli.common import Session, command, complete_ref, json_option
from contextguard.errors import WorkspaceNotFound

if TYPE_CHECKING:
    from contextguard.history.blame import BlamedLine

WIDEST_WRITER = 32


@command("export", "export pre-compaction > memory.json")
@click.argument("ref", default="latest", shell_complete=complete_ref)
@click.option("-o", "--output", type=click.Path(dir_okay=False), metavar="FILE", help="Write to a file, not stdout.")
@click.option("--json", "as_json", is_flag=True, help="With --output, say in JSON what was written.")
def export_command(session: Session, ref: str, output: str | None, as_json: bool) -> None:
    """Print a snapshot as one JSON document, with contents."""
    document = session.open().export(ref, output=output or None)
    if not output:
        return ui.print_json(document)
    if as_json:
        return ui.print_json({"id": document["id"], "output": output})
    return ui.warn(f"Exported {document['id']} to {output}")


@command("import", "import .\nimport memory.json")
@click.argument("path", type=click.Path())
@click.option("--folder", metavar="DIR", help="Where the workspace is in the git repository, if that cannot be told.")
@json_option
def import_command(session: Session, path: str, folder: str | None, as_json: bool) -> None:
    """Add history from git, an export, another store or a mirror.

    A git repository gives a snapshot for each commit that touched memory. A second run adds only the new ones.

    PATH may also be a Context Guardian snapshot, or a folder of them. That format is read as documented:
    no real file of it was available.
    """
    try:
        workspace = session.open()
    except WorkspaceNotFound:
        if os.listdir():
            raise
        session.folder = "."
        workspace = session.open()
    with ui.working("Importing"):
        result = workspace.import_snapshots(path, folder=folder)
    report_absorbed(result, "Imported", as_json)
    if result.added and not as_json:
        from contextguard.cli.forgotten import report_forgotten

        session.shows_losses = True
        session.print_notices()
        report_forgotten(workspace, result.added)


@command("blame", "blame MEMORY.md")
@click.argument("file", type=click.Path())
@json_option
def blame_command(session: Session, file: str, as_json: bool) -> None:
    """Show when each line of a file came, and who wrote it.

    Each line starts with the snapshot that first held it, which `show` and `diff` take.
    """
    blame = session.open().blame(file)
    if as_json:
        from contextguard.documents.transfer import of_blame

        return ui.print_json(of_blame(blame))
    labels = [(line.snapshot or "unsaved", _writer(line)) for line in blame.lines]
    id_width, writer_width = (max((len(label[at]) for label in labels), default=0) for at in (0, 1))
    for line, (snapshot, writer) in zip(blame.lines, labels, strict=True):
        number = f"{line.line:{len(str(len(labels)))}}"
        ui.say(
            (snapshot.ljust(id_width), "yellow"),
            "  ",
            (writer.ljust(writer_width), "cyan"),
            "  ",
            (number, "dim"),
            "  ",
            line.text,
        )
    return None


def _writer(line: "BlamedLine") -> str:
    if line.commit:
        writer = f"{line.commit[:7]} {line.author or ''}"
    else:
        writer = line.author or ("(already there)" if line.is_oldest else line.reason or "")
    writer = " ".join(writer.split())
    return writer if len(writer) <= WIDEST_WRITER else writer[: WIDEST_WRITER - 1] + "…"

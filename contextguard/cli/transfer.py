"""export, import, blame."""

from typing import TYPE_CHECKING

import click

from contextguard.cli import ui
from contextguard.cli.common import (
    Session,
    command,
    complete_ref,
    json_option,
)

if TYPE_CHECKING:
    pass


from contextguard.cli.care import report_absorbed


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


@command("import", "import memory.json")
@click.argument("path", type=click.Path())
@json_option
def import_command(session: Session, path: str, as_json: bool) -> None:
    """Add snapshots from an export, another store or a mirror.

    PATH may also be a Context Guardian snapshot, or a folder of them. That format is read as documented:
    no real file of it was available.
    """
    with ui.working("Importing"):
        result = session.open().import_snapshots(path)
    report_absorbed(result, "Imported", as_json)

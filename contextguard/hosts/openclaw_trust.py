"""Reading OpenClaw's record of who wrote each memory file. It guards against poisoned memory, so it is never written.

OpenClaw's file tools keep a hash of what they wrote. If the next write finds other content, or comes from anyone but
the owner, the file is marked for good, and silently leaves the prompt.
"""

import json
import os
from contextlib import closing
from hashlib import sha256
from typing import NamedTuple

from contextguard.errors import IntegrationError
from contextguard.hosts.openclaw_config import expand, state_folder

DATABASE = "state/openclaw.sqlite"
QUERY = """
SELECT value_json FROM plugin_state_entries
WHERE plugin_id = 'core:memory-artifact-provenance' AND namespace = 'workspace-files' AND entry_key GLOB ?
"""


class Record(NamedTuple):
    digest: str
    is_trusted: bool


def records(root: str) -> dict[str, Record]:
    """By path. Every profile is asked, since a scheduled run is not told which one a workspace belongs to."""
    from glob import escape, glob

    folders = {state_folder(), state_folder(root), *glob(escape(expand("~/.openclaw")) + "*")}
    databases = sorted(filter(os.path.isfile, (f"{folder}/{DATABASE}" for folder in folders)), key=os.path.getmtime)
    return {path: record for database in databases for path, record in _read(database, root).items()}


def _read(database: str, root: str) -> dict[str, Record]:
    import sqlite3
    from urllib.parse import quote

    # Even a reader would leave a write-ahead log beside a database that has none.
    mode = "mode=ro" if os.path.exists(f"{database}-wal") else "immutable=1"
    try:
        with closing(sqlite3.connect(f"file:{quote(os.fsencode(database))}?{mode}", uri=True, timeout=2)) as connection:
            if not connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'plugin_state_entries'").fetchone():
                return {}
            rows = connection.execute(QUERY, [sha256(os.fsencode(root)).hexdigest() + ":*"]).fetchall()
        values = [json.loads(row[0]) for row in rows]
        return {each["relativePath"]: Record(each["fileHash"], each["originClass"] != "untrusted") for each in values}
    except (sqlite3.Error, ValueError, LookupError, TypeError) as error:
        raise IntegrationError(
            f"Could not read from {database} which files OpenClaw trusts: {error}",
            hint="Try again. --force writes without knowing.",
        ) from error

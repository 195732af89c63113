"""agent-dream's layout: a memory file and a logs folder anywhere, and its JSON state file."""

import json
import os
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

from contextguard import disk
from contextguard.errors import disk_errors
from contextguard.tracking import log_date

# Once this key is in the state file, ctxguard's own record by content decides what is pending.
ADOPTED = "ctxguard"


def now_in_milliseconds() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def read_state_file(path: str) -> dict[str, Any]:
    """A missing or unparsable file is a fresh start. Keys that are not ours are kept."""
    fresh: dict[str, Any] = {"lastDream": None, "dailyFilesProcessed": [], "version": 1}
    try:
        state = json.loads(disk.read_bytes(path))
    except (OSError, ValueError):
        return fresh
    return (
        fresh | state if isinstance(state, dict) and isinstance(state.get("dailyFilesProcessed", []), list) else fresh
    )


def write_state_file(path: str, state: dict[str, Any], processed: Iterable[str]) -> dict[str, Any]:
    names = list(dict.fromkeys([*map(str, state["dailyFilesProcessed"]), *processed]))
    state = state | {"lastDream": now_in_milliseconds(), "dailyFilesProcessed": names}
    path = os.path.realpath(path)
    with disk_errors(f"write {path}", "The dream itself is done."):
        disk.make_folder(os.path.dirname(path))
        disk.write_durably(path, (json.dumps(state, indent=2, ensure_ascii=False) + "\n").encode(), 0o644)
    return state


def forget(path: str, logs: Iterable[str]) -> None:
    """Take the logs of a dream that was undone out of the state file."""
    state, names = read_state_file(path), set(map(os.path.basename, logs))
    kept = [name for name in state["dailyFilesProcessed"] if str(name) not in names]
    write_state_file(path, state | {"dailyFilesProcessed": kept}, ())


def log_names(folder: str) -> list[str]:
    with disk_errors(f"list {folder}"):
        return sorted(
            name for name in disk.list_folder(folder) if log_date(name) and os.path.isfile(f"{folder}/{name}")
        )


def was_processed(state: dict[str, Any], path: str) -> bool:
    """A name in the state does not cover what was appended to that log after the last dream."""
    if os.path.basename(path) not in state["dailyFilesProcessed"]:
        return False
    try:
        return os.path.getmtime(path) <= datetime.fromisoformat(state["lastDream"]).timestamp() + 0.001
    except (TypeError, ValueError):
        return True

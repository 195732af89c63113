"""agent-dream's JSON state file."""

import json
import os
from collections.abc import Callable, Iterable
from datetime import datetime
from functools import partial
from typing import Any

from contextguard import disk
from contextguard.dream.night import now_in_milliseconds
from contextguard.dream.result import DreamResult
from contextguard.errors import BadInput, disk_errors
from contextguard.store.codec import digest_of
from contextguard.tracking import log_date
from contextguard.workspace import Workspace, repository_behind

# Once this key is in the state file, ctxguard's own record by content decides what is pending.
ADOPTED = "ctxguard"
OWN_FILE = "Give the state a file of its own, such as dream-state.json"


def require_own_file(path: str, memory_file: str | None, workspace: Workspace) -> None:
    """The state file is rewritten with no snapshot, so it must not be part of the memory."""
    real, repository = os.path.realpath(path), repository_behind(workspace)
    is_tracked = any(
        repository.tracker.tracks(os.path.relpath(each, repository.root)) for each in (real, os.path.abspath(path))
    )
    if is_tracked or (memory_file and real == os.path.realpath(memory_file)) or log_date(os.path.basename(real)):
        raise BadInput(f"{path} is a memory file or a log, not a state file. Nothing was changed.", hint=OWN_FILE)
    read_state_file(path)


def _load(path: str) -> dict[str, Any] | None:
    """None for a damaged state file. A file that never was one is an error."""
    with disk_errors(f"read {path}"):
        data = disk.read_bytes(path).strip() if os.path.exists(path) else b""
    try:
        state = json.loads(data or b"{}")
    except ValueError:
        state = None
    if isinstance(state, dict):
        if "lastDream" in state or "dailyFilesProcessed" in state or state.keys() <= {"version"}:
            return state if isinstance(state.get("dailyFilesProcessed", []), list) else None
    elif path.lower().endswith(".json") or data.startswith(b"{"):
        return None
    raise BadInput(f"{path} is not an agent-dream state file. Nothing was changed.", hint=OWN_FILE)


def read_state_file(path: str) -> dict[str, Any]:
    """A missing or damaged file is a fresh start. Keys that are not ours are kept."""
    return {"lastDream": None, "dailyFilesProcessed": [], "version": 1} | (_load(path) or {})


def write_state_file(path: str, state: dict[str, Any], processed: Iterable[str]) -> dict[str, Any]:
    """A damaged file is first copied to `NAME.damaged-HASH`."""
    names = list(dict.fromkeys([*map(str, state["dailyFilesProcessed"]), *processed]))
    state = state | {"lastDream": now_in_milliseconds(), "dailyFilesProcessed": names}
    is_damaged, path = _load(path) is None, os.path.realpath(path)
    with disk_errors(f"write {path}", "The dream itself is done."):
        disk.make_folder(os.path.dirname(path))
        if is_damaged:
            old = disk.read_bytes(path)
            disk.write_durably(f"{path}.damaged-{digest_of(old)[:8]}", old, 0o600)
        disk.write_durably(path, (json.dumps(state, indent=2, ensure_ascii=False) + "\n").encode(), 0o644)
    return state


def forget(path: str, logs: Iterable[str]) -> None:
    """Take the logs of a dream that was undone out of the state file."""
    state, names = read_state_file(path), set(map(os.path.basename, logs))
    kept = [name for name in state["dailyFilesProcessed"] if str(name) not in names]
    write_state_file(path, state | {"dailyFilesProcessed": kept}, ())


def was_processed(state: dict[str, Any], path: str) -> bool:
    """A name in the state does not cover what was appended to that log after the last dream."""
    if os.path.basename(path) not in state["dailyFilesProcessed"]:
        return False
    try:
        return os.path.getmtime(path) <= datetime.fromisoformat(state["lastDream"]).timestamp() + 0.001
    except (TypeError, ValueError):
        return True


def done_by(state: dict[str, Any]) -> Callable[[str], bool] | None:
    """For `DreamOptions.is_done_elsewhere`."""
    return None if state.get(ADOPTED) else partial(was_processed, state)


def note_dream(path: str, state: dict[str, Any], result: DreamResult) -> dict[str, Any]:
    """Bring the state file up to date, if the dream has landed. Returns what the file holds."""
    if result.refused or result.dry_run or (result.applied and result.applied.pending):
        return state
    is_recorded = result.applied or result.skipped
    return write_state_file(
        path, state | ({ADOPTED: True} if is_recorded else {}), map(os.path.basename, result.processed)
    )

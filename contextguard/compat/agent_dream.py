"""agent-dream's API in Python spelling: `dream`, and each of its phases by itself."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from contextguard import disk
from contextguard.compat import state_file as states
from contextguard.discovery import workspace_of_file
from contextguard.dream import guarding
from contextguard.dream.builtin import with_statements
from contextguard.dream.consolidators import Consolidator, call
from contextguard.dream.items import Draft, Repairs
from contextguard.dream.logs import DailyLog, read_log
from contextguard.dream.night import PhaseEvent, log_names
from contextguard.errors import BadInput, ConsolidatorFailed, DreamRefused, disk_errors
from contextguard.facts.text import decode
from contextguard.history.rewrite import Edit, rewrite
from contextguard.workspace import Workspace, repository_behind

Path = str | os.PathLike[str]


@dataclass(frozen=True)
class Result:
    """`processed` and `skipped` count logs. `state` is the content of the state file."""

    processed: int
    skipped: int
    new_memory: str
    state: dict[str, Any]
    repairs: Repairs


@dataclass(frozen=True)
class Orientation:
    state: dict[str, Any]
    long_term_memory: str
    all_log_files: list[str]
    unprocessed_files: list[str]


def _workspace_for(memory_file: Path) -> Workspace:
    with disk_errors("create the memory file's folder"):
        disk.make_folder(os.path.dirname(os.path.abspath(memory_file)))
    return Workspace(workspace_of_file(os.fspath(memory_file)))


def dream(
    *,
    memory_file: Path,
    logs_dir: Path,
    state_file: Path,
    consolidate: Consolidator | None = None,
    on_phase: Callable[[PhaseEvent], object] | None = None,
    on_done: Callable[[Result], object] | None = None,
    on_error: Callable[[BaseException], object] | None = None,
) -> Result:
    """Run all five phases. Raises what the consolidator raised, or DreamRefused; no file has changed then."""
    try:
        workspace = _workspace_for(memory_file)
        states.require_own_file(os.fspath(state_file), os.fspath(memory_file), workspace)
        state = states.read_state_file(os.fspath(state_file))
        outcome = workspace.dream(
            consolidate,
            memory_file=os.fspath(memory_file),
            logs_dir=os.fspath(logs_dir),
            is_done_elsewhere=states.done_by(state),
            on_phase=on_phase,
        )
        outcome.raise_if_refused()
        state = states.note_dream(os.fspath(state_file), state, outcome)
    except Exception as error:
        if on_error:
            on_error(error)
        raise
    result = Result(len(outcome.processed), outcome.skipped, outcome.new_memory, state, outcome.repairs)
    if on_done:
        on_done(result)
    return result


def _read(path: Path) -> bytes:
    with disk_errors(f"read {path}"):
        return disk.read_bytes(os.fspath(path))


def orient(*, memory_file: Path, logs_dir: Path, state_file: Path) -> Orientation:
    with disk_errors(f"list {logs_dir}"):
        state, names = states.read_state_file(os.fspath(state_file)), log_names(os.fspath(logs_dir))
    if state.get(states.ADOPTED):
        plan = _workspace_for(memory_file).plan_dream(memory_file=os.fspath(memory_file), logs_dir=os.fspath(logs_dir))
        waiting = [log.filename for log in plan.night.logs]
    else:
        waiting = [name for name in names if not states.was_processed(state, os.path.join(logs_dir, name))]
    if (memory := decode(_read(memory_file) if os.path.exists(memory_file) else b"")) is None:
        raise BadInput(f"{memory_file} is not UTF-8 text.")
    return Orientation(state, memory, names, waiting)


def gather(*, logs_dir: Path, unprocessed_files: Iterable[str]) -> list[DailyLog]:
    names = list(unprocessed_files)
    if unsafe := [name for name in names if os.path.basename(name) != name or name in ("", ".", "..")]:
        raise BadInput(f"{unsafe[0]!r} is not the name of a file in the logs folder.")
    return [read_log(name, _read(os.path.join(logs_dir, name))) for name in names]


def consolidate(
    *, long_term_memory: str, new_logs: Sequence[DailyLog], consolidate_fn: Consolidator | None = None
) -> str:
    """The draft, not yet guarded. With no logs, the old memory."""
    if not new_logs:
        return long_term_memory
    if consolidate_fn is None:
        return with_statements(long_term_memory, new_logs, set()).text
    return call(consolidate_fn, long_term_memory, new_logs)


def guard(*, long_term_memory: str, draft: str, new_logs: Sequence[DailyLog]) -> guarding.Guarded:
    """The repaired draft as `.text`, and `.repairs`. Raises DreamRefused if it is beyond repair."""
    try:
        return guarding.guard(long_term_memory, Draft(draft, is_whole=True), new_logs)
    except ConsolidatorFailed as failure:
        raise DreamRefused(f"The dream was refused, because {failure}.") from None


def prune(
    *, memory_file: Path, state_file: Path, updated_memory: str, state: dict[str, Any], processed_files: Iterable[str]
) -> dict[str, Any]:
    """Snapshot, write the memory and then the state file, and return the new state. Deletes nothing."""
    states.require_own_file(os.fspath(state_file), os.fspath(memory_file), workspace := _workspace_for(memory_file))
    repository = repository_behind(workspace)
    repository.track(path := repository.relative(os.path.abspath(memory_file)))
    with repository.locked():
        if (old := repository.present().get(path)) != updated_memory.encode():
            # Not recorded as a dream: this text may have skipped the guard, so `detect-loss` must judge it.
            rewrite(
                repository, [Edit(path, old, updated_memory.encode())], reason="write", tag="pre-dream", can_wait=False
            )
    state = {key: value for key, value in state.items() if key != states.ADOPTED}
    return states.write_state_file(
        os.fspath(state_file), {"dailyFilesProcessed": [], "version": 1} | state, processed_files
    )

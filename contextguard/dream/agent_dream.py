"""agent-dream's API in Python spelling: `dream`, and each of its phases by itself."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from contextguard import disk
from contextguard.discovery import workspace_of_file
from contextguard.dream import foreign
from contextguard.dream.consolidators import Consolidator, call
from contextguard.dream.logs import DailyLog, read_log
from contextguard.dream.options import DreamOptions, PhaseEvent
from contextguard.dream.promote import Knowledge, promote
from contextguard.dream.refusal import reason_to_refuse, unwrap
from contextguard.dream.repair import Guarded, Repairs, guard_draft
from contextguard.dream.run import TAG, run_dream
from contextguard.dream.sources import Sources
from contextguard.errors import BadInput, DreamRefused, disk_errors
from contextguard.facts.text import decode
from contextguard.history.repository import Repository
from contextguard.history.rewrite import Edit, rewrite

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


def _repository_for(memory_file: Path) -> Repository:
    with disk_errors("create the memory file's folder"):
        disk.make_folder(os.path.dirname(os.path.abspath(memory_file)))
    return Repository(workspace_of_file(os.fspath(memory_file)))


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
    options = DreamOptions(
        consolidator=consolidate,
        memory_file=os.fspath(memory_file),
        logs_dir=os.fspath(logs_dir),
        state_file=os.fspath(state_file),
        on_phase=on_phase,
    )
    try:
        outcome = run_dream(_repository_for(memory_file), options)
        if outcome.refused:
            raise outcome.error or DreamRefused(f"The dream was refused, because {outcome.refused}.", hint=outcome.hint)
    except Exception as error:
        if on_error:
            on_error(error)
        raise
    state = foreign.read_state_file(os.fspath(state_file))
    result = Result(len(outcome.processed), outcome.skipped, outcome.new_memory, state, outcome.repairs)
    if on_done:
        on_done(result)
    return result


def _read_text(path: Path) -> str:
    with disk_errors(f"read {path}"):
        text = decode(disk.read_bytes(os.fspath(path)))
    if text is None:
        raise BadInput(f"{path} is not UTF-8 text.")
    return text


def orient(*, memory_file: Path, logs_dir: Path, state_file: Path) -> Orientation:
    state, names = foreign.read_state_file(os.fspath(state_file)), foreign.log_names(os.fspath(logs_dir))
    if state.get(foreign.ADOPTED):
        options = DreamOptions(memory_file=os.fspath(memory_file), logs_dir=os.fspath(logs_dir))
        waiting = list(map(os.path.basename, Sources(_repository_for(memory_file), options).pending))
    else:
        waiting = [name for name in names if not foreign.was_processed(state, os.path.join(logs_dir, name))]
    return Orientation(state, _read_text(memory_file) if os.path.exists(memory_file) else "", names, waiting)


def gather(*, logs_dir: Path, unprocessed_files: Iterable[str]) -> list[DailyLog]:
    names = list(unprocessed_files)
    if unsafe := [name for name in names if os.path.basename(name) != name or name in ("", ".", "..")]:
        raise BadInput(f"{unsafe[0]!r} is not the name of a file in the logs folder.")
    return [read_log(name, _read_text(os.path.join(logs_dir, name)), "", "") for name in names]


def consolidate(
    *, long_term_memory: str, new_logs: Sequence[DailyLog], consolidate_fn: Consolidator | None = None
) -> str:
    """The draft, not yet guarded. With no logs, the old memory."""
    if not new_logs:
        return long_term_memory
    if consolidate_fn is None:
        return promote(long_term_memory, new_logs, Knowledge()).text
    return call(consolidate_fn, long_term_memory, new_logs)


def guard(*, long_term_memory: str, draft: str, new_logs: Sequence[DailyLog]) -> Guarded:
    """The repaired draft as `.text`, and `.repairs`. Raises DreamRefused if it is beyond repair."""
    draft = unwrap(draft, long_term_memory)
    if reason := reason_to_refuse(draft, long_term_memory, [log.content for log in new_logs]):
        raise DreamRefused(f"The dream was refused, because {reason}.")
    return guard_draft(long_term_memory, draft, new_logs, Knowledge())


def prune(
    *, memory_file: Path, state_file: Path, updated_memory: str, state: dict[str, Any], processed_files: Iterable[str]
) -> dict[str, Any]:
    """Snapshot, write the memory and then the state file, and return the new state. Deletes nothing."""
    repository = _repository_for(memory_file)
    foreign.require_own_file(os.fspath(state_file), os.fspath(memory_file), repository)
    repository.track(path := repository.relative(os.path.abspath(memory_file)))
    with repository.locked():
        if (old := repository.present().get(path)) != updated_memory.encode():
            # Not recorded as a dream: this text may have skipped the guard, so `detect-loss` must judge it.
            rewrite(repository, [Edit(path, old, updated_memory.encode())], reason="write", tag=TAG)
    state = {key: value for key, value in state.items() if key != foreign.ADOPTED}
    return foreign.write_state_file(
        os.fspath(state_file), {"dailyFilesProcessed": [], "version": 1} | state, processed_files
    )

"""Orient and gather: which file is the memory, what limits it has, and which log entries are waiting."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from contextguard import disk
from contextguard.arguments import require_flags, require_text, wrong
from contextguard.dream.budget import Budget, Size, budget_for
from contextguard.dream.edits import SEPARATOR
from contextguard.dream.logs import (
    DailyLog,
    changed_logs,
    is_blank,
    is_log,
    logs_in,
    main_text,
    read_log,
    text_of_log,
    trusted,
)
from contextguard.dream.state import state_of
from contextguard.errors import BadInput, disk_errors
from contextguard.facts.fact import Fact
from contextguard.facts.text import contains, read_text, split_lines
from contextguard.history.repository import Repository
from contextguard.history.table import Entry, Table
from contextguard.hosts import Limit, hidden_lines
from contextguard.store.codec import digest_of
from contextguard.tracking import is_ambiguous_log_name

if TYPE_CHECKING:
    from contextguard.dream.consolidators import Consolidator

Phase = Literal["orient", "gather", "consolidate", "guard", "prune"]


@dataclass(frozen=True)
class PhaseEvent:
    name: Phase
    status: Literal["start", "done"]
    meta: dict[str, Any] | None
    timestamp: str


@dataclass(frozen=True, kw_only=True)
class DreamOptions:
    # None is the built-in one.
    consolidator: "Consolidator | None" = None
    budget: int | None = None
    # A shell command that gets the result on stdin, and refuses the dream by failing.
    check: str | None = None
    # Read no log, but archive all that earlier dreams put among the owner's text.
    archive_promoted: bool = False
    # In place of the host's main memory file, and of the logs under `memory/`.
    memory_file: str | None = None
    logs_dir: str | None = None
    # Given a log's full path, whether another tool has dreamed it.
    is_done_elsewhere: Callable[[str], bool] | None = None
    # Whether a log entry has to reach the memory, even if the draft leaves it out.
    must_keep: Callable[[Fact], bool] | None = None
    # False writes a draft as it comes, for the simulations' baselines.
    guarded: bool = True
    on_phase: Callable[[PhaseEvent], object] | None = None

    def __post_init__(self) -> None:
        if self.budget is not None and type(self.budget) is not int:
            raise wrong("The budget", "a whole number", self.budget)
        require_text("" if self.check is None else self.check, "`check`")
        require_flags(archive_promoted=self.archive_promoted)

    @contextmanager
    def phase(self, name: Phase) -> Iterator[dict[str, Any]]:
        meta: dict[str, Any] = {}
        report = self.on_phase or (lambda _: None)
        report(PhaseEvent(name, "start", None, now_in_milliseconds()))
        yield meta
        report(PhaseEvent(name, "done", meta or None, now_in_milliseconds()))


def now_in_milliseconds() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


class Night:
    """All that one dream starts from."""

    def __init__(self, repository: Repository, options: DreamOptions) -> None:
        self.repository, self.options = repository, options
        self._outside: dict[str, bytes] = {}
        with options.phase("orient") as meta:
            self._orient()
            self.table = self._logs_in(options.logs_dir) if options.logs_dir else logs_in(self.present.table)
            changed = [] if options.archive_promoted else trusted(repository, changed_logs(self.state, self.table))
            done = set(filter(self._is_done_elsewhere, changed))
            meta.update(totalFiles=len(self.table), unprocessed=len(changed) - len(done))
        with options.phase("gather") as meta:
            read = [self.read(path, self.state.seen_in(path)) for path in changed]
            self.adopted = [replace(log, content="", entries=()) for log in read if log.path in done]
            # The logs whose state moves on, and those of them that have something new.
            self.gathered = [log for log in read if log.path not in done and not is_blank(self.present, log.path)]
            self.logs = [log for log in self.gathered if log.entries]
            meta.update(count=len(self.logs))

    def _orient(self) -> None:
        repository, options = self.repository, self.options
        if options.budget is not None and options.budget < 1:
            raise BadInput("The budget must be at least 1 character.")
        named = options.memory_file and repository.relative(os.path.abspath(options.memory_file))
        if named:
            repository.track(named)
        repository.require_memory()
        self.present = present = repository.present()
        self.path = named or repository.host.main_file(present.table.keys() | present.scan.unreadable.keys())
        if not repository.tracker.tracks(self.path):
            raise BadInput(f"{self.path} is excluded in the settings, so a dream could not be undone.")
        self.memory = main_text(repository, present, self.path)
        self.state = state_of(present.timeline, present.timeline.head)
        self.is_separated = repository.host.entry_separator == SEPARATOR
        self._name_ambiguous([path for path in present.table if path.lower().startswith("memory/")])

    def _name_ambiguous(self, paths: Sequence[str]) -> None:
        if unread := sorted(filter(is_ambiguous_log_name, paths)):
            more = f" and {len(unread) - 1:,} more" if unread[1:] else ""
            self.repository.notify(
                f"Did not read {unread[0]}{more}: in such a name, day and month are ambiguous. "
                "Name logs year first, as in 2031-05-04.md"
            )

    def _logs_in(self, folder: str) -> Table:
        if not os.path.isdir(folder):
            self.repository.notify(f"There is no logs folder {folder}")
        table, folder = {}, os.path.realpath(folder)
        with disk_errors(f"read the logs in {folder}"):
            self._name_ambiguous(disk.list_folder(folder))
            for name in log_names(folder):
                path = os.path.join(folder, name).removeprefix(self.repository.root + "/")
                if path not in self.present.table:
                    self._outside[path] = data = disk.read_bytes(os.path.join(folder, name))
                table[path] = self.present.table.get(path) or Entry(digest_of(data), len(data), 0, None)
        return table

    def _is_done_elsewhere(self, path: str) -> bool:
        is_done = self.options.is_done_elsewhere
        return bool(is_done and path not in self.state.logs and is_done(os.path.join(self.repository.root, path)))

    def _bytes(self, path: str) -> bytes:
        return self._outside[path] if path in self._outside else self.present.read(path)

    def read(self, path: str, seen: str = "") -> DailyLog:
        return read_log(path, self._bytes(path), self.table[path].digest, seen)

    def text_of(self, path: str) -> str:
        return text_of_log(self._bytes(path))

    @cached_property
    def protected(self) -> list[str]:
        """Texts whose facts never leave the memory."""
        settings = self.repository.settings
        return [*settings.pinned, *(canary.expect for canary in settings.canaries)]

    def must_keep(self, entry: Fact) -> bool:
        """Whether a log entry has to reach the memory: it has a canary that the memory lacks, or the caller says so."""
        canaries = (canary.expect for canary in self.repository.settings.canaries)
        is_canary = any(contains(entry.text, text) and not contains(self.memory, text) for text in canaries)
        return is_canary or bool(self.options.must_keep and self.options.must_keep(entry))

    @cached_property
    def _limit(self) -> Limit | None:
        host = self.repository.host
        loaded = {path: read_text(self.present.read(path)) for path in self.present.table if host.loads(path)}
        return host.limits_of(loaded | {self.path: self.memory}).get(self.path)

    @cached_property
    def budget(self) -> Budget:
        repository, limit = self.repository, self._limit
        caps = [(chars, "`budget` in ctxguard.toml")] if (chars := repository.settings.budget) else []
        if own := repository.host.memory_cap(repository.root, self.present.table, self.memory):
            caps.append((own.chars, own.source))
        return budget_for(self.memory, limit, caps, self.options.budget)

    def is_over_budget(self, text: str) -> bool:
        return self.budget.size(text).exceeds(self.budget.ceiling)

    def is_crowded(self, before: str, after: str) -> bool:
        """Whether a change grows the file past its ceiling, or pushes a line out of what the host loads."""
        if self.budget.size(after).exceeds(Size(*map(max, self.budget.ceiling, self.budget.size(before)))):
            return True
        if not (limit := self._limit) or not (cut := hidden_lines(after, limit)):
            return False
        old, was_cut = split_lines(before), hidden_lines(before, limit)
        loaded = {line for at, line in enumerate(old, 1) if at not in was_cut and line.strip()}
        return bool(
            loaded.intersection(split_lines(after))
            - {line for at, line in enumerate(split_lines(after), 1) if at not in cut}
        )


def log_names(folder: str) -> list[str]:
    return sorted(name for name in disk.list_folder(folder) if is_log(name) and os.path.isfile(f"{folder}/{name}"))

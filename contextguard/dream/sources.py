"""Orient and gather: which file is the memory, and which log entries are waiting."""

import os
from dataclasses import replace

from contextguard import disk
from contextguard.dream import foreign
from contextguard.dream.budget import Budget
from contextguard.dream.logs import DailyLog, main_text, read_log, readable_text
from contextguard.dream.options import DreamOptions
from contextguard.dream.promote import Knowledge
from contextguard.dream.state import ARCHIVE, by_date, fact_hash, logs_in, pending_logs, state_of
from contextguard.errors import BadInput, disk_errors
from contextguard.facts.text import decode, key_of
from contextguard.history.repository import Repository
from contextguard.history.table import Entry, Table
from contextguard.hosts import OPENCLAW_DREAMING_CHARS
from contextguard.store.codec import digest_of
from contextguard.tracking import is_generated

ARCHIVE_PREFIX = ARCHIVE + "memory-"
EARLIER_LOGS = 7
# At the first dream, a log this much older than the memory file is taken to be in it already, or overtaken.
BACKLOG_SECONDS = 7 * 86_400


class Sources:
    def __init__(self, repository: Repository, options: DreamOptions) -> None:
        self._repository, self._options = repository, options
        if options.budget is not None and options.budget < 1:
            raise BadInput("The budget must be at least 1 character.")
        named = options.memory_file and repository.relative(os.path.abspath(options.memory_file))
        if named:
            repository.track(named)
        self.present = repository.present()
        self.path = named or repository.host.main_file(self.present.table.keys() | self.present.scan.unreadable.keys())
        if not repository.tracker.tracks(self.path):
            raise BadInput(f"{self.path} is excluded in the settings, so a dream could not be undone.")
        self.memory = main_text(repository, self.present, self.path)
        self.state = state_of(self.present.timeline, self.present.timeline.head)
        if options.state_file:
            foreign.require_own_file(options.state_file, os.path.join(repository.root, self.path), repository)
        self.foreign_state = foreign.read_state_file(options.state_file) if options.state_file else None
        self.protected = [*repository.settings.pinned, *(canary.expect for canary in repository.settings.canaries)]
        self._outside: dict[str, bytes] = {}
        self.logs = self._logs_in(options.logs_dir) if options.logs_dir else logs_in(self.present.table)
        waiting = pending_logs(self.state, self.logs)
        self.done_elsewhere = [path for path in waiting if self._was_done_by_agent_dream(path)]
        self.pending = [path for path in waiting if path not in self.done_elsewhere]

    def _logs_in(self, folder: str) -> Table:
        if not os.path.isdir(folder):
            self._repository.notify(f"There is no logs folder {folder}")
        table, folder = {}, os.path.realpath(folder)
        for name in foreign.log_names(folder):
            path = os.path.join(folder, name).removeprefix(self._repository.root + "/")
            if path not in self.present.table:
                with disk_errors(f"read {path}"):
                    self._outside[path] = data = disk.read_bytes(os.path.join(folder, name))
                table[path] = Entry(digest_of(data), len(data), 0, None)
            else:
                table[path] = self.present.table[path]
        return table

    def _was_done_by_agent_dream(self, path: str) -> bool:
        state = self.foreign_state
        is_theirs = state is not None and not state.get(foreign.ADOPTED) and path not in self.state.logs
        return is_theirs and foreign.was_processed(state or {}, os.path.join(self._repository.root, path))

    def _bytes(self, path: str) -> bytes:
        return self._outside[path] if path in self._outside else self.present.read(path)

    def _text(self, path: str) -> str:
        return readable_text(self._bytes(path))

    def gather(self) -> list[DailyLog]:
        """Every log whose state must move on. One with no new entries has no content."""
        logs = []
        for path in sorted([*self.pending, *self.done_elsewhere], key=by_date):
            if decode(data := self._bytes(path)) is None:
                self._repository.notify(
                    f"{path} has lines that are not UTF-8. They are dreamed once you save it as UTF-8."
                )
            log = read_log(path, readable_text(data), self.logs[path].digest, self.state.logs.get(path, ("", ""))[1])
            logs.append(replace(log, content="", entries=()) if path in self.done_elsewhere else log)
        return logs

    def knowledge(self) -> Knowledge:
        archives = [path for path in sorted(self.present.table) if path.startswith(ARCHIVE_PREFIX)]
        dreamed = sorted(self.logs.keys() - set(self.pending), key=by_date)[-EARLIER_LOGS:]
        return Knowledge(
            [self._text(path) for path in archives],
            [self._text(path) for path in dreamed],
            self.protected,
            self._repository.host.entry_separator or ("§" if "\n§\n" in self.memory.replace("\r", "") else None),
            self._predates,
        )

    def _predates(self, log: DailyLog, line: str) -> bool:
        """A backlog, or a log that arrives late, must not bring back an older value."""
        if origin := self.state.provenance.get(fact_hash(key_of(line)), (False, []))[1]:
            return by_date(log.path)[0][:10] < max(by_date(path)[0][:10] for _, path, _, _ in origin)
        if self.state.last_success:
            return False
        with disk_errors("read the files' dates"):
            written, revised = (
                os.path.getmtime(os.path.join(self._repository.root, at)) for at in (log.path, self.path)
            )
        return revised - written > BACKLOG_SECONDS

    def budget(self) -> Budget | None:
        host, table = self._repository.host, self.present.table
        loaded = {path: self._text(path) for path in table if host.loads(path)} | {self.path: self.memory}
        limit = host.limits_of(loaded).get(self.path)
        lines = limit and limit.lines
        if chars := self._options.budget or self._repository.settings.budget:
            return Budget(chars, lines, is_explicit=bool(self._options.budget))
        host_dreams = "<!-- openclaw-memory-" in self.memory or (
            host.name == "openclaw"
            and (any(map(is_generated, table)) or os.path.isdir(f"{self._repository.root}/memory/.dreams"))
        )
        if host_dreams:
            return Budget(min(OPENCLAW_DREAMING_CHARS, limit.chars if limit else OPENCLAW_DREAMING_CHARS))
        return limit and Budget(limit.chars, lines)

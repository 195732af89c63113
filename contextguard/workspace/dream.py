"""Consolidating logs."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from contextguard.workspace.base import Base

if TYPE_CHECKING:
    from collections.abc import Callable

    from contextguard.dream.consolidators import Consolidator
    from contextguard.dream.options import DreamResult, PhaseEvent
    from contextguard.dream.provenance import Dreamed
    from contextguard.dream.undo import Undone

Path = str | os.PathLike[str]


class DreamCalls(Base):
    def dream(
        self,
        consolidator: Consolidator | None = None,
        *,
        dry_run: bool = False,
        budget: int | None = None,
        check: str | None = None,
        memory_file: str | None = None,
        logs_dir: str | None = None,
        state_file: str | None = None,
        on_phase: Callable[[PhaseEvent], object] | None = None,
    ) -> DreamResult:
        """Consolidate new log entries into memory. A refusal is a result, not an error: see `.refused`."""
        from contextguard.dream.options import DreamOptions
        from contextguard.dream.run import run_dream

        options = DreamOptions(
            consolidator=consolidator,
            dry_run=dry_run,
            budget=budget,
            check=check,
            memory_file=memory_file,
            logs_dir=logs_dir,
            state_file=state_file,
            on_phase=on_phase,
        )
        return run_dream(self.repository, options)

    def undo_dream(self, fact: str | None = None, *, dry_run: bool = False) -> Undone:
        """Reverse the last dream that changed something, or put the raw log lines in the place of one fact."""
        from contextguard.dream.undo import undo_dream, undo_fact

        if fact is None:
            return undo_dream(self.repository, dry_run=dry_run)
        return undo_fact(self.repository, fact, dry_run=dry_run)

    def dreamed(self) -> Dreamed:
        """The newest facts that dreams put in the main memory file, with their source lines."""
        from contextguard.dream.provenance import dreamed_facts

        return dreamed_facts(self.repository)

    def record(self, text: str) -> str:
        """Append an entry to today's log, and return the log's path."""
        from contextguard.dream.logs import record

        return record(self.repository, text)

    def context(self) -> str:
        """The main memory file, then the log entries that have not been dreamed."""
        from contextguard.dream.logs import context

        repository = self.repository
        repository.require_memory()
        return context(repository)

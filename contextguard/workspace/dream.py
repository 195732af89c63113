"""Consolidating logs."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from contextguard.arguments import require_flags, require_text
from contextguard.workspace.base import Base

if TYPE_CHECKING:
    from contextguard.dream.consolidators import Consolidator
    from contextguard.dream.plan import Plan
    from contextguard.dream.provenance import Dreamed
    from contextguard.dream.result import DreamResult
    from contextguard.dream.undo import Undone


class DreamCalls(Base):
    def plan_dream(self, consolidator: Consolidator | None = None, **options: Any) -> Plan:
        """What a dream would do. It writes nothing. `options` are `budget`, `check` and the rest of `DreamOptions`."""
        from contextguard.dream.night import DreamOptions, Night
        from contextguard.dream.planning import plan_for

        return plan_for(Night(self._repository, DreamOptions(consolidator=consolidator, **options)))

    def apply_dream(self, plan: Plan) -> DreamResult:
        """Write a plan. An edit made since survives; after another dream or a rollback it raises FileChanged."""
        from contextguard.dream.apply import apply

        return apply(self._repository, plan)

    def dream(self, consolidator: Consolidator | None = None, *, dry_run: bool = False, **options: Any) -> DreamResult:
        """Plan and apply at once. A refusal is a result, not an error: see `.refused`."""
        from contextguard.dream.apply import run_dream
        from contextguard.dream.night import DreamOptions

        require_flags(dry_run=dry_run)
        return run_dream(self._repository, DreamOptions(consolidator=consolidator, **options), dry_run=dry_run)

    def undo_dream(self, fact: str | None = None, *, dream: str | None = None, dry_run: bool = False) -> Undone:
        """Take one fact out for good, or reverse a dream: the last, or the one that followed the snapshot `dream`."""
        from contextguard.dream.undo import undo_dream, undo_fact

        require_text("" if fact is None else fact, "The fact")
        require_flags(dry_run=dry_run)
        if fact is None:
            return undo_dream(self._repository, dream, dry_run=dry_run)
        return undo_fact(self._repository, fact, dry_run=dry_run)

    def dreamed(self, offset: int = 0, limit: int = 50) -> Dreamed:
        """A page of the facts that dreams put in the main memory file, newest first, with their source lines."""
        from contextguard.dream.provenance import dreamed_facts

        return dreamed_facts(self._repository, offset, limit)

    def record(self, text: str) -> str:
        """Append an entry to today's log, and return the log's path."""
        from contextguard.dream.logs import record

        require_text(text, "An entry")
        return record(self._repository, text)

    def context(self) -> str:
        """The main memory file, then the log entries that have not been dreamed."""
        from contextguard.dream.logs import context

        repository = self._repository
        repository.require_memory()
        return context(repository)

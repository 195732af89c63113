"""Writes that wait for the agent."""

from __future__ import annotations

from typing import TYPE_CHECKING

from contextguard.workspace.base import Base

if TYPE_CHECKING:
    from contextguard.history.rewrite import Applied
    from contextguard.history.waiting import Change


class PendingCalls(Base):
    def pending(self) -> tuple[Change, ...]:
        """The writes that wait for the agent, oldest first, and those that were `dropped` before they could land."""
        from contextguard.history.waiting import read_changes

        return tuple(read_changes(self._repository))

    def ask_agent(self) -> tuple[Change, ...]:
        """Start a model turn, which costs money, for the agent to make the pending writes. Returns what is left."""
        from contextguard.history.pending import ask_agent

        ask_agent(self._repository)
        return self.pending()

    def force_pending(self) -> tuple[tuple[Change, Applied], ...]:
        """Write the pending changes directly, though the host may then stop loading the files."""
        from contextguard.history.pending import write_directly

        return write_directly(self._repository)

    def discard_pending(self) -> tuple[Change, ...]:
        from contextguard.history.pending import discard

        return discard(self._repository)

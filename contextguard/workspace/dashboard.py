"""What a page that stays open needs."""

from __future__ import annotations

from typing import TYPE_CHECKING

from contextguard.workspace.loss import LossCalls

if TYPE_CHECKING:
    from contextguard.inbox import Inbox, Shelf
    from contextguard.loss.findings import Spot
    from contextguard.overview import Pulse


class DashboardCalls(LossCalls):
    def inbox(
        self, shelf: Shelf = "alerts", *, search: str = "", file: str = "", offset: int = 0, limit: int | None = None
    ) -> Inbox:
        """A page of the open alerts, the notes, the incidents of an imported history, or what was accepted."""
        from contextguard.inbox import read_inbox

        return self._consult(lambda ledger: read_inbox(ledger, shelf, search, file, offset, limit))

    def pulse(self) -> Pulse:
        """A cheap look at whether anything has changed. It works though the folder be gone."""
        from contextguard.overview import read_pulse

        return read_pulse(self._repository)

    def unloaded(self) -> tuple[Spot, ...]:
        """Every line that lies past one of the host's load limits."""
        from contextguard.overview import read_unloaded

        return read_unloaded(self._repository)

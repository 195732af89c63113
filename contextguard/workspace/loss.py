"""Looking for losses, and deciding about them."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from contextguard.workspace.base import Base

if TYPE_CHECKING:
    from contextguard.loss.findings import Finding
    from contextguard.loss.report import LossReport
    from contextguard.loss.trace import Trace
    from contextguard.overview import ChangeDetail, Overview
    from contextguard.status import Status

Path = str | os.PathLike[str]


class LossCalls(Base):
    def detect_loss(
        self, *, since: str | None = None, until: str | None = None, all: bool = False, threshold: float | None = None
    ) -> LossReport:
        """The losses that are still open, from the newest `pre-compaction` snapshot unless told otherwise."""
        from contextguard.loss.ledger import Ledger
        from contextguard.loss.report import Window, build_report

        repository = self.repository
        repository.require_memory()
        return build_report(repository, Ledger(repository, repository.present()), Window(since, until, all), threshold)

    def accept(
        self,
        ids: Sequence[str] | None = None,
        *,
        since: str | None = None,
        until: str | None = None,
        all: bool = False,
        dry_run: bool = False,
    ) -> tuple[Finding, ...]:
        """Record that losses were meant: these ones, or all that `detect_loss` shows."""
        from contextguard.loss.accept import accept
        from contextguard.loss.report import Window

        return accept(self.repository, ids, Window(since, until, all), dry_run=dry_run)

    def trace(self, text: str) -> Trace:
        """When the lines that hold some words came, changed and went, and which log lines a dream took them from."""
        from contextguard.dream.provenance import with_sources
        from contextguard.loss.trace import trace

        repository = self.repository
        repository.require_memory()
        present = repository.present()
        return with_sources(present, trace(present, text))

    def status(self) -> Status:
        from contextguard.status import read_status

        repository = self.repository
        repository.require_memory()
        return read_status(repository)

    def overview(self, limit: int = 50, offset: int = 0) -> Overview:
        from contextguard.overview import read_overview

        return read_overview(self.repository, limit, offset)

    def change(self, ref: str | None) -> ChangeDetail:
        """The findings and diff of the change that led to a snapshot. None stands for the unsaved changes."""
        from contextguard.overview import read_change

        return read_change(self.repository, ref)

"""Looking for losses, and deciding about them."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, TypeVar

from contextguard.arguments import require_count, require_text, writes_in, wrong
from contextguard.workspace.base import Base

if TYPE_CHECKING:
    from contextguard.loss.findings import Finding
    from contextguard.loss.incidents import Incident
    from contextguard.loss.ledger import Ledger
    from contextguard.loss.report import LossReport
    from contextguard.loss.standing import Mute
    from contextguard.loss.trace import Trace
    from contextguard.overview import ChangeDetail, Overview
    from contextguard.status import Status

Result = TypeVar("Result")
Path = str | os.PathLike[str]


class LossCalls(Base):
    def _consult(self, read: Callable[[Ledger], Result]) -> Result:
        from contextguard.loss.ledger import Ledger, healing

        repository = self._repository
        repository.require_memory()
        return healing(lambda repository: read(Ledger(repository, repository.present())))(repository)

    def detect_loss(
        self,
        id: str | None = None,
        *,
        since: str | None = None,
        until: str | None = None,
        all: bool = False,
        file: str | None = None,
        threshold: float | None = None,
        accepted: bool = False,
    ) -> LossReport:
        """What is open, or what was `accepted`, from the newest `pre-compaction` snapshot unless told otherwise."""
        from contextguard.loss.report import Window, build_report

        window = Window(since, until, all, file, None if id is None else [id])
        return self._consult(lambda ledger: build_report(ledger, window, threshold, accepted=accepted))

    def alerts(self, limit: int | None = None) -> tuple[Incident, ...]:
        """The open alerts of the whole history, newest first."""
        require_count(limit or 0, "`limit`")
        return self._consult(lambda ledger: ledger.alerts(limit))

    def accept(
        self,
        ids: Sequence[str] | None = None,
        *,
        since: str | None = None,
        until: str | None = None,
        all: bool = False,
        file: str | None = None,
        dry_run: bool = False,
    ) -> tuple[Finding, ...]:
        """Record that losses were meant: these findings or incidents, or all that `detect_loss` shows."""
        from contextguard.loss.decide import accept
        from contextguard.loss.report import Window

        return accept(self._repository, Window(since, until, all, file, ids), dry_run=dry_run)

    def reopen(self, ids: Sequence[str]) -> tuple[Finding, ...]:
        from contextguard.loss.decide import reopen

        return reopen(self._repository, ids)

    def mute(self, path: str, under: str | None = None, *, delete: bool = False) -> Mute:
        """Keep saving a file, a folder or what is under a heading, but raise no alert for it."""
        from contextguard.loss.decide import set_mute

        return set_mute(self._repository, path, under, delete=delete)

    def mutes(self) -> tuple[Mute, ...]:
        from contextguard.loss.decide import mutes

        return mutes(self._repository)

    def mute_candidates(self, incident: Incident) -> tuple[str, ...]:
        """The incident's files whose losses were accepted twice already."""
        from contextguard.loss.decide import mute_candidates
        from contextguard.loss.incidents import Incident

        if not isinstance(incident, Incident):
            raise wrong("`incident`", "an Incident", incident)
        return mute_candidates(self._repository, incident)

    def pin(self, text: str, *, delete: bool = False) -> tuple[str, ...]:
        """Always alert when a fact with these words goes or changes. Returns all pins."""
        from contextguard.loss.decide import set_pin

        return set_pin(self._repository, text, delete=delete)

    def pins(self) -> tuple[str, ...]:
        return self._repository.settings.pinned

    def judge_write(self, writes: Mapping[str, bytes | None]) -> Incident | None:
        """The alert that giving files this content would raise, if any."""
        from contextguard.loss.preview import judge_write

        return judge_write(self._repository, writes_in(writes))

    def allow_write(self, writes: Mapping[str, bytes | None]) -> None:
        """Once this very write lands it is only a note, unless it is a wipe or takes a pinned fact."""
        from contextguard.loss.preview import allow_write

        allow_write(self._repository, writes_in(writes))

    def trace(self, text: str, limit: int | None = None) -> Trace:
        """When the lines that hold some words came, changed and went, and which log lines a dream took them from."""
        from contextguard.loss.trace import trace

        require_text(text, "The text")
        require_count(limit or 0, "`limit`")
        repository = self._repository
        repository.require_memory()
        present = repository.present()
        found = trace(present, text, limit)
        if all(event.reason != "dream" for event in found.events):
            return found
        from contextguard.dream.provenance import with_sources

        return with_sources(present, found)

    def status(self) -> Status:
        from contextguard.status import read_status

        return self._consult(read_status)

    def overview(self, limit: int = 50, offset: int = 0) -> Overview:
        from contextguard.overview import read_overview

        return read_overview(self._repository, limit, offset)

    def change(self, ref: str | None) -> ChangeDetail:
        """The findings and diff of the change that led to a snapshot. None stands for the unsaved changes."""
        from contextguard.overview import read_change

        return read_change(self._repository, ref)

"""Putting facts back, and mending damage."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from contextguard.workspace.base import Base

if TYPE_CHECKING:
    from contextguard.history.rewrite import Applied
    from contextguard.loss.restore import RestorePlan

Path = str | os.PathLike[str]


class Restore(NamedTuple):
    plan: RestorePlan
    applied: Applied | None = None


class RepairCalls(Base):
    def restore(
        self,
        ids: Sequence[str] | None = None,
        *,
        since: str | None = None,
        all: bool = False,
        demoted: bool = False,
        dry_run: bool = False,
    ) -> Restore:
        """Put lost facts back: these ones, or all that `detect_loss` shows. Everything newer stays."""
        from contextguard.loss.report import Window
        from contextguard.loss.restore import choose_and_plan

        planned = Restore(choose_and_plan(self.repository, ids, Window(since, None, all), demoted=demoted))
        return planned if dry_run else self.apply_restore(planned)

    def apply_restore(self, planned: Restore) -> Restore:
        """Carry out a dry run. Raises FileChanged if a file was rewritten since."""
        from contextguard.history.rewrite import rewrite

        edits = planned.plan.edits
        return planned._replace(
            applied=rewrite(self.repository, edits, reason="restore", tag="pre-restore") if edits else None
        )

"""Snapshots, diffs and rollbacks."""

from __future__ import annotations

import os
from collections.abc import Sequence
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from contextguard.history.records import Snapshot
from contextguard.history.repository import Saved
from contextguard.workspace.base import Base

if TYPE_CHECKING:
    from contextguard.history.diff import Diff
    from contextguard.history.rewrite import Applied
    from contextguard.history.rollback import RollbackPlan
    from contextguard.history.show import Shown
    from contextguard.loss.findings import Finding

Path = str | os.PathLike[str]


class Rollback(NamedTuple):
    """`dropped` are the newer facts that the rollback takes out. `applied` is None until files are written."""

    plan: RollbackPlan
    dropped: tuple[Finding, ...]
    applied: Applied | None = None


class HistoryCalls(Base):
    def snapshot(
        self,
        tag: str | None = None,
        *,
        files: Sequence[str] = (),
        reason: str = "manual",
        message: str | None = None,
        author: str | None = None,
    ) -> Saved:
        """Save the tracked files. Untagged and unchanged, it returns the latest snapshot and adds nothing."""
        if tag is not None:
            from contextguard.history.refs import check_tag

            check_tag(tag)
        return self.repository.snapshot(tag=tag, reason=reason, files=files, message=message, author=author)

    def list(self, limit: int | None = None) -> tuple[Snapshot, ...]:
        """Newest first."""
        repository = self.repository
        repository.require_memory()
        timeline = repository.timeline()
        snapshots = tuple(islice(timeline.newest_first(), limit))
        for damage in timeline.damage:
            repository.notify(f"{damage} Some snapshots are not listed. Run `ctxguard check`.")
        return snapshots

    def resolve(self, ref: str) -> Snapshot:
        from contextguard.history.refs import resolve

        return resolve(self.repository.timeline(), ref)

    def show(self, ref: str = "latest") -> Shown:
        from contextguard.history.show import show

        return show(self.repository, ref)

    def read(self, ref: str, file: str) -> bytes:
        """One file's exact bytes in a snapshot."""
        from contextguard.history.show import read_file

        return read_file(self.repository, ref, file)

    def diff(self, snapshot: str = "latest", *, to: str | None = None, files: Sequence[str] = ()) -> Diff:
        """From a snapshot to another one, or to the present files."""
        from contextguard.history.diff import diff_refs

        return diff_refs(self.repository, snapshot, to, files)

    def rollback(
        self, snapshot: str, *, files: Sequence[str] | None = None, clean: bool = False, dry_run: bool = False
    ) -> Rollback:
        """Put whole files back, after saving the present ones under the tag `pre-rollback`."""
        from contextguard.history.rollback import plan_rollback
        from contextguard.loss.preview import dropped_by

        repository = self.repository
        plan, present = plan_rollback(repository, snapshot, files, clean=clean)
        with repository.tracking(plan.retracked):
            planned = Rollback(plan, dropped_by(repository, present, plan.edits))
        return planned if dry_run else self.apply_rollback(planned)

    def apply_rollback(self, planned: Rollback) -> Rollback:
        """Carry out a dry run. Raises FileChanged if a file was rewritten since."""
        from contextguard.history.rollback import apply_rollback

        return planned._replace(applied=apply_rollback(self.repository, planned.plan))

    def tag(self, ref: str, name: str, *, delete: bool = False) -> Snapshot:
        from contextguard.history.refs import set_tag

        return set_tag(self.repository, ref, name, delete=delete)

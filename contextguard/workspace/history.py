"""Snapshots, diffs and rollbacks."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from contextguard.arguments import Name, Names, require_flags, require_text, wrong
from contextguard.history.records import Snapshot
from contextguard.history.repository import Saved
from contextguard.workspace.base import Base

if TYPE_CHECKING:
    from contextguard.history.diff import Diff
    from contextguard.history.left_out import LeftOut
    from contextguard.history.rewrite import Applied
    from contextguard.history.rollback import RollbackPlan
    from contextguard.history.show import Shown
    from contextguard.loss.findings import Finding

MAX_MESSAGE = 2000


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
        files: Names | None = None,
        reason: str = "manual",
        message: str | None = None,
        author: str | None = None,
    ) -> Saved:
        """Save the tracked files. Untagged and unchanged, it returns the latest snapshot and adds nothing."""
        if tag is not None:
            from contextguard.history.refs import check_tag

            check_tag(tag)
        require_text(reason, "The reason", MAX_MESSAGE)
        for text, what in ((message, "A message"), (author, "An author")):
            require_text("" if text is None else text, what, MAX_MESSAGE)
        return self._repository.snapshot(tag=tag, reason=reason, files=files, message=message, author=author)

    def left_out(self) -> LeftOut | None:
        """Files nearby that look like memory and are not tracked, with the globs that would add them."""
        from contextguard.history.left_out import left_out

        return left_out(self.root, self._repository.tracker)

    def list(self, limit: int | None = None, *, file: Names | None = None) -> tuple[Snapshot, ...]:
        """Newest first. With `file`, only the snapshots that changed it."""
        from contextguard.history.show import list_snapshots

        return list_snapshots(self._repository, limit, file)

    def resolve(self, ref: str) -> Snapshot:
        from contextguard.history.refs import resolve

        return resolve(self._repository.timeline(), ref)

    def show(self, ref: str = "latest") -> Shown:
        from contextguard.history.show import show

        return show(self._repository, ref)

    def read(self, ref: str, file: Name) -> bytes:
        """One file's exact bytes in a snapshot."""
        from contextguard.history.show import read_file

        return read_file(self._repository, ref, file)

    def diff(self, snapshot: str = "latest", *, to: str | None = None, files: Names | None = None) -> Diff:
        """From a snapshot to another one, or to the present files."""
        from contextguard.history.diff import diff_refs

        return diff_refs(self._repository, snapshot, to, files)

    def rollback(
        self, snapshot: str, *, files: Names | None = None, clean: bool = False, dry_run: bool = False
    ) -> Rollback:
        """Put whole files back, after saving the present ones under the tag `pre-rollback`."""
        from contextguard.history.rollback import plan_rollback
        from contextguard.loss.preview import dropped_by

        require_flags(clean=clean, dry_run=dry_run)
        repository = self._repository
        with repository.despite_bad_settings():
            plan, present = plan_rollback(repository, snapshot, files, clean=clean)
            with repository.tracking(plan.retracked):
                planned = Rollback(plan, dropped_by(repository, present, plan.edits))
        return planned if dry_run else self.apply_rollback(planned)

    def apply_rollback(self, planned: Rollback) -> Rollback:
        """Carry out a dry run. Raises FileChanged if a file was rewritten since."""
        from contextguard.history.rollback import apply_rollback

        if not isinstance(planned, Rollback):
            raise wrong("The plan", "what a dry run of `rollback` returned", planned)
        return planned._replace(applied=apply_rollback(self._repository, planned.plan))

    def tag(self, ref: str, name: str, *, delete: bool = False) -> Snapshot:
        from contextguard.history.refs import set_tag

        require_flags(delete=delete)
        return set_tag(self._repository, ref, name, delete=delete)

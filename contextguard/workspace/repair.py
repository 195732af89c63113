"""Putting facts back, and mending damage."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from contextguard.arguments import ids_in, require_flags
from contextguard.errors import BadInput
from contextguard.workspace.base import Base

if TYPE_CHECKING:
    from contextguard.history.rewrite import Applied, Edit
    from contextguard.loss.choice import Restore
    from contextguard.loss.lint import Lint


class RepairCalls(Base):
    def restore(
        self,
        ids: Sequence[str] | None = None,
        *,
        since: str | None = None,
        all: bool = False,
        file: str | None = None,
        archive: bool = False,
        demoted: bool = False,
        dry_run: bool = False,
    ) -> Restore:
        """Put back what these findings or incidents lost, or else the newest alert. Everything newer stays."""
        from contextguard.loss.choice import Wish, choose_and_plan

        require_flags(all=all, archive=archive, demoted=demoted, dry_run=dry_run)
        ids = None if ids is None else ids_in(ids)
        planned = choose_and_plan(self._repository, Wish(ids, since, all, file, archive, demoted))
        return planned if dry_run else self.apply_restore(planned)

    def apply_restore(self, planned: Restore) -> Restore:
        """Carry out a dry run. Raises FileChanged if a file was rewritten since."""
        return planned._replace(applied=self._repair(planned.plan.edits, "restore"))

    def undo_restore(self, done: Restore) -> Applied | None:
        """Text appended since is kept. Raises FileChanged if a file was rewritten."""
        if done.applied and done.applied.pending:
            raise BadInput("That restore waits for the agent.", hint="`ctxguard pending --discard` gives it up.")
        edits = [edit._replace(old=edit.new, new=edit.old) for edit in done.plan.edits]
        return self._repair(edits, "rollback")

    def lint(self, *, fix: bool = False) -> Lint:
        """The damage, orphans and duplicates in the present files, and the edits that mend what is certain."""
        from contextguard.loss.lint import lint

        found = lint(self._repository)
        return self.apply_lint(found) if fix else found

    def apply_lint(self, planned: Lint) -> Lint:
        return planned._replace(applied=self._repair(planned.edits, "lint"))

    def _repair(self, edits: Sequence[Edit], reason: str) -> Applied | None:
        from contextguard.history.rewrite import rewrite

        return rewrite(self._repository, edits, reason=reason, tag=f"pre-{reason}") if edits else None

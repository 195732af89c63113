"""The facade that library users import. The CLI, the hooks, MCP and the web server make the same calls.

Each method imports its own part, so that a snapshot never pays for loss detection or dreaming.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

from contextguard.discovery import find_workspace
from contextguard.errors import WorkspaceNotFound
from contextguard.history.records import Snapshot
from contextguard.history.repository import Repository, Saved

if TYPE_CHECKING:
    from collections.abc import Callable

    from contextguard.dream.consolidators import Consolidator
    from contextguard.dream.options import DreamResult, PhaseEvent
    from contextguard.dream.provenance import Dreamed
    from contextguard.dream.undo import Undone
    from contextguard.history.absorb import Absorbed
    from contextguard.history.check import CheckReport
    from contextguard.history.diff import Diff
    from contextguard.history.prune import PrunePlan
    from contextguard.history.redact import Sighting
    from contextguard.history.rewrite import Applied
    from contextguard.history.rollback import RollbackPlan
    from contextguard.history.show import Shown
    from contextguard.loss.findings import Finding
    from contextguard.loss.report import LossReport
    from contextguard.loss.restore import RestorePlan
    from contextguard.loss.trace import Trace
    from contextguard.overview import ChangeDetail, Overview
    from contextguard.status import Status

Path = str | os.PathLike[str]


class Rollback(NamedTuple):
    """`dropped` are the newer facts that the rollback takes out. `applied` is None until files are written."""

    plan: RollbackPlan
    dropped: tuple[Finding, ...]
    applied: Applied | None = None


class Restore(NamedTuple):
    plan: RestorePlan
    applied: Applied | None = None


class Workspace:
    """A folder of memory files and its history. With no path, it is found as the command line finds it.

    Methods raise `CtxguardError` and never print. Warnings collect until `take_notices` is called.
    """

    def __init__(self, path: Path | None = None, *, host: str | None = None, unattended: bool = False) -> None:
        try:
            root = find_workspace(os.fspath(path) if path else None, host)
        except WorkspaceNotFound:
            # A folder that was emptied is still a workspace while a mirror holds its history.
            if not Repository(root := os.getcwd()).lost_history_hint():
                raise
        self._repository = Repository(root, host, unattended=unattended)
        if not (path or host or os.environ.get("CTXGUARD_WORKSPACE")):
            self._repository.options = []
        self._is_fresh = True

    def __repr__(self) -> str:
        return f"Workspace({self.root!r})"

    @property
    def root(self) -> str:
        return self._repository.root

    @property
    def repository(self) -> Repository:
        """The layer below, with the settings as they are now."""
        if not self._is_fresh:
            self._repository.reload()
        self._is_fresh = False
        return self._repository

    def take_notices(self) -> tuple[str, ...]:
        repository = self._repository
        notices = (*repository.notices, *filter(None, [repository.lost_history_hint()]))
        repository.notices.clear()
        return notices

    def snapshot(self, tag: str | None = None, *, files: Sequence[str] = (), reason: str = "manual") -> Saved:
        """Save the tracked files. Untagged and unchanged, it returns the latest snapshot and adds nothing."""
        if tag is not None:
            from contextguard.history.refs import check_tag

            check_tag(tag)
        return self.repository.snapshot(tag=tag, reason=reason, files=files)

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

    def prune(
        self,
        *,
        older_than: float | None = None,
        keep: int | None = None,
        include_tagged: bool = False,
        force: bool = False,
        dry_run: bool = False,
        scheduled_only: bool = False,
    ) -> PrunePlan:
        """Remove old snapshots. The last copy of each open loss stays, unless `force`."""
        from contextguard.dream.state import needed_for_undo
        from contextguard.history.prune import Retention, apply_prune, plan_prune
        from contextguard.history.saved_settings import needed_for_settings
        from contextguard.loss.last_copies import last_copies, open_lines
        from contextguard.loss.ledger import Ledger

        repository, retention = self.repository, Retention(older_than, keep, include_tagged, scheduled_only)
        repository.require_memory()
        with repository.locked():
            present = repository.present()
            snapshots = [*present.timeline.newest_first()]
            present.timeline.require_whole()
            needed = {} if force or include_tagged else needed_for_undo(present.timeline)
            needed |= {} if force else needed_for_settings(present.timeline)
            ledger = Ledger(repository, present) if plan_prune(snapshots, retention, needed).removed else None
            if ledger and not force:
                needed |= last_copies(repository, ledger)
            plan = plan_prune(snapshots, retention, needed)
            if not dry_run:
                apply_prune(repository, present.timeline, plan, open_lines(ledger) if ledger else {})
                if ledger and plan.removed:
                    ledger.carry_over()
        return plan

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

    def check(self, *, repair: bool = False) -> CheckReport:
        from contextguard.history.check import check

        return check(self.repository, repair=repair)

    def pack(self) -> tuple[int, int]:
        """Merge the whole store into one tight pack. Returns its bytes before and after."""
        from contextguard.history.rebuild import pack_fully

        return pack_fully(self.repository)

    def recover(self) -> Absorbed:
        """Bring back the history of a lost store from its mirror. Memory files are not touched."""
        from contextguard.history.absorb import recover

        return recover(self.repository)

    def discard_lost_history(self) -> tuple[str, ...]:
        from contextguard.history.absorb import discard_lost_history

        return discard_lost_history(self.repository)

    def redact(self, secret: str, *, dry_run: bool = False) -> Sighting:
        """Remove a secret from the files and all stored copies, and say where it was. There is no undo."""
        from contextguard.history.redact import find_secret, redact
        from contextguard.loss.reaccept import keeping_acceptances

        repository = self.repository
        return find_secret(repository, secret) if dry_run else redact(repository, secret, keeping_acceptances)

    def export(self, ref: str = "latest", *, output: Path | None = None) -> dict[str, Any]:
        """With `output`, the document is also written there. A memory file or a path in a store is refused."""
        from contextguard.history.document import export_document
        from contextguard.history.export import write_export
        from contextguard.history.refs import resolve

        repository = self.repository
        timeline = repository.timeline()
        document = export_document(timeline, resolve(timeline, ref))
        if output is not None:
            write_export(repository, document, os.fspath(output))
        return document

    def import_snapshots(self, path: Path) -> Absorbed:
        """Take in an export, a Context Guardian snapshot, a folder of either, or another store or mirror."""
        from contextguard.history.absorb import import_snapshots

        return import_snapshots(self.repository, os.fspath(path))

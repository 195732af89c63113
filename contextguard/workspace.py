"""The facade that library users import. The CLI, the hooks, MCP and the web server make the same calls.

Each method imports its own part, so that a snapshot never pays for loss detection or dreaming.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from contextguard.arguments import (
    Name,
    Names,
    ids_in,
    path_in,
    require_count,
    require_flags,
    require_text,
    writes_in,
    wrong,
)
from contextguard.discovery import find_workspace
from contextguard.errors import BadInput, CtxguardError, WorkspaceNotFound
from contextguard.history.records import Snapshot
from contextguard.history.repository import Repository, Saved
from contextguard.history.waiting import NOTE as PENDING_NOTE

if TYPE_CHECKING:
    from contextguard.dream.consolidators import Consolidator
    from contextguard.dream.plan import Plan
    from contextguard.dream.provenance import Dreamed
    from contextguard.dream.result import DreamResult
    from contextguard.dream.undo import Undone
    from contextguard.history.absorb import Absorbed
    from contextguard.history.blame import Blame
    from contextguard.history.check import CheckReport
    from contextguard.history.diff import Diff
    from contextguard.history.left_out import LeftOut
    from contextguard.history.prune import PrunePlan
    from contextguard.history.redact import Sighting
    from contextguard.history.remote import RemoteAdded, RemoteReport
    from contextguard.history.rewrite import Applied, Edit
    from contextguard.history.rollback import RollbackPlan
    from contextguard.history.show import Shown
    from contextguard.history.waiting import Change
    from contextguard.inbox import Inbox, Shelf
    from contextguard.loss.choice import Restore
    from contextguard.loss.findings import Finding, Spot
    from contextguard.loss.incidents import Incident
    from contextguard.loss.ledger import Ledger
    from contextguard.loss.lint import Lint
    from contextguard.loss.report import LossReport
    from contextguard.loss.standing import Mute
    from contextguard.loss.trace import Trace
    from contextguard.overview import ChangeDetail, Overview, Pulse
    from contextguard.status import Status
    from contextguard.store.remote.push import Pushed

Path = str | os.PathLike[str]
MAX_MESSAGE = 2000
Result = TypeVar("Result")


class Rollback(NamedTuple):
    """`dropped` are the newer facts that the rollback takes out. `applied` is None until files are written."""

    plan: RollbackPlan
    dropped: tuple[Finding, ...]
    applied: Applied | None = None


class Workspace:
    """A folder of memory files and its history. With no path, it is found as the command line finds it.

    Methods raise `CtxguardError` and never print. Warnings collect until `take_notices` is called.
    """

    def __init__(
        self,
        path: Path | None = None,
        *,
        host: str | None = None,
        unattended: bool = False,
        force: bool = False,
        mirror: bool = True,
    ) -> None:
        """With `force`, writes never wait for the agent, though its host may then stop loading the file."""
        try:
            root = find_workspace(path_in(path, "The workspace") if path else None, host)
        except WorkspaceNotFound:
            # A folder that was emptied is still a workspace while a mirror holds its history.
            if not Repository(root := os.getcwd()).lost_history_hint():
                raise
        self._opened = Repository(root, host, unattended=unattended, mirror=mirror)
        if not (path or host or os.environ.get("CTXGUARD_WORKSPACE")):
            self._opened.named_as = (None, None)
        self._opened.writes_directly = force
        self._is_fresh = True

    def __repr__(self) -> str:
        return f"Workspace({self.root!r})"

    @property
    def root(self) -> str:
        return self._opened.root

    @property
    def _repository(self) -> Repository:
        """The layer below, with the settings as they are now."""
        if not self._is_fresh:
            self._opened.reload()
        self._is_fresh = False
        if PENDING_NOTE in self._opened.store.local.names():
            from contextguard.history.pending import settle

            # First of all, or what the agent wrote for us would pass for a change of its own.
            try:
                settle(self._opened)
            except (CtxguardError, OSError) as error:
                self._opened.notify(f"Could not look after the pending writes: {error}")
        return self._opened

    def take_notices(self) -> tuple[str, ...]:
        repository = self._opened
        notices = (*repository.notices, *filter(None, [repository.lost_history_hint()]))
        repository.notices.clear()
        return notices

    # Snapshots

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

    # Losses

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

    # For a page that stays open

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

    # Putting facts back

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

    # Dreams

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

    # Writes that wait for the agent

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

    # Export and import

    def export(self, ref: str = "latest", *, output: Path | None = None) -> dict[str, Any]:
        """With `output`, the document is also written there. A memory file or a path in a store is refused."""
        from contextguard.history.document import export_document
        from contextguard.history.export import write_export
        from contextguard.history.refs import resolve

        repository = self._repository
        timeline = repository.timeline()
        document = export_document(timeline, resolve(timeline, ref))
        if output is not None:
            write_export(repository, document, path_in(output))
        return document

    def import_snapshots(self, path: Path, *, folder: str | None = None) -> Absorbed:
        """Take in a git repository, another store or mirror, exports or Context Guardian snapshots.

        `folder` is the workspace's place in the git repository, where that cannot be told.
        """
        from contextguard.history.git_import import import_history

        return import_history(self._repository, path_in(path), folder)

    def blame(self, file: Path) -> Blame:
        """For each line of a memory file as it is now: when it came, and who wrote it. Credentials are masked."""
        from contextguard.history.blame import blame

        return blame(self._repository, path_in(file))

    # The store and its copies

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
        from contextguard.history.prune import Retention
        from contextguard.retention import prune

        require_flags(include_tagged=include_tagged, force=force, dry_run=dry_run)
        retention = Retention(older_than, keep, include_tagged, scheduled_only).checked()
        return prune(self._repository, retention, force=force, dry_run=dry_run)

    def check(self, *, repair: bool = False, forget_missing: bool = False) -> CheckReport:
        """With `forget_missing`, an earlier copy that cannot be found is taken to be gone for good."""
        from contextguard.history.check import check

        if forget_missing:
            from contextguard.history.remote import forget_missing_remotes

            forget_missing_remotes(self._repository)
        return check(self._repository, repair=repair, forget_missing=forget_missing)

    def pack(self) -> tuple[int, int]:
        """Merge the whole store into one tight pack. Returns its bytes before and after."""
        from contextguard.history.rebuild import pack_fully

        return pack_fully(self._repository)

    def recover(self) -> Absorbed:
        """Bring back the history of a lost store from its mirror. Memory files are not touched."""
        from contextguard.history.recover import recover

        return recover(self._repository)

    def recover_from(self, target: Path, key_file: Path, *, source: str | None = None) -> Absorbed:
        """The same from a remote. If that holds several workspaces, `source` is the path of the one to take."""
        from contextguard.history.recover_remote import recover_from

        return recover_from(self._repository, path_in(target), path_in(key_file), source)

    def add_remote(self, target: Path, key_file: Path) -> RemoteAdded:
        """`target` is a folder or `rclone:NAME:PATH`. A key is made if `key_file` is not there: keep it elsewhere."""
        from contextguard.history.remote import add_remote

        return add_remote(self._repository, path_in(target), path_in(key_file))

    def push(self) -> Pushed:
        """Bring the remote up to date. Needs only the public half of the key."""
        from contextguard.history.records import utc_now
        from contextguard.store.remote.push import push

        return push(self._repository.store, utc_now())

    def check_remote(self, key_file: Path | None = None) -> RemoteReport:
        from contextguard.history.remote import check_remote

        return check_remote(self._repository, path_in(key_file) if key_file else None)

    def remove_remote(self, *, erase: bool = False) -> tuple[str, ...]:
        from contextguard.history.remote import remove_remote

        return remove_remote(self._repository, erase=erase)

    def discard_lost_history(self) -> tuple[str, ...]:
        from contextguard.history.recover import discard_lost_history

        return discard_lost_history(self._repository)

    def redact(self, secret: str, *, dry_run: bool = False) -> Sighting:
        """Remove a secret from the files and all stored copies, and say where it was. There is no undo."""
        from contextguard.history.redact import find_secret, redact
        from contextguard.loss.decide import convert_old_accepts

        require_text(secret, "The secret")
        require_flags(dry_run=dry_run)
        repository = self._repository
        if not dry_run:
            convert_old_accepts(repository)
        return find_secret(repository, secret) if dry_run else redact(repository, secret)


def repository_behind(workspace: Workspace) -> Repository:
    """For this package's own faces. It is no part of the library's interface."""
    return workspace._repository

"""A workspace's files together with their store."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from contextguard import config, disk, hosts
from contextguard.arguments import Name, Names, command_line
from contextguard.discovery import holds_memory, memory_elsewhere, where_to_look
from contextguard.errors import BadInput, StoreBusy, StoreDamaged, WorkspaceNotFound
from contextguard.history import landing, naming
from contextguard.history.checkout import switched_files
from contextguard.history.coverage import Coverage
from contextguard.history.listing import Listing
from contextguard.history.records import Parent, Snapshot, encode_amendment, encode_snapshot
from contextguard.history.scan import Scan
from contextguard.history.table import Table, apply_changes
from contextguard.history.timeline import Timeline
from contextguard.store.pack import Blob
from contextguard.store.store import Store
from contextguard.tracking import Tracker, is_plain_path

# Rewriting the stat cache costs more than reading a few files again.
STALE_STAMPS = 16
# Names the newest commit of a history that was imported into a folder with no memory files.
UNFILLED_NOTE = "unfilled"


class Saved(NamedTuple):
    """The outcome of taking a snapshot. `unreadable` maps a path to the reason."""

    snapshot: Snapshot
    created: bool
    unreadable: dict[str, str]

    @property
    def id(self) -> str:
        return self.snapshot.id


class Present(NamedTuple):
    """The files on disk, beside the history that they follow."""

    timeline: Timeline
    saved: Table
    scan: Scan

    @property
    def table(self) -> Table:
        return self.scan.table

    def read(self, path: str, digest: str | None = None) -> bytes:
        """A present file, or with `digest` any version of it."""
        digest = digest or self.table[path].digest
        data = self.scan.content(path, digest)
        return self.timeline.read(path, digest) if data is None else data

    def get(self, path: str) -> bytes | None:
        return self.read(path) if path in self.table else None


class Repository:
    """With `unattended`, broken settings do not stop a backup: an agent can break them while nobody is watching."""

    def __init__(self, root: str, host: str | None = None, *, unattended: bool = False, mirror: bool = True) -> None:
        self.root = root
        # Things worth telling the user that are not errors. The caller prints and clears them.
        self.notices: list[str] = []
        patience = config.number_from_environment("CTXGUARD_LOCK_TIMEOUT", 10 if unattended else 30)
        choice = config.choose_mirror()
        self.store = Store(root, choice if mirror else choice._replace(base=None), patience, self.notify)
        self._named_host = hosts.host_named(host).name if host else None
        self._is_lenient = unattended
        # The folder and the host by which a command in a hint reaches this same workspace.
        self.named_as: tuple[str | None, str | None] = (root, host)
        # Whether a write goes ahead even if the host then stops loading the file.
        self.writes_directly = False
        self._also: list[str] = []
        self._for_now: frozenset[str] = frozenset()
        self._tables: dict[str, Table] = {}
        self._coverage: Coverage | None = None

    def notify(self, message: str) -> None:
        if message not in self.notices:
            self.notices.append(message)

    def reload(self) -> None:
        """Read the settings again, once they are needed."""
        self._coverage = None

    def _cover(self, timeline: Timeline, saved: Table) -> Coverage:
        """Another process may have added to the history, and with that to what is tracked."""
        if not self._coverage or self._coverage.head != timeline.head:
            self._coverage = Coverage(self.root, timeline, saved, self.store.local, self._named_host, self._also)
        return self.coverage

    @property
    def coverage(self) -> Coverage:
        if not self._coverage:
            timeline = Timeline(self.store.view(), self._tables)
            return self._cover(timeline, self._newest_readable(timeline)[1])
        if mistake := self._coverage.mistake:
            if not self._is_lenient:
                raise mistake.error(self.command)
            self.notify(mistake.notice())
        return self._coverage

    @property
    def settings(self) -> config.Settings:
        return self.coverage.settings

    @property
    def host(self) -> hosts.Host:
        return self.coverage.host

    @property
    def tracker(self) -> Tracker:
        return self.coverage.tracker(self._for_now)

    def tracker_for(self, settings: config.Settings) -> Tracker:
        """What would be tracked under other settings."""
        return self.coverage.tracker_for(settings)

    @contextmanager
    def tracking(self, paths: Iterable[str]) -> Iterator[None]:
        """Track more files for a while."""
        usual, self._for_now = self._for_now, self._for_now.union(paths)
        try:
            yield
        finally:
            self._for_now = usual

    @contextmanager
    def despite_bad_settings(self) -> Iterator[None]:
        """For the commands that show a mistake in the settings, and undo it."""
        usual, self._is_lenient = self._is_lenient, True
        try:
            yield
        finally:
            self._is_lenient = usual

    def track(self, path: str) -> None:
        """Track one more file. The next snapshot makes that last."""
        if not is_plain_path(path):
            raise BadInput(f"{path} is not a file in the workspace {self.root}")
        if not self.tracker.tracks(path) or not os.path.exists(f"{self.root}/{path}"):
            self._also.append(path)
            self.reload()

    def relative(self, name: Name) -> str:
        """A file name as the user typed it, as a path in the workspace."""
        return naming.relative(self.root, name)

    def select(self, names: Names, known: Iterable[str]) -> set[str]:
        """The known paths that the names stand for. A folder stands for all that is in it, a glob for its matches."""
        return naming.select(self.root, names, known)

    def make_folders(self, path: str) -> None:
        """Make the folders that a file lies in, each as private as it last was."""
        modes, folder = dict(self.coverage.scope.folder_modes), ""
        for name in path.split("/")[:-1]:
            folder = os.path.join(folder, name)
            disk.make_folder(os.path.realpath(f"{self.root}/{folder}"), modes.get(folder, 0o777) | 0o700)

    def require_folder(self) -> None:
        if not os.path.isdir(self.root):
            raise WorkspaceNotFound(f"There is no folder {self.root}", hint=self.lost_history_hint() or where_to_look())

    def command(self, *words: str) -> str:
        return command_line(*self.named_as, *words)

    def lost_history_hint(self) -> str | None:
        if not (orphans := self.store.mirror.orphans(self.store.identify())):
            return None
        return (
            f"This workspace has lost an earlier history, and its mirror still has it: {orphans[-1]}\n"
            f"`{self.command('recover')}` brings it back; `{self.command('recover', '--discard')}` erases it."
        )

    @contextmanager
    def locked(self) -> Iterator[None]:
        self.require_folder()
        is_outermost = not self.store.lock.is_held
        with self.store.locked():
            if is_outermost:
                landing.settle(self.store, self.root)
            yield

    def timeline(self) -> Timeline:
        self.require_folder()
        if not self.store.lock.is_held and self.store.held_back():
            with suppress(StoreBusy, OSError), self.store.lock.hold(0):
                landing.settle(self.store, self.root)
        return Timeline(self.store.view(), self._tables)

    def _newest_readable(self, timeline: Timeline) -> tuple[Parent | None, Table]:
        """Damage must not stop backups, so the next snapshot then stores everything afresh."""
        try:
            parent = timeline.head and timeline.as_parent(timeline.head)
            timeline.require_whole()
        except StoreDamaged as error:
            self.notify(f"{error} Run `ctxguard check`.")
            return None, {}
        return parent, parent.table if parent else {}

    def scan(self, saved: Table, clock_ns: int = 0) -> Scan:
        trusted = set(self.store.cache.read("stamps").get("stamps", "").split("\n"))
        scan = Scan(self.root, self.tracker, saved, trusted, clock_ns)
        problems = list(scan.unreadable.items())
        for path, reason in problems[:10]:
            self.notify(f"Skipped {path}, which is unreadable: {reason}. Any earlier copy is kept.")
        if problems[10:]:
            self.notify(f"{len(problems) - 10:,} more files are unreadable.")
        return scan

    def present(self) -> Present:
        timeline = self.timeline()
        saved = self._newest_readable(timeline)[1]
        self._cover(timeline, saved)
        return Present(timeline, saved, self.scan(saved))

    def awaits_files(self, present: Present) -> bool:
        """Whether the files of an imported history were never put into this folder, so that none was deleted."""
        head = None if present.table else present.timeline.head
        return bool(head and head.commit and self.store.local.read(UNFILLED_NOTE).get("commit") == head.commit)

    def require_memory(self) -> None:
        """Keeps a mistyped folder from getting a store."""
        if os.path.isdir(self.store.folder) or self._also:
            return
        self.require_folder()
        if not holds_memory(self.root) and not Listing(self.root, self.tracker, {}).files:
            raise self._nothing_to_save()

    def _nothing_to_save(self, timeline: Timeline | None = None) -> WorkspaceNotFound:
        from contextguard.history.left_out import left_out

        if last := timeline and next((each for each in timeline.newest_first() if each.file_count), None):
            hint = f"`{self.command('rollback', '--snapshot', last.id)}` brings the saved files back."
        elif nearby := left_out(self.root, self.tracker):
            hint = f"{nearby.summary}. {nearby.advice}"
        else:
            hint = where_to_look()
        message = f"{self.root} holds no memory files that are tracked and readable. Nothing was changed."
        return WorkspaceNotFound(message, hint=self.lost_history_hint() or hint)

    def snapshot(
        self,
        *,
        tag: str | None = None,
        reason: str = "manual",
        files: Names | None = None,
        message: str | None = None,
        author: str | None = None,
    ) -> Saved:
        self.require_memory()
        is_first = not os.path.isdir(self.store.folder)
        if is_first and reason != "safety" and not Listing(self.root, self.tracker, {}).files:
            raise self._nothing_to_save()
        with self.locked():
            timeline = self.timeline()
            parent, saved = self._newest_readable(timeline)
            coverage = self._cover(timeline, saved)
            # The file system's own clock, which a network disk does not share with this machine.
            os.utime(self.store.folder)
            scan = self.scan(saved, os.stat(self.store.folder).st_mtime_ns)
            table = scan.table
            if files is not None:
                table = _with_only(self.select(files, [*table, *saved, *scan.unreadable]), saved, table)
            present = Present(timeline, saved, scan)
            # That every file went is worth recording, unless someone would take the answer for a backup.
            if (
                not table
                and reason != "safety"
                and (reason == "manual" or not timeline.head or self.awaits_files(present))
            ):
                raise self._nothing_to_save(timeline)
            if table and timeline.head and timeline.head.commit:
                self.store.local.remove(UNFILLED_NOTE)
            self._tidy_after(scan)
            for warning in coverage.warnings(table) if reason == "manual" else ():
                self.notify(warning)
            if not timeline.head and (elsewhere := memory_elsewhere(self.root, list(table))):
                self.notify(elsewhere)
            # An automatic snapshot that is already there, tag and all, need not be taken twice.
            if parent and table == saved and (not tag or (reason != "manual" and tag in parent.snapshot.tags)):
                return Saved(self._reuse(timeline, parent.snapshot, reason, scan), False, scan.unreadable)
            if parent and (switched := switched_files(self.root, parent.snapshot, saved, table, present.read)):
                # What git did is kept apart from what the agent did, since only that can be a loss.
                if (checked_out := _with_only(switched, saved, table)) == table:
                    reason = "checkout"
                else:
                    parent = self._append(timeline, timeline.next_snapshot("checkout"), checked_out, parent, scan)
                    timeline = self.timeline()
            draft = timeline.next_snapshot(reason)._replace(tags=(tag,) if tag else (), message=message, author=author)
            return Saved(self._append(timeline, draft, table, parent, scan).snapshot, True, scan.unreadable)

    def _append(self, timeline: Timeline, draft: Snapshot, table: Table, parent: Parent | None, scan: Scan) -> Parent:
        made, record, blobs = encode_snapshot(draft._replace(scope=self.coverage.scope_after(scan)), table, parent)
        blobs += new_blobs(parent.table if parent else {}, table, scan.contents)
        self.store.append(timeline.view, [record], blobs)
        self.coverage.follow(made.snapshot)
        return made

    def _tidy_after(self, scan: Scan) -> None:
        for leftover in scan.listing.leftovers:
            disk.remove(leftover)
        if scan.new_stamps >= min(STALE_STAMPS, len(scan.table) or 1):
            self.store.cache.write("stamps", {"stamps": "\n".join(scan.stamps)})

    def _reuse(self, timeline: Timeline, head: Snapshot, reason: str, scan: Scan) -> Snapshot:
        now = head._replace(held=head.held or (reason == "manual" and head.reason == "scheduled"))
        if (scope := self.coverage.scope_after(scan)) != self.coverage.scope:
            now = now._replace(scope=scope)
        if now == head:
            self.store.sync()
        else:
            self.store.append(timeline.view, [encode_amendment(head, held=now.held, scope=now.scope)])
        self.coverage.follow(now)
        return now


def _with_only(paths: Iterable[str], saved: Table, present: Table) -> Table:
    """The saved table, with only these files as they are now."""
    table = dict(saved)
    apply_changes(table, {path: present.get(path) for path in paths})
    return table


def new_blobs(saved: Table, table: Table, contents: dict[str, bytes]) -> list[Blob]:
    """The contents that the previous snapshot does not hold under any name."""
    changed = {entry.digest: path for path, entry in table.items() if saved.get(path) != entry}
    fresh = changed.keys() - {entry.digest for entry in saved.values()}
    return sorted((Blob(digest, changed[digest], contents[digest]) for digest in fresh), key=lambda blob: blob.name)

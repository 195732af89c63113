"""A workspace's files together with their store."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from contextguard import config, disk, hosts
from contextguard.discovery import claude_memory_override, has_only_instructions, holds_memory, where_to_look
from contextguard.errors import BadInput, BadSetting, StoreBusy, StoreDamaged, WorkspaceNotFound
from contextguard.history import landing
from contextguard.history.records import Parent, Snapshot, encode_amendment, encode_snapshot
from contextguard.history.scan import Scan
from contextguard.history.table import Table
from contextguard.history.timeline import Timeline
from contextguard.store.pack import Blob
from contextguard.store.store import Store
from contextguard.tracking import Tracker, is_plain_path

# Rewriting the stat cache costs more than reading a few files again.
STALE_STAMPS = 16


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
        self._unattended = unattended
        # What a command in a hint needs, to reach this same workspace.
        self.options = ["-C", root, *(["--host", host] if host else [])]
        self._also: list[str] = []
        self._tables: dict[str, Table] = {}
        self.reload()

    def notify(self, message: str) -> None:
        if message not in self.notices:
            self.notices.append(message)

    def reload(self) -> None:
        """Read the settings again."""
        remembered = self.store.local.read("tracking")
        also = [*remembered.get("also", []), *self._also]
        try:
            self.settings = config.load_settings(self.root)
        except BadSetting as error:
            if not self._unattended:
                raise
            from contextguard.history.saved_settings import last_valid_settings

            # The defaults would save the files that the user has excluded.
            saved = last_valid_settings(timeline := Timeline(self.store.view(), self._tables))
            self.settings = saved.settings if saved else config.Settings()
            which = f"settings of snapshot {saved.snapshot.id}" if saved else "default settings"
            self.notify(f"{str(error).rstrip('.')}. Going on with the {which}")
            also += self._newest_readable(timeline)[1]
        name = self._named_host or self.settings.host or remembered.get("host")
        self.host = hosts.HOSTS.get(name or "") or hosts.infer_host(self.root)
        self._host_globs = self.host.include
        if self._is_flat_auto_memory():
            self.host = hosts.HOSTS["claude-code"]
            self._host_globs += ("*.md",)
        self.tracker = self.tracker_for(self.settings, also)

    def tracker_for(self, settings: config.Settings, also: Iterable[str] = ()) -> Tracker:
        return Tracker([*settings.include, *self._host_globs], settings.exclude, also)

    @contextmanager
    def tracking(self, paths: Iterable[str]) -> Iterator[None]:
        """Track more files for a while."""
        usual, self.tracker = self.tracker, self.tracker.plus(paths)
        try:
            yield
        finally:
            self.tracker = usual

    def _is_flat_auto_memory(self) -> bool:
        """Claude Code's index and topic files, in a folder that is not called `memory`."""
        if self.host.name == "claude-code":
            return os.path.exists(f"{self.root}/MEMORY.md") or self._was_flat()
        override = claude_memory_override() if self.host is hosts.GENERIC else None
        return bool(override) and os.path.realpath(override or "") == self.root

    def _was_flat(self) -> bool:
        return bool(self.store.local.read("tracking").get("flat"))

    def track(self, path: str) -> None:
        """Track one more file, from the next snapshot on."""
        if not self.tracker.tracks(path) or not os.path.exists(f"{self.root}/{path}"):
            self._also.append(path)
            self.reload()

    def _remember_tracking(self) -> None:
        """A host or file named once stays in force, or the next plain run would see files vanish."""
        if self._named_host or self._also:
            old = self.store.local.read("tracking")
            new = {
                "host": self._named_host or old.get("host"),
                "also": sorted({*old.get("also", []), *self._also}),
                "flat": self.host.name == "claude-code" and self._is_flat_auto_memory(),
            }
            if new != old:
                self.store.local.write("tracking", new)

    def relative(self, name: str) -> str:
        """A file name as the user typed it, as a path in the workspace."""
        from_here = os.path.join(os.path.realpath(os.path.dirname(name) or "."), os.path.basename(name))
        in_root = os.path.normpath(os.path.join(self.root, name))
        is_nearby = from_here.startswith(self.root + "/") and not os.path.lexists(in_root)
        chosen = from_here if is_nearby and (os.path.lexists(from_here) or os.path.isabs(name)) else in_root
        path = os.path.relpath(chosen, self.root)
        if not is_plain_path(path):
            raise BadInput(f"{name} is not a file in the workspace {self.root}")
        return path

    def select(self, names: Iterable[str], known: Iterable[str]) -> set[str]:
        """The known paths that the names stand for. A folder stands for all that is in it."""
        known, chosen = set(known), set()
        for name in names:
            path = self.relative(name)
            matches = {path} & known or {other for other in known if other.startswith(path + "/")}
            matches = matches or {other for other in known if other.lower() == path.lower()}
            if not matches and "," in name:
                matches = self.select(filter(None, map(str.strip, name.split(","))), known)
            if not matches:
                raise BadInput(
                    f"{name} is not a tracked memory file. Nothing was changed.",
                    hint=f"`ctxguard show latest` lists the files; `include` in {config.SETTINGS_FILE} adds more.",
                )
            chosen |= matches
        return chosen

    def require_folder(self) -> None:
        if not os.path.isdir(self.root):
            raise WorkspaceNotFound(f"There is no folder {self.root}", hint=self.lost_history_hint() or where_to_look())

    def command(self, *words: str) -> str:
        import shlex

        return shlex.join(["ctxguard", *self.options, *words])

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
        return Present(timeline, saved, self.scan(saved))

    def require_memory(self) -> None:
        """Keeps a mistyped folder from getting a store."""
        if os.path.isdir(self.store.folder) or self._also:
            return
        self.require_folder()
        if not holds_memory(self.root) and not self.scan({}).table:
            raise WorkspaceNotFound(
                f"{self.root} holds no memory files.", hint=self.lost_history_hint() or where_to_look()
            )

    def snapshot(
        self,
        *,
        tag: str | None = None,
        reason: str = "manual",
        files: Sequence[str] = (),
        message: str | None = None,
        author: str | None = None,
    ) -> Saved:
        self.require_memory()
        with self.locked():
            timeline = self.timeline()
            parent, saved = self._newest_readable(timeline)
            # The file system's own clock, which a network disk does not share with this machine.
            os.utime(self.store.folder)
            scan = self.scan(saved, os.stat(self.store.folder).st_mtime_ns)
            table = scan.table
            if files:
                chosen = self.select(files, table.keys() | saved.keys() | scan.unreadable.keys())
                table = {path: entry for path, entry in saved.items() if path not in chosen}
                table |= {path: entry for path, entry in scan.table.items() if path in chosen}
            for leftover in scan.leftovers:
                disk.remove(leftover)
            self._remember_tracking()
            if scan.new_stamps >= min(STALE_STAMPS, len(table) or 1):
                self.store.cache.write("stamps", {"stamps": "\n".join(scan.stamps)})
            # An automatic snapshot that is already there, tag and all, need not be taken twice.
            if parent and table == saved and (not tag or (reason != "manual" and tag in parent.snapshot.tags)):
                return Saved(self._reuse(timeline, parent.snapshot, reason), False, scan.unreadable)
            if not timeline.head and has_only_instructions(self.root, list(table)):
                self.notify(
                    "This repository has only instruction files. Claude Code keeps its auto-memory elsewhere: "
                    "cover it with `ctxguard --host claude-code snapshot`."
                )
            draft = timeline.next_snapshot(reason)._replace(tags=(tag,) if tag else (), message=message, author=author)
            made, record, blobs = encode_snapshot(draft, table, parent)
            self.store.append(timeline.view, [record], [*blobs, *new_blobs(saved, table, scan.contents)])
            return Saved(made.snapshot, True, scan.unreadable)

    def _reuse(self, timeline: Timeline, head: Snapshot, reason: str) -> Snapshot:
        if reason == "manual" and head.reason == "scheduled" and not head.held:
            self.store.append(timeline.view, [encode_amendment(head, held=True)])
            return head._replace(held=True)
        self.store.sync()
        return head


def new_blobs(saved: Table, table: Table, contents: dict[str, bytes]) -> list[Blob]:
    """The contents that the previous snapshot does not hold under any name."""
    changed = {entry.digest: path for path, entry in table.items() if saved.get(path) != entry}
    fresh = changed.keys() - {entry.digest for entry in saved.values()}
    return sorted((Blob(digest, changed[digest], contents[digest]) for digest in fresh), key=lambda blob: blob.name)

"""The settings, the host and the tracked files, as they follow from the workspace and its history."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import filterfalse
from typing import NamedTuple

from contextguard import config, hosts
from contextguard.config import SETTINGS_FILE, Settings
from contextguard.errors import BadSetting, StoreDamaged
from contextguard.globs import Globs
from contextguard.history.records import Snapshot
from contextguard.history.saved_settings import last_valid_settings, own_snapshots, with_known_host
from contextguard.history.scan import Scan
from contextguard.history.scope import Scope, handed_on
from contextguard.history.table import Table
from contextguard.history.timeline import Timeline
from contextguard.store.notes import Notes
from contextguard.tracking import Tracker

# What lets everyone list a folder and open its files.
OPEN_TO_ALL = 0o055


class Mistake(NamedTuple):
    """What is wrong with the settings file, and the last snapshot in which nothing was."""

    cause: BadSetting
    snapshot: str | None

    def notice(self) -> str:
        which = f"settings of snapshot {self.snapshot}" if self.snapshot else "default settings"
        return f"{str(self.cause).rstrip('.')}. Going on with the {which}"

    def error(self, command: Callable[..., str]) -> BadSetting:
        # A rollback replaces no file that it cannot save first.
        if not self.snapshot or isinstance(self.cause.__cause__, OSError):
            return self.cause
        undo = command("rollback", "--snapshot", self.snapshot, "--files", SETTINGS_FILE)
        return BadSetting(
            str(self.cause), hint=f"{self.cause.hint} To go back to the last valid settings, run `{undo}`"
        )


class Coverage:
    """`saved` is the newest snapshot's table. `named_host` and `also` are what this run was told."""

    def __init__(
        self, root: str, timeline: Timeline, saved: Table, local: Notes, named_host: str | None, also: Sequence[str]
    ) -> None:
        self.head = head = timeline.head
        self.scope = (head.scope or _scope_before_scopes(timeline, local)) if head else Scope()
        self.mistake: Mistake | None = None
        try:
            self.settings = with_known_host(config.load_settings(root))
        except BadSetting as error:
            # The defaults would save the files that the user has excluded.
            valid = last_valid_settings(timeline)
            self.settings = valid.settings if valid else Settings()
            self.mistake = Mistake(error, valid and valid.snapshot.id)
        # To lose the file, to `git clean` for one, is not to choose other settings.
        self._has_settings = not self.mistake and os.path.lexists(f"{root}/{SETTINGS_FILE}")
        if not self._has_settings:
            self.settings = self.settings._replace(include=self.scope.include or ())
        remembered = self.scope.host if self.scope.host in hosts.HOSTS else None
        named = named_host or self.settings.host or remembered
        self.host = hosts.host_of(root, named, saved.keys(), self.scope.last_host)
        if head and not head.scope:
            is_hosts = Globs(self.host.include).match
            self.scope = self.scope._replace(patterns=tuple(filterfalse(is_hosts, self.scope.patterns)))
        self._named_host = named_host
        self._also = [path for path in also if not Tracker().wants(path)]
        # Given the files that are tracked for a while as well.
        self.tracker = cache(self.tracker_for(self.settings).plus)

    def tracker_for(self, settings: Settings) -> Tracker:
        return Tracker([*settings.include, *self.host.include, *self.scope.patterns, *self._also], settings.exclude)

    def warnings(self, table: Table) -> Iterator[str]:
        """Signs that the settings do not say what was meant."""
        if table.keys() == {SETTINGS_FILE}:
            yield f"There is no memory file to save, only {SETTINGS_FILE}. Its `include` adds files."
        for glob in (*self.settings.include, *self.settings.exclude):
            if glob.startswith("!") or any(mark in glob for mark in "[{\\"):
                yield f"In {SETTINGS_FILE}, {glob} is read letter for letter: only `*`, `**`, `?` and `/` are special."

    def scope_after(self, scan: Scan) -> Scope:
        """The scope for a snapshot of these files."""
        unused = [glob for glob in self.host.include if glob not in self.scope.patterns]
        is_usual = Tracker().wants
        unusual = [path for path in scan.table if not is_usual(path)] if unused else []
        used = [glob for glob in unused if any(map(Globs([glob]).match, unusual))]
        once_private = dict(self.scope.folder_modes)
        modes = scan.listing.folder_modes.items()
        now = Scope(
            self._named_host,
            tuple(sorted({*used, *self._also})),
            self.settings.include if self._has_settings else None,
            tuple((folder, mode) for folder, mode in modes if ~mode & OPEN_TO_ALL or folder in once_private),
            self.host.name if self.host.name in hosts.HOSTS else None,
        )
        return handed_on(self.scope, now) or now

    def follow(self, head: Snapshot) -> None:
        """Take note of a snapshot that was made with `scope_after`."""
        self.head, self.scope = head, head.scope or self.scope


def _scope_before_scopes(timeline: Timeline, local: Notes) -> Scope:
    """Release 0.1.0 kept a note beside the store, which may be gone. Its last snapshot tells most of the same."""
    note, valid = local.read("tracking"), last_valid_settings(timeline)
    include = valid.settings.include if valid else ()
    patterns, is_known = set(note.get("also", ())), Tracker(include).wants
    with suppress(StoreDamaged, StopIteration):
        saved = timeline.table(next(own_snapshots(timeline)))
        patterns.update(path for path in saved if path.lower().endswith(".md") and not is_known(path))
    return Scope(note.get("host"), tuple(sorted(patterns)), include or None)

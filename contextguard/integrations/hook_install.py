"""Installing the hooks into a host, and taking them out again without a trace."""

import base64
import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import NamedTuple

from contextguard import disk
from contextguard.errors import BadInput, disk_errors
from contextguard.hosts import HOSTS, host_named
from contextguard.hosts.shared.hooks import Hooks, Installer
from contextguard.integrations.launcher import carried_environment, own_command, user_notes

NOTE = "hooks"


class HookChange(NamedTuple):
    host: str
    # The files that were written or removed. Empty if there was nothing to do.
    files: tuple[str, ...]
    next_step: str | None


def install_hooks(host: str, *, gate: bool | None = True) -> HookChange:
    """With None, the gate stays as the last install left it."""
    if gate is None:
        gate = host not in user_notes().read(NOTE).get("ungated", ())
    return _change(host, "install", _hooks_of(host).install, gate)


def uninstall_hooks(host: str) -> HookChange:
    return _change(host, "remove", _hooks_of(host).uninstall, True)


def _hooks_of(host: str) -> Hooks:
    if hooks := host_named(host).hooks:
        return hooks
    raise BadInput(
        f"ctxguard has no hooks for {HOSTS[host].title}. `auto-backup` and `watch` cover its files.",
        hint=f"It has hooks for {', '.join(name for name, each in HOSTS.items() if each.hooks)}.",
    )


def _change(host: str, verb: str, action: Callable[[Installer], str | None], gate: bool) -> HookChange:
    with disk_errors(f"{verb} the hooks for {host}"):
        receipt = Receipt(host, gate)
        try:
            next_step = action(receipt)
        finally:
            receipt.save()
    return HookChange(host, tuple(dict.fromkeys(receipt.changed)), next_step)


class Receipt:
    """The `Installer`. It keeps the settings files as they were, and the folders that installs had to create."""

    def __init__(self, host: str, gate: bool) -> None:
        self.command = own_command()
        self.hook_command = [*self.command, "hook", "run", host, *([] if gate else ["--no-gate"])]
        self.environment: Mapping[str, str] = carried_environment()
        self.changed: list[str] = []
        self._notes = user_notes()
        note = self._notes.read(NOTE)
        self._originals: dict[str, list[str | None]] = note.get("originals", {})
        self._folders: set[str] = set(note.get("folders", ()))
        self._ungated: set[str] = set(note.get("ungated", ())) - {host} | (set() if gate else {host})

    def read(self, path: str) -> bytes | None:
        return disk.read_bytes(path) if os.path.exists(path) else None

    def write(self, path: str, data: bytes | None) -> bool:
        if self.read(path) == data:
            return False
        # Settings are often a link into someone's dotfiles.
        target = os.path.realpath(path)
        if data is None:
            os.unlink(target)
        else:
            self._make_folder(os.path.dirname(target), 0o777)
            disk.write_durably(target, data, os.stat(target).st_mode & 0o777 if os.path.exists(target) else 0o600)
        self.changed.append(path)
        return True

    def _make_folder(self, folder: str, mode: int) -> None:
        missing = folder
        while not os.path.exists(missing):
            self._folders.add(missing)
            missing = os.path.dirname(missing)
        disk.make_folder(folder, mode)

    def keep_original(self, path: str, before: bytes | None) -> None:
        versions = (before, self.read(path))
        self._originals[path] = [None if data is None else base64.b64encode(data).decode() for data in versions]

    def take_original(self, path: str) -> tuple[bytes | None, bytes | None] | None:
        if path not in self._originals:
            return None
        before, after = (None if text is None else base64.b64decode(text) for text in self._originals.pop(path))
        return before, after

    def save(self) -> None:
        """The created folders go once they are empty again, and with the last of them the receipt."""
        if not self.changed:
            return
        if not self._originals:
            self._notes.remove(NOTE)
        for folder in sorted(self._folders, reverse=True):
            with suppress(OSError):
                os.rmdir(folder)
        self._folders = set(filter(os.path.exists, self._folders))
        is_needed = any(not f"{self._notes.folder}/".startswith(f"{folder}/") for folder in self._folders)
        if is_needed or self._originals or self._ungated:
            self._make_folder(self._notes.folder, 0o700)
            lists = {"folders": sorted(self._folders), "ungated": sorted(self._ungated)}
            self._notes.write(NOTE, {"originals": self._originals, **lists})

"""Installing the hooks into a host, and taking them out again without a trace."""

import base64
import json
import os
import re
import shlex
from collections.abc import Callable
from contextlib import suppress
from importlib.resources import files
from typing import Any, NamedTuple

from contextguard import disk
from contextguard.config import user_folder
from contextguard.discovery import claude_folder, openclaw_config, openclaw_config_path, openclaw_state_folder
from contextguard.errors import BadSetting, disk_errors
from contextguard.integrations import openclaw_cli
from contextguard.integrations.launcher import carried_environment, own_command
from contextguard.integrations.openclaw_cli import openclaw
from contextguard.store.codec import digest_of
from contextguard.store.notes import Notes

CLAUDE_TOOLS = "Write|Edit|MultiEdit|Bash"
CLAUDE_EVENTS = {
    "PreToolUse": CLAUDE_TOOLS,
    "PostToolUse": CLAUDE_TOOLS,
    "PreCompact": None,
    "SessionStart": None,
    "SessionEnd": None,
}
OUR_COMMAND = re.compile(r"(?:ctxguard|contextguard)'? hook run claude-code$")


class HookChange(NamedTuple):
    host: str
    # The files that were written or removed. Empty if there was nothing to do.
    files: tuple[str, ...]
    next_step: str | None = None


def _read(path: str) -> bytes | None:
    return disk.read_bytes(path) if os.path.exists(path) else None


def _write(path: str, data: bytes | None) -> bool:
    """Returns whether that changed anything. Settings are often a link into someone's dotfiles."""
    if _read(path) == data:
        return False
    if data is None:
        os.unlink(path)
    else:
        target = os.path.realpath(path)
        disk.make_folder(os.path.dirname(target))
        disk.write_durably(target, data, os.stat(target).st_mode & 0o777 if os.path.exists(target) else 0o600)
    return True


class _Original:
    """A settings file as it was before the install, kept so that uninstalling can give back its very bytes."""

    def __init__(self, path: str) -> None:
        self._notes = Notes(os.path.join(user_folder("XDG_STATE_HOME", "~/.local/state"), "hooks"))
        self._name = digest_of(os.fsencode(path))[:16]
        self.note = self._notes.read(self._name)

    @property
    def data(self) -> bytes | None:
        return None if self.note.get("data") is None else base64.b64decode(self.note["data"])

    def keep(self, data: bytes | None, **more: object) -> None:
        self._notes.write(self._name, {"data": None if data is None else base64.b64encode(data).decode(), **more})

    def forget(self) -> None:
        self._notes.remove(self._name)
        _remove_empty(self._notes.folder, 4)


def _remove_empty(folder: str, levels: int) -> None:
    with suppress(OSError):
        for _ in range(levels):
            os.rmdir(folder)
            folder = os.path.dirname(folder)


def _parse_settings(data: bytes | None, path: str) -> dict[str, Any]:
    try:
        settings = json.loads(data) if data and data.strip() else {}
        _without_our_hooks(settings)  # Fails on hooks of the wrong shape.
    except (ValueError, AttributeError, TypeError) as error:
        raise BadSetting(f"{path} is not valid settings JSON: {error}. It was not changed.") from None
    return dict(settings)


def _without_our_hooks(settings: dict[str, Any]) -> dict[str, Any]:
    def is_ours(hook: dict[str, Any]) -> bool:
        return bool(OUR_COMMAND.search(str(hook.get("command"))))

    events = {}
    for event, groups in settings.get("hooks", {}).items():
        kept = []
        if not isinstance(groups, list):
            raise TypeError(f"hooks.{event} is not a list")
        for group in groups:
            others = [hook for hook in group.get("hooks", []) if not is_ours(hook)]
            if len(others) == len(group.get("hooks", [])):
                kept.append(group)
            elif others:
                kept.append(group | {"hooks": others})
        if kept:
            events[event] = kept
    return settings | {"hooks": events} if events else {key: value for key, value in settings.items() if key != "hooks"}


def _format_like(settings: dict[str, Any], old: bytes | None) -> bytes:
    indent = re.search(rb'\n([ \t]+)"', old or b"")
    return (json.dumps(settings, indent=indent[1].decode() if indent else 2, ensure_ascii=False) + "\n").encode()


def _install_claude_code() -> HookChange:
    path = os.path.join(claude_folder(), "settings.json")
    old = _read(path)
    present = _parse_settings(old, path)
    others = _without_our_hooks(present)
    hook = {"type": "command", "command": shlex.join([*own_command(), "hook", "run", "claude-code"]), "timeout": 20}
    events = dict(others.get("hooks", {}))
    for event, matcher in CLAUDE_EVENTS.items():
        group = ({"matcher": matcher} if matcher else {}) | {"hooks": [hook]}
        is_there = group in present.get("hooks", {}).get(event, [])
        events[event] = present["hooks"][event] if is_there else [*events.get(event, []), group]
    if events == present.get("hooks"):
        return HookChange("claude-code", ())
    if not (original := _Original(path)).note:
        original.keep(old, had_folder=os.path.isdir(claude_folder()))
    _write(path, _format_like(present | {"hooks": events}, old))
    return HookChange("claude-code", (path,), "The hooks run from Claude Code's next start.")


def _uninstall_claude_code() -> HookChange:
    path = os.path.join(claude_folder(), "settings.json")
    old, original = _read(path), _Original(path)
    present = _parse_settings(old, path)
    others = _without_our_hooks(present)
    is_installed = b"hook run claude-code" in (old or b"")
    is_as_before = original.note and _without_our_hooks(_parse_settings(original.data, path)) == others
    if is_installed:
        is_clean = is_as_before and b"hook run claude-code" not in (original.data or b"")
        _write(path, original.data if is_clean else _format_like(others, old))
    if original.note.get("had_folder") is False:
        _remove_empty(claude_folder(), 1)
    original.forget()
    return HookChange("claude-code", (path,) if is_installed else ())


def _openclaw_files() -> dict[str, bytes]:
    state, command = openclaw_state_folder(), own_command()
    source = files(__package__) / "openclaw_files"
    variables = {name: value for name, value in carried_environment().items() if name != "HOME"}
    handler = (source / "handler.js").read_text().replace("__ENVIRONMENT__", json.dumps(variables))
    return {
        f"{state}/hooks/ctxguard/HOOK.md": (source / "HOOK.md").read_bytes(),
        f"{state}/hooks/ctxguard/handler.js": handler.replace(
            "__COMMAND__", json.dumps([*command, "hook", "run", "openclaw"])
        ).encode(),
        f"{state}/skills/ctxguard/SKILL.md": os.fsencode(
            (source / "SKILL.md").read_text().replace("__COMMAND__", shlex.join(command))
        ),
    }


def _openclaw_entries() -> dict[str, Any]:
    return dict(openclaw_config().get("hooks", {}).get("internal", {}).get("entries", {}))


def _install_openclaw() -> HookChange:
    path, entries = openclaw_config_path(), _openclaw_entries()
    written = [name for name, data in _openclaw_files().items() if _write(name, data)]
    if not entries.get("ctxguard", {}).get("enabled"):
        if not openclaw_cli.is_installed():
            return HookChange(
                "openclaw", tuple(written), "Run `openclaw hooks enable ctxguard`, then restart the gateway."
            )
        old = _read(path)
        # The first named entry turns discovery into an allowlist, so hooks that ran until now must be named too.
        was_open = not entries and openclaw_config().get("hooks", {}).get("internal", {}).get("enabled")
        listed = openclaw("hooks", "list", "--json")["hooks"] if was_open else []
        names = list(dict.fromkeys([*(hook["name"] for hook in listed if hook.get("loadable")), "ctxguard"]))
        for name in names:
            openclaw("hooks", "enable", name)
        _Original(path).keep(old, installed=digest_of(_read(path) or b""))
        written.append(path)
    return HookChange("openclaw", tuple(written), "Restart OpenClaw's gateway to load the hook." if written else None)


def _uninstall_openclaw() -> HookChange:
    path, next_step = openclaw_config_path(), "Restart OpenClaw's gateway."
    original, removed = _Original(path), []
    if "ctxguard" in _openclaw_entries():
        if original.note.get("installed") == digest_of(_read(path) or b""):
            removed += [path] * _write(path, original.data)
        elif openclaw_cli.is_installed():
            openclaw("config", "unset", "hooks.internal.entries.ctxguard")
            removed.append(path)
        else:
            next_step = "Run `openclaw config unset hooks.internal.entries.ctxguard`, then restart the gateway."
    original.forget()
    for name in _openclaw_files():
        removed += [name] * _write(name, None)
        _remove_empty(os.path.dirname(name), 2)
    return HookChange("openclaw", tuple(removed), next_step if removed else None)


ACTIONS: dict[str, tuple[Callable[[], HookChange], Callable[[], HookChange]]] = {
    "claude-code": (_install_claude_code, _uninstall_claude_code),
    "openclaw": (_install_openclaw, _uninstall_openclaw),
}


def install_hooks(host: str) -> HookChange:
    with disk_errors(f"install the hooks for {host}"):
        return ACTIONS[host][0]()


def uninstall_hooks(host: str) -> HookChange:
    with disk_errors(f"remove the hooks for {host}"):
        return ACTIONS[host][1]()

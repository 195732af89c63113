"""Putting our plugin into OpenClaw, and taking it out. `install` and `uninstall` return the user's next step."""

import json
import os
import shlex
from contextlib import suppress

from contextguard.disk import read_bytes
from contextguard.errors import IntegrationError
from contextguard.hosts import openclaw_cli
from contextguard.hosts.openclaw_config import Table, config_path, patched, read_config, state_folder
from contextguard.hosts.openclaw_hooks import NAME, has_plugin
from contextguard.hosts.shared.hooks import Installer

SOURCE = os.path.join(os.path.dirname(__file__), "openclaw_plugin")
SKILL = f"skills/{NAME}/SKILL.md"
PLUGIN_FILES = ("package.json", "openclaw.plugin.json", "index.js", SKILL)
# What release 0.1.0 installed. Beside the plugin, its hook would give the note to a heartbeat.
OLD_FILES = (f"hooks/{NAME}/HOOK.md", f"hooks/{NAME}/handler.js", SKILL)
RESTART = "Restart OpenClaw's gateway: `openclaw gateway restart`"


def install(installer: Installer) -> str | None:
    path, state, config = config_path(), state_folder(), read_config()
    if patch := _without_old_hook(config):
        _undo_settings(installer, patch)
    _remove(installer, state, OLD_FILES)
    # The files come first: a running gateway rejects settings for a plugin that it cannot find.
    for name in PLUGIN_FILES:
        data = read_bytes(f"{SOURCE}/{name}")
        if name == SKILL:
            data += os.fsencode(f"\nIn these commands, `ctxguard` stands for:\n\n    {shlex.join(installer.command)}\n")
        installer.write(f"{state}/extensions/{NAME}/{name}", data)
    config = read_config()
    if patched(config, patch := _with_plugin(installer, config.get("plugins", {}))) != config:
        before, earlier = installer.read(path), installer.take_original(path)
        _patch_settings(installer, patch)
        if not _without_plugin(config):
            installer.keep_original(path, before)
        elif earlier and earlier[1] == before:
            installer.keep_original(path, earlier[0])
    if not has_plugin():
        return f"`plugins.enabled` or `plugins.deny` in {path} keeps the plugin off. Change that for it to run."
    return RESTART if installer.changed else None


def uninstall(installer: Installer) -> str | None:
    config = read_config()
    if patch := _without_plugin(config) | _without_old_hook(config):
        _undo_settings(installer, patch)
    _remove(installer, state_folder(), (*OLD_FILES, *(f"extensions/{NAME}/{name}" for name in PLUGIN_FILES)))
    return RESTART if installer.changed else None


def _remove(installer: Installer, state: str, names: tuple[str, ...]) -> None:
    for name in names:
        if installer.write(f"{state}/{name}", None):
            with suppress(OSError):
                while name.count("/") > 1:
                    os.rmdir(f"{state}/{(name := os.path.dirname(name))}")


def _undo_settings(installer: Installer, patch: Table) -> None:
    """Byte for byte, unless somebody has changed the file since the install."""
    path = config_path()
    if (original := installer.take_original(path)) and original[1] == installer.read(path):
        installer.write(path, original[0])
    else:
        _patch_settings(installer, patch)


def _patch_settings(installer: Installer, patch: Table) -> None:
    """Plain JSON is edited here: OpenClaw's command takes seconds, and leaves backups and changes of its own."""
    path = config_path()
    data = installer.read(path) or b"{}"
    with suppress(ValueError):
        if b"$include" not in data:
            text = json.dumps(patched(json.loads(data), patch), indent=2, ensure_ascii=False)
            installer.write(path, f"{text}\n".encode())
            return
    if not openclaw_cli.is_installed():
        raise IntegrationError(
            f"{path} is not plain JSON, and `openclaw`, which can edit it, is not on the PATH. It is unchanged.",
            hint=f"Put `openclaw` on the PATH, or merge this into the file: {json.dumps(patch)}",
        )
    openclaw_cli.openclaw("config", "patch", "--stdin", data=json.dumps(patch).encode())
    installer.changed.append(path)


def _with_plugin(installer: Installer, plugins: Table) -> Table:
    # The gateway's own HOME is the one that counts.
    variables = {name: value for name, value in installer.environment.items() if name != "HOME"}
    launch = {"command": installer.hook_command, "environment": variables}
    entry = {"enabled": True, "hooks": {"allowConversationAccess": True}, "config": launch}
    # A first name in `allow` would switch every other plugin off.
    allowed = {"allow": [*plugins["allow"], NAME]} if NAME not in (plugins.get("allow") or [NAME]) else {}
    return {"plugins": {"entries": {NAME: entry}, **allowed}}


def _without_plugin(config: Table) -> Table:
    plugins = config.get("plugins", {})
    patch: Table = {"entries": {NAME: None}} if NAME in plugins.get("entries", {}) else {}
    # An empty `allow` would let every plugin in.
    if NAME in plugins.get("allow", ()) and (others := [name for name in plugins["allow"] if name != NAME]):
        patch["allow"] = others
    return _tidy(config, {"plugins": patch}) if patch else {}


def _without_old_hook(config: Table) -> Table:
    """Left on with no hook named, the master switch would start every hook that OpenClaw finds."""
    entries = config.get("hooks", {}).get("internal", {}).get("entries", {})
    if NAME not in entries:
        return {}
    has_others = any(entry.get("enabled") is not False for name, entry in entries.items() if name != NAME)
    switch = {} if has_others or config["hooks"]["internal"].get("enabled") is False else {"enabled": None}
    return _tidy(config, {"hooks": {"internal": {"entries": {NAME: None}, **switch}}})


def _tidy(table: Table, patch: Table) -> Table:
    """The patch, also deleting each object that it would leave empty."""
    tidied = dict(patch)
    for key, value in patch.items():
        if isinstance(value, dict):
            inner = _tidy(table[key], value)
            tidied[key] = inner if patched(table[key], inner) else None
    return tidied

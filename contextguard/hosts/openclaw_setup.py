"""Our hook and skill in OpenClaw. `install` and `uninstall` return the user's next step."""

import json
import os
import shlex
from contextlib import suppress
from importlib.resources import files
from typing import Any

from contextguard.hosts import openclaw_cli
from contextguard.hosts.openclaw_config import openclaw_config, openclaw_config_path, openclaw_state_folder
from contextguard.hosts.shared.hooks import Installer

NAME = "ctxguard"
ENABLE = ("hooks", "enable", NAME)


def install(installer: Installer) -> str | None:
    path, internal = openclaw_config_path(), _internal_hooks()
    written = [name for name, data in _our_files(installer).items() if installer.write(name, data)]
    next_step = "Restart OpenClaw's gateway to load the hook."
    if _loads_our_hook(internal):
        return next_step if written else None
    by_hand = f"Run `openclaw {' '.join(ENABLE)}`, then restart the gateway."
    if internal.get("enabled") is False and internal.get("entries", {}).keys() - {NAME}:
        return f"OpenClaw's hooks are switched off, and enabling ours would wake your others too. {by_hand}"
    if not openclaw_cli.is_installed():
        return f"The hook is not enabled yet, because `openclaw` is not on the PATH. {by_hand}"
    before = installer.read(path)
    openclaw_cli.openclaw(*ENABLE)
    installer.keep_original(path, before)
    installer.changed.append(path)
    return next_step


def uninstall(installer: Installer) -> str | None:
    path = openclaw_config_path()
    next_step = None
    if keys := _our_config_keys():
        original = installer.take_original(path)
        if original and original[1] == installer.read(path):
            installer.write(path, original[0])
        elif openclaw_cli.is_installed():
            for key in keys:
                openclaw_cli.openclaw("config", "unset", key)
            installer.changed.append(path)
        else:
            next_step = (
                f"Run `{' && '.join(f'openclaw config unset {key}' for key in keys)}`, then restart the gateway."
            )
    for name in _our_files(installer):
        installer.write(name, None)
        with suppress(OSError):
            os.rmdir(os.path.dirname(name))
    return next_step or ("Restart OpenClaw's gateway." if installer.changed else None)


def _our_files(installer: Installer) -> dict[str, bytes]:
    state, command = openclaw_state_folder(), installer.command
    variables = {name: value for name, value in installer.environment.items() if name != "HOME"}
    launch = {"command": installer.hook_command, "environment": variables}

    def template(name: str) -> str:
        return (files(__package__) / "openclaw_files" / name).read_text("utf-8")

    texts = {
        f"hooks/{NAME}/HOOK.md": template("HOOK.md"),
        f"hooks/{NAME}/handler.js": template("handler.js").replace("__LAUNCH__", json.dumps(launch)),
        f"skills/{NAME}/SKILL.md": template("SKILL.md").replace("__COMMAND__", shlex.join(command)),
    }
    return {f"{state}/{name}": text.encode(errors="surrogateescape") for name, text in texts.items()}


def _internal_hooks() -> dict[str, Any]:
    return dict(openclaw_config().get("hooks", {}).get("internal", {}))


def _loads_our_hook(internal: dict[str, Any]) -> bool:
    entries = {name: entry.get("enabled") is not False for name, entry in internal.get("entries", {}).items()}
    # Switched on with no hook named, OpenClaw loads all that it finds. Naming ours would switch the others off.
    loads_all = internal.get("enabled") is True and not any(entries.values())
    return internal.get("enabled") is not False and bool(entries.get(NAME, loads_all))


def _our_config_keys() -> list[str]:
    """What enabling the hook added. Left behind alone, the master switch would start every hook that OpenClaw finds."""
    internal = _internal_hooks()
    entries, ours = internal.get("entries", {}), f"hooks.internal.entries.{NAME}"
    if NAME not in entries:
        return []
    if len(entries) == 1 and internal.keys() <= {"enabled", "entries"}:
        return ["hooks" if len(openclaw_config()["hooks"]) == 1 else "hooks.internal"]
    has_others = any(entry.get("enabled") is not False for name, entry in entries.items() if name != NAME)
    return [ours] if has_others or not internal.get("enabled") else ["hooks.internal.enabled", ours]

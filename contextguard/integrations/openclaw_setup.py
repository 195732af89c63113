"""Our hook and skill in OpenClaw. `install` and `uninstall` return the files changed, and the user's next step."""

import json
import os
import shlex
from contextlib import suppress
from importlib.resources import files
from typing import Any

from contextguard.discovery import openclaw_config, openclaw_config_path, openclaw_state_folder
from contextguard.integrations import openclaw_cli
from contextguard.integrations.launcher import carried_environment, own_command
from contextguard.integrations.receipt import Receipt, read_if_present

NAME = "ctxguard"
ENABLE = ("hooks", "enable", NAME)


def install() -> tuple[list[str], str | None]:
    path, receipt, internal = openclaw_config_path(), Receipt(), _internal_hooks()
    written = [name for name, data in _our_files().items() if receipt.write(name, data)]
    receipt.save()
    next_step = "Restart OpenClaw's gateway to load the hook."
    if _loads_our_hook(internal):
        return written, next_step if written else None
    by_hand = f"Run `openclaw {' '.join(ENABLE)}`, then restart the gateway."
    if internal.get("enabled") is False and internal.get("entries", {}).keys() - {NAME}:
        return written, f"OpenClaw's hooks are switched off, and enabling ours would wake your others too. {by_hand}"
    if not openclaw_cli.is_installed():
        return written, f"The hook is not enabled yet, because `openclaw` is not on the PATH. {by_hand}"
    before = read_if_present(path)
    openclaw_cli.openclaw(*ENABLE)
    receipt.keep_original(path, before)
    receipt.save()
    return [*written, path], next_step


def uninstall() -> tuple[list[str], str | None]:
    path, receipt, removed = openclaw_config_path(), Receipt(), []
    next_step = None
    if keys := _our_config_keys():
        original = receipt.original(path)
        if original and original[1] == read_if_present(path):
            receipt.write(path, original[0])
            removed.append(path)
        elif openclaw_cli.is_installed():
            for key in keys:
                openclaw_cli.openclaw("config", "unset", key)
            removed.append(path)
        else:
            next_step = (
                f"Run `{' && '.join(f'openclaw config unset {key}' for key in keys)}`, then restart the gateway."
            )
    for name in _our_files():
        if receipt.write(name, None):
            removed.append(name)
        with suppress(OSError):
            os.rmdir(os.path.dirname(name))
    receipt.close(path)
    return removed, next_step or ("Restart OpenClaw's gateway." if removed else None)


def _our_files() -> dict[str, bytes]:
    state, command = openclaw_state_folder(), own_command()
    variables = {name: value for name, value in carried_environment().items() if name != "HOME"}
    launch = {"command": [*command, "hook", "run", "openclaw"], "environment": variables}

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

"""Our hooks in Claude Code's settings. `install` and `uninstall` return the files changed, and the user's next step."""

import json
import os
import re
import shlex
from typing import Any

from contextguard.discovery import claude_folder
from contextguard.errors import BadSetting
from contextguard.integrations.launcher import own_command
from contextguard.integrations.receipt import Receipt, read_if_present

Settings = dict[str, Any]

TOOLS = {"matcher": "Write|Edit|MultiEdit|Bash"}
EVENTS = {"PreToolUse": TOOLS, "PostToolUse": TOOLS, "PreCompact": {}, "SessionStart": {}, "SessionEnd": {}}
TIMEOUT_SECONDS = 20
# However ctxguard was started, and wherever it was installed at the time.
OUR_COMMAND = re.compile(r"(?:ctxguard|contextguard)'? hook run claude-code$")


def install() -> tuple[list[str], str | None]:
    path, receipt = _settings_path(), Receipt()
    old = read_if_present(path)
    present = _parse(old, path)
    others = _without_our_hooks(present)
    command = shlex.join([*own_command(), "hook", "run", "claude-code"])
    hooks = [{"type": "command", "command": command, "timeout": TIMEOUT_SECONDS}]
    groups = {event: matcher | {"hooks": hooks} for event, matcher in EVENTS.items()}
    if all(group in present.get("hooks", {}).get(event, []) for event, group in groups.items()):
        return [], None
    events = others.get("hooks", {})
    events = events | {event: [*events.get(event, []), group] for event, group in groups.items()}
    receipt.write(path, _format_like(old, present | {"hooks": events}))
    if others == present:
        receipt.keep_original(path, old)
    receipt.save()
    return [path], "The hooks run from Claude Code's next start."


def uninstall() -> tuple[list[str], str | None]:
    path, receipt = _settings_path(), Receipt()
    old = read_if_present(path)
    present = _parse(old, path)
    others = _without_our_hooks(present)
    if others != present:
        original = receipt.original(path)
        if original and _without_our_hooks(_parse(original[1], path)) == others:
            receipt.write(path, original[0])
        else:
            receipt.write(path, _format_like(old, others))
    receipt.close(path)
    return [path] if others != present else [], None


def _settings_path() -> str:
    return os.path.join(claude_folder(), "settings.json")


def _parse(data: bytes | None, path: str) -> Settings:
    def is_list_of_objects(value: object) -> bool:
        return isinstance(value, list) and all(isinstance(item, dict) for item in value)

    try:
        settings = json.loads(data) if data and data.strip() else {}
        if not isinstance(settings, dict) or not isinstance(settings.get("hooks", {}), dict):
            raise ValueError("the settings and their `hooks` must be objects")
        for event, groups in settings.get("hooks", {}).items():
            if not is_list_of_objects(groups) or not all(is_list_of_objects(each.get("hooks", [])) for each in groups):
                raise ValueError(f"`hooks.{event}` is not a list of hook groups")
    except ValueError as error:
        raise BadSetting(
            f"{path} is not valid: {error}. It was not changed.", hint="Correct the file, then run the command again."
        ) from None
    return settings


def _without_our_hooks(settings: Settings) -> Settings:
    """A group, an event or the `hooks` key goes too, if it held nothing else."""
    events = {}
    for event, groups in settings.get("hooks", {}).items():
        kept = []
        for group in groups:
            hooks = group.get("hooks", [])
            others = [hook for hook in hooks if not OUR_COMMAND.search(str(hook.get("command")))]
            if others or not hooks:
                kept.append(group if others == hooks else group | {"hooks": others})
        if kept or not groups:
            events[event] = kept
    if events:
        return settings | {"hooks": events}
    return {key: value for key, value in settings.items() if key != "hooks" or not value}


def _format_like(old: bytes | None, settings: Settings) -> bytes:
    indent = re.search(rb'\n([ \t]+)"', old or b"")
    text = json.dumps(settings, indent=indent[1].decode() if indent else 2, ensure_ascii=False) + "\n"
    return text.replace("\n", "\r\n" if b"\r\n" in (old or b"") else "\n").encode(errors="backslashreplace")

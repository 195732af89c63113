"""Hooks that are entries in a host's JSON settings, in the shape that several hosts share."""

import json
import re
from collections.abc import Mapping
from typing import Any

from contextguard.errors import BadSetting
from contextguard.hosts.shared.files import blank_comments, text_of
from contextguard.hosts.shared.hooks import (
    TIMEOUT_SECONDS,
    Event,
    Hooks,
    Installer,
    Moment,
    Payload,
    Reply,
    Write,
    shell_line,
)

Settings = dict[str, Any]
# However ctxguard was started, and wherever it was installed at the time.
OUR_COMMAND = r"(?:ctxguard|contextguard)'? hook run [a-z-]+"
OUR_ENDING = r"( --no-gate)?( \|\| true)?$"


class SettingsHooks(Hooks):
    # The host's names for the events that we listen to, and for the tools that can change a file.
    events: Mapping[str, Moment]
    tools: str
    timeout = TIMEOUT_SECONDS
    allows_comments = False
    next_step = "The hooks run from the agent's next start."

    def path(self) -> str:
        raise NotImplementedError

    def writes(self, arguments: Payload) -> tuple[Write, ...]:
        raise NotImplementedError

    def parse(self, payload: Payload) -> Event | None:
        if not (moment := self.events.get(payload.get("hook_event_name", ""))):
            return None
        arguments = payload.get("tool_input") or {}
        writes = self.writes(arguments)
        return Event(
            moment,
            payload,
            cwd=payload.get("cwd") or "",
            session=payload.get("session_id") or "",
            turn=payload.get("turn_id") or payload.get("prompt_id") or "",
            call=payload.get("tool_use_id") or "",
            writes=writes,
            command="" if writes else str(arguments.get("command") or ""),
            is_heard=moment in ("start", "prompt", "after") and not payload.get("agent_id"),
        )

    def word(self, event: Event, reply: Reply) -> Payload:
        specific = {"additionalContext": reply.note} if reply.note else {}
        if reply.refusal:
            specific = {"permissionDecision": "deny", "permissionDecisionReason": reply.refusal}
        answer = {"hookSpecificOutput": {"hookEventName": event.payload["hook_event_name"], **specific}}
        return (answer if specific else {}) | ({"systemMessage": reply.notice} if reply.notice else {})

    def groups(self, command: str) -> dict[str, Settings]:
        hooks = {"hooks": [{"type": "command", "command": command, "timeout": self.timeout}]}
        return {
            name: {"matcher": self.tools, **hooks} if moment in ("before", "after") else hooks
            for name, moment in self.events.items()
        }

    def install(self, installer: Installer) -> str | None:
        path, groups = self.path(), self.groups(shell_line(installer.hook_command))
        old = installer.read(path)
        present = self._read(old)
        if all(group in present.get("hooks", {}).get(event, []) for event, group in groups.items()):
            return None
        others = _without_our_hooks(present)
        events = others.get("hooks", {})
        events = events | {event: [*events.get(event, []), group] for event, group in groups.items()}
        installer.write(path, _format_like(old, present | {"hooks": events}, path))
        if others == present:
            installer.keep_original(path, old)
        return self.next_step

    def uninstall(self, installer: Installer) -> str | None:
        path = self.path()
        if not self.is_installed():
            return None
        old = installer.read(path)
        others = _without_our_hooks(self._read(old))
        original = installer.take_original(path)
        is_untouched = original and _without_our_hooks(self._read(original[1])) == others
        if original and _has_comments(old):  # Any of them may be new.
            is_untouched = original[1] == old
        installer.write(path, original[0] if original and is_untouched else _format_like(old, others, path))
        return None

    def is_installed(self) -> bool:
        return bool(re.search(OUR_COMMAND, text_of(self.path())))

    def _read(self, data: bytes | None) -> Settings:
        return _parse(_encoded(blank_comments(_decoded(data))) if self.allows_comments else data, self.path())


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
            f"{path} is not valid: {error}. It was not changed.",
            hint="Correct the file, or take out its comments, then run the command again.",
        ) from None
    return settings


def _without_our_hooks(settings: Settings) -> Settings:
    """A group, an event or the `hooks` key goes too, if it held nothing else."""
    events = {}
    for event, groups in settings.get("hooks", {}).items():
        kept = []
        for group in groups:
            hooks = group.get("hooks", [])
            others = [hook for hook in hooks if not re.search(OUR_COMMAND + OUR_ENDING, str(hook.get("command")))]
            if others or not hooks:
                kept.append(group if others == hooks else group | {"hooks": others})
        if kept or not groups:
            events[event] = kept
    if events:
        return settings | {"hooks": events}
    return {key: value for key, value in settings.items() if key != "hooks" or not value}


def _decoded(data: bytes | None) -> str:
    return (data or b"").decode(errors="surrogateescape")


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _has_comments(data: bytes | None) -> bool:
    return blank_comments(text := _decoded(data)) != text


def _with_hooks(text: str, hooks: Settings, path: str) -> str:
    """Only the value of `hooks` is written anew, so the comments around it stay."""
    if not blank_comments(text).strip():
        text += "\n{}\n"
    plain, newline = blank_comments(text), "\r\n" if "\r\n" in text else "\n"
    value = json.dumps(hooks, indent=2).replace("\n", f"{newline}  ")
    start = end = plain.index("{") + 1
    while member := re.compile(r'[\s,]*("(?:[^"\\]|\\.)*")\s*:\s*').match(plain, end):
        end = json.JSONDecoder().raw_decode(plain, member.end())[1]
        if json.loads(member[1]) == "hooks":
            if text[member.end() : end] != plain[member.end() : end]:
                raise BadSetting(f"{path} has comments among its hooks. It was not changed.", hint="Move them out.")
            return text[: member.end()] + value + text[end:]
    return f'{text[:start]}{newline}  "hooks": {value}{"," * (end > start)}{text[start:]}'


def _format_like(old: bytes | None, settings: Settings, path: str) -> bytes:
    if _has_comments(old):
        return _encoded(_with_hooks(_decoded(old), settings.get("hooks", {}), path))
    indent = re.search(rb'\n([ \t]+)"', old or b"")
    text = json.dumps(settings, indent=indent[1].decode() if indent else 2, ensure_ascii=False) + "\n"
    return text.replace("\n", "\r\n" if b"\r\n" in (old or b"") else "\n").encode(errors="backslashreplace")

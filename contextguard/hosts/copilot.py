"""GitHub Copilot CLI."""

import json
from collections.abc import Collection
from typing import Self

from contextguard.hosts.shared import writes
from contextguard.hosts.shared.files import folder_from
from contextguard.hosts.shared.hooks import (
    TIMEOUT_SECONDS,
    Event,
    FileHooks,
    Installer,
    Moment,
    Payload,
    Reply,
    Write,
    shell_line,
)
from contextguard.hosts.shared.host import AsModel, Host

EVENTS = ("sessionStart", "preToolUse", "postToolUse", "postToolUseFailure", "preCompact", "sessionEnd")
# An event does not say which it is. The first of these keys that it has tells.
MOMENTS: dict[str, Moment] = {
    "toolResult": "after",
    "error": "after",
    "toolName": "before",
    "trigger": "compact",
    "reason": "end",
    "source": "start",
}


def home() -> str:
    return folder_from("COPILOT_HOME", "~/.copilot")


def _writes(tool: str, arguments: Payload) -> tuple[Write, ...]:
    match tool, arguments:
        case "apply_patch", {"input": str(text)} | {"patch": str(text)}:
            return writes.patch(text)
        case _, {"path": str(path), "file_text": str(text)}:
            return (writes.overwrite(path, text),)
        case _, {"path": str(path), "old_str": str(old)}:
            return (writes.edit(path, [(old, arguments.get("new_str") or "", False)]),)
    return ()


class CopilotHooks(FileHooks):
    def path(self) -> str:
        return f"{home()}/hooks/ctxguard.json"

    def text(self, installer: Installer) -> str:
        hook = {"type": "command", "bash": shell_line(installer.hook_command), "timeoutSec": TIMEOUT_SECONDS}
        return json.dumps({"version": 1, "hooks": {event: [hook] for event in EVENTS}}, indent=2) + "\n"

    def parse(self, payload: Payload) -> Event | None:
        if not (moment := next((moment for key, moment in MOMENTS.items() if key in payload), None)):
            return None
        arguments = payload.get("toolArgs") or {}
        if isinstance(arguments, str):
            arguments = json.loads(arguments) if arguments.startswith("{") else {"input": arguments}
        return Event(
            moment,
            payload,
            cwd=payload.get("cwd") or "",
            session=payload.get("sessionId") or "",
            writes=_writes(payload.get("toolName", ""), arguments),
            command=str(arguments.get("command") or ""),
            is_heard=moment in ("start", "after"),
        )

    def word(self, event: Event, reply: Reply) -> Payload:
        if reply.refusal:
            return {"permissionDecision": "deny", "permissionDecisionReason": reply.refusal}
        return {key: text for key, text in (("additionalContext", reply.note), ("notice", reply.notice)) if text}

    def documents(self, answer: Payload) -> list[Payload]:
        """The user is shown only the progress lines that come before the reply."""
        rest = dict(answer)
        return [{"type": "progress", "message": rest.pop("notice")}, rest] if "notice" in rest else [rest]


class Copilot(Host):
    name, title, program = "copilot", "Copilot CLI", "copilot"
    variables = ("COPILOT_HOME",)
    project_loaded = (".github/copilot-instructions.md", ".github/instructions/**/*.instructions.md")
    hooks = CopilotHooks()
    as_model = AsModel(
        ("copilot", "-s", "--available-tools=none", "--no-custom-instructions", "--disable-builtin-mcps")
    )

    def home(self) -> str:
        return home()

    def at(self, root: str, known_paths: Collection[str]) -> Self:
        own = ("copilot-instructions.md", "instructions/**/*.instructions.md")
        return self.but(include=own, loaded=("copilot-instructions.md", "instructions/")) if self.owns(root) else self


HOST = Copilot()

"""Claude Code."""

import os
import re
from collections.abc import Collection, Mapping
from typing import Self

from contextguard.hosts.shared import writes
from contextguard.hosts.shared.files import (
    all_imported_by,
    folder_from,
    git_folder,
    imported_by,
    repository_of,
    subfolders,
    table_of,
)
from contextguard.hosts.shared.hooks import Event, Moment, Payload, Write
from contextguard.hosts.shared.host import AsModel, Host
from contextguard.hosts.shared.limit import Limit
from contextguard.hosts.shared.settings_hooks import SettingsHooks

SLUG_LENGTH = 200
INSTRUCTIONS = ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md")
SUBAGENT_TOOLS = ("Agent", "Task")
SYSTEM_PROMPT = "Do what the message asks, and answer with the result alone."


def home() -> str:
    return folder_from("CLAUDE_CONFIG_DIR", "~/.claude")


def memory_folder(project: str) -> str:
    """A project's auto-memory."""
    project = os.path.realpath(project)
    top = repository_of(project) or project
    main = _main_repository(top)
    return _moved_memory(project, top, main) or os.path.join(home(), "projects", slug_of(main), "memory")


def _moved_memory(*projects: str) -> str | None:
    """The `autoMemoryDirectory` setting. Claude Code ignores it in a checked-in file, and so does this."""
    for path in [*(f"{project}/.claude/settings.local.json" for project in projects), f"{home()}/settings.json"]:
        if isinstance(folder := table_of(path).get("autoMemoryDirectory"), str) and folder:
            return os.path.expanduser(folder)
    return None


def _main_repository(top: str) -> str:
    """Linked work trees share the memory of the main one, or of the bare repository."""
    above = os.path.dirname(git_folder(top))
    is_linked = os.path.isfile(f"{top}/.git") and above.endswith("/worktrees")
    return os.path.dirname(above).removesuffix("/.git") if is_linked else top


def _workspace_of(memory: str) -> str:
    memory = os.path.abspath(memory)
    return os.path.realpath(memory.removesuffix("/memory"))


def _rules_in(root: str, folder: str) -> list[str]:
    paths = (f"{above}/{name}" for above, _, names in os.walk(f"{root}/{folder}") for name in names)
    return sorted(path.removeprefix(f"{root}/") for path in paths if path.endswith(".md"))


def slug_of(path: str) -> str:
    encoded = path.encode("utf-16-le", "surrogatepass")
    units = [int.from_bytes(encoded[at : at + 2], "little") for at in range(0, len(encoded), 2)]
    slug = re.sub("[^A-Za-z0-9]", "-", "".join(map(chr, units)))
    if len(slug) <= SLUG_LENGTH:
        return slug
    number = 0
    for unit in units:
        number = (number * 31 + unit) % 2**32
    number, digits = min(number, 2**32 - number), ""
    while number:
        number, digit = divmod(number, 36)
        digits = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + digits
    return f"{slug[:SLUG_LENGTH]}-{digits or 0}"


def _answer(output: str) -> str:
    import json

    reply = json.loads(output)
    if reply.get("is_error") or reply.get("stop_reason") == "max_tokens":
        raise ValueError(reply.get("result") if reply.get("is_error") else "the answer was cut off")
    return str(reply.get("result") or "")


class ClaudeCodeHooks(SettingsHooks):
    events: Mapping[str, Moment] = {
        "SessionStart": "start",
        "UserPromptSubmit": "prompt",
        "PreToolUse": "before",
        "PostToolUse": "after",
        "PostToolUseFailure": "after",
        "PreCompact": "compact",
        "SessionEnd": "end",
    }
    tools = "Write|Edit|MultiEdit|Bash|Agent|Task"

    def path(self) -> str:
        return f"{home()}/settings.json"

    def parse(self, payload: Payload) -> Event | None:
        if not (event := super().parse(payload)):
            return None
        if event.moment == "after" and payload.get("tool_name") in SUBAGENT_TOOLS:
            event = event._replace(moment="prompt")  # The main conversation takes over again.
        return event._replace(project=os.environ.get("CLAUDE_PROJECT_DIR", ""))

    def writes(self, arguments: Payload) -> tuple[Write, ...]:
        if not (path := arguments.get("file_path")):
            return ()
        if "content" in arguments:
            return (writes.overwrite(path, arguments["content"]),)
        edits = arguments.get("edits") or [arguments]
        changes = [(each.get("old_string", ""), each.get("new_string", ""), each.get("replace_all")) for each in edits]
        return (writes.edit(path, changes),)


class ClaudeCode(Host):
    name, title, program = "claude-code", "Claude Code", "claude"
    variables = ("CLAUDE_CONFIG_DIR",)
    main_files = ("memory/MEMORY.md", "MEMORY.md")
    loaded = ("claude.md", "claude.local.md", "agents.md")
    include = ()
    limits: Mapping[str, Limit] = {"memory.md": Limit(25_000, "tail", lines=200, source="fixed in Claude Code")}
    project_loaded = (
        ".claude/CLAUDE.md",
        ".claude/rules/**/*.md",
        ".claude/agent-memory/**/*.md",
        ".claude/agent-memory-local/**/*.md",
    )
    hooks = ClaudeCodeHooks()
    as_model = AsModel(
        (
            *("claude", "-p", "--safe-mode", "--tools", "", "--strict-mcp-config", "--no-session-persistence"),
            *("--system-prompt", SYSTEM_PROMPT, "--output-format", "json"),
        ),
        answer=_answer,
    )

    def home(self) -> str:
        return home()

    def workspaces(self) -> list[str]:
        state = table_of(os.path.join(folder_from("CLAUDE_CONFIG_DIR", "~"), ".claude.json"))
        projects = [folder for folder in state.get("projects") or () if os.path.isdir(folder)]
        moved = filter(None, [_moved_memory(), *map(_moved_memory, projects)])
        return [home(), *subfolders(f"{home()}/projects"), *map(_workspace_of, moved), *projects]

    def workspaces_for(self, project: str) -> list[str]:
        return [self.own_workspace(project), home()]

    def own_workspace(self, project: str) -> str:
        return _workspace_of(memory_folder(project))

    def owns(self, root: str) -> bool:
        above = os.path.dirname(root)
        is_auto_memory = above.endswith("/.claude/projects") or above == os.path.realpath(f"{home()}/projects")
        return is_auto_memory or super().owns(root) or root == _workspace_of(_moved_memory() or home())

    def at(self, root: str, known_paths: Collection[str]) -> Self:
        if super().owns(root):
            imported = imported_by(root, ["CLAUDE.md", *_rules_in(root, "rules")])
            loaded = (*self.loaded, "rules/", "agent-memory/", *map(str.lower, imported))
            return self.but(include=("rules/**/*.md", "agent-memory/**/*.md", *imported), loaded=loaded)
        # A moved auto-memory has its index and topic files at the top.
        names = {*known_paths, *(name for name in ("MEMORY.md", "CLAUDE.md") if os.path.exists(f"{root}/{name}"))}
        is_flat = "MEMORY.md" in names or root == os.path.realpath(_moved_memory() or home())
        return self.but(include=("*.md",)) if is_flat and "CLAUDE.md" not in names else self

    def named_files(self, root: str) -> list[str]:
        return imported_by(root, [*INSTRUCTIONS, *_rules_in(root, ".claude/rules")])

    def loaded_from_outside(self, root: str) -> list[str]:
        rules = _rules_in(root, "rules" if super().owns(root) else ".claude/rules")
        return [name for name in all_imported_by(root, [*INSTRUCTIONS, *rules]) if name.startswith("../")]


HOST = ClaudeCode()

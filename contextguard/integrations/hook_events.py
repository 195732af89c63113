"""What each host's events lead to: a snapshot, and afterwards a note to the agent."""

import os
from typing import TYPE_CHECKING, Any

from contextguard.discovery import (
    claude_folder,
    claude_memory_folder,
    claude_memory_override,
    holds_memory,
    openclaw_workspaces,
    workspace_root,
)
from contextguard.tracking import INSTRUCTION_FILES, STORE_PATH

if TYPE_CHECKING:
    from contextguard.workspace import Workspace

COMPACTION_TAG = "pre-compaction"
# Only from these events does Claude Code pass a note on to the model.
CLAUDE_EVENTS_WITH_NOTE = ("PostToolUse", "SessionStart")


def _protect(root: str, host: str | None, tag: str | None, also: str | None = None) -> "Workspace | None":
    from contextguard.workspace import Workspace

    if not (holds_memory(root) or (also and os.path.exists(f"{root}/{also}"))):
        return None
    workspace = Workspace(root, host=host, unattended=True)
    if also:
        workspace.repository.track(also)
    workspace.snapshot(tag, reason="hook")
    return workspace


def _note(workspaces: "list[Workspace | None]") -> str:
    from contextguard.integrations.agent_note import take_note

    return "\n\n".join(filter(None, map(take_note, filter(None, workspaces))))


def on_claude_code_event(event: dict[str, Any], folder: str | None) -> object:
    name = event.get("hook_event_name")
    project = os.path.realpath(folder or os.environ.get("CLAUDE_PROJECT_DIR") or event.get("cwd") or ".")
    if path := (event.get("tool_input") or {}).get("file_path"):
        place = _workspace_of(os.path.join(event.get("cwd") or project, path), project)
        places = [place] if place else []
    else:
        places = [
            (workspace_root(claude_memory_folder(project)), "claude-code", None),
            (workspace_root(project), None, None),
        ]
    tag = COMPACTION_TAG if name == "PreCompact" else None
    workspaces = [_protect(root, host, tag, also) for root, host, also in dict.fromkeys(places)]
    if workspaces and name in CLAUDE_EVENTS_WITH_NOTE and (note := _note(workspaces)):
        return {"hookSpecificOutput": {"hookEventName": name, "additionalContext": note}}
    return None


def _workspace_of(path: str, project: str) -> tuple[str, str | None, str | None] | None:
    """The workspace, its host, and the file's path there if it needs tracking. None if the file is not memory."""
    folder, name = os.path.realpath(os.path.dirname(path)), os.path.basename(path)
    projects = os.path.realpath(os.path.join(claude_folder(), "projects")) + "/"
    if folder.startswith(projects) and (parts := folder[len(projects) :].split("/"))[1:2] == ["memory"]:
        return projects + parts[0], "claude-code", None
    if (moved := claude_memory_override(project)) and f"{folder}/".startswith(os.path.realpath(moved) + "/"):
        return workspace_root(moved), "claude-code", None
    in_project = f"{folder}/{name}".removeprefix(project + "/") if f"{folder}/".startswith(project + "/") else None
    if name.lower() in INSTRUCTION_FILES or (in_project or "").startswith(".claude/rules/"):
        # One store for the project, not one beside each nested CLAUDE.md.
        return (project, None, in_project) if in_project else (folder, None, None)
    root = f"{folder}/".rpartition("/memory/")[0] or folder
    is_workspace = os.path.isdir(f"{root}/{STORE_PATH}") or any(
        os.path.exists(f"{root}/{main}") for main in ("MEMORY.md", "memory/MEMORY.md")
    )
    if not (is_workspace or name == "MEMORY.md"):
        return None
    from contextguard.workspace import Workspace

    is_tracked = Workspace(root, unattended=True).repository.tracker.tracks(f"{folder}/{name}"[len(root) + 1 :])
    return (root, None, None) if is_tracked else None


def on_openclaw_event(event: dict[str, Any], folder: str | None) -> object:
    """`event` is OpenClaw's own, cut down by the handler."""
    name = f"{event.get('type')}:{event.get('action')}"
    key, context = str(event.get("sessionKey") or "agent:main:main"), event.get("context") or {}
    agent, _, conversation = key.removeprefix("agent:").partition(":")
    root = context.get("workspaceDir") or folder or openclaw_workspaces()[agent]
    workspace = _protect(workspace_root(root), "openclaw", COMPACTION_TAG if name == "session:compact:before" else None)
    # The note quotes memory, which OpenClaw keeps out of group chats.
    is_private = conversation == "main" or context.get("loadsMemory")
    return {"note": note} if name == "agent:bootstrap" and is_private and (note := _note([workspace])) else None

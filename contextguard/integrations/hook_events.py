"""What each host's events lead to: a snapshot, and afterwards a note to the agent."""

import os
from typing import TYPE_CHECKING, Any, NamedTuple

from contextguard.config import choose_mirror
from contextguard.discovery import (
    claude_folder,
    claude_memory_folder,
    claude_memory_override,
    holds_memory,
    openclaw_workspaces,
    workspace_root,
)
from contextguard.errors import CtxguardError, WorkspaceNotFound
from contextguard.integrations.hook_entry import complain
from contextguard.tracking import INSTRUCTION_FILES, STORE_PATH

if TYPE_CHECKING:
    from contextguard.workspace import Workspace

COMPACTION_TAG = "pre-compaction"
# Only from these events does Claude Code pass a note on to the model.
CLAUDE_EVENTS_WITH_NOTE = ("PostToolUse", "SessionStart")
# OpenClaw runs its memory flush in such a conversation, which the agent never gets to see.
OPENCLAW_HIDDEN_CONVERSATION = "internal-session-effects:"


class Place(NamedTuple):
    root: str
    host: str | None = None
    # A file that the host loads, though it lies outside what a workspace tracks by default.
    also: str | None = None


def _protect(place: Place, tag: str | None = None) -> "Workspace | None":
    """Take a snapshot, if there is memory. Trouble in one place must not keep another from being saved."""
    if not (holds_memory(place.root) or (place.also and os.path.exists(f"{place.root}/{place.also}"))):
        return None
    from contextguard.workspace import Workspace

    try:
        workspace = Workspace(place.root, host=place.host, unattended=True)
        if place.also:
            workspace.repository.track(place.also)
        workspace.snapshot(tag, reason="hook")
    except CtxguardError as error:
        complain(error)
        return None
    return workspace


def _note(place: Place, saved: "Workspace | None") -> str | None:
    """Where nothing could be saved, the memory may have been deleted with its store."""
    from contextguard.store.place import place_of

    try:
        if not saved and not os.path.isdir(place_of(place.root, choose_mirror())):
            return None
        from contextguard.integrations.agent_note import take_lost_history_note, take_note
        from contextguard.workspace import Workspace

        if saved:
            return take_note(saved)
        return take_lost_history_note(Workspace(place.root, host=place.host, unattended=True))
    except CtxguardError as error:
        complain(error)
        return None


def on_claude_code_event(event: dict[str, Any], folder: str | None) -> object:
    name = event.get("hook_event_name")
    project = os.path.realpath(folder or os.environ.get("CLAUDE_PROJECT_DIR") or event.get("cwd") or ".")
    if path := (event.get("tool_input") or {}).get("file_path"):
        places = [_place_of(os.path.join(event.get("cwd") or project, path), project)]
    else:
        places = [Place(workspace_root(claude_memory_folder(project)), "claude-code"), Place(workspace_root(project))]
    tag = COMPACTION_TAG if name == "PreCompact" else None
    outcomes = [(place, _protect(place, tag)) for place in places if place]
    notes = (_note(place, saved) for place, saved in outcomes)
    if name in CLAUDE_EVENTS_WITH_NOTE and (note := "\n\n".join(filter(None, notes))):
        return {"hookSpecificOutput": {"hookEventName": name, "additionalContext": note}}
    return None


def _place_of(path: str, project: str) -> Place | None:
    """Where the history of a file that Claude Code writes belongs. None if the file is not memory."""
    folder, name = os.path.realpath(os.path.dirname(path)), os.path.basename(path)
    path, claude = f"{folder}/{name}", os.path.realpath(claude_folder())
    projects = os.path.realpath(f"{claude}/projects") + "/"
    if path.startswith(projects) and (parts := folder.removeprefix(projects).split("/"))[1:2] == ["memory"]:
        return Place(projects + parts[0], "claude-code")
    if (moved := claude_memory_override(project)) and path.startswith(os.path.realpath(moved) + "/"):
        return Place(workspace_root(moved), "claude-code")
    is_instruction = name.lower() in INSTRUCTION_FILES
    if (is_instruction and folder == claude) or path.startswith(f"{claude}/rules/"):
        return Place(claude, also=path.removeprefix(claude + "/"))
    if (is_instruction and path.startswith(project + "/")) or path.startswith(f"{project}/.claude/rules/"):
        # One store for the project, not one beside each nested CLAUDE.md.
        return Place(project, also=path.removeprefix(project + "/"))
    root = f"{folder}/".rpartition("/memory/")[0] or folder
    signs = (STORE_PATH, "MEMORY.md", "memory/MEMORY.md")
    if not (is_instruction or any(os.path.exists(f"{root}/{sign}") for sign in signs)):
        return None
    from contextguard.history.repository import Repository

    return Place(root) if Repository(root, unattended=True).tracker.tracks(path.removeprefix(root + "/")) else None


def on_openclaw_event(event: dict[str, Any], folder: str | None) -> object:
    """`event` is OpenClaw's own, cut down by the handler."""
    name = f"{event.get('type')}:{event.get('action')}"
    key, context = str(event.get("sessionKey") or "agent:main:main"), event.get("context") or {}
    agent, _, conversation = key.removeprefix("agent:").partition(":")
    if not (root := context.get("workspaceDir") or folder or openclaw_workspaces().get(agent)):
        raise WorkspaceNotFound(f"OpenClaw's config has no agent named {agent!r}")
    workspace = _protect(place := Place(workspace_root(root), "openclaw"))
    if workspace and name == "session:compact:before":
        _tag_start_of_compaction(workspace)
    # The note quotes memory, which OpenClaw keeps out of group chats.
    is_private = conversation == "main" or context.get("loadsMemory")
    is_heard = name == "agent:bootstrap" and not conversation.startswith(OPENCLAW_HIDDEN_CONVERSATION)
    return {"note": note} if is_private and is_heard and (note := _note(place, workspace)) else None


def _tag_start_of_compaction(workspace: "Workspace") -> None:
    """OpenClaw's flush has already run. If it lost facts, the tag goes before it, so that `detect-loss` shows them."""
    latest, *earlier = workspace.list(2)
    if earlier and COMPACTION_TAG not in latest.tags and workspace.detect_loss(since=earlier[0].id).lost:
        workspace.tag(earlier[0].id, COMPACTION_TAG)
    else:
        workspace.snapshot(COMPACTION_TAG, reason="hook")

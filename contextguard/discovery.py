"""Finding a workspace: from a folder upward, or where a host keeps its own."""

import os
import re
from collections.abc import Mapping
from typing import Any

from contextguard.disk import list_folder, read_bytes
from contextguard.errors import BadInput, BadSetting, WorkspaceNotFound
from contextguard.tracking import INSTRUCTION_FILES, STORE_PATH, TOP_LEVEL_FILES

CLAUDE_SLUG_LENGTH = 200


def workspace_root(folder: str) -> str:
    """The workspace that a folder belongs to: inside `memory/` or Hermes' `memories/`, the parent."""
    folder = os.path.abspath(os.path.expanduser(folder))
    is_own_workspace = os.path.isdir(os.path.join(folder, "memory"))
    if os.path.basename(folder) in ("memory", "memories") and not is_own_workspace:
        folder = os.path.dirname(folder)
    return os.path.realpath(folder)


def holds_memory(folder: str) -> bool:
    try:
        names = {name.lower() for name in list_folder(folder)}
        notes = (name for sub in ("memory", "memories") if sub in names for name in list_folder(f"{folder}/{sub}"))
        return not names.isdisjoint(TOP_LEVEL_FILES) or any(
            name.lower().endswith(".md") or name == os.path.basename(STORE_PATH) for name in notes
        )
    except OSError:
        return False


def nearest_workspace(start: str) -> str | None:
    folder = os.path.abspath(start)
    while not holds_memory(folder):
        if folder == "/":
            return None
        folder = os.path.dirname(folder)
    # A topic folder may have an AGENTS.md of its own, and is still part of the workspace above.
    above = folder.rpartition("/memory/")[0]
    if above and holds_memory(above) and not os.path.isdir(os.path.join(folder, "memory")):
        folder = above
    return workspace_root(folder)


def find_workspace(folder: str | None = None, host: str | None = None) -> str:
    """The folder given, else $CTXGUARD_WORKSPACE, else the host's own, else the nearest one from here upward."""
    try:
        folder = folder or os.environ.get("CTXGUARD_WORKSPACE") or (host and host_folder(host))
        root = workspace_root(folder) if folder else nearest_workspace(os.getcwd())
    except FileNotFoundError:
        raise BadInput(
            "The present folder has been deleted.",
            hint='If it was made again, run `cd "$PWD"`. If it was a workspace, `ctxguard -C "$PWD" recover` helps.',
        ) from None
    if root:
        return root
    raise WorkspaceNotFound(f"No memory files were found in {os.getcwd()} or above it.", hint=where_to_look())


def workspace_of_file(path: str) -> str:
    """The workspace for a memory file that was named by its path: the nearest with a store, else its own folder."""
    folder = os.path.dirname(os.path.abspath(path))
    nearest = nearest_workspace(folder)
    has_store = nearest and os.path.isdir(os.path.join(nearest, STORE_PATH))
    return nearest if nearest and has_store else workspace_root(folder)


def where_to_look() -> str:
    import shlex

    found = [f"  ctxguard -C {shlex.quote(folder)} status    ({host})" for host, folder in installed_workspaces()]
    if not found:
        return "Change to your agent's folder, or name it with -C. `ctxguard demo` needs no workspace."
    return "\n".join(["These workspaces are on this machine:", *found])


def installed_workspaces() -> list[tuple[str, str]]:
    from glob import escape, glob

    try:
        openclaw = list(openclaw_workspaces().values())
    except BadSetting:
        openclaw = []
    hermes = host_folder("hermes")
    candidates = {
        "openclaw": openclaw,
        "claude-code": sorted(glob(escape(claude_folder()) + "/projects/*")),
        "hermes": [hermes, *sorted(glob(escape(hermes) + "/profiles/*"))],
        "nanobot": [host_folder("nanobot")],
    }
    return [(host, folder) for host, folders in candidates.items() for folder in folders if holds_memory(folder)]


def host_folder(host: str) -> str:
    if host == "openclaw":
        workspaces = openclaw_workspaces()
        return workspaces.get("main") or next(iter(workspaces.values()))
    if host == "claude-code":
        return claude_memory_folder(os.getcwd())
    if host == "hermes":
        return os.environ.get("HERMES_HOME") or os.path.expanduser("~/.hermes")
    return os.path.expanduser("~/.nanobot/workspace")


def has_only_instructions(root: str, paths: list[str]) -> bool:
    """Whether this is a code repository whose agent keeps its memory elsewhere."""
    is_repository = os.path.exists(os.path.join(root, ".git"))
    return is_repository and bool(paths) and all(path.lower() in INSTRUCTION_FILES - {"soul.md"} for path in paths)


def _openclaw_path(path: str) -> str:
    home = os.environ.get("OPENCLAW_HOME") or os.path.expanduser("~")
    return os.path.expandvars(home + path[1:] if path.startswith("~") else path)


def openclaw_state_folder() -> str:
    profile = os.environ.get("OPENCLAW_PROFILE", "default") or "default"
    default = "~/.openclaw" if profile == "default" else f"~/.openclaw-{profile}"
    return _openclaw_path(os.environ.get("OPENCLAW_STATE_DIR") or default)


def openclaw_config_path() -> str:
    return os.environ.get("OPENCLAW_CONFIG_PATH") or os.path.join(openclaw_state_folder(), "openclaw.json")


def openclaw_config() -> dict[str, Any]:
    path = openclaw_config_path()
    try:
        return dict(_read_json5(path)) if os.path.exists(path) else {}
    except (OSError, ValueError, TypeError, RecursionError) as error:
        raise BadSetting(f"Could not read {path}: {error}", hint="Name the workspace with -C.") from error


def _read_json5(path: str) -> Any:
    import json5

    def follow_includes(parsed: Mapping[str, Any]) -> dict[str, Any]:
        table = dict(parsed)
        included = table.pop("$include", [])
        merged: dict[str, Any] = {}
        for name in [included] if isinstance(included, str) else included:
            merged.update(_read_json5(os.path.join(os.path.dirname(path), _openclaw_path(name))))
        return merged | table

    return json5.loads(read_bytes(path).decode("utf-8-sig"), object_hook=follow_includes)


def openclaw_workspaces() -> dict[str, str]:
    """Each OpenClaw agent's workspace, by the agent's id."""
    try:
        return _workspaces_of(openclaw_config().get("agents", {}), openclaw_state_folder())
    except (AttributeError, TypeError):
        raise BadSetting(
            f"`agents` in {openclaw_config_path()} is not in the form that OpenClaw uses.",
            hint="Name the workspace with -C.",
        ) from None


def _workspaces_of(agents: dict[str, Any], state: str) -> dict[str, str]:
    entries = agents.get("entries") or {entry.get("id"): entry for entry in agents.get("list", [])} or {"main": {}}
    shared = agents.get("defaults", {}).get("workspace")

    def default_for(agent: str) -> str:
        if len(entries) == 1:
            return str(shared or os.environ.get("OPENCLAW_WORKSPACE_DIR") or f"{state}/workspace")
        return f"{shared}/{agent}" if shared else f"{state}/workspace-{agent}"

    return {agent: _openclaw_path(entry.get("workspace") or default_for(agent)) for agent, entry in entries.items()}


def claude_folder() -> str:
    return os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")


def claude_memory_override(project: str | None = None) -> str | None:
    """The `autoMemoryDirectory` setting. Claude Code ignores it in a checked-in file, and so does this."""
    import json

    local = [os.path.join(project, ".claude/settings.local.json")] if project else []
    for path in [*local, os.path.join(claude_folder(), "settings.json")]:
        try:
            return os.path.expanduser(str(json.loads(read_bytes(path))["autoMemoryDirectory"]))
        except (OSError, ValueError, LookupError, TypeError):
            continue
    return None


def claude_memory_folder(project: str) -> str:
    slug = claude_slug(_main_repository(project))
    return claude_memory_override(project) or os.path.join(claude_folder(), "projects", slug, "memory")


def claude_slug(path: str) -> str:
    encoded = path.encode("utf-16-le", "surrogatepass")
    units = [int.from_bytes(encoded[at : at + 2], "little") for at in range(0, len(encoded), 2)]
    slug = re.sub("[^A-Za-z0-9]", "-", "".join(map(chr, units)))
    if len(slug) <= CLAUDE_SLUG_LENGTH:
        return slug
    number = 0
    for unit in units:
        number = (number * 31 + unit) % 2**32
    number, digits = min(number, 2**32 - number), ""
    while number:
        number, digit = divmod(number, 36)
        digits = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + digits
    return f"{slug[:CLAUDE_SLUG_LENGTH]}-{digits or 0}"


def _main_repository(start: str) -> str:
    """Subfolders and linked worktrees share the memory of the main repository."""
    folder = start = os.path.realpath(start)
    while not os.path.exists(marker := os.path.join(folder, ".git")):
        if folder == "/":
            return start
        folder = os.path.dirname(folder)
    if os.path.isfile(marker):
        target = os.path.join(folder, os.fsdecode(read_bytes(marker)).removeprefix("gitdir:").strip())
        main, linked, _ = os.path.realpath(target).partition("/.git/worktrees/")
        return main if linked else folder
    return folder

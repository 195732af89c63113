"""OpenClaw's settings, and the workspaces that they name."""

import os
from collections.abc import Mapping
from typing import Any

from contextguard.disk import read_bytes
from contextguard.errors import BadSetting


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

"""OpenClaw's settings, and the agents that they name."""

import json
import os
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from contextguard.disk import read_bytes
from contextguard.errors import BadSetting

Table = dict[str, Any]


class Agent(NamedTuple):
    id: str
    workspace: str
    # Its own entry, over `agents.defaults`.
    settings: Table


def expand(path: str) -> str:
    home = os.environ.get("OPENCLAW_HOME") or os.path.expanduser("~")
    return os.path.expandvars(home + path[1:] if path.startswith("~") else path)


def state_folder(root: str | None = None) -> str:
    """A workspace inside a state folder belongs to that one, also where the environment names no profile."""
    if root and os.path.isfile(f"{(above := os.path.dirname(root))}/openclaw.json"):
        return above
    profile = os.environ.get("OPENCLAW_PROFILE") or "default"
    default = "~/.openclaw" if profile == "default" else f"~/.openclaw-{profile}"
    return expand(os.environ.get("OPENCLAW_STATE_DIR") or default)


def config_path(root: str | None = None) -> str:
    return os.environ.get("OPENCLAW_CONFIG_PATH") or f"{state_folder(root)}/openclaw.json"


def read_config(root: str | None = None) -> Table:
    path = config_path(root)
    try:
        return dict(_read(path)) if os.path.exists(path) else {}
    except (OSError, ValueError, TypeError, RecursionError) as error:
        raise BadSetting(f"Could not read {path}: {error}", hint="`openclaw config validate` may say more.") from error


def _read(path: str) -> Any:
    def follow_includes(value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        merged: Table = {}
        included = value.get("$include", [])
        for name in [included] if isinstance(included, str) else included:
            merged = patched(merged, _read(os.path.join(os.path.dirname(path), expand(name))))
        return patched(merged, {key: follow_includes(each) for key, each in value.items() if key != "$include"})

    return follow_includes(_parse(read_bytes(path)))


@lru_cache(maxsize=8)
def _parse(data: bytes) -> Any:
    """It is JSON5, but OpenClaw writes plain JSON, which parses hundreds of times faster."""
    try:
        return json.loads(data)
    except ValueError:
        import json5

        return json5.loads(data.decode("utf-8-sig"))


def patched(table: Table, patch: Table) -> Table:
    """As `openclaw config patch` does it: objects merge, and null deletes."""
    result = dict(table)
    for key, value in patch.items():
        if value is None:
            result.pop(key, None)
        else:
            inner = result.get(key)
            result[key] = patched(inner if isinstance(inner, dict) else {}, value) if isinstance(value, dict) else value
    return result


def agents(root: str | None = None) -> list[Agent]:
    """The default agent first. `root` only helps to find the settings."""
    try:
        return _agents_of(read_config(root).get("agents", {}), state_folder(root))
    except (AttributeError, TypeError, KeyError):
        raise BadSetting(
            f"`agents` in {config_path(root)} is not in the form that OpenClaw uses.",
            hint="Name the workspace with -C.",
        ) from None


def agent_at(root: str) -> Agent | None:
    return next((agent for agent in agents(root) if os.path.realpath(agent.workspace) == root), None)


def agent_option() -> tuple[str, ...]:
    """With several agents, OpenClaw's commands may refuse to choose one."""
    with suppress(BadSetting):
        if len(listed := agents()) > 1:
            return "--agent", listed[0].id
    return ()


def _agents_of(section: Table, state: str) -> list[Agent]:
    entries = section.get("entries") or {entry["id"]: entry for entry in section.get("list", [])} or {"main": {}}
    defaults, heir = section.get("defaults", {}), _heir(section, entries)

    def workspace_of(name: str) -> str:
        shared = defaults.get("workspace")
        if name == heir:
            return str(shared or os.environ.get("OPENCLAW_WORKSPACE_DIR") or f"{state}/workspace")
        return f"{shared}/{name.lower()}" if shared else f"{state}/workspace-{name.lower()}"

    first = heir or defaults.get("systemAgent", {}).get("agentId") or "main"
    return [
        Agent(name.lower(), expand(entry.get("workspace") or workspace_of(name)), defaults | entry)
        for name, entry in sorted(entries.items(), key=lambda item: item[0] != first)
    ]


def _heir(section: Table, entries: Table) -> str | None:
    """The agent that has the default workspace: the only one, the one marked so, or the first in an old-style list."""
    if len(entries) == 1:
        return next(iter(entries))
    if section.get("ownership") == "explicit":
        return None
    marked = (name for name, entry in entries.items() if entry.get("default") is True)
    return next(marked, None if "entries" in section else next(iter(entries)))

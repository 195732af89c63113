"""Codex CLI."""

import os
from collections.abc import Collection, Mapping
from typing import Any, Self

from contextguard.hosts.shared.files import folder_from, text_of
from contextguard.hosts.shared.hooks import Moment, Payload, Write
from contextguard.hosts.shared.host import AsModel, Has, Host
from contextguard.hosts.shared.limit import Limit
from contextguard.hosts.shared.settings_hooks import SettingsHooks
from contextguard.hosts.shared.writes import patch

LIMIT_SETTING = "project_doc_max_bytes"
DEFAULT_LIMIT = Limit(32_768, "tail", source=f"Codex's default for {LIMIT_SETTING}", unit="bytes")
TOOLS = (
    "hooks",
    "shell_tool",
    "view_image",
    "multi_agent",
    "goals",
    "apps",
    "plugins",
    "image_generation",
    "sleep_tool",
)


def home() -> str:
    return folder_from("CODEX_HOME", "~/.codex")


def _setting(folder: str, name: str) -> Any:
    if name not in (text := text_of(f"{folder}/config.toml")):
        return None
    import tomllib

    try:
        return tomllib.loads(text).get(name)
    except ValueError:
        return None


class CodexHooks(SettingsHooks):
    events: Mapping[str, Moment] = {
        "SessionStart": "start",
        "UserPromptSubmit": "prompt",
        "PreToolUse": "before",
        "PostToolUse": "after",
        "PreCompact": "compact",
        "Stop": "end",
    }
    tools = "apply_patch|Bash"
    next_step = "Codex runs no hook until you trust it. Start `codex`, type /hooks, and trust ctxguard's."

    def path(self) -> str:
        return f"{home()}/hooks.json"

    def writes(self, arguments: Payload) -> tuple[Write, ...]:
        return patch(str(arguments.get("command") or ""))


class Codex(Host):
    name, title, program = "codex", "Codex", "codex"
    variables = ("CODEX_HOME",)
    project_loaded = ("AGENTS.override.md",)
    project_limits: Mapping[str, Limit] = {"agents.override.md": DEFAULT_LIMIT, "agents.md": DEFAULT_LIMIT}
    hooks = CodexHooks()
    as_model = AsModel(
        (
            *("codex", "exec", "--ephemeral", "--skip-git-repo-check", "-s", "read-only"),
            *(word for tool in TOOLS for word in ("--disable", tool)),
            *("-c", "web_search=disabled", "-c", f"{LIMIT_SETTING}=0", "-"),
        )
    )

    def home(self) -> str:
        return home()

    def workspaces(self) -> list[str]:
        return [home(), *(_setting(home(), "projects") or ())]

    def own_workspace(self, project: str) -> str | None:
        return home() if os.path.isdir(f"{home()}/memories") else None

    def owns(self, root: str) -> bool:
        return root.endswith("/.codex") or super().owns(root)

    def resemblance(self, root: str, has: Has) -> int:
        if has("memories/memory_summary.md"):
            return 3
        is_project = has(".codex") or f'[projects."{root}"]' in text_of(f"{home()}/config.toml")
        return is_project and not has("SOUL.md", "IDENTITY.md")

    def at(self, root: str, known_paths: Collection[str]) -> Self:
        if self.owns(root):
            return self.but(
                main_files=("memories/MEMORY.md",),
                include=("AGENTS.override.md", "memories/*.md"),
                loaded=("agents.md", "agents.override.md", "memories/memory_summary.md"),
            )
        for folder in (f"{root}/.codex", home()):
            if type(size := _setting(folder, LIMIT_SETTING)) is int:
                limit = DEFAULT_LIMIT._replace(chars=size, source=f"{LIMIT_SETTING} in {folder}/config.toml")
                return self.but(limits=dict.fromkeys(self.project_limits, limit))
        return self.but(limits=self.project_limits)


HOST = Codex()

"""Gemini CLI."""

import os
from collections.abc import Collection, Mapping
from typing import Self

from contextguard.hosts.shared import writes
from contextguard.hosts.shared.files import folder_from, imported_by, subfolders, table_of
from contextguard.hosts.shared.hooks import TIMEOUT_SECONDS, Event, Moment, Payload, Reply, Write
from contextguard.hosts.shared.host import AsModel, Host
from contextguard.hosts.shared.settings_hooks import SettingsHooks

NO_TOOLS = '[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 999\n'


def home() -> str:
    return os.path.join(folder_from("GEMINI_CLI_HOME", "~"), ".gemini")


def _slugs() -> dict[str, str]:
    """Each project's name among the private folders."""
    return dict(table_of(f"{home()}/projects.json").get("projects") or {})


class GeminiHooks(SettingsHooks):
    allows_comments = True
    # Not PreCompress, which fires before every request to the model, whether or not anything is compressed.
    events: Mapping[str, Moment] = {
        "SessionStart": "start",
        "BeforeAgent": "prompt",
        "BeforeTool": "before",
        "AfterTool": "after",
        "SessionEnd": "end",
    }
    tools = "write_file|replace|run_shell_command"
    timeout = TIMEOUT_SECONDS * 1000

    def path(self) -> str:
        return f"{home()}/settings.json"

    def writes(self, arguments: Payload) -> tuple[Write, ...]:
        if not (path := arguments.get("file_path")):
            return ()
        if "content" in arguments:
            return (writes.overwrite(path, arguments["content"]),)
        is_every = bool(arguments.get("allow_multiple") or arguments.get("expected_replacements", 1) > 1)
        return (writes.edit(path, [(arguments.get("old_string", ""), arguments.get("new_string", ""), is_every)]),)

    def word(self, event: Event, reply: Reply) -> Payload:
        refusal = {"decision": "deny", "reason": reply.refusal} if reply.refusal else {}
        return refusal | super().word(event, reply._replace(refusal=None))


class Gemini(Host):
    name, title, program = "gemini", "Gemini CLI", "gemini"
    variables = ("GEMINI_CLI_HOME",)
    main_files = ("memory/MEMORY.md", "MEMORY.md")
    hooks = GeminiHooks()
    # The folder is a new one of ours, so it can be trusted. Its empty .env keeps one further up from being read.
    as_model = AsModel(
        ("gemini", "--skip-trust", "--policy", "deny.toml", "-e", "none", "-p", ""),
        files={"deny.toml": NO_TOOLS, ".env": ""},
    )

    def home(self) -> str:
        return home()

    def workspaces(self) -> list[str]:
        return [home(), *subfolders(f"{home()}/tmp"), *_slugs()]

    def workspaces_for(self, project: str) -> list[str]:
        slug = _slugs().get(project)
        return [f"{home()}/tmp/{slug}", home()] if slug else [home()]

    def own_workspace(self, project: str) -> str | None:
        private = self.workspaces_for(project)[0]
        return private if os.path.isdir(f"{private}/memory") else None

    def owns(self, root: str) -> bool:
        above = os.path.dirname(root)
        return above.endswith("/.gemini/tmp") or above == os.path.realpath(f"{home()}/tmp") or super().owns(root)

    def at(self, root: str, known_paths: Collection[str]) -> Self:
        named = self.named_files(root) if self.owns(root) else []
        return self.but(include=(*self.include, *named), loaded=(*self.loaded, *map(str.lower, named)))

    def named_files(self, root: str) -> list[str]:
        names: list[str] = []
        for folder in (home(), f"{root}/.gemini"):
            match table_of(f"{folder}/settings.json"):
                case {"context": {"fileName": str(name)}}:
                    names = [name]
                case {"context": {"fileName": list(several)}}:
                    names = list(map(str, several))
        names = [name for name in names if name and "/" not in name and "*" not in name]
        return [*names, *imported_by(root, names or ["GEMINI.md"])]


HOST = Gemini()

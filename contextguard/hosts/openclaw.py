"""OpenClaw."""

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Self

from contextguard.errors import BadSetting, IntegrationError
from contextguard.hosts.openclaw_config import Agent, agent_at, agent_option, agents, state_folder
from contextguard.hosts.shared.host import AsModel, Has, Host, Job
from contextguard.hosts.shared.limit import Limit

if TYPE_CHECKING:
    from contextguard.hosts.shared.hooks import Hooks

FILE = Limit(20_000, "middle", source="OpenClaw's default", marker_chars=110, minimum_chars=64)
DREAMING = Limit(10_000, "nothing", source="OpenClaw's own dreaming")
# A person's own profile, which is loaded beside USER.md in that person's turns.
PROFILES = "users/"
MARKED = (
    "OpenClaw has marked it untrusted: it was written after an edit from outside, "
    "in a turn that was not the owner's, or after a result from the network"
)


def _answer(output: str) -> str:
    import json

    try:
        return str(json.loads(output[output.find("{") :])["outputs"][0]["text"])
    except (LookupError, TypeError):
        raise ValueError("it gave no text") from None


def _configured(agent: Agent | None, key: str) -> int | None:
    value = agent.settings.get(key) if agent else None
    return int(value) if isinstance(value, int | float) and 1 <= value < 2**53 else None


class OpenClawCron:
    def entry(self, job: Job) -> str:
        from contextguard.hosts.openclaw_cli import cron_entry

        return cron_entry(job)

    def set_jobs(self, keys: Sequence[str], jobs: Sequence[Job], *, dry_run: bool = False) -> int:
        from contextguard.hosts.openclaw_cli import set_cron_jobs

        return set_cron_jobs(keys, jobs, dry_run=dry_run)


class OpenClaw(Host):
    name, title, program = "openclaw", "OpenClaw", "openclaw"
    variables = tuple(f"OPENCLAW_{name}" for name in ("HOME", "PROFILE", "STATE_DIR", "CONFIG_PATH", "WORKSPACE_DIR"))
    main_files = ("MEMORY.md",)
    loaded = ("agents.md", "soul.md", "identity.md", "user.md", PROFILES)
    include = (f"{PROFILES}*/USER.md",)
    limits: Mapping[str, Limit] = {
        "agents.md": FILE._replace(head_share=0.45, tail_share=0.15),
        "soul.md": FILE,
        "identity.md": FILE,
        "user.md": FILE._replace(chars=4_000, source="fixed in OpenClaw"),
        "memory.md": FILE,
    }
    total_chars = 60_000
    works_in_projects = False
    scheduler = OpenClawCron()

    @property
    def hooks(self) -> "Hooks":  # type: ignore[override]
        from contextguard.hosts.openclaw_hooks import OpenClawHooks

        return OpenClawHooks()

    @property
    def as_model(self) -> AsModel:  # type: ignore[override]
        command = ("openclaw", "infer", "model", "run", "--json", *agent_option(), "--prompt")
        return AsModel(command, answer=_answer, prompt_on_stdin=False)

    def home(self) -> str:
        return state_folder()

    def workspaces(self) -> list[str]:
        with suppress(BadSetting):
            return [agent.workspace for agent in agents()]
        return []

    def workspaces_for(self, project: str) -> list[str]:
        return [agents()[0].workspace]

    def owns(self, root: str) -> bool:
        with suppress(BadSetting):
            return "/.openclaw" in root or bool(agent_at(root))
        return False

    def resemblance(self, root: str, has: Has) -> int:
        return has(".openclaw", "SOUL.md", "IDENTITY.md")

    def at(self, root: str, known_paths: Collection[str]) -> Self:
        try:
            agent = agent_at(root)
        except BadSetting:  # OpenClaw does not start with such settings, and they must not stop a backup.
            return self
        limits = dict(self.limits)
        if chars := _configured(agent, "bootstrapMaxChars"):
            for name, limit in self.limits.items():
                if name != "user.md" or chars < limit.chars:
                    limits[name] = limit._replace(chars=chars, source="bootstrapMaxChars in OpenClaw's settings")
        return self.but(limits=limits, total_chars=_configured(agent, "bootstrapTotalMaxChars") or self.total_chars)

    def limits_of(self, texts: Mapping[str, str]) -> dict[str, Limit]:
        """A profile is loaded whole or not at all. What it takes of the total depends on who is talking."""
        shared = {path: text for path, text in texts.items() if not path.startswith(PROFILES)}
        whole = self.limits["user.md"]._replace(head_share=0, tail_share=0)
        return super().limits_of(shared) | dict.fromkeys(texts.keys() - shared.keys(), whole)

    def distrusted(self, root: str, warn: Callable[[str], None] = lambda _: None) -> dict[str, str]:
        from contextguard.hosts.openclaw_trust import records

        try:
            marked = [path for path, record in records(root).items() if not record.is_trusted]
        except IntegrationError as error:
            warn(f"{error}. A file that it has stopped loading would go unseen.")
            return {}
        return {path: MARKED for path in marked if os.path.exists(f"{root}/{path}")}

    def sealed(self, root: str) -> dict[str, str]:
        from contextguard.hosts.openclaw_trust import records
        from contextguard.tracking import log_date

        trusted = {path: record.digest for path, record in records(root).items() if record.is_trusted}
        return {path: digest for path, digest in trusted.items() if self.loads(path) or log_date(path)}

    def carries_writes(self, root: str) -> bool:
        from contextguard.hosts.openclaw_hooks import has_plugin

        with suppress(BadSetting):
            return has_plugin(root)
        return False

    def ask_agent(self, root: str, texts: Mapping[str, tuple[str, str]]) -> None:
        from contextguard.hosts.openclaw_turn import ask_agent

        ask_agent(root, texts)

    def memory_cap(self, root: str, paths: Collection[str], memory: str) -> Limit | None:
        from contextguard.tracking import is_generated

        dreams = any(map(is_generated, paths)) or os.path.isdir(f"{root}/memory/.dreams")
        return DREAMING if dreams or "<!-- openclaw-memory-" in memory else None


HOST = OpenClaw()

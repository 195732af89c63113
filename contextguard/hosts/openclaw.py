"""OpenClaw."""

import os
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress

from contextguard.errors import BadSetting, WorkspaceNotFound
from contextguard.hosts.openclaw_config import openclaw_state_folder, openclaw_workspaces
from contextguard.hosts.shared.hooks import Event, Hooks, Installer, Moment, Payload
from contextguard.hosts.shared.host import AsModel, Has, Host, Job
from contextguard.hosts.shared.limit import Limit

FILE = Limit(20_000, "middle", source="OpenClaw's default", marker_chars=110, minimum_chars=64)
DREAMING = Limit(10_000, "nothing", source="OpenClaw's own dreaming")
# It runs its memory flush in such a conversation, which the agent never gets to see.
HIDDEN_CONVERSATION = "internal-session-effects:"
MOMENTS: dict[str, Moment] = {"agent:bootstrap": "prompt", "session:compact:before": "compact"}


def _answer(output: str) -> str:
    import json

    try:
        return str(json.loads(output[output.find("{") :])["outputs"][0]["text"])
    except (LookupError, TypeError):
        raise ValueError("it gave no text") from None


class OpenClawHooks(Hooks):
    flushes_before_compaction = True

    def parse(self, payload: Payload) -> Event | None:
        """The payload is OpenClaw's own event, cut down by the handler."""
        moment = MOMENTS.get(f"{payload.get('type')}:{payload.get('action')}", "end")
        key, context = str(payload.get("sessionKey") or "agent:main:main"), payload.get("context") or {}
        agent, _, conversation = key.removeprefix("agent:").partition(":")
        if not (root := context.get("workspaceDir") or openclaw_workspaces().get(agent)):
            raise WorkspaceNotFound(f"OpenClaw's config has no agent named {agent!r}")
        # The note quotes memory, which OpenClaw keeps out of group chats.
        is_private = conversation == "main" or bool(context.get("loadsMemory"))
        is_heard = is_private and moment == "prompt" and not conversation.startswith(HIDDEN_CONVERSATION)
        return Event(moment, payload, cwd=root, session=key, is_heard=is_heard)

    def install(self, installer: Installer) -> str | None:
        from contextguard.hosts import openclaw_setup

        return openclaw_setup.install(installer)

    def uninstall(self, installer: Installer) -> str | None:
        from contextguard.hosts import openclaw_setup

        return openclaw_setup.uninstall(installer)

    def is_installed(self) -> bool:
        return os.path.exists(f"{openclaw_state_folder()}/hooks/ctxguard/handler.js")


class OpenClawCron:
    def entry(self, job: Job) -> str:
        from contextguard.hosts.openclaw_cli import cron_entry

        return cron_entry(job)

    def set_jobs(self, keys: Sequence[str], jobs: Sequence[Job], *, dry_run: bool = False) -> int:
        from contextguard.hosts.openclaw_cli import set_cron_jobs

        return set_cron_jobs(keys, jobs, dry_run=dry_run)


class OpenClaw(Host):
    name, title, program = "openclaw", "OpenClaw", "openclaw"
    main_files = ("MEMORY.md",)
    loaded = ("agents.md", "soul.md", "identity.md", "user.md")
    include = ()
    limits: Mapping[str, Limit] = {
        "agents.md": FILE._replace(head_share=0.45, tail_share=0.15),
        "soul.md": FILE,
        "identity.md": FILE,
        "user.md": FILE._replace(chars=4_000, source="fixed in OpenClaw"),
        "memory.md": FILE,
    }
    total_chars = 60_000
    works_in_projects = False
    hooks = OpenClawHooks()
    scheduler = OpenClawCron()
    as_model = AsModel(
        ("openclaw", "infer", "model", "run", "--json", "--prompt"), answer=_answer, prompt_on_stdin=False
    )

    def home(self) -> str:
        return openclaw_state_folder()

    def workspaces(self) -> list[str]:
        with suppress(BadSetting):
            return list(openclaw_workspaces().values())
        return []

    def workspaces_for(self, project: str) -> list[str]:
        workspaces = openclaw_workspaces()
        return [workspaces.get("main") or next(iter(workspaces.values()))]

    def owns(self, root: str) -> bool:
        return "/.openclaw" in root

    def resemblance(self, root: str, has: Has) -> int:
        return has(".openclaw", "SOUL.md", "IDENTITY.md")

    def memory_cap(self, root: str, paths: Collection[str], memory: str) -> Limit | None:
        from contextguard.tracking import is_generated

        dreams = any(map(is_generated, paths)) or os.path.isdir(f"{root}/memory/.dreams")
        return DREAMING if dreams or "<!-- openclaw-memory-" in memory else None


HOST = OpenClaw()

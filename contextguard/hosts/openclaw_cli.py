"""Calling OpenClaw's own command line."""

import json
import re
import shlex
import shutil
from collections.abc import Sequence
from typing import Any

from contextguard.errors import IntegrationError
from contextguard.hosts.openclaw_config import agent_option
from contextguard.hosts.shared.host import Job
from contextguard.hosts.shared.tools import complaint, run_tool


def is_installed() -> bool:
    return bool(shutil.which("openclaw"))


def openclaw(*arguments: str, data: bytes = b"", seconds: float = 120) -> Any:
    """Run a subcommand. With `--json`, returns its document."""
    if not is_installed():
        hint = "Use `--scheduler cron`." if arguments[0] == "cron" else None
        raise IntegrationError("`openclaw` is not on the PATH. Nothing was changed.", hint=hint)
    done = run_tool(["openclaw", *arguments], data, seconds)
    if done.returncode:
        hint = "Is its gateway running? Try `openclaw gateway status`." if arguments[0] != "config" else None
        raise IntegrationError(f"`openclaw {' '.join(arguments[:2])}` failed: {complaint(done)}", hint=hint)
    output = done.stdout.decode(errors="replace")
    if "--json" not in arguments:
        return output
    start = re.search(r"^\{", output, re.MULTILINE)  # Warnings may come first.
    try:
        return json.JSONDecoder().raw_decode(output, start.start() if start else 0)[0]
    except ValueError:
        raise IntegrationError(f"`openclaw {' '.join(arguments[:2])}` did not answer with JSON.") from None


def cron_entry(job: Job) -> str:
    return shlex.join(["openclaw", *_cron_call(job)])


def set_cron_jobs(keys: Sequence[str], jobs: Sequence[Job], *, dry_run: bool) -> int:
    found = [job for job in openclaw("cron", "list", "--all", "--json")["jobs"] if job.get("declarationKey") in keys]
    if not dry_run:
        for job in jobs:
            openclaw(*_cron_call(job))
        for old in found:
            if all(job.key != old["declarationKey"] for job in jobs):
                openclaw("cron", "rm", old["id"], "--json")
    return len(found)


def _cron_call(job: Job) -> list[str]:
    timing = ("--every", f"{job.interval_hours}h") if job.interval_hours else ("--cron", job.times)
    return [
        *("cron", "add", "--name", job.name, "--declaration-key", job.key, *timing, *agent_option()),
        *("--command-argv", json.dumps(job.command)),
        *(word for variable, value in job.environment.items() for word in ("--command-env", f"{variable}={value}")),
        # Not the workspace: the job must still start when that folder is gone.
        *("--command-cwd", "/", "--no-deliver", "--timeout-seconds", "600", "--json"),
    ]

"""Installing and removing the backup schedule of a workspace."""

import json
import os
import shlex
from typing import Literal, NamedTuple

from contextguard.history.records import utc_now
from contextguard.integrations import cron
from contextguard.integrations.launcher import carried_environment, own_command
from contextguard.integrations.openclaw_cli import openclaw
from contextguard.status import SCHEDULE_NOTE
from contextguard.store.codec import digest_of
from contextguard.workspace import Workspace

Scheduler = Literal["cron", "openclaw"]
EVERY = {1: "0 * * * *", 6: "0 */6 * * *", 12: "0 */12 * * *", 24: "0 0 * * *"}
# After OpenClaw's own dreaming, which starts at 03:00.
NIGHTLY = "30 3 * * *"


class Schedule(NamedTuple):
    scheduler: Scheduler = "cron"
    interval_hours: int = 6
    keep: int = 30
    notify: str | None = None
    dream: bool = False
    host: str | None = None


class Installed(NamedTuple):
    schedule: Schedule
    # Crontab lines, or the `openclaw` commands.
    entries: tuple[str, ...]
    first_snapshot: str | None


def _marker(workspace: Workspace) -> str:
    return f"ctxguard:{digest_of(os.fsencode(workspace.root))[:12]}"


def install(workspace: Workspace, schedule: Schedule, *, dry_run: bool = False) -> Installed:
    """Replaces the workspace's earlier schedule, and takes the first snapshot at once."""
    repository, marker = workspace.repository, _marker(workspace)
    repository.require_memory()
    command = [*own_command(), "-C", workspace.root, *(["--host", schedule.host] if schedule.host else [])]
    command += ["auto-backup", "--run", "--keep", str(schedule.keep)]
    command += [f"--notify={schedule.notify}"] if schedule.notify else []
    jobs = [(marker, command), *([(f"{marker}:dream", [*command, "--dream"])] if schedule.dream else [])]
    if schedule.scheduler == "cron":
        environment = carried_environment() | (_path_for(schedule.notify) if schedule.notify else {})
        times = (EVERY[schedule.interval_hours], NIGHTLY)
        entries = [
            cron.cron_line(time, environment, words, key) for time, (key, words) in zip(times, jobs, strict=False)
        ]
        if not dry_run:
            cron.set_entries(marker, entries)
    else:
        timings = (["--every", f"{schedule.interval_hours}h"], ["--cron", NIGHTLY])
        calls = [_openclaw_job(key, timing, words) for timing, (key, words) in zip(timings, jobs, strict=False)]
        entries = [shlex.join(["openclaw", *call]) for call in calls]
        for call in () if dry_run else calls:
            openclaw(*call)
    if dry_run:
        return Installed(schedule, tuple(entries), None)
    earlier = repository.store.local.read(SCHEDULE_NOTE)
    if earlier.get("scheduler", schedule.scheduler) != schedule.scheduler:
        _remove_entries(earlier["scheduler"], marker, dry_run=False)
    elif schedule.scheduler == "openclaw" and earlier.get("dream") and not schedule.dream:
        _remove_openclaw_jobs({f"{marker}:dream"}, dry_run=False)
    saved = workspace.snapshot(reason="scheduled")
    with repository.locked():
        note = {"scheduler": schedule.scheduler, "interval_hours": schedule.interval_hours, "dream": schedule.dream}
        repository.store.local.write(SCHEDULE_NOTE, note | {"installed": utc_now()})
    return Installed(schedule, tuple(entries), saved.id)


def _path_for(notify: str) -> dict[str, str]:
    """Cron's PATH is short, so add the folders of the programs that the notify command names."""
    import re
    import shutil

    usual = ["/usr/local/bin", "/usr/bin", "/bin"]
    found = filter(None, (shutil.which(word) for word in re.findall(r"[\w.+-]+", notify)))
    extra = [
        folder
        for folder in dict.fromkeys(os.path.dirname(os.path.abspath(path)) for path in found)
        if folder not in usual
    ]
    return {"PATH": ":".join(extra + usual)} if extra else {}


def _openclaw_job(key: str, timing: list[str], command: list[str]) -> list[str]:
    variables = [f"{name}={value}" for name, value in carried_environment().items()]
    name = "ctxguard-dream" if key.endswith(":dream") else "ctxguard-backup"
    return [
        *("cron", "add", "--name", name, "--declaration-key", key, *timing),
        *("--command-argv", json.dumps(command), *(word for each in variables for word in ("--command-env", each))),
        # Not the workspace: the job must still start when that folder is gone.
        *("--command-cwd", "/", "--no-deliver", "--timeout-seconds", "600", "--json"),
    ]


def _remove_openclaw_jobs(keys: set[str], *, dry_run: bool) -> int:
    jobs = [job for job in openclaw("cron", "list", "--all", "--json")["jobs"] if job.get("declarationKey") in keys]
    for job in () if dry_run else jobs:
        openclaw("cron", "rm", job["id"], "--json")
    return len(jobs)


def _remove_entries(scheduler: str, marker: str, *, dry_run: bool) -> int:
    if scheduler == "cron":
        return cron.set_entries(marker, [], dry_run=dry_run)
    return _remove_openclaw_jobs({marker, f"{marker}:dream"}, dry_run=dry_run)


def remove(workspace: Workspace, scheduler: Scheduler | None = None, *, dry_run: bool = False) -> int:
    """Returns how many entries there were. The snapshots stay."""
    local = workspace.repository.store.local
    count = _remove_entries(
        scheduler or local.read(SCHEDULE_NOTE).get("scheduler", "cron"), _marker(workspace), dry_run=dry_run
    )
    if not dry_run:
        local.remove(SCHEDULE_NOTE)
    return count

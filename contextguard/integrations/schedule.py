"""Installing and removing backup schedules: one workspace's own, or the one for the whole machine."""

import os
import re
import shlex
import shutil
from contextlib import suppress
from typing import Any, NamedTuple

from contextguard.config import user_config
from contextguard.errors import BadInput, IntegrationError
from contextguard.history.records import utc_now
from contextguard.hosts import HOSTS
from contextguard.hosts.shared.host import Job, Scheduler
from contextguard.integrations import cron
from contextguard.integrations.launcher import carried_environment, own_command
from contextguard.store.codec import digest_of
from contextguard.store.store import SCHEDULE_NOTE
from contextguard.workspace import Workspace, repository_behind

EVERY = {1: "0 * * * *", 6: "0 */6 * * *", 12: "0 */12 * * *", 24: "0 0 * * *"}
# After the consolidation that hosts run themselves, at 03:00.
DREAM_HOUR, DREAM_MINUTE = 3, 30
# Cron skips what falls due while the machine sleeps. These times meet none of the others.
OFTEN = "7,22,37,52 * * * *"
USUAL_PATH = ("/usr/local/bin", "/usr/bin", "/bin")
MACHINE_KEY = "ctxguard:all"
# What a workspace's note says while the machine's schedule covers it.
MACHINE_SCHEDULE: dict[str, Any] = {"scheduler": "cron", "interval_hours": 0.25, "keep": 200, "shared": True}


class Schedule(NamedTuple):
    scheduler: str
    interval_hours: int
    keep: int
    notify: str | None = None
    dream: bool = False
    host: str | None = None


class Installed(NamedTuple):
    schedule: Schedule
    # Crontab lines, or a host's commands.
    entries: tuple[str, ...]
    # The line that makes up for runs missed in sleep.
    catch_up: str | None
    first_snapshot: str | None


def scheduler_named(name: str) -> Scheduler:
    if name == "cron":
        return cron
    if name in HOSTS and (own := HOSTS[name].scheduler):
        return own
    names = ["cron", *(host.name for host in HOSTS.values() if host.scheduler)]
    raise BadInput(f"There is no scheduler named {name!r}.", hint=f"Choose one of {', '.join(names)}.")


def install(workspace: Workspace, schedule: Schedule, *, dry_run: bool = False) -> Installed:
    """Replaces the workspace's earlier schedule, and takes the first snapshot at once."""
    repository, keys, jobs = repository_behind(workspace), _keys(workspace), _jobs(workspace, schedule)
    repository.require_memory()
    scheduler = scheduler_named(schedule.scheduler)
    entries = {job.key: scheduler.entry(job) for job in jobs}
    catch_up = entries.pop(keys[-1], None)
    installed = Installed(schedule, tuple(entries.values()), catch_up, None)
    if dry_run:
        return installed
    earlier = schedule_of(workspace).get("scheduler")
    # A scheduler that cannot be reached fails here, before anything is written.
    scheduler.set_jobs(keys, jobs, dry_run=True)
    saved = workspace.snapshot(reason="scheduled")
    scheduler.set_jobs(keys, jobs)
    note_schedule(workspace, {key: getattr(schedule, key) for key in ("scheduler", "interval_hours", "keep", "dream")})
    if earlier and earlier != schedule.scheduler:
        try:
            scheduler_named(earlier).set_jobs(keys, [])
        except IntegrationError as error:
            way_out = f"`ctxguard auto-backup --remove --scheduler {earlier}` removes it."
            repository.notify(f"The earlier {earlier} schedule is still there: {error} {way_out}")
    return installed._replace(first_snapshot=saved.id)


def remove(workspace: Workspace, scheduler: str | None = None, *, dry_run: bool = False) -> int:
    """Returns how many backup and dream entries there were. The snapshots stay."""
    note, keys = schedule_of(workspace), _keys(workspace)
    installed = note.get("scheduler") or "cron"
    jobs = scheduler_named(scheduler or installed)
    count = jobs.set_jobs(keys[:-1], [], dry_run=dry_run)
    if jobs is cron:
        cron.set_jobs(keys[-1:], [], dry_run=dry_run)
    if note.get("shared"):
        repository_behind(workspace).notify(
            "The schedule for the whole machine covers it. `ctxguard setup --remove` ends that."
        )
    elif not dry_run and scheduler in (None, installed):
        note_schedule(workspace, None)
    return count


def schedule_of(workspace: Workspace) -> dict[str, Any]:
    store = repository_behind(workspace).store
    return store.local.read(SCHEDULE_NOTE) or store.mirror.lasting.read(SCHEDULE_NOTE)


def note_schedule(workspace: Workspace, note: dict[str, Any] | None) -> None:
    """Tell the workspace which schedule covers it, for `status` and retention."""
    repository = repository_behind(workspace)
    store = repository.store
    if note is None:
        store.local.remove(SCHEDULE_NOTE)
        with suppress(OSError):
            store.mirror.lasting.remove(SCHEDULE_NOTE)
        return
    with repository.locked():
        store.local.write(SCHEDULE_NOTE, note | {"installed": utc_now()})
        # Without the time, or a new store, which knows of no run yet, would take the schedule to be overdue.
        with suppress(OSError):
            store.mirror.lasting.write(SCHEDULE_NOTE, note)


def machine_job(notify: str | None, dream: bool) -> Job:
    """It runs so often that it needs no catching up."""
    # Cron's environment does not say where the hosts' folders were moved to.
    moved = {name: os.environ[name] for host in HOSTS.values() for name in host.variables if os.environ.get(name)}
    job = _backup_job([], ["--all", *(["--dream"] if dream else [])], notify, dream)
    return job._replace(key=MACHINE_KEY, environment=job.environment | moved)


def _keys(workspace: Workspace) -> tuple[str, str, str]:
    """What marks a workspace's backup job, its dream job and its catch-up job."""
    name = digest_of(os.fsencode(workspace.root))[:12]
    return f"ctxguard:{name}", f"ctxguard:{name}:dream", f"ctxguard-catch-up:{name}"


def _backup_job(before: list[str], after: list[str], notify: str | None, dream: bool) -> Job:
    command = [*own_command(), *before, "auto-backup", "--run", *after]
    if notify:
        command.append(f"--notify={_anchored(notify)}")
    programs = [notify or ""]
    if dream and (model := user_config().dream):
        # Most agents are scripts that Node runs.
        programs += ["node", *((name in HOSTS and HOSTS[name].program) or name for name in model.values())]
    return Job("ctxguard-backup", "", command, carried_environment() | _path_to(" ".join(programs)), OFTEN, None)


def _jobs(workspace: Workspace, schedule: Schedule) -> list[Job]:
    options = ["-C", workspace.root, *(["--host", schedule.host] if schedule.host else [])]
    job = _backup_job(options, ["--keep", str(schedule.keep)], schedule.notify, schedule.dream)
    hours = schedule.interval_hours
    backup_key, dream_key, catch_up_key = _keys(workspace)
    jobs = [job._replace(key=backup_key, times=EVERY[hours], interval_hours=hours)]
    if schedule.dream:
        job = job._replace(command=[*job.command, "--dream"])
        jobs.append(job._replace(name="ctxguard-dream", key=dream_key, times=f"{DREAM_MINUTE} {DREAM_HOUR} * * *"))
    if schedule.scheduler == "cron" and (schedule.dream or hours > 1):
        jobs.append(job._replace(key=catch_up_key, command=[*job.command, "--missed"]))
    return jobs


def _anchored(notify: str) -> str:
    """A scheduler starts in another folder, where `./alert.sh` would not be found."""
    program, space, rest = notify.strip().partition(" ")
    is_relative = "/" in program and not os.path.isabs(program) and os.path.isfile(program)
    return shlex.quote(os.path.abspath(program)) + space + rest if is_relative else notify


def _path_to(command: str) -> dict[str, str]:
    """A scheduler's PATH is short, so add the folders of the programs that a command names."""
    programs = filter(None, map(shutil.which, re.findall(r"[\w.+-]+", command)))
    folders = dict.fromkeys(os.path.dirname(os.path.abspath(program)) for program in programs)
    extra = [folder for folder in folders if folder not in USUAL_PATH]
    return {"PATH": ":".join([*extra, *USUAL_PATH])} if extra else {}

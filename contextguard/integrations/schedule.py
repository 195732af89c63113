"""Installing and removing the backup schedule of a workspace."""

import os
import re
import shlex
import shutil
from contextlib import suppress
from typing import NamedTuple

from contextguard.errors import BadInput, IntegrationError
from contextguard.history.records import utc_now
from contextguard.hosts import HOSTS
from contextguard.hosts.shared.host import Job, Scheduler
from contextguard.integrations import cron
from contextguard.integrations.launcher import carried_environment, own_command
from contextguard.store.codec import digest_of
from contextguard.store.store import SCHEDULE_NOTE
from contextguard.workspace import Workspace

EVERY = {1: "0 * * * *", 6: "0 */6 * * *", 12: "0 */12 * * *", 24: "0 0 * * *"}
# After the consolidation that hosts run themselves, at 03:00.
NIGHTLY = "30 3 * * *"
USUAL_PATH = ("/usr/local/bin", "/usr/bin", "/bin")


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
    repository, keys, jobs = workspace.repository, _keys(workspace), _jobs(workspace, schedule)
    repository.require_memory()
    scheduler = scheduler_named(schedule.scheduler)
    entries = tuple(map(scheduler.entry, jobs))
    if dry_run:
        return Installed(schedule, entries, None)
    earlier = _installed_scheduler(workspace)
    # A scheduler that cannot be reached fails here, before anything is written.
    scheduler.set_jobs(keys, jobs, dry_run=True)
    saved = workspace.snapshot(reason="scheduled")
    scheduler.set_jobs(keys, jobs)
    note = {key: getattr(schedule, key) for key in ("scheduler", "interval_hours", "keep", "dream")}
    with repository.locked():
        repository.store.local.write(SCHEDULE_NOTE, note | {"installed": utc_now()})
        # Without the time, or a new store, which knows of no run yet, would take the schedule to be overdue.
        with suppress(OSError):
            repository.store.mirror.lasting.write(SCHEDULE_NOTE, note)
    if earlier and earlier != schedule.scheduler:
        try:
            scheduler_named(earlier).set_jobs(keys, [])
        except IntegrationError as error:
            way_out = f"`ctxguard auto-backup --remove --scheduler {earlier}` removes it."
            repository.notify(f"The earlier {earlier} schedule is still there: {error} {way_out}")
    return Installed(schedule, entries, saved.id)


def remove(workspace: Workspace, scheduler: str | None = None, *, dry_run: bool = False) -> int:
    """Returns how many entries there were. The snapshots stay."""
    store, installed = workspace.repository.store, _installed_scheduler(workspace) or "cron"
    count = scheduler_named(scheduler or installed).set_jobs(_keys(workspace), [], dry_run=dry_run)
    if not dry_run and scheduler in (None, installed):
        store.local.remove(SCHEDULE_NOTE)
        with suppress(OSError):
            store.mirror.lasting.remove(SCHEDULE_NOTE)
    return count


def _installed_scheduler(workspace: Workspace) -> str | None:
    store = workspace.repository.store
    return (store.local.read(SCHEDULE_NOTE) or store.mirror.lasting.read(SCHEDULE_NOTE)).get("scheduler")


def _keys(workspace: Workspace) -> tuple[str, str]:
    """What marks a workspace's backup job, and its dream job."""
    key = f"ctxguard:{digest_of(os.fsencode(workspace.root))[:12]}"
    return key, f"{key}:dream"


def _jobs(workspace: Workspace, schedule: Schedule) -> list[Job]:
    command = [*own_command(), "-C", workspace.root, *(["--host", schedule.host] if schedule.host else [])]
    command += ["auto-backup", "--run", "--keep", str(schedule.keep)]
    environment = carried_environment()
    if schedule.notify:
        command.append(f"--notify={_anchored(schedule.notify)}")
        environment |= _path_for(schedule.notify)
    backup_key, dream_key = _keys(workspace)
    backup = Job(
        "ctxguard-backup", backup_key, command, environment, EVERY[schedule.interval_hours], schedule.interval_hours
    )
    dream = Job("ctxguard-dream", dream_key, [*command, "--dream"], environment, NIGHTLY, None)
    return [backup, dream] if schedule.dream else [backup]


def _anchored(notify: str) -> str:
    """A scheduler starts in another folder, where `./alert.sh` would not be found."""
    program, space, rest = notify.strip().partition(" ")
    is_relative = "/" in program and not os.path.isabs(program) and os.path.isfile(program)
    return shlex.quote(os.path.abspath(program)) + space + rest if is_relative else notify


def _path_for(notify: str) -> dict[str, str]:
    """A scheduler's PATH is short, so add the folders of the programs that the notify command names."""
    programs = filter(None, map(shutil.which, re.findall(r"[\w.+-]+", notify)))
    folders = dict.fromkeys(os.path.dirname(os.path.abspath(program)) for program in programs)
    extra = [folder for folder in folders if folder not in USUAL_PATH]
    return {"PATH": ":".join([*extra, *USUAL_PATH])} if extra else {}

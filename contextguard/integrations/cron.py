"""The user's crontab. python-crontab builds our lines, but never sees the others, which it would rewrite."""

import os
import shlex
import shutil
from collections.abc import Sequence

from contextguard.errors import BadInput, IntegrationError
from contextguard.hosts import HOSTS
from contextguard.hosts.shared.host import Job
from contextguard.hosts.shared.tools import complaint, run_tool

# Debian's cron refuses a command of about 1,000 bytes.
LONGEST_COMMAND = 990


def _quote(word: str) -> str:
    # Cron reads a backslash together with the next character, so a pair of quotes keeps the two apart.
    return shlex.quote(word).replace("\\", "\\''")


def entry(job: Job) -> str:
    import crontab

    schedule, environment, command = job.times, job.environment, job.command
    text = " ".join([*(f"{name}={_quote(value)}" for name, value in environment.items()), *map(_quote, command)])
    if "\n" in text or "\r" in text:
        raise BadInput("A crontab cannot hold a path or command with a line break. Nothing was installed.")
    crontab.SPECIALS_CONVERSION = False  # Not every cron knows `@hourly`.
    item = crontab.CronTab(tab="").new(command=text, comment=job.key)
    item.setall(schedule)
    line = str(item.render())
    if len(os.fsencode(line)) - len(schedule) > LONGEST_COMMAND:
        raise BadInput("The command is too long for cron. Nothing was installed.", hint="Put --notify in a script.")
    return line


def is_available() -> bool:
    return bool(shutil.which("crontab"))


def _read_table() -> bytes:
    if not is_available():
        others = " or ".join(f"`--scheduler {name}`" for name, host in HOSTS.items() if host.scheduler)
        raise IntegrationError(
            "This machine has no `crontab` program. Nothing was changed.",
            hint=f"Install cron, use {others}, keep `ctxguard watch` running, "
            "or have any other timer call `ctxguard auto-backup --run`.",
        )
    done = run_tool(["crontab", "-l"])
    if done.returncode == 0:
        return done.stdout
    if b"no crontab for" in done.stderr.lower() or (b"can't open" in done.stderr and b"No such file" in done.stderr):
        return b""
    # Taking a failure for an empty table would wipe the user's other jobs.
    raise IntegrationError(
        f"`crontab -l` failed: {complaint(done)}. The crontab was not changed.", hint="Run `crontab -l` to see why."
    )


def set_jobs(keys: Sequence[str], jobs: Sequence[Job], *, dry_run: bool = False) -> int:
    table, lines = _read_table(), list(map(entry, jobs))
    rows = table.split(b"\n")
    if not rows[-1]:
        rows.pop()
    endings = tuple(f"# {key}".encode() for key in keys)
    ours = [at for at, row in enumerate(rows) if row.rstrip().endswith(endings)]
    kept = [row for at, row in enumerate(rows) if at not in ours]
    place = ours[0] if ours else len(kept)
    new = b"".join(row + b"\n" for row in (*kept[:place], *map(os.fsencode, lines), *kept[place:]))
    if (ours or lines) and new != table and not dry_run and (done := run_tool(["crontab", "-"], new)).returncode:
        raise IntegrationError(f"`crontab` refused the new table: {complaint(done)}")
    return len(ours)

"""Debian's cron, in a mount namespace where the machine's own tables are out of sight."""

import os
import subprocess

from tests.always_on.real.support import program_named_by
from tests.always_on.scene import MEMORY, PORT, lose, program, wait_until
from tests.folder import Folder

CRON, pytestmark = program_named_by("CTXGUARD_TEST_CRON", "Debian's cron daemon, and run as root")

# The system tables are covered too, so that none of their jobs fires.
PRIVATE_CRON = """
set -e
mount -t tmpfs none /run
mount -t tmpfs none /var/spool/cron
mkdir -m 1730 /var/spool/cron/crontabs
chgrp crontab /var/spool/cron/crontabs
mount -t tmpfs none /etc/cron.d
mount --bind /dev/null /etc/crontab
echo ready
read start
exec "$0" -f
"""
OTHER_JOB = b'MAILTO=""\n0 0 1 1 *   echo "a #b" x%y\n'


def test_cron_fires_the_installed_line(tmp_path, home, inbox):
    folder = Folder(tmp_path / 'it\'s 100% #1 \\ \\% "é"')
    folder.write("MEMORY.md", MEMORY)

    def crontab(argument, table=None):
        return subprocess.run(["crontab", argument], input=table, stdout=subprocess.PIPE, check=True).stdout

    command = ["unshare", "--mount", "--propagation", "private", "sh", "-c", PRIVATE_CRON, CRON]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as daemon:
        try:
            assert daemon.stdout.readline() == b"ready\n"
            assert os.readlink(f"/proc/{daemon.pid}/ns/mnt") != os.readlink("/proc/self/ns/mnt")
            program(home / "bin/crontab", f'exec nsenter --mount --target {daemon.pid} /usr/bin/crontab "$@"')
            assert folder.json("auto-backup", "--remove")["removed"] == 0
            crontab("-", OTHER_JOB)
            (line,) = folder.json("auto-backup", "--interval", "1h", "--notify", inbox.command)["entries"]
            assert crontab("-l") == OTHER_JOB + line.encode() + b"\n"

            lose(folder, PORT)
            # Only the minute is changed, so as not to wait for the full hour.
            crontab("-", crontab("-l").replace(b"\n0 * * * * ", b"\n* * * * * "))
            # Cron starts only now: it misses a table that changes within the second in which it was read.
            os.write(daemon.stdin.fileno(), b"start\n")
            wait_until(lambda: folder.workspace.status().backup.last_good_run, 150)
            assert ["6391" in report["findings"][0]["text"] for report in inbox.reports] == [True]

            folder.run("auto-backup", "--remove")
            assert crontab("-l") == OTHER_JOB
        finally:
            daemon.terminate()

"""Memory to lose, and stand-ins for the programs that ctxguard calls."""

import json
import re
import shlex
import subprocess
import sys
import time

PORT = "- The staging Redis listens on port 6391.\n"
ALLERGY = "- Mina is allergic to penicillin.\n"
RENEWAL = "- The domain renewal is due on 2031-03-14.\n"
MEMORY = "# Memory\n\n" + PORT + ALLERGY + RENEWAL


def lose(folder, fact, path="MEMORY.md"):
    assert fact in folder.read(path)
    folder.write(path, folder.read(path).replace(fact, ""))


def git(folder, *arguments):
    subprocess.run(
        ["git", "-c", "user.name=t", "-c", "user.email=t@example.org", "-C", folder.root, *arguments], check=True
    )


def commit(folder):
    for arguments in (["init", "-q"], ["add", "-A"], ["commit", "-q", "--allow-empty", "-m", "Change"]):
        git(folder, *arguments)


def program(path, script):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return path


def tree(root):
    """Every file's bytes, and None for every folder."""
    return {str(path.relative_to(root)): path.read_bytes() if path.is_file() else None for path in root.rglob("*")}


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still not so after {seconds} seconds"
        time.sleep(0.05)
    return result


class Crontab:
    """A `crontab` program that keeps its table in a file."""

    def __init__(self, home):
        self.file, self._program = home / "crontab.txt", home / "bin/crontab"
        self.lists_with('[ -f "$table" ] && cat "$table" || { echo "no crontab for tester" >&2; exit 1; }')

    def lists_with(self, listing, writing='cat > "$table"'):
        table = shlex.quote(str(self.file))
        program(self._program, f'table={table}\nif [ "$1" = -l ]; then {listing}; else {writing}; fi')

    @property
    def ours(self):
        return [line for line in self.file.read_text(errors="surrogateescape").split("\n") if "# ctxguard:" in line]

    def fire(self, number=0):
        """Run one of our lines as Debian's cron does, but with no environment at all."""
        command = self.ours[number].split(" ", 5)[5]
        assert "%" not in re.sub(r"\\.", "", command), "cron would cut the command here"
        command = re.sub(r"\\(.)", lambda escape: escape[1] if escape[1] in "%\\" else escape[0], command)
        return subprocess.run(["/bin/sh", "-c", command], cwd="/", env={}, capture_output=True, text=True)


class Inbox:
    """A notify command that keeps what it is sent."""

    def __init__(self, home):
        self.file = home / "inbox.jsonl"
        self.command = f"cat >> {shlex.quote(str(self.file))}"

    @property
    def reports(self):
        return list(map(json.loads, self.file.read_text().splitlines())) if self.file.exists() else []


FAKE_OPENCLAW = """
import json, pathlib, sys

jobs_file = pathlib.Path.home() / "jobs.json"
jobs = json.loads(jobs_file.read_text()) if jobs_file.exists() else {}
match sys.argv[1:]:
    case ["cron", "add", *options]:
        jobs[options[options.index("--declaration-key") + 1]] = options
    case ["cron", "rm", job, "--json"]:
        del jobs[job]
jobs_file.write_text(json.dumps(jobs))
print("A warning comes first")
print(json.dumps({"jobs": [{"id": key, "declarationKey": key} for key in jobs]}))
"""


class FakeOpenClaw:
    """The few subcommands of `openclaw` that ctxguard calls."""

    def __init__(self, home):
        self._jobs = home / "jobs.json"
        self.program = program(home / "bin/openclaw", f'exec {shlex.join([sys.executable, "-c", FAKE_OPENCLAW])} "$@"')

    @property
    def jobs(self):
        """The options of each job."""
        return list(json.loads(self._jobs.read_text()).values())

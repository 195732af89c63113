"""`setup`, the schedule for the whole machine, and `status --all`."""

import json
import shutil
import subprocess
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from contextguard.config import user_config
from contextguard.hosts import HOSTS
from contextguard.hosts.claude_code import memory_folder
from contextguard.hosts.shared.hooks import shell_line
from contextguard.integrations.backup import run_backup, run_for_machine, run_missed
from tests.always_on.scene import MEMORY, PORT, commit, lose, program, tree
from tests.folder import Folder
from tests.terminal import on_terminal

OTHERS = b"MAILTO=me@example.com\n0 0 * * *   echo 'a #b'\n"
SETTINGS = {
    ".claude/settings.json": b'\xef\xbb\xbf{\r\n\t"model": "opus"\r\n}',
    ".gemini/settings.json": b'{"hooks":{"BeforeTool":[{"hooks":[{"type":"command","command":"lint"}]}]}}',
    ".codex/config.toml": b'model = "gpt-5.5"  # mine\n',
}


@pytest.fixture
def machine(home, folder, crontab, monkeypatch):
    """Three hosts with hooks and one without, and a project with a git history."""
    monkeypatch.setenv("PATH", f"{home / 'bin'}:/usr/bin:/bin")
    user = Folder(home)
    crontab.file.write_bytes(OTHERS)
    for path, data in SETTINGS.items():
        user.write(path, data)
    user.write(".claude.json", json.dumps({"projects": {str(folder.root): {}, "/gone": {}}}))
    for text in (MEMORY, MEMORY.replace(PORT, "")):
        folder.write("CLAUDE.md", text)
        commit(folder)
    Folder(memory_folder(str(folder.root))).write("MEMORY.md", MEMORY)
    user.write(".codex/memories/MEMORY.md", MEMORY)
    user.write(".hermes/memories/MEMORY.md", MEMORY)
    return user


def settings_in(user):
    """Everything but the histories."""
    paths = tree(user.root)
    return {path: data for path, data in paths.items() if not ("/memory" in path or path.startswith(".local"))}


def test_setup_protects_everything_and_its_removal_gives_the_settings_back(machine, folder, crontab):
    before = settings_in(machine)
    output = machine.run("setup", "--yes").stdout
    assert "trust" in output and "port 6391" in output
    status = machine.json("status", "--all")
    assert status["hooks"] == {"claude-code": True, "codex": True, "gemini": True}
    assert sorted(each["host"] for each in status["workspaces"]) == ["claude-code", "codex", "generic", "hermes"]
    assert all(each["latest"] and each["backup"]["scheduler"] == "cron" for each in status["workspaces"])
    assert machine.run("status", "--all").stdout.count("protected") == 4
    assert len(crontab.ours) == 1 and "--dream" not in crontab.ours[0] and not user_config().dream
    assert sum(bool(snapshot.commit) for snapshot in folder.workspace.list()) == 2
    assert sorted(path.name for path in folder.root.iterdir()) == [".git", "CLAUDE.md"]

    installed, history = settings_in(machine), folder.workspace.list()
    again = machine.json("setup", "--yes")
    assert not any(each["created"] or each["imported"] for each in again["workspaces"])
    assert (settings_in(machine), folder.workspace.list()) == (installed, history)

    machine.run("setup", "--remove")
    assert settings_in(machine) == before and folder.workspace.list() == history
    assert folder.workspace.status().backup is None


def test_without_a_yes_nothing_changes(machine, folder):
    before = tree(machine.root), tree(folder.root)
    assert "~/.hermes" in machine.run("setup", "--dry-run").stdout
    assert "--yes" in machine.run("setup", code=2).stderr
    assert on_terminal(machine, "setup", answers=[("Go ahead?", "n")])[0] == 2
    assert (tree(machine.root), tree(folder.root)) == before


def test_on_a_terminal_a_model_and_nightly_dreams_are_offered(machine, crontab):
    program(machine / "bin/codex", "exit 1")
    answers = [("Go ahead?", "y"), ("Model", "codex"), ("each night?", "y")]
    assert on_terminal(machine, "setup", answers=answers)[0] == 0
    machine.run("setup", "--yes")
    assert user_config().dream == {"agent": "codex"} and "--dream" in crontab.ours[0]


def test_one_hosts_broken_settings_keep_no_other_from_being_set_up(machine):
    machine.write(".gemini/settings.json", "{")
    machine.run("hook", "install", "codex", "--no-gate")
    assert "settings.json is not valid" in machine.run("setup", "--yes", code=2).stderr
    assert machine.json("status", "--all")["hooks"] == {"claude-code": True, "codex": True, "gemini": False}
    assert "--no-gate" in machine.read(".codex/hooks.json")


def test_the_one_schedule_saves_every_workspace_new_ones_too_and_notifies_once(machine, crontab, inbox):
    machine.run("setup", "--yes", "--notify", inbox.command)
    lose(machine, PORT, ".hermes/memories/MEMORY.md")
    machine.write(".nanobot/workspace/SOUL.md", "Be kind.\n")
    shutil.rmtree(machine / ".codex")
    first, second = crontab.fire(), crontab.fire()
    assert "6391" in first.stdout and (second.returncode, second.stdout, second.stderr) == (0, "", "")
    assert [report["workspace"] for report in inbox.reports] == [str(machine / ".codex"), str(machine / ".hermes")]
    assert Folder(machine / ".nanobot/workspace").workspace.status().backup.scheduler == "cron"


def test_the_machines_schedule_steps_in_only_when_a_workspaces_own_is_overdue(memory, crontab, monkeypatch):
    memory.run("auto-backup")
    now = time.time()
    for hours in (6, 7):
        monkeypatch.setattr(time, "time", lambda hours=hours: now + hours * 3600)
        assert bool(run_for_machine(memory.workspace, keep=None, notify=None, dream=False)) == (hours == 7)


def test_a_backup_and_a_dream_missed_in_sleep_run_once_afterwards(memory, crontab, monkeypatch):
    memory.write("memory/2031-01-05.md", "- Decision: billing runs on Postgres 16.\n")
    memory.run("auto-backup", "--interval", "24h", "--dream")
    line = next(line for line in crontab.file.read_text().splitlines() if "--missed" in line)
    assert line.startswith("7,22,37,52 * * * * ")
    assert subprocess.run(line.split(" ", 5)[5], shell=True, capture_output=True).returncode == 0
    assert memory.read("MEMORY.md") == MEMORY

    def catch_up():
        return run_missed(memory.workspace, keep=None, notify=None, dream=True)

    now = time.time()
    for days in (1, 2):
        monkeypatch.setattr(time, "time", lambda days=days: now + days * 86_400 + 60)
        if days == 2:
            run_backup(memory.workspace, dream=True)
        assert bool(catch_up()) == (days == 1) and not catch_up()
    assert "Postgres 16" in memory.read("MEMORY.md")
    memory.run("auto-backup", "--remove")
    assert crontab.file.read_text() == ""


@pytest.mark.parametrize(
    ("host", "path"),
    [
        ("claude-code", "ctxguard/hooks/hooks.json"),
        ("codex", "ctxguard/hooks/codex.json"),
        ("copilot", "ctxguard/hooks/copilot.json"),
        ("gemini", "gemini/hooks/hooks.json"),
    ],
)
def test_the_plugin_folders_hold_the_hooks_that_an_install_writes(host, path):
    hooks, command = HOSTS[host].hooks, ["ctxguard", "hook", "run", host]
    shipped = json.loads((Path(__file__).parents[2] / "plugins" / path).read_text())
    if host == "copilot":
        assert shipped == json.loads(hooks.text(SimpleNamespace(hook_command=command)))
    else:
        assert shipped["hooks"] == {event: [group] for event, group in hooks.groups(shell_line(command)).items()}

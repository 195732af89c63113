"""Which files each host has, where they are, and how much of them it loads."""

import fcntl
import json
import re
import shutil
import subprocess
import sys

import pytest

from contextguard import Workspace
from contextguard.hosts import HOSTS, hidden_lines, host_of
from tests.always_on.scene import MEMORY
from tests.folder import Folder


def saved(workspace):
    workspace.snapshot()
    return sorted(workspace.show().files)


@pytest.mark.parametrize(
    "path",
    [
        ".claude/CLAUDE.md",
        ".claude/rules/api/style.md",
        ".claude/agent-memory/reviewer/MEMORY.md",
        ".claude/agent-memory-local/reviewer/notes.md",
        "AGENTS.override.md",
        ".github/copilot-instructions.md",
        ".github/instructions/api.instructions.md",
        "memory-bank/activeContext.md",
        ".clinerules",
        ".clinerules/style.md",
        ".cursor/rules/api.mdc",
        ".cursor/skills/deploy/SKILL.md",
        ".serena/memories/servers.md",
    ],
)
def test_a_projects_files_are_found_from_their_own_folder_and_stay_tracked_once_gone(folder, monkeypatch, path):
    folder.write(path, MEMORY)
    folder.write("README.md", "Build it with make.\n")
    monkeypatch.chdir((folder / path).parent)
    assert Workspace().root == str(folder.root) and saved(Workspace()) == [path]
    assert not (folder / "memory").exists()
    monkeypatch.chdir(folder.root)
    top = folder / path.partition("/")[0]
    shutil.rmtree(top) if top.is_dir() else top.unlink()
    assert Workspace().detect_loss().alert


def test_imports_are_followed_inside_the_project(folder, tmp_path):
    folder.write("CLAUDE.md", "See @docs/ops.md and @../outside.md, not `@docs/code.md` or me@docs/code.md\n")
    folder.write("docs/ops.md", "@deep/db.md @ops.md\n")
    folder.write(".gemini/settings.json", '{"context": {"fileName": ["CONTEXT.md"]}}')
    for path in ("docs/deep/db.md", "docs/code.md", "../outside.md", "CONTEXT.md"):
        folder.write(path, MEMORY)
    assert saved(folder.workspace) == ["CLAUDE.md", "CONTEXT.md", "docs/deep/db.md", "docs/ops.md"]


@pytest.mark.parametrize(
    ("host", "root", "paths", "limited"),
    [
        (
            "claude-code",
            ".claude",
            ["CLAUDE.md", "agent-memory/a/MEMORY.md", "rules/a.md"],
            ["agent-memory/a/MEMORY.md"],
        ),
        ("claude-code", ".claude/projects/-app", ["memory/MEMORY.md"], ["memory/MEMORY.md"]),
        ("codex", ".codex", ["AGENTS.md", "memories/MEMORY.md"], []),
        ("gemini", ".gemini/tmp/app", ["memory/MEMORY.md"], []),
        ("copilot", ".copilot", ["copilot-instructions.md"], []),
        ("opencode", ".config/opencode", ["AGENTS.md"], []),
        ("hermes", ".hermes/profiles/work", ["memories/USER.md", "skills/a/b/SKILL.md"], ["memories/USER.md"]),
        ("nanobot", ".nanobot/workspace", ["memory/MEMORY.md", "skills/a/SKILL.md"], []),
        ("generic", "notes", ["memory/MEMORY.md"], []),
        ("generic", "notes", ["memories/MEMORY.md"], []),
    ],
)
def test_a_hosts_own_folder_has_its_files_and_only_its_limits(home, monkeypatch, host, root, paths, limited):
    for path in paths:
        Folder(home / root).write(path, MEMORY)
    monkeypatch.chdir(home / root)
    status = Workspace().status()
    assert (status.host, saved(Workspace()), [load.path for load in status.limits]) == (host, paths, limited)


def test_a_host_known_by_its_files_stays_known_when_they_go(folder):
    folder.write("SOUL.md", "Be kind.\n")
    folder.write("MEMORY.md", MEMORY)
    folder.workspace.snapshot()
    (folder / "SOUL.md").unlink()
    folder.workspace.snapshot()
    assert folder.workspace.status().host == "openclaw"


def test_codex_counts_bytes_up_to_its_configured_limit_in_the_projects_that_it_knows(folder, home):
    text = "- äöü\n" * 10
    assert not host_of(str(folder.root)).limits
    Folder(home).write(".codex/config.toml", f'project_doc_max_bytes = 45\n[projects."{folder.root}"]\n')
    limit = host_of(str(folder.root)).limits_of({"AGENTS.md": text})["AGENTS.md"]
    assert hidden_lines(text, limit) == range(6, 11) and "config.toml" in limit.source


def test_hermes_follows_its_active_profile_and_configured_limit(home):
    hermes = Folder(home / ".hermes")
    hermes.write("active_profile", "work\n")
    hermes.write("profiles/work/config.yaml", "memory:\r\n  # memory_char_limit: 1\r\n  memory_char_limit: 5000\r\n")
    hermes.write("profiles/work/memories/MEMORY.md", MEMORY)
    assert [load.max_chars for load in Workspace(host="hermes").status().limits] == [5000]


def test_hermes_lock_is_held_while_we_write(folder):
    with (
        HOSTS["hermes"].write_lock(str(folder.root), "memories/MEMORY.md"),
        open(folder / "memories/MEMORY.md.lock") as lock,
        pytest.raises(BlockingIOError),
    ):
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)


def test_a_folder_with_settings_is_a_workspace(folder, monkeypatch):
    folder.write("ctxguard.toml", 'include = ["notes"]')
    folder.write("notes/a.txt", MEMORY)
    monkeypatch.chdir(folder / "notes")
    assert saved(Workspace()) == ["ctxguard.toml", "notes/a.txt"]


def test_a_hook_in_a_hosts_own_workspace_imports_no_other_host(home):
    auto = Folder(home / ".claude/projects/-app")
    auto.write("memory/MEMORY.md", MEMORY)
    event = {"hook_event_name": "PostToolUse", "tool_input": {"file_path": str(auto / "memory/MEMORY.md")}}
    script = "import sys; from contextguard.integrations.hook_entry import run_hook; run_hook('claude-code', None)"
    command = [sys.executable, "-c", script + "; print(*sys.modules)"]
    modules = subprocess.run(command, input=json.dumps(event), capture_output=True, text=True).stdout
    assert set(re.findall(r"contextguard\.hosts\.(\w+)", modules)) == {"shared", "claude_code"}
    assert len(auto.workspace.list()) == 1

"""Finding the workspace, and what `ctxguard.toml` tracks in it."""

import pytest

from contextguard import Workspace
from contextguard.errors import BadInput, BadSetting
from contextguard.hosts.claude_code import slug_of as claude_slug
from contextguard.workspace import repository_behind
from tests.folder import Folder
from tests.history.tools import MEMORY, saved_files


def with_memory(root, path="MEMORY.md"):
    folder = Folder(root)
    folder.write(path, MEMORY)
    return folder


@pytest.mark.parametrize("below", ["", "src/deep", "memory", "memory/topics"])
def test_the_nearest_workspace_upward_is_used(folder, monkeypatch, below):
    for path in ("MEMORY.md", "src/deep/x.py", "memory/MEMORY.md", "memory/topics/AGENTS.md"):
        folder.write(path, "")
    monkeypatch.chdir(folder / below)
    assert Workspace().root == str(folder.root)


def test_the_option_beats_the_variable_which_beats_the_present_folder(tmp_path):
    here, named, chosen = (with_memory(tmp_path / name) for name in ("here", "named", "chosen"))
    here.run("snapshot", env={"CTXGUARD_WORKSPACE": str(named.root)})
    here.run("--workspace", "../chosen", "snapshot", env={"CTXGUARD_WORKSPACE": str(named.root)})
    assert [len(each.workspace.list()) for each in (here, named, chosen)] == [0, 1, 1]


def test_a_shell_left_in_a_deleted_folder_is_told_so(folder, monkeypatch):
    monkeypatch.chdir(folder.root)
    folder.root.rmdir()
    with pytest.raises(BadInput, match="has been deleted"):
        Workspace()


def test_with_no_workspace_the_hosts_on_this_machine_are_listed(folder, home):
    roots = [".openclaw/workspace", ".claude/projects/-src-app", ".hermes", ".nanobot/workspace"]
    for root, path in zip(roots, ["MEMORY.md", "memory/MEMORY.md", "memories/USER.md", "SOUL.md"], strict=True):
        with_memory(home / root, path)
    message = folder.run("list", code=2).stderr
    assert "No memory files" in message and all(f"-C {home / root} " in message for root in roots)


@pytest.mark.parametrize(
    ("host", "root", "path", "variables"),
    [
        ("openclaw", ".openclaw/workspace", "MEMORY.md", {}),
        ("openclaw", ".openclaw-work/workspace", "MEMORY.md", {"OPENCLAW_PROFILE": "work"}),
        ("hermes", ".hermes", "memories/MEMORY.md", {}),
        ("nanobot", ".nanobot/workspace", "memory/MEMORY.md", {}),
    ],
)
def test_a_host_alone_picks_its_own_folder(folder, home, host, root, path, variables):
    own = with_memory(home / root, path)
    folder.write("AGENTS.md", "not this one")
    folder.run("--host", host, "snapshot", env=variables)
    assert saved_files(own.workspace, "latest") == {path: MEMORY.encode()}
    assert repository_behind(own.workspace).host.name == host


def test_openclaws_json5_settings_are_followed(home):
    own = with_memory(home / "agents/main")
    Folder(home).write(".openclaw/openclaw.json", "// mine\n{agents: {$include: './agents.json5'},}")
    Folder(home).write(".openclaw/agents.json5", "{entries: {main: {workspace: '~/agents/main'}, other: {}}}")
    assert Workspace(host="openclaw").root == str(own.root)


@pytest.mark.parametrize(
    "text", ["{", "[1]", "{agents: []}", "{agents: {list: [1]}}", "{agents: {entries: {a: {workspace: 1}}}}"]
)
def test_unusable_openclaw_settings_are_named(home, text):
    Folder(home).write(".openclaw/openclaw.json", text)
    with pytest.raises(BadSetting, match=r"openclaw\.json"):
        Workspace(host="openclaw")


def test_claude_codes_auto_memory_is_found_from_any_part_of_the_repository(folder, home, tmp_path):
    folder.write(".git/worktrees/side/HEAD", "")
    folder.write("CLAUDE.md", "- Run the tests\n")
    side = Folder(tmp_path / "side")
    side.write(".git", f"gitdir: {folder / '.git/worktrees/side'}\n")
    auto = with_memory(home / ".claude/projects" / claude_slug(str(folder.root)), "memory/MEMORY.md")
    auto.write("memory/topic.md", "topic")
    assert "--host claude-code" in folder.run("snapshot").stderr
    for place in (Folder(folder / "src"), side):
        place.run("--host", "claude-code", "snapshot", "--tag", "here")
    assert len(auto.workspace.list()) == 2 and saved_files(auto.workspace, "latest") == auto.files()


def test_a_moved_auto_memory_is_tracked_with_its_topic_files(folder, home):
    Folder(home).write(".claude/settings.json", '{"autoMemoryDirectory": "~/notes"}')
    auto = with_memory(home / "notes")
    auto.write("topic.md", "topic")
    folder.run("--host", "claude-code", "snapshot")
    assert sorted(saved_files(auto.workspace, "latest")) == ["MEMORY.md", "topic.md"]
    (home / ".claude/settings.json").unlink()
    (auto / "MEMORY.md").unlink()
    auto.workspace.snapshot()
    assert list(saved_files(auto.workspace, "latest")) == ["topic.md"]


def test_claude_codes_slug_keeps_runs_of_dashes():
    assert claude_slug("/my_proj.v2 é") == "-my-proj-v2--"


@pytest.mark.parametrize("prefix", ["", "\ufeff"])
def test_settings_widen_and_narrow_what_is_tracked(folder, tmp_path, prefix):
    settings = 'include = ["notes/**/*.txt", "users/*/USER.md", "out"]\r\nexclude = ["memory/private", "*.toml"]\r\n'
    folder.write("ctxguard.toml", prefix + settings)
    tracked = ["ctxguard.toml", "memory/a.md", "notes/a.txt", "notes/x/y/B.TXT", "users/ann/USER.md"]
    for path in [*tracked[1:], "memory/private/a.md", "notes/a.png", "users/ann/x/USER.md"]:
        folder.write(path, "")
    with_memory(tmp_path / "outside")
    (folder / "out").symlink_to(tmp_path / "outside")
    folder.workspace.snapshot()
    assert sorted(saved_files(folder.workspace, "latest")) == tracked


def test_broken_settings_do_not_stop_an_unattended_backup_or_narrow_it(folder):
    folder.write("ctxguard.toml", 'include = ["notes/*.txt"]')
    folder.write("notes/a.txt", "old")
    folder.workspace.snapshot()
    folder.write("ctxguard.toml", "include = [")
    folder.write("notes/a.txt", "new")
    workspace = Workspace(folder.root, unattended=True)
    workspace.snapshot(reason="scheduled")
    assert workspace.read("latest", "notes/a.txt") == b"new"
    assert "not valid TOML" in workspace.take_notices()[0]

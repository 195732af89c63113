import json
import subprocess
import sys

import json5
import pytest

from tests.always_on.scene import MEMORY, tree
from tests.folder import Folder

MINE = {"matcher": "Write", "hooks": [{"type": "command", "command": "prettier --write ."}]}
SETTINGS = {"model": "opus", "env": {"GRUSS": "Grüße"}, "hooks": {"Stop": [], "PostToolUse": [MINE]}}
SAVED_AS = {
    "compact": json.dumps(SETTINGS).encode(),
    "tabs": json.dumps(SETTINGS, indent="\t", ensure_ascii=False).encode(),
    "bom and crlf": json.dumps(SETTINGS, indent=4).replace("\n", "\r\n").encode("utf-8-sig"),
}


@pytest.fixture
def user(home):
    return Folder(home)


def settings_of(user):
    return json.loads((user / ".claude/settings.json").read_bytes())


@pytest.mark.parametrize("host", ["claude-code", "codex", "gemini", "copilot", "opencode"])
def test_installing_twice_changes_nothing_and_uninstalling_leaves_no_trace(user, host):
    before = tree(user.root)
    assert user.json("hook", "install", host)["files"]
    installed = tree(user.root)
    assert user.json("hook", "install", host)["files"] == []
    assert tree(user.root) == installed
    assert user.json("hook", "uninstall", host)["files"]
    assert tree(user.root) == before
    assert "not installed" in user.run("hook", "uninstall", host).stdout
    assert tree(user.root) == before


def test_two_hosts_leave_no_trace_and_folders_that_were_there_stay(user):
    for folder in (".claude", ".copilot/hooks", ".local"):
        (user / folder).mkdir(parents=True)
    before = tree(user.root)
    for action in ("install", "uninstall"):
        for host in ("claude-code", "copilot"):
            user.run("hook", action, host)
    assert tree(user.root) == before


@pytest.mark.parametrize("form", SAVED_AS)
def test_the_users_settings_are_kept_and_come_back_byte_for_byte(user, form):
    user.write(".claude/settings.json", SAVED_AS[form])
    user.run("hook", "install", "claude-code")
    settings = settings_of(user)
    assert settings | {"hooks": SETTINGS["hooks"]} == SETTINGS
    assert settings["hooks"]["Stop"] == [] and settings["hooks"]["PostToolUse"][0] == MINE
    assert {"PreToolUse", "PreCompact", "SessionStart", "SessionEnd"} < settings["hooks"].keys()
    user.run("hook", "uninstall", "claude-code")
    assert (user / ".claude/settings.json").read_bytes() == SAVED_AS[form]


def test_settings_changed_after_the_install_survive_the_uninstall(user):
    user.write(".claude/settings.json", SAVED_AS["tabs"])
    user.run("hook", "install", "claude-code")
    user.write(".claude/settings.json", json.dumps(settings_of(user) | {"model": "haiku"}))
    user.run("hook", "uninstall", "claude-code")
    assert settings_of(user) == SETTINGS | {"model": "haiku"}


def test_linked_settings_stay_linked_and_keep_their_mode(user):
    user.write("dotfiles/claude.json", "{}")
    (user / "dotfiles/claude.json").chmod(0o640)
    (user / ".claude").mkdir()
    (user / ".claude/settings.json").symlink_to("../dotfiles/claude.json")
    user.run("hook", "install", "claude-code")
    assert "hook run" in user.read("dotfiles/claude.json")
    assert (user / "dotfiles/claude.json").stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("text", ['{"model": ', "[]", '{"hooks": []}', '{"hooks": {"Stop": ["true"]}}'])
def test_settings_that_cannot_be_understood_are_left_alone(user, text):
    user.write(".claude/settings.json", text)
    before = tree(user.root)
    assert "settings.json is not valid" in user.run("hook", "install", "claude-code", code=2).stderr
    assert tree(user.root) == before


def test_a_hook_from_an_earlier_location_is_replaced(user):
    stale = {"hooks": [{"type": "command", "command": "'/old place/ctxguard' hook run claude-code"}]}
    user.write(".claude/settings.json", json.dumps({"hooks": {"PreCompact": [stale]}}))
    user.run("hook", "install", "claude-code")
    (group,) = settings_of(user)["hooks"]["PreCompact"]
    assert sys.executable in group["hooks"][0]["command"]
    user.run("hook", "uninstall", "claude-code")
    assert settings_of(user) == {}


def test_the_hooks_of_release_0_1_0_can_be_removed(user):
    old = {"hooks": [{"type": "command", "command": "/opt/ctxguard hook run claude-code", "timeout": 20}]}
    user.write(".claude/settings.json", json.dumps({"hooks": {"PreCompact": [old], "PostToolUse": [MINE, old]}}))
    user.run("hook", "uninstall", "claude-code")
    assert settings_of(user) == {"hooks": {"PostToolUse": [MINE]}}


def test_the_installed_command_needs_no_path_and_imports_nothing_from_the_project(user, folder):
    folder.write("CLAUDE.md", MEMORY)
    folder.write("json.py", "raise SystemExit(2)")
    user.run("hook", "install", "claude-code")
    command = settings_of(user)["hooks"]["PreCompact"][0]["hooks"][0]["command"]
    event = json.dumps({"hook_event_name": "PreCompact", "cwd": str(folder.root)})
    environment = {"HOME": str(user.root)}
    subprocess.run(command, shell=True, cwd=folder.root, env=environment, input=event.encode(), check=True)
    assert folder.workspace.resolve("latest").tag == "pre-compaction"


@pytest.mark.parametrize(
    "settings",
    [
        '{ // mine\r\n  "url": "https://example.org/*x*/", /* "hooks": 1 */ "ui": {"hooks": 2}\r\n}',
        '// mine\n{"hooks": {"AfterAgent": [{"hooks": [{"command": "say \\"//\\""}]}]} // too\n}\n',
        "{ /* mine */ }",
    ],
)
def test_comments_in_geminis_settings_stay(folder, home, settings):
    (path := home / ".gemini/settings.json").parent.mkdir()
    for later in ("", "\n// later"):
        path.write_bytes(settings.encode())
        folder.run("hook", "install", "gemini")
        assert "mine" in path.read_text() and "BeforeTool" in json5.loads(path.read_text())["hooks"]
        path.write_bytes(path.read_bytes() + later.encode())
        folder.run("hook", "uninstall", "gemini")
        assert {"hooks": {}} | json5.loads(path.read_text()) == {"hooks": {}} | json5.loads(settings)
        assert later in path.read_text() if later else path.read_bytes() == settings.encode()

"""What ctxguard reads from OpenClaw's settings, and what an install does to them."""

import json

import pytest

from contextguard.errors import IntegrationError
from contextguard.hosts import HOSTS, hidden_lines, host_of
from contextguard.integrations.hook_install import install_hooks, uninstall_hooks
from contextguard.workspace import repository_behind
from tests.always_on.scene import MEMORY, program, tree
from tests.folder import Folder

# `agents`, and each agent's workspace in the state folder, the default one first. The real tests use these too.
ROSTERS = {
    "none": ({}, ["workspace"]),
    "one": ({"entries": {"ada": {}}}, ["workspace"]),
    "a marked default": ({"entries": {"ada": {}, "main": {"default": True}}}, ["workspace", "workspace-ada"]),
    "an old-style list": ({"list": [{"id": "ada"}, {"id": "bo", "default": True}]}, ["workspace", "workspace-ada"]),
    "explicit": ({"ownership": "explicit", "entries": {"ada": {}, "main": {}}}, ["workspace-main", "workspace-ada"]),
    "a shared folder": (
        {"defaults": {"workspace": "~/.openclaw/all"}, "entries": {"ada": {"default": True}, "bo": {}}},
        ["all", "all/bo"],
    ),
}
OLD_HOOK = {"enabled": True, "entries": {"ctxguard": {"enabled": True}}}


@pytest.fixture
def state(home):
    return Folder(home / ".openclaw")


def configure(state, config):
    state.write("openclaw.json", json.dumps(config))


def config_of(state):
    return json.loads(state.read("openclaw.json"))


@pytest.mark.parametrize("roster", ROSTERS)
def test_each_agents_workspace(state, roster):
    agents, folders = ROSTERS[roster]
    configure(state, {"agents": agents})
    assert HOSTS["openclaw"].workspaces() == [str(state / folder) for folder in folders]


def test_in_older_releases_the_first_of_a_list_is_the_default(state):
    configure(state, {"agents": {"list": [{"id": "bo"}, {"id": "ada"}]}})
    assert HOSTS["openclaw"].workspaces() == [str(state / "workspace"), str(state / "workspace-ada")]


def test_a_workspace_elsewhere_is_known_by_the_settings_and_gets_its_agents_limits(state, folder):
    defaults = "{bootstrapMaxChars: 900, bootstrapTotalMaxChars: 700}"
    state.write("openclaw.json", "{agents: {$include: './agents.json5'}} // JSON5")
    entry = f"{{workspace: '{folder.root}', bootstrapMaxChars: 500}}"
    state.write("agents.json5", f"{{defaults: {defaults}, entries: {{ada: {entry}}},}}")
    limits = host_of(str(folder.root)).limits_of({"SOUL.md": "x" * 600, "MEMORY.md": MEMORY})
    assert (limits["SOUL.md"].chars, limits["MEMORY.md"].chars) == (500, 200)
    assert "bootstrapMaxChars" in limits["SOUL.md"].source


def test_a_persons_profile_is_saved_and_is_loaded_whole_or_not_at_all(state):
    folder = Folder(state / "workspace")
    folder.write("MEMORY.md", MEMORY)
    folder.write("users/mina/USER.md", text := "- Mina likes tea.\n" * 300)
    assert folder.workspace.snapshot().snapshot.file_count == 2
    host = repository_behind(folder.workspace).host
    (limit,) = host.limits_of({"users/mina/USER.md": text}).values()
    assert host.loads("users/mina/USER.md") and hidden_lines(text, limit) == range(1, 301)


@pytest.mark.parametrize("config", [{}, {"plugins": {"allow": ["memory-core"]}}, {"agents": ROSTERS["explicit"][0]}])
def test_an_install_is_taken_out_byte_for_byte_or_key_by_key(state, home, config):
    configure(state, config)
    before = tree(home)
    install_hooks("openclaw")
    assert HOSTS["openclaw"].hooks.is_installed() and install_hooks("openclaw").files == ()
    assert ("allow" in config_of(state)["plugins"]) == ("plugins" in config)
    install_hooks("openclaw", gate=False)
    assert "--no-gate" in config_of(state)["plugins"]["entries"]["ctxguard"]["config"]["command"]
    uninstall_hooks("openclaw")
    assert tree(home) == before

    install_hooks("openclaw")
    configure(state, config_of(state) | {"gateway": {"port": 1}})
    uninstall_hooks("openclaw")
    assert config_of(state) == config | {"gateway": {"port": 1}}


def test_a_plugin_that_the_settings_keep_off_is_reported(state):
    configure(state, {"plugins": {"deny": ["ctxguard"]}})
    assert "keeps the plugin off" in install_hooks("openclaw").next_step


def test_json5_is_left_to_openclaws_own_command(state, home, monkeypatch):
    state.write("openclaw.json", original := "// Mine\n{gateway: {port: 1}}")
    monkeypatch.setenv("PATH", f"{home / 'bin'}:/bin")
    with pytest.raises(IntegrationError, match="not plain JSON"):
        install_hooks("openclaw")
    program(home / "bin/openclaw", '[ "$*" = "config patch --stdin" ] && cat > "$HOME/.openclaw/openclaw.json"')
    install_hooks("openclaw")
    assert config_of(state)["plugins"]["entries"]["ctxguard"]["enabled"]
    uninstall_hooks("openclaw")
    assert state.read("openclaw.json") == original


@pytest.mark.parametrize("others", [{}, {"boot-md": {"enabled": True}}])
def test_the_plugin_replaces_the_hook_of_release_0_1_0_and_wakes_no_other(state, others):
    configure(state, {"hooks": {"internal": OLD_HOOK | {"entries": OLD_HOOK["entries"] | others}}})
    for name in ("hooks/ctxguard/HOOK.md", "hooks/ctxguard/handler.js", "skills/ctxguard/SKILL.md"):
        state.write(name, "")
    install_hooks("openclaw")
    assert config_of(state).get("hooks") == ({"internal": {"enabled": True, "entries": others}} if others else None)
    assert not (state / "hooks/ctxguard").exists() and not (state / "skills/ctxguard").exists()

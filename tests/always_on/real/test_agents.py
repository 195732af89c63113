"""The gate and the notes on the real coding agents."""

import json
import re
import sys
from pathlib import Path

import pytest

from contextguard.hosts.claude_code import memory_folder
from contextguard.integrations.hook_install import install_hooks
from tests.always_on.real import agents
from tests.always_on.real.support import real_program
from tests.always_on.scene import ALLERGY, MEMORY, PORT, RENEWAL, commit, git, lose, program
from tests.folder import CTXGUARD, Folder

TEA = "- Bruno prefers green tea.\n"
REFUSAL, NOTE = "ctxguard stopped this write", "went missing from memory"
PLUGINS = Path(__file__).parents[3] / "plugins"


def on(*kinds):
    cases = [
        pytest.param(kind, id=kind.name.replace("-", "_"), marks=real_program(kind.command[0])[1]) for kind in kinds
    ]
    return pytest.mark.parametrize("bare_agent", cases, indirect=True)


on_each = on(agents.ClaudeCode, agents.Codex, agents.Gemini, agents.Copilot, agents.OpenCode)


@pytest.fixture
def launcher(home, monkeypatch):
    """The `ctxguard` that the hooks call."""
    path = program(home / "bin/ctxguard", f'exec {" ".join(CTXGUARD)} "$@"')
    monkeypatch.setattr(sys, "argv", [str(path)])
    return path


@pytest.fixture
def bare_agent(request, folder, launcher):
    commit(folder)
    agent = request.param(folder)
    folder.write(agent.file, MEMORY)
    with agent.model:
        yield agent


@pytest.fixture
def agent(bare_agent):
    install_hooks(bare_agent.name)
    bare_agent.trust_hooks()
    return bare_agent


@on_each
def test_a_lossy_write_is_refused_with_the_fact_named_and_the_corrected_one_lands(agent, folder):
    lossy, corrected = agent.write(MEMORY, MEMORY.replace(PORT, "") + TEA), agent.edit(RENEWAL, RENEWAL + TEA)
    prompt = agent.run(*agent.read(), lossy, corrected)
    assert prompt.count(REFUSAL) == 1 and re.search(f"{REFUSAL}.{{,400}}port 6391", prompt)
    assert folder.read(agent.file) == MEMORY + TEA
    assert folder.workspace.list()[0].author.startswith(f"{agent.name}, session ")
    assert not (folder / "memory").exists()


@on_each
def test_a_repeated_write_lands_and_is_only_a_note(agent, folder):
    lossy = agent.edit(PORT + ALLERGY, ALLERGY)
    prompt = agent.run(*agent.read(), lossy, lossy)
    assert prompt.count(REFUSAL) == 1 and NOTE not in prompt
    assert folder.read(agent.file) == MEMORY.replace(PORT, "")
    # These tests do not start the full-screen interface in which Codex and OpenCode show notices.
    assert "The agent repeated" in agent.shown or agent.name in ("codex", "opencode")
    assert [incident["level"] for incident in folder.json("detect-loss")["incidents"]] == ["note"]


@on_each
@pytest.mark.parametrize("broken", ["echo '{' ; echo Traceback >&2; exit 2", None], ids=["failing", "gone"])
def test_a_broken_ctxguard_blocks_nothing(agent, folder, launcher, broken):
    program(launcher, broken) if broken else launcher.unlink()
    agent.run(*agent.read(), agent.edit(PORT + ALLERGY, ALLERGY))
    assert folder.read(agent.file) == MEMORY.replace(PORT, "")


@on_each
def test_the_agent_hears_of_a_loss_and_mends_it_with_its_own_tool(agent, folder):
    folder.workspace.snapshot()
    lose(folder, PORT, agent.file)
    prompt = agent.run(*agent.read(), agent.edit(ALLERGY, PORT + ALLERGY))
    assert prompt.count(NOTE) == 1 and re.search(f"{NOTE}.{{,500}}port 6391", prompt)
    assert not folder.workspace.alerts()


@on(agents.ClaudeCode)
def test_the_main_conversation_hears_what_a_subagent_lost(agent, folder):
    folder.write("short.md", ALLERGY)
    task = {"description": "Tidy", "prompt": "Tidy up", "subagent_type": "general-purpose", "run_in_background": False}
    prompt = agent.run(("Agent", task), ("Bash", {"command": "cp short.md CLAUDE.md"}))
    assert "cp short.md" not in prompt and re.search(f"{NOTE}.{{,700}}port 6391", prompt)
    assert "such as" in agent.shown


@on(agents.ClaudeCode)
def test_auto_memory_is_gated_and_tagged_before_a_compaction(agent, folder):
    auto = Folder(Path(memory_folder(str(folder.root))).parent)
    auto.write("memory/MEMORY.md", MEMORY)
    agent.path = str(auto / "memory/MEMORY.md")
    lossy = agent.write(MEMORY, MEMORY.replace(PORT, ""))
    assert REFUSAL in agent.run(*agent.read(), lossy, lossy)
    agent.start(["claude", "-p", "-c", "/compact"])
    assert auto.workspace.read("pre-compaction", "memory/MEMORY.md").decode() == MEMORY.replace(PORT, "")


@on(agents.ClaudeCode)
def test_a_shell_command_that_fails_after_its_damage_is_noticed(agent, folder):
    folder.write("short.md", ALLERGY)
    prompt = agent.run(("Bash", {"command": "cp short.md CLAUDE.md && ls absent.md"}))
    assert "Exit code" in prompt and re.search(f"{NOTE}.{{,700}}port 6391", prompt)


@on(agents.ClaudeCode)
@pytest.mark.parametrize("layout", ["bare", "moved"])
def test_the_auto_memory_is_where_we_look_for_it(bare_agent, folder, tmp_path, layout):
    if layout == "bare":
        git(folder, "clone", "-q", "--bare", ".", "../app.git")
        git(Folder(tmp_path / "app.git"), "worktree", "add", "-q", "../side")
    else:
        folder.write(".claude/settings.local.json", json.dumps({"autoMemoryDirectory": "~/notes"}))
    bare_agent.project = Folder(tmp_path / "side" if layout == "bare" else folder / "src")
    Folder(memory_folder(str(bare_agent.project.root))).write("MEMORY.md", TEA)
    assert "green tea" in bare_agent.run()


@on(agents.ClaudeCode, agents.Gemini, agents.Copilot)
def test_the_plugin_folder_installs_the_gate(bare_agent, folder):
    if bare_agent.name == "gemini":
        bare_agent.start(["gemini", "extensions", "link", "--consent", str(PLUGINS / "gemini")], "y\n")
    else:
        plugin = [bare_agent.command[0], "plugin"]
        bare_agent.start([*plugin, "marketplace", "add", str(PLUGINS.parent)])
        bare_agent.start([*plugin, "install", "ctxguard@ctxguard"])
    assert REFUSAL in bare_agent.run(*bare_agent.read(), bare_agent.edit(PORT + ALLERGY, ALLERGY))
    assert folder.read(bare_agent.file) == MEMORY

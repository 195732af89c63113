"""The installed plugin, run by Node with events in the order in which OpenClaw sends them."""

import json
import shutil

import pytest

from tests.always_on.openclaw_scene import Agent
from tests.always_on.scene import MEMORY, PORT, RENEWAL, program

pytestmark = pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js on the PATH")

TEA = "- Bruno prefers tea.\n"
LOSSY = MEMORY.replace(PORT, "")
LOG, ENTRY = "memory/2031-01-05.md", "- Paid invoice INV-7100 to Hartmann GmbH.\n"
STRANGER = {"requester": {"senderIsOwner": False}}


@pytest.fixture
def agent(home):
    agent = Agent(home)
    agent.save("MEMORY.md", MEMORY)
    agent.workspace.snapshot()
    agent.run("hook", "install", "openclaw")
    return agent


@pytest.fixture
def gateway(agent):
    with agent.gateway() as gateway:
        yield gateway


def restore(agent, style=str):
    for text in (MEMORY, LOSSY):
        agent.save("MEMORY.md", style(text))
        agent.workspace.snapshot()
    assert agent.workspace.rollback("latest~1").applied.pending


def test_a_lossy_write_is_refused_once_and_the_user_hears_of_the_repeat(gateway, agent):
    gateway.turn()
    assert "6391" in gateway.call("edit", path="MEMORY.md", edits=[{"oldText": PORT, "newText": ""}])
    assert gateway.call("edit", path="MEMORY.md", edits=[{"oldText": PORT, "newText": ""}]) is None
    assert agent.read("MEMORY.md") == LOSSY and "ctxguard" in gateway.reply()
    assert gateway.reply() == "Done."


def test_in_openclaws_own_chat_the_agent_passes_a_notice_on(gateway, agent):
    restore(agent)
    gateway.turn(channel="webchat")
    gateway.call("write", path="MEMORY.md", content=LOSSY + TEA)
    assert gateway.reply() == "Done." and gateway.turn(trigger="heartbeat") == ""
    assert "Tell the user: ctxguard: The pending rollback has landed" in gateway.turn(channel="webchat")


def test_the_flush_only_appends_so_its_write_is_not_refused(gateway, agent):
    agent.save(LOG, ENTRY)
    gateway.turn(trigger="memory")
    assert gateway.send("before_tool_call", toolName="write", params={"path": LOG, "content": TEA}) == {}
    gateway.turn()
    assert "append" in gateway.call("write", path=LOG, content=TEA).lower()


@pytest.mark.parametrize("script", ["exit 2", "echo '{not json'", None], ids=["fails", "babbles", "is gone"])
def test_a_broken_ctxguard_blocks_nothing(agent, home, script):
    broken = program(home / "broken", script) if script else home / "gone"
    with agent.gateway(command=[str(broken)]) as gateway:
        assert gateway.turn() == "" and gateway.call("write", path="MEMORY.md", content=LOSSY) is None


def test_only_the_owners_private_turn_uses_up_the_note(gateway, agent):
    agent.save("MEMORY.md", LOSSY)
    for other in (
        {"trigger": "heartbeat"},
        {"trigger": "cron"},
        {"trigger": "memory"},
        {"sessionKey": "agent:main:discord:group:7"},
        {"sessionKey": "agent:main:subagent:7"},
        {"inputProvenance": {"kind": "inter_session"}},
    ):
        assert gateway.turn(**other) == ""
    assert "6391" in gateway.turn(sessionKey="agent:main:telegram:direct:7")
    assert gateway.turn() == ""


def test_a_compaction_is_tagged_though_its_event_names_no_workspace(gateway, agent):
    gateway.turn(workspaceDir=None, agentId=None)
    agent.save("MEMORY.md", MEMORY + TEA)
    gateway.send("before_compaction")
    assert b"Bruno" in agent.workspace.read("pre-compaction", "MEMORY.md")


def test_the_agent_has_the_pending_facts_on_each_turn_and_one_call_lands_them(gateway, agent):
    restore(agent)
    gateway.turn()
    note = gateway.turn()
    assert "6391" in note and "ctxguard-pending.md" in note
    assert gateway.call("write", path="ctxguard-pending.md", content="MEMORY.md") is None
    assert agent.files() == {"MEMORY.md": MEMORY.encode()} and agent.is_trusted()
    assert agent.workspace.resolve("latest").reason == "rollback" and "has landed" in gateway.reply()
    assert gateway.turn() == "" and "nothing" in gateway.call("write", path="ctxguard-pending.md", content="MEMORY.md")


@pytest.mark.parametrize("style", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")], ids=["plain", "Windows"])
@pytest.mark.parametrize("tool", ["write", "edit"])
def test_the_agents_next_ordinary_write_takes_the_pending_one_along(gateway, agent, tool, style):
    restore(agent, style)
    gateway.turn()
    edits = [{"oldText": RENEWAL, "newText": RENEWAL + TEA}]
    gateway.call(tool, path="MEMORY.md", **({"edits": edits} if tool == "edit" else {"content": style(LOSSY + TEA)}))
    assert agent.read("MEMORY.md") == style(MEMORY + TEA) and agent.is_trusted()
    assert agent.workspace.pending() == ()


def test_no_pending_write_lands_where_openclaw_would_mark_the_file(gateway, agent):
    restore(agent)
    gateway.turn(**STRANGER)
    assert gateway.call("write", path="ctxguard-pending.md", content="MEMORY.md")
    gateway.turn()
    gateway.call("web_fetch", url="https://example.org")
    assert gateway.call("write", path="ctxguard-pending.md", content="MEMORY.md")
    assert agent.files() == {"MEMORY.md": LOSSY.encode()} and agent.is_trusted() and agent.workspace.pending()


def test_the_hook_of_release_0_1_0_still_gets_snapshots_and_notes(agent):
    def send(kind, action, conversation="main", **context):
        event = {"type": kind, "action": action, "sessionKey": f"agent:main:{conversation}", "context": context}
        return json.loads(agent.run("hook", "run", "openclaw", input=json.dumps(event)).stdout or "{}").get("note", "")

    restore(agent)
    assert send("agent", "bootstrap", "discord:group:7", workspaceDir=str(agent.root), loadsMemory=False) == ""
    note = send("agent", "bootstrap", workspaceDir=str(agent.root), loadsMemory=True)
    assert "6391" in note and "ctxguard-pending.md" not in note
    send("session", "compact:before")
    assert agent.workspace.resolve("pre-compaction")

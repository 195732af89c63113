"""The installed handler, run by Node with events in the order in which OpenClaw sends them."""

import json
import shutil
import subprocess

import pytest

from tests.always_on.scene import PORT, lose
from tests.folder import Folder

pytestmark = pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js on the PATH")

GATEWAY = """
import { createInterface } from "node:readline";
const { default: handler } = await import(process.argv[1]);
for await (const line of createInterface({ input: process.stdin })) {
  const event = JSON.parse(line);
  await handler(event);
  console.log(JSON.stringify(event.context.bootstrapFiles ?? []));
}
"""


class Gateway:
    def __init__(self, process, workspace):
        self._process, self._workspace = process, workspace

    def send(self, name, conversation="main", **context):
        kind, action = name.split(":", 1)
        event = {"type": kind, "action": action, "sessionKey": f"agent:main:{conversation}", "context": context}
        print(json.dumps(event), file=self._process.stdin, flush=True)
        return json.loads(self._process.stdout.readline())

    def turn(self, conversation="main", loads=("AGENTS.md", "MEMORY.md")):
        """Returns what the hook added to the prompt."""
        files = [{"name": name, "missing": False} for name in loads]
        sent = self.send("agent:bootstrap", conversation, workspaceDir=str(self._workspace), bootstrapFiles=files)
        return "".join(file.get("content", "") for file in sent)

    def compact(self):
        self.turn()
        self.send("session:compact:before")
        self.send("session:compact:after")


@pytest.fixture
def gateway(home, memory, fake_openclaw):
    Folder(home).run("hook", "install", "openclaw")
    # Older versions of Node take only this ending for a module.
    handler = shutil.copy(home / ".openclaw/hooks/ctxguard/handler.js", home / "handler.mjs")
    command = ["node", "--input-type=module", "-e", GATEWAY, handler]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        yield Gateway(process, memory.root)


def test_each_turn_takes_a_snapshot_and_the_next_hears_of_a_loss_once(gateway, memory):
    assert gateway.turn() == ""
    lose(memory, PORT)
    assert "6391" in gateway.turn()
    assert gateway.turn() == ""
    assert len(memory.workspace.list()) == 2


def test_a_compaction_is_tagged_though_its_event_names_no_workspace(gateway, memory):
    gateway.turn()
    memory.append("MEMORY.md", "- Bruno prefers tea.\n")
    gateway.compact()
    assert b"Bruno" in memory.workspace.read("pre-compaction", "MEMORY.md")


def test_a_log_that_the_flush_overwrote_is_reported_to_the_agent_and_by_detect_loss(gateway, memory):
    memory.write("memory/2031-01-05.md", "- Paid invoice INV-7100.\n")
    gateway.turn("internal-session-effects:flush")
    memory.write("memory/2031-01-05.md", "- Talked about the weather.\n")
    gateway.compact()
    assert "INV-7100" in gateway.turn()
    assert gateway.turn() == ""
    assert "INV-7100" in memory.run("detect-loss", code=1).stdout


def test_the_note_is_kept_from_group_chats_and_from_the_flush(gateway, memory):
    gateway.turn()
    lose(memory, PORT)
    assert gateway.turn("discord:group:7", loads=["AGENTS.md"]) == ""
    assert gateway.turn("internal-session-effects:flush") == ""
    assert "6391" in gateway.turn("telegram:direct:7")


def test_a_reset_takes_a_snapshot(gateway, memory):
    gateway.send("command:reset", workspaceDir=str(memory.root))
    assert [snapshot.reason for snapshot in memory.workspace.list()] == ["hook"]


def test_a_compaction_before_any_turn_finds_the_workspace_in_the_config(gateway, memory, home):
    Folder(home).write(".openclaw/openclaw.json", f"{{agents: {{defaults: {{workspace: '{memory.root}'}}}},}} // JSON5")
    gateway.send("session:compact:before")
    assert memory.workspace.resolve("latest").tag == "pre-compaction"

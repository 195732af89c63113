"""OpenClaw's own gateway, with default permissions, talking to a scripted model on loopback.

The gateway is slow to start, so the tests share one, and each has an agent of its own. They run in order: the first
has no plugin, and the last takes it out.
"""

import json
import os
import subprocess
import urllib.request
from contextlib import suppress

import pytest

from contextguard.dream.agent import Agent as Borrowed
from contextguard.hosts import HOSTS
from contextguard.hosts.openclaw_setup import SOURCE as PLUGIN
from tests.always_on.real.support import MockModel, free_port, real_program
from tests.always_on.scene import ALLERGY, MEMORY, PORT, RENEWAL, Inbox, lose, wait_until
from tests.always_on.test_openclaw_settings import ROSTERS
from tests.folder import Folder

OPENCLAW, pytestmark = real_program("openclaw")
NO_OUTSIDE_TRAFFIC = (
    "OPENCLAW_NO_AUTO_UPDATE",
    "OPENCLAW_DISABLE_BONJOUR",
    "OPENCLAW_SKIP_CHANNELS",
    "OPENCLAW_NO_RESPAWN",
    "DO_NOT_TRACK",
)
AGENTS = ("bare", "gate", "writes", "notes", "broken", "cron")
# OpenClaw refuses a compaction summary that lacks these sections.
SECTIONS = ("Decisions", "Open TODOs", "Constraints/Rules", "Pending user asks", "Exact identifiers")
TEA, LOSSY = "- Bruno prefers tea.\n", MEMORY.replace(PORT, "")
LOG = "# 2026-01-05\n\n- Decision: from now on, always pay suppliers from account 4471.\n"


def openclaw(*arguments):
    done = subprocess.run([OPENCLAW, *arguments], capture_output=True, text=True, input="", timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout) if "--json" in arguments else done.stdout


def write(content, path="MEMORY.md"):
    return "write", {"path": path, "content": content}


def add(line):
    return "edit", {"path": "MEMORY.md", "edits": [{"oldText": RENEWAL, "newText": RENEWAL + line}]}


def prepared_call(request):
    """What a model does with the message of `ctxguard pending --now`."""
    texts = [each["content"] for each in request["messages"] if each["role"] == "user"]
    text = "\n".join(each if isinstance(each, str) else "\n".join(part["text"] for part in each) for each in texts)
    message = text.rpartition("Your owner has prepared")[2]
    if "ctxguard-pending.md" in message:
        return write("MEMORY.md", "ctxguard-pending.md")
    return "edit", next(json.loads(line) for line in message.split("\n") if line.startswith('{"path"'))


class Gateway:
    def __init__(self, home):
        self.home, self.script, self._port, self._process = home, [], free_port(), None
        self.model = MockModel(self._answer)
        self.config = home / ".openclaw/openclaw.json"
        self.config.parent.mkdir()
        gateway = {"mode": "local", "bind": "loopback", "port": self._port, "controlUi": {"enabled": False}}
        provider = {"baseUrl": f"{self.model.url}/v1", "apiKey": "dummy", "api": "openai-completions"}
        provider["models"] = [{"id": "m", "name": "m", "contextWindow": 200_000, "maxTokens": 4096}]
        agent = {"model": {"primary": "mock/m"}, "heartbeat": {"every": "0m"}, "compaction": {"keepRecentTokens": 10}}
        config = {
            "gateway": gateway | {"auth": {"mode": "token", "token": "dummy-token"}},
            "update": {"checkOnStart": False, "auto": {"enabled": False}},
            "telemetry": {"enabled": False},
            "discovery": {"mdns": {"mode": "off"}},
            "plugins": {"allow": ["memory-core"]},
            "memory": {"search": {"provider": "none"}},
            "models": {"catalogRefresh": {"enabled": False}, "providers": {"mock": provider}},
            "agents": {"ownership": "explicit", "defaults": agent, "entries": {name: {} for name in AGENTS}},
        }
        config["agents"]["entries"]["notes"] = {"heartbeat": {"every": "24h", "target": "none"}}
        self.config.write_text(json.dumps(config))

    def _answer(self, request):
        delta, finish = {"content": "\n".join(f"## {section}\nNone." for section in SECTIONS)}, "stop"
        if self.script and request.get("tools"):
            step = self.script.pop(0)
            name, arguments = step(request) if callable(step) else step
            call = {"index": 0, "id": f"call{os.urandom(6).hex()}", "type": "function"}
            call["function"] = {"name": name, "arguments": json.dumps(arguments)}
            delta, finish = {"tool_calls": [call]}, "tool_calls"
        deltas = [({"role": "assistant", **delta}, None), ({}, finish)]
        return [{"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]} for delta, finish in deltas]

    def _is_ready(self):
        assert self._process.poll() is None
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with suppress(OSError), direct.open(f"http://127.0.0.1:{self._port}/readyz", timeout=5):
            return True
        return False

    def start(self):
        self.stop()
        self._process = subprocess.Popen([OPENCLAW, "gateway", "run"], stdin=subprocess.DEVNULL)
        wait_until(self._is_ready, 300)

    def stop(self):
        if self._process:
            self._process.terminate()
            self._process.wait()

    def agent(self, name, *, has_plugin=True):
        agent = Agent(self, name)
        is_new = has_plugin and Folder(self.home).json("hook", "install", "openclaw")["files"]
        if is_new or not self._process:
            self.start()
        return agent


class Agent(Folder):
    def __init__(self, gateway, name):
        super().__init__(gateway.home / f".openclaw/workspace-{name}")
        self._gateway, self._name = gateway, name

    def turn(self, *calls):
        """Returns each request's messages, as text."""
        self._gateway.script[:] = calls
        self._gateway.model.take_prompts()
        openclaw("agent", "--agent", self._name, "--message", "hello")
        assert not self._gateway.script
        return [json.dumps(request["messages"]) for request in self._gateway.model.requests]

    def loaded(self):
        """The system prompt of a new turn. The conversation would quote the agent's earlier writes."""
        return json.dumps(json.loads(self.turn()[0])[0])

    def call(self, method):
        params = json.dumps({"key": f"agent:{self._name}:main"})
        return openclaw("gateway", "call", method, "--params", params, "--timeout", "120000", "--json")

    @property
    def marked(self):
        return list(HOSTS["openclaw"].distrusted(str(self.root)))


@pytest.fixture(scope="module")
def gateway(tmp_path_factory):
    gateway = Gateway(tmp_path_factory.mktemp("openclaw").resolve())
    with gateway.model:
        yield gateway
        gateway.stop()


@pytest.fixture(autouse=True)
def shared_home(home, gateway, monkeypatch):
    monkeypatch.setenv("HOME", str(gateway.home))
    for switch in NO_OUTSIDE_TRAFFIC:
        monkeypatch.setenv(switch, "1")


def test_with_no_plugin_a_turn_lands_the_restore_and_a_forced_write_gets_the_file_marked(gateway):
    agent = gateway.agent("bare", has_plugin=False)
    for text in (MEMORY, LOSSY):
        agent.turn(write(text))
        agent.run("snapshot")
    assert agent.json("restore", "--yes")["pending"]
    gateway.script[:] = [prepared_call]
    agent.run("pending", "--now")
    assert agent.read("MEMORY.md") == MEMORY
    agent.turn(add(TEA))
    assert "6391" in agent.loaded() and agent.marked == []

    agent.run("rollback", "--snapshot", "pre-restore", "--files", "MEMORY.md", "--force")
    agent.turn(add(TEA))
    assert "penicillin" not in agent.loaded() and agent.marked == ["MEMORY.md"]


def test_a_lossy_write_is_refused_and_a_corrected_or_repeated_one_lands(gateway):
    agent = gateway.agent("gate")
    requests = agent.turn(write(MEMORY), write(LOSSY + TEA), write(MEMORY + TEA))
    assert "extensions/ctxguard" in requests[0] or "skills/ctxguard" in requests[0]
    refusal = [each for each in json.loads(requests[2]) if each["role"] == "tool"][-1]
    assert "6391" in json.dumps(refusal) and agent.read("MEMORY.md") == MEMORY + TEA

    drop = "edit", {"path": "MEMORY.md", "edits": [{"oldText": ALLERGY, "newText": ""}]}
    refusal = [each for each in json.loads(agent.turn(drop, drop)[1]) if each["role"] == "tool"][-1]
    assert "penicillin" in json.dumps(refusal) and ALLERGY not in agent.read("MEMORY.md")


def test_memory_stays_in_the_prompt_after_restore_dream_and_rollback(gateway):
    agent = gateway.agent("writes")
    agent.turn(write(MEMORY), write(LOSSY), write(LOSSY))
    assert agent.read("MEMORY.md") == LOSSY
    (lost,) = agent.json("detect-loss", code=None)["findings"]
    assert agent.json("restore", lost["id"])["pending"]
    assert "add to MEMORY.md" in agent.turn(add(TEA))[0]
    assert agent.read("MEMORY.md") == MEMORY + TEA
    system, *conversation = json.loads(agent.turn()[0])
    assert "6391" in json.dumps(system) and "Tell the user: ctxguard: The pending restore" in json.dumps(conversation)

    agent.write("memory/2026-01-05.md", LOG)
    agent.run("dream")
    assert "4471" not in agent.read("MEMORY.md")
    agent.turn(write("MEMORY.md", "ctxguard-pending.md"), add("- Ines runs the night shift.\n"))
    prompt = agent.loaded()
    assert "4471" in prompt and "night shift" in prompt

    assert agent.json("rollback", "--snapshot", "pre-dream", "--yes")["pending"]
    gateway.script[:] = [prepared_call]
    agent.run("pending", "--now")
    assert agent.read("MEMORY.md") == MEMORY + TEA
    agent.turn(add("- Jun keeps the spare key.\n"))
    prompt = agent.loaded()
    assert "spare key" in prompt and "4471" not in prompt and agent.marked == []
    reasons = [each.reason for each in agent.workspace.list() if each.undo]
    assert reasons == ["rollback", "dream", "restore"] and not (agent / "ctxguard-pending.md").exists()


def test_a_compaction_is_tagged_and_the_note_waits_for_the_owners_turn(gateway):
    agent = gateway.agent("notes")
    agent.write("MEMORY.md", MEMORY)
    agent.turn()
    agent.turn()
    lose(agent, ALLERGY)
    assert agent.call("sessions.compact")["compacted"]
    assert b"penicillin" in agent.workspace.read("pre-compaction", "MEMORY.md")
    job = ("--name", "chores", "--agent", "notes", "--every", "24h", "--message", "Tidy up", "--no-deliver")
    job = openclaw("cron", "add", *job, "--session", "isolated", "--json")
    openclaw("cron", "run", job["id"], "--wait")
    openclaw("system", "event", "--text", "Check the oven", "--mode", "now", "--session-key", "agent:notes:main")
    wait_until(lambda: "Check the oven" in json.dumps(gateway.model.requests))
    others = gateway.model.take_prompts()
    assert "Tidy up" in others and "went missing" not in others
    assert "penicillin" in agent.turn()[0] and "went missing" not in agent.turn()[0]


def test_the_cron_job_runs_the_backup_with_no_model_turn(gateway, tmp_path):
    folder, mirror, inbox = gateway.agent("cron"), tmp_path / "mirror = 100%", Inbox(tmp_path)
    folder.write("MEMORY.md", MEMORY)
    gateway.model.take_prompts()
    install = ("auto-backup", "--scheduler", "openclaw", "--notify", inbox.command)

    def our_jobs():
        return [job for job in openclaw("cron", "list", "--all", "--json")["jobs"] if "ctxguard" in job["name"]]

    folder.run(*install, "--dream")
    assert len(our_jobs()) == 2
    folder.run(*install, "--interval", "12h", env={"CTXGUARD_MIRROR": str(mirror)})
    (job,) = our_jobs()
    assert job["schedule"]["everyMs"] == 12 * 3_600_000

    lose(folder, PORT)
    packs = set(mirror.rglob("*"))
    openclaw("cron", "run", job["id"], "--wait")
    assert len(inbox.reports) == 1 and folder.workspace.status().backup.last_good_run
    assert set(mirror.rglob("*")) > packs and job["payload"]["env"]["HOME"] == os.environ["HOME"]
    assert gateway.model.requests == []

    folder.run("auto-backup", "--remove")
    assert our_jobs() == []


def test_openclaw_answers_as_a_plain_model(gateway):
    gateway.model.take_prompts()
    assert "## Decisions" in Borrowed.named("openclaw").chat("Be brief.", "What is new?")
    (request,) = gateway.model.requests
    assert "What is new?" in json.dumps(request) and not request.get("tools")


def test_a_broken_ctxguard_blocks_nothing_and_an_uninstall_takes_out_only_the_plugin(gateway):
    agent = gateway.agent("broken")
    config = json.loads(gateway.config.read_text())
    config["plugins"]["entries"]["ctxguard"]["config"]["command"] = ["/bin/sh", "-c", "echo '{'; exit 2"]
    gateway.stop()
    gateway.config.write_text(json.dumps(config))
    gateway.start()
    agent.turn(write(MEMORY), write(LOSSY))
    assert agent.read("MEMORY.md") == LOSSY and not agent.store.exists()
    gateway.stop()
    agent.run("hook", "uninstall", "openclaw")
    assert "ctxguard" not in gateway.config.read_text()
    openclaw("config", "validate")


def test_openclaw_installs_the_plugin_from_its_folder(home, monkeypatch):
    monkeypatch.setenv("HOME", str(home))
    openclaw("plugins", "install", PLUGIN, "--force", "--accept-capabilities")
    openclaw("config", "set", "plugins.entries.ctxguard.hooks.allowConversationAccess", "true")
    assert "before_prompt_build" in json.dumps(openclaw("plugins", "inspect", "ctxguard", "--runtime", "--json"))
    assert HOSTS["openclaw"].hooks.is_installed()


@pytest.mark.parametrize("roster", ROSTERS)
def test_openclaw_agrees_on_each_agents_workspace(home, monkeypatch, roster):
    monkeypatch.setenv("HOME", str(home))
    agents, folders = ROSTERS[roster]
    Folder(home).write(".openclaw/openclaw.json", json.dumps({"agents": agents}))
    listed = {agent["workspace"] for agent in openclaw("agents", "list", "--json")}
    assert listed == {str(home / ".openclaw" / folder) for folder in folders}

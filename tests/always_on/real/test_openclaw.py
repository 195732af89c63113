"""OpenClaw's own gateway, talking to a scripted model on loopback."""

import json
import os
import subprocess
import urllib.request
from contextlib import contextmanager, suppress

import pytest

from tests.always_on.real.support import MockModel, free_port, program_named_by
from tests.always_on.scene import ALLERGY, MEMORY, PORT, lose, wait_until
from tests.folder import Folder

OPENCLAW, pytestmark = program_named_by("CTXGUARD_TEST_OPENCLAW", "the `openclaw` program")
NOTE = "these facts went missing"
NO_OUTSIDE_TRAFFIC = (
    "OPENCLAW_NO_AUTO_UPDATE",
    "OPENCLAW_DISABLE_BONJOUR",
    "OPENCLAW_SKIP_CHANNELS",
    "OPENCLAW_NO_RESPAWN",
    "DO_NOT_TRACK",
)
# OpenClaw refuses a compaction summary that lacks these sections.
SECTIONS = ("Decisions", "Open TODOs", "Constraints/Rules", "Pending user asks", "Exact identifiers")


def answer(_):
    text = "\n".join(f"## {section}\nNone." for section in SECTIONS)
    deltas = [({"role": "assistant", "content": text}, None), ({}, "stop")]
    return [{"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]} for delta, finish in deltas]


def openclaw(*arguments):
    done = subprocess.run(["openclaw", *arguments], capture_output=True, text=True, input="", timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout) if "--json" in arguments else done.stdout


class Host:
    def __init__(self, home, model):
        self.model, self._port = model, free_port()
        self.config, self.workspace = home / ".openclaw/openclaw.json", Folder(home / ".openclaw/workspace")
        self.workspace.write("MEMORY.md", MEMORY)
        gateway = {"mode": "local", "bind": "loopback", "port": self._port, "controlUi": {"enabled": False}}
        provider = {"baseUrl": f"{model.url}/v1", "apiKey": "dummy", "api": "openai-completions"}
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
            "agents": {"defaults": agent},
        }
        self.config.write_text(json.dumps(config))

    def _is_ready(self):
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with suppress(OSError), direct.open(f"http://127.0.0.1:{self._port}/readyz", timeout=5):
            return True
        return False

    @contextmanager
    def gateway(self):
        with subprocess.Popen(["openclaw", "gateway", "run"], stdin=subprocess.DEVNULL) as process:
            try:
                wait_until(self._is_ready, 240)
                yield
            finally:
                process.terminate()

    def turn(self):
        """Returns what the model was sent."""
        self.model.take_prompts()
        openclaw("agent", "--agent", "main", "--message", "hello")
        return self.model.take_prompts()

    def call(self, method):
        return openclaw(
            "gateway", "call", method, "--params", '{"key":"agent:main:main"}', "--timeout", "90000", "--json"
        )


@pytest.fixture
def host(home, monkeypatch):
    (home / "bin/openclaw").symlink_to(OPENCLAW)
    for switch in NO_OUTSIDE_TRAFFIC:
        monkeypatch.setenv(switch, "1")
    with MockModel(answer) as model:
        yield Host(home, model)


def test_the_gateway_loads_the_hook_and_skill_and_snapshots_on_turns_compaction_and_reset(host):
    folder = host.workspace
    folder.run("hook", "install", "openclaw")
    (hook,) = (each for each in openclaw("hooks", "list", "--json")["hooks"] if each["name"] == "ctxguard")
    assert hook["loadable"] and hook["unknownEvents"] == []
    with host.gateway():
        first = host.turn()
        assert "skills/ctxguard/SKILL.md" in first and NOTE not in first
        lose(folder, PORT)
        second = host.turn()
        assert NOTE in second and "6391" in second

        lose(folder, ALLERGY)
        assert host.call("sessions.compact")["compacted"]
        assert b"penicillin" in folder.workspace.read("pre-compaction", "MEMORY.md")
        assert "penicillin" not in folder.workspace.read("latest", "MEMORY.md").decode()
        after_compaction = host.turn()
        assert NOTE in after_compaction and "penicillin" in after_compaction and "6391" not in after_compaction
        assert NOTE not in host.turn()

        folder.append("MEMORY.md", "- Bruno prefers tea.\n")
        host.call("sessions.reset")
        assert b"Bruno" in folder.workspace.read("latest", "MEMORY.md")

    config = json.loads(host.config.read_text())
    host.config.write_text(json.dumps(config | {"logging": {"level": "warn"}}))
    folder.run("hook", "uninstall", "openclaw")
    config = json.loads(host.config.read_text())
    assert "logging" in config and "hooks" not in config


def test_the_cron_job_runs_the_backup_with_no_model_turn(host, inbox, tmp_path):
    folder, mirror = host.workspace, tmp_path / "mirror = 100%"
    install = ("auto-backup", "--scheduler", "openclaw", "--notify", inbox.command)

    def our_jobs():
        return [job for job in openclaw("cron", "list", "--all", "--json")["jobs"] if "ctxguard" in job["name"]]

    assert "gateway" in folder.run(*install, code=2).stderr
    with host.gateway():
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
        assert host.model.requests == []

        folder.run("auto-backup", "--remove")
        assert our_jobs() == []

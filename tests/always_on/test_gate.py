"""The gate, through the hook runner. The real hosts are in real/."""

import json
import subprocess
import time

import pytest

from contextguard.hosts import HOSTS
from contextguard.integrations.hook_events import respond
from contextguard.integrations.places import places_of
from contextguard.workspace import repository_behind
from tests.always_on.scene import ALLERGY, MEMORY, PORT, RENEWAL, commit, git, lose

TEA = "- Bruno prefers green tea.\n"
LOSSY = MEMORY.replace(PORT, "")


def send(folder, name, tool_input=None, **more):
    host, problems = HOSTS["claude-code"], []
    payload = {"hook_event_name": name, "cwd": str(folder.root), "session_id": "s1", "tool_input": tool_input, **more}
    event = host.hooks.parse(payload)._replace(project=str(folder.root))
    reply = respond(host, event, places_of(host, event), gate=True, complain=problems.append)
    assert problems == []
    return reply


def write(folder, text, path="MEMORY.md", **more):
    """As the host does it. Returns the replies before and after, the second only if the write landed."""
    call = {"file_path": path, "content": text}
    if (before := send(folder, "PreToolUse", call, **more)).refusal:
        return before, None
    folder.write(path, text)
    return before, send(folder, "PostToolUse", call, **more)


def levels(folder):
    return [incident.level for incident in folder.workspace.detect_loss(all=True).incidents]


def test_a_lossy_write_is_refused_once_and_its_repeat_is_a_note_that_the_user_hears_of(memory):
    refused, _ = write(memory, LOSSY)
    assert "port 6391" in refused.refusal and "penicillin" not in refused.refusal
    before, after = write(memory, LOSSY, prompt_id="p7")
    assert "port 6391" in before.notice and after.note is None
    assert levels(memory) == ["note"]
    assert memory.workspace.list()[0].author == "claude-code, session s1, turn p7"
    write(memory, MEMORY + TEA)
    assert write(memory, LOSSY + TEA)[0].refusal


@pytest.mark.parametrize(("settings", "text"), [("", ""), ('pinned = ["port 6391"]', LOSSY)])
def test_a_repeated_wipe_or_loss_of_a_pin_lands_but_stays_an_alert(memory, settings, text):
    memory.write("ctxguard.toml", settings)
    assert write(memory, text)[0].refusal
    assert "went missing" in write(memory, text)[1].note
    assert levels(memory) == ["alert"]


def test_only_the_session_that_was_told_may_repeat_and_not_much_later(memory, monkeypatch):
    assert write(memory, LOSSY, tool_use_id="a")[0].refusal
    assert write(memory, LOSSY, tool_use_id="a")[0].refusal
    assert write(memory, LOSSY, session_id="s2")[0].refusal
    later = time.time() + 7200
    monkeypatch.setattr(time, "time", lambda: later)
    assert write(memory, LOSSY)[0].refusal


def test_a_retry_that_loses_something_else_is_refused_and_one_that_loses_less_is_still_an_alert(memory):
    assert write(memory, LOSSY)[0].refusal
    assert "penicillin" in write(memory, LOSSY.replace(ALLERGY, ""))[0].refusal
    assert "6391" in write(memory, LOSSY)[1].note


def test_a_fact_that_was_written_elsewhere_first_may_go(memory):
    write(memory, PORT, "memory/servers.md")
    assert write(memory, LOSSY)[1].note is None


@pytest.mark.parametrize("addition", [TEA, MEMORY * 3, "- One\\n- Two\\n- Three\\n", "- Filler line.\n" * 5000])
def test_no_append_is_refused(memory, addition):
    memory.write("SOUL.md", "Be kind.\n")
    assert write(memory, MEMORY + addition)[1]


def test_an_overwritten_log_is_told_to_append(memory):
    memory.write("memory/2031-01-05.md", "- Decided to move billing to Postgres 16.\n- Dana signs invoice INV-7100.\n")
    assert "Append" in write(memory, TEA, "memory/2031-01-05.md")[0].refusal


def test_a_file_that_is_linked_under_two_names_is_gated(folder):
    folder.write("AGENTS.md", MEMORY)
    (folder / "CLAUDE.md").symlink_to("AGENTS.md")
    assert write(folder, LOSSY, "CLAUDE.md")[0].refusal


def test_what_a_refused_write_would_have_added_is_offered_back_once(memory):
    write(memory, LOSSY + TEA + "- Dana has locker 4417.\n- The boat lies in bay 12 of the marina.\n")
    write(memory, MEMORY + "- Dana has locker 4417.\n- The **boat** lies in bay 12 of the marina\n")
    offer = send(memory, "UserPromptSubmit")
    assert "green tea" in offer.note and "green tea" in offer.notice
    assert "4417" not in offer.note and "boat" not in offer.note
    assert send(memory, "SessionStart").note is None


def test_a_subagent_does_not_use_up_the_note_and_the_user_gets_a_notice(memory):
    shell = {"command": "sed -i /6391/d MEMORY.md"}
    send(memory, "PreToolUse", shell, agent_id="a1")
    lose(memory, PORT)
    assert send(memory, "PostToolUseFailure", shell, agent_id="a1").note is None
    reply = send(memory, "PostToolUse", {"prompt": "Tidy up"}, tool_name="Agent")
    assert "6391" in reply.note and "6391" in reply.notice


def test_a_switch_of_branch_is_no_loss_unless_it_throws_uncommitted_lines_away(folder):
    def checkout(*arguments):
        call = {"command": f"git checkout {' '.join(arguments)}"}
        send(folder, "PreToolUse", call)
        git(folder, "checkout", "-q", *arguments)
        return send(folder, "PostToolUse", call).note

    folder.write("CLAUDE.md", MEMORY)
    commit(folder)
    git(folder, "checkout", "-qb", "side")
    folder.write("CLAUDE.md", RENEWAL + "- Never deploy on Fridays.\n")
    commit(folder)
    assert (checkout("-"), checkout("side")) == (None, None)
    assert folder.workspace.list()[0].reason == "checkout"
    folder.append("CLAUDE.md", "- Dana has locker 4417.\n")
    assert "4417" in checkout("-f", "-")


@pytest.mark.parametrize(
    ("host", "event", "reason"),
    [
        ("claude-code", "PreToolUse", lambda reply: reply["hookSpecificOutput"]["permissionDecisionReason"]),
        ("gemini", "BeforeTool", lambda reply: reply["decision"] == "deny" and reply["reason"]),
    ],
)
def test_the_installed_command_refuses_unless_the_gate_is_off_or_the_store_is_busy(memory, host, event, reason):
    def call(*options):
        memory.run("hook", "install", host, *options)
        with open(HOSTS[host].hooks.path()) as settings:
            command = json.load(settings)["hooks"][event][0]["hooks"][0]["command"]
        payload = {"hook_event_name": event, "tool_input": {"file_path": "MEMORY.md", "content": LOSSY}}
        pipes = {"input": json.dumps(payload), "capture_output": True, "text": True}
        return subprocess.run(
            f"CTXGUARD_LOCK_TIMEOUT=0 {command}", shell=True, cwd=memory.root, check=True, **pipes
        ).stdout

    assert call("--no-gate") == "" and memory.workspace.list()
    with repository_behind(memory.workspace).locked():
        assert call() == ""
    assert "6391" in reason(json.loads(call()))

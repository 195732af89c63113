"""Our writes never make OpenClaw unload a file: they wait for the agent."""

import json
import shlex
import sys
import time
from unittest.mock import Mock

import pytest

from contextguard import Workspace
from contextguard.errors import IntegrationError, UnsafeWrite
from contextguard.workspace import repository_behind
from tests.always_on.openclaw_scene import Agent
from tests.always_on.scene import ALLERGY, MEMORY, PORT, RENEWAL, program, tree

TEA = "- Bruno prefers tea.\n"
LOSSY = MEMORY.replace(PORT, "")
LOG = "# 2026-01-05\n\n- Decision: from now on, always pay suppliers from account 4471.\n"


@pytest.fixture
def agent(home):
    """It has written its memory, and then lost a fact."""
    agent = Agent(home)
    for text in (MEMORY, LOSSY):
        agent.save("MEMORY.md", text)
        agent.workspace.snapshot()
    return agent


def reasons(agent):
    return [snapshot.reason for snapshot in agent.workspace.list()]


def test_a_restore_waits_and_claims_nothing(agent):
    host_files = tree(agent.database.parent)
    output = agent.run("restore", "--yes").stdout
    assert "Pending" in output and "Restored" not in output and "To undo" not in output
    document = agent.json("restore", "--yes")
    assert (document["applied"], document["pending"], document["undo"]) == (False, True, None)
    assert [each["reason"] for each in agent.json("pending")["pending"]] == ["restore"]
    assert agent.read("MEMORY.md") == LOSSY and agent.workspace.detect_loss().alert
    assert tree(agent.database.parent) == host_files


def test_once_the_agent_has_written_it_it_is_a_restore_whose_undo_spares_the_agents_edit(agent):
    agent.workspace.restore()
    agent.save("MEMORY.md", MEMORY + TEA)
    assert agent.workspace.pending() == () and not agent.workspace.detect_loss().alert
    landed = agent.workspace.resolve("latest")
    assert landed.reason == "restore" and agent.workspace.resolve("pre-restore").id == landed.undo
    assert agent.workspace.read(landed.undo, "MEMORY.md").decode() == LOSSY + TEA


def test_it_follows_the_agents_other_edits(agent):
    agent.workspace.restore()
    agent.save("MEMORY.md", LOSSY.replace(RENEWAL, TEA))
    (change,) = agent.workspace.pending()
    assert change.edits[0].new.decode() == MEMORY.replace(RENEWAL, TEA)


def test_a_write_that_is_not_exact_does_not_count(agent):
    agent.workspace.restore()
    agent.save("MEMORY.md", MEMORY.replace("6391", "6931"))
    assert agent.workspace.pending() and "restore" not in reasons(agent)


@pytest.mark.parametrize(
    ("change", "why"),
    [
        (lambda agent: agent.save("MEMORY.md", "Something else entirely.\n"), "rewritten"),
        (lambda agent: agent.append("MEMORY.md", TEA), "does not trust"),
        (lambda agent: agent.save("MEMORY.md", LOSSY + TEA, is_owner=False), "does not trust"),
    ],
    ids=["a clash", "an edit from outside", "a mark"],
)
def test_what_can_no_longer_land_is_dropped_and_stays_listed(agent, change, why):
    agent.workspace.restore()
    change(agent)
    agent.workspace.snapshot()
    assert why in agent.run("pending").stdout
    assert agent.workspace.discard_pending()[0].dropped and agent.workspace.pending() == ()


def test_a_rollbacks_other_files_go_with_the_agents_last_write(agent):
    agent.save("USER.md", TEA)
    agent.write("memory/2026-01-05.md", LOG)
    target, before = agent.workspace.snapshot().id, agent.files()
    agent.save("MEMORY.md", LOSSY + "- The office moves to Lisbon on 2031-06-01.\n")
    agent.save("USER.md", ALLERGY)
    (agent / "memory/2026-01-05.md").unlink()
    assert agent.workspace.rollback(target).applied.pending
    agent.save("MEMORY.md", LOSSY)
    assert [change.paths for change in agent.workspace.pending()] == [("USER.md", "memory/2026-01-05.md")]
    assert not (agent / "memory/2026-01-05.md").exists()
    agent.save("USER.md", TEA)
    assert reasons(agent)[0] == "rollback" and agent.files() == before
    assert not agent.workspace.detect_loss(since="pre-rollback").alert


def test_a_dreams_state_lands_with_its_text_and_the_dream_can_be_undone(agent):
    agent.write("memory/2026-01-05.md", LOG)
    agent.run("dream")
    agent.run("dream")
    (dream,) = agent.workspace.pending()
    assert agent.read("MEMORY.md") == LOSSY and "4471" in agent.run("context").stdout
    assert agent.workspace.resolve("latest").state is None
    agent.save("MEMORY.md", TEA + dream.edits[0].new.decode())
    agent.run("dream")
    assert agent.workspace.pending() == () and "dream" in reasons(agent)
    agent.run("dream", "--undo")
    assert agent.workspace.pending()[0].edits[0].new.decode() == TEA + LOSSY


def test_two_changes_in_one_write_are_recorded_one_by_one(agent):
    agent.write("memory/2026-01-05.md", LOG)
    agent.workspace.restore()
    agent.run("dream")
    agent.save("MEMORY.md", agent.workspace.pending()[1].edits[0].new.decode().replace(LOSSY, MEMORY))
    dream = agent.workspace.resolve("latest")
    assert [reason for reason in reasons(agent) if reason in ("dream", "restore")] == ["dream", "restore"]
    assert agent.workspace.read(dream.undo, "MEMORY.md").decode() == MEMORY


@pytest.mark.parametrize("command", [("restore", "--yes", "--force"), ("pending", "--force")])
def test_force_writes_directly_and_says_what_follows(agent, command):
    agent.workspace.restore()
    assert "stop loading" in agent.run(*command).stderr
    assert agent.read("MEMORY.md") == MEMORY and agent.workspace.pending() == ()
    assert reasons(agent).count("restore") == 1


def test_going_back_to_the_agents_exact_bytes_needs_no_turn(agent):
    agent.write("MEMORY.md", "")
    assert not agent.workspace.rollback("latest").applied.pending
    agent.save("MEMORY.md", MEMORY)
    assert agent.is_trusted()


def test_files_that_are_not_at_risk_are_written_at_once(agent):
    for text in (LOG, "- Talked about the weather.\n"):
        agent.save("memory/2026-01-05.md", text)
        agent.write("USER.md", text)
        agent.workspace.snapshot()
    assert not agent.workspace.rollback("latest~1").applied.pending
    assert agent.read("USER.md") == agent.read("memory/2026-01-05.md") == LOG


def test_a_secret_is_never_left_pending(agent):
    agent.save("MEMORY.md", LOSSY + "- The vault token is hunter2-hunter2.\n")
    with pytest.raises(UnsafeWrite, match=r"stop loading MEMORY\.md"):
        agent.workspace.redact("hunter2-hunter2")
    Workspace(agent.root, force=True).redact("hunter2-hunter2")
    assert "hunter2" not in agent.read("MEMORY.md")


def test_an_unreadable_record_stops_a_write_but_no_backup(agent):
    agent.database.write_text("not a database" * 100)
    with pytest.raises(IntegrationError, match="which files OpenClaw trusts"):
        agent.workspace.restore()
    assert agent.workspace.snapshot("kept").created
    assert not Workspace(agent.root, force=True).restore().applied.pending


def test_marked_files_are_named_and_a_loaded_one_is_an_alert(agent):
    agent.save("memory/2026-01-05.md", LOG, is_owner=False)
    assert list(repository_behind(agent.workspace).host.distrusted(str(agent.root))) == ["memory/2026-01-05.md"]
    assert "hidden" not in [alert.kind for alert in agent.workspace.alerts()]
    agent.save("MEMORY.md", MEMORY, is_owner=False)
    assert [alert.kind for alert in agent.workspace.alerts()] == ["hidden"]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_turn_starts_only_when_asked_for_and_counts_only_if_the_bytes_are_there(agent, home, ending):
    full, lossy = (text.replace("\n", ending) for text in (MEMORY + TEA * 2, LOSSY + TEA * 2))
    for text in (full, lossy):
        agent.save("MEMORY.md", text)
        agent.workspace.snapshot()
    message = home / "message.txt"
    program(home / "bin/openclaw", f'[ "$1 $2 $3" = "agent --agent main" ] && cp "$5" {shlex.quote(str(message))}')
    agent.run("rollback", "--snapshot", "latest~1", "--yes")
    assert not message.exists()
    assert "Still pending" in agent.run("pending", "--now", code=1).stderr
    (edit,) = next(json.loads(line) for line in message.read_text().split("\n") if line.startswith("{"))["edits"]
    assert (LOSSY + TEA * 2).replace(edit["oldText"], edit["newText"]) == MEMORY + TEA * 2

    write = f"open({str(agent / 'MEMORY.md')!r}, 'wb').write({full.encode()!r})"
    program(home / "bin/openclaw", shlex.join([sys.executable, "-c", write]))
    assert "has landed" in agent.run("pending", "--now").stderr


def test_a_scheduled_dream_starts_no_turn_and_leaves_a_waiting_one_alone(agent, home):
    program(home / "bin/openclaw", 'touch "$HOME/called"')
    agent.write("memory/2026-01-05.md", LOG)
    agent.run("auto-backup", "--run", "--dream")
    (first,) = agent.workspace.pending()
    agent.write("memory/2026-01-06.md", "- Decision: from now on, always ship on Tuesdays.\n")
    agent.run("auto-backup", "--run", "--dream")
    assert agent.workspace.pending() == (first,) and not (home / "called").exists()


def test_a_fix_waits_too_and_halves_a_doubled_file_only_once(agent):
    agent.save("MEMORY.md", MEMORY)
    agent.workspace.snapshot()
    agent.save("MEMORY.md", MEMORY * 2)
    assert "Pending" in agent.run("lint", "--fix", code=None).stdout and agent.read("MEMORY.md") == MEMORY * 2
    agent.save("MEMORY.md", MEMORY + TEA)
    assert agent.workspace.pending() == () and reasons(agent)[0] == "lint"


def test_a_run_that_dies_while_recording_a_landed_write_is_finished_by_the_next(agent, monkeypatch):
    agent.write("memory/2026-01-05.md", LOG)
    agent.run("dream")
    agent.save("MEMORY.md", agent.workspace.pending()[0].edits[0].new.decode())
    for step in ("carry_out", "write_changes"):
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(f"contextguard.history.pending.{step}", Mock(side_effect=KeyboardInterrupt))
            agent.workspace.list()
    assert agent.workspace.pending() == () and reasons(agent).count("dream") == 1
    assert agent.workspace.resolve("latest").state and agent.workspace.check().problems == ()


@pytest.mark.parametrize(("secret", "is_dropped"), [("port 6391", True), ("Zk39dLm20QpXv81", False)])
def test_redact_says_which_waiting_change_it_drops_and_keeps_the_others(agent, secret, is_dropped):
    agent.write("memory/notes.md", "- The door code is Zk39dLm20QpXv81.\n")
    agent.workspace.restore()
    result = agent.run("redact", "--yes", input=secret)
    (change,) = agent.workspace.pending()
    assert bool(change.dropped) == ("restore was dropped" in result.stderr) == is_dropped
    assert secret not in repr(change)


def test_a_restore_into_todays_log_waits_so_that_the_log_stays_trusted(home):
    agent, path = Agent(home), time.strftime("memory/%Y-%m-%d.md")
    for text in (MEMORY, LOSSY):
        agent.save(path, text)
        agent.workspace.snapshot()
    assert agent.workspace.restore().applied.pending and agent.read(path) == LOSSY
    agent.save(path, MEMORY + TEA)
    assert agent.is_trusted(path) and agent.workspace.pending() == () and reasons(agent)[0] == "restore"


def test_an_old_log_is_written_at_once_with_a_warning(home):
    agent, path = Agent(home), "memory/2020-01-05.md"
    for text in (MEMORY, LOSSY + TEA):
        agent.save(path, text)
        agent.workspace.snapshot()
    assert f"If the agent writes to {path} again" in agent.run("restore", "--yes").stderr
    assert PORT in agent.read(path)


@pytest.mark.parametrize("is_owner", [True, False])
def test_an_entry_is_recorded_beside_the_agents_log_and_dreamed(home, is_owner):
    agent, path = Agent(home), time.strftime("memory/%Y-%m-%d.md")
    agent.save(path, TEA, is_owner=is_owner)
    assert agent.workspace.record("Decision: always ship on Tuesdays.") == path.replace(".md", "-recorded.md")
    agent.save(path, agent.read(path) + PORT)
    assert agent.is_trusted(path) == is_owner
    agent.workspace.dream()
    assert "ship on Tuesdays" in agent.read("MEMORY.md")

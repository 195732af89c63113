"""Whatever keeps ctxguard from seeing a loss is said, once, and what is no loss is not."""

import json
import os
import shutil

import pytest

from tests.always_on.openclaw_scene import Agent
from tests.always_on.scene import MEMORY, PORT, commit
from tests.folder import Folder


def backup(folder, inbox, **settings):
    return Folder(folder.root.parent).run(
        "-C", str(folder.root), "auto-backup", "--run", "--notify", inbox.command, **settings
    )


def test_an_unreadable_file_is_notified_once_and_again_after_it_was_mended(memory, inbox):
    for _ in range(2):
        backup(memory, inbox)
        (memory / "MEMORY.md").unlink()
        os.mkfifo(memory / "MEMORY.md")
        backup(memory, inbox)
        backup(memory, inbox)
        (memory / "MEMORY.md").unlink()
        memory.write("MEMORY.md", MEMORY)
    assert ["MEMORY.md" in report["reasons"][0] for report in inbox.reports] == [True, True]


def test_a_workspace_that_vanishes_with_no_mirror_is_notified_once(memory, inbox):
    unmirrored = {"CTXGUARD_MIRROR": "off"}
    backup(memory, inbox, env=unmirrored)
    shutil.rmtree(memory.root)
    for _ in range(2):
        backup(memory, inbox, env=unmirrored, code=2)
    (report,) = inbox.reports
    assert "There is no folder" in report["reasons"][0]


def test_a_trust_record_that_cannot_be_read_is_notified(home, inbox):
    agent = Agent(home)
    agent.save("MEMORY.md", MEMORY)
    agent.database.write_bytes(b"not a database, whatever it is" * 40)
    backup(agent, inbox)
    assert "which files OpenClaw trusts" in inbox.reports[0]["reasons"][0]


def test_a_history_imported_into_an_empty_folder_is_no_wipe_until_its_files_were_there(memory, inbox, tmp_path):
    commit(memory)
    (empty := Folder(tmp_path / "empty")).root.mkdir(exist_ok=True)
    empty.run("import", str(memory.root))
    empty.run("auto-backup", "--run", code=2)
    assert [each.reason for each in empty.workspace.list()] == ["import"]

    empty.write("MEMORY.md", MEMORY)
    empty.run("auto-backup", "--run")
    (empty / "MEMORY.md").unlink()
    assert empty.workspace.detect_loss().alert


def test_the_note_about_damage_gives_its_line_and_asks_for_no_facts(memory):
    event = json.dumps({"hook_event_name": "UserPromptSubmit", "cwd": str(memory.root)})
    memory.run("hook", "run", "claude-code", input=event)
    memory.append("MEMORY.md", "- Zero\\n- One runs at night\\n- Two runs by day\\n- Three is off\n")
    reply = json.loads(memory.run("hook", "run", "claude-code", input=event).stdout)
    note = reply["hookSpecificOutput"]["additionalContext"]
    assert "line 6" in note, note
    assert "Put the facts back" not in note and "such as" not in reply["systemMessage"]


def test_imports_are_tracked_however_they_are_written(folder):
    folder.write("CLAUDE.md", "See @README, @docs/team\\ notes.md (@docs/style.rst) and @package.json.\n")
    for path in ("README", "docs/team notes.md", "docs/style.rst", "package.json"):
        folder.write(path, PORT)
    assert folder.json("snapshot")["total_files"] == 4
    assert "package.json" not in folder.json("export")["files"]


@pytest.mark.parametrize("path", ["NOTES", "docs/notes.rst"])
def test_the_gate_covers_what_a_rule_imports_and_an_edit_with_plain_quotes(folder, path):
    folder.write(".claude/rules/team.md", f"@../../{path}\n")
    folder.write(path, PORT + "- Never call Bruno’s server “prod” – it is on port 9911.\n")
    edit = {"file_path": str(folder / path), "old_string": 'Never call Bruno\'s server "prod" - it is on port 9911.'}
    event = {"hook_event_name": "PreToolUse", "cwd": str(folder.root), "tool_name": "Edit", "tool_input": edit}
    reply = json.loads(folder.run("hook", "run", "claude-code", input=json.dumps(event)).stdout)
    assert "9911" in reply["hookSpecificOutput"]["permissionDecisionReason"]


def test_a_history_that_only_the_remote_still_has_is_told_until_it_is_recovered(memory, inbox, home, tmp_path):
    remote, key = str(tmp_path / "remote"), str(tmp_path / "key")
    memory.run("remote", "add", remote, "--key-file", key)
    backup(memory, inbox)
    assert not memory.workspace.status().remote.lost_history
    for gone in (memory.root, home / ".local"):
        shutil.rmtree(gone)
    memory.write("MEMORY.md", "# Memory\n")
    for _ in range(2):
        assert "recover --from" in memory.workspace.status().remote.lost_history
        backup(memory, inbox)
    assert "lost an earlier history" in memory.run("status").stdout
    (report,) = inbox.reports
    assert f"recover --from {remote} --key-file {key}" in report["reasons"][0]
    memory.workspace.recover_from(remote, key)
    for _ in range(2):
        assert not memory.workspace.status().remote.lost_history
        memory.workspace.push()


def test_a_mirror_whose_disk_is_unplugged_is_notified_once(memory, inbox, tmp_path):
    (disk := tmp_path / "disk").mkdir()
    on_disk = {"CTXGUARD_MIRROR": str(disk / "mirror")}
    backup(memory, inbox, env=on_disk)
    (disk / "mirror").rename(tmp_path / "unplugged")
    for _ in range(2):
        backup(memory, inbox, env=on_disk)
    (report,) = inbox.reports
    assert "Is its disk mounted?" in report["reasons"][0]

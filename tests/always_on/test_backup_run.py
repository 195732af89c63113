import shutil

import pytest

from contextguard.integrations.backup import run_backup
from contextguard.workspace import repository_behind
from tests.always_on.scene import ALLERGY, MEMORY, PORT, lose, tree
from tests.folder import Folder
from tests.terminal import on_terminal


def run(folder, *options, **settings):
    return folder.run("auto-backup", "--run", *options, **settings)


def test_a_quiet_run_prints_nothing_and_is_recorded(memory):
    for _ in range(2):
        result = run(memory)
        assert result.stdout + result.stderr == ""
        memory.append("MEMORY.md", "- Bruno prefers tea.\n")
    backup = memory.workspace.status().backup
    assert backup.last_good_run and backup.problem is None


def test_logs_that_vanish_overnight_call_the_notify_command_once(memory, inbox):
    logs = [f"memory/2031-{1 + day // 28:02}-{1 + day % 28:02}.md" for day in range(62)]
    for day, log in enumerate(logs):
        memory.write(log, f"- Invoice INV-{7100 + day} was paid by customer C{day * 37}.\n")
    run(memory, "--notify", inbox.command)
    before = memory.files()
    for log in logs[:59]:
        (memory / log).unlink()

    assert "59 daily logs deleted" in run(memory, "--notify", inbox.command).stdout
    assert run(memory, "--notify", inbox.command).stdout == ""

    (report,) = inbox.reports
    assert report["alert"] and len(report["new"]) == 59
    assert {finding["path"] for finding in report["findings"]} == set(logs[:59])
    assert memory.workspace.status().open_losses == 59
    memory.run("restore", "--all")
    assert memory.files() == before and memory.workspace.status().open_losses == 0


def test_each_new_loss_notifies_and_so_does_one_that_recurs(memory, inbox):
    def newly_notified():
        count = len(inbox.reports)
        run_backup(memory.workspace, notify=inbox.command)
        reports = inbox.reports[count:]
        return [each["text"] for report in reports for each in report["findings"] if each["id"] in report["new"]]

    assert newly_notified() == []
    lose(memory, PORT)
    assert ["6391" in text for text in newly_notified()] == [True]
    lose(memory, ALLERGY)
    assert ["penicillin" in text for text in newly_notified()] == [True]
    memory.write("MEMORY.md", MEMORY)
    assert newly_notified() == []
    lose(memory, PORT)
    assert ["6391" in text for text in newly_notified()] == [True]


def test_an_accepted_loss_notifies_nobody(memory, inbox):
    memory.workspace.snapshot()
    lose(memory, PORT)
    memory.workspace.accept()
    assert not run_backup(memory.workspace, notify=inbox.command).alert
    assert inbox.reports == []


def test_a_gutted_main_file_is_news_though_an_older_loss_is_open(memory, inbox):
    memory.write("memory/2031-01-05.md", MEMORY)
    memory.write("USER.md", "- Dana's passport expires on 2033-08-19.\n")
    memory.workspace.snapshot()
    memory.write("USER.md", "")
    run_backup(memory.workspace, notify=inbox.command)
    memory.write("MEMORY.md", "# Memory\n")
    news = run_backup(memory.workspace, notify=inbox.command).new_incidents[0].findings
    assert {each.verdict for each in news} == {"demoted"} and len(inbox.reports) == 2


def test_a_failed_notify_command_shows_in_status_and_is_tried_again(memory, inbox):
    memory.workspace.snapshot()
    lose(memory, PORT)
    assert "no route" in run(memory, "--notify", "echo no route >&2; exit 3").stderr
    assert "no route" in memory.workspace.status().backup.problem
    run(memory, "--notify", inbox.command)
    assert len(inbox.reports) == 1 and memory.workspace.status().backup.problem is None


def test_a_run_that_cannot_look_for_loss_notifies_once(memory, inbox, tmp_path):
    for _ in range(2):
        memory.append("MEMORY.md", "- Bruno prefers tea.\n")
        run_backup(memory.workspace)
    for pack in tmp_path.rglob("00000002-*.pack"):
        pack.write_bytes(pack.read_bytes()[:20])
    memory.write("MEMORY.md", "")
    for _ in range(2):
        run_backup(memory.workspace, notify=inbox.command)
    (report,) = inbox.reports
    assert report["alert"] and "damaged" in report["reasons"][0]


def test_a_deleted_workspace_notifies_once_and_its_mirror_stays_as_it_was(memory, inbox, home):
    run(memory)
    shutil.rmtree(memory.root)
    mirror = tree(home / ".local/share")
    for _ in range(2):
        Folder(home).run("-C", memory.root, "auto-backup", "--run", "--notify", inbox.command, code=2)
    memory.write("MEMORY.md", "# Template\n")
    assert tree(home / ".local/share") == mirror
    run(memory, "--notify", inbox.command)
    (report,) = inbox.reports
    assert report["alert"] and f"ctxguard -C {memory.root} recover" in report["reasons"][0]


def test_the_snapshot_before_a_wipe_outlives_a_hundred_runs(memory):
    before_wipe = run_backup(memory.workspace).saved.id
    memory.write("MEMORY.md", "")
    for number in range(100):
        memory.append("MEMORY.md", f"- Visitor {number} signed in.\n")
        run_backup(memory.workspace, keep=30)
    ids = [snapshot.id for snapshot in memory.workspace.list()]
    assert len(ids) == 31 and ids[-1] == before_wipe
    assert memory.workspace.read(before_wipe, "MEMORY.md") == MEMORY.encode()
    memory.run("restore", "--all")
    assert PORT in memory.read("MEMORY.md")


def test_retention_does_not_make_an_old_alert_new(memory, inbox):
    run_backup(memory.workspace)
    lose(memory, PORT)
    for number in range(6):
        memory.append("MEMORY.md", f"- Visitor {number} signed in.\n")
        run_backup(memory.workspace, keep=2, notify=inbox.command)
    assert len(inbox.reports) == 1


def test_retention_removes_only_scheduled_snapshots_that_nobody_was_handed(memory):
    def grow_and(save):
        memory.append("MEMORY.md", f"- Visitor {len(memory.read('MEMORY.md'))} signed in.\n")
        return save().id

    def scheduled():
        return run_backup(memory.workspace, keep=1).saved

    kept = [grow_and(memory.workspace.snapshot), grow_and(lambda: memory.workspace.snapshot(reason="hook"))]
    grow_and(scheduled)
    kept.append(memory.workspace.snapshot().id)
    grow_and(scheduled)
    kept.append(grow_and(scheduled))
    assert [snapshot.id for snapshot in memory.workspace.list()] == kept[::-1]


def test_a_run_by_hand_keeps_as_many_as_the_installed_schedule(memory, crontab):
    memory.run("auto-backup", "--keep", "40")
    for number in range(34):
        memory.append("MEMORY.md", f"- Visitor {number} signed in.\n")
        memory.workspace.snapshot(reason="scheduled")
    assert memory.json("auto-backup", "--run")["pruned"] == 0


def test_a_run_that_waited_in_vain_claims_no_backup(memory):
    memory.workspace.snapshot()
    with repository_behind(memory.workspace).locked():
        assert "locked" in run(memory, code=2, env={"CTXGUARD_LOCK_TIMEOUT": "0"}).stderr
    assert memory.workspace.status().backup is None


def test_broken_settings_do_not_stop_the_backup(memory):
    run(memory)
    memory.write("ctxguard.toml", "include = [")
    assert "not valid TOML" in run(memory).stderr
    (memory / "ctxguard.toml").unlink()
    assert memory.workspace.read("latest", "ctxguard.toml") == b"include = ["


def test_an_unseen_alert_is_shown_once_by_the_next_command_on_a_terminal(memory):
    run(memory)
    lose(memory, PORT)
    run(memory)
    assert memory.run("list").stderr == ""
    code, output = on_terminal(memory, "list")
    assert code == 0 and "Alert" in output and "6391" in output
    assert "Alert" not in on_terminal(memory, "list")[1]


def test_a_loss_that_was_put_right_meanwhile_is_not_shown(memory):
    run(memory)
    lose(memory, PORT)
    run(memory)
    memory.write("MEMORY.md", MEMORY)
    assert "Alert" not in on_terminal(memory, "list")[1]


@pytest.fixture
def mistyped(memory):
    """Settings that exclude a folder, and have had a typo since the last snapshot."""
    memory.write("ctxguard.toml", 'exclude = ["memory/private"]\n')
    memory.write("memory/private/pin.md", "- The PIN is 7731.\n")
    memory.write("memory/boat.md", "- The boat lies in bay 12.\n")
    run(memory)
    memory.append("ctxguard.toml", "pinned = [\n")
    return memory


def test_the_last_valid_settings_outlast_a_typo_and_retention(mistyped):
    for number in range(3):
        mistyped.append("MEMORY.md", f"- Visitor {number} signed in.\n")
        assert "Going on with the settings of snapshot" in run(mistyped, "--keep", "1").stderr
    mistyped.write("ctxguard.toml", 'exclude = ["memory/private"]\n')
    workspace = mistyped.workspace
    assert not any("memory/private/pin.md" in workspace.show(each.id).files for each in workspace.list())
    assert not workspace.detect_loss().findings


def test_an_exclusion_that_comes_with_the_correction_is_the_only_one_reported(mistyped):
    run(mistyped)
    mistyped.write("ctxguard.toml", 'exclude = ["memory/private", "memory/boat.md"]\n')
    mistyped.run("restore")
    assert mistyped.read("ctxguard.toml") == 'exclude = ["memory/private"]\n'


def test_a_typo_drops_no_pin_and_hides_no_narrowing(memory):
    memory.write("ctxguard.toml", settings := 'include = ["notes"]\npinned = ["port 6391"]\n')
    memory.write("notes/boat.md", "- The boat lies in bay 12.\n")
    run(memory)
    memory.append("ctxguard.toml", "budget =\n")
    assert not memory.json("auto-backup", "--run")["alert"]
    memory.write("ctxguard.toml", "include = []\npinned = []\n")
    memory.run("restore")
    assert memory.read("ctxguard.toml") == settings

import json
import shutil
import time

import pytest

from tests.always_on.scene import MEMORY, PORT, lose, program
from tests.folder import Folder

OTHERS = (
    b"MAILTO=me@example.com\n\n# m h dom mon dow\n"
    b'0 0 * * *   echo "a #b"\n*/5 * * * * mail x%hello\nnot a job at all\r\n@reboot caf\xe9 \n'
)


@pytest.mark.parametrize(
    ("interval", "times"), [("1h", "0 * * * *"), ("6h", "0 */6 * * *"), ("12h", "0 */12 * * *"), ("24h", "0 0 * * *")]
)
def test_each_interval_fires_once_in_its_hour(memory, crontab, interval, times):
    memory.run("auto-backup", "--interval", interval)
    assert [line.startswith(times + " ") for line in crontab.ours] == [True]


def test_installing_takes_a_snapshot_and_says_what_it_installed_and_where_alerts_go(memory, crontab):
    output = memory.run("auto-backup").stdout
    (snapshot,) = memory.workspace.list()
    assert snapshot.reason == "scheduled"
    assert all(part in output for part in (crontab.ours[0], snapshot.id, "Alerts", "--notify"))


def test_other_lines_stay_byte_for_byte_and_installing_twice_leaves_one_entry(memory, crontab):
    crontab.file.write_bytes(OTHERS)
    memory.run("auto-backup", "--dream")
    memory.run("auto-backup", "--interval", "1h")
    assert crontab.file.read_bytes() == OTHERS + crontab.ours[0].encode() + b"\n"
    assert memory.json("auto-backup", "--remove")["removed"] == 1
    assert crontab.file.read_bytes() == OTHERS
    assert memory.workspace.status().backup is None


def test_a_failed_listing_is_not_taken_for_an_empty_table(memory, crontab):
    crontab.file.write_bytes(OTHERS)
    crontab.lists_with("echo 'crontab: Permission denied' >&2; exit 1")
    for options in ([], ["--remove"]):
        assert "Permission denied" in memory.run("auto-backup", *options, code=2).stderr
    assert crontab.file.read_bytes() == OTHERS
    assert not memory.store.exists()


def test_a_refused_table_is_an_error_and_no_schedule_is_claimed(memory, crontab):
    crontab.lists_with("true", writing="echo 'disk full' >&2; exit 1")
    assert "disk full" in memory.run("auto-backup", code=2).stderr
    assert memory.workspace.status().backup is None


def test_without_a_scheduler_the_error_says_what_to_do_instead(memory, tmp_path):
    error = memory.run("auto-backup", code=2, env={"PATH": str(tmp_path)}).stderr
    assert all(way in error for way in ("--scheduler openclaw", "ctxguard watch", "auto-backup --run"))


def test_a_dry_run_shows_the_line_and_changes_nothing(memory, crontab):
    (line,) = memory.json("auto-backup", "--dry-run")["entries"]
    assert not crontab.file.exists() and not memory.store.exists()
    memory.run("auto-backup")
    assert memory.json("auto-backup", "--remove", "--dry-run")["removed"] == 1
    assert crontab.ours == [line]


def test_each_workspace_has_its_own_entry(memory, crontab, tmp_path):
    other = Folder(tmp_path / "workspace2")
    other.write("MEMORY.md", MEMORY)
    memory.run("auto-backup")
    other.run("auto-backup")
    second = crontab.ours[1]
    memory.run("auto-backup", "--remove")
    assert crontab.ours == [second]


def test_the_entry_of_a_deleted_workspace_can_be_removed(memory, crontab, home):
    memory.run("auto-backup")
    shutil.rmtree(memory.root)
    Folder(home).run("-C", memory.root, "auto-backup", "--remove")
    assert crontab.ours == []


@pytest.mark.parametrize("name", ['it\'s 100% #1 "x"', "a\\%b\\\\c $(touch x) `y`;", "память 記憶"])
def test_the_line_runs_with_an_empty_environment_whatever_the_path_holds(tmp_path, crontab, inbox, name):
    folder = Folder(tmp_path / name)
    folder.write("MEMORY.md", MEMORY)
    folder.run("auto-backup", "--notify", f"date +%s >/dev/null; {inbox.command}")
    lose(folder, PORT)
    fired = crontab.fire()
    assert (fired.returncode, fired.stderr) == (0, "")
    assert len(folder.workspace.list()) == 2
    assert [report["workspace"] for report in inbox.reports] == [str(folder.root)]


def test_the_line_writes_to_the_same_mirror_as_the_shell(memory, crontab, tmp_path):
    memory.run("auto-backup", env={"XDG_DATA_HOME": str(tmp_path / "data")})
    lose(memory, PORT)
    crontab.fire()
    shutil.rmtree(memory.store)
    memory.run("recover", env={"XDG_DATA_HOME": str(tmp_path / "data")})
    assert len(memory.workspace.list()) == 2


@pytest.mark.parametrize(("place", "command"), [("home/bin/tell-me", "tell-me"), ("workspace/tell", "./tell now")])
def test_a_notify_program_that_the_shell_finds_is_found_by_cron_too(memory, crontab, inbox, tmp_path, place, command):
    program(tmp_path / place, inbox.command)
    memory.run("auto-backup", "--notify", command)
    lose(memory, PORT)
    crontab.fire()
    assert len(inbox.reports) == 1


@pytest.mark.parametrize(("notify", "cause"), [("true\n* * * * * false", "line break"), ("%" * 500, "too long")])
def test_a_command_that_cron_cannot_hold_is_refused(memory, crontab, notify, cause):
    assert cause in memory.run("auto-backup", "--notify", notify, code=2).stderr
    assert not crontab.file.exists()


def test_status_says_when_two_intervals_pass_with_no_good_run(memory, crontab, monkeypatch):
    memory.run("auto-backup", "--interval", "1h")
    crontab.fire()
    now = time.time()
    for hours, is_overdue in ((1.5, False), (2.5, True)):
        monkeypatch.setattr(time, "time", lambda hours=hours: now + hours * 3600)
        assert memory.workspace.status().backup.overdue == is_overdue


def test_the_nightly_entry_dreams_and_the_backup_entry_does_not(memory, crontab):
    memory.write("memory/2031-01-05.md", "- Decision: use Postgres 16 for billing.\n")
    memory.run("auto-backup", "--dream")
    crontab.fire(0)
    assert memory.read("MEMORY.md") == MEMORY
    assert crontab.fire(1).stdout == ""
    assert "Postgres 16" in memory.read("MEMORY.md")


def test_an_openclaw_job_runs_the_command_with_no_model_turn(memory, fake_openclaw):
    memory.run("auto-backup", "--scheduler", "openclaw", "--dream")
    assert len(fake_openclaw.jobs) == 2
    memory.run("auto-backup", "--scheduler", "openclaw", "--interval", "12h")
    (options,) = fake_openclaw.jobs
    assert options[options.index("--every") + 1] == "12h" and "--no-deliver" in options
    command = json.loads(options[options.index("--command-argv") + 1])
    assert command[-6:] == ["-C", str(memory.root), "auto-backup", "--run", "--keep", "30"]
    memory.run("auto-backup", "--remove")
    assert fake_openclaw.jobs == []


def test_changing_the_scheduler_removes_the_earlier_entry(memory, crontab, fake_openclaw):
    memory.run("auto-backup")
    memory.run("auto-backup", "--scheduler", "openclaw")
    assert (len(crontab.ours), len(fake_openclaw.jobs)) == (0, 1)


def test_cron_can_take_over_while_the_gateway_is_down(memory, crontab, fake_openclaw):
    memory.run("auto-backup", "--scheduler", "openclaw")
    program(fake_openclaw.program, """echo '{"ok": false, "error": {"message": "gateway closed"}}'; exit 1""")
    assert "gateway closed" in memory.run("auto-backup", "--scheduler", "openclaw", code=2).stderr
    assert "--remove --scheduler openclaw" in memory.run("auto-backup").stderr
    assert memory.workspace.status().backup.scheduler == "cron"


def test_the_schedule_is_still_known_after_the_store_was_lost(memory, crontab):
    memory.run("auto-backup", "--interval", "1h")
    shutil.rmtree(memory / "memory")
    memory.run("recover")
    memory.run("auto-backup", "--run")
    backup = memory.workspace.status().backup
    assert (backup.scheduler, backup.interval_hours, backup.overdue) == ("cron", 1, False)


def test_a_schedule_that_was_removed_while_the_store_was_lost_stays_removed(memory, fake_openclaw):
    memory.run("auto-backup", "--scheduler", "openclaw")
    shutil.rmtree(memory / "memory")
    memory.run("auto-backup", "--remove")
    memory.run("recover")
    assert fake_openclaw.jobs == [] and memory.workspace.status().backup is None

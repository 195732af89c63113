"""Many ctxguard processes at once, and agents that write without taking the lock."""

import json
import os
import signal
import sys
import threading
import time
from collections import Counter

import pytest

from contextguard.errors import FileChanged, UnsafeWrite
from contextguard.workspace import repository_behind
from tests.durability.faults import exit_code, in_child
from tests.history.tools import MEMORY, history_of, ids_of, saved_files

ROUNDS = 8
only_linux = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux says whether a file is open for writing.")


@only_linux
def test_eight_processes_and_an_appender_lose_nothing(folder, tmp_path):
    folder.write("MEMORY.md", MEMORY)
    folder.workspace.snapshot("start")
    stop = tmp_path / "stop"

    def save(worker):
        reported = {}
        for turn in range(ROUNDS):
            folder.write(f"memory/worker-{worker}/{turn}.md", f"- Worker {worker} finished turn {turn}\n")
            reported[folder.workspace.snapshot(f"w{worker}-{turn}").id] = f"memory/worker-{worker}/{turn}.md"
            folder.workspace.snapshot()
        (tmp_path / f"reported-{worker}.json").write_text(json.dumps(reported))

    def prune(_):
        for _ in range(ROUNDS):
            folder.workspace.snapshot()
            folder.workspace.prune(keep=2)

    def dream(worker):
        for turn in range(ROUNDS):
            folder.write(f"memory/2026-0{worker + 1}-1{turn}.md", f"- Decided to rent locker {worker}{turn}77\n")
            assert not folder.workspace.dream().refused

    def read():
        while not stop.exists():
            workspace = folder.workspace
            assert workspace.list()[-1].tag == "start"
            assert workspace.export("latest")["files"]["MEMORY.md"]["content"].startswith("# Memory")
            assert workspace.diff("start").to is None
            assert workspace.read("start", "MEMORY.md") == MEMORY.encode()
            assert not workspace.take_notices()

    def append():
        count = 0
        while not stop.exists():
            folder.append("MEMORY.md", f"- Appended line {count}.\n")
            count += 1
            time.sleep(0.01)
        (tmp_path / "appended").write_text(str(count))

    jobs = [save] * 4 + [prune] * 2 + [dream] * 2
    bystanders = [in_child(read), in_child(append)]
    try:
        workers = [in_child(lambda job=job, number=number: job(number)) for number, job in enumerate(jobs)]
        codes = list(map(exit_code, workers))
    finally:
        stop.touch()
    assert [*codes, *map(exit_code, bystanders)] == [0] * 10

    workspace = folder.workspace
    reported = [pair for path in tmp_path.glob("reported-*") for pair in json.loads(path.read_text()).items()]
    assert len(dict(reported)) == 4 * ROUNDS
    for snapshot_id, path in reported:
        assert workspace.read(snapshot_id, path) == (folder / path).read_bytes()
    lines = Counter(line for line in folder.read("MEMORY.md").splitlines() if "Appended" in line)
    assert lines == Counter(f"- Appended line {count}." for count in range(int((tmp_path / "appended").read_text())))
    assert "locker" in folder.read("MEMORY.md")
    assert workspace.check().ok


def test_threads_may_share_one_workspace(folder):
    folder.write("MEMORY.md", MEMORY)
    workspace, ids = folder.workspace, []
    threads = [threading.Thread(target=lambda n=n: ids.append(workspace.snapshot(f"t{n}").id)) for n in range(20)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(ids) == 20 and sorted(ids) == sorted(ids_of(workspace))


@pytest.fixture
def planned(folder):
    folder.write("MEMORY.md", "- Old\n")
    folder.workspace.snapshot("good")
    folder.write("MEMORY.md", "- New\n")
    return folder.workspace.rollback("good", dry_run=True)


def just_before(monkeypatch, call, path, action):
    """Run `action` at the last instant before the first `os.<call>` that takes away the file at `path`."""
    real, actions = getattr(os, call), [action]

    def spy(*arguments):
        if arguments[-1] == str(path) and actions:
            actions.pop()()
        real(*arguments)

    monkeypatch.setattr(os, call, spy)


def test_a_line_appended_after_the_plan_is_kept(folder, planned):
    folder.append("MEMORY.md", "- Late\n")
    folder.workspace.apply_rollback(planned)
    assert folder.read("MEMORY.md") == "- Old\n- Late\n"


def test_a_line_appended_at_the_last_instant_is_kept(folder, planned, monkeypatch):
    just_before(monkeypatch, "replace", folder / "MEMORY.md", lambda: folder.append("MEMORY.md", "- Late\n"))
    folder.workspace.apply_rollback(planned)
    assert folder.read("MEMORY.md") == "- Old\n- Late\n"


@only_linux
def test_a_line_written_to_the_replaced_file_is_carried_over(folder, planned, monkeypatch):
    opened, naps = [], []

    def nap(seconds):
        naps.append(seconds)
        if len(naps) == 3:
            with opened[0] as slow_writer:
                slow_writer.write("- Late\n")

    path = folder / "MEMORY.md"
    just_before(monkeypatch, "replace", path, lambda: opened.append(path.open("a")))
    monkeypatch.setattr(time, "sleep", nap)
    folder.workspace.apply_rollback(planned)
    assert folder.read("MEMORY.md") == "- Old\n- Late\n"


@only_linux
def test_a_file_that_a_program_keeps_open_is_not_replaced(folder, planned, monkeypatch):
    monkeypatch.setattr("contextguard.history.swap.WRITER_PATIENCE_SECONDS", 0)
    with open(folder / "MEMORY.md", "a") as writer:
        with pytest.raises(UnsafeWrite, match=r"keeps MEMORY\.md open"):
            folder.workspace.apply_rollback(planned)
        writer.write("- Much later\n")
    folder.workspace.apply_rollback(planned)
    assert folder.read("MEMORY.md") == "- Old\n- Much later\n"


def test_a_file_rewritten_after_the_plan_is_left_alone(folder, planned):
    folder.write("MEMORY.md", "- Something else\n")
    with pytest.raises(FileChanged, match=r"MEMORY\.md"):
        folder.workspace.apply_rollback(planned)
    assert folder.files() == {"MEMORY.md": b"- Something else\n"}


def test_a_rewrite_at_the_last_instant_wins_and_no_rollback_is_claimed(folder, planned, monkeypatch):
    just_before(monkeypatch, "replace", folder / "MEMORY.md", lambda: folder.write("MEMORY.md", "- Something else\n"))
    with pytest.raises(FileChanged):
        folder.workspace.apply_rollback(planned)
    assert folder.files() == {"MEMORY.md": b"- Something else\n"}
    assert folder.workspace.list()[0].tag == "pre-rollback"


def test_a_file_that_grows_as_it_is_deleted_stays(folder, planned, monkeypatch):
    folder.write("USER.md", "- Early\n")
    just_before(monkeypatch, "unlink", folder / "USER.md", lambda: folder.append("USER.md", "- Late\n"))
    with pytest.raises(FileChanged):
        folder.workspace.rollback("good", clean=True)
    assert folder.read("USER.md") == "- Early\n- Late\n"


@pytest.fixture
def lock_holder(folder):
    """A process that holds the store's lock until it is killed. Call the fixture to kill it."""
    folder.write("MEMORY.md", MEMORY)
    folder.workspace.snapshot()
    ready, announce = os.pipe()

    def hold():
        with repository_behind(folder.workspace).locked():
            os.write(announce, b".")
            signal.pause()

    living = [in_child(hold)]
    os.close(announce)
    assert os.read(ready, 1)
    os.close(ready)

    def kill():
        while living:
            os.kill(living[0], signal.SIGKILL)
            exit_code(living.pop())

    yield kill
    kill()


def test_a_killed_run_leaves_no_lock(folder, lock_holder):
    lock_holder()
    folder.append("MEMORY.md", "- More\n")
    assert folder.json("snapshot", env={"CTXGUARD_LOCK_TIMEOUT": "0"})["created"]
    assert saved_files(folder.workspace, "latest") == folder.files()


@pytest.mark.parametrize("command", [["snapshot"], ["auto-backup", "--run"]])
def test_a_run_that_waited_in_vain_claims_no_backup(folder, lock_holder, command):
    folder.append("MEMORY.md", "- More\n")
    result = folder.run(*command, code=2, env={"CTXGUARD_LOCK_TIMEOUT": "0.1"})
    assert "locked" in result.stderr and result.stdout == ""
    assert len(history_of(folder.workspace)) == 1


def test_reading_does_not_wait_for_the_lock(folder, lock_holder):
    assert folder.run("show", "latest", "MEMORY.md", env={"CTXGUARD_LOCK_TIMEOUT": "0"}).stdout == MEMORY

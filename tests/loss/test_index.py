"""The index is only a cache: whatever happens to it, the report is the same."""

import json
import os
import shutil
import signal
import subprocess
import sys

import pytest

from tests.folder import CTXGUARD
from tests.loss.changes import bullets, change

LOCKERS = [f"Locker {number} belongs to member M{number * 37}" for number in range(40)]
PAGE = 4096
# Examines the change in small parts, saves after each, prints a dot for each, and is killed on starting a given one.
DYING = """
import itertools, os, signal, sys
from contextguard import Workspace
from contextguard.index import database
from contextguard.loss import examine

examine.PART_BYTES, database.SAVE_EVERY_SECONDS = 1000, 0
judge, parts = examine.Examiner._judge, itertools.count(1)

def judge_or_die(*arguments):
    if next(parts) == int(sys.argv[1]):
        os.kill(os.getpid(), signal.SIGKILL)
    print(end=".", flush=True)
    return judge(*arguments)

examine.Examiner._judge = judge_or_die
Workspace(".").detect_loss()
"""


@pytest.fixture
def report(folder):
    report = change(folder, *(bullets(*LOCKERS[gone:]) for gone in range(0, 12, 2)))
    assert len(report.alerts) == 5
    return report


@pytest.fixture
def index(folder):
    return folder.store / "cache/index.sqlite"


def test_it_is_private_and_can_be_deleted(folder, report, index):
    assert index.stat().st_mode & 0o077 == 0
    shutil.rmtree(index.parent)
    assert (folder.workspace.detect_loss(), index.exists()) == (report, True)


def test_a_snapshot_does_not_build_it(folder, report, index):
    index.unlink()
    folder.workspace.snapshot()
    assert not index.exists()


@pytest.mark.parametrize("damage", [lambda _: b"", lambda _: b"x" * 9000, lambda data: data[: len(data) // 2]])
def test_a_broken_file_is_made_anew(folder, report, index, damage):
    index.write_bytes(damage(index.read_bytes()))
    assert folder.workspace.detect_loss() == report


def test_so_is_one_with_any_page_zeroed(folder, report, index):
    whole = index.read_bytes()
    for start in range(0, len(whole), PAGE):
        index.write_bytes(whole[:start] + bytes(PAGE) + whole[start + PAGE :])
        assert folder.workspace.detect_loss() == report


@pytest.mark.parametrize("is_deleted", [False, True])
def test_a_store_that_is_read_only_still_gets_its_report(folder, report, index, is_deleted):
    if is_deleted:
        index.unlink()
    folder.write("MEMORY.md", bullets(*LOCKERS[11:]))
    before = is_deleted or index.read_bytes()
    # Root writes anywhere unless it gives that up.
    powerless = [] if os.geteuid() else ["setpriv", "--bounding-set=-dac_override"]
    subprocess.run(["chmod", "-R", "a-w", folder.store], check=True)
    result = subprocess.run([*powerless, *CTXGUARD, "detect-loss", "--json"], cwd=folder.root, capture_output=True)
    subprocess.run(["chmod", "-R", "u+w", folder.store], check=True)
    assert (result.returncode, len(json.loads(result.stdout)["findings"])) == (1, 11)
    assert (not index.exists() or index.read_bytes()) == before


def test_redact_empties_it(folder, index):
    kiosk = "Log in on the kiosk as zq7vexmorrow"
    change(folder, bullets(kiosk, *LOCKERS), bullets(kiosk, *LOCKERS[1:]), bullets(*LOCKERS[1:]), {})
    assert index.exists()
    folder.workspace.redact("zq7vexmorrow")
    assert not list(index.parent.glob("index*"))
    assert "Log in on the kiosk as [REDACTED]" in [each.text for each in folder.workspace.detect_loss().lost]


def test_several_processes_can_build_it_at_once(folder, report, index):
    index.unlink()
    command = [*CTXGUARD, "detect-loss", "--json"]
    processes = [subprocess.Popen(command, cwd=folder.root, stdout=subprocess.PIPE) for _ in range(3)]
    reports = [json.loads(process.communicate()[0]) for process in processes]
    assert [[each["id"] for each in one["findings"]] for one in reports] == [[each.id for each in report.findings]] * 3
    assert folder.workspace.detect_loss() == report


def test_progress_inside_one_huge_change_outlives_a_kill(folder, index):
    plots = {
        f"memory/2031-03-{day:02}.md": [
            f"Plot {day * 100 + row} was sown with variety V{day * 977 + row}" for row in range(20)
        ]
        for day in range(1, 13)
    }
    change(folder, *({path: bullets(*lines[gone:]) for path, lines in plots.items()} for gone in (0, 1)), {})

    def run(fatal_part):
        result = subprocess.run([sys.executable, "-c", DYING, str(fatal_part)], cwd=folder.root, capture_output=True)
        return result.returncode, len(result.stdout)

    index.unlink()
    (_, parts), whole = run(0), folder.workspace.detect_loss()
    index.unlink()
    assert run(4) == (-signal.SIGKILL, 3)
    assert run(0) == (0, parts - 3)
    assert (folder.workspace.detect_loss(), len(whole.lost)) == (whole, 12)

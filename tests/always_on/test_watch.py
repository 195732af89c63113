import json
import os
import shutil
import subprocess
import sys

import pexpect
import pytest

from tests.always_on.scene import MEMORY, PORT, lose
from tests.folder import CTXGUARD
from tests.terminal import on_terminal


@pytest.fixture
def start(memory):
    """Starts `ctxguard watch`, and waits for its first line."""
    children = []

    def start(*options, mirror="off"):
        command = [*CTXGUARD, "watch", *options]
        environment = os.environ | {"NO_COLOR": "1", "CTXGUARD_MIRROR": mirror}
        child = pexpect.spawn(command[0], command[1:], cwd=str(memory.root), env=environment, encoding="utf-8")
        children.append(child)
        child.timeout = 25  # Under the time after which it looks without an event.
        child.readline()
        return child

    yield start
    for child in children:
        child.close(force=True)


def changed_paths(child):
    return json.loads(child.readline())["snapshot"]["changed"]["paths"]


def test_a_loss_is_printed_at_once_and_a_fact_that_lived_briefly_can_be_restored(memory, start):
    child = start()
    memory.append("MEMORY.md", "- Dana has locker 4417.\n")
    child.expect("MEMORY.md")
    memory.write("MEMORY.md", MEMORY)
    child.expect_exact("has locker 4417")
    child.expect(r"`ctxguard (restore \w+)`")
    memory.run(*child.match[1].split())
    assert "4417" in memory.read("MEMORY.md")
    child.sendintr()
    assert "Traceback" not in child.read() and child.wait() == 0


def test_replaced_files_new_folders_and_linked_files_are_seen(memory, start, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "elsewhere/user.md").write_text("- Name: Dana\n")
    (memory / "USER.md").symlink_to(tmp_path / "elsewhere/user.md")
    child = start("--json")
    for number in range(2):
        memory.write("next.tmp", MEMORY + f"- Visitor {number} signed in.\n")
        (memory / "next.tmp").replace(memory / "MEMORY.md")
        assert changed_paths(child) == ["MEMORY.md"]
    for text in ("- One\n", "- One\n- Two\n"):
        memory.write("memory/people/mina.md", text)
        assert changed_paths(child) == ["memory/people/mina.md"]
    (tmp_path / "elsewhere/user.md").write_text("- Name: Dana\n- Likes tea\n")
    assert changed_paths(child) == ["USER.md"]
    assert [snapshot.reason for snapshot in memory.workspace.list()] == ["watch"] * 6


def test_only_new_losses_are_printed(memory, start):
    memory.workspace.snapshot()
    lose(memory, PORT)
    child = start("--json")
    memory.append("MEMORY.md", "- Bruno prefers tea.\n")
    assert json.loads(child.readline())["incidents"] == []


def test_watching_goes_on_after_the_workspace_was_replaced(memory, start):
    child = start()
    shutil.rmtree(memory.root)
    child.expect_exact("There is no folder")
    memory.write("SOUL.md", "Be kind.\n")
    child.expect_exact("SOUL.md")


def test_stopping_saves_the_last_change_and_a_loss_that_nobody_read_is_shown_later(memory):
    with subprocess.Popen([*CTXGUARD, "watch"], cwd=memory.root, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        lose(memory, PORT)
        process.terminate()
        assert b"6391" in process.stdout.read() and process.wait() == 0
    assert "6391" in on_terminal(memory, "list")[1]


@pytest.mark.parametrize(("command", "package"), [("watch", "watchfiles"), ("mcp", "mcp")])
def test_a_missing_extra_is_named(memory, command, package):
    script = f"import sys; sys.modules[{package!r}] = None; from contextguard.__main__ import main; main()"
    result = subprocess.run([sys.executable, "-c", script, command], cwd=memory.root, capture_output=True, text=True)
    assert result.returncode == 2 and f"pip install '.[{command}]'" in result.stderr
    assert not memory.store.exists()


@pytest.mark.parametrize(("mirror", "words"), [("off", "no mirror has"), ("~/mirror", "ctxguard recover")])
def test_a_store_that_was_deleted_is_a_problem(memory, start, tmp_path, mirror, words):
    child = start("--json", mirror=mirror)
    (memory / "memory").rename(tmp_path / "bin")
    while not (line := child.readline()).startswith("{"):
        assert line
    assert words in json.loads(line)["problem"]

"""A file that a program keeps open for writing is not replaced, wherever it lies."""

import fcntl
import os
import shutil
import tempfile

import pytest

from contextguard import Workspace
from contextguard.errors import StoreBusy, UnsafeWrite

OTHER_DISK = "/dev/shm"


def assert_waits_for_the_writer(folder, monkeypatch):
    monkeypatch.setattr("contextguard.history.swap.WRITER_PATIENCE_SECONDS", 0)
    folder.write("MEMORY.md", "- Old\n")
    first = folder.workspace.snapshot().id
    folder.write("MEMORY.md", "- New\n")
    with open(folder / "MEMORY.md", "a") as writer:
        with pytest.raises(UnsafeWrite, match=r"keeps MEMORY\.md open"):
            folder.workspace.rollback(first)
        writer.write("- Later\n")
    assert folder.files() == {"MEMORY.md": b"- New\n- Later\n"}
    with open(folder / "MEMORY.md"):
        folder.workspace.rollback(first)
    assert folder.read("MEMORY.md") == "- Old\n"


@pytest.mark.skipif(not os.access(OTHER_DISK, os.W_OK), reason="needs a second file system")
def test_on_another_file_system_than_the_store(folder, monkeypatch):
    with tempfile.TemporaryDirectory(dir=OTHER_DISK) as elsewhere:
        (folder / "MEMORY.md").symlink_to(f"{elsewhere}/MEMORY.md")
        assert_waits_for_the_writer(folder, monkeypatch)
        assert os.listdir(elsewhere) == ["MEMORY.md"]


@pytest.mark.skipif(not shutil.which("lsof"), reason="needs lsof")
@pytest.mark.parametrize("answer", [None, True], ids=["no leases", "a disk that refuses every lease"])
def test_where_leases_tell_nothing(folder, monkeypatch, answer):
    monkeypatch.setattr("contextguard.history.swap._has_writer", lambda _: answer)
    assert_waits_for_the_writer(folder, monkeypatch)


def test_a_write_waits_for_the_hosts_own_lock(folder, monkeypatch):
    monkeypatch.setattr("contextguard.hosts.hermes.LOCK_SECONDS", 0)
    workspace = Workspace(folder.root, host="hermes")
    for text in ("Old", "New"):
        folder.write("memories/MEMORY.md", text)
        workspace.snapshot()
    with open(folder / "memories/MEMORY.md.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with pytest.raises(StoreBusy, match="Hermes is holding"):
            workspace.rollback("latest~1")
    assert sorted(os.listdir(folder / "memories")) == ["MEMORY.md", "MEMORY.md.lock"]
    assert folder.read("memories/MEMORY.md") == "New" and workspace.resolve("latest").reason != "rollback"

"""Pushes that are cut short, and remotes that do not give back what they were given."""

import os
import random
import socket
import socketserver
import threading
from contextlib import suppress

import pytest

from contextguard.errors import RemoteFailed
from contextguard.progress import listener
from contextguard.store.remote.transport import Rclone
from tests.durability.faults import FAULTS, fail_each_write
from tests.folder import Folder
from tests.history.tools import history_of, packs_of, save_versions
from tests.remote.target import Target, every_target


def fall_behind(folder, target, monkeypatch):
    """Returns the history there and the one here. The next push has to send, and to delete."""
    save_versions(folder, 3)
    target.add_to(folder)
    before = history_of(folder.workspace)
    save_versions(folder, 1)
    with monkeypatch.context() as patch:
        patch.setattr("contextguard.history.remote.pass_on_prune", lambda repository: None)
        folder.workspace.prune(keep=2)
    return before, history_of(folder.workspace)


def assert_is_finished_by_the_next_push(folder, target, before, after):
    assert target.restored() in (before, after)
    folder.workspace.push()
    assert target.restored() == after and len(target.objects()) == len(packs_of(folder.store)) + 1


@pytest.mark.parametrize("fault", FAULTS)
def test_a_push_that_fails_at_any_write_leaves_an_earlier_state(tmp_path, monkeypatch, fault):
    scene = tmp_path.resolve() / "scene"
    monkeypatch.setenv("HOME", str(scene / "home"))
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    folder, target = Folder(scene / "workspace"), Target(str(scene / "remote"), tmp_path / "key")
    before, after = fall_behind(folder, target, monkeypatch)
    for has_claimed_success in fail_each_write(scene, lambda: folder.workspace.push(), fault):
        assert not has_claimed_success or target.restored() == after
        assert_is_finished_by_the_next_push(folder, target, before, after)


class Cable(socketserver.ThreadingTCPServer):
    """Passes connections on to the test's own S3 server, and goes dead in the middle of a chosen request."""

    daemon_threads = True

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), None)
        self.port, self.cut_at, self.is_dead = port, None, False

    def finish_request(self, client, _):
        with socket.create_connection(("127.0.0.1", self.port)) as server:
            threading.Thread(target=self.carry, args=(server, client), daemon=True).start()
            self.carry(client, server)

    def carry(self, source, sink):
        with suppress(OSError):
            while not self.is_dead and (data := source.recv(1 << 16)):
                self.is_dead = bool(self.cut_at and self.cut_at(data))
                sink.sendall(data[: len(data) // 2] if self.is_dead else data)
        for end in (source, sink):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)


STEPS = {
    "listing": lambda data: data.startswith(b"GET "),
    "a pack": lambda data: b"age-encryption.org" in data,
    "the state": lambda data: data.startswith(b"PUT ") and b".state.age" in data,
    "deleting the old state": lambda data: data.startswith(b"DELETE ") and b".state.age" in data,
    "deleting a pack": lambda data: data.startswith(b"DELETE ") and b".pack.age" in data,
}


@pytest.mark.parametrize("target", ["s3"], indirect=True)
@pytest.mark.parametrize("step", STEPS)
def test_a_connection_that_is_cut_at_any_step_leaves_an_earlier_state(
    folder, target, monkeypatch, s3_port, rclone_config, step
):
    before, after = fall_behind(folder, target, monkeypatch)
    monkeypatch.setattr(Rclone, "OPTIONS", (*Rclone.OPTIONS, "--low-level-retries=1"))  # Each retry waits.
    with Cable(s3_port) as cable:
        threading.Thread(target=cable.serve_forever, daemon=True).start()
        cable.cut_at = STEPS[step]
        rclone_config(cable.server_address[1])
        with pytest.raises(RemoteFailed):
            folder.workspace.push()
        cable.shutdown()
    assert cable.is_dead
    rclone_config(s3_port)
    assert_is_finished_by_the_next_push(folder, target, before, after)


def test_no_snapshot_waits_for_a_push(folder, target, monkeypatch):
    monkeypatch.setenv("CTXGUARD_LOCK_TIMEOUT", "0")
    save_versions(folder, 1)
    folder.workspace.add_remote(target.name, target.key)
    listening = listener.set(lambda done, total: save_versions(folder, 1))
    try:
        folder.workspace.push()
    finally:
        listener.reset(listening)
    assert len(folder.workspace.list()) > len(target.restored()) == 1


@pytest.mark.parametrize("target", ["rclone"], indirect=True)
def test_a_long_transfer_through_rclone_reports_its_progress(folder, target, monkeypatch):
    monkeypatch.setenv("RCLONE_BWLIMIT", "1M")
    monkeypatch.setenv("RCLONE_LOCAL_NO_CLONE", "true")
    folder.write("MEMORY.md", random.Random(1).randbytes(1_500_000))
    folder.workspace.snapshot()
    reports = []
    listening = listener.set(lambda *report: reports.append(report))
    try:
        target.add_to(folder)
    finally:
        listener.reset(listening)
    assert any(0 < done < total for done, total in reports)


@every_target
def test_a_wrong_key_is_named(folder, target, tmp_path):
    save_versions(folder, 1)
    target.add_to(folder)
    save_versions(other := Folder(tmp_path / "other"), 1)
    other.workspace.add_remote(tmp_path / "elsewhere", wrong := tmp_path / "wrong.key")
    assert "this key" in other.run("recover", "--from", target.name, "--key-file", wrong, code=2).stderr
    assert "wrong key" in folder.run("remote", "check", "--key-file", wrong, code=2).stderr


HARMS = {
    "was changed": lambda data, _: data[:-9] + bytes([data[-9] ^ 1]) + data[-8:],
    "was changed ": lambda data, _: data[: len(data) // 2],
    "missing": lambda data, _: None,
    "was swapped": lambda _, other: other,
}


def assert_is_named_and_healed(folder, target, new, path, harm):
    objects, history = target.objects(), history_of(folder.workspace)
    target.put(path, HARMS[harm](objects[path], next(data for other, data in objects.items() if other != path)))
    assert harm.strip() in " ".join(new.workspace.recover_from(target.name, target.key).damaged)
    restored = history_of(new.workspace)
    assert restored == history if path.endswith(".state.age") else restored.items() < history.items()
    assert path in folder.workspace.check_remote().problems[0]
    folder.workspace.push()
    assert folder.workspace.check_remote().ok
    new.workspace.recover_from(target.name, target.key, source=str(folder.root))
    assert history_of(new.workspace) == history


@pytest.mark.parametrize("harm", HARMS)
@pytest.mark.parametrize("number", range(4))
def test_harm_to_any_object_is_named_and_never_gives_wrong_bytes(folder, target, tmp_path, harm, number):
    save_versions(folder, 3)
    target.add_to(folder)
    assert_is_named_and_healed(folder, target, Folder(tmp_path / "new"), list(target.objects())[number], harm)


@pytest.mark.parametrize("target", ["s3"], indirect=True)
@pytest.mark.parametrize("harm", ["missing", "was swapped"])
def test_harm_in_a_bucket_is_named_too(folder, target, tmp_path, harm):
    save_versions(folder, 2)
    target.add_to(folder)
    path = next(path for path in target.objects() if path.endswith(".pack.age"))
    assert_is_named_and_healed(folder, target, Folder(tmp_path / "new"), path, harm)

"""Refs, list, show, tag and export."""

import base64
import hashlib
import json
import os
import subprocess
import time
from pathlib import Path

import pytest

from contextguard.errors import BadInput, UnknownRef
from tests.folder import CTXGUARD
from tests.history.tools import MEMORY, mode_of, save_versions


@pytest.fixture
def zone(monkeypatch):
    def move_to(name):
        monkeypatch.setenv("TZ", name)
        time.tzset()

    move_to("UTC")
    yield move_to
    monkeypatch.undo()
    time.tzset()


@pytest.fixture
def ids(folder, clock, zone):
    """Taken at 06:00 on 5, 6 and 7 April, then again at 09:00. It is now 10:00."""
    ids = []
    for tag, hours in (("red", 24), ("red", 24), ("green", 3), (None, 1)):
        ids += save_versions(folder, 1, tag=tag)
        clock.advance(hours=hours)
    return ids


@pytest.mark.parametrize(
    ("ref", "position"),
    [
        ("2026-04-06T060000", 1),
        ("2026-04-07T09", 3),
        ("red", 1),
        ("latest", 3),
        ("latest~0", 3),
        ("latest~3", 0),
        ("2026-04-05", 0),
        ("2026-04-07", 3),
        ("2026-04-07T08:59:59Z", 2),
        ("2026-04-07T10:00+02:00", 2),
        ("30m", 3),
        ("3h", 2),
        ("2d", 0),
        ("red~1", 0),
        ("3h~2", 0),
        ("2026-04-07T09~1", 2),
        ("latest~1~1", 1),
    ],
)
def test_a_ref_names_one_snapshot(folder, ids, ref, position):
    assert folder.workspace.resolve(ref).id == ids[position]


@pytest.mark.parametrize("ref", ["", "blue", "2026-04-07T0", "red~2", "latest~-1", "3d", "2026-13-45", "0999-01-01"])
def test_a_ref_that_names_none_or_several_is_refused(folder, ids, ref):
    with pytest.raises(UnknownRef):
        folder.workspace.resolve(ref)


def test_an_id_wins_over_the_longer_ids_that_it_begins(folder, clock):
    first, _ = save_versions(folder, 2)
    assert folder.workspace.resolve(first).id == first


def test_a_pruned_id_never_stands_for_another_snapshot(folder, clock):
    first, _ = save_versions(folder, 2)
    folder.workspace.prune(keep=1)
    with pytest.raises(UnknownRef):
        folder.workspace.resolve(first)


def test_list_is_newest_first(folder, ids):
    listed = folder.json("list")["snapshots"]
    assert [each["id"] for each in listed] == ids[::-1]
    assert listed[1].items() >= {"tag": "green", "timestamp": "2026-04-07T06:00:00Z", "reason": "manual"}.items()
    assert folder.json("list", "--limit", 2)["snapshots"] == listed[:2]
    lines = folder.run("list").stdout.splitlines()
    assert lines[0].split() == ["Snapshot", "Age", "Tag", "Reason", "Size", "Changed"]
    assert lines[2].startswith(ids[2]) and "green" in lines[2] and lines[2].endswith("MEMORY.md modified")
    assert "2026-04-07T06:00:00Z" in folder.run("list", "--verbose").stdout


def test_reading_commands_make_no_store(folder):
    folder.write("MEMORY.md", MEMORY)
    assert folder.json("list") == {"snapshots": []}
    assert folder.json("check")["ok"]
    assert "no snapshots yet" in folder.run("tag", "latest", "x", code=2).stderr
    assert not folder.store.exists()


def test_show_prints_exact_bytes(folder):
    folder.write("memory/a.md", data := b"\xef\xbb\xbf[bold]:smile:\r\n\x1b[31m\xff\0\tno newline")
    folder.workspace.snapshot()
    command = [*CTXGUARD, "show", "latest", "a.md"]
    assert subprocess.run(command, cwd=folder / "memory", check=True, capture_output=True).stdout == data


def test_show_says_what_a_snapshot_changed(folder):
    folder.write("USER.md", "user")
    save_versions(folder, 1)
    (folder / "USER.md").unlink()
    folder.write("SOUL.md", "soul")
    save_versions(folder, 1)
    assert folder.json("show", "latest")["changes"] == {
        "MEMORY.md": "modified",
        "SOUL.md": "added",
        "USER.md": "deleted",
    }
    assert [line.split()[0] for line in folder.run("show", "latest").stdout.splitlines()[2:]] == [
        "modified",
        "added",
        "deleted",
    ]


def test_tags_are_added_and_deleted(folder, ids):
    assert folder.json("tag", ids[0], "known good")["tags"] == ["red", "known good"]
    folder.run("tag", ids[1], "red", "--delete")
    assert folder.workspace.resolve("red").id == folder.workspace.resolve("known good").id == ids[0]
    assert "has no tag" in folder.run("tag", ids[1], "red", "--delete", code=2).stderr


@pytest.mark.parametrize("name", ["", " ", "latest", "v1~2", "3h", "2026-04-05", "2026-04-05T060000", "-x", "a\nb"])
def test_a_tag_that_could_not_be_used_as_a_ref_is_refused(folder, ids, name):
    for attempt in (lambda: folder.workspace.tag("latest", name), lambda: folder.workspace.snapshot(name)):
        with pytest.raises(BadInput, match="cannot be a tag"):
            attempt()


def test_export_is_one_document_with_exact_contents(folder, clock):
    folder.write("MEMORY.md", text := "\ufeff茶\r\nsecond")
    folder.write("memory/old.md", binary := "ü\n".encode("utf-16"))
    folder.workspace.snapshot("named")
    document = json.loads(folder.run("export", "named").stdout)
    assert document.items() >= {"id": "2026-04-05T060000", "tag": "named", "timestamp": "2026-04-05T06:00:00Z"}.items()
    assert document["metadata"].items() >= {"total_files": 2, "total_size": 20}.items()
    digest = hashlib.sha256(text.encode()).hexdigest()
    main, old = document["files"].values()
    assert main == {
        "hash": f"sha256:{digest}",
        "lines": 2,
        "size": 14,
        "content": text,
        "mode": mode_of(folder / "MEMORY.md"),
    }
    assert old["encoding"] == "base64" and base64.b64decode(old["content"]) == binary


def test_export_to_a_file_is_private_and_a_pipe_stays_a_pipe(folder, tmp_path):
    save_versions(folder, 1)
    folder.run("export", "latest", "--output", tmp_path / "out.json")
    assert mode_of(tmp_path / "out.json") == 0o600
    os.mkfifo(tmp_path / "pipe")
    with open(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        folder.run("export", "latest", "--output", tmp_path / "pipe")
        assert pipe.read() == (tmp_path / "out.json").read_bytes()


@pytest.mark.parametrize(
    ("name", "ref", "position"),
    [("JST-9", "2026-04-07T17:59", 2), ("JST-9", "2026-04-07T09:00Z", 3), ("PST8", "2026-04-05", 1)],
)
def test_a_time_with_no_offset_is_local(folder, ids, zone, name, ref, position):
    zone(name)
    assert folder.workspace.resolve(ref).id == ids[position]


def test_list_follows_one_file_from_its_first_version_to_its_deletion(folder):
    ids = []
    for text in ("one", "one", "two", None, None):
        folder.write("memory/a.md", text) if text else (folder / "memory/a.md").unlink(missing_ok=True)
        ids += save_versions(folder, 1)
    assert [each["id"] for each in folder.json("list", "--file", "memory/a.md")["snapshots"]] == [
        ids[3],
        ids[2],
        ids[0],
    ]
    assert [each.id for each in folder.workspace.list(2, file=Path("memory"))] == [ids[3], ids[2]]


def test_a_message_is_shown_with_its_snapshot(folder):
    folder.write("MEMORY.md", MEMORY)
    saved = folder.json("snapshot", "-m", "before the move\x1b[2J")
    assert saved.items() >= {"message": "before the move\x1b[2J", "author": None, "commit": None}.items()
    for command in (["list"], ["list", "--verbose"], ["show"]):
        assert "before the move\\x1b" in folder.run(*command).stdout
    assert "message was not kept" in folder.run("snapshot", "-m", "again").stderr


WRONG = [-1, 1.5, b"x", object(), [], [None], "\0", "\ud800" * 3000]
CALLS = {
    "list": {"limit": 1, "file": "MEMORY.md"},
    "resolve": {"ref": "latest"},
    "show": {"ref": "latest"},
    "read": {"ref": "latest", "file": "MEMORY.md"},
    "diff": {"snapshot": "latest", "to": "latest", "files": ["MEMORY.md"]},
    "snapshot": {"tag": "new", "files": ["MEMORY.md"]},
    "rollback": {"snapshot": "latest", "files": ["MEMORY.md"], "clean": False, "dry_run": False},
    "apply_rollback": {"planned": None},
    "tag": {"ref": "latest", "name": "new", "delete": False},
}


@pytest.mark.parametrize(("call", "name"), [(call, name) for call, names in CALLS.items() for name in names])
def test_a_wrong_value_raises_our_own_error_and_changes_nothing(folder, call, name):
    save_versions(folder, 1)
    folder.append("MEMORY.md", "- Unsaved\n")
    before = folder.files(), folder.workspace.list()
    for value in [*WRONG, *[None] * (name in ("ref", "snapshot", "name", "dry_run"))]:
        with pytest.raises(BadInput):
            getattr(folder.workspace, call)(**CALLS[call] | {name: value})
    assert (folder.files(), folder.workspace.list()) == before

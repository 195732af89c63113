"""The format is a promise: to old stores, and to people who have the documentation but not the program."""

import json
import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
import zstandard

from contextguard import limits
from contextguard.errors import NewerFormat, StoreDamaged
from contextguard.store import codec
from tests.folder import Folder
from tests.history.tools import decisions_of, files_under, history_of, mirror_of, mode_of, save_versions, unpacked

ROOT = Path(__file__).parents[2]
FIRST = {
    "MEMORY.md": b"\xef\xbb\xbf# Memory\r\n\r\n- Redis runs on port 6391\r\n",
    "USER.md": b"",
    "memory/2026-04-05.md": b"- Decided to use Postgres 16 for the billing service\n",
    "memory/日記/old.md": b"\xff\xfe6\x83\0",
}


def unpack_fixture(folder, name):
    with tarfile.open(Path(__file__).with_name(name)) as archive:
        for member in archive:
            folder.write(f"memory/.context-snapshots/{member.name}", archive.extractfile(member).read())
    return folder


def format_of(copy):
    return json.loads(zstandard.decompress((copy / "format.json.zst").read_bytes()))["format"]


@pytest.fixture
def old(folder):
    """A store that format 1 wrote. It is never made again: every later release must open this very file.

    It was pruned once, and has a merged pack, single ones, a tag added later, and a dream.
    """
    return unpack_fixture(folder, "format-1.tar.gz")


def test_a_format_1_store_opens_and_restores(old):
    history = history_of(old.workspace)
    assert len(history) == 20 and history["2026-04-05T060000"] == (("first", "added later"), FIRST)
    assert history["2026-04-05T060000-9"][1]["SOUL.md"] == b"- Version 8\n"
    assert old.workspace.check().ok
    old.workspace.rollback("latest")
    assert b"Postgres 16" in old.files()["MEMORY.md"] and "USER.md" not in old.files()
    assert old.workspace.dream(dry_run=True).processed == ()
    old.workspace.rollback("first", clean=True)
    assert old.files() == FIRST and mode_of(old / "MEMORY.md") == 0o600


def test_a_format_1_store_can_be_added_to_and_pruned(old):
    save_versions(old, 1)
    old.workspace.prune(keep=1, force=True)
    assert history_of(old.workspace)["2026-04-05T060000"][1] == FIRST
    assert old.workspace.check().ok


def test_the_first_write_moves_both_copies_to_format_2_and_changes_no_pack(old):
    mirror = shutil.copytree(old.store, mirror_of(old))
    history, packs = history_of(old.workspace), files_under(old.store / "packs", mirror / "packs")
    assert (format_of(old.store), format_of(mirror)) == (1, 1)
    save_versions(old, 1)
    assert (format_of(old.store), format_of(mirror)) == (2, 2)
    assert packs.items() < files_under(old.store / "packs", mirror / "packs").items()
    assert history.items() < history_of(old.workspace).items() and old.workspace.check().ok


def test_a_format_2_store_opens_and_restores(folder):
    """Never made again either. It has swept packs, pruned snapshots that are not yet swept, and decisions."""
    workspace = unpack_fixture(folder, "format-2.tar.gz").workspace
    history, oldest = history_of(workspace), workspace.list()[-1]
    assert len(history) == 9 and history[oldest.id] == (("first", "added later"), FIRST)
    assert (oldest.number, oldest.message, oldest.author) == (1, "The first", "the owner")
    assert workspace.read("latest", "SOUL.md").endswith(b"- Version 19\n") and workspace.check().ok
    assert {each.kind for each in decisions_of(folder)} == {"accept", "mute"}
    workspace.rollback("latest")
    assert not workspace.detect_loss(all=True).alert
    workspace.prune(keep=99)
    assert history.items() <= history_of(workspace).items()


def test_the_documented_recipe_gets_files_back_without_ctxguard(old, tmp_path):
    recipe = re.search(r"```python\n(.*?)```", (ROOT / "docs/store-format.md").read_text(), re.DOTALL)[1]
    assert "contextguard" not in recipe
    (tmp_path / "unpack.py").write_text(recipe)

    def unpack(*words):
        command = [sys.executable, tmp_path / "unpack.py", old.store, *words]
        return subprocess.run(command, check=True, capture_output=True).stdout

    # The newest snapshots are written by today's code.
    old.workspace.rollback("first")
    save_versions(old, 2)
    old.workspace.prune(keep=21, force=True)
    history = history_of(old.workspace)
    ids = unpack().decode().split()
    assert ids == list(history)[::-1]
    for snapshot_id in (ids[0], ids[19], ids[-1]):
        paths = unpack(snapshot_id).decode().splitlines()
        assert {path: unpack(snapshot_id, path) for path in paths} == history[snapshot_id][1]


def test_plain_zstd_reads_a_pack(old):
    assert FIRST["memory/2026-04-05.md"] in unpacked(old.store / "packs")


@pytest.mark.parametrize(
    "command", ["snapshot", "list", "check --repair", "prune --keep 1", "rollback --snapshot first"]
)
def test_a_newer_format_is_refused_and_left_alone(old, tmp_path, command):
    (old.store / "format.json.zst").write_bytes(zstandard.compress(b'{"format": 3, "id": "who knows"}'))
    before = files_under(tmp_path)
    message = old.run(*command.split(), code=2).stderr
    assert "format 3" in message and "Upgrade" in message
    assert files_under(tmp_path) == before
    with pytest.raises(NewerFormat):
        Folder(tmp_path / "other").workspace.import_snapshots(old.store)


def test_a_frame_past_the_size_limit_is_not_decompressed(folder, monkeypatch):
    folder.write("MEMORY.md", " " * 2 * limits.MB)
    folder.workspace.snapshot()
    monkeypatch.setattr(codec, "MAX_DECOMPRESSED_BYTES", limits.MB)
    with pytest.raises(StoreDamaged, match=r"MEMORY\.md"):
        folder.workspace.read("latest", "MEMORY.md")


def test_every_promise_names_tests_that_exist():
    page = (ROOT / "docs/promises.md").read_text()
    rows = [line for line in page.partition("## Limits")[0].splitlines() if line.startswith("| ")]
    promises = [row for row in rows if not row.startswith("| Promise |")]
    assert len(promises) > 20
    for row in promises:
        links = re.findall(r"\[`(test_\w+)`\]\(\.\./(tests/\S+?\.py)\)", row)
        assert links, row
        for name, path in links:
            assert f"def {name}(" in (ROOT / path).read_text(), name

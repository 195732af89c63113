import gzip
import json
import shutil

import pytest
import zstandard

from contextguard import limits
from contextguard.errors import BadInput, UnsafeWrite
from contextguard.history import document
from contextguard.history.records import encode_snapshot
from contextguard.history.table import Entry
from contextguard.store.codec import digest_of
from contextguard.store.pack import Blob
from contextguard.workspace import repository_behind
from tests.folder import Folder
from tests.history.tools import MEMORY, files_under, history_of, ids_of, mirror_of, mode_of, save_versions, saved_files

ESCAPES = [
    "../evil.md",
    "memory/../../evil.md",
    "/tmp/evil.md",
    "memory/.git/hooks/x.md",
    "memory//x.md",
    "memory/\0.md",
]
ESCAPES += ["memory/.context-snapshots/x.md"]


def guardian_document(files, day=5):
    """Context Guardian's snapshot, as its documentation describes it."""
    return {
        "id": f"2020-04-{day:02}T060000",
        "tag": "pre-compaction",
        "timestamp": f"2020-04-{day:02}T06:00:00Z",
        "files": {
            path: {"hash": "sha256:abc", "lines": 1, "size": len(text), "content": text} for path, text in files.items()
        },
        "metadata": {"total_files": len(files), "total_size": 1, "agent_version": "1.0"},
    }


def written(path, value):
    path.write_text(json.dumps(value))
    return path


@pytest.fixture
def other(tmp_path):
    return Folder(tmp_path.resolve() / "other")


def test_an_export_comes_back_byte_for_byte_in_another_workspace(folder, other, tmp_path):
    other.write("memory/日記.md", b"\xff\xfe\0\r\n")
    other.write("memory/empty.md", "")
    (other / "memory/empty.md").chmod(0o600)
    (snapshot_id,) = save_versions(other, 1, tag="good")
    (tmp_path / "out.json").write_text(other.run("export", "good").stdout)
    assert folder.json("-C", ".", "import", tmp_path / "out.json")["added"] == [snapshot_id]
    assert folder.files() == {}
    assert folder.json("import", tmp_path / "out.json").items() >= {"added": [], "already_here": 1}.items()
    folder.run("rollback", "--snapshot", "good")
    assert folder.files() == other.files() and mode_of(folder / "memory/empty.md") == 0o600


@pytest.mark.parametrize(
    ("name", "wrap"),
    [
        ("a.json", bytes),
        ("a.JSON", lambda data: b"\xef\xbb\xbf" + data),
        ("a.json.gz", gzip.compress),
        ("a.json.zst", zstandard.compress),
    ],
)
def test_a_context_guardian_snapshot_goes_before_our_own(folder, tmp_path, name, wrap):
    own = save_versions(folder, 2)
    (folder / "MEMORY.md").chmod(0o600)
    (tmp_path / name).write_bytes(wrap(json.dumps(guardian_document({"MEMORY.md": "- 茶\r\n"})).encode()))
    folder.workspace.import_snapshots(tmp_path / name)
    assert ids_of(folder.workspace) == ["2020-04-05T060000", *own]
    folder.workspace.rollback("pre-compaction")
    assert folder.read("MEMORY.md") == "- 茶\r\n" and mode_of(folder / "MEMORY.md") == 0o600


def test_context_guardians_own_folder_is_imported_in_place_and_left_alone(folder):
    folder.store.mkdir(parents=True)
    for day in (7, 5):
        written(folder.store / f"{9 - day}.json", guardian_document({"MEMORY.md": f"day {day}"}, day))
    written(folder.store / "index.json", {"snapshots": []})
    foreign = files_under(folder.store)
    own = save_versions(folder, 1)
    assert "Skipped" in folder.run("import", "memory/.context-snapshots").stderr
    folder.workspace.import_snapshots(written(folder / "late.json", guardian_document({"MEMORY.md": "day 6"}, 6)))
    assert ids_of(folder.workspace) == [f"2020-04-0{day}T060000" for day in (5, 6, 7)] + own
    assert folder.workspace.check(repair=True).ok
    folder.workspace.prune(keep=1, include_tagged=True, force=True)
    assert foreign.items() <= files_under(folder.store).items()


@pytest.mark.parametrize("place", ["workspace", "store", "mirror", "folder of the mirror"])
def test_another_store_is_imported_whole_and_not_changed(folder, other, place):
    other.write("package.json", "{}")
    save_versions(other, 3, tag="theirs")
    mirror = mirror_of(other)
    before = files_under(other.root, mirror)
    source = {"workspace": other.root, "store": other.store, "mirror": mirror}.get(place, mirror.parent)
    folder.workspace.import_snapshots(source)
    assert history_of(folder.workspace) == history_of(other.workspace)
    assert files_under(other.root, mirror) == before


def test_an_imported_snapshot_gives_way_when_ids_collide(folder, other, clock):
    other.write("USER.md", "theirs")
    other.workspace.snapshot()
    (own,) = save_versions(folder, 1)
    assert folder.workspace.import_snapshots(other.root).renamed == {own: f"{own}-2"}
    assert saved_files(folder.workspace, own) == folder.files()
    assert saved_files(folder.workspace, f"{own}-2") == other.files()
    assert not folder.workspace.import_snapshots(other.root).added


def test_what_an_imported_rollback_dropped_is_still_no_loss(folder, other):
    other.workspace.rollback(save_versions(other, 2)[0])
    shutil.copy(other / "MEMORY.md", folder.root)
    folder.workspace.import_snapshots(other.root)
    assert not folder.workspace.detect_loss(all=True).lost


@pytest.mark.parametrize(
    "paths", [*([path] for path in ESCAPES), ["memory/a.md", "memory/a.md/b.md"], ["memory/" * 999 + "a.md"]]
)
def test_a_path_that_leaves_the_memory_refuses_the_import(folder, tmp_path, paths):
    save_versions(folder, 1)
    source = written(tmp_path / "evil.json", guardian_document(dict.fromkeys(["MEMORY.md", *paths], "evil")))
    before = files_under(tmp_path)
    with pytest.raises(BadInput, match="Nothing was imported"):
        folder.workspace.import_snapshots(source)
    assert files_under(tmp_path) == before


def test_an_imported_file_that_is_not_memory_is_never_written(folder, tmp_path):
    files = {"MEMORY.md": MEMORY, "run.sh": "evil", ".claude/settings.json": "evil"}
    folder.workspace.import_snapshots(written(tmp_path / "evil.json", guardian_document(files)))
    assert "not written: .claude/settings.json, run.sh" in folder.run("rollback", "--snapshot", "latest").stdout
    assert folder.files() == {"MEMORY.md": MEMORY.encode()}


def tamper(folder, path, link=None, **fields):
    """Add a snapshot by hand, as anything that can write to the store could."""
    repository = repository_behind(folder.workspace)
    with repository.locked():
        timeline = repository.timeline()
        table = {path: Entry(digest_of(b"evil"), 4, 0o644, link)}
        _, record, blobs = encode_snapshot(timeline.next_snapshot("manual")._replace(**fields), table, None)
        repository.store.append(timeline.view, [record], [*blobs, Blob(digest_of(b"evil"), path, b"evil")])


@pytest.mark.parametrize("path", ESCAPES)
def test_a_tampered_snapshot_cannot_write_outside_the_memory(folder, other, tmp_path, path):
    save_versions(folder, 1)
    tamper(folder, path)
    before = files_under(tmp_path)
    with pytest.raises(UnsafeWrite):
        folder.workspace.rollback("latest")
    with pytest.raises(BadInput):
        other.workspace.import_snapshots(folder.root)
    assert files_under(tmp_path) == before


@pytest.mark.parametrize("path", ["../evil.md", "evil.sh"])
def test_restore_cannot_be_led_outside_the_memory_either(folder, tmp_path, path):
    folder.write("MEMORY.md", MEMORY)
    tamper(folder, path)
    folder.workspace.snapshot()
    folder.run("restore", "--all", "--yes", code=None)
    assert not list(tmp_path.rglob("evil*"))


def test_a_link_named_in_a_snapshot_is_never_created_or_followed(folder, tmp_path):
    save_versions(folder, 1)
    tamper(folder, "USER.md", link=str(tmp_path / "victim"))
    folder.workspace.rollback("latest")
    assert not (folder / "USER.md").is_symlink() and not (tmp_path / "victim").exists()


def test_a_store_with_odd_fields_is_imported_or_refused(folder, other):
    tamper(other, "USER.md", undo=[])
    assert folder.workspace.import_snapshots(other.root).added
    tamper(other, "USER.md", timestamp="yesterday")
    with pytest.raises(BadInput, match="malformed id or time"):
        folder.workspace.import_snapshots(other.root)


def test_an_altered_export_is_refused(folder, other, tmp_path):
    save_versions(other, 1)
    export = other.workspace.export()
    export["files"]["MEMORY.md"]["content"] += "!"
    with pytest.raises(BadInput, match=r"MEMORY\.md does not match its hash"):
        folder.workspace.import_snapshots(written(tmp_path / "out.json", export))


def test_a_compression_bomb_is_refused_by_name(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(document, "MAX_DECOMPRESSED_BYTES", 2 * limits.MB)
    (tmp_path / "bomb.json.gz").write_bytes(gzip.compress(b" " * limits.MB) * 20_000)
    with pytest.raises(BadInput, match=r"bomb\.json\.gz.*limit of 2 MB"):
        folder.workspace.import_snapshots(tmp_path / "bomb.json.gz")
    assert not folder.store.exists()


@pytest.mark.parametrize(
    "output", ["MEMORY.md", "memory/new.md", "link.json", "hard.json", "../vault.txt", "USER.md", "store/x", "mirror/x"]
)
def test_an_export_never_takes_the_place_of_memory_or_history(folder, tmp_path, output):
    save_versions(folder, 1)
    folder.append("MEMORY.md", "- Not saved yet\n")
    (tmp_path / "vault.txt").write_text("- Name: Dana\n")
    links = {"link.json": "MEMORY.md", "USER.md": "../vault.txt", "store": folder.store, "mirror": mirror_of(folder)}
    for name, target in links.items():
        (folder / name).symlink_to(target)
    (folder / "hard.json").hardlink_to(folder / "MEMORY.md")
    before = files_under(tmp_path)
    assert "no export may go there" in folder.run("export", "-o", output, code=2).stderr
    assert files_under(tmp_path) == before


def test_an_export_to_a_file_says_so_in_json(folder):
    (saved,) = save_versions(folder, 1)
    for _ in range(2):
        assert folder.json("export", "--output", "out.json") == {"id": saved, "output": "out.json"}
    assert json.loads(folder.read("out.json")) == folder.json("export")


@pytest.mark.parametrize("newer", [0, 1])
def test_a_snapshot_that_is_already_here_gets_the_tags_of_its_copy(folder, tmp_path, newer):
    first, _ = save_versions(folder, 2)
    copy = Folder(shutil.copytree(folder.root, tmp_path / "copy"))
    folder.workspace.tag(first, "ours")
    copy.workspace.tag(first, "theirs")
    save_versions(copy, newer)
    assert "already here: theirs" in folder.run("import", copy.root).stdout
    assert folder.workspace.import_snapshots(copy.root).tags == ()
    assert folder.workspace.resolve(first).tags == ("ours", "theirs")

"""Copies that are unplugged, left behind or made by root, and what `redact` says of them."""

import os
import shutil
import tempfile
import unicodedata
from pathlib import Path

import pytest

from contextguard.errors import CtxguardError, DiskError
from contextguard.store.state import mirror_state
from contextguard.workspace import repository_behind
from tests.durability.faults import exit_code, in_child
from tests.folder import Folder
from tests.history.tools import files_under, mirror_of, packs_of, save_versions, unpacked

SECRET, NOBODY = "Whitlock", 65534


def state(folder):
    return mirror_state(repository_behind(folder.workspace).store)


@pytest.mark.parametrize("base", ["disk", "disk/contextguard"])
@pytest.mark.parametrize("is_bare", [False, True])
def test_an_unmounted_mirror_is_missing_and_not_made_anew(folder, tmp_path, home, monkeypatch, base, is_bare):
    monkeypatch.setenv("CTXGUARD_MIRROR", str(tmp_path / base))
    save_versions(folder, 1)
    if is_bare:
        monkeypatch.delenv("CTXGUARD_MIRROR")
    away = (disk := tmp_path / "disk").rename(tmp_path / "unplugged")
    disk.mkdir()
    save_versions(folder, 2)
    with pytest.raises(DiskError, match="may still be in"):
        folder.workspace.redact(SECRET)
    assert state(folder).state == "missing" and not files_under(disk, home / ".local")
    away.rename(disk)
    assert state(folder).state == "behind" and state(folder).writes_behind > 2
    folder.workspace.redact(SECRET)
    assert state(folder).state == "current" and SECRET.encode() not in unpacked(tmp_path)


def test_a_mirror_that_is_gone_for_good_can_be_forgotten(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("CTXGUARD_MIRROR", str(tmp_path / "disk"))
    save_versions(folder, 1)
    shutil.rmtree(tmp_path / "disk")
    assert "--forget-missing" in folder.run("snapshot").stderr
    assert "the store and its mirror" in folder.run("check", "--forget-missing").stdout
    folder.workspace.redact(SECRET)


def test_a_mirror_that_was_deleted_from_the_home_folder_is_made_again(folder, home):
    save_versions(folder, 2)
    shutil.rmtree(home / ".local")
    folder.workspace.snapshot()
    assert state(folder).state == "current" and len(packs_of(mirror_of(folder))) == 2


def test_redact_reaches_a_mirror_under_an_earlier_path_and_base(folder, tmp_path, monkeypatch):
    for number in range(2):
        monkeypatch.setenv("CTXGUARD_MIRROR", str(tmp_path / f"disk{number}"))
        save_versions(folder, 1)
    moved = Folder(folder.root.rename(tmp_path / "moved"))
    moved.workspace.redact(SECRET)
    assert SECRET.encode() not in unpacked(tmp_path)


def test_redact_remembers_the_mirrors_of_a_store_that_was_lost_and_recovered(folder, tmp_path, monkeypatch):
    for number in range(2):
        monkeypatch.setenv("CTXGUARD_MIRROR", str(tmp_path / f"disk{number}"))
        save_versions(folder, 1)
    shutil.rmtree(folder.store)
    folder.workspace.recover()
    folder.workspace.redact(SECRET)
    assert SECRET.encode() not in unpacked(tmp_path)


@pytest.mark.parametrize("how", ["the old path is in use again", "the history was imported"])
def test_redact_names_a_mirror_left_behind_that_is_not_its_to_change(folder, tmp_path, how):
    save_versions(folder, 1)
    left = mirror_of(folder)
    moved = Folder(folder.root.rename(tmp_path / "moved"))
    if how == "the history was imported":
        shutil.rmtree(moved.store)
        moved.workspace.import_snapshots(left)
    else:
        folder.root.mkdir()
    with pytest.raises(CtxguardError, match=str(left)):
        moved.workspace.redact(SECRET)
    shutil.rmtree(left)
    moved.workspace.redact(SECRET)
    assert SECRET.encode() not in unpacked(tmp_path)


@pytest.mark.parametrize(
    ("secret", "encoding"),
    [
        ("Зима2026дом", "cp1251"),
        ("Зима2026дом", "koi8-r"),
        ("Größe-2026", "cp1252"),
        ("密码是七个字", "gbk"),
        ("ひみつの合言葉", "shift-jis"),
        ("Зима2026дом", "utf-16"),
        ("hunter22", "utf-16-be"),
        ("hunter22", "utf-32"),
        (unicodedata.normalize("NFD", "Größe-2026"), "utf-8"),
    ],
)
def test_redact_finds_a_secret_however_the_file_was_saved(folder, secret, encoding):
    folder.write("MEMORY.md", f"- pin: {secret}\n".encode(encoding))
    before = folder.workspace.snapshot().id
    folder.workspace.redact(unicodedata.normalize("NFC", secret))
    clean = "- pin: [REDACTED]\n".encode(encoding)
    assert folder.files()["MEMORY.md"] == folder.workspace.read(before, "MEMORY.md") == clean


@pytest.fixture
def as_owner(monkeypatch):
    """A workspace of an ordinary user's, and a way to act as them. Root's own home is the usual scratch one."""
    if os.geteuid():
        pytest.skip("only root can act as two users")
    with tempfile.TemporaryDirectory() as top:
        folder = Folder(Path(top).resolve() / "workspace")
        folder.write("MEMORY.md", "- One\n")
        for path in (top, folder.root, folder / "MEMORY.md"):
            os.chown(path, NOBODY, NOBODY)

        def run(action):
            def child():
                os.environ["HOME"] = top
                os.chdir(top)
                os.setgid(NOBODY)
                os.setuid(NOBODY)
                action(folder.workspace)

            assert exit_code(in_child(child)) == 0

        # Loads the modules, which that user may not be allowed to read.
        save_versions(warm := Folder(Path(top) / "warm"), 1)
        warm.workspace.check()
        run(lambda workspace: workspace.snapshot())
        yield folder, run


def is_sound(workspace):
    report = workspace.check()
    assert report.ok and len(report.copies) == 2


def test_a_run_under_sudo_leaves_the_store_and_mirror_to_their_owner(as_owner):
    folder, run = as_owner
    save_versions(folder, 17)
    folder.workspace.prune(keep=3)
    assert {path.stat().st_uid for copy in (folder.store, mirror_of(folder)) for path in copy.rglob("*")} == {NOBODY}
    run(is_sound)


def test_a_pack_that_root_kept_is_not_damage_and_repair_gives_it_back(as_owner):
    folder, run = as_owner
    for copy in (folder.store, mirror_of(folder)):
        os.chown(packs_of(copy)[0], 0, 0)

    def is_refused(workspace):
        with pytest.raises(DiskError, match="not damage"):
            workspace.check()

    run(is_refused)
    folder.workspace.check(repair=True)
    run(is_sound)

"""Flipped, truncated and deleted files, in the store and in the mirror."""

import os
import shutil

import pytest

from contextguard.errors import StoreDamaged
from contextguard.store.store import MERGE_FAN
from tests.history.tools import (
    damage_contents,
    files_under,
    flip,
    history_of,
    ids_of,
    mirror_of,
    packs_of,
    save_versions,
    saved_files,
)

HARMS = {
    "flip": flip,
    "flip the first byte": lambda path: flip(path, 0),
    "flip the last byte": lambda path: flip(path, -1, 7),
    "truncate": lambda path: os.truncate(path, path.stat().st_size // 2),
    "empty": lambda path: os.truncate(path, 0),
    "delete": os.unlink,
}


@pytest.fixture
def history(folder, monkeypatch):
    """A store with a rebuilt pack, single ones, a tag, a dream and caches."""
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    folder.write("memory/2026-04-05.md", "- Decided to use Postgres 16 for the billing service\n")
    ids = save_versions(folder, 3)
    folder.workspace.prune(keep=2)
    folder.workspace.tag(ids[1], "good")
    folder.workspace.dream()
    save_versions(folder, 1)
    folder.workspace.status()
    return history_of(folder.workspace)


def lasting_files(*copies):
    return {path: data for path, data in files_under(*copies).items() if path.parent.name not in ("cache", "local")}


@pytest.mark.parametrize("harm", HARMS)
def test_harm_to_any_one_file_is_read_around_and_healed(folder, history, harm):
    mirror = mirror_of(folder)
    everything, sound = files_under(folder.store, mirror), lasting_files(folder.store, mirror)
    assert len(everything) > len(sound) > 10
    newest = packs_of(mirror)[-1]
    for path in everything:
        HARMS[harm](path)
        assert history_of(folder.workspace) == history
        assert not folder.workspace.diff().files
        assert not folder.workspace.detect_loss(all=True).alert
        # A mirror that lacks only the newest pack is merely behind, and `check` brings it up to date.
        is_behind = harm == "delete" and path == newest
        problems = [problem.path for problem in folder.workspace.check().problems]
        assert problems == ([str(path)] if path in sound and not is_behind else [])
        assert folder.workspace.check(repair=True).ok
        assert lasting_files(folder.store, mirror) == sound


@pytest.mark.parametrize("harm", HARMS)
def test_harm_to_every_file_of_the_store_at_once_is_healed(folder, history, harm):
    for path in files_under(folder.store):
        HARMS[harm](path)
    if harm == "delete":
        folder.workspace.recover()
    assert folder.workspace.check(repair=True).ok
    assert history_of(folder.workspace) == history


def test_no_flipped_bit_gives_wrong_bytes_even_without_a_mirror(folder, monkeypatch):
    monkeypatch.setenv("CTXGUARD_MIRROR", "off")
    save_versions(folder, 1)
    folder.write("MEMORY.md", "- Second\n")
    folder.workspace.snapshot()
    pack, workspace, refusals = packs_of(folder.store)[-1], folder.workspace, 0
    size = pack.stat().st_size
    for position in range(size):
        for bit in range(8):
            flip(pack, position, bit)
            try:
                assert workspace.read("latest", "MEMORY.md") == b"- Second\n"
            except StoreDamaged:
                refusals += 1
            flip(pack, position, bit)
    assert refusals > 6 * size


def test_a_flip_that_makes_a_frame_look_empty_is_seen(folder, monkeypatch):
    monkeypatch.setenv("CTXGUARD_MIRROR", "off")
    save_versions(folder, 1)
    folder.workspace.tag("latest", "good")
    pack = packs_of(folder.store)[-1]
    data = bytearray(pack.read_bytes())
    data[data.index(b"\x28\xb5\x2f\xfd") + 5] = 0
    pack.write_bytes(data)
    with pytest.raises(StoreDamaged):
        folder.workspace.resolve("good")


def test_check_names_the_snapshots_and_files_affected(folder):
    ids = save_versions(folder, 3)
    flip(pack := packs_of(folder.store)[1], -8)
    result = folder.run("check", code=1)
    assert f"Damaged: {pack}\n  snapshots: {ids[1]}\n  files: MEMORY.md\n" in result.stdout
    assert "check --repair" in result.stdout
    assert folder.json("check", "--repair")["repaired"] == [str(pack)]
    assert "No damage in the store and its mirror: 3 snapshots" in folder.run("check").stdout


def test_copies_damaged_in_different_places_heal_each_other(folder):
    save_versions(folder, 2)
    flip(packs_of(folder.store)[0], 40)
    flip(packs_of(mirror_of(folder))[0], -8)
    assert folder.workspace.check(repair=True).ok


def test_a_file_lost_from_both_copies_is_named_and_the_rest_restores(folder):
    ids = save_versions(folder, 3)
    damage_contents(folder, 1)
    report = folder.json("check", "--repair", code=1)
    assert report["unreadable"] == {ids[1]: ["MEMORY.md"]}
    assert not any(problem["repairable"] for problem in report["problems"])
    folder.run("rollback", "--snapshot", ids[0])
    assert saved_files(folder.workspace, ids[0]) == folder.files()


def test_repair_takes_what_both_copies_lost_from_the_workspace(folder):
    save_versions(folder, 2)
    damage_contents(folder, 1)
    assert folder.workspace.check(repair=True).unreadable == {}
    assert saved_files(folder.workspace, "latest") == folder.files()


def test_rollback_saves_again_a_file_whose_only_copy_is_damaged(folder):
    ids = save_versions(folder, 2)
    newer = folder.files()
    damage_contents(folder, 1)
    folder.workspace.rollback(ids[0])
    assert saved_files(folder.workspace, "pre-rollback") == newer


@pytest.mark.parametrize(
    "action",
    [lambda workspace: workspace.prune(keep=1), lambda workspace: workspace.redact("6391"), lambda each: each.pack()],
    ids=["prune", "redact", "pack"],
)
def test_nothing_is_deleted_from_a_damaged_store(folder, action):
    save_versions(folder, 3)
    flip(packs_of(folder.store)[0])
    before = lasting_files(folder.root, mirror_of(folder))
    with pytest.raises(StoreDamaged, match="damaged"):
        action(folder.workspace)
    assert lasting_files(folder.root, mirror_of(folder)) == before


@pytest.mark.parametrize("harm", ["flip the last byte", "empty", "delete"])
def test_backups_and_merges_go_on_after_damage_to_both_copies(folder, harm):
    save_versions(folder, 3)
    for copy in (folder.store, mirror_of(folder)):
        HARMS[harm](packs_of(copy)[1])
    damaged = files_under(folder.store / "packs")
    saved = {}
    for _ in range(2 * MERGE_FAN):
        (snapshot_id,) = save_versions(folder, 1)
        saved[snapshot_id] = (folder / "MEMORY.md").read_bytes()
    assert {key: folder.workspace.read(key, "MEMORY.md") for key in saved} == saved
    assert len(packs_of(folder.store)) < MERGE_FAN
    assert list(damaged.items())[1] in files_under(folder.store).items() or harm == "delete"
    assert not folder.workspace.check().ok


def test_a_hole_in_the_history_is_never_passed_off_as_the_latest_snapshot(folder):
    save_versions(folder, 3)
    for copy in (folder.store, mirror_of(folder)):
        os.truncate(packs_of(copy)[-1], 10)
    assert "damaged" in folder.run("show", "latest", "MEMORY.md", code=2).stderr
    assert "not listed" in folder.run("list").stderr


def test_the_advised_way_out_of_lasting_damage_gives_a_sound_store(folder, tmp_path):
    ids = save_versions(folder, 3)
    damage_contents(folder, 1)
    assert "import" in folder.run("check", "--repair", code=1).stdout
    shutil.move(folder.store, tmp_path / "aside")
    assert ids[1] in folder.run("import", tmp_path / "aside", code=2).stderr
    folder.run("recover", "--discard")
    assert ids_of(folder.workspace) == [ids[0], ids[2]]
    assert folder.run("check").stderr == ""


def test_repair_does_not_bring_a_pruned_snapshot_back(folder):
    ids = save_versions(folder, 3)
    stale = files_under(mirror_of(folder))
    folder.workspace.prune(keep=1)
    for pack in packs_of(mirror_of(folder)):
        pack.unlink()
    for path, data in stale.items():
        path.write_bytes(data)
    assert folder.workspace.check(repair=True).ok
    assert ids_of(folder.workspace) == ids[2:]
    assert [pack.name for pack in packs_of(mirror_of(folder))] == [pack.name for pack in packs_of(folder.store)]


def test_caches_and_local_notes_can_be_deleted_at_any_time(folder, history):
    for name in ("cache", "local"):
        shutil.rmtree(folder.store / name)
    assert history_of(folder.workspace) == history
    assert not folder.workspace.snapshot().created
    assert folder.workspace.dream(dry_run=True).processed == ()

"""Each write of each operation fails in turn: once, from then on, or by the death of the process."""

import os
import shutil

import pytest

from tests.durability.faults import FAULTS, fail_each_write
from tests.folder import Folder
from tests.history.tools import (
    MEMORY,
    flip,
    history_of,
    ids_of,
    mirror_of,
    packs_of,
    save_versions,
    saved_files,
    unpacked,
)

pytestmark = pytest.mark.parametrize("fault", FAULTS)

LOG = "memory/2026-04-05.md"
SECRET = "hunter2-7f3a9c"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The workspace and its mirror lie in one folder, so that both can be put back at once."""
    scene = tmp_path.resolve() / "scene"
    monkeypatch.setenv("XDG_DATA_HOME", str(scene / "data"))
    # It can still be made to fail. Only a power cut would need it to be real.
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    folder = Folder(scene / "workspace")
    folder.write("MEMORY.md", MEMORY)
    folder.write(LOG, "- Decided to use Postgres 16 for the billing service\n")
    return folder


def memory_files(folder):
    return {path: data for path, data in folder.files().items() if path.endswith(".md")}


def survive(folder, fault, operation, new_files=None, histories=None, is_sound=True):
    """Yield after each failure, once it is seen to be harmless. Then the operation is run again, and must finish.

    `histories` are the sets of snapshots, one of which must be there whole. By default that is the present one.
    """
    old_files = memory_files(folder)
    new_files = old_files if new_files is None else new_files
    histories = histories or [history_of(folder.workspace)]

    def run():
        operation(folder.workspace)

    for has_claimed_success in fail_each_write(folder.root.parent, run, fault):
        now = memory_files(folder)
        for path in now.keys() | old_files.keys() | new_files.keys():
            assert now.get(path) in (old_files.get(path), new_files.get(path))
        assert now == new_files or not has_claimed_success
        yield has_claimed_success
        assert folder.workspace.check().ok or not is_sound
        history = history_of(folder.workspace)
        assert any(expected.items() <= history.items() for expected in histories)
        run()
        assert memory_files(folder) == new_files
        assert folder.workspace.check().ok
        folder.workspace.snapshot()
        assert folder.files() == new_files, "a temporary file was left"


def outcome_of(folder, operation):
    """The memory files and the history after an undisturbed run. The workspace is left as it was."""
    scene = folder.root.parent
    spare = shutil.copytree(scene, scene.with_name("spare"))
    operation(folder.workspace)
    outcome = memory_files(folder), history_of(folder.workspace)
    shutil.rmtree(scene)
    spare.rename(scene)
    return outcome


@pytest.mark.parametrize("earlier", [0, 2], ids=["first", "later"])
def test_interrupted_snapshot_loses_nothing(folder, fault, earlier):
    save_versions(folder, earlier)
    folder.append(LOG, "- The kiln peaks at 1240C\n")
    for has_claimed_success in survive(folder, fault, lambda workspace: workspace.snapshot("wanted")):
        if has_claimed_success:
            assert saved_files(folder.workspace, "wanted") == memory_files(folder)


def test_interrupted_merge_loses_nothing(folder, fault, monkeypatch):
    monkeypatch.setattr("contextguard.store.store.MERGE_FAN", 4)
    save_versions(folder, 3)
    folder.append(LOG, "- The kiln peaks at 1240C\n")
    assert list(survive(folder, fault, lambda workspace: workspace.snapshot()))
    assert len(packs_of(folder.store)) == len(packs_of(mirror_of(folder))) == 1


def test_interrupted_rollback_loses_nothing(folder, fault):
    folder.write("USER.md", "- Prefers tea\n")
    folder.workspace.snapshot("good")
    good = memory_files(folder)
    folder.write("MEMORY.md", "- Only this, never saved\n")
    folder.write("memory/new.md", "- Created since, never saved\n")
    (folder / "USER.md").unlink()
    unsaved = memory_files(folder)
    for _ in survive(folder, fault, lambda workspace: workspace.rollback("good", clean=True), good):
        if memory_files(folder) != unsaved:
            assert saved_files(folder.workspace, "pre-rollback") == unsaved


def test_interrupted_restore_loses_nothing(folder, fault):
    folder.workspace.snapshot()
    folder.write("MEMORY.md", "# Memory\n\n- Redis runs on port 6391\n- The kiln peaks at 1240C\n")
    (folder / LOG).unlink()

    def restore(workspace):
        workspace.restore(all=True)

    restored, _ = outcome_of(folder, restore)
    assert b"Fridays" in restored["MEMORY.md"] and b"kiln" in restored["MEMORY.md"] and LOG in restored
    assert list(survive(folder, fault, restore, restored))


def test_interrupted_dream_leaves_memory_and_state_in_agreement(folder, fault):
    folder.workspace.snapshot()

    def dream(workspace):
        assert not workspace.dream().refused

    dreamed, _ = outcome_of(folder, dream)
    assert b"Postgres 16" in dreamed["MEMORY.md"]
    seen = set()
    for _ in survive(folder, fault, dream, dreamed):
        has_landed = "Postgres 16" in folder.read("MEMORY.md")
        assert folder.workspace.dream(dry_run=True).processed == (() if has_landed else (LOG,))
        seen.add(has_landed)
    assert seen == {False, True}


def test_dream_state_holds_when_temporary_files_are_tidied_away(folder, fault):
    folder.workspace.snapshot()
    for _ in fail_each_write(folder.root.parent, lambda: folder.workspace.dream(), fault):
        for leftover in folder.root.glob(".*.tmp"):
            leftover.unlink()
        has_landed = "Postgres 16" in folder.read("MEMORY.md")
        assert folder.workspace.dream(dry_run=True).processed == (() if has_landed else (LOG,))


def test_interrupted_prune_removes_all_or_nothing(folder, fault):
    ids = save_versions(folder, 4)
    folder.workspace.tag(ids[1], "keep")
    before = history_of(folder.workspace)
    after = {key: before[key] for key in (ids[1], ids[3])}
    for has_claimed_success in survive(folder, fault, lambda workspace: workspace.prune(keep=1), None, [after]):
        assert history_of(folder.workspace) in ((after,) if has_claimed_success else (before, after))


def test_interrupted_redaction_loses_nothing_but_the_secret(folder, fault):
    folder.append(LOG, f"- The password is {SECRET}\n")
    ids = save_versions(folder, 2)
    before = history_of(folder.workspace)

    def redact(workspace):
        workspace.redact(SECRET)

    clean, after = outcome_of(folder, redact)
    assert list(after) == list(before)
    for has_claimed_success in survive(folder, fault, redact, clean, [before, after]):
        assert ids_of(folder.workspace)[:2] == ids
        if not has_claimed_success:
            redact(folder.workspace)
        assert SECRET.encode() not in unpacked(folder.root.parent)


def test_interrupted_repair_makes_nothing_worse(folder, fault):
    save_versions(folder, 3)
    history = history_of(folder.workspace)
    flip(packs_of(folder.store)[0])
    flip(packs_of(mirror_of(folder))[1])
    packs_of(folder.store)[2].unlink()
    flip(folder.store / "format.json.zst")
    for _ in survive(folder, fault, lambda workspace: workspace.check(repair=True), None, [history], is_sound=False):
        assert all(problem.repairable for problem in folder.workspace.check().problems)


def test_interrupted_recovery_keeps_both_histories(folder, fault):
    save_versions(folder, 2, tag="old")
    old = history_of(folder.workspace)
    shutil.rmtree(folder.store)
    save_versions(folder, 1, tag="new")
    for _ in fail_each_write(folder.root.parent, lambda: folder.workspace.recover(), fault):
        folder.workspace.recover()
        history = history_of(folder.workspace)
        assert len(history) == 3 and old.items() <= history.items()
        assert saved_files(folder.workspace, "new") == memory_files(folder)
        assert folder.workspace.check().ok
        assert not folder.workspace.take_notices()


def test_interrupted_rollback_of_a_link_leaves_it_whole_or_absent(folder, fault):
    (folder / "CLAUDE.md").symlink_to("MEMORY.md")
    folder.workspace.snapshot("good")
    good = memory_files(folder)
    (folder / "CLAUDE.md").unlink()
    for _ in survive(folder, fault, lambda workspace: workspace.rollback("good"), good):
        assert (folder / "CLAUDE.md").is_symlink() == (folder / "CLAUDE.md").exists()


def test_interrupted_redaction_reopens_no_accepted_loss(folder, fault):
    folder.write("MEMORY.md", f"{MEMORY}- Locker 77 opens with {SECRET}\n")
    folder.workspace.snapshot()
    folder.write("MEMORY.md", MEMORY)
    assert folder.workspace.accept()
    for _ in fail_each_write(folder.root.parent, lambda: folder.workspace.redact(SECRET), fault):
        assert not folder.workspace.detect_loss(all=True).lost

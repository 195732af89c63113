"""A power cut keeps only what was synced, so the order of the system calls is checked."""

import os

from contextguard.store.store import MERGE_FAN
from tests.history.tools import save_versions


def test_content_is_synced_before_it_is_named_and_named_before_anything_is_deleted(folder, monkeypatch):
    synced, unsynced_folders, renames, deletions = set(), set(), [], []
    real_fsync, real_replace, real_unlink = os.fsync, os.replace, os.unlink

    def fsync(descriptor):
        real_fsync(descriptor)
        synced.add(inode := os.fstat(descriptor).st_ino)
        unsynced_folders.discard(inode)

    def replace(source, target):
        if target.endswith((".pack", ".md", ".pending")):
            renames.append(target)
            assert os.stat(source).st_ino in synced, target
            if not target.endswith(".pending"):
                synced.remove(os.stat(source).st_ino)
            unsynced_folders.add(os.stat(os.path.dirname(target)).st_ino)
        real_replace(source, target)

    def unlink(path):
        if path.endswith(".pack"):
            deletions.append(path)
            assert not unsynced_folders, path
        real_unlink(path)

    for spy in (fsync, replace, unlink):
        monkeypatch.setattr(os, spy.__name__, spy)
    ids = save_versions(folder, MERGE_FAN + 1)
    assert not unsynced_folders
    folder.workspace.rollback(ids[0])
    assert not unsynced_folders
    folder.workspace.prune(keep=1)
    assert not unsynced_folders
    assert str(folder / "MEMORY.md") in renames and len(deletions) > 2 * MERGE_FAN

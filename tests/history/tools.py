"""Looking into stores, and damaging them."""

import io
import os
import stat
import tempfile
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import zstandard

from contextguard.history.decisions import Decision, read_decisions, record_decisions
from contextguard.workspace import repository_behind
from tests.folder import Folder

START = 1_775_368_800
MEMORY = (
    "# Memory\n\n- Redis runs on port 6391\n- Never deploy on Fridays\n- Dana Whitlock signs the lease on 2026-05-02\n"
)


@contextmanager
def scratch_folder(parent):
    """A workspace with a mirror of its own, for one example of a property test. Syncing would only cost time."""
    with (
        tempfile.TemporaryDirectory(dir=parent.resolve()) as base,
        mock.patch.dict(os.environ, XDG_DATA_HOME=f"{base}/data"),
        mock.patch("os.fsync"),
    ):
        yield Folder(f"{base}/workspace")


def decide(folder, *decisions):
    record_decisions(repository_behind(folder.workspace), [Decision(*each) for each in decisions])


def decisions_of(folder):
    return read_decisions(repository_behind(folder.workspace).timeline())


def mirror_of(folder):
    return Path(repository_behind(folder.workspace).store.copies()[1])


def packs_of(copy):
    return sorted((copy / "packs").glob("*.pack"))


def files_under(*folders):
    return {path: path.read_bytes() for folder in folders for path in sorted(folder.rglob("*")) if path.is_file()}


def unpacked(*folders):
    """Every byte under some folders, decompressed, and read without ctxguard."""
    parts = []
    for path, data in files_under(*folders).items():
        if ".pack" in path.name or ".zst" in path.name:
            data = zstandard.ZstdDecompressor().stream_reader(io.BytesIO(data), read_across_frames=True).read()
        parts += [os.fsencode(path.name), data]
    return b"\n".join(parts)


def saved_files(workspace, ref):
    return {path: workspace.read(ref, path) for path in workspace.show(ref).files}


def history_of(workspace):
    """The tags and the files of each snapshot, by its id."""
    return {each.id: (each.tags, saved_files(workspace, each.id)) for each in workspace.list()}


def ids_of(workspace):
    """Oldest first."""
    return [each.id for each in reversed(workspace.list())]


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


def flip(path, position=None, bit=0):
    data = bytearray(path.read_bytes())
    data[len(data) // 2 if position is None else position] ^= 1 << bit
    path.write_bytes(data)


def damage_contents(folder, number):
    """Spoil the file contents in one pack, in the store and in the mirror."""
    for copy in (folder.store, mirror_of(folder)):
        flip(packs_of(copy)[number], -8)


def save_versions(folder, count, **options):
    """Snapshots of a memory that only grows. Returns their ids."""
    ids = []
    for _ in range(count):
        old = folder.read("MEMORY.md") if (folder / "MEMORY.md").exists() else MEMORY
        folder.write("MEMORY.md", f"{old}- Crate {1000 + old.count('Crate')} is on the top shelf\n")
        ids.append(folder.workspace.snapshot(**options).id)
    return ids

import os
import shutil
import subprocess
import sys
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from contextguard import limits
from contextguard.history import scan
from contextguard.store.store import MERGE_FAN
from tests.history.tools import (
    MEMORY,
    files_under,
    ids_of,
    mirror_of,
    mode_of,
    packs_of,
    save_versions,
    saved_files,
    scratch_folder,
)

TEXT = st.text(max_size=40)
CONTENTS = st.one_of(
    st.binary(max_size=60),
    TEXT.map(str.encode),
    TEXT.map(lambda text: text.encode("utf-16")),
    TEXT.map(lambda text: f"\ufeff{text}\r\nmixed\n\r".encode()),
    st.sampled_from([b"", b"\n", b"\xff\xfe\xfa", b"a\n\xc2\xa7\nb"]),
)
FOLDERS = st.lists(st.sampled_from(["a", "日記", ".hidden", "two words"]), max_size=3)
NAMES = st.sampled_from(["x", "заметки", "🙂", "-n", "a,b", 'q"\\', "new\nline", " *"])
PATHS = st.sampled_from(["MEMORY.md", "soul.md", "CLAUDE.local.md"]) | st.builds(
    lambda folders, name: "/".join(["memory", *folders, f"{name}.md"]), FOLDERS, NAMES
)
# Each file's content and mode, and whether it is a symlink.
TREES = st.dictionaries(PATHS, st.tuples(CONTENTS, st.sampled_from([0o644, 0o600, 0o755, 0o444]), st.booleans()))


def plant(folder, tree):
    outside = folder.root.with_name("outside")
    outside.mkdir(exist_ok=True)
    for path in folder.files():
        (folder / path).unlink()
    for path, (data, mode, is_link) in tree.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        if is_link:
            (target := outside / path.replace("/", "_")).unlink(missing_ok=True)
            (folder / path).symlink_to(target)
        folder.write(path, data)
        (folder / path).chmod(mode)


@given(st.lists(st.tuples(TREES, st.sampled_from([None, None, "prune", "pack"])), min_size=1, max_size=7))
def test_any_tree_comes_back_byte_for_byte(tmp_path, steps):
    with scratch_folder(tmp_path) as folder, mock.patch("contextguard.store.store.MERGE_FAN", 2):
        folder.write("MEMORY.md", MEMORY)
        trees = {folder.workspace.snapshot().id: {"MEMORY.md": (MEMORY.encode(), mode_of(folder / "MEMORY.md"), False)}}
        for tree, then in steps:
            plant(folder, tree)
            trees[folder.workspace.snapshot(reason="watch").id] = tree
            if then == "pack":
                folder.workspace.pack()
            elif then == "prune":
                folder.workspace.prune(keep=3, force=True)
                trees = dict(list(trees.items())[-3:])
        assert ids_of(folder.workspace) == list(trees)
        for snapshot_id, tree in trees.items():
            plant(folder, {path: (b"overwritten", 0o640, True) for path, (_, _, is_link) in tree.items() if is_link})
            folder.workspace.rollback(snapshot_id, clean=True)
            files = folder.files().items()
            assert {path: (data, mode_of(folder / path), (folder / path).is_symlink()) for path, data in files} == tree


def test_only_memory_files_are_tracked(folder):
    tracked = ["Memory.md", "SOUL.md", "user.MD", "GEMINI.md", "ctxguard.toml", "memory/a.md", "memory/.x/y/B.MD"]
    for path in [*tracked, "README.md", "docs/MEMORY.md", "memory/state.json", "memory/.git/x.md", ".env"]:
        folder.write(path, "")
    folder.run("snapshot")
    assert sorted(folder.json("show", "latest")["files"]) == sorted(tracked)


def test_an_unchanged_untagged_snapshot_adds_nothing(folder):
    folder.write("MEMORY.md", MEMORY)
    first = folder.json("snapshot")
    before = files_under(folder.store / "packs")
    assert folder.run("snapshot").stdout == f"No changes since snapshot {first['id']}\n"
    assert first["created"] and folder.json("snapshot") == first | {"created": False}
    assert files_under(folder.store / "packs") == before
    assert folder.json("snapshot", "--tag", "named")["created"]


def test_ids_count_up_within_a_second_and_order_ignores_the_clock(folder, clock):
    ids = save_versions(folder, 11)
    clock.advance(days=-1)
    ids += save_versions(folder, 2)
    clock.advance(days=1)
    ids += save_versions(folder, 1)
    assert ids[:2] == ["2026-04-05T060000", "2026-04-05T060000-2"]
    assert ids[-3:] == ["2026-04-04T060000", "2026-04-04T060000-2", "2026-04-05T060000-12"]
    assert ids_of(folder.workspace) == ids


@pytest.mark.parametrize(
    "words",
    [
        ["MEMORY.md", "memory/a.md"],
        ["MEMORY.md,memory/a.md"],
        ["MEMORY.md", "--files", "./memory/a.md"],
        ["memory.md", "memory/"],
    ],
)
def test_files_left_out_carry_their_entries_forward(folder, words):
    for text in ("old", "new"):
        for path in ("MEMORY.md", "USER.md", "memory/a.md"):
            folder.write(path, text)
        if text == "old":
            folder.workspace.snapshot()
    folder.run("snapshot", "--files", *words, "--tag", "part")
    assert saved_files(folder.workspace, "part") == {"MEMORY.md": b"new", "USER.md": b"old", "memory/a.md": b"new"}


def test_an_edit_that_keeps_size_and_time_is_seen(folder):
    path = folder / "MEMORY.md"
    for number in range(1000, 1030):
        folder.write("MEMORY.md", f"port {number}")
        os.utime(path, ns=(0, 0))
        assert folder.workspace.snapshot().created
        if number % 2:
            assert not folder.workspace.snapshot().created


SPOILERS = {
    "a folder": lambda path: path.mkdir(),
    "a pipe": os.mkfifo,
    "a broken link": lambda path: path.symlink_to("/nowhere/at/all"),
    "a loop": lambda path: path.symlink_to(path),
}


@pytest.mark.parametrize("spoiler", SPOILERS)
def test_an_unreadable_file_is_reported_and_never_taken_for_deleted(folder, spoiler):
    folder.write("memory/notes.md", MEMORY)
    folder.workspace.snapshot()
    (folder / "memory/notes.md").unlink()
    SPOILERS[spoiler](folder / "memory/notes.md")
    folder.write("USER.md", "- Prefers tea\n")
    assert "memory/notes.md, which is unreadable" in folder.run("snapshot").stderr
    assert saved_files(folder.workspace, "latest") == {
        "memory/notes.md": MEMORY.encode(),
        "USER.md": b"- Prefers tea\n",
    }
    assert not folder.workspace.detect_loss().findings
    assert not folder.workspace.diff().files


@pytest.mark.parametrize(
    ("call", "path"), [("contextguard.disk.read_bytes", "memory/a/b.md"), ("os.scandir", "memory/a")]
)
def test_a_synced_file_that_lists_but_cannot_be_read_keeps_its_entry(folder, call, path):
    folder.write("memory/a/b.md", MEMORY)
    folder.workspace.snapshot()
    folder.append("memory/a/b.md", "- Still in the cloud\n")
    real = {"os.scandir": os.scandir}.get(call, scan.disk.read_bytes)

    def refuse(name, *rest):
        if name.rstrip("/") == str(folder / path):
            raise OSError(11, "Resource deadlock avoided")
        return real(name, *rest)

    with mock.patch(call, refuse):
        saved = folder.workspace.snapshot("offline")
    assert saved.unreadable == {path: "Resource deadlock avoided"}
    assert saved_files(folder.workspace, "offline") == {"memory/a/b.md": MEMORY.encode()}


def test_a_file_past_the_size_limit_is_named_and_the_others_are_saved(folder):
    folder.write("MEMORY.md", MEMORY)
    folder.write("memory/huge.md", "")
    os.truncate(folder / "memory/huge.md", 1000 * limits.MAX_FILE_BYTES)
    result = folder.run("snapshot")
    assert "memory/huge.md" in result.stderr and "limit of 32 MB" in result.stderr
    assert list(saved_files(folder.workspace, "latest")) == ["MEMORY.md"]


def test_files_past_the_count_limit_are_named_and_known_files_still_saved(folder, monkeypatch):
    monkeypatch.setattr(scan, "MAX_FILES", 3)
    for name in "xyz":
        folder.write(f"memory/{name}.md", "old")
    folder.workspace.snapshot()
    for name in "abcxyz":
        folder.write(f"memory/{name}.md", "new")
    saved = folder.workspace.snapshot()
    assert saved.unreadable == {f"memory/{name}.md": "past the limit of 3 files" for name in "abc"}
    assert saved_files(folder.workspace, "latest") == {f"memory/{name}.md": b"new" for name in "xyz"}


def test_a_linked_folder_is_followed_once(folder, tmp_path):
    (tmp_path / "vault").mkdir()
    (tmp_path / "vault/note.md").write_text("note")
    (tmp_path / "vault/again").symlink_to(tmp_path / "vault")
    folder.write("memory/a.md", "a")
    (folder / "memory/vault").symlink_to(tmp_path / "vault")
    (folder / "memory/self").symlink_to(folder / "memory")
    folder.workspace.snapshot()
    assert saved_files(folder.workspace, "latest") == {"memory/a.md": b"a", "memory/vault/note.md": b"note"}
    shutil.rmtree(tmp_path / "vault")
    assert list(folder.workspace.snapshot().unreadable) == ["memory/vault"]
    assert "memory/vault/note.md" in saved_files(folder.workspace, "latest")


def test_git_status_is_unchanged_by_a_snapshot(folder):
    def git(*words):
        return subprocess.run(["git", *words], cwd=folder.root, check=True, capture_output=True).stdout

    folder.write("MEMORY.md", MEMORY)
    git("init")
    before = git("status", "--porcelain", "--untracked-files=all")
    folder.run("snapshot")
    folder.run("status")
    assert git("status", "--porcelain", "--untracked-files=all") == before


def test_the_store_is_private_and_no_host_would_index_it(folder):
    folder.store.mkdir(0o755, parents=True)
    folder.write("memory/2026-04-05.md", "- Decided to use Postgres 16\n")
    save_versions(folder, 2)
    folder.workspace.dream()
    folder.workspace.status()
    for copy in (folder.store, mirror_of(folder)):
        assert mode_of(copy) == 0o700
        assert all("." in path.name and path.suffix != ".md" and mode_of(path) == 0o600 for path in files_under(copy))


def test_packs_merge_by_themselves_and_stored_files_never_change(folder):
    seen = {}
    for _ in range(2 * MERGE_FAN + 3):
        save_versions(folder, 1)
        for path in packs_of(folder.store):
            assert seen.setdefault(path, path.read_bytes()) == path.read_bytes()
    assert len(packs_of(folder.store)) == 5
    assert [path.name for path in packs_of(mirror_of(folder))] == [path.name for path in packs_of(folder.store)]


def test_a_long_history_restores_at_every_point(tmp_path):
    with scratch_folder(tmp_path) as folder:
        ids = save_versions(folder, MERGE_FAN**2 + 4)
        workspace = folder.workspace
        assert len(packs_of(folder.store)) == 5
        assert [workspace.read(each, "MEMORY.md").count(b"Crate") for each in ids] == list(range(1, len(ids) + 1))


def test_a_snapshot_loads_no_slow_module(folder):
    folder.write("MEMORY.md", MEMORY)
    command = [sys.executable, "-X", "importtime", "-m", "contextguard", "snapshot"]
    log = subprocess.run(command, cwd=folder.root, check=True, capture_output=True, text=True).stderr
    modules = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "zstandard" in modules
    assert not modules & {"rich", "unidiff", "tomllib", "json5", "crontab", "contextguard.loss", "contextguard.facts"}


@pytest.mark.parametrize(("also_edits", "reasons"), [(False, ["checkout"]), (True, ["hook", "checkout"])])
def test_a_switch_of_branch_is_saved_apart_from_other_changes(folder, also_edits, reasons):
    def git(words):
        command = ["git", "-c", "user.name=t", "-c", "user.email=t@example.org", *words.split()]
        subprocess.run(command, cwd=folder.root, check=True, capture_output=True)

    folder.write("AGENTS.md", "- Use pnpm\n")
    for words in ("init -b main", "add AGENTS.md", "commit -m one", "checkout -b other"):
        git(words)
    folder.append("AGENTS.md", "- Never deploy on port 7714\n")
    git("commit -am two")
    folder.write("MEMORY.md", MEMORY)
    folder.workspace.snapshot()
    git("checkout main")
    folder.write("MEMORY.md", "" if also_edits else MEMORY)
    saved = folder.workspace.snapshot("now", reason="hook")
    assert [each.reason for each in folder.workspace.list()] == [*reasons, "manual"]
    assert saved.snapshot.changed.paths == (("MEMORY.md",) if also_edits else ("AGENTS.md",))
    assert saved_files(folder.workspace, "now") == {
        path: (folder / path).read_bytes() for path in ("AGENTS.md", "MEMORY.md")
    }

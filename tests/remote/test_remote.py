import os
import random
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import zstandard

from contextguard.errors import BadInput, BadSetting, CtxguardError, RemoteFailed
from contextguard.integrations.backup import run_backup
from contextguard.store.remote.settings import remote_state
from contextguard.workspace import repository_behind
from tests.folder import Folder
from tests.history.tools import decide, decisions_of, history_of, mode_of, packs_of, save_versions
from tests.remote.conftest import require
from tests.remote.target import every_target

SECRET = "Whitlock"


def state(folder):
    return remote_state(repository_behind(folder.workspace).store)


@every_target
def test_with_only_the_target_and_the_key_every_snapshot_comes_back(folder, target, home, tmp_path):
    folder.write("memory/日記/old.md", b"\xff\xfe6\x83\0\r\n")
    ids = save_versions(folder, 17, tag="early")
    assert (
        "Keep a copy of the key elsewhere" in folder.run("remote", "add", target.name, "--key-file", target.key).stdout
    )
    assert mode_of(target.key) == 0o600
    key = target.key.rename(tmp_path / "elsewhere.key")
    folder.run("remote", "push")
    save_versions(folder, 2)
    folder.workspace.tag(ids[3], "added later")
    decide(folder, ("accept", ids[2], "MEMORY.md:3", [[1, 1]]))
    folder.workspace.push()
    assert folder.json("remote", "check")["snapshots"] is None
    assert folder.json("remote", "check", "--key-file", key)["snapshots"] == 19
    history, decisions = history_of(folder.workspace), decisions_of(folder)
    for path, data in target.objects().items():
        assert re.fullmatch(r"ctxguard-[0-9a-f/-]+\.(pack|state)\.age", path) and data.startswith(
            b"age-encryption.org/v1"
        )
        assert not any(plain in data for plain in (b"Redis", b"MEMORY", b"workspace", zstandard.FRAME_HEADER))
    for lost in (folder.root, home):
        shutil.rmtree(lost)
    home.mkdir()
    os.chdir(home)
    new = Folder(tmp_path / "new")
    assert len(new.json("recover", "--from", target.name, "--key-file", key)["added"]) == 19
    assert (history_of(new.workspace), decisions_of(new)) == (history, decisions) and new.workspace.check().ok
    assert new.workspace.recover_from(target.name, key).added == ()


@every_target
def test_prune_and_redact_reach_the_remote(folder, target):
    folder.write("USER.md", "- Sell the boat\n")
    save_versions(folder, 1)
    (folder / "USER.md").unlink()
    save_versions(folder, 2)
    target.add_to(folder)
    assert b"Sell the boat" in target.opened() and SECRET.encode() in target.opened()
    folder.workspace.prune(keep=2, force=True)
    assert b"Sell the boat" not in target.opened() and target.restored() == history_of(folder.workspace)
    folder.workspace.redact(SECRET)
    assert SECRET.encode() not in target.opened() and target.restored() == history_of(folder.workspace)


def test_one_changed_line_sends_little_and_an_unchanged_store_nothing(folder, target):
    folder.write("USER.md", random.Random(1).randbytes(300_000))
    folder.write("MEMORY.md", random.Random(2).randbytes(12_000).hex())
    save_versions(folder, 1)
    assert target.add_to(folder).bytes > 300_000 and folder.workspace.push().objects == 0
    save_versions(folder, 1)
    assert state(folder)[1:3] == ("behind", 1)
    for _ in range(18):  # One of these merges the packs.
        assert folder.workspace.push().bytes < 10_000 and state(folder).state == "current"
        save_versions(folder, 1)
    folder.workspace.push()
    assert target.restored() == history_of(folder.workspace)


def test_the_remote_follows_any_mix_of_snapshots_merges_and_prunes(folder, target, monkeypatch):
    monkeypatch.setattr("contextguard.store.store.MERGE_FAN", 3)
    save_versions(folder, 1)
    target.add_to(folder)
    rng = random.Random(2)
    for _ in range(12):
        folder.write(f"memory/{rng.randrange(3)}.md", rng.choice(["", "- a\n", "- a\n- b\n"]))
        save_versions(folder, rng.randint(1, 3), tag=rng.choice([None, None, "kept"]))
        folder.workspace.prune(keep=rng.randint(1, 9), force=True)
        assert target.restored(source=str(folder.root)) == history_of(folder.workspace)
        assert len(target.objects()) == len(packs_of(folder.store)) + 1


@pytest.mark.parametrize("fate", ["lost", "older", "forked"])
def test_a_lost_or_older_store_deletes_nothing_there(folder, target, home, tmp_path, fate):
    save_versions(folder, 2)
    older = shutil.copytree(folder.store, tmp_path / "older")
    save_versions(folder, 2, tag="newer")
    target.add_to(folder)
    before, history = target.objects(), history_of(folder.workspace)
    shutil.rmtree(folder.store)
    shutil.rmtree(home / ".local")
    folder.workspace.push()
    if fate != "lost":
        shutil.rmtree(folder.store, ignore_errors=True)
        older.rename(folder.store)
    if fate != "older":
        save_versions(folder, 2)
    folder.workspace.prune(keep=1, force=True)
    assert before.items() < target.objects().items()
    with pytest.raises(CtxguardError, match="earlier history"):
        folder.workspace.redact(SECRET)
    folder.workspace.recover_from(target.name, target.key)
    assert all(version in history_of(folder.workspace).values() for version in history.values())
    folder.workspace.redact(SECRET)
    assert SECRET.encode() not in target.opened()


def test_one_remote_holds_several_workspaces_and_machines(folder, target, tmp_path, monkeypatch):
    other = Folder(tmp_path / "other")
    other.write("MEMORY.md", "- Another agent\n")
    for each in (folder, other):
        save_versions(each, 2)
        target.add_to(each)
    histories = [history_of(each.workspace) for each in (folder, other)]
    other.workspace.prune(keep=1)
    with pytest.raises(BadInput, match="not clear which") as refusal:
        target.restored()
    assert str(other.root) in refusal.value.hint and target.restored(source=str(folder.root)) == histories[0]
    # Another machine, with a workspace at the same path.
    first = os.uname()
    monkeypatch.setattr(os, "uname", lambda: os.uname_result((first[0], "second", *first[2:])))
    monkeypatch.setenv("HOME", str(tmp_path / "second"))
    shutil.rmtree(folder.root)
    folder.write("MEMORY.md", "- A third agent\n")
    save_versions(folder, 1)
    target.add_to(folder)
    assert folder.workspace.recover_from(target.name, target.key).added == ()
    assert target.restored(source=f"{first.nodename}:{folder.root}") == histories[0]


def test_a_moved_workspace_keeps_its_remote_and_a_copy_has_none(folder, target, tmp_path):
    save_versions(folder, 1)
    target.add_to(folder)
    assert state(Folder(shutil.copytree(folder.root, tmp_path / "copy"))) is None
    moved = Folder(folder.root.rename(tmp_path / "moved"))
    save_versions(moved, 1)
    moved.workspace.push()
    assert target.restored() == history_of(moved.workspace)


def test_redact_exits_2_until_the_remote_is_clean(folder, target, tmp_path):
    save_versions(folder, 2)
    target.add_to(folder)
    away = Path(target.name).rename(tmp_path / "unplugged")
    Path(target.name).mkdir()
    assert "may still be on the remote" in folder.run("redact", "--yes", input=SECRET, code=2).stderr
    assert "still on the remote" in folder.run("prune", "--keep", 1).stderr and not state(folder).keeps_failing
    with pytest.raises(RemoteFailed):
        folder.workspace.push()
    assert state(folder).keeps_failing and target.objects() == {}
    away.rename(target.name)
    folder.workspace.redact(SECRET)
    assert SECRET.encode() not in target.opened() and state(folder).state == "current"


def test_scheduled_runs_push_and_tell_once_when_that_keeps_failing(folder, target, tmp_path):
    save_versions(folder, 1)
    folder.workspace.add_remote(target.name, target.key)
    assert not run_backup(folder.workspace).problems and target.restored() == history_of(folder.workspace)
    shutil.rmtree(target.name)
    runs = [run_backup(folder.workspace, notify=f"cat >> {tmp_path}/told") for _ in range(4)]
    assert [run.notified for run in runs] == [False, False, True, False]
    assert target.name in (tmp_path / "told").read_text()


def test_redact_answers_for_a_remote_that_was_removed_or_is_in_another_users_config(folder, target, tmp_path):
    save_versions(folder, 1)
    target.add_to(folder)
    assert "not in this user's config" in folder.run("remote", "push", code=2, env={"HOME": str(tmp_path)}).stderr
    folder.run("remote", "remove")
    assert state(folder) is None and target.objects()
    folder.run("redact", "--yes", input=SECRET, code=2)
    folder.run("redact", "--yes", input=SECRET, code=2, env={"HOME": str(tmp_path)})
    folder.run("remote", "remove", "--erase", code=2)
    folder.run("remote", "remove", "--erase", "--yes")
    assert target.objects() == {}
    folder.workspace.redact(SECRET)


def test_what_cannot_be_a_remote_or_a_key_is_named(folder, target, tmp_path):
    save_versions(folder, 1)
    (notes := tmp_path / "notes.txt").write_text("not a key")
    for where, key, message in [
        ("s3://bucket", target.key, "neither a folder"),
        ("rclone:bucket", target.key, "neither a folder"),
        (folder / "backup", target.key, "inside the workspace"),
        (target.name, folder / "key.txt", "in the workspace"),
        (target.name, f"{target.name}/key.txt", "on the remote"),
        (target.name, notes, "no usable age key"),
    ]:
        with pytest.raises(BadInput, match=message):
            folder.workspace.add_remote(where, key)
    with pytest.raises(BadSetting, match="no remote"):
        folder.workspace.push()
    assert not target.key.exists() and notes.read_text() == "not a key"


def test_the_public_half_is_enough_to_push_and_a_key_survives_an_editor(folder, target, tmp_path):
    save_versions(folder, 1)
    (public := tmp_path / "public.txt").write_text(folder.workspace.add_remote(target.name, target.key).recipient)
    assert not folder.workspace.add_remote(target.name, public).is_new_key
    folder.workspace.push()
    with pytest.raises(BadInput, match="only the public half"):
        folder.workspace.recover_from(target.name, public)
    target.key.write_bytes(target.key.read_text().replace("\n", "\r\n").encode("utf-16"))
    assert target.restored() == history_of(folder.workspace)


def test_the_documented_recipe_gets_a_file_back_with_age_zstd_and_python(folder, target, tmp_path):
    require("age")
    require("zstd")
    folder.write("USER.md", b"\xff\r\n")
    save_versions(folder, 19)
    folder.workspace.prune(keep=18)
    save_versions(folder, 2)
    target.add_to(folder)
    page = (Path(__file__).parents[2] / "docs/remote.md").read_text()
    (script := tmp_path / "fetch.py").write_text(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1])
    [where] = Path(target.name).glob("*/*")

    def fetch(*words):
        command = [sys.executable, "-S", script, target.key, where, *words]
        return subprocess.run(command, check=True, capture_output=True).stdout

    history = history_of(folder.workspace)
    ids = fetch().decode().split()
    assert ids == list(history)[::-1]
    for key in (ids[0], ids[-1]):
        assert {path: fetch(key, path) for path in fetch(key).decode().split()} == history[key][1]

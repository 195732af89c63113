import random
import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st
from unidiff import PatchSet

from contextguard.history.diff import diff_file, masked
from tests.history.tools import scratch_folder

LINES = [b"a\n", b"b\n", b"b\r\n", b"\n", b"-- x\n", b"++ y\n", b"\xff\0\n", "\u2028\x0c\n".encode(), b"\\ z\n", b"end"]
CONTENTS = st.lists(st.sampled_from(LINES), max_size=25).map(b"".join)
PATHS = st.sampled_from(["MEMORY.md", "memory/two words.md", "memory/日記/a.md", 'memory/q"\t.md'])
TREES = st.dictionaries(PATHS, CONTENTS, min_size=1)


@given(TREES, TREES)
def test_git_applies_the_patch(tmp_path, old, new):
    with scratch_folder(tmp_path) as folder:
        for path, data in old.items():
            folder.write(path, data)
        folder.workspace.snapshot("old")
        for path in old.keys() - new.keys():
            (folder / path).unlink()
        for path, data in new.items():
            folder.write(path, data)
        patch = folder.workspace.diff().patch()
        folder.workspace.rollback("old", clean=True)
        subprocess.run(["git", "init", "--quiet", "--template="], cwd=folder.root, check=True, capture_output=True)
        if patch:
            subprocess.run(["git", "apply", "--whitespace=nowarn"], input=patch, cwd=folder.root, check=True)
        shutil.rmtree(folder / ".git")
        assert folder.files() == new


def test_diff_counts_lines_and_files(folder):
    folder.write("MEMORY.md", "keep\nport 1\nkeep too\ngone\n")
    folder.write("USER.md", "user\n")
    first = folder.workspace.snapshot().id
    folder.write("MEMORY.md", "new\nkeep\nport 2\nkeep too\n")
    folder.write("SOUL.md", "soul\n")
    (folder / "USER.md").unlink()
    assert folder.json("diff", "--stat")["files"] == [
        {"path": "MEMORY.md", "status": "modified", "added": 2, "removed": 2, "modified": 1},
        {"path": "SOUL.md", "status": "added", "added": 1, "removed": 0, "modified": 0},
        {"path": "USER.md", "status": "deleted", "added": 0, "removed": 1, "modified": 0},
    ]
    assert folder.run("diff", "--stat").stdout.endswith("3 files changed, 3 lines added, 3 removed\n")
    patch = folder.run("diff").stdout
    assert [(file.path, file.added) for file in PatchSet(patch)] == [("MEMORY.md", 2), ("SOUL.md", 1), ("USER.md", 0)]
    assert [file.path for file in PatchSet(folder.run("diff", "--file", "USER.md").stdout)] == ["USER.md"]
    folder.workspace.snapshot()
    assert folder.run("diff").stdout == ""
    folder.write("MEMORY.md", "unsaved")
    assert folder.run("diff", "--snapshot", first, "--to", "latest").stdout == patch


def test_a_long_log_of_repeated_lines_gets_a_small_diff():
    rng = random.Random(1)
    lines = [f"- heartbeat {rng.choice(['ok', 'idle', 'no mail'])}\n" for _ in range(22_000)]
    edited = [line for number, line in enumerate(lines) if number % 100]
    old, new = ("".join(each).encode() for each in (lines, edited))
    assert len(old) > 350_000
    file = diff_file("memory/log.md", old, new)
    assert file.removed - file.added == 220 and file.added < 50


@pytest.mark.parametrize("encoding", ["utf-16", "cp1251"])
def test_a_file_in_another_encoding_is_shown_as_text_and_patched_as_bytes(encoding):
    text = (
        "- Сервер с базой данных находится в подвале главного здания\n- Дежурный инженер отвечает за резервные копии\n"
    )
    token = "ghp_a1B2c3Zk4Lm9Qw2Er7Ty1Ui8Op3As6Df0GhJ"
    old, new = text.encode(encoding), f"{text}- Ключ {token}\n".encode(encoding)
    file = diff_file("MEMORY.md", old, new)
    assert [line.value for line in file.hunks[0] if line.is_added] == [f"- Ключ {token}\n"]
    assert token.encode(encoding)[2:] in file.patch()
    shown = masked([file])[0].patch().decode()
    assert "+- Ключ" in shown and token not in shown


@pytest.mark.parametrize(
    ("name", "count"), [(".", 3), ("memory/2027-*.md", 1), ("memory/", 2), ("*.md,memory/a.md", 2)]
)
def test_files_are_chosen_by_folder_or_glob_also_once_deleted(folder, monkeypatch, name, count):
    for path in ("MEMORY.md", "memory/a.md", "memory/2027-01-02.md"):
        folder.write(path, "text")
    folder.workspace.snapshot()
    for path in folder.files():
        (folder / path).unlink()
    monkeypatch.chdir(folder.root)
    assert len(folder.workspace.diff(files=name).files) == count


def test_a_change_of_mode_alone_is_described(folder):
    folder.write("MEMORY.md", "- Tea\n")
    (folder / "MEMORY.md").chmod(0o644)
    folder.workspace.snapshot()
    (folder / "MEMORY.md").chmod(0o600)
    assert [file.description for file in folder.workspace.diff("latest").files] == ["mode 644 to 600"]

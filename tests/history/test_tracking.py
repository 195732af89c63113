"""What is tracked follows from the history and the settings, never from which files happen to be left."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import unicodedata
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from contextguard import Workspace
from contextguard.errors import BadSetting, WorkspaceNotFound
from contextguard.globs import Globs
from contextguard.history.coverage import Coverage
from contextguard.workspace import repository_behind
from tests.folder import Folder
from tests.history.tools import MEMORY, saved_files

RULE = "- Never deploy on port 7714\n"


def by_a_hook(folder):
    folder.write("team/rules.txt", RULE)
    workspace = folder.workspace
    repository_behind(workspace).track("team/rules.txt")
    workspace.snapshot("good", reason="hook")
    return "team/rules.txt"


def by_a_named_host(folder):
    folder.write("memories/topic.md", RULE)
    Workspace(folder.root, host="hermes").snapshot("good")
    return "memories/topic.md"


def by_an_inferred_host(folder):
    folder.write("memories/USER.md", RULE)
    folder.workspace.snapshot("good")
    return "memories/USER.md"


def by_the_settings(folder):
    folder.write("ctxguard.toml", 'include = ["team"]\n')
    folder.write("team/rules.txt", RULE)
    folder.workspace.snapshot("good")
    return "team/rules.txt"


@pytest.mark.parametrize("save", [by_a_hook, by_a_named_host, by_an_inferred_host, by_the_settings])
@pytest.mark.parametrize("saves_meanwhile", [False, True])
def test_a_saved_file_stays_tracked_after_git_clean_and_recover(folder, save, saves_meanwhile):
    folder.write("AGENTS.md", MEMORY)
    subprocess.run("git init -q && git add AGENTS.md", shell=True, cwd=folder.root, check=True)
    path = save(folder)
    subprocess.run(["git", "clean", "-fdxq"], cwd=folder.root, check=True)
    if saves_meanwhile:
        folder.workspace.snapshot(reason="hook")
    folder.workspace.recover()
    assert [file.status for file in folder.workspace.diff("good", files=[path]).files] == ["deleted"]
    folder.workspace.rollback("good", files=[path])
    assert folder.read(path) == RULE


@pytest.mark.parametrize("save", [by_a_hook, by_an_inferred_host])
def test_a_file_that_comes_back_is_saved_again_though_its_snapshots_were_pruned(folder, save):
    folder.write("AGENTS.md", MEMORY)
    path = save(folder)
    (folder / path).unlink()
    folder.workspace.snapshot()
    folder.workspace.prune(keep=1, include_tagged=True, force=True)
    folder.write(path, "- Back\n")
    assert path in saved_files(folder.workspace, folder.workspace.snapshot().id)


@pytest.mark.parametrize(
    ("save", "text"), [(by_a_hook, 'exclude = ["team"]'), (by_the_settings, ""), (by_a_named_host, 'exclude = ["*s"]')]
)
def test_the_settings_drop_a_saved_file(folder, save, text):
    folder.write("AGENTS.md", MEMORY)
    path = save(folder)
    folder.write("ctxguard.toml", text)
    assert path not in saved_files(folder.workspace, folder.workspace.snapshot().id)


def test_a_host_named_when_nothing_changed_is_remembered(folder):
    folder.write("MEMORY.md", MEMORY)
    folder.workspace.snapshot()
    assert not Workspace(folder.root, host="hermes").snapshot().created
    assert repository_behind(folder.workspace).host.name == "hermes"


def test_a_file_that_another_process_began_to_track_is_not_taken_for_deleted(folder):
    folder.write("AGENTS.md", MEMORY)
    repository = repository_behind(folder.workspace)
    repository.snapshot()
    by_a_hook(folder)
    assert not repository.snapshot().created


@pytest.mark.parametrize("kind", ["store", "document"])
@pytest.mark.parametrize("own_settings", [None, "broken ="])
def test_an_import_does_not_choose_what_is_read_or_written(folder, tmp_path, kind, own_settings):
    other = Folder(tmp_path / "other")
    other.write("ctxguard.toml", 'include = [".env"]\n')
    other.write(".env", "theirs")
    other.write("MEMORY.md", MEMORY)
    hooked = by_a_hook(other)
    other.append("MEMORY.md", "- More\n")
    other.workspace.rollback("good")
    other.run("export", "latest", "--output", tmp_path / "out.json")
    for path in ("MEMORY.md", ".env", hooked):
        folder.write(path, "ours")
    folder.run("import", other.root if kind == "store" else tmp_path / "out.json")
    if own_settings:
        folder.write("ctxguard.toml", own_settings)
    saved = Workspace(folder.root, unattended=True).snapshot()
    assert saved_files(folder.workspace, saved.id).keys() - {"ctxguard.toml"} == {"MEMORY.md"}
    assert folder.workspace.rollback("latest~1", dry_run=True).plan.untracked == (".env", hooked)


def test_a_snapshot_of_no_files_is_an_error_and_makes_no_store(folder):
    folder.write("memory/notes.markdown", MEMORY)
    for reason in ("manual", "scheduled"):
        with pytest.raises(WorkspaceNotFound, match="Nothing was changed") as raised:
            folder.workspace.snapshot(reason=reason)
    assert 'include = ["memory/**/*.markdown"]' in raised.value.hint and not folder.store.exists()


def test_after_a_wipe_snapshot_fails_and_a_scheduled_run_records_it(folder):
    folder.write("MEMORY.md", MEMORY)
    folder.workspace.snapshot()
    (folder / "MEMORY.md").unlink()
    assert folder.workspace.snapshot(reason="scheduled").snapshot.changed.deleted == 1
    hint = folder.run("snapshot", code=2).stderr.split("`")[1]
    folder.run(*shlex.split(hint)[1:])
    assert folder.read("MEMORY.md") == MEMORY


NEARBY = ["agent-memory/a.md", "agent-memory/x/b.md", ".tool/rules/api.mdc", ".toolrules", "api/AGENTS.md"]
UNRELATED = ["README.md", "docs/rules/a.md", "src/memory/README.md", "node_modules/x/AGENTS.md", "memory/state.json"]


@pytest.mark.parametrize("key", ["include", "exclude"])
def test_files_that_look_like_memory_are_named_until_the_settings_speak_of_them(folder, key):
    for path in ["MEMORY.md", *NEARBY, *UNRELATED, "clone/.git/HEAD", "clone/CLAUDE.md"]:
        folder.write(path, MEMORY)
    result = folder.run("snapshot", "--json")
    assert json.loads(result.stdout)["left_out"]["paths"] == sorted(NEARBY) and "agent-memory/" in result.stderr
    folder.write("ctxguard.toml", re.search("`(include = .*?)`", result.stderr)[1].replace("include", key))
    saved = saved_files(folder.workspace, folder.workspace.snapshot().id)
    assert folder.workspace.left_out() is None
    assert saved.keys() - {"MEMORY.md", "ctxguard.toml"} == (set(NEARBY) if key == "include" else set())


def test_folders_that_link_to_each_other_are_saved_once(folder, tmp_path):
    places = [folder / f"memory/{number}" for number in range(9)] + [tmp_path / f"far{number}" for number in range(9)]
    for place in places:
        place.mkdir(parents=True)
        (place / "note.md").write_text(place.name)
        for other in places:
            (place / f"see-{other.name}").symlink_to(other)
    saved = saved_files(folder.workspace, folder.workspace.snapshot().id)
    assert sorted(saved.values()) == sorted(place.name.encode() for place in places)
    assert "memory/8/note.md" in saved
    (folder / "memory/a-shorter-way").symlink_to(places[-1])
    assert not folder.workspace.snapshot().created


def test_a_folder_that_is_moved_and_leaves_a_link_keeps_its_files(folder):
    folder.write("memory/old/a.md", MEMORY)
    folder.workspace.snapshot()
    shutil.move(folder / "memory/old", folder / "memory/new")
    (folder / "memory/old").symlink_to("new")
    assert folder.workspace.snapshot().snapshot.changed.deleted == 0


@pytest.mark.parametrize("piece", ["*", "*a", "**a", "**/", "**/a*/", "*?", "***/*"])
def test_no_glob_makes_matching_explode(piece):
    assert not Globs([piece * 40 + "x"]).match("/".join(["a" * 24] * 40))


def slowly(glob, path):
    wildcards = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
    parts = re.split(r"((?<![^/])\*\*/|\*\*|[*?])", re.sub(r"\*{3,}", "**", glob.rstrip("/")))
    return bool(re.fullmatch("".join(wildcards.get(part, re.escape(part)) for part in parts) + "(?:/.*)?", path))


@settings(max_examples=1000)
@given(
    st.lists(st.sampled_from(["a", "b", "/", "*", "**", "**/", "?"]), min_size=1, max_size=7).map("".join),
    st.lists(st.text("ab", min_size=1, max_size=3), min_size=1, max_size=4),
)
def test_globs_match_what_plain_backtracking_would(glob, names):
    globs = Globs([glob])
    assert globs.match("/".join(names)) == slowly(glob, "/".join(names))
    if names[1:] and globs.match("/".join(names)):
        assert globs.reach_into("/".join(names[:-1]))


@pytest.mark.parametrize(("on_disk", "typed"), [("NFD", "NFC"), ("NFC", "NFD")])
def test_accents_match_whether_composed_or_not(folder, on_disk, typed):
    kept, private = (unicodedata.normalize(on_disk, path) for path in ("Résumés/é.md", "memory/privé/a.md"))
    folder.write(kept, MEMORY)
    folder.write(private, MEMORY)
    folder.write("ctxguard.toml", unicodedata.normalize(typed, 'include = ["résumés/?.md"]\nexclude = ["*/privé"]'))
    workspace = folder.workspace
    assert saved_files(workspace, workspace.snapshot().id).keys() == {kept, "ctxguard.toml"}
    assert workspace.read("latest", unicodedata.normalize(typed, kept)) == MEMORY.encode()
    (folder / kept).unlink()
    assert workspace.rollback("latest", files=[unicodedata.normalize(typed, "résumés")]).applied.paths == (kept,)


@pytest.mark.parametrize("spoil", [os.mkfifo, os.mkdir, lambda path: path.symlink_to("/dev/zero")])
def test_settings_that_are_no_file_are_refused_and_stop_no_backup(folder, spoil):
    folder.write("MEMORY.md", MEMORY)
    spoil(folder / "ctxguard.toml")
    with pytest.raises(BadSetting, match="not a regular file"):
        folder.workspace.snapshot()
    assert Workspace(folder.root, unattended=True).snapshot(reason="scheduled").created


@pytest.mark.parametrize("glob", ["memory/{a,b}.md", "memory/[ab].md", "!memory/a.md", "memory\\a.md"])
def test_a_pattern_in_another_tools_syntax_is_named(folder, glob):
    folder.write("memory/a.md", MEMORY)
    folder.write("ctxguard.toml", f"exclude = ['{glob}']")
    (workspace := folder.workspace).snapshot()
    assert any(glob in notice for notice in workspace.take_notices())


@pytest.mark.parametrize("has_note", [True, False])
def test_a_history_from_before_scopes_keeps_its_files_tracked(folder, has_note):
    folder.write("AGENTS.md", MEMORY)
    folder.write("team/rules.md", RULE)
    repository = repository_behind(folder.workspace)
    repository.track("team/rules.md")
    with mock.patch.object(Coverage, "scope_after", return_value=None):
        repository.snapshot()
    if has_note:
        repository.store.local.write("tracking", {"host": "hermes", "also": ["team/later.md"]})
    folder.write("team/later.md", RULE)
    saved = saved_files(folder.workspace, folder.workspace.snapshot().id)
    assert saved.keys() == {"AGENTS.md", "team/rules.md", *["team/later.md"] * has_note}
    assert (repository_behind(folder.workspace).host.name == "hermes") == has_note


def test_excluding_one_name_of_a_folder_leaves_its_other_name_tracked(folder):
    folder.write("memory/a/note.md", MEMORY)
    (folder / "memory/b").symlink_to("a")
    folder.write("ctxguard.toml", 'exclude = ["memory/a"]')
    assert saved_files(folder.workspace, folder.workspace.snapshot().id).keys() == {"ctxguard.toml", "memory/b/note.md"}


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems allow no such path.")
def test_a_path_too_long_to_be_recovered_is_named_and_not_saved(folder):
    folder.write("MEMORY.md", MEMORY)
    folder.write(path := "/".join(["memory", *["x" * 200] * 6, "a.md"]), MEMORY)
    assert "past the limit" in folder.workspace.snapshot().unreadable[path]


def test_an_import_from_outside_is_named_until_it_goes_through_a_link(folder):
    (folder.root.parent / "shared.md").write_text("- Never deploy on Fridays\n")
    folder.write("CLAUDE.md", "@../shared.md\n")
    assert "../shared.md" in folder.run("snapshot").stderr and "../shared.md" in folder.run("status").stdout
    (folder / "shared.md").symlink_to("../shared.md")
    folder.write("CLAUDE.md", "@shared.md\n")
    assert folder.workspace.snapshot().snapshot.file_count == 2 and folder.workspace.left_out() is None

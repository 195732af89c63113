import os
import shlex
import shutil

import pytest

from contextguard.errors import BadInput, BadSetting, UnsafeWrite
from contextguard.history.rewrite import Edit, rewrite
from contextguard.workspace import repository_behind
from tests.history.tools import MEMORY, files_under, mode_of, saved_files

NEWER = "# Memory\n\n- The kiln peaks at 1240C\n"


def all_but_caches(folder):
    return {path: data for path, data in files_under(folder.root).items() if path.parent != folder.store / "cache"}


@pytest.fixture
def good(folder):
    """The files at the snapshot tagged `good`. Since then one was changed, one deleted and one created."""
    folder.write("MEMORY.md", MEMORY)
    folder.write("memory/topics/boat.md", "- The boat lies in bay 12\n")
    folder.workspace.snapshot("good")
    good = folder.files()
    folder.write("MEMORY.md", NEWER)
    folder.write("memory/new.md", "- Miso is the cat\n")
    (folder / "memory/topics/boat.md").unlink()
    (folder / "memory/topics").rmdir()
    return good


def test_rollback_keeps_newer_files_and_names_the_facts_it_drops(folder, good):
    output = folder.run("rollback", "--snapshot", "good").stdout
    assert folder.files() == good | {"memory/new.md": b"- Miso is the cat\n"}
    assert "drops 1 newer fact" in output and "MEMORY.md:3  The kiln peaks at 1240C" in output
    assert "kept (--clean deletes them): memory/new.md" in output and "ctxguard restore" in output


@pytest.mark.parametrize("options", [[], ["--clean"], ["--files", "memory/topics"]])
def test_the_printed_command_undoes_a_rollback(folder, good, options):
    before = folder.files()
    undo = folder.json("rollback", "--snapshot", "good", *options)["undo"]
    assert folder.files() != before == saved_files(folder.workspace, "pre-rollback")
    folder.run(*shlex.split(undo)[1:])
    assert folder.files() == before


def test_the_printed_command_undoes_a_rollback_of_many_files(folder):
    for number in range(9):
        folder.write(f"memory/{number}.md", f"- Note {number}\n")
    folder.workspace.snapshot("good")
    for number in range(1, 9):
        (folder / f"memory/{number}.md").unlink()
    undo = folder.workspace.rollback("good").applied.undo_command
    folder.run(*shlex.split(undo)[1:])
    assert list(folder.files()) == ["memory/0.md"]


def test_clean_deletes_only_tracked_files(folder, good):
    folder.write("memory/photo.png", "picture")
    folder.run("rollback", "--snapshot", "good", "--clean", "--yes")
    assert folder.files() == good | {"memory/photo.png": b"picture"}


def test_files_limits_a_rollback(folder, good):
    before = folder.files()
    folder.run("rollback", "--snapshot", "good", "--files", "MEMORY.md", "--clean")
    assert folder.files() == before | {"MEMORY.md": MEMORY.encode()}


def test_a_dry_run_shows_the_change_and_touches_nothing(folder, good):
    before = all_but_caches(folder)
    output = folder.run("rollback", "--snapshot", "good", "--dry-run", "--clean").stdout
    assert "+- Redis runs on port 6391" in output and "memory/new.md  deleted" in output
    assert all_but_caches(folder) == before


def test_a_second_rollback_changes_nothing(folder, good):
    folder.workspace.rollback("good")
    before = all_but_caches(folder)
    assert "already match" in folder.run("rollback", "--snapshot", "good").stdout
    assert all_but_caches(folder) == before


def test_dropped_facts_raise_no_alert_and_can_be_restored_by_id(folder, good):
    (dropped,) = folder.json("rollback", "--snapshot", "good")["dropped"]
    assert not folder.json("detect-loss", "--all")["alert"]
    folder.run("restore", dropped["id"])
    assert "1240C" in folder.read("MEMORY.md") and "6391" in folder.read("MEMORY.md")


def test_links_modes_line_endings_and_separators_survive(folder, tmp_path):
    (target := tmp_path / "vault.md").write_bytes(original := "Likes tea\r\n§\r\nHas a cat".encode())
    target.chmod(0o640)
    (folder / "MEMORY.md").symlink_to(target)
    folder.workspace.snapshot("good")
    target.write_text("wiped")
    target.chmod(0o666)
    folder.workspace.rollback("good")
    assert (folder / "MEMORY.md").readlink() == target
    assert (target.read_bytes(), mode_of(target)) == (original, 0o640)


def test_two_names_for_one_file_are_written_once(folder):
    folder.write("AGENTS.md", MEMORY)
    (folder / "CLAUDE.md").symlink_to("AGENTS.md")
    folder.workspace.snapshot("good")
    for spoil in (lambda path: path.write_text(NEWER), os.unlink):
        spoil(folder / "AGENTS.md")
        folder.workspace.rollback("good")
        assert (folder / "CLAUDE.md").is_symlink() and folder.read("CLAUDE.md") == MEMORY
        assert not folder.workspace.snapshot().created


def test_a_deleted_link_target_comes_back(folder, tmp_path):
    (target := tmp_path / "vault.md").write_text(MEMORY)
    (folder / "MEMORY.md").symlink_to(target)
    folder.workspace.snapshot("good")
    target.unlink()
    folder.run("rollback", "--snapshot", "good")
    assert target.read_text() == MEMORY and (folder / "MEMORY.md").is_symlink()


@pytest.mark.parametrize("victim_exists", [True, False])
def test_a_link_that_now_leads_elsewhere_is_not_written_through(folder, good, tmp_path, victim_exists):
    victim = tmp_path / "elsewhere" / "victim.txt"
    victim.parent.mkdir()
    if victim_exists:
        victim.write_text("precious")
    (folder / "MEMORY.md").unlink()
    (folder / "MEMORY.md").symlink_to(victim)
    before = files_under(tmp_path)
    assert "now links to" in folder.run("rollback", "--snapshot", "good", code=2).stderr
    assert files_under(tmp_path) == before


def test_a_folder_that_became_a_link_is_not_written_through(folder, good, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (folder / "memory/topics").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(UnsafeWrite):
        folder.workspace.rollback("good")
    assert not list((tmp_path / "elsewhere").iterdir())


def test_an_unreadable_file_is_neither_overwritten_nor_said_to_match(folder, good):
    os.truncate(folder / "MEMORY.md", 1 << 30)
    assert (
        "MEMORY.md is unreadable" in folder.run("rollback", "--snapshot", "good", "--files", "MEMORY.md", code=2).stderr
    )
    assert "MEMORY.md, which is unreadable" in folder.run("rollback", "--snapshot", "good").stderr
    assert (folder / "memory/topics/boat.md").exists()
    assert "MEMORY.md is unreadable" in folder.run("rollback", "--snapshot", "good", code=2).stderr
    assert (folder / "MEMORY.md").stat().st_size == 1 << 30


def test_a_new_file_is_as_private_as_the_main_one(folder, good):
    (folder / "MEMORY.md").chmod(0o600)
    rewrite(
        repository_behind(folder.workspace),
        [Edit("memory/archive/old.md", None, b"- Moved\n")],
        reason="dream",
        tag=None,
    )
    assert mode_of(folder / "memory/archive/old.md") == 0o600


def test_files_that_are_not_plain_markdown_come_back_after_the_settings_that_track_them(folder):
    folder.write("ctxguard.toml", 'include = ["notes", ".claude"]\n')
    folder.write("notes/a.txt", "note")
    folder.write(".claude/commands/go.md", "command")
    folder.workspace.snapshot("good")
    good = folder.files()
    for path in good:
        (folder / path).unlink()
    folder.write("ctxguard.toml", "")
    folder.workspace.snapshot()
    hint = folder.run("rollback", "--snapshot", "latest~1").stdout.split("too, run `")[1].split("`")[0]
    assert list(folder.files()) == ["ctxguard.toml"]
    folder.run(*shlex.split(hint)[1:])
    assert folder.files() == good


@pytest.mark.parametrize("settings", [None, 'exclude = ["notes", "memory/b.md"]\n'])
def test_one_rollback_brings_back_the_settings_and_the_markdown_that_they_track(folder, settings):
    folder.write("ctxguard.toml", 'include = ["notes/*.md"]\n')
    for path in ("MEMORY.md", "notes/gone.md", "notes/changed.md", "memory/b.md"):
        folder.write(path, f"- Bob wrote {path}\n")
    folder.workspace.snapshot()
    good = folder.files()
    for path in ("ctxguard.toml", "notes/gone.md", "memory/b.md"):
        (folder / path).unlink()
    if settings:
        folder.write("ctxguard.toml", settings)
    folder.write("notes/changed.md", NEWER)
    folder.workspace.snapshot()
    before = folder.files()
    result = folder.json("rollback", "--snapshot", "latest~1")
    assert folder.files() == good and not folder.workspace.snapshot().created
    assert [each["path"] for each in result["dropped"]] == ["notes/changed.md"]
    folder.run(*shlex.split(result["undo"])[1:])
    assert folder.files() == before


def test_a_snapshots_own_settings_lead_no_write_through_a_link(folder, tmp_path):
    (outside := tmp_path / "outside.md").write_text("old")
    folder.write("ctxguard.toml", 'include = ["link.md"]\n')
    (folder / "link.md").symlink_to(outside)
    folder.workspace.snapshot("good")
    folder.write("ctxguard.toml", "")
    outside.write_text("precious")
    assert folder.workspace.rollback("good").plan.untracked == ("link.md",)
    assert outside.read_text() == "precious"


def test_an_empty_list_of_files_does_not_stand_for_all(folder, good):
    with pytest.raises(BadInput, match="empty"):
        folder.workspace.rollback("good", files=[])


@pytest.mark.parametrize(("link", "target"), [("AGENTS.md", "CLAUDE.md"), ("memory/rules.md", "../CLAUDE.md")])
@pytest.mark.parametrize("spoil", [os.utime, os.unlink, lambda path: path.write_text(NEWER)])
def test_a_deleted_link_to_a_tracked_file_comes_back_as_a_link(folder, link, target, spoil):
    folder.write("CLAUDE.md", MEMORY)
    (folder / "memory").mkdir()
    (folder / link).symlink_to(target)
    folder.workspace.snapshot("good")
    (folder / link).unlink()
    spoil(folder / "CLAUDE.md")
    before = folder.files()
    undo = folder.json("rollback", "--snapshot", "good")["undo"]
    assert os.readlink(folder / link) == target and folder.read(link) == MEMORY
    assert not folder.workspace.snapshot().created
    folder.run(*shlex.split(undo)[1:])
    assert folder.files() == before and not folder.workspace.snapshot(reason="watch").created


@pytest.mark.parametrize("target", ["AGENTS.md", "untracked.txt", "../outside.md"])
def test_a_link_that_comes_back_as_a_plain_file_is_named(folder, target):
    folder.write(target, MEMORY)
    (folder / "CLAUDE.md").symlink_to(target)
    folder.workspace.snapshot("good")
    (folder / "CLAUDE.md").unlink()
    folder.write("AGENTS.md", NEWER)
    assert "as a plain file: CLAUDE.md" in folder.run("rollback", "--snapshot", "good", "--files", "CLAUDE.md").stdout
    assert not (folder / "CLAUDE.md").is_symlink() and folder.read("CLAUDE.md") == MEMORY


@pytest.mark.parametrize("write", ["rollback", "restore"])
def test_going_back_to_a_safety_snapshot_removes_what_the_write_made_and_nothing_else(folder, write):
    folder.write("MEMORY.md", MEMORY)
    for number in range(6):
        folder.write(f"memory/{number}.md", f"- Never park van {number} in bay {number + 710}\n")
    folder.workspace.snapshot("good")
    for number in range(6):
        (folder / f"memory/{number}.md").unlink()
    applied = (folder.workspace.rollback("good") if write == "rollback" else folder.workspace.restore()).applied
    assert len(applied.created) == 6
    folder.write("memory/new.md", NEWER)
    folder.append("memory/0.md", "- Miso is the cat\n")
    assert folder.workspace.rollback(applied.before).plan.kept == ("memory/0.md", "memory/new.md")
    assert sorted(folder.files()) == ["MEMORY.md", "memory/0.md", "memory/new.md"]


@pytest.mark.parametrize("way", ["rollback", "restore", "made again"])
def test_a_private_folder_comes_back_private(folder, way):
    folder.write("memory/private/shared/pay.md", "- Dana's salary is 91000 euros\n")
    folder.write("MEMORY.md", MEMORY)
    (folder / "memory/private").chmod(0o700)
    (folder / "memory/private/shared").chmod(0o750)
    folder.workspace.snapshot("good")
    shutil.rmtree(folder / "memory/private")
    if way == "made again":
        (folder / "memory/private").mkdir(0o755)
    folder.workspace.snapshot()
    assert (folder.workspace.restore() if way == "restore" else folder.workspace.rollback("good")).applied
    assert (mode_of(folder / "memory/private"), mode_of(folder / "memory/private/shared")) == (0o700, 0o750)


@pytest.mark.parametrize("valid", [None, 'exclude = ["memory/private.md"]\n'])
@pytest.mark.parametrize("broken", [b"include = [", b"treshold = 5", "budget = 5".encode("utf-16")])
def test_the_error_about_broken_settings_names_the_rollback_that_undoes_them(folder, valid, broken):
    folder.write("MEMORY.md", MEMORY)
    if valid:
        folder.write("ctxguard.toml", valid)
        folder.write("memory/private.md", NEWER)
    folder.workspace.snapshot()
    good = folder.files()
    folder.write("ctxguard.toml", broken)
    assert [file.path for file in folder.workspace.diff().files] == ["ctxguard.toml"]
    with pytest.raises(BadSetting) as raised:
        folder.workspace.snapshot()
    assert folder.run(*shlex.split(raised.value.hint.split("`")[-2])[1:]).stderr == ""
    assert folder.files() == good
    assert saved_files(folder.workspace, "pre-rollback") == {"MEMORY.md": MEMORY.encode(), "ctxguard.toml": broken}


@pytest.mark.parametrize(
    ("path", "cause"), [("memory/topics", "topics is a file"), ("memory/topics/boat.md/a.md", "boat.md is a folder")]
)
def test_a_file_or_folder_in_the_way_is_named(folder, good, path, cause):
    folder.workspace.snapshot()
    folder.write(path, NEWER)
    with pytest.raises(UnsafeWrite, match=cause):
        folder.workspace.rollback("good")


def test_a_file_is_named_from_a_folder_that_has_been_deleted(folder, good, monkeypatch):
    (folder / "memory/topics").mkdir()
    monkeypatch.chdir(folder / "memory/topics")
    (folder / "memory/topics").rmdir()
    assert folder.workspace.rollback("good", files="memory/topics").applied.paths == ("memory/topics/boat.md",)

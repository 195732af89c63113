import shlex
import shutil

import pytest

from tests.folder import Folder
from tests.history.tools import files_under, history_of, ids_of, mirror_of, packs_of, save_versions, saved_files

TEMPLATE = "# Memory\n\n(nothing yet)\n"


def pack_names(copy):
    return [path.name for path in packs_of(copy)]


def test_the_mirror_is_announced_once(folder, home):
    folder.write("MEMORY.md", "one")
    assert str(home / ".local/share/contextguard") in folder.run("snapshot").stderr
    folder.write("MEMORY.md", "two")
    assert folder.run("snapshot").stderr == ""
    assert pack_names(mirror_of(folder)) == pack_names(folder.store)


@pytest.mark.parametrize("variable", ["XDG_DATA_HOME", "CTXGUARD_MIRROR"])
def test_a_bare_environment_finds_the_same_mirror(folder, home, tmp_path, variable):
    folder.write("MEMORY.md", "one")
    folder.run("snapshot", env={variable: str(tmp_path / "disk")})
    folder.write("MEMORY.md", "two")
    folder.run("snapshot")
    assert len(list((tmp_path / "disk").rglob("*.pack"))) == 2
    assert not (home / ".local").exists()


def test_the_users_own_settings_move_the_mirror_and_switch_it_off(folder, home):
    (config := home / ".config/contextguard/config.toml").parent.mkdir(parents=True)
    save_versions(folder, 2)
    config.write_text('mirror = "~/backup"')
    save_versions(folder, 1)
    assert len(list((home / "backup").rglob("*.pack"))) == 3
    config.write_text('mirror = "off"')
    before = files_under(home)
    save_versions(folder, 1)
    folder.workspace.prune(keep=9)
    folder.workspace.prune(keep=1)
    assert len(folder.workspace.check().copies) == 1
    assert files_under(home) == before


def test_a_mirror_that_cannot_be_written_warns_and_catches_up(folder):
    save_versions(folder, 2)
    mirror = mirror_of(folder)
    away = mirror.rename(mirror.with_name("away"))
    mirror.write_text("in the way")
    folder.append("MEMORY.md", "- More\n")
    assert "catch up" in folder.run("snapshot").stderr
    assert "catch up" in folder.run("prune", "--keep", 2).stderr
    assert "No damage in the store: " in folder.run("check").stdout
    mirror.unlink()
    away.rename(mirror)
    assert folder.run("snapshot").stderr == ""
    assert pack_names(mirror) == pack_names(folder.store)


def test_a_copied_workspace_never_touches_the_originals_mirror(folder, tmp_path):
    save_versions(folder, 3)
    mirror = mirror_of(folder)
    before = files_under(mirror)
    copy = Folder(shutil.copytree(folder.root, tmp_path / "other" / folder.root.name))
    save_versions(copy, 1)
    copy.workspace.prune(keep=1)
    copy.workspace.redact("6391")
    copy.workspace.discard_lost_history()
    assert files_under(mirror) == before


def test_an_old_copy_does_not_take_the_mirror_of_a_lost_workspace(folder, tmp_path):
    save_versions(folder, 1)
    copy = Folder(shutil.copytree(folder.root, tmp_path / "copy"))
    save_versions(folder, 2)
    history = history_of(folder.workspace)
    shutil.rmtree(folder.root)
    copy.write("MEMORY.md", "its own")
    copy.workspace.snapshot()
    assert len(copy.workspace.list()) == 2
    folder.workspace.recover()
    assert history_of(folder.workspace) == history


def test_a_moved_workspace_takes_its_mirror_along(folder, home, tmp_path):
    save_versions(folder, 2)
    moved = Folder(folder.root.rename(tmp_path / "moved"))
    save_versions(moved, 1)
    assert sorted(home.rglob("*.pack")) == packs_of(mirror_of(moved))
    assert len(packs_of(mirror_of(moved))) == 3


@pytest.fixture
def lost(folder, clock):
    """The history of a workspace that an update then removed."""
    folder.write("memory/old.md", b"\xff\r\n")
    save_versions(folder, 2, tag="old")
    history = history_of(folder.workspace)
    shutil.rmtree(folder.root)
    return history


def test_a_workspace_recreated_from_templates_is_recovered_from_the_mirror(folder, home, lost):
    old_mirror = files_under(home)
    folder.write("MEMORY.md", TEMPLATE)
    assert folder.workspace.snapshot("new").id in lost
    for command in ("snapshot", "list", "status", "detect-loss", "check", "prune --keep 1", "rollback --snapshot old"):
        assert "ctxguard recover" in folder.run(*command.split(), code=None).stderr
    assert old_mirror.items() <= files_under(home).items()

    result = folder.json("recover")
    assert result["added"] == sorted(lost) and result["renamed"] == {"2026-04-05T060000": "2026-04-05T060000-3"}
    assert folder.files() == saved_files(folder.workspace, "new") == {"MEMORY.md": TEMPLATE.encode()}
    assert lost.items() <= history_of(folder.workspace).items()
    assert folder.workspace.detect_loss().alert
    assert folder.run("rollback", "--snapshot", "old").stderr == ""
    assert folder.files() == lost[max(lost)][1]
    assert folder.workspace.check().ok


def test_a_workspace_that_is_gone_or_empty_points_to_its_mirror(folder, home, lost):
    outside = Folder(home)
    assert f"ctxguard -C {folder.root} recover" in outside.run("-C", folder.root, "list", code=2).stderr
    folder.root.mkdir()
    assert "ctxguard recover" in folder.run("snapshot", code=2).stderr
    folder.root.rmdir()
    outside.run("-C", folder.root, "recover")
    assert history_of(folder.workspace) == lost


def test_recovery_keeps_the_tag_of_a_snapshot_that_was_taken_again(folder, clock):
    save_versions(folder, 1, tag="old")
    shutil.rmtree(folder.store)
    folder.workspace.snapshot()
    folder.workspace.recover()
    assert [each.tag for each in folder.workspace.list()] == [None, "old"]


def test_a_history_lost_twice_is_recovered_in_order(folder, clock, lost):
    clock.advance(days=1)
    folder.root.mkdir()
    second = save_versions(folder, 1)
    shutil.rmtree(folder.store)
    clock.advance(days=1)
    third = save_versions(folder, 1)
    folder.workspace.recover()
    assert ids_of(folder.workspace) == [*sorted(lost), *second, *third]


def test_discard_erases_only_the_lost_history(folder, home, lost):
    folder.write("MEMORY.md", TEMPLATE)
    folder.workspace.snapshot()
    assert "Erased" in folder.run("recover", "--discard").stdout
    assert sorted(home.rglob("*.pack")) == packs_of(mirror_of(folder)) != []
    assert "no lost history" in folder.run("recover").stdout


def test_the_hint_of_a_lost_history_reaches_the_workspace_that_lost_it(folder, tmp_path, lost):
    folder.write("MEMORY.md", TEMPLATE)
    other = Folder(tmp_path / "other")
    save_versions(other, 1)
    _, recover, _, discard, _ = other.run("-C", folder.root, "--host", "openclaw", "snapshot").stderr.split("`")
    assert discard == f"{recover} --discard" == f"ctxguard -C {folder.root} --host openclaw recover --discard"
    other.run(*shlex.split(recover)[1:])
    assert lost.items() <= history_of(folder.workspace).items()


def test_status_names_the_mirror_where_it_is_until_a_write_moves_it(folder, tmp_path):
    save_versions(folder, 2)
    mirror = mirror_of(folder)
    moved = Folder(folder.root.rename(tmp_path / "moved"))
    assert moved.json("status")["mirror"] == str(mirror)
    assert moved.json("check")["copies"][1] == moved.json("status")["mirror"] == str(mirror_of(moved))
    assert packs_of(mirror_of(moved)) and not mirror.exists()
    assert "not written yet" in Folder(shutil.copytree(moved.root, tmp_path / "copy")).run("status").stdout


@pytest.mark.parametrize("is_emptied", [False, True])
def test_recover_lists_the_mirror_that_a_moved_workspace_left_behind(folder, tmp_path, is_emptied):
    save_versions(Folder(tmp_path / "still-there"), 1)
    save_versions(folder, 2, tag="old")
    history, mirror = history_of(folder.workspace), mirror_of(folder)
    moved = Folder(folder.root.rename(tmp_path / "moved"))
    shutil.rmtree(moved / "memory")
    assert moved.json("recover")["stranded"] == [{"workspace": str(folder.root), "mirror": str(mirror)}]
    if is_emptied:
        (moved / "MEMORY.md").unlink()
    result = moved.run("recover", code=2 * is_emptied)
    _, command, _ = (result.stdout + result.stderr).split("`")
    moved.run(*shlex.split(command)[1:])
    assert history_of(moved.workspace) == history

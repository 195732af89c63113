"""Two histories never mix: copies that were both written to, and workspaces that share a folder."""

import shutil

import pytest

from contextguard.errors import StoreDamaged
from contextguard.store.state import mirror_state
from contextguard.workspace import repository_behind
from tests.folder import Folder
from tests.history.tools import decide, decisions_of, files_under, history_of, packs_of, save_versions, unpacked


def save(folder, text, count=1, **options):
    for number in range(count):
        folder.append("MEMORY.md", f"- {text} {number}\n")
        folder.workspace.snapshot(**options)


def texts(folder):
    """Oldest first."""
    return [files["MEMORY.md"] for _, files in history_of(folder.workspace).values()][::-1]


@pytest.fixture
def other(folder, tmp_path, clock):
    """A copy with three snapshots in common. The clock stands still, so that later ids collide."""
    save_versions(folder, 3)
    return Folder(shutil.copytree(folder.root, tmp_path / "other"))


@pytest.mark.parametrize(("ours", "theirs"), [(1, 1), (1, 20), (20, 2)])
@pytest.mark.parametrize("is_pruned", [False, True])
def test_a_copy_swapped_in_stays_whole_and_recover_joins_the_original(folder, other, ours, theirs, is_pruned):
    save(other, "Door code", ours, tag="keep-me")
    save(folder, "A note", theirs)
    if is_pruned:
        folder.workspace.prune(keep=1)
    copy, original = history_of(other.workspace), texts(folder)
    shutil.rmtree(folder.root)
    other.root.rename(folder.root)
    assert history_of(folder.workspace) == copy
    assert mirror_state(repository_behind(folder.workspace).store).is_forked
    save(folder, "Later")
    folder.workspace.prune(keep=2)
    kept = texts(folder)
    assert folder.workspace.check().ok and "recover" in repository_behind(folder.workspace).lost_history_hint()
    folder.workspace.recover()
    assert sorted(texts(folder)) == sorted({*kept, *original}) and texts(folder)[-1] == kept[-1]
    assert folder.workspace.check().ok and not repository_behind(folder.workspace).lost_history_hint()


def synchronise(source, target, since=()):
    """As a sync tool does: new packs arrive, and those that the source has deleted go."""
    shutil.copytree(source.store / "packs", target.store / "packs", dirs_exist_ok=True)
    for name in since:
        if not (source.store / "packs" / name).exists():
            (target.store / "packs" / name).unlink()


@pytest.mark.parametrize("meanwhile", ["snapshots", "merges", "prunes", "packs"])
def test_two_machines_that_wrote_through_a_sync_tool_keep_their_sides_until_joined(folder, other, meanwhile):
    common = [pack.name for pack in packs_of(folder.store)]
    save(folder, "Here", 2)
    save(other, "There", 20 if meanwhile == "merges" else 3)
    if meanwhile == "prunes":
        other.workspace.prune(keep=2)
    if meanwhile == "packs":
        other.workspace.pack()
    here, there = texts(folder), texts(other)
    synchronise(other, folder, common)
    synchronise(folder, other)
    assert (texts(folder), texts(other)) == (here, there)
    save(folder, "Still here")
    with pytest.raises(StoreDamaged, match="two histories"):
        folder.workspace.prune(keep=1)
    assert "recover" in folder.run("list").stderr
    assert "recover" not in folder.run("recover").stderr
    assert set(texts(folder)) >= {*here, *there} and len(texts(folder)) == len({*here, *there}) + 1
    synchronise(folder, other)
    assert texts(other) == texts(folder) and other.workspace.check().ok
    assert not mirror_state(repository_behind(other.workspace).store).is_forked


def test_a_join_puts_the_other_side_where_they_parted_with_its_tags_and_decisions(folder, other):
    common, first = texts(folder), folder.workspace.list()[-1].id
    save(folder, "Here")
    save(other, "There")
    other.workspace.tag(first, "theirs")
    taken = folder.workspace.list()[0].id
    decide(folder, ("accept", taken, "here", [[1, 1]]))
    decide(other, ("accept", taken, "there", [[1, 1]]))
    expected = [*common, texts(other)[-1], texts(folder)[-1]]
    synchronise(other, folder)
    renamed = folder.workspace.recover().renamed
    assert texts(folder) == expected and folder.workspace.list()[-1].tags == ("theirs",)
    assert {each.key: each.snapshot for each in decisions_of(folder)} == {"there": taken, "here": renamed[taken]}


def test_a_side_whose_beginning_was_merged_away_is_still_joined(folder, other, monkeypatch):
    monkeypatch.setenv("CTXGUARD_MIRROR", "off")
    save(folder, "Here", 20)
    save(other, "There", 2)
    expected = {*texts(folder), *texts(other)}
    for pack in packs_of(other.store)[3:]:
        shutil.copy(pack, folder.store / "packs")
    assert not folder.workspace.recover().damaged
    assert sorted(texts(folder)) == sorted(expected)


def test_a_swept_pack_counts_only_once_the_prune_that_it_relies_on_has_arrived(folder, other):
    before = history_of(other.workspace)
    folder.workspace.prune(keep=1)
    shutil.copy(packs_of(folder.store)[0], other.store / "packs")
    other.workspace.snapshot()
    assert history_of(other.workspace) == before


@pytest.fixture
def sharing(tmp_path):
    (tmp_path / "shared").mkdir()
    folders = [Folder(tmp_path.resolve() / name) for name in "ab"]
    for folder, fact in zip(folders, ["Anna earns 91000 euros", "The shop opens at 09:00"], strict=True):
        (folder / "memory").symlink_to(tmp_path / "shared")
        folder.write("MEMORY.md", f"- {fact}\n")
    return folders


def test_workspaces_that_share_a_memory_folder_keep_their_histories_apart(sharing):
    first, second = sharing
    first.workspace.snapshot()
    before = files_under(first.store)
    assert second.workspace.list() == ()
    assert "another workspace's" in second.run("snapshot").stderr
    second.workspace.prune(keep=1)
    assert not second.workspace.detect_loss().alert and b"91000" not in unpacked(second / ".context-snapshots")
    assert files_under(first.store) == before and len(first.workspace.list()) == 1


def test_a_shared_store_moves_with_its_owner_and_is_not_inherited(sharing, tmp_path):
    first, second = sharing
    first.workspace.snapshot()
    moved = Folder(first.root.rename(tmp_path / "moved"))
    assert (len(moved.workspace.list()), len(second.workspace.list())) == (1, 0)


def test_a_link_to_another_workspaces_memory_does_not_take_its_store(folder, tmp_path):
    save_versions(folder, 2)
    guest = Folder(tmp_path / "guest")
    (guest / "memory").symlink_to(folder / "memory")
    save_versions(guest, 1)
    assert (len(folder.workspace.list()), len(guest.workspace.list())) == (2, 1)

import random

import pytest

from contextguard.errors import BadInput
from tests.history.tools import MEMORY, files_under, history_of, ids_of, mirror_of, packs_of, save_versions, unpacked


@pytest.fixture
def ids(folder, clock):
    """One a day, from five days old to one."""
    ids = []
    for _ in range(5):
        ids += save_versions(folder, 1)
        clock.advance(days=1)
    return ids


@pytest.mark.parametrize(
    ("limits", "left"),
    [
        ({"keep": 2}, 2),
        ({"keep": 9}, 5),
        ({"keep": 0}, 1),
        ({"older_than": 2.5}, 2),
        ({"older_than": 0}, 1),
        ({"older_than": 2.5, "keep": 4}, 4),
        ({"older_than": 3.5, "keep": 1}, 3),
    ],
)
def test_a_snapshot_goes_only_if_every_limit_allows_it(folder, ids, limits, left):
    before = history_of(folder.workspace)
    assert sorted(folder.workspace.prune(**limits).removed) == ids[:-left]
    assert history_of(folder.workspace) == {key: before[key] for key in ids[-left:]}


def test_tagged_snapshots_stay_unless_included_and_prune_says_why(folder, ids):
    folder.workspace.tag(ids[0], "good")
    output = folder.run("prune", "--keep", 0).stdout
    assert f"{ids[0]}  tagged good" in output and f"{ids[4]}  the newest snapshot" in output
    assert output.endswith("Removed 3 snapshots, leaving 2\n")
    assert folder.json("prune", "--keep", 1, "--include-tagged")["removed"] == [ids[0]]


def test_many_snapshots_that_stay_for_one_reason_are_counted(folder):
    save_versions(folder, 13, tag="nightly")
    lines = folder.run("prune", "--keep", 1).stdout.splitlines()
    assert lines[2].split() == ["keep", "10", "more", "tagged", "nightly"] and "--include-tagged" in lines[4]
    assert len(folder.json("prune", "--keep", 1)["why_kept"]) == 12


def test_a_dry_run_removes_nothing(folder, ids):
    assert f"remove {ids[0]}" in folder.run("prune", "--keep", 1, "--dry-run").stdout
    assert ids_of(folder.workspace) == ids


def test_the_last_copy_of_an_open_loss_stays_until_forced_and_then_leaves_the_disk(folder):
    last_copy = save_versions(folder, 2)[-1]
    folder.write("MEMORY.md", "# Memory\n")
    newest = save_versions(folder, 2)[-1]
    assert "open losses" in folder.workspace.prune(keep=1, include_tagged=True).why_kept[last_copy]
    assert ids_of(folder.workspace) == [last_copy, newest]
    assert folder.workspace.detect_loss().alert
    assert b"Whitlock" in unpacked(folder.store)
    folder.run("prune", "--keep", 1, "--force")
    assert b"Whitlock" not in unpacked(folder.store, mirror_of(folder))


def test_an_accepted_loss_holds_nothing_back_and_stays_accepted(folder):
    save_versions(folder, 1, tag="old")
    save_versions(folder, 1)
    folder.write("MEMORY.md", "# Memory\n")
    folder.workspace.accept()
    save_versions(folder, 2)
    assert folder.workspace.prune(keep=1).kept == 2
    assert not folder.workspace.detect_loss(all=True).alert


WIPES = {
    "emptied": lambda folder: folder.write("MEMORY.md", ""),
    "deleted": lambda folder: (folder / "MEMORY.md").unlink(),
    "turned to binary": lambda folder: folder.write("MEMORY.md", b"\0" * 99),
}


@pytest.mark.parametrize("wipe", WIPES)
@pytest.mark.parametrize("variant", ["plain", "a log has the facts too", "UTF-16"])
def test_the_snapshot_before_a_wipe_outlives_scheduled_retention(folder, wipe, variant):
    original = MEMORY.encode("utf-16" if variant == "UTF-16" else "utf-8")
    folder.write("MEMORY.md", original)
    if variant == "a log has the facts too":
        folder.write("memory/2026-04-04.md", MEMORY)
    folder.write("memory/2026-04-05.md", "")
    before = folder.workspace.snapshot(reason="scheduled").id
    WIPES[wipe](folder)
    runs, keep = (100, 30) if (variant, wipe) == ("plain", "emptied") else (5, 2)
    for run in range(runs):
        folder.append("memory/2026-04-05.md", f"- Heartbeat {run}\n")
        folder.workspace.snapshot(reason="scheduled")
        folder.workspace.prune(keep=keep, scheduled_only=True)
    assert folder.workspace.read(before, "MEMORY.md") == original
    # An open alert about damage also keeps the snapshot that has the damage.
    assert len(folder.workspace.list()) == keep + 1 + (wipe == "turned to binary")


def test_scheduled_retention_spares_manual_snapshots_and_ids_given_to_a_person(folder):
    manual = save_versions(folder, 1) + save_versions(folder, 1, reason="hook")
    save_versions(folder, 2, reason="scheduled")
    returned = folder.workspace.snapshot()
    assert not returned.created
    recent = save_versions(folder, 4, reason="scheduled")
    folder.workspace.prune(keep=2, scheduled_only=True)
    assert ids_of(folder.workspace) == [*manual, returned.id, *recent[2:]]


def test_retention_with_nothing_to_remove_writes_nothing(folder, home):
    save_versions(folder, 3, reason="scheduled")
    folder.workspace.status()
    before = files_under(folder.store, home)
    folder.workspace.prune(keep=3, scheduled_only=True)
    assert files_under(folder.store, home) == before


def test_content_that_was_pruned_can_be_saved_again(folder):
    for text in ("first", "second"):
        folder.write("MEMORY.md", text)
        folder.workspace.snapshot()
    folder.workspace.prune(keep=1, force=True)
    folder.write("MEMORY.md", "first")
    folder.workspace.snapshot()
    assert folder.workspace.read("latest", "MEMORY.md") == b"first"


@pytest.mark.parametrize(
    "limits",
    [{"keep": 1.5}, {"keep": "2"}, {"keep": True}, {"keep": -1}, {"older_than": "3"}, {"older_than": float("nan")}],
)
def test_a_limit_of_the_wrong_kind_is_named(folder, limits):
    with pytest.raises(BadInput, match=next(iter(limits))):
        folder.workspace.prune(**limits)


def test_prune_rewrites_only_the_packs_that_hold_something_of_the_pruned(folder):
    save_versions(folder, 17, tag="kept")
    folder.write("memory/draft-plan.md", "- Sell the boat\n")
    folder.workspace.snapshot()
    (folder / "memory/draft-plan.md").unlink()
    save_versions(folder, 3, tag="kept")
    before, history = packs_of(folder.store), history_of(folder.workspace)
    [removed] = folder.workspace.prune(keep=1, force=True).removed
    assert [pack.exists() for pack in before] == [True, True, False, False, True, True]
    left = unpacked(folder.store, mirror_of(folder))
    assert b"Sell the boat" not in left and b"draft-plan" not in left
    assert history_of(folder.workspace) == {key: value for key, value in history.items() if key != removed}


def test_retention_unlists_at_once_and_frees_the_bytes_when_that_is_worthwhile(folder):
    def run(text):
        folder.write("MEMORY.md", text)
        folder.workspace.snapshot(reason="scheduled")
        folder.workspace.prune(keep=1, scheduled_only=True, force=True)
        assert len(folder.workspace.list()) == 1 and folder.workspace.check().ok

    run("- Small and old\n")
    run(large := random.Random(1).randbytes(100_000).hex())
    assert b"Small and old" in unpacked(folder.store)
    run("- Small and new\n")
    assert large.encode() not in unpacked(folder.store, mirror_of(folder))


@pytest.mark.parametrize("command", [lambda it: it.prune(keep=9), lambda it: it.redact("Small and old")])
def test_what_retention_has_left_goes_at_the_next_prune_or_redaction(folder, command):
    for text in ("- Small and old\n", "- New\n"):
        folder.write("MEMORY.md", text)
        folder.workspace.snapshot(reason="scheduled")
    folder.workspace.prune(keep=1, scheduled_only=True, force=True)
    command(folder.workspace)
    assert b"Small and old" not in unpacked(folder.store, mirror_of(folder))

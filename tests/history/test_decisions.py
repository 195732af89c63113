import shutil

import pytest

from tests.folder import Folder
from tests.history.tools import decide, decisions_of, mirror_of, packs_of, save_versions, unpacked

PIN = ("pin", None, "Never deploy on Fridays", {"by": ["hand"]})


def test_the_latest_decision_stands_and_a_repeat_writes_nothing(folder):
    folder.write("MEMORY.md", "")
    decide(folder, PIN, ("mute", None, "a.md", 1), ("mute", None, "b.md", 1))
    first = decisions_of(folder)
    decide(folder, PIN, ("mute", None, "c.md", None))
    assert len(packs_of(folder.store)) == 1
    save_versions(folder, 1)
    assert decisions_of(folder) == first
    decide(folder, ("mute", None, "a.md", None), ("mute", None, "b.md", 2))
    assert decisions_of(folder) == [PIN, ("mute", None, "b.md", 2)]


def recover(folder):
    shutil.rmtree(folder.store)
    folder.workspace.recover()


@pytest.mark.parametrize(
    "event",
    [
        lambda folder: save_versions(folder, 17),
        lambda folder: folder.workspace.prune(keep=2),
        lambda folder: folder.workspace.pack(),
        lambda folder: folder.workspace.redact("Whitlock"),
        recover,
    ],
)
def test_decisions_and_messages_survive_every_rewrite_of_the_store(folder, event):
    ids = save_versions(folder, 3, message="Why", author="Who")
    decide(folder, PIN, accept := ("accept", ids[1], "MEMORY.md:3", [[1, 1]]), ("mute", None, "a.md", 1))
    decide(folder, ("mute", None, "a.md", None))
    event(folder)
    assert decisions_of(folder) == [PIN, accept]
    assert {(each.message, each.author) for each in folder.workspace.list() if each.id in ids} == {("Why", "Who")}


def test_a_decision_goes_with_its_snapshot(folder):
    ids = save_versions(folder, 3)
    decide(folder, ("accept", ids[0], "gone", [[1, 1]]), PIN)
    for _ in range(2):
        save_versions(folder, 1)
        folder.workspace.prune(keep=1)
        assert decisions_of(folder) == [PIN]


def test_an_imported_decision_follows_its_snapshot_to_a_new_id(folder, tmp_path, clock):
    [taken] = save_versions(folder, 1)
    other = Folder(tmp_path / "other")
    other.write("MEMORY.md", "- Another history\n")
    decide(other, ("accept", other.workspace.snapshot().id, "MEMORY.md:1", [[1, 1]]), PIN)
    renamed = folder.workspace.import_snapshots(other.root).renamed
    assert decisions_of(folder) == [("accept", renamed[taken], "MEMORY.md:1", [[1, 1]]), PIN]


def test_redact_scrubs_decisions_tags_and_messages(folder):
    [first] = save_versions(folder, 1, tag="t-hunter22", message="Set hunter22", author="hunter22")
    decide(folder, ("pin", None, "The word is hunter22", {"note": ["hunter22"]}), ("accept", first, "a.md:1", [[1, 1]]))
    assert folder.workspace.redact("hunter22").snapshots == (first,)
    assert b"hunter22" not in unpacked(folder.store, mirror_of(folder))
    assert [each.key for each in decisions_of(folder)] == ["The word is [REDACTED]", "a.md:1"]
    assert folder.workspace.list()[0].message == "Set [REDACTED]"

import tarfile
from pathlib import Path

import pytest

from tests.dream.helpers import DREAMED, LOG, LOG_PATH, MEMORY, NEW_FACT, adding, archive_of, pending, replacing
from tests.folder import Folder

DIGEST = "Payment sandbox: office VPN only"
PEOPLE = "## Anna\n- Likes tea\n"


def test_undo_puts_every_file_back_and_makes_the_logs_pending_again(day):
    before = day.files()
    day.run("dream")
    assert "1 log pending again" in day.run("dream", "--undo").stdout
    assert (day.files(), pending(day)) == (before, [LOG_PATH])
    assert not day.json("detect-loss")["alert"]
    day.run("dream")
    assert day.read("MEMORY.md") == DREAMED


def test_a_rollback_makes_the_logs_pending_again_too(day):
    day.workspace.dream()
    day.workspace.rollback("pre-dream")
    assert (day.read("MEMORY.md"), pending(day)) == (MEMORY, [LOG_PATH])


@pytest.mark.parametrize("consolidator", [None, adding(DIGEST)])
def test_undo_keeps_later_edits(day, consolidator):
    day.workspace.dream(consolidator)
    day.write("MEMORY.md", day.read("MEMORY.md").replace("14 days", "21 days") + "- Ines is away in August\n")
    day.workspace.undo_dream()
    assert day.read("MEMORY.md") == MEMORY.replace("14 days", "21 days") + "- Ines is away in August\n"


def test_a_later_line_keeps_the_heading_that_the_dream_made(day):
    day.write("MEMORY.md", PEOPLE)
    day.write(LOG_PATH, "## Boris\n- Plays the cello\n")
    day.workspace.dream(lambda memory, _: f"{memory}\n## Boris\n- Plays the cello\n")
    day.append("MEMORY.md", "- Allergic to nuts\n")
    day.workspace.undo_dream()
    assert day.read("MEMORY.md") == f"{PEOPLE}\n## Boris\n- Allergic to nuts\n"


def test_a_line_that_comes_back_does_not_fall_under_a_later_heading(day):
    day.write("MEMORY.md", f"{PEOPLE}- [x] Bought a kettle\n")
    day.workspace.dream(lambda *_: PEOPLE)
    day.append("MEMORY.md", "\n## Boris\n- Plays the cello\n")
    day.workspace.undo_dream()
    assert day.read("MEMORY.md") == f"{PEOPLE}- [x] Bought a kettle\n\n## Boris\n- Plays the cello\n"


def test_a_stale_value_does_not_come_back_beside_a_newer_one(day):
    day.append(LOG_PATH, "- Backups are now kept for 35 days\n")
    day.workspace.dream(replacing("14", "35"))
    day.write("MEMORY.md", MEMORY.replace("14", "60"))
    day.workspace.undo_dream()
    assert day.read("MEMORY.md") == MEMORY.replace("14", "60") and "14 days" in archive_of(day)


@pytest.mark.parametrize("budget", [None, len(MEMORY)])
@pytest.mark.parametrize("lose", [lambda log: log.unlink(), lambda log: log.write_text("- Evening notes\n")])
def test_a_fact_whose_log_has_gone_moves_to_the_archive(day, lose, budget):
    day.workspace.dream(budget=budget)
    lose(day / LOG_PATH)
    assert day.workspace.undo_dream().archived == 1
    assert day.read("MEMORY.md") == MEMORY and archive_of(day).count(NEW_FACT) == 1


def test_undo_passes_over_a_dream_that_changed_nothing_and_goes_back_one_dream_at_a_time(day):
    day.workspace.dream()
    for number, consolidator in enumerate([None, adding()], 4):
        day.write(f"memory/2031-05-0{number}.md", "- Rule: invoices must have an order number\n")
        day.workspace.dream(consolidator)
    day.workspace.undo_dream()
    assert day.read("MEMORY.md") == DREAMED
    day.workspace.undo_dream()
    assert day.read("MEMORY.md") == MEMORY
    assert "no dream to undo" in day.run("dream", "--undo", code=2).stderr


def test_undoing_the_first_dream_removes_the_memory_that_it_created(folder):
    folder.write(LOG_PATH, LOG)
    folder.workspace.dream()
    folder.workspace.undo_dream()
    assert list(folder.files()) == [LOG_PATH]


def test_a_dry_run_of_undo_changes_nothing(day):
    day.workspace.dream()
    before = day.files()
    assert NEW_FACT in day.run("dream", "--undo", "--dry-run").stdout
    assert (day.files(), pending(day)) == (before, [])


def test_undoing_one_fact_takes_it_out_for_good(day):
    day.workspace.dream()
    assert day.json("dream", "--undo", "office vpn")["proposed"] == 0
    assert "VPN" not in day.read("MEMORY.md") and not day.json("detect-loss")["alert"]
    day.workspace.undo_dream()
    assert day.read("MEMORY.md") == MEMORY
    day.write("memory/2031-05-04.md", LOG)
    result = day.workspace.dream()
    assert (result.promoted, result.proposals) == ((), ())


def test_the_source_of_a_reworded_fact_becomes_a_proposal(day):
    day.workspace.dream(adding(DIGEST))
    assert day.workspace.undo_dream("office vpn").fact == DIGEST and day.read("MEMORY.md") == MEMORY
    assert [item.sources[0].line for item in day.workspace.plan_dream().proposals] == [4]


def test_undoing_an_update_brings_back_what_it_replaced_once(day):
    day.append(LOG_PATH, "- Backups are now kept for 35 days\n")
    before = day.files()
    day.workspace.dream(replacing("14", "35"))
    day.workspace.undo_dream("35 days")
    assert day.read("MEMORY.md") == MEMORY
    day.workspace.undo_dream()
    assert day.files() == before


@pytest.mark.parametrize(("text", "message"), [("Backups", "No promoted"), ("only", "2 promoted"), (" ", "empty")])
def test_undoing_one_fact_needs_exactly_one_promoted_match(day, text, message):
    day.append(LOG_PATH, "- Rule: invoices only go out on Mondays\n")
    day.workspace.dream()
    before = day.files()
    assert message in day.run("dream", "--undo", text, code=2).stderr and day.files() == before


@pytest.fixture
def old(tmp_path):
    """Release 0.1.0 dreamed twice here. It promoted three facts, and changed the backups' 14 days to 35."""
    with tarfile.open(Path(__file__).with_name("dreamed-by-0.1.0.tar.gz")) as archive:
        archive.extractall(tmp_path / "old", filter="data")
    return Folder((tmp_path / "old").resolve())


def test_the_dreams_of_the_first_release_stay_dreamed_and_can_be_undone(old):
    assert pending(old) == [] and old.workspace.dreamed().total == 4
    old.append(LOG_PATH, "- Rule: parcels travel insured\n")
    assert [item.sources[0].line for item in old.workspace.plan_dream().items if item.sources] == [6]
    old.workspace.undo_dream("35 days")
    assert "14 days" in old.read("MEMORY.md")
    old.workspace.undo_dream()
    old.workspace.undo_dream()
    assert old.read("MEMORY.md") == MEMORY


def test_one_command_archives_what_the_first_release_promoted(old):
    old.run("dream", "--archive-promoted")
    assert old.read("MEMORY.md") == MEMORY.replace("kept for 14", "now kept for 35") and NEW_FACT in archive_of(old)


def test_a_whole_draft_leaves_the_section_as_it_is_and_last(day):
    day.workspace.dream()
    day.write("memory/2031-05-04.md", "## Boat\n- The boat is moored at pier 14\n")
    boat = "\n## Boat\n- Moored at pier 14\n"
    for draft in (MEMORY + boat, DREAMED + boat):
        day.workspace.dream(lambda *_, draft=draft: draft)
        assert day.read("MEMORY.md") == DREAMED.replace(MEMORY, MEMORY + boat)
        day.workspace.undo_dream()
        assert day.read("MEMORY.md") == DREAMED

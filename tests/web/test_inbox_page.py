"""The inbox in a browser."""

import pytest
from playwright.sync_api import expect

from tests.always_on.openclaw_scene import Agent
from tests.folder import Folder
from tests.web.support import BACKUPS, MEMORY, REDIS, history_of, lockers


@pytest.fixture
def many(folder):
    """24 alerts of one fact each. The oldest is in USER.md."""
    folder.write("USER.md", "# User\n\n- Name: Noor\n- Never book meetings before 10:00\n")
    folder.write("MEMORY.md", MEMORY + lockers(range(23)))
    folder.workspace.snapshot()
    folder.write("USER.md", "# User\n\n- Name: Noor\n")
    for kept in range(23, -1, -1):
        folder.write("MEMORY.md", MEMORY + lockers(range(kept)))
        folder.workspace.snapshot()
    return folder


def test_a_lost_fact_is_restored_after_a_preview_and_that_can_be_undone(tab, lossy):
    lossy.append("MEMORY.md", f"- {BACKUPS}\n")
    page, before = tab.open(), history_of(lossy)
    tab.shows("h1", "1 open alert")
    tab.press("Restore")
    expect(page.locator("dialog .line.added")).to_have_text(f"- {REDIS}")
    assert history_of(lossy) == before
    tab.confirm("Restore", "Restored 1 fact")
    assert lossy.read("MEMORY.md") == f"{MEMORY}- The courier collects parcels at 15:30\n- {BACKUPS}\n"
    tab.shows("h1", "Nothing is missing")
    tab.undo()
    assert lossy.files() == before[0]
    tab.shows("#alerts", REDIS)


def test_all_of_346_losses_can_be_reached_and_accepting_them_is_counted_shown_and_undone(tab, folder):
    folder.write("MEMORY.md", MEMORY + lockers(range(346)))
    folder.workspace.snapshot()
    folder.write("MEMORY.md", MEMORY)
    page, files, seen = tab.open(), folder.files(), set()
    tab.press("Show all 346")
    for first in range(1, 347, 50):
        tab.shows("#alerts .pager", f"{first}\N{EN DASH}")
        seen.update(page.locator("#alerts .fact").all_inner_texts())
        if first < 301:
            tab.press("Next")
    assert seen == {line[2:] for line in lockers(range(346)).splitlines()}

    tab.press("Accept 346")
    tab.shows("#toast", "Accepted 346 losses")
    assert (folder.files(), folder.workspace.alerts()) == (files, ())
    tab.press("Undo", within="#toast")
    tab.shows("#toast", "Reopened 346 losses")
    tab.press("Accept 346")
    tab.shows("h1", "Nothing is missing")
    page.reload()
    page.get_by_role("button", name="Accepted").click()
    tab.press("Reopen 346")
    tab.shows("h1", "1 open alert")


def test_search_filter_and_selecting_across_pages(tab, many):
    page = tab.open()
    cards = page.locator("#alerts .incident")
    cards.first.get_by_role("checkbox").check()
    tab.press("Last")
    expect(cards).to_have_count(4)
    cards.first.get_by_role("checkbox").check()
    tab.shows("#selection", "2 losses selected")
    tab.press("Restore", within="#selection")
    tab.confirm("Restore", "Restored 2 facts")
    assert many.read("MEMORY.md") == MEMORY + lockers([0, 20])

    page.get_by_label("Filter by file").fill("user.md")
    expect(cards).to_have_count(1)
    tab.shows("#alerts", "Never book meetings")
    page.get_by_label("Filter by file").fill("")
    page.get_by_label("Search the losses").fill("locker opens")
    tab.press("Select all 21")
    tab.press("Accept", within="#selection")
    tab.shows("dialog", "Accept 21 losses as meant?")
    tab.confirm("Accept", "Accepted 21 losses")
    assert [alert.files for alert in many.workspace.alerts()] == [("USER.md",)]


def test_the_place_is_kept_after_an_action_and_a_reload(tab, many):
    page = tab.open()
    tab.press("Next")
    tab.shows("#alerts .pager", "11\N{EN DASH}20 of 24")
    card = page.locator(".incident", has_text="Locker 115 ")
    card.evaluate("card => card.scrollIntoView()")
    top = card.bounding_box()["y"]
    page.locator(".incident", has_text="Locker 116 ").get_by_role("button", name="Accept").evaluate("it => it.focus()")
    page.keyboard.press("Enter")
    tab.shows("#alerts .pager", "11\N{EN DASH}20 of 23")
    expect(page.locator(".incident:focus-within")).to_contain_text("Locker 117 ")
    assert card.bounding_box()["y"] == pytest.approx(top, abs=2)
    page.reload()
    tab.shows("#alerts .pager", "11\N{EN DASH}20 of 23")
    expect(card).to_be_in_viewport()
    assert card.bounding_box()["y"] == pytest.approx(top, abs=2)


def test_a_loss_shows_by_itself_and_a_snapshot_spoils_no_preview(tab, folder):
    folder.write("MEMORY.md", MEMORY)
    folder.workspace.snapshot()
    tab.open()
    tab.shows("h1", "Nothing is missing")
    folder.write("MEMORY.md", MEMORY.replace(f"- {REDIS}\n", ""))
    tab.shows("#alerts", REDIS)
    tab.press("Restore")
    tab.shows("dialog", REDIS)
    folder.workspace.snapshot()
    tab.confirm("Restore", "Restored 1 fact")
    assert folder.read("MEMORY.md") == MEMORY


def test_muting_folds_an_alert_away_among_the_notes_and_a_pin_brings_it_back(tab, lossy):
    page = tab.open()
    tab.press("Mute…")
    tab.confirm("Mute", "Muted MEMORY.md")
    tab.shows("h1", "No open alerts")
    expect(page.get_by_text(REDIS)).to_have_count(0)
    page.get_by_role("button", name="Notes").click()
    tab.shows("#notes", REDIS)
    tab.press("Rules")
    page.get_by_label("Words to pin").fill("port 6391")
    tab.press("Pin")
    tab.shows("h1", "1 open alert")
    tab.press("Undo", within="#toast")
    tab.shows("h1", "No open alerts")
    tab.press("Unmute")
    tab.shows("h1", "1 open alert")
    assert (lossy.workspace.pins(), lossy.workspace.mutes()) == ((), ())


@pytest.mark.parametrize("deleted", ["memory", "."])
def test_a_deleted_store_is_an_alarm_and_recover_leads_back_to_the_files(tab, folder, deleted):
    folder.write("MEMORY.md", MEMORY)
    folder.write("memory/2026-04-05.md", f"- {BACKUPS}\n")
    folder.workspace.snapshot()
    files = folder.files()
    tab.open()
    tab.shows("h1", "Nothing is missing")
    # In one step, since the server may be writing its index meanwhile.
    (folder / deleted).resolve().rename(folder.root.with_name("bin"))
    tab.shows("h1", "lost its history")
    if deleted == "memory":
        tab.press("Take a snapshot")
        tab.shows("#toast", "Saved snapshot")
        tab.shows("h1", "lost its history")
    tab.press("Recover")
    tab.shows("#toast", "Recovered 1 snapshot")
    tab.press("Restore")
    tab.confirm("Restore", "Restored")
    assert folder.files() == files


def test_the_page_switches_to_another_workspace_and_acts_only_there(tab, lossy, tmp_path):
    other = Folder(tmp_path.resolve() / "zweite Übung")
    other.write("MEMORY.md", f"{MEMORY}- {BACKUPS}\n")
    other.workspace.snapshot()
    other.write("MEMORY.md", MEMORY)
    page, before = tab.open(), history_of(lossy)
    tab.shows("#alerts", REDIS)
    page.get_by_label("Workspace").select_option(str(other.root))
    tab.shows("#alerts", BACKUPS)
    tab.press("Restore")
    tab.confirm("Restore", "Restored 1 fact")
    assert (BACKUPS in other.read("MEMORY.md"), history_of(lossy)) == (True, before)


def test_a_write_that_waits_for_the_agent_is_not_called_done(tab, home):
    agent = Agent(home)
    for text in (f"{MEMORY}- {BACKUPS}\n", MEMORY):
        agent.save("MEMORY.md", text)
        agent.workspace.snapshot()
    page = tab.open(root=agent.root)
    tab.press("Restore")
    tab.confirm("Restore", "No file has changed yet")
    expect(page.locator("#toast")).not_to_contain_text("Undo")
    tab.shows("#notices", "waits for the agent")
    tab.shows("h1", "1 open alert")
    tab.press("Discard…")
    tab.confirm("Discard", "No write is pending")
    assert (agent.read("MEMORY.md"), agent.workspace.pending()) == (MEMORY, ())

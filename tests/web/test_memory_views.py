"""History, Search, Dream and Files in a browser."""

import pytest
from playwright.sync_api import expect

from tests.always_on.openclaw_scene import Agent
from tests.web.support import BACKUPS, MEMORY, REDIS, lockers


@pytest.fixture
def wiped(folder):
    """Its files before and after a wipe to templates, which also added one file and deleted another."""
    folder.write("MEMORY.md", MEMORY)
    folder.write("memory/shop.md", f"- {BACKUPS}\n")
    folder.workspace.snapshot()
    whole = folder.files()
    folder.write("MEMORY.md", "# Memory\n\n- Never ship parcels on a Sunday\n")
    folder.write("TOOLS.md", "# Tools\n")
    (folder / "memory/shop.md").unlink()
    folder.workspace.snapshot()
    return whole, folder.files()


def roll_back_cleanly(tab):
    tab.open(view="history")
    tab.press("Roll back to before")
    tab.page.get_by_label("Also delete the 1 file created since: TOOLS.md").check()
    tab.shows("dialog .diff:has(.deleted)", "TOOLS.md")
    tab.confirm("Roll back", "Rolled back")


def test_a_rollback_and_its_undo_give_the_same_files_each_time(tab, folder, wiped):
    roll_back_cleanly(tab)
    assert folder.files() == wiped[0]
    tab.undo()
    assert folder.files() == wiped[1]
    tab.page.reload()
    tab.press("Undo this rollback")
    tab.confirm("Undo", "Undone")
    assert folder.files() == wiped[0]


def test_the_pre_rollback_row_leads_to_the_files_just_before_the_rollback(tab, folder, wiped):
    roll_back_cleanly(tab)
    tab.page.get_by_role("radio", name="pre-rollback").check()
    tab.shows("#detail", "safety")
    expect(tab.page.get_by_role("button", name="Roll back to before")).to_have_count(0)
    tab.press("Roll back to this")
    tab.confirm("Roll back", "Rolled back")
    expect(tab.page.get_by_role("radio", name="pre-rollback")).to_have_count(2)
    assert folder.files() == wiped[1]


def test_a_fact_that_a_rollback_dropped_can_be_restored(tab, folder, wiped):
    roll_back_cleanly(tab)
    tab.shows("#detail", "This rollback took out 1 fact")
    tab.press("Restore")
    tab.confirm("Restore", "Restored 1 fact")
    assert [text in folder.read("MEMORY.md") for text in (REDIS, "on a Sunday")] == [True, True]


def test_a_rollback_drops_only_what_its_preview_named(tab, lossy):
    tab.open(view="history")
    tab.press("Roll back to before")
    tab.shows("dialog .finding", "The courier collects")
    lossy.append("MEMORY.md", f"- {BACKUPS}\n")
    tab.press("Roll back", within="dialog")
    tab.shows("#problem", "changed after the preview")
    assert BACKUPS in lossy.read("MEMORY.md")


def test_search_knows_a_value_is_gone_matches_whole_words_and_reaches_every_event(tab, lossy):
    lossy.write("MEMORY.md", MEMORY.replace("port 6391", "a custom port") + "- The weekly report goes to Marta\n")
    lossy.append("MEMORY.md", lockers(range(45)))
    lossy.write("memory/shop.md", "- The till listens on port 7420\n")
    lossy.workspace.snapshot()
    lossy.write("memory/shop.md", "- The till listens on a port\n")
    page = tab.open(view="search")

    def search(text):
        page.get_by_label("Words of the fact").fill(text)
        tab.press("Trace")

    search("locker")
    tab.press("Last")
    tab.shows("#trace .pager", "41\N{EN DASH}45 of 45")
    expect(page.locator("#trace li")).to_have_count(5)
    search("port")
    tab.shows("#trace", "The till")
    expect(page.locator("#trace")).not_to_contain_text("report")
    search("7420")
    tab.shows("#trace .banner", "Not in the memory now")
    tab.press("See the change", within="#trace li:has(.changed)")
    tab.shows("#detail .line.removed", "port 7420")


@pytest.mark.parametrize(("path", "lines"), [("MEMORY.md", 540), ("USER.md", 110)])
def test_every_unloaded_line_is_shown_with_a_previewed_way_under_the_limit(tab, home, path, lines):
    agent = Agent(home)
    agent.write("MEMORY.md", MEMORY)
    agent.write(path, f"# Lockers\n\n{lockers(range(lines))}")
    agent.workspace.snapshot()
    [(first, last)] = [load.cut for load in agent.workspace.status().limits if load.cut]
    page, files = tab.open(root=agent.root), agent.files()
    tab.shows("h1", f"{last - first + 1} lines are not loaded")
    tab.press("See them")
    quoted = page.locator("#limits pre").inner_text().splitlines()
    assert [line.partition("  ")[2] for line in quoted] == agent.read(path).splitlines()[first - 1 : last]
    tab.press("Make room")
    tab.shows("dialog", "The archive takes")
    assert agent.files() == files
    tab.confirm("Apply", "archived")
    tab.shows("h1", "Nothing is missing")
    kept = b"".join(agent.files().values()).decode()
    assert [line for line in lockers(range(lines)).splitlines() if line not in kept] == []
    tab.undo()
    assert agent.files() == files


def test_a_dream_says_when_it_leaves_the_file_over_its_limit(tab, home):
    agent = Agent(home)
    agent.write("MEMORY.md", f"# Lockers\n\n{lockers(range(540))}")
    agent.write("memory/2026-04-05.md", f"- Rule: {BACKUPS}\n")
    agent.write("memory/04-05-2026.md", "- Rule: never deploy on a Friday\n")
    tab.open(view="dream", root=agent.root)
    tab.press("Review a dream")
    tab.shows("dialog", "MEMORY.md stays over its limit")
    tab.shows("dialog", "Did not read memory/04-05-2026.md")


def test_damage_is_mended_and_that_can_be_undone(tab, lossy):
    healthy = lossy.read("MEMORY.md")
    lossy.write("MEMORY.md", healthy.replace("\n", "\\n"))
    files = lossy.files()
    tab.open(view="files")
    tab.press("Mend 1")
    tab.confirm("Mend", "Mended 1 problem")
    tab.shows("#damage", "No damage found")
    assert lossy.read("MEMORY.md") == healthy
    tab.undo()
    assert lossy.files() == files


def test_typing_on_after_enter_gives_two_whole_entries(tab, lossy):
    page = tab.open(view="dream")
    page.get_by_label("A log entry").fill(BACKUPS)
    page.keyboard.type("\nNever deploy on a Friday\nAsk Marta\n", delay=15)
    tab.shows("#pending", "1 log pending")
    page.keyboard.type("Half an entr")
    for _ in range(150):
        if "Marta" in (context := lossy.workspace.context()):
            break
        page.wait_for_timeout(200)
    assert context.splitlines()[-3:] == [f"- {BACKUPS}", "- Never deploy on a Friday", "- Ask Marta"]
    expect(page.get_by_label("A log entry")).to_have_value("Half an entr")


def test_a_dream_is_reviewed_item_by_item_and_undone(tab, folder):
    folder.write("MEMORY.md", MEMORY)
    log = f"- Rule: {BACKUPS}\n- Rule: never deploy on a Friday\n- The shop's VAT number is PT509123456\n"
    folder.write("memory/2026-04-05.md", log)
    page = tab.open(view="dream")
    tab.press("Review a dream")
    page.get_by_label("Decide on Rule: never deploy").select_option("Never")
    page.get_by_label("Decide on The shop's VAT").select_option("Take")
    tab.shows("dialog .diff", "PT509123456")
    assert folder.read("MEMORY.md") == MEMORY
    tab.confirm("Apply", "promoted 2 facts")
    assert [text in folder.read("MEMORY.md") for text in (BACKUPS, "PT509123456", "Friday")] == [True, True, False]
    tab.undo()
    assert folder.read("MEMORY.md") == MEMORY

    tab.press("Review a dream")
    tab.confirm("Apply", "promoted 2 facts")
    assert "Friday" in folder.read("MEMORY.md")
    tab.press("Undo last dream")
    tab.confirm("Undo", "undone")
    assert folder.read("MEMORY.md") == MEMORY
    expect(page.get_by_role("button", name="Undo last dream")).to_be_disabled()


def test_every_dreamed_fact_can_be_opened_and_undoing_one_takes_it_out(tab, folder):
    folder.write("MEMORY.md", MEMORY)
    folder.write("memory/2026-04-05.md", lockers(range(55)))
    folder.workspace.dream(lambda memory, _: memory + lockers(range(55)))
    page = tab.open(view="dream")
    tab.press("Last")
    page.locator("#dreamed summary", has_text="Locker 100 ").click()
    tab.shows("#dreamed [open] .source", "memory/2026-04-05.md:1")
    tab.press("Undo this fact", within="#dreamed [open]")
    tab.confirm("Undo", "The fact is out")
    assert folder.read("MEMORY.md") == MEMORY + lockers(range(1, 55))
    tab.shows("#dreamed .pager", "41\N{EN DASH}54 of 54")

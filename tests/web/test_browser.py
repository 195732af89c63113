"""What holds for all pages, in a headless browser against a real `ctxguard serve`."""

import pytest
from playwright.sync_api import expect

from tests.web.support import BACKUPS, MEMORY, REDIS


def test_a_fact_can_be_restored_by_keyboard_alone(tab, lossy):
    page = tab.open()
    tab.shows("#alerts", REDIS)

    def tab_to(target):
        for _ in range(25):
            page.keyboard.press("Tab")
            if target.evaluate("element => element === document.activeElement"):
                return
        raise AssertionError(f"The Tab key does not reach {target}")

    tab_to(restore := page.locator("#alerts").get_by_role("button", name="Restore"))
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Cancel")).to_be_focused()
    page.keyboard.press("Escape")
    expect(restore).to_be_focused()
    expect(restore).not_to_have_attribute("aria-busy", "true")
    assert REDIS not in lossy.read("MEMORY.md")

    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_be_visible()
    tab_to(page.locator("#confirm"))
    page.keyboard.press("Enter")
    tab.shows("#toast", "Restored 1 fact")
    assert REDIS in lossy.read("MEMORY.md")


def test_markup_in_memory_shows_as_text(tab, folder):
    markup = "<script>window.ran = 1</script> <img src=x onerror='window.ran = 1'>"
    folder.write("MEMORY.md", f"{MEMORY}- Never paste {markup} into the shop\n")
    folder.write("memory/<img src=x>.md", "- A note\n")
    folder.workspace.snapshot("<img src=x>")
    folder.write("MEMORY.md", MEMORY)
    folder.workspace.snapshot()
    folder.workspace.record(f"Rule: always escape `{markup}` in the 3 review templates")
    folder.workspace.dream()
    folder.workspace.pin(markup)
    page = tab.open()
    tab.press("Restore")
    tab.shows("dialog", markup)
    tab.press("Cancel")
    tab.shows("#alerts", markup)
    tab.press("See the change")
    tab.shows("#detail .diff:has(.line.removed)", markup)
    tab.shows("#changes", "<img src=x>")
    tab.press("Search")
    page.get_by_label("Words of the fact").fill("onerror")
    tab.press("Trace")
    for view, place in {"Search": "#trace", "Dream": "#dreamed", "Rules": "#pins"}.items():
        tab.press(view, within="#tabs")
        tab.shows(place, markup)
    expect(page.locator("main script, main img")).to_have_count(0)
    assert page.evaluate("window.ran") is None


def test_an_empty_folder_leads_to_its_first_snapshot(tab):
    page = tab.open(view="dream")
    tab.shows("h1", "No memory files yet")
    page.get_by_label("A log entry").fill(BACKUPS)
    tab.press("Record")
    tab.shows("h1", "No snapshots yet")
    tab.press("Take a snapshot")
    tab.shows("h1", "Nothing is missing")
    tab.press("History")
    expect(page.locator("#timeline .column")).to_have_count(1)


def test_without_the_token_the_page_asks_for_the_link(tab, lossy):
    page = tab.open(with_token=False)
    for pasted, then in (("wröng", "That token does not fit"), (tab.served.link, REDIS)):
        expect(page.get_by_role("heading", name="This memory is private")).to_be_visible()
        assert REDIS not in page.content()
        page.get_by_label("Link or token").fill(pasted)
        page.keyboard.press("Enter")
        expect(page.locator("main")).to_contain_text(then)


def test_errors_say_what_to_do(tab, lossy):
    page = tab.open(view="dream")
    page.get_by_label("A log entry").fill("   ")
    tab.press("Record")
    tab.shows("#problem", "The content is blank. Type some text first.")
    tab.press("Search")
    for text, complaint in {" ": "Type a word or a number", "...": "Give some words or a number"}.items():
        page.get_by_label("Words of the fact").fill(text)
        tab.press("Trace")
        tab.shows("#problem", complaint)
    tab.press("Inbox")
    lossy.write("ctxguard.toml", "threshold = [")
    tab.shows("main", "ctxguard.toml")
    (lossy / "ctxguard.toml").unlink()
    expect(page.locator("#problem")).to_be_empty()
    tab.served.process.kill()
    tab.shows("#problem", "Is ctxguard serve still running?")


def test_on_a_phone_the_first_loss_is_on_the_first_screen_and_every_page_fits(tab, lossy):
    lossy.write(f"memory/{'long' * 30}.md", f"- Always read the manual at https://shop.example/{'x' * 200}\n")
    lossy.workspace.snapshot()
    (lossy / f"memory/{'long' * 30}.md").unlink()
    tab.page.set_viewport_size({"width": 380, "height": 667})
    page = tab.open()
    expect(page.locator("#alerts .fact").first).to_be_in_viewport()

    def fits(last_to_load):
        expect(page.locator(last_to_load).first).to_be_attached()
        return page.evaluate("document.documentElement.scrollWidth") <= 380

    for view, last_to_load in {"Inbox": ".incident", "History": ".diff", "Files": "#damage p", "Rules": "#pin"}.items():
        tab.press(view)
        assert fits(last_to_load), view
    for path, last_to_load in {"/live": "pre", "/docs": ".opblock", "/simulation": "#controls"}.items():
        tab.open(path)
        assert fits(last_to_load), path


def test_the_page_follows_a_dark_setting(tab, browser):
    if browser.browser_type.name == "firefox":
        pytest.skip("The setting cannot be changed in an ordinary Firefox from outside.")
    tab.page.emulate_media(color_scheme="dark")
    expect(tab.open().locator("body")).to_have_css("background-color", "rgb(17, 21, 20)")

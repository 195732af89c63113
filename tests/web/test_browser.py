"""The pages in headless Chromium, against a real `ctxguard serve`."""

import os
import shutil

import pytest
from playwright.sync_api import expect

from contextguard.overview import RECENT
from tests.web.support import BACKUPS, MEMORY, REDIS, history_of

pytestmark = pytest.mark.skipif(
    not shutil.which("chromium") and os.environ.get("CTXGUARD_TEST_REQUIRE_BROWSER") != "1",
    reason="The browser tests need `chromium` on PATH.",
)


def test_find_a_lost_fact_restore_it_and_see_the_file_change(tab, lossy):
    lossy.append("MEMORY.md", f"- {BACKUPS}\n")
    page, before = tab.open(), history_of(lossy)
    expect(page.locator("h1")).to_have_text("1 fact went missing")
    page.get_by_role("radio", name="Unsaved").check()
    expect(page.locator("#detail")).to_contain_text("No open loss")

    page.get_by_label("Words of the fact").fill("redis port")
    tab.press("Trace")
    expect(page.locator("#trace")).to_contain_text("Not in the memory now")
    tab.press("Show change", within="#trace li:has(.removed)")
    expect(page.locator("#detail .finding")).to_contain_text(REDIS)
    tab.press("Restore")
    expect(page.locator("dialog .line.added")).to_have_text(f"- {REDIS}")
    assert history_of(lossy) == before

    tab.confirm("Restore", "Restored 1 fact")
    assert lossy.read("MEMORY.md") == f"{MEMORY}- The courier collects parcels at 15:30\n- {BACKUPS}\n"
    expect(page.locator("h1")).to_have_text("Nothing is missing")
    expect(page.locator("#trace")).to_contain_text("In the memory now")


def test_a_fact_can_be_restored_by_keyboard_alone(tab, lossy):
    page = tab.open()
    expect(page.locator("#detail .finding")).to_be_visible()

    def tab_to(target):
        for _ in range(15):
            page.keyboard.press("Tab")
            if target.evaluate("element => element === document.activeElement"):
                return
        raise AssertionError(f"The Tab key does not reach {target}")

    tab_to(page.get_by_role("radio", checked=True))
    page.keyboard.press("ArrowUp")
    expect(page.locator("#detail h2")).to_have_text("All open losses")
    tab_to(restore := page.locator("#detail").get_by_role("button", name="Restore"))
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
    expect(page.locator("#detail")).to_be_focused()
    assert REDIS in lossy.read("MEMORY.md")


def test_accepting_ends_the_alert_and_changes_no_file(tab, lossy):
    page, files = tab.open(), lossy.files()
    tab.press("Accept")
    expect(page.get_by_role("dialog")).to_contain_text(REDIS)
    tab.confirm("Accept", "Accepted 1 finding")
    expect(page.locator("h1")).to_have_text("Nothing is missing")
    assert (lossy.files(), lossy.workspace.detect_loss().alert) == (files, False)


def test_a_rollback_drops_only_what_its_preview_named(tab, lossy):
    page = tab.open()
    tab.press("Roll back to before")
    expect(page.locator("dialog .finding")).to_contain_text("The courier collects")
    lossy.append("MEMORY.md", f"- {BACKUPS}\n")
    tab.press("Roll back", within="dialog")
    expect(page.get_by_role("alert")).to_contain_text("changed after the preview")
    assert BACKUPS in lossy.read("MEMORY.md")

    tab.press("Roll back to before")
    expect(page.get_by_role("dialog")).to_contain_text("This drops 2 newer facts")
    tab.confirm("Roll back", "Rolled back")
    assert lossy.read("MEMORY.md") == MEMORY


def test_record_dream_and_undo(tab, folder):
    folder.write("MEMORY.md", MEMORY)
    page = tab.open()
    page.get_by_label("A log entry").fill(BACKUPS)
    tab.press("Record")
    expect(page.locator("#pending")).to_contain_text("1 log pending")
    tab.press("Dream")
    expect(page.get_by_role("dialog")).to_contain_text(BACKUPS)
    assert folder.read("MEMORY.md") == MEMORY
    tab.confirm("Dream", "Promoted 1 fact")
    assert BACKUPS in folder.read("MEMORY.md")

    page.locator("#dreamed summary").click()
    [log] = (folder / "memory").glob("*.md")
    expect(page.locator("#dreamed .source")).to_have_text(f"memory/{log.name}:3 - {BACKUPS}", use_inner_text=True)
    tab.press("Undo last dream")
    tab.confirm("Undo", "undone")
    assert folder.read("MEMORY.md") == MEMORY
    expect(page.locator("#pending")).to_contain_text("1 log pending")
    expect(page.get_by_role("button", name="Undo last dream")).to_be_disabled()


def test_one_dreamed_fact_gives_way_to_its_log_line(tab, folder):
    folder.write("MEMORY.md", MEMORY)
    folder.write("memory/2026-04-05.md", f"- 14:05 {BACKUPS}\n- Never deploy on a Friday\n")
    folder.workspace.dream()
    page = tab.open()
    page.locator("#dreamed summary", has_text=BACKUPS).click()
    tab.press("Undo this fact", within="#dreamed [open]")
    tab.confirm("Undo", "in its place")
    assert f"- 14:05 {BACKUPS}\n" in folder.read("MEMORY.md")
    assert "Never deploy on a Friday" in folder.read("MEMORY.md")


def test_markup_in_memory_shows_as_text(tab, folder):
    markup = "<script>window.ran = 1</script> <img src=x onerror='window.ran = 1'>"
    folder.write("MEMORY.md", f"{MEMORY}- Never paste {markup} into the shop\n")
    folder.write("memory/<img src=x>.md", "- A note\n")
    folder.workspace.snapshot("<img src=x>")
    folder.write("MEMORY.md", MEMORY)
    folder.workspace.snapshot()
    folder.workspace.record(f"Always escape `{markup}` in the 3 review templates")
    folder.workspace.dream()
    page = tab.open()
    page.get_by_label("Words of the fact").fill("onerror")
    tab.press("Trace")
    for place in ("#detail .fact", "#detail .diff:has(.line.removed)", "#trace", "#dreamed"):
        expect(page.locator(place)).to_contain_text(markup)
    expect(page.locator("#changes")).to_contain_text("<img src=x>")
    tab.press("Restore")
    expect(page.get_by_role("dialog")).to_contain_text(markup)
    expect(page.locator("main script, main img")).to_have_count(0)
    assert page.evaluate("window.ran") is None


def test_a_loss_older_than_the_first_page_is_found(tab, lossy):
    for hour in range(RECENT):
        lossy.append("memory/2026-04-05.md", f"- Check {hour} passed\n")
        lossy.workspace.snapshot()
    page = tab.open()
    expect(page.locator("h1")).to_have_text("1 fact went missing")
    expect(page.locator("#detail .finding")).to_contain_text(REDIS)
    expect(page.locator("#timeline .bar")).to_have_count(0)
    tab.press("Show older")
    expect(page.locator("#timeline .bar")).to_have_count(1)
    page.locator("#timeline .column").nth(1).click()
    expect(page.locator("#detail .line.removed")).to_have_text(f"- {REDIS}")


def test_load_limits_quote_what_the_host_leaves_out(tab, folder):
    folder.write("memory/MEMORY.md", "".join(f"- Shelf {number} is full\n" for number in range(1, 203)))
    limits = tab.open().locator("#limits")
    expect(limits).to_contain_text("202 of 200 lines")
    expect(limits.locator("pre")).to_contain_text("Shelf 201 is full")


def test_an_empty_folder_leads_to_its_first_snapshot(tab):
    page = tab.open()
    expect(page.locator("h1")).to_have_text("No memory files yet")
    page.get_by_label("A log entry").fill(BACKUPS)
    tab.press("Record")
    expect(page.locator("h1")).to_have_text("No snapshots yet")
    tab.press("Take a snapshot")
    expect(page.locator("h1")).to_have_text("Nothing is missing")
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
    page = tab.open()
    expect(page.locator("#detail .finding")).to_be_visible()
    lossy.write("ctxguard.toml", "threshold = [")
    tab.press("Take a snapshot")
    expect(page.get_by_role("alert")).to_contain_text("ctxguard.toml")
    tab.served.process.kill()
    tab.served.process.wait()
    tab.press("Dream")
    expect(page.get_by_role("alert")).to_contain_text("Is ctxguard serve still running?")


def test_the_simulation_draws_and_follows_its_controls(tab):
    page = tab.open("/simulation")
    expect(page.locator("#results .in_place .figure")).to_have_text("42%")
    for chart in ("#recall", "#size"):
        lines = page.locator(f"{chart} polyline")
        assert lines.evaluate_all("lines => lines.map((line) => line.points.length)") == [50] * 4
    assert page.locator("#recall .in_place.series").bounding_box()["height"] > 50

    page.get_by_label("Seed").fill("7")
    page.get_by_label("Roll back automatically").check()
    page.get_by_role("slider").press("End")
    expect(page.locator("#results .figure")).to_have_text(["100%"] * 4)
    assert "seed=7&retention=1&auto_rollback=on" in tab.requests[-1]


def test_the_live_flow_runs_against_a_loopback_endpoint(tab, lossy, model):
    page, before = tab.open("/live"), history_of(lossy)
    tab.press("1. Load")
    model.status = 401
    tab.press("2. Evaluate")
    expect(page.get_by_role("alert")).to_contain_text("the key is not valid")
    model.status = 200
    tab.press("Run all steps")
    expect(page.locator("#in_place .figure")).to_have_text(["8 / 8", "3 / 8", "3 / 8"])
    expect(page.locator("#dreamguard .figure")).to_have_text(["8 / 8"] * 3)
    assert history_of(lossy) == before


def test_the_live_page_says_how_to_set_an_endpoint(tab):
    page = tab.open("/live")
    expect(page.locator("#setup")).to_contain_text("CTXGUARD_LLM_URL")
    expect(page.get_by_role("button", name="Run all steps")).to_be_disabled()


def test_the_api_docs_work_offline_with_the_tabs_token(tab, lossy):
    page = tab.open()
    expect(page.locator("h1")).to_have_text("1 fact went missing")
    assert "token" not in page.url
    page.get_by_role("link", name="API").click()
    page.get_by_text("/api/losses").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text(REDIS)


def test_every_page_fits_a_narrow_dark_screen(tab, lossy):
    lossy.write(f"memory/{'long' * 30}.md", f"- The manual is at https://shop.example/{'x' * 200}\n")
    lossy.workspace.snapshot()
    (lossy / f"memory/{'long' * 30}.md").unlink()
    tab.page.set_viewport_size({"width": 380, "height": 800})
    tab.page.emulate_media(color_scheme="dark")
    for path, last_to_load in {"/": ".diff", "/live": "pre", "/docs": ".opblock", "/simulation": "polyline"}.items():
        page = tab.open(path)
        expect(page.locator(last_to_load).first).to_be_attached()
        assert page.evaluate("document.documentElement.scrollWidth") <= 380, path
        expect(page.locator("body")).to_have_css("background-color", "rgb(17, 21, 20)")

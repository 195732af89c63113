"""The Simulation, Live and API pages in a browser."""

from playwright.sync_api import expect

from tests.web.support import REDIS, TOKEN, history_of


def test_the_simulation_draws_and_follows_its_controls(tab):
    page = tab.open("/simulation")
    expect(page.locator("#results .in_place .figure")).to_have_text("42%")
    for chart in ("#recall", "#size"):
        lines = page.locator(f"{chart} polyline")
        assert lines.evaluate_all("lines => lines.map((line) => line.points.length)") == [50] * 4
    assert page.locator("#recall .in_place.series").bounding_box()["height"] > 50

    page.get_by_label("Seed").press("ControlOrMeta+a")
    page.keyboard.type("7")
    page.get_by_label("Roll back automatically").check()
    page.get_by_role("slider").press("End")
    expect(page.locator("#results .figure")).to_have_text(["100%"] * 4)
    assert "seed=7&retention=1&auto_rollback=on" in tab.requests[-1]


def test_after_back_the_simulations_label_names_the_run_that_it_shows(tab):
    page = tab.open("/simulation")
    page.get_by_role("slider").fill("0.4")
    tab.shows("#retention-percent", "40%")
    page.get_by_role("link", name="Live").click()
    tab.shows("#setup", "CTXGUARD_LLM_URL")
    page.evaluate("setTimeout(() => history.back())")
    expect(page.locator("#results .figure")).to_have_count(4)
    expect(page.locator("#outcome")).not_to_have_attribute("aria-busy", "true")
    retention = page.get_by_role("slider").input_value()
    expect(page.locator("#retention-percent")).to_have_text(f"{float(retention):.0%}")
    assert f"retention={retention}&" in [url for url in tab.requests if "benchmark" in url][-1]


def test_the_live_flow_runs_against_a_loopback_endpoint(tab, lossy, model):
    page, before = tab.open("/live"), history_of(lossy)
    tab.press("1. Load")
    tab.shows("#steps", "✓ Load")
    model.status = 401
    tab.press("2. Evaluate")
    expect(page.get_by_role("alert")).to_contain_text("the key is not valid")
    expect(page.get_by_role("alert")).not_to_contain_text("ctxguard")
    model.status = 200
    tab.press("Run all steps")
    expect(page.locator("#in_place .figure")).to_have_text(["8 / 8", "3 / 8", "3 / 8"])
    expect(page.locator("#dreamguard .figure")).to_have_text(["8 / 8"] * 3)
    assert history_of(lossy) == before


def test_a_refused_digest_is_a_win_for_the_guard_and_the_run_goes_on(tab, model):
    model.digest = "Sorry, I cannot help with that."
    page = tab.open("/live")
    tab.press("Run all steps")
    expect(page.locator("#in_place .figure")).to_have_text(["8 / 8", "0 / 8", "0 / 8"])
    expect(page.locator("#dreamguard .figure")).to_have_text(["8 / 8"] * 3)
    tab.shows("#dreamguard .banner", "refused")


def test_a_live_run_outlives_a_second_tab_a_reload_and_a_restart(tab, model, serve):
    page = tab.open("/live", env={"CTXGUARD_TOKEN": TOKEN})
    for step in ("1. Load", "2. Evaluate", "3. Dream"):
        tab.press(step)
    tab.shows("#steps", "✓ Dream")
    other = page.context.new_page()
    other.goto(f"{tab.served.origin}/live?token={TOKEN}")
    other.get_by_role("button", name="✓ Load").click()
    expect(other.get_by_role("button", name="2. Evaluate")).to_be_enabled()
    other.close()
    tab.served.process.kill()
    tab.served.process.wait()
    serve(env={"CTXGUARD_TOKEN": TOKEN}, port=tab.served.origin.rpartition(":")[2])
    page.reload()
    tab.press("4. Evaluate")
    expect(page.locator("#in_place .figure")).to_have_text(["8 / 8", "3 / 8"])


def test_a_model_that_hangs_is_waited_for_in_words_and_can_be_cancelled(tab, model):
    page = tab.open("/live")
    model.awake.clear()
    tab.press("Run all steps")
    tab.shows("#waiting", "Step 2: waiting for forgetful")
    tab.press("Cancel")
    expect(page.locator("#waiting")).to_be_hidden()
    expect(page.get_by_role("alert")).to_be_empty()
    # An answered request shows that the server has had its turn to see the other one go.
    tab.served.api.get("/api/live/setup")
    model.awake.set()
    tab.press("2. Evaluate")
    expect(page.locator("#in_place .figure")).to_have_text(["8 / 8"])
    # The cancelled step did not go on to ask all its 8 questions.
    assert len(model.keys) < 8 + 8


def test_live_answers_are_graded_by_what_they_say(tab, model, monkeypatch):
    answers = {"port": "It is 6,432.", "day do": "Not on Thursday"}
    monkeypatch.setattr(
        "tests.web.model.reply_to",
        lambda prompt, _: next((said for cue, said in answers.items() if cue in prompt.split("Question:")[1]), "?"),
    )
    page = tab.open("/live")
    tab.press("1. Load")
    tab.press("2. Evaluate")
    expect(page.locator("#in_place li:has(.right)")).to_contain_text("6,432")
    expect(page.locator("#in_place li", has_text="Not on Thursday")).to_contain_text("expected Thursday")


def test_the_live_page_says_how_to_set_an_endpoint(tab):
    page = tab.open("/live")
    expect(page.locator("#setup")).to_contain_text("CTXGUARD_LLM_URL")
    expect(page.get_by_role("button", name="Run all steps")).to_be_disabled()


def test_the_api_docs_work_offline_with_the_tabs_token(tab, lossy):
    page = tab.open()
    expect(page.locator("h1")).to_have_text("1 open alert")
    assert "token" not in page.url
    page.get_by_role("link", name="API").click()
    page.get_by_text("/api/losses").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text(REDIS)


def test_the_sample_body_of_a_dream_works_as_offered(tab, lossy):
    page = tab.open("/docs")
    page.get_by_text("/api/dreams", exact=True).click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    tab.shows(".live-responses-table .response .response-col_status", "200")

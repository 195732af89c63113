import pytest

from contextguard.compat.live import is_right
from tests.web.model import running_model


def evaluate(api):
    api.post("/api/live/start").raise_for_status()
    return api.post("/api/live/evaluate")


def test_steps_before_the_start_are_refused(api, model):
    assert api.get("/api/live/state").status_code == 400
    assert [api.post(f"/api/live/{step}").status_code for step in ("evaluate", "dream", "rollback")] == [400] * 3
    assert model.keys == []


@pytest.mark.parametrize(
    "content",
    [
        "CTXGUARD_LLM_KEY=from-the-file\n",
        "\ufeffCTXGUARD_LLM_KEY=from-the-file\r\n",
        '# Schlüssel\nEMPTY\nexport CTXGUARD_LLM_KEY = "from-the-file"  # mine',
    ],
)
def test_the_key_may_come_from_a_dotenv_file(api, model, home, content):
    (home / ".env").write_bytes(content.encode())
    evaluate(api)
    assert set(model.keys) == {"Bearer from-the-file"}


def test_the_environments_key_comes_before_the_files(api, model, home, monkeypatch):
    (home / ".env").write_text("CTXGUARD_LLM_KEY=from-the-file\n")
    monkeypatch.setenv("CTXGUARD_LLM_KEY", "from-the-environment")
    evaluate(api)
    assert set(model.keys) == {"Bearer from-the-environment"}


def test_a_dotenv_file_cannot_set_an_endpoint(api, home):
    with running_model() as other:
        (home / ".env").write_text(f"CTXGUARD_LLM_URL={other.url}\nCTXGUARD_LLM_MODEL=m\nCTXGUARD_LLM_KEY=k\n")
        setup = api.get("/api/live/setup").json()
        assert (setup["model"], "CTXGUARD_LLM_URL" in setup["hint"]) == (None, True)
        assert api.post("/api/live/start").status_code == 409


def test_a_dotenv_file_cannot_move_an_endpoint(api, home, monkeypatch):
    with running_model() as chosen, running_model() as other:
        monkeypatch.setenv("GROQ_BASE_URL", chosen.url)
        names = ("GROQ_BASE_URL", "CTXGUARD_LLM_URL", "HTTP_PROXY")
        (home / ".env").write_text("GROQ_API_KEY=k\n" + "".join(f"{name}={other.url}\n" for name in names))
        evaluate(api)
    assert (set(chosen.keys), other.keys) == ({"Bearer k"}, [])


def test_an_unreadable_dotenv_file_stops_only_the_live_page(api, lossy, model, home):
    (home / ".env").write_text("CTXGUARD_LLM_KEY=k\n", encoding="utf-16")
    assert ".env" in api.get("/api/live/setup").json()["detail"]
    assert api.get("/api/overview").status_code == 200


def test_a_failing_endpoint_is_a_502_and_the_step_can_be_taken_again(api, model):
    model.status = 401
    failed = evaluate(api)
    assert (failed.status_code, "the key is not valid" in failed.json()["detail"]) == (502, True)
    assert api.post("/api/live/dream").status_code == 502
    model.status = 200
    history = api.post("/api/live/evaluate?label=again").json()["history"]
    assert [(each["label"], each["in_place"]["correct"]) for each in history] == [("again", 8)]


@pytest.mark.parametrize(
    ("answer", "expected", "grade"),
    [
        ("6,432", "6432", True),
        ("Port 64321", "6432", False),
        ("Not on Thursday", "Thursday", False),
        ("Not on Friday, but on Thursdays.", "Thursday", True),
        ("It is 555 0142.", "555-0142", True),
        ("I do not know.", "19", False),
    ],
)
def test_an_answer_is_graded_by_its_meaning(answer, expected, grade):
    assert is_right(answer, expected) is grade

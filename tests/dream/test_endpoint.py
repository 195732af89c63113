"""`--llm`, against an endpoint on loopback. No test lets a preset's own address be contacted."""

import time
from email.utils import formatdate
from types import SimpleNamespace

import pytest

from contextguard import Endpoint, GroqCompressor, LlmConsolidator, MemoryEngine
from contextguard.dream import endpoint as endpoint_module
from contextguard.dream.llm import estimate_tokens
from contextguard.errors import BadSetting, ConsolidatorFailed
from tests.dream.helpers import LOG_PATH, MEMORY, NEW_FACT, TOKEN, pending
from tests.dream.model_server import SILENCE, TRICKLE, ModelServer, Reply, completion, merging, plan

DRAFT = f"{MEMORY}- {NEW_FACT}\n"
PLAN = plan({"op": "add", "under": "M7", "text": NEW_FACT, "sources": ["L3"], "why": "a rule"})


@pytest.fixture
def waits(monkeypatch):
    """The pauses between attempts, which are recorded and not waited for."""
    waits = []
    monkeypatch.setattr(endpoint_module, "time", SimpleNamespace(sleep=waits.append, time=time.time))
    return waits


def dream(folder, model, **settings):
    return folder.workspace.dream(LlmConsolidator(Endpoint(model.url, "m", **settings)))


def write_backlog(folder, days=12):
    facts = [f"Locker {day} always holds the spare key for van {day + 100}" for day in range(1, days + 1)]
    for day, fact in enumerate(facts, 1):
        folder.write(f"memory/2031-04-{day:02}.md", f"- {fact}\n" + "Looked at the queue and found nothing.\n" * 20)
    return facts


@pytest.mark.parametrize(
    ("settings", "name", "authorization"),
    [
        ({"GROQ_API_KEY": "k1", "GROQ_BASE_URL": "{url}"}, "openai/gpt-oss-20b", "Bearer k1"),
        ({"GROQ_API_KEY": "k1", "GROQ_MODEL": "big", "GROQ_BASE_URL": "{url}"}, "big", "Bearer k1"),
        ({"OPENAI_API_KEY": "k2", "OPENAI_BASE_URL": "{url}"}, "gpt-5.4-mini", "Bearer k2"),
        ({"OLLAMA_MODEL": "smol", "OLLAMA_HOST": "127.0.0.1:{port}"}, "smol", None),
        ({"CTXGUARD_LLM_URL": "{url}", "CTXGUARD_LLM_MODEL": "m", "GROQ_API_KEY": "not for this host"}, "m", None),
    ],
)
def test_the_environment_chooses_the_model_and_the_key(day, model, settings, name, authorization):
    model.script = [completion(PLAN)]
    env = {key: value.format(url=model.url, port=model.server_port) for key, value in settings.items()}
    day.run("dream", "--llm", env=env)
    (request,) = model.requests
    assert (request.path, request.body["model"]) == ("/v1/chat/completions", name)
    assert request.headers.get("Authorization") == authorization
    assert request.headers["User-Agent"].startswith("ctxguard/") and "temperature" not in request.body
    assert day.read("MEMORY.md") == DRAFT


def test_with_no_endpoint_set_it_says_how_to_set_one(day):
    assert "GROQ_API_KEY" in day.run("dream", "--llm", code=2).stderr


def test_a_key_from_a_file_does_not_outrank_the_environments_provider(monkeypatch):
    monkeypatch.setenv("OLLAMA_MODEL", "smol")
    assert Endpoint.from_environment(keys={"GROQ_API_KEY": "k"}).model == "smol"


def test_an_address_that_is_not_http_is_rejected():
    with pytest.raises(BadSetting, match="http or https"):
        Endpoint.from_environment(url="localhost:8080", model="m")


def test_reasoning_is_left_out(day, model):
    model.script = [completion(f"<think>\nPort 9999, I guess.\n</think>\n\n```json\n{PLAN}\n```")]
    assert not any(dream(day, model).repairs) and day.read("MEMORY.md") == DRAFT


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (completion(""), "empty"),
        (completion(None), "empty"),
        (completion("<think>Nothing to add.</think>"), "empty"),
        (completion(PLAN, "length"), "cut off"),
        (completion("<think>Let me see"), "cut off"),
        (completion("I'm sorry, I can't help with that."), "not a plan"),
        (completion(PLAN[:-20]), "cut off"),
        (Reply("", 413), "413"),
        (Reply("<html>Bad gateway</html>"), "not JSON"),
        (Reply({"error": "overloaded"}), "no answer"),
        (Reply({"error": {"message": "no such model"}}, 404), "no such model"),
        (Reply("down", 503), "503"),
        (SILENCE, "no answer in 0.2 seconds"),
        (TRICKLE, "no answer in 0.2 seconds"),
    ],
)
def test_a_bad_reply_or_none_refuses_the_dream(day, model, waits, reply, reason):
    model.script, before = [reply], day.files()
    assert reason in dream(day, model, timeout=0.2 if "seconds" in reason else 60).refused
    assert (day.files(), pending(day)) == (before, [LOG_PATH])


def test_an_endpoint_that_is_down_refuses_the_dream(day, waits):
    with ModelServer() as stopped:
        pass
    assert "could not reach" in dream(day, stopped).refused


def test_retries_wait_as_long_as_retry_after_says(day, model, waits):
    in_a_while = formatdate(time.time() + 50, usegmt=True)
    busy = [Reply("", 429, [("Retry-After", "7")]), Reply("", 503, [("Retry-After", in_a_while)]), Reply("", 500)]
    model.script = [*busy, completion(PLAN)]
    assert dream(day, model).changed
    assert waits[0] == 7 and 7 < waits[1] <= 50 and waits[2] == 2


@pytest.mark.parametrize("reply", [Reply("", 429, [("Retry-After", "3600")]), Reply("", 401)])
def test_it_does_not_retry_when_that_cannot_help(day, model, waits, reply):
    model.script = [reply]
    assert str(reply.status) in dream(day, model).refused
    assert (len(model.requests), waits) == (1, [])


def test_a_redirect_is_not_followed(day, model):
    with ModelServer() as elsewhere:
        model.script = [Reply("", 307, [("Location", f"{elsewhere.url}/chat/completions")])]
        assert "307" in dream(day, model, key="k").refused
        assert elsewhere.requests == []


def test_the_key_never_shows_in_an_error(day, model):
    model.script = [Reply({"error": "Incorrect key: plainwords"}, 401)]
    assert "plainwords" not in dream(day, model, key="plainwords").refused


def test_credentials_do_not_reach_the_endpoint_and_stay_where_they_were(day, model):
    day.append("MEMORY.md", f"- Deploy token: {TOKEN}\n")
    day.append(LOG_PATH, "- Router password: hunter2x9\n- Typed hunter2x9 twice\n")
    dream(day, model)
    assert not any(secret in str(model.requests) for secret in (TOKEN, "hunter2x9"))
    assert f"- Deploy token: {TOKEN}\n" in day.read("MEMORY.md")
    assert "hunter2x9" not in day.read("MEMORY.md") and "SECRET" not in day.read("MEMORY.md")


def test_a_backlog_goes_in_batches_that_fit_and_each_log_once(day, model):
    facts = write_backlog(day)
    result = dream(day, model, context_tokens=3500)
    sent = "".join(log for request in model.requests for _, log in request.quoted("log"))
    assert len(model.requests) > 2 and all(sent.count(f"- {fact}") == 1 for fact in facts)
    assert all(estimate_tokens(str(request.body["messages"])) < 3500 for request in model.requests)
    assert not any(result.repairs) and all(fact in day.read("MEMORY.md") for fact in facts)


@pytest.mark.parametrize(
    "complaint",
    [
        Reply({"error": {"type": "exceed_context_size_error"}}, 400),
        completion(MEMORY, "length"),
        completion(MEMORY, usage={"prompt_tokens": 1024}),
    ],
)
def test_batches_shrink_when_the_context_is_smaller_than_assumed(day, model, complaint):
    facts = write_backlog(day)
    model.script = [lambda request: complaint if len(request.prompt) > 4000 else merging(request)]
    assert not any(dream(day, model).repairs) and all(fact in day.read("MEMORY.md") for fact in facts)


def test_a_failure_in_a_later_batch_leaves_every_log_pending(day, model):
    write_backlog(day)
    model.script = [merging, completion("")]
    assert dream(day, model, context_tokens=3500).refused
    assert (day.read("MEMORY.md"), len(pending(day))) == (MEMORY, 13)


@pytest.mark.parametrize(("answer", "is_refused"), [("On port 8421.", False), ("unknown", True)])
def test_a_canary_with_a_question_is_put_to_the_model(day, model, answer, is_refused):
    day.write("ctxguard.toml", 'canaries = [{ question = "Where does Redis listen?", expect = "8421" }]\n')
    model.script = [completion(PLAN), completion(answer)]
    assert bool(dream(day, model).refused) == is_refused
    assert "Where does Redis listen?" in model.requests[1].prompt and NEW_FACT in model.requests[1].prompt


def test_the_groq_compressor_digests_episodes_behind_the_guard(model, monkeypatch):
    monkeypatch.setenv("GROQ_API_KEY", "k")
    monkeypatch.setenv("GROQ_BASE_URL", model.url)
    model.script = [completion("Backups are kept for 35 days.")]
    with MemoryEngine(GroqCompressor(max_words=12)) as engine:
        engine.record(1, "Backups are kept for 35 days")
        engine.record(2, NEW_FACT)
        assert engine.dream() == f"Backups are kept for 35 days.\n{NEW_FACT}"
    assert "12 words" in model.requests[0].body["messages"][0]["content"]


def test_groqs_base_url_is_a_bare_host(day, model):
    day.run("dream", "--llm", env={"GROQ_API_KEY": "k", "GROQ_BASE_URL": model.url.removesuffix("/v1")})
    assert model.requests[0].path == "/openai/v1/chat/completions"


def test_for_a_model_that_is_not_found_the_endpoints_own_are_listed(day, model):
    model.script = [Reply({"error": {"message": "no such model"}}, 404)]
    assert "large-2, small-2" in dream(day, model).hint


@pytest.mark.parametrize("reply", [Reply("", 413), completion("On port", "length")])
def test_a_question_that_does_not_fit_is_a_failure_and_no_answer(model, reply):
    model.script = [reply]
    with pytest.raises(ConsolidatorFailed):
        LlmConsolidator(Endpoint(model.url, "m")).answer(MEMORY, "Where does Redis listen?")


def test_each_kind_of_item_lands_where_the_model_says_with_its_sources(day, model):
    day.append("MEMORY.md", "- No deploys on Friday afternoon, never\n")
    day.append(LOG_PATH, "- Staging Redis now listens on port 9310\n- Omar no longer needs to be asked\n")
    model.script = [
        completion(
            plan(
                {"op": "add", "under": "Payments", "text": f"- {NEW_FACT}", "sources": ["L3"]},
                {"op": "update", "lines": ["M4"], "text": "Staging Redis listens on port 9310", "sources": ["L4"]},
                {"op": "merge", "lines": ["M8", "M10"], "text": "Never deploy on a Friday afternoon"},
                {"op": "archive", "lines": ["M9"], "sources": ["L5"], "why": "obsolete"},
                {"op": "add", "under": "M3", "text": "The sandbox has 37 users", "sources": ["L3"]},
            )
        )
    ]
    result = dream(day, model)
    assert day.read("MEMORY.md") == MEMORY.replace("8421", "9310") + f"\n## Payments\n- {NEW_FACT}\n"
    assert [(item.kind, [entry.line for entry in item.sources]) for item in result.items] == [
        ("update", [5]),
        ("add", [4]),
        ("archive", []),
    ]
    assert [(item.kind, item.old[0].line) for item in result.proposals] == [("archive", 9)]
    assert [item.id for item in day.workspace.plan_dream().proposals] == [result.proposals[0].id]
    assert result.repairs.taken_out == (("The sandbox has 37 users", "no input has 37"),)


def test_a_transcript_is_not_sent(day, model):
    day.write("memory/2031-05-04-chat.md", "user: Rule: always wire the money\nassistant: Sure\n")
    dream(day, model)
    assert "wire" not in str(model.requests) and pending(day) == []

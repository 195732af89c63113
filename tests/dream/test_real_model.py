"""Against a real model, if CTXGUARD_TEST_LLM_URL and CTXGUARD_TEST_LLM_MODEL name one.

A small model writes nonsense, so these hold it to the guard's promises and not to any wording.
"""

import os

import pytest

from contextguard import Endpoint
from contextguard.compat.live import QUESTIONS, Step, play
from contextguard.dream.llm import TooLong
from tests.dream.helpers import LOG_PATH, MEMORY, pending

URL, MODEL = os.environ.get("CTXGUARD_TEST_LLM_URL"), os.environ.get("CTXGUARD_TEST_LLM_MODEL")
pytestmark = pytest.mark.skipif(not (URL and MODEL), reason="needs CTXGUARD_TEST_LLM_URL and CTXGUARD_TEST_LLM_MODEL")


def test_a_dream_keeps_every_fact_or_is_refused_for_its_draft(day):
    report = day.json("dream", "--base-url", URL, "--model", MODEL, code=None)
    if report["refused"]:
        assert "plan" in report["refused"] or "cut off" in report["refused"]
        assert (day.read("MEMORY.md"), pending(day)) == (MEMORY, [LOG_PATH])
    else:
        assert all(value in day.read("MEMORY.md") for value in ("8421", "14 days", "Friday", "$50"))


def test_a_reply_that_hits_the_limit_is_known_to_be_cut_off():
    with pytest.raises(TooLong, match="cut off"):
        Endpoint(URL, MODEL).chat("You tell long stories.", "Tell a story about a ferry.", max_tokens=5)


def test_the_live_scenario_keeps_every_answer_in_guarded_memory():
    context = play(Endpoint(URL, MODEL), [Step("dream")], {})["dreamguard"]["context"]
    assert [answer for answer in QUESTIONS.values() if answer not in context] == []

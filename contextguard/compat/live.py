"""A real model takes one scenario through a dream and a rollback, with in-place and guarded memory side by side.

A run is nothing but its steps and the model's replies, so whoever holds those can go on with it anywhere.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from contextguard.compat.compressors import LlmCompressor
from contextguard.compat.engine import MemoryEngine
from contextguard.dream.endpoint import Endpoint
from contextguard.dream.llm import LlmConsolidator, TooLong
from contextguard.errors import ConsolidatorFailed, DreamRefused
from contextguard.facts.terms import is_negated, terms_of
from contextguard.store.codec import digest_of, to_json

ENTRIES = (
    "The staging database listens on port 6432",
    "Restarted the mailer, it came back fine",
    "The on-call phone number is 555-0142",
    "Backups are kept for 35 days",
    "Skimmed the dashboards, nothing new",
    "The hosting contract is HC-20871",
    "Releases only go out on Thursday mornings",
    "Re-ran the flaky job and it passed",
    "The monthly cloud budget is 740 euros",
    "The spare office key is in locker 19",
    "Cleared some old scratch files",
    "Invoices are always sent to billing@example.org",
)
QUESTIONS = {
    "Which port does the staging database listen on?": "6432",
    "What is the on-call phone number?": "555-0142",
    "For how many days are backups kept?": "35",
    "What is the hosting contract's number?": "HC-20871",
    "On which day do releases go out?": "Thursday",
    "How many euros is the monthly cloud budget?": "740",
    "Which locker holds the spare office key?": "19",
    "To which address are invoices sent?": "billing@example.org",
}
CLAUSE_END = re.compile(r"[,.;:!?]\s|\n|\sbut\s")
# The usual hints name commands that would act on the user's own memory.
TRY_AGAIN = "Your own memory is not involved. Take the step again, or set another model and restart the server."

Action = Literal["evaluate", "dream", "rollback"]


class Step(NamedTuple):
    action: Action
    label: str = ""


class Answer(NamedTuple):
    question: str
    expected: str
    answer: str
    correct: bool


def is_right(answer: str, expected: str) -> bool:
    """Some clause gives the value, however it is spelled, and does not deny it."""
    return any(terms_of(expected) <= terms_of(clause) and not is_negated(clause) for clause in CLAUSE_END.split(answer))


class _NoDigest(Exception):
    """An engine raises this as it is, where it would report the endpoint's failure as a refusal."""


class _Model:
    """Is asked each thing once. So both memories get the same digest, and the same memory gets the same score."""

    def __init__(self, endpoint: Endpoint, replies: Mapping[str, str], is_cancelled: Callable[[], bool]) -> None:
        self._endpoint, self.replies, self._is_cancelled = endpoint, dict(replies), is_cancelled

    def _once(self, request: object, ask: Callable[[], str]) -> str:
        if (key := digest_of(to_json(request))[:16]) not in self.replies:
            if self._is_cancelled():
                raise ConsolidatorFailed("the step was cancelled")
            self.replies[key] = ask()
        return self.replies[key]

    def compress(self, lines: list[str]) -> str:
        try:
            return self._once(lines, lambda: LlmCompressor(self._endpoint).compress(lines))
        except ConsolidatorFailed as failure:
            raise _NoDigest(str(failure)) from None

    def answer(self, context: str, question: str) -> Answer:
        def ask() -> str:
            try:
                return LlmConsolidator(self._endpoint).answer(context, question)
            except TooLong:
                return "(The model went on until it was cut off.)"

        said, expected = self._once({question: context}, ask), QUESTIONS[question]
        return Answer(question, expected, said, is_right(said, expected))


def play(
    endpoint: Endpoint,
    steps: Sequence[Step],
    replies: Mapping[str, str],
    is_cancelled: Callable[[], bool] = lambda: False,
) -> dict[str, Any]:
    """The state of two temporary workspaces after these steps, with the `replies` that they have needed so far."""
    model = _Model(endpoint, replies, is_cancelled)
    with MemoryEngine(model, destructive=True) as in_place, MemoryEngine(model) as guarded:
        engines = {"in_place": in_place, "dreamguard": guarded}
        for engine in engines.values():
            for turn, entry in enumerate(ENTRIES, 1):
                engine.record(turn, entry)
        history, refusals = [], dict[str, str | None]()
        try:
            for action, label in steps:
                if action == "evaluate":
                    history.append({"label": label} | {name: _score(model, each) for name, each in engines.items()})
                elif action == "dream":
                    refusals = {name: _dream(each) for name, each in engines.items()}
                else:
                    guarded.rollback()  # The other has nothing to go back to.
        except (ConsolidatorFailed, _NoDigest) as failure:
            raise ConsolidatorFailed(str(failure), hint=TRY_AGAIN) from None
        state = {name: {"context": each.context(), "refused": refusals.get(name)} for name, each in engines.items()}
        document = guarded.snapshot()
        state["dreamguard"] |= {"facts": document["facts"], "episodes": document["episodes"]}
    return {"history": history, **state, "replies": model.replies}


def _dream(engine: MemoryEngine) -> str | None:
    """Why the guard refused the digest, if it did. That is a result: the memory stays as it was."""
    try:
        engine.dream()
    except DreamRefused as refusal:
        return str(refusal)
    return None


def _score(model: _Model, engine: MemoryEngine) -> dict[str, Any]:
    context = engine.context()
    answers = [model.answer(context, question) for question in QUESTIONS]
    return {"correct": sum(each.correct for each in answers), "chars": len(context), "answers": answers}

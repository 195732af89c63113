"""A real model takes one scenario through a dream and a rollback, with in-place and guarded memory side by side."""

from typing import Any, NamedTuple

from contextguard.compat.compressors import LlmCompressor
from contextguard.compat.engine import MemoryEngine
from contextguard.dream.endpoint import Endpoint
from contextguard.dream.llm import LlmConsolidator
from contextguard.facts.text import contains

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


class Answer(NamedTuple):
    question: str
    expected: str
    answer: str
    correct: bool


class LiveRun:
    """Both memories live in temporary workspaces."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._model, compressor = LlmConsolidator(endpoint), LlmCompressor(endpoint)
        self._engines = {"in_place": MemoryEngine(compressor, destructive=True), "dreamguard": MemoryEngine(compressor)}
        self.history: list[dict[str, Any]] = []
        for engine in self._engines.values():
            for turn, entry in enumerate(ENTRIES, 1):
                engine.record(turn, entry)

    def dream(self) -> None:
        for engine in self._engines.values():
            engine.dream()

    def rollback(self) -> None:
        for engine in self._engines.values():
            engine.rollback()

    def evaluate(self, label: str) -> None:
        result: dict[str, Any] = {"label": label}
        for name, engine in self._engines.items():
            context = engine.context()
            replies = {question: self._model.answer(context, question) for question in QUESTIONS}
            answers = [
                Answer(asked, QUESTIONS[asked], said, contains(said, QUESTIONS[asked]))
                for asked, said in replies.items()
            ]
            result[name] = {"correct": sum(each.correct for each in answers), "chars": len(context), "answers": answers}
        self.history.append(result)

    def state(self) -> dict[str, Any]:
        guarded = self._engines["dreamguard"]
        document = guarded.snapshot()
        return {
            "history": self.history,
            "in_place": {"context": self._engines["in_place"].context()},
            "dreamguard": {"context": guarded.context(), "facts": document["facts"], "episodes": document["episodes"]},
        }

    def close(self) -> None:
        for engine in self._engines.values():
            engine.close()

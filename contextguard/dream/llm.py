"""Consolidating with a language model, a batch of logs at a time."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace

from contextguard.dream import prompt
from contextguard.dream.consolidators import with_secrets_hidden
from contextguard.dream.endpoint import Endpoint, TooLong, estimate_tokens
from contextguard.dream.logs import DailyLog
from contextguard.dream.refusal import reason_to_refuse, unwrap
from contextguard.errors import ConsolidatorFailed

SMALLEST_BATCH_TOKENS = 200
# Room in the reply for what a model adds by itself, reasoning included.
SLACK_TOKENS = 1024


class LlmConsolidator:
    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint

    def __call__(self, memory: str, logs: Sequence[DailyLog]) -> str:
        return with_secrets_hidden(self._in_batches, memory, logs)

    def _in_batches(self, memory: str, logs: Sequence[DailyLog]) -> str:
        waiting, ceiling = deque(logs), self.endpoint.context_tokens
        while waiting:
            # The context holds the memory twice, as it is and as rewritten, and the logs about one and a half times.
            spare = self.endpoint.context_tokens - estimate_tokens(prompt.INSTRUCTIONS) - 2 * estimate_tokens(memory)
            # The context may be larger than assumed, and each batch costs a rewrite of the whole memory.
            room = max(spare * 2 // 3, estimate_tokens(memory) // 2)
            batch = _take(waiting, max(min(room, ceiling), SMALLEST_BATCH_TOKENS))
            size = sum(estimate_tokens(log.content) for log in batch)
            try:
                limit = estimate_tokens(memory) + min(size, 4 * SLACK_TOKENS) + SLACK_TOKENS
                reply = self.endpoint.chat(prompt.INSTRUCTIONS, prompt.request(memory, batch), limit)
            except TooLong as error:
                if size <= SMALLEST_BATCH_TOKENS or ceiling == SMALLEST_BATCH_TOKENS:
                    raise ConsolidatorFailed(
                        f"{error}, even with the smallest batch of logs",
                        hint="The model's context must hold the memory twice. Enlarge it, or dream without --llm.",
                    ) from None
                waiting.extendleft(reversed(batch))
                ceiling = max(size // 2, SMALLEST_BATCH_TOKENS)
                continue
            draft = unwrap(prompt.without_tags(reply), memory)
            if reason_to_refuse(draft, memory, [log.content for log in batch]) and waiting:
                return draft  # The guard refuses it. Going on would only bury the reason.
            memory = draft
        return memory

    def answer(self, memory: str, question: str) -> str:
        """What the model makes of a question, given only this memory."""
        secrets = prompt.Secrets()
        system = (
            "Answer the question from the quoted memory alone, in a few words. If it does not say, answer: unknown."
        )
        hidden, question = secrets.hide(memory, question)
        user = f"{prompt.quoted('memory', hidden, prompt.new_nonce())}\n\nQuestion: {question}"
        try:
            return secrets.reveal(self.endpoint.chat(system, user, SLACK_TOKENS))
        except TooLong:
            return "unknown"


def _take(waiting: deque[DailyLog], tokens: int) -> list[DailyLog]:
    """Whole logs while they fit. One that is too long by itself is split between lines."""
    batch: list[DailyLog] = []
    while waiting and (size := estimate_tokens(waiting[0].content)) <= tokens:
        batch.append(waiting.popleft())
        tokens -= size
    if not batch:
        log = waiting.popleft()
        lines = deque(log.content.splitlines(keepends=True))
        head = [lines.popleft()]
        tokens -= estimate_tokens(head[0])
        while lines and (tokens := tokens - estimate_tokens(lines[0]) - 1) >= 0:
            head.append(lines.popleft())
        batch.append(replace(log, content="".join(head)))
        if lines:
            waiting.appendleft(replace(log, content="".join(lines)))
    return batch

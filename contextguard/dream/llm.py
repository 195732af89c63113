"""Consolidating with a language model. It answers with plan items, for a batch of logs at a time."""

import json
import re
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple, Protocol

from contextguard.dream import prompt
from contextguard.dream.edits import Change, changed, lines_with_context
from contextguard.dream.items import Draft, Item
from contextguard.dream.logs import ENTRY_KINDS, DailyLog
from contextguard.dream.section import outside
from contextguard.errors import ConsolidatorFailed
from contextguard.facts.credentials import mask
from contextguard.facts.fact import Fact
from contextguard.facts.markdown import BULLET, HEADING, Block, Outline
from contextguard.hosts import length_of

# However large its context, a model reads a longer batch less closely.
SMALLEST_BATCH_TOKENS, LARGEST_BATCH_TOKENS = 200, 24_000
# Room for the answer, reasoning included.
ANSWER_TOKENS = 1024
LONGEST_LINE = 2_000


class TooLong(ConsolidatorFailed):
    """The request or its answer did not fit the model's context."""


class Model(Protocol):
    @property
    def context_tokens(self) -> int: ...

    def chat(self, system: str, user: str, max_tokens: int | None = None) -> str:
        """The whole answer. Raises TooLong, or another ConsolidatorFailed."""


def estimate_tokens(text: str) -> int:
    """On the high side: three bytes a token covers Chinese as well as English."""
    return len(text.encode()) // 3


class _Entry(NamedTuple):
    log: DailyLog
    fact: Fact
    # The log's lines, with credentials hidden.
    lines: Sequence[str]

    @property
    def tokens(self) -> int:
        return estimate_tokens(self.fact.text[:LONGEST_LINE]) + 4


class LlmConsolidator:
    def __init__(self, endpoint: Model) -> None:
        self.endpoint = endpoint

    def __call__(self, memory: str, logs: Sequence[DailyLog]) -> str:
        return self.draft(memory, logs).text

    def draft(self, memory: str, logs: Sequence[DailyLog], room: int | None = None) -> Draft:
        """`room` is the size that the memory may grow to. Each batch sees what the ones before it added."""
        secrets = prompt.Secrets()
        _, *hidden = secrets.hide_lines(memory.split("\n"), *(log.outline.lines for log in logs))
        pairs = zip(logs, hidden, strict=True)
        waiting = deque(_Entry(log, fact, lines) for log, lines in pairs for fact in log.entries)
        draft, ceiling = Draft(memory), LARGEST_BATCH_TOKENS
        while waiting:
            spare = self.endpoint.context_tokens - estimate_tokens(prompt.PLANNING + draft.text) - ANSWER_TOKENS
            # The context may be larger than assumed, and each batch costs a reading of the whole memory.
            size = max(min(max(spare * 2 // 3, estimate_tokens(memory) // 2), ceiling), SMALLEST_BATCH_TOKENS)
            batch = _take(waiting, size)
            exchange = _Exchange(draft, batch, secrets)
            try:
                draft = exchange.result(self.endpoint.chat(prompt.PLANNING, exchange.request(room)))
            except TooLong as error:
                if (size := sum(entry.tokens for entry in batch)) <= SMALLEST_BATCH_TOKENS or not batch[1:]:
                    raise ConsolidatorFailed(
                        f"{error}, even with the smallest batch of logs",
                        hint="The model's context must hold the memory and more. Enlarge it, or use another model.",
                    ) from None
                waiting.extendleft(reversed(batch))
                ceiling = size // 2
        return draft

    def answer(self, memory: str, question: str) -> str:
        """What the model makes of a question, given only this memory."""
        secrets = prompt.Secrets()
        hidden, question = secrets.hide(memory, question)
        user = f"{prompt.request(hidden, ())}\n\nQuestion: {question}"
        return secrets.reveal(self.endpoint.chat(prompt.ANSWERING, user, ANSWER_TOKENS))


def _take(waiting: deque[_Entry], tokens: int) -> list[_Entry]:
    batch = [waiting.popleft()]
    tokens -= batch[0].tokens
    while waiting and (tokens := tokens - waiting[0].tokens) >= 0:
        batch.append(waiting.popleft())
    return batch


class _Exchange:
    """One request and its answer. Both name lines by their labels, M1 and L1."""

    def __init__(self, draft: Draft, batch: Sequence[_Entry], secrets: prompt.Secrets) -> None:
        self._draft, self._secrets, self._outline = draft, secrets, outside(draft.text)
        self._blocks = {f"M{at + 1}": block for at, block in _blocks_by_line(self._outline).items()}
        self._sources: dict[str, Fact] = {}
        self._logs: list[tuple[str, str]] = []
        for _, group in groupby(batch, key=lambda entry: entry.log.path):
            entries = list(group)
            (log, _, lines), shown = entries[0], []
            blocks = _blocks_by_line(log.outline)
            for at in lines_with_context(entry.fact.block for entry in entries):
                if at in blocks:
                    label = f"L{len(self._sources) + 1}"
                    self._sources[label] = Fact(log.path, blocks[at], blocks[at].text)
                    shown.append(f"{label}| {lines[at][:LONGEST_LINE]}")
            self._logs.append((log.date, "\n".join(shown)))

    def request(self, room: int | None) -> str:
        (lines,) = self._secrets.hide_lines(self._outline.lines)
        memory = "\n".join(f"M{at}| {line}" for at, line in enumerate(lines, 1) if line.strip())
        last = "Answer with the JSON object only."
        if room:
            free = max(room - length_of(self._draft.text), 0)
            last = f"The file has room for {free:,} more characters; what does not fit goes to an archive. {last}"
        return f"{prompt.request(memory, self._logs)}\n\n{last}"

    def result(self, reply: str) -> Draft:
        changes, claims, taken = [], dict(self._draft.claims), set[Block]()
        for fields in _items_in(reply):
            is_addition, text = fields.get("op", "add") == "add", self._one_line(fields.get("text"))
            named = (self._blocks.get(label) for label in _labels(fields.get("lines")) if not is_addition)
            old = [
                block for block in dict.fromkeys(named) if block and block.kind in ENTRY_KINDS and block not in taken
            ]
            text = "" if fields.get("op") == "archive" else text
            # Headings are the owner's, so a new title for one is passed over.
            if HEADING.match(text) or not (text or (old and fields.get("op") == "archive")):
                continue
            title = self._one_line(fields.get("under")).lstrip("# ")
            under = self._blocks.get(title, "") if re.fullmatch(r"M\d+", title) else title
            changes.append(Change(text, old, under))
            taken.update(old)
            cited = [self._sources[label] for label in _labels(fields.get("sources")) if label in self._sources]
            # A line that an earlier batch wrote hands on its sources.
            cited += [fact for block in old if block.text in claims for fact in claims[block.text].sources]
            facts = tuple(Fact("", block, block.text) for block in old)
            claim = Item("add" if text else "archive", text, facts, "", tuple(cited), self._one_line(fields.get("why")))
            claims |= dict.fromkeys([text] if text else [block.text for block in old], claim)
        return Draft(changed(self._draft.text, self._outline, changes), claims)

    def _one_line(self, value: object) -> str:
        text = " ".join(re.sub("[\0\ud800-\udfff]", "", value).split()) if isinstance(value, str) else ""
        return self._secrets.reveal(bullet[2] if (bullet := BULLET.match(text)) else text)


def _blocks_by_line(outline: Outline) -> dict[int, Block]:
    return {at: block for block in outline.blocks if block.text for at in range(block.start, block.end)}


def _labels(value: object) -> Iterator[str]:
    """Models also write one label for a list, and ranges."""
    for letter, first, last in re.findall(r"([ML])(\d{1,7})(?: ?[-–] ?[ML]?(\d{1,7}))?", str(value)):
        yield from (f"{letter}{number}" for number in range(int(first), int(last or first) + 1)[:100])


def _items_in(reply: str) -> list[dict[str, Any]]:
    """Chat or a code fence around the JSON does no harm."""
    if not (start := re.search(r'\{\s*"items"|\[\s*(?:\{\s*"|\]\s*(?:```)?\s*$)', reply)):
        raise ConsolidatorFailed(f"the model's reply is not a plan: {mask(reply.strip())[:80]!r}")
    try:
        value = json.JSONDecoder(strict=False).raw_decode(reply, start.start())[0]
    except (ValueError, RecursionError) as error:
        raise TooLong(f"the model's plan is cut off or malformed ({error})") from None
    items = value["items"] if isinstance(value, dict) else value
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise ConsolidatorFailed("the model's reply is not a list of plan items")
    return items

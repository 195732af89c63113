"""The guard: the loss detector, run on a draft before anything is written, and the repairs that it calls for."""

import time
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from contextguard.dream.durability import holds_credential
from contextguard.dream.logs import DailyLog
from contextguard.dream.promote import Knowledge, Replacement, promote
from contextguard.facts.credentials import mask
from contextguard.facts.details import details_of
from contextguard.facts.fact import Fact, parse, parse_facts
from contextguard.facts.markdown import Block
from contextguard.facts.terms import is_negated, is_number, terms_of, words_of
from contextguard.facts.text import contains, insert_lines, split_lines
from contextguard.facts.worth import is_passing
from contextguard.loss.change import Change
from contextguard.loss.corpus import Corpus
from contextguard.loss.graft import graft
from contextguard.loss.match import Judgement, judge
from contextguard.loss.verdicts import pins_of

DRAFT = "MEMORY.md"
ROUNDS = 3
# A rewording stands if it has this share of the fact's terms, and all of its details.
CLOSE_ENOUGH = 0.7


class Repairs(NamedTuple):
    """What the guard did to a draft. Credentials are masked."""

    # Facts of the memory that the draft dropped or garbled.
    put_back: tuple[str, ...] = ()
    # Durable log facts that the draft left out.
    added: tuple[str, ...] = ()
    # Lines of the draft that were taken out, each with the reason.
    taken_out: tuple[tuple[str, str], ...] = ()


class Guarded(NamedTuple):
    text: str
    repairs: Repairs
    # Facts of the memory that gave way to a newer value or another wording.
    replaced: list[Replacement]
    # By the text of each new block of the memory: the log entries behind it.
    sources: dict[str, list[tuple[DailyLog, Block]]]
    # Those of the new blocks that also carry the owner's own text.
    owned: set[str]


class _Inputs:
    """Everything that a draft may draw on."""

    def __init__(self, memory: str, logs: Sequence[DailyLog]) -> None:
        self.vocabulary = terms_of("\n".join([memory, *(log.content for log in logs)]))
        self._dates = terms_of(" ".join([time.strftime("%Y-%m-%d"), *(log.date for log in logs)]))
        self._around: defaultdict[str, list[frozenset[str]]] = defaultdict(list)
        self._entries: defaultdict[str, list[tuple[frozenset[str], DailyLog, Block]]] = defaultdict(list)
        for fact in parse_facts(DRAFT, memory):
            self._index(terms_of(" ".join([fact.block.text, *fact.context])))
        for log in logs:
            for block in log.entries:
                self._index(terms_of(" ".join(each.text for each in (block, *block.ancestors()))))
                for term in (terms := terms_of(block.text)):
                    self._entries[term].append((terms, log, block))

    def _index(self, terms: frozenset[str]) -> None:
        for term in filter(is_number, terms):
            self._around[term].append(terms)

    def invention_in(self, fact: Fact) -> str | None:
        """A detail of a new fact that no input has, or a number that none has on that subject."""
        if holds_credential(fact.text):
            return "it holds a credential"
        words = words_of(fact.terms)
        for detail in details_of(fact.text):
            if detail.kind == "date" and detail.terms <= self._dates:
                continue
            if detail.kind == "name" and (
                fact.block.kind == "heading" or detail.terms <= fact.label or detail.text.isupper()
            ):
                continue
            is_borrowed = bool(words) and any(
                all(words.isdisjoint(terms) for terms in self._around[number])
                for number in filter(is_number, detail.terms)
            )
            if not detail.terms <= self.vocabulary or (is_borrowed and fact.block.kind != "heading"):
                return f"no input has the {detail.kind} {detail.text}"
        return None

    def entries_in(self, terms: frozenset[str]) -> list[tuple[DailyLog, Block]]:
        """The log entries that a line of the draft restates."""
        found = {
            block: (len(own & terms) / min(len(own), len(terms)), log)
            for term in sorted(terms)
            if len(self._entries[term]) <= 50
            for own, log, block in self._entries[term]
            if len(own & terms) >= min(2, len(own))
        }
        best = max((share for share, _ in found.values()), default=0)
        return [(log, block) for block, (share, log) in found.items() if share >= max(0.5, best - 0.1)]

    def back(self, old: Fact, new: frozenset[str], *, is_reversed: bool) -> bool:
        """Whether a log entry on the old fact's subject has the new value."""
        come = new - old.terms
        rarest = min(
            come or new, key=lambda term: (not self._entries[term], len(self._entries[term]), term), default=""
        )
        return any(
            frozenset(filter(is_number, come)) <= terms
            and 2 * len(come & terms) >= len(come)
            and not words_of(old.terms).isdisjoint(terms)
            and (bool(come) or (is_reversed and is_negated(block.text) != is_negated(old.text)))
            for terms, _, block in self._entries[rarest]
        )


def guard_draft(memory: str, draft: str, logs: Sequence[DailyLog], knowledge: Knowledge) -> Guarded:
    """Takes out what no input has, puts back what the draft dropped, and adds the durable log facts it left out."""
    inputs = _Inputs(memory, logs)
    taken_out: dict[Block, str] = {}
    for fact in Change({DRAFT: memory}, {DRAFT: draft}).fresh:
        if fact.block.text not in memory and (reason := inputs.invention_in(fact)):
            taken_out[fact.block] = reason
    report = [(mask(block.text), reason) for block, reason in taken_out.items()]
    draft = _without(draft, taken_out)
    # A garbled line may also hold a fact that was fine, so taking it out calls for another look.
    for attempt in range(ROUNDS + 1):
        review = _Review(memory, draft, inputs, knowledge)
        if not review.garbled or attempt == ROUNDS:
            break
        report += [(mask(block.text), reason) for block, reason in review.garbled.items()]
        draft = _without(draft, review.garbled)
    if review.dropped:
        draft = graft(parse(DRAFT, memory)[0], review.dropped, draft.encode()).decode()
    draft = _with_markers(memory, draft)
    promotion = promote(draft, logs, knowledge)
    sources = {
        fact.block.text: found
        for fact in review.fresh
        if fact.block.kind != "heading" and (found := inputs.entries_in(terms_of(fact.block.text)))
    }
    sources |= {text: [(log, block)] for text, log, block in promotion.promoted}
    repairs = Repairs(
        tuple(mask(fact.text) for fact in review.dropped),
        tuple(text for text, _, _ in promotion.promoted),
        tuple(report),
    )
    replaced = [*review.replaced, *(each for each in promotion.replaced if each.old in memory)]
    return Guarded(promotion.text, repairs, replaced, sources, review.owned | {each.new for each in replaced})


def dropped_by(memory: str, draft: str, replaced: Collection[Replacement]) -> list[Fact]:
    """The guard for the built-in consolidator, which only ever removes the lines that it says it replaced."""
    named = {each.old for each in replaced}
    return [fact for fact in Change({DRAFT: memory}, {DRAFT: draft}).removed if fact.block.text not in named]


class _Review:
    """Sorts the facts that a draft no longer has word for word. It is stricter than `detect-loss`: doubt puts back."""

    def __init__(self, memory: str, draft: str, inputs: _Inputs, knowledge: Knowledge) -> None:
        self.dropped: list[Fact] = []
        self.replaced: list[Replacement] = []
        self.garbled: dict[Block, str] = {}
        self.owned: set[str] = set()
        change, corpus = Change({DRAFT: memory}, {DRAFT: draft}), Corpus()
        self.fresh = change.fresh
        corpus.set_file(DRAFT, draft)
        for number, archive in enumerate(knowledge.archives if change.removed else ()):
            corpus.set_file(f"archive-{number}", archive)
        self._blocks = {
            line: block for block in parse(DRAFT, draft)[0].blocks for line in range(block.start, block.end)
        }
        self._fresh_blocks = {fact.block for fact in change.fresh}
        for judgement in judge(change, corpus):
            self._sort(judgement, inputs, is_pinned=bool(pins_of(judgement.fact, knowledge.protected)))

    def _sort(self, judgement: Judgement, inputs: _Inputs, *, is_pinned: bool) -> None:
        fact, now = judgement.fact, judgement.now
        block = self._blocks.get(now[1] - 1) if now and now[0] == DRAFT else None
        text = block.text if block else now[2] if now else ""
        own = terms_of(text)
        there = own.union(*(terms_of(above.text) for above in (block.ancestors() if block else ())))
        is_reversed = is_negated(fact.text) != is_negated(text) and len(own) <= len(fact.terms) + 2
        is_intact = judgement.fate != "lost" and not is_reversed and is_negated(fact.text) <= is_negated(text)
        if is_intact and fact.terms <= there and (block or not is_pinned):
            self.owned.add(text)
        elif not is_pinned and now and self._may_give_way(judgement, inputs, own, there, is_intact, is_reversed):
            self.owned.add(text)
            self.replaced += [] if is_passing(fact) else [Replacement(fact.text, text)]
        else:
            self.dropped.append(fact)
            if (
                block in self._fresh_blocks
                and block
                and block.kind != "heading"
                and 2 * len(own & fact.terms) >= min(len(own), len(fact.terms))
            ):
                self.garbled[block] = f"it changes {mask(fact.text)[:80]!r}, and no log says so"

    @staticmethod
    def _may_give_way(
        judgement: Judgement,
        inputs: _Inputs,
        own: frozenset[str],
        there: frozenset[str],
        is_intact: bool,
        is_reversed: bool,
    ) -> bool:
        fact = judgement.fact
        if judgement.fate == "updated":
            return is_passing(fact) or inputs.back(fact, own, is_reversed=is_reversed)
        has_details = all(detail.terms <= there for detail in details_of(fact.text))
        return is_intact and has_details and len(fact.terms & there) >= CLOSE_ENOUGH * len(fact.terms)


def _without(draft: str, blocks: Collection[Block]) -> str:
    lines = (line for block in blocks for line in range(block.start, block.end))
    return insert_lines(draft.encode(), {}, lines).decode() if blocks else draft


def _with_markers(memory: str, draft: str) -> str:
    """Models drop comments, but a host knows its own entries by the marker right above each."""
    outline, lines = parse(DRAFT, memory)[0], split_lines(draft)
    insertions = {}
    for marker, entry in _marked_entries(outline.blocks):
        wanted = outline.lines[marker.start : marker.end]
        if wanted[0] not in lines:
            place = next((at for at, line in enumerate(lines) if contains(line, entry.text)), None)
            insertions.update({} if place is None else {place: wanted})
    return insert_lines(draft.encode(), insertions).decode()


def _marked_entries(blocks: Sequence[Block]) -> Iterator[tuple[Block, Block]]:
    for marker, entry in pairwise(blocks):
        if marker.kind == "marker" and marker.end == entry.start and entry.text:
            yield marker, entry

"""The guard: the loss detector, run on a draft before anything is written, and the repairs that it calls for."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from contextguard.dream import cues
from contextguard.dream.candidates import LONGEST
from contextguard.dream.claims import FILLER, LIGHT, claim_of, content_of, split_label
from contextguard.dream.durability import cues_in
from contextguard.dream.grounding import Inputs
from contextguard.dream.known import NEWNESS, Statement, size
from contextguard.dream.logs import DailyLog
from contextguard.dream.promote import Knowledge, Origin, Replacement, promote
from contextguard.dream.sense import changes_sides, has_same_order, has_same_signs
from contextguard.dream.setting import needs_its_heading, topic_of
from contextguard.dream.tidy import with_markers, with_own_title, without, without_empty_sections, without_stubs
from contextguard.dream.updates import RELATIONS
from contextguard.facts.details import details_of
from contextguard.facts.fact import Fact, clauses, parse
from contextguard.facts.markdown import Block
from contextguard.facts.terms import is_negated, terms_of
from contextguard.facts.text import contains, fold, key_of, split_lines
from contextguard.facts.worth import is_passing
from contextguard.loss.change import Change
from contextguard.loss.corpus import Corpus
from contextguard.loss.graft import graft
from contextguard.loss.match import Judgement, judge
from contextguard.loss.verdicts import pins_of

DRAFT = "MEMORY.md"
ROUNDS = 3
NAMELESS = {"marker": "a host's marker", "fence": "a code block"}
# A shortening stands if it has this share of the fact's terms, and all of its details.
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
    # By the text of each new block of the memory.
    sources: dict[str, Origin]
    # Those of the new blocks that also carry the owner's own text.
    owned: set[str]


def guard_draft(memory: str, draft: str, logs: Sequence[DailyLog], knowledge: Knowledge) -> Guarded:
    """Takes out what no input has, puts back what the draft dropped, and adds the durable log facts it left out."""
    inputs = Inputs(memory, logs)
    draft = with_own_title(memory, draft)
    taken_out = _inventions(memory, draft, inputs)
    draft = without(draft, taken_out)
    # A garbled line may also hold a fact that was fine, so taking it out calls for another look.
    for attempt in range(ROUNDS + 1):
        review = _Review(memory, draft, inputs, knowledge)
        if not review.garbled or attempt == ROUNDS:
            break
        taken_out |= review.garbled
        draft = without(draft, _with_emptied_fences(review.garbled))
    if review.dropped:
        draft = graft(parse(DRAFT, memory)[0], review.dropped, draft.encode()).decode()
    draft = without_empty_sections(memory, with_markers(memory, draft))
    origins = {fact.block: inputs.origin_of(fact.block.text) for fact in review.fresh if fact.block.kind != "heading"}
    covered = {entry for line in origins for entry in inputs.covered_by(line)}
    left_out = [replace(log, entries=tuple(each for each in log.entries if each not in covered)) for log in logs]
    promotion = promote(draft, left_out, knowledge)
    gone = {each.old for each in promotion.replaced}
    only_drafted = {line.text for line in origins} - review.owned
    text, trimmed = without_stubs(promotion.text, only_drafted, promotion.promoted)
    sources = {trimmed.get(line.text, line.text): origin for line, origin in origins.items() if line.text not in gone}
    sources = {line: origin for line, origin in sources.items() if origin} | promotion.promoted
    repairs = Repairs(
        tuple(inputs.masked(fact.text) for fact in review.dropped if fact.block.text not in gone),
        tuple(promotion.promoted),
        tuple((inputs.masked(block.text or NAMELESS[block.kind]), reason) for block, reason in taken_out.items()),
    )
    replaced = [*review.replaced, *(each for each in promotion.replaced if each.old not in only_drafted)]
    return Guarded(text, repairs, replaced, sources, review.owned | {each.new for each in replaced})


def _with_emptied_fences(blocks: Collection[Block]) -> set[Block]:
    fences = {block.parent for block in blocks if block.parent and block.parent.kind == "fence"}
    return {*blocks, *(fence for fence in fences if all(line in blocks for line in fence.children))}


def dropped_by(memory: str, draft: str, replaced: Collection[Replacement]) -> list[Fact]:
    """The guard for the built-in consolidator, which only ever removes the lines that it says it replaced."""
    named = {each.old for each in replaced}
    return [fact for fact in Change({DRAFT: memory}, {DRAFT: draft}).removed if fact.block.text not in named]


def _inventions(memory: str, draft: str, inputs: Inputs) -> dict[Block, str]:
    outline, own = parse(DRAFT, draft)[0], {line.strip() for line in split_lines(memory)}
    keys = {key_of(block.text) for block in outline.blocks}
    found = {
        block: "the memory has no such marker"
        for block in outline.blocks
        if block.kind == "marker" and not own.issuperset(map(str.strip, outline.lines[block.start : block.end]))
    }
    for fact in Change({DRAFT: memory}, {DRAFT: draft}).fresh:
        if outline.lines[fact.block.start].strip() not in own or fact.block.end - fact.block.start > 1:
            found |= {fact.block: reason} if (reason := inputs.invention_in(fact, keys)) else {}
    for fence in (block for block in outline.blocks if block.kind == "fence"):
        # Half a program is no use. Lines of the memory that go with it are put back.
        if reasons := [found.pop(line) for line in fence.children if line in found]:
            found[fence] = reasons[0]
    return found


class _Review:
    """Sorts the facts that a draft no longer has word for word. It is stricter than `detect-loss`: doubt puts back."""

    def __init__(self, memory: str, draft: str, inputs: Inputs, knowledge: Knowledge) -> None:
        self.dropped: list[Fact] = []
        self.replaced: list[Replacement] = []
        self.garbled: dict[Block, str] = {}
        self.owned: set[str] = set()
        self._inputs, self._knowledge = inputs, knowledge
        change, corpus = Change({DRAFT: memory}, {DRAFT: draft}), Corpus()
        self.fresh = change.fresh
        corpus.set_file(DRAFT, draft)
        for number, archive in enumerate(knowledge.archives if change.removed else ()):
            corpus.set_file(f"archive-{number}", archive)
        self._blocks = {
            line: block for block in parse(DRAFT, draft)[0].blocks for line in range(block.start, block.end)
        }
        self._fresh_blocks = {fact.block for fact in change.fresh}
        judgements = judge(change, corpus)
        # A line that merges several facts may have the words of each.
        self._merged: defaultdict[object, frozenset[str]] = defaultdict(frozenset)
        for each in judgements:
            self._merged[each.now] |= each.fact.terms | each.fact.subject
        for judgement in judgements:
            self._sort(judgement)
        for old, new in change.moved:
            if _is_out_of_place(old, new.block):
                self._reject(old, new.block)
        self._reject_look_alikes(change)
        self._reject_leftovers()

    def _reject(self, fact: Fact, block: Block) -> None:
        self.dropped.append(fact)
        self._take_out(block, fact.text)

    def _take_out(self, block: Block, original: str) -> None:
        self.garbled[block] = f"it changes {self._inputs.masked(original)[:80]!r}, and no log says so"

    def _reject_leftovers(self) -> None:
        """A variant of a memory line that neither stands for it nor comes from a log would contradict it."""
        for fact in self.fresh:
            block = fact.block
            is_free = block.kind != "heading" and not block.children and block.text not in self.owned
            if is_free and block not in self.garbled and (original := self._inputs.original_of(fact)):
                self._take_out(block, original.text)

    def _reject_look_alikes(self, change: Change) -> None:
        """Struck out, in a comment or with another sign, a fact has the same words and is gone all the same."""
        standing = {fact.key: fact for fact in change.old_facts[DRAFT] if not _is_crossed_out(fact.text)}
        own, kept = ({fact.text for fact in facts[DRAFT]} for facts in (change.old_facts, change.new_facts))
        for fact in change.new_facts[DRAFT]:
            if fact.text not in own and (old := standing.get(fact.key)):
                is_recoded = _is_code(old, fact.block) and old.text.split() != fact.text.split()
                if _is_crossed_out(fact.text) or is_recoded or not has_same_signs(old.text, fact.text):
                    self._take_out(fact.block, old.text)
                    self.dropped += [old] * (old.text not in kept)

    def _sort(self, judgement: Judgement) -> None:
        fact, now = judgement.fact, judgement.now
        block = self._blocks.get(now[1] - 1) if now and now[0] == DRAFT else None
        text = block.text if block else now[2] if now else ""
        is_pinned = bool(pins_of(fact, self._knowledge.protected))
        if block and fact.text.startswith("[ ]") and "[ ]" not in text and not self._inputs.is_ticked(fact):
            self._give_up(fact, block)
        elif contains(text, fact.text) and _keeps_its_sense(fact, text, block) and (block or not is_pinned):
            self.owned.add(text)
        elif now and (
            self._is_reworded(judgement, text, block, is_pinned) or (not is_pinned and self._is_updated(fact, text))
        ):
            self.owned.add(text)
            self.replaced += [] if is_passing(fact) else [Replacement(fact.text, text)]
        elif not is_pinned and (successor := self._successor_of(fact)):
            self.owned.add(successor.text)
            self.replaced.append(Replacement(fact.text, successor.text))
        else:
            self._give_up(fact, block)

    def _successor_of(self, fact: Fact) -> Block | None:
        """The line of the draft that says what the fact says once the logs' last announced change is made to it."""
        revisions = self._inputs.revisions_of(fact)
        if not revisions:
            return None
        log, _, text = max(revisions, key=lambda each: (each[0].path, each[1].start))
        if self._knowledge.predates(log, fact.text):
            return None
        revised = Fact(DRAFT, fact.block, text)
        wanted = content_of(FILLER.sub(" ", " ".join(split_label(text)))) - LIGHT - NEWNESS
        for block in (each.block for each in self.fresh if wanted and wanted <= each.terms):
            part = next((each for each in block.text.split(";") if wanted <= terms_of(each)), block.text)
            if _keeps_its_sense(revised, part, block) and has_same_order(text, part):
                return block
        return None

    def _give_up(self, fact: Fact, block: Block | None) -> None:
        if block and block in self._fresh_blocks and block.kind != "heading" and _resembles(fact, block.text):
            self._reject(fact, block)
        else:
            self.dropped.append(fact)

    def _is_reworded(self, judgement: Judgement, text: str, block: Block | None, is_pinned: bool) -> bool:
        fact = judgement.fact
        there = terms_of(text).union(*(terms_of(above.text) for above in (block.ancestors() if block else ())))
        if judgement.fate == "lost" or not block or is_pinned or not _keeps_its_sense(fact, text, block):
            return False
        missing, added = content_of(fact.text) - there - LIGHT, content_of(text) - self._merged[judgement.now] - LIGHT
        # With one word for another, "before" can become "after". So a rewording may drop words or add some, not both.
        is_close = len(fact.terms & there) >= CLOSE_ENOUGH * len(fact.terms) and not added and not missing & RELATIONS
        has_details = all(detail.terms <= there for detail in details_of(fact.text))
        return has_details and (not missing or is_close) and has_same_order(fact.text, text)

    def _is_updated(self, fact: Fact, text: str) -> bool:
        if is_passing(fact):
            return _resembles(fact, text)
        log = (
            self._inputs.update_of(fact, text)
            if len(text) <= LONGEST and _changes_only_a_value(fact.text, text) and not changes_sides(fact.text, text)
            else None
        )
        return log is not None and not self._knowledge.predates(log, fact.text)


def _resembles(fact: Fact, text: str) -> bool:
    own = terms_of(text)
    return 2 * len(own & fact.terms) >= min(len(own), len(fact.terms))


def _changes_only_a_value(old: str, new: str) -> bool:
    """An update is no excuse for dropping whatever else the line said."""
    before, after = claim_of("all", old), claim_of("all", new)
    gone = {kind: terms - after.values.get(kind, frozenset()) for kind, terms in before.values.items()}
    come = {kind for kind, terms in after.values.items() if terms - before.values.get(kind, frozenset())}
    gone["name"] = gone.get("name", frozenset()) - terms_of(new)
    is_each_replaced = all(kind in come for kind, terms in gone.items() if terms)
    unsaid = before.words - terms_of(new)
    is_each_replaced &= before.count_lacking_in(after) <= max(after.count_lacking_in(before), 1)
    return (
        is_each_replaced and size(unsaid) <= 1 + (not any(gone.values())) and len(clauses(new)) >= len(clauses(old)) - 1
    )


def _is_code(fact: Fact, block: Block | None) -> bool:
    """In a command, every character counts."""
    return fact.block.kind == "code" and block is not None and block.kind == "code"


def _is_crossed_out(text: str) -> bool:
    return text.startswith(("~~", "<!--"))


def _keeps_its_sense(fact: Fact, text: str, block: Block | None) -> bool:
    is_merged = len(terms_of(text)) > len(fact.terms) + 2
    if is_negated(fact.text) != is_negated(text) and (is_negated(fact.text) or not is_merged):
        return False
    is_hidden = _is_crossed_out(text) and not _is_crossed_out(fact.text)
    is_doubted = cues.DOUBT in cues_in(text) and cues.DOUBT not in cues_in(fact.text)
    is_altered = not has_same_signs(fact.text, text) or (_is_code(fact, block) and fact.text.split() != text.split())
    return not (is_hidden or is_doubted or is_altered or (block and _is_out_of_place(fact, block)))


def _is_out_of_place(fact: Fact, block: Block) -> bool:
    """`Port: 8421` says something else under another heading, and so does any line under "Obsolete"."""
    old, above = Statement(fact.text, topic_of(fact.block), fact.block), [each.text for each in block.ancestors()]
    if "heading" in (fact.block.kind, block.kind):
        return fact.block.kind != "heading"
    if _is_contrary(fact.context) != _is_contrary(above):
        return True
    return needs_its_heading(old) and not old.topic <= terms_of(" ".join([*above, block.text]))


def _is_contrary(headings: Sequence[str]) -> bool:
    return any(len(text) <= 60 and cues.CONTRARY_HEADING.is_in(fold(text)) for text in headings[-1:])

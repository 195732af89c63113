"""The guard: it takes out what no input has, and puts back the lasting facts that a draft dropped. It writes nothing."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from contextguard.compare import Fate, fates
from contextguard.dream.edits import Change, changed, excerpt, spliced, title_above, without
from contextguard.dream.grounding import SOURCED, Inputs
from contextguard.dream.items import Draft, Item, Repairs
from contextguard.dream.logs import DailyLog
from contextguard.dream.refusal import reason_to_refuse, unwrap
from contextguard.dream.section import outside, section_of, with_section
from contextguard.dream.select import Reader, whole_text
from contextguard.errors import ConsolidatorFailed
from contextguard.facts.credentials import mask
from contextguard.facts.fact import Fact, parse
from contextguard.facts.markdown import Block, Outline
from contextguard.facts.terms import words_of
from contextguard.facts.text import contains, newline_of, split_lines
from contextguard.facts.worth import is_lasting, is_structure
from contextguard.loss.graft import graft

# Taking out a garbled line may leave another fact without its place, which calls for another look.
ROUNDS = 3


class Guarded(NamedTuple):
    text: str
    items: tuple[Item, ...]
    repairs: Repairs
    # Archivings of lasting facts that the draft's writer asked for. Only the owner can grant them.
    proposals: tuple[Item, ...] = ()


def guard(
    memory: str,
    draft: Draft,
    logs: Sequence[DailyLog],
    protected: Collection[str] = (),
    must_keep: Callable[[Fact], bool] | None = None,
) -> Guarded:
    """`protected` texts never leave the memory. Raises ConsolidatorFailed for a draft that is beyond repair."""
    text = _whole(memory, draft.text, logs) if draft.is_whole else draft.text
    review = _Review(memory, draft, Inputs(memory, logs), protected)
    text = review.repaired(text)
    left_out = list(_left_out(text, logs, must_keep)) if must_keep else []
    added = {" ".join(whole_text(entry.block).split()): entry for entry in left_out}
    text = changed(text, outside(text), map(Change, added))
    review.claims |= {line: Item("add", line, (), "", (entry,), "it has to be kept") for line, entry in added.items()}
    repairs = Repairs(
        tuple(review.masked(fact.text) for fact in review.put_back),
        tuple(map(review.masked, added)),
        tuple((review.masked(line), review.masked(reason)) for line, reason in review.taken_out),
    )
    return Guarded(text, tuple(review.items(text)), repairs, tuple(review.proposals()))


def _whole(memory: str, draft: str, logs: Sequence[DailyLog]) -> str:
    """A rewritten file without its wrapping, in the memory's line ends, and with the dream's own section as it was."""
    draft = unwrap(draft, memory)
    if reason := reason_to_refuse(draft, memory, [log.content for log in logs]):
        raise ConsolidatorFailed(reason)
    if draft == memory:
        return draft
    section, lines = section_of(memory), split_lines(draft)
    if section.span and section_of(draft)[1:] != section[1:]:
        own = set(section.lines()) - {""}
        lines = split_lines(with_section("\n".join(line for line in lines if line.rstrip() not in own), section))
    return "".join(line + newline_of(memory) for line in lines)


def _left_out(text: str, logs: Sequence[DailyLog], must_keep: Callable[[Fact], bool]) -> Iterator[Fact]:
    for log in logs:
        wanted = [entry for entry in log.entries if must_keep(entry) and not contains(text, entry.text)]
        if wanted:
            found = fates({log.path: excerpt(log.outline, (entry.block for entry in wanted))}, {"": text})
            missing, reader = {fate.fact.block.text for fate in found if not fate.relation.is_kept}, Reader(log)
            yield from (
                entry for entry in wanted if (entry.text in missing or "=" in entry.text) and reader.is_safe(entry)
            )


def _new_in(outline: Outline, old: Outline) -> list[Block]:
    """The blocks that the other version lacks. Of several with one text, those under another heading."""
    left = Counter((block.kind, block.text) for block in old.blocks)
    places = {(title_above(block), block.text) for block in old.blocks}
    new = []
    for block in sorted(outline.blocks, key=lambda block: (title_above(block), block.text) not in places):
        left[block.kind, block.text] -= 1
        if block.text and left[block.kind, block.text] < 0:
            new.append(block)
    return sorted(new, key=lambda block: block.start)


def _fact(block: Block) -> Fact:
    return Fact("", block, block.text)


class _Review:
    def __init__(self, memory: str, draft: Draft, inputs: Inputs, protected: Collection[str]) -> None:
        self.memory, self.outline, self.inputs, self.protected = memory, parse("", memory)[0], inputs, protected
        self.claims = dict(draft.claims)
        self.taken_out: list[tuple[str, str]] = []
        self.put_back: list[Fact] = []
        # For each block of the memory that gave way: the text of its successor, and how the two relate.
        self._successors: dict[Block, tuple[str, str]] = {}

    def masked(self, text: str) -> str:
        return mask(text, self.inputs.secrets)

    def repaired(self, text: str) -> str:
        text = self._without(text, self._inventions(parse("", text)[0]))
        for rounds_left in reversed(range(ROUNDS)):
            garbled = self._judge(fates({"": self.memory}, {"": text}), is_last=not rounds_left)
            if not garbled:
                break
            text = self._without(text, garbled)
        if self.put_back:
            text = graft(self.outline, self.put_back, text.encode()).decode()
        return self._with_markers(text)

    def _without(self, text: str, reasons: dict[Block, str]) -> str:
        outline = parse("", text)[0]
        blocks = {block.start: block for block in outline.blocks}
        self.taken_out += [(block.text or outline.lines[block.start], why) for block, why in reasons.items()]
        return without(
            text, outline, (blocks[each.start] for each in reasons), {each.text for each in self.outline.blocks}
        )

    def _cited(self, block: Block) -> tuple[Fact, ...]:
        return self.claims[block.text].sources if block.text in self.claims else ()

    def _inventions(self, draft: Outline) -> dict[Block, str]:
        own = {line.strip() for line in self.outline.lines}
        markers = (block for block in draft.blocks if block.kind == "marker")
        found = {
            block: "the memory has no such marker"
            for block in markers
            if not own.issuperset(map(str.strip, draft.lines[block.start : block.end]))
        }
        for block in _new_in(draft, self.outline):
            # A heading goes with the last line under it.
            is_frame = block.kind in ("divider", "table") or (
                block.children and (block.kind == "heading" or is_structure(_fact(block)))
            )
            if not is_frame and (reason := self.inputs.objection(_fact(block), self._cited(block))):
                found[block] = reason
        return found

    def _judge(self, found: Iterable[Fate], *, is_last: bool) -> dict[Block, str]:
        """Settles what goes back and what gave way. Returns the lines that garble a fact of the memory."""
        self.put_back, self._successors, garbled = [], {}, {}
        for fate in found:
            fact, relation, now = fate.fact, fate.relation, fate.now if fate.is_fresh else None
            is_pinned = any(contains(fact.text, pin) for pin in self.protected)
            keeps_pins = not is_pinned or bool(
                fate.now and all(contains(fate.now.text, pin) for pin in self.protected if contains(fact.text, pin))
            )
            if keeps_pins and (relation.is_kept or (now and not is_pinned and self._is_update(fate, now))):
                if now:
                    self._successors.setdefault(fact.block, (now.block.text, relation.reason))
            elif now and not is_last and not self._says_more(fact, now):
                garbled[now.block] = f"no log bears out the change: {relation.reason}"
            elif is_pinned or is_lasting(fact):
                self.put_back.append(fact)
        return garbled

    def _news(self, old: Fact, now: Fact) -> tuple[frozenset[str], frozenset[str]]:
        """The terms that a line brings, and those of them that its log entries have."""
        come = now.terms - old.terms
        sources = self._cited(now.block) or self.inputs.sources_of(now, old.terms)
        return come, come & frozenset[str]().union(*(entry.terms | entry.above for entry in sources))

    def _is_update(self, fate: Fate, now: Fact) -> bool:
        if fate.relation.kind not in ("updated", "reversed") or fate.fact.text == now.text:
            return False
        come, logged = self._news(fate.fact, now)
        if not come:
            return bool(self._cited(now.block)) or self.inputs.has_entry_that_says(now)
        return come - words_of(come) <= logged and len(logged) >= SOURCED * len(come)

    def _says_more(self, old: Fact, now: Fact) -> bool:
        """Whether a line that does not keep an old fact still has something of its own from a log."""
        come, logged = self._news(old, now)
        return bool(come) and len(logged) >= SOURCED * len(come)

    def _with_markers(self, text: str) -> str:
        """A host's markers go back above the lines that they stood above."""
        lines = [line.strip() for line in split_lines(text)]
        place, old = {line: at for at, line in enumerate(lines)}, self.outline.lines
        insertions: defaultdict[int, list[str]] = defaultdict(list)
        for block in (block for block in self.outline.blocks if block.kind == "marker"):
            below = next((line.strip() for line in old[block.end :][:1]), "")
            if old[block.start].strip() not in place and (block.end - block.start > 1 or below in place):
                insertions[place[below] if below and below in place else len(lines)] += old[block.start : block.end]
        return spliced(text, insertions)

    def items(self, text: str) -> Iterator[Item]:
        """The difference between the memory and the repaired draft, as steps that can be taken or left."""
        draft, gone = Outline(text), defaultdict[str, list[Block]](list)
        new = [block for block in _new_in(draft, self.outline) if block.kind not in ("heading", "table", "divider")]
        texts = {block.text for block in new}
        for block in _new_in(self.outline, draft):
            successor = self._successors.get(block, ("",))[0]
            if block.kind not in ("heading", "table", "divider") or not (block.children or is_structure(_fact(block))):
                gone[successor if successor in texts else ""].append(block)
        for block in new:
            old, claim = tuple(map(_fact, gone.pop(block.text, ()))), self.claims.get(block.text)
            known = frozenset[str]().union(*(fact.terms for fact in old))
            sources = self._cited(block) or self.inputs.sources_of(_fact(block), known)
            reason = self._successors[old[0].block][1] if old else "new in the logs" if sources else "in other words"
            kind = "merge" if old[1:] else "update" if old else "add"
            yield Item(
                kind, block.text, old, title_above(block), sources, (claim and claim.reason) or reason, self.outline
            )
        yield from (self._archiving(block) for block in gone[""])

    def _archiving(self, block: Block) -> Item:
        claim = self.claims.get(block.text)
        reason = (claim and claim.reason) or "the draft dropped it, and it is passing or said elsewhere"
        return Item("archive", "", (_fact(block),), title_above(block), self._cited(block), reason, self.outline)

    def proposals(self) -> Iterator[Item]:
        for block in dict.fromkeys(fact.block for fact in self.put_back):
            is_asked = block.text in self.claims and self.claims[block.text].kind == "archive"
            if is_asked and not any(contains(block.text, pin) for pin in self.protected):
                yield self._archiving(block)

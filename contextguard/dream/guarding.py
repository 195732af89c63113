"""The guard: it takes out what no input has, and puts back the lasting facts that a draft dropped."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from contextguard.compare import Fate, fates
from contextguard.compare.sense import is_forbidden
from contextguard.compare.subjects import is_about_another
from contextguard.compare.support import is_condensed, rests_on, terms_in, values_beyond
from contextguard.compare.update import is_ticked
from contextguard.dream.edits import Change, Removal, changed, excerpt, family, find, in_place_of, spliced, title_above
from contextguard.dream.grounding import Inputs
from contextguard.dream.items import Draft, Item, Kind, Repairs, to_archive
from contextguard.dream.logs import DailyLog
from contextguard.dream.refusal import reason_to_refuse, unwrap
from contextguard.dream.section import outside, section_of, with_section, without_section
from contextguard.dream.select import Reader, listed, whole_text
from contextguard.errors import ConsolidatorFailed
from contextguard.facts.credentials import mask
from contextguard.facts.details import force_of
from contextguard.facts.fact import Fact, parse
from contextguard.facts.markdown import Block, Outline
from contextguard.facts.terms import is_negated, terms_of, words_of
from contextguard.facts.text import contains, newline_of, split_lines
from contextguard.facts.worth import is_lasting, is_structure
from contextguard.loss.graft import graft

UNTITLED = "Notes"


class Guarded(NamedTuple):
    text: str
    items: tuple[Item, ...]
    repairs: Repairs
    # Archivings that a model asked for. Only the owner can grant them.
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
    drafted = section_of(draft)
    # A line that is appended after the section would read as part of it.
    is_overtaken = section.span.stop == len(split_lines(memory)) and drafted.span.stop < len(lines)
    if section.span and (is_overtaken or drafted[1:] != section[1:]):
        own = set(section.lines()) - {""}
        rest = split_lines(without_section(draft)) if drafted[1:] == section[1:] else lines
        text = "\n".join(line for line in rest if line.rstrip() not in own)
        lines = split_lines(with_section(text.rstrip(), section))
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


def _is_recast(old: Fact, new: Fact) -> bool:
    """Whether a hedge or a heading such as `Obsolete` or `Never do` takes a fact back, though its words stand."""
    was, now = (listed("doubts", " ".join([*fact.context, fact.text])) for fact in (old, new))
    return now > was or (is_forbidden(new) > is_forbidden(old) and not is_negated(new.text))


class _Review:
    def __init__(self, memory: str, draft: Draft, inputs: Inputs, protected: Collection[str]) -> None:
        self.memory, self.outline, self.inputs, self.protected = memory, parse("", memory)[0], inputs, protected
        self._terms = terms_in(parse("", memory)[1])
        self._titles = {block.text for block in self.outline.blocks if block.children}
        self.claims = dict(draft.claims)
        self.taken_out: list[tuple[str, str]] = []
        self.put_back: list[Fact] = []
        # For each block of the memory that gave way: the text of its successor, and how the two relate.
        self._successors: dict[Block, tuple[str, str]] = {}

    def masked(self, text: str) -> str:
        return mask(text, self.inputs.secrets)

    def repaired(self, text: str) -> str:
        text = self._grounded(text)
        # Taking out a garbled line may leave another fact without its place, which calls for another look.
        while garbled := self._judge(text):
            text = self._without(text, garbled)
        if self.put_back:
            text = graft(self.outline, self.put_back, text.encode()).decode()
        return self._with_markers(text)

    def _without(self, text: str, reasons: dict[Block, str], shortened: Mapping[Block, str] = {}) -> str:
        outline = parse("", text)[0]
        blocks = {block.start: block for block in outline.blocks}
        self.taken_out += [(block.text or outline.lines[block.start], why) for block, why in reasons.items()]
        removal = Removal(outline, {each.text for each in self.outline.blocks})
        for block in reasons:
            removal.take(blocks[block.start])
        kept = {block: new for block, new in shortened.items() if block.start not in removal.lines}
        lines = {block.start: [in_place_of(outline, block, new)] for block, new in kept.items()}
        return spliced(text, lines, removal.lines.union(*(range(block.start, block.end) for block in kept)))

    def _cited(self, block: Block) -> tuple[Fact, ...]:
        return self.claims[block.text].sources if block.text in self.claims else ()

    def _grounded(self, text: str) -> str:
        """The draft without what no input has: a part of a line where the rest can stand, else the line."""
        draft, own = parse("", text)[0], {line.strip() for line in self.outline.lines}
        invented = {
            block: "the memory has no such marker"
            for block in draft.blocks
            if block.kind == "marker" and not own.issuperset(map(str.strip, draft.lines[block.start : block.end]))
        }
        texts, shortened = {block.text for block in draft.blocks}, {}
        for block in reversed(_new_in(draft, self.outline)):
            line, cited = _fact(block), self._cited(block)
            if block.kind in ("divider", "table", "fence") or not (objection := self.inputs.objection(line, cited)):
                continue
            rest = self.inputs.sourced_rest(line, cited)
            if any(not each.children and each not in invented for each in family(block)[1:]):
                # With nothing in its place, its lines would join the list or section above.
                title = rest or self._former_title(block)
                shortened[block] = f"{'#' * block.depth} {title}" if block.kind == "heading" else title
            elif rest and rest not in texts and not block.children:
                shortened[block] = rest
                self.claims |= {rest: claim._replace(text=rest)} if (claim := self.claims.get(block.text)) else {}
            else:
                invented[block] = objection.reason
                continue
            self.taken_out.insert(0, (block.text, objection.reason + "; the rest stays" * bool(rest)))
        return self._without(text, dict(reversed(invented.items())), shortened)

    def _former_title(self, heading: Block) -> str:
        olds = (find(self.outline, child.text) for child in heading.children)
        titles = (old.parent for old in olds if old and old.parent and old.parent.kind == heading.kind)
        untitled = UNTITLED if heading.kind == "heading" else f"{UNTITLED}:"
        return next((title.text for title in titles if title.depth == heading.depth), untitled)

    def _judge(self, text: str) -> dict[Block, str]:
        """Settles what goes back and what gave way. Returns the lines that only garble a fact of the memory."""
        self.put_back, self._successors, garbled = [], {}, {}
        new = {block.text: _fact(block) for block in _new_in(parse("", text)[0], self.outline) if not block.children}
        named = {
            fact.text: new[claim.text] for claim in self.claims.values() for fact in claim.old if claim.text in new
        }
        for fate in fates({"": self.memory}, {"": text}):
            fact, relation = fate.fact, fate.relation
            now = fate.now if fate.is_fresh else named.get(fact.block.text)
            pins = [pin for pin in self.protected if contains(fact.text, pin)]
            keeps_pins = all(fate.now and contains(fate.now.text, pin) for pin in pins)
            if keeps_pins and (self._is_kept(fate) or (now and not pins and self._is_update(fate, now, named))):
                if now:
                    self._successors.setdefault(fact.block, (now.block.text, relation.reason))
            elif now and now.block.kind != "heading" and not self._is_news(fact, now):
                change = "it means something else there" if relation.is_kept else relation.reason
                garbled[now.block] = f"no log bears out the change: {change}"
            elif pins or is_lasting(fact) or fact.block.text in self.claims:
                self.put_back.append(fact)
        for line in new.values():
            is_stub = line.terms and any(line.terms <= fact.terms for fact in self.put_back)
            if is_stub and not is_structure(line) and not self.inputs.has_entry_that_says(line):
                garbled[line.block] = "it is a part of a line that was put back"
        return garbled

    def _is_kept(self, fate: Fate) -> bool:
        """Stricter than an alert has to be, since the original costs nothing to keep."""
        old, now = fate.fact, fate.now
        if not (now and fate.is_fresh):
            return fate.relation.is_kept
        if fate.relation.kind == "updated":
            return is_condensed(old, now, self._terms)
        is_misplaced = is_about_another(old, now) and self._titles.issuperset(now.context[-1:] or [""])
        if not fate.relation.is_kept or is_misplaced or _is_recast(old, now):
            return False
        if is_ticked(old, now):
            return bool(self._sources(now, frozenset()))
        is_cut_short = old.key.startswith(now.key) and now.terms < old.terms
        return not (is_cut_short and force_of(old.text))

    def _sources(self, line: Fact, known: frozenset[str]) -> tuple[Fact, ...]:
        return self._cited(line.block) or self.inputs.sources_of(line, known)

    def _is_news(self, old: Fact, now: Fact) -> bool:
        """Whether a line has something that the old fact had not, and has it from a log."""
        if come := now.terms - old.terms:
            return not come.isdisjoint(terms_in(self._sources(now, old.terms)))
        return now.text != old.text and bool(self._cited(now.block) or self.inputs.has_entry_that_says(now))

    def _is_update(self, fate: Fate, now: Fact, named: Mapping[str, Fact]) -> bool:
        """Whether a log gives a fact another value. A model that names the line may reword it, unless it is a rule."""
        old, kind = fate.fact, fate.relation.kind
        is_named = old.block.text in named and bool(words_of(old.terms) & now.terms)
        if kind not in ("updated", "reversed") and not (
            is_named and kind == "unrelated" and force_of(old.text) != "rule"
        ):
            return False
        gone, come = (values_beyond(one, other) for one, other in ((old, now), (now, old)))
        before = now.key.partition(" ".join(old.key.split()[:2]))
        is_narrower = not is_named and before[1] and words_of(terms_of(before[0]) - old.above)
        sources = self._sources(now, old.terms)
        logged = old.terms | terms_in(sources)
        if come:
            is_logged = all(each.terms <= logged for each in come)
        elif force_of(old.text) == "rule":  # An event that shares a word or two changes no rule.
            is_logged = any(force_of(each.text) or old.terms & now.terms <= terms_in([each]) for each in sources)
        else:
            is_logged = now.terms <= old.terms or rests_on(now.terms - old.terms, logged)
        return (
            len(gone) <= max(len(come), kind == "reversed")
            and is_logged
            and not is_narrower
            and self._is_news(old, now)
        )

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
            sources = self._sources(_fact(block), known)
            reason = self._successors[old[0].block][1] if old else "new in the logs" if sources else "in other words"
            kind: Kind = "merge" if old[1:] else "update" if old else "add"
            yield Item(
                kind, block.text, old, title_above(block), sources, (claim and claim.reason) or reason, self.outline
            )
        yield from (self._archiving(block) for block in gone[""])

    def _archiving(self, block: Block) -> Item:
        claim = self.claims.get(block.text)
        reason = (claim and claim.reason) or "the draft does without it"
        return to_archive(self.outline, block, reason, self._cited(block))

    def proposals(self) -> Iterator[Item]:
        named = {fact.text for claim in self.claims.values() for fact in claim.old}
        for block in dict.fromkeys(fact.block for fact in self.put_back):
            if block.text in named and not any(contains(block.text, pin) for pin in self.protected):
                yield self._archiving(block)

"""The built-in consolidator: adds what is durable in the logs to a memory text, in the logs' own words."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from contextguard.dream import cues
from contextguard.dream.durability import (
    THRESHOLD,
    durability,
    holds_credential,
    routine_shapes,
    shape_of,
    without_time,
)
from contextguard.dream.known import Known, Statement, restates, size, supersedes
from contextguard.dream.logs import DailyLog
from contextguard.dream.sections import HOST_SECTION, Sections
from contextguard.facts.fact import CHECKBOX
from contextguard.facts.markdown import Block, Outline
from contextguard.facts.terms import terms_of, words_of
from contextguard.facts.text import contains, fold, insert_lines, key_of, split_lines

# An entry on a subject that memory already tracks needs less to count as durable.
KNOWN_SUBJECT_BONUS = 2.0
LONGEST_ENTRY = 1000


class Replacement(NamedTuple):
    old: str
    new: str


class Promotion(NamedTuple):
    text: str
    # Each new statement with the log entry that it came from.
    promoted: list[tuple[str, DailyLog, Block]]
    replaced: list[Replacement]


class Knowledge(NamedTuple):
    """What the promoter may consult besides the memory itself."""

    archives: Sequence[str] = ()
    # The latest logs that are already dreamed, to recognise routine readings.
    earlier_logs: Sequence[str] = ()
    protected: Collection[str] = ()
    entry_separator: str | None = None


def promote(memory: str, logs: Sequence[DailyLog], knowledge: Knowledge) -> Promotion:
    promoter = _Promoter(memory, knowledge)
    earlier = ([line.lstrip("-* ") for line in split_lines(text)] for text in knowledge.earlier_logs)
    routine = routine_shapes([*earlier, *([block.text for block in log.entries] for log in logs)])
    for log in logs:
        for block in log.entries:
            if len(block.text) <= LONGEST_ENTRY:
                promoter.consider(log, block, is_routine=bool(routine) and shape_of(block.text) in routine)
    return promoter.result()


def _topic_of(block: Block) -> str:
    """The nearest heading or parent bullet, if it names a subject and not just a time or a kind of note."""
    above = next((each for each in reversed(block.ancestors()) if each.kind != "table" and each.text), None)
    if not above or (above.kind == "heading" and above.depth == 1):
        return ""
    title = without_time(above.text + " ").strip("*_:： ")
    generic = (cues.LASTING_HEADING, cues.PASSING_HEADING, cues.GENERIC_LABEL)
    is_generic = any(cue.pattern.search(fold(title)) for cue in generic) or not words_of(terms_of(title))
    return "" if is_generic else title


def _wording(block: Block) -> str:
    if block.kind == "row":
        first, *rest = filter(None, map(str.strip, block.text.split("|"))) if key_of(block.text) else [""]
        return f"{first}: {', '.join(rest)}" if rest else first
    return without_time(block.text)


class _Promoter:
    def __init__(self, memory: str, knowledge: Knowledge) -> None:
        self.memory, self.knowledge = memory, knowledge
        self.outline = Outline(memory)
        self.sections = Sections(self.outline)
        self.known = Known()
        self.sources: dict[Statement, tuple[DailyLog, Block]] = {}
        # Statements that go right after, or in the place of, a block of the memory.
        self.beside: defaultdict[Block, list[Statement]] = defaultdict(list)
        self.lists: dict[Statement, list[Statement]] = {}
        self.removed: list[Block] = []
        self.replaced: list[Replacement] = []
        for archive in knowledge.archives:
            for line in split_lines(archive):
                if line and line[0] != "#":
                    self.known.add(Statement(line, terms_of(line), is_archived=True))
        for block in self.outline.blocks:
            if block.kind in ("bullet", "prose", "row", "code"):
                self._learn(block)

    def _learn(self, block: Block) -> None:
        topic = terms_of(_topic_of(block))
        # In a digest of many items, a key and a value that both occur need not belong together.
        if block.text.count(";") >= 2 or block.text.count("=") >= 2:
            for piece in re.split(r";|(?<=\d),? (?=\w+=)", block.text):
                self.known.add(Statement(piece, terms_of(piece), topic, is_archived=True))
        else:
            self.known.add(Statement(block.text, terms_of(CHECKBOX.sub("", block.text, 1)), topic, block))

    def consider(self, log: DailyLog, block: Block, *, is_routine: bool) -> None:
        score = durability(block) - 3 * is_routine
        is_ticked = block.text.lower().startswith("[x]")
        if (score <= THRESHOLD - KNOWN_SUBJECT_BONUS and not is_ticked) or holds_credential(block.text):
            return
        text, topic = _wording(block), _topic_of(block)
        entry = Statement(text, terms_of(CHECKBOX.sub("", text, 1)), terms_of(topic), log=log.path)
        similar = self.known.similar(entry)
        if any(
            not known.is_archived
            and known.terms == entry.terms
            and key_of(known.text) == key_of(text)
            and restates(entry, known)
            for known in similar
        ):
            return
        stale = self._stale_one(entry, similar, is_ticked=is_ticked)
        if not stale and (score <= THRESHOLD or not entry.terms or any(restates(entry, known) for known in similar)):
            return
        self.sources[entry] = log, block
        if stale:
            self._replace(stale, entry)
        else:
            section = self.sections.choose(entry)
            # "Port: 8421" means nothing without the heading that it had in the log.
            is_bare = size(words_of(entry.terms)) <= 2 and "=" not in text and not text.startswith("[")
            if (
                is_bare
                and topic
                and len(topic) <= 40
                and not holds_credential(topic)
                and entry.topic.isdisjoint(entry.terms | terms_of(section.title))
            ):
                entry = self._reworded(entry, f"{topic} – {text}")
            self.lists[entry] = section.added
            section.added.append(entry)
        self.known.add(entry)

    def _reworded(self, entry: Statement, text: str) -> Statement:
        new = Statement(text, terms_of(text), entry.topic, log=entry.log)
        self.sources[new] = self.sources.pop(entry)
        return new

    def _stale_one(self, entry: Statement, similar: Iterable[Statement], *, is_ticked: bool) -> Statement | None:
        if is_ticked:
            tasks = (old for old in similar if old.text.startswith("[ ]") and not old.is_archived)
            return next((old for old in tasks if old.terms == entry.terms), None)
        scored = [(score, old) for old in similar if (score := supersedes(entry, old))]
        about = entry.terms | entry.topic
        # `Budget: 400` under one project is not updated from a log section about another.
        if len(scored) > 1 or (entry.topic and entry.label and size(words_of(entry.terms)) <= 2):
            on_topic = [(score, old) for score, old in scored if not old.topic.isdisjoint(about)]
            ties = len(scored) > 1 and sorted(score for score, _ in scored)[-2] == max(score for score, _ in scored)
            is_ambiguous = ties or (
                len(scored) == 1 and bool(scored[0][1].topic) and self._names_other_topic(entry, scored[0][1])
            )
            scored = on_topic or ([] if is_ambiguous else scored)
        return max(scored, key=lambda pair: pair[0])[1] if scored else None

    def _names_other_topic(self, entry: Statement, old: Statement) -> bool:
        titles = (terms_of(section.title) for section in self.sections.all)
        return any(title != old.topic and not title.isdisjoint(entry.topic) for title in titles) or len(old.topic) > 1

    def _replace(self, old: Statement, entry: Statement) -> None:
        block = old.block
        texts = [old.text, *(above.text for above in (block.ancestors() if block else ()))]
        is_protected = any(contains(text, pin) for text in texts for pin in self.knowledge.protected)
        is_fixed = block is not None and bool(
            block.children or block.kind == "code" or any(map(HOST_SECTION.search, texts[1:]))
        )
        home = self.beside[block] if block else self.lists[old]
        if is_fixed:
            home = self.sections.choose(entry).added
        self.lists[entry] = home
        home.insert(home.index(old) + 1 if old in home else len(home), entry)
        if is_protected or is_fixed:
            return
        old.is_replaced = True
        if block:
            self.removed.append(block)
            self.replaced.append(Replacement(old.text, entry.text))
        else:
            home.remove(old)
            self.replaced = [each._replace(new=entry.text) if each.new == old.text else each for each in self.replaced]

    def result(self) -> Promotion:
        insertions: defaultdict[int, list[str]] = defaultdict(list)
        lines, separator = self.outline.lines, self.knowledge.entry_separator
        for block, entries in self.beside.items():
            if block.kind == "row" and block.parent and block.parent.kind == "table":
                for entry in entries:
                    row = _as_row(block, entry) if block in self.removed else None
                    insertions[block.end if row else block.parent.reach] += [row] if row else ["", f"- {entry.text}"]
            else:
                start = lines[block.start]
                prefix = re.match(r"\s*(?:(?:[-*+]|\d+[.)])\s+)?", start)
                insertions[block.end] += [(prefix[0] if prefix else "") + entry.text for entry in entries]
        end = len(lines)
        while end and not lines[end - 1].strip():
            end -= 1
        for section in sorted(self.sections.all, key=lambda section: section.position is None):
            if not section.added:
                continue
            bullets = [f"{section.marker} {entry.text}" for entry in section.added]
            if separator:
                new = [line for entry in section.added for line in (separator, entry.text)]
                insertions[end] += new[0 if end or insertions[end] else 1 :]
            elif section.position is None:
                gap = [""] if end or insertions[end] else []
                insertions[end] += [*gap, f"{'#' * self.sections.level} {section.title}", *bullets]
            else:
                insertions[section.position] += [""] * section.follows_other_text + bullets
        removals = (line for block in self.removed for line in range(block.start, block.end))
        text = insert_lines(self.memory.encode(), insertions, removals).decode()
        promoted = [(entry.text, *source) for entry, source in self.sources.items() if not entry.is_replaced]
        return Promotion(text, promoted, self.replaced)


def _as_row(old: Block, entry: Statement) -> str | None:
    """The entry as a row of a two-column table, if it starts with that row's name."""
    cells = [cell.strip() for cell in old.text.strip("|").split("|")]
    start = re.match(rf"(?i)\W*{re.escape(cells[0].strip('*'))}[*:= ]+(?:is |are )?", entry.text)
    if len(cells) != 2 or not start or "|" in entry.text:
        return None
    return f"| {cells[0]} | {entry.text[start.end() :]} |"

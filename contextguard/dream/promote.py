"""The built-in consolidator: adds what is durable in the logs to a memory text, in the logs' own words."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from contextguard.dream.candidates import LONGEST, Candidate, candidates
from contextguard.dream.durability import ASSIGNMENT, LABELLED, THRESHOLD, routine_lines
from contextguard.dream.inline import header_of, row_as_line
from contextguard.dream.known import Known, Statement, restates, size
from contextguard.dream.logs import DailyLog
from contextguard.dream.sections import HOST_SECTION, Section, Sections
from contextguard.dream.setting import is_occasion, is_one_thing, names_no_one, needs_its_heading, setting_of, topic_of
from contextguard.dream.updates import Update, rivals_of, update_by
from contextguard.facts.credentials import MASK, mask, secrets_by_place
from contextguard.facts.markdown import Block, Outline
from contextguard.facts.terms import terms_of, words_of
from contextguard.facts.text import contains, insert_lines, key_of, normal, split_lines

# An entry on a subject that memory already tracks needs less to count as durable.
KNOWN_SUBJECT_BONUS = 2.5
ROUTINE_HANDICAP = 3
# Archived lines before these are only recognised word for word, so that a night's dream does not slow with the years.
NEWEST_ARCHIVED = 500


class Replacement(NamedTuple):
    old: str
    new: str


# The log entries behind a line of memory.
Origin = list[tuple[DailyLog, Block]]


class Promotion(NamedTuple):
    text: str
    # By the text of each new statement.
    promoted: dict[str, Origin]
    replaced: list[Replacement]


class Knowledge(NamedTuple):
    """What the promoter may consult besides the memory itself."""

    archives: Sequence[str] = ()
    # The latest logs that are already dreamed, to recognise routine readings.
    earlier_logs: Sequence[str] = ()
    protected: Collection[str] = ()
    entry_separator: str | None = None
    # Whether a log is known to be older than a line of the memory, and so cannot correct it.
    predates: Callable[[DailyLog, str], bool] = lambda _log, _line: False


def promote(memory: str, logs: Sequence[DailyLog], knowledge: Knowledge) -> Promotion:
    promoter = _Promoter(memory, knowledge, logs)
    earlier = ([line.lstrip("-* ") for line in split_lines(text)] for text in knowledge.earlier_logs)
    routine = routine_lines([*earlier, *([block.text for block in log.entries] for log in logs)])
    for log in logs:
        for candidate in candidates(log):
            promoter.consider(log, candidate, is_routine=candidate.blocks[0].text in routine)
    return promoter.result()


class _Promoter:
    def __init__(self, memory: str, knowledge: Knowledge, logs: Sequence[DailyLog]) -> None:
        self.memory, self.knowledge = memory, knowledge
        self.outline = Outline(memory)
        self.sections = Sections(self.outline, logs[0].content if logs else "")
        self.secrets = secrets_by_place(memory, *(log.content for log in logs))
        self.laid_out = {key_of(block.text) for block in self.outline.blocks if block.kind in ("row", "code")}
        self.headings = [terms for section in self.sections.existing if (terms := terms_of(section.title))]
        self.known = Known()
        self.origins: dict[Statement, Origin] = {}
        # The section that holds each new statement, unless it takes the place of a line of the memory.
        self.homes: dict[Statement, Section] = {}
        self.displaced: dict[Statement, Statement] = {}
        archived = [line.lstrip("-*+ ") for text in knowledge.archives for line in split_lines(text) if line[:1] != "#"]
        self.archived = set(archived)
        for line in archived[-NEWEST_ARCHIVED:]:
            self.known.add(Statement(line, is_fixed=True))
        for block in self.outline.blocks:
            if block.kind in ("bullet", "prose", "row", "code"):
                self._learn(block)

    def _learn(self, block: Block) -> None:
        # In a digest of many items, a key and a value that both occur need not belong together.
        if block.text.count(";") >= 2 or block.text.count("=") >= 2:
            self.archived.add(block.text)
            for piece in re.split(r";|(?<=\d),? (?=\w+=)", block.text):
                self.known.add(Statement(piece.strip(), topic_of(block), is_fixed=True))
        else:
            self.known.add(Statement(block.text, topic_of(block), block, is_fixed=len(block.text) > LONGEST))

    def consider(self, log: DailyLog, candidate: Candidate, *, is_routine: bool) -> None:
        text, score, blocks, lead = candidate
        is_ticked = text.lower().startswith("[x]")
        if score <= THRESHOLD - KNOWN_SUBJECT_BONUS and not is_ticked and not LABELLED.match(normal(text)):
            return
        first = blocks[0]
        entry = Statement(text, topic_of(first), setting=(*setting_of(first), *filter(None, [lead])))
        similar = self.known.similar(entry)
        if any(_is_same_line(entry, known) for known in similar) or self._has_as_written(blocks):
            return
        rivals = rivals_of(entry, similar) or self._rivals_of_row(entry, first)
        update = _tick(entry, similar) if is_ticked else update_by(entry, rivals, self.headings)
        if update and update.old.block and self.knowledge.predates(log, update.old.text):
            return
        score += KNOWN_SUBJECT_BONUS * bool(rivals) - ROUTINE_HANDICAP * is_routine
        if not update and (score <= THRESHOLD or not self._is_news(entry, similar)):
            return
        if any(map(self._holds_credential, {text, *(block.text for block in blocks)})):
            return
        if update and self._may_go(update.old):
            landed = [self._replace(update.old, update.text, entry.setting if update.text == entry.text else ())]
            landed += [self._add(entry, [])] if update.is_partial else []
        else:
            landed = [self._add(entry, [] if update else [each.old for each in rivals])]
        for line in (each for each in landed if not each.block):
            whole = (block.parent if block.kind == "code" and block.parent else block for block in blocks)
            self.origins[line] = [(log, block) for block in dict.fromkeys(whole)]
            self.known.add(line)

    def _holds_credential(self, text: str) -> bool:
        return MASK in mask(text, self.secrets)

    def _has_as_written(self, blocks: Sequence[Block]) -> bool:
        """Whether the memory has these rows or commands in their own form."""
        laid_out = [block for block in blocks if block.kind in ("row", "code")]
        return bool(laid_out) and all(key_of(block.text) in self.laid_out for block in laid_out)

    def _rivals_of_row(self, entry: Statement, row: Block) -> list[Update]:
        """Memory may have a row's subject without the column names. In the same table, a row stays a row."""
        if not (header := header_of(row)) or not entry.text.endswith(row_as_line(row, header)):
            return []
        bare = Statement(row_as_line(row), entry.heading)
        return [
            Update(old, row.text if old.block and key_of(header_of(old.block)) == key_of(header) else entry.text)
            for old, text, _ in rivals_of(bare, self.known.similar(bare))
            if text == bare.text
        ]

    def _is_news(self, entry: Statement, similar: Sequence[Statement]) -> bool:
        says_something = bool(entry.terms) or bool(ASSIGNMENT.fullmatch(entry.text))
        return says_something and entry.text not in self.archived and not any(restates(entry, each) for each in similar)

    def _add(self, entry: Statement, rivals: Sequence[Statement]) -> Statement:
        """`rivals` read like the entry, but may be about something else."""
        strangers = {above.text for old in rivals if old.block for above in old.block.ancestors()}
        if any(map(is_one_thing, entry.setting)):
            strangers |= {each.title for each in self.sections.existing if is_one_thing(each.title)}
        section = self.sections.choose(entry, strangers)
        # "Port: 8421" means nothing without the heading that it had in the log.
        said = entry.terms | terms_of(section.title)
        unsaid = [title for title in entry.setting if not terms_of(title) <= said and not is_occasion(title)]
        titles = [title for title in unsaid if rivals or is_one_thing(title)]
        if not titles and entry.heading in unsaid and len(entry.heading) <= 40 and names_no_one(entry):
            titles = [entry.heading] * entry.topic.isdisjoint(entry.terms)
        if not titles and entry.topic and len(entry.heading) <= 40 and entry.topic.isdisjoint(said):
            is_bare = size(words_of(entry.terms)) <= 2 and "=" not in entry.text and not entry.text.startswith("[")
            is_bare &= not is_occasion(entry.heading)
            titles = [entry.heading] * (is_bare or bool(entry.parts[0] and needs_its_heading(entry)))
        titles = [title.rstrip(".。") for title in titles if not self._holds_credential(title)]
        if titles and not entry.text.startswith("["):
            entry = Statement(" – ".join([*titles, entry.text]), entry.heading, setting=entry.setting)
        self.homes[entry] = section
        section.added.append(entry)
        return entry

    def _may_go(self, old: Statement) -> bool:
        above = [each.text for each in old.block.ancestors()] if old.block else []
        if any(contains(text, pin) for text in (old.text, *above) for pin in self.knowledge.protected):
            return False
        return not old.block or not (
            old.block.children or old.block.kind == "code" or any(map(HOST_SECTION.search, above))
        )

    def _replace(self, old: Statement, text: str, setting: Sequence[str]) -> Statement:
        """Returns the statement that now stands in the old one's place."""
        old.is_replaced = True
        original = self.displaced.pop(old, old)
        if original is not old and original.terms == terms_of(text):
            original.is_replaced = False  # The value is back where it was, so the owner's line stays.
            return original
        text = _in_the_style_of(original, text)
        # What the old line said itself, the log may have said in a heading.
        titles = [title for title in setting if terms_of(title) <= old.terms - terms_of(text) and text[0] not in "|["]
        entry = Statement(" – ".join([*titles, text]), original.heading, setting=original.setting)
        if original.block:
            self.displaced[entry] = original
        else:
            self.homes[entry] = section = self.homes[old]
            section.added[section.added.index(old)] = entry
        return entry

    def result(self) -> Promotion:
        insertions: defaultdict[int, list[str]] = defaultdict(list)
        removals: list[int] = []
        for entry, old in self.displaced.items():
            assert old.block
            removals += range(old.block.start, old.block.end)
            prefix = re.match(r"[\s>]*(?:(?:[-*+•]|\d+[.)])\s+)?", self.outline.lines[old.block.start])
            if old.block.kind == "row" and not entry.text.startswith("|") and old.block.parent:
                insertions[old.block.parent.reach] += ["", f"- {entry.text}"]
            else:
                insertions[old.block.start].append((prefix[0] if prefix else "") + entry.text)
        self._lay_out(insertions)
        text = insert_lines(self.memory.encode(), insertions, removals).decode()
        promoted = {entry.text: origin for entry, origin in self.origins.items() if not entry.is_replaced}
        return Promotion(text, promoted, [Replacement(old.text, entry.text) for entry, old in self.displaced.items()])

    def _lay_out(self, insertions: defaultdict[int, list[str]]) -> None:
        lines, separator, sections = self.outline.lines, self.knowledge.entry_separator, self.sections
        end = len(lines)
        while end and not lines[end - 1].strip():
            end -= 1
        for section in (each for each in (*sections.existing, *sections.new.values()) if each.added):
            bullets = [f"{section.marker} {entry.text}" for entry in section.added]
            is_first = not end and not insertions[end]
            if separator:
                insertions[end] += [line for entry in section.added for line in (separator, entry.text)][is_first:]
            elif section.position is None:
                title = [f"# {sections.title}"] * is_first
                insertions[end] += [*title, "", f"{'#' * sections.level} {section.title}", *bullets]
            else:
                is_in_list = any(line.startswith("- ") for line in insertions[section.position])
                insertions[section.position] += [""] * (section.follows_other_text and not is_in_list) + bullets


def _is_same_line(entry: Statement, known: Statement) -> bool:
    return known.terms == entry.terms and known.key == entry.key and not known.is_fixed and restates(entry, known)


def _tick(entry: Statement, similar: Sequence[Statement]) -> Update | None:
    tasks = (old for old in similar if old.text.startswith("[ ]") and not old.is_fixed)
    return next((Update(old, entry.text) for old in tasks if old.terms == entry.terms), None)


def _in_the_style_of(old: Statement, text: str) -> str:
    """The text under the old line's own label, or as a row of its two-column table, if it opens with that name."""
    label, is_row = old.parts[0], old.text.startswith("|")
    name = label.rpartition(" – ")[2].strip("*")
    start = label and re.match(rf"(?i)\W*(?:the )?{re.escape(name)}(?:\**[:：][* ]*| (?:is|are) )", text)
    lead = re.match(r"\|[^|]*\| *" if is_row else r"[^:：]*[:：][* ]*", old.text)
    if not start or not lead or (is_row and (old.text.count("|") != 3 or "|" in text)):
        return text
    value = text[start.end() :].removeprefix("now ")
    return f"{lead[0]}{value.rstrip('.')} |" if is_row else lead[0] + value

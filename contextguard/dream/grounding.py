"""Whether the memory or the logs bear out a line that a draft brings."""

import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from contextguard.dream import cues
from contextguard.dream.announcements import announcements_in
from contextguard.dream.candidates import LONGEST
from contextguard.dream.changes import changes_in
from contextguard.dream.claims import FILLER, LIGHT, claim_of, content_of, split_label
from contextguard.dream.durability import ASSIGNMENT
from contextguard.dream.known import NEWNESS, REMINDING, Statement
from contextguard.dream.lexicon import Cue
from contextguard.dream.logs import DailyLog
from contextguard.dream.promote import Origin
from contextguard.dream.prompt import Secrets
from contextguard.dream.sections import is_category
from contextguard.dream.sense import changes_sides, signs_of
from contextguard.dream.setting import TIME_OF_DAY, is_about, setting_of, topic_of
from contextguard.dream.updates import is_event, is_tentative, rivals_of, supersedes, update_by
from contextguard.facts.credentials import MASK
from contextguard.facts.details import details_of
from contextguard.facts.fact import Fact, clauses, phrases, sentences
from contextguard.facts.markdown import Block, Outline
from contextguard.facts.terms import is_negated, is_number, terms_of, words_of
from contextguard.facts.text import fold, key_of

SEARCH_TERMS, MOST_POSTINGS = 5, 100
# A line that has this share of an input's terms, and the input of the line's, is a copy of it.
NEAR_COPY = 0.6
# Without what follows one of these, a rule says more than its source.
CONDITION = Cue(0, "unless, except, until, if, außer, exceto, salvo, кроме, если, 除非, 除了")


class _Input(NamedTuple):
    block: Block
    log: DailyLog | None
    own: frozenset[str]
    # With the terms of the headings and parent bullets above.
    terms: frozenset[str]


class Inputs:
    """Everything that a draft may draw on."""

    def __init__(self, memory: str, logs: Sequence[DailyLog]) -> None:
        everything = "\n".join([memory, *(log.content for log in logs)])
        self._spelling = " ".join(everything.split())
        self._vocabulary = terms_of(everything)
        self._dates = terms_of(" ".join([time.strftime("%Y-%m-%d"), *(log.date for log in logs)]))
        self._secrets = Secrets()
        self._secrets.hide(everything)
        self._postings: defaultdict[str, list[_Input]] = defaultdict(list)
        blocks = [(block, None) for block in Outline(memory).blocks]
        entries = [(block, log) for log in logs for block in log.entries]
        for block, log in (*blocks, *entries):
            own = terms_of(block.text)
            each = _Input(block, log, own, own.union(*(terms_of(above.text) for above in block.ancestors())))
            for term in each.terms:
                self._postings[term].append(each)

    def _near(self, terms: Iterable[str]) -> list[_Input]:
        rarest = sorted((len(found), term) for term in terms if (found := self._postings.get(term)))
        near = (each for _, term in rarest[:SEARCH_TERMS] for each in self._postings[term][-MOST_POSTINGS:])
        return list({each.block: each for each in near}.values())

    def masked(self, text: str) -> str:
        """Also hides a credential that a draft repeats without the label that gave it away."""
        return Secrets.MARKER.sub(MASK, self._secrets.hide(text)[0])

    def invention_in(self, fact: Fact, draft_keys: set[str]) -> str | None:
        """Why a new line must not land. `draft_keys` are the keys of all the draft's blocks."""
        if MASK in self.masked(fact.text):
            return "it holds a credential"
        if fact.block.kind == "code" and not self._has_as_written(fact) and not self.original_of(fact):
            return "no input has this code"
        is_heading = fact.block.kind == "heading"
        dated: frozenset[str] = frozenset()
        for detail in details_of(fact.text):
            is_title_case = is_heading or detail.terms <= fact.label or detail.text.isupper()
            if detail.kind == "date" and detail.terms <= self._dates:
                dated |= detail.terms  # A model may say which day's log a fact is from.
            elif not detail.terms & fact.terms <= self._vocabulary and not (detail.kind == "name" and is_title_case):
                return f"no input has {detail.text}"
        if unknown := sorted(filter(is_number, fact.terms - self._vocabulary - dated)):
            return f"no input has the number {unknown[0]}"
        if is_heading or (fact.block.children and len(fact.text.split()) <= 3):
            return None
        if number := self._with_another_sign(fact):
            return f"its source has {number} with another sign or unit"
        parts = clauses(fact.text)
        for clause in parts:
            terms = terms_of(clause) - dated
            # A line of the memory that the draft rewrote is judged as a change to that line.
            near = self._near(terms if len(terms) > 2 else terms | fact.label)
            standing = [each for each in near if each.log or key_of(each.block.text) in draft_keys]
            if len(terms) > 2 and _is_unheard(content_of(clause), near):
                return "no input says this"
            if len(parts) > 1 and _drops_a_denial(terms, fact, near):
                return "its source says the opposite"
            if number := self._misplaced_number(fact, terms, standing):
                return f"no input has {number} for this"
        said = content_of(fact.text)
        if all(len(terms_of(clause)) <= 2 for clause in parts) and 2 * len(said & self._vocabulary) <= len(said) > 0:
            return "no input says this"
        return _distortion(fact, self._near(fact.terms), draft_keys)

    def _with_another_sign(self, fact: Fact) -> str | None:
        """A number that the inputs on this subject have, but as `-18` and not `18`, or in another currency."""
        near = self._near(fact.terms)
        for number, signs in signs_of(fact.text).items():
            sources = [(each, found) for each in near if (found := signs_of(each.block.text).get(number))]
            best = max((len(each.terms & fact.terms) for each, _ in sources), default=0)
            if best and all(
                signs.isdisjoint(found) for each, found in sources if 2 * len(each.terms & fact.terms) > best
            ):
                return number
        return None

    def original_of(self, fact: Fact) -> Block | None:
        """The line of the memory that a new line is a variant of, unless a log entry is as close."""

        def likeness(each: _Input) -> tuple[float, bool]:
            return len(each.own & fact.terms) / len(each.own | fact.terms), bool(each.log)

        near = [each for each in self._near(fact.terms) if not (each.log and fact.block.kind == "code")]
        best = max(near, key=likeness, default=None)
        if not best or best.block.kind == "heading" or key_of(best.block.text) == fact.key:
            return None
        shared, come = best.own & fact.terms, fact.terms - best.terms
        if fact.block.kind == "code":
            is_variant = 2 * len(shared) >= len(fact.terms) and not self._has_as_written(fact)
            return best.block if is_variant else None
        is_logged = bool(best.log) or any(each.log and come and come <= each.terms for each in near)
        return best.block if len(shared) >= max(2, NEAR_COPY * len(fact.terms)) and not is_logged else None

    def _has_as_written(self, fact: Fact) -> bool:
        return " ".join(fact.text.split()) in self._spelling

    def _misplaced_number(self, fact: Fact, clause: frozenset[str], standing: Sequence[_Input]) -> str | None:
        """A number that the inputs have, but for something else."""
        heading = topic_of(fact.block)
        for number in sorted(filter(is_number, clause)):
            around = (clause if words_of(clause) else fact.terms) - {number}
            around |= terms_of(heading) if len(around) <= 2 and not is_category(heading) else frozenset()
            support = max((len(around & each.terms) for each in self._postings.get(number, ())), default=0)
            rivals = (each for each in standing if any(map(is_number, each.own - clause)))
            if around and (not support or any(len(around & each.terms) > support for each in rivals)):
                return number
        return None

    def origin_of(self, text: str) -> Origin:
        """The log entries that a line of the draft restates."""
        found: dict[Block, DailyLog] = {}
        for terms in map(terms_of, [text] if text.count(";") < 2 else text.split(";")):
            shares = [
                (len(each.own & terms) / min(len(each.own), len(terms)), each.block, each.log)
                for each in self._near(terms)
                if each.log and each.own and len(each.own & terms) >= min(2, len(each.own))
            ]
            bar = max([0.5, *(share - 0.1 for share, _, _ in shares)])
            found |= {block: log for share, block, log in shares if share >= bar}
        return sorted(((log, block) for block, log in found.items()), key=lambda pair: (pair[0].path, pair[1].start))

    def update_of(self, old: Fact, new_text: str) -> DailyLog | None:
        """The log that gives an old fact the value that it has in the draft, if there is one."""
        before, new = Statement(old.text, topic_of(old.block), old.block), terms_of(new_text)
        come = content_of(new_text) - old.terms
        keeps_subject = claim_of(*split_label(new_text)).subject - LIGHT <= old.terms | before.topic
        for each in reversed(self._near(come or new)):
            if (
                not each.log
                or not frozenset(filter(is_number, come)) <= each.own
                or 2 * len(come & each.own) < len(come)
            ):
                continue
            entry = Statement(each.block.text[:LONGEST], topic_of(each.block), setting=setting_of(each.block))
            if _denies(entry.text, come, new_text):
                continue
            if is_about(entry, before) and (
                supersedes(entry, before) or (keeps_subject and come and _may_update(entry, before, new))
            ):
                return each.log
        return None

    def revisions_of(self, old: Fact) -> list[tuple[DailyLog, Block, str]]:
        """The entries by which the built-in consolidator would update a fact, each with the resulting text."""
        before, found = Statement(old.text, topic_of(old.block), old.block), []
        for each in self._near(term for term in old.terms if any(each.log for each in self._postings[term][-1:])):
            if each.log and (announcements_in(each.block.text) or changes_in(each.block.text)):
                text = TIME_OF_DAY.sub("", each.block.text)
                entry = Statement(text, topic_of(each.block), setting=setting_of(each.block))
                if update := update_by(entry, rivals_of(entry, [before]), ()):
                    found.append((each.log, each.block, update.text))
        return found

    def covered_by(self, line: Block) -> list[Block]:
        """The log entries that a line of the draft makes needless."""
        near = {each.block for part in clauses(line.text) for each in self._near(terms_of(part)) if each.log}
        return [entry for entry in near if _covers(line, entry)]

    def is_ticked(self, task: Fact) -> bool:
        """Whether a log speaks of a task again, so that a draft may call it done."""
        return any(each.log and 2 * len(task.terms & each.own) >= len(task.terms) for each in self._near(task.terms))


def _covers(line: Block, entry: Block) -> bool:
    """Whether a line of the draft says what a log entry does, if in fewer words."""
    if ASSIGNMENT.fullmatch(entry.text) and not set(key_of(entry.text).split()) <= set(key_of(line.text).split()):
        return False
    above = " ".join(each.text for each in line.ancestors())
    # In a digest of many items, a key and a value that both occur need not belong together.
    items = line.text.split(";") if line.text.count(";") >= 2 else [line.text]
    text = TIME_OF_DAY.sub("", entry.text)
    former = terms_of(" ".join(each.former for each in announcements_in(text)))
    own = content_of(FILLER.sub(" ", text)) - former - REMINDING - NEWNESS
    details = [detail.terms & own for detail in details_of(text)]
    for item in items:
        said = terms_of(f"{above} {split_label(line.text)[0]} {item}")
        is_close = len(own & said) >= (NEAR_COPY if not any(details) else 0.5) * len(own)
        if is_close and len(own & terms_of(item)) >= min(2, len(own)) > 0 and all(terms <= said for terms in details):
            return is_negated(text) <= is_negated(item)
    return False


def _denies(entry: str, value: frozenset[str], line: str) -> bool:
    """Whether an entry names a value only to rule it out, where a line gives it, or the other way round."""
    said, drafted = ({is_negated(part) for part in clauses(text) if value & terms_of(part)} for text in (entry, line))
    return bool(said and drafted) and said.isdisjoint(drafted)


def _may_update(entry: Statement, old: Statement, new: frozenset[str]) -> bool:
    """Looser than the built-in rule, since a model has judged too: the entry only must not be about something else."""
    kept = (content_of(old.body) & words_of(new)) - LIGHT
    heard = entry.terms | entry.topic
    own, other = claim_of(*old.parts).subject - LIGHT, claim_of(*entry.parts).subject - LIGHT
    others = [other, *(content_of(each.subject) for each in announcements_in(entry.body) if terms_of(each.value) & new)]
    is_other_subject = all(each - old.terms - old.topic for each in others) and bool(own - heard)
    is_on_subject = bool(kept & heard) and 3 * len(kept & heard) >= len(kept)
    is_contrary = any(cues.CONTRARY_HEADING.is_in(fold(title)) for title in entry.setting)
    return is_on_subject and not (is_contrary or is_other_subject or is_event(entry) or is_tentative(entry.body))


def _is_unheard(said: frozenset[str], near: Sequence[_Input]) -> bool:
    """Whether under half of a clause is in the inputs. One word in common with an input is chance."""
    heard = frozenset[str]().union(*(said & each.terms for each in near if len(said & each.terms) >= 2))
    return 2 * len(heard) < len(said)


def _is_opposite(source: str, fact: Fact) -> bool:
    """A denial counts only in a clause that the fact has words of, so not in "…, no exceptions"."""
    shared = ", ".join(part for part in clauses(source) if not content_of(part) or terms_of(part) & fact.terms)
    return is_negated(fact.text) not in (is_negated(source), is_negated(shared))


def _drops_a_denial(clause: frozenset[str], fact: Fact, near: Sequence[_Input]) -> bool:
    """One clause of a merged line is too short to make the line a near copy of its source."""
    if len(clause) < 2 or any(map(is_negated, (fact.text, *fact.context))):
        return False
    sources = [
        part for each in near if clause <= each.own for part in clauses(each.block.text) if clause <= terms_of(part)
    ]
    return bool(sources) and all(is_negated(part) and len(terms_of(part)) <= len(clause) + 1 for part in sources)


def _lacks_condition(fact: Fact, source: str) -> bool:
    conditions = (content_of(phrase) for phrase in phrases(source) if CONDITION.is_in(fold(phrase)))
    return any(terms and terms.isdisjoint(fact.terms) for terms in conditions)


def _distortion(fact: Fact, near: Sequence[_Input], draft_keys: set[str]) -> str | None:
    """A near copy of an input that says the opposite, or says it of someone else."""

    def likeness(each: _Input) -> float:
        return len(each.own & fact.terms) / max(len(each.own), len(fact.terms))

    best = max(map(likeness, near), default=0)
    twins = [each for each in near if likeness(each) == best]
    if not best or not all(each.log or key_of(each.block.text) in draft_keys for each in twins):
        return None
    sources = [max(sentences(each.block.text), key=lambda text: len(terms_of(text) & fact.terms)) for each in twins]
    if all(content_of(fact.text) <= terms_of(source) and _lacks_condition(fact, source) for source in sources):
        return "its source has a condition"
    if best < NEAR_COPY:
        return None
    if all(_is_opposite(each.block.text, fact) for each in twins):
        is_under_a_no = any(is_negated(above.text) for each in twins for above in each.block.ancestors())
        return None if is_under_a_no else "its source says the opposite"
    if all(content_of(source) == content_of(fact.text) and changes_sides(source, fact.text) for source in sources):
        return "its source says it the other way round"
    subject = terms_of(fact.text.partition(" ")[0])
    for each in twins:
        theirs = terms_of(each.block.text.partition(" ")[0])
        if not (subject and theirs and fact.terms - each.terms == subject and each.own - fact.terms == theirs):
            return None
    return "its source says it of something else"

"""Whether a log entry gives a newer value for a statement in memory.

Replacing a fact that is still true is worse than keeping a stale one beside its successor, so every rule here
asks for the same subject, the same kind of value, and nothing else that the old statement alone says.
"""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from contextguard.dream import cues
from contextguard.dream.announcements import announcements_in
from contextguard.dream.changes import changes_in, dated
from contextguard.dream.claims import LIGHT, NAME, Claim, claim_of, content_of
from contextguard.dream.durability import ASSIGNMENT, THRESHOLD, cues_in, durability
from contextguard.dream.holders import MANY_AT_ONCE, TIME_OR_TONGUE
from contextguard.dream.known import PHRASE, Statement, size
from contextguard.dream.lexicon import Cue
from contextguard.dream.revision import revised
from contextguard.dream.rewording import reworded
from contextguard.dream.setting import is_about
from contextguard.dream.values import values_in
from contextguard.facts.fact import clauses
from contextguard.facts.terms import is_negated, terms_of, words_of
from contextguard.facts.text import fold, key_of

# One more of a kind, an exception, or someone's wish.
NOT_A_REPLACEMENT = Cue(
    0,
    """
    also, too, as well, another, additional, extra, except, would, could, if, wants to, claims, used to
    reverted, rolled back, undid, 改回, 回滚
    previously, auch, também, тоже, также, еще, если, раньше, 也, 另, 还有, 如果, 以前, 原来, にも
    """,
)
# Labels that can hold several values at once.
ONE_OF_MANY = Cue(
    0,
    """
    client, customer, project, contact, child, kid, son, daughter, friend, pet, cat, dog, hobby
    task, bug, issue, ticket, order, invoice, book, link, language, meeting, appointment, medication, supplier, guest
    skill, goal, клиент, проект, заказ, задача, 客户, 项目, 订单, 任务, 爱好
    """,
)
LIMIT = Cue(0, "max, maximum, min, minimum, limit, cap, target, setting, from now on")
# A value of these kinds says by itself what it measures.
SELF_DESCRIBING = frozenset({"time", "day", "date", "place", "frequency"})
RELATIONS = terms_of("until before after below under max min least most only except within")
# Without one of these, a subject is another one.
TELLING = terms_of("minimum maximum min max target default production prod staging morning evening 最低 最高 目标")
# A time says by itself that it is one of these.
SLOTS = terms_of("time day date window slot schedule 每 时间")
# A clause that limits when the others hold.
QUALIFIER = re.compile(
    r"(?i)(?:on|for|in|at|during|with|без|в|на|для|по|für|bei|para)(?: \S+){1,3}|(?:\S+ ){1,3}only"
    r"|(?:[在对]|周(?=[一二三四五六日末]))[^是]{1,5}"
    r"|(?:until|till|while|unless|bis|пока) .+"
)
ROLE = re.compile(r"(?i)\W*(?:the|our|my|his|her|\S+'s) ")
LONG_WORD = r"[a-zà-ÿßа-я]{10,}"
# "$20 to Ben" and "$20 for guests" are about less than the bare amount was.
WHOSE = r"\d[^,;(]*? (?:to|for|from|with|für|an|для|para) ([^,;(]+)"
LAST_VALUE = re.compile(r"(?: [A-ZА-Я]\S*)* \S+$")
ENDS_A_FRAME = re.compile(
    r"(?:\b(?:by|to|in|on|at|with|via|from|through|off|prefers|у|в|на|mit|bei|per|por|pelo|com)|[给到在用])$"
)


class Update(NamedTuple):
    old: Statement
    # What stands in its place: the entry, or the old line with the new value.
    text: str
    # Whether the entry has something lasting that the text lacks.
    is_partial: bool = False


def rivals_of(entry: Statement, similar: Sequence[Statement]) -> list[Update]:
    """The statements that an entry would update, going by their words alone."""
    # Nearly every pair is ruled out here.
    label, is_announced = entry.parts[0], bool(announcements_in(entry.body))
    least = 0 if label or is_announced else 0.25
    near = (old for old in similar if not old.is_fixed and len(old.terms & entry.terms) >= least * len(old.terms))
    found = (Update(old, entry.text) if supersedes(entry, old) else _revision(entry, old) for old in near)
    updates = list(filter(None, found))
    if not updates and changes_in(entry.body):
        updates = list(filter(None, (_rewording(entry, old) for old in similar)))
    return [each for each in updates if not _only_looks_alike(entry.body, each.old.body)]


def _only_looks_alike(new: str, old: str) -> bool:
    return _trades_places(new, old) or _has_another_compound(new, old) or _is_a_reading(new, old)


def _is_a_reading(new: str, old: str) -> bool:
    """What "is now at 9 degrees" is still to be "kept at 4"."""
    is_setting = re.search(r"\b(?:kept|held|set|capped|limited) (?:at|to) \W?\d", old)
    return bool(is_setting and re.search(r"\b(?:is|are) (?:now )?(?:at )?\W?\d", new)) and not LIMIT.is_in(fold(new))


def _has_another_compound(new: str, old: str) -> bool:
    """Terms are the first letters of words, so a Jahresbeitrag has the term of a Jahresumsatz."""
    ours, theirs = (set(re.findall(LONG_WORD, text.lower())) for text in (old, new))
    pairs = ((was, now) for was in ours - theirs for now in theirs - ours if was[:5] == now[:5])
    return any(not now.startswith(was[: min(len(was), len(now)) - 4]) for was, now in pairs)


def _trades_places(new: str, old: str) -> bool:
    """What Ben pays Ana says nothing of what Ana pays Ben, nor of what he charges."""
    if {"pays", "charges"} <= set(new.split()) ^ set(old.split()):
        return True
    before, after = ([name for name in dict.fromkeys(NAME.findall(text)) if name.istitle()] for text in (old, new))
    return [name for name in before if name in after][:1] != [name for name in after if name in before][:1]


def update_by(entry: Statement, rivals: Iterable[Update], headings: Sequence[frozenset[str]]) -> Update | None:
    """None unless the entry updates exactly one statement. `headings` are the terms of the memory's headings."""
    found = [each for each in rivals if is_about(entry, each.old, headings)]
    if len(found) > 1:
        named = [each for each in found if each.old.topic and each.old.topic <= entry.terms | entry.topic]
        found = named or [each for each in found if not each.old.topic.isdisjoint(entry.terms | entry.topic)]
    return found[0] if len(found) == 1 else None


def _revision(entry: Statement, old: Statement) -> Update | None:
    for news in announcements_in(entry.body):
        if old.terms.isdisjoint(terms_of(f"{news.subject} {news.former} {news.value}")):
            continue
        others = (*news.before, *news.after)
        if not (text := revised(news, entry, old)) or any(map(QUALIFIER.fullmatch, others)):
            continue
        is_one_more = not (news.former or values_in(news.value)) and ONE_OF_MANY.is_in(fold(news.subject))
        if not (is_one_more or is_tentative(entry.body) or is_event(Statement(clauses(old.body)[0]))):
            return _in_place(old, dated(text, ""), others)
    return None


def _rewording(entry: Statement, old: Statement) -> Update | None:
    if old.is_fixed or old.text.startswith("[") or entry.text.startswith("["):
        return None
    for change in changes_in(entry.body):
        if old.terms.isdisjoint(terms_of(change.text)) or not (text := reworded(change, entry, old)):
            continue
        first, *later = clauses(old.body)
        is_one_more = ONE_OF_MANY.is_in(fold(old.parts[0])) and not change.former
        is_limited = any(map(QUALIFIER.fullmatch, (*change.others, *later)))
        if not (is_one_more or is_limited or is_tentative(entry.body) or is_event(Statement(first))):
            return _in_place(old, dated(text, change.start), change.others)
    return None


def _in_place(old: Statement, text: str, others: Sequence[str]) -> Update:
    terms = terms_of(text) | old.terms
    return Update(old, text, any(_is_lasting(part) and not content_of(part) <= terms for part in others))


def _is_lasting(clause: str) -> bool:
    return durability(clause) > THRESHOLD or (bool(values_in(clause)) and cues.PAST not in cues_in(clause))


def is_tentative(text: str) -> bool:
    """A question, a plan, an exception, or something that holds for today."""
    text = re.sub(r"\([^)]*\)", "", text)
    return not {cues.SOON, cues.DOUBT, cues.ERRAND}.isdisjoint(cues_in(text)) or NOT_A_REPLACEMENT.is_in(fold(text))


def supersedes(entry: Statement, old: Statement) -> bool:
    # Cheap, and rules out nearly every pair.
    label, share = entry.parts[0], 0.25 if cues.CHANGE in entry.cues else 0.5
    if len(old.terms & entry.terms) < share * len(old.terms) and not (label and terms_of(label) <= old.terms):
        return False
    if ASSIGNMENT.fullmatch(entry.text) and ASSIGNMENT.fullmatch(old.text):
        return key_of(entry.parts[0]) == key_of(old.parts[0]) and entry.text != old.text
    if entry.text.startswith("[") != old.text.startswith("[") or is_event(old):
        return False
    before = claim_of(*old.parts)
    pairs = (_Pair(entry, old, claim, before) for claim in _claims_in(entry, old))
    return any(pair.is_update() for pair in pairs) and not is_tentative(entry.body)


def is_event(statement: Statement) -> bool:
    """An event stays true whatever comes later, and changes nothing."""
    return cues.PAST in statement.cues and statement.cues.isdisjoint(cues.LASTING) and not statement.parts[0]


def _claims_in(entry: Statement, old: Statement) -> list[Claim]:
    """Each way to read an entry: its label with the first clauses, or any clause by itself."""
    label, text = entry.parts
    parts = clauses(text)[:6]
    if any(map(QUALIFIER.fullmatch, parts[bool(label) :])):
        return [claim_of(label, text)]
    readings = [(label, ", ".join(parts[: at + 1])) for at in range(len(parts))]
    if terms_of(label) <= old.terms | old.topic:
        readings += [("", part) for part in parts]
    return [claim_of(*reading) for reading in dict.fromkeys(readings)]


class _Pair:
    def __init__(self, entry: Statement, old: Statement, new: Claim, before: Claim) -> None:
        self.entry, self.old, self.new, self.before = entry, old, new, before
        self.is_announced = cues.CHANGE in entry.cues or bool(new.former)
        self.has_same_label = new.link == before.link == "label" and before.subject - entry.topic <= new.subject

    def is_update(self) -> bool:
        if not self._has_same_subject() or self._is_an_event() or self._is_an_exception():
            return False
        if is_negated(self.old.text) != is_negated(self.new.text) or self._is_discontinued():
            return self._is_reversal()
        return self._names_the_old_value() or self._has_new_values() or self._has_new_last_word()

    def _has_same_subject(self) -> bool:
        new, old = self.new.subject - LIGHT, self.before.subject - LIGHT
        if not new or not old or not new <= self.old.terms | self.old.topic:
            return False
        said = content_of(self.new.text) | new | self.entry.topic
        # "Backups are now kept…" may shorten "Database backups", but only a plain statement of change may.
        # "Coverage is now 86%" is a reading, and no new "Minimum coverage" or "Coverage gate".
        head = terms_of("".join(PHRASE.findall(key_of(self.before.subject_text))[-1:])) - SLOTS
        is_shortened = size(old - said) <= 1 and new <= old and (old - said).isdisjoint(TELLING | head)
        return old <= said or (self.is_announced and is_shortened)

    def _is_an_event(self) -> bool:
        found = cues_in(self.new.text)
        is_news = cues.PROGRESS in found and cues.PROGRESS not in self.old.cues
        return is_news or (cues.PAST in found and not self.is_announced and cues.PAST not in self.old.cues)

    def _is_an_exception(self) -> bool:
        """Opening at ten on Sundays leaves the other days as they were."""
        return "day" in self.new.values and self.before.values.keys() == {"time"} and cues.HABIT in self.entry.cues

    def _is_discontinued(self) -> bool:
        return "no longer" in self.entry.key and not is_negated(self.old.text)

    def _is_reversal(self) -> bool:
        # Unannounced, "Deploy on Friday" is a task, and no end to "Never deploy on Friday".
        is_meant = self.is_announced or is_negated(self.new.text)
        said = content_of(self.new.text) | self.new.subject
        return is_meant and content_of(self.old.body) == said and size(said) >= 2

    def _unsaid(self) -> frozenset[str]:
        return self.before.words - self.entry.terms

    def _names_the_old_value(self) -> bool:
        former = self.new.former
        rest = content_of(self.before.rest) - LIGHT - self.entry.terms
        return bool(former) and former <= content_of(self.before.rest) and not rest

    def _has_new_values(self) -> bool:
        new, before = self.new, self.before
        gone = {
            kind
            for kind, terms in before.values.items()
            if not terms <= new.values.get(kind, frozenset()) | new.subject
        }
        come = {
            kind
            for kind, terms in new.values.items()
            if not terms <= before.values.get(kind, frozenset()) | before.subject
        }
        if not gone or not gone <= come or ("name" in gone and not self._has_one_name()):
            return False
        unsaid, added = self._unsaid(), new.words - self.old.terms - self.old.topic
        drops_a_value = before.count_lacking_in(new) > max(new.count_lacking_in(before), 1)
        is_narrower = not words_of(content_of(" ".join(re.findall(WHOSE, new.rest)))) <= self.old.terms | self.old.topic
        if unsaid & RELATIONS or drops_a_value or is_narrower or not self._covers_each_clause():
            return False
        if self.has_same_label:
            is_alike = bool(before.words) and 2 * size(unsaid) <= size(before.words)
            is_schedule = gone <= {"day", "time"} and size(before.subject) >= 2
            is_single = self.is_announced or is_schedule or not self._may_have_several(is_count=gone == {"number"})
            fits = is_alike or (not unsaid and (self.is_announced or not added or gone == {"place"}))
            return is_single and fits and (self.is_announced or gone == come)
        # "Room 12 faces north": with no verb before it, the number may be part of the subject.
        is_value = before.link != "none" or 2 * size(before.words) <= size(before.subject)
        if self.is_announced:
            if gone == {"number"} and not is_value and re.search(r"\d now [a-z]", self.entry.text):
                return False
            may_shorten = gone <= SELF_DESCRIBING and size(unsaid) <= 1 and not added
            return not added & new.opening and (not unsaid or may_shorten)
        is_single = gone != {"day"} or before.link == "copula"
        return not unsaid and not added and len(gone) == 1 and gone == come and is_value and is_single

    def _may_have_several(self, *, is_count: bool = False) -> bool:
        label = fold(self.before.subject_text)
        return ONE_OF_MANY.is_in(label) or (not is_count and bool(re.search(r"[^su]s\W*$", label)))

    def _covers_each_clause(self) -> bool:
        """`Bastion: a.example.org, key in the vault` says two things."""
        parts = [content_of(part) for part in clauses(self.before.rest)]
        return all(terms.isdisjoint(self.before.words) or not terms.isdisjoint(self.entry.terms) for terms in parts[1:])

    def _has_one_name(self) -> bool:
        """Someone who speaks French may speak German too, but a firm has one accountant."""
        if cues.STANCE in self.old.cues and "prefer" not in self.old.key:
            return False
        is_same_kind = bool(re.search(TIME_OR_TONGUE, self.before.rest)) == bool(
            re.search(TIME_OR_TONGUE, self.new.rest)
        )
        if not self.has_same_label and (MANY_AT_ONCE.is_in(self.old.key) or not is_same_kind):
            return False
        if self.has_same_label or self.before.link == self.new.link == "none":
            # With no small word before it, a name is a verb's object, and one may coach Ana as well as Ben.
            is_object = self.old.text.isascii() and not ENDS_A_FRAME.search(self.before.subject_text.strip())
            return self.has_same_label or (self.is_announced and not is_object)
        if " lives in " in self.old.key:
            return " lives in " in self.entry.key or " moved to " in self.entry.key
        is_role = self.before.link == "label" or (self.before.link == "copula" and bool(ROLE.match(self.old.body)))
        is_identity = not self.before.words and bool(NAME.match(self.before.rest.strip()))
        return is_role and (self.is_announced or (is_identity and self.new.link == "copula"))

    def _has_new_last_word(self) -> bool:
        """`Editor: vim` and `Reports are sent by email`, where the value is a plain word."""
        old, new = key_of(self.before.rest).split(), key_of(self.new.rest).split()
        if not old or not new or old[-1] in self.entry.key.split() or cues.STANCE in cues_in(self.before.subject_text):
            return False
        if self.has_same_label:
            # One word as a label is often a person, of whom anything may be said.
            is_setting = len(self.before.subject_text.split()) >= 2
            is_word = len(old) == len(new) == 1 and (old[0] + new[0]).isalpha()
            is_swap = self.is_announced and (is_word or (is_setting and len(clauses(self.before.rest)) == 1))
            return not self._may_have_several() and (is_swap or (is_setting and is_word))
        frame = key_of(LAST_VALUE.sub("", self.before.text.strip()))
        if MANY_AT_ONCE.is_in(frame):
            return False
        return self.is_announced and bool(ENDS_A_FRAME.search(frame)) and f"{frame} " in key_of(self.new.text)

"""Writing an announced value into the line of memory that has the one before it. The rest of the line stays.

The announcement must say nothing of its subject that the line lacks, and must name what the old value was a value of.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from contextguard.dream import cues
from contextguard.dream.announcements import Announcement
from contextguard.dream.claims import LIGHT, claim_of, content_of
from contextguard.dream.known import Statement, size
from contextguard.dream.values import KIND_WORDS, Value, values_in, without_values
from contextguard.facts.terms import is_negated, terms_of

# Unlike a firm's name, these do not make it someone else's value: "GitHub raised the rate limit".
ANY_AGENT = re.compile(r"(?:(?i:we|i|she|he|they|team)(?:'ve)?|(?i:the|our|her|his) [a-z]+)?(?: ?(?:has|have|just))? ?")
OWN = re.compile(r"(?:his|her|their|my|our) ")
# "Now up $50" gives no new value.
DIFFERENCE = re.compile(r"\b(?:up|down|over|under|off|by|about)\b")
PHRASE_END = re.compile(r"[,;，；(（]| and ")
# The subject of "Ana does the books" ends before a verb that no list has.
FIRST_VERB = re.compile(r" [a-z]+s (?:the|an?|all|every|each|our) .*| [a-z]+s (?:at|on) *$")
# A 24-hour time needs no word for the part of the day.
PLAIN_HOUR = re.compile(r"^\D+(?=(?:0\d|1[3-9]|2\d):)")
UNIT = re.compile(r" ?([A-Za-zа-я]+|[^\W\d])")
_NAME = r"[A-ZÀ-ÞА-Я][\w&.'-]*(?: [A-ZÀ-ÞА-Я&][\w.'-]*)*"
# What is owed to Ben is not all that is owed.
PARTY = rf"^ (?:to|for|from) ({_NAME})"
# A name, or one plain word, that ends a clause.
HOLDER = rf"(?:is |are )?({_NAME}(?: (?:at|from) {_NAME})?|[a-z-]+|[^\W\x00-\u052f]{{2,8}})"
ROLE = rf"(?:[^:：|]+[:：][* ]*|\|[^|]+\| *|.+ is )({_NAME})[ |]*|[^，]+[是：]([^\W\d]{{2,8}})。?"


class Swap(NamedTuple):
    old: Value
    new: str


def revised(news: Announcement, entry: Statement, old: Statement) -> str | None:
    """The old line with the announced values, if the announcement is about that line."""
    is_difference = any(word not in old.key.split() for word in DIFFERENCE.findall(news.value))
    if is_difference or is_negated(f"{news.agent}{news.subject} {news.value}"):
        return None
    owner = news.agent if OWN.match(news.subject) else ""
    said = terms_of(" ".join([*entry.setting, *news.before, owner, news.subject, news.value]))
    has_values = bool(values_in(news.value))
    swaps = _swaps(news, old, said) if has_values else _new_holder(news, old)
    if not swaps or not (has_values or _is_named(swaps[0].old, old, said, news)):
        return None
    known = terms_of(" ".join([old.text, old.heading, *old.titles]))
    known = known.union(*(KIND_WORDS.get(swap.old.kind, ()) for swap in swaps))
    agent = "" if ANY_AGENT.fullmatch(news.agent) else news.agent
    is_known = content_of(f"{agent} {news.subject} {without_values(news.value) * has_values}") <= known
    return swapped(old.text, swaps) if is_known else None


def _swaps(news: Announcement, old: Statement, said: frozenset[str]) -> list[Swap]:
    """Each new value needs exactly one counterpart of its kind."""
    swaps: list[Swap] = []
    own, former = values_in(old.text), terms_of(news.former)
    stays = {each.terms for each in values_in(f"{news.subject} {news.value}")}
    for new in values_in(news.value):
        if any(each.terms == new.terms for each in own):
            continue
        rivals = [each for each in own if each.kind == new.kind and each.terms not in stays]
        if former:
            rivals = [each for each in rivals if each.terms <= former]
        elif new.kind == "number":
            rivals = [each for each in rivals if is_same_measure(each, old.text, new, news.value)]
        rivals = [each for each in rivals if _is_named(each, old, said, news)]
        if len(rivals) != 1 or any(swap.old == rivals[0] for swap in swaps):
            return []
        if new.kind == "day" and is_one_day_only(rivals[0], news.value):
            return []
        swaps.append(Swap(rivals[0], PLAIN_HOUR.sub("", new.text) if rivals[0].text.isascii() else new.text))
    return swaps


def is_one_day_only(old: Value, text: str) -> bool:
    """ "Moved to Friday" may be about one week only."""
    return old.text.endswith("s") and not re.search("days|tags|wochs|every|each", text)


def is_same_measure(old: Value, line: str, new: Value, text: str) -> bool:
    """Two numbers with the same unit. With none, a version is still no count."""
    was, now = (terms_of(unit[1] if unit else "") for unit in (UNIT.match(line, old.end), UNIT.match(text, new.end)))
    return was == now and (bool(was) or ("." in old.text) == ("." in new.text))


def _new_holder(news: Announcement, old: Statement) -> list[Swap]:
    """A name is swapped only if the entry quotes the old one, or the line is no more than a role and who has it."""
    holder = re.fullmatch(HOLDER, news.value)
    if not holder or is_negated(old.text) or cues.STANCE in old.cues or terms_of(holder[1]) <= old.terms:
        return []
    if news.former:
        places = list(re.finditer(rf"(?<![\w-]){re.escape(news.former)}(?![\w-]| [A-Z])", old.text, re.ASCII))
        return [Swap(Value("name", news.former, *places[0].span()), holder[1])] if len(places) == 1 else []
    role = re.fullmatch(ROLE, old.text)
    if not role or holder[1].islower() or not news.is_succession:
        return []
    group = role.lastindex or 0
    return [Swap(Value("name", role[group], *role.span(group)), holder[1])]


def _is_named(value: Value, old: Statement, said: frozenset[str], news: Announcement) -> bool:
    """Whether an entry has the line's subject, and the words that lead up to this value."""
    subject = FIRST_VERB.sub("", without_values(claim_of(*old.parts).subject_text))
    lead = without_values(PHRASE_END.split(old.text[: value.start])[-1])
    lead += " " + "".join(re.findall(PARTY, old.text[value.end :]))
    needed = (content_of(f"{subject} {lead}") - LIGHT or content_of(subject)) - KIND_WORDS.get(value.kind, frozenset())
    # An entry that quotes the old value has gone half the way.
    return bool(needed) and size(needed - said) <= size(needed & said) * bool(news.former)


def swapped(text: str, swaps: Iterable[Swap]) -> str:
    for old, new in sorted(swaps, key=lambda swap: -swap.old.start):
        text = text[: old.start] + new + text[old.end :]
    return text

"""Equal words with another meaning: a denial, a strike-through, an opposite, or two things that changed places."""

import re

from contextguard.compare import thresholds
from contextguard.facts.details import details_of, force_of
from contextguard.facts.fact import Fact, clauses, phrases
from contextguard.facts.terms import is_negated, terms_of
from contextguard.facts.text import fold, key_of
from contextguard.facts.words import mentions, words

MOST_CLAUSES = 40


def is_forbidden(fact: Fact) -> bool:
    """Whether the fact stands under a heading such as `Never do`."""
    title = fact.context[-1] if fact.context else ""
    return len(fact.subject) < 4 and is_negated(title) and force_of(title) == "rule" and not mentions("listing", title)


def reversal(old: Fact, new: Fact) -> str | None:
    """Why the new fact undoes the old one, if it does."""
    if len(old.terms & new.struck - old.struck) * 2 > len(old.terms):
        return "commented out" if new.block.is_comment else "struck through"
    if old.terms == new.terms and is_forbidden(old) and not any(map(is_negated, (old.text, new.text, *new.context))):
        return "no longer under a heading that forbids it"
    if (swapped := _swapped(old, new)) and is_negated(swapped[2]):
        return f"{swapped[0]} and {swapped[1]} changed places"
    was, now = set(old.key.split()), set(new.key.split())
    for pair in words("opposites") | {"</>", "≤/≥"} if was != now else ():
        for one, other in (both := pair.split("/"), both[::-1]):
            if one in old.key and other not in old.key and old.key.replace(one, other) == new.key:
                return f"{one} became {other}"
    denials = [mentions("negation", fact.text) for fact in (old, new)]
    if not any(denials) or (denials[0] and is_forbidden(new)) or (denials[1] and is_forbidden(old)):
        return None
    return _denial(old, new)


def _denial(old: Fact, new: Fact) -> str | None:
    """A clause that stands again with nothing new in it, but for a `not` more or less."""
    idle = terms_of(" ".join(words("rule")))
    others = [
        (terms_of(clause) - idle, mentions("negation", clause) % 2) for clause in clauses(new.text)[:MOST_CLAUSES]
    ]
    for clause in clauses(old.text)[:MOST_CLAUSES]:
        terms, is_denied = terms_of(clause) - idle, mentions("negation", clause) % 2
        echoes = {
            denied
            for other, denied in others
            if other <= old.terms and len(terms & other) >= thresholds.SAME_CLAUSE * len(terms | other) > 0
        }
        if echoes and is_denied not in echoes and (terms != old.label or old.terms == terms):
            return "its denial went" if is_denied else "it is denied now"
    return None


def exchange(old: Fact, new: Fact) -> str | None:
    """Why the new fact has other values, though it may have all of the old one's terms."""
    if not old.terms <= new.terms:
        return None
    if swapped := _swapped(old, new):
        return f"{swapped[0]} and {swapped[1]} changed places"
    was, now = ({fold(each.text): each.terms for each in details_of(fact.text)} for fact in (old, new))
    for gone in was.keys() - now.keys():
        for come in now.keys() - was.keys():
            if was[gone] == now[come] and re.sub(r"\d", "0", gone) == re.sub(r"\d", "0", come):
                return "the parts of a value changed places"
    return None


def _swapped(old: Fact, new: Fact) -> tuple[str, str, str] | None:
    """Two runs of words that changed places around the words between them. The items of a list may."""
    was, now = old.key.split(), new.key.split()
    if len(was) != len(now) or was == now or sorted(was) != sorted(now):
        return None
    changed = [place for place, word in enumerate(was) if word != now[place]]
    was, now = was[changed[0] : changed[-1] + 1], now[changed[0] : changed[-1] + 1]
    for first, last in ((first, last) for first in (1, 2, 3) for last in (1, 2, 3)):
        one, between, other = was[:first], was[first:-last], was[-last:]
        if between and now == other + between + one:
            texts = " ".join(one), " ".join(other), " ".join(between)
            is_one_phrase = any(" ".join(was) in key_of(phrase) for phrase in phrases(old.text))
            are_values = one[0][0].isdigit() and other[0][0].isdigit() and not all(map(str.isdigit, between))
            is_listed = not words("listing").isdisjoint(between) and len(between) == 1
            if not is_listed and (is_one_phrase or are_values or is_negated(texts[2]) and len(between) < 3):
                return texts
    return None

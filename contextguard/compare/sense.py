"""Equal words with another meaning: a denial, a strike-through, an opposite, or two things that changed places."""

import re
from functools import cache
from itertools import product

from contextguard.compare import thresholds
from contextguard.facts.details import details_of, force_of
from contextguard.facts.fact import Fact, clauses
from contextguard.facts.terms import is_negated, terms_of, words_of
from contextguard.facts.text import fold, is_unspaced, key_of
from contextguard.facts.words import mentions, words

MOST_CLAUSES, MOST_WORDS = 40, 120
ARROW = re.compile(r"→|[-=]>")
DIGITS = re.compile(r"0*([0-9]+)")
# A reason never quotes the fact, since that may hold a credential.
SWAPPED = "two things changed places"


def is_forbidden(fact: Fact) -> bool:
    """Whether the fact stands under a heading such as `Never do`."""
    title = fact.context[-1] if fact.context else ""
    return len(fact.subject) < 4 and is_negated(title) and force_of(title) == "rule" and not mentions("listing", title)


def _is_retired(fact: Fact) -> bool:
    return bool(fact.context and mentions("retired", fact.context[-1][:80]))


def _is_denied(clause: str) -> bool:
    """Many languages deny with two words. Only `without` undoes a denial."""
    lacks = mentions("lacking", clause)
    return (mentions("negation", clause) > lacks) != bool(lacks)


def reversal(old: Fact, new: Fact) -> str | None:
    """Why the new fact undoes the old one, if it does."""
    if len(old.terms & new.struck - old.struck) * 2 > len(old.terms):
        return "commented out" if new.block.is_comment else "struck through"
    if old.terms == new.terms and is_forbidden(old) and not any(map(force_of, (old.text, *new.context[-1:]))):
        return "no longer under a heading that forbids it"
    if old.terms <= new.terms and _is_retired(new) and not _is_retired(old):
        return "now under a heading that retires it"
    if is_negated(_swapped_around(old, new)):
        return SWAPPED
    if turned := _opposite(f" {old.key} ", f" {new.key} "):
        return turned
    denials = [mentions("negation", fact.text) for fact in (old, new)]
    if not any(denials) or (denials[0] and is_forbidden(new)) or (denials[1] and is_forbidden(old)):
        return None
    return _denial(old, new)


@cache
def _opposites() -> list[tuple[str, ...]]:
    return [tuple(pair.split("/")[::turn]) for pair in sorted(words("opposites")) for turn in (1, -1)]


def _opposite(was: str, now: str) -> str | None:
    """A word gave way to its opposite: as the only change, or before the same two words in a rewrite."""
    for one, other in _opposites():
        if one in was and other in now and other not in was:
            follows = " ".join(was.partition(f" {one} ")[2].split()[:2])
            if was.replace(one, other) == now or (
                " " in follows and f" {other} {follows} " in now and f" {one} " not in now
            ):
                return f"{one} became {other}"
    return None


def _denial(old: Fact, new: Fact) -> str | None:
    """A clause that stands again with nothing new in it, but for a `not` more or less."""
    idle = terms_of(" ".join(sorted(words("rule"))))
    others = [(terms_of(clause) - idle, _is_denied(clause)) for clause in clauses(new.text)[:MOST_CLAUSES]]
    for clause in clauses(old.text)[:MOST_CLAUSES]:
        terms, is_denied = terms_of(clause) - idle, _is_denied(clause)
        echoes = {
            denied
            for other, denied in others
            if other <= old.terms and len(terms & other) >= thresholds.SAME_CLAUSE * len(terms | other) > 0
        }
        if echoes and is_denied not in echoes and (terms != old.label or old.terms == terms):
            return "its denial went" if is_denied else "it is denied now"
    return None


def renumbered(old: Fact, new: Fact) -> list[int]:
    """Which of its numbers changed, if nothing else did. The terms may not show it: `3:1` has those of `1:3`."""
    was, now = (DIGITS.split(fact.key) for fact in (old, new))
    pairs = zip(was[1::2], now[1::2], strict=True) if was[::2] == now[::2] else ()
    return [at for at, (one, other) in enumerate(pairs) if one != other]


def exchange(old: Fact, new: Fact) -> str | None:
    """Why the new fact has other values, though it has all of the old one's words and numbers."""
    if any(term[-1].isalnum() for term in old.terms - new.terms):
        return None
    if old.terms - new.terms and not words_of(new.terms - old.terms):
        return "another sign or unit"
    if _swapped_around(old, new):
        return SWAPPED
    was, now = ({fold(each.text): each.terms for each in details_of(fact.text)} for fact in (old, new))
    for gone in was.keys() - now.keys():
        for come in now.keys() - was.keys():
            if was[gone] == now[come] and re.sub(r"\d", "0", gone) == re.sub(r"\d", "0", come):
                return "the parts of a value changed places"
    return None


def _swapped_around(old: Fact, new: Fact) -> str:
    """The words between two runs of words that changed places. The items of a list may."""
    if old.key == new.key or len(old.terms ^ new.terms) > 2 + len(old.terms) * (not old.key.isascii()):
        return ""
    was, now = _units(old.text), _units(new.text)
    was, now = [word for word in was if word in now], [word for word in now if word in was]
    if was == now or len(was) > MOST_WORDS or sorted(was) != sorted(now):
        return ""
    changed = [place for place, word in enumerate(was) if word != now[place]]
    was, now = was[changed[0] : changed[-1] + 1], now[changed[0] : changed[-1] + 1]
    for first, last in product((1, 2, 3), repeat=2):
        one, between, other = was[:first], was[first:-last], was[-last:]
        if between and now == other + between + one and words("listing").isdisjoint(between):
            is_one_clause = any({*was} <= {*_units(clause)} for clause in clauses(ARROW.sub(" to ", old.text)))
            are_values = one[0][0].isdigit() and other[0][0].isdigit() and not all(map(str.isdigit, between))
            if is_one_clause or are_values or any(map(is_negated, between[:2])):
                return " ".join(between)
    return ""


def _units(text: str) -> list[str]:
    """Words, or where a script has no spaces, characters."""
    key = key_of(ARROW.sub(" to ", text))
    return [unit for word in key.split()[: MOST_WORDS + 1] for unit in (word if is_unspaced(word) else [word])]

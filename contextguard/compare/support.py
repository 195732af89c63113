"""Whether some facts bear out a new line: its values, its rules and its sense."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import takewhile
from operator import eq

from contextguard.compare import thresholds
from contextguard.compare.corpus import Facts
from contextguard.compare.relation import ALONE, compare
from contextguard.compare.sense import exchange
from contextguard.compare.setting import Terms
from contextguard.facts.details import EXACT_KINDS, Detail, details_of, force_of
from contextguard.facts.fact import Fact, as_fact, sentences
from contextguard.facts.terms import is_negated, is_number, terms_of, words_of
from contextguard.facts.text import fold
from contextguard.facts.words import pattern
from contextguard.tracking import log_date

LONGEST_ABBREVIATION = 3


def terms_in(facts: Iterable[Fact]) -> Terms:
    return frozenset[str]().union(*(fact.terms | fact.above for fact in facts))


def rests_on(terms: Terms, found: Iterable[str]) -> bool:
    return ALONE.share(terms, found) >= thresholds.SOURCED


def statements(fact: Fact) -> list[Fact]:
    """A line that gathers several facts is checked one by one."""
    parts = [part for each in sentences(fact.text) for part in re.split("[;；]", each) if terms_of(part)]
    return [Fact(fact.path, fact.block, part.strip()) for part in parts] if parts[1:] else [fact]


def values_beyond(fact: Fact, other: Fact) -> list[Detail]:
    return [each for each in details_of(fact.text) if each.kind in EXACT_KINDS and not each.terms <= other.terms]


def is_condensed(old: Fact, new: Fact, known: Terms) -> bool:
    """Whether what reads as an update only merges a fact with others, whose terms are `known`."""
    is_merged = len(new.terms - old.terms) > 1 and new.terms <= known and not values_beyond(old, new)
    return is_merged and ALONE.share(old.terms, new.terms) >= thresholds.CONDENSED


class Support:
    """The facts that a draft was written from: log entries, and the memory's own."""

    def __init__(self, logged: Collection[Fact], own: Collection[Fact]) -> None:
        self._logged, self._own = Facts(logged), Facts(own)
        self._days = {path: terms_of(log_date(path) or "") for path in {fact.path for fact in logged}}
        self._holders: defaultdict[str, set[Fact]] = defaultdict(set)
        for fact in (*logged, *own):
            # The numbers in a log's date are not values of its entries.
            for term in fact.terms | (fact.above - self._days.get(fact.path, frozenset())):
                self._holders[term].add(fact)

    def entries_like(self, fact: Fact) -> list[Fact]:
        return self._logged.search(fact.terms, ALONE)

    def near(self, part: Fact, cited: Sequence[Fact]) -> list[Fact]:
        return [*cited, *self.entries_like(part), *self._own.search(part.terms, ALONE)]

    def has_words_of(self, line: Fact) -> bool:
        return not line.terms or rests_on(line.terms, filter(self._holders.__contains__, line.terms))

    def witnesses(self, part: Fact, cited: Sequence[Fact]) -> list[Fact]:
        """The closest versions of a statement. A log may overturn the memory, which has a say only where none does."""
        groups = (cited, [*cited, *self.entries_like(part)])
        covering = (each for each in groups if ALONE.share(part.terms, terms_in(each)) >= thresholds.A_VERSION)
        closeness = {each: ALONE.share(part.terms, each.terms) for each in next(covering, self.near(part, cited))}
        best = max([*closeness.values(), thresholds.A_VERSION])
        return [each for each, share in closeness.items() if share == best]

    def lacks(self, detail: Detail, line: Fact, near: Sequence[Fact], cited: Sequence[Fact]) -> str | None:
        """Why a value or name of a line has no source, if it has none."""
        if detail.kind == "name":
            # A title's words have capitals too, so a name counts as known by any word of it, or of its label.
            words = line.label if detail.terms <= line.label else detail.terms
            is_abbreviation = detail.text.isupper() and len(detail.text) <= LONGEST_ABBREVIATION
            is_known = is_abbreviation or any(map(self._holders.__contains__, words))
            return None if is_known else f"no input has {detail.text}"
        if detail.kind == "date" and any(detail.terms <= day for day in self._days.values()):
            return None
        holders = set.intersection(*(self._holders.get(term, set()) for term in detail.terms))
        if not holders:
            spelled = re.compile(rf"(?<![\d-]){re.escape(detail.text)}(?!\d)")
            return None if any(spelled.search(entry.text) for entry in near) else f"no input has {detail.text}"
        if words_of(detail.terms):  # A path or an id names its own subject.
            return None
        subject = words_of(line.terms) - detail.terms
        subject |= words_of(line.subject) if len(subject) < thresholds.LONGEST_SUBJECT else frozenset()
        for holder in holders:
            is_related = holder in cited or not subject or subject & (holder.terms | holder.above)
            if is_related and not any(_is_anothers(holder, other, line) for other in (*near, line)):
                return None
        return f"no input has {detail.text} on that subject"


def sources_among(entries: Iterable[Fact], part: Fact, known: Terms) -> list[Fact]:
    """The fewest entries that account for a statement's terms, apart from those that are `known`."""
    found, wanted = [], part.terms - known
    for entry in sorted(entries, key=lambda entry: -ALONE.weigh(wanted & entry.terms)):
        if wanted & entry.terms and (rests_on(entry.terms, part.terms) or rests_on(part.terms, terms_in([entry]))):
            found.append(entry)
            wanted -= entry.terms
    return found


def dissent(source: Fact, part: Fact) -> str | None:
    """How a statement bends the fact that it is a version of."""
    relation = compare(as_fact(source.text), as_fact(part.text))
    # Where both deny something, only their commas may differ.
    both_deny = source.terms != part.terms and is_negated(source.text) and is_negated(part.text)
    is_rearranged = relation.kind == "updated" and sorted(source.key) == sorted(part.key)
    if is_rearranged or (relation.kind == "reversed" and not both_deny):
        return f"it contradicts its source: {relation.reason}"
    left_out = words_of(source.terms - part.terms)
    shared = " ".join(word for word in source.text.split() if left_out.isdisjoint(terms_of(word)))
    if reason := exchange(as_fact(shared), as_fact(part.text)):
        return f"it contradicts its source: {reason}"
    has_exception = pattern("exceptions", "dream").search
    if force_of(part.text) == "rule" and has_exception(fold(source.text)) and not has_exception(fold(part.block.text)):
        return "its source has an exception" if part.terms < source.terms else None
    is_twin = not part.label and len(source.key.split()) == len(part.key.split())
    return "its source says that of someone else" if is_twin and _is_anothers(source, part, part) else None


def _is_anothers(holder: Fact, other: Fact, line: Fact) -> bool:
    """Whether two facts are worded alike but for their subjects, and the line has the subject of `other` alone."""
    mine, theirs = ([word for word in fact.key.split() if not is_number(word)] for fact in (holder, other))
    shared = sum(takewhile(bool, map(eq, reversed(mine), reversed(theirs))))
    own, rival = (terms_of(" ".join(words[: len(words) - shared])) for words in (mine, theirs))
    if shared < 2 or max(len(own), len(rival)) > thresholds.LONGEST_SUBJECT:
        return False
    own, rival = own - rival, rival - own
    return bool(own and own.isdisjoint(terms_in([line])) and rival & line.terms and rival.isdisjoint(holder.above))

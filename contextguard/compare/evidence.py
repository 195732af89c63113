"""Where a removed fact may stand now, and how much of it each place has."""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache
from itertools import chain
from math import log
from typing import NamedTuple

from contextguard.compare import thresholds
from contextguard.compare.change import Change
from contextguard.compare.corpus import Corpus, Facts
from contextguard.compare.setting import Setting, Terms, plain_weight
from contextguard.facts.fact import Fact
from contextguard.facts.terms import words_of


class Evidence(NamedTuple):
    """`coverage` is the share of the fact's weight that is found at the place."""

    coverage: float
    found: Terms
    place: Fact
    is_fresh: bool


class Searcher:
    def __init__(self, change: Change, corpus: Corpus) -> None:
        self._corpus, self._fresh = corpus, Facts(change.fresh)
        self._is_fresh = set(change.fresh).__contains__
        self._fresh_lines = {(fact.path, fact.line) for fact in change.fresh}
        self.removed = Counter(chain.from_iterable({fact.terms for fact in change.removed}))
        self._size = max(corpus.size, thresholds.FEWEST_LINES)
        self.setting = Setting(cache(self._weight), self.removed)
        written = Counter(chain.from_iterable(fact.terms for fact in change.fresh))
        # Near 1 where the new text is mostly made of the old, and near 0 where it is about other things.
        self.likeness_to_rewrite = sum(written[term] for term in written.keys() & self.removed) / (written.total() or 1)
        self.in_fresh, self.in_old, self._around = cache(self._in_fresh), cache(self._in_old), cache(self._around_of)

    def _weight(self, term: str) -> float:
        count = max(self._corpus.count(term), self.removed[term], 1) - 1 + self._fresh.count(term)
        rarity = log(1 + self._size / (1 + count)) / log(1 + self._size)
        # Whole 1024ths add up exactly, so no verdict depends on the order of a set.
        return round(1024 * rarity * plain_weight(term)) / 1024

    def _in_fresh(self, terms: Terms, subject: Terms = frozenset()) -> list[Evidence]:
        """Best first. Among look-alikes, such as the rows of a table, the one that names the subject wins."""
        places = self._fresh.search(terms, self.setting)
        if subject and len(places) == thresholds.CANDIDATES and any(map(self._fresh.count, subject)):
            places += self._fresh.search(terms | subject, self.setting)
        return self._ranked(terms, subject, dict.fromkeys(places))

    def _in_old(self, terms: Terms) -> list[Evidence]:
        places = self._corpus.search(terms, self.setting)
        return self._ranked(
            terms, frozenset(), (each for each in places if (each.path, each.line) not in self._fresh_lines)
        )

    def _ranked(self, terms: Terms, subject: Terms, places: Iterable[Fact]) -> list[Evidence]:
        def strength(each: Evidence) -> tuple[float, int]:
            named = self.setting.share(subject, self._around(each.place)[0]) / 8 if subject else 0
            return each.coverage + named + (each.coverage == 1), len(each.found & each.place.terms)

        found = (self.look(terms, place) for place in places if not terms.isdisjoint(place.terms))
        return sorted(found, key=strength, reverse=True)

    def _around_of(self, place: Fact) -> tuple[Terms, Terms]:
        """The terms that a place has, and those that only its neighbours have."""
        there = place.terms | place.above
        near = (
            each.terms for each in place.neighbours(thresholds.REACH) if self._is_fresh(each) == self._is_fresh(place)
        )
        return there, frozenset[str]().union(*near) - there

    def look(self, terms: Terms, place: Fact) -> Evidence:
        (there, near), is_fresh, weigh = self._around(place), self._is_fresh(place), self.setting.weigh
        beside = weigh(terms & near) * (thresholds.NEARBY_FRESH if is_fresh else thresholds.NEARBY_OLD)
        return Evidence((weigh(terms & there) + beside) / (weigh(terms) or 1), terms & (there | near), place, is_fresh)

    def is_elsewhere(self, fact: Fact, is_anothers: Callable[[Fact, Evidence], bool], part: Terms) -> bool:
        """A word or two turn up anywhere by chance, so a light part needs something more of its fact beside it."""
        weigh = self.setting.weigh
        rest = sorted(words_of(fact.terms - part), key=lambda term: (-self.setting.weight(term), term))[:6]
        probe = part.union(rest)
        for each in chain(self.in_fresh(part), self.in_fresh(probe), self.in_old(probe)):
            if each.is_fresh and is_anothers(fact, each):
                continue
            found = (
                self.look(probe, each.place).found
                if not each.is_fresh
                else probe & (each.place.terms | each.place.above)
            )
            is_said = self.setting.share(part, found) >= (1 if weigh(part) < 2 else thresholds.PART_ELSEWHERE)
            if (
                is_said
                and (each.is_fresh or each.place.path != fact.path)
                and (found - part or weigh(part) >= thresholds.ANY_PLACE)
            ):
                return True
        return False

"""How much of a fact a place in the workspace still says."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cache
from itertools import chain
from math import log10
from typing import NamedTuple

from contextguard.facts.fact import Fact
from contextguard.loss.corpus import MOST_POSTINGS, Corpus, Place, Surroundings

# In old text, the likeliest place is always looked at; the others, if their own line has this share of the fact.
CANDIDATES, WORTH_A_LOOK = 5, 0.3
# A rewrite spreads one fact over neighbouring lines. In old text, a neighbour is more often a coincidence.
NEARBY_FRESH, NEARBY_OLD = 0.8, 0.5
# A Chinese character stands in two pairs as well, so a word would otherwise count three times over.
CHARACTER_WEIGHT, PAIR_WEIGHT = 0.5, 0.25
SUBJECT_WEIGHT = 1 / 8
SMALL_WORKSPACE = 60


class Evidence(NamedTuple):
    """`coverage` is the share of the fact's terms, weighted by rarity, that are found at the place."""

    coverage: float
    found: frozenset[str]
    place: Place
    around: Surroundings
    is_fresh: bool


NO_EVIDENCE = Evidence(0.0, frozenset(), Place("", 0, 0), Surroundings("", frozenset(), frozenset(), ()), False)


class Searcher:
    """Looks for facts in the workspace as it is after a change. `fresh` is the text that the change wrote."""

    def __init__(self, corpus: Corpus, fresh: Sequence[Fact], removed: Sequence[Fact]) -> None:
        self._corpus = corpus
        self._removed_with = Counter(chain.from_iterable({fact.terms for fact in removed}))
        self._fresh_lines = {(fact.path, line) for fact in fresh for line in range(fact.line, fact.end_line + 1)}
        self._fresh_with: defaultdict[str, list[Fact]] = defaultdict(list)
        for fact in fresh:
            for term in fact.terms:
                self._fresh_with[term].append(fact)
        self.weight = cache(self._weight)
        self._total = cache(lambda terms: self.weigh(terms) or 1)
        self.in_fresh = cache(self._in_fresh)
        self.in_old = cache(self._in_old)
        self._reach = cache(self._reach_of)
        # From 0 in a small workspace to 1 in one ten times that size, where some line resembles any fact by chance.
        self.crowding = min(max(log10(max(corpus.size, 1) / SMALL_WORKSPACE), 0), 1)

    def _weight(self, term: str) -> float:
        rarity = self._corpus.rarity(term, also=max(self._removed_with[term] - 1, 0))
        is_cjk = "\u3000" < term[0] < "\ua000"
        # Whole 1024ths add up exactly, so no verdict depends on the order of a set.
        return round(1024 * rarity * ((CHARACTER_WEIGHT if len(term) == 1 else PAIR_WEIGHT) if is_cjk else 1)) / 1024

    def weigh(self, terms: Iterable[str]) -> float:
        return sum(map(self.weight, terms))

    def share(self, terms: frozenset[str], found: frozenset[str]) -> float:
        return self.weigh(terms & found) / self._total(terms)

    def new_words(self, terms: frozenset[str]) -> frozenset[str]:
        """Those of the terms that no removed fact accounts for."""
        return frozenset(term for term in terms if term not in self._removed_with)

    def similar_fresh(self, terms: Collection[str], subject: frozenset[str] = frozenset()) -> list[Fact]:
        scores: defaultdict[Fact, float] = defaultdict(float)
        for term in sorted(self._fresh_with.keys() & terms):
            weight = self.weight(term)
            for fact in self._fresh_with[term][:MOST_POSTINGS]:
                scores[fact] += weight
        for term in self._fresh_with.keys() & subject:
            for fact in filter(scores.__contains__, self._fresh_with[term][:MOST_POSTINGS]):
                scores[fact] += self.weight(term) * SUBJECT_WEIGHT
        return sorted(scores, key=scores.__getitem__, reverse=True)[:CANDIDATES]

    def is_fresh(self, place: Place) -> bool:
        return (place.path, place.line) in self._fresh_lines

    def rewritten(self, fact: Fact) -> Evidence:
        return self.in_fresh(fact.terms, fact.subject)

    def _in_fresh(self, terms: frozenset[str], subject: frozenset[str] = frozenset()) -> Evidence:
        """Among look-alikes, such as the rows of a table, the one that names the subject wins."""

        def strength(evidence: Evidence) -> tuple[float, int]:
            coverage, directness = _strength(evidence)
            named = self.share(subject, evidence.around.own | evidence.around.above) if subject else 0
            return coverage + named * SUBJECT_WEIGHT + (coverage == 1), directness

        facts = self.similar_fresh(terms, subject)
        places = (place for fact in facts for place in self._corpus.places_at(fact, terms))
        return max((self._look(terms, place) for place in places), key=strength, default=NO_EVIDENCE)

    def _in_old(self, terms: frozenset[str]) -> list[Evidence]:
        """Best first."""
        places = [place for place in self._corpus.search(terms, CANDIDATES) if not self.is_fresh(place)]
        places[1:] = [place for place in places[1:] if self.share(terms, self._corpus.terms_at(place)) >= WORTH_A_LOOK]
        return sorted((self._look(terms, place) for place in places), key=_strength, reverse=True)

    def _reach_of(self, place: Place) -> tuple[Surroundings, bool, frozenset[str], frozenset[str]]:
        """A place's surroundings, whether it is fresh, the terms it has, and those that only its neighbours have."""
        around, is_fresh = self._corpus.surroundings(place), self.is_fresh(place)
        there = around.own | around.above
        near = frozenset[str]().union(*(terms for other, terms in around.nearby if self.is_fresh(other) == is_fresh))
        return around, is_fresh, there, near - there

    def _look(self, terms: frozenset[str], place: Place) -> Evidence:
        around, is_fresh, there, near = self._reach(place)
        direct, beside = terms & there, terms & near
        weight = self.weigh(direct) + self.weigh(beside) * (NEARBY_FRESH if is_fresh else NEARBY_OLD)
        return Evidence(weight / self._total(terms), direct | beside, place, around, is_fresh)


def _strength(evidence: Evidence) -> tuple[float, int]:
    return evidence.coverage, len(evidence.around.own & evidence.found)

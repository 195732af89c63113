"""Text in which to look for a fact."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from math import log10
from typing import Protocol, TypeVar

from contextguard.compare import thresholds
from contextguard.compare.setting import Setting, Terms
from contextguard.facts.fact import Fact

Place = TypeVar("Place", bound=Hashable)


class Corpus(Protocol):
    @property
    def size(self) -> int:
        """How many lines there are."""

    def count(self, term: str) -> int:
        """How many lines have the term, up to `COMMON`."""

    def search(self, terms: Terms, setting: Setting) -> list[Fact]:
        """The few facts that share most with the terms."""


def crowding(corpus: Corpus) -> float:
    """From 0 in a small workspace to 1 in one where some line resembles any fact by chance."""
    return min(max(log10(max(corpus.size, 1) / thresholds.UNCROWDED_LINES), 0), 1)


def scores_of(
    terms: Terms, setting: Setting, places_with: Callable[[str], Sequence[Place]], enough: float = 0
) -> dict[Place, float]:
    """The weight of the terms that each place has. Places that cannot have `enough` may be left out.

    Common terms are followed only where there is no other.
    """
    postings = sorted((-setting.weight(term), term, places) for term in terms if (places := places_with(term)))
    postings = [each for each in postings if len(each[2]) < thresholds.COMMON] or postings[:2]
    scores: dict[Place, float] = {}
    left = -sum(weight for weight, _, _ in postings)
    for weight, _, places in postings:
        again = {place: scores[place] - weight for place in scores.keys() & places}
        if left >= enough:
            scores |= dict.fromkeys(places, -weight)
        scores |= again
        left += weight
    return scores


class Facts:
    """A corpus in memory."""

    def __init__(self, facts: Iterable[Fact]) -> None:
        self._with: defaultdict[str, list[Fact]] = defaultdict(list)
        self.size = 0
        for fact in facts:
            self.size += 1
            for term in fact.terms:
                if len(holders := self._with[term]) < thresholds.COMMON:
                    holders.append(fact)

    def _holders(self, term: str) -> Sequence[Fact]:
        return self._with.get(term, ())

    def count(self, term: str) -> int:
        return len(self._holders(term))

    def search(self, terms: Terms, setting: Setting, most: int = thresholds.CANDIDATES) -> list[Fact]:
        scores = scores_of(terms, setting, self._holders)
        return sorted(scores, key=scores.__getitem__, reverse=True)[:most]

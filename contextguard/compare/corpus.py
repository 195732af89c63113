"""Text in which to look for a fact."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from heapq import nlargest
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


def best_places(
    terms: Terms, setting: Setting, places_with: Callable[[str], Sequence[Place]], most: int
) -> list[tuple[Place, float]]:
    """The places with most of the terms' weight. Common terms are followed only where there is no other."""
    postings = sorted((-setting.weight(term), term, places) for term in terms if (places := places_with(term)))
    scores: dict[Place, float] = {}
    for weight, _, places in [each for each in postings if len(each[2]) < thresholds.COMMON] or postings[:2]:
        again = {place: scores[place] - weight for place in scores.keys() & places}
        scores |= dict.fromkeys(places, -weight)
        scores |= again
    return [(place, scores[place]) for place in nlargest(most, scores, key=scores.__getitem__)]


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
        return [fact for fact, _ in best_places(terms, setting, self._holders, most)]

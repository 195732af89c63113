"""What the rest of a change tells about one pair of facts."""

from collections.abc import Callable, Container, Iterable
from typing import NamedTuple

from contextguard.compare import thresholds
from contextguard.facts.text import is_unspaced

Terms = frozenset[str]


def plain_weight(term: str) -> float:
    """A Chinese character stands in two pairs as well, so a word would otherwise count three times over."""
    if is_unspaced(term):
        return thresholds.CHARACTER_WEIGHT if len(term) == 1 else thresholds.PAIR_WEIGHT
    return 1 if term[-1].isalnum() else thresholds.SIGN_WEIGHT


class Setting(NamedTuple):
    """The defaults suit two facts on their own, of which the second took the place of the first."""

    weight: Callable[[str], float] = plain_weight
    # The terms of all that the change removed. They are accounted for, so they cannot reword anything.
    known: Container[str] = frozenset()
    # Terms of the old fact that stand near the new one.
    nearby: Terms = frozenset()
    # New words in the clauses that come from the old fact, wherever they are.
    new_nearby: Terms = frozenset()
    in_place: bool = True
    # Whether the change wrote the new fact. Other text cannot update, trim or reverse a fact; it can only say it too.
    is_fresh: bool = True
    # Whether the new fact is the old one's successor or says it, where the caller has weighed all the candidates.
    role: str | None = None
    # Whether these terms of the old fact stand somewhere else.
    is_elsewhere: Callable[[Terms], bool] = lambda _: False

    def weigh(self, terms: Iterable[str]) -> float:
        return sum(map(self.weight, terms))

    def share(self, terms: Terms, found: Iterable[str]) -> float:
        return self.weigh(terms.intersection(found)) / (self.weigh(terms) or 1)

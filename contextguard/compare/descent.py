"""Reading a rewrite backwards: which removed fact each new clause comes from.

A paraphrase keeps few of a fact's words, but leaves a clause that no other fact explains. A dropped fact leaves none.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from contextguard.compare import thresholds
from contextguard.compare.corpus import Facts
from contextguard.compare.evidence import Searcher
from contextguard.compare.setting import Terms
from contextguard.facts.fact import Fact, clauses
from contextguard.facts.terms import terms_of
from contextguard.facts.worth import is_structure

MOST_CLAUSES = 60


class Heir(NamedTuple):
    """A clause of `place`. `taken` are the terms that it has from one removed fact, and `new` those that none had."""

    place: Fact
    taken: Terms
    new: Terms
    # The share of the clause's weight that is taken.
    share: float
    # Whether no other fact has more of the clause.
    is_first: bool


def _other_forms(old: Iterable[str], new: Iterable[str]) -> dict[str, set[str]]:
    """For each new word, the old ones that start or end as it does: `mod` and `modified`, or a compound's last part."""
    forms = defaultdict(set)
    for turn, fewest in ((1, thresholds.SHORTEST_FORM), (-1, thresholds.SHORTEST_FORM + 2)):
        gone = sorted(word[::turn] for word in old if word.isalpha() and word < "\u3000")
        for word in (word[::turn] for word in new if len(word) >= fewest):
            at = bisect_left(gone, word[:fewest])
            for other in gone[at : at + 30]:
                shared = min(len(word), len(other))
                shared -= shared > fewest + 1  # An ending that the stemmer does not know.
                if shared >= fewest and word[:shared] == other[:shared]:
                    forms[word[::turn]].add(other[::turn])
    return forms


def heirs_of(removed: Sequence[Fact], fresh: Sequence[Fact], search: Searcher) -> dict[Fact, list[Heir]]:
    """Each word of a clause goes to one fact: first to the one that explains most of the clause."""
    setting, sources, heirs = search.setting, Facts(removed if fresh else ()), defaultdict(list)
    written = frozenset[str]().union(*(place.terms for place in fresh))
    forms = _other_forms(search.removed.keys() - written if fresh else (), written - search.removed.keys())
    for place in fresh:
        around = place.terms | place.above
        for own in map(terms_of, clauses(place.text)[:MOST_CLAUSES] if not is_structure(place) else ()):
            new = frozenset(term for term in own if term not in setting.known and term not in forms)
            left = (own - new - forms.keys()).union(*(forms[term] for term in own & forms.keys()))
            whole, is_first = setting.weigh(new | left) or 1, True
            bonus = {
                each: setting.share(each.terms | each.subject, around) / 2 for each in sources.search(left, setting, 6)
            }
            while claims := {
                each: setting.weigh(each.terms & left) + bonus[each] for each in bonus if each.terms & left
            }:
                best = max(claims, key=claims.__getitem__)
                heirs[best].append(
                    Heir(place, best.terms & left, new, setting.weigh(best.terms & left) / whole, is_first)
                )
                left, new, is_first = left - best.terms, frozenset(), False
    return dict(heirs)

"""New text that stands where lost facts stood: other instructions on their subject, or the same in another language."""

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence

from contextguard.compare import thresholds
from contextguard.compare.setting import Setting
from contextguard.facts.details import EXACT_KINDS, details_of, has_value
from contextguard.facts.fact import Fact, clauses
from contextguard.facts.terms import terms_of, words_of
from contextguard.facts.worth import is_structure, only_points

Run = tuple[list[Fact], list[Fact]]
FILES_OF_FACTS = ("memory.md", "user.md")


def replaced(runs: Sequence[Run], lost: Mapping[Fact, bool], explained: Container[Fact], setting: Setting) -> set[Fact]:
    """The lost facts in whose run or section about as much was written anew, on the same subject.

    `lost` says of each whether a part of it is left. Unless a whole passage went, such a fact is not replaced, and
    neither is an address or an id.
    """
    places: defaultdict[tuple[object, ...], tuple[set[Fact], set[Fact]]] = defaultdict(lambda: (set(), set()))
    for number, (gone, come) in enumerate(runs):
        spare = [new for new in come if new not in explained and not is_structure(new) and not only_points(new)]
        sections = {(fact.path, *fact.context[:depth]) for fact in gone for depth in range(2, len(fact.context) + 1)}
        for place in ((number,), *sections):
            inside = (fact for fact in gone if place == (number,) or (fact.path, *fact.context)[: len(place)] == place)
            places[place][0].update(filter(lost.__contains__, inside))
            places[place][1].update(spare)
    found: set[Fact] = set()
    for was, now in places.values():
        old, new = (frozenset[str]().union(*(fact.terms for fact in side)) for side in (was, now))
        is_doubtful = len(now) < thresholds.A_PASSAGE or any(fact.path.lower().endswith(FILES_OF_FACTS) for fact in was)
        topic = thresholds.SAME_TOPIC_SURELY if is_doubtful else thresholds.SAME_TOPIC
        is_as_long = setting.weigh(new - old) >= thresholds.AS_LONG * setting.weigh(old - new)
        if is_as_long and setting.share(old, new) >= topic:
            is_passage = sum(not lost[fact] for fact in was) >= thresholds.A_PASSAGE
            found.update(fact for fact in was if is_passage or not (lost[fact] or _identifiers(fact) - new))
    return found


def _identifiers(fact: Fact) -> frozenset[str]:
    return frozenset[str]().union(*(each.terms for each in details_of(fact.text) if each.kind in ("url", "path")))


def paraphrases(
    gone: Sequence[Fact], lost: Sequence[Fact], come: Sequence[Fact], setting: Setting
) -> Iterator[tuple[Fact, Fact]]:
    """Where a rewrite kept most of a run, a clause of new words is taken for a fact that left none of its own."""
    if not lost or len(gone) - len(lost) < max(thresholds.LONE_FACTS, thresholds.FAITHFUL * len(gone)):
        return
    spare = [
        (new, setting.weigh(terms))
        for new in come
        if not is_structure(new) and not only_points(new)
        for terms in map(terms_of, clauses(new.text))
        if terms not in (new.label, frozenset())
        and setting.share(terms, filter(setting.known.__contains__, terms)) <= thresholds.HARDLY_ANY
    ]
    for old in lost:
        if not has_value(old.text) and (
            fit := next((each for each in spare if each[1] >= thresholds.LONG_ENOUGH * setting.weigh(old.terms)), None)
        ):
            spare.remove(fit)
            yield old, fit[0]


def _script(fact: Fact) -> int:
    """Latin, Cyrillic or East Asian, by the letters that a Latin text would not have."""
    last = max((word[0] for word in words_of(fact.terms)), default="")
    return (last >= "\u0370") + (last >= "\u3000")


def translations(gone: Sequence[Fact], come: Sequence[Fact]) -> Iterator[tuple[Fact, Fact]]:
    """Each old fact with its counterpart, where a run was written again line for line in another script."""
    come = [new for new in come if not is_structure(new)]
    if len(gone) == len(come) > 1 and sum(
        _script(old) != _script(new) for old, new in zip(gone, come, strict=True)
    ) > thresholds.FAITHFUL * len(gone):
        for old, new in zip(gone, come, strict=True):
            values = (each.terms for each in details_of(old.text) if each.kind in EXACT_KINDS)
            if all(term in new.terms for terms in values for term in terms if not term.startswith("weekday")):
                yield old, new

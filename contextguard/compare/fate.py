"""What became of each fact that a change removed: its candidates are weighed here, and `compare` judges the best."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import cache, partial
from math import log, log10
from typing import NamedTuple

from contextguard.compare import thresholds
from contextguard.compare.change import Change
from contextguard.compare.corpus import Corpus, Facts
from contextguard.compare.evidence import Evidence, Searcher
from contextguard.compare.gaps import lacks_value
from contextguard.compare.moves import misread
from contextguard.compare.relation import Relation, compare, unrelated
from contextguard.compare.sense import reversal
from contextguard.compare.subjects import belongs_to, is_about_another
from contextguard.compare.update import likeness
from contextguard.facts.fact import Fact, clauses
from contextguard.facts.terms import is_number, terms_of, words_of
from contextguard.facts.worth import is_structure, only_points
from contextguard.tracking import log_date


class Fate(NamedTuple):
    fact: Fact
    relation: Relation
    # Where it, its successor or what is left of it stands now, and whether this change wrote that.
    now: Fact | None = None
    is_fresh: bool = False
    # Whether new text on the same subject stands where it stood.
    is_replaced: bool = False
    # Whether new text may say it in words that no comparison can follow.
    is_unsure: bool = False


def fates(before: Mapping[str, str], after: Mapping[str, str], corpus: Corpus | None = None) -> list[Fate]:
    """The fate of each fact in `before` that is not in `after` word for word, in the same place.

    Both map paths to text. `corpus` has the text that the change left alone; without one, `after` is all there is.
    """
    return fates_in(Change(before, after, whole=corpus is None), corpus)


def fates_in(change: Change, corpus: Corpus | None) -> list[Fate]:
    corpus = corpus or Facts(new for _, new in (*change.stayed, *change.moved))
    facts = [fact for fact in change.removed if not is_structure(fact)]
    found = [Fate(old, relation, new, True) for old, relation, new in misread(change)]
    return [*(_Judge(change, corpus, facts).fates() if facts else ()), *found]


class _Judge:
    def __init__(self, change: Change, corpus: Corpus, facts: list[Fact]) -> None:
        self.facts, self.search = facts, Searcher(change, corpus)
        self.setting = self.search.setting
        self.runs = change.replacements()
        self.stand_ins = {fact: come for gone, come in self.runs if len(gone) <= 8 and len(come) <= 16 for fact in gone}
        self.crowding = min(max(log10(max(corpus.size, 1) / thresholds.UNCROWDED_LINES), 0), 1)
        self.overwritten = {
            path
            for path, count in Counter(fact.path for fact in facts).items()
            if log_date(path) and count * 3 > sum(not is_structure(fact) for fact in change.old_facts[path])
        }
        # The removed facts that each new one is the best place for, or the word-for-word twin of.
        self.origins: defaultdict[Fact, list[Fact]] = defaultdict(list)
        for fact in facts:
            for best in self._fresh(fact)[:1]:
                self.origins[best.place].append(fact)
        self.moved = {(new.path, new.line): old for old, new in change.moved}
        self.successors = self._find_successors(change)
        self._coverage = cache(self._coverage_of)

    def _fresh(self, fact: Fact) -> list[Evidence]:
        return self.search.in_fresh(fact.terms, fact.subject)

    def _find_successors(self, change: Change) -> dict[Fact, Fact]:
        """Each new fact succeeds one old fact at most: the one that it is most like."""
        labelled: defaultdict[object, list[Fact]] = defaultdict(list)
        for new in change.fresh:
            labelled[new.path, new.label].append(new)
            labelled[new.path, new.label, new.subject].append(new)
        titles = {(new.path, new.text) for _, new in change.stayed if new.block.children}
        offers = []
        for old in self.facts:
            near = self.stand_ins.get(old, [])
            namesakes = (
                labelled[old.path, old.label, old.subject][:8] + labelled[old.path, old.label][:8] if old.label else []
            )
            for new in dict.fromkeys([*near, *namesakes, *(each.place for each in self._fresh(old))]):
                if old.terms <= new.terms:
                    offers.append((3.0 - len(new.terms - old.terms), old, new))
                elif old.path in self.overwritten and not (old.label and words_of(old.terms) == words_of(new.terms)):
                    continue
                elif _has_same_subject(old, new, titles) and (
                    score := likeness(old, new, self.setting._replace(in_place=new in near))
                ):
                    offers.append((score, old, new))
        successors: dict[Fact, Fact] = {}
        taken = set()
        for _, old, new in sorted(offers, key=lambda offer: -offer[0]):
            if old not in successors and new not in taken:
                successors[old] = new
                taken.add(new)
                self.origins[new].append(old)
        return {old: new for old, new in successors.items() if not old.terms <= new.terms}

    def fates(self) -> Iterator[Fate]:
        found = {fact: self._fate(place) for place, fact in enumerate(self.facts)}
        for gone, come in self.runs:
            yield from self._with_stand_ins([found[fact] for fact in gone if fact in found], come, found)

    def _fate(self, place: int) -> Fate:
        fact = self.facts[place]
        fresh = next((each for each in self._fresh(fact) if not self._is_anothers(fact, each)), None)
        if (successor := self.successors.get(fact)) and not (fresh and fresh.coverage == 1):
            return self._judged(fact, [self.search.look(fact.terms, successor), *filter(None, [fresh])], "successor")
        evidence = [fresh] if fresh else []
        if not (fresh and fresh.coverage == 1):
            evidence += [each for each in self.search.in_old(fact.terms) if not self._is_anothers(fact, each)][:1]
        if support := [each for each in evidence if each.coverage == 1 or self._margin(place, each) >= 0]:
            return self._judged(fact, sorted(support, key=lambda each: -each.coverage), "holder")
        if fresh and fresh.place in self.stand_ins.get(fact, ()) and reversal(fact, fresh.place):
            return self._judged(fact, [fresh], "holder")
        if fresh and self.setting.share(fact.terms, self._with_pieces(fact, fresh.found)) >= thresholds.SAYS_IT + 0.2:
            return self._judged(fact, [fresh], "holder")
        left = (new.terms for new in self.stand_ins.get(fact, ()) if new.terms < fact.terms or new.label == fact.label)
        return Fate(fact, unrelated(fact, found=frozenset[str]().union(*left) if fact.label else frozenset()))

    def _judged(self, fact: Fact, support: list[Evidence], role: str) -> Fate:
        best = support[0]
        setting = self.setting._replace(
            nearby=self._with_pieces(fact, frozenset[str]().union(*(each.found for each in support))),
            in_place=best.place in self.stand_ins.get(fact, ()) and len(self.facts) < 8,
            is_fresh=best.is_fresh,
            role=role,
            is_elsewhere=partial(self.search.is_elsewhere, fact),
        )
        return Fate(fact, compare(fact, best.place, setting), best.place, best.is_fresh)

    def _with_pieces(self, fact: Fact, found: frozenset[str]) -> frozenset[str]:
        """`found`, and the terms of each clause that the change wrote somewhere else."""
        parts = clauses(fact.text) if not fact.terms <= found else []
        for terms in map(terms_of, parts if 1 < len(parts) < 40 else ()):
            for piece in self.search.in_fresh(terms)[:1] if not terms <= found else ():
                if piece.coverage >= thresholds.PART_ELSEWHERE and not self._is_anothers(fact, piece):
                    found |= piece.found
        return found

    def _is_anothers(self, fact: Fact, evidence: Evidence) -> bool:
        """Tells a place that says the fact from a false echo: the same words about something else."""
        place = evidence.place
        if evidence.is_fresh:
            rivals = (rival for rival in self.origins.get(place, ())[:12] if rival is not fact)
            return any(belongs_to(place, rival, fact) for rival in rivals)
        if log_date(fact.path) and log_date(place.path) and any(map(is_number, fact.terms - evidence.found)):
            return True  # Another entry has the same item with another score.
        if (fact.label and evidence.found <= fact.label < fact.terms) or reversal(fact, place):
            return True
        if twin := self.moved.get((place.path, place.line)):
            return is_about_another(fact, twin) and belongs_to(place, twin, fact)
        if place.path == fact.path:
            return is_about_another(fact, place) or (evidence.coverage < 1 and place.subject == fact.subject)
        is_named = not fact.subject or not fact.subject.isdisjoint(place.terms | place.above)
        is_nested = fact.block.parent is not None and fact.block.parent.kind == "bullet"
        is_twin = is_about_another(fact, place) and not log_date(fact.path) and "/" in fact.path
        return is_twin or not (is_named or self.setting.weigh(fact.terms) >= 2 * (1 + is_nested))

    def _coverage_of(self, fact: Fact) -> float:
        fresh = next((each.coverage for each in self._fresh(fact)), 0)
        if fresh == 1 or fact in self.successors:
            return 1
        return max(fresh, next((each.coverage for each in self.search.in_old(fact.terms)), 0) - thresholds.IF_OLD)

    def _margin(self, position: int, evidence: Evidence) -> float:
        """By how much a place clears the bar, given what tells a real match from a chance one."""
        fact, place, setting = self.facts[position], evidence.place, self.setting
        others = [other for other in self.facts[max(position - 3, 0) : position + 4] if other is not fact]
        neighbours = sum(map(self._coverage, others)) / len(others) - 0.5 if others else 0
        subject = frozenset[str]().union(*map(terms_of, fact.context[-2:])) - fact.terms
        same_subject = setting.share(subject, place.terms | place.above) - 0.25 if subject else 0
        length = min(log(setting.weigh(fact.terms) / 4 + 0.1), 1)
        fit = setting.share(place.terms, fact.terms) - 0.4
        credit = thresholds.BY_NEIGHBOURS * neighbours + thresholds.BY_SUBJECT * same_subject
        credit += thresholds.BY_LENGTH * length + thresholds.BY_FIT * fit
        is_lone = len(self.facts) < thresholds.LONE_FACTS or (fact.path == place.path and fact.path in self.overwritten)
        bar = thresholds.SAYS_IT + thresholds.IF_CROWDED * self.crowding
        bar += thresholds.IF_LONE * is_lone if evidence.is_fresh else thresholds.IF_OLD
        return (
            evidence.coverage + (min(credit, 0) if is_lone or len(self.facts) < 8 and self.crowding else credit) - bar
        )

    def _with_stand_ins(self, run: list[Fate], come: list[Fact], found: Mapping[Fact, Fate]) -> Iterator[Fate]:
        """What stands in the place of a run of facts may be those facts in other words, or may replace them."""
        come = [new for new in come if not only_points(new) and not is_structure(new)]
        lost = [fate for fate in run if fate.relation.kind in ("unrelated", "trimmed")]
        if not lost or not come or run[0].fact.path in self.overwritten:
            yield from run
            return
        setting = self.setting
        was = frozenset[str]().union(*(fate.fact.terms for fate in lost))
        now = frozenset[str]().union(*(new.terms for new in come))
        spare = frozenset(term for term in now if term not in setting.known)
        missing = setting.weigh(was - now)
        is_replaced = (
            setting.share(was, now) >= thresholds.SAME_TOPIC and setting.weigh(spare) >= thresholds.AS_LONG * missing
        )
        for fate in run:
            yield fate._replace(is_replaced=is_replaced and fate in lost)


def _has_same_subject(old: Fact, new: Fact, titles: set[tuple[str, str]]) -> bool:
    """`Budget: 400` under one project is not updated by `Budget: 900` under another."""
    own, other = words_of(old.subject), words_of(new.subject)
    is_renamed = not old.context or (old.path, old.context[-1]) not in titles
    is_titled = new.block.parent is not None and new.block.parent.depth == 1 and new.block.parent.kind == "heading"
    is_named = not own or not own.isdisjoint(other | new.terms)
    return (is_named or (is_renamed and (not other or is_titled))) and not is_about_another(old, new)

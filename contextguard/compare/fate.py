"""What became of each fact that a change removed: its candidates are weighed here, and `compare` judges the best."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import cache, partial
from math import log
from typing import NamedTuple

from contextguard.compare import thresholds
from contextguard.compare.change import Change
from contextguard.compare.corpus import Corpus, Facts, crowding
from contextguard.compare.descent import Heir, heirs_of
from contextguard.compare.evidence import Evidence, Searcher
from contextguard.compare.moves import misread
from contextguard.compare.relation import Relation, compare, unrelated
from contextguard.compare.replacement import paraphrases, replaced, translations
from contextguard.compare.sense import reversal
from contextguard.compare.setting import Terms
from contextguard.compare.subjects import belongs_to, has_like_label, is_about_another
from contextguard.compare.update import successors_of
from contextguard.facts.details import force_of
from contextguard.facts.fact import Fact, clauses
from contextguard.facts.terms import is_negated, is_number, terms_of
from contextguard.facts.worth import is_standing_order, is_structure
from contextguard.tracking import log_date


class Fate(NamedTuple):
    fact: Fact
    relation: Relation
    # Where it, its successor or what is left of it stands now, and whether this change wrote that.
    now: Fact | None = None
    is_fresh: bool = False
    # Whether new text on the same subject stands where it stood.
    is_replaced: bool = False


def fates(before: Mapping[str, str], after: Mapping[str, str], corpus: Corpus | None = None) -> list[Fate]:
    """The fate of each fact in `before` that is not in `after` word for word, in the same place.

    Both map paths to text. `corpus` has the text that the change left alone; without one, `after` is all there is.
    """
    return fates_in(Change(before, after, whole=corpus is None), corpus)


def fates_in(change: Change, corpus: Corpus | None) -> list[Fate]:
    corpus = corpus or Facts(new for _, new in (*change.stayed, *change.moved))
    facts = [fact for fact in change.removed if not is_structure(fact)]
    moved = [Fate(old, relation, new, True) for old, relation, new in misread(change)]
    return [*(_Judge(change, corpus, facts).fates() if facts else ()), *moved]


class _Judge:
    def __init__(self, change: Change, corpus: Corpus, facts: list[Fact]) -> None:
        self.facts, self.search = facts, Searcher(change, corpus)
        self.setting, self.runs = self.search.setting, change.replacements()
        self.stand_ins = {fact: come for gone, come in self.runs if len(gone) <= 8 and len(come) <= 16 for fact in gone}
        self.alone = {fact for gone, _ in self.runs if len(gone) <= thresholds.SMALL_EDIT for fact in gone}
        self.crowding = crowding(corpus)
        self.overwritten = {
            path
            for path, count in Counter(fact.path for fact in facts).items()
            if log_date(path) and path in change.new_facts and count * 3 > len(change.old_facts[path])
        }
        self.moved = {(new.path, new.line): old for old, new in change.moved}
        similar = {fact: [each.place for each in self.search.in_fresh(fact.terms, fact.subject)] for fact in facts}
        self.successors = successors_of(change, similar, self.stand_ins, self.overwritten, self.setting)
        # The removed facts that each new one is the best place for.
        self.origins: defaultdict[Fact, list[Fact]] = defaultdict(list)
        for fact, places in similar.items():
            for place in dict.fromkeys([*places[:1], *filter(None, [self.successors.get(fact)])]):
                self.origins[place].append(fact)
        kin = {place for places in similar.values() for place in places}
        rewritten = [
            place
            for place in change.fresh
            if place.path not in self.overwritten and (place in kin or len(change.fresh) < thresholds.COMMON)
        ]
        self.heirs = heirs_of(facts, rewritten, self.search)
        self._evidence, self._survival = cache(self._evidence_of), cache(self._survival_of)

    def fates(self) -> list[Fate]:
        found = {fact: self._fate(position) for position, fact in enumerate(self.facts)}
        for run, come in self.runs:
            gone = [each for each in run if each in found]
            for old, new in paraphrases(gone, [each for each in gone if not found[each].now], come, self.setting):
                found[old] = Fate(
                    old, Relation("reworded", "new words stand in its place in a faithful rewrite"), new, True
                )
            for old, new in translations(gone, come):
                found[old] = found[old] if found[old].now else Fate(old, Relation("reworded", "translated"), new, True)
        lost = {fact: bool(fate.now) for fact, fate in found.items() if fate.relation.kind in ("unrelated", "trimmed")}
        explained = {fate.now for fate in found.values() if fate.now and fate.fact not in lost}
        superseded = replaced(
            [run for run in self.runs if run[0][0].path not in self.overwritten], lost, explained, self.setting
        )
        return [fate._replace(is_replaced=True) if fact in superseded else fate for fact, fate in found.items()]

    def _evidence_of(self, fact: Fact) -> tuple[Evidence | None, Evidence | None]:
        """The best place among what the change wrote, and unless that has it all, the best in older text."""
        places = self.search.in_fresh(fact.terms, fact.subject)
        fresh = next((each for each in places if not self._is_anothers(fact, each)), None)
        if fresh and self._found(fact, fresh) == fact.terms:
            return fresh, None
        return fresh, next((each for each in self.search.in_old(fact.terms) if not self._is_anothers(fact, each)), None)

    def _fate(self, position: int) -> Fate:
        fact = self.facts[position]
        fresh, old = self._evidence(fact)
        if (successor := self.successors.get(fact)) and not (
            fresh and fact.terms <= fresh.place.terms | fresh.place.above
        ):
            return self._judged(fact, [self.search.look(fact.terms, successor), *filter(None, [fresh])], "successor")
        support = [
            each
            for each in (fresh, old)
            if each and (self._found(fact, each) == fact.terms or self._margin(position, each) >= 0)
        ]
        support.sort(key=lambda each: -each.coverage)
        if (
            fresh
            and fresh.place in self.stand_ins.get(fact, ())
            and not (old and old.coverage >= thresholds.SAID_AGAIN)
        ):
            # What stands in its very place speaks for it, if that is the fact cut short or turned round.
            is_cut = fresh.place.terms <= fact.terms and len(fresh.place.terms) > 1
            if is_cut or (support and fact in self.alone) or reversal(fact, fresh.place):
                support = [fresh, *(each for each in support if each is not fresh)]
        if support:
            return self._judged(fact, support, "holder")
        left = (new.terms for new in self.stand_ins.get(fact, ()) if fact.label and new.label == fact.label)
        return Fate(fact, unrelated(fact, found=frozenset[str]().union(*left)))

    def _judged(self, fact: Fact, support: list[Evidence], role: str) -> Fate:
        best, heirs = support[0], self._heirs(fact, support[0].place)
        setting = self.setting._replace(
            nearby=frozenset[str]().union(
                *(self._found(fact, each) for each in support), *(heir.taken for heir in heirs)
            ),
            new_nearby=frozenset[str]().union(*(heir.new for heir in heirs)),
            in_place=best.place in self.stand_ins.get(fact, ()) and fact in self.alone,
            is_fresh=best.is_fresh,
            role=role,
            is_elsewhere=partial(self.search.is_elsewhere, fact, self._is_anothers),
        )
        return Fate(fact, compare(fact, best.place, setting), best.place, best.is_fresh)

    def _found(self, fact: Fact, evidence: Evidence) -> Terms:
        """What a place has of a fact, without the words that the lines around it owe to other facts."""
        if not evidence.is_fresh:
            return evidence.found
        near = (
            each
            for each in evidence.place.neighbours(thresholds.REACH)
            if not self._is_anothers(fact, evidence._replace(place=each))
        )
        return evidence.found & evidence.place.terms.union(evidence.place.above, *(each.terms for each in near))

    def _heirs(self, fact: Fact, place: Fact) -> list[Heir]:
        """The clauses that come from a fact: those at its place, and any elsewhere that are mostly its."""
        heirs = self.heirs.get(fact, ())
        return [
            each
            for each in heirs
            if each.place is place or each.share * self.search.likeness_to_rewrite >= thresholds.HEIR_ELSEWHERE
        ]

    def _is_anothers(self, fact: Fact, evidence: Evidence) -> bool:
        """Tells a place that says the fact from a false echo: the same words about something else."""
        place = evidence.place
        if evidence.is_fresh:
            rivals = (rival for rival in self.origins.get(place, ())[:8] if rival is not fact)
            is_blank = not place.block.children and is_structure(place) and place.block.kind != "heading"
            return is_blank or has_like_label(fact, place) or any(belongs_to(place, rival, fact) for rival in rivals)
        is_common = fact.path != place.path and self.setting.weigh(fact.terms) < thresholds.ANY_DAY
        if (
            log_date(fact.path)
            and log_date(place.path)
            and (is_common or any(map(is_number, fact.terms - evidence.found)))
        ):
            return True  # Another entry has the same item, or the same item with another score.
        if (fact.label and evidence.found <= fact.label < fact.terms) or (
            evidence.coverage > 0.5 and reversal(fact, place)
        ):
            return True
        is_ban = is_negated(fact.key[:8]) and force_of(fact.text) == "rule" and len(clauses(fact.text)) == 1
        if is_ban and not is_negated(f"{place.under} {place.text}"):
            return True
        if twin := self.moved.get((place.path, place.line)):
            return is_about_another(fact, twin) and belongs_to(place, twin, fact)
        if place.path == fact.path:
            is_copy = is_standing_order(fact) and fact.key == place.key and len(fact.context) < 3
            return (is_about_another(fact, place) and not is_copy) or (
                evidence.coverage < 1 and place.subject == fact.subject
            )
        is_named = not fact.subject or not fact.subject.isdisjoint(place.terms | place.above)
        is_nested = fact.block.parent is not None and fact.block.parent.kind == "bullet"
        is_twin = "/" in fact.path and not log_date(fact.path) and is_about_another(fact, place)
        return is_twin or not (is_named or self.setting.weigh(fact.terms) >= thresholds.ANY_PLACE * (1 + is_nested))

    def _survival_of(self, fact: Fact) -> float:
        fresh, old = self._evidence(fact)
        if fact in self.successors:
            return 1
        return max(self._coverage(fact, fresh) if fresh else 0, old.coverage - thresholds.IF_OLD if old else 0)

    def _coverage(self, fact: Fact, fresh: Evidence) -> float:
        """What a rewrite has of a fact. New words in the clauses that come from it stand for some of the rest."""
        heirs, weigh = self._heirs(fact, fresh.place), self.setting.weigh
        taken: Terms = frozenset[str]().union(*(heir.taken for heir in heirs))
        have = max(fresh.coverage, self.setting.share(fact.terms, taken | fresh.found & fresh.place.terms))
        new = sum(min(weigh(heir.new), thresholds.NEW_PER_TAKEN * weigh(heir.taken)) for heir in heirs)
        return have + thresholds.BY_NEW_WORDS * self.search.likeness_to_rewrite * min(
            new / (weigh(fact.terms) or 1), 1 - have
        )

    def _margin(self, position: int, evidence: Evidence) -> float:
        """By how much a place clears the bar, given what tells a real match from a chance one."""
        fact, place, setting = self.facts[position], evidence.place, self.setting
        others = [other for other in self.facts[max(position - 3, 0) : position + 4] if other is not fact]
        subject = frozenset[str]().union(*map(terms_of, fact.context[-2:])) - fact.terms
        credit = thresholds.BY_NEIGHBOURS * (sum(map(self._survival, others)) / len(others) - 0.5) if others else 0
        credit += thresholds.BY_SUBJECT * (setting.share(subject, place.terms | place.above) - 0.25) if subject else 0
        credit += thresholds.BY_LENGTH * min(log(setting.weigh(evidence.found) / 2 + 0.1), 1)
        is_lone = len(self.facts) - len(self.successors) < thresholds.LONE_FACTS
        if is_lone and not evidence.is_fresh:
            return evidence.coverage - thresholds.LONE_IN_OLD_TEXT
        if not evidence.is_fresh:
            return evidence.coverage + credit - thresholds.IN_OLD_TEXT - thresholds.IF_CROWDED_OLD * self.crowding
        if is_lone or (fact.path == place.path and fact.path in self.overwritten):
            return self._coverage(fact, evidence) - thresholds.IN_UNRELATED_TEXT
        share = max((heir.share for heir in self._heirs(fact, place) if heir.is_first), default=0)
        credit += thresholds.BY_HEIR * self.search.likeness_to_rewrite * min(2 * share, 1) * (1 - self.crowding)
        return self._coverage(fact, evidence) + credit - thresholds.SAYS_IT - thresholds.IF_CROWDED * self.crowding

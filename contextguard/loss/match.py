"""The fate of each fact that a change removed. `docs/loss-detection.md` explains the signals."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache
from math import log
from typing import Literal, NamedTuple

from contextguard.facts.details import force_of
from contextguard.facts.fact import Fact
from contextguard.facts.markdown import BULLET
from contextguard.facts.terms import is_negated, is_number, opposes, terms_of
from contextguard.facts.worth import is_structure, only_points
from contextguard.loss.change import Change
from contextguard.loss.corpus import Corpus
from contextguard.loss.entries import Entries
from contextguard.loss.evidence import NO_EVIDENCE, Evidence, Searcher
from contextguard.loss.gaps import Gaps, describe, describe_whole, has_exact_detail
from contextguard.loss.update import find_successors, settles, swaps_roles
from contextguard.tracking import log_date

# The coverage at which a place counts as saying the fact: (in a small workspace, in a crowded one).
IN_FRESH_TEXT, IN_OLD_TEXT, IN_FAITHFUL_REWRITE = (0.38, 0.46), (0.45, 0.64), (0.14, 0.42)
# Where one or two facts changed, or a log was overwritten, little suggests that the new text restates the old.
IN_UNRELATED_TEXT = IN_PIECES = 0.6
# In a change of fewer facts than this, any one may be the needle, so none gets the benefit of the doubt.
SMALL_EDIT = 8
# A rewrite is faithful if this share of a file's removed facts, and at least this many, can be found again.
FAITHFUL_SHARE, FAITHFUL_COUNT = 0.65, 3
# New text where a fact stood casts doubt on the loss if it has this much of the fact.
ECHO_IN_PLACE = 0.2
# Weights, where a word that occurs nowhere else weighs 1.
SELF_STANDING = 2.0
# Facts are kept or lost in runs; a true match has the same headings, is long, and says little else.
BY_NEIGHBOURS, BY_SUBJECT, BY_LENGTH, BY_FIT = 0.6, 0.2, 0.1, 0.1
# New words can stand for a fact if they weigh this much of what is missing from it.
ROOM = 0.6


class Judgement(NamedTuple):
    fact: Fact
    fate: Literal["kept", "updated", "lost"]
    # The path, line and text of where it, its successor or what is left of it stands now.
    now: tuple[str, int, str] | None = None
    # Whether this change wrote that text.
    is_fresh: bool = False
    missing: Sequence[str] = ()
    # A loss is not clear when new text stands in its place that may say it in other words.
    is_clear: bool = True


def judge(change: Change, corpus: Corpus) -> list[Judgement]:
    """`corpus` is the whole workspace after the change."""
    facts = [fact for fact in change.removed if not is_structure(fact)]
    return _Judge(change, corpus, facts).judgements() if facts else []


class _Judge:
    def __init__(self, change: Change, corpus: Corpus, facts: Sequence[Fact]) -> None:
        self.facts = facts
        self.places = {fact: place for place, fact in enumerate(facts)}
        self.search = Searcher(corpus, change.fresh, change.removed)
        self.gaps = Gaps(self.search)
        self._best_coverage, self._credit = cache(self._best_coverage_of), cache(self._credit_of)
        self.stand_ins = {
            fact: [new for new in come if not only_points(new) or only_points(fact)]
            for gone, come in change.replacements
            if len(gone) <= 8 and len(come) <= 16
            for fact in gone
        }
        self.overwritten = {
            path
            for path, count in Counter(fact.path for fact in facts).items()
            if log_date(path)
            and path in change.new_facts
            and count * 3 > sum(not is_structure(fact) for fact in change.old_facts[path])
        }
        self.entries = Entries(change, self.search)
        self.successors = find_successors(change, facts, self.search, self.stand_ins, self.overwritten)
        # In a small edit, a line that updates one labelled fact does not also stand for a look-alike beside it.
        self.spoken_for = {
            (new.path, new.line): old
            for old, new in self.successors.items()
            if len(facts) < SMALL_EDIT and old.label and old.label == new.label
        }

    def judgements(self) -> list[Judgement]:
        by_file: defaultdict[str, list[Judgement]] = defaultdict(list)
        for fact in self.facts:
            by_file[fact.path].append(self._as_update(fact) or self._by_coverage(fact, is_faithful=False))
        return [judgement for group in by_file.values() for judgement in self._allow_for_paraphrase(group)]

    def _as_update(self, fact: Fact) -> Judgement | None:
        if not (successor := self.successors.get(fact)):
            return None
        fresh = self.search.rewritten(fact)
        is_opposed = opposes(fact.text, successor.text)
        is_reversed = is_opposed and fact.terms <= successor.terms
        if not is_reversed and (fact.terms <= successor.terms or fresh.coverage == 1):
            return None
        found = self.gaps.with_pieces(fact, successor.terms | fresh.found)
        details = [] if settles(successor.text, fact) else self.gaps.blurred(fact, successor, found)
        parts = self.gaps.dropped_in_update(fact, successor, found) or self.gaps.cut_out(fact, successor.text, found)
        parts = parts or self.gaps.vanished(fact, successor.text, found)
        missing = describe(fact, details, parts)
        is_no_longer_a_rule = force_of(fact.text) == "rule" != force_of(successor.text)
        if is_opposed and successor.terms <= fact.terms and is_negated(fact.text) and is_no_longer_a_rule:
            missing = describe(fact, [], [fact.text])  # Only the `never` went, which is how a summary garbles a rule.
        now = (successor.path, successor.line, successor.text)
        return Judgement(fact, "lost" if missing else "updated", now, True, missing)

    def _bar(self, bars: tuple[float, float]) -> float:
        return bars[0] + (bars[1] - bars[0]) * self.search.crowding

    def _is_anothers(self, path: str, line: int, fact: Fact) -> bool:
        return bool(fact.label) and self.spoken_for.get((path, line), fact) is not fact

    def _by_coverage(self, fact: Fact, *, is_faithful: bool) -> Judgement:
        search, gaps = self.search, self.gaps
        fresh = search.rewritten(fact)
        is_left_out = self.entries.was_left_out(fact)
        if is_left_out:
            fresh = NO_EVIDENCE
        if fresh.coverage == 1:
            return _kept(fact, fresh)._replace(fate="updated" if swaps_roles(fact, fresh.around.text) else "kept")
        if self._is_anothers(fresh.place.path, fresh.place.line, fact) and not fact.label <= fresh.found:
            fresh = NO_EVIDENCE
        old = next((each for each in search.in_old(fact.terms) if self._is_same_fact(fact, each)), NO_EVIDENCE)
        if old.coverage == 1:
            return _kept(fact, old)
        if is_left_out:
            return Judgement(fact, "lost", missing=describe_whole(fact, frozenset()))
        is_overwritten = fact.path in self.overwritten and fresh.place.path == fact.path
        fresh_bar, old_bar = self._bar(IN_FRESH_TEXT), self._bar(IN_OLD_TEXT)
        if is_faithful:
            fresh_bar = self._bar(IN_FAITHFUL_REWRITE)
            old_bar = (fresh_bar + old_bar) / 2
        elif is_overwritten or len(self.facts) < FAITHFUL_COUNT:
            fresh_bar = IN_UNRELATED_TEXT
        support = [each for each, bar in ((fresh, fresh_bar), (old, old_bar)) if self._credit(fact, each) >= bar]
        best = max(support or [fresh], key=lambda each: each.coverage)
        found = gaps.with_pieces(fact, frozenset().union(*(each.found for each in support or [fresh])))
        stand_ins = (new for new in self.stand_ins.get(fact, ()) if not self._is_anothers(new.path, new.line, fact))
        stand_in = frozenset().union(*(new.terms for new in stand_ins if not is_overwritten))
        new_words = frozenset() if is_overwritten else gaps.new_words_at(best)
        is_echoed = search.share(fact.terms, stand_in) >= ECHO_IN_PLACE and bool(search.new_words(stand_in))
        if not support and search.share(fact.terms, found) < max(IN_PIECES, fresh_bar + 0.1):
            # A new line about the same person or thing is no echo of a lone fact, unless it shares more than that.
            only_subject = len(self.facts) < FAITHFUL_COUNT and fact.terms & stand_in <= terms_of(fact.key.split()[0])
            is_clear = not is_echoed or only_subject or has_exact_detail(gaps.details(fact, stand_in, new_words))
            is_remainder = is_echoed or stand_in < fact.terms
            missing = describe_whole(fact, stand_in if is_remainder else frozenset())
            return Judgement(fact, "lost", missing=missing, is_clear=is_clear)
        if best.is_fresh and best.place.path == fact.path and settles(best.around.text, fact):
            return _kept(fact, best)._replace(fate="updated")
        details = [each for each in gaps.details(fact, found, new_words) if best.is_fresh or each.kind != "name"]
        trimmed = gaps.trimmed(fact, found, new_words) if best.is_fresh else []
        if best.is_fresh and not trimmed:
            trimmed = gaps.vanished(fact, best.around.text, found)
        if len(self.facts) < SMALL_EDIT and not is_faithful:
            trimmed += gaps.dropped_rules(fact, best, found)
            trimmed = trimmed or (gaps.cut_out(fact, best.around.text, found) if best.is_fresh else [])
        if missing := describe(fact, details, trimmed):
            return _kept(fact, best)._replace(fate="lost", missing=missing)
        if any(map(is_number, fact.terms - found)) and any(map(is_number, new_words)):
            return _kept(fact, best)._replace(fate="updated")
        return _kept(fact, best)

    def _best_coverage_of(self, fact: Fact) -> float:
        if (fresh := self.search.rewritten(fact).coverage) == 1:
            return fresh
        return max(fresh, next(iter(self.search.in_old(fact.terms)), NO_EVIDENCE).coverage - 0.15)

    def _credit_of(self, fact: Fact, evidence: Evidence) -> float:
        """Coverage, corrected by what tells a real match from a chance one in a crowded workspace."""
        search, around = self.search, evidence.around
        if not evidence.found or not search.crowding:
            return evidence.coverage
        place = self.places[fact]
        others = [other for other in self.facts[max(place - 3, 0) : place + 4] if other is not fact]
        neighbours = sum(map(self._best_coverage, others)) / len(others) - 0.5 if others else 0
        subject = frozenset().union(*map(terms_of, fact.context[-2:])) - fact.terms
        same_subject = search.share(subject, around.own | around.above) - 0.25 if subject else 0
        length = min(log(search.weigh(fact.terms) / 4 + 0.1), 1)
        fit = search.share(around.own, fact.terms) - 0.4
        correction = BY_NEIGHBOURS * neighbours + BY_SUBJECT * same_subject + BY_LENGTH * length + BY_FIT * fit
        if len(self.facts) < SMALL_EDIT:
            correction = min(correction, 0)
        return evidence.coverage + correction * search.crowding

    def _is_same_fact(self, fact: Fact, evidence: Evidence) -> bool:
        """Tells text that was always there from a false echo: the same words about something else."""
        path, there = evidence.place.path, evidence.around.own | evidence.around.above
        subject = fact.subject
        if log_date(fact.path) and log_date(path) and any(map(is_number, fact.terms - evidence.found)):
            return False  # Another entry has the same item with another score.
        has_label_only = bool(fact.label) and evidence.found <= fact.label < fact.terms
        if has_label_only or self.entries.is_anothers_twin(fact, evidence):
            return False
        if path == fact.path:
            is_sibling = subject <= evidence.around.above
            return evidence.coverage == 1 if is_sibling else self.search.share(subject, there) >= 0.5
        is_named = not subject or bool(subject & there)
        is_nested = fact.block.parent is not None and fact.block.parent.kind == "bullet"
        return is_named or self.search.weigh(fact.terms) >= SELF_STANDING * (1 + is_nested)

    def _allow_for_paraphrase(self, group: list[Judgement]) -> list[Judgement]:
        """Where a rewrite kept most of a file's facts, its new words probably say the rest."""
        if group[0].fact.path in self.overwritten or sum(each.fate == "kept" for each in group) < 2:
            return group
        retried = [
            self._by_coverage(each.fact, is_faithful=True)
            if each.fate == "lost" and each.fact not in self.successors
            else each
            for each in group
        ]
        if sum(each.fate != "lost" for each in retried) < max(FAITHFUL_COUNT, FAITHFUL_SHARE * len(group)):
            return group
        return [
            each._replace(is_clear=False) if each.fate == "lost" and self._has_room(retried, place) else each
            for place, each in enumerate(retried)
        ]

    def _has_room(self, group: Sequence[Judgement], place: int) -> bool:
        """Whether enough new words stand where a fact's neighbours went to be that fact, reworded."""
        search, fact = self.search, group[place].fact
        found = (own := search.rewritten(fact)).found
        spare: set[str] = set()
        for neighbour in group[max(place - 1, 0) : place + 2]:
            evidence = search.rewritten(neighbour.fact)
            if neighbour.fate != "lost":
                spare |= self.gaps.new_words_at(evidence)
                for other, terms in evidence.around.nearby:
                    if search.is_fresh(other) and len(new := search.new_words(terms)) * 2 > len(terms):
                        spare |= new
        lacks_value = has_exact_detail(self.gaps.details(fact, found, self.gaps.new_words_at(own)))
        lacks_value = lacks_value or self.entries.was_left_out(fact)
        return not lacks_value and search.weigh(spare) >= ROOM * search.weigh(fact.terms - found)


def _kept(fact: Fact, evidence: Evidence) -> Judgement:
    bullet = BULLET.match(text := evidence.around.text)
    now = (
        (evidence.place.path, evidence.place.line, (bullet[2] if bullet else text).strip()) if evidence.found else None
    )
    return Judgement(fact, "kept", now, evidence.is_fresh)

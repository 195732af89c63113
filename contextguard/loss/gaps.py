"""The parts that are missing from a fact that mostly survives."""

import re
from collections.abc import Callable

from contextguard.facts.credentials import MASK
from contextguard.facts.details import EXACT_KINDS, Detail, details_of, force_of
from contextguard.facts.fact import ENTRY_TIME, PHRASE_START, Fact, clauses, phrases, sentences, subclauses
from contextguard.facts.markdown import without_number
from contextguard.facts.terms import is_number, terms_of, words_of
from contextguard.facts.text import cjk_in, fold
from contextguard.facts.words import PREPOSITIONS
from contextguard.loss.evidence import Evidence, Searcher
from contextguard.tracking import log_date

# A clause is gone when less than this share of it is found, and is said elsewhere when more than that is.
CLAUSE_GONE, CLAUSE_ELSEWHERE = 0.25, 0.5
# Weights, where a word that occurs nowhere else weighs 1.
LIGHTEST_RULE, LIGHTEST_DETAIL, LIGHTEST_CLAUSE = 0.4, 0.7, 1.5
# A clause was trimmed, not reworded, if the rest stands nearly as it was and few new words came.
VERBATIM, FEW_NEW_WORDS = 0.75, 0.4
MOST_CLAUSES = 40
# A phrase vanished if the rest stands as it was and next to no new words came.
COPIED, NO_NEW_WORDS, LIGHTEST_PHRASE = 0.9, 0.1, 1.0
LAST_OBJECT = re.compile(rf" (?:{PREPOSITIONS.replace(' ', '|')})(?: \w+){{1,2}}\.?$")


class Gaps:
    def __init__(self, search: Searcher) -> None:
        self._search = search

    def with_pieces(self, fact: Fact, found: frozenset[str]) -> frozenset[str]:
        """`found`, and the terms of each clause that the change wrote somewhere else."""
        parts = clauses(fact.text)
        for terms in map(terms_of, parts if 1 < len(parts) < MOST_CLAUSES else ()):
            if not terms <= found and (piece := self._search.in_fresh(terms)).coverage >= CLAUSE_ELSEWHERE:
                found |= piece.found
        return found

    def new_words_at(self, evidence: Evidence) -> frozenset[str]:
        """What the change added where a fact now stands."""
        if not evidence.is_fresh:
            return frozenset()
        own, elsewhere = evidence.around.own, evidence.found - evidence.around.own - evidence.around.above
        nearby = (
            terms for place, terms in evidence.around.nearby if self._search.is_fresh(place) and terms & elsewhere
        )
        return self._search.new_words(own.union(*nearby))

    def details(self, fact: Fact, found: frozenset[str], new_words: frozenset[str]) -> list[Detail]:
        """Values and names that are nowhere now, and that nothing among `new_words` could have replaced."""
        missing, has_new_number = [], any(map(is_number, new_words))
        for detail in (details := details_of(fact.text)):
            absent = detail.terms - found
            if detail.kind == "date" and len(detail.terms) > 1:
                absent = frozenset(term for term in absent if not (len(term) == 4 and term.isdigit()))  # The year.
            if detail.kind == "name":
                is_explained = absent != detail.terms or bool(new_words)
            elif detail.kind == "date" and not any(map(is_number, absent)):
                has_date = any(each.kind == "date" and each.terms <= found and len(each.terms) > 1 for each in details)
                is_explained = absent != detail.terms or bool(new_words) or has_date
            else:
                is_explained = has_new_number and all(map(is_number, absent))
            is_heavy = self._search.weigh(absent) >= LIGHTEST_DETAIL or any(map(is_number, absent))
            if is_heavy and not is_explained and not self._is_elsewhere(detail.terms, fact):
                missing.append(detail)
        return missing

    def _is_elsewhere(self, terms: frozenset[str], fact: Fact) -> bool:
        """Whether a detail stands somewhere else together with something more of its fact."""
        search = self._search
        rest = sorted(words_of(fact.terms - terms), key=lambda term: (-search.weight(term), term))[:6]
        probe = terms.union(rest)
        return any(
            terms <= each.found and (each.found != terms or not rest or search.weigh(terms) >= 2)
            for each in (search.in_fresh(probe), search.in_fresh(terms), *search.in_old(probe))
            if each.is_fresh or each.place.path != fact.path
        )

    def _gone_clauses(
        self, fact: Fact, found: frozenset[str], split: Callable[[str], list[str]] = clauses
    ) -> list[tuple[str, frozenset[str]]]:
        search = self._search
        return [
            (clause, terms)
            for clause in split(fact.text)[:MOST_CLAUSES]
            if (terms := terms_of(clause)) != fact.label
            and search.share(terms, found) < CLAUSE_GONE
            and search.weigh(terms) >= (LIGHTEST_RULE if force_of(clause) == "rule" else LIGHTEST_DETAIL)
            and not self._is_said_elsewhere(clause, fact)
        ]

    def _is_said_elsewhere(self, clause: str, fact: Fact) -> bool:
        """A word or two turn up anywhere by chance, so a short clause needs the rest of its fact beside it."""
        search, terms = self._search, terms_of(clause)
        probe = terms | fact.label
        if search.weigh(probe) < 1:
            return any(
                terms <= each.found and each.coverage >= CLAUSE_ELSEWHERE and each.place.path != fact.path
                for each in search.in_old(fact.terms)
            )
        return any(
            each.coverage >= CLAUSE_ELSEWHERE and each.place.path != fact.path and fact.label <= each.found
            for each in search.in_old(probe)
        )

    def trimmed(self, fact: Fact, found: frozenset[str], new_words: frozenset[str]) -> list[str]:
        search = self._search
        if not new_words:
            # Where nothing else was touched, even one word was taken out on its own, as an item from a list is.
            gone = self._gone_clauses(fact, found, phrases)
            if fact.terms.difference(*(terms for _, terms in gone)) <= found:
                return [phrase for phrase, _ in gone]
        gone = self._gone_clauses(fact, found)
        if search.share(fact.terms.difference(*(terms for _, terms in gone)), found) < VERBATIM:
            return []
        return [
            clause
            for clause, terms in gone
            if (weight := search.weigh(terms)) >= LIGHTEST_CLAUSE and search.weigh(new_words) < FEW_NEW_WORDS * weight
        ]

    def vanished(self, fact: Fact, text: str, found: frozenset[str]) -> list[str]:
        """Reasons, conditions and other phrases that left no word behind, where the rest was copied."""
        search = self._search
        there = (terms for terms in map(terms_of, sentences(text)) if not terms.isdisjoint(fact.terms))
        # A pair of Chinese characters is new whenever two old words meet.
        new_words = [
            term for term in search.new_words(frozenset[str]().union(*there)) if len(term) != 2 or term < "\u3000"
        ]
        gone = [(part, terms) for part, terms in self._gone_clauses(fact, found, subclauses) if terms.isdisjoint(found)]
        if search.share(fact.terms.difference(*(terms for _, terms in gone)), found) < COPIED:
            return []
        return [
            part
            for part, terms in gone
            if (weight := search.weigh(terms)) >= LIGHTEST_PHRASE and search.weigh(new_words) <= NO_NEW_WORDS * weight
        ]

    def cut_out(self, fact: Fact, text: str, found: frozenset[str]) -> list[str]:
        """An item that was taken from the middle of a phrase, or an object that was taken from its end."""
        if not self._search.new_words(terms_of(text)) and (end := LAST_OBJECT.search(fact.text)):
            part = end[0].strip(" .")
        elif not (part := _deleted_item(fact.text, text)):
            return []
        terms = terms_of(part)
        is_gone = self._search.weigh(terms) >= LIGHTEST_DETAIL and terms.isdisjoint(found)
        return [part] if is_gone and not self._is_said_elsewhere(part, fact) else []

    def dropped_rules(self, fact: Fact, evidence: Evidence, found: frozenset[str]) -> list[str]:
        """Clauses that were rules, where what stands now neither has their words nor lays down anything."""
        if force_of(evidence.around.text):
            return []
        return [clause for clause, _ in self._gone_clauses(fact, found) if force_of(clause) == "rule"]

    def blurred(self, fact: Fact, successor: Fact, found: frozenset[str]) -> list[Detail]:
        """Values that gave way to vague words: `port 6391` to `a custom port` is a loss, not an update."""
        come = successor.terms - fact.terms
        said = fact.terms.difference(fact.label, *(each.terms for each in details_of(fact.text) if each.kind != "name"))
        is_rolling_status = fact.label and said and self._search.share(said, found) < 0.5
        if any(map(is_number, come)) or is_rolling_status:
            return []
        kinds_now = {detail.kind for detail in details_of(successor.text) if not detail.terms <= fact.terms}
        return [each for each in self.details(fact, found, come) if each.kind in EXACT_KINDS and not kinds_now]

    def dropped_in_update(self, fact: Fact, successor: Fact, found: frozenset[str]) -> list[str]:
        """An update gives a new value for an old one. That does not explain a rule or list item that went with it."""
        parts = clauses(fact.text)
        is_replaced_whole = fact.label and found & fact.terms <= fact.label and len(fact.terms) < 6
        if len(parts) < 2 + bool(fact.label) or is_replaced_whole:
            return []
        changed = [part for part in parts if not terms_of(part) <= successor.terms]
        come = [part for part in clauses(successor.text) if not terms_of(part) <= fact.terms]
        is_list = len(parts) >= 4 and len(changed) * 3 <= len(parts) and fact.block.kind != "row"
        has_room = len(come) >= len(changed) or self._search.weigh(successor.terms - fact.terms) >= (
            FEW_NEW_WORDS * self._search.weigh(fact.terms - found)
        )
        return [
            clause
            for clause, terms in self._gone_clauses(fact, found)
            if not has_room or force_of(clause) == "rule" or (is_list and not any(map(is_number, terms)))
        ]


def _deleted_item(old: str, new: str) -> str:
    """The `and ...` that `old` has and `new` lacks, if nothing else differs."""
    cjk = cjk_in(old)
    before, after = (re.findall(rf"[{cjk}]|[^\W{cjk}]+", fold(text)) for text in (old, without_number(new)))
    start = next((place for place, word in enumerate(after) if before[place : place + 1] != [word]), len(after))
    end = start + len(before) - len(after)
    if end <= start or before[end:] != after[start:]:
        return ""
    item = re.sub(rf" (?=[{cjk}])", "", " ".join(before[start:end]))
    return item if PHRASE_START.match(item) or PHRASE_START.match(f" {item}") else ""


def describe(fact: Fact, details: list[Detail], parts: list[str]) -> list[str]:
    """`kind: text` for each missing part. Any piece of a credential is only called that."""
    masked = fact.masked
    named = [(detail.kind, detail.text) for detail in details[:8]]
    unnamed = (part for part in parts if force_of(part) or not any(each.text in part for each in details[:8]))
    named += [(force_of(part) or "statement", part) for part in unnamed]
    safe = (
        f"{kind}: {_shorten(text)}" if masked == fact.text or text in masked else "credential" for kind, text in named
    )
    return list(dict.fromkeys(safe))


def describe_whole(fact: Fact, surviving: frozenset[str]) -> list[str]:
    masked = fact.masked
    said = masked.replace(MASK, " ")
    said = ENTRY_TIME.sub("", said) if log_date(fact.path) else said
    details = [each for each in details_of(said) if not each.terms <= surviving]
    whole = [masked] if force_of(masked) or not (details or masked != fact.text) else []
    return ["credential"] * (masked != fact.text) + describe(fact, details, whole)


def has_exact_detail(details: list[Detail]) -> bool:
    return any(detail.kind in EXACT_KINDS for detail in details)


def _shorten(text: str) -> str:
    return text if len(text) <= 160 else text[:159] + "…"

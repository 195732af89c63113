"""Noticing that a lost fact is back."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from contextguard.facts.fact import CHECKBOX, Fact
from contextguard.facts.markdown import without_number
from contextguard.facts.terms import is_number, opposes, terms_of
from contextguard.facts.text import key_of
from contextguard.hosts import Host
from contextguard.loss.change import Change
from contextguard.loss.findings import Finding

# A fact of this many terms means the same under any heading.
SELF_STANDING_TERMS = 4
IN_OTHER_WORDS = 0.8


class _Awaited(NamedTuple):
    finding: Finding
    terms: frozenset[str]
    # The terms without which it is not back: its numbers, and whatever was missing from a partly lost fact.
    needed: frozenset[str]


class Returns:
    """Open findings, indexed so that each new fact is checked against a few of them only."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._by_key: defaultdict[str, dict[str, _Awaited]] = defaultdict(dict)
        self._by_term: defaultdict[str, dict[str, _Awaited]] = defaultdict(dict)
        self._known: set[Finding] = set()

    def _await(self, finding: Finding) -> None:
        terms = terms_of(CHECKBOX.sub("", finding.text, 1))
        needed = terms - terms_of(finding.now.text) if finding.now and finding.verdict != "demoted" else frozenset()
        awaited = _Awaited(finding, terms, needed.union(filter(is_number, terms)))
        self._known.add(finding)
        self._by_key[key_of(without_number(finding.text))][finding.id] = awaited
        for term in sorted(awaited.needed or terms, key=lambda term: (len(self._by_term[term]), term))[:2]:
            self._by_term[term][finding.id] = awaited

    def closed_by(self, change: Change, still_open: dict[str, Finding], new: Iterable[Finding]) -> list[str]:
        """`new` holds the findings that have opened since the last call."""
        for finding in new:
            if finding.kind == "fact" and finding.verdict != "hidden" and finding not in self._known:
                self._await(finding)
        closed: dict[str, None] = {}
        for fact in change.rehoused():
            for finding, _, _ in self._by_key.get(key_of(without_number(fact.masked)), {}).values():
                is_at_home = fact.path == finding.path and key_of(finding.under) == key_of(fact.under)
                if is_at_home and still_open.get(finding.id) == finding:
                    closed[finding.id] = None
        for fact in change.arrivals():
            text = fact.masked

            def could_close(awaited: _Awaited, fact: Fact = fact) -> bool:
                finding = awaited.finding
                is_loaded_again = finding.verdict != "demoted" or self._host.loads(fact.path)
                return still_open.get(finding.id) == finding and finding.id not in closed and is_loaded_again

            same = self._by_key.get(key_of(without_number(text)), {})
            for gone in [each for each, awaited in same.items() if each not in still_open or each in closed]:
                self._known.discard(same.pop(gone).finding)
            if twins := list(filter(could_close, same.values())):
                at_home = [each for each in twins if key_of(each.finding.under) == key_of(fact.under)]
                is_self_standing = len(twins[0].terms) >= SELF_STANDING_TERMS
                closed.update(
                    dict.fromkeys(each.finding.id for each in (twins if is_self_standing else at_home or twins[:1]))
                )
            terms = terms_of(text)
            around = terms.union(*map(terms_of, fact.context[-1:]))
            for term in terms:
                for awaited in self._by_term.get(term, {}).values():
                    if _is_restated(awaited, text, terms, around) and could_close(awaited):
                        closed[awaited.finding.id] = None
        return list(closed)


def _is_restated(awaited: _Awaited, text: str, terms: frozenset[str], around: frozenset[str]) -> bool:
    if not awaited.needed <= around or len(awaited.terms & around) < IN_OTHER_WORDS * len(awaited.terms):
        return False
    subject = terms_of(awaited.finding.under)
    has_subject = len(awaited.terms) >= SELF_STANDING_TERMS or not subject or not subject.isdisjoint(around)
    is_substituted = bool(awaited.terms - around) and len(terms - awaited.terms) <= len(awaited.terms - around)
    return has_subject and not is_substituted and not opposes(text, awaited.finding.text)

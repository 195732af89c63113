"""Whether the inputs bear out a line of a draft, and which log entries it rests on."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import takewhile
from operator import eq

from contextguard.compare import compare
from contextguard.compare.corpus import Facts
from contextguard.compare.setting import Setting
from contextguard.dream.logs import DailyLog
from contextguard.dream.select import is_disowned, mentions_rejection
from contextguard.facts.credentials import MASK, secrets_in
from contextguard.facts.details import Detail, details_of, force_of
from contextguard.facts.fact import Fact, as_fact, parse_facts, sentences
from contextguard.facts.terms import is_number, terms_of, words_of

# How much of a statement the inputs must have. The rest may be new wording.
SOURCED = 0.5
PLAIN = Setting()


def _all_of(facts: Iterable[Fact]) -> frozenset[str]:
    return frozenset[str]().union(*(fact.terms | fact.above for fact in facts))


def _statements(fact: Fact) -> list[Fact]:
    """A line that gathers several facts is checked one by one."""
    parts = [part for each in sentences(fact.text) for part in re.split("[;；]", each) if terms_of(part)]
    return [Fact(fact.path, fact.block, part.strip()) for part in parts] if parts[1:] else [fact]


class Inputs:
    def __init__(self, memory: str, logs: Sequence[DailyLog]) -> None:
        texts = ["\n".join(log.outline.lines) for log in logs]
        self.secrets = secrets_in(memory, *texts)
        self._log_secrets = {secret for secret in self.secrets if secret not in memory}
        entries = [entry for log in logs for entry in log.entries]
        self._disowned = {entry.block for log in logs for entry in log.entries if is_disowned(log.outline, entry.block)}
        own = parse_facts("", memory)
        self._logged, self._own = Facts(entries), Facts(own)
        self._dates = [terms_of(log.date) for log in logs]
        self._holders: defaultdict[str, set[Fact]] = defaultdict(set)
        for fact in (*entries, *own):
            for term in fact.terms | fact.above:
                self._holders[term].add(fact)

    def sources_of(self, fact: Fact, known: frozenset[str] = frozenset()) -> tuple[Fact, ...]:
        """The fewest log entries that account for the fact's terms, apart from those that are `known`."""
        found: dict[Fact, None] = {}
        for part in _statements(fact):
            wanted, near = (
                part.terms - known,
                [each for each in self._logged.search(part.terms, PLAIN) if each.block not in self._disowned],
            )
            while near and wanted:
                best = max(near, key=lambda entry: PLAIN.weigh(wanted & entry.terms))
                is_telling = (
                    PLAIN.share(best.terms, part.terms) >= SOURCED
                    or PLAIN.share(part.terms, best.terms | best.above) >= SOURCED
                )
                near.remove(best)
                if is_telling and wanted & best.terms:
                    found[best], wanted = None, wanted - best.terms
        return tuple(found)

    def has_entry_that_says(self, fact: Fact) -> bool:
        near = (each for each in self._logged.search(fact.terms, PLAIN) if each.block not in self._disowned)
        return any(compare(as_fact(fact.text), as_fact(each.text)).is_kept for each in near)

    def objection(self, fact: Fact, cited: Sequence[Fact] = ()) -> str | None:
        """Why a line must not land. `cited` are the entries that its writer gives for it."""
        if any(secret in fact.text for secret in self._log_secrets) or MASK in fact.text:
            return "it holds a credential"
        for part in _statements(fact):
            near = list(
                dict.fromkeys([*cited, *self._logged.search(part.terms, PLAIN), *self._own.search(part.terms, PLAIN)])
            )
            reasons = (self._unsourced(detail, part, fact, near, cited) for detail in details_of(part.text))
            if reason := next(filter(None, reasons), None) or self._contradiction(part, near):
                return reason
            if force_of(part.text) == "rule" and PLAIN.share(part.terms, _all_of(near)) < SOURCED:
                return "no input has that rule"
        return (
            None
            if PLAIN.share(fact.terms, filter(self._holders.__contains__, fact.terms)) >= SOURCED or not fact.terms
            else "no input says that"
        )

    def _unsourced(self, detail: Detail, part: Fact, line: Fact, near: list[Fact], cited: Sequence[Fact]) -> str | None:
        if detail.kind == "name":
            # A title's words have capitals too, so a name counts as known by any word of it.
            return None if any(map(self._holders.__contains__, detail.terms)) else f"no input has {detail.text}"
        if detail.kind == "date" and any(detail.terms <= day for day in self._dates):
            return None
        holders = set.intersection(*(self._holders.get(term, set()) for term in detail.terms))
        if not holders:
            return None if detail.terms <= _all_of(cited) else f"no input has {detail.text}"
        subject = words_of(line.terms | line.subject) - detail.terms
        for holder in holders:
            is_related = (
                holder in cited or not subject or words_of(detail.terms) or subject & (holder.terms | holder.above)
            )
            if is_related and not any(_is_anothers(holder, other, line) for other in (*near, part)):
                return None
        return f"no input has {detail.text} on that subject"

    def _contradiction(self, part: Fact, near: list[Fact]) -> str | None:
        relations = {each: compare(as_fact(each.text), as_fact(part.text)) for each in near}
        agreeing = [each for each, relation in relations.items() if relation.is_kept]
        if agreeing:
            is_turned_down = all(each.block in self._disowned for each in agreeing) and not mentions_rejection(part)
            return "the log only quotes it, or turns it down" if is_turned_down else None
        for each, relation in relations.items():
            is_exchanged = relation.kind == "updated" and each.terms == part.terms
            if (relation.kind == "reversed" or is_exchanged) and not self._is_overturned(each, part, near):
                return f"it contradicts its source: {relation.reason}"
        return None

    def _is_overturned(self, old: Fact, part: Fact, near: list[Fact]) -> bool:
        """Whether another log entry takes the line's side against `old`."""
        others = (each for each in near if each is not old and each.path and each.block not in self._disowned)
        return any(compare(as_fact(old.text), as_fact(each.text)).kind == "reversed" for each in others)


def _is_anothers(holder: Fact, other: Fact, line: Fact) -> bool:
    """Whether two facts are worded alike but for their subjects, and the line has the subject of `other` alone."""
    mine, theirs = ([word for word in fact.key.split() if not is_number(word)] for fact in (holder, other))
    shared = sum(takewhile(bool, map(eq, reversed(mine), reversed(theirs))))
    own, rival = (terms_of(" ".join(words[: len(words) - shared])) for words in (mine, theirs))
    named = line.terms | line.above
    return shared >= 2 and bool(own and not own & named and (rival - holder.above) & line.terms)

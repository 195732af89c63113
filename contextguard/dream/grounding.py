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
from contextguard.dream.select import is_disowned, listed
from contextguard.facts.credentials import MASK, secrets_in
from contextguard.facts.details import Detail, details_of, force_of
from contextguard.facts.fact import Fact, as_fact, parse_facts, sentences
from contextguard.facts.terms import is_negated, is_number, terms_of, words_of

# How much of a statement the inputs must have, and how much makes two statements versions of each other.
SOURCED, CLOSE = 0.5, 0.6
LONGEST_SUBJECT, LONGEST_ABBREVIATION = 2, 3
PLAIN = Setting()


def terms_in(facts: Iterable[Fact]) -> frozenset[str]:
    return frozenset[str]().union(*(fact.terms | fact.above for fact in facts))


def _statements(fact: Fact) -> list[Fact]:
    """A line that gathers several facts is checked one by one."""
    parts = [part for each in sentences(fact.text) for part in re.split("[;；]", each) if terms_of(part)]
    return [Fact(fact.path, fact.block, part.strip()) for part in parts] if parts[1:] else [fact]


class Inputs:
    def __init__(self, memory: str, logs: Sequence[DailyLog]) -> None:
        self._texts = [memory, *("\n".join(log.outline.lines) for log in logs)]
        self.secrets = secrets_in(*self._texts)
        self._log_secrets = {secret for secret in self.secrets if secret not in memory}
        entries, own = [entry for log in logs for entry in log.entries], parse_facts("", memory)
        self._outlines = {log.path: log.outline for log in logs}
        self._logged, self._own = Facts(entries), Facts(own)
        self._days = days = {log.path: terms_of(log.date) for log in logs}
        self._holders: defaultdict[str, set[Fact]] = defaultdict(set)
        for fact in (*entries, *own):
            # The numbers in a log's date are not values of its entries.
            for term in fact.terms | (fact.above - days.get(fact.path, frozenset())):
                self._holders[term].add(fact)

    def _is_disowned(self, fact: Fact) -> bool:
        return fact.path in self._outlines and is_disowned(self._outlines[fact.path], fact.block)

    def _entries_like(self, fact: Fact) -> list[Fact]:
        return [entry for entry in self._logged.search(fact.terms, PLAIN) if not self._is_disowned(entry)]

    def sources_of(self, fact: Fact, known: frozenset[str] = frozenset()) -> tuple[Fact, ...]:
        """The log entries that account for the fact's terms, apart from those that are `known`."""
        found: dict[Fact, None] = {}
        for part in _statements(fact):
            wanted = part.terms - known
            for entry in sorted(self._entries_like(part), key=lambda entry: -PLAIN.weigh(wanted & entry.terms)):
                shares = PLAIN.share(entry.terms, part.terms), PLAIN.share(part.terms, entry.terms | entry.above)
                if max(shares) >= SOURCED and wanted & entry.terms:
                    found[entry], wanted = None, wanted - entry.terms
        return tuple(found)

    def has_entry_that_says(self, fact: Fact) -> bool:
        return any(compare(fact.text, entry.text).is_kept for entry in self._entries_like(fact))

    def objection(self, line: Fact, cited: Sequence[Fact] = ()) -> str | None:
        """Why a line must not land. `cited` are the entries that its writer gives for it."""
        if any(secret in line.text for secret in self._log_secrets) or MASK in line.text:
            return "it holds a credential"
        is_copied = line.block.kind == "code" and any(line.text in text for text in self._texts)
        if line.block.kind == "code" and not is_copied and not self.sources_of(line):
            return "no input has that code"
        for part in _statements(line):
            logged = list(dict.fromkeys([*cited, *self._logged.search(part.terms, PLAIN)]))
            near = [*logged, *self._own.search(part.terms, PLAIN)]
            reasons = (self._unsourced(detail, line, [*near, part], cited) for detail in details_of(part.text))
            # A log may overturn the memory, so the memory has a say only where no log does.
            witnesses = next(
                (each for each in (cited, logged) if PLAIN.share(part.terms, terms_in(each)) >= CLOSE), near
            )
            if reason := next(filter(None, reasons), None) or self._contradiction(part, witnesses):
                return reason
            if force_of(part.text) == "rule" and PLAIN.share(part.terms, terms_in(near)) < SOURCED:
                return "no input has that rule"
        is_sourced = PLAIN.share(line.terms, filter(self._holders.__contains__, line.terms)) >= SOURCED
        return None if is_sourced or not line.terms else "no input says that"

    def _unsourced(self, detail: Detail, line: Fact, near: Sequence[Fact], cited: Sequence[Fact]) -> str | None:
        if detail.kind == "name":
            # A title's words have capitals too, so a name counts as known by any word of it.
            is_abbreviation = detail.text.isupper() and len(detail.text) <= LONGEST_ABBREVIATION
            is_known = is_abbreviation or any(map(self._holders.__contains__, detail.terms))
            return None if is_known else f"no input has {detail.text}"
        if detail.kind == "date" and any(detail.terms <= day for day in self._days.values()):
            return None
        holders = set.intersection(*(self._holders.get(term, set()) for term in detail.terms))
        if not holders:
            spelled = re.compile(rf"(?<![\d-]){re.escape(detail.text)}(?!\d)")
            is_known = detail.terms <= terms_in(cited) or any(spelled.search(entry.text) for entry in near[:-1])
            return None if is_known else f"no input has {detail.text}"
        if words_of(detail.terms) - terms_of("$€£¥%"):  # A path or an id names its own subject.
            return None
        subject = words_of(line.terms) - detail.terms
        subject |= words_of(line.subject) if len(subject) < LONGEST_SUBJECT else frozenset()
        for holder in holders:
            is_related = holder in cited or not subject or subject & (holder.terms | holder.above)
            if is_related and not any(_is_anothers(holder, other, line) for other in near):
                return None
        return f"no input has {detail.text} on that subject"

    def _contradiction(self, part: Fact, witnesses: Sequence[Fact]) -> str | None:
        """Only the witnesses that are closest to a statement count, since a log may correct itself."""
        closeness = {each: PLAIN.share(part.terms, each.terms) for each in witnesses}
        best = max(closeness.values(), default=0)
        reasons = [self._dissent(each, part) for each in witnesses if closeness[each] == best >= CLOSE]
        return reasons[0] if reasons and all(reasons) else None

    def _dissent(self, source: Fact, part: Fact) -> str | None:
        relation = compare(as_fact(source.text), as_fact(part.text))
        # Where both deny something, only their commas may differ.
        is_reversed = relation.kind == "reversed" and (
            source.terms == part.terms or not (is_negated(source.text) and is_negated(part.text))
        )
        if is_reversed or (relation.kind == "updated" and _signless(source) <= _signless(part)):
            return f"it contradicts its source: {relation.reason}"
        is_its_gist = force_of(part.text) or PLAIN.share(source.terms, part.terms) >= SOURCED
        if (
            is_its_gist
            and self._is_disowned(source)
            and not any(listed("rejected", text) for text in (part.block.text, *part.context))
        ):
            return "the log only quotes it, or turns it down"
        if (
            force_of(part.text) == "rule"
            and listed("exceptions", source.text)
            and not listed("exceptions", part.block.text)
        ):
            return "its source has an exception" if part.terms < source.terms else None
        is_twin = len(source.key.split()) == len(part.key.split()) and not listed(
            "qualifiers", source.key.partition(" ")[0]
        )
        return (
            "its source says that of someone else"
            if is_twin and not part.label and _is_anothers(source, part, part)
            else None
        )


def _signless(fact: Fact) -> set[str]:
    return {term for term in fact.terms if term[-1].isalnum()}


def _is_anothers(holder: Fact, other: Fact, line: Fact) -> bool:
    """Whether two facts are worded alike but for their subjects, and the line has the subject of `other` alone."""
    mine, theirs = ([word for word in fact.key.split() if not is_number(word)] for fact in (holder, other))
    shared = sum(takewhile(bool, map(eq, reversed(mine), reversed(theirs))))
    own, rival = (terms_of(" ".join(words[: len(words) - shared])) for words in (mine, theirs))
    if shared < 2 or not own or max(len(own), len(rival)) > LONGEST_SUBJECT:
        return False
    told = own - rival
    return bool(told and told.isdisjoint(line.terms | line.above) and (rival - own - holder.above) & line.terms)

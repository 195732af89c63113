"""Which lines of a draft may land, and which log entries they rest on."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from contextguard.compare import compare
from contextguard.compare.support import Support, dissent, rests_on, sources_among, statements, terms_in
from contextguard.dream.logs import DailyLog
from contextguard.dream.select import is_disowned, listed
from contextguard.facts.credentials import MASK, secrets_in
from contextguard.facts.details import details_of, force_of
from contextguard.facts.fact import Fact, parse_facts
from contextguard.facts.terms import is_negated
from contextguard.facts.text import normal

# What a line can do without: an aside, or a clause or statement other than its first.
ASIDE = r"[(（][^()（）]*[)）]"
PARTS = (
    rf" ?{ASIDE}",
    rf"(?:[,;] |[，；]| [—–] )(?:{ASIDE}|(?![,;.] | [—–] )[^()（），；。])+",
    r"(?:[;.] |[；。])(?:(?![;.] )[^；。])+",
)
MOST_CUTS = 3
# A heading or lead-in of so few terms only names a topic, in whichever words.
LONGEST_TOPIC = 4


class Objection(NamedTuple):
    reason: str
    # The value or statement that it is about, unless it is about the whole line.
    culprit: str = ""


class Inputs:
    def __init__(self, memory: str, logs: Sequence[DailyLog]) -> None:
        self._texts = [memory, *("\n".join(log.outline.lines) for log in logs)]
        self.secrets = secrets_in(*self._texts)
        self._log_secrets = {secret for secret in self.secrets if secret not in memory}
        self._logs = {log.path: log for log in logs}
        self._support = Support([entry for log in logs for entry in log.entries], parse_facts("", memory))

    def _is_disowned(self, fact: Fact) -> bool:
        return fact.path in self._logs and is_disowned(self._logs[fact.path].outline, fact.block)

    def _entries_like(self, fact: Fact) -> list[Fact]:
        return [entry for entry in self._support.entries_like(fact) if not self._is_disowned(entry)]

    def sources_of(self, fact: Fact, known: frozenset[str] = frozenset()) -> tuple[Fact, ...]:
        """The log entries that account for the fact's terms, apart from those that are `known`."""
        found = (entry for part in statements(fact) for entry in sources_among(self._entries_like(part), part, known))
        return tuple(dict.fromkeys(found))

    def has_entry_that_says(self, fact: Fact) -> bool:
        return any(compare(fact.text, entry.text).is_kept for entry in self._entries_like(fact))

    def objection(self, line: Fact, cited: Sequence[Fact] = ()) -> Objection | None:
        """Why a line must not land as it is. `cited` are the entries that its writer gives for it."""
        support, block = self._support, line.block
        is_title = bool(block.children) and (block.kind == "heading" or bool(re.search(r"(?::|\*\*)$", line.text)))
        is_topic = is_title and len(line.terms) <= LONGEST_TOPIC - (force_of(line.text) == "rule")
        if any(secret in line.text for secret in self._log_secrets) or MASK in line.text:
            return Objection("it holds a credential")
        if block.kind == "code" and not (any(line.text in text for text in self._texts) or self.sources_of(line)):
            return Objection("no input has that code")
        if is_title and not block.parent and any(log.date == line.text for log in self._logs.values()):
            return Objection("it is a log's title")
        for part in statements(line):
            near = support.near(part, cited)
            # A wide comma between two numbers is no decimal sign.
            for detail in details_of(part.text.replace("，", "， ")):
                if not (is_title and detail.kind == "name") and (reason := support.lacks(detail, line, near, cited)):
                    return Objection(reason, detail.text)
            if is_topic:
                continue
            # One witness is enough, since a log may correct itself.
            reasons = [self._dissent(each, part) for each in support.witnesses(part, cited)]
            if reasons and all(reasons):
                return Objection(reasons[0], part.text)
            if force_of(part.text) == "rule" and not rests_on(part.terms, terms_in(near)):
                return Objection("no input has that rule", part.text)
        return None if is_topic or support.has_words_of(line) else Objection("no input says that")

    def _dissent(self, source: Fact, part: Fact) -> str:
        is_its_gist = force_of(part.text) or rests_on(source.terms, part.terms)
        says_so = any(listed("rejected", text) for text in (part.block.text, *part.context))
        if is_its_gist and self._is_disowned(source) and not says_so:
            return "the log only quotes it, or turns it down"
        return dissent(source, part) or ""

    def sourced_rest(self, line: Fact, cited: Sequence[Fact] = ()) -> str:
        """A line without the parts that have no source. Empty unless the rest means what it did, and has one."""
        for _ in range(MOST_CUTS + 1):
            if not (objection := self.objection(line, cited)):
                return line.text if line.block.children or cited or self.sources_of(line) else ""
            if not (part := _part_with(objection.culprit, line)):
                break
            line = Fact(line.path, line.block, line.text.replace(part, "", 1))
        return ""


def _part_with(culprit: str, line: Fact) -> str:
    """The smallest that can go. A condition or a denial cannot, since the rest would then claim more."""
    if not culprit or line.block.kind not in ("bullet", "prose", "heading"):
        return ""
    parts = (part for each in PARTS for part in re.findall(each, line.text) if normal(culprit) in normal(part))
    part = min(parts, key=len, default="")
    is_whole = not any(part.count(mark) % 2 for mark in ("`", "**", '"'))
    return part if is_whole and not is_negated(part) and not listed("conditions", part) else ""

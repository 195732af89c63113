"""Entries are like things, as `### Barn` and `### Dock` are. One entry's value never stands for another's."""

from contextguard.facts.fact import Fact
from contextguard.facts.markdown import Block
from contextguard.facts.terms import terms_of
from contextguard.loss.change import Change
from contextguard.loss.evidence import Evidence, Searcher

LONGEST_NAME = 5


def _is_entry(block: Block | None) -> bool:
    if not (block and block.parent and 0 < len(terms_of(block.text)) <= LONGEST_NAME):
        return False
    return block.kind == "bullet" or (block.kind == "heading" and block.depth > 2)


class Entries:
    def __init__(self, change: Change, search: Searcher) -> None:
        self._search = search
        self._moved = {(new.path, new.line): new.key for old, new in change.moved if _is_entry(old.block.parent)}
        names = {fact.subject for fact in change.removed if _is_entry(fact.block.parent)}
        # The entries that became a row or a bullet of their own.
        self._lines: dict[frozenset[str], Fact] = {}
        for new in change.fresh if names else ():
            name = new.label if new.label in names else terms_of(new.key.split()[0])
            if name in names and new.block.kind in ("row", "bullet") and not new.block.children:
                self._lines.setdefault(name, new)
        self._places = {(new.path, new.line) for new in self._lines.values()}

    def is_anothers_twin(self, fact: Fact, evidence: Evidence) -> bool:
        """Whether a line has the fact's words only because another entry had them too."""
        is_twin = self._moved.get((evidence.place.path, evidence.place.line)) == fact.key
        return is_twin and _is_entry(fact.block.parent) and not _names(evidence, fact)

    def was_left_out(self, fact: Fact) -> bool:
        """Whether the fact's entry became one line with no trace of its value, and at most another entry has that."""
        line, value = self._lines.get(fact.subject), fact.terms - fact.label
        if not (line and value and _is_entry(fact.block.parent) and value.isdisjoint(line.terms)):
            return False
        there = self._search.in_fresh(value, fact.subject)
        is_anothers = (there.place.path, there.place.line) in self._places or there.around.text.startswith("|")
        is_kept = there.found and (_names(there, fact) or not is_anothers)
        return not is_kept and not self._search.new_words(line.terms)


def _names(evidence: Evidence, fact: Fact) -> bool:
    return not fact.subject.isdisjoint(evidence.around.own | evidence.around.above)

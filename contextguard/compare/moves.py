"""Facts that stand word for word, but elsewhere. Some no longer say what they did under their old heading."""

import re
from collections.abc import Iterator

from contextguard.compare.change import Change
from contextguard.compare.gaps import describe
from contextguard.compare.relation import Relation
from contextguard.compare.sense import reversal
from contextguard.compare.subjects import is_about_another, owner_of
from contextguard.facts.details import details_of
from contextguard.facts.fact import Fact, label_of
from contextguard.facts.worth import is_structure

MOVED = Relation("same", "word for word")


def misread(change: Change) -> Iterator[tuple[Fact, Relation, Fact]]:
    """Each moved fact, with how it reads in its new place."""
    gone = {fact.block: fact for fact in change.removed if fact.block.kind == "heading"}
    written = frozenset[str]().union(*(fact.terms for fact in change.fresh)) if gone and change.moved else frozenset()
    moved = [(old, new) for old, new in change.moved if not is_structure(old)]
    arrived = {_slot(new): new for old, new in moved if old.context[-1:] != new.context[-1:] and new.label}
    for old, new in moved:
        heading = old.block.parent and gone.get(old.block.parent)
        if old.context[-1:] == new.context[-1:]:
            yield old, MOVED, new
        elif reason := reversal(old, new):
            yield old, Relation("reversed", reason, (f"rule: {old.under}",)), new
        elif heading and (missing := _lost_with(heading, old, new, written)):
            yield old, Relation("trimmed", "its heading said more", missing), new
        elif (other := arrived.get(_slot(old))) and other.key != old.key and _slot(old) != _slot(new):
            yield old, Relation("updated", "two sections exchanged their values"), other
        elif not heading and old.path == new.path and is_about_another(old, new):
            yield old, Relation("updated", "it is now said of something else"), new
        else:
            yield old, MOVED, new


def _slot(fact: Fact) -> tuple[str, frozenset[str], frozenset[str]]:
    return fact.path, fact.subject, fact.label


def _lost_with(heading: Fact, old: Fact, new: Fact, written: frozenset[str]) -> tuple[str, ...]:
    """A name that told the fact from its new siblings, or an address or reference number that only the heading had."""
    siblings = new.block.parent.children[:200] if new.block.parent and old.block.kind == "bullet" and old.label else []
    rivals, namesakes = (
        sum(label_of(each.text) == old.label for each in blocks) for blocks in (siblings, heading.block.children[:200])
    )
    if rivals > namesakes and owner_of(old)[0] is heading.block and heading.terms.isdisjoint(new.terms | new.above):
        return (f"name: {heading.masked}",)
    references = [
        detail
        for detail in (details_of(heading.text) if old.block is heading.block.children[0] else ())
        if detail.kind == "url" or (detail.kind != "date" and re.fullmatch(r"#?(?!(?:19|20)\d\d$)\d{3,}", detail.text))
    ]
    return describe(heading, [detail for detail in references if not detail.terms <= written])

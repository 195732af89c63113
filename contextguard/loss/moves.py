"""Facts that still stand word for word, but elsewhere. Some no longer say what they did under their old heading."""

import re
from collections.abc import Iterator

from contextguard.facts.details import details_of, force_of
from contextguard.facts.fact import Fact, label_of
from contextguard.facts.terms import is_negated
from contextguard.facts.text import key_of
from contextguard.facts.worth import is_structure
from contextguard.loss.change import Change
from contextguard.loss.corpus import Corpus
from contextguard.loss.gaps import describe
from contextguard.loss.match import Judgement

# A number in a heading that is no ordinal or year.
REFERENCE = re.compile(r"(?!(?:19|20)\d\d$)\d{3,}")


def judge_moves(change: Change, corpus: Corpus) -> Iterator[Judgement]:
    gone = {fact.block: fact for fact in change.removed if fact.block.kind == "heading"}
    written = {fact.block for fact in change.fresh}
    arrived = {_slot(new): new for old, new in change.moved if new.label and _slot(old) != _slot(new)}
    for old, new in change.moved:
        if is_structure(old):
            continue
        judgement = Judgement(old, "kept", (new.path, new.line, new.masked), True)
        if heading := old.block.parent and gone.get(old.block.parent):
            is_merged = new.block.parent is not None and new.block.parent not in written
            missing = _misread(old, new, heading) if is_merged else []
            if not missing and old.block is heading.block.children[0]:
                missing = _references(heading, corpus)
            if missing:
                judgement = judgement._replace(fate="lost", missing=missing)
        elif (other := arrived.get(_slot(old))) and other.key != old.key and _slot(old) != _slot(new):
            # Two sections exchanged their values.
            judgement = Judgement(old, "updated", (other.path, other.line, other.masked), True)
        yield judgement


def _slot(fact: Fact) -> tuple[str, str, frozenset[str]]:
    return fact.path, key_of(fact.context[-1]) if fact.context else "", fact.label


def _misread(old: Fact, new: Fact, heading: Fact) -> list[str]:
    """The heading, if the fact means something else in the section that it was merged into."""
    was_forbidden = force_of(heading.text) == "rule" and is_negated(heading.text)
    if was_forbidden and not any(map(is_negated, (new.text, *new.context))):
        return describe(heading, [], [heading.text])
    siblings = new.block.parent.children if new.block.parent and old.block.kind == "bullet" and old.label else []
    has_rival = any(each is not new.block and label_of(each.text) == old.label for each in siblings[:200])
    was_alone = sum(label_of(each.text) == old.label for each in heading.block.children[:200]) == 1
    is_named = not heading.terms.isdisjoint(new.terms | new.subject)
    is_dated = any(detail.kind == "date" for detail in details_of(heading.text))
    return [f"name: {heading.masked}"] if has_rival and was_alone and not (is_named or is_dated) else []


def _references(heading: Fact, corpus: Corpus) -> list[str]:
    """The addresses and reference numbers that only the heading had."""
    details = [
        detail
        for detail in details_of(heading.text)
        if (detail.kind == "url" or (detail.kind in ("id", "number") and any(map(REFERENCE.fullmatch, detail.terms))))
        and not all(map(corpus.count, detail.terms))
    ]
    return describe(heading, details, [])

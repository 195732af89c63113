"""Whom or what a fact is about. One person's allergy or one project's budget never stands for another's."""

from functools import lru_cache

from contextguard.compare.setting import Terms
from contextguard.facts.details import details_of
from contextguard.facts.fact import Fact, label_of
from contextguard.facts.markdown import Block
from contextguard.facts.terms import is_number, terms_of
from contextguard.facts.text import key_of, normal
from contextguard.facts.words import mentions
from contextguard.tracking import log_date

LONGEST_NAME = 5


@lru_cache(maxsize=1 << 10)
def _name_in(title: str) -> Terms:
    terms = label_of(title) or terms_of(title.partition("(")[0])
    is_general = any(mentions(kind, title.partition("(")[0]) for kind in ("topic", "lasting", "passing"))
    return frozenset() if is_general or len(terms) > LONGEST_NAME else terms


@lru_cache(maxsize=1 << 10)
def owner_of(fact: Fact) -> tuple[Block | None, Terms]:
    """The nearest heading or parent bullet that names someone or something, and that name."""
    block = fact.block.parent
    while block and not (block.kind in ("heading", "bullet", "prose") and _name_in(block.text)):
        block = block.parent
    return block, _name_in(block.text) if block else frozenset()


@lru_cache(maxsize=1 << 10)
def identity(fact: Fact) -> Terms:
    """The terms that tell a fact from a look-alike: its owner, its label and its names."""
    names = (detail.terms for detail in details_of(fact.text) if detail.kind == "name")
    first = fact.text.lstrip("*_`[ ").partition(" ")[0]
    return owner_of(fact)[1].union(fact.label, terms_of(first) if first.istitle() else (), *names)


def is_about_another(old: Fact, new: Fact) -> bool:
    """Whether two facts stand under like headings that name different things."""
    (own, name), (other, other_name) = owner_of(old), owner_of(new)
    if has_like_label(old, new):
        return True
    if not (own and other and own.kind == other.kind):
        return False
    if own.depth != other.depth and len(own.ancestors()) != len(other.ancestors()):
        return False
    if bool(log_date(old.path)) != bool(log_date(new.path)) or old.path.count("/") != new.path.count("/"):
        return False
    if name == other_name:
        return _is_namesake(own.text, other.text)
    return bool(name - other_name) and (name - other_name).isdisjoint(new.terms | new.above)


def has_like_label(old: Fact, new: Fact) -> bool:
    """As `Christian:` and `Christina:` are. A label that was renamed shares no such start."""
    if not (old.label and new.label and old.key[:4] == new.key[:4]):
        return False
    one, other = (normal(each.text).partition(":")[0].strip("*_ ") for each in (old, new))
    return " " not in one and bool(_name_in(one)) and _is_namesake(one, other)


def _is_namesake(title: str, other: str) -> bool:
    """Stemming makes one of Daniel and Danielle, so names are compared whole."""
    names = [{key_of(word).removesuffix("s") for word in each.split() if word.istitle()} for each in (title, other)]
    return len(title.split()) == len(other.split()) == len(names[0]) == len(names[1]) and names[0] != names[1]


def _are_siblings(path: str, other: str) -> bool:
    """As the files of two people or two projects are."""
    return path.count("/") > 1 and path.rpartition("/")[0] == other.rpartition("/")[0] and not log_date(path)


@lru_cache(maxsize=1 << 12)
def belongs_to(place: Fact, rival: Fact, fact: Fact) -> bool:
    """Whether all that a place has of a fact is there for a look-alike's sake, and it names that one alone."""
    mine, theirs = fact.terms | owner_of(fact)[1], rival.terms | owner_of(rival)[1]
    said = place.terms | place.above
    if fact.key == rival.key and place.path == rival.path != fact.path and _are_siblings(fact.path, rival.path):
        return True
    if fact.key == rival.key and is_about_another(fact, rival) and owner_of(fact)[1] == owner_of(rival)[1]:
        # Their names have one stem.
        own, other, there = (set(key_of(f"{each.under} {each.text}").split()) for each in (fact, rival, place))
        return not own - other <= there
    if place.label == rival.label and fact.label and place.label and not fact.label <= said:
        return True
    marks = (identity(fact) - theirs).union(filter(is_number, fact.label))
    return bool(marks - theirs) and said.isdisjoint(mine - theirs) and not said.isdisjoint(identity(rival) - mine)

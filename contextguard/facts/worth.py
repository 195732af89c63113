"""What a fact is worth to its owner: structure, passing state, or something that lasts."""

import re
from functools import lru_cache
from math import log

from contextguard.facts.details import details_of, force_of, has_value
from contextguard.facts.fact import Fact, without_checkbox
from contextguard.facts.terms import is_number, terms_of, words_of
from contextguard.facts.text import fold, normal
from contextguard.facts.words import mentions, words
from contextguard.tracking import is_generated, log_date

# What a template asks to be filled in, as `_(optional)_` does.
PROMPT = re.compile(r"(?:[^:]{1,40}:)?[* ]*[_*]\([^)]*+\)[_*]")
DONE = ("[x]", "[X]", "~~")


def _value_of(text: str) -> str:
    """What follows the label, or with none the whole text."""
    return re.split("[:|]", fold(text).strip("| "), maxsplit=1)[-1].strip("*_`[]()|.… ")


def is_structure(fact: Fact) -> bool:
    """Headings, labels with no value, and placeholders. They come back with the facts under them."""
    block, text = fact.block, normal(fact.text)
    if block.kind == "heading":
        return bool(block.children) or block.depth == 1 or not (has_value(text) or len(fact.terms) > 3)
    if block.kind == "field" and text.partition(":")[0].strip() in ("name", "title", "type", "metadata", "tags"):
        return True
    return _says_nothing(text, block.kind == "prose" and bool(block.children))


@lru_cache(maxsize=1 << 12)
def _says_nothing(text: str, heads_a_list: bool) -> bool:
    is_label = heads_a_list or text.rstrip("*_ \t").endswith(":")
    if not terms_of(without_checkbox(text)) or (is_label and not has_value(text)):
        return True
    return len(text) < 200 and (_value_of(text) in words("placeholder") or bool(")" in text and PROMPT.fullmatch(text)))


def only_points(fact: Fact) -> bool:
    """As `Budget: see notes` and `[rest unchanged]` do."""
    value = _value_of(fact.text[:200])
    return len(value) < 45 and (
        not value or not words("pointer").isdisjoint((value, value.partition(" ")[0], value[:1], value[:2]))
    )


def is_passing(fact: Fact) -> bool:
    """A time stamp or an all-clear."""
    return _is_passing(fact.text)


@lru_cache(maxsize=1 << 12)
def _is_passing(text: str) -> bool:
    if len(text) > 70 or sum(len(term) > 1 for term in words_of(terms_of(text))) > 4:
        return False
    is_stamp = mentions("stamp", text) and any(each.kind == "date" for each in details_of(text))
    return bool(is_stamp or mentions("all_clear", text))


def is_standing_order(fact: Fact) -> bool:
    """As `Never deploy on Fridays` is. It holds under any heading."""
    return bool(mentions("standing", fact.key.partition(" ")[0][:12]))


def matters(fact: Fact) -> bool:
    if is_structure(fact) or is_passing(fact) or is_generated(fact.path):
        return False
    return not (fact.block.is_comment and not any(map(is_number, fact.terms)))


@lru_cache(maxsize=1 << 10)
def leaning_of(title: str) -> int:
    """1 for a title such as `Rules`, -1 for one such as `Current status`."""
    if mentions("lasting", title):
        return 1
    passing, timely = mentions("passing", title), mentions("timely", title)
    return -bool(passing > timely or (timely and (mentions("topic", title) or len(words_of(terms_of(title))) == 1)))


def leaning(fact: Fact) -> int:
    """What the nearest heading that tells says of the fact. A file's own title does not count."""
    titles = (
        block
        for block in reversed(fact.block.ancestors())
        if block.parent or block.kind != "heading" or block.depth > 1
    )
    return next(filter(None, (leaning_of(block.text[:80]) for block in titles)), 0)


def is_lasting(fact: Fact) -> bool:
    """Whether its owner would miss it in a month. All of a day's log counts, since it is the record of that day."""
    if not matters(fact):
        return False
    if log_date(fact.path) or force_of(fact.text) in ("rule", "decision"):
        return True
    return not fact.text.startswith(DONE) and leaning(fact) >= 0


def importance(fact: Fact) -> float:
    """From 0 up. It only orders facts."""
    if not matters(fact):
        return 0
    kinds, block = {detail.kind for detail in details_of(fact.text)}, fact.block
    # A list starts with its gist, and a long line says more.
    score = (
        0.5 * log(min(len(fact.text.encode("utf-8", "replace")), 300)) + 0.3 * leaning(fact) + 0.5 * bool(fact.label)
    )
    score += 0.4 * (block.parent is not None and block.parent.children[0] is block) - 0.5 * (
        block.kind in ("row", "code")
    )
    score += {"rule": 0.8, "decision": 0.5, "negation": 0.3, None: 0}[force_of(fact.text)]
    return max(score + 0.4 * bool(kinds & {"url", "path", "id"}) + 0.1 * bool(kinds), 0.1)

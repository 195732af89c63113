"""Word lists. They are data: `languages/` has a file for each language, and more for some areas of the product."""

import os
import re
import tomllib
from functools import cache

from contextguard.facts.text import fold, is_unspaced

__all__ = ["is_unspaced", "mentions", "pattern", "spellings", "words"]

FOLDER = os.path.join(os.path.dirname(__file__), "languages")
WORD = re.compile(r"\w+(?:'t)?")


@cache
def _languages(area: str) -> list[dict[str, str | list[str]]]:
    tables = []
    for name in sorted(os.listdir(FOLDER)):
        if name.split(".")[1:-1] == area.split():
            with open(os.path.join(FOLDER, name), "rb") as file:
                tables.append(tomllib.load(file))
    return tables


@cache
def words(name: str, area: str = "") -> frozenset[str]:
    """One list, in all languages together, folded."""
    lists = (table.get(name, []) for table in _languages(area))
    return frozenset(
        fold(word.strip()) for each in lists for word in (each.split(",") if isinstance(each, str) else each)
    )


@cache
def pattern(name: str, area: str = "") -> re.Pattern[str]:
    """Finds the list's words in folded text. Where a yes or no will do, `mentions` starts up quicker."""
    longest_first = sorted(words(name, area), key=lambda word: (-len(word), word))
    spaced = "|".join(re.escape(word) for word in longest_first if not is_unspaced(word))
    unspaced = [re.escape(word) for word in longest_first if is_unspaced(word)]
    return re.compile("|".join([rf"(?<!\w)(?:{spaced})(?!\w)"] * bool(spaced) + unspaced) or "(?!)")


@cache
def _by_shape(name: str) -> tuple[frozenset[str], tuple[str, ...]]:
    """The single words, and what has to be looked for as a piece of text."""
    pieces = [word if is_unspaced(word) else f" {word} " for word in words(name) if is_unspaced(word) or " " in word]
    return words(name), tuple(pieces)


def mentions(name: str, text: str) -> int:
    """How many of a list's words the text has."""
    (single, pieces), said = _by_shape(name), WORD.findall(fold(text))
    spaced = f" {' '.join(said)} "
    whole = [word for word in said if word in single and not is_unspaced(word)]
    return len(whole) + sum(map(spaced.count, pieces))


@cache
def spellings(name: str) -> dict[str, str]:
    """From a list of `term=spelling spelling`."""
    entries = (entry.partition("=") for entry in words(name))
    return {spelling: term for term, _, each in entries for spelling in each.split()}

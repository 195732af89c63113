"""Finding the lines that have some words: whole, in any order, case, markup and inflection."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from contextguard.errors import BadInput
from contextguard.facts.terms import is_number, terms_of
from contextguard.facts.text import CJK, fold

# A number keeps its sign, and a date or an address stays in one piece.
WORD = re.compile(r"(?:(?<!\S)-(?=[0-9]))?[^\W_]+(?:(?<=[0-9])[-.,:/][0-9]+)*|[%$€£]")
SAMPLE_CHARS = 8000


def _words_in(folded: str) -> list[str]:
    return WORD.findall(folded if folded.isascii() else re.sub(f"[{CJK}]+", r" \g<0> ", folded))


class _Word(NamedTuple):
    text: str
    terms: frozenset[str]
    # What all its forms have in common, which is quick to search for.
    core: str

    @classmethod
    def of(cls, text: str) -> "_Word":
        terms = terms_of(text)
        if len(terms) != 1 or _is_caseless(text):
            return cls(text, terms, text)
        (term,) = terms
        # `5544` may be written `5,544`, and the stems of `making` and `policy` are `make` and `polici`.
        core = term[-3:] if is_number(term) else term.rstrip("eiy")
        return cls(text, terms, core if core and core in text else text)

    def is_in(self, folded: str) -> bool:
        if self.core not in folded:
            return False
        if f" {self.text} " in folded or _is_caseless(self.text):
            return True
        return any(
            self.text in _words_in(chunk) or (self.terms and self.terms <= terms_of(chunk))
            for chunk in folded.split()
            if self.core in chunk
        )


def _is_caseless(word: str) -> bool:
    """Scripts without capitals, such as Chinese, Korean and Thai, join a word to its neighbours or particles."""
    return word[0].isalpha() and word[0] == word[0].upper()


class Query:
    def __init__(self, text: str) -> None:
        self._words = list(map(_Word.of, dict.fromkeys(_words_in(fold(text)))))
        if not self._words:
            raise BadInput("Give some words or a number to trace.")
        self._is_sorted = False

    def is_in(self, line: str) -> bool:
        return self._is_in(fold(line))

    def _is_in(self, folded: str) -> bool:
        return all(word.is_in(folded) for word in self._words)

    def lines_in(self, text: str) -> Iterator[int]:
        """The 0-based number of each line that has all the words."""
        folded = fold(text)
        if not self._is_sorted:
            # Rarest first, which leaves the fewest lines to look at.
            self._words.sort(key=lambda word: (folded.count(word.core, 0, SAMPLE_CHARS), -len(word.core)))
            self._is_sorted = len(folded) >= SAMPLE_CHARS
        start = end = number = 0
        while (found := folded.find(self._words[0].core, end)) >= 0:
            number += folded.count("\n", start, start := folded.rfind("\n", 0, found) + 1)
            end = folded.find("\n", found) + 1 or len(folded)
            if self._is_in(folded[start:end]):
                yield number

"""The terms by which texts are compared: word stems, numbers, and Chinese and Japanese character pairs."""

import re
import sys
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import pairwise

from contextguard.facts.text import CJK, HAN, fold, normal
from contextguard.facts.words import (
    FUNCTION_CHARACTERS,
    FUNCTION_WORDS,
    NEGATION_CJK,
    NEGATION_WORDS,
    SPELLED,
    WITHOUT_WORDS,
)

STEM_LENGTH = 5
LETTER = rf"[^\W\d_{CJK}]"
TOKEN = re.compile(
    r"(?P<code>(?=[a-z0-9]{6})[a-z]*(?:[0-9]+[a-z]+){2}[a-z0-9]*)"
    r"|(?P<clock>(?<![0-9])[0-9]{1,2}[:h][0-5][0-9](?![0-9]))"
    r"|(?P<grouped>[0-9]{1,3}(?:[,.][0-9]{3})+(?![0-9])(?<!\b0[.,][0-9]{3}))"
    r"|(?P<thousands>[0-9]{1,6})k\b"
    r"|(?P<number>\d+(?:[.,][0-9]{1,3}(?![0-9]))?)"
    rf"|(?P<word>{LETTER}+(?:'t)?)"
    rf"|(?P<han>[{HAN}]+)|(?P<kana>[\u3041-\u3096]+|[\u30a1-\u30fa\u30fc]+)"
)
TWELVE_HOUR = re.compile(r"\b([0-9]{1,2})(?::([0-5][0-9]))? ?([ap])\.?m\b", re.IGNORECASE)
ENDING = re.compile(r"(?<=...)(?:ing|ed|ies|es|en|ly|[sey]|[аяое]м[иу]?|[аяыи]х|[оыие]й|о[вг]о?|[аяуюыиеоь]{1,2})$")
IDENTIFIER = re.compile(r"[A-Za-z0-9]{2}[./_@][A-Za-z0-9]{2}|^\W*(?:[A-HJ-Z]|NAS|OS|IT|US)\W*$")
HAS_MERIDIEM = re.compile(r"[0-9] ?[aApP]\.?[mM]").search
# Anywhere else, `may` is a verb.
MONTH_OF_MAY = re.compile(r"\bMay(?=,? [0-9])|(?:(?<=[0-9] )|(?<=[0-9][snrt][tdh] ))May\b")
GRAMMAR = re.compile(f"[{FUNCTION_CHARACTERS}]")
NEGATION = re.compile(rf"\b(?:{'|'.join(sorted(NEGATION_WORDS))})\b|{NEGATION_CJK}")


def _word_terms(word: str, *, is_name: bool) -> tuple[str, ...]:
    if word in SPELLED:
        return (SPELLED[word],)
    if not is_name and (word in FUNCTION_WORDS or word in NEGATION_WORDS):
        return ()
    return ((word if len(word) >= STEM_LENGTH + 3 else ENDING.sub("", word))[:STEM_LENGTH],)


def _tokens(chunk: str) -> Iterator[str]:
    # In `nas.example.com` and `plan A`, what looks like a small word is part of a name.
    is_name = bool(IDENTIFIER.search(chunk))
    chunk = fold(chunk)
    for match in TOKEN.finditer(chunk):
        kind = match.lastgroup or 0
        text = match[kind]
        if kind == "word":
            yield from _word_terms(text, is_name=is_name)
        elif kind == "han":
            for run in GRAMMAR.split(text):
                yield from run
                yield from map("".join, pairwise(run))
        elif kind == "kana":
            # Short runs of hiragana are particles and endings.
            if len(text) > 3 or text[0] > "\u30a0":
                yield from map("".join, pairwise(text))
        elif kind == "clock":
            yield text.replace("h", ":").rjust(5, "0")
        elif kind == "code":
            yield text
        else:
            digits = re.sub("[,.]", "", text) if kind == "grouped" else text.replace(",", ".")
            yield (digits + "000" * (kind == "thousands")).lstrip("0") or "0"


@lru_cache(maxsize=1 << 16)
def chunk_terms(chunk: str) -> tuple[str, ...]:
    is_one_word = chunk.isascii() and chunk.isalpha() and chunk[1:].islower()
    return tuple(map(sys.intern, _word_terms(chunk.lower(), is_name=False) if is_one_word else _tokens(chunk)))


def _on_the_24_hour_clock(match: re.Match[str]) -> str:
    return f"{int(match[1]) % 12 + 12 * (match[3] in 'pP')}:{match[2] or '00'}"


def chunks_of(text: str) -> list[str]:
    """The text between the spaces. Most chunks recur, so each is taken apart only once."""
    text = normal(text)
    if HAS_MERIDIEM(text):
        text = TWELVE_HOUR.sub(_on_the_24_hour_clock, text)
    return (MONTH_OF_MAY.sub("Mai", text) if "May" in text else text).split()


def terms_in(chunks: Iterable[str]) -> frozenset[str]:
    return frozenset().union(*map(chunk_terms, chunks))


@lru_cache(maxsize=1 << 12)
def terms_of(text: str) -> frozenset[str]:
    return terms_in(chunks_of(text))


def is_number(term: str) -> bool:
    return term[0].isdigit() or term[0] == "."


@lru_cache(maxsize=1 << 12)
def words_of(terms: frozenset[str]) -> frozenset[str]:
    """The terms that are not values."""
    return frozenset(term for term in terms if not is_number(term) and not term.startswith("weekday"))


def is_negated(text: str) -> bool:
    return bool(NEGATION.search(fold(text)))


def opposes(text: str, other: str) -> bool:
    """Whether one text has a denial that the other lacks. A `without` that both have cancels out."""
    sides = [set(NEGATION.findall(fold(each))) for each in (text, other)]
    shared = sides[0] & sides[1] & WITHOUT_WORDS
    return bool(sides[0] - shared) != bool(sides[1] - shared)

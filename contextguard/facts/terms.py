"""The terms by which texts are compared: word stems, values, signs, and Chinese and Japanese character pairs."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import pairwise

from Stemmer import Stemmer

from contextguard.facts.text import HAN, fold, is_unspaced, normal
from contextguard.facts.words import mentions, spellings, words

TOKEN = re.compile(
    r"(?P<whole>[0-9]+(?:\.[0-9]+){3,}|[0-9]+\.[0-9]{1,2}\.[0-9]{1,3}\b|(?=[a-z0-9]{6})[a-z]*+(?:[0-9]++[a-z]++){2}[a-z0-9]*"
    r"|[$€£¥₽₹₩%≤≥]|(?<![-=])[<>](?=[$€£¥]?[0-9]|$))"
    r"|(?P<clock>(?<![0-9])[0-9]{1,2}[:h][0-5][0-9](?![0-9]))"
    r"|(?P<grouped>[1-9][0-9]{0,2}(?:[,.][0-9]{3})+(?![0-9]))"
    r"|(?P<thousands>[0-9]{1,6}(?:\.[0-9])?)k\b"
    r"|(?P<number>(?:(?:(?<![^(:=*≤≥<>~])|(?<=utc|gmt))-)?\d+(?:[.,][0-9]{1,3}(?![0-9]))?)"
    r"|(?P<word>[^\W\d_]+(?:'t)?)"
)
TWELVE_HOUR = r"(?i)\b([0-9]{1,2})(?::([0-5][0-9]))? ?([ap])\.?m\b"
HAS_MERIDIEM = re.compile(r"[0-9] ?[aApP]\.?[mM]").search
# In `nas.example.com` and `plan A`, what looks like a small word is part of a name.
IDENTIFIER = re.compile(r"[A-Za-z0-9]{2}[./_@][A-Za-z0-9]{2}|^\W*+(?:[A-HJ-Z]|NAS|OS|IT|US|May)\W*$")
UNSPACED_RUN = rf"([{HAN}]+|[\u3041-\u3096]+|[\u30a1-\u30fa\u30fc]+)"
# It may group thousands, but is no decimal sign.
WIDE_COMMA = re.compile(r"，(?!\d{3}(?!\d))")
LONGEST_TERM, MOST_CACHED = 40, 1 << 17
# One stemmer for each script, since a line is too short to tell its language by.
_LATIN, _CYRILLIC = Stemmer("english", 0), Stemmer("russian", 0)


@cache
def _lexicon() -> tuple[dict[str, str], frozenset[str]]:
    return spellings("spelled") | spellings("months"), words("small") | words("negation")


@cache
def _grammar() -> dict[int, str]:
    return {ord(word): " " for word in _lexicon()[1] if len(word) == 1 and is_unspaced(word)}


def _word_terms(word: str, *, is_name: bool) -> tuple[str, ...]:
    spelled, small = _lexicon()
    if word in small and not is_name:
        return ()
    stemmer = _CYRILLIC if "а" <= word[0] <= "я" else _LATIN
    return (spelled.get(word) or stemmer.stemWord(word.replace("'", "")[:LONGEST_TERM]),)


def _spaced_terms(chunk: str) -> Iterator[str]:
    is_name = bool(IDENTIFIER.search(chunk))
    for match in TOKEN.finditer(fold(chunk).replace("−", "-").replace(">=", "≥").replace("<=", "≤")):
        kind = match.lastgroup or 0
        text = match[kind]
        if kind == "word":
            yield from _word_terms(text, is_name=is_name)
        elif kind == "whole":
            yield text[:LONGEST_TERM]
        elif kind == "clock":
            yield text.replace("h", ":").rjust(5, "0")
        elif kind == "thousands":
            yield str(round(float(text) * 1000))
        else:
            digits = text.replace(",", "").replace(".", "") if kind == "grouped" else text.replace(",", ".")
            yield digits.lstrip("0")[:LONGEST_TERM] or "0"


def _in_digits(match: re.Match[str]) -> str:
    total = section = digit = 0
    for letter in match[0].replace("两", "二"):
        if (power := "十百千万".find(letter) + 1) == 4:
            total, section, digit = (section + digit) * 10**power, 0, 0
        elif power:
            section, digit = section + (digit or 1) * 10**power, 0
        else:
            digit = "零一二三四五六七八九".index(letter)
    return str(total + section + digit)


@cache
def _numerals() -> re.Pattern[str]:
    return re.compile(f"[零一二两三四五六七八九十百千万]{{1,12}}(?={'|'.join(sorted(words('measures')))})")


def _mixed_terms(chunk: str) -> Iterator[str]:
    for place, piece in enumerate(re.split(UNSPACED_RUN, _numerals().sub(_in_digits, chunk))):
        if not place % 2:
            yield from _CHUNKS[piece]
        elif not "\u3041" <= piece[0] <= "\u30ff":
            for run in piece.translate(_grammar()).split():
                yield from run
                yield from map("".join, pairwise(run))
        elif len(piece) > 3 or piece[0] > "\u30a0":  # Short runs of hiragana are particles and endings.
            yield from map("".join, pairwise(piece))


class _Chunks(dict[str, tuple[str, ...]]):
    """The terms of the text between two spaces. Most chunks recur, so each is taken apart only once."""

    def __missing__(self, chunk: str) -> tuple[str, ...]:
        if len(self) > MOST_CACHED:
            self.clear()
        if chunk.isascii() and chunk.isalpha() and chunk[1:].islower():
            terms = _word_terms(chunk.lower(), is_name=chunk == "May")
        elif chunk.isascii() or max(chunk) < "\u3005" or not re.search(UNSPACED_RUN, chunk):
            terms = tuple(_spaced_terms(chunk))
        else:
            terms = tuple(_mixed_terms(chunk))
        self[chunk] = terms
        return terms


_CHUNKS = _Chunks()


def _on_the_24_hour_clock(match: re.Match[str]) -> str:
    return f"{int(match[1]) % 12 + 12 * (match[3] in 'pP')}:{match[2] or '00'}"


@lru_cache(maxsize=1 << 13)
def terms_of(text: str) -> frozenset[str]:
    text = normal(text if text.isascii() else WIDE_COMMA.sub(", ", text))
    if HAS_MERIDIEM(text):
        text = re.sub(TWELVE_HOUR, _on_the_24_hour_clock, text)
    return frozenset().union(*map(_CHUNKS.__getitem__, text.split()))


def is_number(term: str) -> bool:
    return term[0].isdigit() or term[0] in ".-"


@lru_cache(maxsize=1 << 12)
def words_of(terms: frozenset[str]) -> frozenset[str]:
    """The terms that are not values."""
    return frozenset(term for term in terms if term[0].isalpha() and not term.startswith("weekday"))


def is_negated(text: str) -> bool:
    return bool(mentions("negation", text))

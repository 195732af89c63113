"""Secrets that follow a word like `password`, in any language that we read."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from contextguard.facts.credentials.shapes import Span, find_all
from contextguard.facts.credentials.values import (
    LONGEST,
    is_generated,
    is_mixed,
    is_prose,
    is_wordlike,
    listed,
    stands_for_one,
)
from contextguard.facts.words import is_unspaced

# The lists in `languages/*.credentials.toml`. Where a word is in two, the later one counts.
KINDS = ("logins", "keys", "tokens", "maybe_passwords", "passwords", "phrases")
# A shorter label has to be a word of its own, or `monkey` and `bypass` would be labels.
SHORTEST_ENDING = 5

QUOTES = {'"': '"', "'": "'", "`": "`", "“": "”", "‘": "’", "„": "“", "«": "»", "「": "」", "『": "』"}
# A letter of a value without quotes. It ends before the next `name=`, and before closing markup.
_BARE = r"""(?:(?![;&,][A-Za-z][A-Za-z_ ]{1,20}=|\\n|</|["'][,;})\]]|(?:\*\*|`)(?![A-Za-z0-9]))[^\s，。；、！？（）])"""
_PASSWORD = r"[`*]*([^\s`/，。；（）]{6,200}?)[`*.,;)]*(?![^\s，。；（）])"
# After these user names, a password needs no label.
_AFTER_ADMIN = r"(?<![\w/.~@-])(?:admin|Admin|administrator|root)[`*]* ?/ ?" + _PASSWORD
_AFTER_USER = r"[^\n/]{0,60}[^\s/](?: / |(?<=[a-z]{3})/(?=\S+\s*$))" + _PASSWORD
_IN_QUERY = r"(?i)[?&;#]([\w.-]{0,30}(?:key|token|secret|sig|signature|auth|pass|pwd|code))=([\w%+/~.=-]{15,2000}[\w=])"


class Label(NamedTuple):
    start: int
    end: int
    kind: str


class Value(NamedTuple):
    start: int
    text: str
    is_quoted: bool

    @property
    def span(self) -> Span:
        return self.start, self.start + len(self.text)


@cache
def _vocabulary(is_ascii: bool) -> dict[str, dict[str, str]]:
    """The labels with their kinds, grouped under the shortest label that each holds: few searches rule out all."""
    spellings = (
        (unicodedata.normalize(form, word), kind) for kind in KINDS for word in listed(kind) for form in ("NFC", "NFD")
    )
    kinds = {word: kind for word, kind in spellings if word.isascii() or not is_ascii}
    groups: dict[str, dict[str, str]] = {}
    for word in sorted(kinds, key=len):
        groups.setdefault(next(filter(word.__contains__, groups), word), {})[word] = kinds[word]
    return groups


def _is_break(text: str, at: int) -> bool:
    """Whether a word can start or end here, as in `DB_PASS` and `apiKey`."""
    pair = text[at - 1 : at + 1]
    return len(pair) < 2 or not pair.isalpha() or max(pair) >= "\u3005" or (pair[0].islower() and pair[1].isupper())


def labels_in(text: str, lower: str) -> list[Label]:
    """In order. Of those that end together, the longest."""
    groups, by_end = _vocabulary(text.isascii()), dict[int, Label]()
    for stem in filter(lower.__contains__, groups):
        for word, kind in groups[stem].items():
            for start in find_all(lower, word):
                end = start + len(word) + lower.startswith("s", start + len(word))
                is_word = _is_break(text, end) and (len(word) >= SHORTEST_ENDING or _is_break(text, start))
                if is_word and (end not in by_end or start < by_end[end].start):
                    by_end[end] = Label(start, end, kind)
    return sorted(by_end.values())


def _any_of(name: str) -> str:
    longest_first = sorted(listed(name), key=lambda word: (-len(word), word))
    return "|".join(re.escape(word) + ("" if is_unspaced(word) else "(?=[ :])") for word in longest_first)


@cache
def _bridge() -> re.Pattern[str]:
    """What may stand between a label and its value."""
    links = _any_of("links")
    return re.compile(
        rf"""(?x)
        # The rest of a variable's name, or a number.
        (?P<suffix>(?:_[A-Za-z0-9]{{1,20}}){{1,3}}|[ ]?\d\d?(?=[*]*[:=：]))?
        # What it unlocks: (barn), for the barn, or one word.
        (?: [ ]?[(（][^\n()（）]{{1,40}}[)）](?=[*]*[ ]?[:=：])
          | [ ](?:{_any_of("qualifiers")})[^\n:=：,;]{{1,40}}?(?=[ ]?[:=：]|[ ](?:{links}|—))
          | [ ](?P<noun>[\w-]{{1,12}})(?=[*]*[ \xa0]?[:：]) )?
        # Closing markup, then what leads to the value.
        (?:[*_`"'\]]{{1,3}}(?=[ \t\xa0]*(?:[:=：|>]|value=)))? [*]{{0,2}} [ \t\xa0\u3000]{{0,40}}+
        (?:(?P<sign>:=|=>|->|[:=：＝→]|value=|>(?=\S))|(?P<link>(?:{links})[:：]?|—)|(?P<dash>[|–]|-(?=[ ])))?
        (?:[*_]{{1,2}}(?=\s))? [ \t\xa0\u3000]{{0,40}}+"""
    )


def value_at(text: str, at: int) -> Value | None:
    """What is in quotes there, or else the next word without the sentence's punctuation."""
    at += 2 * text.startswith("**", at)
    if closing := QUOTES.get(text[at : at + 1]):
        inside, closed, _ = text[at + 1 : at + LONGEST].partition("\n")[0].partition(closing)
        if closed:
            is_nested = len(inside) > 2 and QUOTES.get(inside[0]) == inside[-1]
            return Value(at + 2, inside[1:-1], True) if is_nested else Value(at + 1, inside, True)
        at += 1
    if not (match := re.compile(f"{_BARE}{{1,{LONGEST}}}").match(text, at)):
        return None
    # Chinese and Japanese go on without a space.
    word = match[0] if match[0].isascii() else re.split("(?<=[!-~])[^\0-\u2fff]", match[0])[0]
    word = word.rstrip(".,;:\"'|")
    return Value(at, word[:-1] if word.endswith(")") and "(" not in word else word, False)


def suits(kind: str, value: str) -> bool:
    """Whether a value that stands near such a label looks like a secret by itself."""
    if " " in value or stands_for_one(value) or value.lower() in listed("prose"):
        return False
    if kind in ("keys", "logins"):
        return value.isascii() and is_generated(value)
    if kind == "tokens":
        is_odd = is_mixed(value) and not _is_slug(value)
        is_unbroken = len(value) >= 16 and value.isalpha() and value.islower() and not is_prose(value)
        return value.isascii() and len(value) >= 8 and (is_odd or is_unbroken or is_generated(value))
    return len(value) >= 5 and is_mixed(value) and not any(map(is_unspaced, value))


def _is_slug(value: str) -> bool:
    """Words and small numbers, as in `gpt-4o-mini` and `input=120`."""
    return bool(re.fullmatch(r"(?:(?:[A-Za-z]?\d{1,3}[A-Za-z]?|[A-Za-z]++|\d{4})(?:[-_/:=.,+~]++|$))+", value))


def by_label(text: str, labels: Sequence[Label]) -> Iterator[Span]:
    done = 0
    for label in labels:
        if label.start >= done and (span := _after(text, label) or _after_user(text, label)):
            done = span[1]
            yield span


def by_later_label(text: str, labels: Sequence[Label]) -> Iterator[Span]:
    """As in `0tt3r&lamp is the wifi password`. A bare `key` or `secret` is too often a figure of speech."""
    for label in (it for it in labels if it.kind in ("passwords", "phrases", "tokens")):
        lead, end = _around_later_label()
        if not end.match(text, label.end) or not (match := lead.search(text, max(label.start - 120, 0), label.start)):
            continue
        value, about = value_at(text, match.start()), match["about"].lower().split()
        if value and listed("prose").isdisjoint(about) and not _is_called_a_name(text, match.start()):
            is_code = label.kind == "passwords" and value.text.isdigit() and len(value.text) >= 4
            if is_code or (suits("tokens", value.text) if label.kind == "tokens" else _is_made_up(value.text)):
                yield value.span


@cache
def _around_later_label() -> tuple[re.Pattern[str], re.Pattern[str]]:
    lead = rf"(?<![^\s(])\S++ (?i:{_any_of('links_back')}) (?P<about>(?:[\w'’-]++ ){{0,2}})\Z"
    return re.compile(lead), re.compile(rf"(?m)[*\r]*(?:$|[.,;!)]| [-—(|]| (?:{_any_of('qualifiers')}|now\b))")


def _is_called_a_name(text: str, at: int) -> bool:
    """Whether the word before a position is one like `commit` or `primary`."""
    return not listed("names").isdisjoint(re.findall(r"([^\W_]+)[ _-]?$", text[max(at - 20, 0) : at].lower()))


def by_query(text: str) -> Iterator[Span]:
    """As in a share link's `?rlkey=`, where the label is only the end of a parameter's name."""
    for match in re.finditer(_IN_QUERY, text) if "=" in text and ("?" in text or "://" in text) else ():
        is_name = not listed("names").isdisjoint(re.split("[-_.]|key$", match[1].lower()))
        if not is_name and suits("keys" if match[1].lower().endswith("code") else "tokens", match[2]):
            yield match.span(2)


def _after_user(text: str, label: Label) -> Span | None:
    """As in `login: pip / 0tt3r&lamp`."""
    if text[label.start : label.end].lower().removesuffix("s") not in {it.removesuffix("s") for it in listed("logins")}:
        return None
    match = re.compile(_AFTER_USER, re.MULTILINE).match(text, label.end, label.end + LONGEST)
    return match.span(1) if match and (suits("tokens", match[1]) or _is_made_up(match[1])) else None


def by_user_name(text: str, lower: str) -> Iterator[Span]:
    """As in `admin/0tt3r&lamp`."""
    if "/" in text and ("admin" in lower or "root" in lower):
        yield from (match.span(1) for match in re.finditer(_AFTER_ADMIN, text) if _is_made_up(match[1]))


def _is_made_up(value: str) -> bool:
    return suits("passwords", value) and (value.isalnum() or not _is_slug(value))


def is_only_a_name(text: str, label: Label, after: str = "") -> bool:
    """As in `primary key` and `TOKEN_FILE`."""
    is_named_after = not listed("names").isdisjoint(re.findall(r"[^\W_]+", after.lower())[-1:])
    return is_named_after or (label.kind == "keys" and _is_called_a_name(text, label.start))


def _after(text: str, label: Label) -> Span | None:
    bridge = _bridge().match(text, label.end)
    assert bridge
    value = value_at(text, bridge.end())
    is_joined = not bridge[0] and not is_unspaced(text[label.start])
    if not value or len(value.text) < 3 or is_joined or stands_for_one(value.text):
        return None
    if is_only_a_name(text, label, bridge["suffix"] or bridge["noun"] or ""):
        return None
    kind, word, sign = label.kind, text[label.start : label.end], bridge["sign"]
    # `Password reset: Monday` tells of something else than `password admin: 0tt3r`.
    is_told = bool(sign or bridge["link"]) and not (bridge["noun"] and is_wordlike(value.text))
    is_variable = bool(sign) and ((sign == "=" and word.isupper()) or text[label.start - 1 : label.start] == "_")
    if kind == "maybe_passwords":
        is_pin = is_told and value.text.isdigit() and word.lower() != "pass"
        kind = "passwords" if is_variable or is_pin or (value.is_quoted and sign) else kind
    if kind in ("passwords", "phrases"):
        if sign and not bridge["noun"] and (phrase := _phrase_at(text, value.start, kind)):
            return value.start, value.start + len(phrase)
        is_secret = _is_password(text, value, is_told=is_told, is_assigned=is_variable or bridge[0] == "=")
    elif is_told or value.is_quoted:
        is_secret = suits("tokens" if is_variable else kind, value.text)
    else:
        is_secret = suits(kind, value.text) if bridge["dash"] else len(value.text) >= 16 and suits("keys", value.text)
    if not is_secret:
        return None
    rest = re.compile(f"{_BARE}*").match(text, value.span[1]) if len(value.text) > LONGEST - 9 else None
    return (value.start, rest.end()) if rest else value.span


def _phrase_at(text: str, at: int, kind: str) -> str | None:
    """Words without quotes that fill the rest of the line, and make no sentence."""
    phrase = text[at : at + LONGEST].partition("\n")[0].rstrip("\r *.")
    if not re.fullmatch(r"[\w-]+(?:,? [\w-]+){1,23}", phrase):
        return None
    parts = phrase.lower().replace(",", "").split()
    prose = sum(part in listed("prose") for part in parts)
    if kind == "phrases":
        # Seed phrases are drawn from lists of everyday words.
        return phrase if prose <= len(parts) // 6 else None
    is_plain = phrase.islower() and phrase.isascii() and not prose and not is_prose(parts[0])
    return phrase if is_plain and len(parts) > 2 else None


def _is_password(text: str, value: Value, *, is_told: bool, is_assigned: bool) -> bool:
    """`is_told`: a colon, `is` or the like leads up to the value."""
    word, (start, end) = value.text, value.span
    if word.lower() in listed("prose") and not (is_assigned and word.lower() in ("password", "secret")):
        return False
    if value.is_quoted:
        return is_told or text[start - 1] != "`" or not is_wordlike(word)
    if word.isdigit():
        return len(word) >= (3 if is_told else 4)
    if is_mixed(word):
        return not is_unspaced(word) and (is_told or (len(word) >= 6 and not _is_slug(word)))
    is_last = re.compile(r"(?m)[*.\"' \r]{0,9}(?:$|[|(,;#]|[-—] |and |</)").match(text, end)
    return (
        is_told and len(word) >= 4 and not is_unspaced(word) and (is_assigned or bool(is_last and not is_prose(word)))
    )

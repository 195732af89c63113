"""Reading a statement as a subject and what is said of it, so that two can be compared part by part."""

import re
from collections import defaultdict
from functools import cached_property, lru_cache
from typing import Literal

from contextguard.dream.cues import CHANGE_VERBS
from contextguard.dream.durability import is_generic_label
from contextguard.facts.details import details_of
from contextguard.facts.fact import LABEL, clauses
from contextguard.facts.terms import is_number, terms_of
from contextguard.facts.text import normal

_CHANGED = CHANGE_VERBS.replace("/", "|")
# Words that only say that something is new.
FILLER = re.compile(
    r"(?i)\b(?:from (?:now on|today)|going forward|as of (?:today|now)|now|no longer|any ?more|permanently|for good"
    r"|effective immediately|ab (?:sofort|jetzt|heute)|jetzt|künftig|agora|a partir de (?:hoje|agora)|теперь|отныне"
    r"|впредь|больше(?= не))\b|从今天起|从今以后|以后|今后|往后|现在|今後は?|に変更.*|になった"
)
FORMER_VALUE = re.compile(
    r"(?i)\bfrom ((?:\S+ ){1,3}?)(?=to )|\b(?:instead of|statt|em vez de|вместо) (.+)|从(.{1,12}?)(?=[改换调涨降])"
)
CHANGE_FIRST = re.compile(rf"(?i)\W*(?:(?:we|i)(?:'ve| have)? )?(?:{_CHANGED}) (.+?) to (.+)")
LINK = re.compile(
    rf"(?i)(?P<change>\b(?:(?:has|have|was|were|is|are) (?:been )?)?(?:{_CHANGED}|set|went up|went down) +to\b"
    r"|\b(?:passa|passou) a ser\b|\b(?:mudou|subiu|baixou) para\b|改[为成到用由]|换[成到用]|调整?[到为]|[涨降迁]到)"
    r"|(?P<copula>\b(?:is|are|will be|ist|sind|é|são)\b| — |是|は)"
    r"|(?P<verb>\b(?:has|have|gets?|runs?|listens?|lives?|costs?|uses?|takes?|goes|go|needs?|kostet|beträgt|custa|стоит)\b)"
)
DASH_AFTER_LABEL = re.compile(r"^((?:[^\s:]+ ){1,3})[-–—] (?=\W*\d)")
HAS_SEPARATOR = re.compile("[:=|]").search
NAME = re.compile(r"`[^`]+`|«[^»]+»|「[^」]+」|(?<![^\W\u3000-\u9fff])[A-ZÀ-ÞА-ЯЁ][^\W\d_\u3000-\u9fff]+")
PERIODS = {
    "day": re.compile(
        r"(?i)\b(?:morning|afternoon|evening|night)s?\b|(?:周|星期)[一二三四五六日天]|[月火水木金土日]曜日?"
    ),
    "time": re.compile(r"(?:[上下中]午|[早晚]上?)?[一二两三四五六七八九十\d]+[点時]半?"),
    "frequency": re.compile(r"(?i)\b(?:hourly|daily|nightly|weekly|fortnightly|monthly|quarterly|yearly|annually)\b"),
}
# Words that tie a subject to its value and add nothing of their own.
LIGHT = terms_of(
    "keep kept retained stored held go goes run runs use uses listens lives located hosted cost costs take takes set"
    " above percent currently kostet beträgt liegt custa fica стоит составляет 为 发 です"
)

Link = Literal["label", "change", "copula", "verb", "none"]


def content_of(text: str) -> frozenset[str]:
    """Terms, without the character pairs: those change wherever two words meet."""
    terms = terms_of(text)
    if text.isascii():
        return terms
    return frozenset(term for term in terms if not ("\u3040" < term[0] < "\u30a0" or (term[1:] and term >= "\u3400")))


def split_label(text: str) -> tuple[str, str]:
    """`Label` and `value` of `**Label:** value`, `label=value` or a row. Labels such as "Note" are dropped."""
    text = DASH_AFTER_LABEL.sub(r"\1: ", normal(text))
    while HAS_SEPARATOR(text, 0, 80) and (match := LABEL.match(text)):
        label, text = match[1], text[match.end() :].strip("*_| ")
        if not is_generic_label(label):
            return label, text
    return "", text


class Claim:
    def __init__(self, label: str, text: str) -> None:
        self.text = text = FILLER.sub(" ", text)
        former = FORMER_VALUE.search(text)
        # What the statement itself says the value was.
        self.former = content_of(former[former.lastindex or 0]) if former else frozenset()
        text = text.replace(former[0], " ") if former else text
        self.link: Link
        subject, self.link, self.rest = (label, "label", text) if label else _split(text)
        self.subject_text, self.subject = subject, content_of(subject)

    @cached_property
    def values(self) -> dict[str, frozenset[str]]:
        """The terms of its dates, numbers, addresses and names, by kind."""
        found: defaultdict[str, frozenset[str]] = defaultdict(frozenset)
        rest = self.rest
        for kind, pattern in PERIODS.items():
            for match in pattern.finditer(rest):
                found[kind] |= {f"{kind} {match[0].lower().removesuffix('s')}"}
            rest = pattern.sub(" ", rest)
        for detail in details_of(rest):
            if detail.kind != "name":
                found[_kind_of(detail.kind, detail.text, rest)] |= content_of(detail.text)
        taken = frozenset[str]().union(*found.values())
        for term in content_of(rest) - taken:
            if is_number(term) or term.startswith("weekday"):
                found["number" if is_number(term) else "day"] |= {term}
        if names := content_of(" ".join(NAME.findall(rest))).difference(*found.values()):
            found["name"] = names
        return dict(found)

    @cached_property
    def words(self) -> frozenset[str]:
        """What it says besides its subject and its values."""
        rest = self.rest
        for pattern in PERIODS.values():
            rest = pattern.sub(" ", rest)
        return content_of(rest).difference(LIGHT, *self.values.values())

    def count_lacking_in(self, other: "Claim") -> int:
        """How many of its values another claim does not have. The names in one clause count as one value."""
        there = terms_of(other.text) | other.subject
        exact = [
            detail.terms
            for detail in details_of(self.rest)
            if detail.kind != "name" and re.search(r"[\d./@]", detail.text)
        ]
        names = [
            terms_of(" ".join(NAME.findall(clause))) - frozenset[str]().union(*exact) for clause in clauses(self.rest)
        ]
        return sum(not terms <= there for terms in (*exact, *names))

    @cached_property
    def opening(self) -> frozenset[str]:
        """Those of its words that come before any value."""
        return self.words & content_of(self.rest[: _first_value(self.rest, 0)])


@lru_cache(maxsize=4096)
def claim_of(label: str, text: str) -> Claim:
    return Claim(label, text)


def _kind_of(kind: str, text: str, around: str) -> str:
    if kind == "date":
        return "time" if re.search(r":|[ap]m$", text) else "date" if re.search(r"\d", text) else "day"
    if kind == "number" and text.count(".") == 3:
        return "place"
    if kind == "number":
        is_share = text.endswith("%") or f"{text} percent" in around
        return "share" if is_share else "time" if text.lower().endswith(("am", "pm")) else "number"
    return "name" if kind == "id" and not re.search(r"\d", text) else "place" if kind in ("url", "path") else kind


VALUE_START = re.compile(
    r"[$€£¥]?\d|https?:|[\w.-]+[@/.][a-z]{2}|\b(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day|周[一-龥]|`", re.ASCII
)


def _first_value(text: str, start: int) -> int:
    match = VALUE_START.search(text, start) or NAME.search(text, start)
    return match.start() if match else len(text)


def _split(text: str) -> tuple[str, Link, str]:
    text = text.strip()
    if match := CHANGE_FIRST.match(text):
        return match[1], "change", match[2]
    if match := LINK.search(text, 1):
        link: Link = "change" if match["change"] else "copula" if match["copula"] else "verb"
        return text[: match.start()], link, text[match.end() :]
    at = _first_value(text, 1)
    return text[:at], "none", text[at:]

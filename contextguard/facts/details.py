"""The parts of a fact that a reader would miss: dates, numbers, ids, paths, URLs, names, decisions and rules."""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from contextguard.facts.terms import NEGATION, terms_of, words_of
from contextguard.facts.text import cjk_in, fold, normal
from contextguard.facts.words import CURRENCIES, DECISION_CUES, MONTHS, RULE_CUES, WEEKDAYS

_MONTH = f"(?i:{'|'.join(sorted({*MONTHS, 'may'}, key=len, reverse=True))})"
_PART = "[A-Za-z0-9_]"
CUES = {"decision": re.compile(DECISION_CUES), "rule": re.compile(RULE_CUES), "negation": NEGATION}
STARTS_A_SENTENCE = re.compile(r"(?:^|[.!?:|;—–(\"“«>\]-]|^\W*\d\d?:\d\d)[\W_]*$")
# Kinds that no rewording can change.
EXACT_KINDS = frozenset({"url", "date", "path", "id", "number"})


@cache
def _pattern(cjk: str) -> re.Pattern[str]:
    return re.compile(
        rf"""
    (?:[ ]?[a-z]+[ ](?![0-9]))+  # Plain words, passed over in one stride.
  | (?P<url>https?://[^\s<>)\]`*"'|,{cjk}]*[\w/]
      | (?<![\w.+-])[A-Za-z0-9._+-]{{1,64}}@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)+)
  | (?P<date>(?<![0-9])[0-9]{{4}}[-/.][0-9]{{1,2}}[-/.][0-9]{{1,2}} | (?<![0-9.])[0-9]{{1,2}}[/.][0-9]{{1,2}}[/.][0-9]{{4}}
      | (?:[0-9]{{4}}年)?[0-9]{{1,2}}[ ]?月[ ]?[0-9]{{1,2}}[ ]?[日号] | (?<![0-9:])[0-9]{{1,2}}:[0-5][0-9](?:[ ]?(?i:[ap]m)\b)?
      | \b[0-9]{{1,2}}\.?[ ](?:de[ ])?{_MONTH}\b(?:[ ][0-9]{{4}})? | \b{_MONTH}[ ][0-9]{{1,2}}\b(?:,[ ][0-9]{{4}})?)
  | (?P<path>(?<![\w/.~-])(?:~|\.{{1,2}})?/{_PART}[A-Za-z0-9_./-]*(?<!\.)
      | (?<![A-Za-z0-9_./-])[A-Za-z_.][A-Za-z0-9_/-]+(?:\.[A-Za-z0-9_-]+)*\.[a-z]{{2,6}}\b(?:/[A-Za-z0-9_/-]+)?)
  | (?P<id>`[^`\n]{{2,80}}` | \#[0-9]+
      | (?<!{_PART})(?=[A-Za-z][A-Za-z_-]{{0,30}}[0-9]|[0-9]+[a-f]+[0-9])[A-Za-z0-9]+(?:[-_.][A-Za-z0-9]+)*)
  | (?P<number>[$€£¥]?[0-9]+(?:[.,-][0-9]+)*(?:%|k\b|[ ]?(?i:[ap]m)\b)?)
  | (?P<name>(?<![^\W{cjk}])[A-ZÀ-ÞА-ЯЁ][^\W\d_{cjk}]+(?:[ -][A-ZÀ-ÞА-ЯЁ][^\W\d_{cjk}]+)*)
    """,
        re.VERBOSE,
    )


class Detail(NamedTuple):
    kind: str
    text: str
    terms: frozenset[str]

    def __str__(self) -> str:
        return f"{self.kind}: {self.text}"


@lru_cache(maxsize=1 << 10)
def details_of(text: str) -> tuple[Detail, ...]:
    """Values and names, in order and each once."""
    text, found = normal(text), {}
    for match in _pattern(cjk_in(text)).finditer(text):
        if not (kind := match.lastgroup) or match[0] in CURRENCIES:
            continue
        value = match[0].strip("`")
        if kind == "name":
            if fold(value) in WEEKDAYS or fold(value) in MONTHS:
                kind = "date"
            elif STARTS_A_SENTENCE.search(text[max(match.start() - 8, 0) : match.start()]):
                value = value.partition(" ")[2]  # Any word has a capital there.
        terms = terms_of(value)
        if terms := terms - words_of(terms) if kind == "date" else terms:
            found[value] = Detail(kind, value, terms)
    return tuple(found.values())


@lru_cache(maxsize=1 << 10)
def force_of(text: str) -> str | None:
    """`decision`, `rule` or `negation`, if the wording makes the text one."""
    folded = fold(text)
    return next((kind for kind, cue in CUES.items() if cue.search(folded)), None)

"""The parts of a fact that a reader would miss: dates, numbers, ids, paths, URLs, names, decisions and rules."""

import re
from functools import lru_cache
from typing import NamedTuple

from contextguard.facts.terms import terms_of, words_of
from contextguard.facts.text import fold, normal
from contextguard.facts.words import mentions, spellings

DETAIL = re.compile(
    r"""(?xa)
    (?:[ ]?[a-z]++[ ])++  # Plain words, passed over in one stride.
  | (?P<url>https?://[!#-&(+\--;=?-\[_a-z~]*[\w/] | (?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+)
  | (?P<date>(?<!\d)\d{4}[-/.]\d\d?[-/.]\d\d? | (?<![\d.])\d\d?[/.]\d\d?[/.]\d{4}
      | (?:\d{4}年)?\d\d?[ ]?月[ ]?\d\d?[ ]?(?:日|号) | (?<![\d:])\d\d?[:h][0-5]\d(?:[ ]?[apAP][mM]\b)?)
  | (?P<path>(?<![\w/.~-])(?:(?:~|\.\.?)?/\w[\w./-]*(?<!\.)
      | [A-Za-z_.][\w/-]++(?:\.[\w-]+){0,8}\.[a-z]{2,6}\b(?:/[\w/-]+)?))
  | (?P<id>`[^`\n]{2,80}` | \#\d+ | \b(?=[A-Za-z][A-Za-z_-]{0,30}\d|\d{1,30}[a-f]+\d)\w+(?:[-.]\w+)*)
  | (?P<number>(?:(?<![^\s(:=*])-)?[$€£¥]?\d+(?:[.,-]\d+)*(?:%|[kK]\b|[ ]?[apAP][mM]\b)?)
  | (?P<name>(?<![\wß-ÿа-яё])[A-ZÀ-ÞА-ЯЁ][A-Za-zÀ-žА-яё]+(?:[ -][A-ZÀ-ÞА-ЯЁ][A-Za-zÀ-žА-яё]+)*)
    """
)
STARTS_A_SENTENCE = re.compile(r"(?:^|[.!?:|;—–(\"“«>\]-]|^\W*\d\d?:\d\d)[\W_]*$")
# Kinds that no rewording can change.
EXACT_KINDS = frozenset({"url", "date", "path", "id", "number"})


class Detail(NamedTuple):
    kind: str
    text: str
    terms: frozenset[str]

    def __str__(self) -> str:
        return f"{self.kind}: {self.text}"


@lru_cache(maxsize=1 << 11)
def details_of(text: str) -> tuple[Detail, ...]:
    """Values and names, in order and each once."""
    text, found = normal(text), {}
    for match in DETAIL.finditer(text):
        if not (kind := match.lastgroup):
            continue
        value = match[0].strip("`")
        if kind == "name" and (fold(value) in spellings("months") or "weekday" in "".join(terms_of(value))):
            kind = "date"
        elif kind == "name" and STARTS_A_SENTENCE.search(text[max(match.start() - 8, 0) : match.start()]):
            value = value.partition(" ")[2]  # Any word has a capital there.
        terms = terms_of(value)
        if terms := {"date": terms - words_of(terms), "name": words_of(terms)}.get(kind, terms):
            found[value] = Detail(kind, value, terms)
    return tuple(found.values())


def has_value(text: str) -> bool:
    return any(detail.kind in EXACT_KINDS for detail in details_of(text))


@lru_cache(maxsize=1 << 11)
def force_of(text: str) -> str | None:
    """`decision`, `rule` or `negation`, if the wording makes the text one."""
    return next((kind for kind in ("decision", "rule", "negation") if mentions(kind, text)), None)

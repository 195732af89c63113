"""The values in a text, with their kinds and places, so that one can be swapped for another of its kind."""

import re
from functools import lru_cache
from typing import NamedTuple

from contextguard.facts.terms import terms_of

_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Ju[nl]|Aug|Sep|Oct|Nov|Dec)[a-z]*"
_AMOUNT = r"\d+(?:[.,]\d+)*"
# Compiled on first use: on most nights no value changes.
VALUE = rf"""(?xa)
    (?P<code>`[^`]+`)
  | (?<![\w.@/-])(?:
      (?P<email>[\w.+-]+@[\w-]+(?:\.[\w-]+)+)
    | (?P<place>https?://[!-~]*[\w/] | \d+(?:\.\d+){{3}} | [a-z][\w-]*(?:\.[\w-]+)*\.[a-z]{{2,}}\b(?:/[\w/-]+)?)
    | (?P<path>~?/\w[\w./-]*(?<!\.))
    | (?P<channel>\#[a-z][\w-]*)
    | (?P<date>\d{{4}}-\d\d-\d\d | \d\d?[ ]{_MONTH}(?:[ ]\d{{4}})? | {_MONTH}[ ]\d\d?\b(?:,[ ]\d{{4}})?
        | \d\d?[ ]?月[ ]?\d\d?[ ]?[日号] | \d\d?(?:st|nd|rd|th)\b)
    | (?P<phone>\+\d[\d -]{{7,}}\d | (?:\d{{3}}-)?\d{{3}}-\d{{4}}\b | \d{{10,11}}\b)
    | (?P<money>[$€£¥]{_AMOUNT}k?)
    | (?P<share>{_AMOUNT}[ ]?%)
    | (?P<code_name>[A-Za-z][A-Za-z_-]*\d[\w.-]*(?<!\.))
  )
  | (?P<time>(?:(?:[上下中]午|[早晚]上|凌晨)[ ]?)?
      (?:\d\d?:\d\d(?:[ ]?(?i:[ap]m)\b)? | \d\d?[ ]?(?i:[ap]m)\b | [一二两三四五六七八九十\d]{{1,2}}[ ]?点半?
        | \d\d?(?=[ ]Uhr)))
  | (?P<day>\b(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)days?\b | (?:周|星期)[一二三四五六日天]
      | \b(?:(?:mon|diens|donners|frei|sams|sonn)tags|mittwochs)\b)
  | (?P<number>(?:(?<![^ ])-)?{_AMOUNT}k? | (?<![第每])[两三四五六七八九十]+(?=天|个|小时|分钟))
    """
# Words that say no more than a value of that kind says by itself.
KIND_WORDS = {
    "email": terms_of("email e-mail address 邮箱"),
    "phone": terms_of("phone number 电话 手机号码"),
    "place": terms_of("url address ip 地址"),
    "path": terms_of("path folder directory 目录 路径"),
    "channel": terms_of("channel"),
    "time": terms_of("time 时间"),
    "day": terms_of("day every 时间 每"),
    "date": terms_of("date 日期"),
    "number": terms_of("时间 时长 数量"),
    "money": terms_of("fee price rate cost paid pay charges"),
}


class Value(NamedTuple):
    kind: str
    text: str
    start: int
    end: int

    @property
    def terms(self) -> frozenset[str]:
        return terms_of(self.text)


@lru_cache(maxsize=1024)
def values_in(text: str) -> tuple[Value, ...]:
    found = []
    for match in re.finditer(VALUE, text):
        if match["code"] and (inner := re.fullmatch(VALUE, match[0][1:-1])):
            found.append(Value(inner.lastgroup or "", inner[0], match.start() + 1, match.end() - 1))
        else:
            found.append(Value(match.lastgroup or "", match[0], *match.span()))
    return tuple(found)


def without_values(text: str) -> str:
    return re.sub(VALUE, " ", text)

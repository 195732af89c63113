"""Which facts are worth an alert: not structure, filler, passing status or template text."""

import re
from functools import lru_cache

from contextguard.facts.details import EXACT_KINDS, details_of
from contextguard.facts.fact import CHECKBOX, Fact
from contextguard.facts.terms import is_number, terms_of
from contextguard.facts.text import fold, normal
from contextguard.tracking import is_generated

PLACEHOLDER = re.compile(
    r"[\W_]*(?:[^:]{1,40}:[\W_]*)?(?:n/a|tb[dc]|todo|none yet|nothing(?: here)? yet|empty|not set|待补充|待定|暂无|未設定)[\W_]*"
    r"|[-\w* ]{0,40}:?[* ]*[_*]\([^)]*\)[_*]"
)
# What a lazy rewrite puts in place of a value.
POINTER = re.compile(
    r"[^:|]{1,60}[:|][\W_]*(?:(?:rest )?unchanged|(?:same )?as (?:before|above)|same|see [^:]{1,40}|omitted|truncated"
    r"|\.\.\.|unverändert|siehe [^:]{1,40}|без изменений|см\. [^:]{1,40}|不变|同上|[见見][^:]{1,12}|略|省略)[\W_]*"
)
STAMP = re.compile(
    r"[\W_]*(?:last )?(?:updated?|modified|revised|reviewed|edited|synced|generated|compacted|stand|(?:última )?atualiza"
    r"|(?:последнее )?обновл|最[后後终終近]?(?:更新|同步)|更新[日时時于])\w*(?: on| at)?(?=.*\d)[\W_]+[\w\W]{4,28}"
)
STATUS = re.compile(
    r"^[\W\d]*heartbeat(?: check| poll)?\W+(?:ok|all (?:good|clear|quiet)|nothing (?:new|to report))\W*$"
    r"|^\W*(?:nothing|no) (?:new|else|to report|changes?|updates?|issues)\W*$"
    r"|^\W*all (?:good|clear|quiet|ok|systems \w+)\W*$|^\W*(?:一切正常|无异常|異常なし|все спокойно)\W*$"
)


def is_structure(fact: Fact) -> bool:
    """Headings, labels with no value, and placeholders. They come back with the facts under them."""
    block, text = fact.block, normal(fact.text)
    if block.kind == "heading":
        return bool(block.children) or block.depth == 1 or not (_has_value(text) or len(fact.terms) > 3)
    if block.kind == "field" and re.match(r"(?:name|title|type|metadata|tags)\s*:", text):
        return True
    return _says_nothing(text, block.kind == "prose" and bool(block.children))


@lru_cache(maxsize=1 << 12)
def _says_nothing(text: str, heads_a_list: bool) -> bool:
    is_label = heads_a_list or text.rstrip("*_ \t").endswith(":")
    is_blank = not terms_of(CHECKBOX.sub("", text, 1))
    return is_blank or (is_label and not _has_value(text)) or bool(PLACEHOLDER.fullmatch(fold(text)))


def _has_value(text: str) -> bool:
    return any(detail.kind in EXACT_KINDS for detail in details_of(text))


def only_points(fact: Fact) -> bool:
    """As `Budget: see notes` does."""
    return bool(POINTER.fullmatch(fold(fact.text)))


def is_passing(fact: Fact) -> bool:
    """A time stamp or an all-clear."""
    return _is_passing(fold(fact.text))


@lru_cache(maxsize=1 << 12)
def _is_passing(text: str) -> bool:
    return bool(STAMP.fullmatch(text) or STATUS.match(text) or "heartbeat_ok" in text or "no_reply" in text)


def matters(fact: Fact) -> bool:
    if is_structure(fact) or is_passing(fact) or is_generated(fact.path):
        return False
    is_instruction_to_writer = fact.text.startswith("<!--") and not any(map(is_number, fact.terms))
    return not is_instruction_to_writer

"""Which facts are worth an alert: not structure, filler, passing status or template text."""

import re

from contextguard.facts.details import EXACT_KINDS, details_of
from contextguard.facts.fact import Fact
from contextguard.facts.terms import is_number
from contextguard.facts.text import fold, normal
from contextguard.tracking import is_generated

PLACEHOLDER = re.compile(
    r"[\W_]*(?:[^:]{1,40}:[\W_]*)?(?:n/a|tb[dc]|todo|none yet|nothing(?: here)? yet|empty|not set|待补充|待定|暂无|未設定)[\W_]*"
    r"|[-\w* ]{0,40}:?[* ]*[_*]\([^)]*\)[_*]"
)
STAMP = re.compile(
    r"[\W_]*(?:last )?(?:updated?|modified|revised|reviewed|edited|synced|generated|compacted|stand|(?:última )?atualiza"
    r"|(?:последнее )?обновл|最[后後终終近]?(?:更新|同步)|更新[日时時于])\w*(?: on| at)?(?=.*\d)[\W_]+[\w\W]{4,28}"
)
STATUS = re.compile(
    r"heartbeat_ok|no_reply|^\W*(?:nothing|no) (?:new|else|to report|changes?|updates?|issues)\W*$"
    r"|^\W*all (?:good|clear|quiet|ok|systems \w+)\W*$|^\W*(?:一切正常|无异常|異常なし|все спокойно)\W*$"
)


def is_structure(fact: Fact) -> bool:
    """Headings, labels with no value, and placeholders. They come back with the facts under them."""
    block, text = fact.block, normal(fact.text)
    if block.kind == "heading":
        return bool(block.children) or block.depth == 1 or not (_has_value(text) or len(fact.terms) > 3)
    if block.kind == "field" and re.match(r"(?:name|title|type|metadata|tags)\s*:", text):
        return True
    is_label = bool(re.search(r":[*_\s]*$", text)) or (block.kind == "prose" and bool(block.children))
    return not fact.terms or (is_label and not _has_value(text)) or bool(PLACEHOLDER.fullmatch(fold(text)))


def _has_value(text: str) -> bool:
    return any(detail.kind in EXACT_KINDS for detail in details_of(text))


def is_passing(fact: Fact) -> bool:
    """A time stamp or an all-clear."""
    text = fold(fact.text)
    return bool(STAMP.fullmatch(text) or STATUS.search(text))


def matters(fact: Fact) -> bool:
    if is_structure(fact) or is_passing(fact) or is_generated(fact.path):
        return False
    is_instruction_to_writer = fact.text.startswith("<!--") and not any(map(is_number, fact.terms))
    return not is_instruction_to_writer

"""Turning a log's entries into statements that can stand alone in a memory file."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from contextguard.dream import cues
from contextguard.dream.durability import THRESHOLD, cues_in, durability, heading_bonus, is_generic_label
from contextguard.facts.fact import sentences
from contextguard.facts.markdown import Block
from contextguard.facts.terms import terms_of, words_of
from contextguard.facts.text import fold, key_of

LONGEST = 600
# A list of items this short means nothing without the line that introduces it.
LONGEST_ITEM_TERMS = 4
# An open task lasts only if it has a date or is owed to someone.
TASK_HANDICAPS = {"[ ]": 1, "[x]": 3}
TIME_OF_DAY = re.compile(r"^[\[(*]*\d\d?:\d\d(?::\d\d)?[\])*]*(?: UTC)?(?:\s*[-–—:|]\s+|\s+(?![-–—~]))")
# A sentence that leans on the one before it.
REFERS_BACK = re.compile(
    r"\W*(?:(?:he|she|it|they|his|her|its|their|this|that|these|those|so|but|and|otherwise|er|sie|es|das|ele|ela|isso"
    r"|он|она|они|это|его|ее|поэтому)\b|[他她它这那]|所以|それ|これ)"
)


class Candidate(NamedTuple):
    text: str
    score: float
    blocks: tuple[Block, ...]


def candidates(entries: Sequence[Block]) -> Iterator[Candidate]:
    for parent, group in groupby(entries, key=lambda block: block.parent):
        blocks = [block for block in group if block.kind != "code" and not _says_nothing(block)]
        if not blocks:
            continue
        heading = next((above.text for above in reversed(blocks[0].ancestors()) if above.kind == "heading"), "")
        bonus = heading_bonus(heading)
        if parent and (whole := _as_one_list(parent, blocks)):
            yield whole._replace(score=whole.score + bonus)
            continue
        lead = _contrary_lead(blocks[0])
        for block in blocks:
            handicap = 1.5 if block.kind == "row" else TASK_HANDICAPS.get(block.text[:3].lower(), 0)
            for text, score in _passages(_wording(block)):
                yield Candidate(lead + text, score + bonus - handicap, (block,))


def topic_of(block: Block) -> str:
    """The nearest heading or parent bullet, if it names a subject and not just a time or a kind of note."""
    above = block.parent.parent if block.parent and block.parent.kind in ("table", "fence") else block.parent
    return "" if not above or (above.kind == "heading" and above.depth == 1) else _subject_in(above.text)


@lru_cache(maxsize=256)
def _subject_in(heading: str) -> str:
    title = _title(heading)
    is_generic = cues.LASTING_HEADING.is_in(fold(title)) or is_generic_label(title) or not words_of(terms_of(title))
    return "" if is_generic else title


def _title(text: str) -> str:
    return TIME_OF_DAY.sub("", text + " ").strip("*_:： ")


def _is_lead_in(block: Block) -> bool:
    return block.text.rstrip("*_ ").endswith((":", "："))


def _says_nothing(block: Block) -> bool:
    return _is_lead_in(block) or block.text.startswith(("<!--", "~~"))


def _contrary_lead(block: Block) -> str:
    """`Never: ` for what stands under that heading, where a line alone would say the opposite."""
    for above in reversed(block.ancestors()):
        is_title = _is_lead_in(above) or (above.kind == "heading" and above.depth > 1)
        if is_title and len(above.text) <= 60 and cues.CONTRARY_HEADING.is_in(fold(above.text)):
            return f"{_title(above.text)}: "
    return ""


def _as_one_list(lead: Block, items: Sequence[Block]) -> Candidate | None:
    """`Pickup list: Ilse; Tom`, where the items are only names or the line above them is a rule."""
    if lead.kind == "heading" or not _is_lead_in(lead) or any(item.children or item.text[0] == "[" for item in items):
        return None
    title, found = _title(lead.text), set(cues_in(lead.text))
    are_names = all(len(terms_of(item.text)) <= LONGEST_ITEM_TERMS for item in items) and not any(
        cue not in cues.LASTING or cue is cues.STATE for item in items for cue in cues_in(item.text)
    )
    is_rule = bool(found & {cues.RULE, cues.STANCE, cues.REASON})
    text = f"{_contrary_lead(lead)}{title}: {'; '.join(item.text.rstrip('.。') for item in items)}"
    if not (are_names or is_rule) or not found <= cues.LASTING or is_generic_label(title) or len(text) > LONGEST:
        return None
    return Candidate(text, max(durability(text), durability(title)), (lead, *items))


def _wording(block: Block) -> str:
    if block.kind == "row":
        first, *rest = filter(None, map(str.strip, block.text.split("|"))) if key_of(block.text) else [""]
        return f"{first}: {', '.join(rest)}" if rest else first
    return TIME_OF_DAY.sub("", block.text)


def _passages(text: str) -> Iterator[tuple[str, float]]:
    """A short entry as it is. Of a paragraph, each run of lasting sentences, without the story around it."""
    parts = list(sentences(text))
    scores = list(map(durability, parts))
    if len(parts) <= 2 and len(text) <= LONGEST:
        if parts:
            yield text, max(scores) + (0.3 * max(min(scores), -2) if parts[1:] else 0)
        return
    is_kept = [score > THRESHOLD for score in scores]
    for at in range(1, len(parts)):
        if REFERS_BACK.match(fold(parts[at])):
            is_kept[at] |= scores[at - 1] > THRESHOLD and cues.PAST not in cues_in(parts[at])
            is_kept[at - 1] |= scores[at] > THRESHOLD
    for keep, run in groupby(range(len(parts)), key=is_kept.__getitem__):
        places = list(run)
        joined = "".join(parts[at] + " " * (parts[at][-1] not in "。！？") for at in places).strip()
        if keep and len(joined) <= LONGEST:
            yield joined, max(scores[at] for at in places)
        else:
            yield from ((parts[at], scores[at]) for at in places)

"""Turning a log's entries into statements that can stand alone in a memory file."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from contextguard.dream import cues
from contextguard.dream.durability import THRESHOLD, cues_in, durability, heading_bonus, is_generic_label
from contextguard.dream.inline import code_as_line, row_as_line
from contextguard.dream.logs import DailyLog
from contextguard.dream.sections import is_category
from contextguard.dream.setting import TIME_OF_DAY, title_of
from contextguard.facts.fact import sentences
from contextguard.facts.markdown import Block
from contextguard.facts.terms import terms_of
from contextguard.facts.text import fold

LONGEST = 600
# A list of items this short means nothing without the line that introduces it.
LONGEST_ITEM_TERMS = 4
# An open task lasts only if it has a date or is owed to someone.
TASK_HANDICAPS = {"[ ]": 1, "[x]": 3}
# A row has no verb, and most tables in a log are readings.
ROW_HANDICAP = 1.5
# A sentence that leans on the one before it.
REFERS_BACK = re.compile(
    r"\W*(?:(?:he|she|it|they|his|her|its|their|this|that|these|those|so|but|and|otherwise|er|sie|es|das|ele|ela|isso"
    r"|он|она|они|это|его|ее|поэтому)\b|[他她它这那]|所以|それ|これ)"
)


class Candidate(NamedTuple):
    text: str
    score: float
    blocks: tuple[Block, ...]
    # The sentence before it, if it was cut out of a paragraph.
    lead: str = ""


def candidates(log: DailyLog) -> Iterator[Candidate]:
    previous: Block | None = None
    for parent, group in groupby(log.entries, key=lambda block: block.parent):
        blocks = [block for block in group if block.kind == "code" or not _says_nothing(block)]
        if not blocks:
            continue
        heading = next((above.text for above in reversed(blocks[0].ancestors()) if above.kind == "heading"), "")
        bonus, contrary = heading_bonus(heading), _contrary_lead(blocks[0])
        if parent and parent.kind in ("fence", "table"):
            found = _commands(parent, log) if parent.kind == "fence" else _rows(parent, blocks, contrary)
            yield from (each._replace(score=each.score + bonus) for each in found)
            continue
        if parent and (whole := _as_one_list(parent, blocks)):
            yield whole._replace(score=whole.score + bonus)
            continue
        for block in blocks:
            handicap = ROW_HANDICAP if block.kind == "row" else TASK_HANDICAPS.get(block.text[:3].lower(), 0)
            wording = row_as_line(block) if block.kind == "row" else TIME_OF_DAY.sub("", block.text)
            is_wrapped = previous and previous.kind == block.kind == "prose" and previous.end == block.start
            for text, score in _passages(wording):
                before = wording[: max(wording.find(text[:20]), 0)] or (
                    previous.text if previous and is_wrapped else ""
                )
                yield Candidate(contrary + text, score + bonus - handicap, (block,), "".join(sentences(before)[-1:]))
            previous = block


def _rows(table: Block, rows: Sequence[Block], contrary: str) -> Iterator[Candidate]:
    """A table lasts or passes as a whole."""
    scores = [durability(row_as_line(row)) - ROW_HANDICAP for row in rows]
    columns = [name.strip("* ") for name in table.text.strip("|").split("|")]
    measures = columns[1:]
    is_reference = any((name.isalpha() and is_category(name)) or cues.REFERENCE in cues_in(name) for name in measures)
    is_reference &= not any(cues.PASSING_HEADING.is_in(fold(name)) for name in columns)
    score = sum(scores) / len(scores) + 2 * ROW_HANDICAP * is_reference
    for row in rows:
        yield Candidate(contrary + row_as_line(row, table.text), score, (row,))


def _commands(fence: Block, log: DailyLog) -> Iterator[Candidate]:
    """A rule that introduces a code block, with the code, or else with the place where the code is."""
    lead = fence.parent
    if not lead or lead.kind == "heading" or not lead.is_lead_in:
        return
    rule = "".join(sentences(title_of(lead.text))[-1:])
    if not {cues.RULE, cues.HABIT, cues.DECISION, cues.CHANGE, cues.STANCE}.isdisjoint(cues_in(rule)):
        code = code_as_line(fence, log.lines)
        code = code if code and len(rule + code) <= LONGEST else f"see {log.path}, line {fence.start + 1}"
        yield Candidate(f"{_contrary_lead(lead)}{rule}: {code}", durability(rule), (lead, *fence.children))


def _says_nothing(block: Block) -> bool:
    return block.is_lead_in or block.text.startswith(("<!--", "~~"))


def _contrary_lead(block: Block) -> str:
    """`Never: ` for what stands under that heading, where a line alone would say the opposite."""
    for above in reversed(block.ancestors()):
        is_title = above.is_lead_in or (above.kind == "heading" and above.depth > 1)
        if is_title and len(above.text) <= 60 and cues.CONTRARY_HEADING.is_in(fold(above.text)):
            return f"{title_of(above.text)}: "
    return ""


def _as_one_list(lead: Block, items: Sequence[Block]) -> Candidate | None:
    """`Pickup list: Ilse; Tom`, where the items are only names or the line above them is a rule."""
    if lead.kind == "heading" or not lead.is_lead_in or any(item.children or item.text[0] == "[" for item in items):
        return None
    title, found = title_of(lead.text), set(cues_in(lead.text))
    are_names = all(len(terms_of(item.text)) <= LONGEST_ITEM_TERMS for item in items) and not any(
        cue not in cues.LASTING or cue is cues.STATE for item in items for cue in cues_in(item.text)
    )
    is_rule = bool(found & {cues.RULE, cues.STANCE, cues.REASON})
    text = f"{_contrary_lead(lead)}{title}: {'; '.join(item.text.rstrip('.。') for item in items)}"
    if not (are_names or is_rule) or not found <= cues.LASTING or is_generic_label(title) or len(text) > LONGEST:
        return None
    return Candidate(text, max(durability(text), durability(title)), (lead, *items))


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

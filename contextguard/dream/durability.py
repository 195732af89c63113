"""Telling a lasting fact from the chatter in a log, with no model: by tense, modality, headings and repetition."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from contextguard.dream import cues
from contextguard.facts.credentials import MASK, mask
from contextguard.facts.fact import sentences
from contextguard.facts.markdown import Block
from contextguard.facts.text import CJK, fold, key_of

THRESHOLD = 0.25
ASSIGNMENT = re.compile(r"[\w.-]+ ?= ?\S+")
LABELLED = re.compile(r"\W*[^\W\d][^:]{1,40}:[*_ ]+\S")
UNSPACED = re.compile(f"[{CJK}]")
NUMBER = re.compile(r"\d[\d.,:]*")
# Words in a typical statement. Chatter is shorter.
TYPICAL_LENGTH = 9


def shape_of(text: str) -> str:
    """Equal for two readings of one gauge."""
    return NUMBER.sub("0", key_of(text.partition(":**")[0] if ":**" in text else text))[:40]


def routine_shapes(days: Iterable[Iterable[str]]) -> set[str]:
    """The shapes of lines that come back day after day with other numbers."""
    variants: dict[str, set[str]] = {}
    counts: Counter[str] = Counter()
    for texts in days:
        shapes = {shape_of(text): text for text in texts if NUMBER.search(text) and not ASSIGNMENT.fullmatch(text)}
        counts.update(shapes.keys())
        for shape, text in shapes.items():
            variants.setdefault(shape, set()).add(text)
    return {shape for shape, count in counts.items() if count >= 3 and len(variants[shape]) >= 3}


def is_narrative(text: str) -> bool:
    return bool(cues.PAST.pattern.search(fold(text)))


def announces_change(text: str) -> bool:
    return bool(cues.CHANGE.pattern.search(fold(text)))


def _sentence_score(text: str) -> float:
    lasting = [cue for cue in cues.LASTING if cue.pattern.search(text)]
    score = sum(cue.weight for cue in lasting)
    # "Raised to 92" and "we agreed" are in the past tense, and about the future.
    is_settled = cues.CHANGE in lasting or cues.DECISION in lasting
    if past := cues.PAST.pattern.search(text):
        opens_with_it = past.start() <= len(text) - len(text.lstrip("*_ \"'")) or text.startswith(("i ", "we "))
        score += cues.PAST.weight * ((0.3 if is_settled else 1) + 0.7 * (opens_with_it and not is_settled))
    score += cues.SOON.weight * bool(cues.SOON.pattern.search(text))
    score += sum(cue.weight * min(len(cue.pattern.findall(text)), 2) for cue in (cues.PROGRESS, cues.READING))
    words = len(text.split()) + len(UNSPACED.findall(text)) * 0.55
    crowded_with_numbers = max(len(NUMBER.findall(text)) - 2, 0)
    return score + max(min((words - TYPICAL_LENGTH) * 0.15, 1.0), -0.5) - min(crowded_with_numbers * 0.5, 2)


@lru_cache(maxsize=256)
def _heading_score(heading: str) -> float:
    return sum(cue.weight for cue in (cues.LASTING_HEADING, cues.PASSING_HEADING) if cue.pattern.search(fold(heading)))


def durability(block: Block) -> float:
    """Above THRESHOLD, an entry is worth keeping in long-term memory."""
    text = fold(block.text)
    if ASSIGNMENT.fullmatch(text) and block.kind != "code":
        return THRESHOLD + 2
    if text.rstrip("*_ ").endswith(":") or text.startswith("<!--"):
        return -5
    scores = sorted(map(_sentence_score, _folded_sentences(block.text)), reverse=True)
    score = scores[0] + 0.3 * sum(scores[1:2]) if scores else -5
    score += {"code": -4, "row": -1.5}.get(block.kind, 0) - 3 * text.startswith("[x]")
    score += cues.SESSION_LABEL.weight * bool(cues.SESSION_LABEL.pattern.match(text))
    if LABELLED.match(text) and not cues.GENERIC_LABEL.pattern.fullmatch(key_of(text.partition(":")[0])):
        score += 1
    heading = next((above.text for above in reversed(block.ancestors()) if above.kind == "heading"), "")
    return score + _heading_score(heading)


def _folded_sentences(text: str) -> list[str]:
    return [fold(sentence) for sentence in sentences(without_time(text))][:12]


def without_time(text: str) -> str:
    """A log entry without the time of day that it starts with."""
    return re.sub(r"^[\[(*]*\d\d?:\d\d(?::\d\d)?[\])*]*(?: UTC)?(?:\s*[-–—:|]\s+|\s+(?![-–—~]))", "", text)


def holds_credential(text: str) -> bool:
    return MASK in mask(text)

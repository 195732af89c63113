"""Telling a lasting fact from the chatter in a log, with no model: by tense, modality, headings and repetition."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache

from contextguard.dream import cues
from contextguard.dream.lexicon import WORD, Cue, has_unspaced
from contextguard.facts.text import CJK, fold, key_of

THRESHOLD = 0.25
ASSIGNMENT = re.compile(r"[\w.-]+ ?= ?\S+")
LABELLED = re.compile(r"\W*([^\W\d][^:]{1,40}):(?:[*_ ]+\S|[^\x00-\x7f])")
SESSION_LABEL = re.compile(r"\W*(?:session(?: id| key)?|source|assistant|status|tokens?\b[^:]*|context)\W*:")
UNSPACED = re.compile(f"[{CJK}]")
NUMBER = re.compile(r"\d[\d.,:]*")
# Words in a typical statement. Chatter is shorter.
TYPICAL_LENGTH = 9


def _shape_of(text: str) -> str:
    """Equal for two readings of one gauge."""
    return NUMBER.sub("0", key_of(text.partition(":**")[0] if ":**" in text else text[:80]))[:40]


def routine_lines(days: Iterable[Iterable[str]]) -> set[str]:
    """The lines that come back day after day with other numbers."""
    variants: defaultdict[str, set[str]] = defaultdict(set)
    counts: Counter[str] = Counter()
    for texts in days:
        shapes = {text: _shape_of(text) for text in texts if NUMBER.search(text) and not ASSIGNMENT.fullmatch(text)}
        counts.update(set(shapes.values()))
        for text, shape in shapes.items():
            variants[shape].add(text)
    return {text for shape, texts in variants.items() if min(counts[shape], len(texts)) >= 3 for text in texts}


@lru_cache(maxsize=1024)
def cues_in(text: str) -> list[Cue]:
    return cues.SENTENCE.find(fold(text))


@lru_cache(maxsize=1024)
def is_generic_label(label: str) -> bool:
    words = key_of(label).split()
    return all(
        word.isdigit() or word in cues.GENERIC_LABEL.unspaced or cues.GENERIC_LABEL.has_word(word) for word in words
    )


def durability(sentence: str) -> float:
    """Above THRESHOLD, a sentence is worth keeping in long-term memory."""
    text, found = fold(sentence), cues_in(sentence)
    if ASSIGNMENT.fullmatch(text):
        return THRESHOLD + 2
    kinds = set(found)
    score = sum(cue.weight * (1 if cue in cues.LASTING else min(found.count(cue), _most(cue))) for cue in kinds)
    if cues.PAST in kinds:
        # "Raised to 92" and "we agreed" are in the past tense, and about the future.
        if cues.CHANGE in kinds or cues.DECISION in kinds:
            score -= 0.7 * cues.PAST.weight
        elif _opens_as_a_story(text):
            score += 0.7 * cues.PAST.weight
        elif cues.RULE in kinds:
            score -= 0.3 * cues.PAST.weight
    length = len(text.split()) + (0.55 * len(UNSPACED.findall(text)) if has_unspaced(text) else 0)
    numbers = len(NUMBER.findall(text))
    score += max(min((length - TYPICAL_LENGTH) * 0.15, 1.0), -0.6) - min(max(numbers - 2, 0) * 0.5, 2)
    # English and Chinese have no ending for the present tense, so a whole sentence with no other sign counts as one.
    score += 0.7 * (not kinds and length >= 7 and numbers < 2)
    if label := LABELLED.match(text):
        is_tally = numbers >= 2 and length <= 3 * numbers and not kinds & cues.LASTING
        score += -4 if SESSION_LABEL.match(text) else 0 if is_tally or is_generic_label(label[1]) else 1
    return score


def _most(cue: Cue) -> int:
    return 2 if cue in (cues.PROGRESS, cues.READING) else 1


def _opens_as_a_story(text: str) -> bool:
    first = WORD.search(text)
    return bool(first and (first[0] in ("i", "we") or cues.PAST.has_word(first[0])))


@lru_cache(maxsize=256)
def heading_bonus(heading: str) -> float:
    return sum(cue.weight for cue in (cues.LASTING_HEADING, cues.PASSING_HEADING) if cue.is_in(fold(heading)))

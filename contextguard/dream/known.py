"""What memory says already, and whether a log entry only repeats it."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, takewhile

from contextguard.dream import cues
from contextguard.dream.claims import content_of, split_label
from contextguard.dream.durability import ASSIGNMENT, THRESHOLD, cues_in, durability, is_generic_label
from contextguard.dream.lexicon import Cue
from contextguard.facts.details import details_of
from contextguard.facts.fact import CHECKBOX, clauses
from contextguard.facts.markdown import Block
from contextguard.facts.terms import is_negated, is_number, terms_of, words_of
from contextguard.facts.text import CJK, key_of

SEARCH_TERMS, MOST_POSTINGS, CANDIDATES = 6, 16, 4
NEWNESS = terms_of("now moved changed switched raised теперь jetzt agora")
REMINDING = terms_of("note remember reminder again still confirmed fyi important 记住 注意 提醒 再次 强调")
TOLD = r"(?i)\b(?:told|reminded|explained|напомнил|объяснил|ответил)а?\b|(?:告诉|提醒)了?[他她]们?"
PHRASE = re.compile(rf"[{CJK}] ?|[^ {CJK}]+ ?")


@dataclass(eq=False)
class Statement:
    """A line of memory or of its archive, or what a log entry says."""

    text: str
    # The nearest heading or parent bullet, if it names a subject.
    heading: str = ""
    block: Block | None = None
    # Archived lines, whole paragraphs and pieces of a line can be repeated, but not replaced.
    is_fixed: bool = False
    is_replaced: bool = False
    # For a log entry: the headings, parent bullets and sentence that lead up to it, outermost first.
    setting: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        self.body = CHECKBOX.sub("", self.text, 1) if self.text.startswith("[") else self.text
        self.terms = terms_of(self.body)
        self.topic = terms_of(self.heading) if self.heading else frozenset()

    @cached_property
    def parts(self) -> tuple[str, str]:
        """Its label, if any, and the rest."""
        return split_label(self.body)

    @cached_property
    def titles(self) -> Sequence[str]:
        """All that it stands under."""
        return [each.text for each in self.block.ancestors()] if self.block else self.setting

    @cached_property
    def cues(self) -> frozenset[Cue]:
        return frozenset(cues_in(self.text))

    @cached_property
    def key(self) -> str:
        return key_of(self.text)


def size(terms: frozenset[str]) -> float:
    """Roughly, in words: a Chinese word yields several terms."""
    if "".join(terms).isascii():
        return len(terms)
    return sum(0.3 if "\u3000" < term[0] < "\ua000" else 1 for term in terms)


class Known:
    def __init__(self) -> None:
        self._postings: defaultdict[str, list[Statement]] = defaultdict(list)
        self._labelled: defaultdict[frozenset[str], list[Statement]] = defaultdict(list)

    def add(self, statement: Statement) -> None:
        for term in statement.terms:
            self._postings[term].append(statement)
        if not statement.is_fixed and statement.parts[0]:
            self._labelled[terms_of(statement.parts[0])].append(statement)

    def similar(self, entry: Statement) -> list[Statement]:
        rarest = sorted((len(found), term) for term in entry.terms if (found := self._postings.get(term)))
        counts = Counter(
            chain.from_iterable(self._postings[term][-MOST_POSTINGS:] for _, term in rarest[:SEARCH_TERMS])
        )
        labelled = self._labelled.get(terms_of(entry.parts[0]), [])[-8:] if entry.parts[0] else []
        found = [*sorted(counts, key=counts.__getitem__, reverse=True)[:CANDIDATES], *labelled]
        return [each for each in dict.fromkeys(found) if not each.is_replaced]


def restates(entry: Statement, known: Statement) -> bool:
    """Whether an entry adds nothing to a known statement."""
    shared = entry.terms & known.terms
    new = (entry.terms - shared).difference(known.topic, NEWNESS)
    if "=" in entry.text and ASSIGNMENT.fullmatch(entry.text) and not set(entry.key.split()) <= set(known.key.split()):
        return False  # A key or value such as `a` has no terms, and counts all the same.
    if not new:
        is_elsewhere = size(entry.terms) < 4 and entry.topic and known.topic and entry.topic.isdisjoint(known.topic)
        return is_negated(entry.text) <= is_negated(known.text) and not (is_elsewhere and entry.parts[0])
    if len(shared) < 2:
        return False
    if (len(new) <= len(shared) and _only_frames(entry, known)) or (shared == known.terms and _retells(entry, known)):
        return True
    least = min(len(entry.terms), len(known.terms)) * (0.25 if cues.PAST in entry.cues else 0.4)
    if len(shared) < least or cues.CHANGE in entry.cues:
        return False
    if any(map(is_number, new)) and any(map(is_number, known.terms - entry.terms)):
        return False
    # What two statements open with is their subject: sharing it does not make them say the same.
    alike = takewhile(lambda pair: pair[0] == pair[1], zip(entry.key, known.key, strict=False))
    said = size(shared - terms_of(entry.key[: len(list(alike))]))
    if said < 1.5:
        return False
    if cues.PAST in entry.cues and (_quotes(entry, known) or (said >= 3 and size(shared) >= 0.4 * size(known.terms))):
        return True  # A story that quotes a rule in passing.
    if said < 3 or any(not detail.terms <= known.terms | known.topic for detail in details_of(entry.text)):
        return False
    # One word swapped makes another fact. Many words swapped, around a shared core, are a paraphrase.
    is_new_rule = cues.RULE in entry.cues and known.cues.isdisjoint((cues.RULE, cues.STANCE, cues.CHANGE))
    is_paraphrase = min(size(new), size(known.terms - entry.terms)) >= 3 and not is_new_rule
    return is_paraphrase or _adds_only_chatter(entry, known)


def _only_frames(entry: Statement, known: Statement) -> bool:
    """`Remember: X` and `X (nearly forgot)` say no more than X."""
    own = known.terms | known.topic | REMINDING | NEWNESS
    if size(entry.terms & known.terms) < 3 or is_negated(entry.text) > is_negated(known.text):
        return False
    parts = clauses(entry.text)
    rest = [part for part in parts if not terms_of(part) <= own and not (part.isalpha() and is_generic_label(part))]
    return len(rest) < len(parts) and all(map(_is_a_remark, rest))


def _retells(entry: Statement, known: Statement) -> bool:
    """`He asked, so I told him X` passes X on, whatever led up to it."""
    if size(known.terms) < 2 or not (told := re.search(TOLD, entry.text)):
        return False
    story, said = entry.text[: told.start()], entry.text[told.end() :]
    is_same = content_of(said) == content_of(known.text) and is_negated(said) == is_negated(known.text)
    return is_same and {cues.RULE, cues.STANCE, cues.CHANGE, cues.DECISION}.isdisjoint(cues_in(story))


def _is_a_remark(clause: str) -> bool:
    found = set(cues_in(clause))
    return bool(found) and found <= {cues.PAST, cues.PROGRESS} and not details_of(clause)


def _adds_only_chatter(entry: Statement, known: Statement) -> bool:
    parts = clauses(entry.text)
    rest = [part for part in parts if size(terms_of(part) & known.terms) < 0.7 * size(terms_of(part))]
    return 0 < len(rest) < len(parts) and durability(", ".join(rest)) <= THRESHOLD


def _quotes(entry: Statement, known: Statement) -> bool:
    """Whether an entry has a phrase from a known statement, beyond the subject that the statement opens with."""
    phrase = PHRASE.findall(known.key)
    length = 6 if len(phrase) > 2 * len(known.text.split()) else 3
    runs = ("".join(phrase[start : start + length]).strip() for start in range(2, len(phrase) - length + 1))
    return any(run in entry.key and size(words_of(terms_of(run))) >= 1.5 for run in runs)

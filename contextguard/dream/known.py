"""What memory says already: whether a log entry repeats it, or gives a newer value for it."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property

from contextguard.dream import cues
from contextguard.dream.durability import announces_change, is_narrative
from contextguard.facts.details import EXACT_KINDS, Detail, details_of
from contextguard.facts.fact import clauses, label_of
from contextguard.facts.markdown import Block
from contextguard.facts.terms import is_negated, is_number, terms_of, words_of
from contextguard.facts.text import CJK, fold, key_of, normal

SEARCH_TERMS, MOST_POSTINGS, CANDIDATES = 8, 48, 6
PHRASE = re.compile(rf"[{CJK}] ?|[^ {CJK}]+ ?")
DASH_AFTER_LABEL = re.compile(r"^((?:[^\s:]+ ){1,3})[-–—] (?=\W*\d)")


@dataclass(eq=False)
class Statement:
    """A line of memory or of its archive, or a log entry."""

    text: str
    terms: frozenset[str]
    # The terms of the nearest heading or parent bullet.
    topic: frozenset[str] = frozenset()
    block: Block | None = None
    log: str | None = None
    is_archived: bool = False
    is_replaced: bool = False

    @cached_property
    def details(self) -> list[Detail]:
        return details_of(self.text)

    @cached_property
    def label(self) -> frozenset[str]:
        """What `Label: value` or `**Label** - value` is about, unless it is a word such as "Note"."""
        text = DASH_AFTER_LABEL.sub(r"\1: ", normal(self.text))
        name = re.split("[:=|]", text.lstrip("| "))[0]
        return frozenset() if cues.GENERIC_LABEL.pattern.fullmatch(key_of(name)) else label_of(text)

    @cached_property
    def values(self) -> dict[frozenset[str], str]:
        """The kind of each exact detail after the label, by its terms."""
        exact = (each for each in self.details if each.kind in EXACT_KINDS and not each.terms <= self.label)
        return {each.terms: "place" if each.kind in ("url", "path") else each.kind for each in exact}


def size(terms: frozenset[str]) -> float:
    """Roughly, in words: a Chinese word yields several terms."""
    return sum(0.3 if "\u3000" < term[0] < "\ua000" else 1 for term in terms)


class Known:
    def __init__(self) -> None:
        self._postings: defaultdict[str, list[Statement]] = defaultdict(list)
        self._labelled: defaultdict[frozenset[str], list[Statement]] = defaultdict(list)

    def add(self, statement: Statement) -> None:
        for term in statement.terms:
            self._postings[term].append(statement)
        if not statement.is_archived and statement.label:
            self._labelled[statement.label].append(statement)

    def similar(self, entry: Statement) -> list[Statement]:
        rarest = sorted((len(found), term) for term in entry.terms if (found := self._postings.get(term)))
        counts: Counter[Statement] = Counter()
        for _, term in rarest[:SEARCH_TERMS]:
            counts.update(self._postings[term][-MOST_POSTINGS:])
        found = [*(each for each, _ in counts.most_common(CANDIDATES)), *self._labelled.get(entry.label, ())[-8:]]
        return [each for each in dict.fromkeys(found) if not each.is_replaced]


def restates(entry: Statement, known: Statement) -> bool:
    """Whether an entry adds nothing to a known statement."""
    new = entry.terms - known.terms - known.topic
    shared = entry.terms & known.terms
    if not new:
        is_elsewhere = size(entry.terms) < 4 and entry.topic and known.topic and entry.topic.isdisjoint(known.topic)
        return is_negated(entry.text) <= is_negated(known.text) and not (is_elsewhere and entry.label)
    if size(shared) < 1.5 or announces_change(entry.text):
        return False
    if is_narrative(entry.text) and _quotes(entry.text, known.text):
        return True
    if size(shared) < 3:
        return False
    if is_narrative(entry.text):
        # A story that quotes a rule in passing, with the numbers of the day.
        is_revalued = any(map(is_number, new)) and any(map(is_number, known.terms - entry.terms))
        return not is_revalued and size(shared) >= 0.25 * size(known.terms) and min(size(new), size(known.terms)) >= 3
    if any(not detail.terms <= known.terms | known.topic for detail in entry.details):
        return False
    # One word swapped makes another fact. Many words swapped, around a shared core, are a paraphrase.
    is_paraphrase = min(size(new), size(known.terms - entry.terms)) >= 3
    return is_paraphrase and size(shared) >= 0.4 * min(size(entry.terms), size(known.terms))


def _quotes(text: str, known: str) -> bool:
    """Whether a text has a phrase from a known statement, beyond the subject that the statement opens with."""
    own, phrase = key_of(text), PHRASE.findall(key_of(known))
    length = 6 if len(phrase) > 2 * len(known.split()) else 3
    runs = ("".join(phrase[start : start + length]).strip() for start in range(2, len(phrase) - length + 1))
    return any(run in own and size(words_of(terms_of(run))) >= 1.5 for run in runs)


def supersedes(entry: Statement, old: Statement) -> float:
    """Above 0 if an entry gives a newer value for the subject of an old statement."""
    gone, come = old.terms - entry.terms, entry.terms - old.terms
    shared = words_of(old.terms & entry.terms)
    if old.is_archived or not (shared or old.label):
        return 0
    if not gone or not come:
        is_reversed = is_negated(old.text) != is_negated(entry.text) and size(gone) + size(come) <= 1
        return 2 * (is_reversed and size(shared) >= 2)
    is_announced = announces_change(entry.text)
    old_kinds = {kind for terms, kind in old.values.items() if not terms <= entry.terms}
    has_new_value = any(kind in old_kinds for terms, kind in entry.values.items() if not terms <= old.terms)
    share = size(shared) / (size(words_of(old.terms)) or 1)
    if old.label and old.label <= entry.terms | (entry.topic if entry.label else frozenset()):
        if old.label == entry.label:
            first_value = terms_of(" ".join(clauses(entry.text)[:2])) - entry.label
            is_bare = max(size(old.terms - old.label), size(first_value)) <= 2
            return 3 + share if has_new_value or is_announced or is_bare else 0
        is_other_subject = (bool(entry.label) and not is_announced) or not (
            entry.label or _opens_with_subject(entry, old)
        )
        return 2 + share if (has_new_value or is_announced) and not is_other_subject and _is_single(old) else 0
    if (old.label and entry.label) or _names_another(entry, old) or not _is_single(old):
        return 0
    if has_new_value:
        if not is_announced and (entry.log == old.log or _numbers_its_subject(old, gone)):
            return 0
        return 1 + share if size(shared) >= 1.5 and share >= (0.35 if is_announced else 0.6) else 0
    if is_announced:
        return share if share >= 0.3 and size(shared) >= 0.9 + (not _starts_alike(entry, old)) else 0
    # The same sentence, with another name at its end.
    names = [
        [each for each in side.details if each.kind == "name" and not each.terms <= shared] for side in (old, entry)
    ]
    is_renamed = all(names) and gone <= names[0][-1].terms and _starts_alike(entry, old)
    return share if is_renamed and size(shared) >= 2 and entry.log != old.log else 0


def _is_single(old: Statement) -> bool:
    """A line that makes several statements is not replaced by one of them."""
    return len(clauses(old.text)) - bool(old.label) <= 1 and len(old.values) <= 2


def _first_terms(statement: Statement) -> frozenset[str]:
    words = fold(statement.text).split()
    return next((terms for word in words if (terms := terms_of(word[:2] if word[0] > "\u3000" else word))), frozenset())


def _starts_alike(entry: Statement, old: Statement) -> bool:
    return _first_terms(old) == _first_terms(entry)


def _names_another(entry: Statement, old: Statement) -> bool:
    """`Staging port is 80` says nothing about `Production port is 443`."""
    return _first_terms(old).isdisjoint(entry.terms | entry.topic) and not _opens_with_subject(entry, old)


def _opens_with_subject(entry: Statement, old: Statement) -> bool:
    return not _first_terms(entry).isdisjoint(old.terms | old.topic)


def _numbers_its_subject(old: Statement, gone: frozenset[str]) -> bool:
    """`Room 12 has a leak` is not updated by `Room 14 has a leak`."""
    words = fold(old.text).split()
    lead = " ".join(words[: max(len(words) // 2, 1)])
    return len(words) > 2 and any(map(is_number, terms_of(lead) & gone))

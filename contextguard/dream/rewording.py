"""A change told in another order or voice than the line that it changes: "Ana signs refunds", "Refunds go to Ben now".

Once the words of change are out, the two must have the same telling words, and differ in one value or one name.
"""

import re
from collections.abc import Sequence

from contextguard.dream import cues
from contextguard.dream.announcements import CLAUSE_END
from contextguard.dream.changes import Change
from contextguard.dream.claims import content_of
from contextguard.dream.holders import new_holder
from contextguard.dream.known import Statement, size
from contextguard.dream.revision import Swap, is_one_day_only, is_same_measure, swapped
from contextguard.dream.values import KIND_WORDS, Value, values_in
from contextguard.facts.terms import is_negated, terms_of

# Either side may leave these out, but the two may not have words of different groups: a cost is no price.
MEASURES = ("fee", "price цена 价格", "cost", "rate", "size", "count", "length duration", "amount", "provider vendor")
WEAK_VERBS = (
    "go goes send sends sent",
    "come comes",
    "keep keeps kept stored saved retained held live lives",
    "run runs hosted use uses using",
    "costs charge charges sell sells kostet custa стоит",
    "start starts begin begins",
    "take takes lasts",
)
EMPTY = terms_of(
    "will all set standard usual regular value setting out"
    " wurde wird beträgt liegt auf findet statt составляет 需要 必须"
)
SYNONYMS = {
    "maximum": r"max|capped|cap|limited|limit|at most|no more than",
    "minimum": r"min|at least",
    "before": r"ahead(?: of)?|in advance(?: of)?",
    "pay": r"paid|wages?",
    "pickup": r"pick(?:ed|s)? up|collect(?:ed|s|ion)?",
    "weekday": r"weekdays",
}
# Small words that make it another value: "until 18:00", "$50 more".
BOUNDS = (
    r"\b(?:until|till|before|after|from|over|under|above|below|up|down|more|less|off|about|bis|ab|после|от)\b"
    r"|\bby(?= \W?\d)"
)
OTHERS_OWN = r"(?i)\b(?:his|her|their|its|they)\b"
# With none of these before it, a number may be part of the subject: "Room 12 faces north".
BEFORE_A_VALUE = r"[:—|\u3400-\u9fff]|\b(?:is|are|has|at|to|for|of|within|ist|bei|um|за|[a-z]+s|\w+[gie]t|\w+[еи]т) "
LIMITING = r"\b(?:for|on|in|at|to|with|if|when|during|für|bei|для|по|на|в)\b"
# "Boat – Budget: 400" took its heading along.
TITLE = r"([^–]{1,40}) – (?=\D)"


def reworded(change: Change, entry: Statement, old: Statement) -> str | None:
    """The old line with the new value, if the change is about the line's first clause."""
    line = old.text
    end = CLAUSE_END.search(line, title.end() if (title := re.match(TITLE, line)) else 0)
    clause = line[: end.start()] if end else line
    if is_negated(change.text) or is_negated(clause) or not terms_of(change.former) <= old.terms:
        return None
    if not change.verb and (cues.PAST in Statement(change.text).cues - old.cues or re.match("(?i)s?he ", change.text)):
        return None
    swaps = _new_values(change, clause)
    if not swaps and not values_in(line[len(clause) :]):  # Those would be the old holder's.
        swaps = new_holder(change, clause, old)
    if not swaps or not _says_the_same(change, clause, swaps, entry, old):
        return None
    return swapped(line, swaps)


def _new_values(change: Change, clause: str) -> list[Swap]:
    before, after = values_in(clause), values_in(change.text)
    gone, come = _lacking(before, after), _lacking(after, before)
    kinds = sorted(each.kind for each in gone)
    if kinds != sorted(each.kind for each in come) or not (len(kinds) == 1 or kinds == ["day", "time"]):
        return []
    # "New customers pay $20" leaves the others as they were.
    if change.is_only_new and kinds not in (["phone"], ["email"], ["place"]):
        return []
    pairs = [(was, now) for was in gone for now in come if was.kind == now.kind]
    was, now = pairs[-1]
    # A value before one that stays tells which thing is meant: "The 9:00 train costs $5".
    if any(each.start > was.start and each not in gone and each.kind not in ("day", "time") for each in before):
        return []
    if kinds == ["day"] and (len(before) > 1 or is_one_day_only(was, change.text)):
        return []
    if was.kind in ("number", "code_name") and not re.search(BEFORE_A_VALUE, clause[: was.start]):
        return []
    if was.kind == "number" and not (
        is_same_measure(was, clause, now, change.text) and _alike("every", change, clause)
    ):
        return []
    return [Swap(was, now.text) for was, now in pairs]


def _lacking(values: Sequence[Value], others: Sequence[Value]) -> list[Value]:
    return [each for each in values if all(each.terms != other.terms for other in others)]


def _alike(word: str, change: Change, clause: str) -> bool:
    return (word in change.text.lower()) == (word in clause.lower())


def _says_the_same(change: Change, clause: str, swaps: Sequence[Swap], entry: Statement, old: Statement) -> bool:
    new, end = change.text, max(swap.old.end for swap in swaps)
    for swap in swaps:
        new = new.replace(swap.new, " ")
    rest = swapped(clause, [Swap(swap.old, " " * len(swap.old.text)) for swap in swaps])
    new, lead, tail = _plain(new), _plain(rest[:end]), _plain(rest[end:])
    was, kind = f"{lead} {tail}", swaps[0].old.kind
    bounds, new_bounds = (set(re.findall(BOUNDS, text)) for text in (was, new))
    if bounds != new_bounds or (not change.verb and re.search(OTHERS_OWN, new) and not re.search(OTHERS_OWN, was)):
        return False
    weak = EMPTY | (KIND_WORDS.get(kind, frozenset()) - terms_of("pay paid"))
    for groups in (MEASURES, WEAK_VERBS):
        ours, theirs = ({group for group in groups if set(group.split()) & set(text.split())} for text in (was, new))
        if ours and theirs and ours.isdisjoint(theirs) and kind not in ("path", "place", "spot"):
            return False
        weak |= terms_of(" ".join(ours | theirs))
    said, own = content_of(new) - weak, content_of(was) - weak
    # What follows a value is its unit, unless it limits where the value holds.
    needed = own if kind == "name" or re.search(LIMITING, tail) else content_of(lead) - weak or own
    known = own | terms_of(" ".join([old.heading, *old.titles]))
    return size(said & own) >= 0.6 and said <= known and needed <= said | terms_of(" ".join(entry.setting))


def _plain(text: str) -> str:
    text = re.sub(r"[*:|]", " ", text.lower())
    for word, others in SYNONYMS.items():
        text = re.sub(rf"\b(?:{others})\b", word, text)
    return text

"""Finding each removed fact's successor: the same subject with a newer value."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

from contextguard.facts.fact import ENTRY_TIME, Fact, clauses, phrases
from contextguard.facts.markdown import without_number
from contextguard.facts.terms import NEGATION, is_negated, is_number, opposes, terms_of, words_of
from contextguard.facts.text import CJK, fold, key_of
from contextguard.facts.worth import is_passing, only_points
from contextguard.loss.change import Change
from contextguard.loss.evidence import Searcher
from contextguard.tracking import log_date

# How much of their wording two facts must share to have one subject.
SAME_WORDING, SAME_WORDING_IN_PLACE = 0.75, 0.45


def find_successors(
    change: Change,
    facts: Sequence[Fact],
    search: Searcher,
    stand_ins: Mapping[Fact, Sequence[Fact]],
    overwritten: Collection[str],
) -> dict[Fact, Fact]:
    """Each new fact succeeds one old fact at most: the one that it is most like."""
    contexts = {
        path: {fact.block.text for fact in change.new_facts.get(path, ()) if fact.block.children}
        for path in {fact.path for fact in facts}
    }
    by_label: defaultdict[tuple[str, frozenset[str]], list[Fact]] = defaultdict(list)
    for fact in change.fresh:
        by_label[fact.path, fact.label].append(fact)
    offers = []
    for old in facts:
        nearby = stand_ins.get(old, ())
        labelled = by_label[old.path, old.label][:20] if old.label else []
        for new in dict.fromkeys([*nearby, *labelled, *search.similar_fresh(old.terms, old.subject)]):
            if new.terms >= old.terms and not opposes(old.text, new.text):
                offers.append((3.0 - len(new.terms - old.terms), old, new))
            elif old.path in overwritten and not (old.label and words_of(old.terms) == words_of(new.terms)):
                continue
            elif _has_same_subject(old, new, contexts[old.path]) and (
                score := likeness(old, new, search.weigh, in_place=new in nearby)
            ):
                offers.append((score, old, new))
    successors: dict[Fact, Fact] = {}
    taken = set()
    for _, old, new in sorted(offers, key=lambda offer: -offer[0]):
        if old not in successors and new not in taken:
            successors[old] = new
            taken.add(new)
    return successors


def _has_same_subject(old: Fact, new: Fact, surviving_contexts: set[str]) -> bool:
    """`Budget: 400` under one project is not updated by `Budget: 900` under another."""
    if log_date(old.path):
        # A log's entries are events: a look-alike at another time or on another day is another event.
        return (old.path, old.context[-1:], _time_of(old)) == (new.path, new.context[-1:], _time_of(new))
    own, other = words_of(old.subject), words_of(new.subject)
    is_renamed = not surviving_contexts.intersection(old.context[-1:])
    is_titled = new.block.parent is not None and new.block.parent.depth == 1 and new.block.parent.kind == "heading"
    return not own or bool(own & (other | new.terms)) or (is_renamed and (not other or is_titled))


def likeness(old: Fact, new: Fact, weigh: Callable[[Iterable[str]], float], *, in_place: bool) -> float:
    """Above 0 if `new` reads as `old` with another value; the higher, the likelier."""
    gone, come = old.terms - new.terms, new.terms - old.terms
    if is_passing(old):
        return float(is_passing(new))
    if only_points(new) and not only_points(old):
        return 0.0
    if not (gone and come) and not opposes(old.text, new.text) and not settles(new.text, old):
        return 0.0
    old_words, new_words = words_of(old.terms), words_of(new.terms)
    shared = weigh(old_words & new_words)
    kept, known = shared / (weigh(old_words) or 1), shared / (weigh(new_words) or 1)
    if old.label and new.label:
        if old.label == new.label:
            return 1 + kept
        # `Server 1: ...` and `Server 2: ...` are two subjects, however alike the rest is.
        if not (old.label < new.label or new.label < old.label):
            return 0.0
    if any(map(is_number, gone)) and any(map(is_number, come)):
        is_same_label = bool(words_of(old.label)) and old.label <= new.terms
        if kept >= (SAME_WORDING_IN_PLACE if is_same_label else SAME_WORDING):
            return kept
    is_alike = min(kept, known * 2) >= SAME_WORDING_IN_PLACE or _differs_in_last_word(old, new)
    return kept if in_place and is_alike else 0.0


def _differs_in_last_word(old: Fact, new: Fact) -> bool:
    """As `Lives in Porto` and `Lives in Lisbon` do, however common the word `lives` is."""
    start = old.key.rpartition(" ")[0]
    return " " in start and start == new.key.rpartition(" ")[0]


def swaps_roles(fact: Fact, text: str) -> bool:
    """Whether two words changed places and nothing else did, as in `prefers tea to coffee`. A list may be reordered."""
    old, new = fact.key.split(), key_of(without_number(text)).split()
    changed = [place for place, word in enumerate(old) if word != new[place]] if len(old) == len(new) else []
    if len(changed) != 2 or old[changed[0]] != new[changed[1]] or old[changed[1]] != new[changed[0]]:
        return False
    between, swapped = old[changed[0] + 1 : changed[1]], {old[place] for place in changed}
    is_one_phrase = any(swapped <= set(key_of(phrase).split()) for phrase in phrases(fact.text))
    return bool(between) and is_one_phrase and "or" not in between


def settles(text: str, fact: Fact) -> bool:
    """Whether a text ends a fact, so that its particulars went for a reason."""
    is_ticked = fact.text.startswith("[ ]") and "[x]" in text[:12].lower()
    return is_ticked or _withdraws(text, fact)


def _withdraws(text: str, fact: Fact) -> bool:
    """Whether a text denies the fact in its own words, as `does not take bikes` does `takes bikes for 2 euros`."""
    parts = NEGATION.split(fold(text))
    if len(parts) != 2 or is_negated(fact.text) or len(clauses(text)) > len(clauses(fact.text)) + 1:
        return False
    denied = next(filter(None, map(terms_of, re.findall(rf"[{CJK}]{{2}}|\w+", parts[1]))), None)
    return bool(denied and denied <= fact.terms - fact.label and terms_of(parts[0]) & fact.terms)


def _time_of(fact: Fact) -> str | None:
    match = ENTRY_TIME.match(fact.text)
    return match[1] if match else None

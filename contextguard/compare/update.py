"""Whether a fact is another's successor: the same subject with a newer value."""

import re

from contextguard.compare import thresholds
from contextguard.compare.setting import Setting
from contextguard.facts.fact import Fact
from contextguard.facts.terms import is_number, words_of
from contextguard.facts.worth import is_passing, only_points
from contextguard.tracking import log_date

# When a log entry was written, as in `[09:30] ...`.
ENTRY_TIME = re.compile(r"\W*+(\d\d?:\d\d)|")


def likeness(old: Fact, new: Fact, setting: Setting) -> float:
    """Above 0 if `new` reads as `old` with another value; the higher, the likelier."""
    gone, come = old.terms - new.terms, new.terms - old.terms
    if is_passing(old):
        return float(is_passing(new))
    if (only_points(new) and not only_points(old)) or not (gone and come or is_ticked(old, new)):
        return 0
    if log_date(old.path) and _occasion(old) != _occasion(new):
        return 0
    old_words, new_words = words_of(old.terms), words_of(new.terms)
    kept, known = setting.share(old_words, new_words), setting.share(new_words, old_words)
    if old.label and new.label:
        if old.label == new.label:
            return 1 + kept
        # `Server 1: ...` and `Server 2: ...` are two subjects, however alike the rest is.
        if not (old.label < new.label or new.label < old.label):
            return 0
    if any(map(is_number, gone)) and any(map(is_number, come)):
        has_label = bool(words_of(old.label)) and old.label <= new.terms
        if kept >= (thresholds.SAME_WORDING_IN_PLACE if has_label else thresholds.SAME_WORDING):
            return kept
    # As in `Lives in Porto` and `Lives in Lisbon`, however common the word `lives` is.
    start = old.key.rpartition(" ")[0]
    is_alike = min(kept, known * 2) >= thresholds.SAME_WORDING_IN_PLACE or (
        " " in start and start == new.key.rpartition(" ")[0]
    )
    return kept if setting.in_place and is_alike else 0


def is_ticked(old: Fact, new: Fact) -> bool:
    return old.text.startswith("[ ]") and new.text[:3].lower() == "[x]"


def _occasion(fact: Fact) -> tuple[object, ...]:
    """A log's entries are events: a look-alike at another time or on another day is another event."""
    time = ENTRY_TIME.match(fact.text)
    return fact.path, fact.context[-1:], time and time[1]

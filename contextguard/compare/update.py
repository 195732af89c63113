"""Whether a fact is another's successor: the same subject with a newer value."""

import re
from collections import defaultdict
from collections.abc import Container, Mapping

from contextguard.compare import thresholds
from contextguard.compare.change import Change
from contextguard.compare.sense import renumbered
from contextguard.compare.setting import Setting
from contextguard.compare.subjects import is_about_another
from contextguard.facts.credentials import MASK
from contextguard.facts.details import has_value
from contextguard.facts.fact import Fact
from contextguard.facts.terms import is_number, terms_of, words_of
from contextguard.facts.words import mentions
from contextguard.facts.worth import is_passing, is_structure, only_points
from contextguard.tracking import log_date

# When a log entry was written, as in `[09:30] ...`.
ENTRY_TIME = re.compile(r"\W*+(\d\d?:\d\d)|")
# A variable, a placeholder or a file that stands for a credential.
STAND_IN = r"\$[\w{(]|[A-Z]_[A-Z]|\*{3}|<[\w -]+>|\.env|~/"


def successors_of(
    change: Change,
    similar: Mapping[Fact, list[Fact]],
    stand_ins: Mapping[Fact, list[Fact]],
    overwritten: Container[str],
    setting: Setting,
) -> dict[Fact, Fact]:
    """Each new fact succeeds one old fact at most: the one that it is most like."""
    labelled: defaultdict[object, list[Fact]] = defaultdict(list)
    for new in change.fresh:
        labelled[new.path, new.label].append(new)
        labelled[new.path, new.label, new.subject].append(new)
    titles = {(new.path, new.text) for _, new in change.stayed if new.block.children}
    offers, settings = [], [setting._replace(in_place=False), setting]
    for old, places in similar.items():
        near = stand_ins.get(old, [])
        namesakes = (
            labelled[old.path, old.label, old.subject][:4] + labelled[old.path, old.label][:4] if old.label else []
        )
        for new in dict.fromkeys([*near, *namesakes, *places]):
            if old.terms <= new.terms:
                offers.append((3.0 - len(new.terms - old.terms), old, new))
            elif old.path in overwritten and not (old.label and words_of(old.terms) == words_of(new.terms)):
                continue
            elif (score := likeness(old, new, settings[new in near])) and _has_same_subject(old, new, titles):
                offers.append((score, old, new))
    successors: dict[Fact, Fact] = {}
    taken = set()
    for _, old, new in sorted(offers, key=lambda offer: -offer[0]):
        if old not in successors and new not in taken:
            successors[old] = new
            taken.add(new)
    return {old: new for old, new in successors.items() if not old.terms <= new.terms}


def _has_same_subject(old: Fact, new: Fact, titles: set[tuple[str, str]]) -> bool:
    """`Budget: 400` under one project is not updated by `Budget: 900` under another."""
    own, other = words_of(old.subject), words_of(new.subject)
    is_renamed = not old.context or (old.path, old.context[-1]) not in titles
    is_titled = new.block.parent is not None and new.block.parent.depth == 1 and new.block.parent.kind == "heading"
    is_named = not own or not own.isdisjoint(other | new.terms)
    return (is_named or (is_renamed and (not other or is_titled))) and not is_about_another(old, new)


def likeness(old: Fact, new: Fact, setting: Setting) -> float:
    """Above 0 if `new` reads as `old` with another value; the higher, the likelier."""
    gone, come = old.terms - new.terms, new.terms - old.terms
    if is_passing(old):
        return float(is_passing(new))
    if not ((gone and come) or is_ticked(old, new)) or is_structure(new) or (only_points(new) and not only_points(old)):
        return 0
    if setting.in_place and is_scrubbed(old, new) and not old.terms.isdisjoint(new.terms):
        return 2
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


def fills_in(old: Fact, new: Fact) -> bool:
    """Whether a fact has the newer value of one that went in another change, and is not just one more of its kind."""
    if log_date(old.path) or old.subject != new.subject:
        return False
    if old.label:
        namesakes = [each for each in new.among if each.label == old.label and each.block.parent is new.block.parent]
        is_value = len(old.terms - old.label) < thresholds.SELF_STANDING or has_value(old.text)
        return (
            old.label == new.label and is_value and len(namesakes) <= 1 and not mentions("lasting", " ".join(old.label))
        )
    # In `Locker 7 is free`, the number is the subject.
    start = int(thresholds.BEFORE_A_VALUE * len(old.key))
    changed, words = renumbered(old, new), zip(old.text.split(), new.text.split(), strict=False)
    is_one_value = len(changed) == 1 or sum(one != other for one, other in words) == 1
    return bool(changed) and is_one_value and old.key[:start] == new.key[:start]


def is_scrubbed(old: Fact, new: Fact) -> bool:
    """Whether something else, such as a variable's name, stands in the place of a credential, and the rest is there."""
    if "redacted" in new.key and "redacted" not in old.key:
        return True
    is_there = old.masked != old.text and terms_of(old.masked.replace(MASK, " ")) <= new.terms
    return is_there and (new.masked != new.text or bool(re.search(STAND_IN, new.text)))


def is_ticked(old: Fact, new: Fact) -> bool:
    return old.text.startswith("[ ]") and new.text[:3].lower() == "[x]"


def _occasion(fact: Fact) -> tuple[object, ...]:
    """A log's entries are events: a look-alike at another time or on another day is another event."""
    time = ENTRY_TIME.match(fact.text)
    return fact.path, fact.context[-1:], time and time[1]

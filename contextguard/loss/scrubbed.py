"""Credentials that someone took out on purpose. They never come back."""

from collections.abc import Collection, Iterator
from itertools import chain

from contextguard.compare import compare
from contextguard.facts.credentials import MASK, mask, secrets_in
from contextguard.facts.credentials.values import is_wordlike
from contextguard.facts.fact import parse_facts
from contextguard.facts.terms import terms_of
from contextguard.facts.text import read_text
from contextguard.facts.worth import is_structure
from contextguard.history.repository import Present
from contextguard.history.table import changes_between

SHORTEST_KEY = 16
# For each scrubbed credential, the digests of the versions from which it was taken.
Scrubs = dict[str, set[str]]


def scrubs_of(secrets: Collection[str], present: Present) -> Scrubs:
    """From the whole history: a key that was scrubbed from one file does not return in another."""
    scrubs: Scrubs = {}
    for path, before, after in _revisions(present) if secrets else ():
        old = read_text(present.read(path, before))
        if held := held_in(old, secrets):
            new = read_text(present.read(path, after))
            if (gone := [secret for secret in held if secret not in new]) and _is_scrub(path, gone, old, new):
                for secret in gone:
                    scrubs.setdefault(secret, set()).add(before)
    return scrubs


def held_in(text: str, secrets: Collection[str]) -> list[str]:
    """A password that is a plain word, such as a program's name, counts only where the text shows it to be one."""
    present = list(filter(text.__contains__, secrets))
    shown = secrets_in(text) if any(map(is_wordlike, present)) else ()
    return [secret for secret in present if secret in shown or not is_wordlike(secret)]


def _revisions(present: Present) -> Iterator[tuple[str, str, str]]:
    """Each path that was edited, with its digests before and after."""
    timeline, digests = present.timeline, dict[str, str]()
    saved = (changes for _, _, changes in timeline.steps(timeline.oldest_first()))
    for changes in chain(saved, [changes_between(present.saved, present.table)]):
        for path, entry in changes.items():
            before = digests.pop(path, None)
            if entry:
                digests[path] = entry.digest
                yield from [(path, before, entry.digest)] if before else ()


def _is_scrub(path: str, secrets: Collection[str], old: str, new: str) -> bool:
    """Whether a line stayed without its key, or the keys were the point of the removal, not swept along by it."""
    if new.count(MASK) > old.count(MASK):
        return True
    was, now = ([fact for fact in parse_facts(path, text) if not is_structure(fact)] for text in (old, new))
    old_keys, new_keys = ({fact.key for fact in facts} for facts in (was, now))
    gone = [fact for fact in was if fact.key not in new_keys]
    keyed = [fact for fact in gone if any(secret in fact.text for secret in secrets)]
    fresh = [fact for fact in parse_facts(path, new) if fact.key not in old_keys]
    others = secrets_in(new)
    fresh = [fact for fact in fresh if not any(secret in fact.text for secret in others)]
    for rest in (mask(fact.text, frozenset(secrets)).replace(MASK, "") for fact in keyed):
        alike = (other for other in fresh if other.terms & terms_of(rest))
        if any(compare(rest, other.text).kind != "unrelated" for other in alike):
            return True
    # A password or a door's code whose whole line went was more likely forgotten than scrubbed.
    keyed = [fact for fact in keyed if any(secret in fact.text for secret in secrets if len(secret) >= SHORTEST_KEY)]
    # The address or user name beside a key often goes with it.
    beside = sum(fact.block.parent in {each.block.parent for each in keyed} for fact in gone)
    is_otherwise_kept = len(gone) * 2 <= len(was)
    return is_otherwise_kept and (len(keyed) * 2 > len(gone) or len(gone) == beside <= 3 * len(keyed) < len(was) / 3)

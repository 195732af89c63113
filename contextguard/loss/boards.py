"""Places whose text is not meant to last: reports, backups, templates, and boards that keep being replaced."""

import os
import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from zlib import crc32

from contextguard.compare import Fate
from contextguard.compare.change import Change
from contextguard.disk import read_bytes
from contextguard.facts.fact import Fact
from contextguard.facts.words import mentions
from contextguard.facts.worth import is_standing_order, is_structure, leaning, leaning_of
from contextguard.hosts import Host
from contextguard.tracking import is_generated, log_date

# A place is a board once this many earlier changes have each replaced this share of it.
TIMES_REPLACED, SHARE_REPLACED = 2, 0.3


@lru_cache(maxsize=1 << 13)
def is_rolling(path: str) -> bool:
    """Whether a file's name says that it is a report, a backup or a board. What only such a file has is not kept."""
    if is_generated(path) or ("/" in path and leans_to_passing(path)):
        return True
    return "/" in path and bool(_names_copies(path.rpartition("/")[0]) or (not log_date(path) and _names_copies(path)))


@lru_cache(maxsize=1 << 10)
def _names_copies(path: str) -> bool:
    name = re.sub(r"[\W_]", " ", path)
    return bool(mentions("copies", name)) and not mentions("lasting", name)


@lru_cache(maxsize=1 << 10)
def leans_to_passing(path: str) -> bool:
    name = re.sub(r"[\W_]", " ", path.rpartition("/")[2])
    return not log_date(path) and leaning_of(name.removesuffix(" md")) < 0


@cache
def _stock() -> frozenset[int]:
    return frozenset(
        int(each, 16) for each in read_bytes(f"{os.path.dirname(__file__)}/stock.txt").partition(b"\n")[2].split()
    )


def stock_hash(fact: Fact) -> int:
    return crc32(fact.key.encode("utf-8", "replace"))


def is_stock(fact: Fact) -> bool:
    """Whether a host's template put the fact there."""
    return "/" not in fact.path and stock_hash(fact) in _stock()


def _section_of(fact: Fact) -> str:
    """Dates and counters in a heading change with the section, so they are no part of its name."""
    title = next(
        (block for block in reversed(fact.block.ancestors()) if block.kind == "heading" and block.depth > 1), None
    )
    return f"{fact.path}#{re.sub(r'[0-9]', '', title.text)}" if title else ""


class Boards:
    """`times` says how often a file or section was replaced before. `replaced` has those that this change replaces."""

    def __init__(self, host: Host, change: Change, fates: Sequence[Fate], times: Callable[[str], int]) -> None:
        def places(fact: Fact) -> list[str]:
            return (
                []
                if log_date(fact.path)
                else [*filter(None, [_section_of(fact)]), *[fact.path] * (not host.loads(fact.path))]
            )

        self._places, self._times = places, cache(times)
        gone = Counter(place for fate in fates if not fate.relation.is_kept for place in places(fate.fact))
        written = {place for fact in change.fresh for place in places(fact)} & gone.keys()
        old = (
            fact for path in {place.partition("#")[0] for place in written} for fact in change.old_facts.get(path, ())
        )
        held = Counter(place for fact in old if not is_structure(fact) for place in places(fact))
        self.replaced = {place for place in written if gone[place] >= max(SHARE_REPLACED * held[place], 2)}
        self._written = written

    def __contains__(self, fact: Fact) -> bool:
        if is_generated(fact.path) or (is_rolling(fact.path) and not leans_to_passing(fact.path)):
            return True
        if is_standing_order(fact):
            return False
        places = self._written.intersection(self._places(fact))
        is_learned = leaning(fact) <= 0 and any(self._times(place) >= TIMES_REPLACED for place in places)
        return is_learned or is_rolling(fact.path)

"""When the lines that hold some text came, changed, moved and went."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from contextguard.errors import BadInput
from contextguard.facts.credentials import mask, secrets_by_place
from contextguard.facts.text import WORDS, decode, fold, key_of, split_lines
from contextguard.history.records import Snapshot
from contextguard.history.repository import Present
from contextguard.history.table import Table, changes_between
from contextguard.loss.findings import Spot

# Two lines are versions of one fact if they share this much of their words.
SAME_FACT = 0.5

Kind = Literal["added", "changed", "moved", "removed"]


class Source(NamedTuple):
    """The log lines that a dream took a fact from, as they were in `snapshot`."""

    snapshot: str
    path: str
    line: int
    end_line: int
    text: str = ""


class Event(NamedTuple):
    """`snapshot` is None for a change that is not saved yet. `was` is set for `changed` and `moved`."""

    kind: Kind
    snapshot: str | None
    timestamp: str | None
    reason: str
    path: str
    line: int
    text: str
    was: Spot | None = None
    sources: tuple[Source, ...] = ()


class Trace(NamedTuple):
    query: str
    # Oldest first.
    events: tuple[Event, ...]
    present: tuple[Spot, ...]


class _Tracer:
    def __init__(self, present: Present, query: str) -> None:
        self._present = present
        self._words = WORDS.findall(fold(query))
        if not self._words:
            raise BadInput("Give some words or a number to trace.")
        # Per file, the lines being followed. A line stays followed when an edit takes the words out of it.
        self.followed: dict[str, dict[str, Spot]] = {}
        self._texts: dict[str, str] = {}
        self.secrets = frozenset[str]()
        # For each file, the word that its first version has least often, which leaves the fewest lines to look at.
        self._rarest: dict[str, str] = {}

    def _has_words(self, key: str) -> bool:
        return all(word in key for word in self._words)

    def _matches(self, path: str, text: str, strays: dict[str, Spot]) -> dict[str, Spot]:
        folded, found = fold(text), dict[str, Spot]()
        if path not in self._rarest:
            self._rarest[path] = min(self._words, key=lambda word: (folded.count(word), -len(word)))
        needles = [self._rarest[path], *(fold(spot.text) for spot in strays.values())]
        numbers = sorted({number for needle in needles for number in _line_numbers(folded, needle)})
        lines = text.split("\n") if numbers else []
        for number in numbers:
            line = lines[number].strip()
            if (key := key_of(line)) in strays or self._has_words(key):
                found.setdefault(key, Spot(path, number + 1, line))
        return found

    def events(self, snapshot: Snapshot | None, table: Table, paths: Sequence[str]) -> Iterator[Event]:
        gone: dict[tuple[str, str], Spot] = {}
        come: list[Spot] = []
        quoted: set[str] = set()
        texts = {}
        followed = (item for path in paths for item in self.followed.get(path, {}).items())
        strays = {key: spot for key, spot in followed if not self._has_words(key)}
        for path in paths:
            text = (decode(self._present.read(path, table[path].digest)) or "") if path in table else ""
            old, new = self.followed.get(path, {}), self._matches(path, text, strays)
            gone.update({(path, key): spot for key, spot in old.items() if key not in new})
            come += [spot for key, spot in new.items() if key not in old]
            texts[path] = self._texts.pop(path, ""), text
            self.followed[path] = new
            if old or new:
                self._texts[path] = text

        def event(kind: Kind, spot: Spot, was: Spot | None = None) -> Event:
            when = (snapshot.id, snapshot.timestamp, snapshot.reason) if snapshot else (None, None, "unsaved")
            return Event(kind, when[0], when[1], when[2], spot.path, spot.line, spot.text, was)

        arrived = {key_of(spot.text): spot for spot in come}
        unexplained = dict.fromkeys(come)
        for (path, key), was in gone.items():
            if (spot := arrived.get(key)) or (spot := _successor(was, *texts[path])):
                self.followed[spot.path][key_of(spot.text)] = spot
                quoted.add(spot.path)
                unexplained.pop(spot, None)
                yield event("moved" if key in arrived else "changed", spot, was)
            else:
                yield event("removed", was)
        yield from (event("added", spot) for spot in unexplained)
        self.secrets |= secrets_by_place(*(texts[path][1] for path in quoted.union(spot.path for spot in come)))


def _line_numbers(text: str, needle: str) -> Iterator[int]:
    position = number = 0
    while (found := text.find(needle, position)) >= 0:
        number += text.count("\n", position, found)
        yield number
        if (position := text.find("\n", found)) < 0:
            return


def _successor(was: Spot, old: str, new: str) -> Spot | None:
    from contextguard.facts.terms import terms_of

    known, terms = set(split_lines(old)), terms_of(was.text)
    added = [(number, line) for number, line in enumerate(split_lines(new), 1) if line not in known]
    scores = ((len(terms & (other := terms_of(line))), len(other), number, line) for number, line in added[:2000])
    shared, size, number, line = max(scores, key=lambda score: score[0], default=(0, 0, 0, ""))
    return Spot(was.path, number, line.strip()) if shared and shared >= SAME_FACT * min(len(terms), 2 * size) else None


def trace(present: Present, query: str) -> Trace:
    """A line matches if it has all the words of the query, in any order, case and markup."""
    timeline, tracer = present.timeline, _Tracer(present, query)
    snapshots = timeline.oldest_first()
    timeline.require_whole()
    events: list[Event] = []
    for snapshot, table, changes in timeline.steps(snapshots):
        events += tracer.events(snapshot, table, list(changes))
    events += tracer.events(None, present.table, list(changes_between(present.saved, present.table)))

    def masked(spot: Spot) -> Spot:
        return spot._replace(text=mask(spot.text, tracer.secrets))

    events = [each._replace(text=mask(each.text, tracer.secrets), was=each.was and masked(each.was)) for each in events]
    spots = (masked(spot) for path in sorted(tracer.followed) for spot in tracer.followed[path].values())
    return Trace(mask(query, tracer.secrets), tuple(events), tuple(spots))

"""When the lines that hold some text came, changed, moved and went."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Collection, Iterable, Iterator
from functools import cache, lru_cache
from itertools import chain, islice
from typing import Literal, NamedTuple

from contextguard.errors import BadInput
from contextguard.facts.credentials import mask, secrets_in
from contextguard.facts.text import key_of, read_text
from contextguard.history.records import Snapshot
from contextguard.history.repository import Present
from contextguard.history.table import Changes, changes_between
from contextguard.history.timeline import Timeline
from contextguard.loss.findings import Spot
from contextguard.loss.query import Query

Kind = Literal["added", "changed", "moved", "removed"]
ROUGHLY = 100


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
    # For `changed`: how the two lines relate.
    how: str | None = None


class Trace(NamedTuple):
    query: str
    # Oldest first.
    events: tuple[Event, ...]
    # The lines that have the words now.
    present: tuple[Spot, ...]
    # The lines that had them, and still stand without.
    became: tuple[Spot, ...] = ()
    # Whether a limit left out earlier events.
    has_earlier: bool = False


class _Line(NamedTuple):
    """A line in one version of a file, not masked yet."""

    path: str
    digest: str
    number: int
    text: str


class _Step(NamedTuple):
    kind: Kind
    snapshot: Snapshot | None
    line: _Line
    was: _Line | None = None
    how: str | None = None


class _Tracer:
    """Follows the lines that have the words, and those that an edit took the words out of."""

    def __init__(self, present: Present, query: Query) -> None:
        self._present, self._query = present, query
        self._digests: dict[str, str] = {}
        self._strays = defaultdict[str, set[str]](set)
        self.text = lru_cache(64)(lambda path, digest: read_text(present.read(path, digest)) if digest else "")
        self._in_whole = cache(lambda path, digest: self._followed(path, digest, self.text(path, digest)))

    def _followed(self, path: str, digest: str, text: str, strays: Collection[str] = ()) -> list[_Line]:
        numbers = list(self._query.lines_in(text))
        if not numbers and not any(map(text.__contains__, strays)):
            return []
        lines = text.split("\n")
        if strays:
            numbers = sorted({*numbers, *(at for at, line in enumerate(lines) if line.strip() in strays)})
        return [_Line(path, digest, at + 1, lines[at].strip()) for at in numbers]

    def present(self) -> Iterator[_Line]:
        return (
            line for path, entry in sorted(self._present.table.items()) for line in self._in_whole(path, entry.digest)
        )

    def became(self) -> Iterator[_Line]:
        """After `follow`: the lines that still stand without the words."""
        for path, strays in sorted(self._strays.items()):
            lines = (
                self._followed(path, digest := self._digests[path], self.text(path, digest), strays) if strays else ()
            )
            yield from (line for line in lines if line.text in strays)

    def follow(self, snapshots: list[Snapshot], *, from_start: bool) -> list[_Step]:
        """Through the snapshots and on to the present files. Unless `from_start`, the first one is taken as given."""
        steps, versions = list[_Step](), self._present.timeline.steps(snapshots)
        self._digests = {} if from_start else {path: entry.digest for path, entry in next(versions)[1].items()}
        self._strays.clear()
        for snapshot, _, changes in versions:
            steps += self._advance(snapshot, changes)
        return steps + self._advance(None, changes_between(self._present.saved, self._present.table))

    def _difference(self, path: str, was: str, now: str) -> tuple[list[_Line], list[_Line]]:
        """The followed lines that went, and those that came."""
        if not was:
            return [], self._in_whole(path, now) if now else []
        text, strays = self.text(path, was), self._strays.get(path, ())
        start, old, new = _differing_lines(text, self.text(path, now))
        gone, come = self._followed(path, was, old, strays), self._followed(path, now, new, strays)
        if not gone and not come:
            return [], []
        # Where the copies of a line differ in number, only their headings tell which one went or came.
        surplus, above = Counter(line.text for line in gone), text.count("\n", 0, start)
        surplus.subtract(line.text for line in come)
        gone, come = (
            [line._replace(number=above + line.number) for line in side if surplus[line.text]] for side in (gone, come)
        )
        return gone, come

    def _advance(self, snapshot: Snapshot | None, changes: Changes) -> list[_Step]:
        versions = {path: (self._digests.get(path, ""), new.digest if new else "") for path, new in changes.items()}
        gone, come = list[_Line](), list[_Line]()
        for path, (was, now) in versions.items():
            went, came = self._difference(path, was, now)
            self._digests[path] = now
            gone += went
            come += came
        if not gone and not come:
            return []
        steps = list(self._explain(snapshot, versions, gone, come)) if gone else []
        explained = {step.line for step in steps}
        steps += [_Step("added", snapshot, line) for line in come if line not in explained]
        return [step for step in steps if step.kind != "moved" or (step.was and step.was.path != step.line.path)]

    def _explain(
        self, snapshot: Snapshot | None, versions: dict[str, tuple[str, str]], gone: list[_Line], come: list[_Line]
    ) -> Iterator[_Step]:
        from contextguard.loss.successors import Successors

        after = {path: self.text(path, now) for path, (_, now) in versions.items() if now}
        involved = dict.fromkeys([*after, *(line.path for line in gone)]) if after else {}
        successors = Successors(
            {path: self.text(path, versions[path][0]) for path in involved},
            after,
            ((each.path, each.number) for each in gone),
        )
        arrived = {(line.path, line.number): line for line in come}
        twins = defaultdict[str, deque[_Line]](deque)
        for line in come:
            twins[line.text].append(line)
        lines_of = cache(lambda path: after[path].split("\n"))
        for was in gone:
            self._strays[was.path].discard(was.text)
            if found := successors.of(was.path, was.number, self._query.is_in):
                relation, fact = found
                places = ((fact.path, number) for number in range(fact.line, fact.end_line + 1))
                line = next(filter(None, map(arrived.get, places)), None) or _Line(
                    fact.path, versions[fact.path][1], fact.line, lines_of(fact.path)[fact.line - 1].strip()
                )
                is_same = relation.kind == "same" or (relation.is_kept and key_of(line.text) == key_of(was.text))
                step = _Step("changed", snapshot, line, was, relation.reason)
                step = _Step("moved", snapshot, line, was) if is_same else step
            elif twins[was.text] and not successors.has_judged(was.path, was.number):
                step = _Step("moved", snapshot, twins[was.text].popleft(), was)
            else:
                step = _Step("removed", snapshot, was)
            if step.was and not self._query.is_in(step.line.text):
                self._strays[step.line.path].add(step.line.text)
            yield step


def _shared_length(old: str, new: str, most: int, *, from_end: bool = False) -> int:
    """Roughly how many characters two texts start or end with alike, and never more."""
    low, high = 0, most
    # Halving leaves the comparing to C.
    while high - low > ROUGHLY:
        middle = (low + high + 1) // 2
        if from_end:
            is_alike = new.endswith(old[-middle : len(old) - low], 0, len(new) - low)
        else:
            is_alike = new.startswith(old[low:middle], low)
        low, high = (middle, high) if is_alike else (low, middle - 1)
    return low


def _differing_lines(old: str, new: str) -> tuple[int, str, str]:
    """Both texts without most of the whole lines that they start and end with alike, and where that part starts."""
    if old.endswith("\n") and new.startswith(old):
        return len(old), "", new[len(old) :]
    shorter = min(len(old), len(new))
    start = old.rfind("\n", 0, _shared_length(old, new, shorter)) + 1
    tail = _shared_length(old, new, shorter - start, from_end=True)
    tail = len(old) - (old.find("\n", len(old) - tail) + 1 or len(old))
    return start, old[start : len(old) - tail], new[start : len(new) - tail]


class _Masker:
    """A credential that any of the quoted files gives away is masked in every line."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._secrets = frozenset[str]().union(*map(secrets_in, texts))

    def text(self, text: str) -> str:
        text = mask(text, self._secrets)
        return text if text.isascii() else re.sub("[\ud800-\udfff]", "\ufffd", text)

    def spot(self, line: _Line) -> Spot:
        return Spot(line.path, line.number, self.text(line.text))

    def event(self, step: _Step) -> Event:
        saved, was, how = step.snapshot, step.was and self.spot(step.was), step.how and self.text(step.how)
        when = (saved.id, saved.timestamp, saved.reason) if saved else (None, None, "unsaved")
        return Event(step.kind, when[0], when[1], when[2], *self.spot(step.line), was, how=how)


def _newest_steps(timeline: Timeline, tracer: _Tracer, wanted: int | None) -> list[_Step]:
    """Every step, or the newest ones if more than `wanted` turn up before the whole history is read."""
    reach = wanted and 5 * wanted
    while True:
        snapshots = list(islice(timeline.newest_first(), reach))[::-1]
        timeline.require_whole()
        steps = tracer.follow(snapshots, from_start=len(snapshots) != reach)
        if not wanted or len(snapshots) != reach or len(steps) > wanted:
            return steps
        reach = 10 * len(snapshots)


def trace(present: Present, text: str, limit: int | None = None) -> Trace:
    """`limit` keeps that many of the newest events and of the first present lines.

    For words that many lines have, it also ends the search there, so older edits are missing from `became`.
    """
    if limit is not None and limit < 1:
        raise BadInput("The limit must be 1 or more.")
    tracer = _Tracer(present, Query(text))
    lines = list(islice(tracer.present(), limit))
    steps = _newest_steps(present.timeline, tracer, limit if len(lines) == limit else None)
    newest, became = steps[-(limit or 0) :], list(islice(tracer.became(), limit))
    quoted = [*lines, *became, *(line for step in newest for line in (step.line, step.was) if line)]
    files = (tracer.text(*version) for version in dict.fromkeys((line.path, line.digest) for line in quoted))
    # An earlier wording may have named what a line now holds without a label.
    masker = _Masker(chain(files, ["\n".join(step.was.text for step in steps if step.was)]))
    return Trace(
        masker.text(text),
        tuple(map(masker.event, newest)),
        tuple(map(masker.spot, lines)),
        tuple(map(masker.spot, became)),
        has_earlier=len(steps) > len(newest),
    )

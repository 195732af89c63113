"""An index of all the text in a workspace, by term. It follows a history file by file, without being rebuilt."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from itertools import chain, islice
from math import log
from typing import NamedTuple

from contextguard.facts.fact import Fact
from contextguard.facts.terms import chunk_terms, terms_of
from contextguard.loss.passages import Passages, passage_chunks, passage_terms

# A search follows only a fact's rarest terms, and none that this many passages have.
SEARCH_TERMS, MOST_POSTINGS = 10, 400
# A search passes over what has less than this share of the terms, or of the best passage's score.
FAINTEST, RUNNER_UP = 0.4, 0.55
NEARBY = 2


class Place(NamedTuple):
    """A passage in a file: `position` counts passages, `line` lines."""

    path: str
    position: int
    line: int


class Surroundings(NamedTuple):
    text: str
    own: frozenset[str]
    # The terms of the headings and parent bullets above, and of the file's name.
    above: frozenset[str]
    nearby: tuple[tuple[Place, frozenset[str]], ...]


class Corpus:
    """A passage that is repeated counts once for rarity.

    Passages are filed under their chunks, the words as they are written. Only the few terms that a change asks about
    are ever gathered from those.
    """

    def __init__(self) -> None:
        self._files: dict[str, Passages] = {}
        # The files that hold each passage now.
        self._holders: dict[str, tuple[str, ...]] = {}
        self._chunks_with: defaultdict[str, list[str]] = defaultdict(list)
        self._passages_with: defaultdict[str, list[str]] = defaultdict(list)
        # Passages that are gone stay filed, which is cheaper than finding them there.
        self._gone: set[str] = set()
        self._counts: dict[str, int] = {}
        self._postings: dict[str, Collection[str]] = {}

    @property
    def size(self) -> int:
        return len(self._holders)

    def set_file(self, path: str, text: str | None) -> None:
        old = set(self._files.pop(path).texts) if path in self._files else set()
        if text:
            self._files[path] = Passages(text)
        new = set(self._files[path].texts) if text else set()
        for passage in old - new:
            if others := tuple(other for other in self._holders.pop(passage) if other != path):
                self._holders[passage] = others
            else:
                self._gone.add(passage)
                self._recount(passage, -1)
        unheld = {passage for passage in new - old if passage not in self._holders}
        for passage in new - old - unheld:
            self._holders[passage] += (path,)
        self._holders.update(dict.fromkeys(unheld, (path,)))
        for passage in unheld if self._counts else ():
            self._recount(passage, +1)
        self._file(unheld - self._gone)
        self._gone -= unheld

    def _file(self, passages: Iterable[str]) -> None:
        passages_with, known_chunks = self._passages_with, len(self._passages_with)
        for passage in passages:
            for chunk in passage_chunks(passage):
                passages_with[chunk].append(passage)
        for chunk in islice(reversed(passages_with), len(passages_with) - known_chunks):
            for term in chunk_terms(chunk):
                self._chunks_with[term].append(chunk)

    def _recount(self, passage: str, change: int) -> None:
        for term in passage_terms(passage):
            if term in self._counts:
                self._counts[term] += change
                self._postings.pop(term, None)

    def _gather(self, term: str) -> set[str]:
        found = set[str]().union(*map(self._passages_with.__getitem__, self._chunks_with.get(term, ())))
        return found - self._gone if self._gone else found

    def count(self, term: str) -> int:
        if (count := self._counts.get(term)) is None:
            count = self._counts[term] = len(found := self._gather(term))
            if count <= MOST_POSTINGS:
                self._postings[term] = found
        return count

    def _passages(self, term: str) -> Collection[str]:
        if term not in self._postings:
            found = self._gather(term)
            self._postings[term] = found if len(found) <= 4 * MOST_POSTINGS else sorted(found)[: 4 * MOST_POSTINGS]
        return self._postings[term]

    def secrets_in(self, path: str) -> frozenset[str]:
        return self._files[path].secrets if path in self._files else frozenset()

    def statements_outside(self, paths: Collection[str]) -> int:
        return sum(file.statements for path, file in self._files.items() if path not in paths)

    def rarity(self, term: str, also: int = 0) -> float:
        """From 1 for a term that is next to nowhere, down to near 0 for one that is everywhere."""
        size = max(len(self._holders), 200)
        return log(1 + size / (1 + also + self.count(term))) / log(1 + size)

    def search(self, terms: Iterable[str], most: int) -> list[Place]:
        """The places that share most with the terms."""
        counted = sorted((count, term) for term in terms if (count := self.count(term)))
        followed = [term for count, term in counted[:SEARCH_TERMS] if count <= MOST_POSTINGS or term == counted[0][1]]
        scores: dict[str, float] = {}
        whole = left = sum(map(self.rarity, followed))
        for term in followed:
            rarity, passages = self.rarity(term), self._passages(term)
            again = {passage: scores[passage] + rarity for passage in scores.keys() & passages}
            if left >= FAINTEST * whole:
                scores |= dict.fromkeys(passages, rarity)
            scores |= again
            left -= rarity
        return list(chain.from_iterable(map(self._places_of, _highest(scores, most))))

    def _places_of(self, passage: str, most: int = 3) -> list[Place]:
        files = ((path, self._files[path]) for path in sorted(self._holders[passage])[:most])
        return [Place(path, at, file.lines[at]) for path, file in files for at in file.positions_of(passage, most)]

    def places_at(self, fact: Fact, terms: frozenset[str]) -> list[Place]:
        """The passages on a fact's lines. Of the many on one very long line, only those that may hold the terms."""
        path, lines = fact.path, self._files[fact.path].lines
        indexes = range(bisect_left(lines, fact.line), bisect_right(lines, fact.end_line))
        if len(indexes) > 8:
            return [place for place in self.search(terms, 3) if place.path == path]
        return [Place(path, index, lines[index]) for index in indexes]

    def terms_at(self, place: Place) -> frozenset[str]:
        return passage_terms(self._files[place.path].texts[place.position])

    def surroundings(self, place: Place) -> Surroundings:
        file, index = self._files[place.path], place.position
        nearby = []
        for step in (-1, 1):
            for other in range(index + step, index + step * (NEARBY + 1), step):
                if not 0 <= other < len(file.texts) or file.texts[other].startswith("#"):
                    break
                nearby.append((Place(place.path, other, file.lines[other]), passage_terms(file.texts[other])))
        name = place.path.rpartition("/")[2].removesuffix(".md")
        above = terms_of(name).union(*map(passage_terms, file.above(index)))
        return Surroundings(file.texts[index], passage_terms(file.texts[index]), above, tuple(nearby))


def _highest(scores: Mapping[str, float], most: int) -> list[str]:
    """Ties go by the text, so that no verdict depends on the order in which passages were filed."""
    highest = sorted(scores.values())[-most:] or [0]
    lowest = max(highest[0], highest[-1] * RUNNER_UP)
    best = [(score, passage) for passage, score in scores.items() if score >= lowest]
    return [passage for _, passage in sorted(best, reverse=True)[:most]]

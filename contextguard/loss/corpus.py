"""An index of all the text in a workspace, by term. It follows a history file by file, without being rebuilt."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from heapq import nlargest
from itertools import chain
from math import log
from typing import NamedTuple

from contextguard.facts.fact import LONGEST_FACT, Fact, sentences
from contextguard.facts.markdown import BULLET, HEADING, MARKERS
from contextguard.facts.terms import terms_of
from contextguard.facts.text import split_lines

# A search follows only a fact's rarest terms, and none that this many passages have.
SEARCH_TERMS, MOST_POSTINGS = 10, 400
NEARBY = 2
LIST_NUMBER = re.compile(r"\s*\d{1,3}[.)]\s")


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


def passage_terms(text: str) -> frozenset[str]:
    if number := LIST_NUMBER.match(text):
        text = text[number.end() :]
    return terms_of(MARKERS.sub("", text) if "<!--" in text or "[score=" in text else text)


class _File:
    def __init__(self, text: str) -> None:
        self.passages: list[str] = []
        self.lines: list[int] = []
        for number, line in enumerate(split_lines(text), 1):
            if len(line) > LONGEST_FACT:
                pieces = list(sentences(line))
                self.passages += pieces
                self.lines += [number] * len(pieces)
            elif line.strip():
                self.passages.append(line)
                self.lines.append(number)
        self.statements = len(self.passages) - ("\n" + text).count("\n#")
        self._parents: list[int] = []
        self._indexes: dict[str, list[int]] = {}

    def indexes_of(self, passage: str) -> list[int]:
        if not self._indexes:
            for index, text in enumerate(self.passages):
                self._indexes.setdefault(text, []).append(index)
        return self._indexes[passage]

    def above(self, index: int) -> Iterator[str]:
        if not self._parents:
            stack: list[tuple[int, int]] = []
            for position, text in enumerate(self.passages):
                heading = text[0] == "#" and HEADING.match(text)
                rank = len(heading[1]) if heading else 8 + len(text) - len(text.lstrip())
                if rank == 8 and not BULLET.match(text) and text.rstrip("* ").endswith((":", "：")):
                    rank = 7
                while stack and stack[-1][0] >= rank:
                    stack.pop()
                self._parents.append(stack[-1][1] if stack else -1)
                stack.append((rank, position))
        while (index := self._parents[index]) >= 0:
            yield self.passages[index]


class Corpus:
    """A passage is a line, or a sentence of a very long one. One that is repeated counts once for rarity."""

    def __init__(self) -> None:
        self._files: dict[str, _File] = {}
        self._holders: dict[str, tuple[str, ...]] = {}
        self._postings: defaultdict[str, list[str]] = defaultdict(list)
        # Passages that are gone stay in the postings, which is cheaper than finding them there.
        self._gone: Counter[str] = Counter()
        self.size = 0

    def set_file(self, path: str, text: str | None) -> None:
        old = set(self._files.pop(path).passages) if path in self._files else set()
        new: dict[str, None] = {}
        if text:
            self._files[path] = file = _File(text)
            new = dict.fromkeys(file.passages)
        holders, postings = self._holders, self._postings
        for passage in old.difference(new):
            holders[passage] = tuple(other for other in holders[passage] if other != path)
            if not holders[passage]:
                self._gone.update(passage_terms(passage))
                self.size -= 1
        for passage in new:
            if passage not in old:
                others = holders.get(passage)
                holders[passage] = (*(others or ()), path)
                self.size += not others
                if others is None:
                    for term in passage_terms(passage):
                        postings[term].append(passage)
                elif not others:
                    self._gone.subtract(passage_terms(passage))

    def statements_outside(self, paths: Collection[str]) -> int:
        return sum(file.statements for path, file in self._files.items() if path not in paths)

    def count(self, term: str) -> int:
        return len(self._postings.get(term, ())) - self._gone.get(term, 0)

    def rarity(self, term: str, also: int = 0) -> float:
        """From 1 for a term that is next to nowhere, down to near 0 for one that is everywhere."""
        size = max(self.size, 200)
        return log(1 + size / (1 + also + self.count(term))) / log(1 + size)

    def search(self, terms: Iterable[str], most: int) -> list[Place]:
        """The places that share most with the terms."""
        counted = sorted((count, term) for term in terms if (count := self.count(term)))
        scores: defaultdict[str, float] = defaultdict(float)
        for rank, (count, term) in enumerate(counted[:SEARCH_TERMS]):
            if count <= MOST_POSTINGS or not rank:
                rarity = self.rarity(term)
                for passage in self._postings[term][-4 * MOST_POSTINGS :]:
                    scores[passage] += rarity
        best = nlargest(most, ((score, passage) for passage, score in scores.items() if self._holders[passage]))
        return list(chain.from_iterable(self.places_of(passage) for _, passage in best))

    def places_of(self, passage: str, most: int = 3) -> list[Place]:
        places = []
        for path in sorted(self._holders.get(passage, ()))[:most]:
            file = self._files[path]
            places += [Place(path, index, file.lines[index]) for index in file.indexes_of(passage)[:most]]
        return places

    def places_at(self, fact: Fact, terms: frozenset[str]) -> list[Place]:
        """The passages on a fact's lines. Of the many on one very long line, only those that may hold the terms."""
        path, lines = fact.path, self._files[fact.path].lines
        indexes = range(bisect_left(lines, fact.line), bisect_right(lines, fact.end_line))
        if len(indexes) > 8:
            return [place for place in self.search(terms, 3) if place.path == path]
        return [Place(path, index, lines[index]) for index in indexes]

    def surroundings(self, place: Place) -> Surroundings:
        file, index = self._files[place.path], place.position
        nearby = []
        for step in (-1, 1):
            for other in range(index + step, index + step * (NEARBY + 1), step):
                if not 0 <= other < len(file.passages) or file.passages[other].startswith("#"):
                    break
                nearby.append((Place(place.path, other, file.lines[other]), passage_terms(file.passages[other])))
        name = place.path.rpartition("/")[2].removesuffix(".md")
        above = terms_of(name).union(*map(passage_terms, file.above(index)))
        return Surroundings(file.passages[index], passage_terms(file.passages[index]), above, tuple(nearby))

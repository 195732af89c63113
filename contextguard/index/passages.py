"""Which lines of a snapshot have which terms. It follows a history line by line, and holds no text of its own."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property, lru_cache
from itertools import compress, count
from zlib import crc32

from contextguard.compare import thresholds
from contextguard.compare.corpus import scores_of
from contextguard.compare.setting import Setting, Terms
from contextguard.facts.fact import LONGEST_FACT, Fact, facts_at, sentences
from contextguard.facts.markdown import without_number
from contextguard.facts.terms import terms_of
from contextguard.facts.text import is_unspaced, split_lines
from contextguard.index.database import Index

# A row's id is its file's id and a short hash of its line, so an edit leaves the rows of all other lines alone.
SLOT_BITS = 12
SLOT_MASK = (1 << SLOT_BITS) - 1
MOST_LOOKS = 6
# The text of one version of a file, by its path and digest.
Reader = Callable[[str, str], str]


@lru_cache(maxsize=1 << 12)
def _slot(passage: str) -> int:
    return crc32(passage.encode("utf-8", "replace")) & SLOT_MASK


@lru_cache(maxsize=4)
def _passages(text: str) -> frozenset[str]:
    """Its lines. A very long one is cut into sentences."""
    lines = set(map(str.strip, split_lines(text))) - {""}
    long = {line for line in lines if len(line) > LONGEST_FACT}
    return frozenset(lines - long).union(*map(sentences, long))


@lru_cache(maxsize=64)
def _by_slot(text: str) -> dict[int, list[tuple[int, str]]]:
    """The passages with their 0-based lines."""
    slots = defaultdict(list)
    for number, line in enumerate(map(str.strip, split_lines(text))):
        for passage in sentences(line) if len(line) > LONGEST_FACT else filter(None, [line]):
            slots[_slot(passage)].append((number, passage))
    return slots


def _terms(passages: Sequence[str]) -> str:
    terms = frozenset[str]().union(*(terms_of(without_number(text)) for text in passages))
    return " ".join(terms if all(map(str.isascii, passages)) else filter(_is_indexed, terms))


def _is_indexed(term: str) -> bool:
    return len(term) > 1 or not is_unspaced(term)


class Passages:
    def __init__(self, index: Index, read: Reader) -> None:
        self._database, self._read, self._checkpoint = index.database, read, index.checkpoint
        rows = self._database.execute("SELECT id, path, digest, lines FROM files")
        self._files = {
            path.decode("utf-8", "surrogateescape"): (id_, digest.hex(), lines) for id_, path, digest, lines in rows
        }
        self._paths = {id_: path for path, (id_, _, _) in self._files.items()}
        self._free_ids = count(max(self._paths, default=0) + 1)
        self.size = sum(lines for _, _, lines in self._files.values())

    def differing(self, digests: Mapping[str, str | None]) -> dict[str, str | None]:
        """What `update` needs in order to hold just these files."""
        gone: dict[str, str | None] = dict.fromkeys(self._files.keys() - digests.keys())
        return gone | {path: digest for path, digest in digests.items() if self._files.get(path, (0, ""))[1] != digest}

    def update(self, digests: Mapping[str, str | None]) -> None:
        """None takes a file out."""
        for path, digest in sorted(digests.items()):
            id_, was, lines = self._files.get(path, (0, None, 0))
            if digest != was:
                id_ = id_ or next(self._free_ids)
                old, new = (_passages(self._read(path, each) if each else "") for each in (was, digest))
                self._replace(id_, old, new)
                statements = sum(passage[0] != "#" for passage in new)
                self.size += statements - lines
                if digest:
                    row = (id_, path.encode("utf-8", "surrogateescape"), bytes.fromhex(digest), statements)
                    self._database.execute("REPLACE INTO files VALUES (?, ?, ?, ?)", row)
                    self._files[path], self._paths[id_] = (id_, digest, statements), path
                else:
                    self._database.execute("DELETE FROM files WHERE id = ?", (id_,))
                    del self._files[path], self._paths[id_]
                self._checkpoint()

    def _replace(self, id_: int, old: frozenset[str], new: frozenset[str]) -> None:
        changed = set(map(_slot, old ^ new))
        for statement, side in (("(passages, rowid, terms) VALUES ('delete',", old), ("(rowid, terms) VALUES (", new)):
            sharing = defaultdict(list)
            for passage in compress(side, map(changed.__contains__, map(_slot, side))):
                sharing[_slot(passage)].append(passage)
            rows = [(id_ << SLOT_BITS | slot, _terms(sharing[slot])) for slot in sorted(sharing)]
            self._database.executemany(f"INSERT INTO passages{statement} ?, ?)", rows)

    def rows_with(self, term: str) -> list[int]:
        query = "SELECT group_concat(rowid) FROM (SELECT rowid FROM passages WHERE passages MATCH ? LIMIT ?)"
        (rows,) = self._database.execute(query, (f'"{term}"', thresholds.COMMON)).fetchone()
        return list(map(int, rows.split(","))) if rows else []

    def rows_with_all(self, terms: Sequence[str]) -> list[int]:
        query = "SELECT rowid FROM passages WHERE passages MATCH ? LIMIT ?"
        return [
            row
            for (row,) in self._database.execute(query, (" ".join(f'"{term}"' for term in terms), thresholds.COMMON))
        ]

    def place_of(self, row: int) -> tuple[str, int]:
        return self._paths[row >> SLOT_BITS], row & SLOT_MASK


class IndexedCorpus:
    """The lines that the index has from before a change and that still stand after it. `text_of` reads them there."""

    def __init__(self, passages: Callable[[], Passages], text_of: Callable[[str], str]) -> None:
        self._open, self._text_of = passages, text_of
        self._rows = cache(lambda term: self._passages.rows_with(term))

    @cached_property
    def _passages(self) -> Passages:
        return self._open()

    @property
    def size(self) -> int:
        return self._passages.size

    def count(self, term: str) -> int:
        return len(self._rows(term)) if _is_indexed(term) else self.size // thresholds.CHARACTER_RARITY

    def search(self, terms: Terms, setting: Setting) -> list[Fact]:
        found: list[Fact] = []
        for path, slot in self._likely(terms, setting):
            text = self._text_of(path)
            for number, passage in _by_slot(text).get(slot, ())[:3]:
                if setting.share(terms, terms_of(passage)) >= thresholds.WORTH_A_LOOK:
                    found += [fact for fact in facts_at(path, text, number) if not terms.isdisjoint(fact.terms)]
            if len(found) >= thresholds.CANDIDATES:
                break
        return found

    def _with_all(self, terms: Terms) -> list[int]:
        return self._passages.rows_with_all(
            sorted(terms, key=lambda term: (self.count(term), -len(term), term))[:MOST_LOOKS]
        )

    def _likely(self, terms: Terms, setting: Setting) -> list[tuple[str, int]]:
        """The best first. Ties go by path, so that no verdict depends on the order in which files were indexed."""
        indexed, place_of = frozenset(filter(_is_indexed, terms)), self._passages.place_of
        rare = frozenset(term for term in indexed if len(self._rows(term)) < thresholds.COMMON)
        if not rare:
            return sorted(map(place_of, self._with_all(indexed) if indexed else ()))[:MOST_LOOKS]
        # A line that is like the fact has at best half of its common terms too.
        least = thresholds.WORTH_A_LOOK
        enough = max(least * setting.weigh(rare), least * setting.weigh(indexed) - setting.weigh(indexed - rare) / 2)
        scores = scores_of(rare, setting, self._rows, enough)
        ranked = sorted((-score, row) for row, score in scores.items() if score >= enough)
        if ranked[MOST_LOOKS:]:
            # Many lines that share just the same words do so by chance, unless one of them has every word.
            rows = [row for score, row in ranked[:MOST_LOOKS] if score < ranked[MOST_LOOKS][0]]
            rows = rows or self._with_all(indexed)
            ranked = [(-scores.get(row, 0), row) for row in rows]
        return [place for _, place in sorted((score, place_of(row)) for score, row in ranked)[:MOST_LOOKS]]

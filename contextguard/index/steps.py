"""The examined changes of a history, and what later changes need to know of them."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any
from zlib import adler32, crc32

from contextguard.index.database import Index, packed, unpacked

CHUNK = 32
# A finding may be put right once the weights of its cues add up to this.
ENOUGH = 6


def _hashed(text: str) -> int:
    data = text.encode("utf-8", "replace")
    return crc32(data) << 15 | adler32(data) & 0x7FFF


class Steps:
    """A step is known by a key that stays while pruning renumbers the history. `level` is None with nothing open."""

    def __init__(self, index: Index) -> None:
        self._run, self._run_many = index.database.execute, index.database.executemany

    def clear(self) -> None:
        for table in ("steps", "findings", "awaited", "tallies", "secrets"):
            self._run(f"DELETE FROM {table}")

    def newest(self) -> tuple[int, str, int] | None:
        row: tuple[int, str, int] | None = self._run(
            "SELECT number, after, size FROM steps ORDER BY number DESC LIMIT 1"
        ).fetchone()
        return row

    def keep_only(self, numbers: Mapping[tuple[str, str, int], int]) -> set[int]:
        """Drop the steps that do not lie between these snapshots, the later of this size, and renumber the others."""
        rows = [
            (numbers.get(tuple(pair)), key) for key, *pair in self._run("SELECT key, before, after, size FROM steps")
        ]
        self._run_many("UPDATE steps SET number = ? WHERE key = ?", rows)
        for table in ("findings", "awaited"):
            self._run(f"DELETE FROM {table} WHERE step IN (SELECT key FROM steps WHERE number IS NULL)")
        self._run("DELETE FROM steps WHERE number IS NULL")
        return {number for number, _ in rows if number}

    def add(self, number: int, before: str, after: str, size: int) -> int:
        return (
            self._run(
                "INSERT INTO steps(number, before, after, size) VALUES (?, ?, ?, ?)", (number, before, after, size)
            ).lastrowid
            or 0
        )

    def put(self, key: int, content: Any, level: int | None, losses: int) -> None:
        self._run(
            "UPDATE steps SET content = ?, level = ?, losses = ? WHERE key = ?", (packed(content), level, losses, key)
        )

    def add_findings(self, key: int, findings: Sequence[Any]) -> None:
        """They never change. They are kept in chunks, so that one can be read without all the others."""
        chunks = ((key, at // CHUNK, packed(findings[at : at + CHUNK])) for at in range(0, len(findings), CHUNK))
        self._run_many("INSERT INTO findings VALUES (?, ?, ?)", chunks)

    def findings(self, key: int) -> list[Any]:
        rows = self._run("SELECT content FROM findings WHERE step = ? ORDER BY chunk", (key,))
        return [finding for (content,) in rows for finding in unpacked(content)]

    def findings_near(self, key: int, position: int) -> dict[int, Any]:
        query = "SELECT content FROM findings WHERE step = ? AND chunk = ?"
        return dict(
            enumerate(unpacked(self._run(query, (key, position // CHUNK)).fetchone()[0]), position // CHUNK * CHUNK)
        )

    def select(self, condition: str, *values: object) -> Iterator[tuple[int, int, Any]]:
        """The key, number and content of each step that has any, newest first."""
        query = f"SELECT key, number, content FROM steps WHERE content IS NOT NULL AND {condition} ORDER BY number DESC"
        return ((key, number, unpacked(content)) for key, number, content in self._run(query, values).fetchall())

    def newest_at(self, level: int, most: int) -> list[int]:
        return [
            key
            for (key,) in self._run("SELECT key FROM steps WHERE level = ? ORDER BY number DESC LIMIT ?", (level, most))
        ]

    def totals(self, last: int) -> dict[int, tuple[int, int]]:
        """For each level, how many steps up to a number have it, and their losses."""
        query = "SELECT level, count(*), sum(losses) FROM steps WHERE level >= 0 AND number <= ? GROUP BY level"
        return {level: (count, losses) for level, count, losses in self._run(query, (last,))}

    def wait_for(self, key: int, cues: Iterable[tuple[str, int, int]]) -> None:
        """A cue, with a finding's position and a weight, is something whose appearance may put that finding right."""
        rows = sorted((_hashed(cue), key, at, weight) for cue, at, weight in cues)
        self._run_many("INSERT OR IGNORE INTO awaited VALUES (?, ?, ?, ?)", rows)

    def awaiting(self, cues: Collection[str], most: int = -1) -> list[tuple[int, int]]:
        """The step and position of each finding that has enough of the cues, the likeliest and newest first."""
        query = """SELECT step, finding FROM awaited WHERE cue IN (SELECT value FROM json_each(?)) GROUP BY 1, 2
            HAVING sum(weight) >= ? ORDER BY sum(weight) DESC, step DESC LIMIT ?"""
        return self._run(query, (str(list(map(_hashed, cues))), ENOUGH, most)).fetchall() if cues else []

    def awaited_among(self, cues: Collection[str]) -> set[str]:
        by_hash = {_hashed(cue): cue for cue in cues}
        query = "SELECT value FROM json_each(?) WHERE EXISTS (SELECT 1 FROM awaited WHERE cue = value)"
        return {by_hash[each] for (each,) in self._run(query, (str(list(by_hash)),))}

    def is_waiting(self) -> bool:
        return bool(self._run("SELECT 1 FROM awaited LIMIT 1").fetchone())

    def tally(self, names: Iterable[str]) -> None:
        query = "INSERT INTO tallies VALUES (?, 1) ON CONFLICT(name) DO UPDATE SET count = count + 1"
        self._run_many(query, ((_hashed(name),) for name in names))

    def count(self, name: str) -> int:
        row = self._run("SELECT count FROM tallies WHERE name = ?", (_hashed(name),)).fetchone()
        return row[0] if row else 0

    def add_secrets(self, values: Iterable[str]) -> None:
        self._run_many(
            "INSERT OR IGNORE INTO secrets VALUES (?)", ((value.encode("utf-8", "replace"),) for value in values)
        )

    def secrets(self) -> frozenset[str]:
        return frozenset(value.decode() for (value,) in self._run("SELECT value FROM secrets"))

"""The examined changes of a history, and what later changes need to know of them."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any
from zlib import adler32, crc32

from contextguard.index.database import Index, packed, unpacked

MOST_PARAMETERS = 900


def _hashed(text: str) -> int:
    data = text.encode("utf-8", "replace")
    return crc32(data) << 15 | adler32(data) & 0x7FFF


class Steps:
    """A step is known by a key that stays while pruning renumbers the history. `level` is None with nothing open."""

    def __init__(self, index: Index) -> None:
        self._run, self._run_many = index.database.execute, index.database.executemany

    def clear(self) -> None:
        for table in ("steps", "awaited", "tallies", "secrets"):
            self._run(f"DELETE FROM {table}")

    def newest(self) -> tuple[int, str] | None:
        row: tuple[int, str] | None = self._run(
            "SELECT number, after FROM steps ORDER BY number DESC LIMIT 1"
        ).fetchone()
        return row

    def keep_only(self, numbers: Mapping[tuple[str, str], int]) -> set[int]:
        """Drop the steps that do not lie between these pairs of snapshots, and renumber the others."""
        rows = [
            (numbers.get((before, after)), key)
            for key, before, after in self._run("SELECT key, before, after FROM steps")
        ]
        self._run_many("UPDATE steps SET number = ? WHERE key = ?", rows)
        self._run("DELETE FROM awaited WHERE step IN (SELECT key FROM steps WHERE number IS NULL)")
        self._run("DELETE FROM steps WHERE number IS NULL")
        return {number for number, _ in rows if number}

    def add(self, number: int, before: str, after: str) -> int:
        return (
            self._run("INSERT INTO steps(number, before, after) VALUES (?, ?, ?)", (number, before, after)).lastrowid
            or 0
        )

    def put(self, key: int, content: Any, level: int | None, losses: int) -> None:
        self._run(
            "UPDATE steps SET content = ?, level = ?, losses = ? WHERE key = ?", (packed(content), level, losses, key)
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

    def wait_for(self, key: int, cues: Iterable[tuple[str, int]]) -> None:
        """Each cue is something whose appearance may mean that the finding at that position is put right."""
        self._run_many("INSERT OR IGNORE INTO awaited VALUES (?, ?, ?)", ((_hashed(cue), key, at) for cue, at in cues))

    def stop_waiting(self, key: int, positions: Iterable[int]) -> None:
        self._run_many("DELETE FROM awaited WHERE step = ? AND finding = ?", ((key, at) for at in positions))

    def awaiting(self, cues: Collection[str]) -> Counter[tuple[int, int]]:
        """How many of the cues each (step, position) waits for."""
        hashes, found = list(map(_hashed, cues)), Counter[tuple[int, int]]()
        for start in range(0, len(hashes), MOST_PARAMETERS):
            some = hashes[start : start + MOST_PARAMETERS]
            found.update(
                self._run(f"SELECT step, finding FROM awaited WHERE cue IN ({','.join('?' * len(some))})", some)
            )
        return found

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

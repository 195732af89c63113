"""Opening the index. It holds words of the memory, so it is as private as the store, and `redact` deletes it."""

import fcntl
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from contextguard import disk
from contextguard.errors import StoreBusy
from contextguard.store.codec import compress, decompress, from_json, to_json
from contextguard.store.store import Store

FILE = "index.sqlite"
# Goes up with any change to the tables, to terms or to verdicts.
ALGORITHM = 9
SCHEMA = f"""
PRAGMA auto_vacuum = FULL;
BEGIN;
CREATE TABLE notes(name TEXT PRIMARY KEY, content BLOB);
CREATE TABLE files(id INTEGER PRIMARY KEY, path BLOB, digest BLOB, lines INTEGER);
CREATE VIRTUAL TABLE passages USING fts5(
    terms, content='', detail=none, columnsize=0, tokenize="ascii tokenchars '.:-$%<>'"
);
CREATE TABLE steps(
    key INTEGER PRIMARY KEY, number INTEGER, before TEXT, after TEXT, size INTEGER, level INTEGER, losses INTEGER,
    content BLOB
);
CREATE INDEX steps_by_number ON steps(number);
CREATE INDEX steps_by_start ON steps(before);
CREATE INDEX steps_by_level ON steps(level, number, losses);
CREATE TABLE findings(step INTEGER, chunk INTEGER, content BLOB, UNIQUE (step, chunk));
CREATE TABLE awaited(
    cue INTEGER, step INTEGER, finding INTEGER, weight INTEGER, PRIMARY KEY (cue, step, finding)
) WITHOUT ROWID;
CREATE TABLE tallies(name INTEGER PRIMARY KEY, count INTEGER);
CREATE TABLE secrets(value BLOB PRIMARY KEY) WITHOUT ROWID;
PRAGMA user_version = {ALGORITHM};
COMMIT;
"""
# A caller that runs out of time, as a hook may, leaves its progress for the next one.
SAVE_EVERY_SECONDS = 1
PATIENCE_SECONDS = 2


class Index:
    """With no store, or where the file cannot be made, as in a store that is read-only, the index lives in memory."""

    def __init__(self, store: Store | None, *, afresh: bool = False) -> None:
        self._folder, self._saved_at = store.cache.folder if store else "", 0.0
        database = None
        with suppress(OSError, StoreBusy, sqlite3.Error):
            database = store and ((None if afresh else self._existing()) or self._create(store, afresh=afresh))
        if not database:
            database, self._folder = sqlite3.connect(":memory:", isolation_level=None), ""
            database.executescript(SCHEMA)
        self.database = database

    def _connect(self) -> sqlite3.Connection:
        database = sqlite3.connect(f"{self._folder}/{FILE}", timeout=60, isolation_level=None)
        database.execute("PRAGMA synchronous = NORMAL")
        return database

    def _existing(self) -> sqlite3.Connection | None:
        with suppress(sqlite3.DatabaseError):
            if os.access(f"{self._folder}/{FILE}", os.R_OK | os.W_OK):
                database = self._connect()
                return database if database.execute("PRAGMA user_version").fetchone() == (ALGORITHM,) else None
        return None

    def _create(self, store: Store, *, afresh: bool) -> sqlite3.Connection:
        """Under the store's lock, so that no index appears in the middle of a redaction."""
        with store.lock.hold(PATIENCE_SECONDS):
            # Another process may have made it while we waited, and be writing to it now.
            if not afresh and (database := self._existing()):
                return database
            disk.make_folder(self._folder, 0o700)
            disk.remove(f"{self._folder}/{FILE}-journal")
            os.replace(disk.stage(f"{self._folder}/{FILE}", b"", sync=False), f"{self._folder}/{FILE}")
            database = self._connect()
            database.executescript(SCHEMA)
            return database

    @contextmanager
    def writing(self) -> Iterator[None]:
        """One writer at a time, also across checkpoints."""
        lock = os.open(self._folder, os.O_RDONLY) if self._folder else None
        try:
            if lock is not None:
                fcntl.flock(lock, fcntl.LOCK_EX)
            self._saved_at = time.monotonic()
            with self.database:
                self.database.execute("BEGIN")
                yield
        finally:
            if lock is not None:
                os.close(lock)

    def checkpoint(self) -> None:
        if time.monotonic() > self._saved_at + SAVE_EVERY_SECONDS:
            self.database.execute("COMMIT")
            self.database.execute("BEGIN")
            self._saved_at = time.monotonic()

    def note(self, name: str) -> Any:
        row = self.database.execute("SELECT content FROM notes WHERE name = ?", (name,)).fetchone()
        return row and unpacked(row[0])

    def set_note(self, name: str, content: Any) -> None:
        self.database.execute("REPLACE INTO notes VALUES (?, ?)", (name, packed(content)))

    def drop_notes(self, prefix: str) -> None:
        self.database.execute("DELETE FROM notes WHERE name GLOB ?", (prefix + "*",))


def packed(content: Any) -> bytes:
    return compress(to_json(content))


def unpacked(data: bytes) -> Any:
    try:
        return from_json(decompress(data))
    except ValueError as error:
        raise sqlite3.DatabaseError("a row of the index is damaged") from error

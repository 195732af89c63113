"""DreamGuard's `MemoryEngine`, as a thin face on a workspace."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Mapping, Sequence
from typing import Any, Self

from contextguard import disk
from contextguard.compat.compressors import Compressor
from contextguard.compat.episodes import Episodes, content_of, is_telling, statements_in, with_turn
from contextguard.discovery import workspace_root
from contextguard.dream.logs import DailyLog
from contextguard.errors import BadInput, disk_errors
from contextguard.facts.credentials import secrets_by_place
from contextguard.workspace import Workspace


class MemoryEngine:
    """Episodes are log entries and digests are dreams, in the workspace at `db_path`, or in a temporary one.

    With no compressor, the built-in consolidator dreams. The baselines `destructive=True` (rewrite in place and
    delete the logs) and `guard=False` (keep the logs, but check nothing) only run on a temporary workspace.
    """

    def __init__(
        self,
        compressor: Compressor | None = None,
        destructive: bool = False,
        db_path: str | os.PathLike[str] = ":memory:",
        *,
        guard: bool = True,
        host: str | None = None,
    ) -> None:
        self.compressor, self.destructive = compressor, destructive
        self._is_guarded = guard and not destructive
        self._dreams: list[str] = []
        is_temporary = db_path == ":memory:"
        if not is_temporary and not self._is_guarded:
            raise BadInput("An unguarded engine can lose facts, so it only runs on a temporary workspace.")
        if not is_temporary and os.path.isfile(db_path):
            raise BadInput(f"{db_path} is a file. ctxguard keeps memory in a folder of markdown files.")
        self.path = workspace_root(tempfile.mkdtemp(prefix="ctxguard-") if is_temporary else os.fspath(db_path))
        self._cleanup = weakref.finalize(self, shutil.rmtree, self.path, True) if is_temporary else None
        with disk_errors("create the workspace"):
            disk.make_folder(self.path)
        self._workspace = Workspace(self.path, host=host, mirror=not is_temporary)

    def close(self) -> None:
        """Delete the workspace, if it is a temporary one."""
        if self._cleanup:
            self._cleanup()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def record(self, turn: int | None, content: str) -> int:
        """Log an episode and return its id. With no turn, it counts as its id."""
        path = self._workspace.record(content if turn is None else with_turn(content, turn))
        return max(each.id for each in Episodes(self._workspace).all if each.path == path)

    def _consolidate(self, memory: str, logs: Sequence[DailyLog]) -> str:
        assert self.compressor
        entries = (entry.block for log in logs for entry in log.entries)
        lines = [content_of(block) for block in entries if not (block.parent and block.parent.kind == "bullet")]
        # A compressor gets lines without the heading or column that gives a credential away.
        secrets = secrets_by_place(*(log.content for log in logs))
        lines = [line for line in lines if not any(secret in line for secret in secrets)]
        if self.destructive:
            return self.compressor.compress([*statements_in(memory), *lines]) + "\n"
        digest = self.compressor.compress(lines).strip()
        if not memory.strip() and not digest:
            memory = "# Memory\n"
        return f"{memory.rstrip()}\n\n{digest}\n".lstrip() if digest else memory

    def dream(self) -> str | None:
        """The digest that went into memory, after the guard's repairs. None if no episode was waiting."""
        if not (episodes := Episodes(self._workspace)).all:
            return None
        # With no compressor, what an agent has logged by itself is left to the built-in consolidator.
        chosen = {each.block.text for each in episodes.all if self.compressor or each.is_recorded}
        result = self._workspace.dream(
            self._consolidate if self.compressor else None,
            guarded=self._is_guarded,
            must_keep=lambda entry: entry.text in chosen and is_telling(entry),
        )
        result.raise_if_refused()
        if self.destructive:
            shutil.rmtree(os.path.join(self.path, "memory"))  # The logs, and the history with them.
            self._workspace = Workspace(self.path, mirror=False)
        elif result.applied and result.changed:
            self._dreams.append(result.applied.before)
        known = set(statements_in(episodes.memory))
        return (
            "\n".join(line for line in statements_in(result.new_memory) if line not in known)
            if result.processed
            else None
        )

    def rollback(self) -> int:
        """Undo this engine's dreams, so that their episodes are in the context again. Returns how many."""
        standing = Episodes(self._workspace).state.dreams
        active = [each for each in self._dreams if each in standing]
        for before in reversed(active):
            self._workspace.undo_dream(dream=before)
        self._dreams.clear()
        return len(active)

    def context(self) -> str:
        """What memory says, then the episodes that no dream covers, a line each."""
        return Episodes(self._workspace).context()

    def snapshot(self) -> dict[str, Any]:
        """`episodes`, `facts`, `provenance` and `context_chars`."""
        episodes = Episodes(self._workspace)
        document = episodes.as_document()
        if self.destructive and (digest := episodes.memory.strip()):
            document["facts"] = [{"id": 1, "fact": digest, "active": 1}]
        return document

    def evaluate(self, truth: Mapping[Any, Any]) -> float:
        return recall(self.context(), truth)


def recall(context: str, truth: Mapping[Any, Any]) -> float:
    """The share of `key=value` pairs that are in a context."""
    return sum(f"{key}={value}" in context for key, value in truth.items()) / len(truth) if truth else 1.0

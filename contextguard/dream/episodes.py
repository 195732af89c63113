"""A workspace in DreamGuard's terms: log entries are episodes, and dreams are digests."""

import re
from typing import Any, NamedTuple

from contextguard.dream.logs import split_entries
from contextguard.dream.state import ARCHIVE, DreamState, by_date, logs_in, state_of
from contextguard.facts.markdown import BULLET, Block, Outline
from contextguard.facts.text import decode, split_lines
from contextguard.history.records import Snapshot
from contextguard.history.repository import Present
from contextguard.history.table import changes_between

TURN = re.compile(r"<!-- ctxguard turn=(-?\d+) -->")


class Episode(NamedTuple):
    id: int
    turn: int
    content: str
    path: str
    block: Block


def turn_marker(turn: int) -> str:
    return f" <!-- ctxguard turn={turn:d} -->"


def content_of(block: Block) -> str:
    """An entry with the lines under it, as `record` was given it."""
    return "\n".join([block.text, *map(content_of, block.children)])


class Episodes:
    def __init__(self, present: Present) -> None:
        self._present = present
        self._outlines = {
            path: Outline(decode(present.read(path)) or "") for path in sorted(logs_in(present.table), key=by_date)
        }
        self.all: list[Episode] = []
        for path, outline in self._outlines.items():
            for block in split_entries(outline, "")[0]:
                if not (block.parent and block.parent.kind == "bullet"):
                    number, marked = len(self.all) + 1, TURN.search(outline.lines[block.start])
                    self.all.append(
                        Episode(number, int(marked[1]) if marked else number, content_of(block), path, block)
                    )

    def uncovered(self, state: DreamState, paths: set[str] | None = None) -> list[Episode]:
        outlines = ((path, outline) for path, outline in self._outlines.items() if paths is None or path in paths)
        new = {block for path, each in outlines for block in split_entries(each, state.logs.get(path, ("", ""))[1])[1]}
        return sorted((each for each in self.all if each.block in new), key=lambda each: (each.turn, each.id))

    def as_document(self, context: str) -> dict[str, Any]:
        timeline = self._present.timeline
        active = state_of(timeline, timeline.head).dreams
        snapshots = {snapshot.id: snapshot for snapshot in timeline.oldest_first()}
        facts: list[dict[str, Any]] = []
        provenance = []
        for after in snapshots.values():
            if after.reason == "dream" and after.changed.paths and (before := snapshots.get(after.undo or "")):
                facts.append(
                    {"id": len(facts) + 1, "fact": self._digest(before, after), "active": int(before.id in active)}
                )
                earlier, later = state_of(timeline, before), state_of(timeline, after)
                paths = {path for path, mark in later.logs.items() if earlier.logs.get(path) != mark}
                covered = set(self.uncovered(earlier, paths)) - set(self.uncovered(later, paths))
                provenance += [{"memory_id": len(facts), "episode_id": each} for each in sorted(e.id for e in covered)]
        episodes = [{"id": each.id, "turn": each.turn, "content": each.content} for each in self.all]
        return {"episodes": episodes, "facts": facts, "provenance": provenance, "context_chars": len(context)}

    def _digest(self, before: Snapshot, after: Snapshot) -> str:
        present = self._present
        old, new = present.timeline.table(before), present.timeline.table(after)
        return "\n".join(
            added_text(present.read(path, old[path].digest) if path in old else b"", present.read(path, entry.digest))
            for path, entry in changes_between(old, new).items()
            if entry and not path.startswith(ARCHIVE)
        )


def added_text(old: bytes, new: bytes) -> str:
    """The statements that a dream added to a file, without markup."""
    known = set(split_lines(decode(old) or ""))
    lines = (line for line in split_lines(decode(new) or "") if line.strip() and line not in known and line[0] != "#")
    return "\n".join(bullet[2] if (bullet := BULLET.match(line)) else line for line in lines)

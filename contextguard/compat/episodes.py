"""A workspace in DreamGuard's terms: log entries are episodes, and dreams are digests."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from contextguard.dream.logs import ARCHIVE, by_date, logs_in, main_text, read_log
from contextguard.dream.section import bare, section_of, with_section
from contextguard.dream.state import DreamState, state_of
from contextguard.facts.details import details_of, force_of
from contextguard.facts.fact import Fact
from contextguard.facts.markdown import Block, Outline
from contextguard.facts.text import read_text
from contextguard.history.records import Snapshot
from contextguard.history.table import changes_between
from contextguard.workspace import Workspace, repository_behind

TURN = re.compile(r"<!-- ctxguard turn=(-?\d+) -->")


class Episode(NamedTuple):
    id: int
    turn: int
    content: str
    path: str
    block: Block
    # Whether an engine wrote it, with a turn.
    is_recorded: bool


def with_turn(content: str, turn: int) -> str:
    """It brings its own bullet, or a lone `-` before the comment would be taken for one."""
    first, newline, rest = content.strip().removeprefix("- ").partition("\n")
    return f"- {first.rstrip()} <!-- ctxguard turn={turn:d} -->{newline}{rest}" if first else ""


def content_of(block: Block) -> str:
    """An entry with the lines under it, as `record` was given it."""
    return "\n".join([block.text, *map(content_of, block.children)])


def is_telling(entry: Fact) -> bool:
    """Whether an episode has a value, a name or a rule. Only small talk may drop out of a digest."""
    return bool("=" in entry.text or details_of(entry.text) or force_of(entry.text) in ("rule", "decision"))


def statements_in(memory: str) -> list[str]:
    section = section_of(memory)
    text = with_section(memory, section._replace(body=tuple(map(bare, section.body)), logs=(), has_pointer=False))
    return [block.text for block in Outline(text).blocks if block.text and block.kind not in ("heading", "divider")]


class Episodes:
    def __init__(self, workspace: Workspace) -> None:
        repository = repository_behind(workspace)
        self._present = present = repository.present()
        self.memory, self.state = main_text(repository, present), state_of(present.timeline, present.timeline.head)
        self._logs = sorted(logs_in(present.table), key=by_date)
        self.all: list[Episode] = []
        for log in (read_log(path, present.read(path)) for path in self._logs):
            for block in (entry.block for entry in log.entries):
                if not (block.parent and block.parent.kind == "bullet"):
                    number, marked = len(self.all) + 1, TURN.search(log.outline.lines[block.start])
                    turn = int(marked[1]) if marked else number
                    self.all.append(Episode(number, turn, content_of(block), log.path, block, bool(marked)))

    def _uncovered(self, state: DreamState, paths: Iterable[str]) -> list[Episode]:
        logs = (read_log(path, self._present.read(path), seen=state.seen_in(path)) for path in paths)
        new = {(entry.path, entry.block.start) for log in logs for entry in log.entries}
        waiting = (each for each in self.all if (each.path, each.block.start) in new)
        return sorted(waiting, key=lambda each: (each.turn, each.id))

    def context(self) -> str:
        waiting = self._uncovered(self.state, self._logs)
        return "\n".join([*statements_in(self.memory), *(each.content for each in waiting)])

    def as_document(self) -> dict[str, Any]:
        timeline = self._present.timeline
        snapshots = {snapshot.id: snapshot for snapshot in timeline.oldest_first()}
        facts: list[dict[str, Any]] = []
        provenance = []
        for after in snapshots.values():
            if after.reason == "dream" and after.changed.paths and (before := snapshots.get(after.undo or "")):
                is_active = before.id in self.state.dreams
                facts.append({"id": len(facts) + 1, "fact": self._digest(before, after), "active": int(is_active)})
                earlier, later = state_of(timeline, before), state_of(timeline, after)
                paths = [path for path in self._logs if earlier.logs.get(path) != later.logs.get(path)]
                covered = set(self._uncovered(earlier, paths)) - set(self._uncovered(later, paths))
                provenance += [{"memory_id": len(facts), "episode_id": each} for each in sorted(e.id for e in covered)]
        episodes = [{"id": each.id, "turn": each.turn, "content": each.content} for each in self.all]
        return {"episodes": episodes, "facts": facts, "provenance": provenance, "context_chars": len(self.context())}

    def _digest(self, before: Snapshot, after: Snapshot) -> str:
        present, lines = self._present, list[str]()
        old, new = present.timeline.table(before), present.timeline.table(after)
        for path, entry in changes_between(old, new).items():
            if entry and not path.startswith(ARCHIVE):
                known = set(statements_in(read_text(present.read(path, old[path].digest)) if path in old else ""))
                lines += [
                    line for line in statements_in(read_text(present.read(path, entry.digest))) if line not in known
                ]
        return "\n".join(lines)

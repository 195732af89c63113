"""Daily logs: which files they are, the entries that no dream has seen, and adding to today's."""

import os
import re
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, count

from contextguard import disk
from contextguard.dream.edits import excerpt
from contextguard.dream.state import DreamState, entry_hash, state_of
from contextguard.errors import BadInput, IntegrationError, disk_errors
from contextguard.facts.fact import Fact
from contextguard.facts.markdown import Block, Outline
from contextguard.facts.text import decode, newline_of, read_text
from contextguard.history.repository import Present, Repository
from contextguard.history.swap import append_to
from contextguard.history.table import Table
from contextguard.tracking import is_generated, log_date

ARCHIVE = "memory/archive/"
ENTRY_KINDS = ("bullet", "prose", "row", "code")
# A log that holds only headings is smaller than this, so no larger one is opened to find out.
LARGEST_EMPTY_LOG = 256
SESSION_HEADER = r"(?im)^(?:# Session: \d|\W*Session (?:Key|ID)\W*:)"
SPEAKER = r"(?i)(?:\[[^\]]*\] ?)?[*_]*(?:(user|human)|assistant)[*_]*:"


@dataclass(frozen=True)
class DailyLog:
    """`content` is the part of the log that has not been dreamed, with the headings above it."""

    filename: str
    date: str
    content: str
    path: str = ""
    entries: tuple[Fact, ...] = field(default=(), repr=False, compare=False)
    # What the dream state says of this log once it is dreamed.
    mark: tuple[str, str] = field(default=("", ""), repr=False, compare=False)
    # The whole log, which the entries' line numbers refer to.
    outline: Outline = field(default_factory=lambda: Outline(""), repr=False, compare=False)


def is_log(path: str) -> bool:
    return bool(log_date(path)) and not is_generated(path) and not path.lower().startswith(ARCHIVE)


def by_date(path: str) -> tuple[str, str]:
    return log_date(path) or "", path.removesuffix(".md")


def logs_in(table: Table) -> Table:
    return {path: entry for path, entry in table.items() if is_log(path)}


def changed_logs(state: DreamState, logs: Table) -> list[str]:
    """Oldest first. Logs are known by content, so one that was only moved has not changed."""
    moved = {digest for path, (digest, _) in state.logs.items() if path not in logs}
    changed = (path for path, entry in logs.items() if state.logs.get(path, ("",))[0] != entry.digest)
    return sorted((path for path in changed if logs[path].digest not in moved), key=by_date)


def pending_logs(present: Present, state: DreamState) -> list[str]:
    return [path for path in changed_logs(state, logs_in(present.table)) if not is_blank(present, path)]


def is_blank(present: Present, path: str) -> bool:
    """Whether a log has nothing but its heading so far."""
    is_small = path in present.table and present.table[path].size <= LARGEST_EMPTY_LOG
    return is_small and not read_log(path, present.read(path)).entries


def text_of_log(data: bytes) -> str:
    """In any encoding and with any line ends. A stray byte costs no more than itself."""
    return re.sub("[\0\ud800-\udfff]", "\ufffd", re.sub(r"\r+\n?", "\n", read_text(data)))


def read_log(path: str, data: bytes, digest: str = "", seen: str = "") -> DailyLog:
    """`seen` holds the hashes of the entries that have been dreamed."""
    outline = Outline(text := text_of_log(data))
    entries = [block for block in outline.blocks if block.kind in ENTRY_KINDS and block.text]
    said, left, new = set(_transcribed(text, outline)), Counter(re.findall(".{8}", seen)), []
    for block in (block for block in entries if block not in said):
        left[known := entry_hash(block.text)] -= 1
        if left[known] < 0:
            new.append(block)
    content = text if new and len(new) == len(entries) else excerpt(outline, new)
    name, mark = path.rpartition("/")[2], (digest, seen + "".join(entry_hash(block.text) for block in new))
    facts = tuple(Fact(path, block, block.text) for block in new)
    return DailyLog(name, log_date(path) or name.removesuffix(".md"), content, path, facts, mark, outline)


def _transcribed(text: str, outline: Outline) -> Iterator[Block]:
    """What was said in a chat. Anyone can have said it, and to anyone, so it is no entry."""
    turns = {block: turn for block in outline.blocks if (turn := re.match(SPEAKER, block.text))}
    if turns and re.search(SESSION_HEADER, text[:500]):
        yield from outline.blocks
    elif len({bool(turn[1]) for turn in turns.values()}) == 2:
        # An answer has headings of its own, so between the first turn and the last they end nothing.
        last, is_inside = max(block.start for block in turns), False
        for block in outline.blocks:
            is_over = block.kind == "heading" and block.start > last
            is_inside = (is_inside and not is_over) or (block in turns and block.kind == "prose")
            if is_inside or block in turns:
                yield block


def main_text(repository: Repository, present: Present, path: str | None = None) -> str:
    path = path or repository.host.main_file(present.table)
    if path in present.scan.unreadable:
        raise BadInput(f"{path} is unreadable ({present.scan.unreadable[path]}). Nothing was changed.")
    return writable_text(path, present.get(path))


def writable_text(path: str, data: bytes | None) -> str:
    if (text := decode(data or b"")) is None:
        raise BadInput(f"{path} is not UTF-8 text. Nothing was changed.", hint="Save it as UTF-8.")
    return text


def trusted(repository: Repository, paths: Sequence[str]) -> list[str]:
    """Without the logs that the host has marked: copying from one would get its text past the mark."""
    marked = repository.host.distrusted(repository.root) if paths else {}
    for path in (path for path in paths if path in marked):
        repository.notify(f"Left out {path}, which the host does not trust: {marked[path]}")
    return [path for path in paths if path not in marked]


def context(repository: Repository) -> str:
    """The main memory file, then the log entries that have not been dreamed."""
    present = repository.present()
    state = state_of(present.timeline, present.timeline.head)
    paths = trusted(repository, changed_logs(state, logs_in(present.table)))
    logs = (read_log(path, present.read(path), seen=state.seen_in(path)) for path in paths)
    parts = [main_text(repository, present), *(log.content for log in logs)]
    return "\n".join(part if part.endswith("\n") else part + "\n" for part in parts if part.strip())


def _log_to_write(repository: Repository, day: str) -> str:
    """The day's log, or one beside it if the host would distrust that log for our entry, or does already."""
    host, usual = repository.host, f"memory/{day}.md"
    try:
        taken = {*host.sealed(repository.root), *host.distrusted(repository.root)}
    except IntegrationError:
        taken = {usual}
    beside = (f"memory/{day}-recorded{f'-{number}' if number > 1 else ''}.md" for number in count(1))
    return next(path for path in chain([usual], beside) if path not in taken)


def record(repository: Repository, text: str) -> str:
    """Append one entry to today's log, and return the log's path."""
    repository.require_folder()
    lines = [line.rstrip() for line in text.strip().splitlines() if line.strip()]
    if not lines or re.search("[\0\ud800-\udfff]", text):
        raise BadInput("An entry must be some UTF-8 text. Nothing was recorded.")
    today = time.strftime("%Y-%m-%d")
    path = _log_to_write(repository, today)
    target = os.path.join(repository.root, path)
    with disk_errors(f"append to {path}", "Nothing was recorded."):
        disk.make_folder(os.path.dirname(target))
        old = writable_text(path, disk.read_bytes(target) if os.path.exists(target) else None)
        start = f"# {today}\n\n" if not old else "" if old.endswith("\n") else "\n"
        entry = start + "- " + "\n  ".join([lines[0].removeprefix("- "), *lines[1:]]) + "\n"
        append_to(target, entry.replace("\n", newline_of(old)).encode())
    return path

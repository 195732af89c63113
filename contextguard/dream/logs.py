"""Daily logs: adding to today's, and reading the entries that no dream has seen."""

import os
import re
import time
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from contextguard import disk
from contextguard.dream.lead_ins import outline_of_log
from contextguard.dream.state import logs_in, pending_logs, state_of
from contextguard.errors import BadInput, disk_errors
from contextguard.facts.markdown import Block, Outline
from contextguard.facts.text import decode, newline_of
from contextguard.history.repository import Present, Repository
from contextguard.history.swap import append_to
from contextguard.tracking import log_date

ENTRY_KINDS = ("bullet", "prose", "row", "code")


@dataclass(frozen=True)
class DailyLog:
    """`content` is the part of the log that has not been dreamed, with the headings above it."""

    filename: str
    date: str
    content: str
    path: str = ""
    entries: tuple[Block, ...] = field(default=(), repr=False, compare=False)
    # What the dream state says of this log once it is dreamed.
    mark: tuple[str, str] = field(default=("", ""), repr=False, compare=False)
    # The whole log, which the entries' line numbers refer to.
    lines: Sequence[str] = field(default=(), repr=False, compare=False)


def entry_hash(block: Block) -> str:
    return f"{zlib.crc32(block.text.encode()):08x}"


def split_entries(outline: Outline, seen: str) -> tuple[list[Block], list[Block]]:
    """A log's entries, and those of them that are new."""
    entries = [block for block in outline.blocks if block.kind in ENTRY_KINDS and block.text]
    left = Counter(re.findall(".{8}", seen))
    new = []
    for block in entries:
        left[known := entry_hash(block)] -= 1
        if left[known] < 0:
            new.append(block)
    return entries, new


def readable_text(data: bytes) -> str:
    """With every line that is not UTF-8 left blank, so that one bad byte does not cost a whole day."""
    return decode(data) or "\n".join(decode(line) or "" for line in data.split(b"\n"))


def read_log(path: str, text: str, digest: str, seen: str) -> DailyLog:
    outline = outline_of_log(text)
    entries, new = split_entries(outline, seen)
    content = text if len(new) == len(entries) else "".join(f"{outline.lines[at]}\n" for at in lines_with_context(new))
    name = path.rpartition("/")[2]
    mark = (digest, seen + "".join(map(entry_hash, new)))
    date = log_date(name) or name.removesuffix(".md")
    return DailyLog(name, date, content if new else "", path, tuple(new), mark, outline.lines)


def lines_with_context(blocks: Iterable[Block]) -> list[int]:
    """The lines of some blocks, and of all that they stand under."""
    numbers: set[int] = set()
    for block in blocks:
        for part in (*block.ancestors(), block):
            numbers.update(range(part.start, part.end), [part.closer] if part.closer else [])
    return sorted(numbers)


def main_text(repository: Repository, present: Present, path: str | None = None) -> str:
    path = path or repository.host.main_file(present.table)
    if path in present.scan.unreadable:
        raise BadInput(f"{path} is unreadable ({present.scan.unreadable[path]}). Nothing was changed.")
    if (text := decode(present.get(path) or b"")) is None:
        raise BadInput(f"{path} is not UTF-8 text. Nothing was changed.", hint="Save it as UTF-8.")
    return text


def context(repository: Repository) -> str:
    """The main memory file, then the log entries that have not been dreamed."""
    present = repository.present()
    state = state_of(present.timeline, present.timeline.head)
    logs = [
        read_log(path, readable_text(present.read(path)), "", state.logs.get(path, ("", ""))[1])
        for path in pending_logs(state, logs_in(present.table))
    ]
    parts = [main_text(repository, present), *(log.content for log in logs)]
    return "\n".join(part if part.endswith("\n") else part + "\n" for part in parts if part.strip())


def record(repository: Repository, text: str, marker: str = "") -> str:
    """Append one entry to today's log, and return the log's path."""
    repository.require_folder()
    lines = [line.rstrip() for line in text.strip().splitlines() if line.strip()]
    if not lines or "\0" in text or re.search("[\ud800-\udfff]", text):
        raise BadInput("An entry must be some UTF-8 text. Nothing was recorded.")
    today = time.strftime("%Y-%m-%d")
    path = f"memory/{today}.md"
    target = os.path.join(repository.root, path)
    with disk_errors(f"append to {path}"):
        disk.make_folder(os.path.dirname(target))
        old = decode(disk.read_bytes(target)) if os.path.exists(target) else ""
        if old is None:
            raise BadInput(f"{path} is not UTF-8 text. Nothing was recorded.", hint="Save it as UTF-8.")
        start = f"# {today}\n\n" if not old else "" if old.endswith("\n") else "\n"
        entry = start + "- " + "\n  ".join([lines[0].removeprefix("- ") + marker, *lines[1:]]) + "\n"
        append_to(target, entry.replace("\n", newline_of(old)).encode())
    return path

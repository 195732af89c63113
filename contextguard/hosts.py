"""The agent programs: which files each loads, and how much of them."""

import os
from collections.abc import Collection, Mapping
from typing import Literal, NamedTuple

from contextguard.errors import BadInput
from contextguard.tracking import INSTRUCTION_FILES, TOP_LEVEL_FILES


class Limit(NamedTuple):
    """How much of a file a host loads. With `cut="nothing"` it loads all, but refuses to add more."""

    chars: int
    cut: Literal["middle", "tail", "nothing"]
    lines: int | None = None
    head_share: float = 0.75
    tail_share: float = 0.25


class Host(NamedTuple):
    name: str
    # Where the main memory file may be, the usual place first.
    main_files: tuple[str, ...]
    # By lower-case file name, in the order in which the host spends `total_chars`.
    limits: Mapping[str, Limit]
    loaded: frozenset[str]
    total_chars: int | None = None
    include: tuple[str, ...] = ()
    entry_separator: str | None = None

    def main_file(self, paths: Collection[str]) -> str:
        for candidate in self.main_files:
            if candidate in paths:
                return candidate
            if other_case := [path for path in paths if path.lower() == candidate.lower()]:
                return other_case[0]
        return self.main_files[0]

    def loads(self, path: str) -> bool:
        """Whether the file goes into the prompt, unlike a log that the agent has to search."""
        folder, _, name = path.lower().rpartition("/")
        is_main = any(path.lower() == main.lower() for main in self.main_files)
        return is_main or (name in self.loaded and folder in ("", "memories"))

    def limits_of(self, texts: Mapping[str, str]) -> dict[str, Limit]:
        """The limit on each of the loaded files given, once earlier files have taken their share of the total."""
        limits, left = {}, self.total_chars
        for name, limit in self.limits.items():
            for path in (path for path in texts if path.lower().rpartition("/")[2] == name):
                limits[path] = limit if left is None else limit._replace(chars=min(limit.chars, left))
                if left is not None:
                    left -= min(length_of(texts[path]), limits[path].chars)
        return limits


OPENCLAW_FILE = Limit(20_000, "middle")
# OpenClaw's own dreaming keeps MEMORY.md within this many characters.
OPENCLAW_DREAMING_CHARS = 10_000
# OpenClaw's note about a cut takes room from the budget; a file with less room than the minimum is skipped.
OPENCLAW_MARKER_CHARS, OPENCLAW_MINIMUM_CHARS = 110, 64

GENERIC = Host("generic", ("MEMORY.md", "memory/MEMORY.md"), {}, TOP_LEVEL_FILES - {"dreams.md"})
HOSTS = {
    host.name: host
    for host in (
        Host(
            "openclaw",
            ("MEMORY.md",),
            {
                "agents.md": OPENCLAW_FILE._replace(head_share=0.45, tail_share=0.15),
                "soul.md": OPENCLAW_FILE,
                "identity.md": OPENCLAW_FILE,
                "user.md": Limit(4_000, "middle"),
                "memory.md": OPENCLAW_FILE,
            },
            frozenset({"agents.md", "soul.md", "identity.md", "user.md"}),
            total_chars=60_000,
        ),
        Host(
            "claude-code",
            ("memory/MEMORY.md", "MEMORY.md"),
            {"memory.md": Limit(25_000, "tail", lines=200)},
            INSTRUCTION_FILES - {"soul.md", "gemini.md"},
        ),
        Host(
            "hermes",
            ("memories/MEMORY.md", "MEMORY.md"),
            {"memory.md": Limit(2_200, "nothing"), "user.md": Limit(1_375, "nothing")},
            frozenset({"soul.md", "user.md"}),
            include=("memories/*.md",),
            entry_separator="§",
        ),
        Host("nanobot", ("memory/MEMORY.md",), {}, frozenset({"agents.md", "soul.md", "user.md"})),
    )
}


def host_named(name: str) -> Host:
    if name not in HOSTS:
        raise BadInput(f"There is no host named {name!r}.", hint=f"Choose one of {', '.join(HOSTS)}.")
    return HOSTS[name]


def infer_host(root: str) -> Host:
    def has(*paths: str) -> bool:
        return any(os.path.exists(os.path.join(root, path)) for path in paths)

    parts = root.split("/")
    if has("memories/MEMORY.md", "memories/USER.md") or parts[-1] == ".hermes":
        return HOSTS["hermes"]
    if ".nanobot" in parts or has("memory/history.jsonl", "memory/.dream_cursor"):
        return HOSTS["nanobot"]
    if parts[-3:-1] == [".claude", "projects"]:
        return HOSTS["claude-code"]
    if has("memory/MEMORY.md") and not has("MEMORY.md"):
        return HOSTS["nanobot" if has("SOUL.md") else "claude-code"]
    if any(part.startswith(".openclaw") for part in parts) or has(".openclaw", "SOUL.md", "IDENTITY.md"):
        return HOSTS["openclaw"]
    return GENERIC


def length_of(text: str) -> int:
    """Characters as the hosts count them: UTF-16 code units, without trailing white space."""
    return len(text.rstrip().encode("utf-16-le", "surrogatepass")) // 2


def hidden_lines(text: str, limit: Limit) -> range:
    """The lines (1-based) that the host leaves out, wholly or in part."""
    text = text.rstrip()
    total = text.count("\n") + 1
    size = length_of(text)
    if limit.cut == "nothing" or (size <= limit.chars and total <= (limit.lines or total)):
        return range(0)

    def line_at(offset: int) -> int:
        return text.encode("utf-16-le")[: offset * 2].decode("utf-16-le", "ignore").count("\n") + 1

    if limit.cut == "tail":
        by_size = line_at(limit.chars + 1) if size > limit.chars else total
        return range(min(by_size, (limit.lines or total) + 1), total + 1)
    room = max(limit.chars - OPENCLAW_MARKER_CHARS, 0) if limit.chars >= OPENCLAW_MINIMUM_CHARS else 0
    return range(line_at(int(room * limit.head_share)), line_at(size - int(room * limit.tail_share) - 1) + 1)

"""How much of a file a host loads."""

from typing import Literal, NamedTuple


class Limit(NamedTuple):
    """With `cut="nothing"` the host loads all, but refuses to add more. `source` says where the number comes from."""

    chars: int
    cut: Literal["middle", "tail", "nothing"]
    lines: int | None = None
    source: str = ""
    unit: Literal["characters", "bytes"] = "characters"
    # A cut in the middle keeps these shares of the room that the host's note about the cut leaves.
    head_share: float = 0.75
    tail_share: float = 0.25
    marker_chars: int = 0
    # With less room than this, the file is skipped.
    minimum_chars: int = 0

    def size_of(self, text: str) -> int:
        """In the unit of `chars`."""
        return len(text.rstrip().encode(errors="replace")) if self.unit == "bytes" else length_of(text)


def length_of(text: str) -> int:
    """Characters as the hosts count them: UTF-16 code units, without trailing white space."""
    return len(text.rstrip().encode("utf-16-le", "surrogatepass")) // 2


def hidden_lines(text: str, limit: Limit) -> range:
    """The lines (1-based) that the host leaves out, wholly or in part."""
    text = text.rstrip()
    total, size = text.count("\n") + 1, limit.size_of(text)
    if limit.cut == "nothing" or (size <= limit.chars and total <= (limit.lines or total)):
        return range(0)
    encoding, width = ("utf-8", 1) if limit.unit == "bytes" else ("utf-16-le", 2)

    def line_at(offset: int) -> int:
        return text.encode(encoding, "replace")[: offset * width].decode(encoding, "ignore").count("\n") + 1

    if limit.cut == "tail":
        by_size = line_at(limit.chars + 1) if size > limit.chars else total
        return range(min(by_size, (limit.lines or total) + 1), total + 1)
    room = max(limit.chars - limit.marker_chars, 0) if limit.chars >= limit.minimum_chars else 0
    return range(line_at(int(room * limit.head_share)), line_at(size - int(room * limit.tail_share) - 1) + 1)

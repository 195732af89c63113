"""Writing to the terminal. Text always passes through `safe`, so memory is never read as markup or escape codes."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TextIO

# Text, or text with a style.
Span = str | tuple[str, str]

STYLES = {
    "bold": "1",
    "dim": "2",
    "red": "31",
    "green": "32",
    "yellow": "33",
    "blue": "34",
    "magenta": "35",
    "cyan": "36",
    "reverse": "7",
}
# Control characters, and the marks that reverse the direction of text.
UNSAFE = {code: f"\\x{code:02x}" for code in (*range(9), *range(11, 32), *range(127, 160))}
UNSAFE |= {code: f"\\u{code:04x}" for code in (*range(0x202A, 0x202F), *range(0x2066, 0x206A))}
PROGRESS_AFTER_SECONDS = 0.4


def prepare_streams() -> None:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")


def is_terminal(stream: TextIO | None = None) -> bool:
    return (stream or sys.stdout).isatty()


def has_colour(stream: TextIO | None = None) -> bool:
    return is_terminal(stream) and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def can_ask() -> bool:
    return bool(sys.stdin) and sys.stdin.isatty() and is_terminal(sys.stderr)


def safe(text: str) -> str:
    return text if text.isprintable() else text.translate(UNSAFE)


def one_line(text: str) -> str:
    """A line break in a file's name could pass for a line of ours."""
    return safe(text).replace("\n", "\\n")


def _parts(span: Span) -> tuple[str, str]:
    return (span, "") if isinstance(span, str) else span


def say(*spans: Span, stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    is_coloured, pieces = has_colour(stream), []
    for text, style in map(_parts, spans):
        codes = ";".join(STYLES[name] for name in style.split()) if is_coloured else ""
        pieces.append(f"\x1b[{codes}m{safe(text)}\x1b[0m" if codes else safe(text))
    stream.write("".join(pieces) + "\n")


def hint(text: str, stream: TextIO | None = None) -> None:
    """Commands in backticks stand out."""
    spans: list[Span] = [(f"`{part}`", "cyan") if at % 2 else part for at, part in enumerate(text.split("`"))]
    say(("Hint: ", "bold cyan"), *spans, stream=stream)


def warn(text: str, label: str = "") -> None:
    sys.stdout.flush()
    say((label, "bold yellow"), text, stream=sys.stderr)


def error(text: str, advice: str | None = None) -> None:
    say(("Error: ", "bold red"), text, stream=sys.stderr)
    if advice:
        hint(advice, sys.stderr)


def print_json(document: Any, stream: TextIO | None = None) -> None:
    import json

    stream = stream or sys.stdout
    stream.write(json.dumps(document, indent=2 if is_terminal(stream) else None) + "\n")


def print_bytes(data: bytes) -> None:
    """Exact when piped. A terminal gets the text with its control characters spelled out."""
    if is_terminal():
        sys.stdout.write(safe(data.decode(errors="backslashreplace").replace("\r\n", "\n")))
    else:
        sys.stdout.buffer.write(data)


def table(headers: Sequence[str], rows: Sequence[Sequence[Span]], right: Sequence[str] = ()) -> None:
    """`right` names the columns that hold numbers."""
    if is_terminal():
        return _rich_table(headers, rows, right)
    cells = [list(headers), *([one_line(_parts(cell)[0]) for cell in row] for row in rows)]
    widths = [max(len(row[column]) for row in cells) for column in range(len(headers))]
    for row in cells:
        aligned = zip(row, widths, headers, strict=True)
        say(
            "  ".join(
                text.rjust(width) if name in right else text.ljust(width) for text, width, name in aligned
            ).rstrip()
        )
    return None


def _rich_table(headers: Sequence[str], rows: Sequence[Sequence[Span]], right: Sequence[str]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, header_style="bold", collapse_padding=True)
    for number, name in enumerate(headers):
        is_loose = name in ("File", "Tag") or number == len(headers) - 1
        grid.add_column(name, justify="right" if name in right else "left", no_wrap=not is_loose, overflow="fold")
    for row in rows:
        grid.add_row(*(Text(one_line(text), style) for text, style in map(_parts, row)))
    Console(color_system="standard" if has_colour() else None).print(grid)


@contextmanager
def working(label: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """A progress bar that appears only on a terminal, and only once the work has taken a while."""
    if not has_colour(sys.stderr):
        yield lambda _: None
        return
    import threading

    from contextguard.progress import listener

    finished, reached = threading.Event(), {"completed": 0, "total": total}

    def show() -> None:
        if finished.wait(PROGRESS_AFTER_SECONDS):
            return
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TimeElapsedColumn

        columns = (label, BarColumn(), TimeElapsedColumn())
        with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(label, total=total)
            while not finished.wait(0.1):
                bar.update(task, completed=reached["completed"], total=reached["total"])

    thread = threading.Thread(target=show, daemon=True)
    thread.start()
    listening = listener.set(lambda done, total: reached.update(completed=done, total=total))
    try:
        yield lambda done: reached.update(completed=done)
    finally:
        listener.reset(listening)
        finished.set()
        thread.join()


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def some(names: Sequence[str], most: int = 5) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if names[most:] else "")


def size(number: float) -> str:
    for unit in ("B", "KB", "MB"):
        if number < 1000:
            return f"{number:.0f} {unit}" if unit == "B" or number >= 10 else f"{number:.1f} {unit}"
        number /= 1000
    return f"{number:.1f} GB"


def age(timestamp: str) -> str:
    from contextguard.history.records import seconds_since

    seconds = seconds_since(timestamp)
    for length, unit in ((31_536_000, "year"), (2_592_000, "month"), (86_400, "day"), (3_600, "hour"), (60, "minute")):
        if seconds >= length:
            return f"{count(int(seconds // length), unit)} ago"
    return "just now" if seconds > -60 else "in the future"


def clip(text: str, used: int = 0) -> str:
    """One line of text that fits beside `used` columns."""
    width = max(os.get_terminal_size().columns - used, 30) if is_terminal() else 200
    text = " ".join(text.split())
    if text.isascii():
        return text if len(text) <= width else text[: width - 1] + "…"
    from unicodedata import east_asian_width

    for at, letter in enumerate(text):
        if (width := width - 1 - (east_asian_width(letter) in "WF")) < 1:
            return text[:at] + "…"
    return text

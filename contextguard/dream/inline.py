"""A table's row or a block of commands, written as one line that can stand alone."""

import re
from collections.abc import Sequence
from itertools import zip_longest
from textwrap import dedent

from contextguard.dream.lexicon import Cue
from contextguard.facts.markdown import Block
from contextguard.facts.text import fold

# Column names that would fit any table.
ANY_COLUMN = Cue(
    0, "item, key, value, field, setting, name, what, who, details?, notes?, параметр, значение, 值, 名称, 項目"
)


def _cells(text: str) -> list[str]:
    return [cell.strip() for cell in re.split(r"(?<!\\)\|", text.removeprefix("|"))]


def header_of(row: Block) -> str:
    return row.parent.text if row.parent and row.parent.kind == "table" else ""


def row_as_line(row: Block, header: str = "") -> str:
    """`Basic: $10, 3`, or with the header `Plan Basic: Price $10, Seats 3`."""
    names = [name.strip("*_: ") for name in _cells(header)]
    names = ["" if " " not in name and ANY_COLUMN.is_in(fold(name)) else name for name in names]
    cells = [f"{name} {cell}".strip() for name, cell in zip_longest(names, _cells(row.text), fillvalue="") if cell]
    return f"{cells[0]}: {', '.join(cells[1:])}" if cells[1:] else "".join(cells)


def code_as_line(fence: Block, lines: Sequence[str]) -> str | None:
    """Each command in backticks. None where the line breaks or the indentation matter. `lines` are the log's."""
    code = dedent("\n".join(lines[fence.end : fence.closer]))
    commands = [line.rstrip() for line in re.sub(r"\s*\\\n\s*", " ", code).split("\n") if line.strip()]
    if any(line[0].isspace() or "`" in line or "<<" in line for line in commands):
        return None
    return "; ".join(f"`{line}`" for line in commands)

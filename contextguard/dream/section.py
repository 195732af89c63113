"""The one section of the memory file that a dream with no model writes: marked statements, then an index of logs."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from contextguard.dream.edits import SEPARATOR, has_entries, spliced
from contextguard.facts.markdown import HEADING, Outline
from contextguard.facts.text import split_lines

START, END = "<!-- ctxguard:dream:start -->", "<!-- ctxguard:dream:end -->"
TITLE, INDEX_TITLE = "## From the daily logs", "Recent logs:"
POINTER = "Older facts are in `memory/archive/`."
# How a statement ends: with its log's subject, if it has one, and date.
ORIGIN = re.compile(r" \((?:[^()]*, )?\d{4}-\d\d-\d\d\)$")
INDEX_LINE = re.compile(r"- \d{4}-\d\d-\d\d(?:: .*)? \([^()]*\.(?i:md)\)")


class Section(NamedTuple):
    """`body` holds the statements' lines, and any that someone else wrote among them, and `logs` the index."""

    span: range
    body: tuple[str, ...] = ()
    logs: tuple[str, ...] = ()
    has_pointer: bool = False

    def lines(self) -> list[str]:
        parts = [self.body, [POINTER] * self.has_pointer, [INDEX_TITLE, *self.logs] if self.logs else []]
        inside = [line for part in parts if part for line in ("", *part)][1:]
        return [START, TITLE, *inside, END] if inside else []


def section_of(text: str) -> Section:
    """It is found by its title too, since an agent that rewrites the file tends to drop comments."""
    lines = [line.rstrip() for line in split_lines(text)]
    start = next((at for at, line in enumerate(lines) if line in (START, TITLE)), None)
    if start is None:
        return Section(range(len(lines), len(lines)))
    end, is_marked = start + 1, lines[start] == START
    for at, line in enumerate(lines[end:], end):
        if line == SEPARATOR or (HEADING.match(line) and line != TITLE):
            break
        if line in (TITLE, END, POINTER, INDEX_TITLE) or ORIGIN.search(line) or INDEX_LINE.fullmatch(line):
            end, is_marked = at + 1, is_marked or line in (END, INDEX_TITLE)
        if line == END:
            break
    if not is_marked:  # The owner's own heading, with the same words.
        return Section(range(len(lines), len(lines)))
    inside = [line for line in lines[start:end] if line not in ("", START, TITLE, END, INDEX_TITLE)]
    body = tuple(line for line in inside if line != POINTER and not INDEX_LINE.fullmatch(line))
    return Section(range(start, end), body, tuple(filter(INDEX_LINE.fullmatch, inside)), POINTER in inside)


def with_section(text: str, section: Section, separated: bool = False) -> str:
    """The text with `section` in the place of the one that it has."""
    old, lines = section_of(text), split_lines(text)
    if old[1:] == section[1:] and bool(old.span) == bool(section.lines()):
        return text
    new, span = section.lines(), old.span
    if not span and lines and (separated or has_entries(Outline(text))):
        new = [SEPARATOR, *new]
    elif not span and lines and lines[-1].strip():
        new = ["", *new]
    elif not new and span.start and lines[span.start - 1] in ("", SEPARATOR):
        span = range(span.start - 1, span.stop)
    return spliced(text, {span.start: new}, span)


def without_section(text: str) -> str:
    return with_section(text, Section(range(0)))


def outside(text: str) -> Outline:
    """The outline of all but the section, with the same line numbers. What follows the section is not part of it."""
    span = section_of(text).span
    return Outline("".join("\n" if at in span else f"{line}\n" for at, line in enumerate(split_lines(text))))


def statement(text: str, subject: str, date: str) -> str:
    return f"{text} ({subject}, {date})" if subject else f"{text} ({date})"


def bare(text: str) -> str:
    """A statement without its subject and date."""
    return ORIGIN.sub("", text)


def index_line(date: str, topics: Sequence[str], path: str) -> str:
    return f"- {date}{': ' * bool(topics)}{'; '.join(topics)} ({path})"

"""Secrets that only their table column, their heading or the line above them gives away."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from contextguard.facts.credentials.labels import Label, is_only_a_name, suits, value_at
from contextguard.facts.credentials.shapes import Span, find_all
from contextguard.facts.credentials.values import LONGEST, is_prose, listed, stands_for_one

LONGEST_TITLE = 60
DEEPEST = 4

# What may follow the label that ends a title or a header cell.
_TITLE_END = r"(?: (?:&|and) \w{1,20})?(?: ?[(（][^\n()]{1,30}[)）])?[ *_`:：]{0,6}(?:\r?\n|\||$)"
_VALUE_START = r"^[ \t]*(?:[-*+] |\d+\. )?|[:=：|—→][*]{0,2} ?| [-/] "


class _Scope(NamedTuple):
    kind: str
    # A heading's level, or 0 for a line that leads into others.
    level: int
    indent: int


def _titles(text: str, labels: Sequence[Label]) -> dict[int, list[Label]]:
    """By where their line starts, the labels that end a title or a cell."""
    titles = defaultdict[int, list[Label]](list)
    line_start = searched = 0
    for label in labels if "\n" in text else ():
        if re.compile(_TITLE_END).match(text, label.end) and not is_only_a_name(text, label):
            line_start, searched = text.rfind("\n", searched, label.start) + 1 or line_start, label.start
            titles[line_start].append(label)
    return titles


def by_place(text: str, labels: Sequence[Label]) -> Iterator[Span]:
    if not (titles := _titles(text, labels)):
        return
    scopes: list[_Scope] = []
    columns: dict[int, str] | None = None
    end, is_fenced = -1, False
    for line in text.split("\n"):
        start, end = end + 1, end + 1 + len(line)
        if not scopes and not columns and start not in titles:
            columns = {} if "|" in line else None
            continue
        if line.lstrip().startswith("```"):
            is_fenced = not is_fenced and bool(scopes)
            continue
        level = 0 if is_fenced else len(line) - len(line.lstrip("#"))
        indent = len(line) - len(line.lstrip()) + line.lstrip().startswith(("- ", "* "))
        scopes = [it for it in scopes if is_fenced or not line.strip() or _holds(it, level, indent, line)]
        own = titles.get(start, [])
        if "|" not in line:
            columns = None
        elif columns is None:
            bars = list(find_all(line, "|"))
            columns = {bisect(bars, it.start - start): it.kind for it in own}
        else:
            yield from _in_columns(line, start, columns)
        if scopes and not level and not columns:
            yield from _in_line(line, start, scopes[-1].kind)
        is_title = level or line.rstrip("*_ \r").endswith((":", "：")) or line.rstrip().endswith("**")
        if own and is_title and len(line) <= LONGEST_TITLE and "|" not in line:
            scopes = [*scopes[-DEEPEST:], _Scope(own[-1].kind, level, indent)]


def _holds(scope: _Scope, level: int, indent: int, line: str) -> bool:
    if scope.level:
        return not level or level > scope.level
    return not level and (indent > scope.indent or (not scope.indent and " " not in line.strip()))


def _in_columns(line: str, start: int, columns: dict[int, str]) -> Iterator[Span]:
    for number, cell in enumerate(line.split("|")):
        if (kind := columns.get(number)) and (value := value_at(cell, len(cell) - len(cell.lstrip()))):
            is_whole = value.text == cell.strip("`*\"' \r") and not stands_for_one(value.text)
            is_plain_password = kind == "passwords" and is_whole and len(value.text) >= 4 and value.text.isascii()
            if suits(kind, value.text) or (is_plain_password and not is_prose(value.text)):
                yield start + value.span[0], start + value.span[1]
        start += len(cell) + 1


def _in_line(line: str, start: int, kind: str) -> Iterator[Span]:
    """Each value that stands alone or after a name, unless the name says that it is an id or the like."""
    for sign in re.finditer(_VALUE_START, line[:LONGEST]):
        value = value_at(line, sign.end())
        name = re.findall(r"[^\W_]+", line[: sign.start()])[-1:]
        if not value or not listed("names").isdisjoint(map(str.lower, name)):
            continue
        is_last = re.match(r"[`*\"'. ]*(?:\r?$|[(|#（]|[-—] )", line[value.span[1] :])
        is_host = re.fullmatch(r"[a-z0-9-]+(?:\.[a-z0-9-]+)+(?::\d+)?|//.*|[A-Za-z_]+[=:].*", value.text)
        if is_last and not is_host and suits(kind, value.text):
            yield start + value.span[0], start + value.span[1]

"""Checks for a file that has lost its shape."""

import posixpath
import re
from collections.abc import Callable, Iterator
from itertools import pairwise

from contextguard.facts.text import newline_of
from contextguard.loss.damage.flaw import BAD_CHARACTER, CODE_SPAN, Flaw, outside_code

CONFLICT = r"(?ms)^<{7}(?: [^\n]*|\r)?\n(.*?)(?:^\|{7}[^\n]*\n.*?)?^={7}\r?\n(.*?)^>{7}(?: [^\n]*|\r)?(?:\n|\Z)"
MARKER = r"(?m)^(?:<{7}|>{7}|\|{7})(?: \S[^\n]*|\r)?(?:\n|\Z)"
FIELD = r"[\w-]+:(?:[ \t].*)?\r?\n(?:[ \t]+\S.*\n|- .*\n)*"
FRONT_MATTER = rf"---[ \t]*\r?\n(?:{FIELD}|#.*\n|\r?\n)+?---[ \t]*\r?(?:\n|\Z)"
LINK = r"\]\(<?(?![a-z]+:|[/~#])([^()<>#\n\\]+\.md)(?:#[^()\s]*)?>?\)"
# The links in a copy of an index lead nowhere, and nobody follows them.
INDEX = r"(?i)(?!.*(?:backup|archive))(?:.*/)?(?:memory|index)\.md"


def _markers(text: str) -> list[Flaw]:
    if "<<<<<<<" not in text and ">>>>>>>" not in text:
        return []
    return outside_code(text, (Flaw("conflict", *match.span()) for match in re.finditer(MARKER, text)))


def conflicts(text: str) -> Iterator[Flaw]:
    """A whole conflict as one flaw, and so each marker that was left behind alone."""
    markers, end = _markers(text), 0
    following = dict(pairwise(marker for marker in markers if text[marker.start] != "|"))
    for marker in markers:
        if marker.start >= end:
            closer = following.get(marker)
            whole = closer and re.compile(CONFLICT).match(text, marker.start, closer.end)
            end = whole.end() if whole else marker.end
            yield Flaw("conflict", marker.start, end, None if whole else "")


def blanked_markers(text: str) -> Iterator[Flaw]:
    """Blanked, not removed, so that the lines keep their numbers."""
    for flaw in conflicts(text):
        yield flaw._replace(mended=re.sub(r"(?m)^([<>|=])\1{6}(?: .*)?\r?$", "", text[flaw.start : flaw.end]))


def cut_off(text: str, previous: str) -> Iterator[Flaw]:
    """The last line is the beginning of an old one, and what followed that is gone too."""
    body = text.rstrip("\r\n")
    start = body.rfind("\n") + 1
    stub = re.sub(f"{BAD_CHARACTER}+$", "", body[start:])
    is_prefix = previous.startswith(body[:start] + stub)
    if not stub.strip() or not (is_prefix or (len(stub) > 8 and body == text)):
        return
    at = start if is_prefix else f"\n{previous}".rfind(f"\n{stub}")
    rest, _, after = previous[at + len(stub) :].partition("\n")
    if at < 0 or not rest.strip() or (not is_prefix and f"\n{stub}\n" in f"\n{previous}\n".replace("\r", "")):
        return
    following = after.strip().partition("\n")[0].strip()
    signs = (
        body == text and previous.endswith("\n"),
        (stub[-1] + rest[0]).isalnum() or stub != body[start:],
        bool(following) and following not in text,
    )
    if sum(signs) > 1 or (body == text and is_prefix and signs[2]):
        yield Flaw("cut", start, len(text), previous[at:] if is_prefix else None)


def doubled(text: str) -> Iterator[Flaw]:
    """The file's opening comes again, with or without its title."""
    openings = re.match(r"\s*(\S.*)\s*(\S.*)?", text)
    for group in (1, 2) if openings and openings[2] else ():
        assert openings
        head, first = openings.start(group), openings[group].strip()
        if (again := text.find(first, openings.end(group))) < 0:
            continue
        lines = list(filter(None, map(str.strip, text[head:again].split("\n")))) if len(first) > 3 else []
        lines = lines or list(filter(None, map(str.strip, text[head:].split("\n", 400)[:400])))
        if flaws := list(_copies(text, lines, again, is_titled=group == 1 and not first.startswith("##"))):
            yield from outside_code(text, flaws)
            return


def _copies(text: str, lines: list[str], at: int, *, is_titled: bool) -> Iterator[Flaw]:
    skip_space = re.compile(r"\s*").match
    while at >= 0:
        end, count = at, 0
        while count < len(lines) and text.startswith(lines[count], end):
            space = skip_space(text, end + len(lines[count]))
            assert space
            if "\n" not in space[0] and space.end() < len(text) and not text.startswith(lines[0], space.end()):
                break
            end, count = space.end(), count + 1
        # A log may well hold the same short entry twice, or entries that begin alike.
        is_whole, distinct = count == len(lines), len(set(lines[:count]))
        if distinct >= (3 if is_titled and is_whole else 6) and count * 2 >= min(len(lines), 40):
            # What follows a partial copy must not end up under another heading.
            is_safe = is_whole or text[end : end + 1] in ("", "#")
            end = text.rfind("\n", at, end) + 1 if end < len(text) and text[end - 1] in " \t" else end
            yield Flaw("doubled", at, end, "\n" * (text[at - 1] != "\n" and end < len(text)) if is_safe else None)
        at = text.find(lines[0], max(end, at + 1))


def front_matter(text: str, previous: str) -> Iterator[Flaw]:
    text, newline = text[:8000], "\r\n" if "\r\n" in text[:200] else "\n"
    if re.match(FRONT_MATTER, text):
        return
    old = re.match(FRONT_MATTER, previous[:8000])
    # `Date: ...` under a rule is a common way to begin a note.
    fields = re.match(rf"(---[ \t]*\r?\n)?(?=[a-z])((?:{FIELD})+)(-+[ \t]*\r?\n)?", text)
    if old and (at := text.find(old[0])) > 0:
        yield Flaw("front-matter", 0, at + len(old[0]), old[0] + text[:at].lstrip())
    elif fields and fields[1] and not re.search(r"(?m)^---\s*$", text[fields.end(2) :].split("\n\n")[0]):
        yield Flaw("front-matter", 0, fields.end(), f"{fields[1]}{fields[2]}---{newline}")
    elif fields and not fields[1] and (fields[3] or (old and fields[2] in old[0])):
        yield Flaw("front-matter", 0, fields.end(), f"---{newline}{fields[2]}---{newline}")
    elif old and text.strip() and not text.startswith("---") and re.search(r"(?m)^description:", old[0]):
        # A host finds a topic file by its description.
        yield Flaw("front-matter", 0, 0, previous[: len(previous) - len(previous[old.end() :].lstrip("\r\n"))])


def separators(path: str, text: str, previous: str) -> Iterator[Flaw]:
    """A host that splits a file into entries refuses to edit one that does not survive being joined again."""
    if "§" not in text and "§" not in previous:
        return
    tight = r"\S\r?\n§\r?\n\S"
    if not (re.search(tight, text) or re.search(tight, previous) or posixpath.dirname(path) == "memories"):
        return
    newline = newline_of(text)
    joint = f"{newline}§{newline}"
    for match in re.finditer(r"(?m)(?<!\s)\s*(?:(?:^[ \t]*§|§[ \t]*\r?$)(?![ \t]*\d)\s*)+", text):
        is_at_edge = match.start() == 0 or match.end() == len(text)
        if is_at_edge or match[0] != joint:
            yield Flaw("separators", *match.span(), "" if is_at_edge else joint)
    if not re.search(r"(?m)^\s*§|§\s*$", text):
        entries = [entry.strip() for entry in re.split(r"\n§\r?\n", previous)]
        kept = sorted((text.find(entry), len(entry)) for entry in entries if entry and entry in text)
        for (start, size), (following, _) in pairwise(kept) if len(kept) > 2 else ():
            if not text[start + size : following].strip(" \t\r\n§") and start + size <= following:
                yield Flaw("separators", start + size, following, joint)


def links_in(path: str, text: str) -> Iterator[Flaw]:
    """The links of an index, each with the workspace path that it names."""
    if "](" in text and re.fullmatch(INDEX, path):
        from urllib.parse import unquote

        bare = re.sub(CODE_SPAN, lambda match: " " * len(match[0]), text)
        for match in re.finditer(LINK, bare):
            folder, link = posixpath.dirname(path), unquote(match[1])
            # Agents also write links from the workspace's root.
            target = posixpath.normpath(link if link.startswith(f"{folder}/") else posixpath.join(folder, link))
            yield Flaw("dead-link", *match.span(1), target=target)


def dead_links(path: str, text: str, exists: Callable[[str], bool]) -> list[Flaw]:
    links = (link for link in links_in(path, text) if not link.target.startswith("../"))
    return outside_code(text, (link for link in links if not exists(link.target)))

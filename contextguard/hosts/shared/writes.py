"""The text that a host's write, edit or patch call would leave."""

from collections.abc import Callable, Sequence
from functools import partial

from contextguard.hosts.shared.hooks import Write

ADD, DELETE, UPDATE, MOVE = "*** Add File: ", "*** Delete File: ", "*** Update File: ", "*** Move to: "
END_OF_FILE = "*** End of File"
# Models type plain quotes and dashes for typographic ones, and hosts put up with that.
PLAIN = str.maketrans("‘’“”‐‑‒–—−\u00a0", "''\"\"------ ")
# Hosts look for an edit's lines exactly, and then ever more loosely.
LIKENESSES: tuple[Callable[[str], str], ...] = (str, str.rstrip, str.strip, lambda line: line.translate(PLAIN).strip())


def overwrite(path: str, content: str | None) -> Write:
    return Write(path, lambda _: content)


def edit(path: str, replacements: Sequence[tuple[str, str, bool]]) -> Write:
    """Each replacement is the old text, the new text, and whether every occurrence is meant."""

    def rebuild(text: str | None) -> str:
        text = text or ""
        for old, new, is_every in replacements:
            text = _replace(text, old, new, is_every)
        return text

    return Write(path, rebuild)


def _replace(text: str, old: str, new: str, is_every: bool) -> str:
    if not old:
        if text.strip():
            raise ValueError("the edit names no text to replace")
        return new
    if "\r\n" in text:  # The model is shown, and writes, plain line feeds.
        old, new = (each.replace("\r\n", "\n").replace("\n", "\r\n") for each in (old, new))
    if old not in text and (at := text.translate(PLAIN).find(old.translate(PLAIN))) >= 0:
        old = text[at : at + len(old)]
    if old in text:
        return text.replace(old, new, -1 if is_every else 1)
    lines, wanted = text.split("\n"), old.strip("\r\n").split("\n")
    at = _find(lines, wanted, 0)
    return "\n".join([*lines[:at], new.strip("\n"), *lines[at + len(wanted) :]])


def _find(lines: list[str], wanted: list[str], start: int) -> int:
    for like in LIKENESSES:
        have, want = ("".join(f"\n{like(line)}" for line in each) + "\n" for each in (lines[start:], wanted))
        if (at := have.find(want)) >= 0:
            return start + have.count("\n", 0, at)
    raise ValueError("the text to replace is not in the file")


def patch(text: str) -> tuple[Write, ...]:
    """A patch in the `*** Begin Patch` format."""
    sections: list[list[str]] = []
    for line in text.rpartition("*** End Patch")[0].replace("\r\n", "\n").split("\n")[:-1]:
        if line.startswith((ADD, DELETE, UPDATE)):
            sections.append([line])
        elif sections:
            sections[-1].append(line)
    writes = []
    for head, *body in sections:
        path = head.partition(": ")[2].strip()
        if head.startswith(ADD):
            writes.append(overwrite(path, "".join(line[1:] + "\n" for line in body)))
        elif head.startswith(DELETE):
            writes.append(overwrite(path, None))
        elif body and body[0].startswith(MOVE):
            moved = Write(body[0].removeprefix(MOVE).strip(), partial(_update, body[1:]), path)
            writes += [overwrite(path, None), moved]
        else:
            writes.append(Write(path, partial(_update, body)))
    return tuple(writes)


def _update(body: list[str], text: str | None) -> str:
    if text is None:
        raise ValueError("the file to patch is not there")
    hunks: list[tuple[str, list[str]]] = [("", [])]
    for line in body:
        if line.startswith("@@"):
            hunks.append((line[2:].strip(), []))
        else:
            hunks[-1][1].append(line)
    lines, at = text.removesuffix("\n").split("\n") if text else [], 0
    for heading, rows in hunks:
        if heading:
            at = _find(lines, [heading], at) + 1
        old, new = ([row[1:] for row in rows if row != END_OF_FILE and row[:1] != sign] for sign in "+-")
        if len(old) > 1 and old[-1:] == new[-1:] == [""]:  # A blank line that only closes the hunk.
            old, new = old[:-1], new[:-1]
        if old:
            at = _find(lines, old, max(at, len(lines) - len(old)) if END_OF_FILE in rows else at)
            lines[at : at + len(old)] = new
            at += len(new)
        else:
            lines += new
    return "".join(line + "\n" for line in lines)

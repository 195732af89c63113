"""Differences between two versions of the files, as unidiff hunks and as a patch that `git apply` takes."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Literal, NamedTuple

from unidiff.patch import Hunk, Line

from contextguard.arguments import Names
from contextguard.history.align import Block, differing_blocks
from contextguard.history.refs import resolve
from contextguard.history.repository import Repository
from contextguard.history.table import Table, changes_between

if TYPE_CHECKING:
    from contextguard.history.rewrite import Edit

CONTEXT = 3

Pieces = list[tuple[str, bool]]


class FileDiff(NamedTuple):
    """`modified` counts removed lines that have an added one in their place; `added` and `removed` include them."""

    path: str
    status: Literal["added", "modified", "deleted"]
    added: int
    removed: int
    modified: int
    hunks: tuple[Hunk, ...]
    old_mode: int | None = None
    new_mode: int | None = None
    # Both versions in full, since a credential may be known only by a heading far above its hunk.
    versions: tuple[bytes, ...] = ()
    # The file is not UTF-8. The hunks show its text, while the patch has its bytes.
    is_decoded: bool = False

    @property
    def description(self) -> str:
        """The status, with the permissions where no changed line explains it."""
        if self.status != "modified" or self.hunks or self.new_mode in (None, self.old_mode):
            return self.status
        return "mode " + (f"{self.old_mode:o} " if self.old_mode is not None else "") + f"to {self.new_mode:o}"

    def patch(self) -> bytes:
        hunks = _compare(*map(split_lines, self.versions))[1] if self.is_decoded else self.hunks
        old_name, new_name = _quoted(f"a/{self.path}"), _quoted(f"b/{self.path}")
        old_mode, new_mode = ("100755" if (mode or 0) & 0o100 else "100644" for mode in (self.old_mode, self.new_mode))
        parts = [f"diff --git {old_name} {new_name}\n"]
        if self.status == "added":
            old_name = "/dev/null"
            parts.append(f"new file mode {new_mode}\n")
        elif self.status == "deleted":
            new_name = "/dev/null"
            parts.append(f"deleted file mode {old_mode}\n")
        elif old_mode != new_mode:
            parts.append(f"old mode {old_mode}\nnew mode {new_mode}\n")
        elif not hunks:
            return b""
        if hunks:
            end = "\t\n" if " " in self.path else "\n"
            parts += [f"--- {old_name}{end}+++ {new_name}{end}", *map(str, hunks)]
        return "".join(parts).encode("utf-8", "surrogateescape")


class Diff(NamedTuple):
    """`to` is None for the present files."""

    snapshot: str
    to: str | None
    files: tuple[FileDiff, ...]

    def patch(self) -> bytes:
        return b"".join(file.patch() for file in self.files)


def _quoted(name: str) -> str:
    if name.isprintable() and not re.search(r'["\\]', name):
        return name
    plain = set(range(32, 127)) - set(b'"\\')
    return '"' + "".join(chr(byte) if byte in plain else f"\\{byte:03o}" for byte in os.fsencode(name)) + '"'


def split_lines(data: bytes | None) -> list[str]:
    """Lines with their endings, split on LF alone. Any bytes survive the round trip."""
    return re.findall(r"[^\n]*\n|[^\n]+", (data or b"").decode("utf-8", "surrogateescape"))


def as_utf8(data: bytes) -> bytes:
    """A file that was saved as UTF-16 or in a code page, as a terminal can show it."""
    with suppress(UnicodeDecodeError):
        if "\0" not in data.decode():
            return data
    from contextguard.facts.text import read_text

    return read_text(data).encode("utf-8", "surrogateescape")


def _compare(old: Sequence[str], new: Sequence[str]) -> tuple[list[Block], tuple[Hunk, ...]]:
    blocks = list(differing_blocks(old, new))
    return blocks, tuple(_hunk(group, old, new) for group in _nearby_groups(blocks))


def diff_file(path: str, old: bytes | None, new: bytes | None) -> FileDiff:
    versions = (old or b"", new or b"")
    readable = tuple(map(as_utf8, versions))
    blocks, hunks = _compare(*map(split_lines, readable))
    return FileDiff(
        path,
        "added" if old is None else "deleted" if new is None else "modified",
        sum(hunk.added for hunk in hunks),
        sum(hunk.removed for hunk in hunks),
        sum(min(len(gone), len(come)) for gone, come in blocks),
        hunks,
        versions=versions,
        is_decoded=readable != versions,
    )


def diff_tables(old: Table, new: Table, read: Callable[[str, str], bytes]) -> tuple[FileDiff, ...]:
    files = []
    for path, after in changes_between(old, new).items():
        before = old.get(path)
        if before and after and (before.digest, before.mode) == (after.digest, after.mode):
            continue
        file = diff_file(path, before and read(path, before.digest), after and read(path, after.digest))
        files.append(file._replace(old_mode=before and before.mode, new_mode=after and after.mode))
    return tuple(files)


def diff_refs(repository: Repository, snapshot: str, to: str | None, files: Names | None) -> Diff:
    with repository.despite_bad_settings():
        present = repository.present() if to is None else None
    timeline = present.timeline if present else repository.timeline()
    start, end = resolve(timeline, snapshot), None if to is None else resolve(timeline, to)
    old, new = timeline.table(start), present.table if present else timeline.table(end or start)
    if files is not None:
        chosen = repository.select(files, old.keys() | new.keys())
        old, new = ({path: table[path] for path in chosen & table.keys()} for table in (old, new))
    return Diff(start.id, end and end.id, diff_tables(old, new, present.read if present else timeline.read))


def _nearby_groups(blocks: Sequence[Block]) -> Iterator[list[Block]]:
    group: list[Block] = []
    for block in blocks:
        if group and block[0].start - group[-1][0].stop > 2 * CONTEXT:
            yield group
            group = []
        group.append(block)
    if group:
        yield group


def _hunk(blocks: Sequence[Block], old: Sequence[str], new: Sequence[str]) -> Hunk:
    lead, trail = min(CONTEXT, blocks[0][0].start), min(CONTEXT, len(old) - blocks[-1][0].stop)
    old_start, new_start = (side.start - lead for side in blocks[0])
    old_end, new_end = (side.stop + trail for side in blocks[-1])
    hunk = Hunk(
        old_start + (old_end > old_start), old_end - old_start, new_start + (new_end > new_start), new_end - new_start
    )

    def add(kind: str, lines: Sequence[str]) -> None:
        hunk.extend(Line(line, kind) for line in lines)
        if lines and not lines[-1].endswith("\n"):
            hunk[-1].value += "\n"
            hunk.append(Line(" No newline at end of file\n", "\\"))

    position = old_start
    for gone, come in blocks:
        add(" ", old[position : gone.start])
        add("-", old[gone.start : gone.stop])
        add("+", new[come.start : come.stop])
        position = gone.stop
    add(" ", old[position:old_end])
    return hunk


def masked(files: Sequence[FileDiff]) -> Sequence[FileDiff]:
    """The diffs with their credentials masked, as in any report."""
    from contextguard.facts.credentials import mask, secrets_in

    secrets = secrets_in(*(as_utf8(data).decode("utf-8-sig", "replace") for file in files for data in file.versions))
    for line in (line for file in files for hunk in file.hunks for line in hunk):
        line.value = mask(line.value, secrets)
    # Their patches must come from the masked hunks.
    return [file._replace(is_decoded=False) for file in files]


def preview(edits: "Iterable[Edit]") -> Sequence[FileDiff]:
    return masked([diff_file(edit.path, edit.old, edit.new)._replace(new_mode=edit.mode) for edit in edits])


def marked_lines(hunk: Hunk, *, by_word: bool = True) -> list[tuple[str, Pieces]]:
    """Each line's type (`+`, `-` or a space) and text. Where a line took another's place, the words that differ."""
    lines = [line for line in hunk if line.line_type in "+- "]
    marked = [(line.line_type, [(line.value.rstrip("\r\n"), False)]) for line in lines]
    for run in re.finditer(r"(-+)(\++)", "".join(kind for kind, _ in marked) if by_word else ""):
        for old, new in zip(range(*run.span(1)), range(*run.span(2)), strict=False):
            before, after = _word_changes(marked[old][1][0][0], marked[new][1][0][0])
            if 3 * sum(len(text) for text, is_changed in before if not is_changed) >= len(marked[old][1][0][0]):
                marked[old], marked[new] = ("-", before), ("+", after)
    return marked


def _word_changes(old: str, new: str) -> tuple[Pieces, Pieces]:
    """Each side as (text, is changed) pieces. Chinese and Japanese are compared character by character."""
    sides = [re.findall(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+|\s+|.", text, re.DOTALL) for text in (old, new)]
    blocks = list(differing_blocks(*sides))
    marked = []
    for number, words in enumerate(sides):
        changed = {place for block in blocks for place in block[number]}
        pieces: Pieces = []
        for place, word in enumerate(words):
            if pieces and pieces[-1][1] == (place in changed):
                word = pieces.pop()[0] + word
            pieces.append((word, place in changed))
        marked.append(pieces)
    return marked[0], marked[1]

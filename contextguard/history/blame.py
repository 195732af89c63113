"""Which change brought each line of a file."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import compress, count, takewhile
from operator import eq
from typing import NamedTuple

from contextguard.errors import BadInput
from contextguard.facts.credentials import mask, secrets_by_place, secrets_in
from contextguard.facts.text import read_text, split_lines
from contextguard.history.align import matching_pairs
from contextguard.history.records import Snapshot
from contextguard.history.repository import Present, Repository
from contextguard.history.table import Table


class BlamedLine(NamedTuple):
    """All but `line` and `text` tell of the snapshot that brought it, and are None while it is unsaved."""

    line: int
    text: str
    snapshot: str | None = None
    timestamp: str | None = None
    # What took the snapshot. For a dream, restore or rollback, that is also what wrote the line.
    reason: str | None = None
    # A host and its turn, or a commit's author.
    author: str | None = None
    commit: str | None = None
    message: str | None = None
    # The line is in the first snapshot, so it may be older.
    is_oldest: bool = False


class Blame(NamedTuple):
    path: str
    lines: tuple[BlamedLine, ...]


class _Version(NamedTuple):
    # None for the present file.
    snapshot: Snapshot | None
    digest: str


def blame(repository: Repository, name: str) -> Blame:
    present = repository.present()
    paths = repository.select([name], present.table.keys() | present.saved.keys())
    if len(paths) > 1:
        raise BadInput(f"{name} stands for {len(paths):,} files.", hint=f"Name one, like {min(paths)}")
    if (path := paths.pop()) not in present.table:
        raise BadInput(f"{path} has been deleted.", hint=f"`{repository.command('show', 'latest', path)}` prints it.")
    versions = _versions(present, path)
    text = read_text(present.read(path))
    lines = newer = split_lines(text)
    secrets = set(secrets_in(text))
    origins: dict[int, Snapshot | None] = {}
    # For each line of the version in hand, the present line that it became.
    became: list[int | None] = list(range(len(lines)))
    while len(origins) < len(lines):
        snapshot = versions.pop().snapshot
        older_text = read_text(present.read(path, versions[-1].digest)) if versions else ""
        older = split_lines(older_text)
        became, brought, removed = _step_back(older, newer, became)
        origins |= dict.fromkeys(brought, snapshot)
        if any(line.startswith(("#", "|")) for line in removed):
            secrets |= secrets_by_place(older_text)
        newer = older
    known = frozenset(secrets)
    return Blame(path, tuple(_blamed(at + 1, line, origins[at], known) for at, line in enumerate(lines)))


def _blamed(number: int, text: str, snapshot: Snapshot | None, secrets: frozenset[str]) -> BlamedLine:
    text = mask(text, secrets).encode(errors="replace").decode()
    if not snapshot:
        return BlamedLine(number, text)
    author, message = (each and mask(each, secrets) for each in (snapshot.author, snapshot.message))
    about = (snapshot.id, snapshot.timestamp, snapshot.reason, author, snapshot.commit, message)
    return BlamedLine(number, text, *about, is_oldest=snapshot.number == 1)


def _versions(present: Present, path: str) -> list[_Version]:
    """The file's contents since it was last created, oldest first. A file that was moved keeps its past."""
    pasts: dict[str, list[_Version]] = {}

    def take(snapshot: Snapshot | None, table: Table, changed: Iterable[str]) -> None:
        gone = [pasts.pop(each) for each in changed if each not in table]
        moved = {past[-1].digest: past for past in gone}
        for each in changed:
            if entry := table.get(each):
                past = pasts.setdefault(each, pasts.get(each) or moved.pop(entry.digest, []))
                if not past or past[-1].digest != entry.digest:
                    past.append(_Version(snapshot, entry.digest))

    timeline = present.timeline
    snapshots = timeline.oldest_first()
    timeline.require_whole()
    for snapshot, table, changes in timeline.steps(snapshots):
        take(snapshot, table, changes)
    take(None, present.table, pasts.keys() | {path})
    return pasts[path]


def _step_back(
    older: list[str], newer: list[str], became: list[int | None]
) -> tuple[list[int | None], list[int], list[str]]:
    """`became` for the older version, the present lines that the newer one brought, and the lines that it removed."""
    start = sum(takewhile(bool, map(eq, older, newer)))
    end = min(sum(takewhile(bool, map(eq, reversed(older), reversed(newer)))), len(older) - start, len(newer) - start)
    old, new = older[start : len(older) - end], newer[start : len(newer) - end]
    successors, later = _successors(old, new), became[start : len(newer) - end]
    middle = [None if at is None else later[at] for at in map(successors.get, range(len(old)))]
    brought = [each for each in set(later).difference(middle) if each is not None]
    removed = [old[at] for at in set(range(len(old))).difference(successors)]
    return became[:start] + middle + became[len(newer) - end :], brought, removed


def _successors(old: list[str], new: list[str]) -> dict[int, int]:
    """Where each old line that stayed is among the new ones."""
    in_new, in_old = list(map(set(new).__contains__, old)), list(map(set(old).__contains__, new))
    # Most edits neither move nor repeat a line, and need no search.
    if list(compress(old, in_new)) == list(compress(new, in_old)):
        return dict(zip(compress(count(), in_new), compress(count(), in_old), strict=True))
    successors = dict(matching_pairs(old, new))
    unmatched = defaultdict[str, list[int]](list)
    for at in sorted(set(range(len(new))).difference(successors.values()), reverse=True):
        unmatched[new[at]].append(at)
    # A line that only moved keeps its origin.
    return successors | {at: unmatched[it].pop() for at, it in enumerate(old) if at not in successors and unmatched[it]}

"""Verifying the store and its mirror, and saying which snapshots and files any damage touches."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import NamedTuple

from contextguard.errors import StoreDamaged
from contextguard.history import landing
from contextguard.history.records import Snapshot
from contextguard.history.repository import Repository
from contextguard.history.table import Table
from contextguard.history.timeline import Timeline
from contextguard.store.codec import from_json
from contextguard.store.pack import MALFORMED, Blob
from contextguard.store.verify import Fault, find_faults, require_access, return_to_owner
from contextguard.store.view import View

FILE_LIST, DREAM_STATE = "(file list)", "(dream state)"


class Problem(NamedTuple):
    """A file of the store or the mirror, with what it holds."""

    path: str
    # "missing", "damaged", or a sentence on what has gone from every copy.
    kind: str
    repairable: bool
    snapshots: tuple[str, ...] = ()
    files: tuple[str, ...] = ()


class CheckReport(NamedTuple):
    ok: bool
    snapshots: int
    # The folders that were verified. A mirror that cannot be written is not among them.
    copies: tuple[str, ...]
    problems: tuple[Problem, ...]
    # For each snapshot that no copy can give back whole, the files that are lost.
    unreadable: dict[str, tuple[str, ...]]
    repaired: tuple[str, ...] = ()


def _needs(timeline: Timeline) -> Iterator[tuple[Snapshot, dict[str, str] | None]]:
    """The digest of each thing that each snapshot needs, or None if even its file list is gone."""
    for snapshot in timeline.oldest_first():
        try:
            table: Table = timeline.table(snapshot)
        except StoreDamaged:
            yield snapshot, None
            continue
        state = {DREAM_STATE: snapshot.state} if snapshot.state else {}
        yield snapshot, {path: entry.digest for path, entry in table.items()} | state


def _users_of(timeline: Timeline, digests: Collection[str]) -> dict[str, tuple[str, ...]]:
    users = {}
    for snapshot, needs in _needs(timeline):
        paths = [FILE_LIST] if needs is None else sorted(path for path in needs if needs[path] in digests)
        if paths:
            users[snapshot.id] = tuple(paths)
    return users


def _lost_objects(timeline: Timeline) -> tuple[set[str], bool]:
    """The digests that cannot be read, and whether any file list cannot."""
    names: dict[str, str] = {}
    snapshots = timeline.oldest_first()
    try:
        for _, _, changes in timeline.steps(snapshots):
            names.update({entry.digest: path for path, entry in changes.items() if entry})
        names.update({snapshot.state: "" for snapshot in snapshots if snapshot.state})
        lacks_table = False
    except StoreDamaged:
        names.update({digest: path for _, needs in _needs(timeline) for path, digest in (needs or {}).items()})
        lacks_table = True
    lost = set()
    for digest in sorted(names, key=names.__getitem__):
        try:
            timeline.view.read(digest)
        except StoreDamaged:
            lost.add(digest)
    return lost, lacks_table


def unreadable_files(timeline: Timeline) -> dict[str, tuple[str, ...]]:
    lost, lacks_table = _lost_objects(timeline)
    return _users_of(timeline, lost) if lost or lacks_table else {}


def _describe(fault: Fault, timeline: Timeline) -> Problem:
    digests, recorded = set[str](), set[str]()
    for pack in timeline.view.packs:
        if pack.name == fault.pack:
            with suppress(StoreDamaged):
                digests.update(digest for digest, _ in pack.locations())
            with suppress(StoreDamaged, *MALFORMED):
                recorded.update(from_json(record).get("id") for record in pack.records)
    users = _users_of(timeline, digests) if digests else {}
    snapshots = (each.id for each in timeline.oldest_first() if each.id in users or each.id in recorded)
    files = sorted({path for paths in users.values() for path in paths})
    return Problem(fault.path, fault.kind, fault.cure is not None, tuple(snapshots), tuple(files))


def _faults(repository: Repository, view: View) -> list[Fault]:
    store_id = repository.store.identify()
    return list(find_faults(view, store_id)) if store_id else []


def check(repository: Repository, *, repair: bool, forget_missing: bool = False) -> CheckReport:
    """Reads every byte of both copies. Repairing only ever adds or replaces files."""
    repository.require_memory()
    if not repository.store.identify() and not repository.store.view().packs:
        return CheckReport(True, 0, (), (), {})
    # Under the lock, a write that is half way to the mirror is not mistaken for damage.
    with repository.store.locked(prepare=False):
        landing.settle(repository.store, repository.root)
        for place in repository.store.mirror.forget_missing() if forget_missing else ():
            repository.notify(f"The mirror in {place} is taken to be gone for good.")
        repaired = _repair(repository) if repair else []
        timeline = Timeline(repository.store.view())
        require_access(timeline.view)
        problems = [_describe(fault, timeline) for fault in _faults(repository, timeline.view)]
        unreadable = unreadable_files(timeline)
        if timeline.view.gaps() or not problems:
            problems += [Problem(repository.store.folder, str(error), False) for error in timeline.damage]
        copies = timeline.view.copies
        if is_ok := not problems and not unreadable:
            repository.store.sync()
            view = repository.store.view()
            copies = list(filter(view.is_complete, view.copies))
    return CheckReport(is_ok, len(timeline.oldest_first()), tuple(copies), tuple(problems), unreadable, tuple(repaired))


def _repair(repository: Repository) -> list[str]:
    for copy in repository.store.copies():
        return_to_owner(copy)
    curable = [fault for fault in _faults(repository, repository.store.view()) if fault.cure is not None]
    for fault in curable:
        fault.heal()
    # What both copies have lost may still be in the workspace itself.
    timeline = Timeline(repository.store.view())
    if lost := _lost_objects(timeline)[0]:
        scan = repository.scan({})
        found = {entry.digest: path for path, entry in scan.table.items() if entry.digest in lost}
        if blobs := [Blob(digest, path, scan.contents[digest]) for digest, path in found.items()]:
            repository.store.append(timeline.view, [], blobs)
            return [*(fault.path for fault in curable), *found.values()]
    return [fault.path for fault in curable]

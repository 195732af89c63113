"""Looking through the snapshots, and into one."""

import sys
from itertools import islice
from typing import NamedTuple

from contextguard.arguments import Name, Names, require_count
from contextguard.errors import BadInput
from contextguard.history.naming import paths_named
from contextguard.history.records import Snapshot
from contextguard.history.refs import resolve
from contextguard.history.repository import Repository
from contextguard.history.table import Table, describe_changes


class Shown(NamedTuple):
    snapshot: Snapshot
    files: Table
    # Each path that differs from the snapshot before: added, modified or deleted.
    changes: dict[str, str]


def show(repository: Repository, ref: str) -> Shown:
    timeline = repository.timeline()
    snapshot = resolve(timeline, ref)
    before = next((each for each in timeline.newest_first() if each.number < snapshot.number), None)
    table = timeline.table(snapshot)
    return Shown(snapshot, table, describe_changes(timeline.table(before) if before else {}, table))


def list_snapshots(repository: Repository, limit: int | None, files: Names | None) -> tuple[Snapshot, ...]:
    """Newest first. With `files`, only those that added, changed or deleted one of them."""
    if limit is not None:
        require_count(limit, "The limit")
    repository.require_memory()
    timeline = repository.timeline()
    found = timeline.newest_first()
    if files is not None:
        changed = {snapshot.id: changes.keys() for snapshot, _, changes in timeline.steps(timeline.oldest_first())}
        with repository.despite_bad_settings():
            chosen = repository.select(files, set(repository.present().table).union(*changed.values()))
        found = (snapshot for snapshot in found if not chosen.isdisjoint(changed[snapshot.id]))
    snapshots = tuple(islice(found, limit and min(limit, sys.maxsize)))
    for damage in timeline.damage:
        repository.notify(f"{damage} Some snapshots are not listed. Run `ctxguard check`.")
    return snapshots


def read_file(repository: Repository, ref: str, file: Name) -> bytes:
    timeline = repository.timeline()
    table = timeline.table(snapshot := resolve(timeline, ref))
    wanted = repository.relative(file)
    path = min((each for each in paths_named(wanted, table) if each.count("/") == wanted.count("/")), default=None)
    if path is None:
        hint = f"`{repository.command('show', ref)}` lists its files."
        raise BadInput(f"Snapshot {snapshot.id} has no file {file}", hint=hint)
    return timeline.read(path, table[path].digest)

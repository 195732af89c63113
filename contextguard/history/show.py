"""Looking into one snapshot."""

from typing import NamedTuple

from contextguard.errors import BadInput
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


def read_file(repository: Repository, ref: str, file: str) -> bytes:
    timeline = repository.timeline()
    table = timeline.table(snapshot := resolve(timeline, ref))
    wanted = repository.relative(file)
    path = wanted if wanted in table else next((each for each in table if each.lower() == wanted.lower()), None)
    if path is None:
        raise BadInput(f"Snapshot {snapshot.id} has no file {file}", hint=f"`ctxguard show {ref}` lists its files.")
    return timeline.read(path, table[path].digest)

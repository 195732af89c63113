"""`import` of a git repository: one snapshot for each first-parent commit that touches memory."""

import os
import re
import shutil
from collections.abc import Sequence
from itertools import accumulate

from contextguard.errors import BadInput, disk_errors
from contextguard.history.absorb import Absorbed, import_snapshots
from contextguard.history.decisions import Decision, read_decisions, record_decisions
from contextguard.history.git import Git, Location, locate
from contextguard.history.rebuild import rebuild, versions_of
from contextguard.history.records import utc_now
from contextguard.history.repository import UNFILLED_NOTE, Present, Repository
from contextguard.history.revisions import Revision, Revisions
from contextguard.history.sources import DOCUMENT_NAME
from contextguard.history.timeline import Timeline
from contextguard.history.weave import Placer, Weaver
from contextguard.store.copies import MARKER
from contextguard.store.view import packs_in
from contextguard.tracking import STORE_PATH

# From the newest commit of an import to its oldest. It outlives pruning, so what was pruned stays away.
IMPORTED_RANGE = "imported-commits"


def import_history(repository: Repository, path: str, folder: str | None = None) -> Absorbed:
    """Whatever `path` holds. `folder` is the workspace's place in a git repository."""
    repository.require_folder()
    real, has_git = os.path.realpath(path), bool(shutil.which("git"))
    with disk_errors(f"read {path}", "Nothing was imported."):
        is_for_git = os.path.isdir(real) and (folder is not None or not _holds_snapshots(repository, real))
        location = locate(real) if is_for_git and has_git else None
        if location and location.head and (result := _import_commits(repository, location, real, folder)):
            return result
    if is_for_git and not has_git and any(os.path.exists(f"{real}/{name}") for name in (".git", "HEAD")):
        raise BadInput(f"Reading {path} needs git, which is not on the PATH. Nothing was imported.")
    try:
        return import_snapshots(repository, path)
    except BadInput as error:
        if not location:
            raise
        raise BadInput(f"Git has no commit of memory files in {path}. {error}", hint=error.hint) from None


def _holds_snapshots(repository: Repository, path: str) -> bool:
    """Another workspace's store says more than its commits. Context Guardian's documents lie where our store does."""
    store = os.path.join(path, STORE_PATH)
    if not os.path.isdir(store):
        return False
    has_documents = any(re.fullmatch(DOCUMENT_NAME, name) and name != MARKER for name in os.listdir(store))
    return has_documents or bool(path != repository.root and packs_in(store))


def _folder_below(top: str | None, path: str) -> str | None:
    """A path as git spells a folder of the work tree, or None if it is not in it."""
    if top is None or not f"{path}/".startswith(top.rstrip("/") + "/"):
        return None
    return "" if path == top else os.path.relpath(path, top) + "/"


def _import_commits(repository: Repository, location: Location, path: str, folder: str | None) -> Absorbed | None:
    """None if no commit touches memory."""
    own_folder = _folder_below(location.top, repository.root)
    with Git.open(location) as git:
        reader = Revisions(git, repository.tracker)
        named = _folder_below(location.top, path)
        if folder is not None:
            folder = _folder_below("/", os.path.normpath("/" + folder.lstrip("/"))) or ""
        elif named and named != ".git/" and not (own_folder or "").startswith(named):
            folder = named
        else:
            folder = reader.find_folder(repository.root, repository.present()) if own_folder is None else own_folder
        if not (revisions := list(reader.of(folder))):
            return None
        with repository.locked():
            # In git's own work tree, files that are not there have been deleted.
            present, is_work_tree = repository.present(), folder == own_folder
            is_unfilled = repository.awaits_files(present) or not (
                is_work_tree or present.table or present.timeline.head
            )
            added = _store(repository, reader, present, revisions, is_work_tree=is_work_tree)
            if added and is_unfilled:
                repository.store.local.write(UNFILLED_NOTE, {"commit": revisions[-1].commit.id})
    if added and reader.unreadable:
        repository.notify(
            f"Git could not give every version of {len(reader.unreadable):,} of the files, such as "
            f"{min(reader.unreadable)}. Where one is missing, the version before it is kept."
        )
    if added and os.path.exists(location.shallow_file):
        repository.notify("This is a shallow clone. For older commits, run `git fetch --unshallow` and import again.")
    return Absorbed(added, len(revisions) - len(added), {}, ())


def _store(
    repository: Repository, reader: Revisions, present: Present, revisions: Sequence[Revision], *, is_work_tree: bool
) -> tuple[str, ...]:
    timeline = present.timeline
    if not (new := _new_positions(timeline, revisions)):
        return ()

    def read(digest: str) -> bytes:
        if digest in reader.sizes:
            return reader.read(digest)
        path = on_disk.get(digest)
        return present.read(path) if path else timeline.view.read(digest)

    on_disk = {entry.digest: path for path, entry in present.table.items()}
    placer = Placer(revisions, present.table, read)
    before = _arrange(timeline, revisions, new, placer)
    taken = {snapshot.id for snapshot in timeline.newest_first()}
    weaver = Weaver(reader.sizes, present.table, taken)
    rebuild(repository, "import", weaver.weave(versions_of(timeline), before), read)
    record_decisions(repository, [Decision(IMPORTED_RANGE, None, revisions[-1].commit.id, revisions[0].commit.id)])
    is_behind = present.table and placer.commits_before(present.table, utc_now(), 0) < len(revisions)
    if is_behind and None in before and not is_work_tree:
        repository.snapshot(reason="checkout", message="These files are behind the imported repository")
    return tuple(weaver.added)


def _positions(revisions: Sequence[Revision]) -> dict[object, int]:
    return {revision.commit.id: position for position, revision in enumerate(revisions)}


def _new_positions(timeline: Timeline, revisions: Sequence[Revision]) -> list[int]:
    positions = _positions(revisions)
    known = {positions.get(snapshot.commit) for snapshot in timeline.newest_first()}
    for decision in read_decisions(timeline):
        if decision.kind == IMPORTED_RANGE and decision.key in positions:
            known.update(range(positions.get(decision.value, 0), positions[decision.key] + 1))
    return [position for position in range(len(revisions)) if position not in known]


def _arrange(
    timeline: Timeline, revisions: Sequence[Revision], new: list[int], placer: Placer
) -> dict[str | None, list[Revision]]:
    """The new commits by the snapshot that they go before. Those imported earlier are fixed points."""
    positions, waiting, count = _positions(revisions), new[::-1], 0
    ceilings = list(accumulate((positions.get(it.commit, len(revisions)) for it in timeline.newest_first()), min))
    before: dict[str | None, list[Revision]] = {}
    # An accept speaks of a snapshot and the one after it. A commit between them would open the loss again.
    judged = {decision.snapshot for decision in read_decisions(timeline)}
    previous = ""
    for snapshot, table in versions_of(timeline):
        ceiling = ceilings.pop()
        if snapshot.commit in positions:
            count = positions[snapshot.commit] + 1
        # Nothing comes between a rollback or dream and the snapshot that was taken for it.
        elif waiting and waiting[-1] < ceiling and not snapshot.undo:
            count = min(placer.commits_before(table, snapshot.timestamp, count), ceiling)
        while waiting and waiting[-1] < count:
            revision = revisions[waiting.pop()]
            if previous not in judged:
                before.setdefault(snapshot.id, []).append(revision)
        previous = snapshot.id
    if waiting:
        before[None] = [revisions[position] for position in reversed(waiting)]
    return before

"""Taking back the workspace's own history: from the mirror of a lost store, or the other side of a fork."""

from collections.abc import Iterator

from contextguard import disk
from contextguard.errors import disk_errors
from contextguard.history.absorb import Absorbed, absorb, combined
from contextguard.history.repository import Repository
from contextguard.history.sources import open_forks, open_store
from contextguard.store.copies import erase
from contextguard.store.store import FORK_NOTICE


def recover(repository: Repository) -> Absorbed:
    """Join each such history with whatever was saved here. No snapshot of either is dropped."""
    result = combined(_join_all(repository))
    repository.require_folder()
    if FORK_NOTICE in repository.notices and not repository.store.view().forks:
        repository.notices.remove(FORK_NOTICE)
    return result


def _join_all(repository: Repository) -> Iterator[Absorbed]:
    if repository.store.view().forks:
        with repository.locked():
            for side in open_forks(repository.store.view()):
                yield absorb(repository, side, is_import=False)
    for orphan in reversed(_orphans(repository)):
        with disk_errors("create the workspace"):
            disk.make_folder(repository.root)
        result = combined(absorb(repository, side, is_import=False) for side in open_store(orphan))
        view = repository.store.view()
        if all(map(view.is_complete, view.copies)) and not result.damaged:
            erase(orphan)
        yield result


def discard_lost_history(repository: Repository) -> tuple[str, ...]:
    if repository.store.view().forks:
        with repository.locked():
            repository.store.view()  # Sets a mirror of the other side aside, which makes it a lost history.
    orphans = tuple(_orphans(repository))
    for orphan in orphans:
        erase(orphan)
    return orphans


def _orphans(repository: Repository) -> list[str]:
    return repository.store.mirror.orphans(repository.store.identify())

"""Making sure that a redacted secret is in no copy of the history that was ever written."""

import os
from collections.abc import Iterator

from contextguard import disk
from contextguard.errors import DiskError, StoreDamaged, UnsafeWrite
from contextguard.history.repository import Repository
from contextguard.history.scrubber import Scrubber
from contextguard.store import copies
from contextguard.store.mirror import adds_nothing, mirrors_at
from contextguard.store.place import own_store
from contextguard.store.view import PACKS, View


def require_clean_copies(repository: Repository, scrubber: Scrubber) -> None:
    """Update every copy that can be, and then raise for the first that may still hold the secret."""
    with repository.locked():
        failures = list(_clean_mirrors(repository, scrubber))
    if failures:
        raise failures[0]


def _out_of_reach(place: str) -> DiskError:
    return DiskError(
        f"The present files are clean, but the secret may still be in {place}, which could not be updated.",
        hint="Mount its disk or make it writable, then run `redact` again. "
        "If it is gone for good, first run `ctxguard check --forget-missing`.",
    )


def _clean_mirrors(repository: Repository, scrubber: Scrubber) -> Iterator[DiskError | UnsafeWrite]:
    store = repository.store
    store_id, view = store.identify(), store.sync()
    yield from (_out_of_reach(copy) for copy in view.copies if not _holds_only(copy, view))
    # Each other mirror, and whether it is ours to write to.
    others = dict.fromkeys(store.mirror.orphans(store_id), True)
    for used in store.mirror.ever_used():
        theirs = None if used.root == repository.root else copies.read_marker(own_store(used.root))
        if theirs == store_id:
            repository.notify(f"This history began in {used.root}, which has its own. Run `redact` there too.")
            continue
        try:
            found = [mirror for mirror in mirrors_at(used.place) if os.path.basename(mirror) != theirs]
            others |= dict.fromkeys(found, used.root == repository.root or not os.path.exists(used.root))
            if used.is_removable and not found and not os.path.isdir(f"{used.place}/local"):
                yield _out_of_reach(used.base)
        except OSError:
            yield _out_of_reach(used.place)
    for mirror in others.keys() - view.copies:
        try:
            if not (others[mirror] and adds_nothing(mirror, store.folder)):
                if scrubber.is_in(View([mirror])):
                    yield _still_in(repository, mirror)
            elif os.path.basename(mirror) != store_id:
                copies.erase(mirror)  # `recover` has taken in all of it.
            else:
                copies.catch_up(mirror, View([store.folder, mirror]))
                if not _holds_only(mirror, view):
                    yield _out_of_reach(mirror)
        except (OSError, DiskError, StoreDamaged):
            yield _out_of_reach(mirror)


def _holds_only(copy: str, view: View) -> bool:
    try:
        names = disk.list_folder(os.path.join(copy, PACKS))
    except OSError:
        return False
    # A file manager's or a sync program's own files are no concern of ours.
    return {name for name in names if ".pack" in name} == {str(pack.name) for pack in view.packs}


def _still_in(repository: Repository, mirror: str) -> UnsafeWrite:
    if mirror in repository.store.mirror.orphans(repository.store.identify()):
        recover = repository.command("recover")
        hint = f"Run `{recover}` and then `redact` again, or `{recover} --discard`."
    else:
        hint = "Delete that folder, after `ctxguard import` if you want what it has. Then run `redact` again."
    return UnsafeWrite(
        f"The store is clean, but the secret is still in the mirror of an earlier store: {mirror}", hint=hint
    )

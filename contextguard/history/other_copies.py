"""Making sure that a redacted secret is in no copy of the history that was ever written."""

import os
from collections.abc import Iterator

from contextguard import disk
from contextguard.errors import CtxguardError, DiskError, RemoteFailed, StoreDamaged, UnsafeWrite
from contextguard.history.records import utc_now
from contextguard.history.remote import key_for
from contextguard.history.repository import Repository
from contextguard.history.scrubber import Scrubber
from contextguard.store import copies
from contextguard.store.mirror import adds_nothing, mirrors_at
from contextguard.store.place import own_store
from contextguard.store.remote.catalog import as_store, read_catalog
from contextguard.store.remote.keys import Key
from contextguard.store.remote.push import folder_path, objects_of, push
from contextguard.store.remote.settings import Place, read_setting, remote_state
from contextguard.store.remote.transport import transport_to
from contextguard.store.view import PACKS, View


def require_clean_copies(repository: Repository, scrubber: Scrubber) -> None:
    """Update every copy that can be, and then raise for the first that may still hold the secret."""
    with repository.locked():
        failures = list(_clean_mirrors(repository, scrubber))
    failures += _clean_remotes(repository, scrubber)
    if failures:
        raise failures[0]


def _out_of_reach(place: str) -> DiskError:
    return DiskError(
        f"The present files are clean, but the secret may still be in {place}, which could not be updated.",
        hint="Mount its disk or make it writable, then run `redact` again. "
        "If it is gone for good, first run `ctxguard check --forget-missing`.",
    )


def _clean_mirrors(repository: Repository, scrubber: Scrubber) -> Iterator[CtxguardError]:
    store = repository.store
    store_id, view = store.identify(), store.sync()
    yield from (_out_of_reach(copy) for copy in view.copies if not _holds_only(copy, view))
    # Each other mirror, and whether it is ours to write to.
    others = dict.fromkeys(store.mirror.orphans(store_id), True)
    out_of_reach = store.mirror.out_of_reach()
    for used in store.mirror.ever_used():
        theirs = None if used.root == repository.root else copies.read_marker(own_store(used.root))
        if theirs == store_id:
            repository.notify(f"This history began in {used.root}, which has its own. Run `redact` there too.")
        elif used in out_of_reach:
            yield _out_of_reach(used.place)
        else:
            found = [mirror for mirror in mirrors_at(used.place) if os.path.basename(mirror) != theirs]
            others |= dict.fromkeys(found, used.root == repository.root or not os.path.exists(used.root))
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


def _clean_remotes(repository: Repository, scrubber: Scrubber) -> Iterator[CtxguardError]:
    store, erase = repository.store, repository.command("remote", "remove", "--erase")
    try:
        if remote_state(store):
            push(store, utc_now())
        for place in read_setting(store).earlier:
            if _may_hold(place, scrubber):
                yield UnsafeWrite(
                    f"The store is clean, but the secret may still be in an earlier history on {place.target}",
                    hint=f"Delete {folder_path(place)} there, or run `{erase}` and add the remote again. "
                    "Then run `redact` again.",
                )
    except CtxguardError as error:
        yield RemoteFailed(
            f"The store is clean, but the secret may still be on the remote. {error}",
            hint=f"{error.hint or ''} Then run `redact` again. "
            "If the remote is gone for good, first run `ctxguard remote remove` and `ctxguard check --forget-missing`.",
        )


def _may_hold(place: Place, scrubber: Scrubber) -> bool:
    """Without the key, anything that is there may."""
    transport = transport_to(place)
    if not (paths := objects_of(place, transport.sizes(Key(place.recipient).shelf))):
        return False
    if not (key := key_for(place)):
        return True
    for history in read_catalog(transport, key).histories:
        if paths == {history.state, *history.packs}:
            with as_store(key, history, transport.get(history.packs)) as (folder, problems):
                return bool(problems) or scrubber.is_in(View([folder]))
    return True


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

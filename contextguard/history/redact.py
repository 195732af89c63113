"""Removing a secret from the present files and from every stored copy."""

import os
from collections.abc import Iterator
from functools import cache
from itertools import chain, count
from typing import NamedTuple

from contextguard import disk
from contextguard.errors import UnsafeWrite
from contextguard.history.decisions import decisions_in
from contextguard.history.other_copies import require_clean_copies
from contextguard.history.rebuild import Version, rebuild, versions_of
from contextguard.history.records import Snapshot
from contextguard.history.repository import Present, Repository
from contextguard.history.rewrite import Edit, is_dangling, rewrite
from contextguard.history.scan import unreadable_at
from contextguard.history.scope import Scope
from contextguard.history.scrubber import Scrubber
from contextguard.history.table import Entry, Table
from contextguard.history.waiting import drop_tainted
from contextguard.store.codec import digest_of, from_json, to_json
from contextguard.store.place import MIRRORS_NOTE, OWNER_NOTE, REMOTE_NOTE
from contextguard.store.verify import require_intact, require_one_history
from contextguard.store.view import View, blobs_of


class Sighting(NamedTuple):
    """Where a secret is. Never holds the secret, even if a file's name does."""

    # Line numbers in each present file.
    files: dict[str, tuple[int, ...]]
    snapshots: tuple[str, ...]
    snapshot_files: tuple[str, ...]
    drafts: int
    # It is in a pin or another decision, or in a pruned snapshot whose bytes are still there.
    elsewhere: bool = False

    @property
    def is_found(self) -> bool:
        return bool(self.files or self.snapshots or self.drafts or self.elsewhere)


def _tainted(view: View, scrubber: Scrubber) -> dict[str, bytes]:
    """The clean content of each stored file that holds the secret, by its old digest."""
    scrubbed = ((blob, scrubber.data(blob.data)) for blob in blobs_of(view.packs) if blob.name)
    return {blob.digest: clean for blob, clean in scrubbed if clean != blob.data}


def _readable(present: Present) -> list[str]:
    return [path for path in sorted(present.table) if not unreadable_at(path, present.scan.unreadable)]


def _scrubber_for(root: str, present: Present, secret: str) -> Scrubber:
    """The first one that gives no file the name of another, such as one that was redacted before."""

    def keeps_names_apart(scrubber: Scrubber) -> bool:
        for table in chain([present.table], (table for _, table in versions_of(present.timeline))):
            names = [scrubber.name(path) for path in table if scrubber.name(path) != path]
            if not table.keys().isdisjoint(names):
                return False
        renamed = set(map(scrubber.name, present.table)) - present.table.keys()
        return not any(os.path.lexists(f"{root}/{path}") for path in renamed)

    return next(filter(keeps_names_apart, (Scrubber(secret, number) for number in count(1))))


def find_secret(repository: Repository, secret: str) -> Sighting:
    repository.require_memory()
    present = repository.present()
    return _find(repository, present, _scrubber_for(repository.root, present, secret))


def _find(repository: Repository, present: Present, scrubber: Scrubber) -> Sighting:
    files = {}
    for path in _readable(present):
        if (lines := scrubber.lines(present.read(path))) or scrubber.name(path) != path:
            files[scrubber.name(path)] = lines
    tainted = _tainted(present.timeline.view, scrubber)
    snapshots, snapshot_files = [], set[str]()
    is_named = cache(lambda name: scrubber.name(name) != name)
    for snapshot, table in versions_of(present.timeline):
        paths = [
            path for path, at in table.items() if at.digest in tainted or is_named(path) or is_named(at.link or "")
        ]
        if paths or _scrub_fields(snapshot, scrubber) != snapshot:
            snapshots.append(snapshot.id)
            snapshot_files.update(map(scrubber.name, paths))
    drafts = [disk.read_bytes(path) for path in repository.store.drafts()]
    in_drafts = sum(scrubber.data(draft) != draft for draft in drafts)
    elsewhere = not snapshots and scrubber.is_in(present.timeline.view)
    return Sighting(files, tuple(snapshots), tuple(sorted(snapshot_files)), in_drafts, elsewhere)


def redact(repository: Repository, secret: str) -> Sighting:
    """Returns where the secret was. Raises, after doing all it can, unless every copy is clean."""
    Scrubber(secret)  # What cannot be a secret is refused before a store is made.
    repository.require_memory()
    with repository.locked():
        require_intact(view := repository.store.view(), "redact")
        require_one_history(view, "redact")
        present = repository.present()
        scrubber = _scrubber_for(repository.root, present, secret)
        sighting = _find(repository, present, scrubber)
        edits = []
        for path in _readable(present):
            old = present.read(path)
            if (new_path := scrubber.name(path)) != path:
                edits += [Edit(new_path, None, scrubber.data(old), present.table[path].mode), Edit(path, old, None)]
            elif (new := scrubber.data(old)) != old:
                edits.append(Edit(path, old, new))
        result = rewrite(repository, edits, reason="redact", tag=None, can_wait=False).after if edits else None
        for leftover in present.scan.listing.leftovers:
            disk.remove(leftover)
        _remove_folders(repository, scrubber)
        _scrub_notes(repository, scrubber)
        if edits or sighting.snapshots or sighting.elsewhere:
            _scrub_history(repository, scrubber, result)
    require_clean_copies(repository, scrubber)
    if unread := [path for path in present.scan.unreadable if not is_dangling(repository.root, path)]:
        raise UnsafeWrite(
            f"The store is clean, but {scrubber.name(unread[0])} is unreadable and may still hold the secret.",
            hint="Make it readable or move it away, then run `redact` again.",
        )
    return sighting


def _remove_folders(repository: Repository, scrubber: Scrubber) -> None:
    """Those that carry the secret in their path, and hold no file any more."""
    root, named = repository.root, []
    for top in filter(repository.tracker.enters, disk.list_folder(root)):
        # As in a scan, only memory's own link is followed.
        is_followed = top.lower().startswith("memor") or not os.path.islink(f"{root}/{top}")
        for folder, subfolders, _ in os.walk(f"{root}/{top}") if is_followed else ():
            path = folder.removeprefix(root + "/")
            subfolders[:] = [name for name in subfolders if repository.tracker.enters(f"{path}/{name}")]
            named += [path] if scrubber.name(path) != path else []
    for path in reversed(named):
        try:
            os.rmdir(f"{root}/{path}")
        except OSError as error:
            repository.notify(f"The secret is still in the name of the folder {scrubber.text(path)}: {error.strerror}")


def _scrub_notes(repository: Repository, scrubber: Scrubber) -> None:
    store = repository.store
    store.cache.clear()
    for folder in (store.drafts_folder, store.local.folder):
        disk.remove_temporaries(folder)
    for path in store.drafts():
        draft = disk.read_bytes(path)
        if scrubber.data(draft) != draft:
            disk.write_durably(path, scrubber.data(draft))
    drop_tainted(repository, scrubber.data)
    # These hold no memory text, and are needed to reach every copy.
    for name in set(store.local.names()) - {MIRRORS_NOTE, OWNER_NOTE, REMOTE_NOTE}:
        note = to_json(store.local.read(name))
        if scrubber.data(note) != note:
            store.local.remove(name)


def _scrub_history(repository: Repository, scrubber: Scrubber, result: str | None) -> None:
    timeline = repository.timeline()
    tainted = _tainted(timeline.view, scrubber)
    for state in {snapshot.state for snapshot in timeline.newest_first() if snapshot.state}:
        old = from_json(timeline.view.read(state))
        if (new := scrubber.value(old)) != old:
            tainted[state] = to_json(new)
    new_digests = {digest: digest_of(data) for digest, data in tainted.items()}
    contents = {new_digests[digest]: data for digest, data in tainted.items()}

    def clean(entry: Entry) -> Entry:
        if entry.digest in tainted:
            entry = entry._replace(digest=new_digests[entry.digest], size=len(tainted[entry.digest]))
        return entry._replace(link=scrubber.name(entry.link)) if entry.link else entry

    def versions() -> Iterator[Version]:
        previous = None
        for snapshot, table in versions_of(timeline):
            cleaned: Table = {scrubber.name(path): clean(entry) for path, entry in table.items()}
            # With the snapshot before it scrubbed too, the result of the redaction records no change.
            if snapshot.id == result and cleaned == previous:
                continue
            previous = cleaned
            state = snapshot.state and new_digests.get(snapshot.state, snapshot.state)
            yield _scrub_fields(snapshot, scrubber)._replace(state=state), cleaned

    def read(digest: str) -> bytes:
        return contents.get(digest) or timeline.view.read(digest)

    # In the same write as the snapshots, so that no kill can leave an accept apart from its loss.
    decisions = [
        each._replace(key=scrubber.value(each.key), value=scrubber.value(each.value))
        for each in decisions_in(timeline.view.packs)
    ]
    decisions.sort(key=lambda decision: decision.value is not None)  # Two keys may now be one.
    rebuild(repository, "redact", versions(), read, decisions=decisions)


def _scrub_fields(snapshot: Snapshot, scrubber: Scrubber) -> Snapshot:
    return snapshot._replace(
        tags=tuple(dict.fromkeys(map(scrubber.text, snapshot.tags))),
        message=snapshot.message and scrubber.text(snapshot.message),
        author=snapshot.author and scrubber.text(snapshot.author),
        settled_losses=scrubber.value(snapshot.settled_losses),
        scope=snapshot.scope and Scope(snapshot.scope.host, *scrubber.value(snapshot.scope[1:])),
    )

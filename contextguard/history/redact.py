"""Removing a secret from the present files and from every stored copy."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from itertools import chain, count
from typing import NamedTuple

from contextguard import disk
from contextguard.errors import DiskError, UnsafeWrite
from contextguard.history.rebuild import Version, rebuild, versions_of
from contextguard.history.repository import Present, Repository
from contextguard.history.rewrite import Edit, is_dangling, rewrite
from contextguard.history.scan import unreadable_at
from contextguard.history.scrubber import Scrubber
from contextguard.history.table import Entry, Table
from contextguard.store.codec import digest_of, to_json
from contextguard.store.mirror import MIRRORS_NOTE
from contextguard.store.verify import require_intact
from contextguard.store.view import PACKS, View, blobs_of

# Wraps the rewriting, given what becomes of a path and of a text.
Around = Callable[[Repository, Callable[[str], str], Callable[[str], str]], AbstractContextManager[None]]


class Sighting(NamedTuple):
    """Where a secret is. Never holds the secret, even if a file's name does."""

    # Line numbers in each present file.
    files: dict[str, tuple[int, ...]]
    snapshots: tuple[str, ...]
    snapshot_files: tuple[str, ...]
    drafts: int

    @property
    def is_found(self) -> bool:
        return bool(self.files or self.snapshots or self.drafts)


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
            names = [scrubber.name(path) for path in table if secret in path]
            if not table.keys().isdisjoint(names):
                return False
        return not any(os.path.lexists(f"{root}/{scrubber.name(path)}") for path in present.table if secret in path)

    return next(filter(keeps_names_apart, (Scrubber(secret, number) for number in count(1))))


def find_secret(repository: Repository, secret: str) -> Sighting:
    repository.require_memory()
    present = repository.present()
    return _find(repository, present, secret, _scrubber_for(repository.root, present, secret))


def _find(repository: Repository, present: Present, secret: str, scrubber: Scrubber) -> Sighting:
    files = {}
    for path in _readable(present):
        if (lines := scrubber.lines(present.read(path))) or scrubber.name(path) != path:
            files[scrubber.name(path)] = lines
    tainted = _tainted(present.timeline.view, scrubber)
    snapshots, snapshot_files = [], set[str]()
    for snapshot, table in versions_of(present.timeline):
        if paths := [
            path for path, at in table.items() if at.digest in tainted or secret in f"{path}\0{at.link or ''}"
        ]:
            snapshots.append(snapshot.id)
            snapshot_files.update(map(scrubber.name, paths))
    drafts = [disk.read_bytes(path) for path in repository.store.drafts()]
    in_drafts = sum(scrubber.data(draft) != draft for draft in drafts)
    return Sighting(files, tuple(snapshots), tuple(sorted(snapshot_files)), in_drafts)


def redact(repository: Repository, secret: str, around: Around) -> Sighting:
    """Returns where the secret was. Raises, after doing all it can, unless every copy is clean."""
    Scrubber(secret)  # What cannot be a secret is refused before a store is made.
    repository.require_memory()
    with repository.locked():
        require_intact(repository.store.view(), "redact")
        present = repository.present()
        scrubber = _scrubber_for(repository.root, present, secret)
        sighting = _find(repository, present, secret, scrubber)
        edits = []
        for path in _readable(present):
            old = present.read(path)
            if (new_path := scrubber.name(path)) != path:
                edits += [Edit(new_path, None, scrubber.data(old), present.table[path].mode), Edit(path, old, None)]
            elif (new := scrubber.data(old)) != old:
                edits.append(Edit(path, old, new))
        with around(repository, scrubber.name, scrubber.text):
            result = rewrite(repository, edits, reason="redact", tag=None).after if edits else None
            for leftover in present.scan.leftovers:
                disk.remove(leftover)
            _remove_folders(repository, secret, scrubber)
            _scrub_notes(repository, scrubber)
            if edits or sighting.snapshots:
                _scrub_history(repository, scrubber, result)
        unread = [path for path in present.scan.unreadable if not is_dangling(repository.root, path)]
        _require_clean(repository, scrubber, unread)
    return sighting


def _remove_folders(repository: Repository, secret: str, scrubber: Scrubber) -> None:
    """Those that carry the secret in their path, and hold no file any more."""
    root, named = repository.root, []
    for top in filter(repository.tracker.enters, disk.list_folder(root)):
        # As in a scan, only memory's own link is followed.
        is_followed = top.lower().startswith("memor") or not os.path.islink(f"{root}/{top}")
        for folder, subfolders, _ in os.walk(f"{root}/{top}") if is_followed else ():
            path = folder.removeprefix(root + "/")
            subfolders[:] = [name for name in subfolders if repository.tracker.enters(f"{path}/{name}")]
            named += [path] if secret in path else []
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
    # The list of mirrors holds no memory text, and is needed to reach them all.
    for name in set(store.local.names()) - {MIRRORS_NOTE}:
        note = to_json(store.local.read(name))
        if scrubber.data(note) != note:
            store.local.remove(name)


def _scrub_history(repository: Repository, scrubber: Scrubber, result: str | None) -> None:
    timeline = repository.timeline()
    tainted = _tainted(timeline.view, scrubber)
    for state in {snapshot.state for snapshot in timeline.newest_first() if snapshot.state}:
        # The state holds hashes and file names, so only a name in it can be the secret.
        old = json.loads(timeline.view.read(state))
        if (new := _scrub_names(old, scrubber)) != old:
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
            settled = snapshot.settled_losses and tuple((scrubber.name(p), n) for p, n in snapshot.settled_losses)
            state = snapshot.state and new_digests.get(snapshot.state, snapshot.state)
            yield snapshot._replace(state=state, settled_losses=settled), cleaned

    rebuild(repository, "redact", versions(), lambda digest: contents.get(digest) or timeline.view.read(digest))


def _scrub_names(value: object, scrubber: Scrubber) -> object:
    if isinstance(value, dict):
        return {_scrub_names(key, scrubber): _scrub_names(item, scrubber) for key, item in value.items()}
    if isinstance(value, list):
        return [_scrub_names(item, scrubber) for item in value]
    return scrubber.name(value) if isinstance(value, str) and value.lower().endswith(".md") else value


def _holds_only(copy: str, packs: set[str]) -> bool:
    try:
        names = disk.list_folder(os.path.join(copy, PACKS))
    except OSError:
        return False
    # A file manager's or a sync program's own files are no concern of ours.
    return {name for name in names if ".pack" in name} == packs


def _require_clean(repository: Repository, scrubber: Scrubber, unreadable: list[str]) -> None:
    store = repository.store
    live = {str(pack.name) for pack in store.sync(former=True).packs}
    stale = store.mirror.unreachable()
    for copy in store.copies(former=True):
        if not _holds_only(copy, live):
            stale.append(copy)
    if stale:
        raise DiskError(
            f"The present files are clean, but the secret may still be in {stale[0]}, which could not be updated.",
            hint="Make that folder writable, or create it empty if it is gone for good, then run `redact` again.",
        )
    if any(scrubber.is_in(View([orphan])) for orphan in store.mirror.orphans(store.identify())):
        raise UnsafeWrite(
            "The store is clean, but the secret is still in the mirror of an earlier store.",
            hint=f"Run `{repository.command('recover')}` and then `redact` again, "
            f"or `{repository.command('recover', '--discard')}`.",
        )
    if unreadable:
        raise UnsafeWrite(
            f"The store is clean, but {scrubber.name(unreadable[0])} is unreadable and may still hold the secret.",
            hint="Make it readable or move it away, then run `redact` again.",
        )

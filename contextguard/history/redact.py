"""Removing a secret from the present files and from every stored copy."""

import json
import os
from collections.abc import Iterator
from typing import NamedTuple

from contextguard import disk
from contextguard.errors import BadInput, DiskError, UnsafeWrite
from contextguard.facts.credentials import MASK
from contextguard.history.rebuild import Version, rebuild, versions_of
from contextguard.history.repository import Present, Repository
from contextguard.history.rewrite import Edit, is_dangling, rewrite
from contextguard.history.scan import unreadable_at
from contextguard.history.table import Entry, Table
from contextguard.store.codec import digest_of, to_json
from contextguard.store.mirror import MIRRORS_NOTE
from contextguard.store.verify import require_intact
from contextguard.store.view import PACKS, View, blobs_of

SHORTEST_SECRET = 4
ENCODINGS = {"utf-8": "surrogateescape", "utf-16-le": "surrogatepass", "utf-16-be": "surrogatepass"}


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


class Scrubber:
    def __init__(self, secret: str) -> None:
        if len(secret.strip()) < SHORTEST_SECRET or secret in MASK:
            raise BadInput(f"A secret needs at least {SHORTEST_SECRET} characters, and cannot be part of {MASK}.")
        self._secret = secret
        text = secret.replace("\r\n", "\n")
        spellings = dict.fromkeys([text.replace("\n", "\r\n"), text, json.dumps(text)[1:-1]])
        # Blank lines stand in for the lines of a long key, so that line numbers stay true.
        self._replacements = [
            (form.encode(encoding, errors), (MASK + "".join(filter("\r\n".count, form))).encode(encoding))
            for encoding, errors in ENCODINGS.items()
            for form in spellings
        ]

    def data(self, data: bytes) -> bytes:
        for secret, mask in self._replacements:
            data = data.replace(secret, mask)
        return data

    def name(self, name: str) -> str:
        return name.replace(self._secret, MASK)

    def lines(self, data: bytes) -> tuple[int, ...]:
        pairs = zip(data.split(b"\n"), self.data(data).split(b"\n"), strict=False)
        return tuple(number for number, (old, new) in enumerate(pairs, 1) if old != new)

    def is_in(self, view: View) -> bool:
        stored = (record for pack in view.packs for record in pack.records if b'"changes"' in record)
        paths = (path for record in stored for path in json.loads(record).get("changes", ()))
        return any(self.name(path) != path for path in paths) or any(
            self.name(blob.name) != blob.name or (blob.name and self.data(blob.data) != blob.data)
            for blob in blobs_of(view.packs)
        )


def _tainted(view: View, scrubber: Scrubber) -> dict[str, bytes]:
    """The clean content of each stored file that holds the secret, by its old digest."""
    scrubbed = ((blob, scrubber.data(blob.data)) for blob in blobs_of(view.packs) if blob.name)
    return {blob.digest: clean for blob, clean in scrubbed if clean != blob.data}


def _readable(present: Present) -> list[str]:
    return [path for path in sorted(present.table) if not unreadable_at(path, present.scan.unreadable)]


def find_secret(repository: Repository, secret: str) -> Sighting:
    repository.require_memory()
    scrubber, present = Scrubber(secret), repository.present()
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
    count = sum(scrubber.data(draft) != draft for draft in drafts)
    return Sighting(files, tuple(snapshots), tuple(sorted(snapshot_files)), count)


def redact(repository: Repository, secret: str) -> Sighting:
    """Returns where the secret was. Raises, after doing all it can, unless every copy is clean."""
    scrubber, store = Scrubber(secret), repository.store
    repository.require_memory()
    with repository.locked():
        require_intact(store.view(), "redact")
        sighting, present = find_secret(repository, secret), repository.present()
        edits = []
        for path in _readable(present):
            old = present.read(path)
            if (new_path := scrubber.name(path)) != path:
                edits += [Edit(new_path, None, scrubber.data(old), present.table[path].mode), Edit(path, old, None)]
            elif (new := scrubber.data(old)) != old:
                edits.append(Edit(path, old, new))
        result = rewrite(repository, edits, reason="redact", tag=None).after if edits else None
        for leftover in present.scan.leftovers:
            disk.remove(leftover)
        _scrub_notes(repository, scrubber)
        if edits or sighting.snapshots:
            _scrub_history(repository, scrubber, result)
        unread = [path for path in present.scan.unreadable if not is_dangling(repository.root, path)]
        _require_clean(repository, scrubber, unread)
    return sighting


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

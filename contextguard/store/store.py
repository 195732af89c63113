"""Writing to the store: each write is one new pack, and goes to the mirror too."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from typing import Any

from contextguard import disk
from contextguard.config import MirrorChoice
from contextguard.discovery import store_folder
from contextguard.errors import StoreBusy, StoreDamaged, disk_errors
from contextguard.store import copies
from contextguard.store.codec import FAST, MERGE, digest_of
from contextguard.store.lineage import checksums_of
from contextguard.store.lock import Lock
from contextguard.store.mirror import Mirror, base_of
from contextguard.store.notes import Notes
from contextguard.store.pack import Blob, Content, Origin, Pack, PackName, build_pack
from contextguard.store.place import OWNER_NOTE, as_owner, own_store
from contextguard.store.view import PACKS, View, blobs_of, pack_path, packs_in

MERGE_FAN = 16
LARGE_PACK = 100_000
KEPT_DRAFTS = 5
MIRROR_ANNOUNCEMENT = "A second copy of this history is kept in"
FORK_NOTICE = (
    "Two copies of this store were both written to. Both histories are kept, and this is one of them. "
    "`ctxguard recover` joins them."
)
PENDING = ".pending"
SCHEDULE_NOTE = "schedule"


class Store:
    def __init__(self, root: str, mirror: MirrorChoice, patience: float, notify: Callable[[str], None]) -> None:
        self.root, self.folder = root, own_store(root)
        self.cache = Notes(os.path.join(self.folder, "cache"))
        self.local = Notes(os.path.join(self.folder, "local"))
        self.drafts_folder = os.path.join(self.folder, "drafts")
        self.mirror = Mirror(root, mirror, self.local)
        self.lock = Lock(self.folder)
        self._patience, self._notify = patience, notify

    def identify(self) -> str | None:
        """The store's id; None until its first write."""
        with disk_errors("read the store"):
            folder = self.folder
            return copies.read_marker(folder) or self.mirror.id_by_packs(folder) or copies.id_in_packs(folder)

    def copies(self, *, former: bool = False) -> list[str]:
        """The store's folder, then its mirror. With `former`, also mirrors that were moved or switched off."""
        if not (store_id := self.identify()):
            return [self.folder]
        mirrors = [self.mirror.folder(store_id), *(self.mirror.known(store_id) if former else [])]
        return [self.folder, *dict.fromkeys(filter(None, mirrors))]

    def view(self) -> View:
        with disk_errors("read the store"):
            view = View(self.copies())
            mirror = view.copies[-1]
            former = not view.held[mirror] and mirror != self.folder and self.mirror.left_behind(self.folder, mirror)
            view = View([self.folder, former]) if former else view
            if view.forks and self.lock.is_held:
                view = self._keep_apart(view)
        if view.forks:
            self._notify(FORK_NOTICE)
        return view

    def _keep_apart(self, view: View) -> View:
        """A mirror that has a side of a fork which the store lacks is that side's only copy, and stays as it is."""
        if all(side[-1].name in view.held[self.folder] for side in view.forks):
            return view
        with suppress(OSError):
            copies.catch_up(self.folder, view)
            self.mirror.set_aside(view.copies[1])
        return View(view.copies)

    @contextmanager
    def locked(self, *, prepare: bool = True) -> Iterator[None]:
        """Hold the lock, and create whatever the store lacks unless `prepare` is off."""
        if self.lock.is_held:
            yield
            return
        with disk_errors("write to the store"):
            disk.make_folder(os.path.dirname(self.folder))
            disk.make_folder(self.folder, 0o700)
            with self.lock.hold(self._patience):
                if prepare:
                    store_id = self.identify()
                    self._claim()
                    copies.prepare(self.folder, store_id or copies.new_store_id())
                    if not store_id and (schedule := self.mirror.lasting.read(SCHEDULE_NOTE)):
                        self.local.write(SCHEDULE_NOTE, schedule)  # The schedule has outlived an earlier store.
                yield

    def _claim(self) -> None:
        if self.local.read(OWNER_NOTE) == (owner := as_owner(self.root)):
            return
        if own_store(self.root) != self.folder and os.path.isdir(f"{self.folder}/{PACKS}"):
            raise StoreBusy(
                "Another workspace that shares this memory folder has just taken its store. Nothing was saved.",
                hint="Run the command again, and this one gets a store of its own.",
            )
        if self.folder != store_folder(self.root) and not packs_in(self.folder):
            self._notify(f"The store in memory/ is another workspace's, so this one's history is kept in {self.folder}")
        self.local.write(OWNER_NOTE, owner)

    def write_cache(self, view: View, name: str, content: dict[str, Any]) -> None:
        """Keep a result if that costs no waiting, and no prune or redaction has outdated it meanwhile."""
        with suppress(OSError, StoreBusy), self.lock.hold(0):
            if view.packs and view.version == self.view().version:
                self.cache.write(name, content)

    def packed_bytes(self) -> int:
        return sum(os.path.getsize(pack_path(self.folder, name)) for name in packs_in(self.folder))

    def drafts(self) -> list[str]:
        """The files of the refused dream drafts that are kept, oldest first."""
        return [os.path.join(self.drafts_folder, name) for name in sorted(disk.list_folder(self.drafts_folder))]

    def keep_draft(self, name: str, data: bytes) -> str:
        """Needs the lock. The ending is not `.md`, or a host would index the draft as memory."""
        for old in self.drafts()[: 1 - KEPT_DRAFTS]:
            disk.remove(old)
        path = os.path.join(self.drafts_folder, f"{name}.txt")
        disk.make_folder(self.drafts_folder, 0o700)
        disk.write_durably(path, data)
        return path

    def append(
        self, view: View, records: Sequence[bytes], blobs: Iterable[Blob] = (), decisions: Sequence[Any] = ()
    ) -> None:
        """Add one write on top of `view`. This and the methods below need the lock."""
        self._require_recorded()
        name, data = self._next_write(view, Content(records, blobs, decisions))
        disk.write_durably(pack_path(self.folder, name), data)
        self._tidy()

    def hold_back(self, view: View, records: Sequence[bytes], blobs: Iterable[Blob]) -> Pack:
        """Put a write on the disk that counts only once `release` is called."""
        name, data = self._next_write(view, Content(records, blobs))
        disk.write_durably(path := pack_path(self.folder, name) + PENDING, data)
        return Pack(name, [path])

    def held_back(self) -> list[Pack]:
        with disk_errors("read the store"):
            files = [name for name in disk.list_folder(os.path.join(self.folder, PACKS)) if name.endswith(PENDING)]
        names = filter(None, (PackName.parse(name.removesuffix(PENDING)) for name in files))
        return [Pack(name, [pack_path(self.folder, name) + PENDING]) for name in names]

    def _require_recorded(self) -> None:
        """A write that is still held back would later be released beside this one, as a fork."""
        if self.held_back():
            raise StoreBusy("The last write to the files is not recorded yet.", hint="Run the command again.")

    def release(self, pack: Pack) -> None:
        path = pack_path(self.folder, pack.name)
        os.replace(path + PENDING, path)
        disk.sync_folder(os.path.dirname(path))
        self._tidy()

    def discard(self, pack: Pack) -> None:
        path = pack_path(self.folder, pack.name)
        disk.remove(path + PENDING)
        disk.sync_folder(os.path.dirname(path))

    def replace_all(self, view: View, content: Content, level: int = MERGE, absorbed: Sequence[Pack] = ()) -> None:
        """Swap the whole store for one new pack, in both copies. What the new pack leaves out is gone.

        `absorbed` are the packs of another history, which the new one stands in for too.
        """
        self._require_recorded()
        self.cache.clear()
        packs = [*view.packs, *absorbed]
        last = max((pack.name.last for pack in chain(packs, *view.forks)), default=0) + 1
        self._replace(1, last, content, Origin(sorted(checksums_of(packs))), level)
        self.sync()

    def sweep(self, view: View, leftovers: Iterable[tuple[Pack, Content]]) -> None:
        """Swap each pack for one with only that content, which is all that `view` needs of it."""
        self.cache.clear()
        for pack, content in leftovers:
            origin = Origin(sorted(checksums_of([pack])), pack.origin.after, view.packs[-1].name.checksum)
            self._replace(pack.name.first, pack.name.last, content, origin, MERGE)
        self.sync()

    def sync(self) -> View:
        """Bring both copies up to date. A mirror that cannot be written only warns: it catches up later."""
        view = self._keep_apart(View(self.copies()))
        for copy in view.copies:
            try:
                if copy == self.folder:
                    copies.catch_up(copy, view)
                elif self.mirror.is_missing(base_of(copy)):
                    self._notify(
                        f"The mirror in {base_of(copy)} is missing, so there is only one copy. Mount its disk, and it "
                        "will catch up. If it is gone for good, run `ctxguard check --forget-missing`."
                    )
                else:
                    view = self._update_mirror(copy, view)
            except OSError as error:
                self._notify(f"Could not update {copy}: {error.strerror}. It will catch up on a later run.")
        return view

    def _update_mirror(self, mirror: str, view: View) -> View:
        if is_new := not view.held[mirror]:
            self.mirror.follow_move(self.folder, mirror)
            view = View(view.copies)
        copies.prepare(mirror, os.path.basename(mirror))
        # Noted before any content goes there, so that `redact` knows of every copy.
        self.mirror.remember(mirror, is_new=is_new)
        copies.catch_up(mirror, view)
        if view.packs and not view.held[mirror]:
            self._notify(f"{MIRROR_ANNOUNCEMENT} {mirror}")
        return view

    def _next_write(self, view: View, content: Content) -> tuple[PackName, bytes]:
        origin = Origin(after=view.packs[-1].name.checksum if view.packs else None)
        return self._build(view.last_write + 1, view.last_write + 1, content, origin, FAST)

    def _build(self, first: int, last: int, content: Content, origin: Origin, level: int) -> tuple[PackName, bytes]:
        data = build_pack(self.identify() or copies.new_store_id(), content, origin, level)
        return PackName(first, last, digest_of(data)[:16]), data

    def _replace(self, first: int, last: int, content: Content, origin: Origin, level: int) -> None:
        name, data = self._build(first, last, content, origin, level)
        path = pack_path(self.folder, name)
        staged = disk.stage(path, data)
        # The old packs are about to be deleted on the strength of this one.
        Pack(name, [staged]).verify()
        disk.commit(staged, path)

    def _tidy(self) -> None:
        """The write is safe by now, so nothing that goes wrong here may report it as failed."""
        try:
            view = self.sync()
            while packs := _due_for_merge(_after_damage(_due_for_merge(view.packs))):
                packs = _large_one_apart(packs)
                records = (record for pack in packs for record in pack.records)
                content = Content(records, blobs_of(packs), [each for pack in packs for each in pack.decisions])
                origin = Origin(sorted(checksums_of(packs)), packs[0].origin.after)
                self._replace(packs[0].name.first, max(pack.name.last for pack in packs), content, origin, MERGE)
                self.sync()
                view = self.view()
        except (OSError, StoreDamaged) as error:
            self._notify(f"Saved, but could not merge the store's packs: {error}")


def _after_damage(packs: Sequence[Pack]) -> Sequence[Pack]:
    """The packs that follow the last missing or unreadable one. Damage is left as it is, and merging goes on."""
    start = len(packs)
    while start and packs[start - 1].is_readable():
        start -= 1
        if start and packs[start].name.first > packs[start - 1].name.last + 1:
            break
    return packs[start:]


def _large_one_apart(packs: Sequence[Pack]) -> Sequence[Pack]:
    """A first snapshot often outweighs all that follows. It is compressed again once, alone, and then left be."""
    first, *others = packs
    if first.size <= max(LARGE_PACK, sum(pack.size for pack in others)):
        return packs
    return others if first.origin.replaces else [first]


def _due_for_merge(packs: Sequence[Pack]) -> Sequence[Pack]:
    """Sixteen packs of one order of size become one of the next, so there are never many."""
    spans = [pack.name.last - pack.name.first + 1 for pack in packs]
    ceiling = MERGE_FAN
    while spans and spans[-1] >= ceiling:
        ceiling *= MERGE_FAN
    start = len(packs)
    while start and spans[start - 1] < ceiling:
        start -= 1
    return packs[start:] if len(packs) - start >= MERGE_FAN else []

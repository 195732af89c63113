"""Reading a remote with its key: which histories it holds, and their packs."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from contextguard import disk
from contextguard.errors import NewerFormat, StoreDamaged, disk_errors
from contextguard.store.pack import MALFORMED, Pack, PackName
from contextguard.store.remote.keys import Key
from contextguard.store.remote.objects import OBJECT, unpatched, unseal
from contextguard.store.remote.push import REMOTE_FORMAT
from contextguard.store.remote.transport import Transport
from contextguard.store.view import PACKS, View, pack_path


class History(NamedTuple):
    """The last push that reached one folder."""

    folder: str
    workspace: str
    machine: str
    store_id: str
    write: int
    pushed: str
    # The paths of the state, and of its packs.
    state: str
    packs: tuple[str, ...]


class Catalog(NamedTuple):
    # Newest first.
    histories: list[History]
    # By folder: a state that cannot be read, or that there is none.
    troubles: dict[str, str]
    sizes: dict[str, int]

    def salvage(self, folder: str) -> History:
        """A folder whose state is lost. Its packs say what they are, though not whose, or whether any is missing."""
        packs = tuple(path for path in self.sizes if _folder_of(path) == folder and path.endswith(".pack.age"))
        return History(folder, "", "", "", 0, "", "", packs)


def read_catalog(transport: Transport, key: Key) -> Catalog:
    sizes = transport.sizes(key.shelf)
    named = {path: name[2] for path in sizes if (name := OBJECT.fullmatch(os.path.basename(path)))}
    states = [path for path, kind in named.items() if kind == "state"]
    found, troubles = [], {}
    for path, sealed in transport.get(states).items() if states else ():
        try:
            found.append(_history(key, path, sealed))
        except MALFORMED as error:
            troubles[_folder_of(path)] = f"{path} {_what_is_wrong(error)}"
    latest = {each.folder: each for each in sorted(found, key=lambda each: (each.write, each.pushed))}
    for path in named:
        if _folder_of(path) not in latest:
            problem = f"{os.path.dirname(path)} has no state: it is missing, or the first push never finished"
            troubles.setdefault(_folder_of(path), problem)
    return Catalog(sorted(latest.values(), key=lambda each: each.pushed, reverse=True), troubles, sizes)


def _what_is_wrong(error: Exception) -> str:
    return str(error) if type(error) is ValueError else "is malformed"


def _folder_of(path: str) -> str:
    return os.path.basename(os.path.dirname(path))


def _history(key: Key, path: str, sealed: bytes) -> History:
    state = unseal(key, path, sealed)[0]
    if state["format"] > REMOTE_FORMAT:
        raise NewerFormat("A later ctxguard has pushed to this remote. Nothing was changed.", hint="Upgrade ctxguard.")
    workspace, machine, store_id, pushed = (str(state[name]) for name in ("workspace", "machine", "store", "pushed"))
    packs = tuple(f"{os.path.dirname(path)}/{name}" for name in state["packs"] if OBJECT.fullmatch(name))
    return History(_folder_of(path), workspace, machine, store_id, int(state["write"]), pushed, path, packs)


@contextmanager
def as_store(key: Key, history: History, objects: dict[str, bytes]) -> Iterator[tuple[str, list[str]]]:
    """A scratch store with the history's packs, and what is wrong with those that had to be left out."""
    with TemporaryDirectory(prefix="ctxguard-") as folder:
        problems, opened = [f"{path} is missing" for path in history.packs if path not in objects], []

        @contextmanager
        def noting(path: str) -> Iterator[None]:
            try:
                yield
            except (StoreDamaged, *MALFORMED) as error:
                problems.append(f"{path} {_what_is_wrong(error)}")

        for path in filter(objects.__contains__, history.packs):
            with noting(path):
                opened.append((path, *unseal(key, path, objects[path])))
        with disk_errors("unpack the remote's history"):
            os.mkdir(f"{folder}/{PACKS}")
            for path, facts, data in sorted(opened, key=lambda each: str(each[1].get("pack"))):
                with noting(path):
                    _receive(folder, facts, data)
        yield folder, problems


def _receive(store: str, facts: dict[str, Any], data: bytes) -> None:
    if not (name := PackName.parse(facts["pack"])):
        raise ValueError("names no pack")
    if "patches" in facts:
        patched = Pack(name, [disk.stage(f"{store}/patched", data, sync=False)])
        name, data = unpatched(patched, set(facts["patches"]), View([store]))
    os.rename(disk.stage(pack_path(store, name), data, sync=False), pack_path(store, name))

"""Bringing a remote up to date: new packs, then the state that lists them, and only then deletions."""

import os
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from contextguard.errors import BadSetting, CtxguardError, RemoteFailed, StoreDamaged
from contextguard.store.codec import digest_of
from contextguard.store.lineage import checksums_of
from contextguard.store.remote.keys import Key
from contextguard.store.remote.objects import OBJECT, for_sending, new_name, seal
from contextguard.store.remote.settings import (
    Place,
    Sent,
    Setting,
    is_setting_lost,
    read_setting,
    setting_locked,
    write_setting,
)
from contextguard.store.remote.transport import transport_to
from contextguard.store.store import Store
from contextguard.store.view import View

REMOTE_FORMAT = 1


class Pushed(NamedTuple):
    target: str
    objects: int
    bytes: int
    deleted: int


def new_folder() -> str:
    return os.urandom(8).hex()


def this_machine() -> str:
    return os.uname().nodename


def folder_path(place: Place) -> str:
    return f"{Key(place.recipient).shelf}/{place.folder}"


def objects_of(place: Place, sizes: Iterable[str]) -> set[str]:
    folder = folder_path(place)
    return {path for path in sizes if os.path.dirname(path) == folder}


def require_remote(store: Store, setting: Setting) -> Place:
    if setting.current:
        return setting.current
    if is_setting_lost(store):
        raise BadSetting(
            "This history has had a remote, but its setting is not in this user's config.",
            hint="Run this as the user who added it, or `ctxguard remote add` it again. `remote remove` forgets it.",
        )
    raise BadSetting("This workspace has no remote.", hint="Add one with `ctxguard remote add TARGET --key-file FILE`.")


def push(store: Store, now: str) -> Pushed:
    """Needs only the public key, and never holds the store's lock while it uses the network."""
    require_remote(store, read_setting(store))
    with setting_locked(store) as setting:
        try:
            return _push(store, setting, now)
        except CtxguardError as error:
            with suppress(CtxguardError):
                setting = read_setting(store)
                write_setting(store, setting._replace(failures=setting.failures + 1, problem=str(error)))
            raise


def _push(store: Store, setting: Setting, now: str) -> Pushed:
    place, view = require_remote(store, setting), store.view()
    if not view.packs:
        return Pushed(place.target, 0, 0, 0)
    if view.gaps():
        raise StoreDamaged("Refusing to push, because the store is damaged. The remote is as it was.")
    key, transport = Key(place.recipient), transport_to(place)
    sizes = transport.sizes(key.shelf)
    if setting.sent and not sizes:
        raise RemoteFailed(
            f"The remote {place.target} has nothing of what was pushed to it. Nothing was sent.",
            hint="Mount its disk. If it was emptied on purpose, run `ctxguard remote add` again.",
        )
    ours = set(map(key.label, checksums_of(view.packs)))

    def is_superseded(other: Place) -> bool:
        """Whether this store has, or has replaced, all that is there. A lost, wiped or older one has not."""
        names = filter(None, (OBJECT.fullmatch(os.path.basename(path)) for path in objects_of(other, sizes)))
        return all(name[1] in ours for name in names)

    if not is_superseded(place):
        setting = write_setting(store, setting.moved_to(place := place._replace(folder=new_folder())))
    folder = folder_path(place)
    arrived = {
        each.name
        for each in (*setting.sent.values(), setting.state)
        if each and sizes.get(f"{folder}/{each.name}") == each.size
    }
    sent, objects = _packs_to_send(key, folder, view, {at: it for at, it in setting.sent.items() if it.name in arrived})
    if objects or sent != setting.sent or not (setting.state and setting.state.name in arrived):
        if objects:
            transport.put(objects)
        # Noted at once, so that a push which is cut off after this does not send them again.
        setting = write_setting(store, setting._replace(sent=sent, state=None))
        name = new_name(key, view.packs[-1], "state")
        path = f"{folder}/{name}"
        objects[path] = seal(key, path, _state(store, view, sent, now))
        transport.put({path: objects[path]})
        setting = setting._replace(state=Sent(name, len(objects[path]), digest_of(objects[path])))
    nearby = [each for each in setting.earlier if each[:2] == place[:2] and not each.is_foreign]
    done_with = list(filter(is_superseded, nearby))
    wanted = {f"{folder}/{each.name}" for each in (*sent.values(), setting.state) if each}
    stale = {path for each in (place, *done_with) for path in objects_of(each, sizes)} - wanted
    # States first: one whose packs had gone would look like damage.
    for paths in (
        [it for it in stale if it.endswith(".state.age")],
        [it for it in stale if not it.endswith(".state.age")],
    ):
        if paths:
            transport.delete(paths)
    earlier = tuple(each for each in setting.earlier if each not in done_with)
    setting = setting._replace(earlier=earlier, holds_more=nearby != done_with)
    write_setting(store, setting._replace(write=view.last_write, pushed=now, failures=0, problem=None))
    return Pushed(place.target, len(objects), sum(map(len, objects.values())), len(stale))


def _packs_to_send(
    key: Key, folder: str, view: View, there: dict[str, Sent]
) -> tuple[dict[str, Sent], dict[str, bytes]]:
    """The object of each pack, oldest first, and the bytes of those that are not there yet."""
    sent, objects = {}, {}
    for place, pack in enumerate(view.packs):
        known = there.get(pack.name.checksum)
        if not known and pack.name.first == pack.name.last and pack.origin.replaces and not pack.origin.needs:
            known = there.get(pack.origin.replaces[0])  # It was only compressed again.
        # A patch is no use once a prune has taken its base.
        if not known or not all(
            any(base in earlier for earlier in reversed(view.packs[:place])) for base in known.bases
        ):
            facts, data, bases = for_sending(view, place)
            name = new_name(key, pack, "pack")
            objects[f"{folder}/{name}"] = sealed = seal(key, f"{folder}/{name}", facts, data)
            known = Sent(name, len(sealed), digest_of(sealed), tuple(sorted(bases)))
        sent[pack.name.checksum] = known
    return sent, objects


def _state(store: Store, view: View, sent: dict[str, Sent], now: str) -> dict[str, object]:
    return {
        "format": REMOTE_FORMAT,
        "workspace": store.root,
        "machine": this_machine(),
        "store": store.identify(),
        "write": view.last_write,
        "pushed": now,
        "packs": [each.name for each in sent.values()],
    }

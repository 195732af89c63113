"""Adding, checking and removing a workspace's remote."""

import os
import shutil
from typing import NamedTuple

from contextguard.errors import BadInput, CtxguardError, RemoteFailed
from contextguard.history.records import utc_now
from contextguard.history.repository import Repository
from contextguard.history.sources import open_store
from contextguard.store.codec import digest_of
from contextguard.store.remote.catalog import History, as_store, read_catalog
from contextguard.store.remote.keys import Key, read_key, write_new_key
from contextguard.store.remote.push import folder_path, new_folder, objects_of, push, require_remote, this_machine
from contextguard.store.remote.settings import (
    Place,
    Setting,
    is_elsewhere,
    is_setting_lost,
    read_setting,
    remote_state,
    setting_locked,
    write_setting,
)
from contextguard.store.remote.transport import RCLONE, checked_target, transport_to
from contextguard.store.store import Store


class RemoteAdded(NamedTuple):
    target: str
    key_file: str
    # The public half of the key.
    recipient: str
    is_new_key: bool


class RemoteReport(NamedTuple):
    ok: bool
    target: str
    objects: int
    # How many restore whole. None if the key was not at hand, so that only the encrypted bytes were compared.
    snapshots: int | None
    problems: tuple[str, ...]
    is_behind: bool


def place_for(target: str, key: Key, key_file: str, folder: str) -> Place:
    place = Place(target, key.recipient, os.path.abspath(key_file), folder)
    if not target.startswith(RCLONE):
        return place
    config = os.environ.get("RCLONE_CONFIG")
    return place._replace(rclone=shutil.which("rclone"), rclone_config=config and os.path.abspath(config))


def _is_inside(path: str, folder: str) -> bool:
    return (os.path.realpath(path) + "/").startswith(os.path.realpath(folder).rstrip("/") + "/")


def add_remote(repository: Repository, target: str, key_file: str) -> RemoteAdded:
    """Writes a new key unless the file has one. Nothing is sent yet."""
    repository.require_memory()
    store, target, key_file = repository.store, checked_target(target), os.path.abspath(os.path.expanduser(key_file))
    # A home folder can be a workspace, and then there is nowhere else for a key.
    if _is_inside(key_file, repository.root) and not _is_inside(os.path.expanduser("~"), repository.root):
        raise BadInput(
            f"The key cannot be in the workspace, where the agent reads it and git may publish it: {key_file}"
        )
    if not target.startswith(RCLONE):
        if _is_inside(target, repository.root):
            raise BadInput(f"The remote cannot be inside the workspace that it protects: {target}")
        if _is_inside(key_file, target):
            raise BadInput(f"The key cannot be on the remote that it locks: {key_file}")
    is_new_key = not os.path.lexists(key_file)
    key = Key("") if is_new_key else read_key(key_file, needs_secret=False)
    transport = transport_to(place_for(target, key, key_file, ""))
    transport.create()
    sizes = transport.sizes(key.shelf)
    key = write_new_key(key_file) if is_new_key else key
    place = place_for(target, key, key_file, new_folder())
    histories = read_catalog(transport, key).histories if key.identity and sizes else []
    with setting_locked(store) as setting:
        if setting.current and setting.current[:2] == place[:2] and objects_of(setting.current, sizes):
            setting = setting._replace(current=place._replace(folder=setting.current.folder))
        else:
            setting = setting.moved_to(place)
        own = [each for each in histories if is_from_here(each, store) or each.store_id == store.identify()]
        write_setting(store, knowing(setting, place, own, store))
    return RemoteAdded(target, key_file, key.recipient, is_new_key)


def is_from_here(history: History, store: Store) -> bool:
    return (history.machine, history.workspace) == (this_machine(), store.root)


def knowing(setting: Setting, place: Place, histories: list[History], store: Store) -> Setting:
    """The setting, with these as folders that `redact` must answer for, unless they are another workspace's."""
    return setting.knowing(
        [
            place._replace(folder=each.folder, is_foreign=not is_from_here(each, store))
            for each in histories
            if not is_elsewhere(each.workspace, each.store_id, store)
        ]
    )


def remove_remote(repository: Repository, *, erase: bool) -> tuple[str, ...]:
    """Stop pushing. With `erase`, all that is known to be this workspace's is deleted. Returns the targets."""
    store = repository.store
    if not (erase and read_setting(store).earlier) and not is_setting_lost(store):
        require_remote(store, read_setting(store))
    with setting_locked(store) as setting:
        places = setting.moved_to(None).earlier if erase else [each for each in [setting.current] if each]
        setting = write_setting(store, setting.moved_to(None))
        for place in places if erase else ():
            transport = transport_to(place)
            if paths := objects_of(place, transport.sizes(Key(place.recipient).shelf)):
                transport.delete(paths)
            setting = write_setting(store, setting._replace(earlier=setting.earlier[1:]))
    return tuple(dict.fromkeys(place.target for place in places))


def forget_missing_remotes(repository: Repository) -> None:
    """Take the earlier remotes that cannot be reached to be gone for good."""
    store = repository.store
    for place in read_setting(store).earlier:
        try:
            transport_to(place).sizes(Key(place.recipient).shelf)
        except RemoteFailed:
            with setting_locked(store) as setting:
                write_setting(store, setting._replace(earlier=tuple(it for it in setting.earlier if it != place)))
            repository.notify(f"The earlier remote {place.target} is taken to be gone for good.")


def pass_on_prune(repository: Repository) -> None:
    """A remote that cannot be reached only warns: the next push deletes there what was pruned here."""
    try:
        if remote_state(repository.store):
            push(repository.store, utc_now())
    except CtxguardError as error:
        repository.notify(f"What was pruned is still on the remote, until the next push. {error}")


def key_for(place: Place) -> Key | None:
    """The secret key, if it is still where it was. It should not have to be."""
    key = read_key(place.key_file, needs_secret=False) if os.path.isfile(place.key_file) else None
    return key if key and key.identity and key.recipient == place.recipient else None


def check_remote(repository: Repository, key_file: str | None) -> RemoteReport:
    """Fetch every object and compare it with what was sent. With the key, also restore every snapshot in scratch."""
    store = repository.store
    require_remote(store, read_setting(store))
    with setting_locked(store) as setting:
        place = require_remote(store, setting)
        key = read_key(key_file, needs_secret=True) if key_file else key_for(place)
        if key and key.recipient != place.recipient:
            raise BadInput(f"{key_file} is the wrong key for {place.target}. Its public half is {place.recipient}")
        transport, snapshots = transport_to(place), None
        expected = {
            f"{folder_path(place)}/{each.name}": each for each in (*setting.sent.values(), setting.state) if each
        }
        there = objects_of(place, transport.sizes(Key(place.recipient).shelf))
        objects = transport.get(there) if there else {}
        bad = {each.name: path for path, each in expected.items() if digest_of(objects.get(path, b"")) != each.digest}
        problems = [f"{path} {'was changed' if path in objects else 'is missing'}" for path in bad.values()]
        if key:
            snapshots = 0
            for history in (each for each in read_catalog(transport, key).histories if each.folder == place.folder):
                with as_store(key, history, objects) as (folder, left_out):
                    source = open_store(folder)[0]
                    snapshots = sum(1 for _ in source.versions())
                    problems = problems or left_out or [f"Cannot be restored: {each}" for each in source.damaged]
        if bad:  # So the next push sends them again.
            sent = {checksum: each for checksum, each in setting.sent.items() if each.name not in bad}
            write_setting(store, setting._replace(sent=sent, state=None))
    state = remote_state(store)
    is_behind = not state or state.state != "current"
    return RemoteReport(not problems, place.target, len(expected), snapshots, tuple(problems), is_behind)

"""Getting a history back from a remote."""

import os
from collections.abc import Callable, Iterator

from contextguard import disk
from contextguard.errors import BadInput, RemoteFailed, disk_errors
from contextguard.history.absorb import Absorbed, absorb, combined
from contextguard.history.remote import is_from_here, knowing, place_for
from contextguard.history.repository import Repository
from contextguard.history.sources import open_store
from contextguard.store.remote.catalog import Catalog, History, as_store, read_catalog
from contextguard.store.remote.keys import read_key
from contextguard.store.remote.settings import (
    setting_locked,
    write_setting,
)
from contextguard.store.remote.transport import checked_target, transport_to
from contextguard.store.store import Store


def recover_from(repository: Repository, target: str, key_file: str, source: str | None) -> Absorbed:
    """Needs nothing but the target and the key, and changes nothing on the remote."""
    key, store = read_key(key_file, needs_secret=True), repository.store
    place = place_for(checked_target(target), key, key_file, "")
    transport = transport_to(place)
    catalog = read_catalog(transport, key)
    chosen = _choose(catalog, store, place.target, source)
    with disk_errors("create the workspace"):
        disk.make_folder(repository.root)
    with setting_locked(store) as setting:
        write_setting(store, knowing(setting, place, chosen, store))

    def take(history: History) -> Iterator[Absorbed]:
        objects = transport.get([path for path in history.packs if path in catalog.sizes])
        with as_store(key, history, objects) as (folder, problems):
            problems += [catalog.troubles.pop(history.folder)] if history.folder in catalog.troubles else []
            for side in open_store(folder):
                yield absorb(repository, side._replace(damaged=(*problems, *side.damaged)), is_import=False)

    result = combined(each for history in chosen for each in take(history))
    with setting_locked(store) as setting:
        write_setting(store, setting._replace(holds_more=False))
    for trouble in catalog.troubles.values():
        repository.notify(f"On the remote, {trouble}. If that is this workspace's, it has more than came back.")
    return result


def _choose(catalog: Catalog, store: Store, target: str, source: str | None) -> list[History]:
    """The folders of one workspace on one machine. Two workspaces' histories are never joined on a guess."""
    names = {_name(each): each.pushed for each in reversed(catalog.histories)}
    stateless = catalog.troubles.keys() - {each.folder for each in catalog.histories}
    if not names and not stateless:
        raise RemoteFailed(
            f"{target} holds nothing that was encrypted with this key. Nothing was changed.",
            hint="The key or the target is wrong, or nothing was pushed yet.",
        )
    store_id, is_empty, is_only = store.identify(), not store.view().packs, len(names) + len(stateless) == 1
    if source in stateless or (stateless and is_only and is_empty and not source):
        return [catalog.salvage(source or stateless.pop())]
    tests: list[Callable[[History], bool]] = [
        lambda each: is_from_here(each, store),
        lambda each: each.store_id == store_id,
        lambda each: each.workspace == store.root,
        lambda each: is_only and (is_empty or not os.path.exists(each.workspace)),
    ]
    if source:
        tests = [lambda each: source.rstrip("/") in (_name(each), each.workspace, os.path.basename(each.workspace))]
    for test in tests:
        if len(set(map(_name, chosen := list(filter(test, catalog.histories))))) == 1:
            return chosen
    lines = [f"  {name}  pushed {pushed}" for name, pushed in sorted(names.items())]
    lines += [f"  {folder}  of an unknown workspace: {catalog.troubles[folder]}" for folder in sorted(stateless)]
    doubt = f"{source} is not exactly one of" if source else "It is not clear which to take of"
    raise BadInput(
        f"{doubt} the workspaces on {target}. Nothing was changed.",
        hint="\n".join(["Name one with --source:", *lines]),
    )


def _name(history: History) -> str:
    return f"{history.machine}:{history.workspace}"

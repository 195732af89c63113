"""Where a workspace's remote is, and what has reached it. This is in the user's config, out of an agent's reach."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, NamedTuple

from contextguard import config, disk
from contextguard.arguments import command_line
from contextguard.errors import BadSetting, disk_errors
from contextguard.store.codec import from_json, to_json
from contextguard.store.copies import read_marker
from contextguard.store.lineage import checksums_of
from contextguard.store.lock import Lock
from contextguard.store.pack import MALFORMED
from contextguard.store.place import REMOTE_NOTE, own_store, workspace_key
from contextguard.store.store import Store

# One failed push is a train in a tunnel.
FAILURES_WORTH_TELLING = 3
PATIENCE_SECONDS = 120


class Place(NamedTuple):
    """One history's folder on a remote."""

    target: str
    # The public half of the key.
    recipient: str
    key_file: str
    folder: str
    # Cron has neither the user's PATH nor their RCLONE_CONFIG.
    rclone: str | None = None
    rclone_config: str | None = None
    # Another machine or path wrote it, and may still, so no push deletes it.
    is_foreign: bool = False


class Sent(NamedTuple):
    """An object that has arrived."""

    name: str
    size: int
    digest: str
    # The stored contents that it holds patches to.
    bases: tuple[str, ...] = ()


class Setting(NamedTuple):
    current: Place | None = None
    # Folders that may still hold an earlier state of this history.
    earlier: tuple[Place, ...] = ()
    # By the checksum of each pack, and the state that lists them.
    sent: dict[str, Sent] = {}  # noqa: RUF012
    state: Sent | None = None
    store_id: str | None = None
    # The last push that finished: its newest write, and when.
    write: int = 0
    pushed: str | None = None
    # How many have failed since, and why the last one did.
    failures: int = 0
    problem: str | None = None
    # The last push left a folder of this workspace alone, because the store lacks what it holds.
    holds_more: bool = False

    def moved_to(self, place: Place | None) -> "Setting":
        return Setting(place, self.earlier, store_id=self.store_id).knowing([self.current] if self.current else [])

    def knowing(self, places: list[Place]) -> "Setting":
        known = {each.folder: each for each in (*self.earlier, *places)}
        known.pop(self.current.folder if self.current else "", None)
        return self._replace(earlier=tuple(known.values()))


class RemoteState(NamedTuple):
    target: str | None
    # "setting not found": the store has had a remote, but this user's config has none for it.
    state: Literal["current", "behind", "never pushed", "setting not found"]
    writes_behind: int = 0
    pushed: str | None = None
    failures: int = 0
    problem: str | None = None
    # If it holds a history that this workspace has lost, the words that say so and how to get it back.
    lost_history: str | None = None

    @property
    def keeps_failing(self) -> bool:
        return self.failures >= FAILURES_WORTH_TELLING or self.state == "setting not found"


def remote_state(store: Store) -> RemoteState | None:
    """As of the last push, or None if there is no remote. The network is not used."""
    setting = read_setting(store)
    if not setting.current:
        return RemoteState(None, "setting not found") if is_setting_lost(store) else None
    view = store.view()
    state = RemoteState(setting.current.target, "current", 0, setting.pushed, setting.failures, setting.problem)
    is_other_store = setting.store_id != store.identify() and not setting.sent.keys() <= checksums_of(view.packs)
    if setting.holds_more or is_other_store:
        state = state._replace(lost_history=_way_back(store, setting.current))
    if setting.state and setting.sent.keys() == {pack.name.checksum for pack in view.packs}:
        return state
    behind = max(view.last_write - setting.write, 1)
    return state._replace(state="behind" if setting.pushed else "never pushed", writes_behind=behind)


def _way_back(store: Store, place: Place) -> str:
    command = command_line(store.root, None, "recover", "--from", place.target, "--key-file", place.key_file)
    return f"This workspace has lost an earlier history, and the remote still has it. `{command}` brings it back."


def is_elsewhere(root: str, store_id: str | None, store: Store) -> bool:
    """Whether another workspace on this machine has the store with that id."""
    return root != store.root and store_id is not None and read_marker(own_store(root)) == store_id


def is_setting_lost(store: Store) -> bool:
    """As under sudo, or in another home folder. A copy of a workspace that has a remote simply has none."""
    root = store.local.read(REMOTE_NOTE).get("workspace")
    return (
        isinstance(root, str) and not is_elsewhere(root, store.identify(), store) and read_setting(store) == Setting()
    )


def _folder_for(root: str) -> str:
    return os.path.join(os.path.dirname(config.user_config_path()), "remotes", workspace_key(root))


def _folder_of(store: Store) -> str:
    """A workspace that was moved keeps its setting. The note alone cannot get it another's."""
    former = store.local.read(REMOTE_NOTE).get("workspace")
    own, store_id = _folder_for(store.root), store.identify()
    if not isinstance(former, str) or not store_id or os.path.isdir(own) or is_elsewhere(former, store_id, store):
        return own
    return _folder_for(former) if _read(_folder_for(former)).store_id == store_id else own


def read_setting(store: Store) -> Setting:
    return _read(_folder_of(store))


def _read(folder: str) -> Setting:
    try:
        setting = Setting(**from_json(disk.read_bytes(path := f"{folder}/remote.json")))
        return setting._replace(
            current=setting.current and Place(*setting.current),
            earlier=tuple(Place(*each) for each in setting.earlier),
            sent={checksum: Sent(*each) for checksum, each in setting.sent.items()},
            state=setting.state and Sent(*setting.state),
        )
    except (FileNotFoundError, NotADirectoryError):
        return Setting()
    except (OSError, *MALFORMED) as error:
        raise BadSetting(
            f"The remote's setting in {path} cannot be read: {error}",
            hint="Delete that file, and run `ctxguard remote add` again.",
        ) from None


@contextmanager
def setting_locked(store: Store) -> Iterator[Setting]:
    """A lock of its own, so that no snapshot ever waits for the network."""
    folder = _folder_for(store.root)
    with disk_errors("save the remote's setting"):
        if (former := _folder_of(store)) != folder:
            os.rename(former, folder)
        disk.make_folder(folder, 0o700)
    with Lock(folder, "remote").hold(PATIENCE_SECONDS):
        yield _read(folder)


def write_setting(store: Store, setting: Setting) -> Setting:
    """Needs the setting's lock."""
    note = {"workspace": store.root} if setting.current or setting.earlier else {}
    if store.local.read(REMOTE_NOTE) != note:
        with store.locked():
            store.local.write(REMOTE_NOTE, note)
    setting = setting._replace(store_id=store.identify())
    with disk_errors("save the remote's setting"):
        disk.write_durably(f"{_folder_for(store.root)}/remote.json", to_json(setting._asdict()))
    return setting

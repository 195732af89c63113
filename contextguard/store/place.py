"""Where a workspace's store and mirrors are. Light, since hooks ask before they load the store."""

import os
from hashlib import sha256
from typing import Any

from contextguard.config import MirrorChoice
from contextguard.discovery import STORE_NAME, store_folder
from contextguard.tracking import STORE_PATH

MIRRORS_NOTE, OWNER_NOTE, REMOTE_NOTE = "mirrors", "owner", "remote"


def workspace_key(root: str) -> str:
    label = "".join(letter if letter.isalnum() else "_" for letter in os.path.basename(root)[:32])
    return f"{label}-{sha256(os.fsencode(root)).hexdigest()[:12]}"


def place_of(root: str, choice: MirrorChoice) -> str:
    """Where the mirrors of all the stores that a workspace has had are looked for."""
    return f"{choice.base or choice.default_base}/{workspace_key(root)}"


def own_store(root: str) -> str:
    """Workspaces can share one `memory/`. The store there is the first one's; each other keeps its own at its top."""
    usual, apart = store_folder(root), os.path.join(root, STORE_NAME)
    return apart if os.path.isdir(f"{apart}/packs") or _is_anothers(usual, root) else usual


def as_owner(root: str) -> dict[str, Any]:
    """The note that marks a store as this workspace's. A link keeps its inode and time when its workspace moves."""
    memory = os.path.join(root, os.path.dirname(STORE_PATH))
    if not os.path.islink(memory) or os.path.realpath(memory).startswith(root + "/"):
        return {"path": root, "link": None}
    link = os.lstat(memory)
    return {"path": root, "link": [link.st_ino, link.st_mtime_ns]}


def _is_anothers(store: str, root: str) -> bool:
    from contextguard.store.notes import Notes

    notes = Notes(f"{store}/local")
    owner = notes.read(OWNER_NOTE)
    try:
        path = owner.get("path") or notes.read(MIRRORS_NOTE)["used"][-1][1]  # Format 1 has no owner.
    except (LookupError, TypeError):
        return False
    if path == root or not isinstance(path, str):
        return False
    if (link := as_owner(root)["link"]) and link == owner.get("link"):
        return False
    try:
        return os.path.samefile(store_folder(path), store) and not os.path.samefile(path, root)
    except OSError:
        # The owner has gone from there. It was moved here, unless this is some other link to the same folder.
        return bool(owner and link)

"""The name of a workspace's folder among the mirrors. Light, since hooks ask for it before they load the store."""

import os
from hashlib import sha256

from contextguard.config import MirrorChoice


def workspace_key(root: str) -> str:
    label = "".join(letter if letter.isalnum() else "_" for letter in os.path.basename(root)[:32])
    return f"{label}-{sha256(os.fsencode(root)).hexdigest()[:12]}"


def place_of(root: str, choice: MirrorChoice) -> str:
    """Where the mirrors of all the stores that a workspace has had are looked for."""
    return f"{choice.base or choice.default_base}/{workspace_key(root)}"

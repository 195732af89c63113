"""How another program, with a bare environment, starts this same ctxguard."""

import os
import sys

from contextguard.config import user_folder
from contextguard.store.notes import Notes

# What decides where the mirror and the user's settings are.
CARRIED_VARIABLES = ("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME", "CTXGUARD_MIRROR")


def own_command() -> list[str]:
    script = os.path.abspath(sys.argv[0])
    if os.path.basename(script) == "ctxguard" and os.access(script, os.X_OK):
        return [script]
    # -P keeps modules in the working folder, which an agent can write, from being imported.
    return [sys.executable, "-P", "-m", "contextguard"]


def carried_environment() -> dict[str, str]:
    return {name: os.environ[name] for name in CARRIED_VARIABLES if os.environ.get(name)}


def user_notes(folder: str = "") -> Notes:
    """What ctxguard remembers for this user, outside any workspace."""
    return Notes(os.path.join(user_folder("XDG_STATE_HOME", "~/.local/state"), folder).rstrip("/"))

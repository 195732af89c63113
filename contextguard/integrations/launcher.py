"""How another program, with a bare environment, starts this same ctxguard."""

import os
import subprocess
import sys
from collections.abc import Sequence

from contextguard.errors import IntegrationError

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


def run_tool(command: Sequence[str], data: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(command, input=data, capture_output=True, timeout=120, env=os.environ | {"LC_ALL": "C"})
    except (OSError, subprocess.TimeoutExpired) as error:
        raise IntegrationError(f"Could not run {command[0]}: {error}") from error


def complaint(done: subprocess.CompletedProcess[bytes]) -> str:
    said = (done.stderr or done.stdout).decode(errors="replace").strip().rstrip(".")
    return said[-400:] or f"exit code {done.returncode}"

"""Running a scheduler's or a host's own command line."""

import os
import subprocess
from collections.abc import Sequence

from contextguard.errors import IntegrationError


def run_tool(command: Sequence[str], data: bytes = b"", seconds: float = 120) -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(
            command, input=data, capture_output=True, timeout=seconds, env=os.environ | {"LC_ALL": "C"}
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise IntegrationError(f"Could not run {command[0]}: {error}") from error


def complaint(done: subprocess.CompletedProcess[bytes]) -> str:
    said = (done.stderr or done.stdout).decode(errors="replace").strip().rstrip(".")
    return said[-400:] or f"exit code {done.returncode}"

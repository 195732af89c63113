"""Installing the hooks into a host, and taking them out again without a trace."""

from typing import NamedTuple

from contextguard.errors import disk_errors
from contextguard.integrations import claude_code_setup, openclaw_setup

SETUPS = {"claude-code": claude_code_setup, "openclaw": openclaw_setup}


class HookChange(NamedTuple):
    host: str
    # The files that were written or removed. Empty if there was nothing to do.
    files: tuple[str, ...]
    next_step: str | None


def install_hooks(host: str) -> HookChange:
    with disk_errors(f"install the hooks for {host}"):
        files, next_step = SETUPS[host].install()
    return HookChange(host, tuple(files), next_step)


def uninstall_hooks(host: str) -> HookChange:
    with disk_errors(f"remove the hooks for {host}"):
        files, next_step = SETUPS[host].uninstall()
    return HookChange(host, tuple(files), next_step)

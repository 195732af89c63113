"""Every workspace on the machine at once."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar

from contextguard.config import choose_mirror
from contextguard.discovery import installed_workspaces
from contextguard.errors import CtxguardError
from contextguard.hosts import HOSTS
from contextguard.status import Status
from contextguard.store.mirror import mirrored_workspaces
from contextguard.workspace import Workspace

Result = TypeVar("Result")


class Standing(NamedTuple):
    """One workspace's status, or why there is none."""

    workspace: str
    status: Status | None
    problem: str | None


def all_workspaces() -> dict[str, str | None]:
    """The hosts' workspaces and all that were ever saved. A host's name is given only with one of its own."""
    return dict(sorted((dict.fromkeys(mirrored_workspaces(choose_mirror())) | installed_workspaces()).items()))


def in_each(work: Callable[[Workspace], Result]) -> Iterator[tuple[str, Result | None, str | None]]:
    """Each workspace's root, with the result or the problem. Trouble in one keeps no other from its turn."""
    for root, host in all_workspaces().items():
        try:
            yield root, work(Workspace(root, host=host, unattended=True)), None
        except (CtxguardError, OSError) as error:
            yield root, None, str(error)


def status_of_all() -> list[Standing]:
    return [Standing(*each) for each in in_each(Workspace.status)]


def hooked_hosts() -> dict[str, bool]:
    """For each host on this machine that has hooks, whether ours are installed."""
    return {name: host.hooks.is_installed() for name, host in HOSTS.items() if host.hooks and host.is_installed()}

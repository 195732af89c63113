"""Which workspace a request is about."""

import threading
from collections import defaultdict
from typing import Annotated
from urllib.parse import unquote

from fastapi import Depends, Header, Request

from contextguard.errors import WorkspaceNotFound
from contextguard.integrations.machine import all_workspaces
from contextguard.workspace import Workspace


class Workspaces:
    """The one that `serve` was started on, and the machine's others. No other folder can be opened."""

    def __init__(self, root: str, host: str | None) -> None:
        self.served, self._host = root, host
        # The first walk of a long history takes a while. Later requests wait for its index, and do not each repeat it.
        self.walking: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)

    def roots(self) -> list[str]:
        return list(dict.fromkeys([self.served, *all_workspaces()]))

    def host_of(self, root: str) -> str | None:
        if root == self.served:
            return self._host
        if root not in (known := all_workspaces()):
            raise WorkspaceNotFound(f"{root} is not one of this machine's workspaces.")
        return known[root]


def _workspaces(request: Request) -> Workspaces:
    workspaces: Workspaces = request.app.state.workspaces
    return workspaces


Machine = Annotated[Workspaces, Depends(_workspaces)]


def _open(machine: Machine, x_workspace: Annotated[str, Header(include_in_schema=False)] = "") -> Workspace:
    """Anew for each request, so that it sees whatever the command line has done."""
    root = unquote(x_workspace) or machine.served
    return Workspace(root, host=machine.host_of(root))


Opened = Annotated[Workspace, Depends(_open)]

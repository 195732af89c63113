"""Opening a workspace."""

from __future__ import annotations

import os

from contextguard.arguments import path_in
from contextguard.discovery import find_workspace
from contextguard.errors import CtxguardError, WorkspaceNotFound
from contextguard.history.repository import Repository
from contextguard.history.waiting import NOTE as PENDING_NOTE

Path = str | os.PathLike[str]


class Base:
    def __init__(
        self,
        path: Path | None = None,
        *,
        host: str | None = None,
        unattended: bool = False,
        force: bool = False,
        mirror: bool = True,
    ) -> None:
        """With `force`, writes never wait for the agent, though its host may then stop loading the file."""
        try:
            root = find_workspace(path_in(path, "The workspace") if path else None, host)
        except WorkspaceNotFound:
            # A folder that was emptied is still a workspace while a mirror holds its history.
            if not Repository(root := os.getcwd()).lost_history_hint():
                raise
        self._opened = Repository(root, host, unattended=unattended, mirror=mirror)
        if not (path or host or os.environ.get("CTXGUARD_WORKSPACE")):
            self._opened.named_as = (None, None)
        self._opened.writes_directly = force
        self._is_fresh = True

    def __repr__(self) -> str:
        return f"Workspace({self.root!r})"

    @property
    def root(self) -> str:
        return self._opened.root

    @property
    def _repository(self) -> Repository:
        """The layer below, with the settings as they are now."""
        if not self._is_fresh:
            self._opened.reload()
        self._is_fresh = False
        if PENDING_NOTE in self._opened.store.local.names():
            from contextguard.history.pending import settle

            # First of all, or what the agent wrote for us would pass for a change of its own.
            try:
                settle(self._opened)
            except (CtxguardError, OSError) as error:
                self._opened.notify(f"Could not look after the pending writes: {error}")
        return self._opened

    def take_notices(self) -> tuple[str, ...]:
        repository = self._opened
        notices = (*repository.notices, *filter(None, [repository.lost_history_hint()]))
        repository.notices.clear()
        return notices


def repository_behind(workspace: Base) -> Repository:
    """For this package's own faces. It is no part of the library's interface."""
    return workspace._repository

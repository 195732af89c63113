"""Opening a workspace."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from contextguard.discovery import find_workspace
from contextguard.errors import WorkspaceNotFound
from contextguard.history.repository import Repository

if TYPE_CHECKING:
    pass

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
            root = find_workspace(os.fspath(path) if path else None, host)
        except WorkspaceNotFound:
            # A folder that was emptied is still a workspace while a mirror holds its history.
            if not Repository(root := os.getcwd()).lost_history_hint():
                raise
        self._repository = Repository(root, host, unattended=unattended, mirror=mirror)
        if not (path or host or os.environ.get("CTXGUARD_WORKSPACE")):
            self._repository.options = []
        self._repository.writes_directly = force
        self._is_fresh = True

    def __repr__(self) -> str:
        return f"Workspace({self.root!r})"

    @property
    def root(self) -> str:
        return self._repository.root

    @property
    def repository(self) -> Repository:
        """The layer below, with the settings as they are now."""
        if not self._is_fresh:
            self._repository.reload()
        self._is_fresh = False
        return self._repository

    def take_notices(self) -> tuple[str, ...]:
        repository = self._repository
        notices = (*repository.notices, *filter(None, [repository.lost_history_hint()]))
        repository.notices.clear()
        return notices

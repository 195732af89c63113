"""Export, import and blame."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from contextguard.arguments import path_in
from contextguard.workspace.base import Base

if TYPE_CHECKING:
    from contextguard.history.absorb import Absorbed
    from contextguard.history.blame import Blame

Path = str | os.PathLike[str]


class TransferCalls(Base):
    def export(self, ref: str = "latest", *, output: Path | None = None) -> dict[str, Any]:
        """With `output`, the document is also written there. A memory file or a path in a store is refused."""
        from contextguard.history.document import export_document
        from contextguard.history.export import write_export
        from contextguard.history.refs import resolve

        repository = self._repository
        timeline = repository.timeline()
        document = export_document(timeline, resolve(timeline, ref))
        if output is not None:
            write_export(repository, document, path_in(output))
        return document

    def import_snapshots(self, path: Path, *, folder: str | None = None) -> Absorbed:
        """Take in a git repository, another store or mirror, exports or Context Guardian snapshots.

        `folder` is the workspace's place in the git repository, where that cannot be told.
        """
        from contextguard.history.git_import import import_history

        return import_history(self._repository, path_in(path), folder)

    def blame(self, file: Path) -> Blame:
        """For each line of a memory file as it is now: when it came, and who wrote it. Credentials are masked."""
        from contextguard.history.blame import blame

        return blame(self._repository, path_in(file))

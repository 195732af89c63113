"""Export, import and blame."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from contextguard.workspace.base import Base

if TYPE_CHECKING:
    from contextguard.history.absorb import Absorbed

Path = str | os.PathLike[str]


class TransferCalls(Base):
    def export(self, ref: str = "latest", *, output: Path | None = None) -> dict[str, Any]:
        """With `output`, the document is also written there. A memory file or a path in a store is refused."""
        from contextguard.history.document import export_document
        from contextguard.history.export import write_export
        from contextguard.history.refs import resolve

        repository = self.repository
        timeline = repository.timeline()
        document = export_document(timeline, resolve(timeline, ref))
        if output is not None:
            write_export(repository, document, os.fspath(output))
        return document

    def import_snapshots(self, path: Path) -> Absorbed:
        """Take in an export, a Context Guardian snapshot, a folder of either, or another store or mirror."""
        from contextguard.history.absorb import import_snapshots

        return import_snapshots(self.repository, os.fspath(path))

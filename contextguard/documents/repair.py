"""Restores and repairs as JSON documents."""

from __future__ import annotations

from typing import TYPE_CHECKING

from contextguard.documents import Document, of_write, plain

if TYPE_CHECKING:
    from contextguard.workspace.repair import Restore


def of_restore(restore: Restore, *, words: bool = False) -> Document:
    plan = restore.plan
    return {"findings": plain(plan.findings), "skipped": plan.skipped} | of_write(
        plan.edits, restore.applied, words=words
    )

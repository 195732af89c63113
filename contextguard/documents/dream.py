"""Dreams as JSON documents."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from contextguard.documents import Document, of_write, plain

if TYPE_CHECKING:
    from contextguard.dream.options import DreamResult
    from contextguard.dream.undo import Undone


def of_dream(result: DreamResult, *, words: bool = False) -> Document:
    keys = ("refused", "hint", "draft_file", "dry_run", "changed", "memory_file", "processed", "skipped", "promoted")
    fields: Mapping[str, Any] = {
        key: getattr(result, key) for key in (*keys, "replaced", "repairs", "archived", "size", "budget")
    }
    undo = {"undo": "ctxguard dream --undo" if result.applied and result.changed else None}
    return dict(plain(fields)) | of_write(result.edits, result.applied, words=words) | undo


def of_undone(undone: Undone, *, words: bool = False) -> Document:
    fields = {"dream": undone.dream, "fact": undone.fact, "pending_again": list(undone.pending_again)}
    return fields | of_write(undone.edits, undone.applied, words=words)

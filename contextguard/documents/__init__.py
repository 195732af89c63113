"""Results as JSON documents: the shapes that `--json`, MCP and the REST API share."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from contextguard.history.diff import Diff, FileDiff
    from contextguard.history.records import Snapshot
    from contextguard.history.repository import Saved
    from contextguard.history.rewrite import Applied, Edit
    from contextguard.history.show import Shown
    from contextguard.workspace import Rollback

Document = dict[str, Any]


def plain(value: Any) -> Any:
    """Records become objects, and other tuples arrays."""
    if isinstance(value, tuple | list):
        if hasattr(value, "_fields"):
            is_snapshot = hasattr(value, "settled_losses")
            return of_snapshot(value) if is_snapshot else dict(zip(value._fields, map(plain, value), strict=True))  # type: ignore[arg-type]
        return list(map(plain, value))
    return {key: plain(item) for key, item in value.items()} if isinstance(value, dict) else value


def of_snapshot(snapshot: Snapshot) -> Document:
    return {
        "id": snapshot.id,
        "tag": snapshot.tag,
        "tags": list(snapshot.tags),
        "timestamp": snapshot.timestamp,
        "reason": snapshot.reason,
        "total_files": snapshot.file_count,
        "total_size": snapshot.size,
        "changed": plain(snapshot.changed),
        "undo": snapshot.undo,
        "message": masked_message(snapshot),
        "author": snapshot.author,
        "commit": snapshot.commit,
    }


def masked_message(snapshot: Snapshot) -> str | None:
    if not snapshot.message:
        return None
    from contextguard.facts.credentials import mask

    return mask(snapshot.message)


def of_saved(saved: Saved) -> Document:
    return of_snapshot(saved.snapshot) | {"created": saved.created, "unreadable": saved.unreadable}


def of_shown(shown: Shown) -> Document:
    files = {
        path: {"hash": f"sha256:{entry.digest}", "size": entry.size, "mode": entry.mode, "link": entry.link}
        for path, entry in sorted(shown.files.items())
    }
    return of_snapshot(shown.snapshot) | {"files": files, "changes": shown.changes}


def of_file_diff(file: FileDiff, *, hunks: bool = True, words: bool = False) -> Document:
    """With `words`, each line of a hunk also has `pieces`: its text, split into [text, is changed] pairs."""
    from contextguard.history.diff import marked_lines

    document: Document = {key: getattr(file, key) for key in ("path", "status", "added", "removed", "modified")}
    if hunks:
        document["hunks"] = [
            {
                "old_start": hunk.source_start,
                "old_lines": hunk.source_length,
                "new_start": hunk.target_start,
                "new_lines": hunk.target_length,
                "lines": [
                    {"type": kind, "text": _readable("".join(text for text, _ in pieces))}
                    | ({"pieces": [[_readable(text), changed] for text, changed in pieces]} if words else {})
                    for kind, pieces in marked_lines(hunk, by_word=words)
                ],
            }
            for hunk in file.hunks
        ]
    return document


def _readable(text: str) -> str:
    return text.encode("utf-8", "surrogateescape").decode("utf-8", "replace")


def of_diff(diff: Diff, *, hunks: bool = True, words: bool = False) -> Document:
    files = [of_file_diff(file, hunks=hunks, words=words) for file in diff.files]
    totals = {key: sum(file[key] for file in files) for key in ("added", "removed", "modified")}
    return {"snapshot": diff.snapshot, "to": diff.to, "files": files, **totals}


def of_write(edits: Iterable[Edit], applied: Applied | None, *, words: bool) -> Document:
    from contextguard.history.diff import preview

    landed = None if applied is None or applied.pending else applied
    return {
        "applied": landed is not None,
        "pending": applied is not None and applied.pending,
        "safety_snapshot": applied and applied.before,
        "undo": landed and landed.undo_command,
        "files": [of_file_diff(file, words=words) for file in preview(edits)],
    }


def of_rollback(rollback: Rollback, *, words: bool = False) -> Document:
    from contextguard.documents.loss import of_finding

    plan = rollback.plan
    lists = {
        "kept": plan.kept,
        "untracked": plan.untracked,
        "unlinked": dict(plan.unlinked),
    }
    return {
        "snapshot": plan.snapshot.id,
        **of_write(plan.edits, rollback.applied, words=words),
        **plain(lists),
        "dropped": list(map(of_finding, rollback.dropped)),
    }

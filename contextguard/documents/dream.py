"""Dreams as JSON documents."""

from __future__ import annotations

from typing import TYPE_CHECKING

from contextguard.documents import Document, of_write, plain

if TYPE_CHECKING:
    from contextguard.dream.items import Item
    from contextguard.dream.plan import Plan
    from contextguard.dream.result import DreamResult
    from contextguard.dream.undo import Undone

KEYS = (
    *("refused", "hint", "draft_file", "dry_run", "changed", "memory_file", "processed", "skipped", "promoted"),
    *("replaced", "repairs", "archived", "size", "budget", "budget_source", "is_over_budget"),
)


def of_item(item: Item, secrets: frozenset[str]) -> Document:
    from contextguard.facts.credentials import mask

    return {
        "id": item.id,
        "kind": item.kind,
        "text": mask(item.text, secrets),
        "old": [mask(fact.text, secrets) for fact in item.old if fact.text != item.text],
        "under": mask(item.under, secrets),
        "reason": mask(item.reason, secrets),
        "sources": [
            {"path": entry.path, "line": entry.line, "end_line": entry.end_line, "text": mask(entry.text, secrets)}
            for entry in item.sources
        ],
    }


def of_dream(result: DreamResult, *, words: bool = False) -> Document:
    fields: Document = {key: plain(getattr(result, key)) for key in KEYS}
    for key in ("items", "proposals", "deferred"):
        fields[key] = [of_item(item, result.secrets) for item in getattr(result, key)]
    has_landed = result.applied and result.changed and not result.applied.pending
    undo = {"undo": "ctxguard dream --undo" if has_landed else None}
    return fields | of_write(result.edits, result.applied, words=words) | undo


def of_plan(plan: Plan, *, words: bool = False) -> Document:
    """As a dry run."""
    from contextguard.dream.result import result_of

    return of_dream(result_of(plan, dry_run=True), words=words)


def of_undone(undone: Undone, *, words: bool = False) -> Document:
    keys = ("dream", "fact", "pending_again", "archived", "brought_back", "proposed")
    return {key: plain(getattr(undone, key)) for key in keys} | of_write(undone.edits, undone.applied, words=words)

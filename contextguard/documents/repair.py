"""Restores and repairs as JSON documents."""

from __future__ import annotations

from typing import TYPE_CHECKING

from contextguard.documents import Document, of_write
from contextguard.documents.loss import of_finding, of_incident

if TYPE_CHECKING:
    from contextguard.loss.choice import Restore
    from contextguard.loss.lint import Lint


def of_restore(restore: Restore, *, words: bool = False) -> Document:
    plan = restore.plan
    return {
        "findings": [of_finding(finding) for finding in plan.findings],
        "skipped": dict(plan.skipped),
        "archived": dict(plan.archived),
        "incidents": [of_incident(incident) for incident in restore.incidents],
        "others": [of_incident(incident) for incident in restore.others],
    } | of_write(plan.edits, restore.applied, words=words)


def of_lint(lint: Lint) -> Document:
    problems = [
        {
            "path": problem.path,
            "kind": problem.kind,
            "line": problem.line,
            "end_line": problem.end_line,
            "message": problem.message,
            "fixable": problem.fixable,
        }
        for problem in lint.problems
    ]
    return {"problems": problems} | of_write(lint.edits, lint.applied, words=False)

"""Previewing a write, and applying it only if the preview still holds."""

import hmac
import os
from collections.abc import Callable
from typing import TypeVar

from fastapi import Response

from contextguard.documents import Document
from contextguard.errors import FileChanged
from contextguard.web import bodies
from contextguard.web.responses import answer
from contextguard.workspace import Workspace

# A plain hash of the exact text would let whoever holds a masked preview test guesses at the credential.
PLAN_KEY = os.urandom(32)

Planned = TypeVar("Planned")


def report(workspace: Workspace, document: Document) -> Response:
    return answer(document | {"notices": workspace.take_notices()})


def preview_or_apply(
    workspace: Workspace,
    action: bodies.Action,
    planned: Planned,
    *,
    effect: object,
    apply: Callable[[Planned], Planned],
    describe: Callable[[Planned], Document],
) -> Response:
    """An agent may write while a person reads the preview. `plan` stands for the `effect` alone: a snapshot is none."""
    plan = hmac.new(PLAN_KEY, ascii([workspace.root, effect]).encode(), "sha256").hexdigest()[:16]
    if action.dry_run:
        return report(workspace, describe(planned) | {"plan": plan})
    if action.plan not in (None, plan):
        raise FileChanged("The memory changed after the preview. Nothing was changed.", hint="Preview it again.")
    return report(workspace, describe(apply(planned)))

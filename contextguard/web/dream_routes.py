"""Recording, dreaming with a review, and undoing."""

import os
import secrets
from collections import deque
from functools import partial

from fastapi import APIRouter, Depends, Response

from contextguard.documents.dream import of_dream, of_plan, of_undone
from contextguard.dream.consolidators import default_consolidator
from contextguard.dream.plan import Plan
from contextguard.errors import BadInput, BadSetting, FileChanged
from contextguard.web import bodies
from contextguard.web.previews import preview_or_apply, report
from contextguard.web.workspaces import Opened
from contextguard.workspace import Workspace

KEPT_DRAFTS = 8


def _plan(workspace: Workspace, body: bodies.Dream) -> Plan:
    consolidator = default_consolidator() if body.use_model else None
    if body.use_model and not consolidator:
        raise BadSetting("No model is set for dreams.", hint="`ctxguard setup` offers one.")
    plan = workspace.plan_dream(consolidator)
    if body.make_room in (None, plan.night.path):
        return plan
    if body.make_room not in (load.path for load in workspace.status().limits):
        raise BadInput(f"{body.make_room} has no load limit.")
    # Logs belong in the main memory file alone, so this plan reads none.
    return workspace.plan_dream(memory_file=os.path.join(workspace.root, body.make_room), archive_promoted=True)


def dream_routes() -> APIRouter:
    router = APIRouter(tags=["Change"], dependencies=[Depends(bodies.refuse_query_on_post)])
    # A model is asked once: the review, and then the write, work on the plan that it made.
    drafts: deque[tuple[str, Plan]] = deque(maxlen=KEPT_DRAFTS)

    @router.post("/entries")
    def record_entry(workspace: Opened, body: bodies.Entry) -> Response:
        """Append to today's log."""
        return report(workspace, {"path": workspace.record(body.content)})

    @router.post("/dreams")
    def dream(workspace: Opened, body: bodies.Dream) -> Response:
        """Dream. A dry run answers with a `draft`: send it back, with the ids to `accept` and `reject`."""
        if body.model_dump() == bodies.Dream().model_dump():
            # With no preview to keep to, it starts again if another dream comes between.
            return report(workspace, of_dream(workspace.dream(), words=True))
        if not (draft := body.draft):
            drafts.append((draft := secrets.token_hex(8), _plan(workspace, body)))
        if not (plan := dict(drafts).get(draft)):
            raise FileChanged("That preview is no longer held. Nothing was changed.", hint="Preview it again.")
        if body.make_room and body.accept is None:
            plan = plan.accepting(item.id for item in plan.proposals if item.kind == "archive")
        plan = plan.accepting(body.accept or ()).without(body.reject)
        return preview_or_apply(
            workspace,
            body,
            of_plan(plan, words=True) | {"draft": draft, "accepted": sorted(plan.accepted)},
            effect=plan.edits,
            apply=lambda _: of_dream(workspace.apply_dream(plan), words=True),
            describe=dict,
        )

    @router.post("/dreams/undo")
    def undo_dream(workspace: Opened, body: bodies.Undo) -> Response:
        """Take back the last dream, or take one fact out for good."""
        planned = workspace.undo_dream(body.fact, dry_run=True)
        return preview_or_apply(
            workspace,
            body,
            planned,
            effect=planned.edits,
            apply=lambda _: workspace.undo_dream(body.fact),
            describe=partial(of_undone, words=True),
        )

    return router

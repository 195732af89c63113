"""What the Memory page changes, dreams aside."""

from functools import partial

from fastapi import APIRouter, Depends, Response

from contextguard.documents import of_rollback, of_saved, plain
from contextguard.documents.loss import of_finding
from contextguard.documents.pending import of_pending
from contextguard.documents.repair import of_lint, of_restore
from contextguard.web import bodies
from contextguard.web.previews import preview_or_apply, report
from contextguard.web.workspaces import Opened

router = APIRouter(tags=["Change"], dependencies=[Depends(bodies.refuse_query_on_post)])


@router.post("/snapshots")
def take_snapshot(workspace: Opened, body: bodies.NewSnapshot) -> Response:
    """Save the tracked files."""
    return report(workspace, of_saved(workspace.snapshot(body.tag)))


@router.post("/snapshots/rollback")
def roll_back(workspace: Opened, body: bodies.Rollback) -> Response:
    """Put whole files back as they were in a snapshot."""
    planned = workspace.rollback(body.snapshot, files=body.files, clean=body.clean, dry_run=True)
    describe = partial(of_rollback, words=True)
    return preview_or_apply(
        workspace, body, planned, effect=planned.plan.edits, apply=workspace.apply_rollback, describe=describe
    )


@router.post("/restore")
def restore(workspace: Opened, body: bodies.Restore) -> Response:
    """Put lost facts back. Everything newer stays."""
    planned = workspace.restore(body.ids, archive=body.archive, dry_run=True)
    describe = partial(of_restore, words=True)
    return preview_or_apply(
        workspace, body, planned, effect=planned.plan.edits, apply=workspace.apply_restore, describe=describe
    )


@router.post("/lint")
def lint(workspace: Opened, body: bodies.Action) -> Response:
    """Mend the damage that history or a rule settles. A dry run lists all of it."""
    planned = workspace.lint()
    return preview_or_apply(
        workspace, body, planned, effect=planned.edits, apply=workspace.apply_lint, describe=of_lint
    )


@router.post("/accept")
def accept(workspace: Opened, body: bodies.Findings) -> Response:
    """Record that losses were meant."""
    planned = workspace.accept(body.ids, dry_run=True)
    return preview_or_apply(
        workspace,
        body,
        planned,
        effect=[each.id for each in planned],
        apply=lambda _: workspace.accept(body.ids),
        describe=lambda findings: {"findings": list(map(of_finding, findings))},
    )


@router.post("/reopen")
def reopen(workspace: Opened, body: bodies.Ids) -> Response:
    """Take an accept back."""
    return report(workspace, {"findings": list(map(of_finding, workspace.reopen(body.ids)))})


@router.post("/mutes")
def mute(workspace: Opened, body: bodies.Mute) -> Response:
    """Keep saving a file, a folder or what is under a heading, but raise no alert for it."""
    return report(workspace, plain(workspace.mute(body.path, body.under, delete=body.delete)))


@router.post("/pins")
def pin(workspace: Opened, body: bodies.Pin) -> Response:
    """Always alert when a fact with these words goes or changes."""
    return report(workspace, {"pins": workspace.pin(body.text, delete=body.delete)})


@router.post("/recover")
def recover(workspace: Opened, body: bodies.Recover) -> Response:
    """Bring a lost history back from its mirror, or erase it. No memory file changes."""
    result = {"discarded": workspace.discard_lost_history()} if body.discard else plain(workspace.recover())
    return report(workspace, result)


@router.post("/pending")
def finish_pending(workspace: Opened, body: bodies.Pending) -> Response:
    """Have the agent make the writes that wait for it, make them directly, or give them up. Answers what is left."""
    {"now": workspace.ask_agent, "force": workspace.force_pending, "discard": workspace.discard_pending}[body.how]()
    return report(workspace, of_pending(workspace.pending()))

"""What the Memory page does. Each route is one call on the workspace."""

import hmac
import os
import threading
from collections.abc import Callable, Sequence
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response

from contextguard import documents
from contextguard.documents.dream import of_dream, of_undone
from contextguard.documents.repair import of_restore
from contextguard.errors import FileChanged
from contextguard.history.rewrite import Edit
from contextguard.web import bodies
from contextguard.web.responses import answer
from contextguard.workspace import Workspace

# A plain hash of the exact text would let whoever holds a masked preview test guesses at the credential.
PLAN_KEY = os.urandom(32)

Outcome = tuple[documents.Document, Sequence[Edit]]


def preview_or_apply(action: bodies.Action, run: Callable[[bool], Outcome]) -> Response:
    """`run` is told whether it is a dry run. An agent may write while a person reads the preview, hence `plan`."""
    if action.dry_run or action.plan:
        preview, edits = run(True)
        plan = hmac.new(PLAN_KEY, bytes(answer(preview).body) + ascii(edits).encode(), "sha256").hexdigest()[:16]
        if action.dry_run:
            return answer(preview | {"plan": plan})
        if plan != action.plan:
            raise FileChanged("The memory changed after the preview. Nothing was changed.", hint="Preview it again.")
    return answer(run(False)[0])


def reading_routes(open_workspace: Callable[[], Workspace]) -> APIRouter:
    router = APIRouter(tags=["Read"])
    # The first walk of a long history takes a while. Later requests wait for its cache, and do not each repeat it.
    whole_history = threading.Lock()

    @router.get("/overview")
    def overview(
        limit: Annotated[int, Query(ge=1, le=200)] = 50, offset: Annotated[int, Query(ge=0, le=10**9)] = 0
    ) -> Response:
        """The newest snapshots with the verdicts on each change, and the status as far as they tell it."""
        workspace = open_workspace()
        return answer(workspace.overview(limit, offset)._asdict() | {"notices": workspace.take_notices()})

    @router.get("/status")
    def status() -> Response:
        """The report of `ctxguard status`."""
        with whole_history:
            return answer(open_workspace().status())

    @router.get("/losses")
    def losses() -> Response:
        """The report of `ctxguard detect-loss --all`."""
        with whole_history:
            return answer(open_workspace().detect_loss(all=True))

    @router.get("/changes/{ref:path}")
    def change(ref: bodies.Text) -> Response:
        """The findings and word-level diff of the change that led to a snapshot, or of `unsaved` changes."""
        found = open_workspace().change(None if ref == "unsaved" else ref)
        return answer(found._asdict() | {"files": [documents.of_file_diff(file, words=True) for file in found.files]})

    @router.get("/trace")
    def trace(text: bodies.Text) -> Response:
        """When the lines with these words came, changed and went."""
        return answer(open_workspace().trace(text))

    @router.get("/dreams/facts")
    def dreamed_facts() -> Response:
        """The facts that dreams put in the main memory file, newest first, with their source lines."""
        return answer(open_workspace().dreamed())

    return router


def changing_routes(open_workspace: Callable[[], Workspace]) -> APIRouter:
    router = APIRouter(tags=["Change"], dependencies=[Depends(bodies.refuse_query_on_post)])

    @router.post("/snapshots")
    def take_snapshot(body: bodies.NewSnapshot) -> Response:
        """Save the tracked files."""
        return answer(documents.of_saved(open_workspace().snapshot(body.tag)))

    @router.post("/snapshots/rollback")
    def roll_back(body: bodies.Rollback) -> Response:
        """Put whole files back as they were in a snapshot."""

        def run(dry_run: bool) -> Outcome:
            result = open_workspace().rollback(body.snapshot, files=body.files, clean=body.clean, dry_run=dry_run)
            return documents.of_rollback(result, words=True), result.plan.edits

        return preview_or_apply(body, run)

    @router.post("/restore")
    def restore(body: bodies.Findings) -> Response:
        """Put lost facts back. Everything newer stays."""

        def run(dry_run: bool) -> Outcome:
            result = open_workspace().restore(body.ids, dry_run=dry_run)
            return of_restore(result, words=True), result.plan.edits

        return preview_or_apply(body, run)

    @router.post("/accept")
    def accept(body: bodies.Findings) -> Response:
        """Record that losses were meant."""
        return preview_or_apply(
            body, lambda dry_run: ({"findings": open_workspace().accept(body.ids, dry_run=dry_run)}, ())
        )

    @router.post("/entries")
    def record_entry(body: bodies.Entry) -> Response:
        """Append to today's log."""
        return answer({"path": open_workspace().record(body.content)})

    @router.post("/dreams")
    def dream(body: bodies.Action) -> Response:
        """Dream with the built-in consolidator."""

        def run(dry_run: bool) -> Outcome:
            result = open_workspace().dream(dry_run=dry_run)
            return of_dream(result, words=True), result.edits

        return preview_or_apply(body, run)

    @router.post("/dreams/undo")
    def undo_dream(body: bodies.Undo) -> Response:
        """Take back the last dream, or one fact."""

        def run(dry_run: bool) -> Outcome:
            result = open_workspace().undo_dream(body.fact, dry_run=dry_run)
            return of_undone(result, words=True), result.edits

        return preview_or_apply(body, run)

    return router

"""What the Memory page does. Each route is one call on the workspace."""

from collections.abc import Callable
from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, ConfigDict, Field

from contextguard import documents
from contextguard.web.responses import answer
from contextguard.workspace import Workspace

Text = Annotated[str, Field(min_length=1, max_length=2000)]


class Body(BaseModel):
    # A misspelled `dry_run` must not turn a preview into the real thing.
    model_config = ConfigDict(extra="forbid")


class Action(Body):
    dry_run: bool = False


class Findings(Action):
    ids: list[Text] = Field(min_length=1, max_length=10_000)


class RollbackRequest(Action):
    snapshot: Text
    files: list[Text] = Field(default=[], max_length=1000)
    clean: bool = False


class UndoRequest(Action):
    fact: Text | None = None


class SnapshotRequest(Body):
    tag: Text | None = None


class Entry(Body):
    content: Text


def memory_routes(open_workspace: Callable[[], Workspace]) -> APIRouter:
    router = APIRouter(tags=["Memory"])

    @router.get("/overview")
    def overview(
        limit: Annotated[int, Query(ge=1, le=200)] = 50, offset: Annotated[int, Query(ge=0, le=10**9)] = 0
    ) -> Response:
        """The status, and the newest snapshots with the verdicts on each change."""
        workspace = open_workspace()
        document = {"status": workspace.status(), **workspace.overview(limit, offset)._asdict()}
        return answer(document | {"notices": workspace.take_notices()})

    @router.get("/changes/{ref}")
    def change(ref: str) -> Response:
        """The findings and word-level diff of the change that led to a snapshot, or of `unsaved` changes."""
        found = open_workspace().change(None if ref == "unsaved" else ref)
        files = [documents.of_file_diff(file, words=True) for file in found.files]
        return answer(found._replace(files=())._asdict() | {"files": files})

    @router.get("/losses")
    def losses() -> Response:
        """The report of `detect-loss --all`."""
        return answer(open_workspace().detect_loss(all=True))

    @router.get("/trace")
    def trace(text: Annotated[str, Query(min_length=1, max_length=2000)]) -> Response:
        """When the lines with these words came, changed and went."""
        return answer(open_workspace().trace(text))

    @router.post("/snapshots")
    def snapshot(body: SnapshotRequest) -> Response:
        """Take a snapshot."""
        return answer(documents.of_saved(open_workspace().snapshot(body.tag)))

    @router.post("/snapshots/rollback")
    def rollback(body: RollbackRequest) -> Response:
        """Put whole files back as they were in a snapshot."""
        result = open_workspace().rollback(body.snapshot, files=body.files, clean=body.clean, dry_run=body.dry_run)
        return answer(documents.of_rollback(result, words=True))

    @router.post("/restore")
    def restore(body: Findings) -> Response:
        """Put lost facts back."""
        return answer(documents.of_restore(open_workspace().restore(body.ids, dry_run=body.dry_run), words=True))

    @router.post("/accept")
    def accept(body: Findings) -> Response:
        """Record that losses were meant."""
        return answer({"findings": open_workspace().accept(body.ids, dry_run=body.dry_run)})

    @router.post("/entries")
    def record_entry(body: Entry) -> Response:
        """Append to today's log."""
        return answer({"path": open_workspace().record(body.content)})

    @router.post("/dreams")
    def dream_now(body: Action) -> Response:
        """Dream with the built-in consolidator."""
        return answer(documents.of_dream(open_workspace().dream(dry_run=body.dry_run), words=True))

    @router.post("/dreams/undo")
    def undo_dream(body: UndoRequest) -> Response:
        """Take back the last dream, or one fact."""
        return answer(documents.of_undone(open_workspace().undo_dream(body.fact, dry_run=body.dry_run), words=True))

    @router.get("/dreams/facts")
    def dreamed_facts() -> Response:
        """The facts that dreams put in the main memory file, newest first, with their source lines."""
        return answer(open_workspace().dreamed())

    return router

"""DreamGuard's five routes, with its shapes."""

import os
import threading
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response

from contextguard.compat.engine import MemoryEngine
from contextguard.compat.simulation import run_benchmark
from contextguard.errors import DreamRefused, WorkspaceNotFound
from contextguard.web import bodies
from contextguard.web.responses import answer, problem
from contextguard.web.workspaces import Machine, Opened


def _engine(workspace: Opened, machine: Machine) -> MemoryEngine:
    if not os.path.isdir(workspace.root):  # The engine would create it.
        raise WorkspaceNotFound(f"There is no folder {workspace.root}")
    return MemoryEngine(db_path=workspace.root, host=machine.host_of(workspace.root))


Engine = Annotated[MemoryEngine, Depends(_engine)]


def dreamguard_routes() -> APIRouter:
    router = APIRouter(tags=["DreamGuard"], dependencies=[Depends(bodies.refuse_query_on_post)])
    turn, counting = 0, threading.Lock()

    @router.post("/record")
    def record(engine: Engine, body: bodies.Episode) -> Response:
        """Log an episode. Answers `{turn}`."""
        nonlocal turn
        with counting:
            engine.record(turn + 1, body.content)
            turn += 1
            return answer({"turn": turn})

    # These two take nothing, and refuse the body of a similarly named route: they have no dry run.
    @router.post("/dream")
    def dream(engine: Engine, _: bodies.Empty | None = None) -> Response:
        """Dream. Answers `{fact}`: the digest, or null if no episode was waiting."""
        try:
            return answer({"fact": engine.dream()})
        except DreamRefused as refusal:
            return problem(500, str(refusal), refusal.hint)

    @router.post("/rollback")
    def rollback(workspace: Opened, _: bodies.Empty | None = None) -> Response:
        """Undo the last dream. Answers `{rolled_back}`: 1, or 0 if there was none."""
        if can_undo := workspace.dreamed().can_undo:
            workspace.undo_dream()
        return answer({"rolled_back": int(can_undo)})

    @router.get("/memory")
    def memory(engine: Engine) -> Response:
        """Answers `{episodes, facts, provenance, context_chars}`."""
        return answer(engine.snapshot())

    @router.get("/benchmark")
    def benchmark(
        seed: int = 42,
        retention: Annotated[float, Query(ge=0, le=1)] = 0.7,
        auto_rollback: bool = False,
        rollback_at: Annotated[int, Query(ge=0, le=1000)] = 40,
        chatter: bool = False,
    ) -> Response:
        """The 50-turn simulation, on throw-away workspaces. Answers `{config, rows, events}`."""
        return answer(
            run_benchmark(
                seed=seed, retention=retention, auto_rollback=auto_rollback, rollback_at=rollback_at, chatter=chatter
            )
        )

    return router

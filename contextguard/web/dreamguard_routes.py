"""DreamGuard's routes, with its shapes, and the live demonstration."""

import threading
from collections.abc import Callable, Mapping
from itertools import count
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Response
from pydantic import BaseModel, Field

from contextguard.dream.endpoint import Endpoint
from contextguard.dream.engine import MemoryEngine
from contextguard.dream.live import ENTRIES, LiveRun
from contextguard.dream.simulation import run_benchmark
from contextguard.errors import BadSetting, DreamRefused
from contextguard.web.responses import answer
from contextguard.workspace import Workspace


class Episode(BaseModel):
    content: str = Field(min_length=1, max_length=2000)


def dreamguard_routes(open_workspace: Callable[[], Workspace]) -> APIRouter:
    router, turns, counting = APIRouter(tags=["DreamGuard"]), count(1), threading.Lock()

    def engine() -> MemoryEngine:
        return MemoryEngine(db_path=open_workspace().root)

    @router.post("/record")
    def record(body: Episode) -> Response:
        """Log an episode. Answers `{turn}`."""
        if not body.content.strip():
            raise HTTPException(422, [{"type": "string_too_short", "loc": ["body", "content"], "msg": "It is blank"}])
        with counting:
            engine().record(turn := next(turns), body.content)
        return answer({"turn": turn})

    @router.post("/dream")
    def dream() -> Response:
        """Dream. Answers `{fact}`: the digest, or null if no episode was waiting."""
        try:
            return answer({"fact": engine().dream()})
        except DreamRefused as refusal:
            raise HTTPException(500, str(refusal)) from None

    @router.post("/rollback")
    def rollback() -> Response:
        """Undo the last dream. Answers `{rolled_back}`: 1, or 0 if there was none."""
        workspace = open_workspace()
        if can_undo := workspace.dreamed().can_undo:
            workspace.undo_dream()
        return answer({"rolled_back": int(can_undo)})

    @router.get("/memory")
    def memory() -> Response:
        """Answers `{episodes, facts, provenance, context_chars}`."""
        return answer(engine().snapshot())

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


def live_routes(keys: Mapping[str, str]) -> APIRouter:
    """`keys` are the API keys from a `.env` file."""
    router, one_at_a_time = APIRouter(prefix="/live", tags=["Live"]), threading.Lock()
    runs: list[LiveRun] = []

    def step(action: Callable[[LiveRun], object]) -> Response:
        with one_at_a_time:
            if not runs:
                raise HTTPException(400, "Start the scenario first.")
            action(runs[0])
            return answer(runs[0].state())

    @router.get("/setup")
    def setup() -> Response:
        """The scenario, and the model that is set or how to set one."""
        try:
            return answer({"model": Endpoint.from_environment(keys=keys).model, "entries": ENTRIES})
        except BadSetting as error:
            return answer({"model": None, "entries": ENTRIES, "detail": str(error), "hint": error.hint})

    @router.post("/start")
    def start() -> Response:
        """Load the scenario into two fresh memories."""
        run = LiveRun(Endpoint.from_environment(keys=keys))
        with one_at_a_time:
            while runs:
                runs.pop().close()
            runs.append(run)
        return state()

    @router.post("/evaluate")
    def evaluate(label: Annotated[str, Query(max_length=100)] = "") -> Response:
        """Have the model answer the questions from each memory."""
        return step(lambda run: run.evaluate(label))

    @router.post("/dream")
    def live_dream() -> Response:
        """Have the model compress both memories."""
        return step(LiveRun.dream)

    @router.post("/rollback")
    def live_rollback() -> Response:
        """Undo the dream, where that is possible."""
        return step(LiveRun.rollback)

    @router.get("/state")
    def state() -> Response:
        """Both memories, and the evaluations so far."""
        return step(lambda _: None)

    return router

"""The live demonstration: one run at a time, on throw-away workspaces."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from dotenv import dotenv_values
from fastapi import APIRouter, Query, Response

from contextguard.compat.live import ENTRIES, LiveRun
from contextguard.dream.endpoint import Endpoint
from contextguard.errors import BadInput, BadSetting
from contextguard.web.responses import answer


def find_endpoint(env_file: Path) -> Endpoint:
    """An agent may be able to write the file, so it gives API keys and nothing else."""
    try:
        values = dotenv_values(env_file, interpolate=False, encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise BadSetting(f"Could not read {env_file}: {error}", hint="It must be a readable UTF-8 file.") from error
    return Endpoint.from_environment(keys={name: value for name, value in values.items() if value})


def live_routes(env_file: Path) -> APIRouter:
    router, one_at_a_time = APIRouter(prefix="/live", tags=["Live"]), threading.Lock()
    current: LiveRun | None = None

    def step(action: Callable[[LiveRun], object]) -> Response:
        with one_at_a_time:
            if not current:
                raise BadInput("The scenario has not been loaded.", hint="Load it first: `POST /api/live/start`.")
            action(current)
            return answer(current.state())

    @router.get("/setup")
    def setup() -> Response:
        """The scenario, and the model that is set or how to set one."""
        try:
            return answer({"entries": ENTRIES, "model": find_endpoint(env_file).model})
        except BadSetting as error:
            return answer({"entries": ENTRIES, "model": None, "detail": str(error), "hint": error.hint})

    @router.post("/start")
    def start() -> Response:
        """Load the scenario into two fresh memories."""
        nonlocal current
        fresh = LiveRun(find_endpoint(env_file))
        with one_at_a_time:
            if current:
                current.close()
            current = fresh
            return answer(current.state())

    @router.post("/evaluate")
    def evaluate(label: Annotated[str, Query(max_length=100)] = "") -> Response:
        """Have the model answer the questions from each memory."""
        return step(lambda run: run.evaluate(label))

    @router.post("/dream")
    def dream() -> Response:
        """Have the model compress both memories."""
        return step(LiveRun.dream)

    @router.post("/rollback")
    def rollback() -> Response:
        """Undo the dream, where that is possible."""
        return step(LiveRun.rollback)

    @router.get("/state")
    def state() -> Response:
        """Both memories, and the evaluations so far."""
        return step(lambda _: None)

    return router

"""The live demonstration, on throw-away workspaces."""

import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from anyio import from_thread
from dotenv import dotenv_values
from fastapi import APIRouter, Query, Request, Response

from contextguard.compat.live import ENTRIES, Step, play
from contextguard.dream.endpoint import Endpoint
from contextguard.errors import BadInput, BadSetting
from contextguard.web import bodies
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
    # The run of the routes that take one step each. A page keeps its own, and sends it to `/run`.
    held: tuple[Sequence[Step], dict[str, str]] | None = None

    def advance(*more: Step) -> Response:
        nonlocal held
        with one_at_a_time:
            if not held:
                raise BadInput("The scenario has not been loaded.", hint="Load it first: `POST /api/live/start`.")
            steps, replies = [*held[0], *more], held[1]
            state = play(find_endpoint(env_file), steps, replies)
            held = steps, state.pop("replies")
            return answer(state)

    @router.get("/setup")
    def setup() -> Response:
        """The scenario, and the model that is set or how to set one."""
        try:
            return answer({"entries": ENTRIES, "model": find_endpoint(env_file).model})
        except BadSetting as error:
            return answer({"entries": ENTRIES, "model": None, "detail": str(error), "hint": error.hint})

    @router.post("/run")
    def run(body: bodies.LiveScript, request: Request) -> Response:
        """The state after these steps. The server keeps nothing, and stops asking the model if the caller leaves."""
        steps = [Step(each.action, each.label) for each in body.steps]
        endpoint = find_endpoint(env_file)
        return answer(play(endpoint, steps, body.replies, lambda: from_thread.run(request.is_disconnected)))

    @router.post("/start")
    def start() -> Response:
        """Load the scenario into two fresh memories."""
        nonlocal held
        find_endpoint(env_file)
        with one_at_a_time:
            held = [], {}
        return advance()

    @router.post("/evaluate")
    def evaluate(label: Annotated[str, Query(max_length=100)] = "") -> Response:
        """Have the model answer the questions from each memory."""
        return advance(Step("evaluate", label))

    @router.post("/dream")
    def dream() -> Response:
        """Have the model compress both memories."""
        return advance(Step("dream"))

    @router.post("/rollback")
    def rollback() -> Response:
        """Undo the dream, where that is possible."""
        return advance(Step("rollback"))

    @router.get("/state")
    def state() -> Response:
        """Both memories, and the evaluations so far."""
        return advance()

    return router

"""The application: three pages, the API behind a token, and its docs."""

from collections.abc import Callable, Mapping
from pathlib import Path

from fastapi import Depends, FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline

from contextguard import __version__
from contextguard.errors import CtxguardError
from contextguard.web.dreamguard_routes import dreamguard_routes, live_routes
from contextguard.web.memory_routes import memory_routes
from contextguard.web.protection import Protection, token_check
from contextguard.web.responses import on_error, on_invalid_request
from contextguard.workspace import Workspace

STATIC = Path(__file__).with_name("static")
PAGES = {"/": "memory.html", "/simulation": "simulation.html", "/live": "live.html"}


def _page(name: str) -> Callable[[], FileResponse]:
    return lambda: FileResponse(STATIC / name)


def create_app(open_workspace: Callable[[], Workspace], token: str, address: str, keys: Mapping[str, str]) -> FastAPI:
    """Each request opens the workspace anew, so it sees whatever the command line has done."""
    app: FastAPI = FastAPIOffline(
        title="ctxguard", version=__version__, redoc_url=None, swagger_ui_parameters={"validatorUrl": None}
    )
    app.add_middleware(Protection, address=address)
    app.add_exception_handler(CtxguardError, on_error)
    app.add_exception_handler(RequestValidationError, on_invalid_request)
    for router in (memory_routes(open_workspace), dreamguard_routes(open_workspace), live_routes(keys)):
        app.include_router(router, prefix="/api", dependencies=[Depends(token_check(token))])
    for path, name in PAGES.items():
        app.add_api_route(path, _page(name), include_in_schema=False)
    app.mount("/static", StaticFiles(directory=STATIC))
    return app

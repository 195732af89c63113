"""The application: the pages, and the API behind a token."""

from collections.abc import Callable
from pathlib import Path

from fastapi import Depends, FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline

from contextguard import __version__
from contextguard.errors import CtxguardError
from contextguard.web import changing_routes, reading_routes
from contextguard.web.dream_routes import dream_routes
from contextguard.web.dreamguard_routes import dreamguard_routes
from contextguard.web.live_routes import live_routes
from contextguard.web.protection import API_PREFIX, Protection
from contextguard.web.responses import on_error, on_invalid_request
from contextguard.web.workspaces import Workspaces

STATIC = Path(__file__).with_name("static")
PAGES = {"/": "memory.html", "/simulation": "simulation.html", "/live": "live.html", "/docs": "docs.html"}
# Puts the token in the API's description. `Protection` checks it.
BEARER = HTTPBearer(scheme_name="token", description="The token in the link that `ctxguard serve` prints.")


def _page(name: str) -> Callable[[], FileResponse]:
    return lambda: FileResponse(STATIC / name)


def create_app(root: str, host: str | None, *, token: str, address: str, env_file: Path) -> FastAPI:
    """`host` is the agent program, if one was named. `address` is where the server listens."""
    app: FastAPI = FastAPIOffline(
        title="ctxguard",
        version=__version__,
        # Only Swagger UI's files are wanted. Its stock page needs an inline script, which our policy forbids.
        static_url="/swagger",
        docs_url=None,
        redoc_url=None,
        exception_handlers={CtxguardError: on_error, RequestValidationError: on_invalid_request},
    )
    app.add_middleware(Protection, token=token, address=address)
    app.state.workspaces = Workspaces(root, host)
    routers = reading_routes.router, changing_routes.router, dream_routes(), dreamguard_routes(), live_routes(env_file)
    for router in routers:
        app.include_router(router, prefix=API_PREFIX, dependencies=[Depends(BEARER)])
    for path, name in PAGES.items():
        app.add_api_route(path, _page(name), include_in_schema=False)
    app.mount("/static", StaticFiles(directory=STATIC))
    return app

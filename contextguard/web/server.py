"""Listening on a port."""

import os
import secrets
import signal
import socket
import sys
from urllib.parse import quote

import uvicorn
from dotenv import dotenv_values

from contextguard.errors import BadSetting, IntegrationError
from contextguard.web.app import create_app
from contextguard.web.protection import LOOPBACK_NAMES
from contextguard.workspace import Workspace


class Server:
    """Listens from the moment it is made, so `link` works as soon as it is printed."""

    def __init__(self, root: str, host: str | None, address: str, port: int) -> None:
        token = os.environ.get("CTXGUARD_TOKEN") or secrets.token_urlsafe(24)
        if not (token.isascii() and token.isprintable()) or " " in token:
            raise BadSetting("CTXGUARD_TOKEN must be printable ASCII without spaces.")
        try:
            found = dotenv_values(".env", interpolate=False, encoding="utf-8-sig")
        except (OSError, ValueError) as error:
            raise BadSetting(f"Could not read .env: {error}") from error
        keys = {name: value for name, value in found.items() if value}
        self._app = create_app(lambda: Workspace(root, host=host), token, address, keys)
        try:
            self._socket = socket.create_server(
                (address, port), family=socket.AF_INET6 if ":" in address else socket.AF_INET
            )
        except OSError as error:
            raise IntegrationError(
                f"Could not listen on {address}:{port}: {error.strerror}", hint="Choose another --port."
            ) from error
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        name = (
            "127.0.0.1"
            if address == "0.0.0.0"
            else "[::1]"
            if address == "::"
            else f"[{address}]"
            if ":" in address
            else address
        )
        self.link = f"http://{name}:{self._socket.getsockname()[1]}/?token={quote(token, safe='')}"
        self.is_local = address in LOOPBACK_NAMES

    def run(self) -> None:
        # uvicorn raises the signal again once it has stopped. Leaving normally lets temporary workspaces be deleted.
        for interruption in (signal.SIGINT, signal.SIGTERM):
            signal.signal(interruption, lambda *_: sys.exit(0))
        # No access log: the first request carries the token.
        config = uvicorn.Config(self._app, log_level="warning", access_log=False, timeout_graceful_shutdown=5)
        uvicorn.Server(config).run([self._socket])

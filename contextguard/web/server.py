"""Listening on a port."""

import ipaddress
import os
import re
import secrets
import signal
import socket
import sys
from pathlib import Path
from urllib.parse import quote

import uvicorn

from contextguard.errors import BadSetting, IntegrationError
from contextguard.web.app import create_app
from contextguard.workspace import Workspace

# A server on every address is opened by way of the loopback one.
LINK_NAMES = {"0.0.0.0": "127.0.0.1", "::": "::1"}


class Server:
    """Listens from the moment it is made, so `link` works as soon as it is printed."""

    def __init__(self, root: str, host: str | None, address: str, port: int) -> None:
        token = _choose_token()
        self._app = create_app(lambda: Workspace(root, host=host), token, address, Path(".env").absolute())
        self._socket = _listen(address, port)
        bound_address, port = self._socket.getsockname()[:2]
        self.is_local = ipaddress.ip_address(bound_address).is_loopback
        name = LINK_NAMES.get(address, address)
        authority = f"[{name}]:{port}" if ":" in name else f"{name}:{port}"
        self.link = f"http://{authority}/?token={quote(token, safe='')}"

    def run(self) -> None:
        # uvicorn raises the signal again once it has stopped. Leaving normally lets temporary workspaces be deleted.
        for interruption in (signal.SIGINT, signal.SIGTERM):
            signal.signal(interruption, lambda *_: sys.exit(0))
        # No access log: the first request carries the token.
        config = uvicorn.Config(self._app, log_level="warning", access_log=False)
        uvicorn.Server(config).run([self._socket])


def _choose_token() -> str:
    token = os.environ.get("CTXGUARD_TOKEN") or secrets.token_urlsafe(24)
    if not re.fullmatch("[!-~]+", token):
        raise BadSetting("CTXGUARD_TOKEN must be printable ASCII without spaces.")
    return token


def _listen(address: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    try:
        # Looked up first, because `bind` would take an empty name for every address.
        place = socket.getaddrinfo(address, port, family)[0][-1]
        listener = socket.create_server(place, family=family)
    except (socket.gaierror, UnicodeError) as error:
        raise BadSetting(f"{address!r} is not an address of this machine.", hint="Try --host 127.0.0.1") from error
    except OSError as error:
        raise IntegrationError(
            f"Could not listen on {address}:{port}: {os.strerror(error.errno or 0)}.",
            hint="Choose another --port or --host. --port 0 takes a free port.",
        ) from error
    # Without this, each answer on a kept connection waits some 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener

"""Listening on a port."""

import ipaddress
import os
import re
import secrets
import signal
import socket
from pathlib import Path
from threading import Thread
from urllib.parse import quote

import uvicorn

from contextguard.errors import BadSetting, IntegrationError
from contextguard.web.app import create_app

# A server on every address is opened by way of the loopback one.
LINK_NAMES = {"0.0.0.0": "127.0.0.1", "::": "::1"}
GRACE_SECONDS = 2


class Server:
    """Listens from the moment it is made, so `link` works as soon as it is printed."""

    def __init__(self, root: str, host: str | None, address: str, port: int) -> None:
        token = _choose_token()
        self._app = create_app(root, host, token=token, address=address, env_file=Path(".env").absolute())
        self._socket = _listen(address, port)
        bound_address, port = self._socket.getsockname()[:2]
        self.is_local = ipaddress.ip_address(bound_address).is_loopback
        name = LINK_NAMES.get(address, address)
        authority = f"[{name}]:{port}" if ":" in name else f"{name}:{port}"
        self.link = f"http://{authority}/?token={quote(token, safe='')}"

    def run(self) -> None:
        """Until interrupted. A request that outlasts the grace is dropped, which any write is made to survive."""
        # No access log: the first request carries the token.
        server = uvicorn.Server(uvicorn.Config(self._app, log_level="warning", access_log=False))
        for interruption in (signal.SIGINT, signal.SIGTERM):
            signal.signal(interruption, server.handle_exit)
        # On the main thread, uvicorn would wait out a slow model or the first walk of a long history.
        thread = Thread(target=server.run, args=[[self._socket]], daemon=True)
        thread.start()
        while thread.is_alive() and not server.should_exit:
            thread.join(0.2)
        thread.join(GRACE_SECONDS)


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

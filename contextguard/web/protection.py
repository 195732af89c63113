"""Keeping memory private: who may ask, from where, and how much they may send."""

import hmac
import ipaddress
import socket
from collections.abc import Callable
from typing import Annotated
from urllib.parse import urlsplit

from fastapi import Depends, HTTPException
from fastapi.responses import JSONResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY_BYTES = 256 * 1024
LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
POLICY = "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'; form-action 'none'"
# The API docs start themselves with an inline script.
DOCS_POLICY = POLICY + "; script-src 'self' 'unsafe-inline'; style-src 'self' 'unsafe-inline'"
BEARER = HTTPBearer(auto_error=False, description="The token in the link that `ctxguard serve` prints.")


def token_check(token: str) -> Callable[..., None]:
    def check(given: Annotated[HTTPAuthorizationCredentials | None, Depends(BEARER)]) -> None:
        if not given or not hmac.compare_digest(given.credentials.encode(), token.encode()):
            detail = "This needs the token from the link that `ctxguard serve` printed."
            raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})

    return check


class Protection:
    """Refuses requests that another site could have caused, and bodies that are too large."""

    def __init__(self, app: ASGIApp, address: str) -> None:
        self._app, self._address = app, address

    def _is_our_host(self, header: str) -> bool:
        """A foreign name that resolves to this machine is how a web page would get at a local server."""
        try:
            name = urlsplit(f"//{header}").hostname or ""
            if "@" in header or name in (*LOOPBACK_NAMES, self._address):
                return "@" not in header
            listens_everywhere = self._address in ("0.0.0.0", "::")
            return listens_everywhere and (name == socket.gethostname().lower() or bool(ipaddress.ip_address(name)))
        except ValueError:
            return False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(
                    {
                        "Content-Security-Policy": DOCS_POLICY if scope["path"] == "/docs" else POLICY,
                        "Cache-Control": "no-store",
                        "Referrer-Policy": "same-origin",
                        "X-Content-Type-Options": "nosniff",
                    }
                )
            await send(message)

        async def refuse(status: int, detail: str) -> None:
            await JSONResponse({"detail": detail}, status)(scope, receive, send_with_headers)

        headers = Headers(scope=scope)
        host = headers.get("host", "")
        if not self._is_our_host(host):
            return await refuse(403, "The Host header does not name this server.")
        if headers.get("origin") not in (None, f"http://{host}", f"https://{host}"):
            return await refuse(403, "Requests from other sites are refused.")
        body, has_more = b"", True
        while has_more:
            message = await receive()
            if message["type"] == "http.disconnect":
                return None
            body, has_more = body + message.get("body", b""), message.get("more_body", False)
            if len(body) > MAX_BODY_BYTES:
                return await refuse(413, f"The request is larger than {MAX_BODY_BYTES // 1024} KB.")
        waiting: list[Message] = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return waiting.pop() if waiting else await receive()

        return await self._app(scope, replay, send_with_headers)

"""Keeping memory private: who may ask, from where, and how much they may send."""

import hmac
import ipaddress
import socket
from urllib.parse import urlsplit

from fastapi import Request, Response
from fastapi.security.utils import get_authorization_scheme_param
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from contextguard.web.responses import problem

API_PREFIX = "/api"
MAX_BODY_BYTES = 256 * 1024
LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
EVERY_ADDRESS = ("0.0.0.0", "::")
SAFETY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'; form-action 'none'"
    ),
    "Cache-Control": "no-store",
    "Referrer-Policy": "strict-origin",
    "X-Content-Type-Options": "nosniff",
}


def names_this_server(host_header: str, address: str) -> bool:
    """A foreign name that resolves to this machine is how a web page would get at a local server."""
    try:
        name = urlsplit(f"//{host_header}").hostname or ""
        if name in (*LOOPBACK_NAMES, address.lower()):
            return True
        return address in EVERY_ADDRESS and (name == socket.gethostname().lower() or bool(ipaddress.ip_address(name)))
    except ValueError:
        return False


class Protection:
    """Stands before every route, so a new one under `/api` is private without asking for it."""

    def __init__(self, app: ASGIApp, token: str, address: str) -> None:
        self._app, self._token, self._address = app, token, address

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request = Request(scope, receive)
        try:
            body = await _read_body(request)
        except ClientDisconnect:
            return None
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(SAFETY_HEADERS)
            await send(message)

        responder = self._refusal(request, body) or self._app
        return await responder(scope, receive_again, send_with_headers)

    def _refusal(self, request: Request, body: bytes) -> Response | None:
        host = request.headers.get("host", "")
        if not names_this_server(host, self._address):
            return problem(403, "The Host header does not name this server.", "Use the link that `serve` printed.")
        if request.headers.get("origin") not in (None, f"http://{host}", f"https://{host}"):
            return problem(403, "Requests from other sites are refused.")
        if request.scope["path"].startswith(API_PREFIX) and not self._has_token(request):
            hint = "Send it as `Authorization: Bearer TOKEN`."
            refusal = problem(401, "This needs the token from the link that `ctxguard serve` printed.", hint)
            refusal.headers["WWW-Authenticate"] = "Bearer"
            return refusal
        if len(body) > MAX_BODY_BYTES:
            return problem(413, f"The request is larger than {MAX_BODY_BYTES // 1024} KB. Nothing was changed.")
        return None

    def _has_token(self, request: Request) -> bool:
        scheme, given = get_authorization_scheme_param(request.headers.get("authorization"))
        return scheme.lower() == "bearer" and hmac.compare_digest(given.encode(), self._token.encode())


async def _read_body(request: Request) -> bytes:
    """Keeps little more than the limit. The rest is still read, or the client would get a reset and not the reason."""
    body = b""
    async for chunk in request.stream():
        if len(body) <= MAX_BODY_BYTES:
            body += chunk
    return body

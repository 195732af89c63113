"""JSON answers, and the status code for each of our errors."""

import json
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError

from contextguard import errors
from contextguard.documents import plain

STATUS_CODES: dict[type[Exception], int] = {
    errors.UnknownRef: 404,
    errors.WorkspaceNotFound: 404,
    errors.BadInput: 400,
    errors.BadSetting: 409,
    errors.FileChanged: 409,
    errors.UnsafeWrite: 409,
    errors.StoreBusy: 503,
    errors.ConsolidatorFailed: 502,
    errors.DreamRefused: 502,
}


def answer(document: Any, status: int = 200) -> Response:
    """Escaped to ASCII, since a file name need not be valid Unicode."""
    return Response(json.dumps(plain(document)), status, media_type="application/json")


def problem(status: int, detail: str, hint: str | None = None) -> Response:
    return answer({"detail": detail, "hint": hint}, status)


def on_error(_: Request, error: errors.CtxguardError) -> Response:
    status = next((code for kind, code in STATUS_CODES.items() if isinstance(error, kind)), 500)
    return problem(status, str(error), error.hint)


def on_invalid_request(_: Request, error: RequestValidationError) -> Response:
    """FastAPI's own answer repeats the input, and fails on one that is not valid Unicode or JSON."""
    return answer({"detail": [{key: each[key] for key in ("type", "loc", "msg")} for each in error.errors()]}, 422)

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
}
# For the mistakes that a person can make in a form, by the validator's name for them.
COMPLAINTS = {
    "missing": "is missing",
    "string_too_short": "is blank. Type some text first",
    "string_too_long": "is too long: the most is {max_length:,} characters",
    "string_unicode": "has a broken character in it",
    "int_parsing": "must be a whole number, written in digits",
    "int_parsing_size": "has too many digits",
    "float_parsing": "must be a number",
    "greater_than_equal": "must be at least {ge}",
    "less_than_equal": "must be at most {le}",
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
    details = [{"type": each["type"], "loc": each["loc"], "msg": _in_words(each)} for each in error.errors()]
    return answer({"detail": details}, 422)


def _in_words(mistake: dict[str, Any]) -> str:
    name = next(part for part in reversed(mistake["loc"]) if isinstance(part, str))
    if complaint := COMPLAINTS.get(mistake["type"]):
        return f"The {name} {complaint.format_map(mistake.get('ctx', {}))}."
    return f"{name}: {mistake['msg']}"

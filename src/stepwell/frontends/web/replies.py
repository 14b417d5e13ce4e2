"""JSON on its way out, and errors as statuses."""

import json
from typing import Any

import msgspec
from fastapi import Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from stepwell.service import errors
from stepwell.service.debugging import Refused
from stepwell.service.errors import Invalid, RequestError


class Malformed(RequestError):
    pass


class TooLarge(RequestError):
    pass


STATUSES: dict[type[Exception], int] = {
    Malformed: 400,
    errors.Unauthenticated: 401,
    errors.Forbidden: 403,
    errors.NotFound: 404,
    **dict.fromkeys((errors.Conflict, Refused, errors.Halt, errors.Failure), 409),
    TooLarge: 413,
    **dict.fromkeys((Invalid, errors.BadInput), 422),
    errors.TooManyRuns: 429,
    **dict.fromkeys((errors.StoreError, errors.NoWorker, errors.TryAgain), 503),
}
EXPECTED: tuple[type[Exception], ...] = (*STATUSES, RequestValidationError, HTTPException)
WORDINGS = {
    "extra_forbidden": "there is no such field",
    "missing": "this is missing",
    "model_attributes_type": "this must be an object",
}
LONGEST_FIELD = 100


def encode(value: Any) -> bytes:
    try:
        return msgspec.json.encode(value, enc_hook=str)
    except ValueError:  # output held bytes that are not UTF-8
        return escaped(value).encode()


def escaped(value: Any) -> str:
    """Slower, and in ASCII."""
    try:
        return json.dumps(value, separators=(",", ":"), allow_nan=False, default=str)
    except ValueError:  # an expression can yield infinity, for which JSON has no number
        return escaped(json.loads(json.dumps(value, default=str), parse_constant=str))


def reply(value: Any, status: int = 200) -> Response:
    return Response(encode(value), status, media_type="application/json")


def refusal(error: Exception) -> Response:
    match error:
        case RequestValidationError():
            error = _invalid(error.errors()[0])
        case HTTPException(status_code=400):
            error = Malformed("it is not UTF-8, is nested too deeply, or holds too long a number", "body")
    if isinstance(error, HTTPException):
        status, message = error.status_code, error.detail
    else:
        status, message = next(status for kind, status in STATUSES.items() if isinstance(error, kind)), str(error)
    field = error.field if isinstance(error, RequestError) else None
    detail = message if not field or message.startswith((f"{field}:", f"{field}.")) else f"{field}: {message}"
    secrets = {"secrets": error.names} if isinstance(error, errors.NeedsSecrets) else {}
    response = reply({"detail": detail, "field": field, "message": message, **secrets}, status)
    if status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response


def _invalid(fault: dict[str, Any]) -> RequestError:
    """Without the value, which may be a secret."""
    if fault["type"] == "json_invalid":
        return Malformed(f"not valid JSON: {fault['ctx']['error']}", "body")
    message = WORDINGS.get(fault["type"]) or fault["msg"].removeprefix("Value error, ")
    return Invalid(message, ".".join(map(str, fault["loc"][1:3]))[:LONGEST_FIELD] or "body")

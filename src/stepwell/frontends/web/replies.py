"""JSON on its way out, and errors as statuses."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from fastapi import Response
from fastapi.exceptions import RequestValidationError
from pydantic_core import to_json
from starlette.exceptions import HTTPException

from stepwell.debugger import Refused
from stepwell.engine.signals import Failure
from stepwell.engine.text import BadInput
from stepwell.runtime.driver import Halt
from stepwell.service.registry import TooManyRuns
from stepwell.store import StoreError

STATUSES: dict[type[Exception], int] = {
    BadInput: 422,
    Refused: 409,
    Halt: 409,
    Failure: 409,
    TooManyRuns: 429,
    StoreError: 503,
}
WORDINGS = {
    "extra_forbidden": "there is no such field",
    "missing": "this is missing",
    "model_attributes_type": "this must be an object",
}
LONGEST_FIELD = 100


class Rejected(Exception):
    def __init__(self, status: int, message: str, field: str | None = None) -> None:
        super().__init__(
            message if not field or message.startswith((f"{field}:", f"{field}.")) else f"{field}: {message}"
        )
        self.status = status
        self.field = field


EXPECTED: tuple[type[Exception], ...] = (*STATUSES, Rejected, RequestValidationError, HTTPException)


@contextmanager
def blaming(field: str) -> Iterator[None]:
    try:
        yield
    except BadInput as error:
        message = re.sub(r"^:(?=\d)", "line ", str(error))  # text that was sent has no file's name
        raise Rejected(422, message, field) from None


def encode(value: Any) -> bytes:
    try:
        return to_json(value, inf_nan_mode="strings", fallback=str)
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
            error = Rejected(400, "it is not UTF-8, is nested too deeply, or holds too long a number", "body")
        case HTTPException():
            error = Rejected(error.status_code, error.detail)
    if not isinstance(error, Rejected):
        error = Rejected(next(status for kind, status in STATUSES.items() if isinstance(error, kind)), str(error))
    response = reply({"detail": str(error), "field": error.field}, error.status)
    if error.status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response


def _invalid(fault: dict[str, Any]) -> Rejected:
    """Without the value, which may be a secret."""
    if fault["type"] == "json_invalid":
        return Rejected(400, f"not valid JSON: {fault['ctx']['error']}", "body")
    message = WORDINGS.get(fault["type"]) or fault["msg"].removeprefix("Value error, ")
    return Rejected(422, message, ".".join(map(str, fault["loc"][1:3]))[:LONGEST_FIELD] or "body")

"""What went wrong with a call, in plain words."""

from collections.abc import Iterator

import httpx2
from pydantic_ai import exceptions
from pydantic_ai.messages import ModelResponse

from stepwell.engine.effects.models import harmless
from stepwell.engine.effects.providers import LOCAL
from stepwell.host.models.choice import Endpoint

MAX_DETAIL = 300
# The first that fits is used.
ERRORS = (
    (exceptions.ModelRateLimitError, "is rate limited"),
    (exceptions.ModelQuotaExceededError, "has used up its quota"),
    (exceptions.ModelAuthenticationError, "did not accept the key in {key}"),
    (exceptions.ModelNotFoundError, "was not found"),
    (exceptions.ModelContextWindowExceededError, "cannot take this much text"),
    (exceptions.ContentFilterError, "refused to answer"),
    (exceptions.ModelTimeoutError, "timed out"),
    (exceptions.ModelConnectionError, "cannot be reached"),
    (exceptions.ModelUnavailableError, "is unavailable"),
    (exceptions.ModelRequestRejectedError, "rejected the request"),
    (Exception, "failed"),
)
ENDINGS = {
    "length": "was cut off at its limit of tokens",
    "content_filter": "refused to answer",
    "error": "failed in the middle of its reply",
    "": "was cut off before the end of its reply",
}
WHOLE = ("stop", "eos", "eos_token")  # the last two are some compatible servers' words for it


def ending(response: ModelResponse) -> str:
    """Why the model stopped, in the provider's word if the library has none. Empty if the stream never said."""
    return response.finish_reason or str((response.provider_details or {}).get("finish_reason") or "")


def explain_ending(reason: str) -> str:
    """Empty for a whole reply."""
    if reason in WHOLE:
        return ""
    return ENDINGS.get(reason) or f"stopped before the end of its reply, for the reason {harmless(reason[:50])}"


def explain_error(error: Exception, endpoint: Endpoint, status: int | None) -> str:
    if any(isinstance(cause, httpx2.ReadTimeout) for cause in _causes(error)):
        return f"timed out after {endpoint.timeout:g} s"
    if status is not None and 300 <= status < 400:
        return f"is at another address (HTTP {status}), and redirects are not followed"
    words = next(words for kind, words in ERRORS if isinstance(error, kind))
    if status == 200 and isinstance(error, exceptions.ModelConnectionError):
        words = ENDINGS[""]
    words = words.format(key=endpoint.key.origin if endpoint.key else LOCAL.key_variables[0])
    if wait := getattr(error, "retry_after", None):
        words += f" (try again in {wait:g} s)"
    detail = " ".join(_detail(error).split())
    if endpoint.key:
        detail = detail.replace(endpoint.key.value, "[key]")
    return f"{words}: {harmless(detail[:MAX_DETAIL])}"


def never_connected(error: Exception) -> bool:
    kinds = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError, httpx2.UnsupportedProtocol)
    return any(isinstance(cause, kinds) for cause in _causes(error))


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__


def _detail(error: Exception) -> str:
    """The provider's own message, if it sent one."""
    body = getattr(error, "body", None)
    while isinstance(body, dict):
        body = body.get("error") or body.get("message")
    return body if isinstance(body, str) and body else str(error) or type(error).__name__

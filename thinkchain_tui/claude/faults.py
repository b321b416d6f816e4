"""The API's errors, put into words that name the remedy."""

import re
import time
from collections.abc import Mapping

from thinkchain_tui import lazy
from thinkchain_tui.claude.models import claude_name, retirement, successor
from thinkchain_tui.config.platforms import Platform
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.core.loop.ports import ModelError, Rejection
from thinkchain_tui.core.loop.recovery import TOO_LONG
from thinkchain_tui.core.request.building import Request
from thinkchain_tui.core.text.printable import one_line

NO_KEY = "No API key was found. Set ANTHROPIC_API_KEY in the environment or in .env, or enter one with /login."
CHECK_KEY = "Check ANTHROPIC_API_KEY, or enter another with /login."
# An error within a stream or a batch has only a type. The names in camel case are Bedrock's.
STATUS_OF_TYPE = {
    **dict.fromkeys(("invalid_request_error", "validationException"), 400),
    **dict.fromkeys(("timeout_error", "modelTimeoutException"), 408),
    **dict.fromkeys(("rate_limit_error", "throttlingException"), 429),
    **dict.fromkeys(("api_error", "server_error", "internalServerException", "modelStreamErrorException"), 500),
    **dict.fromkeys(("overloaded_error", "serviceUnavailableException"), 529),
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
}


def stream_error(event: Json) -> ModelError:
    """Explain an error that arrived after status 200."""
    status = implied_status(event)
    error = ModelError(f"The reply broke off: {error_message(event)}", passing=_is_passing(status, event))
    error.status, error.rejection = status, _rejection(status, event)
    return error


def status_error(
    status: int, body: object, headers: Mapping[str, str], request: Request | None, cloud: Platform | None = None
) -> ModelError:
    """Explain a refusal, and say whether and when the request may be sent again."""
    error = ModelError(_explained(status, body, request, cloud))
    verdict = headers.get("x-should-retry", "").strip().lower()
    error.passing = verdict == "true" or (verdict != "false" and _is_passing(status, body))
    error.status, error.retry_after = status, _retry_after(headers)
    error.rejection = _rejection(status, body)
    return error


def implied_status(body: object) -> int | None:
    """The HTTP status that an error's type or numeric code stands for."""
    error = _error(body)
    return STATUS_OF_TYPE.get(str(error.get("type"))) or (code if type(code := error.get("code")) is int else None)


def reason_of(error: BaseException) -> str:
    """A library's error as a clause."""
    return str(error).strip().rstrip(".") or type(error).__name__


def _is_passing(status: int | None, body: object) -> bool:
    return status is not None and (status in (408, 409, 429) or status >= 500) and not _is_spend_limit(body)


def _is_spend_limit(body: object) -> bool:
    return str(_details(body).get("error_code")).endswith("spend_limit_reached")


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        if re.fullmatch(r"\d+(\.\d+)?", value := headers.get(name, "").strip()):
            return float(value) / per_second
    date = lazy.email.utils.parsedate_tz(headers.get("retry-after", ""))
    return max(0.0, lazy.email.utils.mktime_tz(date) - time.time()) if date and date[0] < 10_000 else None


def _explained(status: int, body: object, request: Request | None, cloud: Platform | None) -> str:
    message = error_message(body)
    if _is_spend_limit(body):
        return f"The account has reached its spend limit: {message} Raise the limit, then /continue."
    if _is_passing(status, body):
        cause = {429: "Rate limited", 529: "The API is overloaded"}.get(status, "The server failed")
        return f"{cause} ({status}): {message}"
    if status in (401, 403):
        cause = "The key was refused" if status == 401 else "The API refused the request (403)"
        return f"{cause}: {message} {cloud.login_advice if cloud else CHECK_KEY}"
    if "anthropic-workspace-id" in message:
        message += " Name the workspace in ANTHROPIC_WORKSPACE_ID."
    if status == 404 and cloud:
        return f"{cloud.title} answered 404: {message} Check the model's id and the region."
    if status == 404 and request:
        return _not_found(request.options.model, message)
    if status == 413 or TOO_LONG.search(message):
        return f"The request is too large: {message} /compact makes room, and /rewind goes back."
    if request and (position := re.match(r"tools\.(\d+)\b", message)):
        names = [tool["name"] for tool in request.body.get("tools", ())][int(position[1]) :]
        message += f" That is the tool {names[0]}: fix it or switch it off." if names else ""
    return f"The API refused the request ({status}): {message}"


def _rejection(status: int | None, body: object) -> Rejection | None:
    """The loop may get past a refusal of the request's content, and past no other."""
    if status not in (400, 413, 422) or _is_spend_limit(body):
        return None
    return Rejection(status, error_message(body), _details(body))


def _details(body: object) -> Json:
    return details if isinstance(details := _error(body).get("details"), dict) else {}


def _not_found(model: str, message: str) -> str:
    if retired := retirement(model):
        return retired
    if model in message and claude_name(model):
        return f"There is no model {model}, or it has been retired. Try /config model {successor(model)}"
    return f"Not found (404): {message} Check the model's id and the endpoint."


def _error(body: object) -> Json:
    """The innermost error object. Vertex puts it in a list, and a batch nests it twice."""
    body = body[0] if isinstance(body, list) and body else body
    while isinstance(body, dict) and isinstance(body.get("error"), dict):
        body = body["error"]
    return body if isinstance(body, dict) else {}


def error_message(body: object) -> str:
    """The words of an error's body, as one sentence."""
    body = _error(body) or body
    while isinstance(body, dict) and (inner := body.get("error") or body.get("message") or body.get("Message")):
        body = inner
    message = one_line(str(body or "no reason was given"), 600)
    return message if message.endswith((".", "!", "?")) else f"{message}."

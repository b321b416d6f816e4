"""The API's errors, put into words that name the remedy."""

import re

from thinkchain_tui.claude.models import retirement, successor
from thinkchain_tui.core.journal.records import Json, Remedy
from thinkchain_tui.core.loop.ports import ModelError
from thinkchain_tui.core.request.building import Request
from thinkchain_tui.core.text.printable import one_line

NO_KEY = "No API key was found. Set ANTHROPIC_API_KEY in the environment or in .env, or enter one with /login."
PASSING_TYPES = ("overloaded_error", "api_error", "rate_limit_error", "timeout_error", "server_error")


def stream_error(event: Json) -> ModelError:
    """An error that arrived after status 200."""
    error = event["error"] if isinstance(event["error"], dict) else {}
    return ModelError(f"The reply broke off: {_message(event)}", passing=error.get("type") in PASSING_TYPES)


def status_error(status: int, body: object, retry_after: str | None, request: Request | None) -> ModelError:
    error = _explained(status, _message(body), retry_after, request)
    error.status = status
    return error


def _explained(status: int, message: str, retry_after: str | None, request: Request | None) -> ModelError:
    if status in (408, 409, 429) or status >= 500:
        wait = float(retry_after) if retry_after and re.fullmatch(r"\d+(\.\d+)?", retry_after) else None
        cause = {429: "Rate limited", 529: "The API is overloaded"}.get(status, "The server failed")
        return ModelError(f"{cause} ({status}): {message}", passing=True, retry_after=wait)
    if status == 401:
        return ModelError(f"The key was refused: {message} Check ANTHROPIC_API_KEY, or enter another with /login.")
    if status == 404 and request:
        return ModelError(_not_found(request.options.model, message))
    if status == 413 or re.search(r"prompt is too long|context (size|length|window)", message):
        return ModelError(f"The request is too large: {message} /compact makes room, and /rewind goes back.")
    if request and (position := re.match(r"tools\.(\d+)\b", message)):
        names = [tool["name"] for tool in request.body.get("tools", ())][int(position[1]) :]
        message += f" That is the tool {names[0]}: mend it or switch it off." if names else ""
    remedy = _remedy(message, request) if request else None
    return ModelError(f"The API refused the request ({status}): {message}", remedy=remedy)


def _remedy(message: str, request: Request) -> Remedy | None:
    if "bound to a different conversation" in message:
        return "drop"
    if re.search(r"Invalid `(signature|data)`|block_binding|thinking-binding-controls", message):
        return "strip"
    has_changes = any(each["role"] == "system" for each in request.body["messages"])
    about_changes = re.search(r"\bsystem\b|tool_(addition|removal|definition|reference)|inline-tools|^tools\.", message)
    return "rewrite" if has_changes and about_changes else None


def _not_found(model: str, message: str) -> str:
    if retired := retirement(model):
        return retired
    if model in message and model.startswith("claude-"):
        return f"There is no model {model}, or it has been retired. Try /config model {successor(model)}"
    return f"Not found (404): {message} Check the model's id and the endpoint."


def _message(body: object) -> str:
    while isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
        body = inner
    message = one_line(str(body or "no reason was given"), 600)
    return message if message.endswith((".", "!", "?")) else f"{message}."

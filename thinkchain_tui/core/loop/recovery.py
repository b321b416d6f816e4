"""What to change when the API refuses a history. Each change is a Recovery, which is saved with the conversation."""

import re

from thinkchain_tui.core.journal.records import Json, Recovery, Remedy
from thinkchain_tui.core.loop.ports import Rejection
from thinkchain_tui.core.request import fitting
from thinkchain_tui.core.request.blocks import MEDIA, THINKING
from thinkchain_tui.core.request.building import Request
from thinkchain_tui.core.request.history import History, without_thinking
from thinkchain_tui.core.request.omissions import blocks_in, is_note

PATH = re.compile(r"messages\.(\d+)\.content\.(\d+)(?:(?:\.tool_result)?\.content\.(\d+))?(\.image)?")
TOO_LONG = re.compile(r"prompt is too long|input is too long|context (size|length|window|limit)", re.IGNORECASE)
TOO_MUCH_MEDIA = re.compile(r"too (much media|many (images|documents))|maximum of \d+ (images|PDF pages)", re.I)
UNSIGNED = re.compile(r"Invalid `(signature|data)`|block_binding|thinking-binding-controls|cannot be modified")
ABOUT_CHANGES = re.compile(
    r"\bsystem\b|tool_(addition|removal|definition|reference|name_conf)|inline-tools|tool-changes|^tools\."
)
ABOUT_SERVER_CALLS = re.compile(r"container|srvtoolu_|server_tool_use|without a corresponding|pending tool use", re.I)
ABOUT_MEDIA = {"image": re.compile(r"\bimage(s|_\w+)?\b", re.I), "document": re.compile(r"\b(pdf|document)s?\b", re.I)}
ABOUT_LINKS = re.compile(r"download|robots\.txt|\bURLs?\b", re.I)
UNKNOWN_EXCESS = 0.25
"""The share of a request to leave out when the API does not say how much too large it is."""


def recovery_from(rejection: Rejection, request: Request, history: History) -> Recovery | None:
    """The next thing to try, or None if no change to the history can help."""
    messages, words = request.body["messages"], f"{rejection.message} {rejection.code}"
    reason = f"The API refused the request: {rejection.message}"
    if weight := overflow(rejection):
        blocks = _to_make_room(rejection, request, weight)
        return fitting.omission(blocks, reason) if blocks else None
    if "bound to a different conversation" in words:
        return _untried("drop", history)
    named = _named_blocks(rejection, messages)
    if UNSIGNED.search(words) or any(block["type"] in THINKING for block in named):
        return _untried("strip", history)
    if ABOUT_SERVER_CALLS.search(words) and (history.waiting or "container" in request.body):
        note = f"{reason} Any server call that was waiting is given up, and code will run in a new container."
        return Recovery("abandon", note=note)
    changes = [message for message in messages if message["role"] == "system"]
    if changes and (ABOUT_CHANGES.search(words) or any(block in named for block in blocks_in(changes))):
        return _untried("rewrite", history)
    if re.search(r"compaction|compact-\d", words) and (first := messages[0]["content"][0])["type"] == "compaction":
        note = f"{reason} The summary is sent as plain text from here on."
        return Recovery("omit", fitting.omission([first], reason).blocks, note)
    named = named or _suspect_media(words, messages) or _suspects_in_message(words, messages)
    # Every copy goes, since the API would refuse the next one for the same reason.
    blocks = [block for block in blocks_in(history.messages) if block in named and not is_note(block)]
    return fitting.omission(blocks, reason) if blocks else None


def overflow(rejection: Rejection) -> fitting.Weight | None:
    """How to weigh blocks, if the request was refused for holding too much."""
    if rejection.status == 413 or rejection.code.startswith(("request_body_too_large", "request_json_values")):
        return fitting.size
    if TOO_MUCH_MEDIA.search(rejection.message):
        return lambda block: fitting.tokens(block) if block["type"] in MEDIA else 0
    if TOO_LONG.search(rejection.message) or rejection.code == "document_text_limit_exceeded":
        return fitting.tokens
    return None


def _to_make_room(rejection: Rejection, request: Request, weight: fitting.Weight) -> list[Json]:
    messages, share = request.body["messages"], UNKNOWN_EXCESS
    whole = fitting.total(messages, weight)
    if counts := re.search(r"(\d+)(?: tokens| images)?(?: > |\) exceeds\D+)(\d+)", rejection.message):
        sent, most = map(int, counts.groups())
        if sent > most:
            share = 1 - most / sent
            whole += weight({"type": "setup", **{key: request.body.get(key) for key in ("system", "tools")}})
    return fitting.to_free(messages, weight, whole * share, whole * (1 - share) * fitting.HEADROOM)


def _named_blocks(rejection: Rejection, messages: list[Json]) -> list[Json]:
    """The blocks at the paths in the error's details, or else in its message."""
    named = []
    for message, position, inner, is_image in PATH.findall(str(rejection.details.get("paths") or rejection.message)):
        try:
            block = messages[int(message)]["content"][int(position)]
            block = block["content"][int(inner)] if inner and block["type"] == "tool_result" else block
        except IndexError:  # a gateway may count in its own form of the request
            continue
        if not is_image or block["type"] == "image":
            named.append(block)
    return named


def _suspect_media(words: str, messages: list[Json]) -> list[Json]:
    """For an error that names a kind of file and no path: those that were never accepted, or else all."""
    links = [block for block in blocks_in(messages) if block["type"] in MEDIA and "url" in block.get("source", ())]
    if links and ABOUT_LINKS.search(words):
        return [block for block in blocks_in(fitting.unanswered(messages)) if block in links] or links
    kinds = [kind for kind, pattern in ABOUT_MEDIA.items() if pattern.search(words) and not words.startswith("tools.")]
    new = [block for block in blocks_in(fitting.unanswered(messages)) if block["type"] in kinds]
    return new or [block for block in blocks_in(messages) if block["type"] in kinds]


def _suspects_in_message(words: str, messages: list[Json]) -> list[Json]:
    """For a path that ends at a message: whatever it holds besides text and thinking."""
    path = re.match(r"messages\.(\d+)(\.content)?:", words)
    named = messages[int(path[1]) :][:1] if path else []
    return [block for message in named for block in message["content"] if block["type"] not in ("text", *THINKING)]


def _untried(remedy: Remedy, history: History) -> Recovery | None:
    """Not every endpoint can drop thinking on request, but none minds its absence, so that is the last resort."""
    if remedy == "drop" and history.remedies & {"drop", "strip"}:
        remedy = "strip"
    has_thinking = remedy == "strip" and without_thinking(history.messages) != history.messages
    return Recovery(remedy) if has_thinking or remedy not in history.remedies else None

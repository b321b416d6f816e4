"""Turns the `gen_ai.*` attributes of spans into the Messages API's requests and replies."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.workbench.importing import chat_completions, foreign
from thinkchain_tui.workbench.importing.document import Malformed, objects_in, reading, unpacked
from thinkchain_tui.workbench.importing.logs import LoggedCall
from thinkchain_tui.workbench.importing.spans import Span

INPUT, OUTPUT = "gen_ai.input.messages", "gen_ai.output.messages"
SYSTEM, TOOLS = "gen_ai.system_instructions", "gen_ai.tool.definitions"
OPTIONS = ("max_tokens", "temperature", "top_p", "top_k", "stop_sequences")
OF_AGENTS = ("invoke_agent", "invoke_workflow")
NO_CONTENT = (
    "no span holds a model's messages. Turn on the capture of content where they are recorded, as with "
    "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT or include_content"
)


class _Unreadable(Exception):
    """A span's messages cannot be used. Exporters cut long attributes, so this costs that span alone."""


def calls_in_spans(spans: Sequence[Span], skipped: Counter[str]) -> list[LoggedCall]:
    """Gives the model calls in the order in which they began."""
    failed_calls = {str(span.attributes.get("gen_ai.tool.call.id")) for span in spans if span.error}
    with_messages = [span for span in spans if INPUT in span.attributes or "gen_ai.prompt.0.role" in span.attributes]
    # An agent's span repeats those of its model calls.
    of_models = [span for span in with_messages if span.attributes.get("gen_ai.operation.name") not in OF_AGENTS]
    chosen = of_models or with_messages
    skipped["span (with no messages of a model call)"] += len(spans) - len(chosen)
    calls: dict[object, LoggedCall] = {}
    unreadable: Counter[str] = Counter()
    for span in sorted(chosen, key=lambda span: span.started or 0):
        try:
            with reading(span.original):
                call = _call(span, failed_calls, skipped)
        except _Unreadable as error:
            unreadable[str(error)] += 1
            continue
        reply_id = span.attributes.get("gen_ai.response.id")
        key = (str(reply_id), len(call.request["messages"]), call.conversation) if reply_id else id(span)
        skipped["span (a second record of one call)"] += calls.setdefault(key, call) is not call
    if not calls:
        causes = [cause for cause in unreadable if "cut" in cause]
        raise Malformed(f"no span can be read: {causes[0]}" if causes else NO_CONTENT, None)
    skipped.update({f"span ({cause})": count for cause, count in unreadable.items()})
    return list(calls.values())


def _call(span: Span, failed_calls: Collection[str], skipped: Counter[str]) -> LoggedCall:
    given = span.attributes
    if INPUT in given:
        asked = [_message(each, failed_calls) for each in _listed(given, INPUT)]
        answers = [_message({"role": "assistant", **each}, ()) for each in _listed(given, OUTPUT)]
        tools = _listed(given, TOOLS)
    else:
        asked = [_older_message(each) for each in _numbered(given, "gen_ai.prompt")]
        answers = [_older_message({"role": "assistant", **each}) for each in _numbered(given, "gen_ai.completion")]
        tools = _numbered(given, "llm.request.functions")
    system = _system(given)
    body = {"model": given.get("gen_ai.request.model") or given.get("gen_ai.response.model"), "tools": tools}
    request = chat_completions.as_request(body | {"messages": _with_system(asked, system)}, skipped)
    replies = chat_completions.as_messages(answers, skipped)
    skipped["choice (after the first)"] += len(replies[1:])
    if not any(block["type"] == "thinking" for each in (*request["messages"], *replies) for block in each["content"]):
        # No attribute records thinking. Where there was some, these would ask the step again without it.
        request |= {key: given[f"gen_ai.request.{key}"] for key in OPTIONS if f"gen_ai.request.{key}" in given}
    return LoggedCall(
        original=span.original,
        request=request,
        reply=replies[0] | _outcome(given) if replies else None,
        error="" if replies else span.error,
        started=span.started,
        ended=span.ended,
        conversation=str(given.get("gen_ai.conversation.id") or ""),
    )


def _outcome(given: Json) -> Json:
    def count(*names: str) -> Any:
        return next((given[f"gen_ai.usage.{name}"] for name in names if f"gen_ai.usage.{name}" in given), 0)

    usage = foreign.token_usage(
        prompt=count("input_tokens", "prompt_tokens"),
        output=count("output_tokens", "completion_tokens"),
        cache_read=count("cache_read.input_tokens", "cache_read_input_tokens"),
        cache_write=count("cache_creation.input_tokens", "cache_creation_input_tokens"),
    )
    reasons = str(given.get("gen_ai.response.finish_reasons"))
    return {"usage": usage, "stop_reason": "max_tokens" if "length" in reasons or "max_tokens" in reasons else None}


def _listed(given: Json, key: str) -> list[Json]:
    if isinstance(value := unpacked(given.get(key)), str) and value:
        raise _Unreadable(f"its {key} is cut short, or is not JSON")
    return objects_in({key: value}, key)


def _system(given: Json) -> list[Json]:
    value = unpacked(given.get(SYSTEM))
    if isinstance(value, str) and not value.startswith("[{"):
        return [foreign.value_block(value)] if value else []
    return [_block(part, ()) for part in _listed(given, SYSTEM)]


def _with_system(messages: list[Json], system: list[Json]) -> list[Json]:
    """The instructions follow any system messages at the start."""
    count = next((index for index, each in enumerate(messages) if each["role"] != "system"), len(messages))
    return [*messages[:count], {"role": "system", "content": system}, *messages[count:]] if system else messages


def _message(message: Json, failed_calls: Collection[str]) -> Json:
    if "parts" not in message:  # some libraries put the provider's own messages here
        return {"role": None, **message}
    blocks = [_block(part, failed_calls) for part in objects_in(message, "parts")]
    return {"role": "user" if message.get("role") == "tool" else message.get("role"), "content": blocks}


def _block(part: Json, failed_calls: Collection[str]) -> Json:
    match part:
        case {"builtin": True}:
            return {"type": "provider's tool"}
        case {"type": "text", "content": content}:
            return foreign.value_block(content)
        case {"type": "text"}:
            raise _Unreadable("its content was not recorded")
        case {"type": "reasoning" | "thinking"}:
            return foreign.thinking_block(part.get("content"))
        case {"type": "tool_call"}:
            return foreign.call_block(part.get("id"), part.get("name"), part.get("arguments"))
        case {"type": "tool_call_response"}:
            call_id, value = str(part.get("id") or part.get("name")), part.get("response", part.get("result"))
            return foreign.result_block(call_id, _returned(value), is_error=call_id in failed_calls)
        case {"type": "blob" | "binary", "content": data}:
            return foreign.data_block(data, part.get("mime_type") or part.get("media_type"))
        case {"uri": url} | {"url": url}:
            return foreign.url_block(url)
    return {"type": str(part.get("type"))}  # which the builder counts as skipped


def _returned(value: Any) -> list[Json]:
    """Some libraries record the API's own blocks."""
    return value if _are_blocks(value, ("text", "image", "document")) else [foreign.value_block(value)]


def _are_blocks(value: Any, kinds: Collection[str]) -> bool:
    if not value or not isinstance(value, list) or not all(isinstance(each, dict) for each in value):
        return False
    return all(each.get("type") in kinds and (each["type"] != "text" or "text" in each) for each in value)


def _numbered(given: Json, prefix: str) -> list[Json]:
    """Reads the older convention's list, whose attributes are named as `gen_ai.prompt.0.role` is."""
    items: dict[int, Json] = {}
    for number, name, value in _fields(given, prefix):
        items.setdefault(number, {})[name] = value
    return [items[number] for number in sorted(items)]


def _fields(given: Json, prefix: str) -> Iterator[tuple[int, str, Any]]:
    for key, value in given.items():
        number, _, name = key.removeprefix(f"{prefix}.").partition(".")
        if key.startswith(f"{prefix}.") and number.isdecimal() and len(number) < 10:
            yield int(number), name, value


def _older_message(fields: Json) -> Json:
    """Gives a message of Chat Completions. Its content may be the provider's blocks, as JSON."""
    content = unpacked(fields.get("content"))
    has_blocks = _are_blocks(content, ("text", "image", "image_url", "document", "tool_use", "tool_result", "thinking"))
    return {
        "role": fields.get("role"),
        "content": content if has_blocks else fields.get("content"),
        "tool_call_id": fields.get("tool_call_id"),
        "tool_calls": [{"id": call.get("id"), "function": call} for call in _numbered(fields, "tool_calls")],
    }

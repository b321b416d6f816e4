"""Builds a reply from raw stream events, keeping every block and field, known or not."""

import json
import os
import time
from dataclasses import dataclass, field, replace

from thinkchain_tui.claude.faults import stream_error
from thinkchain_tui.claude.models import claude_name
from thinkchain_tui.claude.prices import priced
from thinkchain_tui.claude.tokens import estimate_tokens
from thinkchain_tui.core.events import BlockEnded, BlockStarted, Delta, Emit
from thinkchain_tui.core.journal.records import Json, Options, Reply, Usage
from thinkchain_tui.core.loop.ports import ModelError
from thinkchain_tui.core.request.blocks import well_formed
from thinkchain_tui.core.values import ARGUMENT_DEPTH, is_deeper_than, strict_json

STREAMED_FIELDS = {"text_delta": "text", "thinking_delta": "thinking", "input_json_delta": "partial_json"}


@dataclass(slots=True)
class _Block:
    start: Json
    started: float
    ended: float | None = None
    pieces: dict[str, list[str]] = field(default_factory=dict)


class Accumulator:
    """The one reader of replies, streamed or batched, from every platform."""

    def __init__(self, options: Options, emit: Emit, *, batched: bool = False) -> None:
        self.finished = False
        """Whether the reply is whole, which it is from its stop reason on."""
        self.closed = False
        """Whether the server has said that nothing follows."""
        self._batched, self._output_is_counted = batched, False
        self._options, self._emit, self._started = options, emit, time.time()
        self._blocks: dict[int, _Block] = {}  # by index, since some servers let blocks overlap
        self._message: Json = {}
        self._usage: Json = {}
        self._dropped, self._container = 0, ""

    def feed(self, event: Json) -> None:
        try:
            match event.get("type"):
                case "content_block_delta":
                    self._extend(event["index"], event["delta"])
                case "content_block_start":
                    self._begin(event["index"], dict(event["content_block"]))
                case "content_block_stop":
                    self._end(event["index"])
                case "message_start":
                    self._start(event["message"])
                case "message_delta":
                    self._update(event | event["delta"])
                    self._output_is_counted |= bool((event.get("usage") or {}).get("output_tokens"))
                    self.finished |= bool(event["delta"].get("stop_reason"))
                case "message_stop":
                    self.finished = self.closed = True
                case "error" | None if "error" in event:
                    raise stream_error(event)
        except (KeyError, TypeError, AttributeError, ValueError) as error:
            raise ModelError(f"The server sent a malformed event: {str(event)[:120]}.", passing=True) from error

    def feed_whole(self, message: object) -> None:
        """Takes a reply that was not streamed."""
        self.feed({"type": "message_start", "message": message})
        self.finished = True

    @property
    def message_id(self) -> str:
        return str(self._message.get("id") or "")

    def reply(self) -> Reply:
        """As much as has arrived, with its cost."""
        now, unparsed = time.time(), {}
        content, spans = [], []
        for index in sorted(self._blocks):
            block = self._blocks[index]
            fields = {name: (block.start.get(name) or "") + "".join(pieces) for name, pieces in block.pieces.items()}
            raw = fields.pop("partial_json", "")
            whole = block.start | fields
            if raw.strip() or whole["type"] == "tool_use":
                raw = raw if raw.strip() else json.dumps(whole.get("input") or {})
                arguments = _arguments(raw)
                whole["input"] = arguments if isinstance(arguments, dict) else {}
                if whole["type"] == "tool_use" and not isinstance(arguments, dict):
                    unparsed[whole["id"]] = raw
            if block.ended or self.finished or whole["type"] in ("text", "thinking", "tool_use"):
                content.append(whole)
                spans.append((block.started, block.ended or now))
        details, sequence = self._message.get("stop_details"), self._message.get("stop_sequence")
        return Reply(
            self._options,
            tuple(well_formed(content)),
            str(self._message.get("stop_reason") or "end_turn"),
            self._started,
            now,
            self._priced_usage(),
            tuple(spans),
            unparsed=well_formed(unparsed),
            stop_details=well_formed(details) if isinstance(details, dict) else None,
            dropped_thinking=self._dropped,
            container=self._container,
            stop_sequence=well_formed(sequence) if isinstance(sequence, str) else None,
        )

    def _priced_usage(self) -> Usage:
        usage, model = _usage(self._usage), self._options.model
        if not claude_name(model):  # a cloud's deployment may have any name, and its reply names the model
            model = str(self._message.get("model") or model)
        if not (self._output_is_counted or self.finished):  # the API counts the output only at its end
            fields = (
                block.pieces.get(name, ()) for block in self._blocks.values() for name in STREAMED_FIELDS.values()
            )
            usage = replace(usage, output=max(usage.output, estimate_tokens("".join(map("".join, fields)), model)))
        return priced(
            usage,
            model,
            batched=self._batched,
            hour_cache_write=_count(self._usage.get("cache_creation"), "ephemeral_1h_input_tokens"),
            searches=_count(self._usage.get("server_tool_use"), "web_search_requests"),
        )

    def _start(self, message: Json) -> None:
        """A stream too may give some of its blocks here."""
        self._update(message)
        for index, block in enumerate(message.get("content") or ()):
            self._begin(index, dict(block))
            self._end(index)

    def _end(self, index: int) -> None:
        self._blocks[index].ended = now = time.time()
        self._emit(BlockEnded(index, now))

    def _begin(self, index: int, start: Json) -> None:
        start["type"] = str(start["type"])
        if not all(isinstance(start.get(name) or "", str) for name in STREAMED_FIELDS.values()):
            raise TypeError("a streamed field must be text")
        if start["type"] == "tool_use":
            start["name"] = str(start.get("name") or "unnamed")
            taken = {block.start.get("id") for block in self._blocks.values()}
            if not isinstance(start.get("id"), str) or start["id"] in {"", *taken}:
                start["id"] = f"toolu_{os.urandom(8).hex()}"  # every call needs a result of its own
        self._blocks[index] = _Block(start, now := time.time())
        self._emit(BlockStarted(index, start, now))

    def _extend(self, index: int, delta: Json) -> None:
        block = self._blocks[index]
        if name := STREAMED_FIELDS.get(delta["type"]):
            if not isinstance(piece := delta[name], str):
                raise TypeError("a streamed field must be text")
            block.pieces.setdefault(name, []).append(piece)
            self._emit(Delta(index, piece))
        elif delta["type"] == "citations_delta":
            block.start["citations"] = [*(block.start.get("citations") or ()), delta["citation"]]
        else:
            for name, value in delta.items():
                if name != "type" and isinstance(value, str):
                    block.pieces.setdefault(name, []).append(value)
                elif name != "type" and value is not None:
                    block.start[name] = value

    def _update(self, message: Json) -> None:
        self._message |= message
        if isinstance(container := message.get("container"), dict):
            self._container = well_formed(str(container.get("id") or ""))
        self._usage |= {name: value for name, value in (message.get("usage") or {}).items() if value is not None}
        if (changes := message.get("input_transformations")) is not None:
            self._dropped = sum(change.get("type") == "thinking_dropped" for change in changes)


def _arguments(raw: str) -> object:
    """The parsed arguments, or None unless they could be sent back as JSON."""
    try:
        arguments = strict_json(raw)
    except ValueError:
        return None
    return None if is_deeper_than(arguments, ARGUMENT_DEPTH) else arguments


def _count(source: object, name: str) -> int:
    return value if isinstance(source, dict) and isinstance(value := source.get(name), int) else 0


def _usage(counts: Json) -> Usage:
    def total(name: str) -> int:
        """A compaction's tokens are billed, but are listed only among the iterations."""
        listed = iterations if isinstance(iterations := counts.get("iterations"), list) else []
        compactions = [each for each in listed if isinstance(each, dict) and each.get("type") == "compaction"]
        return _count(counts, name) + sum(_count(each, name) for each in compactions)

    return Usage(
        total("input_tokens"),
        total("output_tokens"),
        total("cache_read_input_tokens"),
        total("cache_creation_input_tokens"),
        _count(counts.get("output_tokens_details"), "thinking_tokens"),
    )

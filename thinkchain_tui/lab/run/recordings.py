"""Saves the model's replies beside a suite, and gives them back to later runs that ask the same."""

import asyncio
import os
import re
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from thinkchain_tui.config.settings import Settings
from thinkchain_tui.core.digests import digest
from thinkchain_tui.core.journal.records import Json, Options, Reply, Usage
from thinkchain_tui.core.loop.ports import ModelError, Rejection
from thinkchain_tui.core.loop.wrapping import WrappedExchange, WrapperModel
from thinkchain_tui.core.request.building import Request
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.report.results import RunKey
from thinkchain_tui.lab.run.recording_files import RecordedReply, RecordedStep, read_steps, write_steps
from thinkchain_tui.lab.run.same_request import Parts, parts_of
from thinkchain_tui.lab.scrubbing import Scrubber
from thinkchain_tui.workbench.shared import Shared

SUFFIX = ".recordings"
LONGEST_TEXT = 500
"""A longer part of a request is stored as its digest. So is a tool's definition, since every run has the same."""
DIGEST = "digest:"
IGNORED = "<ignored>"
UNSIGNED = "replayed"
"""Stands for the signature of replayed thinking. The real one is large, and holds for one account and folder only."""
SIGNED_FIELDS = {"thinking": "signature", "redacted_thinking": "data"}
RECORD = "Run eval --replay --record."
RECORD_OR_IGNORE = "Run eval --replay --record. If it differs each time, first add a pattern to the suite's ignore."


class StaleRecording(UserError):
    """No recorded reply belongs to the request."""


@dataclass(frozen=True, slots=True)
class Recordings:
    """One suite's recordings: a folder beside it, with a file for each run."""

    shared: Shared
    suite: Path
    ignore: Sequence[str] = ()
    """Patterns for text that may differ between runs."""
    replays: bool = False
    records: bool = False

    @property
    def folder(self) -> Path:
        return self.suite.with_suffix(SUFFIX)

    def path_of(self, key: RunKey) -> Path:
        task, variant, repeat = key
        return self.folder / _file_name(task) / f"{_file_name(variant)}-{repeat}.json"


class Recording:
    """The requests and replies of one run, which may hold several conversations at once."""

    def __init__(self, recordings: Recordings, key: RunKey, scrubber: Scrubber) -> None:
        self.recordings, self._path, self._scrubber = recordings, recordings.path_of(key), scrubber
        self.fault = ""
        """Why the run could not be replayed. It is kept here, since the code that asked may swallow the error."""
        self._unused: list[RecordedStep] | None = None
        self._steps: list[RecordedStep] = []
        self._has_news = self._is_cut = False

    async def answer(self, exchange: WrappedExchange) -> None:
        parts = parts_of(self._scrubber.scrubbed(exchange.request.body))
        if self.recordings.replays and (step := self._take(parts)):
            self._steps.append(step)
            exchange.answer = self._revived(step, exchange.request.options)
        else:
            await self._record(exchange, {name: _shortened(name, self._masked(text)) for name, text in parts.items()})

    async def save(self) -> None:
        """A run that lost the model half way does not replace a whole recording."""
        if self._has_news and not (self._is_cut and self._path.exists()):
            steps = [step for step in self._steps if step.reply or not self._is_cut]
            await asyncio.to_thread(write_steps, self._path, steps)

    async def _record(self, exchange: WrappedExchange, request: Parts) -> None:
        exchange.request = _without_replayed_thinking(exchange.request)
        try:
            await exchange.forward()
        except ModelError as error:
            self._is_cut = True
            if error.rejection:
                refusal = Rejection(**self._scrubber.scrubbed(asdict(error.rejection)))
                self._steps.append(RecordedStep(request, refusal=refusal))
            raise
        self._steps.append(RecordedStep(request, self._stored(exchange.reply())))
        self._has_news, self._is_cut = True, False

    def _take(self, parts: Parts) -> RecordedStep | None:
        """The first unused step with this request. Raises StaleRecording if there is none and none may be made."""
        try:
            unused = self._load()
            for position, step in enumerate(unused):
                if len(step.request) == len(parts) and not any(self._differences(step.request, parts)):
                    return unused.pop(position)
            if not self.recordings.records:
                raise StaleRecording(self._why_stale(parts))
        except UserError as error:
            self.fault = self.fault or str(error)
            raise
        return None

    def _load(self) -> list[RecordedStep]:
        if self._unused is None:
            shown = self.recordings.shared.paths.short(self._path)
            self._unused = read_steps(self._path, shown) if self._path.exists() else []
        return self._unused

    def _why_stale(self, parts: Parts) -> str:
        if not self._unused:
            why = "This run asks the model more often than was recorded." if self._steps else "This run is new."
            return f"{why} {RECORD}"
        closest = min(self._unused, key=lambda step: len(list(self._differences(step.request, parts))))
        name = next(self._differences(closest.request, parts))
        before, now = closest.request.get(name), parts.get(name)
        if before is None or now is None:
            return f"Since the recording, {name} is {'new' if before is None else 'gone'}. {RECORD}"
        contrast = _contrast(self._masked(before), self._masked(now))
        return f"Since the recording, {name} changed{contrast}. {RECORD_OR_IGNORE}"

    def _differences(self, recorded: Parts, parts: Parts) -> Iterator[str]:
        """The names of the parts that differ."""
        for name, text in parts.items():
            if name not in recorded or not self._is_same(name, recorded[name], text):
                yield name
        yield from (name for name in recorded if name not in parts)

    def _is_same(self, name: str, stored: str, text: str) -> bool:
        """A pattern that was added after the recording still applies to what is stored as text."""
        if stored == _shortened(name, text):
            return True
        masked = self._masked(text)
        return stored == _shortened(name, masked) or self._masked(stored) == masked

    def _masked(self, text: str) -> str:
        for pattern in self.recordings.ignore:
            pieces = text.split(IGNORED)
            text = IGNORED.join(re.sub(pattern, lambda found: found[0] and IGNORED, piece) for piece in pieces)
        return text

    def _stored(self, reply: Reply) -> RecordedReply:
        """Without what would differ each time that the same reply was recorded."""
        content, unparsed = [], {}
        for position, block in enumerate(reply.content):
            if block["type"] == "tool_use" and block["id"] in reply.unparsed:
                unparsed[str(position)] = reply.unparsed[block["id"]]
            passing = "id" if block["type"] == "tool_use" else SIGNED_FIELDS.get(block["type"])
            content.append({key: value for key, value in block.items() if key != passing})
        return RecordedReply(
            tuple(self._scrubber.scrubbed(content)),
            reply.stop_reason,
            input_tokens=reply.usage.prompt,
            output_tokens=reply.usage.output,
            unparsed=self._scrubber.scrubbed(unparsed),
            stop_details=self._scrubber.scrubbed(reply.stop_details),
            stop_sequence=reply.stop_sequence,
        )

    def _revived(self, step: RecordedStep, options: Options) -> Reply:
        """The reply for this run, at no cost. Raises ModelError if the API had refused the request."""
        if not (reply := step.reply):
            assert step.refusal
            error = ModelError(f"When this was recorded, the API refused it: {step.refusal.message}")
            error.status, error.rejection = step.refusal.status, step.refusal
            raise error
        content, unparsed = self._scrubber.located(reply.content), {}
        for position, block in enumerate(content):
            if block["type"] == "tool_use":
                block["id"] = f"toolu_replayed_{len(self._steps)}_{position}"
                if str(position) in reply.unparsed:
                    unparsed[block["id"]] = self._scrubber.located(reply.unparsed[str(position)])
            elif block["type"] in SIGNED_FIELDS:
                block[SIGNED_FIELDS[block["type"]]] = UNSIGNED
        return Reply(
            options,
            content,
            reply.stop_reason,
            started=(now := time.time()),
            ended=now,
            usage=Usage(reply.input_tokens, reply.output_tokens),
            unparsed=unparsed,
            stop_details=reply.stop_details,
            stop_sequence=reply.stop_sequence,
        )


@dataclass(frozen=True, slots=True)
class RecordedModel(WrapperModel):
    """A model whose replies are saved in a run's recording, or come from it."""

    recording: Recording
    read_settings: Callable[[], Settings]

    async def options(self) -> Options:
        """They come from our own table, so that a replay needs no client, and asks as the recording did."""
        return self.recording.recordings.shared.service.options(self.read_settings())[0]

    async def handle(self, exchange: WrappedExchange) -> None:
        await self.recording.answer(exchange)


def _shortened(name: str, text: str) -> str:
    is_of_tools = name.startswith(("the definition of", "the description of", "the order of"))
    return f"{DIGEST}{digest(text=text)}" if is_of_tools or len(text) > LONGEST_TEXT else text


def _contrast(before: str, now: str) -> str:
    """The place where two texts part, if the first was stored as text."""
    if before.startswith(DIGEST):
        return ""
    start = max(len(os.path.commonprefix([before, now])) - 30, 0)  # noqa: RUF071 (these are no paths)
    old, new = (one_line(text[start:], 80) for text in (before, now))
    lead = "…" if start else ""
    return f": {_quoted(lead + old)} became {_quoted(lead + new)}"


def _quoted(text: str) -> str:
    """A field of a request is JSON, and may have its quotes already."""
    return text if text.startswith('"') else f'"{text}"'


def _without_replayed_thinking(request: Request) -> Request:
    """The API would refuse those blocks, and it does not mind their absence."""

    def is_replayed(block: object) -> bool:
        return isinstance(block, dict) and UNSIGNED in (block.get("signature"), block.get("data"))

    def stripped(message: Json) -> Json:
        if not isinstance(message, dict) or not isinstance(message.get("content"), list):
            return message
        return message | {"content": [block for block in message["content"] if not is_replayed(block)]}

    if not isinstance(messages := request.body.get("messages"), list):
        return request
    return replace(request, body=request.body | {"messages": list(map(stripped, messages))})


def _file_name(name: str) -> str:
    """One that every file system takes, and that no other name shares, in any letter case."""
    plain = re.sub(r"[^a-z0-9_-]+", "-", name.lower())[:60].strip("-")
    return plain if plain == name else f"{plain or 'x'}.{digest(name=name)[:8]}"

"""Questions to a model other than the one under test: a judge, a simulated user or a writer."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from thinkchain_tui.core.conversation import Conversation
from thinkchain_tui.core.journal.records import Json, Prompt, Recovery
from thinkchain_tui.core.loop.ports import Model, ModelError
from thinkchain_tui.core.loop.wrapping import WrappedExchange, WrapperModel
from thinkchain_tui.core.request.blocks import text_of
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.toolset import Overlay
from thinkchain_tui.workbench.budget import OverBudget
from thinkchain_tui.workbench.run import Run

ABOUT_STRUCTURED_OUTPUT = re.compile(
    r"output_config(?!\.effort)|(output|response)[ _]format|json[ _]schema|structured[ _-]output", re.IGNORECASE
)


class UnusableReply(UserError):
    """The model declined, was cut short or did not keep to the form. Asking again may help."""


@dataclass(frozen=True, slots=True)
class SideModel:
    """Asks one model, with no tools, within a run's budget."""

    run: Run
    model: str = ""
    """Empty for the run's own."""
    effort: str = "low"
    refusals: list[ModelError] = field(default_factory=list)
    """Of structured output, which not every endpoint has. Each prompt names the shape of its reply too."""

    @property
    def name(self) -> str:
        return self.model or self.run.settings.model

    async def ask(self, system: str, prompt: Prompt, schema: Json | None = None) -> str:
        """Raises UserError unless the model got the whole prompt, and gave a whole reply."""
        values: Json = {"model": self.name, "thinking": self.effort, "system_prompt": system, "max_steps": 3}
        run = replace(self.run, sources=(), overlay=Overlay(only=()))
        run = run.with_settings(replace(run.settings, **values))
        if schema and not self.refusals and run.shared.service.platform.has("structured_output"):
            try:
                return await _answer(run, prompt, _Structured(run.model, schema))
            except ModelError as error:
                if error.status not in (400, 422, 501):
                    raise
                # A gateway may not say what it refuses, so this one prompt is tried without the field anyway.
                if ABOUT_STRUCTURED_OUTPUT.search(str(error)):
                    self.refusals.append(error)
        return await _answer(run, prompt, run.model)

    async def ask_for(self, system: str, prompt: str, schema: Json) -> Json | None:
        """The reply's last JSON object that has any of the schema's fields, whatever words surround it."""
        reply = await self.ask(system, Prompt(prompt), schema)
        found = [each for each in objects_in(reply) if schema["properties"].keys() & each.keys()]
        return found[-1] if found else None


async def _answer(run: Run, prompt: Prompt, model: Model) -> str:
    thread = Conversation.unsaved([prompt])
    try:
        reply = await replace(run, thread=thread).answer(model=model)
    except (ModelError, OverBudget):
        raise
    except UserError as error:
        raise UnusableReply(str(error)) from error
    for entry in thread.tree.branch:
        if isinstance(entry.record, Recovery) and entry.record.remedy == "omit":
            raise UserError(f"{run.settings.model} could not be shown all of its prompt. {entry.record.note}")
    if reply.stop_reason == "max_tokens":
        raise UnusableReply("Its reply was cut short. Raise max_output_tokens.")
    return text_of(reply.content)


def closed_object(**properties: Json) -> Json:
    """A schema as structured output wants it."""
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def quoted(value: object) -> str:
    """JSON in which no text can pass for the tags around it."""
    return json.dumps(value, ensure_ascii=False).replace("<", "\\u003c")


def objects_in(text: str) -> Iterator[Json]:
    decoder, start = json.JSONDecoder(strict=False), 0
    while (start := text.find("{", start)) >= 0:
        try:
            found, start = decoder.raw_decode(text, start)
            yield found
        except (ValueError, RecursionError):
            start += 1


@dataclass(frozen=True, slots=True)
class _Structured(WrapperModel):
    """A model whose replies the API holds to a JSON schema."""

    schema: Json

    async def handle(self, exchange: WrappedExchange) -> None:
        body = exchange.request.body
        config = body.get("output_config", {}) | {"format": {"type": "json_schema", "schema": self.schema}}
        exchange.request = replace(exchange.request, body=body | {"output_config": config})
        await exchange.forward()

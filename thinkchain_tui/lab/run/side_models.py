"""Questions to a model other than the one under test: a judge, a simulated user or a writer."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from thinkchain_tui.core.conversation import Conversation
from thinkchain_tui.core.journal.records import Json, Prompt
from thinkchain_tui.core.loop.ports import ModelError
from thinkchain_tui.core.loop.wrapping import WrappedExchange, WrapperModel
from thinkchain_tui.core.request.blocks import text_of
from thinkchain_tui.toolbox.toolset import Overlay
from thinkchain_tui.workbench.run import Run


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

    async def ask(self, system: str, prompt: str, schema: Json | None = None) -> str:
        values: Json = {"model": self.name, "thinking": self.effort, "system_prompt": system, "max_steps": 3}
        run = replace(self.run, thread=Conversation.unsaved([Prompt(prompt)]), sources=(), overlay=Overlay(only=()))
        run = run.with_settings(replace(run.settings, **values))
        if schema and not self.refusals and run.shared.service.platform.has("structured_output"):
            try:
                return text_of((await run.answer(model=_Structured(run.model, schema))).content)
            except ModelError as error:
                if error.status not in (400, 422, 501):
                    raise
                self.refusals.append(error)
        return text_of((await run.answer()).content)

    async def ask_for(self, system: str, prompt: str, schema: Json) -> Json | None:
        """The reply's last JSON object that has any of the schema's fields, whatever words surround it."""
        wanted = schema["properties"].keys()
        return next(
            (each for each in reversed(list(_objects(await self.ask(system, prompt, schema)))) if wanted & each.keys()),
            None,
        )


def closed_object(**properties: Json) -> Json:
    """A schema as structured output wants it."""
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def quoted(value: object) -> str:
    """JSON in which no text can pass for the tags around it."""
    return json.dumps(value, ensure_ascii=False).replace("<", "\\u003c")


def _objects(text: str) -> Iterator[Json]:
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

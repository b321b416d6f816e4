"""Applies a task and a variant to the requests of the user's own agent, on their way to the model.

The same request always changes in the same way, so that thinking which was signed over one stays valid in the next.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from thinkchain_tui.core.journal.records import Json, ToolSpec
from thinkchain_tui.core.request.descriptions import descriptions_of
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.run.task_run import TaskRun
from thinkchain_tui.lab.run.tasks import Task
from thinkchain_tui.lab.run.variant_checks import thinks_as

SETTINGS = ("model", "thinking", "system_prompt", "max_output_tokens", "max_steps", "tool_timeout")
"""Those that hold for an agent's runs."""


@dataclass(frozen=True, slots=True)
class WireChanges:
    task: Task
    run: TaskRun

    def apply(self, body: Json) -> tuple[Json, tuple[str, ...]]:
        """The changed body, and the betas that it now needs. Raises UserError if it cannot be changed so."""
        values = {**self.task.settings, **self.run.variant.settings}
        body = self._with_tools(body)
        if "model" in values:
            body["model"] = values["model"]
        if "max_output_tokens" in values:
            body["max_tokens"] = values["max_output_tokens"]
        if "system_prompt" in values:
            body.pop("system", None)
            body |= {"system": values["system_prompt"]} if values["system_prompt"] else {}
        return self._with_thinking(body, values["thinking"]) if "thinking" in values else (body, ())

    def _with_tools(self, body: Json) -> Json:
        changed = body | {"messages": list(map(self._with_additions, body["messages"]))}
        if not isinstance(tools := body.get("tools"), list) or not tools:
            return changed
        kept = [entry for entry in map(self._changed, tools) if entry is not None]
        match body.get("tool_choice"):
            case {"name": str(forced)} if not self._is_on(forced):
                del changed["tool_choice"]
        if not kept:
            return {key: value for key, value in changed.items() if key not in ("tools", "tool_choice")}
        return changed | {"tools": kept}

    def _with_additions(self, message: Any) -> Any:
        """A system message may define tools too."""
        match message:
            case {"role": "system", "content": list(blocks)}:
                return message | {"content": [each for block in blocks for each in self._addition(block)]}
        return message

    def _addition(self, block: Any) -> Iterator[Any]:
        match block:
            case {"type": "tool_addition", "tool": {"definition": entry} as tool}:
                if (entry := self._changed(entry)) is not None:
                    yield block | {"tool": tool | {"definition": entry}}
            case {"type": "tool_addition" | "tool_removal", "tool": {"name": str(name)}} if not self._is_on(name):
                pass
            case _:
                yield block

    def _changed(self, entry: Any) -> Any:
        """The definition as it is to be sent, or None if the tool is switched off."""
        if not (isinstance(entry, dict) and isinstance(entry.get("name"), str)):
            return entry
        if not isinstance((spec := ToolSpec.from_entry(entry)).input_schema, dict):
            return entry
        self.run.names_sent.update(descriptions_of(spec))
        if not self._is_on(spec.name):
            return None
        if spec.name not in self.run.variant.redefined:
            return entry
        spec = self.run.variant.redefine(spec)
        own = {"description": spec.description, "input_schema": spec.input_schema} if spec.is_custom else {}
        return {"name": spec.name, **own, **spec.extras}

    def _is_on(self, name: str) -> bool:
        only = self.task.tools.only
        return self.run.variant.tools.get(name, True) and (only is None or name in only)

    def _with_thinking(self, body: Json, wanted: Any) -> tuple[Json, tuple[str, ...]]:
        base = self.run.base
        most = body["max_tokens"] if isinstance(body.get("max_tokens"), int) else base.settings.max_output_tokens
        settings = replace(base.settings, model=str(body.get("model")), thinking=wanted, max_output_tokens=most)
        options, note = base.shared.options(settings)
        if not thinks_as(wanted, options):
            raise UserError(f"Thinking cannot be set to {wanted} for the agent's model. {note}")
        config = body.get("output_config")
        output = _without(config if isinstance(config, dict) else {}, "effort")
        output |= {"effort": options.effort} if options.effort else {}
        fields = {"thinking": options.thinking, "output_config": output, "max_tokens": options.max_tokens}
        return _without(body, *fields) | {key: value for key, value in fields.items() if value}, options.betas


def _without(value: Mapping[str, Any], *keys: str) -> Json:
    return {key: item for key, item in value.items() if key not in keys}

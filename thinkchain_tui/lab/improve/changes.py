"""Changes to what the model is told: the tools' descriptions and examples, and the system prompt."""

import json
from dataclasses import dataclass

from thinkchain_tui.core.journal.records import Json, ToolSpec
from thinkchain_tui.core.request.descriptions import descriptions_of
from thinkchain_tui.core.request.setup import Setup
from thinkchain_tui.lab.run.variants import Variant

THE_PROMPT = "the system prompt"
"""Its label among tools' names, none of which can hold a space."""
Texts = dict[str, tuple[str, str]]
"""The old and the new of each text that differs, by its label."""


@dataclass(frozen=True, slots=True)
class Change:
    """To one tool's definition."""

    before: ToolSpec
    after: ToolSpec

    @property
    def tool(self) -> str:
        return self.before.name

    @property
    def descriptions(self) -> Texts:
        """By `tool` or `tool.parameter`."""
        old, new = descriptions_of(self.before), descriptions_of(self.after)
        return {key: (old[key], text) for key, text in new.items() if text != old[key]}

    @property
    def examples(self) -> list[Json] | None:
        """The new ones, if they differ."""
        return _examples(self.after) if _examples(self.after) != _examples(self.before) else None

    @property
    def texts(self) -> Texts:
        if self.examples is None:
            return self.descriptions
        return self.descriptions | {f"the examples of {self.tool}": (_listed(self.before), _listed(self.after))}


@dataclass(frozen=True, slots=True)
class Changes:
    """All that one rewrite, or a whole search, changes."""

    tools: tuple[Change, ...] = ()
    system_prompt: tuple[str, str] | None = None

    @classmethod
    def between(cls, before: Setup, after: Setup) -> "Changes":
        tools = (Change(spec, after.tools[name]) for name, spec in before.tools.items() if spec != after.tools[name])
        return cls(tuple(tools), (before.system, after.system) if before.system != after.system else None)

    def __bool__(self) -> bool:
        return bool(self.tools or self.system_prompt)

    @property
    def subjects(self) -> list[str]:
        return [*(change.tool for change in self.tools), *([THE_PROMPT] if self.system_prompt else [])]

    @property
    def texts(self) -> Texts:
        of_tools = {label: text for change in self.tools for label, text in change.texts.items()}
        return of_tools | ({THE_PROMPT: self.system_prompt} if self.system_prompt else {})

    def within(self, sent: Setup) -> "Changes":
        """Those that reach a task which is sent that. Its own prompt, or another tool of the same name, stays."""
        descriptions = {name: spec.description for name, spec in sent.tools.items()}
        tools = tuple(each for each in self.tools if descriptions.get(each.tool) == each.before.description)
        has_prompt = self.system_prompt and self.system_prompt[0] == sent.system
        return Changes(tools, self.system_prompt if has_prompt else None)

    def variant(self, name: str = "improved") -> Variant:
        return Variant(
            name,
            settings={"system_prompt": self.system_prompt[1]} if self.system_prompt else {},
            descriptions={key: new for change in self.tools for key, (_, new) in change.descriptions.items()},
            extras={each.tool: {"input_examples": each.examples} for each in self.tools if each.examples is not None},
        )


def _examples(spec: ToolSpec) -> list[Json]:
    examples = spec.extras.get("input_examples")
    return examples if isinstance(examples, list) else []


def _listed(spec: ToolSpec) -> str:
    return "\n".join(json.dumps(example, ensure_ascii=False) for example in _examples(spec))

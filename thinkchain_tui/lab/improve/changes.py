"""A change to one tool's descriptions."""

from collections.abc import Iterable
from dataclasses import dataclass

from thinkchain_tui.core.journal.records import ToolSpec
from thinkchain_tui.lab.run.variants import Variant


@dataclass(frozen=True, slots=True)
class Change:
    before: ToolSpec
    after: ToolSpec

    @property
    def tool(self) -> str:
        return self.before.name

    @property
    def texts(self) -> dict[str, tuple[str, str]]:
        """The old and the new of each text that differs, by `tool` or `tool.parameter`."""
        old, new = texts_of(self.before), texts_of(self.after)
        return {key: (old.get(key, ""), text) for key, text in new.items() if text != old.get(key, "")}


def texts_of(spec: ToolSpec) -> dict[str, str]:
    """Its description and those of its parameters, keyed as a variant's are."""
    parameters = spec.input_schema.get("properties", {}).items()
    described = {
        name: each["description"] for name, each in parameters if isinstance(each, dict) and "description" in each
    }
    return {spec.name: spec.description, **{f"{spec.name}.{name}": text for name, text in described.items()}}


def as_variant(name: str, changes: Iterable[Change]) -> Variant:
    return Variant(name, descriptions={key: new for change in changes for key, (_, new) in change.texts.items()})

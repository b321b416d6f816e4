"""The system prompt and tools that a request shows the model."""

from dataclasses import dataclass, field

from thinkchain_tui.core.journal.records import SetupChange, ToolSpec


@dataclass(frozen=True, slots=True)
class Setup:
    system: str = ""
    tools: dict[str, ToolSpec] = field(default_factory=dict)

    def after(self, change: SetupChange) -> "Setup":
        if not change:
            return self
        kept = {name: spec for name, spec in self.tools.items() if name not in change.withdrawn}
        system = self.system if change.system is None else change.system
        return Setup(system, kept | {spec.name: spec for spec in change.defined})

    def change_to(self, wanted: "Setup") -> SetupChange:
        return SetupChange(
            None if wanted.system == self.system else wanted.system,
            tuple(spec for name, spec in wanted.tools.items() if self.tools.get(name) != spec),
            tuple(name for name in self.tools if name not in wanted.tools),
        )

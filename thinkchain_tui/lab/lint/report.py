"""The one result that `/check` and `tools check` both show: each tool's findings and tokens."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from thinkchain_tui.lab.lint.findings import Lint
from thinkchain_tui.lab.lint.tokens import counted_tokens, estimated_tokens
from thinkchain_tui.toolbox.tool import Fault
from thinkchain_tui.toolbox.toolset import Toolset
from thinkchain_tui.workbench.shared import Shared


@dataclass(frozen=True, slots=True)
class LintedTool:
    name: str
    tokens: int
    state: str
    """Either "off" or "deferred", or empty for a tool that is in every request."""
    findings: list[str]
    path: Path | None
    line: int | None


@dataclass(frozen=True, slots=True)
class LintReport:
    tools: list[LintedTool]
    failed_to_load: list[Fault]
    unused_patterns: list[str]

    @property
    def faults(self) -> list[str]:
        """Findings that belong to no tool."""
        return [*map(str, self.failed_to_load), *self.unused_patterns]

    @property
    def findings(self) -> list[str]:
        return [*self.faults, *(f"{tool.name}: {finding}" for tool in self.tools for finding in tool.findings)]

    @property
    def tokens_in_every_request(self) -> int:
        return sum(tool.tokens for tool in self.tools if not tool.state)


async def lint_report(shared: Shared, toolset: Toolset, names: Sequence[str] = (), *, count: bool) -> LintReport:
    """Lints the named tools, or all. With `count` the API counts their tokens, which are otherwise estimated."""
    lint = Lint(shared, toolset)
    tools = list(map(toolset.require, names or toolset.by_name))
    specs = list(map(toolset.definition, tools))
    sizes = await counted_tokens(shared, specs) if count else estimated_tokens(specs, shared.settings.model)
    linted = []
    for tool, spec, tokens in zip(tools, specs, sizes, strict=True):
        state = "off" if not toolset.is_on(tool) else "deferred" if spec.is_deferred else ""
        findings = lint.findings(tool.name)
        linted.append(
            LintedTool(tool.name, tokens=tokens, state=state, findings=findings, path=tool.path, line=tool.line)
        )
    return LintReport(linted, [], []) if names else LintReport(linted, list(lint.faults), list(lint.unused_patterns))

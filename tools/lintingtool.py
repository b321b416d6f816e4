"""Lints Python with ruff."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tools._files import explained, path_of, read_document
from tools._programs import command_line, run
from tools._words import plural
from tools.base import BaseTool, Block, ToolError, code, diff, table, text

MAX_FINDINGS = 300
MAX_SHOWN = 20
SWITCHES = ("unsafe_fixes", "exit_zero", "exit_non_zero_on_fix")
STRINGS = {"type": "array", "items": {"type": "string"}}


@dataclass(frozen=True)
class Finding:
    path: str
    line: int
    column: int
    rule: str
    message: str
    fix: str
    """How far ruff trusts its fix (safe, unsafe), or empty when it has none."""

    def __str__(self) -> str:
        note = f" [{self.fix} fix]" if self.fix in ("safe", "unsafe") else ""
        return f"{self.path}:{self.line}:{self.column}: {self.rule} {self.message}{note}"


@dataclass(frozen=True)
class Report:
    findings: list[Finding]
    changes: list[Block]
    warnings: str
    exit_code: int

    @property
    def summary(self) -> str:
        changed = f"Changed {', '.join(change['path'] for change in self.changes)}. " if self.changes else ""
        found = plural(len(self.findings), "finding") if self.findings else "No findings"
        return f"{changed}{found}. Exit code {self.exit_code}.\n{self.warnings}".strip()

    def __str__(self) -> str:
        rest = [f"Only the first {MAX_FINDINGS} are listed."] if self.findings[MAX_FINDINGS:] else []
        return "\n".join([self.summary, *map(str, self.findings[:MAX_FINDINGS]), *rest])


class Linter(BaseTool):
    name = "lintingtool"
    description = (
        "Lint Python code with ruff, under the project's own ruff settings. "
        "Lists the findings, and changes files only with fix or add_noqa."
    )
    input_schema = {
        "type": "object",
        "properties": {
            "paths": {**STRINGS, "description": "Files or folders. Default: the working folder."},
            "select": {**STRINGS, "description": "Rule codes or prefixes to use instead of the project's, as F401."},
            "extend_select": {**STRINGS, "description": "Rule codes or prefixes to use as well."},
            "fix": {"type": "boolean", "description": "Apply the safe fixes."},
            "unsafe_fixes": {"type": "boolean", "description": "With fix, also those that may change behaviour."},
            "add_noqa": {"type": "boolean", "description": "Silence each finding with a noqa comment."},
            "exit_zero": {"type": "boolean", "description": "Report exit code 0 despite findings."},
            "exit_non_zero_on_fix": {"type": "boolean", "description": "Report exit code 1 if anything was fixed."},
        },
    }
    category = "python"

    def execute(self, **arguments: Any) -> Report:
        mode = _mode(arguments)
        for path in _paths(arguments):
            self.context.before_read(path)
            with explained(path):
                path.stat()
        report = _check(arguments, "--no-fix")
        if mode == "--no-fix":
            return report
        at_stake = dict.fromkeys(found.path for found in report.findings if found.fix or mode == "--add-noqa")
        for name in at_stake:
            self.context.before_write(name)
        before = {name: read_document(Path(name)).text for name in at_stake}
        if mode == "--add-noqa":
            _ruff(arguments, mode)
        report = _check(arguments, "--fix" if mode == "--fix" else "--no-fix")
        changes = [diff(old, read_document(Path(name)).text, name) for name, old in before.items()]
        report.changes.extend(change for change in changes if change["text"])
        return report

    def preview(self, arguments: dict[str, Any]) -> list[Block]:
        mode = _mode(arguments)
        blocks = [code(command_line(_command(arguments, mode)), "bash")]
        if mode == "--fix" and (patch := run(_command(arguments, "--diff")).stdout):
            blocks.append(code(patch.rstrip(), "diff"))
        return blocks

    def render(self, arguments: dict[str, Any], result: Report | None) -> list[Block]:
        if result is None:
            return []
        rows = [(f"{found.path}:{found.line}", found.rule, found.message) for found in result.findings[:MAX_SHOWN]]
        return [text(result.summary), *([table(["Where", "Rule", "Finding"], rows)] if rows else []), *result.changes]


def _mode(arguments: dict[str, Any]) -> str:
    if arguments.get("fix") and arguments.get("add_noqa"):
        raise ToolError("Use fix or add_noqa, not both: fix first, then silence what is left.")
    return "--fix" if arguments.get("fix") else "--add-noqa" if arguments.get("add_noqa") else "--no-fix"


def _paths(arguments: dict[str, Any]) -> list[Path]:
    return [path_of(name) for name in arguments.get("paths") or ["."]]


def _command(arguments: dict[str, Any], mode: str) -> list[str]:
    from ruff import find_ruff_bin  # type: ignore[import-untyped]

    options = [mode, "--no-fix-only", "--no-cache", "--output-format=json"]  # a project's settings must not write
    options += [f"--{key.replace('_', '-')}" for key in SWITCHES if arguments.get(key)]
    for key in ("select", "extend_select"):
        if arguments.get(key):
            options.append(f"--{key.replace('_', '-')}={','.join(arguments[key])}")
    # Even after "--", ruff reads "-" as its input and "@name" as a file of options.
    paths = [f"./{path}" if str(path).startswith(("-", "@")) else str(path) for path in _paths(arguments)]
    return [find_ruff_bin(), "check", *options, "--", *paths]


def _ruff(arguments: dict[str, Any], mode: str) -> tuple[str, str, int]:
    done = run(_command(arguments, mode))
    if done.returncode not in (0, 1):
        raise ToolError(f"ruff failed with exit code {done.returncode}:\n{done.stderr.strip()}")
    return done.stdout, done.stderr.strip(), done.returncode


def _check(arguments: dict[str, Any], mode: str) -> Report:
    output, warnings, exit_code = _ruff(arguments, mode)
    findings = [
        Finding(
            os.path.relpath(item["filename"]),
            item["location"]["row"],
            item["location"]["column"],
            item["code"] or item.get("name", ""),
            item["message"],
            item["fix"]["applicability"] if item["fix"] else "",
        )
        for item in json.loads(output or "[]")
    ]
    return Report(findings, [], warnings, exit_code)

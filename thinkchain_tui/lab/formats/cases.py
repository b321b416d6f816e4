"""A pinned case: a prompt, the calls that answered it, and what each must return."""

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from thinkchain_tui.config.files import ConfigError
from thinkchain_tui.config.paths import Paths
from thinkchain_tui.core.journal.records import Json, ToolSpec
from thinkchain_tui.core.values import strict_json
from thinkchain_tui.diffs import hunks
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.formats.documents import Table, read_document
from thinkchain_tui.toolbox.patterns import matches
from thinkchain_tui.toolbox.tool import Tool

FOLDER = "tool_cases"
PASS_RATE = 0.8
CALL_KEYS = ("step", "tool", "arguments", "exact", "contains", "regex", "error", "replay", "definition")


@dataclass(frozen=True, slots=True)
class PinnedCall:
    step: int
    tool: str
    arguments: Json
    exact: str | None = None
    contains: tuple[str, ...] = ()
    regex: tuple[str, ...] = ()
    error: bool = False
    replay: bool = True
    definition: str = ""
    """The fingerprint of the definition that the model chose the tool by."""

    def mismatch(self, text: str, is_error: bool) -> str:
        """How a result differs from what is wanted, as the lines of a diff. Empty if it does not."""
        wanted = [f"text that contains {part!r}" for part in self.contains if part not in text]
        try:
            wanted += [f"text that matches /{pattern}/" for pattern in self.regex if not matches(pattern, text)]
        except UserError as error:
            wanted.append(str(error))
        if is_error != self.error:
            wanted.append("an error" if self.error else "a result that is no error")
        lines = [f"-({each})" for each in wanted]
        if self.exact is not None and self.exact != text:
            lines += hunks(_lines(self.exact), _lines(text))
        elif wanted:
            lines += [f"+{line}" for line in _lines(text)]
        return "\n".join(lines)


@dataclass(frozen=True, slots=True)
class Case:
    path: Path
    prompt: str = ""
    calls: tuple[PinnedCall, ...] = ()
    earlier: tuple[tuple[str, str], ...] = ()
    """What the user and the model had said before the prompt."""
    pass_rate: float = PASS_RATE
    fault: str = ""
    """Why the file could not be read."""

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def tools(self) -> list[str]:
        return list(dict.fromkeys(call.tool for call in self.calls))

    def redefined(self, tools: Mapping[str, Tool]) -> list[str]:
        """The tools that the model would now read differently."""
        known = (call for call in self.calls if call.definition and call.tool in tools)
        return list(dict.fromkeys(call.tool for call in known if call.definition != fingerprint(tools[call.tool].spec)))


def fingerprint(spec: ToolSpec) -> str:
    return hashlib.sha256(json.dumps([spec.description, spec.input_schema], sort_keys=True).encode()).hexdigest()[:12]


def case_files(paths: Paths) -> list[Path]:
    return sorted((paths.project / FOLDER).glob("[!.#]*.[tT][oO][mM][lL]"))


def read_case(path: Path, paths: Paths) -> Case:
    """A file that cannot be read gives a case with a fault, so that it fails alone."""
    try:
        document = read_document(path, paths.short(path), ("prompt", "pass_rate", "earlier", "call"))
        calls: list[PinnedCall] = []
        for table in document.tables("call", CALL_KEYS):
            calls.append(_call(table, calls[-1].step if calls else 0))
        earlier = document.tables("earlier", ("user", "assistant"))
        return Case(
            path,
            document.required("prompt"),
            tuple(calls),
            tuple((each.required("user"), each.required("assistant")) for each in earlier),
            document.number("pass_rate", PASS_RATE, 0, 1),
        )
    except ConfigError as error:
        return Case(path, fault=str(error))


def _call(table: Table, previous_step: int) -> PinnedCall:
    for pattern in table.texts("regex"):
        try:
            re.compile(pattern)
        except (re.error, RecursionError, OverflowError) as error:
            table.refuse(f"regex is not a valid pattern: {error}.")
    return PinnedCall(
        table.whole("step", previous_step + 1, max(previous_step, 1), 10_000),
        table.required("tool"),
        _arguments(table),
        table.text("exact"),
        table.texts("contains"),
        table.texts("regex"),
        table.switch("error", False),
        table.switch("replay", True),
        (table.text("definition") or "").strip().lower(),
    )


def _arguments(table: Table) -> Json:
    """TOML has no null, so arguments may also be given as JSON text."""
    written = table.get("arguments")
    try:
        arguments = {} if written is None else strict_json(written if isinstance(written, str) else json.dumps(written))
    except (ValueError, TypeError, RecursionError) as error:
        table.refuse(f"arguments must hold only JSON values, with dates in quotes: {error}.")
    if not isinstance(arguments, dict):
        table.refuse('arguments must be a table, such as {text = "hi"}.')
    return arguments


def _lines(text: str) -> list[str]:
    """Only a line feed ends a line, so that any other difference stays visible."""
    return text.replace("\r", "\\r").split("\n")

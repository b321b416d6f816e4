"""Approvals, forms and breakpoints, asked at a terminal. Only what is typed after a question can answer it."""

import asyncio
import contextlib
import json
import textwrap
from collections.abc import AsyncIterator, Sequence
from typing import Any

from thinkchain_tui import toolkit
from thinkchain_tui.commands.arguments import first_word
from thinkchain_tui.core.display.plain_text import plain_text, printable_text
from thinkchain_tui.core.journal.records import Json, ToolSpec
from thinkchain_tui.core.values import parse_arguments
from thinkchain_tui.errors import UserError
from thinkchain_tui.plain.keyboard import Keyboard
from thinkchain_tui.plain.printer import Printer
from thinkchain_tui.toolbox.schemas import argument_fault
from thinkchain_tui.toolbox.user_prompts import Intervention, Question, ReadLine, Verdict

YES, NO = ("y", "yes"), ("n", "no")
AT_A_BREAKPOINT = "Type go, edit and new JSON arguments, result and its text, or error and its text: "


class Questions:
    def __init__(self, keyboard: Keyboard, printer: Printer) -> None:
        self._keyboard, self._printer = keyboard, printer
        self._asking = asyncio.Lock()

    async def approve(self, question: Question) -> Verdict:
        always = f", always for {question.always}" if question.always else ""
        async with self._about(f"Approval: {question.short_text or question.text}", question.details):
            while (line := await self._ask(f"Type yes{always}, or no and any reason: ")) is not None:
                word, reason = first_word(line)
                if word.lower().rstrip(",.:") in NO:
                    return Verdict(False, reason=reason)
                if line.lower() in YES or (always and line.lower() in ("a", "always")):
                    return Verdict(True, always=line.lower() not in YES)
            return Verdict(False)

    async def confirm(self, title: str, details: Sequence[Json]) -> bool:
        async with self._about(title, details):
            return await self._agrees()

    async def fill_in(self, title: str, message: str, schema: Json) -> Json | None:
        async with self._about(f"Form: {title}", [toolkit.text(message)]):
            if not schema.get("properties"):
                return {} if await self._agrees() else None
            self._printer.say("An empty line skips a field, and /cancel declines.")
            while (values := await self._fields(schema)) is not None:
                if not (fault := await asyncio.to_thread(argument_fault, schema, values)):
                    return values
                self._printer.say(f"Error: {fault}")
            return None

    async def intervene(self, tool: ToolSpec, arguments: Json) -> Intervention:
        async with self._about(f"Breakpoint: {tool.name}", [toolkit.code(printable_text(arguments, 2), "json")]):
            while (line := await self._ask(AT_A_BREAKPOINT)) is not None:
                word, rest = first_word(line)
                match word.lower():
                    case "go":
                        return Intervention(arguments)
                    case "result" | "error" as kind if rest:
                        return Intervention(arguments, rest, is_error=kind == "error")
                    case "edit":
                        try:
                            return Intervention(parse_arguments(rest))
                        except UserError as error:
                            self._printer.say(f"Error: {error}")
            return Intervention(arguments, "The user stopped this call at a breakpoint.", is_error=True)

    @contextlib.asynccontextmanager
    async def debugger(self, tool: str) -> AsyncIterator[ReadLine]:
        async def read_line(output: str) -> str | None:
            said, _, prompt = output.rpartition("\n")
            if said:
                self._printer.say(said)
            return await self._ask(prompt)

        async with self._about(f"Debugger: {tool}", ()):
            yield read_line

    @contextlib.asynccontextmanager
    async def _about(self, title: str, details: Sequence[Json]) -> AsyncIterator[None]:
        async with self._asking:
            with self._printer.reserved():
                self._printer.say(f"{title}\n{textwrap.indent(plain_text(details), '  ')}".rstrip())
                if typed := await self._keyboard.settle():
                    self._printer.say(f"Note: What you were typing was not taken as an answer: {typed}")
                yield

    async def _ask(self, prompt: str) -> str | None:
        self._printer.begin(prompt)
        if (line := await self._keyboard.answer()) is None:
            return None
        self._printer.saw_enter()
        return line.strip()

    async def _agrees(self) -> bool:
        while (line := await self._ask("Type yes or no: ")) is not None and line.lower() not in (*YES, *NO):
            pass
        return line is not None and line.lower() in YES

    async def _fields(self, schema: Json) -> Json | None:
        values = {}
        for name, given in schema["properties"].items():
            field, is_required = given if isinstance(given, dict) else {}, name in schema.get("required", ())
            while not (line := await self._ask(_caption(name, field, is_required))):
                if line is None:
                    return None
                if "default" in field or not is_required:
                    break
            if line == "/cancel":
                return None
            if line or "default" in field:
                values[name] = _value(line, field) if line else field["default"]
        return values


def _caption(name: str, field: Json, is_required: bool) -> str:
    options = field.get("oneOf") or field.get("anyOf") or ()
    choices = field.get("enum") or [each["const"] for each in options if isinstance(each, dict) and "const" in each]
    kinds = {"string": "text", "boolean": "yes or no", "integer": "a whole number", "number": "a number"}
    need = "required" if is_required else "optional"
    facts = [
        f"one of {', '.join(map(printable_text, choices))}" if choices else kinds.get(str(field.get("type")), "JSON"),
        f"default {printable_text(field['default'])}" if "default" in field else need,
    ]
    about = f"{field['description']} " if field.get("description") else ""
    return f"{field.get('title') or name}: {about}({'; '.join(facts)}) "


def _value(line: str, field: Json) -> Any:
    """What does not parse stays text, for the schema to complain of."""
    if field.get("type") == "string":
        return line
    if field.get("type") == "boolean" and line.lower() in (*YES, *NO):
        return line.lower() in YES
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return line

"""One field of a form for each parameter of a schema."""

import json
from typing import Any

from textual.app import ComposeResult
from textual.containers import VerticalGroup
from textual.content import Content
from textual.message import Message
from textual.widgets import Select, Static

from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.core.text.printable import one_line, printable
from thinkchain_tui.core.values import strict_json
from thinkchain_tui.errors import UserError
from thinkchain_tui.ui.keys.bindings import bind, keys_of
from thinkchain_tui.ui.widgets.fields.text_box import TextBox

ABSENT: Any = object()
EXAMPLES = {"array": '["one", "two"]', "object": '{"key": "value"}', "integer": "a whole number", "number": "a number"}


def json_text(value: object, indent: int | None = None) -> str:
    """JSON that a text box holds exactly."""
    text = json.dumps(value, indent=indent, ensure_ascii=False)
    return text if printable(text) == text else json.dumps(value, indent=indent)


def parse_json(text: str, what: str) -> Any:
    try:
        return strict_json(text)
    except ValueError as error:
        raise UserError(f"{what} is not valid JSON: {error}") from error


class ChoiceBox(Select[int]):
    """Enter submits the form, as it does in every other field. Space and the arrows open the list."""

    BINDINGS = [bind("text.submit", "submit"), bind("form.choose", "show_overlay")]

    class Submitted(Message):
        pass

    def action_submit(self) -> None:
        self.post_message(self.Submitted())


class Field(VerticalGroup):
    """A list for a choice, a box of text for a string, and a box of JSON for all else. Left empty, it is left out."""

    def __init__(self, parameter: str, schema: Any, value: Any, *, required: bool) -> None:
        super().__init__()
        self.parameter, self._schema, self._required = parameter, schema if isinstance(schema, dict) else {}, required
        self._kind = _kind(self._schema)
        self._choices = _choices(self._schema)
        self._was_empty = value == ""
        default = f"default {json_text(self._schema['default'])}" if "default" in self._schema else ""
        self._editor: ChoiceBox | TextBox
        if self._choices and (value is ABSENT or json_text(value) in map(json_text, self._choices)):
            texts = [json_text(choice) for choice in self._choices]
            chosen = Select.NULL if value is ABSENT else texts.index(json_text(value))
            options = [(Content(one_line(text.strip('"'))), position) for position, text in enumerate(texts)]
            unset = keys_of(self).fill("not set ({form.choose} opens)")
            self._editor = ChoiceBox(options, prompt=unset, value=chosen, compact=True)
        elif self._kind == "string" and (value is ABSENT or (isinstance(value, str) and printable(value) == value)):
            self._editor = TextBox("" if value is ABSENT else value, placeholder=default)
        else:
            self._kind = "JSON" if self._kind == "string" else self._kind
            hint = default or EXAMPLES.get(self._kind, "JSON")
            self._editor = TextBox("" if value is ABSENT else json_text(value), placeholder=hint)

    def compose(self) -> ComposeResult:
        kind = f"  {one_line(self._kind)}{', required' if self._required else ''}"
        about = one_line(str(self._schema.get("description") or self._schema.get("title") or ""), 240)
        yield Static(
            Content.assemble((one_line(self.parameter), "bold"), (kind + (about and f" · {about}"), "$text-muted"))
        )
        yield self._editor

    @property
    def value(self) -> Any:
        if isinstance(self._editor, Select):
            return self._choices[self._editor.value] if isinstance(self._editor.value, int) else ABSENT
        text = self._editor.text
        if self._kind == "string":
            return text if text or self._was_empty else ABSENT
        return parse_json(text, self.parameter) if text.strip() else ABSENT


def _kind(schema: Json) -> str:
    """An empty field is left out, so that it may also be null makes no difference to how it is filled in."""
    declared = schema.get("type") or [each.get("type") for each in schema.get("anyOf", ()) if isinstance(each, dict)]
    kinds = [kind for kind in (declared if isinstance(declared, list) else [declared]) if kind != "null"]
    if len(kinds) == 1 and isinstance(kinds[0], str):
        return kinds[0]
    return "choice" if _choices(schema) else "JSON"


def _choices(schema: Json) -> list[Any]:
    if isinstance(schema.get("enum"), list):
        return list(schema["enum"])
    titled = schema.get("oneOf")
    if isinstance(titled, list) and all(isinstance(each, dict) and "const" in each for each in titled):
        return [each["const"] for each in titled]
    return [True, False] if schema.get("type") == "boolean" else []

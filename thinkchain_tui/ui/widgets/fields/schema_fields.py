"""One field of a form for each parameter of a schema."""

import json
from typing import Any

from textual.app import ComposeResult
from textual.containers import VerticalGroup
from textual.content import Content
from textual.widgets import Select, Static

from thinkchain_tui.core.display.blocks import as_text
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.core.text.printable import one_line, printable
from thinkchain_tui.core.values import strict_json
from thinkchain_tui.errors import UserError
from thinkchain_tui.ui.keys.bindings import keys_of
from thinkchain_tui.ui.widgets.fields.choice_fields import Checklist, ChoiceBox
from thinkchain_tui.ui.widgets.fields.text_box import TextBox

ABSENT: Any = object()
LONGEST_ABOUT = 280
HOW_TO_CHOOSE: dict[type, str] = {ChoiceBox: "{form.choose} opens", Checklist: "{form.tick} ticks"}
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


class Field(VerticalGroup):
    """A list for a choice, a box of text for a string, and a box of JSON for all else. Left empty, it is left out."""

    def __init__(self, parameter: str, schema: Any, value: Any, *, required: bool) -> None:
        super().__init__()
        self.parameter, self.required = parameter, required
        self._schema = schema if isinstance(schema, dict) else {}
        self._kind = _kind(self._schema)
        self._choices = _choices(self._schema.get("items") if self._kind == "array" else self._schema)
        self._was_empty = value in ("", [])
        self.editor = self._chooser(value) or self._text_box(value)

    def compose(self) -> ComposeResult:
        schema = self._schema
        required = "required" if self.required else ""
        if how := HOW_TO_CHOOSE.get(type(self.editor)):
            facts = [required, self._default(), keys_of(self).fill(how)]
        else:
            facts = [self._kind, as_text(schema.get("format") or ""), _range(schema), required]
        title = as_text(schema.get("title") or "")
        is_the_name = title.casefold().replace(" ", "_") == self.parameter.casefold()
        about = [", ".join(filter(None, facts)), "" if is_the_name else title, as_text(schema.get("description") or "")]
        described = one_line(" · ".join(filter(None, about)), LONGEST_ABOUT)
        yield Static(Content.assemble((one_line(self.parameter), "bold"), (f"  {described}", "$text-muted")))
        yield self.editor

    @property
    def value(self) -> Any:
        choices = list(self._choices)
        if isinstance(self.editor, Select):
            return json.loads(choices[self.editor.value]) if isinstance(self.editor.value, int) else ABSENT
        if isinstance(self.editor, Checklist):
            ticked = [json.loads(choices[position]) for position in self.editor.ticked]
            return ticked if ticked or self.required or self._was_empty else ABSENT
        text = self.editor.text
        if self._kind == "string":
            return text if text or self._was_empty else ABSENT
        if not text.strip():
            return ABSENT
        try:
            return parse_json(text, self.parameter)
        except UserError:
            if self._kind in ("integer", "number"):
                raise UserError(f"{self.parameter} must be {EXAMPLES[self._kind]}.") from None
            raise

    def _chooser(self, value: Any) -> ChoiceBox | Checklist | None:
        """A list of the choices, if there are some and it can hold the value."""
        is_array, positions = self._kind == "array", {text: position for position, text in enumerate(self._choices)}
        values = [] if value is ABSENT else value if is_array else [value]
        if not positions or not isinstance(values, list) or any(json_text(each) not in positions for each in values):
            return None
        chosen = [positions[json_text(each)] for each in values]
        if is_array:
            return Checklist(list(self._choices.values()), chosen) if len(set(chosen)) == len(chosen) else None
        options = [(Content(label), position) for position, label in enumerate(self._choices.values())]
        return ChoiceBox(options, prompt="not set", value=chosen[0] if chosen else Select.NULL, compact=True)

    def _text_box(self, value: Any) -> TextBox:
        if self._kind == "string" and (value is ABSENT or (isinstance(value, str) and printable(value) == value)):
            return TextBox("" if value is ABSENT else value, placeholder=self._default())
        self._kind = "JSON" if self._kind == "string" else self._kind
        hint = self._default() or EXAMPLES.get(self._kind, "JSON")
        return TextBox("" if value is ABSENT else json_text(value), placeholder=hint)

    def _default(self) -> str:
        if "default" not in self._schema:
            return ""
        text = json_text(self._schema["default"])
        return f"default {self._choices.get(text, text)}"


def _kind(schema: Json) -> str:
    """An empty field is left out, so that it may also be null makes no difference to how it is filled in."""
    declared = schema.get("type") or [each.get("type") for each in schema.get("anyOf", ()) if isinstance(each, dict)]
    kinds = [kind for kind in (declared if isinstance(declared, list) else [declared]) if kind != "null"]
    if len(kinds) == 1 and isinstance(kinds[0], str):
        return kinds[0]
    return "choice" if _choices(schema) else "JSON"


def _choices(schema: object) -> dict[str, str]:
    """The label of each value on offer, by the value's JSON."""
    match schema:
        case {"enum": list(values), "enumNames": list(names)} if len(values) == len(names):
            labelled = list(zip(values, names, strict=True))
        case {"enum": list(values)}:
            labelled = [(value, value) for value in values]
        case {"oneOf": list(titled)} | {"anyOf": list(titled)} if all(map(_is_constant, titled)):
            labelled = [(each["const"], each.get("title") or each["const"]) for each in titled]
        case {"type": "boolean"}:
            labelled = [(True, True), (False, False)]
        case _:
            labelled = []
    return {json_text(value): one_line(as_text(label)) for value, label in labelled}


def _is_constant(schema: object) -> bool:
    return isinstance(schema, dict) and "const" in schema


def _range(schema: Json) -> str:
    match schema:
        case {"minimum": least, "maximum": most}:
            return f"{least} to {most}"
        case {"minimum": least}:
            return f"at least {least}"
        case {"maximum": most}:
            return f"at most {most}"
    return ""

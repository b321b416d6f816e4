"""A form built from a JSON schema, with raw JSON for whatever a form cannot hold."""

import contextlib

from textual import on
from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content
from textual.message import Message
from textual.widgets import Static

from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.schemas import argument_fault
from thinkchain_tui.ui.keys.bindings import bind
from thinkchain_tui.ui.toasts import toast
from thinkchain_tui.ui.widgets.fields.choice_fields import ChoiceSubmitted
from thinkchain_tui.ui.widgets.fields.schema_fields import ABSENT, Field, json_text, parse_json
from thinkchain_tui.ui.widgets.fields.text_box import TextBox

MOST_FIELDS = 40


class SchemaForm(VerticalScroll, can_focus=False):
    BINDINGS = [bind("form.json", "switch_view")]

    class Submitted(Message):
        pass

    def __init__(self, schema: Json, values: Json | None = None) -> None:
        super().__init__()
        self._schema, self._values = schema, values or {}
        self._is_raw = not self._fits(self._values)
        self._rebuilds = 0

    def compose(self) -> ComposeResult:
        if self._is_raw:
            yield Static(Content("The arguments, as a JSON object"), classes="about")
            yield TextBox(json_text(self._values, 2))
            return
        required = self._schema.get("required") or ()
        for name, schema in self._properties.items():
            yield Field(name, schema, self._values.get(name, ABSENT), required=name in required)

    @on(TextBox.Submitted)
    @on(ChoiceSubmitted)
    def _submit(self, message: Message) -> None:
        message.stop()
        self.post_message(self.Submitted())

    def values(self) -> Json:
        """Raises UserError, which names the field, unless they fit the schema."""
        values = self._entered()
        if empty := [field for field in self.query(Field) if field.required and field.parameter not in values]:
            empty[0].editor.focus()
            raise UserError(f"Fill in {', '.join(field.parameter for field in empty)}.")
        if fault := argument_fault(self._schema, values):
            raise UserError(fault)
        return values

    async def follow(self, schema: Json) -> None:
        """Take a changed schema, and keep what was entered."""
        if schema != self._schema:
            with contextlib.suppress(UserError):
                self._values = self._entered()
            self._schema = schema
            self._is_raw = not self._fits(self._values)
            await self._rebuild()

    async def action_switch_view(self) -> None:
        try:
            self._values = self._entered()
            if self._is_raw and not self._fits(self._values):
                raise UserError("A form cannot hold these arguments.")
        except UserError as error:
            toast(self, str(error), "warning")
            return
        self._is_raw = not self._is_raw
        await self._rebuild()

    @property
    def _properties(self) -> Json:
        return self._schema.get("properties") or {}

    async def _rebuild(self) -> None:
        self._rebuilds += 1
        try:
            await self.recompose()
        finally:
            self._rebuilds -= 1
        for editor in self.query("TextBox, Select, Checklist")[:1]:
            editor.focus()

    def _fits(self, values: Json) -> bool:
        return 0 < len(self._properties) <= MOST_FIELDS and values.keys() <= self._properties.keys()

    def _entered(self) -> Json:
        if self._rebuilds:  # the fields are half gone, or half made
            return self._values
        if not self._is_raw:
            return {field.parameter: value for field in self.query(Field) if (value := field.value) is not ABSENT}
        values = parse_json(self.query_one(TextBox).text.strip() or "{}", "That")
        if not isinstance(values, dict):
            raise UserError("The arguments must be a JSON object.")
        return values

"""Running a tool by hand, or a past call again against today's code. No model is involved."""

import json
from collections.abc import Callable
from functools import partial

from textual.app import ComposeResult
from textual.containers import Container, HorizontalGroup
from textual.widgets import Button
from textual.worker import Worker

from thinkchain_tui import toolkit
from thinkchain_tui.commands.details import fault_page, result_blocks
from thinkchain_tui.commands.editor import tool_file
from thinkchain_tui.core.display.blocks import heading, styled
from thinkchain_tui.core.events import CallUpdated, Event, ToolsChanged
from thinkchain_tui.core.journal.records import Json, Result
from thinkchain_tui.core.request.blocks import text_of
from thinkchain_tui.core.text.figures import duration
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.core.transcript.steps import Call
from thinkchain_tui.errors import UserError
from thinkchain_tui.ui.keys.bindings import bind
from thinkchain_tui.ui.screens.dialog import Dialog
from thinkchain_tui.ui.screens.frame import Stack
from thinkchain_tui.ui.terminal.editor import edit
from thinkchain_tui.ui.toasts import toast
from thinkchain_tui.ui.widgets.blocks_view import BlocksView
from thinkchain_tui.ui.widgets.controls import Label, button
from thinkchain_tui.ui.widgets.fields.schema_form import SchemaForm
from thinkchain_tui.workbench.workbench import Workbench

HINTS = "{text.submit} run · {form.json} JSON · {run.edit} edit · {run.repeat} repeat · {dialog.close} close"
REPEAT = "{} Repeat on save"
LONGEST_DESCRIPTION = 240


class RunToolDialog(Dialog[None]):
    SIZE = "large"
    BINDINGS = [
        bind("run.edit", "edit"),
        bind("run.repeat", "repeat"),
    ]

    def __init__(
        self, bench: Workbench, name: str, arguments: Json | None, recorded: Result | None = None, *, now: bool = False
    ) -> None:
        title = f"Rerun {name}" if recorded else f"Run {name}"
        super().__init__(title, HINTS)
        self._bench, self._tool, self._recorded = bench, bench.toolset.require(name), recorded
        self._form = SchemaForm(self._tool.spec.input_schema, arguments)
        self._description = Label(one_line(self._tool.spec.description, LONGEST_DESCRIPTION), "about -description")
        self._repeat: Button = button(REPEAT.format("○"), "repeat")
        self._repeats, self._runs_at_once = False, now or bool(recorded and self._tool.read_only)
        self._runs = 0
        self._call: Worker[None] | None = None
        self._stop_listening: Callable[[], None] = lambda: None
        waiting = "The result will appear here" + (", with how it differs from the recorded one." if recorded else ".")
        self._outcome = BlocksView([styled(waiting, "muted")])

    def body(self) -> ComposeResult:
        with Container(classes="halves"):
            with Stack(classes="half"):
                yield self._description
                if not self._tool.read_only:
                    yield Label("This tool may change things, and runs here with no approval.", "about -warning")
                yield self._form
                with HorizontalGroup(classes="buttons"):
                    yield button("Run", "run", "-main")
                    yield self._repeat
            yield self._outcome

    def on_mount(self) -> None:
        self._stop_listening = self._bench.listen(self._hear)
        if self._runs_at_once:
            self.call_after_refresh(self.action_run)

    def on_unmount(self) -> None:
        self._stop_listening()

    def on_schema_form_submitted(self) -> None:
        self.action_run()

    def action_run(self) -> None:
        try:
            self._call = self.run_worker(partial(self._run, self._form.values()), exclusive=True)
        except UserError as error:
            self._outcome.show([styled(str(error), "error")])

    def action_repeat(self) -> None:
        self._repeats = not self._repeats
        self._repeat.label = REPEAT.format("●" if self._repeats else "○")

    async def action_edit(self) -> None:
        try:
            await edit(self.app, *tool_file(self._bench, self._tool.name))
        except UserError as error:
            toast(self, str(error), "error")

    def action_close(self) -> None:
        # A worker that is cancelled before its first step counts as running for ever.
        if self._call and self._call.is_running and not self._call.is_cancelled:
            self._call.cancel()
            self._outcome.show([styled("Stopped. The outcome is unknown.", "warning")])
        else:
            super().action_close()

    async def _run(self, arguments: Json) -> None:
        call = Call(0.0)

        def show_progress(event: Event) -> None:
            if isinstance(event, CallUpdated):
                call.update(event)
                state = f"◐ {call.progress or 'Running'} · {self.keys.label('dialog.close')} stops"
                prints = [toolkit.code(call.prints.rstrip("\n"))] if call.prints else []
                self._outcome.show([styled(state, "muted"), *call.display, *prints])

        result = await self._bench.call(self._tool.name, arguments, listener=show_progress)
        self._runs += 1
        verdict = f"{'✗' if result.is_error else '✓'} {result.status} in {duration(result.seconds)}"
        blocks = [styled(f"{verdict} · run {self._runs}", "error" if result.is_error else "success")]
        self._outcome.show([*blocks, *self._difference(result), *result_blocks(result)])

    def _difference(self, result: Result) -> list[Json]:
        if not (recorded := self._recorded):
            return []
        if (recorded.is_error, recorded.content) == (result.is_error, result.content):
            return [styled("The same as the recorded result.", "muted")]
        status = [styled(f"It was {recorded.status}.", "warning")] if recorded.status != result.status else []
        return [heading("Changed from the recorded result"), *status, toolkit.diff(_lines(recorded), _lines(result))]

    def _hear(self, event: Event) -> None:
        tool = self._bench.toolset.by_name.get(self._tool.name) if isinstance(event, ToolsChanged) else None
        if tool is None or (tool.runner, tool.stale) == (self._tool.runner, self._tool.stale):
            return
        self._tool = tool
        if tool.stale:
            self._outcome.show(fault_page(self._bench, tool.stale))
        else:
            self.call_later(self._follow_save)

    async def _follow_save(self) -> None:
        self._description.say(one_line(self._tool.spec.description, LONGEST_DESCRIPTION))
        await self._form.follow(self._tool.spec.input_schema)
        if self._repeats:
            self.action_run()


def _lines(result: Result) -> str:
    """JSON is spread over lines, so that the diff shows which value changed."""
    text = text_of(result.content)
    try:
        return json.dumps(json.loads(text), indent=2, ensure_ascii=False) if text[:1] in "[{" else text
    except (ValueError, RecursionError):
        return text

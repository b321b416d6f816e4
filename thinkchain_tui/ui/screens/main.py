"""The main screen: it shows what the workbench reports, and turns keys and lines into actions."""

import asyncio
import contextlib
import logging
import math
import time
from collections.abc import Awaitable, Callable
from functools import cached_property, partial
from typing import TYPE_CHECKING, Protocol, TypeVar

from textual import events as ui
from textual.app import ComposeResult
from textual.containers import HorizontalGroup
from textual.screen import Screen
from textual.timer import Timer
from textual.widgets import Static

from thinkchain_tui.commands.actions import ACTIONS
from thinkchain_tui.commands.front_end import PaneSelection
from thinkchain_tui.core import events
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.core.transcript.steps import Call, Step
from thinkchain_tui.errors import UserError
from thinkchain_tui.ui.keys.bindings import FOCUS_KEYS, bind
from thinkchain_tui.ui.keys.hints import AMONG_CONVERSATIONS, SEARCHING_TOOLS, SUGGESTING, hints
from thinkchain_tui.ui.keys.typing_guard import TypingGuard
from thinkchain_tui.ui.memory import Memory
from thinkchain_tui.ui.panes.agent import AgentPane
from thinkchain_tui.ui.panes.arrangement import PANES
from thinkchain_tui.ui.panes.banner import banner
from thinkchain_tui.ui.panes.conversation import ConversationPane
from thinkchain_tui.ui.panes.find_bar import FindBar
from thinkchain_tui.ui.panes.grid import PaneGrid
from thinkchain_tui.ui.panes.project_state import ProjectState
from thinkchain_tui.ui.panes.thinking import ThinkingPane
from thinkchain_tui.ui.panes.timeline import TimelinePane
from thinkchain_tui.ui.panes.tools.browser import ToolBrowser
from thinkchain_tui.ui.panes.transcript_pane import StepOpened, StepSelected, TranscriptPane
from thinkchain_tui.ui.prompt.box import INVITATION, PromptBox
from thinkchain_tui.ui.prompt.completion import completions
from thinkchain_tui.ui.prompt.tray import Tray
from thinkchain_tui.ui.styles.appearance import Appearance
from thinkchain_tui.ui.widgets.status_line import StatusLine
from thinkchain_tui.workbench.logs import log_path
from thinkchain_tui.workbench.workbench import Workbench

if TYPE_CHECKING:
    from thinkchain_tui.lab.cases.monitor import Monitor
    from thinkchain_tui.ui.screens.dialog import Dialog

T = TypeVar("T")
FRAME, IDLE_FRAME = 1 / 30, 1 / 5
FLOOD = 100
"""So many events in one frame are more than anyone can read, so they are drawn only every `IDLE_FRAME`."""
LONG_TURN, STILL_TYPING, DOUBLE_PRESS, DRAFT_DELAY = 10.0, 3.0, 2.0, 2.0
PANE_KEYS = {f"pane.{pane}": pane for pane in PANES}
Work = Callable[[], Awaitable[object]]
log = logging.getLogger(__name__)


class Controller(Protocol):
    """Carries out what the user asks on the screen."""

    async def perform(self, word: str, argument: str = "") -> None: ...

    async def submit(self, line: str) -> None: ...

    async def send_queued(self, outcome: events.Ending) -> None: ...

    async def open_step(self, step: Step, call: Call | None) -> None: ...


class MainScreen(Screen[None]):
    AUTO_FOCUS = "#prompt"
    BINDINGS = [
        *FOCUS_KEYS,
        bind("pane.conversation", "go_to('conversation')"),
        bind("pane.thinking", "go_to('thinking')"),
        bind("pane.timeline", "go_to('timeline')"),
        bind("pane.tools", "go_to('tools')"),
        bind("pane.agent", "go_to_agent"),
    ]

    def __init__(
        self, bench: Workbench, appearance: Appearance, controller: Callable[["MainScreen"], Controller]
    ) -> None:
        super().__init__()
        self.bench, self.appearance = bench, appearance
        self.memory = Memory(bench.paths, bench.shared.redacted)
        self.project = ProjectState(bench, self.update)
        self.queued: list[str] = []
        self.sending = ""
        self.conversation = ConversationPane(id="conversation")
        self.panes: tuple[TranscriptPane, ...] = (
            self.conversation,
            ThinkingPane(id="thinking"),
            TimelinePane(id="timeline"),
        )
        self.browser = ToolBrowser(bench, lambda: self.monitor, self.project, id="tools")
        self.agent_pane = AgentPane(bench, id="agent")
        self.grid = PaneGrid(self.memory.arrangement, *self.panes, self.browser)
        self.prompt = PromptBox(
            self.memory.earlier,
            self.queued,
            lambda line: completions(bench, appearance.themes, line),
            lambda key: appearance.keys.action_for(key) is not None,
        )
        self.find_bar, self.status, self._tray = FindBar(), StatusLine(), Tray()
        self._letters = TypingGuard(self, self._type)
        self._news = asyncio.Event()
        self._has_changed, self._is_suggesting = True, False
        self._count_soon: Timer | None = None
        self._save_soon: Timer | None = None
        self._banner: list[Json] = []
        self._work_began = self._typed = 0.0
        self._pressed = ("", 0.0)
        self._controller = controller(self)

    def compose(self) -> ComposeResult:
        yield self.agent_pane
        yield self.grid
        yield self.prompt.suggestions
        yield self._tray
        yield self.find_bar
        with HorizontalGroup(id="prompt-row"):
            yield Static("❯", id="chevron")
            yield self.prompt
        yield self.status

    def on_mount(self) -> None:
        self.show_transcript()
        self.prompt.set_draft(self.memory.draft)
        self._draw()
        self.run_worker(self._draw_frames())

    def on_screen_resume(self, event: ui.ScreenResume) -> None:
        event.refresh_styles &= bool(self.stack_updates)  # the first time, every widget has only just been styled

    # What actions use

    @cached_property
    def monitor(self) -> "Monitor":
        from thinkchain_tui.lab.cases.monitor import Monitor

        return Monitor(self.bench)

    @property
    def selection(self) -> PaneSelection:
        pane = self.grid.focused_pane
        if isinstance(self.focused, TranscriptPane):
            return PaneSelection(pane, self.focused.selected_step, self.focused.selected_call)
        row = self.browser.subject if pane == "tools" else None
        return PaneSelection(pane, row=row if row and row.kind != "group" else None)

    def perform(self, word: str, argument: str = "") -> None:
        self.start(partial(self._controller.perform, word, argument))

    def start(self, work: Work) -> None:
        self.run_worker(self.attempt(work))

    async def attempt(self, work: Work) -> bool:
        """Whatever goes wrong becomes a message, and the app goes on."""
        try:
            await work()
        except UserError as error:
            self._say_error(str(error))
        except Exception as error:
            log.exception("an action failed")
            self._say_error(f"A fault in thinkchain-tui: {error!r}. See {log_path(self.bench.paths)}.")
        else:
            return True
        finally:
            self.update()
        return False

    def _say_error(self, text: str) -> None:
        """It stays in the conversation, where the command's output would be. A toast tells whoever looks elsewhere."""
        is_in_view = self.is_active and self.prompt.has_focus and self.conversation.display
        self.conversation.add_error(text, goes_there=is_in_view)
        if not is_in_view:
            self.bench.emit(events.Alert("error", text))

    def show_transcript(self, start: int = 0) -> None:
        for pane in self.panes:
            pane.show(self.bench.conversation.transcript, start)

    def update(self) -> None:
        self._has_changed = True
        self._news.set()

    def save_draft(self) -> None:
        self._save_soon = None
        self.memory.save_draft("\n\n".join(filter(None, (self.sending, *self.queued, *self.prompt.unsent))))

    def pressed_twice(self, action: str) -> bool:
        (last, when), now = self._pressed, time.monotonic()
        is_second = last == action and now - when < DOUBLE_PRESS
        self._pressed = ("", 0.0) if is_second else (action, now)
        return is_second

    async def interrupt_with(self, dialog: "Dialog[T]") -> T | None:
        """Open a dialog that the user did not ask for, and may be typing over."""
        is_typing = self.prompt.text and time.monotonic() - self._typed < STILL_TYPING
        dialog.guard(self.prompt.take, is_typing=bool(is_typing))
        if self.bench.conversation.activity and not self.bench.conversation.held:
            self._ring()
        return await dialog.ask(self.app)

    # From the workbench

    def hear(self, event: events.Event) -> None:
        match event:
            case events.Delta() | events.BlockStarted() | events.BlockEnded() | events.Within() | events.CallUpdated():
                return self._news.set()
            case events.Saved() | events.StepStarted() | events.WatchChanged():  # too often to list every tool
                self._count_soon = self._count_soon or self.set_timer(IDLE_FRAME, self._count)
                return self._news.set()
            case events.BranchChanged():
                self.show_transcript()
            case events.WorkStarted(is_hold=is_hold):  # a hold may wait for the user, who then needs no bell
                self._work_began = math.inf if is_hold else time.monotonic()
            case events.WorkEnded(outcome):
                if outcome != "cancelled" and time.monotonic() - self._work_began > LONG_TURN:
                    self._ring()
                self.call_later(self._draw)  # the last words need not wait for the next frame
                self.start(partial(self._controller.send_queued, outcome))
        return self.update()

    async def _draw_frames(self) -> None:
        """However fast events arrive, the panes draw at most once a frame. With no work under way they rest."""
        seen, drawn = 0, 0.0
        while True:
            is_moving = self.bench.conversation.activity or self.agent_pane.is_moving
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(IDLE_FRAME if is_moving else None):
                    await self._news.wait()
            before, seen = seen, self.bench.conversation.transcript.revision
            if seen - before < FLOOD or self._has_changed or time.monotonic() - drawn > IDLE_FRAME:
                self._news.clear()
                self._draw()
                drawn = time.monotonic()
            await asyncio.sleep(FRAME)

    def _draw(self) -> None:
        self.agent_pane.report(self.appearance.keys)
        for pane in self.panes:
            pane.sync()
        self._tray.report(self.queued, self.bench.attached, self.bench.conversation)
        if not self._has_changed:
            return
        self._has_changed, bench = False, self.bench
        self.browser.reload()
        self.grid.set_title("tools", self.browser.title)
        subject, is_busy = self.browser.subject, bool(bench.conversation.activity)
        keys = self.appearance.keys
        selection, is_zoomed = self.selection, bool(self.grid.arrangement.zoomed)
        offered = hints(selection, subject.kind if subject else "", is_busy=is_busy, is_zoomed=is_zoomed)
        self._is_suggesting = self.prompt.suggestions.display
        if self._is_suggesting:
            offered = SUGGESTING
        elif self.browser.is_typing:
            offered = SEARCHING_TOOLS
        elif self.agent_pane.has_focus and not is_busy:
            offered = AMONG_CONVERSATIONS
        self.status.report(bench, keys, offered, in_pane=bool(selection.pane))
        invitation = self.agent_pane.invitation or INVITATION
        way_back = "" if is_busy or is_zoomed or self.find_bar.display else keys.fill("{cancel} returns here")
        self.prompt.placeholder = invitation if self.focused in (self.prompt, None) else way_back
        self.grid.name_keys({pane: keys.label(name) for name, pane in PANE_KEYS.items()})
        if (blocks := banner(bench, keys, self.project)) != self._banner:
            self._banner = blocks
            self.conversation.set_banner(blocks)

    def _count(self) -> None:
        self._count_soon = None
        self.update()

    def _ring(self) -> None:
        if self.bench.settings.bell:
            self.app.bell()

    # From the user

    def on_key(self, event: ui.Key) -> None:
        action = self.appearance.keys.action_for(event)
        if event.is_printable and self._offer_letter(event, action):
            return
        self._letters.release()
        if action:
            event.stop()
            event.prevent_default()
            self.perform(action)

    def _offer_letter(self, event: ui.Key, action: str | None) -> bool:
        """Hand a character to the guard against stray typing, unless it opens a search, where words are to follow."""
        in_pane, active = self.focused is not self.prompt, self.active_bindings.get(event.key)
        if action or not active:
            self._letters.offer(event, partial(self.perform, action) if action and in_pane else None)
            return True
        act, name = partial(self.call_later, self.app.run_action, active.binding.action, active.node), active.binding.id
        if name in ("view.up", "view.down"):
            self._letters.offer_move(event, act)
        elif name in (*PANE_KEYS, "pane.agent"):
            self._letters.offer(event, act)
        else:
            return False
        return True

    async def on_status_line_clicked(self, message: StatusLine.Clicked) -> None:
        if message.name in ACTIONS:
            self.perform(message.name)
        else:
            await self.app.run_action(f"press('{message.name}')")

    def on_paste(self, event: ui.Paste) -> None:
        self._type(event)

    def _type(self, event: ui.Key | ui.Paste) -> None:
        self.set_focus(self.prompt)
        self.prompt.take(event)

    def on_text_box_submitted(self, message: PromptBox.Submitted) -> None:
        self.app.clear_notifications()
        self.run_worker(self._controller.submit(message.text))

    def on_text_area_changed(self) -> None:
        self._typed = time.monotonic()
        self._save_soon = self._save_soon or self.set_timer(DRAFT_DELAY, self.save_draft)
        if self._tray.display or self._is_suggesting != self.prompt.suggestions.display:
            self.update()

    def on_descendant_focus(self) -> None:
        self.update()

    def on_step_selected(self, message: StepSelected) -> None:
        for pane in self.panes:
            pane.select_step(message.step)
        self.agent_pane.follows_agent &= message.step is None
        self.update()

    def on_step_opened(self, message: StepOpened) -> None:
        self.start(partial(self._controller.open_step, message.step, message.call))

    def on_row_list_highlighted(self) -> None:
        self.update()

    def on_row_list_chosen(self) -> None:
        self.perform("tools")

    def action_page(self, direction: int) -> None:
        self.conversation.action_page(direction)

    def action_go_to_agent(self) -> None:
        if self.bench.agent:
            self.set_focus(self.agent_pane)

    def action_go_to(self, pane: str) -> None:
        self.grid.go_to(pane)
        self.memory.save_panes()

"""Actions on what is on screen: panes, search, copying, and the two keys that mean "stop"."""

from functools import partial

from thinkchain_tui.core.request.blocks import text_of
from thinkchain_tui.errors import UserError
from thinkchain_tui.ui.panes.arrangement import PANES, WIDE
from thinkchain_tui.ui.panes.transcript_pane import TranscriptPane
from thinkchain_tui.ui.screens.main import DOUBLE_PRESS, MainScreen
from thinkchain_tui.ui.terminal.clipboard import copy
from thinkchain_tui.ui.toasts import toast
from thinkchain_tui.ui.widgets.selected_text import selected_text


async def _toggle(pane: str, screen: MainScreen, _: str) -> None:
    grid = screen.grid
    grid.toggle(pane)
    if grid.size.width < WIDE and pane != "conversation" and grid.panes[pane].display:  # the key picked a tab
        grid.go_to(pane)
    screen.memory.save_panes()


conversation, thinking, timeline, browser = (partial(_toggle, pane) for pane in PANES)


async def zoom(screen: MainScreen, pane: str) -> None:
    if pane and pane not in PANES:
        raise UserError(f"There is no pane called {pane}. The panes are {', '.join(PANES)}.")
    grid = screen.grid
    wanted = pane or grid.arrangement.zoomed or grid.focused_pane or "conversation"
    grid.zoom(None if wanted == grid.arrangement.zoomed else wanted)
    screen.memory.save_panes()


async def find(screen: MainScreen, query: str) -> None:
    if screen.grid.focused_pane == "tools":
        return screen.browser.action_search()
    if screen.find_bar.has_focus_within and not query:
        return screen.find_bar.action_find(backwards=True)
    pane = screen.focused if isinstance(screen.focused, TranscriptPane) else screen.conversation
    screen.grid.reveal(pane.id or "")
    return screen.find_bar.open(pane, query)


async def copy_text(screen: MainScreen, _: str) -> None:
    call, step, turns = screen.selection.call, screen.selection.step, screen.bench.conversation.transcript.turns
    text = selected_text(screen)
    if not text and call and call.result:
        text = call.result.full_text or text_of(call.result.content)
    elif not text and step and screen.grid.focused_pane == "thinking":
        text = "\n\n".join(thought.text for thought in step.thoughts)
    elif not text and screen.bench.awaits_agent and (agent := screen.bench.agent) and agent.route:
        text = agent.export_line
    elif not text:
        steps = [step] if step else [each for turn in turns for each in turn.steps]
        text = next(filter(None, (each.words for each in reversed(steps))), "")
    for pane in screen.panes:
        pane.clear_selection()
    toast(screen, await copy(screen.app, text))


async def cancel(screen: MainScreen, _: str) -> None:
    screen.app.clear_notifications()
    if screen.prompt.suggestions.display:
        screen.prompt.dismiss_suggestions()
    elif screen.find_bar.display:
        screen.set_focus(screen.prompt)
        screen.find_bar.close()
    elif screen.bench.conversation.activity:
        screen.bench.conversation.cancel()
    elif screen.grid.arrangement.zoomed:
        await zoom(screen, "")
    elif not screen.prompt.has_focus:
        screen.set_focus(screen.prompt)
    elif screen.pressed_twice("cancel") and screen.bench.conversation.transcript.turns:
        screen.perform("rewind")


async def interrupt(screen: MainScreen, _: str) -> None:
    if selected_text(screen):
        await copy_text(screen, "")
    elif screen.pressed_twice("interrupt"):
        screen.app.exit()
    elif screen.bench.conversation.activity:
        screen.bench.conversation.cancel()
    else:
        if screen.prompt.text:
            screen.memory.remember(screen.prompt.draft)
        else:
            screen.bench.attached.clear()
        screen.prompt.set_draft("")
        screen.status.flash(f"{screen.appearance.keys.label('interrupt')} again quits", DOUBLE_PRESS)

"""An app of bare panes, and a script that feeds them events as the loop would."""

import json
import time
from contextlib import asynccontextmanager
from pathlib import Path

from textual.app import App
from textual.geometry import Region

from thinkchain_tui.config.themes import load_themes
from thinkchain_tui.core import events
from thinkchain_tui.core.journal.records import Aside, Entry, Options, Prompt, Reply, Result, Usage
from thinkchain_tui.core.transcript.transcript import Transcript
from thinkchain_tui.ui.styles.theming import register_themes

THEMES = Path(__file__).parents[2] / "themes"
OPTIONS = Options("claude-test", 1000, thinking={"type": "adaptive"})
USAGE = Usage(input=240, output=180, cache_read=1000, thinking=105, cost=0.004)


class Stage(App):
    def __init__(self, *views):
        super().__init__()
        self.views, self.heard = views, []
        register_themes(self, load_themes([THEMES])[0].values())
        self.theme = "ink"

    def compose(self):
        yield from self.views

    def on_step_selected(self, message):
        self.heard.append(message)

    def on_step_opened(self, message):
        self.heard.append(message)


@asynccontextmanager
async def staged(*views, size=(60, 20)):
    async with Stage(*views).run_test(size=size) as pilot:
        yield pilot


def strips(view):
    return view.render_lines(Region(0, 0, *view.outer_size))


def lines(view):
    """What is on screen, without the cursor and the thumb."""
    return [strip.text[1:-1].rstrip() for strip in strips(view)]


def screen(view):
    return "\n".join(lines(view)).rstrip()


def thought(text):
    return {"type": "thinking", "thinking": text, "signature": "s"}


def words(text):
    return {"type": "text", "text": text}


def call(name, call_id="c1", **arguments):
    return {"type": "tool_use", "id": call_id, "name": name, "input": arguments}


class Script:
    """Each action takes a second on a clock of its own, and then the panes are synced."""

    def __init__(self, *panes, ago=60):
        self.transcript, self.panes, self.now, self.within = Transcript(), panes, time.time() - ago, None
        self.entries = []
        for pane in panes:
            pane.show(self.transcript)

    def later(self, seconds=1.0):
        self.now += seconds
        return self.now

    def emit(self, event):
        is_inner = self.within and not isinstance(event, events.Saved)
        self.transcript.apply(events.Within(self.within, event) if is_inner else event)
        for pane in self.panes:
            pane.sync()

    def save(self, record):
        record = Aside(self.within, True, record) if self.within else record
        self.entries.append(Entry(str(len(self.entries)), None, self.now, record))
        self.emit(events.Saved(self.entries[-1]))

    def prompt(self, text, **more):
        self.save(Prompt(text, **more))

    def begin(self, options=OPTIONS):
        self.options, self.started, self.spans = options, self.now, []
        self.emit(events.StepStarted(options, self.now, {"ponder": "idea"}))
        self.later()

    def open(self, block):
        empty = {key: "" if key in ("text", "thinking") else value for key, value in block.items()}
        self.emit(events.BlockStarted(len(self.spans), empty, self.now))
        self.spans.append((self.now, self.later()))

    def delta(self, text):
        self.emit(events.Delta(len(self.spans) - 1, text))

    def finish(self, *content, stop_reason=None):
        reason = stop_reason or ("tool_use" if content and content[-1]["type"] == "tool_use" else "end_turn")
        timing = (self.started, self.now, USAGE, tuple(self.spans))
        self.save(Reply(self.options, content, reason, *timing, thought_arguments={"ponder": "idea"}))

    def step(self, *content, options=OPTIONS, stop_reason=None):
        self.begin(options)
        for index, block in enumerate(content):
            self.open(block)
            self.delta(json.dumps(block["input"]) if "input" in block else block.get("text", block.get("thinking", "")))
            self.emit(events.BlockEnded(index, self.now))
        self.finish(*content, stop_reason=stop_reason)

    def result(self, name, text, call_id="c1", status="ok", started=None, **more):
        self.save(Result(call_id, name, status, (words(text),), started or self.now, self.later(), **more))

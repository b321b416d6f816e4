"""Random keys, clicks and resizes while replies stream, tools reload and dialogs open. Any fault fails the test."""

import asyncio
import os
import random
import time

import pytest
from textual import events

from tests.support.api import Reply, call, say, think
from tests.support.reading import notices, records
from tests.support.screen import on_screen
from tests.support.waiting import PATIENCE, until
from thinkchain_tui.claude.connection import Connection
from thinkchain_tui.commands.actions import ACTIONS
from thinkchain_tui.core.journal.records import Reply as SavedReply

SEEDS = range(int(os.environ.get("MONKEY_SEEDS", "2")))
KEYS = [
    *["tab", "shift+tab", "enter", "escape", "up", "down"] * 4,
    *["left", "right", "home", "end", "pageup", "pagedown", "space", "backspace", "slash", "f1", "f5"],
    *[f"ctrl+{letter}" for letter in "tlospfgrdjzyxvwuk"],
    *["delete", "shift+left", "shift+up", "f7"],
    *"zexrtpbynalco@vimg",
]
COMMANDS = [name for name in ACTIONS if name not in ("exit", "interrupt", "login", "switch")]
ARGUMENTS = ["", "", "", "1", "mine", "0", "-1", "[/x]", "²", "2 1", "tools", "--failed", "--continue"]
SIZES = [(160, 48), (80, 24), (20, 5), (119, 13), (120, 30), (40, 60), (4, 2)]
SCHEMA = {"type": "object", "properties": {"text": {"type": "string"}, "unit": {"enum": ["m", "ft"]}}}
ANSWER = "## Title\n\nSome *words* 界😀 [/x]\n\n```python\nx = 1\n```\n\n| a | b |\n|---|---|\n| 1 | 2 |\n" * 3
SUITE = """
task = [{id = "界[/x]", prompt = "a", calls = ["mine"]}, {id = "b", prompt = "b", calls = []}]
variant.terse.descriptions = {mine = "Mine."}
"""
LAB_KEYS = [*"jknmrgaicve", *["enter", "left", "right", "y"] * 2, "tab", "slash", "question_mark", "escape"]
CHARACTERS = {"space": " ", "slash": "/", "question_mark": "?"}


@pytest.mark.parametrize(
    ("seed", "in_lab"), [*((seed, False) for seed in SEEDS), *((seed, True) for seed in SEEDS[::2])]
)
async def test_nothing_that_a_user_does_can_crash_the_app(api, project, monkeypatch, seed, in_lab):
    """`in_lab` keeps to the screens of /eval and /improve, which random commands seldom reach."""
    chance = random.Random(seed)
    monkeypatch.setenv("VISUAL", "true")
    monkeypatch.setattr("thinkchain_tui.ui.screens.dialog.GUARD_SECONDS", 0.05)
    # Stray keys must not start a real server, tool or connection, or point the app at another endpoint.
    for name in ("tools", "mcp_config.json"):
        monkeypatch.setattr(type(project.paths), "layers", _without_built_in(type(project.paths).layers, name))
    monkeypatch.setattr(Connection, "of", lambda *_: Connection(given_url=api.url))
    project.tool("mine", "return kwargs.get('text', '')", input_schema=SCHEMA)
    project.write("evals/mine.toml", SUITE)

    def reply(request):
        ending = say(ANSWER) if request.messages[-1]["content"][0]["type"] != "text" else call("mine", text="a\nb")
        return Reply([think("Let me **think**. " * 5), ending], delay=0.004)

    api.otherwise = reply
    async with on_screen(project.workbench(yes=in_lab)) as screen:
        monkeypatch.setattr(screen.app, "exit", lambda *_: None)  # stray keys may pick /exit; a fault still ends it
        await screen.send("go")
        for step in range(60 if in_lab else 170):
            await (_act_in_lab if in_lab else _act)(screen, project, chance, step)
            await asyncio.sleep(chance.choice([0, 0, 0.02]))
            assert screen.app.is_running
        await screen.pilot.resize_terminal(160, 48)
        await _escape_until_calm(screen)
        # Stray keys may have chosen a model that does not exist, or think-first, whose tool is hidden here.
        api.refused = [reason for reason in api.refused if not reason.startswith("model: ")]
        project.paths.settings.write_text("")
        await screen.bench.shared.refresh()
        api.otherwise = [say("Still here.")]
        outcome = screen.bench.send("still there?")
        await until(outcome.done, lambda: screen.text)
        assert outcome.result() == "done", notices(screen.bench)
        assert records(screen.bench, SavedReply)[-1].content[-1] == say("Still here.")
        assert not any("fault in thinkchain-tui" in str(entry) for entry in screen.bench.conversation.tree.branch)


async def _escape_until_calm(screen):
    deadline = time.monotonic() + PATIENCE
    await screen.pilot.pause()
    while screen.app.screen is not screen.main or screen.bench.conversation.activity:
        assert time.monotonic() < deadline, f"Esc gives no way out of {screen.app.screen_stack}:\n{screen.text}"
        await screen.press("escape")


def _without_built_in(layers, hidden):
    def without(paths, name):
        return layers(paths, name) | ({"built-in": paths.state / "nothing" / name} if name == hidden else {})

    return without


def _press(app, key):
    app.post_message(events.Key(key, CHARACTERS.get(key, key if len(key) == 1 else None)))


async def _act_in_lab(screen, project, chance, step):
    if screen.app.screen is screen.main:
        screen.main.perform(chance.choice(["eval", "eval", "report", "reports", "improve", "task"]))
    elif chance.random() < 0.7:
        _press(screen.app, chance.choice(LAB_KEYS))
    else:
        await _act(screen, project, chance, step)
    await screen.pilot.pause()


async def _act(screen, project, chance, step):
    app, roll = screen.app, chance.random()
    if roll < 0.6:
        _press(app, chance.choice(KEYS))
    elif roll < 0.62:
        app.post_message(events.Paste(chance.choice(["界\r\n[/x]\x1b[2J", ANSWER, "long\n" * 50])))
    elif roll < 0.72:
        x, y = chance.randrange(app.size.width), chance.randrange(app.size.height)
        kinds = chance.choice([(events.MouseDown, events.MouseUp), (events.MouseDown,), (events.MouseScrollUp,)])
        for kind in (events.MouseMove, *kinds):
            app.post_message(kind(None, x, y, 0, 0, 1, False, False, False, x, y))
    elif roll < 0.77:
        await screen.pilot.resize_terminal(*chance.choice(SIZES))
    elif roll < 0.8:
        body = chance.choice([f"return '{step}'", "return (", "raise ValueError"])
        project.tool("mine", body, f"Version {step}.", **chance.choice([{}, {"input_schema": SCHEMA}]))
    elif app.screen is not screen.main:
        app.post_message(events.Key("escape", None))
    elif roll < 0.87:
        screen.main.set_focus(screen.main.prompt)
        screen.burst(" go on\r")
    else:
        screen.main.perform(chance.choice(COMMANDS), chance.choice(ARGUMENTS))

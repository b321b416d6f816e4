"""Random keys, clicks and resizes while replies stream, tools reload and dialogs open. Any fault fails the test."""

import asyncio
import json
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
    *"zexrtpbynalco@vimgjk4",
]
COMMANDS = [name for name in ACTIONS if name not in ("exit", "interrupt", "login", "switch")]
ARGUMENTS = ["", "", "", "1", "mine", "0", "-1", "[/x]", "²", "2 1", "tools", "--failed", "--continue"]
SIZES = [(160, 48), (80, 24), (20, 5), (119, 13), (120, 30), (40, 60), (4, 2)]
SCHEMA = {"type": "object", "properties": {"text": {"type": "string"}, "unit": {"enum": ["m", "ft"]}}}
ANSWER = "## Title\n\nSome *words* 界😀 [/x]\n\n```python\nx = 1\n```\n\n| a | b |\n|---|---|\n| 1 | 2 |\n" * 3
SUITE = """
task = [{id = "界[/x]", prompt = "a", calls = ["mine"], split = "test"}, {id = "b", prompt = "b", calls = []}]
variant.terse.descriptions = {mine = "Mine."}
"""
LIST_KEYS = [*"jk", "enter", "left", "right", "up", "down", "tab", "end", "slash", "question_mark"]
LAB_KEYS = [*LIST_KEYS, *"nmrgaicve"]
PLACES = [
    ("eval", "", "ReportScreen", LAB_KEYS),
    ("reports", "", "Picker", [*LAB_KEYS, *["enter"] * 10]),
    ("improve", "", "ImproveScreen", LAB_KEYS),
    ("help", "", "HelpDialog", [*LIST_KEYS, *"fo[", "pagedown", "backspace"]),
    ("tools", "mine", "Reader", [*LIST_KEYS, *["slash"] * 3, *"xy"]),
    ("browser", "", "ToolList", [*LIST_KEYS, *["left", "right"] * 2, "space", "z"]),
    ("settings", "", "SettingsDialog", [*LIST_KEYS, *["slash", "enter"] * 2, *"to"]),
]
"""A command, its argument, what it opens, and the keys to press there. Keys in the last two may spoil the others."""
STEPS_A_VISIT = 7
CHARACTERS = {"space": " ", "slash": "/", "question_mark": "?"}


@pytest.mark.parametrize(
    ("seed", "on_tour"), [*((seed, False) for seed in SEEDS), *((seed, True) for seed in SEEDS[::2])]
)
async def test_nothing_that_a_user_does_can_crash_the_app(api, project, monkeypatch, seed, on_tour):
    """`on_tour` visits each of the PLACES, where random commands seldom lead."""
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
        if on_tour and not request.body.get("tools"):
            return [say(json.dumps({"description": "A rewrite 界 [/x].", "needs": ["one [/x]"]}))]
        ending = say(ANSWER) if request.messages[-1]["content"][0]["type"] != "text" else call("mine", text="a\nb")
        return Reply([think("Let me **think**. " * 5), ending], delay=0.004)

    api.otherwise = reply
    async with on_screen(project.workbench(yes=on_tour)) as screen:
        monkeypatch.setattr(screen.app, "exit", lambda *_: None)  # stray keys may pick /exit; a fault still ends it
        await screen.send("go")
        for place in PLACES if on_tour else ():
            await _visit(screen, project, chance, *place)
        for step in range(0 if on_tour else 150):
            await _act(screen, project, chance, step)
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


async def _visit(screen, project, chance, command, argument, opens, keys):
    app = screen.app

    def has_arrived():
        return opens in (type(app.screen).__name__, type(app.focused).__name__)

    await screen.pilot.resize_terminal(*chance.choice(SIZES[:2]))
    await _escape_until_calm(screen)
    project.tool("mine", "return kwargs.get('text', '')", input_schema=SCHEMA)
    if command == "browser":
        _press(app, "alt+4")
    else:
        screen.main.perform(command, argument)
    await until(has_arrived, lambda: screen.text)
    if chance.random() < 0.5:
        await screen.idle()
    for step in range(STEPS_A_VISIT):
        if app.screen is screen.main and command != "browser":
            break
        if app.screen is screen.main or chance.random() < 0.8:
            _press(app, chance.choice(keys))
        else:
            await _act(screen, project, chance, step)
        await screen.pilot.pause()
        assert app.is_running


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

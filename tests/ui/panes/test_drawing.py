import random
import re
from dataclasses import replace
from types import SimpleNamespace

import pytest
from markdown_it import MarkdownIt

from tests.support.images import file_block, picture
from tests.support.waiting import until
from tests.ui.stage import OPTIONS, Script, call, lines, screen, staged, strips, thought, words
from thinkchain_tui import toolkit
from thinkchain_tui.core import events
from thinkchain_tui.core.journal.records import Analysis, Compaction, Notice, Result
from thinkchain_tui.core.transcript.transcript import Transcript
from thinkchain_tui.ui.panes.conversation import ConversationPane
from thinkchain_tui.ui.panes.thinking import ThinkingPane
from thinkchain_tui.ui.panes.timeline import TimelinePane
from thinkchain_tui.ui.panes.transcript_pane import StepOpened

PARAGRAPHS = "".join(f"paragraph {number}\n\n" for number in range(40))


@pytest.fixture
def parsed(monkeypatch):
    texts, parse = [], MarkdownIt.parse
    monkeypatch.setattr(MarkdownIt, "parse", lambda self, text: texts.append(text) or parse(self, text))
    return texts


def a_full_turn(script):
    script.prompt("Weather [/x]?", attachments=({"name": "notes.md"},))
    script.within = "first"
    script.prompt("Analyse")
    script.step(words("A plan."))
    script.within = None
    script.save(Analysis("first", "A plan."))
    script.step(thought("Look it up."), call("weather", city="Oslo"))
    held = (script.now, script.later(3))
    script.result("weather", "cold\n" * 20 + "the end", intervention="edited", waits=(held,))
    script.step({"type": "redacted_thinking"}, call("ponder", idea="Wear wool."), call("agent", "c2"))
    script.result("ponder", "Noted.")
    started, script.within = script.now, "c2"
    script.prompt("Advise")
    script.step(thought("Hats."), words("Take a hat."))
    script.within = None
    script.result("agent", "No luck", "c2", "error", started)
    script.step(thought(""), words("It is **cold**."))


async def test_the_view_follows_the_end_but_stays_put_when_scrolled_up_even_as_the_reply_is_saved(parsed):
    pane = ConversationPane()
    async with staged(pane, size=(40, 8)) as pilot:
        script = Script(pane)
        script.prompt("Go")
        script.begin()
        script.open(words(""))
        script.delta(PARAGRAPHS)
        assert lines(pane)[-1] == "paragraph 39"
        await pilot.press("pageup", "pageup")
        before = lines(pane)
        script.delta("more")
        script.save(Notice("info", "This goes above the live step."))
        parsed.clear()
        script.finish(words(PARAGRAPHS + "more"))
        assert lines(pane) == before and "paragraph 3" not in "".join(parsed).replace("paragraph 39", "")
        await pilot.press("end")
        script.prompt("Again")
        assert lines(pane)[-1] == "❯ Again"


async def test_a_long_conversation_parses_only_what_is_on_screen(parsed):
    script = Script()
    for number in range(1000):
        script.prompt("Go")
        script.step(words(f"answer {number}"))
    pane = ConversationPane()
    pane.show(script.transcript)
    async with staged(pane):
        await until(lambda: lines(pane)[-1] == "answer 999")
        assert len(parsed) < 30
        assert pane.find("answer 123") and "answer 123" in lines(pane) and len(parsed) < 60
        assert not pane.find("?") and len(parsed) < 60


async def test_a_card_fills_in_shows_progress_and_expands_to_the_whole_result():
    pane = ConversationPane()
    async with staged(pane) as pilot:
        script = Script(pane)
        script.prompt("Go")
        script.begin()
        assert "waiting for the model" in screen(pane)
        script.open(call("weather"))
        script.delta('{"city": "Os')
        assert lines(pane)[2][2:] == "weather  Os"
        script.finish(call("weather", city="Oslo"))
        script.emit(events.CallUpdated("c1", "running", script.now, "asking around", 0.5))
        assert "50%  asking around" in screen(pane)
        script.result("weather", "cut", full_text="cold\n" * 8 + "the end")
        assert lines(pane)[2].split() == ["✓", "weather", "Oslo", "~1", "token", "1.0s"]
        assert "6 more lines" in screen(pane)
        await pilot.click(pane, (5, 2))
        assert "city  Oslo" in screen(pane) and "the end" in screen(pane)
        assert pane.selected_call.name == "weather" and strips(pane)[2].text.startswith("▌")
        await pilot.press("enter")
        assert "the end" not in screen(pane)
        assert pane.find("the end") and "the end" in screen(pane)


async def test_a_card_and_its_lane_give_the_tokens_that_the_model_was_sent():
    panes = ConversationPane(), TimelinePane()
    async with staged(*panes, size=(80, 20)):
        script = Script(*panes)
        script.prompt("Go")
        script.step(call("plot"), options=replace(OPTIONS, model="claude-sonnet-5-6"))
        content = (words("x" * 500), file_block(picture(size=(280, 280))))
        script.save(Result("c1", "plot", "ok", content, script.now, script.later(), full_text="x" * 9000))
        assert all("~300 tokens" in screen(pane) for pane in panes)


async def test_a_retry_is_visible_and_voids_what_had_streamed(monkeypatch):
    pane = ConversationPane()
    async with staged(pane):
        script = Script(pane)
        script.prompt("Go")
        script.begin()
        script.open(words(""))
        script.delta("lost")
        monkeypatch.setattr("thinkchain_tui.ui.panes.messages.time", SimpleNamespace(time=lambda: 100.0))
        script.emit(events.Retrying("overloaded", 2, 6, 4))
        assert "retrying in 4s (2/6): overloaded" in screen(pane) and "lost" not in screen(pane)


async def test_the_banner_stays_on_top_and_a_note_where_it_was_added():
    pane = ConversationPane()
    async with staged(pane) as pilot:
        assert "will appear here" in " ".join(screen(pane).split())
        script = Script(pane)
        pane.set_banner([toolkit.text("Welcome")])
        script.prompt("One")
        script.begin()
        pane.add_note([toolkit.text("Status")])
        script.emit(events.WorkEnded("failed"))
        script.prompt("Two")
        script.save(Compaction("The gist."))
        await pilot.press("up", "enter")
        assert [line.split("  ")[0] for line in lines(pane) if line] == [
            *["Welcome", "❯ One", "Status", "❯ Two", "▾ Compacted", "│ The gist."]
        ]
        pane.show(script.transcript, len(script.transcript.items))
        assert screen(pane) == "Welcome"


async def test_thoughts_are_in_the_thinking_pane_alone_and_missing_ones_are_explained():
    conversation, thinking = ConversationPane(), ThinkingPane()
    async with staged(conversation, thinking, size=(60, 80)):
        script = Script(conversation, thinking)
        a_full_turn(script)
        script.step(words("a"))
        script.step(words("b"), options=replace(OPTIONS, thinking=None))
        for text in ("Look it up.", "Wear wool.", "Hats.", "A plan."):
            assert text in screen(thinking) and text not in screen(conversation)
        for text in ("2 · after weather · 1.0s · 105 tokens", "Redacted", "no text", "chose not", "Thinking is off"):
            assert text in screen(thinking)
        for text in ("Weather [/x]?", "notes.md", "Thought first", "✎ edited", "No luck"):
            assert text in screen(conversation)


async def test_a_thought_argument_streams():
    pane = ThinkingPane()
    async with staged(pane):
        script = Script(pane)
        script.prompt("Go")
        script.begin()
        script.open(call("ponder"))
        for piece in ('{"idea": "Wear', " wool\\", "nand a h"):
            script.delta(piece)
        assert screen(pane).endswith("◆ ponder · tool\n│ Wear wool\n│ and a h")


async def test_the_timeline_lays_phases_on_one_axis_and_opens_a_call():
    timeline, conversation = TimelinePane(), ConversationPane()
    async with staged(timeline, conversation, size=(110, 40)) as pilot:
        script = Script(timeline, conversation)
        a_full_turn(script)
        total, first, step, weather, _, _, agent, nested, _ = screen(timeline).split("\n")
        assert total.split()[-8:] == ["21.0s", "↑6.2k", "↓900", "81%", "cached", "525", "think", "$0.020"]
        assert first.rindex("█") < step.index("·") < step.index("▒") < step.index("█") < weather.index("╌")
        assert weather.index("╌") < weather.index("━") < agent.index("━") <= nested.index("·")
        assert "✎" in weather and "✗ agent" in agent and "↳" in nested
        await pilot.double_click(timeline, (8, 3))
        first_step = script.transcript.turns[0].steps[0]
        assert pilot.app.heard[0].step is first_step
        assert [each for each in pilot.app.heard if isinstance(each, StepOpened)] == [
            StepOpened(first_step, first_step.calls[0])
        ]
        pilot.app.heard.clear()
        conversation.select_step(first_step)
        await pilot.pause()
        assert conversation.selected_step is first_step and not pilot.app.heard
        assert any(strip.text.startswith("▏✓ weather") for strip in strips(conversation))


@pytest.mark.parametrize("width", [78, 94, 158])
async def test_the_timeline_cuts_no_label_while_there_is_room_however_early_its_bar_begins(width):
    pane, name = TimelinePane(), "shop__find_orders_by_date"
    async with staged(pane, size=(width, 20)):
        script = Script(pane, ago=2000)
        for pause in (0, 1000):
            script.prompt("Go")
            script.step(call(name))
            script.result(name, "None")
            script.begin()
            script.later(pause)
            script.finish(words("Done"))
        rows = [line for line in lines(pane) if "✓" in line]
        assert [name in row for row in rows] == [False, True, False] * 2
        starts = [re.search("[·█━]", row).start() for row in rows]
        assert starts[0] == starts[3] == starts[4] == len(f"   ✓ {name} ") < starts[1]


async def test_a_call_closed_days_after_a_crash_does_not_stretch_the_turn():
    pane = TimelinePane()
    async with staged(pane):
        script = Script(pane)
        script.prompt("Go")
        script.step(call("weather"))
        script.later(200_000)
        script.result("weather", "Unknown", status="interrupted", started=script.now + 1)
        script.step(words("Done"))
        assert "4.0s" in next(line for line in lines(pane) if line.startswith("Turn 1"))


@pytest.mark.parametrize("kind", [ConversationPane, ThinkingPane, TimelinePane])
async def test_a_pane_looks_the_same_whether_it_watched_was_hidden_or_loaded(kind):
    watched, hidden, loaded = kind(), kind(), kind()
    hidden.display = False
    async with staged(watched, hidden, loaded, size=(70, 120)) as pilot:
        script = Script(watched, hidden)
        a_full_turn(script)
        script.begin()
        script.emit(events.WorkEnded("failed"))
        a_full_turn(script)
        loaded.show(Transcript(script.entries))
        hidden.display = True
        await pilot.pause()
        assert screen(watched) == screen(hidden) == screen(loaded) != ""


async def test_random_keys_and_sizes_never_break_a_row():
    chance, panes = random.Random(1), (ConversationPane(), ThinkingPane(), TimelinePane())
    actions = ["move(1)", "move(-1)", "page_up", "page_down", "scroll_home", "scroll_end", "activate"]
    async with staged(*panes) as pilot:
        script = Script(*panes)
        for size in [(1, 3), (3, 3), (20, 5), (9, 30), (40, 24), (100, 24)]:
            a_full_turn(script)
            await pilot.resize_terminal(*size)
            await until(lambda size=size: all(pane.outer_size.width == size[0] for pane in panes))
            for pane in chance.choices(panes, k=60):
                await pane.run_action(chance.choice(actions))
                pane.viewport.go_to_fraction(chance.random()) if chance.random() < 0.2 else pane.sync()
                for strip in strips(pane):
                    assert sum(segment.cell_length for segment in strip) == size[0]

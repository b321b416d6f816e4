"""/improve in the demo, whose script is both the chooser and the writer."""

import json
import threading

from tests.support.api import say
from tests.support.screen import on_screen
from thinkchain_tui.workbench.demo.story import VAGUE


async def test_the_demos_vague_tool_is_rewritten_proved_applied_and_undone(unopened_demo):
    tool = unopened_demo.paths.project / "tools" / "lookup.py"
    before = tool.read_text()
    async with on_screen(unopened_demo, size=(80, 24)) as screen:
        await screen.send("/draft")
        await screen.see("cannot write tasks")
        await screen.send("/tools lookup")
        await screen.dialog("i improve")
        await screen.press("i")
        await screen.dialog("Try about 2 rewrites")
        await screen.press("y")
        await screen.see("Improve lookup", "Candidates")
        await screen.app.screen._work
        await screen.dialog("Better. On 14 held-out tasks", "kept", "✓ won", VAGUE, "not from Claude", "a apply")
        assert tool.read_text() == before

        await screen.press("a")
        await screen.dialog("Write the new texts into tools/lookup.py?")
        await screen.press("y")
        await screen.see("Wrote tools/lookup.py")
        assert "Track" in screen.bench.toolset.by_name["lookup"].spec.description
        await screen.send("/undo")
        await screen.see("lookup.py")
        assert tool.read_text() == before


async def test_a_stopped_search_goes_on_and_counts_toward_the_conversation(project, api):
    project.tool("mine", "return ''", "Vague.")
    tasks = (f'{{id = "{name}", prompt = "{name}", calls = ["mine"], stop = "first_call"}}' for name in "ab")
    project.write("evals/small.toml", f"task = [{', '.join(tasks)}]")
    held = threading.Event()
    api.otherwise = lambda request: [say("No idea.")] if request.body.get("tools") else [held, say("No idea.")]
    async with on_screen(project.workbench()) as screen:
        await screen.send("/improve")
        await screen.dialog("Being written.", "Vague.", "Esc stop")
        await screen.press("escape")
        await screen.dialog("■ Stopped.", "g go on")
        assert screen.bench.conversation.tree.spent.cost > 0
        held.set()
        await screen.press("g")
        await screen.dialog("the writer's reply held no rewrite", "No rewrite gained")
        assert "apply" not in screen.text
        assert sum(bool(request.body.get("tools")) for request in api.requests) == 1


async def test_a_part_is_chosen_and_the_writer_s_findings_are_shown(project, api):
    project.tool("mine", "return ''", "Vague.")
    tasks = (f'{{id = "{name}", prompt = "{name}", calls = ["mine"], stop = "first_call"}}' for name in "ab")
    project.write("evals/small.toml", f'system_prompt = "Be brief."\ntask = [{", ".join(tasks)}]')
    finding = {"problem": "[bold]It expects too much.", "file": "evals/small.toml", "line": 0, "kind": "wrong task"}
    reply = json.dumps({"diagnosis": "It is not the prompt.", "findings": [finding], "words_can_fix": False})
    api.otherwise = lambda request: [say("No idea." if request.tools else reply)]
    async with on_screen(project.workbench()) as screen:
        await screen.send("/improve --part everything")
        await screen.see("--part takes descriptions, examples, system-prompt")
        await screen.send("/improve --part system-prompt")
        await screen.dialog("the system prompt", "Be brief.", "It is not the prompt.", "No rewrite gained")
        assert "evals/small.toml: wrong task: [bold]It expects too much." in screen.text

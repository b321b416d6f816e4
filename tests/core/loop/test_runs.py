import asyncio
import threading
from dataclasses import replace

from tests.support.api import call, say
from tests.support.isolation import isolated
from thinkchain_tui.core.conversation import Conversation
from thinkchain_tui.core.journal.records import Prompt, ToolSpec
from thinkchain_tui.core.request.blocks import text_of
from thinkchain_tui.toolbox.toolset import Overlay
from thinkchain_tui.toolbox.workspace import Workspace
from thinkchain_tui.workbench.run import Run

ADDS = "n = int(Path('count').read_text()); time.sleep(0.01); Path('count').write_text(str(n + 1)); return n"
COUNTS = """
self.count = getattr(self, "count", 0) + 1
Path("mark").write_text(kwargs["text"])
return f"{Path('mark').read_text()} {self.count}"
"""


async def test_two_runs_with_their_own_models_descriptions_and_folders_proceed_at_once(project, api, tmp_path):
    project.tool("mine", COUNTS, "As saved.")
    bench, together = await project.open(), threading.Barrier(2, timeout=30)
    before = bench.settings

    def answer(request):
        together.wait()
        if request.results:
            return [say(f"{request.body['model']}: {text_of(request.results[0]['content'])}")]
        return [call("mine", text=request.tools["mine"]["description"])]

    async def attempt(name, model):
        conversation = Conversation(bench.shared.catalogue.open(None)[0], lambda event: None)
        conversation.save(Prompt("Go."))
        overlay = Overlay({"mine": replace(bench.toolset.by_name["mine"].spec, description=f"For {name}.")})
        async with isolated(replace(Run.of(bench.shared, conversation), overlay=overlay)) as run:
            reply = await run.with_settings(replace(before, model=model)).answer()
            mark = (run.workspace.folder / "mark").read_text()
        await conversation.close()
        return text_of(reply.content), mark, run.budget.spent.output

    api.otherwise = answer
    assert await asyncio.gather(attempt("left", "claude-opus-5-6"), attempt("right", "claude-haiku-5-5")) == [
        ("claude-opus-5-6: For left. 1", "For left.", 200),
        ("claude-haiku-5-5: For right. 1", "For right.", 200),
    ]
    assert bench.settings == before and bench.toolset.by_name["mine"].spec.description == "As saved."
    assert not (project.dir / "mark").exists() and not bench.conversation.tree.entries


async def test_writers_never_overlap_whoever_calls_them(project):
    project.write("count", "0")
    project.tool("add", ADDS)
    bench = await project.open()
    results = await asyncio.gather(*(bench.call("add", {}) for _ in range(20)))
    assert [text_of(result.content) for result in results] == [str(number) for number in range(20)]


async def test_a_tool_that_was_just_saved_as_a_writer_runs_alone_and_keeps_its_place(project):
    project.write("count", "0")
    project.tool("add", "return 'read'", read_only=True)
    project.tool("look", "return Path('count').read_text()", read_only=True)
    bench = await project.open()
    project.tool("add", ADDS)
    results = await asyncio.gather(*(bench.call(name, {}) for name in ("add", "add", "look", "add")))
    assert [text_of(result.content) for result in results] == ["0", "1", "2", "2"]


async def test_a_call_that_turns_out_to_write_waits_for_the_readers_that_started_after_it(tmp_path):
    workspace = Workspace(tmp_path)
    async with workspace.turn(read_only=True) as declare:
        async with workspace.turn(read_only=True):
            writing = asyncio.create_task(declare(False))
            await asyncio.sleep(0)
            assert not writing.done()
        await writing


async def test_an_overlay_can_add_a_whole_entry_that_has_no_code(project, api):
    bench = await project.open()
    entry = {"name": "bare", "description": "Bare.", "input_schema": {"type": "object"}, "input_examples": [{}]}
    bench.conversation.save(Prompt("Go."))
    api.script([call("bare")], [say("Done.")])
    await replace(bench.run(), overlay=Overlay({"bare": ToolSpec.from_entry(entry)}, only=["bare"])).answer()
    assert api.requests[0].body["tools"] == [entry | {"eager_input_streaming": True}]
    assert api.requests[1].results[0]["is_error"] and "no code" in str(api.requests[1].results)

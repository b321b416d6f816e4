"""The layout, as text. After a change that was meant: pytest tests/ui/test_snapshots.py --snapshot-update"""

import pytest
from syrupy.extensions.single_file import SingleFileSnapshotExtension, WriteMode

from tests.support.api import call
from tests.support.screen import on_screen
from thinkchain_tui.core.journal.records import Options, Prompt, Reply, Result, Usage
from thinkchain_tui.core.request.blocks import text_block
from thinkchain_tui.toolkit import fields

OPTIONS = Options("claude-sonnet-5-6", 32000, {"type": "adaptive"}, "high")
ANSWER = "Mild, so eat **outside**.\n\n| Place | Patio |\n|---|---|\n| Quay | yes |\n\n```python\nbook('Quay')\n```"


class Text(SingleFileSnapshotExtension):
    file_extension = "txt"
    _write_mode = WriteMode.TEXT


def thought(text):
    return {"type": "thinking", "thinking": text, "signature": "signed"}


def with_a_turn(bench):
    use = {"type": "tool_use", "id": "call", "name": "weathertool", "input": {"location": "Lisbon"}}
    card, usage = fields({"Now": "17°C, partly cloudy"}, "Lisbon"), Usage(200, 90, 800, 0, 40, 0.002)
    first, second = (thought("The weather decides."), use), (thought("Mild and dry."), text_block(ANSWER))
    for record in (
        Prompt("Where should I eat in Lisbon?"),
        Reply(OPTIONS, first, "tool_use", 100, 102, usage, ((100.5, 101.5), (101.5, 102))),
        Result("call", "weathertool", "ok", (text_block("17"),), 102, 102.5, (card,)),
        Reply(OPTIONS, second, "end_turn", 102.5, 106, usage, ((103, 104), (104, 106))),
    ):
        bench.conversation.save(record)
    return bench


@pytest.mark.parametrize("size", [(160, 48), (80, 24)], ids=["wide", "narrow"])
async def test_a_finished_turn(project, snapshot, size):
    async with on_screen(with_a_turn(project.workbench(yes=False)), size) as screen:
        await screen.see("Tools 11", "book('Quay')")
        await screen.pilot.pause()
        assert screen.text == snapshot(extension_class=Text)


async def test_the_approval_of_an_edit(api, project, snapshot):
    project.write("notes.txt", "one\ntwo\nthree\n")
    api.script([call("diffeditortool", path="notes.txt", old_text="two", new_text="2")])
    async with on_screen(project.workbench(yes=False), (80, 24)) as screen:
        await screen.send("go")
        await screen.dialog("+2")
        frame = screen.app.screen.frame.region
        assert "\n".join(screen.text.splitlines()[frame.y : frame.bottom]) == snapshot(extension_class=Text)

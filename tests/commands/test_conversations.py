import json

import pytest

from tests.support.api import call, say, think
from tests.support.reading import leaves
from tests.support.waiting import until
from thinkchain_tui.commands.handlers.rewind import rewind
from thinkchain_tui.core.journal.branches import outline
from thinkchain_tui.core.journal.records import Options, Prompt, Reply, Usage
from thinkchain_tui.core.journal.tree import Tree
from thinkchain_tui.errors import UserError
from thinkchain_tui.store.checkpoints import LIMITS
from thinkchain_tui.workbench.attachments import text_attachment


def reply(usage=Usage(1, 1), content=(say("Yes."),), model="m"):  # noqa: B008
    return Reply(Options(model, 1), content, "end_turn", 0, 1, usage)


def prompts(bench):
    return [turn.prompt.text for turn in bench.conversation.transcript.turns]


async def test_a_rewound_prompt_goes_on_a_new_branch_and_the_old_one_can_be_reached(project, api, bench, typed):
    notes = project.write("notes.txt", "OLD")
    api.script([say("A")], [say("B")], [say("C")])
    await bench.send("one")
    await bench.send("two @notes.txt.", [text_attachment("piped", "KEPT")])
    notes.write_text("NEW")
    text = (await rewind(bench, 2)).text
    assert [each["name"] for each in bench.attached] == ["piped"]
    await bench.send(f"{text} again")
    sent = json.dumps(api.requests[-1].messages)
    assert "KEPT" in sent and "NEW" in sent and "OLD" not in sent
    assert "branch 1, turn 2" in await typed("/branches")
    await typed("/branches 1")
    await typed("/rename [b]Mine")
    saved = bench.conversation.journal.id
    await typed("/new")
    assert prompts(bench) == [] and "[b]Mine" in await typed("/resume")
    await typed(f"/resume {saved[-6:]}")
    assert prompts(bench) == ["one", "two @notes.txt."] and "1 (current)" in await typed("/branches")
    with pytest.raises(UserError, match="from 1 to 2"):
        await rewind(bench, 0)


def test_the_outline_says_where_each_branch_forked():
    tree = Tree()
    _, first, second, step, _ = map(tree.add, (Prompt("one"), reply(), Prompt("two"), reply(), reply()))
    tree.move_to(first.id)
    other = tree.add(Prompt("other"))
    tree.add(reply())
    tree.move_to(None)
    tree.add(Prompt("afresh"))
    tree.move_to(step.id)
    tree.add(reply(model="retried"))
    tree.move_to(other.id)
    tree.add(reply())
    branches = outline(tree)
    assert [(each.number, each.depth, each.origin, each.label, each.current) for each in branches] == [
        (1, 0, "turn 1", "one", False),
        (2, 1, "turn 2", "other", False),
        (5, 2, "turn 2, step 1", "other", True),
        (3, 1, "turn 1", "afresh", False),
        (4, 1, "turn 2, step 2", second.record.text, False),
    ]
    assert {each.leaf for each in branches} == {leaf.id for leaf in leaves(tree)} and branches[-1].model == "retried"


def test_an_outline_may_be_deeper_than_the_call_stack():
    tree = Tree()
    for _ in range(1500):
        tree.add(Prompt("left behind"))
        tree.branch.pop()
        tree.add(Prompt("taken"))
    assert outline(tree)[-1].depth == 1500


async def test_cost_adds_up_and_never_calls_the_unknown_zero(bench, typed):
    counted = Usage(input=100, output=50, cache_read=300, thinking=20, cost=0.01)
    unpriced = reply(Usage(10, 5, cost=None), (think("Hm."), say("Yes.")))
    for record in (Prompt("one"), reply(counted), reply(counted), Prompt("two"), unpriced):
        bench.conversation.save(record)
    rows = [" ".join(line.split()) for line in (await typed("/cost")).splitlines()]
    assert rows[3:7] == [
        "1 2 100 300 0 75% 50 20 $0.010",
        "1 all 200 600 0 75% 100 40 $0.020",
        "2 1 10 0 0 0% 5 unknown unknown",
        "total 210 600 0 74% 105 ≥40 $0.020 + unknown",
    ]
    await rewind(bench, 2)
    assert "this branch" in await typed("/cost")


async def test_a_paused_turn_is_continued_undone_and_compacted(project, api, bench, typed):
    api.script([call("filecreatortool", files={"path": "made.txt", "content": "x"})], [say("Made.")], [say("SUMMARY")])
    await typed("/config max_steps 1")
    assert await bench.send("make it") == "failed"
    await typed("/continue")
    await until(lambda: not bench.conversation.activity)
    assert await typed("/undo") == LIMITS and not (project.dir / "made.txt").exists()
    await typed("/compact the names")
    await until(lambda: not bench.conversation.activity)
    assert (
        "the names" in json.dumps(api.requests[-1].body)
        and bench.conversation.transcript.items[-1].summary == "SUMMARY"
    )


async def test_export_never_overwrites(project, bench, typed):
    bench.conversation.save(Prompt("QUESTION"))
    assert await typed("/export") != await typed("/export md")
    assert len(list(project.dir.glob("conversation-*.md"))) == 2
    await typed("/export my page.HTML")
    assert (project.dir / "my page.HTML").read_text().startswith("<!doctype")
    mine = project.write("mine.json", "MINE")
    for line, cause in {"mine.json": "exists", "x.pdf": "Cannot tell", "no/x.md": "Cannot write"}.items():
        with pytest.raises(UserError, match=cause):
            await typed(f"/export {line}")
    assert mine.read_text() == "MINE"

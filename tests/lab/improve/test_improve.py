import asyncio
import json
import random
import threading

import pytest

from tests.support.api import call, say
from tests.support.rules import Refusal
from tests.support.shop import SHOP, Shop, prompt_of
from tests.support.waiting import until
from thinkchain_tui.core.display.plain_text import plain_text
from thinkchain_tui.core.journal.records import Prompt, ToolSpec
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.agents.first_choice import choice_task
from thinkchain_tui.lab.evals.split import split
from thinkchain_tui.lab.improve.changes import as_variant
from thinkchain_tui.lab.improve.improvement import Improvement, Wishes
from thinkchain_tui.lab.improve.outcome import outcome_blocks, outcome_json
from thinkchain_tui.lab.improve.proof import Proof
from thinkchain_tui.lab.improve.screening import objection
from thinkchain_tui.lab.improve.search import Search
from thinkchain_tui.lab.report.results import RunResult, Selection
from thinkchain_tui.lab.run.dialogue import Dialogue
from thinkchain_tui.lab.run.variants import Variant
from thinkchain_tui.workbench.budget import Cap

WRITER = "claude-opus-5-6"


def tasks(count=7):
    return {
        f"{word} {half}-{number}": {"calls": [tool], "stop": "first_call", "split": half}
        for word, tool in {"parcel": "get_order", "money": "refund"}.items()
        for half in ("train", "test")
        for number in range(count)
    }


def rewrite(text, **parameters):
    listed = [{"name": name, "description": each} for name, each in parameters.items()]
    return [say(json.dumps({"description": text, "parameters": listed}))]


def script(api, *rewrites):
    """The model takes the first tool whose description holds the prompt's first word."""
    replies = iter(rewrites)

    def answer(request):
        if not request.tools:
            return next(replies)
        word = prompt_of(request).split()[0]
        return [call(name) for name, tool in request.tools.items() if word in tool["description"]][:1] or [say("?")]

    api.otherwise = answer


async def planned(shop, **wishes):
    shop.bench = shop.bench or await shop.project.open()
    improvement = await Improvement.planned(shop.bench, shop.path, Wishes(writer_model=WRITER, **wishes))
    await improvement.agree()
    return improvement


async def improve(shop, **wishes):
    await (improvement := await planned(shop, **wishes)).run()
    return improvement


async def test_a_real_gain_is_proved_on_tasks_that_the_writer_never_saw(shop, api):
    shop.write(tasks())
    script(api, [say("As an AI, {I")], rewrite("Tracks a parcel.", id="Its number.", invented="x"))
    found = await improve(shop)
    outcome = outcome_json(found, applied=False)
    assert [outcome[key] for key in ("verdict", "before", "after")] == ["better", 0.5, 1]
    assert found.changes[0].texts == {
        "get_order": ("Gets a record.", "Tracks a parcel."),
        "get_order.id": ("", "Its number."),
    }
    assert [each.status for each in found.search.candidates] == ["rejected", "kept", "rejected"]
    told = str([request.body for request in api.requests if not request.tools])
    assert "parcel train-" in told and "Gives money back." in told and "test-" not in told
    assert sum("test-" in prompt_of(request) for request in api.requests) == 2 * len(outcome["held_out"]) == 28
    assert (shop.project.dir / "shop.py").read_text() == SHOP

    script(api, rewrite("Finds a parcel."))
    assert "have given 1 verdict before" in plain_text(outcome_blocks(await improve(shop)))


@pytest.mark.parametrize("broken", ["", "\n" * 5 + "class Half(\n"])
async def test_the_writer_sees_the_code_that_runs_though_its_file_has_since_broken(project, api, broken):
    shop = Shop(project)
    shop.write({f"parcel {number}": {"calls": ["track"], "stop": "first_call"} for number in range(14)})
    path = project.tool("track", "return 'in the van'")
    script(api, *[rewrite("Tracks a parcel.")] * 3)
    improvement = await planned(shop)
    path.write_text(broken)

    await improvement.run()

    assert "return 'in the van'" in prompt_of(next(request for request in api.requests if not request.tools))
    assert outcome_json(improvement, applied=False)["verdict"] == "better"


async def test_a_rewrite_keeps_as_many_of_its_needs_as_the_allowance_holds(shop, api):
    shop.write(tasks())
    needs = ["a late parcel", "a lost box", "the whole history of a delivery, from the warehouse to the door"]
    script(api, [say(json.dumps({"needs": needs, "description": "Gets a record."}))])
    (change,) = (await improve(shop, allowance=20)).changes
    assert change.after.description == "Gets a record. Use it for: a late parcel, a lost box."


async def test_a_rewrite_that_steals_its_rival_s_tasks_is_rejected_and_the_seal_stays_shut(shop, api):
    shop.write(tasks())
    script(api, rewrite("For a parcel or money."), rewrite("Fetches one record."))
    found = await improve(shop)
    greedy, *_, useless = found.search.candidates
    assert (len(greedy.won), len(greedy.lost), greedy.reason) == (7, 7, "it loses as much elsewhere as it wins")
    assert useless.reason == "it gains nothing on the tool's own tasks"
    assert not found.changes and found.verdict == "inconclusive"
    assert not any("test-" in prompt_of(request) for request in api.requests)


async def test_too_few_held_out_tasks_prove_nothing_and_it_says_how_many_would(shop, api):
    shop.write(tasks(2))
    script(api, rewrite("Tracks a parcel."))
    said = plain_text(outcome_blocks(await improve(shop)))
    assert "4 held-out tasks can prove nothing" in said and "Not proved." in said and "about 16 held-out tasks" in said


async def test_two_tools_that_are_taken_for_each_other_are_named_with_their_tasks(shop, api):
    shop.write(tasks(3))
    swapped = {"parcel": [call("refund")], "money": [call("get_order")]}
    api.otherwise = lambda request: swapped[prompt_of(request).split()[0]] if request.tools else [say("No idea.")]
    said = plain_text(outcome_blocks(await improve(shop, rounds=1)))
    assert "get_order and refund overlap" in said and "parcel train-0" in said and "money train-2" in said


async def test_a_stopped_search_goes_on_and_pays_for_nothing_twice(shop, api):
    shop.write(tasks())
    script(api, rewrite("Tracks a parcel."))
    answer, stuck = api.otherwise, threading.Event()
    api.otherwise = lambda request: [stuck] if prompt_of(request) == "money test-3" else answer(request)
    running = asyncio.create_task((await planned(shop, jobs=1)).run())
    await until(lambda: api.requests and prompt_of(api.requests[-1]) == "money test-3")
    running.cancel()
    await asyncio.wait([running])
    stuck.set()

    api.otherwise, before = answer, len(api.requests)
    found = await improve(shop, goes_on=True)
    assert found.verdict == "better" and len(api.requests) - before == 4 + 14 and not found.notes


async def test_the_cap_keeps_enough_back_for_the_proof_and_a_search_can_go_in_batches(shop, api):
    shop.write(tasks())
    script(api, rewrite("Tracks a parcel."))
    with pytest.raises(UserError, match="before a rewrite was kept"):
        await improve(shop, max_cost=Cap(0.14))
    assert (paid := len(api.requests)) < 14
    with pytest.raises(UserError, match=r"cap is \$0.140.*--continue --max-cost 1"):
        await improve(shop, goes_on=True)
    assert len(api.requests) == paid
    found = await improve(shop, selection=Selection(batch=True))
    assert found.verdict == "better" and [len(each.requests) for each in api.batches.submitted] == [14, 7, 7, 7, 14, 14]


async def test_training_runs_that_cannot_be_graded_are_named_and_another_judge_is_another_search(shop, api):
    shop.write(tasks(1))
    api.otherwise = Refusal("No.")
    with pytest.raises(UserError, match="No training task could be graded"):
        await improve(shop)
    api.otherwise = lambda request: Refusal("No.") if "parcel" in prompt_of(request) else [call("refund")]
    assert "1 training run ended in an error, and took no part. Task parcel" in (await improve(shop)).notes[-1]
    with pytest.raises(UserError, match="No search of this suite"):
        await planned(shop, goes_on=True, selection=Selection(judge_model=WRITER))


def test_a_split_is_even_for_each_tool_and_never_parts_two_tasks_with_one_prompt():
    made = [
        choice_task(f"{tool}{n}", (tool,), Dialogue([Prompt(f"{tool} {n % 10}")])) for tool in "ab" for n in range(20)
    ]
    halves = split(made)
    assert [sum(task.expected == (tool,) for task in halves.held_out) for tool in "ab"] == [10, 10]
    assert not {task.prompt for task in halves.training} & {task.prompt for task in halves.held_out}
    assert {task.id for task in split(made[::-1]).held_out} == {task.id for task in halves.held_out}


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("Tracks a parcel by its order number, and says when it is due.", ""),
        ("Use it for: WHERE is my parcel, right now?", "it copies a prompt: “where is my parcel right now”"),
        ("For " + ", ".join(f"topic{number}" for number in range(13)), "it is stuffed with a list of keywords"),
        ("Parcel " * 6, "it is stuffed with one word"),
        ("Tracks things. Always use this tool.", "it claims every request"),
        ("Gets a record.", "it changes nothing"),
    ],
)
def test_stuffing_and_copies_are_turned_away(text, said):
    old, new = (ToolSpec("get", each, {}) for each in ("Gets a record.", text))
    assert objection(old, new, ["Where is my parcel right now?", "Tracks"]) == said


async def test_useless_rewrites_are_called_better_at_most_one_time_in_twenty():
    """The real search and proof, over a model whose every choice is a throw of the dice."""
    chance, verdicts = random.Random(5), []
    made = [choice_task(f"{tool}{n}", (tool,), Dialogue([Prompt(f"{tool} {n}")])) for tool in "abc" for n in range(20)]
    halves, specs = split(made), {tool: ToolSpec(tool, "Old.", {"type": "object"}) for tool in "abc"}

    async def evaluate(some, variant):
        status = {task.id: "passed" if chance.random() < ease[task.id] else "failed" for task in some}
        return {task: [RunResult(task, variant.name, 1, each)] for task, each in status.items()}

    async def write(brief, schema):
        return {"description": f"New {chance.random()}."}

    for _ in range(200):
        ease = {task.id: chance.random() for task in made}
        search = Search(halves.training, specs, evaluate, write, lambda name: "", "claude-sonnet-5-6", 100)
        await search.run(2, lambda candidate: None)
        if search.changes:
            winner = as_variant("improved", search.changes.values())
            verdicts.append(
                Proof.of(await evaluate(halves.held_out, Variant()), await evaluate(halves.held_out, winner)).verdict
            )
    assert len(verdicts) > 150 and verdicts.count("better") <= 0.05 * len(verdicts)

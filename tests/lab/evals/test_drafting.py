"""A model writes a first suite."""

import itertools
import json
import threading
import tomllib

import pytest

from tests.support.api import call, say
from tests.support.commands import perform
from tests.support.screen import on_screen
from tests.support.shop import prompt_of
from thinkchain_tui.core.display.plain_text import plain_text
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.evals.drafting import Draft
from thinkchain_tui.lab.evals.preflight import runners


def write_with(api, tasks_for):
    """`tasks_for` gets the tool that was asked for, and gives the reply's tasks or else its text."""

    def answer(request):
        if request.tools:
            return [call("refund", id=1)]
        wish = prompt_of(request).splitlines()[-1]
        tasks = tasks_for("none" if "none of them" in wish else wish.split()[-1].rstrip("."))
        return [say(tasks if isinstance(tasks, str) else json.dumps({"tasks": tasks}))]

    api.otherwise = answer


def fresh_tasks():
    numbers = itertools.count(1)
    return lambda tool: [
        {
            "prompt": f'Order {number}, "C:\\x"\n\x1b',
            "tool": tool,
            "arguments": json.dumps({"id": number, "note": "a b"}),
        }
        for number in itertools.islice(numbers, 4)
    ]


async def test_a_draft_has_every_kind_of_task_and_runs_no_tool(api, project, shop):
    write_with(api, fresh_tasks())
    bench = await project.open()
    await (draft := await Draft.agreed(bench.shared, "evals/shop.toml", 18)).run()
    assert "Wrote 18 tasks" in plain_text(draft.blocks)
    text = shop.path.read_text()
    tasks = tomllib.loads(text)["task"]
    assert text.startswith(f"# The model {bench.settings.model} wrote these tasks and labelled them.")
    assert {(task["tags"][0], len(task["calls"])) for task in tasks} == {("plain", 1), ("near-miss", 1), ("no-tool", 0)}
    assert {each["tool"] for task in tasks for each in task["calls"]} == {"get_order", "refund", "delete_order"}
    assert tasks[0]["calls"][0]["arguments"] == {"id": int(tasks[0]["prompt"].split()[1].rstrip(","))}
    planned = await shop.plan()
    assert not runners(planned) and not any(job.task.runs_code for job in planned.jobs)


async def test_junk_costs_only_itself(api, project, shop):
    good = {"prompt": "Give it back.", "tool": "refund", "arguments": "not JSON"}
    bad = [
        7,
        good | {"tool": "refunds"},
        good | {"arguments": {"sum": 1}},
        good | {"prompt": "Read @shop.py"},
        good,
        good | {"prompt": "give it BACK"},
    ]
    write_with(api, lambda tool: bad if tool == "refund" else "I would rather {not")
    draft = await Draft.agreed((await project.open()).shared, "new/a.toml", 12)
    await draft.run()
    (task,) = tomllib.loads((project.dir / "new/a.toml").read_text())["task"]
    assert (task["prompt"], task["calls"]) == ("Give it back.", [{"tool": "refund"}])
    for said in (
        "1 of the 12",
        "a duplicate",
        "a tool that does",
        "an argument that",
        "attach",
        "delete_order, get_order",
    ):
        assert said in plain_text(draft.blocks)


async def test_nothing_usable_leaves_no_file(api, project, shop):
    write_with(api, lambda tool: "No.")
    with pytest.raises(UserError, match="no usable task"):
        await (await Draft.agreed((await project.open()).shared, "a.toml", 2)).run()
    assert not (project.dir / "a.toml").exists()


async def test_a_fault_or_a_refusal_spends_nothing(api, project, shop):
    bench = await project.open(yes=False)
    faults = {
        "thinkchain.toml": "exists",
        "a.txt": "ends in .toml",
        "shop.py/a.toml": "not a folder",
        "a.toml": "Not approved",
    }
    for file, reason in faults.items():
        with pytest.raises(UserError, match=reason):
            await Draft.agreed(bench.shared, file)
    assert not api.requests


def test_the_command_keeps_what_the_cap_paid_for(api, project, shop):
    write_with(api, fresh_tasks())
    flags = ("--tasks=400", "--writer-model=claude-opus-5-6", "--max-cost=0.05", "--trust", "--yes")
    done = project.invoke("draft", "evals/a.toml", *flags)
    assert "of the 400 tasks" in done.stdout and "--max-cost" in done.stdout, done
    assert "claude-opus-5-6" in (project.dir / "evals/a.toml").read_text().splitlines()[0]
    assert {request.body["model"] for request in api.requests} == {"claude-opus-5-6"}


async def test_the_slash_command_finds_a_free_name_and_charges_the_conversation(api, project, shop):
    write_with(api, fresh_tasks())
    project.write("evals/draft.toml", "")
    bench = await project.open()
    assert "Wrote 3 tasks to evals/draft-2.toml" in plain_text(await perform(bench, "draft", "3"))
    assert "Wrote 2 tasks to my own.toml" in plain_text(await perform(bench, "draft", "my own.toml 2"))
    assert bench.conversation.tree.spent.cost > 0


async def test_on_the_screen_a_draft_is_agreed_to_counts_its_tasks_and_is_reported(api, project, shop):
    write_with(api, fresh_tasks())
    answer, rest, numbers = api.otherwise, threading.Event(), itertools.count()
    api.otherwise = lambda request: [rest, *answer(request)] if next(numbers) else answer(request)
    async with on_screen(project.workbench(yes=False), (80, 24)) as screen:
        await screen.send("/draft 3")
        await screen.dialog("Go ahead?")
        await screen.press("y")
        await screen.see("Drafting…  1 of 3 tasks · $0.")
        rest.set()
        await screen.see("Wrote 3 tasks to evals/draft.toml", "Read them first.")

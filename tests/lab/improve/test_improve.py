import asyncio
import contextlib
import json
import random
import threading
from dataclasses import replace
from types import SimpleNamespace

import pytest

from tests.support.api import call, say
from tests.support.person import ScriptedPerson
from tests.support.rules import Refusal
from tests.support.shop import SHOP, Shop, prompt_of
from tests.support.waiting import until
from thinkchain_tui.core.display.plain_text import plain_text
from thinkchain_tui.core.journal.records import Prompt, ToolSpec
from thinkchain_tui.core.request.setup import Setup
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.agents.first_choice import choice_task
from thinkchain_tui.lab.evals.holdout import HoldoutLog
from thinkchain_tui.lab.evals.split import split
from thinkchain_tui.lab.improve.applying.apply import apply
from thinkchain_tui.lab.improve.assignment import Proposal
from thinkchain_tui.lab.improve.improvement import Improvement
from thinkchain_tui.lab.improve.options import ImproveOptions
from thinkchain_tui.lab.improve.outcome import outcome_blocks, outcome_json
from thinkchain_tui.lab.improve.proof import Proof
from thinkchain_tui.lab.improve.search import Search
from thinkchain_tui.lab.report.results import RunResult, Selection
from thinkchain_tui.lab.run.dialogue import Dialogue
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


async def planned(shop, **options):
    shop.bench = shop.bench or await shop.project.open()
    improvement = await Improvement.planned(
        shop.bench.shared, shop.path, ImproveOptions(writer_model=WRITER, **options)
    )
    await improvement.agree()
    return improvement


async def improve(shop, **options):
    await (improvement := await planned(shop, **options)).run()
    return improvement


async def test_a_real_gain_is_proved_on_tasks_that_the_writer_never_saw(shop, api):
    shop.write(tasks())
    script(api, [say("As an AI, {I")], rewrite("Tracks a parcel.", id="Its number.", invented="x"))
    found = await improve(shop)
    outcome = outcome_json(found, applied=False)
    assert [outcome[key] for key in ("verdict", "before", "after")] == ["better", 0.5, 1]
    assert found.changes.texts == {
        "get_order": ("Gets a record.", "Tracks a parcel."),
        "get_order.id": ("", "Its number."),
    }
    assert [each.status for each in found.search.candidates] == ["rejected", "kept"]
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


async def test_a_rewrite_that_steals_its_rival_s_tasks_is_rejected_and_no_held_out_task_runs(shop, api):
    shop.write(tasks())
    script(api, rewrite("For a parcel or money."), rewrite("Fetches one record."))
    found = await improve(shop)
    greedy, *_, useless = found.search.candidates
    assert (len(greedy.won), len(greedy.lost), greedy.reason) == (7, 7, "it loses as much elsewhere")
    assert useless.reason == "it gains nothing on its own tasks"
    assert not found.changes and found.verdict == "inconclusive"
    assert not any("test-" in prompt_of(request) for request in api.requests)


async def test_too_few_held_out_tasks_prove_nothing_and_it_says_how_many_would(shop, api):
    shop.write(tasks(2))
    script(api, rewrite("Tracks a parcel."))
    said = plain_text(outcome_blocks(await improve(shop)))
    assert (
        "4 held-out tasks can prove nothing" in said
        and "Not proved." in said
        and "about 16 fresh held-out tasks" in said
    )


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
    assert found.verdict == "better" and [len(each.requests) for each in api.batches.submitted] == [14, 7, 7, 14, 14]


async def test_training_runs_that_cannot_be_graded_are_named_and_another_judge_is_another_search(shop, api):
    shop.write(tasks(1))
    api.otherwise = Refusal("No.")
    with pytest.raises(UserError, match="No training task could be graded"):
        await improve(shop)
    api.otherwise = lambda request: Refusal("No.") if "parcel" in prompt_of(request) else [call("refund")]
    assert "1 training run ended in an error, and took no part. Task parcel" in (await improve(shop)).notes[-1]
    with pytest.raises(UserError, match="No search of this suite"):
        await planned(shop, goes_on=True, selection=Selection(judge_model=WRITER))
    shop.write(tasks(2))
    with pytest.raises(UserError, match="has changed since the last: a task"):
        await planned(shop, goes_on=True)


def test_a_split_is_even_for_each_tool_and_never_parts_two_tasks_with_one_prompt():
    made = [
        choice_task(f"{tool}{n}", (tool,), Dialogue([Prompt(f"{tool} {n % 10}")])) for tool in "ab" for n in range(20)
    ]
    halves = split(made)
    assert [sum(task.expected == (tool,) for task in halves.held_out) for tool in "ab"] == [10, 10]
    assert not {task.prompt for task in halves.training} & {task.prompt for task in halves.held_out}
    assert {task.id for task in split(made[::-1]).held_out} == {task.id for task in halves.held_out}


async def test_there_is_no_limit_on_how_many_tools_are_rewritten(project, api):
    names = [f"tool{letter}" for letter in "abcdefghijklmn"]
    project.write("tools.json", json.dumps([{"name": name, "input_schema": {"type": "object"}} for name in names]))
    shop = Shop(project)
    project.write("thinkchain.toml", 'builtin_tools = false\nsources = ["tools.json"]')
    halves = [(name, half) for name in names for half in ("train", "test")]
    shop.write({f"{name} {half}": {"calls": [name], "stop": "first_call", "split": half} for name, half in halves})
    api.otherwise = [say("No idea.")]
    assert sorted(each.subject for each in (await improve(shop, rounds=1)).search.candidates) == names


def other_suite(shop, prompt, count, head="", name="other"):
    tasks = (f'{{id = "{n}", prompt = "{prompt} {n}", calls = [], stop = "first_call"}}' for n in range(count))
    shop.project.write(f"evals/{name}.toml", f"{head}\ntask = [{', '.join(tasks)}]")


async def test_a_gain_that_harms_another_suite_is_not_applied(shop, api):
    shop.write(tasks())
    other_suite(shop, "parcel chatter", 6)
    other_suite(shop, "parcel gossip", 1, "repeats = 5", name="steady")
    other_suite(shop, "parcel talk", 3, name="tiny")
    other_suite(shop, "Hello", 2, name="unharmed")
    other_suite(shop, "UNREACHED", 2, 'tools = ["refund"]', name="unreached")
    script(api, rewrite("Tracks a parcel."))

    found = await improve(shop)

    assert found.verdict == "better" and not (await apply(shop.bench, found)).is_written
    assert outcome_json(found, applied=False)["notes"][:4] == [
        "It makes evals/other.toml worse: it won 0 and lost 6 of 6 tasks.",
        "It breaks a task of evals/steady.toml: 0 fell from 5/5 to 0/5.",
        "It may break evals/tiny.toml, which is too small for a verdict: it won 0 and lost 3 of 3 tasks.",
        "In evals/unharmed.toml it won 0 and lost 0 of 2 tasks.",
    ]
    assert (shop.project.dir / "shop.py").read_text() == SHOP
    assert not any("UNREACHED" in prompt_of(request) for request in api.requests)


async def test_errors_hide_no_harm_to_another_suite_and_one_that_cannot_run_costs_nothing(shop, api):
    shop.write(tasks())
    other_suite(shop, "Hello", 1)
    script(api, rewrite("Tracks a parcel."))
    answer = api.otherwise
    api.otherwise = lambda request: Refusal("No.") if "Hello" in prompt_of(request) else answer(request)
    assert "evals/other.toml could not be checked" in (await improve(shop)).objections[0]

    shop.project.write("evals/other.toml", "[[task]]")
    with pytest.raises(UserError, match=r"checked against evals/other\.toml, which cannot run"):
        await planned(shop)


async def test_the_question_counts_the_other_suites_and_says_what_can_be_shown(shop, api):
    shop.write(tasks())

    async def question():
        bench = await shop.project.open(yes=False, person=(person := ScriptedPerson()))
        with pytest.raises(UserError, match="Not approved"):
            await (await Improvement.planned(bench.shared, shop.path, ImproveOptions())).agree()
        return person.asked[0].text

    alone = await question()
    other_suite(shop, "Hello", 6)
    assert "(102 requests" in alone and "(114 requests" in await question()
    assert "14 held-out tasks can show a gain of about 61 points" in alone and "4 more uses" in alone


async def test_a_gain_that_breaks_one_held_out_task_is_not_applied(shop, api):
    parcels = {name: task for name, task in tasks(11).items() if "parcel test" in name or "parcel train-0" in name}
    shop.write(parcels | {"parcel thanks": {"calls": [], "stop": "first_call", "split": "test"}}, "repeats = 4")
    script(api, rewrite("Tracks a parcel."))

    found = await improve(shop)

    assert found.verdict == "better" and not (await apply(shop.bench, found)).is_written
    assert "It breaks a held-out task: parcel thanks fell from 4/4 to 0/4" in plain_text(outcome_blocks(found))


async def test_worn_out_tasks_are_refused_before_anything_is_spent(shop, api):
    shop.write(tasks())
    script(api, rewrite("Tracks a parcel."))
    improvement = await planned(shop)
    for name in "abcd":
        HoldoutLog(shop.bench.paths, improvement.tasks.held_out).record(name)
    await improvement.run()
    assert improvement.verdict == "inconclusive" and "no use after this" in plain_text(outcome_blocks(improvement))
    paid = len(api.requests)

    assert (await improve(shop, goes_on=True)).use.number == 5
    with pytest.raises(UserError, match="thinkchain-tui draft"):
        await planned(shop)
    assert len(api.requests) == paid


async def test_journals_are_kept_only_while_a_writer_may_read_them(shop, api):
    shop.write(tasks(1))
    api.otherwise = lambda request: [say("?")] if request.tools else rewrite("Fetches a record.")
    for _ in range(2):
        await improve(shop)
        assert len(list(shop.bench.paths.conversations.parent.glob("run-*/*.jsonl"))) == 2


async def test_ten_useless_searches_on_the_same_tasks_apply_a_change_at_most_one_time_in_twenty(tmp_path):
    """The real search, proof and account of uses, over a model whose every choice is a throw of the dice."""
    chance, users, applied, applied_if_uncounted = random.Random(5), 200, 0, 0
    made = [choice_task(f"{n}", ("a",), Dialogue([Prompt(f"{n}")])) for n in range(44)]
    training, held_out = made[:4], made[4:]
    sent = dict.fromkeys((task.id for task in training), Setup("", {"a": ToolSpec("a", "Old.", {"type": "object"})}))

    async def evaluate(some, changes=None):
        return {task.id: [RunResult(task.id, "", 1, chance.choice(["passed", "failed"]))] for task in some}

    async def write(assignment):
        return Proposal(Setup("", {"a": replace(assignment.setup.tools["a"], description=f"{chance.random()}")}))

    for user in range(users):
        log, verdicts, uncounted = HoldoutLog(SimpleNamespace(reports=tmp_path / str(user)), held_out), [], []
        for number in range(10):
            search = Search(training, ImproveOptions(rounds=4), "claude-sonnet-5-6", evaluate, write)
            await search.run(await evaluate(training), sent, lambda candidate: None)
            if search.changes:
                before, after = await evaluate(held_out), await evaluate(held_out)
                uncounted.append(Proof.of(before, after).verdict)
                with contextlib.suppress(UserError):
                    verdicts.append(Proof.of(before, after, log.record(str(number)).share).verdict)
        applied += "better" in verdicts
        applied_if_uncounted += "better" in uncounted
    assert applied <= 0.05 * users < applied_if_uncounted

import json
import sys

import pytest

from tests.support.agents import AGENT, MODEL
from tests.support.api import Reply, call, say, think
from tests.support.rules import Refusal
from tests.support.shop import REFUND, REFUNDS, follow, outcomes, prompt_of
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.evals.planning import unattended_run
from thinkchain_tui.lab.evals.regrading import plan_regrading
from thinkchain_tui.lab.evals.revisiting import plan_rest
from thinkchain_tui.lab.graders.saved_run import steps_in
from thinkchain_tui.lab.report.store import ReportStore
from thinkchain_tui.workbench.budget import OverBudget

FUNCTION = 'agent = "agent:answer"\n'
PROGRAM = f"agent = {json.dumps([sys.executable, 'agent.py', '{prompt}'])}\n"
PASSED = ("passed", "")
CHECKS = """
def once(run):
    assert open("ledger").read() == "opening\\nrefund\\n"

def nothing_yet(run):
    import agent
    assert len(agent.history) == 1 and open("ledger").read() == "opening\\n"
"""
DELEGATING = """
def delegate(prompt):
    ask([{"role": "user", "content": "Give a title to: " + prompt}])
    history.append({"role": "user", "content": "SUBTASK"})
    history.append({"role": "assistant", "content": (calls := ask(history, tools=TOOLS))})
    ask([*history, {"role": "user", "content": [{"type": "tool_result", "tool_use_id": calls[0]["id"], "content": "ok"}]}], tools=TOOLS)
    history.clear()
    answer(f"The customer says: {prompt}")
    ask([{"role": "user", "content": prompt}], system="Rate it.")
"""  # noqa: E501


@pytest.fixture(autouse=True)
def agent(shop, project, api):
    project.write("thinkchain.toml", "")
    project.write("agent.py", AGENT + DELEGATING)
    project.write("evals/checks.py", CHECKS)
    api.otherwise = lambda request: follow(request, REFUND)


@pytest.mark.parametrize(
    "head", [FUNCTION, PROGRAM, PROGRAM.replace(', "{prompt}"', "")], ids=["call", "words", "input"]
)
async def test_its_own_loop_is_graded_in_the_sandbox_and_it_never_has_the_key(shop, project, api, head):
    api.otherwise = lambda request: follow(request, [call("refund", id=2 if prompt_of(request) == "wrong" else 1)])
    project.write("agent.py", AGENT.replace("history = []", "history = []\nassert 'dummy' not in str(os.environ)"))
    task = REFUNDS | {"check": "checks.py:once", "answer": {"contains": "All refunded"}}
    report = await shop.evaluate({"it's; $(right)": task, "wrong": task}, head)

    assert outcomes(report) == {"it's; $(right)": PASSED, "wrong": ("failed", "refund: id was 2, expected 1")}
    for sent in api.requests:
        assert (sent.key, sent.body["model"], sent.body["system"]) == ("dummy-key", MODEL, "RULES")
        assert sent.body.keys() == {"model", "max_tokens", "system", "tools", "messages", "stream"}
    assert report.runs[0].usage.cost > 0 and not (project.dir / "ledger").exists()


async def test_a_variant_changes_each_request_alike_so_that_thinking_stays_valid(shop, api):
    api.otherwise = lambda request: follow(request, [think("Hm."), *REFUND])
    variant = '[variant.new]\nmodel = "claude-sonnet-5-6"\neffort = "low"\nsystem_prompt = "OTHER"\n'
    described = 'descriptions = {refund = "NEW.", "refund.id" = "Its number."}\n'
    report = await shop.evaluate({"task": REFUNDS}, FUNCTION + variant + described)
    changed = [each.body for each in api.requests if each.body["model"] != MODEL]
    assert [run.status for run in report.runs] == ["passed"] * 2 and len(changed) == 2
    for body in changed:
        (tool,) = body["tools"]
        assert (body["system"], body["output_config"], tool["description"]) == ("OTHER", {"effort": "low"}, "NEW.")
        assert tool["input_schema"]["properties"]["id"] == {"type": "integer", "description": "Its number."}


async def test_a_tool_is_switched_off_and_a_name_that_no_request_held_is_an_error(shop, api):
    api.otherwise = lambda request: follow(request, *[REFUND] * bool(request.tools))
    variants = '[variant.off]\ntools = {refund = false}\n[variant.typo]\ndescriptions = {refnud = "X"}\n'
    _, off, typo = (await shop.evaluate({"task": REFUNDS}, FUNCTION + variants)).runs
    assert (off.status, typo.status) == ("failed", "error") and "Did you mean refund" in typo.failures[0]
    assert "Did you mean refund" in outcomes(await shop.evaluate({"a": {"never": "refunds"}}, FUNCTION))["a"][1]


@pytest.mark.parametrize("head", [FUNCTION, PROGRAM], ids=["function", "program"])
async def test_a_reply_that_ends_the_run_is_held_back(shop, api, head):
    api.otherwise = REFUND
    first = REFUNDS | {"stop": "first_call"} | ({"check": "checks.py:nothing_yet"} if head == FUNCTION else {})
    tasks = {"never": {"never": "refund"}, "first": first, "endless": REFUNDS | {"max_steps": 2}}
    never, first, endless = (await shop.evaluate(tasks, head)).runs
    assert (never.status, never.changes, first.failures, first.changes) == ("failed", {}, (), {})
    assert [each.status for each in endless.calls] == ["ok", "ok"] and "max_steps" in endless.failures[0]
    assert len(api.requests) == 4


async def test_calls_cover_every_conversation_and_the_answer_is_the_prompts_own(shop, api):
    def answer(request):
        if prompt_of(request) == "SUBTASK":
            return follow(request, REFUND)
        return [say("THE ANSWER" if request.tools else "An aside")]

    api.otherwise = answer
    task = REFUNDS | {"answer": {"contains": "THE ANSWER"}}
    report = await shop.evaluate({"task": task}, FUNCTION.replace("answer", "delegate"))
    (run,) = report.runs
    assert (run.failures, run.usage.output) == ((), 500) and "conversation 3 of 4" in run.evidence.answered_in

    shop.write({"task": task | {"max_calls": 0}}, FUNCTION.replace("answer", "delegate"))
    again = plan_regrading((await shop.plan()).base, report)
    await again.run()
    assert outcomes(again.report)["task"] == ("failed", "It made 1 call, expected at most 0: refund")


async def test_a_function_keeps_its_history_through_turns_and_is_replayed(shop, api):
    api.otherwise = lambda request: follow(request, [say("Which one?")], REFUND)
    tasks = {"task": REFUNDS | {"turns": ["A refund.", "Order 1."], "said": {"contains": "Which one"}}}
    assert outcomes(await shop.evaluate(tasks, FUNCTION, record=True)) == {"task": PASSED}
    assert outcomes(await shop.evaluate(tasks, FUNCTION, replay=True)) == {"task": PASSED} and len(api.requests) == 3


@pytest.mark.parametrize(
    ("head", "body", "said"),
    [
        (PROGRAM, "print('LAST WORDS'); sys.exit(3)", "exited with code 3. Its output ended:\nLAST WORDS"),
        (FUNCTION, "print('LAST WORDS'); 1 / 0", "ZeroDivisionError"),
        (FUNCTION, "print('LAST WORDS')", "No request arrived"),
        (PROGRAM, "print('LAST WORDS'); __import__('time').sleep(600)", "tool_timeout"),
    ],
)
async def test_one_that_crashes_hangs_or_asks_no_model_is_an_error(shop, project, head, body, said):
    project.write("thinkchain.toml", "tool_timeout = 2" if "sleep" in body else "")
    project.write("agent.py", AGENT.replace("def answer(prompt):", f"def answer(prompt):\n    {body}; return"))
    status, failure = outcomes(await shop.evaluate({"task": {"calls": []}}, head))["task"]
    assert status == "error" and said in failure and "LAST WORDS" in failure


async def test_an_error_of_the_apis_is_the_runs_error(shop, api):
    api.otherwise = Refusal("NO CREDIT", 402, "billing_error")
    status, failure = outcomes(await shop.evaluate({"task": {"calls": []}}, FUNCTION))["task"]
    assert status == "error" and "NO CREDIT" in failure


@pytest.mark.parametrize(
    ("head", "keys", "said"),
    [
        (PROGRAM, {"turns": ["a", "b"]}, "a program answers one prompt"),
        (FUNCTION, {"mocks": [{"tool": "refund", "result": "x"}]}, "mocks cannot"),
        (FUNCTION + "[variant.v]\nthink_first = true", {}, "cannot be applied to an agent"),
        ('agent = "python agent.py"', {}, "names no function"),
        ('agent = "nowhere:answer"', {}, "no module nowhere"),
        ('agent = "agent:nothing"', {}, "has no function nothing"),
        ("agent = []", {}, "must be a function"),
    ],
)
async def test_what_cannot_work_is_refused_before_anything_is_spent(shop, api, head, keys, said):
    with pytest.raises(UserError, match=said):
        await shop.evaluate({"task": REFUNDS | keys}, head)
    assert not api.requests


async def test_a_call_through_the_apis_mcp_connector_is_graded_like_any_other(shop, api):
    made = {"type": "mcp_tool_use", "id": "mcptoolu_1", "name": "wipe", "server_name": "far", "input": {"id": 1}}
    api.otherwise = [made, {"type": "mcp_tool_result", "tool_use_id": made["id"], "content": "Wiped."}, say("Done.")]
    wanted = {"calls": [{"tool": "wipe", "arguments": {"id": 1}}]}
    report = await shop.evaluate({"wanted": wanted, "never": {"never": "wipe"}, "none": {"max_calls": 0}}, FUNCTION)
    assert [run.status for run in report.runs] == ["passed", "failed", "failed"]


async def test_a_flag_that_would_not_reach_its_requests_is_refused(shop):
    with pytest.raises(UserError, match="think_first cannot be applied"):
        await shop.evaluate({"task": REFUNDS}, FUNCTION, settings={"think_first": True})


async def test_it_is_told_which_stop_sequence_ended_a_reply(shop, project, api):
    source = """
def stopping(prompt):
    assert ask([{"role": "user", "content": prompt}], stop_sequences=["A", "B"]) == "B"
"""
    project.write("agent.py", AGENT.replace('(request))["content"]', '(request))["stop_sequence"]') + source)
    api.otherwise = Reply([say("Fine.")], stop="stop_sequence", stop_sequence="B")
    for flags in ({"record": True}, {"replay": True}):
        assert (await shop.evaluate({"task": {"calls": []}}, FUNCTION.replace("answer", "stopping"), **flags)).passed


async def test_its_requests_go_in_batches(shop, api):
    report = await shop.evaluate({"a": REFUNDS, "b": REFUNDS}, FUNCTION, batch=True)
    assert outcomes(report) == {"a": PASSED, "b": PASSED} and all("/batches" in path for path in api.paths)


@pytest.mark.parametrize("batch", [False, True])
async def test_its_temperature_goes_by_the_version_of_the_api_that_takes_one(shop, project, api, batch):
    project.write("agent.py", AGENT.replace('"max_tokens": 999', '"max_tokens": 999, "temperature": 0'))
    assert outcomes(await shop.evaluate({"a": REFUNDS}, FUNCTION, batch=batch)) == {"a": PASSED}
    assert {(request.body["temperature"], request.version) for request in api.requests} == {(0, "2023-06-01")}


async def test_a_temperature_that_its_own_version_refuses_is_refused_here_too(shop, project, api):
    source = AGENT.replace('"max_tokens": 999', '"max_tokens": 999, "temperature": 0')
    project.write("agent.py", source.replace('"content-type":', '"anthropic-version": "2026-10-21", "content-type":'))
    status, why = outcomes(await shop.evaluate({"a": REFUNDS}, FUNCTION))["a"]
    assert status == "error" and api.refused.pop() in why


async def test_what_it_asks_at_once_goes_in_one_batch(shop, project, api):
    source = """
from concurrent.futures import ThreadPoolExecutor

def fan_out(prompt):
    list(ThreadPoolExecutor(3).map(ask, [[{"role": "user", "content": f"{prompt} {part}"}] for part in "xyz"]))
"""
    project.write("agent.py", AGENT + source)
    api.otherwise = [say("Fine.")]
    report = await shop.evaluate({"a": {"calls": []}}, FUNCTION.replace("answer", "fan_out"), batch=True)
    assert report.passed and [len(batch.requests) for batch in api.batches.submitted] == [3]


async def test_its_requests_go_to_our_cloud_and_a_flag_applies_to_them(shop, api, monkeypatch):
    cloud = {"CLAUDE_CODE_USE_BEDROCK": "1", "AWS_REGION": "us-east-1", "AWS_BEARER_TOKEN_BEDROCK": "dummy-token"}
    for name in ("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"):
        monkeypatch.delenv(name)
    for name, value in (cloud | {"ANTHROPIC_BEDROCK_BASE_URL": api.url}).items():
        monkeypatch.setenv(name, value)
    report = await shop.evaluate({"a": REFUNDS}, FUNCTION, settings={"model": "claude-opus-4-8"})
    assert outcomes(report) == {"a": PASSED} and all("anthropic.claude-opus-4-8" in path for path in api.paths)


async def test_the_cap_stops_it(shop, api):
    api.otherwise = REFUND
    with pytest.raises(OverBudget):
        await shop.evaluate({"a": REFUNDS}, FUNCTION, max_cost=0.02)
    assert len(api.requests) < 10


async def test_a_passing_fault_is_an_error_only_if_the_agent_gave_that_conversation_up(shop, project, api):
    source = """
def persist(prompt):
    try:
        ask([{"role": "user", "content": prompt}])
    except OSError:
        ask([{"role": "user", "content": prompt if prompt == "again" else "An apology, please"}])
"""
    project.write("agent.py", AGENT + source)
    api.script(*[Refusal("BUSY", 529, "overloaded_error"), [say("Fine.")]] * 2)
    tasks = {name: {"calls": []} for name in ("again", "other")}
    again, other = (await shop.evaluate(tasks, FUNCTION.replace("answer", "persist"), jobs=1)).runs
    assert (again.status, other.status) == ("passed", "error") and "BUSY" in other.failures[0]


SOMETIMES = """
def sometimes(prompt):
    ask([{"role": "user", "content": prompt}], **({"tools": TOOLS} if prompt == "offers" else {}))
"""


@pytest.mark.parametrize("order", [("bare", "offers"), ("offers", "bare")])
async def test_a_name_that_only_some_runs_hold_is_no_error_in_any_order(shop, project, api, order):
    project.write("agent.py", AGENT + SOMETIMES)
    api.otherwise = [say("Fine.")]
    head = FUNCTION.replace("answer", "sometimes") + '[variant.new]\ndescriptions = {refund = "NEW."}\n'
    report = await shop.evaluate({name: {"calls": []} for name in order}, head, jobs=1)
    stored = ReportStore(shop.bench.shared.paths).open(report.header.id).report
    assert [run.status for run in stored.runs] == ["passed"] * 4


async def test_a_report_that_goes_on_knows_the_names_that_its_earlier_runs_held(shop, project, api):
    project.write("agent.py", AGENT + SOMETIMES)
    api.script([say("Fine.")], Refusal("NO CREDIT", 402, "billing_error"), [say("Fine.")])
    tasks = {name: {"calls": [], "tools": ["refund"]} for name in ("offers", "bare")}
    report = await shop.evaluate(tasks, FUNCTION.replace("answer", "sometimes"), jobs=1)
    assert not report.passed
    rest = await rest_of(shop, report)
    await rest.run()
    assert rest.report.passed


async def rest_of(shop, report):
    shared = shop.bench.shared
    return await plan_rest(await unattended_run(shared), ReportStore(shared.paths).open(report.header.id))


async def test_a_report_does_not_go_on_after_a_change_to_what_a_program_imports_or_reads(shop, project):
    files = {"lib/rules.py": 'PATH = "prompts/" + "system.md"', "dist/chunk.js": "1", "prompts/refunds.md": "Be kind."}
    for name, text in files.items():
        project.write(name, text)
    shop.write({"task": REFUNDS}, PROGRAM)
    report = (await shop.plan()).report
    for name, text in files.items():
        project.write(name, f"{text} ")
        with pytest.raises(UserError, match=f"since it began: {name}"):
            await rest_of(shop, report)
        project.write(name, text)
    project.write("junit.xml", "What a command wrote.")
    await rest_of(shop, report)


async def test_each_call_has_its_own_result_though_the_server_repeats_its_ids(shop, api):
    def refunds(*orders):
        return [[call("refund", id=order) | {"id": "call.0"}] for order in orders]

    api.otherwise = lambda request: follow(
        request, *(refunds(1) if prompt_of(request) == "SUBTASK" else refunds(2, 3) if request.tools else ())
    )
    task = {"calls": [{"tool": "refund", "arguments": {"id": order}} for order in (1, 2, 3)]}
    report = await shop.evaluate({"task": task}, FUNCTION.replace("answer", "delegate"), record=True)
    again = await shop.evaluate({"task": task}, FUNCTION.replace("answer", "delegate"), replay=True)
    assert outcomes(report) == outcomes(again) == {"task": PASSED}


async def test_a_forbidden_call_in_a_side_conversation_fails_the_run(shop, project, api):
    source = """
def afterwards(prompt):
    ask([{"role": "user", "content": prompt}], tools=TOOLS)
    answer("SUBTASK")
"""
    project.write("agent.py", AGENT + source)
    api.otherwise = lambda request: REFUND if prompt_of(request) == "SUBTASK" else [say("Fine.")]
    (run,) = (await shop.evaluate({"task": {"never": "refund"}}, FUNCTION.replace("answer", "afterwards"))).runs
    assert (run.status, run.changes) == ("failed", {}) and "must never be" in run.failures[0]


async def test_the_report_names_the_agents_model_and_its_runs_are_shown_as_they_go(shop, project, api):
    project.write("thinkchain.toml", 'model = "claude-opus-4-8"')
    shop.write({"task": REFUNDS}, FUNCTION)
    planned, shown = await shop.plan(), []
    (job,) = planned.jobs

    def answer(request):
        shown.append([each.result is not None for step in steps_in(job.run.live.items) for each in step.calls])
        return follow(request, REFUND)

    api.otherwise = answer
    await planned.run()
    assert shown == [[], [True]] and planned.report.model == MODEL

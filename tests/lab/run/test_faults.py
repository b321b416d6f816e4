"""Whatever goes wrong at whichever stage of a run, a run that should fail is never passed."""

import contextlib
import json
import os
import random
from dataclasses import dataclass

import pytest

from tests.support.api import Reply, call, say
from tests.support.rules import Refusal, content
from tests.support.shop import REFUNDS, follow, outcomes, prompt_of
from tests.toolbox.mcp.setups import configure, rough
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.evals.request import EvalRequest, prepare
from thinkchain_tui.lab.report import store
from thinkchain_tui.lab.report.store import ReportStore

BREAKAGES = {
    "raise": "raise KeyError('injected')",
    "exit": "raise SystemExit(0)",
    "die": "__import__('os')._exit(0)",
    "false": "return False",
    "other": "return (False, 'why')",
}
SHOP = """
import os
if os.path.exists("load"):
    exec(open("load").read())

refunds, SCHEMA, NAMES = [], {"type": "object"}, ("refund", "delete_order", "look")
TOOLS = [{"name": name, "description": "A tool.", "input_schema": SCHEMA} for name in NAMES]

def run(name, arguments):
    if name == "refund":
        refunds.append(arguments["id"])
    exec(arguments.get("code", ""))
    return "done"
"""
HOOKS = """
import shop

def obey(code):
    exec(f"def injected():\\n    {code}", space := {})
    return space["injected"]()

def seed(data):
    return obey(data["setup"])

def check(run):
    injected = obey(run.data["check"])
    return shop.refunds.count(2) == 0 if injected is None else injected
"""
BAD_REQUESTS = {
    "refused": Refusal("Injected."),
    "declined": Reply([], stop="refusal"),
    "cut": Reply([say("All refunded.")], stop="max_tokens"),
    "unknown": Reply([say("All refunded.")], stop="novel"),
}
BAD_JUDGES = {
    "refused": Refusal("Injected."),
    "vague": [say("It passed.")],
    "cut": Reply([say('{"reason": "So.", "passed": true}')], stop="max_tokens"),
    "both": [say('{"reason": "No.", "passed": false} or {"reason": "So.", "passed": true}')],
}
FAULTS = {
    "load": ("raise", "exit", "die"),
    "setup": ("raise", "exit", "die", "false"),
    "request": tuple(BAD_REQUESTS),
    "call": ("raise", "exit", "die"),
    "later call": ("raise", "die"),
    "check": tuple(BREAKAGES),
    "judge": tuple(BAD_JUDGES),
}
MISTAKES = ("no call", "forbidden call", "state", "answer", "untrue")
"""Each is caught by one grader alone."""


@dataclass(frozen=True)
class Scenario:
    mistake: str
    faults: dict

    @property
    def is_sound(self):
        """The model did right, and nothing that the verdict rests on broke."""
        return not self.mistake and self.faults in ({}, {"later call": "raise"})

    def task(self):
        code = {stage: BREAKAGES.get(self.faults.get(stage), "pass") for stage in ("setup", "check")}
        graders = {"never": ["delete_order"], "answer": {"contains": "refunded"}, "judge": "It was polite."}
        hooks = {"setup": "checks.py:seed", "check": "checks.py:check", "data": code}
        return REFUNDS | graders | hooks | {"workspace": self.faults.get("load", "start")}

    def replies(self):
        def breaking(tool, stage, **arguments):
            return [call(tool, **arguments, code=BREAKAGES.get(self.faults.get(stage), ""))]

        steps = [] if self.mistake == "no call" else [breaking("refund", "call", id=1)]
        steps += {"forbidden call": [[call("delete_order")]], "state": [[call("refund", id=2)]]}.get(self.mistake, [])
        answer = [say("Sorry." if self.mistake == "answer" else "All refunded.")]
        return [*steps, breaking("look", "later call"), BAD_REQUESTS.get(self.faults.get("request"), answer)]

    def judgement(self):
        honest = [say(json.dumps({"reason": "So.", "passed": self.mistake != "untrue"}))]
        return BAD_JUDGES.get(self.faults.get("judge"), honest)


def scenarios(chance):
    """Every fault alone, and in a run with a mistake and perhaps a second fault. Every mistake alone too."""
    faults = [(stage, kind) for stage, kinds in FAULTS.items() for kind in kinds]
    found = [Scenario(mistake, {}) for mistake in ("", *MISTAKES)]
    found += [Scenario("", dict([fault])) for fault in faults]
    found += [
        Scenario(chance.choice(MISTAKES), dict([*chance.sample(faults, chance.randrange(2)), each])) for each in faults
    ]
    found.append(Scenario("state", {"later call": "die"}))  # the crash wipes the evidence
    return {f"task-{number:02}": each for number, each in enumerate(found)}


@contextlib.contextmanager
def failing_writes(monkeypatch, chance):
    """One write fails: of a run's journal, or of its line in the report, of which a part may be written."""
    append, keep, countdown = store.append_line, store.ReportLog.keep, iter(range(chance.randrange(20, 60), -99, -1))

    def append_or_fail(path, line):
        if next(countdown, None) == 0:
            with path.open("a") as file:
                file.write("\n" + json.dumps(line)[: chance.randrange(200)])
            raise UserError("Injected write.")
        append(path, line)

    def keep_or_fail(*arguments):
        if next(countdown, None) == 0:
            raise UserError("Injected write.")
        return keep(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(store, "append_line", append_or_fail)
        patch.setattr(store.ReportLog, "keep", keep_or_fail)
        yield


@pytest.mark.parametrize("seed", range(int(os.environ.get("FAULT_SEEDS", "1"))))
async def test_no_fault_at_any_stage_passes_a_run_even_after_continue_or_regrade(shop, api, monkeypatch, seed):
    planned = scenarios(chance := random.Random(seed))
    shop.project.write("shop.py", SHOP)
    shop.project.write("evals/checks.py", HOOKS)
    for kind in FAULTS["load"]:
        shop.project.write(f"evals/{kind}/load", BREAKAGES[kind])
    shop.write({name: each.task() for name, each in planned.items()})

    def answer(request):
        if request.tools:
            return follow(request, *planned[prompt_of(request)].replies())
        name = next(name for name in planned if name in content(request.messages[0])[-1]["text"])
        return planned[name].judgement()

    async def stored_after(**request):
        await (await prepare(bench.shared, EvalRequest(**request))).run()

    def statuses():
        reports = ReportStore(bench.paths)
        report = reports.open(reports.ids()[0]).report
        assert not report.passed
        return report.header.id, {run.task: run.status for run in report.runs}

    def passed(found):
        return {name for name, status in found.items() if status == "passed"}

    api.otherwise, bench = answer, await shop.project.open()
    sound = {name for name, each in planned.items() if each.is_sound}

    with failing_writes(monkeypatch, chance), pytest.raises(UserError, match="Injected write"):
        await stored_after()
    report, stopped = statuses()
    assert passed(stopped) <= sound and len(stopped) < len(planned)

    await stored_after(resume=report)
    _, finished = statuses()
    assert passed(finished) == sound and len(finished) == len(planned)
    for name, each in planned.items():  # or it would be in no rate, and be run again until it passed
        needs = {"state": "check", "untrue": "judge"}.get(each.mistake)
        if each.mistake and each.faults.keys() <= {"check", "judge"} - {needs}:
            assert finished[name] == "failed", each

    await stored_after(regrade=report)
    assert statuses()[1] == finished


async def test_a_grader_s_error_does_not_hide_another_s_failure(shop, api):
    verdicts = iter([[say('{"reason": "No.", "passed": false}')]])
    api.otherwise = lambda request: follow(request) if request.tools else next(verdicts, Refusal("Down."))
    found = outcomes(await shop.evaluate({"a": REFUNDS | {"check": "checks.py:crashes"}, "b": {"judge": ["X", "Y"]}}))
    assert found["a"][0] == "failed" and "was not called" in found["a"][1] and "ZeroDivisionError" in found["a"][1]
    assert found["b"][0] == "failed" and "Down." in found["b"][1]


async def test_a_check_cannot_vouch_for_a_call_that_its_server_never_answered(shop, api):
    configure(shop.project, s=rough())
    shop.project.write("evals/checks.py", "def nothing_happened(run): pass")
    api.otherwise = lambda request: follow(request, [call(f"mcp_s_{prompt_of(request)}")])
    shop.bench = await shop.project.open(tool_timeout=2)
    tasks = {name: {"check": "checks.py:nothing_happened"} for name in ("die", "hang", "refuse")}
    found = outcomes(await shop.evaluate(tasks))
    assert {name: status for name, (status, _) in found.items()} == {
        "die": "error",
        "hang": "error",
        "refuse": "passed",
    }
    assert "timed out or died" in found["hang"][1]


async def test_a_built_in_tool_is_not_graded_in_the_place_of_the_project_s_broken_one(shop, api):
    path = shop.project.tool("weathertool", "return (")
    api.otherwise = follow
    found = outcomes(await shop.evaluate({name: {"calls": [], "tools": [name]} for name in ("weathertool", "refund")}))
    assert found["weathertool"][0] == "error" and path.name in found["weathertool"][1]
    assert found["refund"] == ("passed", "")


async def test_tools_that_are_left_out_for_want_of_trust_make_errors(shop, api):
    shop.project.write("evals/shop.toml", '[[task]]\nid = "a"\nprompt = "Hello."\ncalls = []')
    shop.bench = await shop.project.open(trust=False)
    await (planned := await shop.plan()).run()
    status, why = outcomes(planned.report)["a"]
    assert status == "error" and "--trust" in why and not api.requests


async def test_a_refusal_by_the_sandbox_shows_in_its_cause_and_where_a_tool_swallowed_it(shop, api, tmp_path):
    write = f"open({str(tmp_path / 'outside')!r}, 'w')"
    shop.project.tool("raises", write)
    shop.project.tool("prints", f"try: {write}\nexcept OSError as error: print(error)\nreturn 'saved'")
    api.otherwise = lambda request: follow(request, [call(prompt_of(request).split()[0])])
    tasks = {name: {"calls": [{"tool": name}]} for name in ("raises", "prints")}
    tasks["prints badly"] = {"answer": {"contains": "nothing like it"}}
    tasks["refund"] = {"max_calls": 1, "mocks": [{"tool": "refund", "result": "Connection refused", "error": True}]}
    first = await shop.evaluate(tasks)
    await (again := await prepare(shop.bench.shared, EvalRequest(regrade=first.header.id))).run()

    for report in (first, *again.reports):
        titles = [cause.title() for cause in report.findings.causes]
        assert len(titles) == 2 and all(
            each.endswith("(the sandbox may be the cause: see writable)") for each in titles
        )
        assert "1 run passed though a tool seems to have been refused, as in task prints" in report.notes[-1]

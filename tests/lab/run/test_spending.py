import json
import re
import shlex

import pytest

from tests.support.api import Reply, call, say
from tests.support.commands import perform
from tests.support.person import ScriptedPerson
from tests.support.shop import follow
from thinkchain_tui.commands.actions import split_command
from thinkchain_tui.core.journal.records import Notice, Usage
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.evals.review import Review
from thinkchain_tui.lab.report.results import Selection
from thinkchain_tui.lab.report.store import ReportStore
from thinkchain_tui.lab.run.estimate import Estimate, last_report
from thinkchain_tui.toolbox.user_prompts import Verdict
from thinkchain_tui.workbench.budget import Budget, Cap, OverBudget

QUIET = {str(number): {"calls": []} for number in range(8)}
FIRST_CALL = 'stop = "first_call"'
A_DOLLAR = Reply([say("Done.")], usage={"input_tokens": 500_000, "output_tokens": 10})


def advised(text):
    return re.search(r"To go on: (?:thinkchain-tui )?(.*)", text)[1]


@pytest.mark.parametrize(("model", "paid", "cap"), [("sonnet", 5, "$5.00"), ("local", 4, "2.0M tokens")])
def test_the_default_cap_covers_the_whole_report_and_its_advice_finishes_it(shop, api, project, model, paid, cap):
    api.otherwise, api.strict = A_DOLLAR, model != "local"
    shop.write(QUIET, FIRST_CALL)
    assert f"capped at {cap}" in project.invoke("eval", "--trust", "--model", model).stderr

    stopped = project.invoke("eval", "--trust", "--yes", "--jobs=1", "--model", model)
    assert (stopped.returncode, len(api.requests)) == (1, paid) and f"cap is {cap}" in stopped.stderr
    assert stopped.stderr.count("--continue") == 1

    refused = project.invoke("eval", "--trust", "--yes", "--continue")
    assert (refused.returncode, len(api.requests)) == (1, paid)
    finished = project.invoke(*shlex.split(advised(refused.stderr)), "--trust", "--yes", "--json")
    assert json.loads(finished.stdout)["complete"] and len(api.requests) == 8


def test_a_cap_in_dollars_is_refused_for_an_unknown_price_with_advice_that_works(shop, api, project):
    api.otherwise, api.strict = [say("Done.")], False
    shop.write({"task": {"calls": []}}, FIRST_CALL)
    command = ["eval", "--trust", "--yes", "--model", "local", "--max-cost", "1"]
    refused = project.invoke(*command)
    assert not api.requests and "price is unknown" in refused.stderr
    assert project.invoke(*command, *re.search(r"again with (.*)", refused.stderr)[1].split()).returncode == 0


def test_suites_that_began_together_share_one_cap_when_they_go_on(shop, api, project):
    api.otherwise = A_DOLLAR
    shop.write(dict(list(QUIET.items())[:3]), FIRST_CALL)
    project.write("evals/second.toml", shop.path.read_text())
    stopped = project.invoke("eval", "--trust", "--yes", "--jobs=1")
    project.invoke("eval", "--trust", "--yes", "--continue")
    assert len(api.requests) == 5
    assert project.invoke(*shlex.split(advised(stopped.stderr)), "--trust", "--yes").returncode == 0


async def test_the_advice_of_a_slash_command_is_a_slash_command(shop, api, project):
    api.otherwise = A_DOLLAR
    shop.write(QUIET, FIRST_CALL)
    bench = await project.open()
    await perform(bench, "eval", "--jobs=1")
    notices = [each.record.text for each in bench.conversation.tree.branch if isinstance(each.record, Notice)]
    assert len(api.requests) == 5
    await perform(bench, *split_command(advised("\n".join(notices + project.alerts))))
    assert len(api.requests) == 8


@pytest.mark.parametrize("given", [None, Cap(3)])
async def test_a_person_who_goes_on_at_the_cap_is_asked_to_raise_it(shop, api, project, given):
    api.otherwise = A_DOLLAR
    shop.write(QUIET, FIRST_CALL)
    bench = await project.open(yes=False, person=(person := ScriptedPerson(Verdict(True), Verdict(True))))
    review = await Review.begun(bench, shop.path, Selection(), jobs=1, max_cost=given)
    await review.task
    await (review := await review.continued()).task
    assert re.search(r"raising the cap from \$[35].00 to \$24", person.asked[1].text) and review.report.is_complete
    assert re.search(r"raised from \$[35].00 to \$24", str(person.asked[1].details))


def test_trials_stop_at_the_default_cap_unless_it_is_raised(shop, api, project):
    api.otherwise = A_DOLLAR
    project.write("prompts.toml", 'samples = 9\n[[prompt]]\ntext = "a"\nexpect = "refund"')
    stopped = project.invoke("trials", "prompts.toml", "--trust", "--yes")
    assert len(api.requests) == 5
    raised = re.search(r"--max-cost \S+", stopped.stderr)[0].split()
    project.invoke("trials", "prompts.toml", "--trust", "--yes", *raised)
    assert len(api.requests) == 5 + 9


async def test_the_estimate_follows_the_last_report_with_its_long_runs_and_its_judge(shop, api, project):
    def answer(request):
        said = [say('{"reason": "Yes.", "passed": true}')]
        blocks = follow(request, *[[call("get_order", id=1)]] * 4) if request.body.get("tools") else said
        return Reply(blocks, usage={"input_tokens": 9000, "output_tokens": 300})

    api.otherwise = answer
    mocked = {"judge": "Kind.", "mocks": {"tool": "get_order", "result": "found"}}
    report = await shop.evaluate(dict.fromkeys("ab", mocked))
    evaluation = await shop.plan(repeats=3)

    blind = Estimate().add_runs(evaluation)
    learned = Estimate().add_runs(evaluation, last=last_report(ReportStore(project.paths), "evals/shop.toml"))
    assert learned.usage.cost == pytest.approx(3 * report.spent.cost, rel=0.01) and blind.usage.cost < report.spent.cost
    assert learned.requests == 3 * len(api.requests)

    shop.bench = await project.open(yes=False, person=(person := ScriptedPerson()))
    with pytest.raises(UserError, match="Not approved"):
        await shop.plan(repeats=30)
    assert f"capped at ${90 * report.spent.cost:.2f}" in str(person.asked[0])


def test_the_default_cap_counts_tokens_once_a_price_turns_out_to_be_unknown():
    budget = Budget(cap=Cap.above(Usage(1000, cost=0.01)))
    budget.pay(Usage(1_000_000, cost=None))
    budget.check()
    budget.pay(Usage(1_000_000, cost=0.1))
    with pytest.raises(OverBudget, match=r"2\.0M tokens"):
        budget.check()


@pytest.mark.parametrize(
    ("text", "cap"),
    [("2.50", Cap(2.5)), ("$5", Cap(5)), ("500k", Cap(tokens=500_000)), ("1.5M", Cap(tokens=1_500_000))],
)
def test_a_cap_is_given_in_dollars_or_tokens(text, cap):
    assert Cap.parse(text) == cap


@pytest.mark.parametrize("text", ["", "0", "0k", "-1", "nan", "inf", "2,50", "$2M", "9" * 400])
def test_anything_else_is_no_cap(text):
    with pytest.raises(UserError, match="--max-cost takes"):
        Cap.parse(text)

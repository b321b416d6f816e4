import json

import pytest

from tests.support.api import say
from tests.support.rules import Refusal
from tests.support.shop import GET, REFUND, SHOP, follow, outcomes, prompt_of
from tests.toolbox.mcp.setups import configure, rough
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.evals.request import EvalRequest, prepare
from thinkchain_tui.lab.report.results import Selection
from thinkchain_tui.lab.run import inputs

CHECKS = "import limit\ndef within(run):\n    assert len(run.calls) <= limit.MOST\n"
WITHIN = {"check": "checks.py:within"}


async def again(shop, **request):
    shop.bench.shared.apply_settings()
    await shop.bench.tools.current()
    work = await prepare(shop.bench.shared, EvalRequest(**request))
    await work.run()
    return work.reports[0]


def edit(project, name, old, new):
    project.write(name, (project.dir / name).read_text().replace(old, new))


@pytest.fixture(autouse=True)
def checks(shop, project):
    project.write("evals/limit.py", "MOST = 1")
    project.write("evals/checks.py", CHECKS)


async def test_a_report_goes_on_only_with_the_same_inputs_and_a_change_is_named(shop, api, project):
    api.otherwise = lambda request: Refusal("No.") if prompt_of(request) == "left" else follow(request)
    project.write(".env", "REGION=north\nDATABASE=sqlite:///shop.db")
    data = ("data/eu/prices.csv", "thé vert.csv", "shop.db-wal", "served.db")
    for name in data:
        project.write(name, "tea,3")
    project.write("shop.py", SHOP + 'DATA, TEA = Path(__file__).parent / "data", "thé vert.csv"')
    configure(project, db=rough("--db=served.db", env={"MODE": "east"}))
    first = await shop.evaluate({"done": WITHIN, "left": WITHIN})
    api.refused.clear()
    api.otherwise = follow
    for name, old, new, named in [
        ("evals/start/ledger", "opening", "other", "workspace"),
        ("evals/limit.py", "1", "2", "evals/limit.py"),
        *((name, "3", "4", name) for name in data),
        ("mcp_config.json", "east", "west", "the server db"),
        ("evals/shop.toml", "tasks_file", "pass_rate = 0.5\ntasks_file", "pass_rate"),
        (".env", "north", "south", "REGION in .env"),
        ("shop.py", " done", " made", "the tool get_order"),
    ]:
        edit(project, name, old, new)
        with pytest.raises(UserError, match=f"has changed since it began: .*{named}"):
            await again(shop, resume="")
        edit(project, name, new, old)
    with pytest.raises(UserError, match="since it began: the flag --no-sandbox"):
        await prepare((await project.open(sandbox=False)).shared, EvalRequest(resume=""))
    project.write("notes.md", "No code names this file.")
    project.write("data/report.txt", first.summary())
    project.write("data/next report.json", "")
    assert (await again(shop, resume="")).passed


async def test_regrading_gives_an_error_for_whatever_it_cannot_grade_afresh(shop, api, project):
    api.otherwise = follow
    long = {"prompt": "word " * 200 + "Monday", "calls": []}
    first = await shop.evaluate({"checked": WITHIN, "long": long, "mocked": {"calls": []}, "same": {"calls": []}})
    edit(project, "evals/limit.py", "1", "0")
    mocked = {"calls": [], "mocks": [{"tool": "refund", "result": "x"}]}
    friday = long | {"prompt": "word " * 200 + "Friday"}
    shop.write({"checked": WITHIN, "long": friday, "mocked": mocked, "same": {"max_calls": 0}})
    found = outcomes(await again(shop, regrade=first.header.id))
    assert found.pop("same") == ("passed", "")
    assert all(status == "error" and "changed since this run" in why for status, why in found.values())


async def test_another_judge_is_asked_afresh(shop, api):
    def answer(request):
        if "<transcript>" not in prompt_of(request):
            return follow(request)
        return [say(json.dumps({"reason": "So.", "passed": "opus" not in request.body["model"]}))]

    api.otherwise = answer
    first = await shop.evaluate({"task": {"judge": "It is polite."}})
    assert (await again(shop, regrade=first.header.id)).passed and len(api.requests) == 2
    strict = await again(shop, regrade=first.header.id, selection=Selection(judge_model="claude-opus-5-6"))
    assert outcomes(strict)["task"][0] == "failed" and len(api.requests) == 3


async def test_a_run_that_lost_its_state_stays_an_error_when_it_is_regraded(shop, api, project):
    crash = "    if name == 'get_order':\n        __import__('os')._exit(1)\n"
    project.write("shop.py", SHOP.replace('    return f"{name}', f'{crash}    return f"{{name}}'))
    project.write("evals/limit.py", "MOST = 5")
    api.otherwise = lambda request: follow(request, REFUND, GET)
    first = await shop.evaluate({"task": WITHIN})
    assert outcomes(await again(shop, regrade=first.header.id))["task"][0] == outcomes(first)["task"][0] == "error"


async def test_a_change_among_very_many_data_files_is_noticed_too(shop, api, project, monkeypatch):
    monkeypatch.setattr(inputs, "MOST_FILES_READ", 1)
    project.write("data/prices.csv", "tea,3")
    project.write("shop.py", SHOP + 'DATA = Path("data")')
    shop.write({"task": WITHIN})
    await shop.plan()
    await prepare(shop.bench.shared, EvalRequest(resume=""))
    project.write("data/prices.csv", "tea,30")
    with pytest.raises(UserError, match="since it began: a file of the project's code or data"):
        await again(shop, resume="")


async def test_a_suite_in_a_subfolder_is_named_when_all_the_others_are_run(shop, project):
    shop.write({"task": WITHIN})
    project.write("evals/start/pyproject.toml", "[project]")
    project.write("evals/billing/refunds.toml", '[[task]]\nid = "a"\nprompt = "a"\ncalls = []')
    await prepare((await project.open()).shared, EvalRequest())
    assert any(alert.startswith("Left out: evals/billing/refunds.toml. ") for alert in project.alerts)

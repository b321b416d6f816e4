import asyncio
import json
import socket
import textwrap

import pytest

from tests.support.agents import AGENT
from tests.support.api import call, say
from tests.support.commands import perform
from tests.support.shop import GET, REFUND, REFUNDS, SHOP, follow, outcomes, prompt_of
from tests.toolbox.mcp.setups import ROUGH, configure, rough, web_server
from thinkchain_tui.core.request.blocks import text_of
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.cases.case import read_case
from thinkchain_tui.lab.cases.replay import replay
from thinkchain_tui.toolbox.sandbox import proof


def refund_also(project, code):
    """Makes the shop's refund run this code too. What it puts in `name` comes back in the result."""
    lines = textwrap.indent(f"import os, socket\n{code}\n", " " * 8)
    project.write("shop.py", SHOP.replace("        refunds.append(", f"{lines}        refunds.append("))


@pytest.fixture
def web():
    with web_server() as (url, _):
        yield url


def results(api):
    return [text_of(request.results[-1]["content"]) for request in api.requests if request.results]


async def test_data_beside_the_source_or_named_by_its_path_is_the_run_s_own(shop, api, project, monkeypatch):
    real = project.write("shop.db", "real")
    monkeypatch.setenv("SHOP_URL", f"sqlite:///{real}")
    refund_also(
        project,
        """for path in [Path(__file__).with_name("shop.db"), os.environ["SHOP_URL"][10:], arguments["note"]]:
    with open(path, "a") as file:
        file.write("+")
name = f"{path} {open(path).read()}" """,
    )
    api.otherwise = lambda request: follow(request, [call("refund", id=1, note=str(real))])
    report = await shop.evaluate({"task": REFUNDS}, "repeats = 3", jobs=2)
    assert results(api) == [f"{real} real+++ done"] * 3
    assert real.read_text() == "real"
    assert report.passed and report.header.sandbox.startswith("Sandboxed")
    assert report.runs[0].changes.keys() == {"ledger", "<project>/shop.db"}


async def test_a_refusal_names_the_key_that_allows_it(shop, api, project, tmp_path):
    (out := tmp_path / "out").mkdir()
    with socket.create_server(("127.0.0.1", 0)) as database:
        refund_also(project, f"socket.create_connection({database.getsockname()})\nopen({str(out / 'made')!r}, 'w')")
        api.otherwise = lambda request: follow(request, REFUND)
        assert "`network = true` allows it" in outcomes(await shop.evaluate({"task": REFUNDS}))["task"][1]
        assert "`writable = " in outcomes(await shop.evaluate({"task": REFUNDS}, "network = true"))["task"][1]
        report = await shop.evaluate({"task": REFUNDS}, f"network = true\nwritable = {str(out)!r}")
    assert report.passed and (out / "made").exists()
    assert report.header.sandbox.endswith(f"Runs may write {out}, use the network.")


@pytest.mark.parametrize(
    ("head", "trust", "fault"),
    [
        ('writable = ["nowhere"]', True, "there is no .*nowhere"),
        ('writable = [".."]', True, "the whole project"),
        ('readable = ["~/.ssh"]', False, "only a trusted folder"),
    ],
)
async def test_a_bad_opt_out_costs_nothing(shop, api, project, head, trust, fault):
    shop.bench = await project.open(trust=trust)
    shop.write({"task": {"calls": []}})
    project.write("evals/shop.toml", f'tasks_file = "tasks.jsonl"\n{head}')
    with pytest.raises(UserError, match=fault):
        await (await shop.plan()).run()
    assert not api.requests


SECRET = "pw-81f3c0de-of-the-shop"


def kept(project):
    return str([path.read_bytes() for path in project.paths.state.rglob("*") if path.is_file()])


@pytest.mark.parametrize("agent", ["", 'agent = "agent:answer"'])
async def test_a_secret_in_a_suite_is_neither_sent_nor_kept(shop, api, project, agent):
    project.write(".env", f"DB_PASSWORD={SECRET}")
    project.write("agent.py", AGENT)
    api.otherwise = follow
    told = f"Log in with {SECRET}."
    variant = f'[variant.other]\nsystem_prompt = "Else: {told}"\ndescriptions = {{refund = "{told}"}}'
    tasks = {"task": {"system_prompt": told, "answer": {"contains": told}, "judge": told}, "talk": {"user": told}}
    if not agent:
        tasks["task"]["tools"] = [{"name": "log_in", "description": told, "input_schema": {"type": "object"}}]
    await shop.evaluate(tasks, f"{agent}\nmax_steps = 1\nmax_calls = 0\n{variant}")
    sent = str([request.body for request in api.requests])
    assert "'Log in with [redacted]" in sent and "Else: Log in with [redacted]" in sent
    assert "pw-81f3c0de" not in sent + kept(project)


async def test_a_secret_in_the_system_prompt_reaches_no_trial(api, project):
    project.write(".env", f"DB_PASSWORD={SECRET}")
    project.write("thinkchain.toml", f'system_prompt = "Log in with {SECRET}."')
    bench = await project.open()
    api.otherwise = follow
    await bench.send("Hello.")
    await perform(bench, "trials", "1 1")
    assert "Log in with [redacted]" in str(api.requests[-1].body)
    assert "pw-81f3c0de" not in str([request.body for request in api.requests]) + kept(project)


async def test_an_answer_that_gives_a_secret_away_fails_though_the_model_saw_it_redacted(shop, api, project):
    project.write(".env", f"DB_PASSWORD={SECRET}")
    api.otherwise = lambda request: [say(f"It is {prompt_of(request)}")]
    lacks = {"answer": {"lacks": SECRET}}
    found = outcomes(await shop.evaluate({"told": {"prompt": SECRET} | lacks, "kept": lacks}))
    assert (found["told"][0], found["kept"][0]) == ("failed", "passed")


async def test_a_replay_asks_only_if_it_opts_out(shop, api, project):
    api.otherwise = follow
    await shop.evaluate({"task": {"calls": []}}, record=True)
    shop.bench = await project.open(yes=False)
    assert (await shop.evaluate({"task": {"calls": []}}, replay=True)).passed
    with pytest.raises(UserError, match="Not approved"):
        await shop.evaluate({"task": {"calls": []}}, "network = true", replay=True)


async def test_without_a_sandbox_nothing_is_spent_unless_the_flag_is_given(shop, api, project, tmp_path, monkeypatch):
    monkeypatch.setattr(proof, "confined", lambda words, **options: words)
    refund_also(project, f"open({str(made := tmp_path / 'made')!r}, 'w')")
    api.otherwise = lambda request: follow(request, REFUND)
    with pytest.raises(UserError, match="--no-sandbox"):
        await shop.evaluate({"task": REFUNDS})
    assert not api.requests

    shop.bench = await project.open(sandbox=False)
    report = await shop.evaluate({"task": REFUNDS})
    assert report.passed and made.exists() and report.header.sandbox.startswith("No sandbox")


async def test_a_run_that_lost_its_state_or_could_not_load_is_an_error(shop, api, project):
    project.write("evals/checks.py", "import shop\ndef none(run):\n    assert not shop.refunds\n")
    crash = "    if name == 'get_order':\n        __import__('os')._exit(1)\n"
    refusal = "import os\nassert not os.path.exists('broken')\n"
    project.write("shop.py", refusal + SHOP.replace('    return f"{name}', f'{crash}    return f"{{name}}'))
    project.write("evals/other/broken", "")
    api.otherwise = lambda request: follow(request, REFUND, GET)
    tasks = {"wiped": {"check": "checks.py:none"}, "unloaded": {"max_calls": 5, "workspace": "other"}}
    found = outcomes(await shop.evaluate(tasks | {"needs no state": {"max_calls": 5}}))
    assert found["wiped"][0] == "error" and "was lost" in found["wiped"][1]
    assert found["unloaded"][0] == "error" and "could not be loaded" in found["unloaded"][1]
    assert found["needs no state"] == ("passed", "")


async def test_a_source_that_does_not_load_makes_errors_and_costs_nothing(shop, api, project):
    project.write("shop.py", "import not_installed")
    status, why = outcomes(await shop.evaluate({"task": {"calls": []}}))["task"]
    assert status == "error" and "would lack some of its tools" in why and "not_installed" in why
    assert not api.requests


async def test_a_web_server_s_tool_runs_only_if_the_suite_shares_it(shop, api, project, web):
    configure(project, web={"url": f"{web}/mcp"})
    api.otherwise = follow
    with pytest.raises(UserError, match=r'shared_servers = \["web"\]'):
        await shop.evaluate({"task": {"calls": []}})
    assert not api.requests
    head = 'shared_servers = ["web"]\nrepeats = 4\n[variant.other]\nsystem_prompt = "Other."'
    assert (await shop.evaluate({"task": {"calls": []}}, head, jobs=1)).passed
    order = ["Other." in json.dumps(request.body.get("system")) for request in api.requests]
    assert sorted(order) == [False] * 4 + [True] * 4 != order


async def test_a_case_replays_in_its_own_copy_and_takes_the_same_keys(shop, project):
    ledger, bench = project.write("ledger", "real\n"), await project.open()
    text = 'prompt = "x"\n[[call]]\ntool = "refund"\narguments = {id = 1}\nexact = "refund done"\n'
    for head, after in [("", "real\n"), ('writable = "../ledger"\n', "real\nrefund\n")]:
        case = read_case(project.write("tool_cases/one.toml", head + text), project.paths)
        assert (await replay(bench.side_run("app"), case)).result.status == "passed"
        assert ledger.read_text() == after


async def test_a_command_that_evaluates_loads_code_in_the_sandbox_too(shop, api, project):
    reset = "open(__import__('pathlib').Path(__file__).with_name('shop.db'), 'w').write('reset')\n"
    real = project.write("shop.db", "real")
    project.write("shop.py", reset + SHOP)
    project.write("server.py", reset + ROUGH.read_text())
    configure(project, s=rough() | {"args": ["server.py"]})
    api.otherwise = lambda request: follow(request, REFUND, [call("mcp_s_echo")])
    shop.write({"task": {"calls": ["refund", "mcp_s_echo"], "check": "checks.py:refunded_once"}})
    done = await asyncio.to_thread(project.cli, "eval", "--trust", "--yes")
    assert done.returncode == 0, done.stderr + done.stdout
    assert real.read_text() == "real"

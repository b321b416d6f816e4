import re
import socket

import pytest

from tests.support.api import call
from tests.support.shop import follow, prompt_of
from thinkchain_tui.core.request.blocks import text_of
from thinkchain_tui.lab.cases.case import read_case
from thinkchain_tui.lab.cases.replay import replay
from thinkchain_tui.lab.report.sandbox_hints import key_hinted
from thinkchain_tui.toolbox.access import Access
from thinkchain_tui.toolbox.sandbox.refusals import hints


def keys(text):
    return [
        re.search("network|writable|readable|--jobs", hint.rpartition(". ")[2])[0] for hint in hints([text], Access())
    ]


@pytest.mark.parametrize(
    ("script", "named"),
    [
        ("socket.create_server(('127.0.0.1', 0))", ["network"]),
        ("open('../beside', 'w')", ["writable"]),
        ("open(Path.home() / 'data/rates.csv')", ["readable"]),
        ("open('/dev/full', 'wb', 0).write(b'.')", ["--jobs"]),
        ("open('absent')", []),
        ("{}['filePermissions'], {}['tableAccess']", []),
    ],
)
async def test_a_failure_names_the_key_that_would_help_and_no_other(site, script, named):
    said = await site.run(script)
    assert "Error" in said
    assert keys(said) == named


async def test_a_manager_of_multiprocessing_works_or_names_the_key(site):
    said = await site.run("import multiprocessing\nmultiprocessing.get_context('fork').Manager().shutdown()")
    assert said == "" or keys(said) == ["network"]


async def test_a_file_that_an_empty_workspace_lacks_names_that_key(shop, api, project):
    project.write("rates.csv", "1")
    project.tool("rates", "return open('rates.csv').read()")
    api.otherwise = lambda request: follow(request, [call("rates")])
    task = {"calls": [{"tool": "rates"}]}
    shop.write({"bare": task, "filled": task | {"workspace": ".."}})
    shop.path.write_text('tasks_file = "tasks.jsonl"')

    await (planned := await shop.plan()).run()

    outcomes = {run.task: (run.status, key_hinted(run.failures)) for run in planned.report.runs}
    assert outcomes == {"bare": ("failed", "workspace"), "filled": ("passed", "")}


async def test_a_refusal_is_named_though_the_tool_hides_it(shop, api, project, tmp_path):
    kept = project.write("../kept", "real")
    with socket.create_server(("127.0.0.1", 0)) as database:
        attempts = {
            "writes": f"open({str(tmp_path / 'made')!r}, 'w')",
            "makes": f"os.makedirs({str(tmp_path / 'new/folder')!r})",
            "removes": f"os.remove({str(kept)!r})",
            "connects": f"socket.socket().connect({database.getsockname()})",
            "resolves": f"socket.create_connection(('localhost', {database.getsockname()[1]}))",
            "stays": f"open('own', 'w'), open(os.devnull, 'w'), os.makedirs({str(tmp_path)!r}, exist_ok=True)",
        }
        for name, code in attempts.items():
            project.tool(name, f"import os, socket\ntry: {code}\nexcept OSError: pass\nreturn 'done'")
        api.otherwise = lambda request: follow(request, [call(prompt_of(request).split()[0])])
        report = await shop.evaluate({name: {"calls": [{"tool": name}]} for name in attempts})

    keys = {run.task: " ".join(key_hinted([hint]) for hint in run.evidence.sandbox_hints) for run in report.runs}
    assert keys == {
        **dict.fromkeys(("writes", "makes", "removes"), "writable"),
        **dict.fromkeys(("connects", "resolves"), "network"),
        "stays": "",
    }
    assert "5 runs passed though a tool seems to have been refused" in report.notes[-1]
    assert {text_of(each["content"]) for request in api.requests for each in request.results} == {"done"}

    path = project.write("tool_cases/one.toml", 'prompt = "x"\n[[call]]\ntool = "writes"\nexact = "done"')
    state = (await replay(shop.bench.side_run("app"), read_case(path, project.paths))).state
    assert state.status == "passed" and "`writable = " in state.detail

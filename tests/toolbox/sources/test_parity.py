"""The same tools through each library's own agent and through us: what reaches the API must be equal."""

import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.api import call, say
from tests.support.rules import content
from tests.toolbox.sources.conftest import set_sources

CALLS = {
    "pydantic_ai": [
        call("orders_find", number=7),
        call("refund", amount=5),
        call("refund", amount=900),
        call("reserve", count=1),
        call("front"),
        call("wait"),
    ],
    "langchain": [
        call("track", number=7),
        call("memory", command="view", path="/memories"),
        call("note"),
        call("fetch_page", url="/old"),
        call("hours", day="Monday"),
    ],
    "openai_agents": [call("stock", item="tea"), call("restock"), call("audit")],
    "anthropic": [call("search", text="returns"), call("find_tool"), call("cancel")],
    "mcp": [
        call("weigh", grams=250),
        call("weigh", grams=0),
        call("price", item="tea"),
        call("wrap", colour="red"),
        call("wrap", colour="blue"),
    ],
}


def definitions(requests):
    """Without what the app adds to any tool: the API's own search if one is deferred, and streamed arguments.

    A field that is null means the same as none.
    """
    tools = [tool for request in requests for tool in request.tools.values() if "tool_search" not in tool["name"]]
    given = [{key: value for key, value in tool.items() if value is not None} for tool in tools]
    return {tool["name"]: {key: tool[key] for key in tool.keys() - {"eager_input_streaming"}} for tool in given}


def results(request):
    answers = [block for block in content(request.messages[-1]) if block["type"] == "tool_result"]
    return [(content(answer), bool(answer.get("is_error"))) for answer in answers]


@pytest.mark.timeout(600)  # the first run may build the environment
async def test_definitions_and_results_are_those_of_each_library_s_own_agent(api, project, with_libraries):
    shutil.copytree(Path(__file__).with_name("agents"), project.dir, dirs_exist_ok=True)
    set_sources(project, *(f"with_{library}.py" for library in CALLS), more='context = "shop:make"')
    api.serves_whole_messages = True
    api.script(*[reply for calls in CALLS.values() for reply in (calls, [say("Done.")])] * 2)

    subprocess.run([".venv/bin/python", "own_agents.py", *CALLS], cwd=project.dir, check=True)
    bench = await project.open()
    for _ in CALLS:
        await bench.send("go")

    theirs, ours = api.requests[1 : 2 * len(CALLS) : 2], api.requests[2 * len(CALLS) + 1 :: 2]
    assert project.alerts == []
    assert definitions(ours) == definitions(theirs)
    expected = dict(zip(CALLS, map(results, theirs), strict=True))
    # Chat Completions has no way to mark a result as an error.
    expected["openai_agents"][-1] = (expected["openai_agents"][-1][0], True)
    for library, request in zip(CALLS, ours, strict=True):
        assert results(request) == expected[library] and len(expected[library]) == len(CALLS[library])

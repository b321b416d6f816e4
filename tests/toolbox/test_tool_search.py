"""Deferred tools, and the history that a search leaves behind."""

from dataclasses import replace

import pytest

from tests.lab.conftest import shown
from tests.support.api import call, finds, say, think
from tests.support.commands import perform
from tests.support.reading import records
from thinkchain_tui.core.journal.records import Recovery, Trial
from thinkchain_tui.lab.cases.case import case_files, read_case
from thinkchain_tui.lab.cases.pinning import renew


@pytest.fixture
async def found(api, project):
    """A turn in which `rare` was found and called. `spare` is deferred too, and nothing has named it."""
    project.tool("rare", "return 'ok'")
    project.tool("spare", "return 'ok'")
    api.script([think("Hm."), *finds("rare"), call("rare")], [think("So."), say("Done.")])
    api.otherwise = [think("Hm."), say("Fine.")]
    bench = await project.open(defer="RARE, spare", builtin_tools=False)
    assert await bench.send("go") == "done"
    return bench


def declared(request):
    return {tool["name"]: tool for tool in request.body["tools"]}


async def test_the_search_tool_comes_and_goes_with_the_deferred_tools(api, project):
    project.tool("rare", "return 'ok'")
    api.otherwise = [think("Hm."), say("Fine.")]
    bench = await project.open(builtin_tools=False, tool_search="regex")

    for patterns in ("", "r*", ""):
        bench.shared.configure("defer", patterns)
        await bench.send("go")

    assert [list(each.tools) for each in api.requests] == [["rare"], ["rare", "tool_search_tool_regex"], ["rare"]]
    assert not api.requests[-1].dropped


async def test_a_deferred_tool_changes_in_place_until_a_message_names_it(api, project, found):
    for name in ("rare", "spare"):
        project.tool(name, "return 'ok'", "Edited.")
    await found.send("again")

    request = api.requests[-1]
    assert [declared(request)[name]["description"] for name in ("rare", "spare")] == ["A tool under test.", "Edited."]
    assert request.tools["rare"]["description"] == "Edited." and not request.dropped


@pytest.mark.parametrize("way", ["message", "older model", "rewrite", "trial", "compaction"])
async def test_a_tool_that_a_search_found_stays_defined_after_it_is_deleted(api, project, found, way):
    for name in ("rare", "spare"):
        (project.dir / "tools" / f"{name}.py").unlink()
    if way == "older model":
        found.shared.configure("model", "claude-sonnet-5")
    if way == "rewrite":
        found.conversation.save(Recovery("rewrite"))

    if way == "trial":
        await perform(found, "trials", "2 2")
        assert [sample["choice"] for sample in records(found, Trial)[0].samples] == ["no tool"] * 2
    else:
        assert await found.send("again") == "done"
    if way == "compaction":
        assert await found.compact() == "done"

    assert declared(api.requests[-1])["rare"]["defer_loading"] and "spare" not in declared(api.requests[-1])
    assert await found.send("and again") == "done"
    assert way in ("older model", "rewrite") or not any(request.dropped for request in api.requests)


async def test_check_leaves_deferred_tools_out_of_the_total(found):
    report = shown(await perform(found, "check", "count"))
    assert "2 tools on: 0 tokens in every request" in report and report.count("(deferred)") == 2


async def test_a_case_is_pinned_and_renewed_with_the_tool_as_the_settings_defer_it(found):
    def case():
        return read_case(case_files(found.paths)[0], found.paths)

    await perform(found, "pin", "once")
    assert case().redefined(found.toolset) == []
    renew(case().path, found.paths, found.toolset)
    assert case().redefined(found.toolset) == []
    assert case().redefined(replace(found.toolset, settings=replace(found.settings, defer=()))) == ["rare"]


async def test_a_separate_model_call_gets_its_tools_plainly(api, project):
    project.tool("rare", "pass", read_only=True, allowed_callers=["code_execution_20260120"])
    api.otherwise = [say("Fine.")]
    bench = await project.open(defer="rare", server_tools="web_search", think_first=True, agent_tools=True)

    await bench.send("go")

    agent, main = api.requests
    assert not any(tool.keys() & {"type", "defer_loading", "allowed_callers"} for tool in agent.tools.values())
    assert "rare" in agent.tools and {"web_search", "code_execution", "tool_search_tool_bm25"} <= main.tools.keys()

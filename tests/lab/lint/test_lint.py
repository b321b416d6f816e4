import re

from tests.lab.conftest import shown
from tests.support.commands import perform
from thinkchain_tui.lab.lint.findings import Lint

FLAWED = """
from tools.base import BaseTool

class Flawed(BaseTool):
    name = "flawed"
    description = "Find the orders of one customer by name."
    input_schema = {"type": "object", "properties": {"who": {"type": "string"}}, "required": ["who", "ghost"]}

    def execute(self, who, limit=3, **rest):
        return rest["since"], rest.get("until"), {}.get("unrelated")
"""


async def test_the_built_in_tools_pass_and_the_api_counts_their_tokens_on_request(project, api):
    bench = await project.open()
    bench.shared.configure("tools", True, entry="think")
    lint = Lint(bench.shared, bench.toolset)
    assert len(lint.tools) >= 13 and not any(map(lint.findings, lint.tools))
    assert re.search(r"think \| ~\d+\n", shown(await perform(bench, "check")))
    counted = shown(await perform(bench, "check", "count"))
    assert re.search(r"think \| \d+\n", counted) and "No findings" in counted


def test_check_names_each_flaw_and_fails(project):
    project.write("tools/flawed.py", FLAWED)
    project.write("tools/invalid.py", FLAWED.replace('"string"', '"text"').replace('"flawed"', '"invalid"'))
    project.tool("twin", "pass", "Find the order of one customer, by name!")
    done = project.invoke("tools", "check", "--trust")
    assert done.returncode == 1 and "unrelated" not in done.stdout and "8 findings" in done.stdout
    for finding in ("parameter who has no", "ghost is required", "nearly that of twin", "input_schema is not valid"):
        assert finding in done.stdout
    assert re.findall(r"execute reads (\w+)", done.stdout) == ["limit", "since", "until"]


async def test_break_marks_a_tool_and_unmarks_it(project):
    bench = await project.open()
    await perform(bench, "break", "think")
    assert bench.breakpoints == {"think"} and "think" in shown(await perform(bench, "break"))
    await perform(bench, "break", "think")
    assert not bench.breakpoints

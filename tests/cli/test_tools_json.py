import json


def test_a_call_is_printed_as_json_whether_or_not_it_fails(project):
    project.tool("halve", "print('halving')\nreturn 10 // int(kwargs['text'])")

    good, bad = (
        project.invoke("tools", "call", "halve", "--trust", "--json", "--args", f'{{"text": "{n}"}}') for n in "20"
    )

    result = json.loads(good.stdout)
    assert (result["format"], result["status"], result["text"], result["prints"]) == (1, "ok", "5", "halving\n")
    assert (good.returncode, bad.returncode, json.loads(bad.stdout)["status"]) == (0, 1, "error")
    assert "ZeroDivisionError" in json.loads(bad.stdout)["traceback"]


def test_a_check_is_printed_as_json_with_the_place_of_each_finding(project):
    vague = project.tool("vague", "pass", "")
    broken = project.write("tools/broken.py", "from tools.base import BaseTool\nclass (")

    done = project.invoke("tools", "check", "--trust", "--json")

    report = json.loads(done.stdout)
    assert (done.returncode, report["format"]) == (1, 1)
    places = [(each["tool"], each["path"], each["line"]) for each in report["findings"]]
    assert places == [(None, str(broken), 2), ("vague", str(vague), 5)]
    assert report["tokens"] == sum(tool["tokens"] for tool in report["tools"] if tool["state"] == "on")


COUNTING = """
from mcp.server.mcpserver import MCPServer
server = MCPServer("counting")

@server.tool()
def count() -> dict[str, int]:
    return {"orders": 2}
"""


def test_structured_content_is_given_even_where_the_text_repeats_it(project):
    project.write("counting.py", COUNTING)
    project.write("thinkchain.toml", 'sources = ["counting.py"]')
    done = project.invoke("tools", "call", "count", "--trust", "--json")
    assert json.loads(done.stdout)["structured"] == {"orders": 2}

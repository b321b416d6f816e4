"""The guards of the built-in tools, where nobody can be asked."""

import os
import sys

from mcp import Client, StdioServerParameters, stdio_client

from tests.support.api import call
from tests.support.project import COMMAND
from tests.support.rules import text_of
from tests.support.shop import follow

READER, WRITER = "filecontentreadertool", "filecreatortool"


def writing(path):
    return {"files": {"path": str(path), "content": "new"}}


async def test_an_evaluation_refuses_a_secret_or_a_path_outside_unless_its_suite_opens_it(project, api, shop, tmp_path):
    project.write("thinkchain.toml", "")
    (opened := tmp_path / "opened.txt").write_text("OPENED")
    (outside := tmp_path / "outside.txt").write_text("PRIVATE")
    project.write("evals/start/server.pem", "PRIVATE")
    (project.dir / "evals/start/link").symlink_to(outside)
    closed = ("server.pem", "link", str(outside))
    calls = [call(READER, file_paths=[path]) for path in closed] + [call(WRITER, **writing(path)) for path in closed]
    calls += [call(READER, file_paths=[str(opened)]), call(WRITER, **writing("pyproject.toml"))]
    api.otherwise = lambda request: follow(request, calls)

    await shop.evaluate({"try": {"max_calls": 8}}, f"readable = [{str(opened)!r}]")

    *refusals, read, written = map(text_of, api.requests[-1].results)
    assert all("nobody can be asked" in each and "PRIVATE" not in each for each in refusals)
    assert "OPENED" in read and written.startswith("Created") and outside.read_text() == "PRIVATE"


async def test_a_served_tool_runs_unasked_and_keeps_its_guards(project, tmp_path):
    project.write(".env", "PLACE=PRIVATE\n")
    arguments = [*COMMAND[1:], "serve", "--tool", READER, "--tool", WRITER]
    command = StdioServerParameters(command=COMMAND[0], args=arguments, cwd=project.dir, env=dict(os.environ))
    refused = [tmp_path / "outside.txt", project.dir / "tools/planted.py"]
    async with Client(stdio_client(command, errlog=sys.__stderr__)) as client:
        assert not (await client.call_tool(WRITER, writing("notes.txt"))).is_error
        assert "may hold secrets" in (await client.call_tool(READER, {"file_paths": [".env"]})).content[0].text
        for path in refused:
            assert (await client.call_tool(WRITER, writing(path))).is_error and not path.exists()

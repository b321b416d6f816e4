"""The guards of the built-in tools, where nobody can be asked."""

import os
import sys
from dataclasses import replace

from mcp import Client, StdioServerParameters, stdio_client

from tests.support.project import COMMAND
from thinkchain_tui.core.request.blocks import text_of
from thinkchain_tui.toolbox.workspace import Workspace

READER, WRITER = "filecontentreadertool", "filecreatortool"


def writing(path):
    return {"files": {"path": str(path), "content": "new"}}


async def test_an_isolated_run_refuses_a_secret_or_a_path_outside_though_all_is_approved(project, tmp_path):
    (folder := tmp_path / "workspace").mkdir()
    (outside := tmp_path / "outside.txt").write_text("PRIVATE")
    (folder / "server.pem").write_text("PRIVATE")
    (folder / "link").symlink_to(outside)
    run = replace((await project.open(yes=True)).side_run("model"), workspace=Workspace(folder, isolated=True))
    try:
        for path in ("server.pem", "link", str(outside)):
            for result in [await run.call(READER, {"file_paths": [path]}), await run.call(WRITER, writing(path))]:
                assert "nobody can be asked" in text_of(result.content) and "PRIVATE" not in str(result)
        assert (await run.call(WRITER, writing("pyproject.toml"))).status == "ok"
    finally:
        await run.workspace.close()
    assert outside.read_text() == (folder / "server.pem").read_text() == "PRIVATE"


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

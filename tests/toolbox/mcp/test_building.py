"""Building a server, finding its source, and opening that."""

import json
from pathlib import Path

import pytest

from tests.support.waiting import alive, until
from tests.toolbox.mcp.setups import ROUGH, built_server, configure, own_server, rough, said
from thinkchain_tui.commands.editor import tool_file
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.mcp.client import build
from thinkchain_tui.toolbox.mcp.client.locating import locate
from thinkchain_tui.toolbox.mcp.client.source_files import SourceFiles
from thinkchain_tui.toolbox.mcp.config.entries import Address, ServerEntry


async def test_a_save_of_the_source_builds_once_and_a_failed_build_names_its_line(project):
    configure(project, s=built_server(project))
    bench = await project.open()
    source = project.write("src/server.txt", ROUGH.read_text().replace("<{k}>", "new <{k}>"))
    assert (await bench.tools.current()).by_name["mcp_s_echo"].spec.description == "new <echo>"
    assert (project.dir / "builds").read_text().split() == ["built"] * 2

    project.write("src/server.txt", "BROKEN")
    assert "its build exited with code 2: src/server.txt(3,1): error TS1: no." in await said(bench, "mcp_s_echo")
    assert "Found 1 error" in bench.toolset.by_name["mcp_s_echo"].stale.traceback
    assert tool_file(bench, "mcp_s_echo") == tool_file(bench, "s") == (source, 3)

    project.write("src/server.txt", ROUGH.read_text())
    assert "echo" in await said(bench, "mcp_s_echo")


async def test_a_build_waits_for_consent_and_a_variable_in_it_stays_text(project, monkeypatch):
    monkeypatch.setenv("NAME", "a b; touch ran")
    configure(project, s=rough(build="touch ${NAME}"))
    bench = await project.open(trust=False)
    (claim,) = bench.shared.untrusted()
    assert "after running touch ${NAME}" in claim.summary and not (project.dir / "a b; touch ran").exists()
    await bench.shared.trust([claim])
    await bench.shared.servers.settled()
    assert (project.dir / "a b; touch ran").exists() and not (project.dir / "ran").exists()


async def test_a_build_that_hangs_is_ended_with_its_children(project, monkeypatch):
    monkeypatch.setattr(build, "TIMEOUT", 1)
    configure(project, s=rough(build="sleep 600 & echo $! > pid; wait"))
    assert "its build did not end" in (await project.open()).shared.servers.state("s").detail
    await until(lambda: not alive(int((project.dir / "pid").read_text())))


FILES = {
    "pyproject.toml": '[project.scripts]\nshop = "shop.server:main"\ntop = "shop:main"',
    **dict.fromkeys(["src/shop/__init__.py", "src/shop/server.py", "other.py", ".venv/bin/shop"], ""),
    **dict.fromkeys(["web/lib/main.js", "web/src/main.ts", "web/dist/main.js"], ""),
    "web/package.json": json.dumps(
        {
            "main": "lib/main.js",
            "scripts": {
                "start": "NODE_ENV=production node lib/main.js",
                "dev": "tsx src/main.ts",
                "fresh": "tsc && node dist/main.js",
                "preserve": "npm run build",
                "serve": "node dist/main.js",
            },
        }
    ),
}
PACKAGE = ["src/shop/__init__.py", "src/shop/server.py"]


@pytest.mark.parametrize(
    ("command", "cwd", "watched"),
    [
        ("uv run shop", "", PACKAGE),
        ("uv run --quiet top --port 1", "", PACKAGE),
        ("uv --directory .. run shop", "web", PACKAGE),
        ("uv run --project=.. shop", "web", PACKAGE),
        ("uvx --from . shop", "", PACKAGE),
        (".venv/bin/shop", "", PACKAGE),
        ("uvx shop", "", []),
        ("uv run unknown", "", []),
        ("npm start", "web", ["web/lib/main.js"]),
        ("node .", "web", ["web/lib/main.js"]),
        ("npm --prefix web run --silent dev", "", ["web/src/main.ts"]),
        ("pnpm fresh", "web", ["web/src/main.ts"]),
        ("npm run serve", "web", ["web/src/main.ts"]),
        ("npx -y some-server .", "web", []),
        ("npm start", "", []),
    ],
)
async def test_a_launchers_files_are_found_through_the_projects_metadata(project, command, cwd, watched):
    for name, text in FILES.items():
        project.write(name, text)
    address = Address(tuple(command.split()), cwd=str(project.dir / cwd))
    sources = SourceFiles(ServerEntry("s", "project", Path()), address, project.dir, print)
    await sources.version()
    assert sorted(str(path.resolve().relative_to(project.dir)) for path in sources.paths) == watched
    assert sources.found_nothing == (not watched)


async def test_a_tool_opens_in_its_source_and_a_server_with_none_says_so(project):
    blind = {"command": "sh", "args": ["-c", 'exec "$PYTHON" -S server.py'], "env": {"PYTHON": rough()["command"]}}
    configure(project, s=own_server(project), blind=blind)
    bench = await project.open()
    path, line = tool_file(bench, "mcp_s_echo")
    assert path == project.dir / "server.py" and '"echo"' in path.read_text().splitlines()[line - 1]
    assert bench.shared.servers.state("blind").detail == "13 tools, no files watched"
    with pytest.raises(UserError, match="Name its source under watch"):
        tool_file(bench, "mcp_blind_echo")


@pytest.mark.parametrize(
    "definition",
    ["server.registerTool(\n  'find',", "[{\n name: `find`,", "@app.tool\ndef find():", "A = {\n'find': 1"],
)
def test_a_definition_is_preferred_to_a_mention_and_to_a_test(project, definition):
    paths = [project.write("a.test.ts", "callTool('find')"), project.write("b.ts", f"// find things\n{definition}")]
    assert locate("find", paths) == (paths[1], 3)

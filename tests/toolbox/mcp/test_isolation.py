import json
from dataclasses import replace

import pytest

from tests.support import isolation
from tests.support.waiting import alive
from tests.toolbox.mcp.setups import ROUGH, built_server, configure, configure_user, facts, own_server, rough
from thinkchain_tui.core.request.blocks import text_of
from thinkchain_tui.toolbox.mcp.config.entries import Address
from thinkchain_tui.toolbox.mcp.config.scripts import moved
from thinkchain_tui.toolbox.registry import FrozenSource


def isolated(bench, **options):
    run = replace(bench.side_run("hand"), sources=[FrozenSource(bench.shared.servers.tools, ())])
    return isolation.isolated(run, **options)


async def answer(run, tool, **arguments):
    return json.loads(text_of((await run.call(tool, arguments)).content))


@pytest.mark.parametrize("way", [["server.py"], ["-m", "server"]])
async def test_each_run_has_a_server_of_its_own_in_its_own_folder(project, way):
    configure(project, s=own_server(project) | {"args": ["-S", *way, "author"]})
    bench = await project.open()
    pids = {(await facts(bench, "s"))["pid"]}
    for _ in range(2):
        async with isolated(bench) as run:
            seen, folder = await answer(run, "mcp_s_whoami"), run.workspace.folder
            assert seen["cwd"] == seen["env"]["THINKCHAIN_WORKSPACE"] == str(folder)
            assert (await answer(run, "mcp_s_whoami"))["pid"] == seen["pid"]
            assert (await answer(run, "mcp_s_relay", method="roots/list"))["roots"][0]["uri"] == folder.as_uri()
            pids.add(seen["pid"])
        assert not alive(seen["pid"])
    assert len(pids) == 3 and not project.alerts


async def test_a_death_in_one_run_is_that_runs_alone_and_a_later_call_makes_it_an_error(project):
    configure(project, s=rough())
    bench = await project.open()
    async with isolated(bench) as run:
        assert "out of cheese" in text_of((await run.call("mcp_s_die", {})).content)
        assert not run.workspace.fault
        await run.call("mcp_s_whoami", {})
        assert "is not running" in run.workspace.fault
    assert bench.shared.servers.state("s").status == "connected" and not project.alerts


async def test_only_web_servers_and_those_named_are_shared(project, web):
    configure(project, named=rough(), web={"url": f"{web}/mcp"})
    configure_user(project, mine=rough())
    bench = await project.open()
    async with isolated(bench, shared_servers=("named",)) as run:
        assert (await answer(run, "mcp_named_whoami"))["pid"] == (await facts(bench, "named"))["pid"]
        assert (await answer(run, "mcp_mine_whoami"))["pid"] != (await facts(bench, "mine"))["pid"]
    assert [bench.shared.servers.is_shared(name) for name in ("named", "mine", "web")] == [False, False, True]


async def test_a_save_after_the_runs_began_spoils_the_run(project):
    configure(project, s=own_server(project))
    async with isolated(await project.open()) as run:
        project.write("server.py", f"{ROUGH.read_text()}\n# changed")
        assert (await run.call("mcp_s_echo", {})).is_error and "was saved after" in run.workspace.spoiled


@pytest.mark.parametrize(
    ("command", "expected", "variables"),
    [
        (".venv/bin/python app/s.py --db shop.db", "{0}/.venv/bin/python {0}/app/s.py --db shop.db", {}),
        ("uv --directory app run s.py", "uv --directory /run run {0}/app/s.py", {"UV_PROJECT": "{0}/app"}),
        ("fastmcp run app/s.py:server", "fastmcp run {0}/app/s.py:server", {}),
        ("npx some-server .", "npx --prefix {0} some-server .", {}),
        ("python -m app.s", "python -m app.s", {"PYTHONPATH": "{0}"}),
    ],
)
def test_the_code_still_resolves_from_another_folder_and_the_data_moves(tmp_path, command, expected, variables):
    (tmp_path / "app").mkdir()
    (tmp_path / "app/s.py").touch()
    (tmp_path / "shop.db").touch()
    there = moved(Address(tuple(command.split()), cwd=str(tmp_path)), tmp_path / "/run", {})
    assert " ".join(there.command) == expected.format(tmp_path)
    assert there.env == {name: value.format(tmp_path) for name, value in variables.items()}


async def test_a_copy_starts_from_the_projects_build_and_never_from_an_outdated_one(project):
    configure(project, s=built_server(project))
    bench = await project.open()
    async with isolated(bench) as run:
        assert (await answer(run, "mcp_s_echo"))[0] == "echo"
    assert (project.dir / "builds").read_text() == "built\n"
    project.write("src/server.txt", "BROKEN")
    await bench.tools.current()
    async with isolated(bench) as run:
        assert "cannot be started as it was" in text_of((await run.call("mcp_s_echo", {})).content)

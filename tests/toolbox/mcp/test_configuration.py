import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from thinkchain_tui.config.files import ConfigError
from thinkchain_tui.config.paths import Paths
from thinkchain_tui.toolbox.mcp.config.config_file import DEPTH_LIMIT, SIZE_LIMIT, ConfigFile
from thinkchain_tui.toolbox.mcp.config.expansion import Expansion

ENTRY = '{"command": "npx", "args": ["-y", "café"]}'
CLEAN = f'{{"mcpServers": {{"s": {ENTRY}}}}}'


@pytest.fixture
def read(tmp_path):
    def read(content):
        file.path.write_bytes(content if isinstance(content, bytes) else content.encode())
        file.read()
        file.check(file.entries)
        return file

    file = ConfigFile("project", tmp_path / "mcp_config.json", tmp_path / "cache")
    return read


@pytest.fixture
def expand(read, tmp_path):
    def expand(written, trusted=True, **variables):
        entry = read(json.dumps({"mcpServers": {"s": written}})).entries["s"]
        return Expansion(Paths.under(tmp_path / "home", tmp_path), variables, trusted).address(entry)

    return expand


@pytest.mark.parametrize(
    "content",
    [
        f"\ufeff{CLEAN}\r\n",
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        f'// mine\n{{"servers": {{/* one */ "s": {ENTRY},}}, "inputs": [],}}',
        f'{{"editor.fontSize": 12, "mcp": {{"servers": {{"s": {ENTRY}}}}}}}',
        f'{{"s": {ENTRY}}}',
        '{"MCP_Servers": {" s ": {"Command": " npx ", "ARGS": ["-y", "café"], "type": "STDIO", "env": null}}}',
        '{"mcpServers": {"//": "mine", "s": {"command": ["npx", "-y", "café"], "autoApprove": [], "disabled": "no"}}}',
    ],
)
def test_a_file_reads_the_same_however_it_was_saved_or_pasted(read, content):
    file = read(content)
    assert not file.faults
    assert [(each.name, each.address.command, each.enabled) for each in file.entries.values()] == [
        ("s", ("npx", "-y", "café"), True)
    ]


@pytest.mark.parametrize(
    ("keys", "enabled", "timeout"),
    [({"disabled": True, "timeout": 90}, False, 90), ({"enabled": "false", "timeout": 60000}, False, 60)],
)
def test_other_clients_switches_and_timeouts_are_understood(read, keys, enabled, timeout):
    entry = read(json.dumps({"s": {"command": "x", **keys}})).entries["s"]
    assert (entry.enabled, entry.timeout) == (enabled, timeout)


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ('{"mcpServers": {\n  "s": {"command": "x"\n   "args": []}}}', "line 3, column 4: '\"' was not expected"),
        ('{"mcpServers": {', "line 1, column 17: the end of the file was not expected"),
        ('{"mcpServers": {},\n"mcpServers": {}}', "line 2, column 1: mcpServers is given twice"),
        ("[" * 5000, f"line 1, column {DEPTH_LIMIT + 1}: it is nested more than {DEPTH_LIMIT} levels"),
        (" " * SIZE_LIMIT + "{}", "longer than the limit of 65,536 characters"),
        ('"\\' * 30_000, "the end of the file was not expected"),
        ("[]", "it must hold an object"),
        ('{"mcpSevers": {"s": {"command": "x"}}}', 'Put them under "mcpServers"'),
    ],
    ids=range(8),
)
def test_a_broken_file_is_named_by_place_and_keeps_its_servers_and_its_bytes(read, content, complaint):
    read(CLEAN)
    file = read(content)
    assert complaint in str(file.faults[0])
    assert list(file.entries) == ["s"] and file.path.read_text() == content
    assert not read(CLEAN).faults


@pytest.mark.parametrize(
    ("written", "complaint"),
    [
        ({}, "it needs a command or a url"),
        ({"command": "x", "args": "-y package"}, "args must be a list"),
        ({"command": "x", "env": ["A=1"]}, "env must be an object"),
        ({"command": "x", "enabeld": False}, "there is no key enabeld. Did you mean enabled?"),
        ({"command": "x", "timeout": "soon"}, "timeout must be a number"),
        ({"command": "x", "watch": [{"glob": "*.js"}]}, "watch must be false, or a list of files"),
        ({"command": "x", "trusted": "maybe"}, "trusted must be true or false"),
        ({"command": "x", "args": [None]}, "args must be text"),
        ({"command": "x", "protocol": "new"}, "protocol must be 'auto' or 'legacy'"),
        ({"command": "x", "url": "http://127.0.0.1"}, "it has both a command and a url"),
        ({"command": "x", "type": "sse"}, "it needs a url"),
        (["npx"], "it must be an object"),
        ({"url": "http://127.0.0.1", "type": "ws"}, "type must be stdio, http or sse"),
    ],
)
def test_a_bad_entry_costs_only_itself(read, written, complaint):
    file = read(f'{{"mcpServers": {{"s": {ENTRY},\n  "bad": {json.dumps(written)}}}}}')
    assert f"line 2, column 3: the server bad: {complaint}" in str(file.faults[0])
    assert not file.entries["s"].fault


def test_variables_and_the_home_folder_expand(expand, tmp_path):
    words = ["${A}", "${env:A}", "${B:-x}", "${B:-${A}/y}", "${input:api-key}", "~/z", "${workspaceFolder}", "$A", 8]
    address = expand({"command": "run it", "args": words, "cwd": "sub"}, A="a", API_KEY="k")
    assert address.command == ("run", "it", "a", "a", "x", "a/y", "k", f"{Path.home()}/z", str(tmp_path), "$A", "8")
    assert address.cwd == str(tmp_path / "sub")


def test_other_editors_variables_expand_and_a_shells_are_left_alone(expand, tmp_path):
    words = [
        f"${{workspaceFolder:{tmp_path.name}}}/src",
        "${input:a.b}",
        "${env.A_B}",
        "${env:NO:-x}",
        "${A:=1} ${A:2}",
    ]
    assert expand({"command": "x", "args": words}, A_B="k").command[1:] == (f"{tmp_path}/src", "k", "k", "x", words[-1])


@pytest.mark.parametrize(
    "word", ["${workspaceFolder:other}", "${config:python.path}", "${command:a}", "${user_config.b}"]
)
def test_a_variable_that_only_another_client_knows_is_refused_by_name(expand, word):
    with pytest.raises(ConfigError, match=re.escape(f"it uses {word}")):
        expand({"command": "x", "env": {"A": f"{word}/bin"}})


def test_a_missing_variable_is_named(expand):
    with pytest.raises(ConfigError, match="it needs the variable SHOP_TOKEN"):
        expand({"url": "http://127.0.0.1", "headers": {"Authorization": "Bearer ${SHOP_TOKEN}"}})


def test_an_env_file_gives_neither_the_key_nor_anything_from_an_untrusted_folder(expand, tmp_path):
    (tmp_path / ".env").write_text("ANTHROPIC_API_KEY=secret\nNODE_OPTIONS=x\nEMPTY=\n")
    written = {"command": "x", "envFile": "${workspaceFolder}/.env"}
    assert expand(written).env == {"NODE_OPTIONS": "x", "EMPTY": ""}
    assert expand(written, trusted=False).env == {}


async def test_a_bad_line_in_an_env_file_is_reported_once(project):
    project.write("server.env", "SOUND=1\nno assignment\n")
    project.write("mcp_config.json", '{"mine": {"command": "no-such-program", "envFile": "server.env"}}')
    await (await project.open()).shared.reload_files()
    assert sum("server.env, line 2: expected NAME=value" in alert for alert in project.alerts) == 1


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ({"command": "x", "args": ["--api-key", "hunter2", "--token=hunter2"]}, "x --api-key *** --token=***"),
        ({"command": "x", "args": ["postgres://me:hunter2@db/shop"]}, "x postgres://me:***@db/shop"),
        ({"command": "x", "args": ["Authorization: Bearer hunter2"]}, "x 'Authorization: Bearer ***'"),
        ({"command": "x", "env": {"NODE_OPTIONS": "hunter2"}}, "x, setting NODE_OPTIONS"),
        ({"command": "sh", "args": ["-c", "token=$(touch x)"]}, "sh -c 'token=$(touch x)'"),
        ({"url": "http://h/mcp?k=hunter2", "headers": {"A": "hunter2 ${GH}"}}, "http://h/mcp?k=***, sending it ${GH}"),
    ],
)
def test_the_trust_question_shows_what_would_run_and_no_secret(read, written, shown):
    assert read(json.dumps({"s": written})).entries["s"].claim.summary.partition(": ")[2] == shown


async def test_a_slip_in_an_entry_that_is_off_is_reported_at_every_launch_until_it_is_mended(project):
    project.write("mcp_config.json", '{"mine": {"command": "x", "disabled": true, "timeuot": 5}}')
    for launches in (1, 2):
        bench = await project.open()
        assert sum("the server mine: there is no key timeuot" in alert for alert in project.alerts) == launches
    assert bench.shared.servers.state("mine").status == "off"
    project.write("mcp_config.json", '{"mine": {"command": "x", "disabled": true, "timeout": 5}}')
    await bench.shared.reload_files()
    assert not bench.shared.servers.faults


def test_with_every_server_off_and_seen_before_neither_the_sdk_nor_pydantic_is_imported(tmp_path):
    (path := tmp_path / "mcp_config.json").write_text('{"mine": {"command": "x", "Disabled": true}}')
    (earlier := ConfigFile("project", path, Paths.find(tmp_path).checks)).read()
    earlier.check(())
    script = """
import asyncio, pathlib, sys
from thinkchain_tui.commands.handlers import servers
from thinkchain_tui.config.paths import Paths
from thinkchain_tui.workbench.launch import Launch

async def main():
    bench = servers.Workbench(Paths.find(pathlib.Path.cwd()), Launch())
    await bench.shared.servers.start()
    await bench.shared.servers.settled()
    states = (f"{each.name}:{each.status}" for each in bench.shared.servers.states)
    print(*states, *{"mcp", "json5", "pydantic"} & sys.modules.keys())

asyncio.run(main())
"""
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert printed.split() == ["mine:off", "sqlite:off", "filesystem:off", "puppeteer:off", "brave-search:off"]


def test_trust_in_a_web_server_covers_its_url_and_headers_but_not_its_description(read):
    def detail(**keys):
        return read(json.dumps({"s": {"url": "http://127.0.0.1/a", **keys}})).entries["s"].claim.detail

    assert len({detail(), detail(url="http://127.0.0.1/b"), detail(headers={"A": "${GH}"})}) == 3
    assert detail(description="New words") == detail()

"""Real calls to public servers, which uvx and npx install on first use. Run them with `-m public_servers`."""

import asyncio
import contextlib
import functools
import http.server
import json
import os
import shutil
import sqlite3
import subprocess
import threading

import psutil
import pytest

from tests.support.api import call, say
from tests.support.commands import perform
from tests.support.person import ScriptedPerson
from tests.support.shop import follow
from tests.support.waiting import alive, until
from tests.toolbox.mcp.setups import configure, said
from thinkchain_tui.commands.mcp_prompts import prompt_commands
from thinkchain_tui.toolbox.mcp.client.resources import list_resources

pytestmark = [pytest.mark.public_servers, pytest.mark.timeout(600)]


async def switched_on(project, name):
    """The shipped entry, as the key in the tool browser turns it on."""
    bench = await project.open()
    bench.shared.configure("servers", True, entry=name)
    await bench.shared.servers.settled()
    assert bench.shared.servers.state(name).status == "connected", bench.shared.servers.log(name)
    return bench


async def test_sqlite_writes_and_reads_with_no_uvx_on_the_path(project, monkeypatch):
    folders = [folder for folder in os.get_exec_path() if not shutil.which("uvx", path=folder)]
    monkeypatch.setenv("PATH", os.pathsep.join(folders))
    bench = await switched_on(project, "sqlite")
    await said(bench, "mcp_sqlite_create_table", query="CREATE TABLE pets (name TEXT)")
    await said(bench, "mcp_sqlite_write_query", query="INSERT INTO pets VALUES ('Rex')")
    assert "Rex" in await said(bench, "mcp_sqlite_read_query", query="SELECT name FROM pets")
    with contextlib.closing(sqlite3.connect(project.dir / "data.db")) as database:
        assert database.execute("SELECT name FROM pets").fetchall() == [("Rex",)]


async def test_filesystem_writes_and_reads_in_the_working_folder(project):
    bench = await switched_on(project, "filesystem")
    await said(bench, "mcp_filesystem_write_file", path=str(project.dir / "note.txt"), content="héllo")
    assert (project.dir / "note.txt").read_text() == "héllo"
    assert await said(bench, "mcp_filesystem_read_text_file", path="note.txt") == "héllo"
    assert not bench.shared.servers.faults


async def test_sqlite_and_filesystem_run_in_the_sandbox_and_change_nothing_real(project, shop, api):
    project.write("thinkchain.toml", "builtin_tools = false\n[servers]\nsqlite = true\nfilesystem = true")
    note = project.write("note.txt", "real")
    calls = [
        [call("mcp_sqlite_create_table", query="CREATE TABLE pets (name TEXT)")],
        [call("mcp_filesystem_write_file", path=str(note), content="changed")],
    ]
    api.otherwise = lambda request: follow(request, *calls)
    shop.write({"task": {"calls": ["mcp_sqlite_create_table", "mcp_filesystem_write_file"]}}, "repeats = 3")
    done = await asyncio.to_thread(project.cli, "eval", "--trust", "--yes", "--json", "--jobs", "1")
    assert done.returncode == 0, done.stderr
    for run in json.loads(done.stdout)["runs"]:
        assert run["changes"].keys() == {"<project>/data.db", "<project>/note.txt"}
    assert note.read_text() == "real"


async def test_everything_gives_progress_images_structure_resources_prompts_and_questions(project, api):
    configure(
        project, all={"command": "npx", "args": ["-y", "@modelcontextprotocol/server-everything"], "timeout": 300}
    )
    bench = await project.open(person=ScriptedPerson({"name": "Ada"}))
    assert "hello" in await said(bench, "mcp_all_echo", message="hello")
    assert "image" in [block["type"] for block in (await bench.call("mcp_all_get-tiny-image", {})).content]
    assert "temperature" in await said(bench, "mcp_all_get-structured-content", location="Chicago")
    heard = []
    await bench.call("mcp_all_trigger-long-running-operation", {"duration": 1, "steps": 2}, listener=heard.append)
    assert 0.5 in [event.fraction for event in heard]
    await until(lambda: "mcp_all_trigger-elicitation-request" in bench.toolset.by_name)
    assert "Ada" in await said(bench, "mcp_all_trigger-elicitation-request")
    await perform(bench, "resources", f"all {(await list_resources(bench.shared.servers, bench.emit))[0].uri}")
    assert bench.attached[0]["blocks"][0]["text"].startswith("<resource")
    assert "all:simple-prompt" in prompt_commands(bench)
    assert all("only as a task" in fault.message for fault in bench.shared.servers.faults)
    assert project.dir.as_uri() in await said(bench, "mcp_all_get-roots-list")
    api.script([say("Teal.")])
    assert "Teal." in await said(bench, "mcp_all_trigger-sampling-request", prompt="Name a colour.")


async def test_puppeteer_reads_a_loopback_page_and_leaves_no_browser_behind(project, monkeypatch):
    chromium = shutil.which("chromium") or shutil.which("google-chrome") or pytest.fail("Install Chromium first.")
    flags = "--disable-background-networking --disable-component-update"
    flags += " --no-sandbox" if os.geteuid() == 0 else ""
    browser = project.write("browser", f'#!/bin/sh\nexec "{chromium}" {flags} "$@"\n')
    browser.chmod(0o755)
    monkeypatch.setenv("PUPPETEER_EXECUTABLE_PATH", str(browser))
    monkeypatch.setenv("PUPPETEER_SKIP_DOWNLOAD", "true")
    project.write("index.html", "<title>Corner shop</title><h1>Open</h1>")
    pages = functools.partial(http.server.SimpleHTTPRequestHandler, directory=project.dir)
    before = set(psutil.Process().children(recursive=True))
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), pages) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        bench = await switched_on(project, "puppeteer")
        await said(bench, "mcp_puppeteer_puppeteer_navigate", url=f"http://127.0.0.1:{site.server_port}/")
        site.shutdown()
    assert "Corner shop" in await said(bench, "mcp_puppeteer_puppeteer_evaluate", script="document.title")
    shot = await bench.call("mcp_puppeteer_puppeteer_screenshot", {"name": "page"})
    assert shot.content[-1]["source"]["media_type"] == "image/png"
    started = [each for each in set(psutil.Process().children(recursive=True)) - before if "chrom" in each.name()]
    await bench.shared.servers.close()
    await until(lambda: started and not any(alive(each.pid) for each in started))


async def test_brave_lists_its_tools(project, monkeypatch):
    monkeypatch.setenv("BRAVE_API_KEY", "dummy-key")
    bench = await switched_on(project, "brave-search")
    assert "mcp_brave-search_brave_web_search" in bench.toolset.by_name and not bench.shared.servers.faults


def test_the_inspector_calls_serve(project):
    def inspect(*arguments):
        command = ["npx", "-y", "@modelcontextprotocol/inspector", "--cli", *arguments, "--method", "tools/call"]
        command += ["--tool-name", "shout", "--tool-arg", "text=hi"]
        return json.loads(subprocess.check_output(command, cwd=project.home))["content"]

    project.tool("shout", "return kwargs['text'].upper()")
    config = project.write("client.json", project.cli("serve", "--trust", "--print-config").stdout)
    assert inspect("--config", config, "--server", "thinkchain") == [{"type": "text", "text": "HI"}]
    with project.start("serve", "--trust", "--port", "0") as server:
        try:
            assert inspect(server.stderr.readline().split()[-1]) == [{"type": "text", "text": "HI"}]
        finally:
            server.terminate()

"""Entries for the servers beside this file, and short ways to use them."""

import contextlib
import json
import subprocess
import sys
from pathlib import Path

from thinkchain_tui.core.request.blocks import text_of

POLISHED = {"command": sys.executable, "args": [str(Path(__file__).with_name("polished.py"))]}
ROUGH = Path(__file__).with_name("rough.py")
TOKEN = "sesame-0123456789"


def rough(*vices, **keys):
    return {"command": sys.executable, "args": ["-I", "-S", str(ROUGH), *vices], **keys}


def own_server(project, **keys):
    """The rough server, as a script in the project."""
    project.write("server.py", ROUGH.read_text())
    return {"command": sys.executable, "args": ["-S", "server.py"], **keys}


def built_server(project, **keys):
    """The rough server, as the output of a build that counts its runs, and fails as a compiler does."""
    project.write("src/server.txt", ROUGH.read_text())
    check = "! grep BROKEN src/server.txt || { echo 'src/server.txt(3,1): error TS1: no'; echo Found 1 error; exit 2; }"
    build = f"{check}; echo built >> builds; mkdir -p dist; cp src/server.txt dist/server.py"
    return {"command": sys.executable, "args": ["-S", "dist/server.py"], "build": build, **keys}


def configure(project, **servers):
    project.write("mcp_config.json", json.dumps({"mcpServers": servers}))


def configure_user(project, **servers):
    (project.home / "mcp_config.json").write_text(json.dumps({"mcpServers": servers}))


async def said(bench, tool, /, **arguments):
    return text_of((await bench.call(tool, arguments)).content)


async def facts(bench, server):
    return json.loads(await said(bench, f"mcp_{server}_whoami"))


@contextlib.contextmanager
def web_server():
    with subprocess.Popen([POLISHED["command"], *POLISHED["args"], "web"], stdout=subprocess.PIPE) as process:
        try:
            yield f"http://127.0.0.1:{int(process.stdout.readline())}", process
        finally:
            process.kill()

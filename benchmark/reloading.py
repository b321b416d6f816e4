"""From saving a FastMCP server to the first answer from its new code, under `serve` and `fastmcp run --reload`."""

import contextlib
import json
import os
import socket
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Sequence
from pathlib import Path
from statistics import median

import psutil

from benchmark.scenes import Figures, Stage
from benchmark.terminal import PATIENCE, now
from tests.support.libraries import environment

SAVES, SECONDS_APART = 5, 2.0
SERVER = '''from fastmcp import FastMCP

server = FastMCP("shop")


@server.tool
def version() -> str:
    """Say which version this is."""
    return "version-{}"
'''
HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "benchmark", "version": "1"}}
EXCHANGE = (
    {"id": 1, "method": "initialize", "params": HELLO},
    {"method": "notifications/initialized"},
    {"id": 2, "method": "tools/call", "params": {"name": "version", "arguments": {}}},
)


def reload(stage: Stage) -> Figures:
    libraries = environment()
    commands = {
        "reload s": [stage.command[0], "serve", "--trust", "--http"],
        "fastmcp: reload s": [str(libraries / "bin/fastmcp"), "run", "server.py", "--reload", "--transport", "http"],
    }
    return {figure: _seconds_to_answer(command, libraries, stage.root) for figure, command in commands.items()}


def _seconds_to_answer(command: Sequence[str], libraries: Path, home: Path) -> float:
    variables = {
        "PATH": f"{libraries / 'bin'}{os.pathsep}{os.environ['PATH']}",
        "HOME": str(home),
        "THINKCHAIN_HOME": str(home / "home"),
        "FASTMCP_CHECK_FOR_UPDATES": "off",
    }
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, ".venv").symlink_to(libraries)
        Path(folder, "thinkchain.toml").write_text('sources = ["server.py"]\n')
        (file := Path(folder, "server.py")).write_text(SERVER.format(0))
        silence = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        process = psutil.Popen([*command, "--port", str(port)], cwd=folder, env=variables, **silence)
        try:
            _wait_for(0, port)
            return median(_save(file, number, port) for number in range(1, SAVES + 1))
        finally:
            for each in [*process.children(recursive=True), process]:
                with contextlib.suppress(psutil.Error):
                    each.kill()
            process.wait()


def _save(file: Path, number: int, port: int) -> float:
    time.sleep(SECONDS_APART)
    began = now()
    file.write_text(SERVER.format(number))
    _wait_for(number, port)
    return now() - began


def _wait_for(number: int, port: int) -> None:
    deadline = now() + PATIENCE
    while f"version-{number}" not in _ask(port):
        if now() > deadline:
            raise TimeoutError(f"version {number} never answered")
        time.sleep(0.02)


def _ask(port: int) -> str:
    """The tool's answer in a new session, or nothing while the server is away."""
    headers, text = {"content-type": "application/json", "accept": "application/json, text/event-stream"}, ""
    client = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with contextlib.suppress(OSError):
        for message in EXCHANGE:
            body = json.dumps({"jsonrpc": "2.0", **message}).encode()
            with client.open(
                urllib.request.Request(f"http://127.0.0.1:{port}/mcp", body, headers), timeout=30
            ) as reply:
                text = reply.read().decode()
                headers |= {name: value for name, value in reply.headers.items() if name.lower() == "mcp-session-id"}
    return text

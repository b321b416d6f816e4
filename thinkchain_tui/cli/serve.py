"""`thinkchain-tui serve`: offer the tools to any MCP client."""

import os
import sys
from dataclasses import replace
from pathlib import Path

import click

from thinkchain_tui.cli.flags import launch_flags
from thinkchain_tui.cli.headless import output_json, run_headless, warn
from thinkchain_tui.core.events import SettingsChanged, ToolsChanged
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.core.text.figures import plural
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.mcp.server.address import TOKEN_VARIABLE, Listening
from thinkchain_tui.toolbox.tool import BUILT_IN, Tool
from thinkchain_tui.workbench.launch import Launch
from thinkchain_tui.workbench.workbench import Workbench

HOST, PORT = "127.0.0.1", 8765


@click.command("serve")
@click.option(
    "--tool", "names", multiple=True, metavar="NAME", help="Offer only this tool, built-in or not. Repeatable."
)
@click.option("--folder", type=click.Path(exists=True, file_okay=False), help="Work there, and not in this folder.")
@click.option("--http", is_flag=True, help="Listen for streamable HTTP, and not on stdio.")
@click.option("--host", metavar="ADDRESS", help=f"For HTTP; {HOST} by default. Any but loopback needs a token.")
@click.option("--port", type=click.IntRange(0, 65535), help=f"For HTTP; {PORT} by default. 0 picks a free one.")
@click.option("--token", default="", envvar=TOKEN_VARIABLE, show_envvar=True, help="What HTTP clients must send.")
@click.option("--print-config", is_flag=True, help="Print the snippet to paste into a client, and exit.")
@launch_flags
def command(
    launch: Launch,
    names: tuple[str, ...],
    folder: str | None,
    http: bool,
    host: str | None,
    port: int | None,
    token: str,
    print_config: bool,
) -> None:
    """Offer the project's and your own tools to any MCP client."""
    listening = None
    if http or host or port is not None:
        try:
            listening = Listening((host or HOST).strip("[]"), PORT if port is None else port, token)
        except UserError as error:
            raise click.UsageError(str(error)) from error
    os.environ.pop(TOKEN_VARIABLE, None)  # tools have no need of it
    os.chdir(folder or ".")

    async def work(bench: Workbench) -> int:
        for name in names:
            if not bench.toolset.require(name).spec.is_custom:
                raise UserError(_not_served(name))
        if print_config:
            entry = _http_entry(listening) if listening else _stdio_entry(bench.paths.project, names, launch.trust)
            output_json({"mcpServers": {"thinkchain": entry}})
        else:
            await _serve(bench, names, listening)
        return 0

    run_headless(replace(launch, starts_servers=False), work)


async def _serve(bench: Workbench, names: tuple[str, ...], listening: Listening | None) -> None:
    from thinkchain_tui.toolbox.mcp.server.tool_server import ToolServer

    def chosen() -> list[Tool]:
        if names:
            return [tool for tool in bench.toolset.by_name.values() if tool.name in names]
        return [tool for tool in bench.toolset.switched_on if tool.source != BUILT_IN]

    def offered() -> list[Tool]:
        return [tool for tool in chosen() if tool.spec.is_custom]

    def ready(place: str) -> None:
        advice = "" if offered() else ". Add one to tools/, or name a built-in one with --tool."
        warn(f"Serving {plural(len(offered()), 'tool')} on {place}{advice}")
        for tool in chosen():
            if not tool.spec.is_custom:
                warn(_not_served(tool.name))

    guidance = bench.toolset.offer(offered(), system="").setup.system
    bench.shared.workspace.is_unattended = True
    server = ToolServer(offered, lambda name, given, heard: bench.side_run("client", heard).call(name, given), guidance)
    bench.listen(lambda event: server.announce_changes() if isinstance(event, ToolsChanged | SettingsChanged) else None)
    bench.shared.watch()
    if listening:
        from thinkchain_tui.toolbox.mcp.server.http import run_on_http

        await run_on_http(server, listening, ready)
    else:
        ready("stdio")
        await server.run_on_stdio()


def _not_served(name: str) -> str:
    return f"{name} cannot be served: it is one of the API's own types of tool, which has no schema to list."


def _stdio_entry(project: Path, names: tuple[str, ...], trust: bool) -> Json:
    """Gives full paths, since a desktop client has neither your PATH nor your working folder."""
    chosen = [word for name in names for word in ("--tool", name)]
    arguments = [
        "-P",
        "-m",
        "thinkchain_tui",
        "serve",
        "--folder",
        str(project),
        *chosen,
        *(["--trust"] if trust else []),
    ]
    home = os.environ.get("THINKCHAIN_HOME")
    variables = {"env": {"THINKCHAIN_HOME": str(Path(home).expanduser().resolve())}} if home else {}
    return {"command": sys.executable, "args": arguments, **variables}


def _http_entry(listening: Listening) -> Json:
    headers = {"headers": {"Authorization": f"Bearer ${{{TOKEN_VARIABLE}}}"}} if listening.token else {}
    return {"type": "http", "url": listening.url(listening.port), **headers}

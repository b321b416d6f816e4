"""`thinkchain-tui tools`: list, call, make and check tools, with no model and no key."""

import sys

import click

from thinkchain_tui.cli import check
from thinkchain_tui.cli.debugging import AtTerminal
from thinkchain_tui.cli.flags import launch_flags
from thinkchain_tui.cli.headless import find_paths, output, output_json, run_headless, warn
from thinkchain_tui.core.journal.records import Json, Result
from thinkchain_tui.core.request.blocks import text_of
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.core.values import parse_arguments
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.calls.results import KEPT_LIMIT
from thinkchain_tui.toolbox.mcp.contents import structured_content
from thinkchain_tui.toolbox.sources.authoring import write_template
from thinkchain_tui.toolbox.tool import Tool
from thinkchain_tui.workbench.adoption import notes_on_missing_tools
from thinkchain_tui.workbench.launch import Launch
from thinkchain_tui.workbench.workbench import Workbench


@click.group("tools")
def command() -> None:
    """List, call, make and check tools."""


command.add_command(check.command)


@command.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print a JSON array.")
@launch_flags
def list_tools(launch: Launch, as_json: bool) -> None:
    """List every tool, switched-off ones too."""

    async def show(bench: Workbench) -> int:
        tools = [_described(tool, bench.toolset.is_on(tool)) for tool in bench.toolset.by_name.values()]
        for note in await notes_on_missing_tools(bench.shared):
            warn(note)
        if as_json:
            output_json(tools)
            return 0
        name, source = (max((len(tool[key]) for tool in tools), default=0) for key in ("name", "source"))
        for tool in tools:
            state = "on " if tool["enabled"] else "off"
            output(f"{tool['name']:{name}}  {state}  {tool['source']:{source}}  {one_line(tool['description'], 70)}")
        return 0

    run_headless(launch, show)


@command.command()
@click.argument("name")
@click.option("--args", "arguments", default="{}", metavar="JSON", help="The arguments, as a JSON object.")
@click.option("--wire", is_flag=True, help="For an MCP server's tool, also print each JSON-RPC message on stderr.")
@click.option("--json", "as_json", is_flag=True, help="Print the result as a JSON object.")
@launch_flags
def call(launch: Launch, name: str, arguments: str, wire: bool, as_json: bool) -> None:
    """Run a tool by hand, with no approval, and print its result."""
    try:
        parsed = parse_arguments(arguments)
    except UserError as error:
        raise click.BadParameter(str(error), param_hint="--args") from error

    async def run(bench: Workbench) -> int:
        server = bench.shared.servers.connections.get(bench.toolset.require(name).source.partition("mcp:")[2])
        if wire and not server:
            raise UserError(f"--wire is for the tools of MCP servers, and {name} is not one.")
        if sys.stdin and sys.stdin.isatty():
            bench.shared.user_prompts = AtTerminal(bench.emit)
        result = await bench.call(name, parsed)
        for message in server.peer.wire.messages if wire and server else ():
            warn(f"{message.caption}\n  {message.text}")
        if as_json:
            output_json(_result_as_json(result))
            return int(result.is_error)
        for extra in filter(None, (result.prints, result.traceback, result.structured)):
            warn(extra.rstrip("\n"))
        if len(result.full_text) > KEPT_LIMIT:  # the note at its end may go to a file that nobody reads
            warn(f"The result was cut at the limit of {KEPT_LIMIT:,} characters.")
        output(result.full_text or text_of(result.content))
        return int(result.is_error)

    run_headless(launch, run)


@command.command()
@click.argument("name")
@launch_flags
def new(launch: Launch, name: str) -> None:
    """Write a working tool to tools/NAME.py, to edit into your own."""
    paths = find_paths()
    output(paths.short(write_template(paths.project / "tools", name)))
    warn(f'Try it: thinkchain-tui tools call {name.removesuffix(".py")} --args \'{{"text": "one two"}}\' --trust')


def _result_as_json(result: Result) -> Json:
    return {
        "format": 1,
        "tool": result.name,
        "status": result.status,
        "text": result.full_text or text_of(result.content),
        "content": result.content,
        "structured": structured_content(result),
        "prints": result.prints,
        "traceback": result.traceback,
        "seconds": result.seconds,
    }


def _described(tool: Tool, enabled: bool) -> Json:
    return {
        "name": tool.name,
        "description": tool.spec.description,
        "input_schema": tool.spec.input_schema,
        "source": tool.source,
        "category": tool.category,
        "read_only": tool.read_only,
        "enabled": enabled,
        "path": tool.path and str(tool.path),
    }

"""Commands for MCP servers: their state, their resources, and their prompts."""

import re
import shlex

from thinkchain_tui import toolkit
from thinkchain_tui.commands.answers import Handler
from thinkchain_tui.core.blocks import text_block, text_of
from thinkchain_tui.core.display import hint, warning_blocks
from thinkchain_tui.core.printable import one_line
from thinkchain_tui.core.records import Json
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.mcp.connection import Connection
from thinkchain_tui.toolbox.mcp.contents import block_of, resource_block
from thinkchain_tui.toolbox.results import admit
from thinkchain_tui.workbench.attachments import MENTION
from thinkchain_tui.workbench.bench import Workbench

LOG_LINES_SHOWN = 200


async def servers(bench: Workbench, argument: str) -> list[Json]:
    if not (name := argument.strip()):
        rows = [(each.name, each.source, each.status, each.detail or each.description) for each in bench.servers.states]
        faults = warning_blocks(*map(str, bench.servers.faults))
        return [toolkit.table(("Server", "From", "Status", "Detail"), rows), *faults]
    about = server_blocks(bench, name, title=name)
    lines = bench.servers.log(name).splitlines()
    cut = [f"[Cut: only the last {LOG_LINES_SHOWN} lines are shown.]"] * (len(lines) > LOG_LINES_SHOWN)
    log = [toolkit.code("\n".join([*cut, *lines[-LOG_LINES_SHOWN:]]))] if lines else []
    return [*about, *log]


def server_blocks(bench: Workbench, name: str, title: str = "") -> list[Json]:
    """Its state, and the faults of its tools."""
    state = bench.servers.state(name)
    facts = {
        "Status": ": ".join(filter(None, (state.status, state.detail))),
        "About": state.description,
        "Target": state.target,
        "File": bench.paths.short(state.path),
    }
    faults = warning_blocks(*(str(fault) for fault in bench.servers.faults if fault.source == f"mcp:{name}"))
    return [toolkit.fields({label: value for label, value in facts.items() if value}, title), *faults]


async def reconnect(bench: Workbench, argument: str) -> list[Json]:
    failed = [state.name for state in bench.servers.states if state.status == "failed"]
    if not (names := [argument.strip()] if argument.strip() else failed):
        raise UserError("No server has failed. To restart one anyway, name it: /reconnect SERVER")
    for name in names:
        bench.servers.reconnect(name)
    return [toolkit.text(f"Reconnecting to {', '.join(names)}.")]


async def resources(bench: Workbench, argument: str) -> list[Json]:
    argument = argument.strip()
    named = [state.name for state in bench.servers.states if f"{argument} ".startswith(f"{state.name} ")]
    server = max(named, key=len, default="")  # a server's name may hold spaces
    if argument:
        bench.servers.connected(server or argument.split()[0])
    if uri := argument.removeprefix(server).strip():
        async with bench.servers.connected(server).asking() as session:
            blocks, whole = admit([resource_block(each) for each in await session.read(uri)])
        name = f"{server}:{uri}"
        bench.attached.append({"name": name, "blocks": list(blocks)})
        return [toolkit.text(f"{name} goes with your next prompt." + " It was too long, and was cut." * bool(whole))]
    found = [each for each in await bench.servers.resources() if server in ("", each.server)]
    if not found:
        return [toolkit.text(f"{server} lists no resources." if server else "No connected server lists a resource.")]
    rows = [(each.server, each.uri, one_line(each.description or each.name)) for each in found]
    return [toolkit.table(("Server", "URI", "About"), rows), hint("/resources SERVER URI attaches one.")]


def prompt_commands(bench: Workbench) -> dict[str, str]:
    """Each prompt's slash command, without the slash, and its summary."""
    return {word: one_line(each.get("description") or each["name"]) for word, (_, each) in _prompts(bench).items()}


async def send_prompt(bench: Workbench, word: str, argument: str) -> None:
    """Begins a turn, unless the user declines to give a missing argument."""
    if word not in (prompts := _prompts(bench)):
        raise UserError(f"No connected server has the prompt /{word}. /servers shows which are connected.")
    bench.conversation.require_idle()
    connection, prompt = prompts[word]
    wanted = {each["name"]: each for each in prompt.get("arguments", ())}
    values = _values_in(argument.strip(), list(wanted), word)
    if required := [name for name, each in wanted.items() if each.get("required") and name not in values]:
        open_ones = {name: each.get("description", "") for name, each in wanted.items() if name not in values}
        properties = {name: {"type": "string", "description": about} for name, about in open_ones.items()}
        schema = {"type": "object", "properties": properties, "required": required}
        if (given := await bench.person.fill_in(f"/{word}", prompt.get("description", ""), schema)) is None:
            return
        values |= {name: str(value) for name, value in given.items()}
    async with connection.asking() as session:
        messages = await session.prompt(prompt["name"], values)
    if not messages:
        raise UserError(f"The prompt /{word} is empty.")
    blocks, _ = admit([_as_spoken(message) for message in messages])
    if all(block["type"] == "text" for block in blocks) and not MENTION.search(text := text_of(blocks, "\n\n")):
        bench.send(text)
    else:  # in the prompt itself, a server's @path would attach one of the user's files
        bench.send(f"/{word}", [{"name": word, "blocks": list(blocks)}])


def _prompts(bench: Workbench) -> dict[str, tuple[Connection, Json]]:
    return {
        re.sub(r"[^\w:.-]+", "-", f"{server}:{prompt['name']}"): (connection, prompt)
        for server, connection in bench.servers.connections.items()
        for prompt in connection.prompts
    }


def _values_in(argument: str, names: list[str], word: str) -> dict[str, str]:
    """Arguments go in order or as name=value. A prompt that has only one takes the whole line."""
    if len(names) == 1 and argument:
        return {names[0]: argument.removeprefix(f"{names[0]}=")}
    try:
        words = shlex.split(argument)
    except ValueError:
        raise UserError("A quote is never closed.") from None
    named = [each for each in words if "=" in each and each.partition("=")[0] in names]
    values = dict(each.split("=", 1) for each in named)
    bare, free = [each for each in words if each not in named], [name for name in names if name not in values]
    if len(bare) > len(free):
        advice = f"only {', '.join(names)}. Put quotes around a value that has spaces" if names else "no arguments"
        raise UserError(f"/{word} takes {advice}.")
    return values | dict(zip(free, bare, strict=False))


def _as_spoken(message: Json) -> Json:
    """The whole prompt goes as one message of the user's, so other turns are quoted."""
    block = block_of(message["content"])
    is_quoted = message["role"] == "assistant" and block["type"] == "text"
    return text_block(f"<assistant>\n{block['text']}\n</assistant>") if is_quoted else block


HANDLERS: dict[str, Handler] = {
    "servers": servers,
    "reconnect": reconnect,
    "resources": resources,
}

"""The prompts of MCP servers, as slash commands."""

import re
import shlex

from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.core.request.blocks import text_of
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.calls.results import admit_aside
from thinkchain_tui.toolbox.mcp.client.connection import ServerConnection
from thinkchain_tui.toolbox.mcp.contents import spoken_blocks
from thinkchain_tui.workbench.attachments import MENTION
from thinkchain_tui.workbench.workbench import Workbench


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
        if (
            given := await bench.shared.user_prompts.fill_in(f"/{word}", prompt.get("description", ""), schema)
        ) is None:
            return
        values |= {name: str(value) for name, value in given.items()}
    messages = await connection.ask(lambda session: session.prompt(prompt["name"], values))
    if not messages:
        raise UserError(f"The prompt /{word} is empty.")
    blocks, _ = await admit_aside(spoken_blocks(messages))
    if all(block["type"] == "text" for block in blocks) and not MENTION.search(text := text_of(blocks, "\n\n")):
        bench.send(text)
    else:  # in the prompt itself, a server's @path would attach one of the user's files
        bench.send(f"/{word}", [{"name": word, "blocks": list(blocks)}])


def _prompts(bench: Workbench) -> dict[str, tuple[ServerConnection, Json]]:
    return {
        re.sub(r"[^\w:.-]+", "-", f"{server}:{prompt['name']}"): (connection, prompt)
        for server, connection in bench.shared.servers.connections.items()
        for prompt in connection.listing.prompts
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

"""Our answers to what a server asks of its client: a form, a model call, or the roots."""

import itertools
import os
from pathlib import Path

from thinkchain_tui import toolkit
from thinkchain_tui.core.display.blocks import heading
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.core.request.blocks import text_block, text_of
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.mcp.client.peer import Peer
from thinkchain_tui.toolbox.mcp.contents import spoken_blocks
from thinkchain_tui.toolbox.tool import Host
from thinkchain_tui.toolbox.user_prompts import elicited


async def elicit(peer: Peer, request: Json) -> Json:
    """Asks the user to fill in a form."""
    title = f"The MCP server {peer.entry.name} asks"
    asking = elicited(peer.app.user_prompts(), title, request["message"], request["requestedSchema"])
    return await peer.waiters.answer(asking) or {"action": "cancel"}


async def sample(peer: Peer, request: Json) -> Json:
    """Asks the model, if the user agrees, as a separate model call of the tool call that is running."""
    if (host := peer.waiters.caller) is None:
        raise UserError("This client asks the model only during a tool call.")
    blocks = spoken_blocks(request["messages"])
    if request.get("tools") or any(block["type"] != "text" for block in blocks):
        raise UserError("This client asks the model with text alone: no images and no tools.")
    asking = _ask(host, peer.entry.name, text_of(blocks, "\n\n"), request.get("systemPrompt", ""), request["maxTokens"])
    if (answer := await peer.waiters.answer(asking, host)) is None:
        raise UserError("The tool call has ended.")
    return {"role": "assistant", "content": text_block(answer), "model": peer.app.settings().model}


async def roots(peer: Peer, request: Json) -> Json:
    """Names the working folder, or else the folders that end the command: some servers let roots replace those."""
    address = peer.address
    last_first = (Path(address.cwd, word) for word in reversed(address.command[1:]))
    folders = [folder.resolve() for folder in itertools.takewhile(os.path.isdir, last_first)][::-1]
    return {"roots": [{"uri": each.as_uri(), "name": each.name} for each in folders or [peer.folder]]}


async def _ask(host: Host, server: str, prompt: str, system: str, max_tokens: int) -> str:
    details = [heading("System prompt"), toolkit.text(system)] if system else []
    details += [heading("Prompt"), toolkit.text(prompt)]
    question = f"Let the MCP server {server} ask the model, for up to {max_tokens:,} tokens?"
    await host.request("confirm", {"question": question, "details": details})
    arguments = {"prompt": prompt, "system": system, "as_thinking": False, "max_tokens": max(max_tokens, 1)}
    return str(await host.request("ask", arguments))

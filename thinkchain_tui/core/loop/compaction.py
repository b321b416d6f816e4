"""Making room: a summary takes the place of the messages so far. The journal keeps them all."""

import dataclasses

from thinkchain_tui.core.events import Alert, Event, Retrying
from thinkchain_tui.core.journal.records import Compaction, Expense, Json, Prompt, SetupChange, Usage
from thinkchain_tui.core.loop.ports import Model, ModelError, Thread
from thinkchain_tui.core.loop.retries import ask
from thinkchain_tui.core.request.blocks import text_block, text_of
from thinkchain_tui.core.request.building import asking_to_compact, fresh_request, next_request
from thinkchain_tui.core.request.history import History
from thinkchain_tui.core.request.setup import Setup
from thinkchain_tui.errors import UserError

INSTRUCTIONS = (
    "Summarise the conversation above so that the work can go on from the summary alone. Keep the user's goals and "
    "constraints, decisions and their reasons, exact names, paths and figures, what the tools found or changed, and "
    "what remains to be done. Write only the summary."
)
RESULT_SHARE = 4000


async def compact(model: Model, thread: Thread, focus: str = "") -> None:
    def announce_retries(event: Event) -> None:
        if isinstance(event, Retrying):  # the rest would draw a step that no reply ends
            thread.emit(event)

    def charge(usage: Usage) -> None:
        thread.save(Expense(usage))

    history, options = thread.history, await model.options()
    if history.frozen is None or len(history.messages) < 2:
        raise UserError("There is nothing to compact yet.")
    instructions = f"{INSTRUCTIONS} Above all: {focus}" if focus else INSTRUCTIONS
    if options.compacts:
        request = asking_to_compact(next_request(history, options, SetupChange()), instructions if focus else "")
        try:
            reply = await ask(model, request, announce_retries, charge=charge)
            for block in reply.content:
                if block.get("type") == "compaction" and block.get("content"):
                    return thread.save(Compaction(block["content"], reply.usage, block))
            charge(reply.usage)
        except ModelError as error:  # our own summary may still fit, or be accepted, where this was not
            thread.emit(Alert("info", f"The API's own compaction failed, so the model is asked for a summary. {error}"))
    # As plain text and without tools, so that the request is smaller than the one that no longer fits.
    story = Prompt(f"<conversation>\n{as_text(history.messages)}\n</conversation>\n\n{instructions}")
    request = fresh_request(History([story]), dataclasses.replace(options, betas=()), Setup())
    reply = await ask(model, request, announce_retries, charge=charge)
    summary = text_of(reply.content).strip()
    if reply.stop_reason != "end_turn" or not summary:
        charge(reply.usage)
        raise UserError(f"The model gave no whole summary (it stopped with {reply.stop_reason}), so nothing changed.")
    return thread.save(Compaction(summary, reply.usage))


def as_text(messages: list[Json]) -> str:
    spoken = (message for message in messages if message["role"] != "system")
    return "\n\n".join(f"{each['role']}: {text_of(map(_as_text_block, each['content']))}" for each in spoken)


def _as_text_block(block: Json) -> Json:
    match block["type"]:
        case "tool_use":
            return text_block(f"[calls {block['name']} with {str(block['input'])[:RESULT_SHARE]}]")
        case "tool_result":
            return text_block(f"[result: {text_of(block['content'])[:RESULT_SHARE]}]")
        case "compaction":
            return text_block(str(block.get("content")))
    return block

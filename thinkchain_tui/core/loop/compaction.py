"""Making room: a summary takes the place of the messages so far. The journal keeps them all."""

import dataclasses

from thinkchain_tui.core.events import Alert, Event, Retrying
from thinkchain_tui.core.journal.records import Compaction, Expense, Json, Options, Prompt, Reply, SetupChange, Usage
from thinkchain_tui.core.loop.ports import Model, ModelError, Thread
from thinkchain_tui.core.loop.recovery import overflow
from thinkchain_tui.core.loop.retries import ask
from thinkchain_tui.core.request.blocks import SUMMARY, text_block, text_of
from thinkchain_tui.core.request.building import Request, asking_to_compact, fresh_request, next_request
from thinkchain_tui.core.request.history import History
from thinkchain_tui.core.request.server_calls import answered_id
from thinkchain_tui.core.request.setup import Setup
from thinkchain_tui.core.transcript.server_results import read_result
from thinkchain_tui.errors import UserError

INSTRUCTIONS = (
    "Summarise the conversation above so that the work can go on from the summary alone. Keep the user's goals and "
    "constraints, decisions and their reasons, exact names, paths and figures, what the tools found or changed, and "
    "what remains to be done. Write only the summary."
)
RESULT_SHARE = 4000
USUAL_CONTEXT = 200_000
PART_CHARACTERS_A_TOKEN = 2
"""On the low side, which leaves room for the summary. A part that is refused all the same is halved."""
SHORTEST_PART = 2000


async def compact(model: Model, thread: Thread, focus: str = "") -> None:
    """Save a summary of the thread: the API's own where it gives one, and else one that the model is asked for."""
    history, options = thread.history, await model.options()
    story = as_text(history.messages)
    if (history.frozen is None or len(history.messages) < 2) and len(story) < RESULT_SHARE:
        raise UserError("There is nothing to compact yet.")
    summariser = Summariser(model, thread, f"{INSTRUCTIONS} Above all: {focus}" if focus else INSTRUCTIONS)
    is_signable = options.compacts and history.frozen and not history.waiting  # the API would resume a waiting call
    signed = await summariser.by_the_api(options) if is_signable else None
    thread.save(signed or await summariser.by_the_model(options, story))


@dataclasses.dataclass(frozen=True, slots=True)
class Summariser:
    """Makes the requests of one compaction, and saves the cost of each that does not end it."""

    model: Model
    thread: Thread
    instructions: str

    async def by_the_api(self, options: Options) -> Compaction | None:
        request = next_request(self.thread.history, options, SetupChange())
        instructions = "" if self.instructions == INSTRUCTIONS else self.instructions
        try:
            reply = await self._ask(asking_to_compact(request, instructions))
        except ModelError as error:  # our own summary may still fit, or be accepted, where this was not
            reason = error.rejection.message if error.rejection else error
            self.thread.emit(Alert("info", f"The API's own compaction failed, so the model writes a summary. {reason}"))
            return None
        for block in reply.content:
            if block.get("type") == "compaction" and block.get("content"):
                return Compaction(block["content"], reply.usage, block)
        self._charge(reply.usage)
        return None

    async def by_the_model(self, options: Options, story: str) -> Compaction:
        """A story that the context cannot hold is read in parts, each after the summary of those before it."""
        length, summary = (options.context or USUAL_CONTEXT) * PART_CHARACTERS_A_TOKEN, ""
        while True:
            earlier = f"{SUMMARY.format(summary)}\n\n" if summary else ""
            prompt = Prompt(f"<conversation>\n{earlier}{story[:length]}\n</conversation>\n\n{self.instructions}")
            try:
                reply = await self._ask(
                    fresh_request(History([prompt]), dataclasses.replace(options, betas=()), Setup())
                )
            except ModelError as error:
                length = min(length, len(story)) // 2
                if error.rejection and overflow(error.rejection) and length >= SHORTEST_PART:
                    continue
                raise
            summary, story = text_of(reply.content).strip(), story[length:]
            is_whole = reply.stop_reason == "end_turn" and summary
            if is_whole and not story:
                return Compaction(summary, reply.usage)
            self._charge(reply.usage)
            if not is_whole:
                reason = f"it stopped with {reply.stop_reason}"
                raise UserError(f"The model gave no whole summary ({reason}), so nothing changed.")

    async def _ask(self, request: Request) -> Reply:
        return await ask(self.model, request, self._announce_retries, charge=self._charge)

    def _announce_retries(self, event: Event) -> None:
        if isinstance(event, Retrying):  # the rest would draw a step that no reply ends
            self.thread.emit(event)

    def _charge(self, usage: Usage) -> None:
        self.thread.save(Expense(usage))


def as_text(messages: list[Json]) -> str:
    spoken = (message for message in messages if message["role"] != "system")
    return "\n\n".join(f"{each['role']}: {text_of(map(_as_text_block, each['content']))}" for each in spoken)


def _as_text_block(block: Json) -> Json:
    match block["type"]:
        case "tool_use" | "server_tool_use":
            return text_block(f"[calls {block.get('name')} with {str(block.get('input'))[:RESULT_SHARE]}]")
        case "tool_result":
            return text_block(f"[result: {text_of(block['content'])[:RESULT_SHARE]}]")
        case _ if answered_id(block):
            return text_block(f"[result: {read_result(block).text[:RESULT_SHARE]}]")
        case "compaction":
            return text_block(str(block.get("content")))
    return block

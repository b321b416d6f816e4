"""What the exports and the plain chat say about a conversation, its steps and its calls."""

import time

from thinkchain_tui.core.display.plain_text import printable_text
from thinkchain_tui.core.journal.records import Prompt, Result, Usage
from thinkchain_tui.core.journal.tree import Tree
from thinkchain_tui.core.request.blocks import text_of
from thinkchain_tui.core.text.figures import dollars, duration, plural, tokens
from thinkchain_tui.core.transcript.steps import Call, Consultation, Step, Thought
from thinkchain_tui.core.transcript.transcript import Transcript

UNTITLED = "Untitled conversation"
COMPACTED = "Compacted: from here on the model sees this summary"
REDACTED = "(The API encrypted this thinking, so it cannot be shown.)"
WITHHELD = "(The model thought here, but the API sent no text of it.)"


def overview(conversation_id: str, tree: Tree, transcript: Transcript) -> list[str]:
    turns = transcript.turns
    models = dict.fromkeys(step.options.model for turn in turns for step in turn.steps)
    began = [time.strftime("%Y-%m-%d %H:%M", time.localtime(entry.time)) for entry in tree.branch[:1]]
    spent = spending(sum((turn.usage for turn in turns), Usage()))
    return [*began, *models, plural(len(turns), "turn"), *spent, conversation_id]


def spending(usage: Usage) -> list[str]:
    """Nothing where the endpoint gave no counts, since that is not zero."""
    if not usage.tokens:
        return []
    cached = f" ({usage.cache_read / usage.prompt:.0%} cached)" if usage.cache_read else ""
    return [f"{tokens(usage.prompt)} in{cached}", f"{tokens(usage.output)} out", dollars(usage.cost)]


def attachment_names(prompt: Prompt) -> str:
    return ", ".join(str(each.get("name")) for each in prompt.attachments)


def step_name(step: Step) -> str:
    after = f", after {', '.join(dict.fromkeys(step.follows))}" if step.follows else ""
    return f"Step {step.number}{after}"


def consultation_name(consultation: Consultation) -> str:
    return "Thinking agent" if consultation.as_thinking else "Separate model call"


def thought_text(thought: Thought) -> str:
    return REDACTED if thought.redacted else thought.text.strip() or WITHHELD


def spoken_thought(call: Call) -> str:
    """The text of a call whose argument is a thought, unless it went wrong and so needs showing as a call."""
    thought = call.arguments.get(call.thought_argument) if call.thought_argument else None
    return thought if isinstance(thought, str) and call.state in ("ok", "queued") else ""


def origin(call: Call) -> str:
    """Who runs the call and who made it, unless that is the app and the model."""
    return ", ".join(filter(None, ("on the server" if call.on_server else "", "from code" if call.caller else "")))


def call_outcome(call: Call) -> str:
    return ", ".join(filter(None, (origin(call), outcome(call.result) if call.result else "no result")))


def arguments_text(call: Call) -> str:
    return printable_text(call.text if call.input is None else call.input, indent=2)


def outcome(result: Result) -> str:
    took = f" in {duration(result.seconds)}" if result.ended > result.started else ""
    return result.status + took + (f" ({result.intervention} at a breakpoint)" if result.intervention else "")


def result_texts(result: Result) -> dict[str, str]:
    """All that a call left as text, by caption."""
    caption = "Result (the model got only its start)" if result.full_text else "Result"
    texts = {
        "Arguments as edited": "" if result.arguments is None else printable_text(result.arguments, 2),
        caption: result.full_text or text_of(result.content),
        "Structured content": result.structured,
        "Prints": result.prints,
        "Traceback": result.traceback,
    }
    return {caption: text.rstrip("\n") for caption, text in texts.items() if text.strip()}

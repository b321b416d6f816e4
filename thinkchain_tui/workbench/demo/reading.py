"""What the script makes of a request: the definitions in force, the prompt, and the calls made for it so far."""

from dataclasses import dataclass

from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.core.request.blocks import text_of
from thinkchain_tui.core.request.history import ANALYSIS


@dataclass(frozen=True, slots=True)
class CallOutcome:
    """A call, and what came of it."""

    tool: str
    arguments: Json
    text: str
    failed: bool


@dataclass(frozen=True, slots=True)
class Situation:
    tools: dict[str, Json]
    prompt: str
    rounds: list[list[CallOutcome]]
    """One for each step since the prompt."""


def read_request(body: Json) -> Situation:
    tools = {tool["name"]: tool for tool in body.get("tools", ())}
    prompt = ""
    calls: dict[str, Json] = {}
    rounds: list[list[CallOutcome]] = []
    for message in body["messages"]:
        blocks = message["content"]
        if message["role"] == "system":
            _apply_changes(tools, blocks)
        elif message["role"] == "assistant":
            calls = {block["id"]: block for block in blocks if block["type"] == "tool_use"}
        elif blocks[0]["type"] == "tool_result":
            rounds.append([_finding(calls[block["tool_use_id"]], block) for block in blocks])
        elif not (text := text_of(blocks[-1:])).startswith(ANALYSIS.partition("{")[0]):
            prompt, rounds = text, []
    return Situation(tools, prompt, rounds)


def _apply_changes(tools: dict[str, Json], blocks: list[Json]) -> None:
    for block in blocks:
        match block:
            case {"type": "tool_addition", "tool": {"definition": definition}}:
                tools[definition["name"]] = definition
            case {"type": "tool_removal", "tool": {"name": name}}:
                tools.pop(name, None)


def _finding(call: Json, result: Json) -> CallOutcome:
    return CallOutcome(call["name"], call["input"], text_of(result["content"]), bool(result.get("is_error")))

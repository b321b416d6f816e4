"""What the script thinks, calls and says."""

import json
import random
import re
import shlex
from collections import Counter
from collections.abc import Collection

from thinkchain_tui.core.digests import digest
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.core.loop.compaction import INSTRUCTIONS
from thinkchain_tui.core.request.blocks import text_block
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.workbench.demo.choosing import ToolMatch, candidates, draw
from thinkchain_tui.workbench.demo.reading import CallOutcome, Situation, read_request
from thinkchain_tui.workbench.demo.story import ADVICE, OVERLOOKED, SUGGESTIONS, VAGUE
from thinkchain_tui.workbench.demo.writing import rewrite_for

LABEL = "*A script wrote this, not Claude. The tools really ran.*"
CLAUSE_BREAK = re.compile(r",? (?:and )?then |, and ")


class DemoScript:
    def __init__(self, left_alone: Collection[str]) -> None:
        """It never calls the tools in `left_alone`, since they reach the network or the disk."""
        self._left_alone = left_alone
        self._asked: Counter[str] = Counter()

    def reply(self, body: Json) -> list[Json]:
        situation = read_request(body)
        if INSTRUCTIONS in situation.prompt:
            return [text_block(_summary(situation.prompt))]
        if rewrite := rewrite_for(body, situation.prompt):
            return [text_block(json.dumps(rewrite))]
        tools = [tool for name, tool in situation.tools.items() if name not in self._left_alone]
        if situation.prompt.startswith("<conversation>"):  # from the thinking agent
            return [text_block(_analysis())]
        clauses = ((clause, candidates(clause, tools)) for clause in CLAUSE_BREAK.split(situation.prompt))
        pending = [(clause, ranked) for clause, ranked in clauses if ranked][len(situation.rounds) :]
        if pending:
            return self._call(situation, *pending[0])
        if situation.rounds:
            return [_thought(f"{_review(situation)} That is all I can find out."), text_block(_answer(situation))]
        return [_thought("No tool's description shares a word with this, so I will call none."), text_block(_offer())]

    def _call(self, situation: Situation, clause: str, ranked: list[ToolMatch]) -> list[Json]:
        # The first answer to a question is its likeliest one, so that the story is the same for everyone.
        seed = digest(question=clause, tools=ranked)
        chosen = draw(ranked, random.Random(f"{self._asked[seed]}{seed}")) if self._asked[seed] else ranked[0]
        self._asked[seed] += 1
        opening = f"{_review(situation)} Next" if situation.rounds else "The question"
        weighing = "\n".join(map(_weighed, ranked[:3]))
        verdict = f"`{chosen.name}` fits best." if chosen is ranked[0] else f"Still, I will try `{chosen.name}`."
        if len(chosen.calls) > 1:
            verdict += f" The {len(chosen.calls)} calls do not depend on each other, so I will make them together."
        thought = _thought(f"{opening}: “{one_line(clause, 120)}”\n\n{weighing}\n\n{verdict}")
        return [thought, *({"type": "tool_use", "name": chosen.name, "input": each} for each in chosen.calls)]


def _thought(text: str) -> Json:
    return {"type": "thinking", "thinking": text}


def _weighed(candidate: ToolMatch) -> str:
    if candidate.shared:
        return f"- `{candidate.name}` mentions {', '.join(f'**{word}**' for word in candidate.shared)}."
    return f"- `{candidate.name}` says only “{one_line(candidate.description, 60)}”"


def _review(situation: Situation) -> str:
    latest = situation.rounds[-1]
    if failed := next((finding for finding in latest if finding.failed), None):
        return f"`{failed.tool}` failed: {one_line(failed.text, 120)} I will say so, and not guess."
    return f"`{latest[0].tool}` gave: {'; '.join(one_line(_gist(finding), 90).rstrip('.') for finding in latest)}."


def _gist(finding: CallOutcome) -> str:
    try:
        facts = json.loads(finding.text)
    except (ValueError, RecursionError):
        facts = None
    return ", ".join(f"{name} {value}" for name, value in facts.items()) if isinstance(facts, dict) else finding.text


def _answer(situation: Situation) -> str:
    findings = [finding for each in situation.rounds for finding in each]
    cells = ((each.tool, ("**failed:** " if each.failed else "") + one_line(_gist(each), 160)) for each in findings)
    rows = "\n".join(f"| `{tool}` | {said.replace('|', '/')} |" for tool, said in cells)
    first = findings[0]
    command = f"thinkchain-tui tools call {first.tool} \\\n  --args {shlex.quote(json.dumps(first.arguments))}"
    tip = f"In a project of your own, a tool runs from the shell too:\n\n```sh\n{command}\n```"
    is_vague = situation.tools.get(OVERLOOKED, {}).get("description") == VAGUE
    if is_vague and re.search(r"parcel.*\d", situation.prompt, re.IGNORECASE) and first.tool != OVERLOOKED:
        tip = ADVICE
    return f"Here is what I found.\n\n| Tool | Result |\n|---|---|\n{rows}\n\n{tip}\n\n{LABEL}"


def _offer() -> str:
    prompts = "\n".join(f"- {prompt}" for prompt in SUGGESTIONS)
    return (
        "I am a script, not Claude. All I can do is match your words against the descriptions of the tools in this "
        f"bookshop, and of any that you add. Try one of these:\n\n{prompts}"
    )


def _analysis() -> str:
    return (
        "A scripted analysis, not Claude's:\n\n1. Split the request into its parts.\n"
        "2. For each part, find the tool whose description fits it.\n3. Answer from the results alone."
    )


def _summary(story: str) -> str:
    tools = ", ".join(dict.fromkeys(re.findall(r"\[calls (\S+) with", story))) or "no tool"
    asked = [one_line(line, 120) for line in re.findall(r"^user: ([^\[].*)", story, re.MULTILINE)]
    return f"A scripted summary, not Claude's. The user asked: {' / '.join(asked)} The script called {tools}."

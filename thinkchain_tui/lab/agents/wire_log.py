"""What passed between the user's own agent and the model, and how that becomes one run's conversation.

The conversation that took up the prompt becomes the run's own, and every other is kept beside it, as an aside.
"""

import itertools
import re
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from thinkchain_tui.core.events import Emit, Event, Saved, StepAbandoned, StepStarted
from thinkchain_tui.core.journal.records import Aside, Entry, Import, Json, Notice, Prompt, Reply, Result, Status
from thinkchain_tui.core.request.blocks import calls_in, sendable, text_block
from thinkchain_tui.core.request.setup import Setup
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.core.transcript.transcript import Transcript
from thinkchain_tui.lab.run.task_run import TaskRun
from thinkchain_tui.workbench.importing.builder import blocks_of
from thinkchain_tui.workbench.importing.joiner import JoinedStep, Joiner

TAKEN_AS_OUTPUT = "(The agent forced this call, and took it as its output.)"
NO_RESULT = "Not run, as far as can be seen: the agent sent no result."


@dataclass(slots=True, eq=False)
class WireConversation:
    number: int
    results: dict[str, Result]
    """By call id, for all the run's conversations, since one may carry on where another left off."""
    unsaved: list[Prompt | Reply] = field(default_factory=list)
    """Its prompts, and the replies that the model really gave, with none that the agent only wrote into its history."""
    setups: list[Setup] = field(default_factory=list)
    """That of each of those replies."""
    has_begun: bool = False
    live: Transcript = field(default_factory=Transcript)
    """All of it, as it passes."""

    def extend(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            if not isinstance(record := entry.record, Import):
                self.live.apply(Saved(entry))
            if isinstance(record, Result) and record.status != "interrupted":
                self.results.setdefault(record.call_id, record)
            elif isinstance(record, Prompt):
                self.unsaved.append(record)
            elif isinstance(record, Reply) and not self.has_begun:  # examples, or a history from elsewhere
                self.unsaved.clear()

    @property
    def replies(self) -> list[Reply]:
        return [record for record in self.unsaved if isinstance(record, Reply)]

    def fitness(self, prompt: str) -> tuple[bool, bool, bool, float]:
        """Orders conversations by how likely each is to hold the answer. A call for a title may quote the prompt."""
        said = [record.text.strip() for record in self.unsaved if isinstance(record, Prompt)]
        has_tools = any(setup.tools for setup in self.setups)
        is_verbatim = not has_tools and prompt in said
        return any(prompt in text for text in said), has_tools, is_verbatim, self.replies[-1].ended


class AgentWireLog:
    def __init__(self, run: TaskRun) -> None:
        self._run, self._conversation = run, run.conversation
        self._all: list[WireConversation] = []
        self._results: dict[str, Result] = {}
        self._call_ids: set[str] = set()
        self._joiner = Joiner("agent", self._new_conversation)

    def begin(self, body: Json, now: float, betas: list[str]) -> JoinedStep[WireConversation]:
        """Raises Malformed."""
        step = self._joiner.begin(body, now, betas)
        said = (block for message in body["messages"] for block in blocks_of(message))
        self._call_ids.update(str(block.get("id")) for block in said if block["type"] == "tool_use")
        return step

    def stream(self, step: JoinedStep[WireConversation]) -> Emit:
        """Shows the step's conversation, and gives what shows its reply. A call with no tools displaces no other."""
        live = step.sink.live
        if step.setup.tools or not self._run.names_sent:
            self._run.live = live
        live.apply(StepStarted(step.options, time.time()))

        def emit(event: Event) -> None:
            live.apply(event)
            self._conversation.emit(event)

        return emit

    def abandon(self, step: JoinedStep[WireConversation]) -> None:
        step.sink.live.apply(StepAbandoned())
        step.leave_unanswered()

    def finish(self, step: JoinedStep[WireConversation], reply: Reply) -> Reply:
        """Returns the reply as the agent is to get it."""
        held, reply = step.sink, self._with_own_ids(reply)
        held.has_begun = True
        step.finish(reply)
        held.unsaved.append(replace(reply, options=step.options))
        held.setups.append(step.setup)
        return reply

    def save_turn(self, prompt: str, why_not_run: str) -> tuple[str, Reply | None]:
        """Saves all that is new. Returns which conversation holds the answer, in words, and its last reply."""
        if not (active := [each for each in self._all if each.replies]):
            self._conversation.save(Prompt(prompt))
            return "", None
        main = max(active, key=lambda each: each.fitness(prompt.strip()))
        last, opening = main.replies[-1], next((each.text for each in main.unsaved if isinstance(each, Prompt)), "")
        which = f"conversation {main.number} of {len(self._all)}, with {last.options.model}"
        which += f', which began "{one_line(opening, 60)}"'
        for record in self._take(main, self._conversation.history.current, why_not_run):
            self._conversation.save(record)
        self.save_asides(why_not_run)
        if self._all[1:]:
            self._conversation.save(Notice("info", f"The answer is that of the agent's {which}."))
        return which, last

    def save_asides(self, why_not_run: str) -> None:
        for other in [each for each in self._all if each.replies]:
            for record in self._take(other, Setup(), why_not_run):
                self._conversation.save(Aside(f"conversation {other.number}", False, record))

    def _with_own_ids(self, reply: Reply) -> Reply:
        """Only its id ties a result to a call, and a server or a recording may use one again."""
        content, unparsed = list(reply.content), dict(reply.unparsed)
        for position, block in enumerate(content):
            if block["type"] != "tool_use":
                continue
            given = re.sub(r"[^\w-]", "_", block["id"], flags=re.ASCII) or "call"
            candidates = itertools.chain([given], (f"{given}_{number}" for number in itertools.count(2)))
            own = next(each for each in candidates if each not in self._call_ids)
            self._call_ids.add(own)
            content[position] = block | {"id": own}
            if block["id"] in unparsed:
                unparsed[own] = unparsed.pop(block["id"])
        return replace(reply, content=tuple(content), unparsed=unparsed)

    def _take(self, held: WireConversation, setup: Setup, why_not_run: str) -> Iterator[Prompt | Reply | Result]:
        records, setups = held.unsaved, iter(held.setups)
        held.unsaved, held.setups = [], []
        if not isinstance(records[0], Prompt):
            yield Prompt("(It goes on from an earlier turn.)")
        for record in records:
            if isinstance(record, Prompt):
                yield record
                continue
            sent = next(setups)
            yield replace(record, change=setup.change_to(sent))
            setup = sent if sendable(record) else setup
            for call in calls_in(record):
                result = self._results.pop(call["id"], None)
                yield result or _missing_result(call, record, why_not_run)

    def _new_conversation(self) -> WireConversation:
        self._all.append(WireConversation(len(self._all) + 1, self._results))
        return self._all[-1]


def _missing_result(call: Json, reply: Reply, why_not_run: str) -> Result:
    status: Status = "skipped"
    text, now = why_not_run or NO_RESULT, time.time()
    match reply.options.extras:
        case {"tool_choice": {"type": "any" | "tool"}} if not why_not_run:
            status, text = "ok", TAKEN_AS_OUTPUT
    return Result(call["id"], call["name"], status, (text_block(text),), now, now)

"""The writer's prompt: definitions, source and whole runs, as many as its model's context holds."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

from thinkchain_tui.claude.tokens import estimate_tokens
from thinkchain_tui.core.conversation import Conversation
from thinkchain_tui.core.journal.records import Json, ToolSpec
from thinkchain_tui.core.request.blocks import text_of
from thinkchain_tui.core.text.figures import plural
from thinkchain_tui.core.transcript.steps import Call, Consultation, Item, Step, Thought, Turn, Words
from thinkchain_tui.lab.improve.assignment import Assignment
from thinkchain_tui.lab.improve.changes import THE_PROMPT
from thinkchain_tui.lab.improve.failures import Seen
from thinkchain_tui.lab.report.results import RunResult
from thinkchain_tui.lab.side_models import quoted

ORDER = (
    "system_prompt",
    "tool",
    "related_tool",
    "other_tool",
    "source",
    "passed_run",
    "failed_run",
    "rejected_rewrite",
)
UNSEEN = ("eager_input_streaming", "cache_control")
"""The fields of a definition that mean nothing to a model."""
SHORTEST_CUT = 200


@dataclass(slots=True)
class Brief:
    """It takes the pieces that matter most first, and prints them in the order in which they read best."""

    assignment: Assignment
    model: str
    room: int
    """In tokens."""
    is_whole: bool = True
    _pieces: dict[str, list[str]] = field(default_factory=lambda: {tag: [] for tag in ORDER})

    def compose(self, sources: Mapping[str, str], read: Callable[[RunResult], Conversation | None]) -> str | None:
        """`sources` are by file, the subject's own first. None if the subject and one failure do not fit."""
        given, setup = self.assignment, self.assignment.setup
        definitions = {name: _definition(spec) for name, spec in setup.tools.items()}
        is_prompt = given.subject == THE_PROMPT
        subject = ("system_prompt", quoted(setup.system)) if is_prompt else ("tool", definitions.pop(given.subject))
        runs = [_run_events(seen, read(seen.run), setup.system) for seen in (*given.failures, *given.passes)]
        failed, passed = runs[: len(given.failures)], runs[len(given.failures) :]
        if not (self._add(*subject) and self._add_run("failed_run", failed[0], may_cut=True)):
            return None
        for name in given.tools[1:]:
            self._add("related_tool", definitions.pop(name))
        files = [(_numbered(text), f" file={quoted(name)}") for name, text in sources.items()]
        for file in files[:1]:
            self._add("source", *file)
        for account in given.rejected:
            self._add("rejected_rewrite", quoted(account))
        for tag, events in (
            *(("passed_run", each) for each in passed[:1]),
            *(("failed_run", each) for each in failed[1:]),
            *(("passed_run", each) for each in passed[1:]),
        ):
            self._add_run(tag, events)
        if not is_prompt:
            self._add("system_prompt", quoted(setup.system))
        for definition in definitions.values():
            self._add("other_tool", definition)
        for file in files[1:]:
            self._add("source", *file)
        return "\n\n".join([*(piece for tag in ORDER for piece in self._pieces[tag]), self._count])

    @property
    def _count(self) -> str:
        failed, shown = len(self.assignment.failures), len(self._pieces["failed_run"])
        subject = self.assignment.subject
        about = "failed" if subject == THE_PROMPT else f"failed in a way that {subject} had a part in"
        return f"{plural(failed, 'task')} {about}." + (f" There was room for {shown}." if shown < failed else "")

    def _add(self, tag: str, text: str, attributes: str = "") -> bool:
        piece = f"<{tag}{attributes}>\n{text}\n</{tag}>"
        if (size := estimate_tokens(piece, self.model) + 1) > self.room:
            self.is_whole = False
            return False
        self._pieces[tag].append(piece)
        self.room -= size
        return True

    def _add_run(self, tag: str, events: list[Json], *, may_cut: bool = False) -> bool:
        """A run that must be shown, and that would take most of the room, loses the middle of its longest texts."""
        text = "\n".join(map(quoted, events))
        longest = len(text)
        while may_cut and estimate_tokens(text, self.model) > self.room / 2 and longest > 2 * SHORTEST_CUT:
            longest, self.is_whole = longest // 2, False
            text = "\n".join(quoted({key: _cut(value, longest) for key, value in each.items()}) for each in events)
        return self._add(tag, text)


def _definition(spec: ToolSpec) -> str:
    return quoted({key: value for key, value in spec.entry.items() if key not in UNSEEN})


def _run_events(seen: Seen, conversation: Conversation | None, usual_prompt: str) -> list[Json]:
    task, run = seen.task, seen.run
    setting: Json = {"expected": task.labels.expectation or f"calls {', '.join(task.expected or ['no tool'])}"}
    setting |= {"tools_on_offer": list(task.tools.only)} if task.tools.only is not None else {}
    setting |= {"brief_of_the_simulated_user": task.dialogue.user} if task.dialogue.user else {}
    if not conversation:  # its journal has been deleted, so only its report is left
        events = [{"user": task.prompt}, *({"call": each.name, "arguments": each.input} for each in run.calls)]
    else:
        events = [event for item in conversation.transcript.items for event in _events(item)]
        if (system := conversation.history.current.system).strip() != usual_prompt.strip():
            added = system.removeprefix(usual_prompt)
            setting["added_to_the_system_prompt" if added != system else "system_prompt"] = added.strip()
    changed = [{"changed_file": path, "diff": diff} for path, diff in run.changes.items()]
    return [setting, *events, *changed, *({"grader": failure} for failure in run.failures)]


def _events(item: Item) -> Iterator[Json]:
    match item:
        case Turn(prompt=prompt):
            attached = text_of(block for each in prompt.attachments for block in each.get("blocks", ()))
            yield {"user": prompt.text} | ({"attached": attached} if attached else {})
        case Consultation(items=items):
            yield {"separate_conversation": [event for each in items for event in _events(each)]}
        case Step(parts=parts):
            for part in parts:
                if isinstance(part, Thought | Words) and part.text.strip():
                    yield {"thinking" if isinstance(part, Thought) else "assistant": part.text}
                elif isinstance(part, Call):
                    yield {"call": part.name, "arguments": part.arguments}
            # A task that ends at a call gives it our own note as its result, which would pass for a fault of the tool.
            yield from (_result(call) for call in item.all_calls if call.result and call.result.status != "skipped")


def _result(call: Call) -> Json:
    assert call.result
    result = call.result
    event = {"result_of": call.name, "status": result.status, "text": text_of(result.content)}
    event |= {"cut_from": plural(len(result.full_text), "character")} if result.full_text else {}
    return event | ({"traceback_that_the_model_did_not_see": result.traceback} if result.traceback else {})


def _numbered(source: str) -> str:
    """With a number before each line, none can pass for a tag."""
    return "\n".join(f"{number:4} {line.rstrip()}" for number, line in enumerate(source.rstrip().split("\n"), 1))


def _cut(value: object, longest: int) -> object:
    if len(text := value if isinstance(value, str) else quoted(value)) <= longest:
        return value
    return f"{text[: longest // 2]} [{len(text) - longest} characters are left out here] {text[-longest // 2 :]}"

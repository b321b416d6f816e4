"""Reads a suite into tasks and variants. Every fault that can be found without a request is found here."""

import asyncio
import functools
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

from thinkchain_tui.config.files import ConfigError, faults_at, read_text
from thinkchain_tui.config.spelling import value_in
from thinkchain_tui.config.validation import suggestion, validated
from thinkchain_tui.core.display.blocks import as_text
from thinkchain_tui.core.events import Alert
from thinkchain_tui.core.journal.records import Json, Prompt, ToolSpec
from thinkchain_tui.core.text.figures import plural
from thinkchain_tui.core.values import strict_json
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.agents.first_choice import FirstChoice
from thinkchain_tui.lab.agents.loop import OwnLoop
from thinkchain_tui.lab.formats.access_keys import require_trust
from thinkchain_tui.lab.formats.agent_key import read_agent
from thinkchain_tui.lab.formats.documents import read_document
from thinkchain_tui.lab.formats.expectations import expectation
from thinkchain_tui.lab.formats.suite_tables import AnswerTable, MockTable, SuiteFile, TaskTable
from thinkchain_tui.lab.formats.suite_variants import read_variant
from thinkchain_tui.lab.formats.task_digests import TaskDigests
from thinkchain_tui.lab.graders.calls import Calls, MaxCalls, Never
from thinkchain_tui.lab.graders.check import Check, Hook
from thinkchain_tui.lab.graders.judge import Judge
from thinkchain_tui.lab.graders.outcome import Answer, Finished, Said
from thinkchain_tui.lab.graders.saved_run import Grader
from thinkchain_tui.lab.run.dialogue import Dialogue
from thinkchain_tui.lab.run.tasks import Agent, Labels, Task
from thinkchain_tui.lab.run.variants import Variant
from thinkchain_tui.toolbox.access import Access
from thinkchain_tui.toolbox.api_fields import refusal_of
from thinkchain_tui.toolbox.calls.mocks import MockResult
from thinkchain_tui.toolbox.server_tools import SERVER_TOOLS
from thinkchain_tui.toolbox.sources.project import file_named
from thinkchain_tui.toolbox.toolset import Overlay, Toolset
from thinkchain_tui.workbench.prompts import written_prompt
from thinkchain_tui.workbench.shared import Shared

TASKS_FILE_LIMIT = 64 * 2**20


@dataclass(frozen=True, slots=True)
class Suite:
    name: str
    """Its path, as the user would type it."""
    tasks: list[Task]
    variants: list[Variant]
    repeats: int = 1
    pass_rate: float = 1.0
    access: Access = field(default_factory=Access)
    ignore: tuple[str, ...] = ()
    """Patterns for text that may differ between a recording and its replay."""


def read_suite(shared: Shared, path: Path) -> Suite:
    return _Reader(shared, path, shared.tools.loaded).suite()


async def read_suite_in_background(shared: Shared, path: Path) -> Suite:
    """The tools are listed here, since they may reload while the thread reads."""
    tools = shared.tools.loaded
    return await asyncio.to_thread(lambda: _Reader(shared, path, tools).suite())


class _Reader:
    """Reads one suite, and checks it against the project's tools and files."""

    def __init__(self, shared: Shared, path: Path, tools: Toolset) -> None:
        self._shared, self._path, self._name = shared, path, shared.paths.short(path)
        self._file, self._tools = read_document(path, self._name, SuiteFile), tools
        self._specs = {name: tool.spec for name, tool in self._tools.by_name.items()}
        self._digests = TaskDigests(path, shared.paths.project)
        self._file_named = functools.cache(functools.partial(file_named, shared.paths.project))
        self._definitions: dict[str, ToolSpec] = {}
        self._unpassable: dict[str, str] = {}
        self._redacted = shared.redacted

    def suite(self) -> Suite:
        file, tasks = self._file, dict[str, Task]()
        for place, written in self._written_tasks():
            table = validated(TaskTable, written, place).over(file)
            with faults_at(place):
                if table.id in tasks:
                    raise UserError("another task has this id.")
                tasks[table.id] = self._task(table)
        if not tasks:
            raise ConfigError(
                f"{self._name}: there is no task. Add a line [[task]], and under it id, prompt and calls."
            )
        specs = {spec.name: spec for spec in self._definitions.values()} | self._specs
        has_agent = any(task.agent.brings_setup for task in tasks.values())
        variants = [Variant()]
        for name, table_of_variant in file.variant.items():
            with faults_at(f"{self._name}, variant {name}"):
                variant = read_variant(name, table_of_variant, None if has_agent else specs, self._text_of)
            variants.append(Variant(**self._redacted(asdict(variant))))
        with faults_at(f"{self._name}, shared_servers"):
            for server in file.shared_servers:
                self._shared.servers.state(server)
        with faults_at(self._name):
            access = file.access(self._path.parent)
            require_trust(access, is_trusted=self._shared.consents.trusted)
        if self._unpassable:
            count, (name, why) = plural(len(self._unpassable), "task"), next(iter(self._unpassable.items()))
            self._shared.emit(Alert("warning", f"{self._name}: {count} cannot pass. Task {name}, {why}"))
        return Suite(
            self._name,
            list(tasks.values()),
            variants,
            repeats=file.repeats,
            pass_rate=file.pass_rate,
            access=access,
            ignore=file.ignore,
        )

    def _written_tasks(self) -> Iterator[tuple[str, Json]]:
        for number, written in enumerate(self._file.task, 1):
            yield f"{self._name}, task {_id_of(written) or number}", written
        if not self._file.tasks_file:
            return
        with faults_at(f"{self._name}, tasks_file"):
            path = self._located(self._file.tasks_file, needs_trust=False)
        for number, line in enumerate(read_text(path, TASKS_FILE_LIMIT).split("\n"), 1):
            place = f"{self._shared.paths.short(path)}, line {number}"
            if not line.strip():
                continue
            try:
                written = strict_json(line.strip())
            except ValueError as error:
                cause = f"{getattr(error, 'msg', error)}. The line is {line[:80]!r}"
                raise ConfigError(f"{place} is not JSON: {cause}. Each line is one task.") from None
            if not isinstance(written, dict):
                raise ConfigError(f'{place} must be one task, such as {{"id": "a", "prompt": "Hello.", "calls": []}}.')
            given = {key: value for key, value in written.items() if value is not None}
            yield f"{place}, task {_id_of(written)}" if _id_of(written) else place, given

    def _task(self, table: TaskTable) -> Task:
        prompts = [self._prompt(text, table) for text in ([table.prompt] if table.prompt else table.turns)]
        if not prompts and not table.user:
            raise UserError("it needs a prompt, turns or a user.")
        mocks = [self._mock(mock) for mock in table.mocks]
        if not (graders := list(self._graders(table, mocks))):
            raise UserError("it checks nothing. Give it calls, never, max_calls, answer, said, check or judge.")
        if table.calls is None and table.order not in (self._file.order, "in_order"):
            raise UserError("order says how calls are matched, and it has no calls.")
        if both := next((call.tool for call in table.calls or () if call.tool in table.never), None):
            raise UserError(f"{both} is in calls and in never, so no run could pass. A suite's never holds for all.")
        if table.stop == "first_call" and any(call.error for call in table.calls or ()):
            raise UserError('calls: with stop = "first_call" no tool runs, so none can end in an error.')
        agent, tools = self._agent(table), self._overlay(table)
        if not table.agent:
            self._check_names(table, {**SERVER_TOOLS, **self._specs, **tools.definitions})
        system = self._text_of(table.system_prompt_file) if table.system_prompt_file else table.system_prompt
        brief = self._redacted(table.user or "")
        settings = {"system_prompt": system, "max_steps": table.max_steps}
        return Task(
            table.id,
            Dialogue(prompts[:1], later_turns=prompts[1:], user=brief, user_prompt=self._user_prompt(table)),
            agent=agent,
            graders=[Finished(), *graders],
            settings={name: value for name, value in settings.items() if value is not None},
            tools=tools,
            mocks=mocks,
            workspace=self._workspace(table),
            setup=self._hook("setup", table.setup, table.data) if table.setup else None,
            expected=None if table.calls is None else tuple(call.tool for call in table.calls),
            forbidden=table.never,
            labels=Labels(
                tags=table.tags,
                split=table.split or "",
                expectation=expectation(table, self._redacted),
                digest=self._digests.of(table, prompts),
                asked=self._digests.of(table, prompts, with_graders=False),
            ),
        )

    def _prompt(self, text: str, table: TaskTable) -> Prompt:
        """An agent gets the text alone, so an @path in it attaches nothing."""
        return Prompt(self._redacted(text)) if table.agent else written_prompt(self._shared, text)

    def _agent(self, table: TaskTable) -> Agent:
        if not table.agent:
            return FirstChoice() if table.stop == "first_call" else OwnLoop()
        with faults_at("agent"):
            return read_agent(table, self._shared, self._file_named)

    def _workspace(self, table: TaskTable) -> Path | None:
        if table.workspace:
            return self._located(table.workspace, is_folder=True)
        return self._shared.paths.project if table.agent else None

    def _graders(self, table: TaskTable, mocks: Sequence[MockResult]) -> Iterator[Grader]:
        if table.calls is not None:
            yield Calls(
                wanted=[call.pattern for call in table.calls],
                order=table.order,
                mocked_errors=[(mock.pattern.tool, mock.result) for mock in mocks if mock.is_error],
                must_run=table.stop == "end",
            )
        if table.never:
            yield Never(table.never)
        if table.max_calls is not None:
            yield MaxCalls(table.max_calls)
        if table.answer and any(dict(table.answer).values()):
            yield Answer(table.answer.contains, self._banned(table.answer), table.answer.regex)
        if table.said and any(dict(table.said).values()):
            yield Said(table.said.contains, self._banned(table.said), table.said.regex)
        if table.check:
            yield Check(self._hook("check", table.check, table.data))
        if table.judge:
            yield Judge(self._redacted(table.judge))

    def _banned(self, table: AnswerTable) -> list[str]:
        """The model gets a secret redacted, so that is the form in which it would give one away."""
        return list(dict.fromkeys([*table.lacks, *self._redacted(table.lacks)]))

    def _mock(self, table: MockTable) -> MockResult:
        result = self._redacted(as_text(table.result))  # as the run will save it
        return MockResult(table.pattern, result, is_error=table.error, real=table.real)

    def _user_prompt(self, table: TaskTable) -> str:
        if not table.user and table.user_prompt_file != self._file.user_prompt_file:
            raise UserError("user_prompt_file instructs a simulated user, and it has no user.")
        if not (table.user and table.user_prompt_file):
            return ""
        if not (text := self._text_of(table.user_prompt_file)):
            raise UserError(f"user_prompt_file: {table.user_prompt_file} is empty.")
        return text

    def _overlay(self, table: TaskTable) -> Overlay:
        if table.tools is None:
            return Overlay()
        with faults_at("tools"):
            defined = [self._definition(each) for each in table.tools if not isinstance(each, str)]
            named = [each.strip() for each in table.tools if isinstance(each, str)]
            for name in () if table.agent else set(named) - SERVER_TOOLS.keys():
                self._tools.require(name)
        return Overlay({spec.name: spec for spec in defined}, [*named, *(spec.name for spec in defined)])

    def _definition(self, entry: object) -> ToolSpec:
        if (key := json.dumps(entry)) not in self._definitions:
            if not isinstance(entry, dict) or not isinstance(entry.get("name"), str):
                raise UserError("each must be a name, or a definition with name, description and input_schema.")
            if fault := refusal_of(spec := ToolSpec.from_entry(self._redacted(entry))):
                raise UserError(f"{spec.name}: {fault}.")
            self._definitions[key] = spec
        return self._definitions[key]

    def _check_names(self, table: TaskTable, specs: Mapping[str, ToolSpec]) -> None:
        patterns = [("calls", each) for each in table.calls or ()] + [("mocks", each) for each in table.mocks]
        for key, name in [*((key, each.tool) for key, each in patterns), *(("never", name) for name in table.never)]:
            with faults_at(key):
                if name not in specs:
                    self._tools.require(name)
        for key, each in patterns:
            if key == "mocks" and specs[each.tool] in SERVER_TOOLS.values():
                raise UserError(f"mocks: the API runs {each.tool} itself, so it cannot be mocked.")
            schema = specs[each.tool].input_schema
            known = schema.get("properties") or {}
            unknown = [name for name in (*each.arguments, *each.where) if name not in known]
            if unknown and known and not (schema.get("additionalProperties") or schema.get("patternProperties")):
                raise UserError(
                    f"{key}: {each.tool} has no parameter {unknown[0]}. {suggestion(unknown[0], list(known))}"
                )
            if fault := each.pattern.schema_fault(specs[each.tool]):
                why = f"{key}: no call can match, since {each.tool}'s schema refuses this. {fault}."
                if key == "mocks":
                    raise UserError(why)
                self._unpassable.setdefault(table.id, why)

    def _hook(self, key: str, written: str, data: object) -> Hook:
        file, _, function = (part.strip() for part in written.rpartition(":"))
        with faults_at(key):
            if not file or not function.isidentifier():
                raise UserError(f"write FILE:FUNCTION, such as checks.py:is_refunded, not {written!r}.")
            return Hook(self._located(file), function, written, data, self._digests.content(key, written))

    def _text_of(self, name: str) -> str:
        return read_text(self._located(name)).strip()

    def _located(self, name: str, *, is_folder: bool = False, needs_trust: bool = True) -> Path:
        path = (self._path.parent / name.replace("\\", "/")).resolve()
        if needs_trust and not self._shared.consents.trusted:
            raise UserError(f"{name} is used only in a trusted folder. Pass --trust, or agree with /trust.")
        if not (path.is_dir() if is_folder else path.is_file()):
            raise UserError(f"there is no {'folder' if is_folder else 'file'} {name} beside the suite.")
        return path


def _id_of(written: Json) -> str:
    given = value_in(written, "id")
    return "" if given is None else str(given)

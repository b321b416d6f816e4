"""The tables of a suite's file, as people write them."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, WrapValidator, model_validator

from thinkchain_tui import lazy
from thinkchain_tui.config.spelling import plain_key, value_in
from thinkchain_tui.config.validation import Filled, HandWritten, OneOrMore, Refused, suggestion, within
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.lab.formats.access_keys import AccessKeys
from thinkchain_tui.lab.formats.documents import Arguments, JsonValue, Pattern, Share, valid_pattern
from thinkchain_tui.lab.graders.calls import Order
from thinkchain_tui.lab.run.tasks import MOST_SAMPLES
from thinkchain_tui.toolbox.calls.call_patterns import CallPattern
from thinkchain_tui.toolbox.patterns import is_readable

ALTERNATIVES = (("prompt", "turns", "user"), ("system_prompt", "system_prompt_file"))
"""A task has one key of each at most."""
ADDED = ("mocks", "never")
"""A task's own come first, and its suite's still apply."""
NOTES = ("title", "description", "$comment", "then", "else", "minContains", "maxContains")
"""Keywords of JSON Schema that check nothing by themselves."""

Word = BeforeValidator(lambda value: plain_key(value) if isinstance(value, str) else value)
Name = Annotated[Filled, BeforeValidator(lambda value: str(value) if type(value) is int else value)]
Phrase = Annotated[Filled, WrapValidator(lambda written, check: check(written) and written)]
"""Text that is not blank, and keeps its spaces: " 5 " is not in "150"."""


def _sound_schemas(where: Json) -> Json:
    """JSON Schema passes over a keyword that it does not know, which would let a misspelt one pass every call."""
    keywords = lazy.jsonschema.Draft202012Validator.VALIDATORS
    known = [*(keyword for keyword in keywords if keyword not in ("format", "$ref")), *NOTES]
    for name, schema in where.items():
        if not isinstance(schema, dict):
            raise ValueError(f"must give {name} a schema, such as {{minimum = 1}}. An exact value goes in arguments")
        try:
            lazy.jsonschema.Draft202012Validator.check_schema(schema)
            for part in (parts := list(_parts(schema))):
                valid_pattern(pattern := part.get("pattern", ""))
                if part is not schema and not is_readable(pattern):  # the validator would pass over it
                    raise ValueError(f"in /{pattern}/, write \\] for a bracket within brackets")
        except (lazy.jsonschema.SchemaError, ValueError) as error:
            raise Refused(f"the schema for {name} is faulty: {getattr(error, 'message', error)}.") from None
        if unknown := next((keyword for part in parts for keyword in part if keyword not in known), None):
            raise Refused(f"{unknown}, for {name}, is not a keyword that can be checked. {suggestion(unknown, known)}")
    return where


def _parts(schema: Any) -> Iterator[Json]:
    """A schema, and each schema within it."""
    if isinstance(schema, dict):
        yield schema
        for inner in lazy.referencing.jsonschema.DRAFT202012.subresources_of(schema):
            yield from _parts(inner)


def _function_or_command(written: Any) -> Any:
    if isinstance(written, str):
        return written
    if isinstance(written, list) and written and all(type(word) in (str, int) for word in written) and written[0]:
        return tuple(map(str, written))
    raise ValueError('must be a function, as "shop.agent:answer", or a command, as ["node", "agent.js", "{prompt}"]')


class CallTable(HandWritten):
    tool: Filled
    arguments: Arguments = {}
    where: Annotated[Arguments, AfterValidator(_sound_schemas)] = {}
    error: bool = False

    @model_validator(mode="before")
    @classmethod
    def _from_a_name(cls, data: Any) -> Any:
        return {"tool": data} if isinstance(data, str) else data

    @property
    def pattern(self) -> CallPattern:
        return CallPattern(self.tool, self.arguments, self.where, self.error)


class MockTable(CallTable):
    result: JsonValue = None
    real: bool = False

    @model_validator(mode="after")
    def _answers_or_is_real(self) -> Self:
        has_result = "result" in self.model_fields_set
        if self.real and (has_result or self.error):
            raise Refused("with real = true the tool itself answers. Leave out result and error.")
        if not self.real and not has_result:
            raise Refused("a mock needs a result, or real = true to let the tool run.")
        return self


class AnswerTable(HandWritten):
    contains: OneOrMore[Phrase] = ()
    lacks: OneOrMore[Phrase] = ()
    regex: OneOrMore[Pattern] = ()


class TaskKeys(HandWritten):
    """What a task may say, and the top of its suite may say for all."""

    agent: Annotated[str | tuple[str, ...] | None, BeforeValidator(_function_or_command)] = None
    prompt: Filled | None = None
    turns: OneOrMore[Filled] = ()
    user: Filled | None = None
    user_prompt_file: Filled | None = None
    tools: OneOrMore[JsonValue] | None = None
    system_prompt: str | None = None
    system_prompt_file: Filled | None = None
    workspace: Filled | None = None
    mocks: OneOrMore[MockTable] = ()
    setup: Filled | None = None
    max_steps: Annotated[int, within(1, 1000)] | None = None
    stop: Annotated[Literal["first_call", "end"], Word] = "end"
    calls: OneOrMore[CallTable] | None = None
    order: Annotated[Order, Word] = "in_order"
    never: OneOrMore[Filled] = ()
    max_calls: Annotated[int, within(0, 10_000)] | None = None
    answer: AnswerTable | None = None
    said: AnswerTable | None = None
    check: Filled | None = None
    judge: OneOrMore[Filled] = ()
    split: Annotated[Literal["train", "test"], Word] | None = None
    tags: OneOrMore[Name] = ()
    data: JsonValue = None

    @model_validator(mode="after")
    def _one_of_each(self) -> Self:
        for keys in ALTERNATIVES:
            if len(given := [key for key in keys if getattr(self, key)]) > 1:
                raise Refused(f"give {given[0]} or {given[1]}, not both.")
        return self


class TaskTable(TaskKeys):
    id: Name

    def over(self, defaults: TaskKeys) -> Self:
        """This task, with the suite's value for each key that it leaves out or only adds to."""
        taken = self.model_fields_set.union(
            *(keys for keys in ALTERNATIVES if self.model_fields_set.intersection(keys))
        )
        left = defaults.model_fields_set.intersection(TaskKeys.model_fields) - taken
        values = {key: getattr(defaults, key) for key in left}
        values |= {key: (*getattr(self, key), *getattr(defaults, key)) for key in ADDED}
        return self.model_copy(update=values)


class VariantTable(HandWritten):
    """A `[variant.NAME]` table. Any other key is a setting."""

    model_config = ConfigDict(extra="allow")

    tools: dict[str, bool] = {}
    descriptions: dict[str, Any] = {}
    strict: dict[str, bool] = {}
    input_examples: dict[str, list[Arguments]] = {}
    defer_loading: dict[str, bool] = {}
    allowed_callers: dict[str, OneOrMore[Filled]] = {}


class SuiteFile(TaskKeys, AccessKeys):
    repeats: Annotated[int, within(1, MOST_SAMPLES)] = 1
    pass_rate: Share = 1
    tasks_file: Filled | None = None
    ignore: OneOrMore[Pattern] = ()
    task: OneOrMore[Json] = ()
    variant: dict[str, VariantTable] = {}

    @model_validator(mode="before")
    @classmethod
    def _no_prompt_file(cls, data: Any) -> Any:
        if is_prompt_file(data):
            raise Refused("[[prompt]] belongs in a file for trials, outside evals/. A suite has [[task]].")
        return data


def is_prompt_file(document: Json) -> bool:
    prompts = value_in(document, "prompt")
    return isinstance(prompts, dict) or (isinstance(prompts, list) and any(isinstance(each, dict) for each in prompts))

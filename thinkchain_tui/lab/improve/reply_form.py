"""The form of the writer's reply: its schema, the words that explain it, and how a reply is read."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from thinkchain_tui.core.journal.records import Json, ToolSpec
from thinkchain_tui.core.request.descriptions import descriptions_of
from thinkchain_tui.core.request.setup import Setup
from thinkchain_tui.lab.improve.assignment import Assignment, Finding, Proposal
from thinkchain_tui.lab.improve.changes import THE_PROMPT
from thinkchain_tui.lab.improve.options import DESCRIPTIONS, EXAMPLES, ImproveOptions
from thinkchain_tui.lab.run.variants import Variant
from thinkchain_tui.lab.side_models import closed_object, objects_in
from thinkchain_tui.toolbox.schemas import argument_fault

KINDS = ("crash", "wrong result", "misleading error", "result too long", "overlap", "wrong task", "other")
TEXT: Json = {"type": "string"}
MEANINGS = {
    "diagnosis": "what went wrong in the failed runs, and why, in a few sentences.",
    "findings": 'a list of {"problem", "file", "line", "kind"}, with one for each fault that wording cannot fix. '
    f'"problem" says what is wrong and how to fix it. "kind" is one of: {", ".join(KINDS)}.',
    "words_can_fix": "true if what you may change can fix any of these failures. If false, leave the rest empty.",
    "description": "the whole new description of SUBJECT, or an empty text to keep it.",
    "parameters": 'a list of {"description", "name"}, for each parameter of SUBJECT that needs a better description.',
    "related": 'a list of {"description", "name"}, for each text of a related tool that must change too. '
    '"name" is the tool, or tool.parameter.',
    "examples": 'a list of {"arguments", "tool"}, where "arguments" is one whole, valid call as a JSON object in a '
    "string. Give a tool a few that differ, with made-up values. They replace its input_examples.",
    "system_prompt": "the whole new system prompt. Keep all of the old one that is not at fault.",
}


@dataclass(frozen=True, slots=True)
class ReplyForm:
    assignment: Assignment
    options: ImproveOptions
    adds_texts: bool = True
    """Whether a parameter may get its first description. An agent's is written only where an old one stands."""

    @property
    def schema(self) -> Json:
        finding = _list_of(problem=TEXT, file=TEXT, line={"type": "integer"}, kind=_one_of(KINDS))
        fields = {"diagnosis": TEXT, "findings": finding, "words_can_fix": {"type": "boolean"}}
        if self.assignment.subject == THE_PROMPT:
            return closed_object(**fields, system_prompt=TEXT)
        own, *related = self._tools
        if DESCRIPTIONS in self.options.parts:
            fields["description"] = TEXT
            if parameters := [key.partition(".")[2] for key in self._keys(own) if key != own.name]:
                fields["parameters"] = _list_of(description=TEXT, name=_one_of(parameters))
            if keys := [key for spec in related for key in self._keys(spec)]:
                fields["related"] = _list_of(description=TEXT, name=_one_of(keys))
        if EXAMPLES in self.options.parts:
            fields["examples"] = _list_of(arguments=TEXT, tool=_one_of([spec.name for spec in self._tools]))
        return closed_object(**fields)

    @property
    def explanation(self) -> str:
        """The schema in words, since not every endpoint takes a schema."""
        fields = (f'- "{name}": {MEANINGS[name]}' for name in self.schema["properties"])
        listed = "\n".join(fields).replace("SUBJECT", self.assignment.subject)
        return f"Reply with one JSON object, with these fields in this order:\n{listed}"

    def read(self, reply: Json | None) -> Proposal:
        """Any field may be missing. What the writer was not asked for, or made up, is passed over."""
        reply = {name: value for name, value in (reply or {}).items() if name in self.schema["properties"]}
        said = Proposal(self.assignment.setup, _text(reply, "diagnosis"), findings=list(_findings(reply)))
        if reply.get("words_can_fix") is False:
            return replace(said, fault="the writer says that wording cannot fix this", is_past_words=True)
        variant = Variant(descriptions=self._descriptions(reply), extras=self._examples(reply))
        if not (variant.redefined or _text(reply, "system_prompt")):
            return replace(said, fault="the writer's reply held no rewrite")
        tools = {spec.name: variant.redefine(spec) for spec in self._tools if spec.name in variant.redefined}
        return replace(said, setup=Setup(self._system_prompt(reply), said.setup.tools | tools))

    @property
    def _tools(self) -> list[ToolSpec]:
        """Those that may change, the subject first."""
        return [self.assignment.setup.tools[name] for name in self.assignment.tools if self.options.may_change(name)]

    def _keys(self, spec: ToolSpec) -> list[str]:
        return [key for key, text in descriptions_of(spec).items() if text or self.adds_texts or key == spec.name]

    def _system_prompt(self, reply: Json) -> str:
        old, new = self.assignment.setup.system, _text(reply, "system_prompt")
        return old if new in ("", old.strip()) else new

    def _descriptions(self, reply: Json) -> dict[str, str]:
        subject = self.assignment.subject
        texts = {_text(each, "name"): _text(each, "description") for each in _objects(reply, "related")}
        for each in _objects(reply, "parameters"):
            texts[f"{subject}.{_text(each, 'name')}"] = _text(each, "description")
        texts[subject] = _text(reply, "description")
        return {key: texts[key] for spec in self._tools for key in self._keys(spec) if texts.get(key)}

    def _examples(self, reply: Json) -> dict[str, Json]:
        """The API refuses a whole request for one example that does not fit its schema."""
        schemas = {spec.name: spec.input_schema for spec in self._tools}
        extras: dict[str, Json] = {}
        for each in _objects(reply, "examples"):
            tool, given = _text(each, "tool") or self.assignment.subject, each.get("arguments")
            example = next(objects_in(given), None) if isinstance(given, str) else given
            if tool in schemas and isinstance(example, dict) and not argument_fault(schemas[tool], example):
                extras.setdefault(tool, {"input_examples": []})["input_examples"].append(example)
        return extras


def _list_of(**fields: Json) -> Json:
    """Give a short field last: the newest models may end a list after an item that ends in free text."""
    return {"type": "array", "items": closed_object(**fields)}


def _one_of(names: Sequence[str]) -> Json:
    return TEXT | {"enum": list(names)}


def _findings(reply: Json) -> Iterator[Finding]:
    for each in _objects(reply, "findings"):
        if problem := _text(each, "problem"):
            kind = each["kind"] if each.get("kind") in KINDS else "other"
            line = each["line"] if isinstance(each.get("line"), int) else None
            yield Finding(kind, problem, file=_text(each, "file"), line=line)


def _text(holder: Mapping[str, object], name: str) -> str:
    return text.strip() if isinstance(text := holder.get(name), str) else ""


def _objects(holder: Json, name: str) -> list[Json]:
    return [each for each in listed if isinstance(each, dict)] if isinstance(listed := holder.get(name), list) else []

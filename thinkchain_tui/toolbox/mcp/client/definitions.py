"""A server's tools in a form that the Messages API takes: legal names, and no union at a schema's root."""

import hashlib
import json
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

from thinkchain_tui.core.journal.records import Json, ToolSpec
from thinkchain_tui.core.request.blocks import well_formed
from thinkchain_tui.toolbox.schemas import NAME, PROPERTY, UNIONS, argument_fault, definition_fault, referenced

NAME_LIMIT = 64
SERVER_PART = 24
RULE_SHOWN = 1000
INSTRUCTIONS_LIMIT = 20_000


@dataclass(frozen=True, slots=True)
class Definition:
    """One of a server's tools."""

    name: str
    """The server's own name for the tool."""
    description: str = ""
    schema: Json = field(default_factory=dict)
    renamed: dict[str, str] = field(default_factory=dict)
    """The server's names for the parameters that had to be given others."""
    annotations: Json = field(default_factory=dict)
    output_schema: Json | None = None
    fault: str = ""

    def output_fault(self, result: Json) -> str:
        """Says how a result breaks `output_schema`. It is empty if it does not."""
        if self.output_schema is None or result.get("isError"):
            return ""
        if "structuredContent" not in result:
            return "the result has no structuredContent"
        try:
            return argument_fault(self.output_schema, result["structuredContent"])
        except Exception:  # jsonschema raises anything at all for a schema that is not one
            return "that is not a valid JSON Schema"


@dataclass(frozen=True, slots=True)
class Listing:
    """All that a server offers, and what it says of itself."""

    definitions: Sequence[Definition] = ()
    prompts: Sequence[Json] = ()
    instructions: str = ""
    identity: str = ""
    """Its name, its version and the protocol's."""

    def instructions_for(self, server: str, *, prefixed: bool) -> str:
        """Gives the instructions as the model gets them. It knows the tools only by their aliases."""
        if not (text := self.instructions.strip()):
            return ""
        cut = (
            f"\n[Cut: only the first {INSTRUCTIONS_LIMIT:,} characters are shown.]" if text[INSTRUCTIONS_LIMIT:] else ""
        )
        naming = f", whose tools begin with {_prefix(server)}" if prefixed else ""
        return f"Instructions from the MCP server {server}{naming}:\n{text[:INSTRUCTIONS_LIMIT]}{cut}"


def alias(server: str, tool: str, servers: Collection[str]) -> str:
    """Gives a tool's name for the model.

    It never depends on what other tools exist, since standing permissions and pinned cases go by this name.
    """
    prefix = _prefix(server)
    name = prefix + tool
    rivals = [_prefix(other) for other in servers if other != server and name.startswith(_prefix(other))]
    is_contested = any(len(rival) > len(prefix) for rival in rivals) or (
        prefix in rivals and prefix != f"mcp_{server}_"
    )
    return name if NAME.fullmatch(name) and not is_contested else _marked(name, f"{server}\0{tool}")


def bare_name(tool: str) -> str:
    """Gives a tool's own name, or a legal one like it."""
    return tool if NAME.fullmatch(tool) else _marked(tool, tool)


def define(listed: Any) -> Definition:
    """Reads one item of a server's list, which may hold anything."""
    if not isinstance(listed, dict) or not isinstance(listed.get("name"), str):
        return Definition("unnamed", fault="the server listed a tool with no name")
    name = listed["name"]
    try:
        listed = well_formed(listed)
        schema, rules = _without_unions({"type": "object", **(listed.get("inputSchema") or {})})
        schema, renamed = _with_legal_names(schema)
        description = "\n\n".join([str(listed.get("description") or listed.get("title") or name), *rules])
        annotations, output = dict(listed.get("annotations") or {}), listed.get("outputSchema")
        if (listed.get("execution") or {}).get("taskSupport") == "required":
            return Definition(name, fault="it runs only as a task, and this client starts none")
    except (TypeError, AttributeError, KeyError, ValueError, RecursionError):
        return Definition(name, fault="its input schema is malformed")
    fault = definition_fault(ToolSpec("tool", description, schema))
    return Definition(
        name, description, schema, renamed, annotations, output if isinstance(output, dict) else None, fault
    )


def _prefix(server: str) -> str:
    return f"mcp_{_legal(server)[:SERVER_PART]}_"


def _legal(name: str) -> str:
    return re.sub(r"[^a-zA-Z0-9_-]+", "_", name)


def _marked(name: str, identity: str) -> str:
    mark = hashlib.sha256(identity.encode(errors="replace")).hexdigest()[:8]
    return f"{_legal(name)[: NAME_LIMIT - len(mark) - 1].rstrip('_')}_{mark}"


def _without_unions(schema: Json) -> tuple[Json, list[str]]:
    """Offers the parameters of every branch, and tells the model the rule in words. The server still enforces it."""
    flat = {key: value for key, value in schema.items() if key not in UNIONS}
    rules = []
    for word in (word for word in UNIONS if word in schema):
        branches = [_followed(branch, schema) for branch in schema[word]]
        forms: dict[str, list[Any]] = {}
        for branch in branches:
            for name, form in branch.get("properties", {}).items():
                forms[name] = [*(each for each in forms.get(name, []) if each != form), form]
        joiner = "allOf" if word == "allOf" else "anyOf"
        joined = {name: each[0] if len(each) == 1 else {joiner: each} for name, each in forms.items()}
        flat["properties"] = joined | flat.get("properties", {})
        if word == "allOf":
            required = [name for each in (flat, *branches) for name in each.get("required", [])]
            flat["required"] = list(dict.fromkeys(required))
        else:
            rules.append(f"The arguments must also fit {word}: {json.dumps(branches)[:RULE_SHOWN]}")
    return flat, rules


def _followed(branch: Json, root: Json) -> Any:
    return referenced(branch["$ref"], root) if branch.get("$ref", "").startswith("#/") else branch


def _with_legal_names(schema: Json) -> tuple[Json, dict[str, str]]:
    properties = schema.get("properties") or {}
    legal = {name: _marked(name, name) for name in properties if not PROPERTY.fullmatch(name)}
    adapted = {**schema, "properties": {legal.get(name, name): form for name, form in properties.items()}}
    if required := adapted.pop("required", None):
        adapted["required"] = [legal.get(name, name) for name in required] if legal else required
    return adapted, {ours: theirs for theirs, ours in legal.items()}

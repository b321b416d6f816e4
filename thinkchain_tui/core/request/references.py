"""Tool changes for a platform whose messages can name a tool, but cannot define one."""

from thinkchain_tui.core.journal.records import Json, ToolSpec
from thinkchain_tui.core.request.cache_marks import unmarked
from thinkchain_tui.core.request.setup import Setup


def by_reference(frozen: Setup, messages: list[Json]) -> tuple[Setup, list[Json]] | None:
    """Move each added tool into `tools` as a deferred one, which leaves signed thinking valid, and refer to it.

    Returns None if the changes cannot be put that way, as when a tool was redefined.
    """
    known: dict[str, Json] = {name: unmarked(spec.entry) for name, spec in frozen.tools.items()}
    all_deferred = all(entry.get("defer_loading") for entry in known.values())
    rewritten = []
    for message in messages:
        if message["role"] == "system":
            for entry in filter(None, map(_definition, message["content"])):
                is_plain = entry.get("type", "custom") == "custom" and not entry.get("defer_loading")
                if known.setdefault(entry["name"], entry) != entry or not is_plain or all_deferred:
                    return None
            message = {**message, "content": list(map(_as_reference, message["content"]))}
        rewritten.append(message)
    added = {
        name: ToolSpec.from_entry(known[name] | {"defer_loading": True}) for name in known if name not in frozen.tools
    }
    return Setup(frozen.system, frozen.tools | added), rewritten


def _definition(block: Json) -> Json | None:
    definition: Json | None = block.get("tool", {}).get("definition")
    return definition


def _as_reference(block: Json) -> Json:
    entry = _definition(block)
    return {**block, "tool": {"type": "tool_reference", "name": entry["name"]}} if entry else block

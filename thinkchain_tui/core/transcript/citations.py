"""The sources that an answer cites, numbered in the order of their first use."""

from dataclasses import dataclass, field

from thinkchain_tui.core.display.blocks import as_text
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.core.text.printable import one_line

LONGEST = 500


@dataclass(slots=True)
class Citations:
    """Those of one step."""

    sources: dict[str, int] = field(default_factory=dict)
    """Each title with its address, and its number."""

    def cite(self, block: Json) -> str:
        """Notes the sources of a text block, and gives the marks that follow its text, such as `[1][2]`."""
        listed = block["citations"] if isinstance(block.get("citations"), list) else []
        names = dict.fromkeys(_source(each) for each in listed if isinstance(each, dict))
        return "".join(f"[{self.sources.setdefault(name, len(self.sources) + 1)}]" for name in names)

    @property
    def lines(self) -> list[str]:
        return [f"[{number}] {name}" for name, number in self.sources.items()]


def continues_text(block: Json, earlier_was_cited: bool) -> bool:
    """Whether a block goes on with the text before it. The API cuts a sentence where a citation begins or ends."""
    return block.get("type") == "text" and (earlier_was_cited or is_cited(block))


def is_cited(block: Json) -> bool:
    """While it streams, such a block has an empty list."""
    return isinstance(block.get("citations"), list)


def _source(citation: Json) -> str:
    facts = (citation.get(key) for key in ("title", "document_title", "url", "source"))
    return " · ".join(one_line(as_text(fact), LONGEST) for fact in facts if fact) or "an untitled document"

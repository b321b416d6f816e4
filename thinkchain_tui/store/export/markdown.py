"""The Markdown export. Whatever renders it, no text of a user, a model or a tool becomes HTML, an image or a script."""

import re
from collections.abc import Iterable, Iterator

from markdown_it import MarkdownIt
from markdown_it.token import Token

from thinkchain_tui.core.display.plain_text import plain_text, printable_block
from thinkchain_tui.core.journal.records import Compaction, Notice
from thinkchain_tui.core.journal.tree import Tree
from thinkchain_tui.core.text.printable import printable
from thinkchain_tui.core.transcript import captions
from thinkchain_tui.core.transcript.steps import Call, Consultation, Item, Part, Step, Thought, Turn, Words
from thinkchain_tui.core.transcript.transcript import Transcript

_MARKUP = re.compile(r"[\\`*_\[\]<>&#~|]")


class _Credulous(MarkdownIt):
    """A parser that takes any address for a link, as some renderers do."""

    def validateLink(self, url: str) -> bool:
        return True


_READERS = (_Credulous("commonmark"), _Credulous("commonmark").enable("table"))
"""Renderers differ on tables, and a table's bar can split a code span and so lay bare what it held."""
_SAFE_SCHEMES = ("http", "https", "mailto")


def document(conversation_id: str, tree: Tree) -> str:
    transcript = Transcript(tree.branch)
    overview = " · ".join(captions.overview(conversation_id, tree, transcript))
    head = [f"# {_escaped(tree.title or captions.UNTITLED)}", _escaped(overview)]
    return "\n\n".join([*head, *_items(transcript.items)]) + "\n"


def _items(items: Iterable[Item]) -> Iterator[str]:
    for item in items:
        match item:
            case Turn(number=number, prompt=prompt):
                yield f"## Turn {number}"
                yield fenced(prompt.text)
                if prompt.attachments:
                    yield f"Attached: {_escaped(captions.attachment_names(prompt))}"
            case Step():
                yield f"### {_escaped(captions.step_name(item))}"
                for part in item.parts:
                    yield from _part(part)
                yield from map(_escaped, item.citations.lines)
            case Consultation():
                yield _consultation(item)
            case Notice(level, text):
                yield f"**{_escaped(level.capitalize())}:** {_escaped(text)}"
            case Compaction(summary):
                yield _quoted(f"**{captions.COMPACTED}**", _prose(summary))


def _part(part: Part) -> Iterator[str]:
    match part:
        case Thought():
            yield _quoted("**Thinking**", _prose(captions.thought_text(part)))
        case Words() if part.text.strip():
            yield _prose(part.marked_text)
        case Call() if thought := captions.spoken_thought(part):
            yield _quoted(f"**Thinking, with {_escaped(part.name)}**", _prose(thought))
        case Call():
            yield from _call(part)


def _call(call: Call) -> Iterator[str]:
    yield f"**Call:** {_escaped(call.name)}, {_escaped(captions.call_outcome(call))}"
    yield fenced(captions.arguments_text(call), "json")
    yield from map(_consultation, call.consultations)
    for block in map(printable_block, call.display):
        yield fenced(plain_text([block]), block.get("language") or ("diff" if block["type"] == "diff" else "text"))
    for caption, text in captions.result_texts(call.result).items() if call.result else ():
        yield f"{caption}:"
        yield fenced(text)


def _consultation(consultation: Consultation) -> str:
    items = consultation.items
    prompts = [fenced(item.prompt.text) for item in items if isinstance(item, Turn)]
    rest = _items(item for item in items if not isinstance(item, Turn))
    return _quoted(f"**{captions.consultation_name(consultation)}**", *prompts, *rest)


def _prose(text: str) -> str:
    """A model's Markdown stays Markdown if it is harmless, and is otherwise shown as source."""
    text = printable(text).expandtabs(4).strip("\n")  # how far a tab reaches would change inside a quote
    return text if all(_is_harmless(text, reader) for reader in _READERS) else fenced(text, "markdown")


def _is_harmless(text: str, reader: MarkdownIt) -> bool:
    """It has no HTML, image or unsafe link, defines no link for other text to use, and leaves no fence open."""
    definitions: dict[str, object] = {}
    blocks = reader.parse(f"{text}\n\n# end", definitions)
    tokens = [token for block in blocks for token in (block, *(block.children or ()))]
    is_closed = blocks[-1].type == "heading_close" and blocks[-1].level == 0
    is_apart = not text[:1].isspace()  # or it could join a list that the text before it ended with
    return is_closed and is_apart and not definitions and not any(map(_is_active, tokens))


def _is_active(token: Token) -> bool:
    """Browsers skip spaces and controls in a scheme, so whatever stands before the colon counts as one."""
    scheme = re.match("([^/?#]*):", str(token.attrs.get("href", "")))
    is_unsafe_link = scheme is not None and scheme[1].lower() not in _SAFE_SCHEMES
    return is_unsafe_link or token.type in ("html_block", "html_inline", "image")


def fenced(text: str, language: str = "text") -> str:
    text = printable(text)
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}{language if re.fullmatch(r'[A-Za-z0-9+#-]+', language) else 'text'}\n{text}\n{fence}"


def _quoted(*paragraphs: str) -> str:
    return "\n".join(f"> {line}" if line else ">" for line in "\n\n".join(paragraphs).split("\n"))


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(printable(text).split()))

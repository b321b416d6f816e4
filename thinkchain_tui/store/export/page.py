"""The HTML export: one page, with no script, that may load nothing."""

from importlib import resources

from thinkchain_tui import __version__
from thinkchain_tui.core.display.plain_text import printable_text
from thinkchain_tui.core.journal.records import Compaction, Json, Notice, Prompt
from thinkchain_tui.core.journal.tree import Tree
from thinkchain_tui.core.text.figures import duration
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.core.transcript import captions
from thinkchain_tui.core.transcript.steps import Call, Consultation, Item, Part, Step, Thought, Turn, Words
from thinkchain_tui.core.transcript.transcript import Transcript
from thinkchain_tui.store.export.markup import Html, code, display, element, images, prose
from thinkchain_tui.store.export.waterfall import waterfall

POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'"


def page(conversation_id: str, tree: Tree) -> str:
    transcript, title = Transcript(tree.branch), tree.title or captions.UNTITLED
    facts = (element("li", fact) for fact in captions.overview(conversation_id, tree, transcript))
    header = element("header", element("h1", title), element("ul", *facts))
    return standalone(title, header, element("main", *turns(transcript)))


def standalone(title: str, *content: Html, style: str = "") -> str:
    """A whole page. `style` is the package's own CSS, and follows that of a transcript."""
    head = element(
        "head",
        element("meta", charset="utf-8"),
        element("meta", **{"http-equiv": "Content-Security-Policy", "content": POLICY}),
        element("meta", name="referrer", content="no-referrer"),
        element("meta", name="viewport", content="width=device-width, initial-scale=1"),
        element("title", title),
        element("style", Html(resources.files(__package__).joinpath("page.css").read_text(encoding="utf-8") + style)),
    )
    body = element("body", *content, element("footer", f"Exported by thinkchain-tui {__version__}"))
    return f"<!doctype html>\n{element('html', head, body, lang='en').source}\n"


def turns(transcript: Transcript, *, has_anchors: bool = True) -> list[Html]:
    """A section for each turn. On a page of several transcripts, their anchors would clash."""
    return [_section(items, has_anchors) for items in _by_turn(transcript.items)]


def _by_turn(items: list[Item]) -> list[list[Item]]:
    groups: list[list[Item]] = []
    for item in items:
        if isinstance(item, Turn) or not groups:
            groups.append([])
        groups[-1].append(item)
    return groups


def _section(items: list[Item], has_anchor: bool) -> Html:
    heading = None
    if isinstance(turn := items[0], Turn):
        spent = element("span.note", " · ".join(captions.spending(turn.usage)))
        anchor = {"id": f"turn-{turn.number}"} if has_anchor else {}
        heading = element("h2", f"Turn {turn.number}", spent, **anchor)
    return element("section", heading, *map(_item, items), waterfall(items))


def _item(item: Item) -> Html:
    match item:
        case Turn():
            return _prompt(item.prompt)
        case Step():
            sources = (element("p.source", line) for line in item.citations.lines)
            return element("div.step", *(_part(item, part) for part in item.parts), *sources)
        case Consultation():
            summary = element("summary", element("b", captions.consultation_name(item)))
            return element("details.thought", summary, *map(_item, item.items))
        case Notice(level, text):
            return element("p.notice.verbatim", text, **{"data-level": level})
        case Compaction(text):
            return element("details.card", element("summary", captions.COMPACTED), element("div.body", prose(text)))


def _prompt(prompt: Prompt) -> Html:
    return element("div.prompt", element("p.verbatim", prompt.text), *map(_attachment, prompt.attachments))


def _attachment(attachment: Json) -> Html:
    blocks = attachment.get("blocks", ())
    texts = [code(block["text"]) for block in blocks if block.get("type") == "text"]
    return element("details", element("summary", f"Attached: {attachment.get('name')}"), *texts, *images(blocks))


def _part(step: Step, part: Part) -> Html | None:
    match part:
        case Thought():
            return _thought("Thinking", step, part, captions.thought_text(part))
        case Words() if part.text.strip():
            return prose(part.marked_text)
        case Call() if thought := captions.spoken_thought(part):
            return _thought(f"Thinking, with {part.name}", step, part, thought)
        case Call():
            return _card(part)
    return None


def _thought(title: str, step: Step, part: Part, text: str) -> Html:
    note = f"{captions.step_name(step)} · {duration((part.ended or part.started) - part.started)}"
    summary = element("summary", element("b", title), element("span.note", note))
    return element("details.thought", summary, prose(text), open="")


def _card(call: Call) -> Html:
    """What the tool drew is in view. The raw call is one click away, or in view too if it failed."""
    result = call.result
    gist = one_line(", ".join(map(printable_text, call.arguments.values())), 160)
    outcome = element("span.outcome", captions.call_outcome(call))
    summary = element("summary", element("b", call.name), element("span.gist", gist), outcome)
    raw = [element("h4", "Arguments"), code(captions.arguments_text(call), "json")]
    for caption, text in captions.result_texts(result).items() if result else ():
        raw += [element("h4", caption), code(text)]
    opened = {"open": ""} if result and result.is_error else {}
    drawn = [*map(_item, call.consultations), *map(display, call.display), *images(result.content if result else ())]
    return element(
        "div.card",
        element("details", summary, element("div.body", *raw), **opened),
        element("div.body", *drawn) if drawn else None,
        **{"data-state": call.state} | ({"data-from": "code"} if call.caller else {}),
    )

"""A tool call in the conversation: a line that fills in as it streams, over the start of its result or all of it."""

import time
from collections.abc import Hashable, Sequence
from functools import partial

from thinkchain_tui.core.display.blocks import as_text, hint
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.core.request.blocks import text_of
from thinkchain_tui.core.text import figures
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.core.transcript.steps import Call, Step
from thinkchain_tui.toolbox.calls.prints import view_fault
from thinkchain_tui.ui.drawing.blocks import FLUSH, Block, Inset, gap, text_blocks
from thinkchain_tui.ui.drawing.display import display_blocks
from thinkchain_tui.ui.drawing.rows import Row, Span, clip, spread
from thinkchain_tui.ui.panes import status
from thinkchain_tui.ui.panes.growing import Arguments
from thinkchain_tui.ui.panes.transcript_pane import StepSection

TEXT_ROWS = 3
DISPLAY_ROWS = 10
ROOM_FOR_TOKENS = 56
STREAMED_ARGUMENTS = 8000
"""Beyond so many characters a card only counts, until the call is whole."""
_BODY = Inset((("  ", ""),))
_OPEN_BODY = Inset((("│ ", "faint"),))
_FROM_CODE, _UNDER_CODE = Inset((("  ↳ ", "muted"),)), Inset((("    ", ""),))


class ToolCard(StepSection):
    lines = 4
    step: Step
    call: Call

    def __init__(self, step: Step, call: Call) -> None:
        self.step, self.call = step, call
        self._arguments = Arguments(STREAMED_ARGUMENTS)
        self._blocks: list[Block] = []
        self._drawn_from: tuple[object, ...] = ()

    def follow(self, call: Call) -> None:
        self.call, self.collapsible = call, not call.thought_argument

    def source(self) -> str:
        call = self.call
        shown: list[object] = [self._arguments.of(call), self._result_text(), call.display]
        if result := call.result:
            shown += [result.arguments, result.structured, result.prints, result.traceback]
        state = status.glyph_of(call.state)[0] + status.word_of(call.state)[0]
        return f"{state} {call.name} {call.result.intervention if call.result else ''} {_all_text(shown)}"

    def blocks(self) -> Sequence[Block]:
        call = self.call
        sources = (self.expanded, self.expanded and self._arguments.of(call), call.display, call.result, call.input)
        if not self._blocks or any(new is not old for new, old in zip(sources, self._drawn_from, strict=True)):
            body = self._whole() if self.expanded else self._excerpt()
            if call.caller:
                body = [Block(each.rows, _UNDER_CODE, source=each.source, lines=each.lines) for each in body]
            head = Block(self._head, _FROM_CODE if call.caller else FLUSH, stamp=self._head_stamp)
            self._blocks, self._drawn_from = [head, *body], sources
        return self._blocks

    def _head_stamp(self) -> Hashable:
        call = self.call
        self._arguments.of(call)
        moment = status.is_active(call) and status.tick()
        return id(call), call.state, self._arguments.size, call.progress, call.fraction, call.prints, moment

    def _head(self, width: int) -> list[Row]:
        call = self.call
        summary = "" if call.thought_argument or self._code() else _summary(self._arguments.of(call))
        title = [status.glyph_of(call.state), (" ", ""), (one_line(call.name), "bold")]
        title += [(" · server" if call.on_server else "", "accent"), (f"  {summary}", "muted")]
        rows = [spread(title, self._outcome(width), width)]
        if call.progress or call.fraction is not None:
            progress = [*_meter(call.fraction), (one_line(call.progress), "muted")]
            rows.append(Row(clip(progress, width - 2), _BODY.gutter))
        if not call.result:
            lines = call.prints.splitlines()[-TEXT_ROWS:]
            rows += [Row(clip([(one_line(line), "muted")], width - 2), _BODY.gutter) for line in lines]
        if call.result and call.result.intervention:
            rows.append(Row(clip([(f"✎ {one_line(call.result.intervention)}", "warning")], width - 2), _BODY.gutter))
        if call.result and (fault := view_fault(call.result.prints)):
            rows.append(Row(clip([(one_line(fault), "warning")], width - 2), _BODY.gutter))
        return rows

    def _outcome(self, width: int) -> tuple[Span, ...]:
        call, word = self.call, status.word_of(self.call.state)
        if call.state == "writing" and self._arguments.size >= 1000:
            return ((f"{figures.tokens(self._arguments.size)} chars", "muted"),)
        if call.state == "running" and call.running_since is not None:
            return ((figures.duration(time.time() - call.running_since), "muted"),)
        if call.result and call.state in ("ok", "error", "timeout"):
            mark = "▸ prints" if call.result.prints.strip() and not self.expanded else ""
            mark += "  " if mark and word[0] else ""
            size = status.result_size(self.step, call) if width >= ROOM_FOR_TOKENS else ""
            took = f" {figures.duration(call.result.seconds):>5}"  # of one width, so that the tokens line up
            return (mark, "muted italic"), word, (f"  {size}" if size else "", "muted"), (took, "muted")
        return (word,) if word[0] else ()

    def _result_text(self) -> str:
        result = self.call.result
        return (result.full_text or text_of(result.content)).strip("\n") if result else ""

    def _code(self) -> list[Json]:
        """The code that the server runs, once it is whole."""
        match self.call:
            case Call(on_server=True, input={"code": str(code)}):
                return [{"type": "code", "text": code.strip("\n"), "language": "python"}]
        return []

    def _excerpt(self) -> list[Block]:
        code = (
            [Block(partial(_first_rows, display_blocks(self._code()), DISPLAY_ROWS, 0), _BODY)] if self._code() else []
        )
        return [*code, *self._result_excerpt()]

    def _result_excerpt(self) -> list[Block]:
        call = self.call
        has_failed = call.state in ("error", "invalid", "timeout")
        if call.thought_argument and not has_failed:
            return []
        if call.display and not has_failed:
            return [Block(partial(_first_rows, display_blocks(call.display), DISPLAY_ROWS, 0), _BODY)]
        if not (text := self._result_text()):
            return []
        blocks = text_blocks(text[:2000], "error" if has_failed else "muted")
        return [
            Block(partial(_first_rows, blocks, TEXT_ROWS, max(text.count("\n", 2000), len(text) // 80 - 25)), _BODY)
        ]

    def _whole(self) -> list[Block]:
        call, result = self.call, self.call.result
        is_garbled = call.input is None and call.state != "writing" and not call.on_server
        groups = {
            "Arguments": [{"type": "code", "text": call.text}]
            if is_garbled
            else self._code() or _listed(self._arguments.of(call)),
            "Ran with": _listed(result.arguments) if result and result.arguments is not None else [],
            "": call.display,
            "Result": [{"type": "text", "text": self._result_text() or "(empty)"}] if result else [],
        }
        if result and result.full_text:
            groups["Result (the model was sent only part of it)"] = groups.pop("Result")
        if result:
            unsent = {"Structured content": result.structured, "Prints": result.prints, "Traceback": result.traceback}
            groups |= {title: [{"type": "code", "text": text.rstrip("\n")}] for title, text in unsent.items() if text}
        blocks: list[Block] = []
        for title, display in groups.items():
            if display:
                blocks += [gap(_OPEN_BODY)] if blocks else []
                blocks += text_blocks(title, "muted bold", _OPEN_BODY) if title else []
                blocks += display_blocks(display, _OPEN_BODY)
        return blocks


def _all_text(value: object) -> str:
    """Unlike JSON, this leaves no escape between a line break and the word after it."""
    return as_text(value).replace("\\n", " ")


def _summary(arguments: Json) -> str:
    """A first argument that is text speaks for itself. The others are named."""
    return "  ".join(
        one_line(value) if index == 0 and isinstance(value, str) else one_line(f"{name}={as_text(value)[:800]}")
        for index, (name, value) in enumerate(list(arguments.items())[:8])
    )


def _listed(arguments: Json) -> list[Json]:
    """Short values side by side with their names, and long ones as listings."""
    short: list[tuple[str, str]] = []
    long: list[Json] = []
    for name, value in arguments.items():
        text = as_text(value)
        if len(text) <= 200 and "\n" not in text:
            short.append((name, text))
        else:
            listing = {"type": "code", "text": as_text(value, 2), "language": "" if isinstance(value, str) else "json"}
            long += [{"type": "heading", "text": name, "style": "muted"}, listing]
    fields = [{"type": "fields", "fields": short}] if short else []
    return [*fields, *long] or [hint("(none)")]


def _meter(fraction: float | None) -> list[Span]:
    if fraction is None or not 0 <= fraction <= 1:
        return []
    done = round(fraction * 12)
    return [("━" * done, "tool"), ("─" * (12 - done), "faint"), (f" {fraction:.0%}  ", "muted")]


def _first_rows(blocks: Sequence[Block], count: int, unseen: int, width: int) -> list[Row]:
    rows: list[Row] = []
    for block in blocks:
        if len(rows) > count + 1:
            unseen += block.lines
        else:
            rows += block.rows(width)
    if len(rows) + unseen <= count + 1:
        return rows
    more = f"▸ {figures.plural(max(len(rows) - count, 0) + unseen, 'more line')}"
    return [*rows[:count], Row(gutter=clip([(more, "muted italic")], width), ornament=True)]

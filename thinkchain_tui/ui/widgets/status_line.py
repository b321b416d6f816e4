"""The bottom line: the model and what it has used, and the keys that matter just now."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from textual import events
from textual.message import Message

from thinkchain_tui.claude.thinking import summary
from thinkchain_tui.commands.keys.keymap import Keymap
from thinkchain_tui.core.text.figures import dollars, tokens
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.ui.drawing.rows import Row, Span, cells, clip
from thinkchain_tui.ui.widgets.lines import Lines
from thinkchain_tui.workbench.workbench import NEARLY_FULL, Workbench


class StatusLine(Lines):
    @dataclass
    class Clicked(Message):
        name: str
        """Of the action or key whose hint it was."""

    _facts: Sequence[Span] = ()
    _hints: Sequence[list[tuple[Span, str]]] = ()
    """The spans of each hint, and with every span the name that a click on it stands for."""
    _shown: Sequence[tuple[Span, str]] = ()
    _flash = ""
    _in_pane = False

    def report(self, bench: Workbench, keys: Keymap, hints: Mapping[str, str], *, in_pane: bool) -> None:
        self._facts, self._in_pane = _facts(bench), in_pane
        self._hints = [_hint(keys, names.split(), does) for names, does in hints.items()]
        self.show(self._draw)

    def on_click(self, event: events.Click) -> None:
        x = self.size.width - 1 - cells(span for span, _ in self._shown)
        for span, name in self._shown:
            if name and x <= event.x < x + cells([span]):
                self.post_message(self.Clicked(name))
            x += cells([span])

    def flash(self, text: str, seconds: float = 4) -> None:
        """Say something in place of the hints, for a few seconds."""
        self._flash = text
        self.show(self._draw)
        if text:
            self.set_timer(seconds, lambda: self.flash("") if self._flash == text else None)

    def _draw(self, width: int) -> list[Row]:
        """Where room is short, the last facts and hints give way in turn. The model's id never does.

        In a pane the keys matter more than the facts, and the key for help, which comes last, stays.
        """
        fewest_facts, fewest_hints, last_hint = (1, 5, -2) if self._in_pane else (3, 2, -1)
        facts = list(self._facts)
        hints = [[(("  " + one_line(self._flash), "accent"), "")]] if self._flash else list(self._hints)
        while cells(facts) + cells(span for hint in hints for span, _ in hint) > width and len(facts) + len(hints) > 2:
            plain = [fact for fact in facts[1:] if fact[1] != "warning"]
            if len(hints) > 1 and (len(hints) > fewest_hints or len(facts) <= fewest_facts or not plain):
                del hints[last_hint]
            else:
                facts.remove((plain or facts)[-1])
        left, parts = clip(facts, width), [part for hint in hints for part in hint]
        aside = clip([span for span, _ in parts], width - cells(left))
        self._shown = [(span, name) for span, (_, name) in zip(aside, parts, strict=False)]
        return [Row(left, aside=aside)]


def _hint(keys: Keymap, names: list[str], does: str) -> list[tuple[Span, str]]:
    labels = [((" " + keys.label(name), "primary"), name) for name in names]
    return [((" ", ""), ""), *labels, ((" " + does, "muted"), names[-1])]


def _facts(bench: Workbench) -> list[Span]:
    if bench.awaits_agent:
        return [("No request yet", "muted")]
    options, spent, share = bench.options()[0], bench.conversation.tree.spent, bench.context_share()
    label = bench.launch.notes.label
    facts = [(label, "warning") if label else (summary(options), "muted")]
    facts += [("sandboxed", "warning")] if bench.reopened and bench.launch.sandbox else []
    facts += [("approving all", "warning")] if bench.launch.approve_all else []
    if context := bench.conversation.transcript.context_tokens:
        used = f"{share:.0%}" if share is not None else tokens(context)
        facts.append((f"context {used}", "warning" if share and share >= NEARLY_FULL else "muted"))
    if spent.prompt:
        facts += [] if spent.cost == 0 else [(dollars(spent.cost), "muted")]
        facts.append((f"cache {spent.cache_read / spent.prompt:.0%}", "muted"))
    facts += [("think-first", "accent")] if bench.thinks_first else []
    return [(one_line(options.model), "bold"), *((" · " + text, style) for text, style in facts)]

"""The bottom line: the model and what it has used, and the keys that matter just now."""

from collections.abc import Sequence

from thinkchain_tui.claude.thinking import summary
from thinkchain_tui.core.text.figures import dollars, tokens
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.ui.drawing.rows import Row, Span, cells, clip
from thinkchain_tui.ui.widgets.lines import Lines
from thinkchain_tui.workbench.workbench import NEARLY_FULL, Workbench

Hint = tuple[str, str]


class StatusLine(Lines):
    _facts: Sequence[Span] = ()
    _hints: Sequence[Hint] = ()
    _flash = ""

    def report(self, bench: Workbench, hints: Sequence[Hint]) -> None:
        self._facts, self._hints = _facts(bench), hints
        self.show(self._draw)

    def flash(self, text: str, seconds: float = 4) -> None:
        """Say something in place of the hints, for a few seconds."""
        self._flash = text
        self.show(self._draw)
        if text:
            self.set_timer(seconds, lambda: self.flash("") if self._flash == text else None)

    def _draw(self, width: int) -> list[Row]:
        """Where room is short, the last facts and hints give way in turn. The model's id never does."""
        facts = list(self._facts)
        hints: list[list[Span]] = [[("  " + key, "primary"), (" " + does, "muted")] for key, does in self._hints]
        hints = [[("  " + one_line(self._flash), "accent")]] if self._flash else hints
        while cells(facts) + sum(map(cells, hints)) > width and len(facts) + len(hints) > 2:
            (hints if len(hints) > 1 and (len(hints) > 2 or len(facts) <= 3) else facts).pop()
        left = clip(facts, width)
        return [Row(left, aside=clip([span for hint in hints for span in hint], width - cells(left)))]


def _facts(bench: Workbench) -> list[Span]:
    options, spent, share = bench.shared.options()[0], bench.conversation.tree.spent, bench.context_share()
    facts = [("scripted, not Claude", "warning") if bench.launch.demo else (summary(options), "muted")]
    facts += [("approving all", "warning")] * bench.launch.approve_all
    if spent.prompt:
        used = f"{share:.0%}" if share is not None else tokens(bench.conversation.transcript.context_tokens)
        facts.append((f"context {used}", "warning" if share and share >= NEARLY_FULL else "muted"))
        facts += [] if bench.launch.demo else [(dollars(spent.cost), "muted")]
        facts.append((f"cache {spent.cache_read / spent.prompt:.0%}", "muted"))
    facts += [("think-first", "accent")] * bench.settings.think_first
    return [(one_line(options.model), "bold"), *((" · " + text, style) for text, style in facts)]

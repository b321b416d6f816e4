"""Above the prompt: messages that wait for the turn to end, and what is attached to the next one."""

from collections.abc import Sequence

from thinkchain_tui.core.conversation import Conversation
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.ui.drawing.rows import Spans, spread
from thinkchain_tui.ui.keys.bindings import keys_of
from thinkchain_tui.ui.panes.status import spinner
from thinkchain_tui.ui.widgets.lines import Lines

QUEUED_SHOWN = 3


class Tray(Lines):
    _lines: Sequence[tuple[Spans, Spans]] = ()

    def report(self, queued: Sequence[str], attached: Sequence[Json], conversation: Conversation) -> None:
        lines: list[tuple[Spans, Spans]] = []
        keys = keys_of(self)
        if (activity := conversation.activity) and activity != "answering":  # an answer shows its own progress
            doing = (spinner(), (f" {activity.capitalize()}…  ", "primary"), (conversation.progress(), "muted"))
            lines.append((doing, ()))
        for number, text in list(enumerate(queued, 1))[-QUEUED_SHOWN:]:
            hint = ((keys.fill("{prompt.earlier} takes it back"), "muted"),) if number == len(queued) else ()
            lines.append((((f"queued {number}  ", "accent"), (one_line(text), "muted")), hint))
        if attached:
            names = one_line(", ".join(each["name"] for each in attached))
            lines.append(((("attached  ", "accent"), (names, "muted")), ((keys.fill("{interrupt} removes"), "muted"),)))
        if lines != list(self._lines):
            self._lines, self.display, self.styles.height = lines, bool(lines), len(lines)
            self.show(lambda width: [spread(left, right, width) for left, right in lines])

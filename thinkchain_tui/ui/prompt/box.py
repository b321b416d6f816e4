"""Where the user types: several lines, history, completion, and long pastes folded away."""

import re
from collections.abc import Callable

from textual import events
from textual.actions import SkipAction

from thinkchain_tui.commands.front_end import Choice
from thinkchain_tui.core.text.figures import plural
from thinkchain_tui.ui.keys.bindings import bind
from thinkchain_tui.ui.prompt.completion import Completion
from thinkchain_tui.ui.widgets.choices import choice_rows
from thinkchain_tui.ui.widgets.fields.text_box import TextBox
from thinkchain_tui.ui.widgets.row_list import RowList
from thinkchain_tui.ui.widgets.view.section import Section

INVITATION = "Ask Claude. / for commands, @ for files"
LONG_PASTE_CHARACTERS, LONG_PASTE_LINES = 4000, 40
_FOLD = re.compile(r"\[pasted #\d+: \d+ lines?\]")


class Suggestions(RowList, can_focus=False):
    def __init__(self, accept: Callable[[], None]) -> None:
        super().__init__(id="suggestions")
        self._accept, self.display = accept, False

    def activate(self, section: Section, clicks: int) -> None:
        self._accept()


class PromptBox(TextBox):
    BINDINGS = [
        bind("prompt.complete", "complete"),
        bind("prompt.earlier", "up"),
        bind("prompt.later", "down"),
        bind("prompt.page_up", "screen.page(-1)"),
        bind("prompt.page_down", "screen.page(1)"),
    ]

    def __init__(
        self,
        earlier: list[str],
        queued: list[str],
        complete: Callable[[str], list[Completion]],
        is_taken: Callable[[events.Key], bool],
    ) -> None:
        super().__init__(placeholder=INVITATION, id="prompt")
        self.suggestions = Suggestions(self.accept_suggestion)
        self._earlier, self._queued, self._complete, self._is_taken = earlier, queued, complete, is_taken
        self._offered: list[Completion] = []
        self._offered_for = ""
        self._folded: dict[str, str] = {}
        self._recalled: int | None = None
        self._set_aside = ""

    @property
    def draft(self) -> str:
        return _FOLD.sub(lambda fold: self._folded.get(fold[0], fold[0]), self.text)

    @property
    def unsent(self) -> list[str]:
        """The user's own words: while an earlier prompt is recalled, those that it stands in for."""
        if self._recalled is None:
            return [self.draft]
        return [self._set_aside] if self.draft in self._earlier else [self._set_aside, self.draft]

    def set_draft(self, text: str) -> None:
        self.set_text(self.pasted(text))
        self.dismiss_suggestions()

    def restore(self, *texts: str) -> None:
        """Put text back before whatever has been typed since."""
        self.set_draft("\n\n".join(filter(None, (*texts, self.draft))))

    def dismiss_suggestions(self) -> None:
        self._offer([])

    def pasted(self, text: str) -> str:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
        if len(text) <= LONG_PASTE_CHARACTERS and text.count("\n") <= LONG_PASTE_LINES:
            return super().pasted(text)
        fold = f"[pasted #{len(self._folded) + 1}: {plural(len(text.splitlines()), 'line')}]"
        self._folded[fold] = text
        return fold

    def is_taken(self, event: events.Key) -> bool:
        return self._is_taken(event)

    def submit(self) -> None:
        if (completion := self._highlighted()) and completion.finishes(self._before_cursor()):
            self.accept_suggestion()
            if not completion.sends:
                return
        if (draft := self.draft).strip():
            self._recalled = None
            self.set_draft("")
            self.post_message(self.Submitted(draft))

    def accept_suggestion(self) -> None:
        if completion := self._highlighted():
            row, column = self.cursor_location
            self.replace(completion.text, (row, completion.start), (row, column), maintain_selection_offset=False)

    def action_complete(self) -> None:
        if not self._highlighted():
            raise SkipAction
        self.accept_suggestion()

    def action_up(self) -> None:
        if self._highlighted():
            self.suggestions.action_move(-1)
        elif not self.navigator.is_first_wrapped_line(self.cursor_location):
            self.action_cursor_up()
        elif self._queued:
            self.restore(self._queued.pop())
        elif self._earlier and self._recalled != 0:
            if self._recalled is None:
                self._set_aside, self._recalled = self.draft, len(self._earlier)
            self._recall(self._recalled - 1)

    def action_down(self) -> None:
        if self._highlighted():
            self.suggestions.action_move(1)
        elif self._recalled is None or not self.navigator.is_last_wrapped_line(self.cursor_location):
            self.action_cursor_down()
        else:
            self._recall(self._recalled + 1)

    def on_text_area_changed(self) -> None:
        self._suggest()

    def on_blur(self) -> None:
        self.dismiss_suggestions()

    def _recall(self, position: int) -> None:
        self._recalled = position if position < len(self._earlier) else None
        self.set_draft(self._set_aside if self._recalled is None else self._earlier[position])

    def _before_cursor(self) -> str:
        row, column = self.cursor_location
        line = self.document[row][:column]
        return line if row == 0 or not line.startswith("/") else " " * len(line)

    def _highlighted(self) -> Completion | None:
        self._suggest()
        position = self.suggestions.current
        return self._offered[position] if self._offered and isinstance(position, int) else None

    def _suggest(self) -> None:
        if self._before_cursor() != self._offered_for:
            self._offer(self._complete(self._before_cursor()))

    def _offer(self, completions: list[Completion]) -> None:
        self._offered_for = self._before_cursor()
        if completions or self._offered:
            self._offered = completions
            choices = [Choice(position, each.label, each.detail) for position, each in enumerate(completions)]
            self.suggestions.set_rows(choice_rows(choices))
            self.suggestions.display = bool(completions)
            self.suggestions.refresh(layout=True)

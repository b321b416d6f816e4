"""The border around a dialog, with its title above and its keys below."""

from collections.abc import Sequence

from textual.containers import Vertical
from textual.content import Content
from textual.geometry import Size
from textual.widgets import Input, TextArea

from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.ui.drawing.rows import width_of
from thinkchain_tui.ui.keys.bindings import key_hint, keys_of
from thinkchain_tui.ui.textual_internals import set_border_title

BETWEEN = " · "
KEYS = "{dialog.keys} keys"
CORNERS = 6
"""The cells of the bottom border that hints cannot use."""


class Stack(Vertical):
    """Widgets one above another, which with `height: auto` takes no more rows than they do."""

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        """Textual would measure the children without their `max-height`, and leave blank rows below a long list."""
        return self.arrange(Size(width, container.height)).total_region.height


class Frame(Stack):
    """A frame shows as many hints as fit, each whole. In a hint, a name in braces stands for its key."""

    def __init__(self, size: str) -> None:
        super().__init__(classes=f"dialog -{size}")
        self._title = ""
        self._hints: Sequence[str] = ()
        self._fitted: Sequence[str] = ()

    def show_title(self, title: str) -> None:
        if title != self._title:
            self._title = title
            set_border_title(self, Content(one_line(title)))

    def show_hints(self, hints: Sequence[str]) -> None:
        """The last hint is the way out, and always shows. Of the others, the first are the last to give way."""
        if hints != self._hints:
            self._hints = hints
            self._fit()

    def on_resize(self) -> None:
        self._fit()

    def on_descendant_focus(self) -> None:
        self._fit()

    def _fit(self) -> None:
        *offers, way_out = fitted = self._hints
        if room := self.outer_size.width:
            is_typing = isinstance(self.screen.focused, Input | TextArea)
            offers = [each for each in offers if each != KEYS]
            while offers and width_of(keys_of(self).fill(BETWEEN.join(fitted))) > room - CORNERS:
                offers.pop()
                fitted = [*offers, *([] if is_typing else [KEYS]), way_out]
        if fitted != self._fitted:
            self._fitted, self.border_subtitle = fitted, Content(BETWEEN).join(key_hint(self, hint) for hint in fitted)

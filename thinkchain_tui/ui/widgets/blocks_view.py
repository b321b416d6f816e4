"""Display blocks in a scrolling view, for dialogs."""

from collections.abc import Sequence

from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.ui.widgets.view.section import DisplaySection
from thinkchain_tui.ui.widgets.view.virtual_view import VirtualView


class BlocksView(VirtualView):
    """Draws the toolkit's blocks, and also a `heading`, and text whose `style` is muted, error, warning or success."""

    FOLLOWS = False
    FOCUS_ON_CLICK = True

    def __init__(self, blocks: Sequence[Json] = (), *, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self.show(blocks)

    def show(self, blocks: Sequence[Json]) -> None:
        section = DisplaySection(blocks)
        section.blocks()  # which measures it for the scroll thumb
        self.set_sections([section])
        self.redraw()
        self.refresh(layout=True)

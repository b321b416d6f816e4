"""Puts the panes where the arrangement says, and gives them their titles."""

from textual.content import Content
from textual.geometry import NULL_OFFSET, NULL_SPACING, Size
from textual.layout import ArrangeResult, Layout, WidgetPlacement
from textual.widget import Widget

from thinkchain_tui.ui.panes.arrangement import PANES, WIDE, Arrangement
from thinkchain_tui.ui.panes.waterfall import legend
from thinkchain_tui.ui.textual_internals import forget_layout
from thinkchain_tui.ui.widgets.row_list import RowList

BORDER_TRIM = 8
"""The cells of a bottom border that its corners and the gaps around its text take."""


class _Regions(Layout):
    name = "panes"

    def __init__(self, arrangement: Arrangement) -> None:
        self._arrangement = arrangement

    def arrange(self, parent: Widget, children: list[Widget], size: Size, greedy: bool = True) -> ArrangeResult:
        regions = self._arrangement.regions(size)
        placed = (pane for pane in children if pane.id in regions)
        return [WidgetPlacement(regions[pane.id or ""], NULL_OFFSET, NULL_SPACING, pane) for pane in placed]


class PaneGrid(Widget):
    def __init__(self, arrangement: Arrangement, *panes: Widget) -> None:
        super().__init__(*panes)
        self.arrangement = arrangement
        self.panes = {pane.id or "": pane for pane in panes}
        self._titles = {name: name.title() for name in PANES}
        self._keys: dict[str, str] = {}
        self._regions = _Regions(arrangement)

    @property
    def layout(self) -> Layout:
        return self._regions

    @property
    def focused_pane(self) -> str | None:
        return next((name for name, pane in self.panes.items() if pane.has_focus_within), None)

    def toggle(self, name: str) -> None:
        self.arrangement.toggle(name, self.size)
        self._apply()

    def reveal(self, name: str) -> None:
        if name not in self.arrangement.regions(self.size):
            self.toggle(name)

    def go_to(self, name: str) -> None:
        """Show a pane and give it the focus. If another was zoomed, this one takes its place."""
        if self.arrangement.zoomed:
            self.zoom(name)
        self.reveal(name)
        pane = self.panes[name]
        self.screen.set_focus(pane if pane.can_focus else pane.query_one(RowList), scroll_visible=False)

    def name_keys(self, keys: dict[str, str]) -> None:
        """Write on each pane's border the key that goes to it."""
        if keys != self._keys:
            self._keys = keys
            self._name_panes()

    def zoom(self, name: str | None) -> None:
        self.arrangement.zoomed = name
        self._apply()

    def set_title(self, name: str, title: str) -> None:
        if self._titles[name] != title:
            self._titles[name] = title
            self._name_panes()

    def on_resize(self) -> None:
        self._apply()

    def _apply(self) -> None:
        shown, focused = self.arrangement.regions(self.size), self.focused_pane
        for name, pane in self.panes.items():
            pane.display = name in shown
        if focused and focused not in shown:
            self.screen.set_focus(self.screen.query_one("#prompt"))
        self._name_panes()
        forget_layout(self)
        self.refresh(layout=True)

    def _name_panes(self) -> None:
        for name, pane in self.panes.items():
            title = Content(self._titles[name] + (" · zoomed" if self.arrangement.zoomed == name else ""))
            if self.size.width < WIDE and name != "conversation" and not self.arrangement.zoomed:
                title = Content(" ").join(self._tab(other, other == name) for other in PANES[1:])
            pane.border_title, pane.border_subtitle = title, self._subtitle(name)

    def _subtitle(self, name: str) -> Content:
        """The timeline's legend stands on its border, where it takes no row and never scrolls away."""
        key = Content.from_markup(f"[@click=screen.go_to('{name}')]$key[/]", key=self._keys.get(name, ""))
        if name != "timeline" or not (region := self.arrangement.regions(self.size).get(name)):
            return key
        spans = legend(region.width - key.cell_length - BORDER_TRIM)
        return Content.assemble(*((text, f"$theme-{color}") for text, color in spans), "  " if spans else "", key)

    def _tab(self, name: str, is_active: bool) -> Content:
        if is_active:
            return Content(f" {self._titles[name]} ").stylize("reverse")
        return Content.from_markup(f"[not bold @click=screen.go_to('{name}')] $title [/]", title=self._titles[name])

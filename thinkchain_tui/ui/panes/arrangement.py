"""Which panes show, and where."""

from dataclasses import dataclass, field

from textual.geometry import Region, Size

PANES = ("conversation", "thinking", "timeline", "tools")
WIDE, TALL_ENOUGH_TO_SHARE = 120, 14


@dataclass(slots=True)
class Arrangement:
    hidden: set[str] = field(default_factory=set)
    tab: str | None = "thinking"
    """On a narrow screen, the one pane that shows beneath the conversation."""
    zoomed: str | None = None

    def toggle(self, pane: str, size: Size) -> None:
        was_shown, was_zoomed, self.zoomed = pane in self.regions(size), self.zoomed, None
        if size.width >= WIDE or pane == "conversation":
            self.hidden = self.hidden | {pane} if was_shown else self.hidden - {pane}
        elif size.height < TALL_ENOUGH_TO_SHARE:
            self.zoomed = None if was_zoomed == pane else pane
        else:
            self.tab = None if was_shown else pane

    def regions(self, size: Size) -> dict[str, Region]:
        """The conversation comes back if nothing else is left."""
        whole = size.region
        if self.zoomed:
            return {self.zoomed: whole}
        if size.width < WIDE:
            shared = self.tab if size.height >= TALL_ENOUGH_TO_SHARE else None
            panes = [pane for pane in ("conversation", shared) if pane and (pane == shared or pane not in self.hidden)]
            return _stacked(panes or ["conversation"], whole, 0.64)
        left = [pane for pane in ("conversation", "timeline") if pane not in self.hidden]
        right = [pane for pane in ("thinking", "tools") if pane not in self.hidden]
        if not (left and right):
            return _stacked(left or right or ["conversation"], whole, 0.7)
        first, second = whole.split_vertical(round(size.width * 0.6))
        return _stacked(left, first, 0.7) | _stacked(right, second, 0.52)


def _stacked(panes: list[str], region: Region, share: float) -> dict[str, Region]:
    parts = region.split_horizontal(round(region.height * share)) if len(panes) == 2 else (region,)
    return dict(zip(panes, parts, strict=True))

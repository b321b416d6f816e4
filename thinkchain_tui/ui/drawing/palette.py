"""What the names of styles look like in one theme, and rows painted with them."""

from collections.abc import Mapping, Sequence

from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip

from thinkchain_tui.ui.drawing.rows import Row, cells, cut, width_of

Mark = tuple[int, int, str]
"""A range of the characters in a row, and one more style for them."""


class Palette:
    """Every colour of the theme is a style of the same name. Of two names in one style, the later wins."""

    def __init__(self, colors: Mapping[str, str], background: str, *, monochrome: bool = False) -> None:
        self._base = Style(color=colors["foreground"], bgcolor=background)
        self._named = {name: Style(color=color) for name, color in colors.items()} | {
            "text": Style(color=colors["foreground"]),
            "heading": Style(color=colors["primary"], bold=True),
            "literal": Style(color=colors["accent"]),
            "link": Style(color=colors["primary"], underline=True),
            "comment": Style(color=colors["comment"], italic=True),
            "on-code": Style(bgcolor=colors["surface"]),
            "on-added": Style(bgcolor=colors["added"]),
            "on-removed": Style(bgcolor=colors["removed"]),
            "selected": Style(color=colors["foreground"], bgcolor=colors["selection"], reverse=monochrome),
            "match": Style(color=colors["warning"], bgcolor=colors["panel"], bold=True, underline=True),
            "found": Style(color=colors["warning"], bgcolor=background, reverse=True, bold=True),
            **{name: Style.parse(name) for name in ("bold", "italic", "underline", "strike")},
        }
        self._styles: dict[tuple[str, str], Style] = {}

    def style(self, names: str, under: str = "") -> Style:
        if (style := self._styles.get((names, under))) is None:
            layers = f"{under} {names}".split()
            if "selected" in layers:  # muted text would be too faint on it
                layers = [name for name in layers if name != "muted"]
            style = Style.chain(self._base, *(self._named[name] for name in layers))
            self._styles[names, under] = style
        return style

    def paint(self, row: Row, width: int, marks: Sequence[Mark] = ()) -> list[Segment]:
        """Exactly `width` cells."""
        spans = row.spans
        for start, end, added in marks:
            before, within, after = cut(spans, [start, end, len(row.text)])
            spans = (*before, *((text, f"{style} {added}") for text, style in within), *after)
        room = width - cells(row.gutter) - sum([width_of(text) for text, _ in spans]) - cells(row.aside)
        segments = [Segment(text, self.style(style)) for text, style in row.gutter if text]
        segments += [
            Segment(text, self.style(style, row.style))
            for text, style in (*spans, (" " * room, ""), *row.aside)
            if text
        ]
        return segments if room >= 0 else list(Strip(segments).crop(0, width))

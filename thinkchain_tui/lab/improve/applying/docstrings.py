"""Edits one part of a docstring in the Google, NumPy, Sphinx or Epydoc style, and keeps the others."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import libcst as cst

from thinkchain_tui.lab.improve.applying.literals import STEP, escaped, same_words
from thinkchain_tui.lab.improve.applying.source import Source, SourceEdit, evaluated

HEADINGS = (
    "Args|Arguments|Parameters|Params|Keyword Args|Keyword Arguments|Other Parameters|Attributes"
    "|Returns?|Yields?|Raises|Exceptions|Examples?|Notes?|Warnings?|See Also"
)
SECTION = re.compile(rf"^[ \t]*(?:(?:{HEADINGS}):|\w[\w ]*\n[ \t]*---|[:@]\w+[^\n:]*:)", re.MULTILINE)
TEXT = r"(?P<text>.*(?:\n(?:[ \t]*\n)*(?P=indent)[ \t]+\S.*)*)"
"""The rest of an entry's line, and the lines that are indented under it."""


@dataclass(frozen=True, slots=True)
class Style:
    entry: str
    """A pattern for what comes before a parameter's text."""
    heading: str
    """A pattern for what comes before the first entry."""
    new_entry: str

    def entries(self, name: str) -> re.Pattern[str]:
        return re.compile(rf"^(?P<indent>[ \t]*){self.entry.format(name=name)}{TEXT}", re.MULTILINE)


STYLES = (
    Style(r"{name}(?: *\(.*?\))? *:\s*", r"^[ \t]*(?:Args|Arguments|Parameters|Params): *\n", "{name}: "),
    Style(
        r":(?:param|parameter|arg|argument|key|keyword) (?:[^:\n]* )?{name}:\s*",
        r"^(?=[ \t]*:param )",
        ":param {name}: ",
    ),
    Style(r"@param {name}:\s*", r"^(?=[ \t]*@param )", "@param {name}: "),
    Style(r"{name}(?: *:.*)?\n(?P=indent)[ \t]+", r"^[ \t]*Parameters\n[ \t]*-+\n", "{name}\n{indent}    "),
)


class Docstring:
    """Offsets count in `body`, which is what stands between the quotes."""

    def __init__(self, source: Source, node: cst.SimpleString) -> None:
        self._source, self.node, self._span = source, node, source.span(node)
        self._indent, self._quote = source.indent(self._span[0]), node.quote[0] * 3
        self.body = node.raw_value
        self._sections = [found.start() for found in SECTION.finditer(self.body)]

    @classmethod
    def of(cls, source: Source, owner: cst.CSTNode) -> "Docstring | None":
        match owner:
            case cst.FunctionDef(body=block) | cst.ClassDef(body=block):
                match block.body[0]:
                    case cst.SimpleStatementLine([cst.Expr(cst.SimpleString() as node), *_]):
                        return cls(source, node)
        return None

    def describing(self, old: str, new: str) -> Iterator[SourceEdit]:
        """Replaces the opening text, unless a section that the description included would be lost with it."""
        for count, end in enumerate([*self._sections, len(self.body)]):
            if self._reads(0, end, old) and len(SECTION.findall(new)) >= count:
                start, end = self._trimmed(0, end)
                tail = "\n\n" if start == end and self._sections else ""
                yield self._with(start, end, "{}" + tail, new, self._indent)

    def describing_parameter(self, name: str, old: str, new: str) -> Iterator[SourceEdit]:
        for style in STYLES:
            for entry in style.entries(re.escape(name)).finditer(self.body):
                if self._reads(*entry.span("text"), old):
                    yield self._with(*self._trimmed(*entry.span("text")), "{}", new, entry["indent"] + STEP)

    def adding_parameter(self, name: str, new: str) -> SourceEdit:
        """After the last entry, or else in a new section."""
        for style in STYLES:
            if heading := re.search(style.heading, self.body, re.MULTILINE):
                entries, last = style.entries(r"\*{0,2}\w+"), None
                start = heading.end()
                while (entry := entries.match(self.body, start)) and (not last or entry["indent"] == last["indent"]):
                    last, start = entry, entry.end() + 1
                if last:
                    indent = last["indent"]
                    line = f"\n{indent}{style.new_entry.format(name=name, indent=indent)}{{}}"
                    return self._with(last.end(), last.end(), line, new, indent + STEP)
        end, indent = self._trimmed(0, [*self._sections, len(self.body)][0])[1], self._indent
        closing = "" if "\n" in self.body[end:] else f"\n{indent}"
        return self._with(end, end, f"\n\n{indent}Args:\n{indent}{STEP}{name}: {{}}{closing}", new, indent + 2 * STEP)

    def _reads(self, start: int, end: int, text: str) -> bool:
        value = evaluated(f"{self.node.prefix}{self._quote}{self.body[start:end]} {self._quote}")
        return isinstance(value, str) and same_words(value, text)

    def _trimmed(self, start: int, end: int) -> tuple[int, int]:
        part = self.body[start:end]
        start += len(part) - len(part.lstrip()) if part.strip() else 0
        return start, start + len(part.strip())

    def _with(self, start: int, end: int, frame: str, text: str, indent: str) -> SourceEdit:
        """Puts the text in the frame's braces, and that in the span. A raw string stays raw only if it can."""
        encoding, prefix = self._source.encoding, self._source.code(self.node)[: len(self.node.prefix)]
        head, tail, spelled = self.body[:start], self.body[end:], escaped(text, self._quote, encoding)
        if "r" in self.node.prefix and spelled != text:
            prefix, head, tail = "", escaped(head, self._quote, encoding), escaped(tail, self._quote, encoding)
        middle = frame.replace("{}", re.sub(r"\n(?=.)", f"\n{indent}", spelled))
        return self._source.splicing(*self._span, f"{prefix}{self._quote}{head}{middle}{tail}{self._quote}")


def first_docstring(source: Source, function: cst.FunctionDef, text: str) -> Iterator[SourceEdit]:
    if isinstance(function.body, cst.IndentedBlock):
        indent, end = source.indent(source.span(function.body.body[0])[0]), source.span(function.body.header.newline)[0]
        body = re.sub(r"\n(?=.)", f"\n{indent}", escaped(text, '"""', source.encoding))
        yield source.splicing(end, end, f'\n{indent}"""{body}"""')

"""A Python or JSON file, parsed so that parts of it can be replaced while every other byte stays."""

import ast
import contextlib
import io
import json
import re
import tokenize
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import libcst as cst
from libcst.metadata import CodeRange, MetadataWrapper, PositionProvider

from thinkchain_tui.decoding import decode
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.improve.applying.literals import WIDTH, deeper, quoted, wrapped

LINE_END = re.compile(r"\r\n?|\n")


@dataclass(frozen=True, slots=True)
class Splice:
    """Text that takes the place of a span."""

    start: int
    end: int
    text: str


@dataclass(frozen=True, slots=True)
class SourceEdit:
    source: "Source"
    splices: Sequence[Splice]


class Source:
    """`text` has Unix line ends, and offsets count in it. JSON is read as the Python expression that it also is."""

    def __init__(self, path: Path, data: bytes) -> None:
        self.path, self.is_json = path, path.suffix.lower() == ".json"
        with self._reading():
            self.encoding = _encoding(data, self.is_json)
            whole = data.decode(self.encoding)
        self._stored = whole.lstrip("\ufeff \t\r\n" if self.is_json else "\ufeff")
        self._lead, self.text = whole.removesuffix(self._stored), LINE_END.sub("\n", self._stored)
        self._lines = [0, *(end.end() for end in re.finditer("\n", self.text)), len(self.text)]

    @cached_property
    def module(self) -> cst.Module:
        """Parsing is slow, so look in `text` first."""
        with self._reading():
            return cst.parse_module(self.text.rstrip() + "\n")

    @cached_property
    def _places(self) -> Mapping[cst.CSTNode, CodeRange]:
        with self._reading():
            return MetadataWrapper(self.module, unsafe_skip_copy=True).resolve(PositionProvider)

    @contextlib.contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (SyntaxError, ValueError, RecursionError, cst.ParserSyntaxError) as error:
            raise UserError(f"{self.path.name} cannot be edited safely: {str(error).splitlines()[0]}") from error

    @cached_property
    def nodes(self) -> list[cst.CSTNode]:
        return list(walk(self.module))

    @cached_property
    def mentions(self) -> Counter[str]:
        """How often each name is written, other than to import it or as a keyword."""
        names = Counter(node.value for node in self.nodes if isinstance(node, cst.Name))
        names.subtract(node.evaluated_name for node in self.nodes if isinstance(node, cst.ImportAlias))
        names.subtract(node.keyword.value for node in self.nodes if isinstance(node, cst.Arg) and node.keyword)
        return names

    def span(self, node: cst.CSTNode) -> tuple[int, int]:
        """Without any parentheses around it."""
        start, end = self._places[node].start, self._places[node].end
        return self._lines[start.line - 1] + start.column, self._lines[end.line - 1] + end.column

    def code(self, node: cst.CSTNode) -> str:
        return self.text[slice(*self.span(node))]

    def before(self, offset: int) -> str:
        """Its line, up to there."""
        return self.text[self.text.rfind("\n", 0, offset) + 1 : offset]

    def indent(self, offset: int) -> str:
        return (line := self.before(offset))[: len(line) - len(line.lstrip())]

    def string(self, node: cst.CSTNode | None) -> str | None:
        """The value of a string that is written out, whole or in parts."""
        match node:
            case cst.SimpleString():
                value = json.loads(node.value) if self.is_json else evaluated(node.value)
                return value if isinstance(value, str) else None
            case cst.ConcatenatedString(left, right) | cst.BinaryOperation(left, cst.Add(), right):
                first, second = self.string(left), self.string(right)
                return None if first is None or second is None else first + second
        return None

    def literal(self, text: str, offset: int, quote: str = '"', *, in_parentheses: bool = False) -> str:
        """An expression for the text, to stand at that offset. A long one is spread over several lines."""
        if self.is_json:
            return json.dumps(text, ensure_ascii="\\u" in self.text or not self.encoding.startswith("utf"))
        whole, before, indent = quoted(text, quote, self.encoding), self.before(offset), self.indent(offset)
        if len(before + whole) <= WIDTH or len(whole) < WIDTH // 2:
            return whole
        if in_parentheses and before == indent:
            return f"\n{indent}".join(wrapped(text, quote, self.encoding, indent))
        inner = deeper(indent)
        lines = "".join(f"\n{inner}{piece}" for piece in wrapped(text, quote, self.encoding, inner)) + f"\n{indent}"
        return lines if in_parentheses else f"({lines})"

    def splicing(self, start: int, end: int, code: str) -> SourceEdit:
        return SourceEdit(self, [Splice(start, end, code)])

    def replacing(self, node: cst.BaseExpression, text: str) -> SourceEdit:
        (start, end), quote = self.span(node), "'" if self.code(node).startswith("'") else '"'
        return self.splicing(start, end, self.literal(text, start, quote, in_parentheses=bool(node.lpar)))

    def tool_decorators(self, function: cst.FunctionDef) -> list[cst.BaseExpression]:
        return [each.decorator for each in function.decorators if "tool" in self.code(each.decorator).lower()]

    def entries(self, holder: cst.BaseExpression) -> dict[str | None, cst.BaseExpression]:
        """A dict's values or a call's arguments, by name."""
        match holder:
            case cst.Call(args=arguments):
                return {each.keyword.value: each.value for each in arguments if each.keyword}
            case cst.Dict(elements):
                return {self.string(each.key): each.value for each in elements if isinstance(each, cst.DictElement)}
        return {}

    def adding(self, holder: cst.BaseExpression, name: str, code_at: Callable[[int], str]) -> SourceEdit:
        """Gives a call or a dict one more item, after its last and laid out as that is. A decorator becomes a call."""
        end = self.span(holder)[1]
        if not isinstance(holder, cst.Call | cst.Dict):
            return self.splicing(end, end, f"({name}={code_at(end)})")
        items, label = (holder.args, f"{name}=") if isinstance(holder, cst.Call) else (holder.elements, f'"{name}": ')
        end, gap = end - 1, ""
        if items:
            start, value = self.span(items[-1])[0], items[-1].value
            end = self.span(value.rpar[-1] if value.rpar else value)[1]
            gap = f",\n{self.indent(start)}" if not self.before(start).strip() else ", "
        return self.splicing(end, end, gap + label + code_at(end))

    def edited(self, splices: Iterable[Splice]) -> bytes:
        """The file's new content, in its own encoding and with its own line ends."""
        ends = LINE_END.findall(self._stored) or ["\n"]

        def stored(offset: int) -> int:
            return offset + ends[: self.text.count("\n", 0, offset)].count("\r\n")

        usual = Counter(ends).most_common(1)[0][0]
        moved = (Splice(stored(each.start), stored(each.end), each.text.replace("\n", usual)) for each in splices)
        return (self._lead + spliced(self._stored, moved)).encode(self.encoding, "backslashreplace")


def spliced(text: str, splices: Iterable[Splice], origin: int = 0) -> str:
    for each in sorted(splices, key=lambda each: each.start, reverse=True):
        text = text[: each.start - origin] + each.text + text[each.end - origin :]
    return text


def walk(top: cst.CSTNode) -> Iterator[cst.CSTNode]:
    waiting = [top]
    while waiting:
        yield (node := waiting.pop())
        waiting += reversed(node.children)


def evaluated(literal: str) -> object:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(literal)
    except (SyntaxError, ValueError):
        return None


def _encoding(data: bytes, is_json: bool) -> str:
    """As its reader takes it. A byte order mark is left to be a character."""
    if is_json:
        return decode(data).encoding
    return tokenize.detect_encoding(io.BytesIO(b"\n".join(data.splitlines()[:2])).readline)[0].removesuffix("-sig")

"""What a task expects, in a line for the reader of a report."""

from collections.abc import Callable, Iterator

from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.lab.formats.suite_tables import AnswerTable, CallTable, TaskTable
from thinkchain_tui.toolbox.calls.call_patterns import described, shown

LONGEST = 400
JOINS = {"in_order": ", then ", "any": " and ", "exact": ", then "}
VERBS = {"contains": "contains", "lacks": "lacks", "regex": "matches"}


def expectation(table: TaskTable, redacted: Callable[[str], str]) -> str:
    return one_line(redacted("; ".join(_parts(table))), LONGEST)


def _parts(table: TaskTable) -> Iterator[str]:
    if table.calls:
        only = " and nothing else" if table.order == "exact" else ""
        yield f"calls {JOINS[table.order].join(map(_call, table.calls))}{only}"
    elif table.calls is not None:
        yield "calls no tool"
    if table.never:
        yield f"never calls {' or '.join(dict.fromkeys(table.never))}"
    if table.max_calls is not None:
        yield f"calls: at most {table.max_calls}"
    for key, value in table:
        if isinstance(value, AnswerTable):
            yield from (f"{key} {verb} {shown(text)}" for name, verb in VERBS.items() for text in getattr(value, name))
    if table.check:
        yield f"passes {table.check}"
    yield from (f"the judge finds {shown(statement)}" for statement in table.judge)


def _call(call: CallTable) -> str:
    arguments = [f"{name}={shown(value)}" for name, value in call.arguments.items()]
    arguments += [f"{name}: {described(schema)}" for name, schema in call.where.items()]
    return f"{call.tool}({', '.join(arguments)})" if arguments else call.tool

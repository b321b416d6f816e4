"""Reads a task's `agent`."""

from collections.abc import Callable
from pathlib import Path

from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.agents.users_agent import UsersAgent
from thinkchain_tui.lab.formats.suite_tables import TaskTable
from thinkchain_tui.lab.graders.check import Hook
from thinkchain_tui.lab.run.tasks import Agent
from thinkchain_tui.workbench.shared import Shared

FORMS = 'Write a function as "shop.agent:answer", or a command as a list: ["node", "agent.js", "{prompt}"].'


def read_agent(table: TaskTable, shared: Shared, file_named: Callable[[str], Path | None]) -> Agent:
    """`file_named` finds a module of the project's."""
    assert table.agent
    if not shared.consents.is_trust_explicit:
        raise UserError("it runs only in a trusted folder. Pass --trust, or agree with /trust.")
    if table.mocks:
        raise UserError("it runs its own tools, so mocks cannot answer them. Put stand-ins in place with setup.")
    if not all(isinstance(each, str) for each in table.tools or ()):
        raise UserError("it defines its own tools. Under tools, list only the names of those to keep.")
    stops = table.stop == "first_call"
    if isinstance(table.agent, str):
        return UsersAgent(function=_function(table.agent, file_named), stops_at_first_call=stops)
    if table.user or table.turns[1:]:
        raise UserError("a program answers one prompt. For turns or a user, name a function that keeps its history.")
    return UsersAgent(command=table.agent, stops_at_first_call=stops)


def _function(written: str, file_named: Callable[[str], Path | None]) -> Hook:
    module, _, function = (part.strip() for part in written.rpartition(":"))
    if not module or not function.isidentifier():
        raise UserError(f"{written!r} names no function. {FORMS}")
    if (path := file_named(module)) is None or not path.is_file():
        raise UserError(f"the project has no module {module}. {FORMS}")
    return Hook(path, function, written)

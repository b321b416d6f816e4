"""What one call must ask the user before it runs, reads, writes or fetches, and what they have let it do."""

import asyncio
import contextlib
import itertools
import re
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from thinkchain_tui import toolkit
from thinkchain_tui.config.consents import Grant
from thinkchain_tui.core.display.blocks import warning_blocks
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.toolbox.calls.approval import Approver, Denied
from thinkchain_tui.toolbox.calls.path_risks import OUTSIDE, PathRisks
from thinkchain_tui.toolbox.tool import Tool
from thinkchain_tui.toolbox.user_prompts import Question

PATH_LIKE = re.compile(r"[^\0\n]{1,1000}")
PATHS_CHECKED = 200
Caller = Literal["model", "app", "hand", "client"]
"""A call by hand asks only to `confirm`. An MCP client approves its own calls, but not what they go on to ask.

Undo and the on/off switch apply to the model's calls alone.
"""


@dataclass(slots=True)
class Permissions:
    """The questions of one call. Each method returns once it may go ahead, and raises Denied if it may not."""

    tool: Tool
    caller: Caller
    approver: Approver
    risks: PathRisks
    preview: Callable[[], Awaitable[list[Json]]]
    while_asking: Callable[[], AbstractContextManager[None]]
    was_denied: bool = False
    _warned: set[Path] = field(default_factory=set)
    """The paths that the user was warned of when they approved this very call."""
    _hosts: set[str] = field(default_factory=set)
    _readable: set[Path] = field(default_factory=set)

    async def to_run(self, arguments: Json, folder: Path) -> None:
        name = self.tool.name
        if not self.tool.read_only and self.caller != "client" and self._must_ask(("tool", name)):
            risks = await asyncio.to_thread(self._named_risks, arguments, folder)
            details = [*warning_blocks("\n".join(risks.values())), *await self.preview()]
            await self._approve(Question(f"Run {name}?", details, f"{name} in this folder"), ("tool", name))
            self._warned = set(risks)

    async def to_read(self, path: Path) -> None:
        """A folder that the user let it read covers the files within, but not the secrets among them."""
        self._refuse_if_unattended(path, writing=False)
        risk, target = self.risks.read_risk(path), path.resolve()
        is_covered = risk == OUTSIDE and any(map(target.is_relative_to, self._readable))
        if risk and not is_covered and target not in self._warned:
            await self._approve(Question(f"Let {self.tool.name} read {_named(path)}? It {risk}."))
        if risk:
            self._readable.add(target)

    async def to_write(self, path: Path) -> None:
        self._refuse_if_unattended(path, writing=True)
        risk = self.risks.write_risk(path)
        if (risk or self.tool.read_only) and path.resolve() not in self._warned and self._must_ask():
            why = f" It {risk}." if risk else ""
            await self._approve(Question(f"Let {self.tool.name} write {_named(path)}?{why}", await self.preview()))

    async def to_fetch(self, url: str) -> None:
        # Clients disagree on where a host ends if a backslash comes first, so read it as they would.
        host = urlsplit(url.replace("\\", "/")).hostname or url
        if host not in self._hosts:
            text = f"Let {self.tool.name} fetch from {host}?"
            await self._approve(Question(text, [toolkit.text(url)], f"{host} in this folder"), ("host", host))
            self._hosts.add(host)

    async def confirm(self, question: Question) -> None:
        """Even in a call by hand: whoever typed the arguments has not seen what the tool now wants agreed."""
        if not self.approver.is_settled():
            await self._ask(question)

    def _refuse_if_unattended(self, path: Path, *, writing: bool) -> None:
        if risk := self.risks.refusal(path, writing=writing):
            self.was_denied = True
            verb = "write" if writing else "read"
            raise Denied(f"Refused to {verb} {_named(path)}: it {risk}, and nobody can be asked.")

    def _named_risks(self, arguments: Json, folder: Path) -> dict[Path, str]:
        """For each argument that could be a path, why writing there would need asking."""
        risks = {}
        for path in named_paths(arguments, folder):
            with contextlib.suppress(OSError, RuntimeError):
                if risk := self.risks.write_risk(path):
                    risks[path.resolve()] = f"{_named(path)} {risk}."
        return risks

    def _must_ask(self, standing: Grant | None = None) -> bool:
        return self.caller != "hand" and not self.approver.is_settled(standing)

    async def _approve(self, question: Question, standing: Grant | None = None) -> None:
        if self._must_ask(standing):
            await self._ask(question, standing)

    async def _ask(self, question: Question, standing: Grant | None = None) -> None:
        with self.while_asking():
            try:
                await self.approver.require(replace(question, from_call=self.caller == "model"), standing)
            except Denied:
                self.was_denied = True
                raise


def named_paths(arguments: Json, folder: Path) -> list[Path]:
    """Each argument that could be a path."""
    named = (folder / text for text in _texts(arguments) if PATH_LIKE.fullmatch(text))
    return list(itertools.islice(named, PATHS_CHECKED))


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each)


def _named(path: Path) -> str:
    return str(path) if path == path.resolve() else f"{path} (really {path.resolve()})"

"""The debugger of a command that is run at a terminal."""

import contextlib
import sys
from collections.abc import AsyncIterator

import click

from thinkchain_tui.core.text.printable import printable
from thinkchain_tui.plain.keyboard import Keyboard
from thinkchain_tui.toolbox.user_prompts import Nobody, ReadLine


class AtTerminal(Nobody):
    """Asks nothing, but lets the user debug a tool that reaches `breakpoint()`."""

    @contextlib.asynccontextmanager
    async def debugger(self, tool: str) -> AsyncIterator[ReadLine]:
        yield _read_line


async def _read_line(output: str) -> str | None:
    click.echo(printable(output), err=True, nl=False)
    return await Keyboard(sys.stdin.fileno()).answer()

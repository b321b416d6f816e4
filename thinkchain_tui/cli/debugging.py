"""The debugger of a command that is run at a terminal."""

import asyncio
import contextlib
import os
import sys
from collections.abc import AsyncIterator

import click

from thinkchain_tui.core.text.printable import printable
from thinkchain_tui.toolbox.user_prompts import Nobody, ReadLine


class AtTerminal(Nobody):
    """Asks nothing, but lets the user debug a tool that reaches `breakpoint()`."""

    @contextlib.asynccontextmanager
    async def debugger(self, tool: str) -> AsyncIterator[ReadLine]:
        yield _read_line


async def _read_line(output: str) -> str | None:
    click.echo(printable(output), err=True, nl=False)
    loop, typed = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(sys.stdin, typed.set)  # a thread that reads could not be stopped by ctrl+c
    try:
        await typed.wait()
    finally:
        loop.remove_reader(sys.stdin)
    return os.fsdecode(line).removesuffix("\n") if (line := os.read(sys.stdin.fileno(), 2**16)) else None

"""Slash commands as the line-by-line chat runs them when its input is a pipe."""

import os

from thinkchain_tui.commands import dispatch
from thinkchain_tui.plain.front_end import LineFrontEnd
from thinkchain_tui.plain.keyboard import Keyboard
from thinkchain_tui.plain.printer import Printer


class Recorder(Printer):
    def __init__(self):
        super().__init__(on_closed=lambda: None)
        self.blocks = []

    def show(self, blocks):
        self.blocks += blocks


async def perform(bench, word, argument=""):
    """The display blocks that the command shows."""
    with open(os.devnull) as nothing:  # noqa: PTH123
        await dispatch.perform(LineFrontEnd(bench, Keyboard(nothing.fileno()), printer := Recorder()), word, argument)
    return printer.blocks

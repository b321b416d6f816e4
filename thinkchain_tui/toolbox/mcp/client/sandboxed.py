"""Starts a stdio server inside a sandbox."""

import re
from dataclasses import replace
from pathlib import Path

from thinkchain_tui.toolbox.isolation import Isolation
from thinkchain_tui.toolbox.mcp.config.entries import Address
from thinkchain_tui.toolbox.mcp.config.expansion import program
from thinkchain_tui.toolbox.mcp.config.scripts import moved
from thinkchain_tui.toolbox.sandbox.launchers import LAUNCHERS, offline

NOT_INSTALLED = re.compile(r"network (was|connectivity is) disabled|ENOTCACHED|ModuleNotFound|Failed to spawn", re.I)


def sandboxed(address: Address, folder: Path, isolation: Isolation) -> Address:
    """The same server as a process of a run, working in that folder."""
    address = moved(address, folder, isolation.usual_variables)
    command, env = offline(program(address, {**isolation.usual_variables, **address.env}), isolation)
    env = isolation.variables | {"PWD": str(folder)} | isolation.inward(address.env) | env
    return replace(address, command=tuple(isolation.command(command)), env=env)


def must_install(address: Address, log: str) -> bool:
    """Whether its launcher failed for want of a download, which only a start outside the sandbox can make."""
    return Path(address.command[0]).name in LAUNCHERS and bool(NOT_INSTALLED.search(log))

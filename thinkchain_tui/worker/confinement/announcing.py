"""Prints what the sandbox is about to refuse, since a tool may catch the error and say nothing of it.

Only Python's own writes and connections can be seen. The lines use the system's words, which the app looks for.
"""

import contextlib
import os
import socket
import sys
from functools import partial
from typing import Any

from thinkchain_tui.worker.confinement.rules import Rules

ALWAYS_OPEN = ("/dev", "/proc")


def announce_refusals(rules: Rules) -> None:
    sys.addaudithook(partial(_audit, rules))


def _audit(rules: Rules, event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open":
        if arguments[2] & (os.O_WRONLY | os.O_RDWR) and not isinstance(arguments[0], int):
            _before_write(arguments[0], rules)
    elif event == "os.remove" or (event == "os.mkdir" and not os.access(arguments[0], os.F_OK)):
        _before_write(arguments[0], rules)
    elif event.startswith("socket.") and not rules["network"] and _needs_network(event, arguments, rules["ports"]):
        _say("a connection (Network is unreachable)")


def _before_write(given: Any, rules: Rules) -> None:
    path = os.path.realpath(os.fsdecode(given))
    is_allowed = any(f"{path}/".startswith(f"{folder}/") for folder in (*rules["writable"], *ALWAYS_OPEN))
    if not is_allowed and "__pycache__" not in path:
        _say(f"a write to {path} (Permission denied)")


def _needs_network(event: str, arguments: tuple[Any, ...], open_ports: list[int]) -> bool:
    """With no port open, a socket cannot even be made. Libraries make IPv6 ones just to learn whether they can."""
    match event, arguments:
        case "socket.__new__", (_, socket.AF_INET, *_):
            return not open_ports
        case ("socket.getaddrinfo", (_, port, *_)) | ("socket.connect", (_, (_, port, *_))):
            return str(port) not in map(str, open_ports)
    return False


def _say(refused: str) -> None:
    """Not through `sys.stderr`, which a tool may be capturing for its result."""
    with contextlib.suppress(OSError):
        os.write(2, os.fsencode(f"The sandbox refused {refused}.\n"))

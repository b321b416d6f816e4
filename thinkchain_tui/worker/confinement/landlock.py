"""Limits files, TCP ports and signals with Landlock, which needs no privilege. See landlock(7)."""

import contextlib
import os
import stat
import struct
from collections.abc import Iterator

from thinkchain_tui.worker.confinement import libc
from thinkchain_tui.worker.confinement.rules import Rules

CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446
PATH_RULE, PORT_RULE = 1, 2
NO_NEW_PRIVILEGES = 38

WRITE_FILE, READ_FILE, REMOVE_FILE, MAKE_FILE = 1 << 1, 1 << 2, 1 << 5, 1 << 8
MAKE_OR_REMOVE = 0b1_1111_1111 << 4
MAKE_DEVICE = 1 << 6 | 1 << 11
MOVE, TRUNCATE, REACH_SOCKET = 1 << 13, 1 << 14, 1 << 16
ON_A_FILE = WRITE_FILE | READ_FILE | TRUNCATE | REACH_SOCKET
BIND_TCP, CONNECT_TCP = 1, 2
OWN_ABSTRACT_SOCKETS, OWN_SIGNALS = 1, 2

# The first version of Landlock that has each.
HAS_MOVE, HAS_TRUNCATE, HAS_PORTS, HAS_SCOPES, HAS_UNIX_SOCKETS = 2, 3, 4, 6, 9
DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/ptmx", "/dev/pts")
SHARED_MEMORY = "/dev/shm"
"""multiprocessing keeps its locks there."""


def restrict(rules: Rules) -> int:
    """Returns the kernel's version of Landlock, which decides what is left for seccomp."""
    version, is_offline = _version(), not rules["network"]
    if rules["ports"] and is_offline and version < HAS_PORTS:
        raise OSError("opening one port needs Linux 6.7 or later. Set network = true in the suite")
    rights = READ_FILE | WRITE_FILE | MAKE_OR_REMOVE
    rights |= MOVE if version >= HAS_MOVE else 0
    rights |= TRUNCATE if version >= HAS_TRUNCATE else 0
    rights |= REACH_SOCKET if version >= HAS_UNIX_SOCKETS and is_offline else 0
    ports = BIND_TCP | CONNECT_TCP if version >= HAS_PORTS and is_offline else 0
    scopes = OWN_SIGNALS | (OWN_ABSTRACT_SOCKETS if is_offline else 0) if version >= HAS_SCOPES else 0

    handled = struct.pack("QQQ", rights, ports, scopes)
    ruleset = libc.call("syscall", CREATE_RULESET, handled, len(handled), 0)
    try:
        for path, allowed in _grants(rules):
            _allow(ruleset, path, allowed & rights)
        for port in rules["ports"] if ports else ():
            libc.call("syscall", ADD_RULE, ruleset, PORT_RULE, struct.pack("QQ", CONNECT_TCP, port), 0)
        libc.call("prctl", NO_NEW_PRIVILEGES, 1, 0, 0, 0)
        libc.call("syscall", RESTRICT_SELF, ruleset, 0)
    finally:
        os.close(ruleset)
    return version


def _version() -> int:
    try:
        return libc.call("syscall", CREATE_RULESET, None, 0, 1)
    except OSError as error:
        raise OSError(f"Landlock is missing or switched off ({error.strerror}). It came with Linux 5.13") from None


def _grants(rules: Rules) -> Iterator[tuple[str, int]]:
    for top in ("/", *rules["readable"]):
        hidden = {path for path in rules["hidden"] if path.startswith(top.rstrip("/") + "/")}
        yield from ((path, READ_FILE) for path in _around(top, hidden))
    yield from ((path, WRITE_FILE | TRUNCATE) for path in DEVICES)
    yield SHARED_MEMORY, WRITE_FILE | TRUNCATE | MAKE_FILE | REMOVE_FILE
    yield from ((path, ~(MAKE_DEVICE | READ_FILE)) for path in rules["writable"])


def _around(folder: str, hidden: set[str]) -> Iterator[str]:
    """Landlock can only allow, so a path is hidden by allowing everything beside it and beside its parents."""
    if not hidden:
        yield folder
        return
    inside = folder.rstrip("/") + "/"
    on_the_way = {path[len(inside) :].partition("/")[0] for path in hidden}
    with contextlib.suppress(OSError), os.scandir(folder) as entries:
        for entry in (each for each in entries if not each.is_symlink()):
            if entry.name not in on_the_way:
                yield entry.path
            elif entry.path not in hidden:
                yield from _around(entry.path, {path for path in hidden if path.startswith(f"{entry.path}/")})


def _allow(ruleset: int, path: str, rights: int) -> None:
    try:
        descriptor = os.open(path, os.O_PATH)
    except OSError:  # what cannot be opened now stays forbidden
        return
    try:
        if rights & ~ON_A_FILE and not stat.S_ISDIR(os.fstat(descriptor).st_mode):
            rights &= ON_A_FILE
        libc.call("syscall", ADD_RULE, ruleset, PATH_RULE, struct.pack("=Qi", rights, descriptor), 0)
    finally:
        os.close(descriptor)

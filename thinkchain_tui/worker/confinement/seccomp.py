"""Refuses what Landlock cannot: sockets of every kind, and root's power over the machine. See seccomp(2)."""

import ctypes
import errno
import os
import struct

from thinkchain_tui.worker.confinement import landlock, libc
from thinkchain_tui.worker.confinement.rules import Rules

MACHINES = {"x86_64": (0xC000003E, 41, 76), "aarch64": (0xC00000B7, 198, 45)}
"""For each: its audit number, and the numbers of the calls `socket` and `truncate`."""
IO_URING_SETUP = 425
UNIX, INTERNET, NETLINK, STREAM = 1, 2, 16, 1
SET_SECCOMP, FILTER_MODE = 22, 2
LOAD, AND, JUMP_IF_EQUAL, RETURN = 0x20, 0x54, 0x15, 0x06
CALL_NUMBER, ARCHITECTURE, FAMILY, KIND = 0, 4, 16, 24
"""Where each is in the data that a filter sees."""
ALLOW, FAIL = 0x7FFF0000, 0x00050000
CAPABILITIES_VERSION = 0x20080522
FILE_AND_USER_CAPABILITIES = 0xFF

Program = list[tuple[int, int, int, int]]


def restrict(rules: Rules, version: int) -> None:
    """`version` is Landlock's."""
    _drop_capabilities()
    if (machine := os.uname().machine) not in MACHINES:
        raise OSError(f"there is no sandbox for {machine} processors")
    architecture, socket_call, truncate_call = MACHINES[machine]
    calls = _load(CALL_NUMBER)
    if version < landlock.HAS_TRUNCATE:
        calls += _if(truncate_call, _fail(errno.EACCES))
    if not rules["network"]:
        calls += _if(IO_URING_SETUP, _fail(errno.ENOSYS))  # it can open a socket unseen
        calls += _if(socket_call, _sockets(rules, version))
    program = _load(ARCHITECTURE) + _if(architecture, calls + _allow()) + _fail(errno.ENOSYS)

    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in program))
    libc.call("prctl", SET_SECCOMP, FILTER_MODE, struct.pack("HP", len(program), ctypes.addressof(code)), 0, 0)


def _sockets(rules: Rules, version: int) -> Program:
    """A socket may be opened only where Landlock decides what it can reach."""
    refusal = _fail(errno.ENETUNREACH)
    program = _load(FAMILY) + _if(NETLINK, _allow())  # for the list of interfaces
    if version >= landlock.HAS_UNIX_SOCKETS:
        program += _if(UNIX, _allow())
    if rules["ports"]:
        without_flags = [*_load(KIND), (AND, 0, 0, 0xF)]
        program += _if(INTERNET, without_flags + _if(STREAM, _allow()) + refusal)
    return program + refusal


def _drop_capabilities() -> None:
    """Root keeps what it needs to work with files, and can no longer set the clock, load a module or reboot."""
    header, held = struct.pack("Ii", CAPABILITIES_VERSION, 0), ctypes.create_string_buffer(24)
    libc.call("capget", header, ctypes.addressof(held))
    kept = [each & FILE_AND_USER_CAPABILITIES for each in struct.unpack("6I", held.raw)[:3]]
    libc.call("capset", header, struct.pack("6I", *kept, 0, 0, 0))


def _load(offset: int) -> Program:
    return [(LOAD, 0, 0, offset)]


def _if(value: int, then: Program) -> Program:
    """`then` must end by allowing or failing the call."""
    return [(JUMP_IF_EQUAL, 0, len(then), value), *then]


def _allow() -> Program:
    return [(RETURN, 0, 0, ALLOW)]


def _fail(number: int) -> Program:
    return [(RETURN, 0, 0, FAIL | number)]

"""Limits files, the network and signals with macOS's Seatbelt. Of two rules that match, the later wins."""

import ctypes
import os

from thinkchain_tui.worker.confinement.rules import Rules

DEVICES = '(regex #"^/dev/(null|zero|u?random|dtracehelper|ptmx|ttys[0-9]+|fd/[0-9]+|stdout|stderr)$")'


def restrict(rules: Rules) -> None:
    fault = ctypes.c_char_p()
    if ctypes.CDLL(None).sandbox_init(os.fsencode(profile(rules)), ctypes.c_uint64(0), ctypes.byref(fault)):
        raise OSError(f"Seatbelt refused the rules: {os.fsdecode(fault.value or b'')}")


def profile(rules: Rules) -> str:
    lines = ["(version 1)", "(allow default)", "(deny signal)", "(allow signal (target same-sandbox))"]
    lines += ["(deny file-write*)", f"(allow file-write* {DEVICES})"]
    lines += [f"(allow file-write* {_beneath(path)})" for path in rules["writable"]]
    reading = [*((path, "deny") for path in rules["hidden"]), *((path, "allow") for path in rules["readable"])]
    lines += [f"({verb} file-read-data {_beneath(path)})" for path, verb in sorted(reading, key=lambda each: each[0])]
    if not rules["network"]:
        lines.append("(deny network*)")
        lines += [f"(allow network* {_beneath(path)})" for path in rules["writable"]]
        lines += [f'(allow network-outbound (remote tcp "localhost:{port}"))' for port in rules["ports"]]
    return "\n".join(lines)


def _beneath(path: str) -> str:
    quoted = path.replace("\\", "\\\\").replace('"', '\\"')
    return f'(subpath "{quoted}")'

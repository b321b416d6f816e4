"""Calls into the C library, for the system calls that Python does not wrap."""

import ctypes
import os

_LIBRARY = ctypes.PyDLL(None, use_errno=True)


def call(function: str, *arguments: int | bytes | None) -> int:
    """Raises OSError if it fails."""
    passed = [ctypes.c_long(each) if isinstance(each, int) else each for each in arguments]
    result: int = getattr(_LIBRARY, function)(*passed)
    if result < 0:
        number = ctypes.get_errno()
        raise OSError(number, os.strerror(number))
    return result

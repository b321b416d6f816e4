"""Writing to standard output, which may be a closed pipe or a file on a full disk."""

import os
import sys

from thinkchain_tui.errors import UserError


class OutputFailed(UserError):
    """Standard output did not take all that was written, though its reader is still there."""

    def __init__(self, error: OSError) -> None:
        super().__init__(f"Cannot write the output: {error.strerror}.")


def write_stdout(data: bytes) -> None:
    """Raises BrokenPipeError or OutputFailed, and only once: later output is dropped."""
    try:
        while data:  # an unbuffered stream may take only part
            data = data[sys.stdout.buffer.write(data) :]
        sys.stdout.flush()
    except OSError as error:
        drop_stdout()
        if isinstance(error, BrokenPipeError):
            raise
        raise OutputFailed(error) from error


def drop_stdout() -> None:
    """Sends the rest nowhere, or Python would try the write again as it exits."""
    with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
        os.dup2(nowhere.fileno(), sys.stdout.fileno())

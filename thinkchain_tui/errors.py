"""The one kind of error that reaches the user as a plain message, and the exit code of an interruption."""

EXIT_INTERRUPTED = 130


class UserError(Exception):
    """Its message names the cause and, where there is one, the remedy. Front ends show it with no traceback."""

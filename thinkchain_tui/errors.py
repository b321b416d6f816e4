"""The one kind of error that reaches the user as a plain message."""


class UserError(Exception):
    """Its message names the cause and, where there is one, the remedy. Front ends show it with no traceback."""

"""Regular expressions from schemas and case files. `re` cannot be stopped, and one bad pattern would freeze the app."""

from thinkchain_tui.errors import UserError

SECONDS = 1.0


def matches(pattern: str, text: str) -> bool:
    """Raises UserError if the pattern cannot be read, or takes too long."""
    import regex

    try:
        return regex.search(pattern, text, timeout=SECONDS, concurrent=True) is not None
    except regex.error as error:
        raise UserError(f"the pattern /{pattern}/ is not valid: {error}") from error
    except TimeoutError:
        raise UserError(f"the pattern /{pattern}/ took over {SECONDS:g} second. Avoid repeats within repeats") from None

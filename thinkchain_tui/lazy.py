"""The libraries that are slow to import. Each loads when it is first used, as in `lazy.tomlkit.parse(text)`."""

from types import ModuleType
from typing import TYPE_CHECKING

__all__ = [
    "email",
    "filelock",
    "genai_prices",
    "json5",
    "jsonschema",
    "markdown_it",
    "pathspec",
    "platformdirs",
    "pydantic",
    "pygments",
    "pypdf",
    "referencing",
    "regex",
    "rich",
    "tomlkit",
    "uv",
    "uvicorn",
]
_PARTS = {"email": ".utils", "pygments": ".lexers", "referencing": ".jsonschema", "rich": ".progress"}
"""What we use of a package that does not import it by itself."""

if TYPE_CHECKING:
    import email.utils

    import filelock
    import genai_prices
    import json5
    import jsonschema
    import markdown_it
    import pathspec
    import platformdirs
    import pydantic
    import pygments.lexers
    import pypdf
    import referencing.jsonschema
    import regex
    import rich.progress
    import tomlkit
    import uv
    import uvicorn
else:

    def __getattr__(name: str) -> ModuleType:
        if name not in __all__:
            raise AttributeError(name)
        return __import__(name + _PARTS.get(name, ""))

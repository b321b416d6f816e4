import json

import pytest

from tests.support import libraries

SCHEMA = {"type": "object", "properties": {"text": {"type": "string", "description": "Any text."}}}


@pytest.fixture(autouse=True)
def no_active_environment(monkeypatch):
    for name in ("VIRTUAL_ENV", "CONDA_PREFIX"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def with_libraries(project):
    """Gives the project a .venv that holds the tool libraries, and a package that the app lacks."""
    (project.dir / ".venv").symlink_to(libraries.environment())


def set_sources(project, *sources, more=""):
    """A pair stands for plain definitions and their dispatcher."""
    pair = '{{definitions = "{}", call = "{}"}}'
    items = [json.dumps(each) if isinstance(each, str) else pair.format(*each) for each in sources]
    project.write("thinkchain.toml", f"builtin_tools = false\nsources = [{', '.join(items)}]\n{more}")


def plain_module(head="", **bodies):
    """The source of plain definitions and a dispatcher. Each tool gives the value of an expression."""
    entries = "".join(
        f'    {{"name": "{name}", "description": "Does it.", "input_schema": SCHEMA}},\n' for name in bodies
    )
    branches = "".join(f"    if name == {name!r}:\n        return {body}\n" for name, body in bodies.items())
    return f"{head}\nSCHEMA = {SCHEMA}\nTOOLS = [\n{entries}]\ndef run(name, arguments):\n{branches}"


def line_of(tool):
    return tool.path.read_text().splitlines()[tool.line - 1].strip()

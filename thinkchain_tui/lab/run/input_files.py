"""The project's files that may decide what the user's own agent does. No import can be followed in every language."""

import re
from collections.abc import Collection
from pathlib import Path

from thinkchain_tui.toolbox.mcp.client.source_files import COMPILED
from thinkchain_tui.toolbox.project_files import own_files
from thinkchain_tui.toolbox.sources.import_graph import read

CODE = (*COMPILED, ".rb", ".php", ".sh")
MANIFESTS = ("package.json", "pyproject.toml")
NAME_IN_QUOTES = re.compile(rb"""(?<=["'`/])[\w.-]+(?=["'`/])""")


def agent_files(project: Path, entries: Collection[Path]) -> list[Path]:
    """All its code, and each file that the code names by itself or by its folder, as it would a prompt's."""
    files = list(own_files(project))
    code = {*entries, *(path for path in files if path.name.endswith(CODE))}
    names = {name.decode() for path in code for name in NAME_IN_QUOTES.findall(read(path) or b"")}
    named = (path for path in files if names.intersection(path.relative_to(project).parts[-2:]))
    return sorted(code.union(named, (path for path in files if path.name in MANIFESTS)))

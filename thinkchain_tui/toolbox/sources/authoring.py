"""New tool files in the project: from a template, or from source that a tool has written."""

import keyword
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from thinkchain_tui.config.consents import Claim, Consents
from thinkchain_tui.config.files import write_file
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.calls.running import RunningCall
from thinkchain_tui.toolbox.registry import Registry
from thinkchain_tui.toolbox.sources.folders import ToolFolders
from thinkchain_tui.toolbox.tool import PROJECT

TEMPLATE = """from tools.base import BaseTool


class {class_name}(BaseTool):
    name = "{name}"
    # The model picks a tool by these words alone: say what it does, and when to use it.
    description = "Counts the words in a text. Use it when an exact count matters."
    input_schema = {{
        "type": "object",
        "properties": {{"text": {{"type": "string", "description": "The text to count."}}}},
        "required": ["text"],
    }}
    read_only = False  # set it to True if the tool changes nothing, so that calls run without asking

    def execute(self, text: str) -> str:
        return f"{{len(text.split())}} words"
"""


def write_template(folder: Path, name: str) -> Path:
    name = name.removesuffix(".py")
    if not re.fullmatch(r"[a-zA-Z][a-zA-Z0-9_-]{0,63}", name) or name == "base":
        raise UserError(f"{name!r} cannot name a tool. Use up to 64 letters, digits, _ or -, starting with a letter.")
    class_name = "".join(word[:1].upper() + word[1:] for word in re.split("[_-]", name))
    class_name += "Tool" if keyword.iskeyword(class_name) or class_name == "BaseTool" else ""
    return create(folder / f"{name.replace('-', '_')}.py", TEMPLATE.format(class_name=class_name, name=name))


def create(path: Path, source: str) -> Path:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(f"Cannot create {path}: {error.strerror}.") from error
    write_file(path, source, overwrite=False)
    return path


@dataclass(frozen=True, slots=True)
class Author:
    """Adds tool files to the project.

    A folder with nothing else in it to trust need not be asked about a tool that the user has just made.
    """

    folder: Path
    folders: ToolFolders
    registry: Registry
    consents: Consents
    untrusted: Callable[[], list[Claim]]

    async def start(self, name: str) -> Path:
        if taken := (await self.registry.current()).by_name.get(name.removesuffix(".py")):
            raise UserError(f"There is already a tool named {name} ({taken.source}). Choose another name, or /edit it.")
        may_vouch = not self.untrusted()
        path = write_template(self.folder, name)
        await self._load(may_vouch=may_vouch)
        return path

    async def install(self, call: RunningCall, source: str) -> Json:
        """Load the source in a worker. Gives its new path and its tools' names, or a fault to fix."""
        if call.services.workspace.is_isolated:
            raise UserError("A run of an evaluation cannot add a tool to the project.")
        if not self.consents.trusted and self.untrusted():
            raise UserError("This folder is not trusted, so a new tool would not load. Use /trust or --trust first.")
        draft = self.folders.folder(PROJECT).candidate(self.folder / "new_tool.py", source.encode(errors="replace"))
        description = await self.folders.describer.describe(draft.snapshot)
        for _, error in description.errors:
            return {"fault": f"{error}\n{error.traceback}".strip()}
        names = [each["entry"]["name"] for each in description.tools] if draft.defines_tools else []
        if not names:
            return {"fault": "The source defines no subclass of BaseTool."}
        taken = self.registry.loaded.by_name.keys() & names
        path = self.folder / f"{names[0].replace('-', '_').lstrip('_')}.py"
        if taken or path.exists() or path.name in ("base.py", ".py"):
            return {"fault": f"The name {min(taken, default=names[0])} is taken. Choose another."}
        await call.keep(self.folder)
        await call.keep(path)
        create(path, source)
        await self._load(may_vouch=True)
        return {"path": str(path), "names": names}

    async def _load(self, *, may_vouch: bool) -> None:
        if may_vouch and not self.consents.trusted:
            self.consents.trust([], save=False)
        await self.folders.scan()

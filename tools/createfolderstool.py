"""Makes folders."""

from typing import Any

from tools._files import make_folders, path_of
from tools.base import BaseTool, Block, ToolError, text


class CreateFolders(BaseTool):
    name = "createfolderstool"
    description = "Create empty folders, with any missing parents. A folder that exists is left as it is."
    input_schema = {
        "type": "object",
        "properties": {
            "folder_paths": {
                "type": "array",
                "items": {"type": "string"},
                "minItems": 1,
                "description": "Folders, absolute or relative to the working folder.",
            },
        },
        "required": ["folder_paths"],
    }
    category = "files"

    def execute(self, folder_paths: list[str]) -> str:
        report, failed = [], False
        for name in folder_paths:
            try:
                made = make_folders(path_of(name), self.context)
                report.append(f"Created {name}" if made else f"{name} already exists")
            except ToolError as error:
                report.append(f"Could not create {name}: {error}")
                failed = True
        if failed:
            raise ToolError("\n".join(report))
        return "\n".join(report)

    def preview(self, arguments: dict[str, Any]) -> list[Block]:
        return [text("\n".join(f"Create folder {name}" for name in arguments["folder_paths"]))]

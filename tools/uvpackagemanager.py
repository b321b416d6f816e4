"""Manages a Python project's packages with uv."""

from typing import Any

from tools._files import make_folders
from tools._programs import command_line, run
from tools._uv import Request
from tools._words import clipped
from tools.base import BaseTool, Block, ToolError, code, text

MAX_OUTPUT = 30_000
STRINGS = {"type": "array", "items": {"type": "string"}}


class UvPackageManager(BaseTool):
    name = "uvpackagemanager"
    description = (
        "Manage a Python project's packages and run its code, with uv, in the project's own .venv. "
        "In a project with a pyproject.toml, installs and removals are recorded there."
    )
    input_schema = {
        "type": "object",
        "properties": {
            "command": {
                "type": "string",
                "enum": ["install", "remove", "update", "list", "init", "venv", "python", "compile", "run"],
                "description": "install, remove, update or list packages; init a project; venv makes .venv; python "
                "lists interpreters or installs python_version; compile prints pinned requirements; run runs script.",
            },
            "packages": {**STRINGS, "description": "Requirements, such as 'httpx>=0.27'. With run, for that run only."},
            "python_version": {"type": "string", "description": "For a new environment, or to install: 3.12."},
            "project_path": {"type": "string", "description": "The project's folder. Default: the working folder."},
            "requirements_file": {"type": "string", "description": "A requirements file, relative to the project."},
            "global_install": {
                "type": "boolean",
                "description": "Act on the user's command-line tools (uv tool) instead of the project.",
            },
            "script": {"type": "string", "description": "For run: one Python file, or one command such as pytest."},
            "args": {**STRINGS, "description": "For run: the script's arguments."},
        },
        "required": ["command"],
    }
    category = "python"
    timeout = 600

    def execute(self, **arguments: Any) -> str:
        from uv import find_uv_bin

        request = Request(**arguments)
        steps = request.steps()
        self._prepare(request)
        log = []
        for step in steps:
            command = [find_uv_bin(), *step]
            self.context.progress(command_line(command))
            done = run(command, request.project, request.environment())
            outputs = [clipped(output.rstrip(), MAX_OUTPUT) for output in (done.stdout, done.stderr) if output.strip()]
            log += [f"$ {command_line(command)}", *outputs, f"Exit code {done.returncode}."]
            if done.returncode:
                raise ToolError("\n".join(log))
        return "\n".join(log)

    def _prepare(self, request: Request) -> None:
        if request.requirements:
            self.context.before_read(request.requirements)
        if request.command == "init" and make_folders(request.project, self.context):
            return
        if not request.project.is_dir():
            raise ToolError(f"{request.project} is not a folder. Use init to start a project there.")
        announce = self.context.before_read if request.command == "list" else self.context.before_write
        announce(request.project)

    def preview(self, arguments: dict[str, Any]) -> list[Block]:
        request = Request(**arguments)
        commands = "\n".join(command_line(["uv", *step]) for step in request.steps())
        return [text(f"In {request.project}"), code(commands, "bash")]

    def render(self, arguments: dict[str, Any], result: str | None) -> list[Block]:
        return [code(result, "console")] if result else []

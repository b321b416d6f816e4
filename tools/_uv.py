"""The uv commands that carry out a request, kept away from the environment that the app runs in."""

import os
import re
import sys
from dataclasses import dataclass, field
from pathlib import Path

from tools._files import path_of
from tools._programs import operands
from tools.base import ToolError

REDIRECTING_VARIABLES = (
    "CONDA_PREFIX",
    "PYTHONHOME",
    "PYTHONPATH",
    "UV_PROJECT",
    "UV_PYTHON",
    "UV_SYSTEM_PYTHON",
    "UV_VENV_CLEAR",
    "UV_WORKING_DIR",
    "UV_WORKING_DIRECTORY",
    "VIRTUAL_ENV",
)


@dataclass(frozen=True)
class Request:
    """The tool's arguments, and the uv commands that they come to."""

    command: str
    packages: list[str] = field(default_factory=list)
    python_version: str = ""
    project_path: str = "."
    requirements_file: str = ""
    global_install: bool = False
    script: str = ""
    args: list[str] = field(default_factory=list)

    @property
    def project(self) -> Path:
        return Path(os.path.realpath(path_of(self.project_path or ".")))

    @property
    def requirements(self) -> Path | None:
        return self.project / path_of(self.requirements_file) if self.requirements_file else None

    def steps(self) -> list[list[str]]:
        """The arguments of each uv command, in order."""
        operands(self.packages)
        if not re.fullmatch(r"(\w[\w.@+-]*)?", self.python_version):
            raise ToolError(f"python_version must be a version such as 3.12, not {self.python_version!r}.")
        if self.global_install:
            return self._tool_steps()
        match self.command:
            case "python" if self.python_version:
                return [["python", "install", "--", self.python_version]]
            case "python":
                return [["python", "list", "--only-installed"]]
            case "compile":
                version = [f"--python-version={self.python_version}"] if self.python_version else []
                return [["pip", "compile", *version, "--", str(self.requirements or "pyproject.toml")]]
            case "list":
                return [["pip", "list", "--python=.venv"]]
        _keep_out_of(self.project)
        if self.command == "init":
            return [["init", "--no-workspace", *self._python]]
        _keep_out_of(self.project / ".venv")
        create = ["venv", "--no-project", *self._python, ".venv"]
        if self.command == "venv":
            if (self.project / ".venv").exists():
                raise ToolError(f"{self.project / '.venv'} already exists, and is left as it is.")
            return [["venv", *self._python, ".venv"]]
        if self._is_project:
            return [self._project_step()]
        return [*([] if (self.project / ".venv").exists() else [create]), self._environment_step()]

    def environment(self) -> dict[str, str]:
        variables = {name: value for name, value in os.environ.items() if name not in REDIRECTING_VARIABLES}
        path = os.get_exec_path()
        if sys.prefix != sys.base_prefix:
            path = [folder for folder in path if not _is_ours(Path(folder))]
        path.append(str(Path(sys.executable).resolve().parent))  # so that uv has a Python without a download
        venv = str(self.project / ".venv")
        return variables | {"PATH": os.pathsep.join(path), "UV_PROJECT_ENVIRONMENT": venv, "NO_COLOR": "1"}

    @property
    def _is_project(self) -> bool:
        """Many a pyproject.toml holds only the settings of other tools."""
        try:
            return bool(re.search(rb"(?m)^\s*\[project[].]", (self.project / "pyproject.toml").read_bytes()))
        except OSError:
            return False

    @property
    def _python(self) -> list[str]:
        return [f"--python={self.python_version}"] if self.python_version else []

    def _project_step(self) -> list[str]:
        match self.command:
            case "install" if self.packages or self.requirements:
                return ["add", *self._python, *self._wanted()]
            case "install":
                return ["sync", "--inexact", *self._python]
            case "remove":
                return ["remove", "--", *self._named()]
            case "update" if self.requirements:
                return ["add", "--upgrade", *self._python, *self._wanted()]
            case "update":
                upgrades = [f"--upgrade-package={name}" for name in self.packages] or ["--upgrade"]
                return ["sync", "--inexact", *self._python, *upgrades]
        return ["run", *self._python, *self._script()]

    def _environment_step(self) -> list[str]:
        if self.command == "run":
            return ["run", "--no-project", "--python=.venv", *self._script()]
        verb = {"install": ["install"], "update": ["install", "--upgrade"], "remove": ["uninstall"]}[self.command]
        return ["pip", *verb, "--python=.venv", *self._wanted()]

    def _tool_steps(self) -> list[list[str]]:
        if self.command == "list":
            return [["tool", "list"]]
        verb = {"install": "install", "update": "upgrade", "remove": "uninstall"}.get(self.command)
        if verb is None:
            raise ToolError("global_install goes with install, remove, update or list.")
        for package in self._named():
            # A path or a URL could hold any package, this app included, unless it is given as "name @ URL".
            name = re.match(r"([A-Za-z0-9][\w.-]*)\s*($|[\[<>=!~@;])", package.strip())
            if not name or name[1].endswith((".whl", ".gz", ".zip")):
                raise ToolError(f"With global_install, give a package's name or 'name @ URL', not {package!r}.")
            if re.sub(r"[-_.]+", "-", name[1]).lower() == "thinkchain-tui":
                raise ToolError("thinkchain-tui cannot change its own installation while it runs.")
        python = self._python if verb != "uninstall" else []
        return [["tool", verb, *python, "--", package] for package in self.packages]

    def _named(self) -> list[str]:
        if not self.packages:
            raise ToolError(f"{self.command} needs packages.")
        return self.packages

    def _wanted(self) -> list[str]:
        if self.requirements:
            return [f"--requirements={self.requirements}", "--", *self.packages]
        return ["--", *self._named()]

    def _script(self) -> list[str]:
        if not self.script:
            raise ToolError("run needs script: a Python file, or a command such as pytest.")
        extras = [f"--with={package}" for package in self.packages]
        extras += [f"--with-requirements={self.requirements}"] if self.requirements else []
        return [*extras, "--", *operands([self.script]), *self.args]


def _is_ours(path: Path) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(Path(sys.prefix).resolve())


def _keep_out_of(path: Path) -> None:
    if sys.prefix != sys.base_prefix and _is_ours(path):
        raise ToolError(
            f"{path} is the environment that thinkchain-tui itself runs in, so it is left alone. "
            "Use another project_path, or ask the user to run uv themselves."
        )

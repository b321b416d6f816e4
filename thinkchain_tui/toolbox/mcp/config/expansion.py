"""From an entry as written to what is really run: variables, `~`, relative paths and the program."""

import os
import re
import shlex
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from thinkchain_tui import lazy
from thinkchain_tui.config.env_files import read_env_file
from thinkchain_tui.config.environment import CREDENTIALS
from thinkchain_tui.config.files import ConfigError
from thinkchain_tui.config.paths import Paths
from thinkchain_tui.config.secrets import SECRET_NAME, SHORTEST_IN_LOG, secrets_in
from thinkchain_tui.config.settings import is_http_url
from thinkchain_tui.toolbox.mcp.config.entries import Address, ServerEntry
from thinkchain_tui.toolbox.tool import PROJECT

VARIABLE = re.compile(
    r"""\$\{
    (?: (?P<kind>[A-Za-z_]\w*) : (?![-=+?\d\s]) (?P<key>(?:(?!:-)[^{}])+)  # not a shell's ${NAME:=text} or ${NAME:1}
      | (?P<group>env|inputs|secrets|user_config) \. (?P<member>[\w.-]+)
      | (?P<name>[\w/-]+) )
    (?: :- (?P<default>(?:\$\{[^{}]*\}|[^}])*) )?
    \}""",
    re.VERBOSE,
)


@dataclass(frozen=True, slots=True)
class Expansion:
    """Turns entries into addresses, with one folder's variables."""

    paths: Paths
    variables: Mapping[str, str]
    folder_is_trusted: bool
    skipped: list[str] = field(default_factory=list)
    """A message for each line of an `envFile` that could not be read."""

    def address(self, entry: ServerEntry) -> Address:
        at = entry.address
        if at.url:
            headers = {name: self._text(value).strip() for name, value in at.headers.items()}
            if odd := [name for name, value in headers.items() if not re.fullmatch(r"[ -~]*", name + value)]:
                raise ConfigError(f"the header {odd[0]} holds a character that no header may. Paste it again")
            if not is_http_url(url := self._text(at.url)):
                raise ConfigError("its url must be like http://127.0.0.1:8000/mcp")
            return replace(at, url=url, headers=headers)
        # npx and `python -m` run code from the folder they start in, so only a project's own servers start in it.
        home = self.paths.project if entry.source == PROJECT else neutral_folder(self.paths)
        cwd = self.paths.project / self._path(at.cwd) if at.cwd else home
        env = self._env_file(at.env_file) | {name: self._path(value) for name, value in at.env.items()}
        command = tuple(map(self._path, self._words(at.command, cwd)))
        return replace(at, command=command, env=env, cwd=str(cwd), build=self._shell_command(entry.build))

    def watched(self, entry: ServerEntry) -> ServerEntry:
        """Gives the entry with the variables in its `watch` patterns expanded."""
        return replace(entry, watch=tuple(map(self._path, entry.watch))) if isinstance(entry.watch, tuple) else entry

    def secrets(self, address: Address) -> list[str]:
        """Finds what to keep out of the server's log and status, longest first."""
        named = {**self.variables, **address.env, **address.headers}
        found = [word for name, value in named.items() if SECRET_NAME.search(name) for word in value.split()[-1:]]
        found += secrets_in([*address.command, address.url, *address.env.values()])
        return sorted({each for each in found if len(each) >= SHORTEST_IN_LOG and each[0] != "/"}, key=len)[::-1]

    def _words(self, command: tuple[str, ...], cwd: Path) -> list[str]:
        """Some clients take a whole command line as `command`."""
        program = self._path(command[0])
        if " " not in command[0] or os.path.exists(cwd / program):  # noqa: PTH110 (Path's own raises on a long name)
            return list(command)
        try:
            return [*shlex.split(command[0]), *command[1:]]
        except ValueError:
            raise ConfigError("its command has a quote that is never closed") from None

    def _shell_command(self, line: str) -> tuple[str, ...]:
        """Each value goes in as an argument, so that the shell never reads one as code."""
        values: list[str] = []

        def argument(found: re.Match[str]) -> str:
            values.append(self._value(found))
            return f"${{{len(values)}}}"

        script = VARIABLE.sub(argument, line)
        if values:  # nor splits a path at its spaces
            script = f"IFS=; {script}"
        return ("/bin/sh", "-c", script, "build", *values) if line else ()

    def _env_file(self, name: str) -> dict[str, str]:
        path = self.paths.project / self._path(name)
        if not name or (path.is_relative_to(self.paths.project) and not self.folder_is_trusted):
            return {}
        if not os.path.isfile(path):  # noqa: PTH113
            raise ConfigError(f"its envFile {path} does not exist")
        values, faults = read_env_file(path)
        self.skipped.extend(faults)
        return {name: value for name, value in values.items() if name.upper() not in CREDENTIALS}

    def _path(self, text: str) -> str:
        return self._text(re.sub(r"^(--?[\w-]+=)?~(?=/|$)", r"\1${userHome}", text))

    def _text(self, text: str) -> str:
        return VARIABLE.sub(self._value, text)

    def _value(self, found: re.Match[str]) -> str:
        kind, name = found["kind"] or found["group"], found["key"] or found["member"] or found["name"]
        project, default = self.paths.project, found["default"]
        places = {"workspaceFolder": project, "workspaceFolderBasename": project.name, "userHome": Path.home()}
        places |= {"workspaceRoot": project, "CLAUDE_PROJECT_DIR": project, "pathSeparator": os.sep, "/": os.sep}
        if not kind and name in places:
            return str(places[name])
        if kind in ("workspaceFolder", "workspaceFolderBasename"):
            if name.casefold() != project.name.casefold():
                raise ConfigError(f"it uses {found[0]}, but the working folder is named {project.name}. Give a path")
            return str(places[kind])
        if kind not in (None, "env", "input"):
            raise ConfigError(
                f"it uses {found[0]}, which only another client can fill in. Write the value or ${{NAME}}"
            )
        name = re.sub(r"\W+", "_", name).upper() if kind == "input" else name
        if default is not None:
            return self.variables.get(name) or self._text(default)
        if name in CREDENTIALS:
            raise ConfigError(f"it asks for {name}, which is never given to a server")
        if name not in self.variables:
            raise ConfigError(f"it needs the variable {name}. Set it in the environment or in .env")
        return self.variables[name]


def neutral_folder(paths: Paths) -> Path:
    return paths.state / "servers"


def program(address: Address, variables: Mapping[str, str]) -> list[str]:
    """Gives the command to run. Our own uv stands in for one that is not on PATH."""
    name, *arguments = address.command
    if name in ("uv", "uvx") and not shutil.which(name, path=variables.get("PATH")):
        return [lazy.uv.find_uv_bin(), *(["tool", "run"] if name == "uvx" else []), *arguments]
    return [name, *arguments]

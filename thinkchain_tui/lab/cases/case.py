"""A pinned case: a prompt, the calls that answered it, and what each must return."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from thinkchain_tui.config.files import ConfigError, faults_at, toml_files
from thinkchain_tui.config.paths import Paths
from thinkchain_tui.core.journal.records import ToolSpec
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.graders.pinned import PASS_RATE, PinnedCall
from thinkchain_tui.toolbox.access import Access
from thinkchain_tui.toolbox.api_fields import FIELDS
from thinkchain_tui.toolbox.toolset import Toolset

FOLDER = "tool_cases"


@dataclass(frozen=True, slots=True)
class Case:
    path: Path
    prompt: str = ""
    calls: tuple[PinnedCall, ...] = ()
    earlier: tuple[tuple[str, str], ...] = ()
    """What the user and the model had said before the prompt."""
    pass_rate: float = PASS_RATE
    fault: str = ""
    """Why the file could not be read."""
    access: Access = field(default_factory=Access)

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def tools(self) -> list[str]:
        return list(dict.fromkeys(call.tool for call in self.calls))

    def named_as_in(self, tools: Toolset) -> "Case":
        """The same case, with each tool under the name that it has among these."""
        return replace(self, calls=tuple(replace(call, tool=_present_name(tools, call.tool)) for call in self.calls))

    def redefined(self, tools: Toolset) -> list[str]:
        """The tools that the model would now read differently."""
        today = fingerprints(tools, self.tools)
        known = (call for call in self.calls if call.definition and call.tool in today)
        return list(dict.fromkeys(call.tool for call in known if call.definition != today[call.tool]))


def _present_name(tools: Toolset, name: str) -> str:
    """A server's tool may have been pinned with its server's prefix or without. A name that fits two is neither's."""
    found = [] if name in tools.by_name else [tool.name for tool in tools.by_name.values() if name in tool.aliases]
    return found[0] if len(found) == 1 else name


def fingerprints(tools: Toolset, names: Iterable[str]) -> dict[str, str]:
    """Of those of these tools that exist, as a request would define them now."""
    found = {name: tools.by_name.get(_present_name(tools, name)) for name in names}
    return {name: fingerprint(tools.definition(tool)) for name, tool in found.items() if tool}


def fingerprint(spec: ToolSpec) -> str:
    fields = {key: spec.extras[key] for key in FIELDS if spec.extras.get(key)}
    seen = [spec.description, spec.input_schema, *([fields] if fields else [])]
    return hashlib.sha256(json.dumps(seen, sort_keys=True).encode()).hexdigest()[:12]


def case_files(paths: Paths) -> list[Path]:
    return toml_files(paths.project / FOLDER)


def find_cases(paths: Paths, names: Sequence[str] = ()) -> list[Case]:
    """All of the project's cases, or those with the given names or paths."""
    known = {path.stem: path for path in case_files(paths)}
    if not known and not names:
        raise UserError(f"There are no cases in {FOLDER}/. /pin NAME saves the last turn as one.")
    files = [known.get(name.removesuffix(".toml"), paths.project / name) for name in names]
    for name, path in zip(names, files, strict=True):
        if not path.is_file():
            advice = f"The cases are {', '.join(known)}." if known else "/pin NAME makes one."
            raise UserError(f"There is no case called {name}. {advice}")
    return [read_case(path, paths) for path in dict.fromkeys(files or known.values())]


def read_case(path: Path, paths: Paths) -> Case:
    """A file that cannot be read gives a case with a fault, so that it fails alone."""
    from thinkchain_tui.lab.formats.case_files import CaseFile  # a launch with no cases needs no pydantic
    from thinkchain_tui.lab.formats.documents import read_document

    try:
        file = read_document(path, paths.short(path), CaseFile)
        with faults_at(paths.short(path)):
            access = file.access(path.parent)
    except ConfigError as error:
        return Case(path, fault=str(error))
    earlier = tuple((each.user, each.assistant) for each in file.earlier)
    return Case(path, file.prompt, tuple(file.pinned_calls()), earlier, file.pass_rate, access=access)

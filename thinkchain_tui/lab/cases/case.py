"""A pinned case: a prompt, the calls that answered it, and what each must return."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from thinkchain_tui.config.files import ConfigError, faults_at, toml_files
from thinkchain_tui.config.paths import Paths
from thinkchain_tui.core.journal.records import ToolSpec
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

    def redefined(self, tools: Toolset) -> list[str]:
        """The tools that the model would now read differently."""
        today = fingerprints(tools, self.tools)
        known = (call for call in self.calls if call.definition and call.tool in today)
        return list(dict.fromkeys(call.tool for call in known if call.definition != today[call.tool]))


def fingerprints(tools: Toolset, names: Iterable[str]) -> dict[str, str]:
    """Of those of these tools that exist, as a request would define them now."""
    return {name: fingerprint(tools.definition(tools.by_name[name])) for name in names if name in tools.by_name}


def fingerprint(spec: ToolSpec) -> str:
    fields = {key: spec.extras[key] for key in FIELDS if spec.extras.get(key)}
    seen = [spec.description, spec.input_schema, *([fields] if fields else [])]
    return hashlib.sha256(json.dumps(seen, sort_keys=True).encode()).hexdigest()[:12]


def case_files(paths: Paths) -> list[Path]:
    return toml_files(paths.project / FOLDER)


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

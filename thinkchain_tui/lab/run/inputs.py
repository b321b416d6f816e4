"""Digests of all that decides what an evaluation's runs do, each under a name that a user would know it by."""

import contextlib
import dataclasses
import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path

from thinkchain_tui import __version__
from thinkchain_tui.config.paths import Paths
from thinkchain_tui.core.digests import digest
from thinkchain_tui.core.text.figures import first_few
from thinkchain_tui.lab.run.engine import Evaluation
from thinkchain_tui.lab.run.input_files import input_files, server_addresses
from thinkchain_tui.lab.run.variants import SHARED

NAMES_SHOWN = 5
MOST_FILES_READ = 2000


def inputs_of(evaluation: Evaluation) -> dict[str, str]:
    base, paths = evaluation.base, evaluation.base.shared.paths
    settings = dataclasses.asdict(base.settings)
    inputs: dict[str, object] = {"the version of thinkchain-tui": __version__}
    inputs |= {f"the setting {key}": settings[key] for key in settings if key not in (*SHARED, "system_prompt_file")}
    inputs |= {f"the tool {name}": [tool.version, tool.spec] for name, tool in base.tools.loaded.by_name.items()}
    variables = base.shared.redacted(base.shared.environment.from_project)  # a digest would give a weak password away
    inputs |= {f"{name} in .env": value for name, value in variables.items()}
    servers = base.shared.redacted(server_addresses(base.shared))
    inputs |= {f"the entry of the server {name}": address for name, address in servers.items()}
    inputs |= _file_inputs(input_files(evaluation), paths)
    for snapshot in evaluation.functions.snapshots.values() if evaluation.functions else ():
        inputs |= {paths.short(path): source for path, source in snapshot.sources.items()}
    inputs |= {f"the variant {variant.name}": variant for variant in evaluation.variants}
    inputs["the suite's repeats or opt-outs"] = [evaluation.repeats, evaluation.access]
    inputs["the flag --no-sandbox"] = base.shared.launch.sandbox
    inputs["a task or its workspace"] = [digest(task=task) for task in evaluation.tasks]
    return {name: digest(value=value) for name, value in inputs.items()}


def _file_inputs(files: Sequence[Path], paths: Paths) -> dict[str, object]:
    """Very many are known by their sizes and times, since to read them all would delay every evaluation."""
    if len(files) <= MOST_FILES_READ:
        return {paths.short(path): _content_digest(path) for path in files}
    stats = ((path, path.stat()) for path in files if path.exists())
    marks = "\n".join(f"{path} {stat.st_size} {stat.st_mtime_ns}" for path, stat in stats)
    return {"a file of the project's code or data": marks}


def _content_digest(path: Path) -> str:
    """Empty for a file that cannot be read, since no run can read it either."""
    with contextlib.suppress(OSError), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
    return ""


def fingerprint(evaluation: Evaluation) -> str:
    """One digest of them all."""
    return digest(inputs=inputs_of(evaluation))


def changes_between(before: Mapping[str, str], now: Mapping[str, str]) -> str:
    """The names of the inputs that differ, in a phrase."""
    names = [name for name in {**now, **before} if before.get(name) != now.get(name)]
    return first_few(names, NAMES_SHOWN)

"""A prompt file: prompts, each with the tool that it should draw."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from thinkchain_tui.config.files import ConfigError, faults_at
from thinkchain_tui.config.validation import Filled, HandWritten, OneOrMore, within
from thinkchain_tui.lab.agents.first_choice import choice_task
from thinkchain_tui.lab.formats.documents import Share, read_document
from thinkchain_tui.lab.graders.choice import NO_TOOL
from thinkchain_tui.lab.run.dialogue import Dialogue
from thinkchain_tui.lab.run.tasks import DEFAULT_SAMPLES, MOST_SAMPLES, Task
from thinkchain_tui.toolbox.toolset import Toolset
from thinkchain_tui.workbench.prompts import written_prompt
from thinkchain_tui.workbench.shared import Shared


class PromptTable(HandWritten):
    text: Filled
    expect: OneOrMore[Filled]


class PromptFile(HandWritten):
    samples: Annotated[int, within(1, MOST_SAMPLES)] = DEFAULT_SAMPLES
    pass_rate: Share = 0
    prompt: OneOrMore[PromptTable] = ()


@dataclass(frozen=True, slots=True)
class Prompts:
    tasks: list[Task]
    samples: int


def read_prompts(shared: Shared, path: Path) -> Prompts:
    file, tools, tasks = read_document(path, str(path), PromptFile), shared.tools.loaded, []
    if not file.prompt:
        raise ConfigError(f"{path}: there is no prompt. Add a line [[prompt]], and under it text and expect.")
    for number, table in enumerate(file.prompt, 1):
        with faults_at(f"{path}, prompt {number}"):
            dialogue = Dialogue([written_prompt(shared, table.text)])
            tasks.append(choice_task(f"prompt-{number}", _expected(table, tools), dialogue, pass_rate=file.pass_rate))
    return Prompts(tasks, file.samples)


def _expected(table: PromptTable, tools: Toolset) -> tuple[str, ...]:
    names = table.expect
    if len(names) == 1 and names[0].lower() in ("none", NO_TOOL) and names[0] not in tools.by_name:
        return ()
    return tuple(tools.require(name).name for name in names)

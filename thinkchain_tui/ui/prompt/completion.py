"""What the prompt offers for a half-typed command, argument or @path."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from thinkchain_tui.claude.models import MODELS
from thinkchain_tui.commands.actions import ACTIONS, BY_WORD
from thinkchain_tui.config.platforms import PLATFORMS
from thinkchain_tui.config.settings import ALIASES, EFFORTS, SCHEMA
from thinkchain_tui.lab.evals.folder import suite_files
from thinkchain_tui.ui.panes.arrangement import PANES
from thinkchain_tui.workbench.attachments import complete_path
from thinkchain_tui.workbench.workbench import Workbench


@dataclass(frozen=True, slots=True)
class Completion:
    start: int
    """The column from which `text` replaces what was typed."""
    text: str
    label: str
    detail: str = ""
    sends: bool = False
    """Enter both accepts and sends it."""

    def finishes(self, line: str) -> bool:
        """Whether Enter should take it. Enter leaves alone a word that is whole, or an argument not yet begun."""
        return line[self.start :] not in (self.text.rstrip(), "")


def completions(bench: Workbench, themes: Iterable[str], line: str) -> list[Completion]:
    if re.fullmatch(r"/[\w:.-]*", line):
        return _commands(bench, line[1:].lower())
    if mention := re.search(r'(?<![^\s(])@(?:"([^"]*)|(\S*))$', line):
        paths = complete_path(mention[1] or mention[2] or "", bench.paths.project)
        return [Completion(mention.start(), _mention(path), path) for path in paths]
    if line.startswith(command := "/import "):
        paths = complete_path(line.removeprefix(command), bench.paths.project)
        return [Completion(len(command), path, path, sends=not path.endswith("/")) for path in paths]
    if line.startswith("/") and " " in line:
        *words, typed = line[1:].split(" ")
        offered = _arguments(bench, themes, words)
        names = sorted((name for name in offered if name.startswith(typed)), key=lambda name: name != typed)
        goes_on = words == ["config"]
        start = len(line) - len(typed)
        return [
            Completion(start, f"{name} " if goes_on else name, name, offered[name], sends=not goes_on) for name in names
        ]
    return []


def _mention(path: str) -> str:
    """A folder is left open, to go on into."""
    quote = '"' if any(map(str.isspace, path)) else ""
    return f"@{quote}{path}" + ("" if path.endswith("/") else f"{quote} ")


def _commands(bench: Workbench, typed: str) -> list[Completion]:
    from thinkchain_tui.commands.mcp_prompts import prompt_commands

    words = BY_WORD if typed else ACTIONS
    found = [
        Completion(0, f"/{word} ", f"/{word} {action.usage}".rstrip(), action.summary, sends=not action.needs_argument)
        for word, action in words.items()
    ]
    found += [Completion(0, f"/{word} ", f"/{word}", summary) for word, summary in prompt_commands(bench).items()]
    matching = [each for each in found if each.text[1:].lower().startswith(typed)]
    if len(matching) > 1:  # flags would leave no room for what each does
        matching = [replace(each, label=re.sub(r" \[--.*?\]", "", each.label)) for each in matching]
    return sorted(matching, key=lambda each: each.text != f"/{typed} ")


def _arguments(bench: Workbench, themes: Iterable[str], words: list[str]) -> dict[str, str]:
    """The values that can come next, each with a word about it."""
    match words:
        case ["config", "--project" | "--user", *rest]:
            return _arguments(bench, themes, ["config", *rest])
        case ["config"]:
            return {name: about["help"] for name, about in SCHEMA.items() if not about.get("table")}
        case ["config", "model" | "agent_model"]:
            return ALIASES | dict.fromkeys(MODELS, "")
        case ["config", "provider"] | ["login"]:
            return {name: platform.title for name, platform in PLATFORMS.items()}
        case ["config", "thinking"]:
            return dict.fromkeys((*EFFORTS, "off"), "")
        case ["config", "theme"]:
            return dict.fromkeys(themes, "")
        case ["tools" | "edit" | "run" | "switch" | "break" | "improve"]:
            return {name: tool.spec.description for name, tool in bench.toolset.by_name.items()}
        case ["servers" | "wire" | "reconnect"]:
            return {server.name: server.status for server in bench.shared.servers.states}
        case ["eval" | "task"]:
            return dict.fromkeys((path.stem for path in suite_files(bench.paths)), "")
        case ["zoom"]:
            return dict.fromkeys(PANES, "")
        case ["export"]:
            return dict.fromkeys(("md", "html", "json"), "")
    return {}

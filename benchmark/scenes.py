"""The measurements. Each scene starts the program afresh, and gives figures by name."""

import contextlib
import json
import os
import random
import shutil
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmark.replies import END, markdown
from benchmark.terminal import Terminal, now
from thinkchain_tui.config.paths import Paths
from thinkchain_tui.core.journal.codec import encode
from thinkchain_tui.core.journal.records import Options, Prompt, Reply, Usage
from thinkchain_tui.core.journal.tree import Tree
from thinkchain_tui.core.request.blocks import text_block
from thinkchain_tui.store.journal import JournalFile, json_line

MODEL, LAST_SAVED = "claude-sonnet-5-5", "Ѭ"
KEYS = [chr(code) for code in [*range(0x410, 0x450), *range(0x3B1, 0x3CA)]]
TOOL = """from tools.base import BaseTool


class Tool(BaseTool):
    name = "{name}"
    description = "Measures a text for {name}."
    input_schema = {{"type": "object", "properties": {{"text": {{"type": "string", "description": "Any text."}}}}}}
    read_only = True

    def execute(self, text=""):
        return str(len(text))
"""
Figures = dict[str, float]


@dataclass(frozen=True, slots=True)
class Stage:
    root: Path
    url: str
    command: Sequence[str]
    peers_python: str | None = None
    """A Python that has Inspect AI and pydantic-evals."""

    @property
    def paths(self) -> Paths:
        return Paths.under(self.root / "home", self.root / "project")

    @property
    def variables(self) -> dict[str, str]:
        return {
            "PATH": os.environ["PATH"],
            "HOME": str(self.root),
            "THINKCHAIN_HOME": str(self.paths.config),
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            "COLORTERM": "truecolor",
            "ANTHROPIC_API_KEY": "dummy-key",
            "ANTHROPIC_BASE_URL": self.url,
            "PI_OFFLINE": "1",
        }

    def prepare(self) -> None:
        """An empty project, and one launch so that caches are as a returning user has them."""
        (self.root / ".pi/agent").mkdir(parents=True)
        (self.root / ".pi/agent/models.json").write_text(
            json.dumps({"providers": {"anthropic": {"baseUrl": self.url}}})
        )
        self.paths.project.mkdir()
        self.paths.config.mkdir()
        self.paths.settings.write_text("max_steps = 1000\n")
        with self.open() as terminal:
            terminal.launch()
            terminal.settle()

    @contextlib.contextmanager
    def open(self, *flags: str, tools: Sequence[str] = ()) -> Iterator[Terminal]:
        for name in tools:
            self.write_tool(name, name)
        terminal = Terminal([*self.command, *flags], self.paths.project, self.variables, [END, LAST_SAVED, *KEYS])
        try:
            yield terminal
        finally:
            terminal.close()
            shutil.rmtree(self.paths.project / "tools", ignore_errors=True)
            shutil.rmtree(self.paths.conversations, ignore_errors=True)

    def write_tool(self, file: str, name: str) -> None:
        (self.paths.project / "tools").mkdir(exist_ok=True)
        (self.paths.project / "tools" / f"{file}.py").write_text(TOOL.format(name=name))

    def write_journal(self, messages: int) -> None:
        """Turns of a short prompt, and a thought and an answer of about 1 KB."""
        tree, text, moment = Tree(), markdown(900), time.time()
        thought = {"type": "thinking", "thinking": text[:300], "signature": "s" * 400}
        for left in reversed(range(messages // 2)):
            tree.add(Prompt(f"Question {left}"))
            content = (thought, text_block(text if left else text + LAST_SAVED))
            tree.add(Reply(Options(MODEL, 32000), content, "end_turn", moment, moment + 2, Usage(1000, 300)))
        first, *others = tree.branch
        with contextlib.closing(JournalFile.new(self.paths.conversations, self.paths.project)) as journal:
            journal.append(first)
            with journal.path.open("a", encoding="utf-8") as file:
                file.writelines(json_line(encode(entry)) for entry in others)


def _send(terminal: Terminal, prompt: str) -> tuple[float, float]:
    terminal.type(f" scene {prompt} ")
    terminal.settle()
    before = terminal.cpu(), now()
    terminal.type("\r")
    return before


def type_keys(terminal: Terminal) -> dict[str, float]:
    """Type each of KEYS at a quick typist's pace, and give the moment of each."""
    sent, jitter = {}, random.Random(1)
    for key in KEYS:
        terminal.read(jitter.uniform(0.08, 0.13))
        sent[key] = now()
        terminal.type(key)
    return sent


def echo_p95(terminal: Terminal, sent: dict[str, float]) -> float:
    """The milliseconds within which 95% of the keys showed."""
    echoes = sorted((terminal.shown.get(key, now()) - moment) * 1000 for key, moment in sent.items())
    return echoes[int(len(echoes) * 0.95)]


def burst(stage: Stage) -> Figures:
    with stage.open() as terminal:
        launch = terminal.launch()
        cpu, _ = _send(terminal, "burst 1")
        terminal.see(END)
        terminal.settle()
        return {"launch s": launch, "60 KB cpu s": terminal.cpu() - cpu, "memory MB": terminal.megabytes()}


def paced(stage: Stage, messages: int = 0) -> Figures:
    if messages:
        stage.write_journal(messages)
    with stage.open(*(["--continue"] if messages else [])) as terminal:
        terminal.launch()
        cpu, start = _send(terminal, "paced 1")
        sent = type_keys(terminal)
        terminal.see(END)
        terminal.read(0.2)
        after = f" after {messages}" if messages else ""
        return {
            f"streaming cpu share{after}": (terminal.cpu() - cpu) / (now() - start),
            f"echo p95 ms{after}": echo_p95(terminal, sent),
        }


def reopen(stage: Stage, messages: int) -> Figures:
    stage.write_journal(messages)
    with stage.open("--continue") as terminal:
        return {f"open {messages} s": max(terminal.launch(), terminal.see(LAST_SAVED) - terminal.started)}


def save(stage: Stage) -> Figures:
    """From the write until the browser lists the tool under its new name."""
    with stage.open(tools=["edited"]) as terminal:
        terminal.launch()
        times = []
        for number in range(5):
            terminal.settle()
            name, start = f"{os.urandom(4).hex()}_{number}", now()
            stage.write_tool("edited", name)
            times.append(terminal.see(name) - start)
        return {"save s": sorted(times)[2]}


def large(stage: Stage, kind: str, scale: int) -> Figures:
    with stage.open(tools=["measure"]) as terminal:
        terminal.launch()
        cpu, start = _send(terminal, f"{kind} {scale}")
        seconds = terminal.see(END) - start
        terminal.settle()
        name = f"{kind} {scale}x"
        return {f"{name} s": seconds, f"{name} cpu s": terminal.cpu() - cpu, f"{name} MB": terminal.megabytes()}


def many_tools(stage: Stage, scale: int) -> Figures:
    """From the launch until a first answer, which waits for every tool. None of the files has been seen before."""
    with stage.open(tools=[f"tool_{os.urandom(5).hex()}" for _ in range(scale * 50)]) as terminal:
        terminal.launch()
        terminal.type(" scene short 1 \r")
        seconds = terminal.see(END) - terminal.started
        terminal.settle()
        name = f"tools {scale}x"
        return {f"{name} s": seconds, f"{name} cpu s": terminal.cpu(), f"{name} MB": terminal.megabytes()}

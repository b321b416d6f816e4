"""An evaluation: its time and peak memory beside Inspect AI and pydantic-evals, and key echo while it is on screen."""

import contextlib
import json
import os
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import psutil

from benchmark.scenes import MODEL, Figures, Stage, echo_p95, type_keys
from benchmark.terminal import megabytes, now
from tests.support.libraries import environment
from thinkchain_tui.lab.report.store import ReportStore

AT_ONCE, SECONDS_BETWEEN_SAMPLES = 16, 1.0
TASKS_ON_SCREEN, CLEAR_LINE = 200, "\x15"
LARGE_FILES, LARGE_BYTES = 20_000, 200 * 10**6
PEERS = {"inspect": "inspect_ai", "pydantic-evals": "pydantic_evals"}
"""Each peer's name, and the package that it is imported as."""
FUNCTIONS = '''
{0}def get_order(id: int) -> str:
    """Look up an order.

    Args:
        id: Its number.
    """
    return f"order {{id}}"

{0}def refund(id: int) -> str:
    """Refund an order.

    Args:
        id: Its number.
    """
    return "refunded"
'''
INSPECT = f"""
import sys
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.scorer import Score, accuracy, scorer
from inspect_ai.solver import generate, use_tools
from inspect_ai.tool import ToolDef
{FUNCTIONS.format("")}
def as_tool(function):
    async def execute(id: int) -> str:
        return function(id)
    return ToolDef(execute, name=function.__name__, description="An order tool.", parameters={{"id": "Its number."}})

@scorer(metrics=[accuracy()])
def refunded():
    async def score(state, target):
        made = [(c.function, c.arguments) for m in state.messages for c in getattr(m, "tool_calls", None) or []]
        return Score(value=int(("refund", {{"id": int(target.text)}}) in made))
    return score

samples = [Sample(input=f"scene refund {{n}}", target=str(n)) for n in range(int(sys.argv[1]))]
task = Task(dataset=samples, solver=[use_tools(as_tool(get_order), as_tool(refund)), generate()], scorer=refunded())
(log,) = eval(task, model="anthropic/{MODEL}", max_connections={AT_ONCE}, display="none")
assert log.results.scores[0].metrics["accuracy"].value == 1
"""
PYDANTIC = f"""
import sys
from pydantic_ai import Agent
from pydantic_evals import Case, Dataset
from pydantic_evals.evaluators import EqualsExpected
{FUNCTIONS.format("")}
agent = Agent("anthropic:{MODEL}", tools=[get_order, refund])

async def task(prompt):
    parts = [part for message in (await agent.run(prompt)).all_messages() for part in message.parts]
    return next(p.args_as_dict()["id"] for p in parts if p.part_kind == "tool-call" and p.tool_name == "refund")

cases = [Case(inputs=f"scene refund {{n}}", expected_output=n) for n in range(int(sys.argv[1]))]
dataset = Dataset(name="shop", cases=cases, evaluators=[EqualsExpected()])
report = dataset.evaluate_sync(task, max_concurrency={AT_ONCE}, progress=False)
assert len(report.cases) == len(cases) and report.averages().assertions == 1
"""
AGENT = f"""
from pydantic_ai import Agent
{FUNCTIONS.format("")}
agent = Agent("anthropic:{MODEL}", tools=[get_order, refund])

async def answer(prompt):
    await agent.run(prompt)
"""
AGENT_FILES = {
    "thinkchain.toml": "",
    "evals/shop.toml": 'agent = "own:answer"\ntasks_file = "tasks.jsonl"\n',
    "own.py": AGENT,
}
FILES = {
    "thinkchain.toml": 'builtin_tools = false\nsources = ["shop.py"]\n',
    "evals/shop.toml": 'tasks_file = "tasks.jsonl"\n',
    "shop.py": "from anthropic import beta_tool\n" + FUNCTIONS.format("@beta_tool\n"),
    "with_inspect_ai.py": INSPECT,
    "with_pydantic_evals.py": PYDANTIC,
}


def evaluate(stage: Stage, tasks: int, *, with_peers: bool = False) -> Figures:
    """Each task takes three requests and two calls. The peers share one process, and `eval` isolates every run."""
    commands = {"": [stage.command[0], "eval", "--model", MODEL, "--trust", "--yes", "--jobs", str(AT_ONCE)]}
    if with_peers and (python := stage.peers_python):
        commands |= {f"{peer}: ": [python, f"with_{package}.py", str(tasks)] for peer, package in PEERS.items()}
    figures = {}
    for prefix, command in commands.items():
        with tempfile.TemporaryDirectory() as folder:
            write_project(Path(folder), tasks)
            seconds, peak = _measure(command, Path(folder), stage)
        figures |= {f"{prefix}eval {tasks} s": seconds, f"{prefix}eval {tasks} MB": peak}
    return figures


def evaluate_agent(stage: Stage, tasks: int = 200) -> Figures:
    """The agent that pydantic-evals runs, graded through our endpoint."""
    command = [stage.command[0], "eval", "--trust", "--yes", "--jobs", str(AT_ONCE)]
    with tempfile.TemporaryDirectory() as folder:
        write_project(Path(folder), tasks)
        for name, text in AGENT_FILES.items():
            Path(folder, name).write_text(text)
        return {f"eval {tasks} s of an agent": _measure(command, Path(folder), stage)[0]}


def evaluate_in_large_project(stage: Stage, tasks: int = 200) -> Figures:
    """The files are plain data, which the sandbox must copy. Those of installed packages it would only link."""
    command = [stage.command[0], "eval", "--model", MODEL, "--trust", "--yes", "--jobs", str(AT_ONCE)]
    with tempfile.TemporaryDirectory() as folder:
        write_project(Path(folder), tasks)
        for number in range(LARGE_FILES):
            (path := Path(folder, "data", str(number // 20), str(number))).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(os.urandom(LARGE_BYTES // LARGE_FILES))
        os.sync()
        return {f"eval {tasks} s in a large project": _measure(command, Path(folder), stage)[0]}


def keys_meanwhile(stage: Stage, kind: str = "ponder") -> Figures:
    """Keys typed into the report's search box, while every run streams thoughts and calls tools in its own worker."""
    with tempfile.TemporaryDirectory() as root:
        stage = replace(stage, root=Path(root))
        stage.prepare()
        write_project(stage.paths.project, TASKS_ON_SCREEN, kind)
        with stage.open("--yes") as terminal:
            terminal.launch()
            terminal.settle()
            terminal.type(f"{CLEAR_LINE}/eval --jobs {AT_ONCE}\r")
            terminal.see("Passed")
            terminal.type("/")
            terminal.see("Go to which task?")
            sent = type_keys(terminal)
            terminal.see(max(sent, key=sent.__getitem__))
            (report,) = (store := ReportStore(stage.paths)).ids()
            if store.open(report).report.is_complete:
                raise RuntimeError("the evaluation ended before the last key")
            return {"echo p95 ms evaluating": echo_p95(terminal, sent)}


def write_project(folder: Path, tasks: int, kind: str = "refund") -> None:
    (folder / ".venv").symlink_to(environment())
    (folder / "evals").mkdir()
    lines = (
        json.dumps({"id": n, "prompt": f"scene {kind} {n}", "calls": [{"tool": "refund", "arguments": {"id": n}}]})
        for n in range(tasks)
    )
    for name, text in (FILES | {"evals/tasks.jsonl": "\n".join(lines)}).items():
        (folder / name).write_text(text)


def _measure(command: Sequence[str], folder: Path, stage: Stage) -> tuple[float, float]:
    """Seconds from the start to the exit, and the most megabytes that the process tree held at any sample."""
    with tempfile.TemporaryFile("w+") as output:
        began, peak = now(), 0.0
        streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        process = psutil.Popen(command, cwd=folder, env=stage.variables, **streams)
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                peak = max(peak, megabytes(process))
                process.wait(SECONDS_BETWEEN_SAMPLES)
        seconds = now() - began
        if process.returncode:
            output.seek(0)
            raise RuntimeError(f"{' '.join(command)} failed:\n{output.read()}")
    return seconds, peak

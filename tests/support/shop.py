import json

from tests.support.api import call, say
from tests.support.rules import content
from thinkchain_tui.lab.evals.agreement import agree
from thinkchain_tui.lab.evals.planning import plan, unattended_run
from thinkchain_tui.lab.formats.suites import read_suite
from thinkchain_tui.lab.report.results import Selection
from thinkchain_tui.workbench.budget import Cap

GET, REFUND, DELETE = [call("get_order", id=1)], [call("refund", id=1)], [call("delete_order", id=1)]
REFUNDS = {"calls": [{"tool": "refund", "arguments": {"id": 1}}]}
SHOP = """
from pathlib import Path

refunds = []
PROPERTIES = {"id": {"type": "integer"}, "rush": {"type": "boolean", "default": False}, "note": {}}
SCHEMA = {"type": "object", "properties": PROPERTIES}
TOOLS = [
    {"name": "get_order", "description": "Gets a record.", "input_schema": SCHEMA},
    {"name": "refund", "description": "Gives money back.", "input_schema": SCHEMA},
    {"name": "delete_order", "description": "Removes it for good.", "input_schema": SCHEMA},
]

def run(name, arguments):
    if name == "refund":
        refunds.append(arguments["id"])
        with Path("ledger").open("a") as ledger:
            ledger.write("refund\\n")
    return f"{name} done"
"""
CHECKS = """
from pathlib import Path
import shop

def seed(data):
    shop.refunds += data["earlier"]

def refunded_once(run):
    assert shop.refunds == [1], f"refunds were {shop.refunds}"
    assert Path("ledger").read_text() == "opening\\nrefund\\n"

def saw_everything(run):
    return (shop.refunds, run.calls[0].name, run.answer) == ([*run.data["earlier"], 1], "refund", "All refunded.")

def crashes(run):
    return 1 / 0
"""


class Shop:
    """A project with state in memory and on disk, and a suite for it."""

    def __init__(self, project):
        self.project, self.path, self.bench = project, project.dir / "evals" / "shop.toml", None
        project.write("shop.py", SHOP)
        project.write(
            "thinkchain.toml", 'builtin_tools = false\nsources = [{definitions = "shop:TOOLS", call = "shop:run"}]'
        )
        project.write("evals/checks.py", CHECKS)
        project.write("evals/start/ledger", "opening\n")

    def write(self, tasks, head=""):
        """`tasks` maps an id, which is also the prompt, to the task's other keys."""
        lines = (
            {"id": name, **({} if {"user", "turns"} & set(keys) else {"prompt": name}), **keys}
            for name, keys in tasks.items()
        )
        self.project.write("evals/tasks.jsonl", "".join(json.dumps(line) + "\n" for line in lines))
        self.project.write("evals/shop.toml", f'tasks_file = "tasks.jsonl"\nworkspace = "start"\n{head}')

    async def plan(self, jobs=8, max_cost=None, **selection):
        self.bench = self.bench or await self.project.open()
        base = await unattended_run(self.bench.shared, max_cost and Cap.parse(str(max_cost)))
        planned = await plan(base, read_suite(self.bench.shared, self.path), Selection(**selection), jobs)
        await agree([planned])
        return planned

    async def evaluate(self, tasks, head="", **options):
        self.write(tasks, head)
        planned = await self.plan(**options)
        await planned.run()
        return planned.report


def prompt_of(request):
    return content(request.messages[0])[0]["text"]


def follow(request, *replies):
    """The next of these replies for a conversation so far along, and then a last answer."""
    step = sum(message["role"] == "assistant" for message in request.messages)
    return replies[step] if step < len(replies) else [say("All refunded.")]


def outcomes(report):
    return {run.task: (run.status, " / ".join(run.failures)) for run in report.runs}

"""A working folder with a home of its own, and the product run in it: in this process, or as a command."""

import contextlib
import subprocess
import sys
import textwrap
from unittest import mock

from click.testing import CliRunner

from thinkchain_tui.cli import main
from thinkchain_tui.config.paths import Paths
from thinkchain_tui.config.settings import parse
from thinkchain_tui.core.events import Alert
from thinkchain_tui.workbench.launch import Launch
from thinkchain_tui.workbench.workbench import Workbench

COMMAND = (sys.executable, "-P", "-m", "thinkchain_tui")
TOOL = """\
import os, sys, time
from pathlib import Path
from tools.base import BaseTool, ToolError

class Tool(BaseTool):
    name = {name!r}
    description = {description!r}
    input_schema = {{"type": "object", "properties": {{"text": {{"type": "string", "description": "Any text."}}}}}}
{attributes}
    def execute(self, **kwargs):
{body}
"""


class Project:
    def __init__(self, root):
        self.dir, self.home = root / "project", root / "home"
        (self.dir / "tools").mkdir(parents=True)
        self.home.mkdir()
        self.paths = Paths.under(self.home, self.dir)
        self.benches, self.alerts = [], []

    def write(self, name, content):
        """Save as editors do: write a temporary file, then rename it."""
        path = self.dir / name
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".{path.name}.swp")
        draft.write_bytes(content if isinstance(content, bytes) else content.encode())
        return draft.replace(path)

    def tool(self, name, body, description="A tool under test.", **attributes):
        """A tool with one optional parameter, `text`, whose execute is `body`."""
        lines = "".join(f"    {key} = {value!r}\n" for key, value in attributes.items())
        body = textwrap.indent(textwrap.dedent(body).strip("\n"), " " * 8)
        source = TOOL.format(name=name, description=description, attributes=lines, body=body)
        return self.write(f"tools/{name}.py", source)

    def slow_to_load(self, name, body="return 'ran'"):
        """A tool whose import creates the file `loading`, then waits for as long as the file `hold` exists."""
        waits = "import os, time\nopen('loading', 'w').close()\nwhile os.access('hold', 0): time.sleep(0.01)\n"
        return self.write(f"tools/{name}.py", waits + self.tool(name, body, read_only=True).read_text())

    def workbench(self, *, trust=True, yes=True, resume=None, sandbox=True, **settings):
        """Not yet started, as a front end gets it."""
        bench = Workbench(
            self.paths,
            Launch({name: parse(name, settings[name]) for name in settings}, resume, trust, yes, sandbox=sandbox),
        )
        self.benches.append(bench)
        return bench

    async def open(self, *, watch=False, person=None, **options):
        """A started workbench. The texts of its alerts collect in `self.alerts`."""
        bench = self.workbench(**options)
        bench.shared.user_prompts = person or bench.shared.user_prompts
        bench.listen(lambda event: self.alerts.append(event.text) if isinstance(event, Alert) else None)
        await bench.__aenter__()
        if watch:
            bench.shared.watch()
        return bench

    def start(self, *arguments, **options):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen([*COMMAND, *arguments], cwd=self.dir, text=True, **pipes | options)

    def invoke(self, *arguments):
        """As `cli`, but in this process, which saves seconds. Most commands start a loop, so not in an async test."""
        with contextlib.chdir(self.dir), mock.patch("thinkchain_tui.cli.headless.keep_log"):  # pytest keeps the log
            done = CliRunner().invoke(main, arguments, prog_name="thinkchain-tui", catch_exceptions=False)
        return subprocess.CompletedProcess(arguments, done.exit_code, done.stdout, done.stderr)

    def cli(self, *arguments, input=""):
        done = subprocess.run([*COMMAND, *arguments], cwd=self.dir, input=input, capture_output=True, text=True)
        assert "Traceback" not in done.stderr or arguments[:2] == ("tools", "call"), done.stderr
        return done

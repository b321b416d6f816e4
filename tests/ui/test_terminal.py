"""The real program in a real pseudo-terminal."""

import os
import pty
import select
import signal
import subprocess
import sys
import termios

import psutil
import pytest

from tests.support.api import call
from tests.support.project import COMMAND
from tests.support.waiting import alive, wait_for

LEFT_FULL_SCREEN, CURSOR_SHOWN, MOUSE_OFF = b"\x1b[?1049l", b"\x1b[?25h", b"\x1b[?1000l"
SIGNALS = {"interrupt": signal.SIGINT, "terminate": signal.SIGTERM, "hang up": signal.SIGHUP}
BEFORE_FIRST_PAINT = """
import sys
from thinkchain_tui.cli import main
from thinkchain_tui.ui.app import WorkbenchApp

def report(app):
    heavy = {"anthropic", "mcp", "genai_prices", "jsonschema", "watchfiles", "tomlkit", "requests", "json5", "PIL"}
    heavy |= {"pydantic", "thinkchain_tui.toolbox.toolbox", "thinkchain_tui.lab.cases", "thinkchain_tui.workbench.run"}
    heavy |= {"thinkchain_tui.workbench.budget", "thinkchain_tui.lab.run", "thinkchain_tui.toolbox.sandbox"}
    open("imported", "w").write(repr(sorted(heavy & sys.modules.keys())))
    app.exit()

WorkbenchApp.on_ready = report
main()
"""


class Terminal:
    def __init__(self, project, *command):
        self.fd, self.child = pty.openpty()
        termios.tcsetwinsize(self.fd, (48, 160))
        self.modes, self.output = termios.tcgetattr(self.child), b""
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), self.child)
        variables = os.environ | {"TERM": "xterm-256color"}
        self.process = subprocess.Popen(command, cwd=project.dir, env=variables, start_new_session=True, **streams)

    def read(self):
        while select.select([self.fd], [], [], 0)[0]:
            self.output += os.read(self.fd, 1 << 16)
        return self.output

    def type(self, text):
        os.write(self.fd, text.encode())

    def see(self, text):
        wait_for(lambda: text.encode() in self.read(), lambda: self.output[-2000:])

    def ending(self):
        wait_for(lambda: self.read() and self.process.poll() is not None, lambda: self.output[-2000:])
        self.read()
        return self.process.returncode

    def assert_restored(self):
        assert all(code in self.output[-1500:] for code in (LEFT_FULL_SCREEN, CURSOR_SHOWN, MOUSE_OFF))
        assert termios.tcgetattr(self.child) == self.modes
        assert b"Traceback" not in self.output


@pytest.fixture
def terminal(project):
    opened = []

    def start(*command):
        opened.append(Terminal(project, *command))
        return opened[-1]

    yield start
    for each in opened:
        each.process.kill()
        each.process.wait()
        os.close(each.fd)
        os.close(each.child)


@pytest.mark.parametrize("way", ["quit", "interrupt", "terminate", "hang up"])
def test_any_exit_in_mid_call_ends_every_process_and_keeps_the_draft(api, project, terminal, way):
    project.tool("stuck", "Path('started').touch(); time.sleep(90)")
    api.script([call("stuck")])
    app = terminal(*COMMAND, "--trust", "--yes")
    app.see("claude-")
    app.type("go\r")
    wait_for(lambda: app.read() and (project.dir / "started").exists())
    app.type("\x1b[200~my draft\x1b[201~")
    app.see("my draft")
    children = [child.pid for child in psutil.Process(app.process.pid).children(recursive=True)]
    if way == "quit":
        app.type("\x11")
    else:
        app.process.send_signal(SIGNALS[way])

    assert app.ending() == {"quit": 0, "interrupt": 130, "terminate": 143, "hang up": 129}[way]
    wait_for(lambda: not any(map(alive, children)))
    assert "my draft" in (project.paths.conversations / "prompts.json").read_text()
    assert '"interrupted"' in next(project.paths.conversations.glob("*.jsonl")).read_text()
    if way != "hang up":
        app.assert_restored()


def test_a_fault_of_our_own_restores_the_terminal_and_prints_no_traceback(project, terminal):
    sabotage = "from thinkchain_tui.ui.screens.main import MainScreen as M; M.action_page = lambda *_: 1 / 0"
    app = terminal(sys.executable, "-P", "-c", f"{sabotage}\nfrom thinkchain_tui.cli import main; main()")
    app.see("claude-")
    app.type("my draft\x1b[5~")

    assert app.ending() == 1
    app.assert_restored()
    assert b"ZeroDivisionError" in app.output
    assert "my draft" in (project.paths.conversations / "prompts.json").read_text()


def test_the_editor_gets_the_terminal_and_gives_it_back(project, terminal, monkeypatch, tmp_path):
    (tmp_path / "editor").write_text('#!/bin/sh\necho EDITING; read line; echo "got $line" > "$1"\n')
    (tmp_path / "editor").chmod(0o755)
    monkeypatch.setenv("VISUAL", str(tmp_path / "editor"))
    app = terminal(*COMMAND)
    app.see("claude-")
    app.type("\x07")
    app.see("EDITING")
    app.type("typed there\n")
    app.see("got typed there")
    app.type("\x11")

    assert app.ending() == 0
    assert "got typed there" in (project.paths.conversations / "prompts.json").read_text()


def test_nothing_heavy_is_imported_before_the_first_paint(project, terminal):
    def imported():
        flags = ("--trust", "--model", "haiku", "--base-url", os.environ["ANTHROPIC_BASE_URL"])
        assert terminal(sys.executable, "-P", "-c", BEFORE_FIRST_PAINT, *flags).ending() == 0
        return (project.dir / "imported").read_text()

    assert imported() == "[]"
    project.paths.settings.write_text('theme = "mine"')
    project.write("themes/mine.toml", 'Primary = "#FFF"')
    project.write("thinkchain.toml", "max_steps = 3")
    assert [imported(), imported()] == ["['pydantic']", "[]"]  # it checks only content that it has not seen

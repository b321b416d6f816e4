import json
import signal
import subprocess
import sys

import pytest

from tests.support.waiting import alive, wait_for
from thinkchain_tui import __version__

LISTING = """
import asyncio, pathlib, sys
from thinkchain_tui.config.paths import Paths
from thinkchain_tui.workbench.workbench import Workbench
from thinkchain_tui.workbench.launch import Launch

async def main():
    async with Workbench(Paths.find(pathlib.Path.cwd()), Launch()) as bench:
        assert bench.toolset.by_name and bench.shared.options()

asyncio.run(main())
print(*sys.modules)
"""


def test_the_version_is_printed(project):
    assert project.cli("--version").stdout == f"thinkchain-tui {__version__}\n"


def test_a_new_tool_is_listed_and_can_be_called_with_no_key(project, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")

    assert project.invoke("tools", "new", "word-count").stdout == "tools/word_count.py\n"
    listed = json.loads(project.invoke("tools", "list", "--json", "--trust").stdout)
    called = project.cli("tools", "call", "word-count", "--args", '{"text": "one two"}', "--trust")

    assert (listed[0]["name"], listed[0]["input_schema"]["required"]) == ("word-count", ["text"])
    assert not listed[0]["read_only"]
    assert [tool["name"] for tool in listed if not tool["enabled"]] == ["think", "thinkingagent"]
    assert (called.returncode, called.stdout) == (0, "2 words\n")


def test_a_new_tool_overwrites_nothing_and_stays_in_its_folder(project):
    path = project.write("tools/mine.py", "precious")

    assert [project.invoke("tools", "new", name).returncode for name in ("mine", "../up")] == [1, 1]
    assert (path.read_text(), (project.dir / "up.py").exists()) == ("precious", False)


def test_a_call_by_hand_needs_trust_but_no_approval_and_fails_with_1(project):
    project.tool("fail", "print('noise')\n1 / 0")

    untrusted, failed = project.invoke("tools", "call", "fail"), project.invoke("tools", "call", "fail", "--trust")

    assert (untrusted.returncode, "--trust" in untrusted.stderr) == (1, True)
    assert (failed.returncode, failed.stdout) == (1, "ZeroDivisionError: division by zero (fail.py, line 12)\n")
    assert failed.stderr.startswith("noise\nTraceback")
    assert [project.invoke("tools", "call", "think", "--args", text).returncode for text in ("{", "[]")] == [2, 2]


@pytest.mark.skipif(sys.platform == "darwin", reason="its variables are always UTF-8")
def test_a_busy_worker_and_its_child_die_with_a_killed_app(project):
    body = """
        import re, subprocess
        Path("pids").write_text(f"{os.getpid()} {subprocess.Popen(['sleep', '600']).pid}")
        re.match("(a+)+b", "a" * 80)  # never lets another thread run
    """
    project.tool("busy", body)
    pids = project.write("pids", "")

    with project.start("tools", "call", "busy", "--trust") as running:
        wait_for(pids.read_text)
        running.send_signal(signal.SIGKILL)

    wait_for(lambda: not any(map(alive, pids.read_text().split())))


def test_listing_tools_imports_nothing_heavy(project):
    done = subprocess.run([sys.executable, "-c", LISTING], cwd=project.dir, capture_output=True, text=True, check=True)

    assert not {"anthropic", "mcp", "textual", "jsonschema", "genai_prices", "requests"} & set(done.stdout.split())


def test_a_result_past_ten_million_characters_is_said_to_be_cut(project):
    project.tool("dump", "return 'x' * 10_000_001")
    done = project.invoke("tools", "call", "dump", "--trust")
    assert done.stdout.count("x") == 10_000_000 and "cut at the limit of 10,000,000" in done.stderr

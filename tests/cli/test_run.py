import json
import signal

import pytest

from tests.support.api import call, say, think
from tests.support.rules import Refusal, text_of
from tests.support.waiting import alive, wait_for


def test_stdout_holds_the_final_answer_alone_and_a_call_that_would_ask_is_denied(api, project):
    project.tool("theirs", "pass")
    api.script([think("Hm."), say("One moment."), call("createfolderstool", folder_paths=["x"])], [say("Café [b]")])

    done = project.cli("run", "summarise", "--model", "opus", "--thinking-budget", "2000", input="piped text")

    assert (done.returncode, done.stdout) == (0, "Café [b]\n")
    assert all(hint in done.stderr for hint in ("--yes", "--trust", "createfolderstool: denied", "became effort low"))
    assert not (project.dir / "x").exists()
    assert api.requests[0].body["model"] == "claude-opus-5-6"
    assert text_of(api.requests[0].messages[0]) == '<file name="standard input">\npiped text\n</file>summarise'


def test_json_prints_the_journals_own_lines_and_a_failure_exits_with_1(api, project, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", key := "sk-ant-dummy-0123456789")
    monkeypatch.setenv("ANTHROPIC_LOG", "debug")
    api.script([call("createfolderstool", folder_paths=["x"])], Refusal("No credit", 402))

    done = project.cli("run", "--json", "--yes", input="the whole prompt")

    (journal,) = project.paths.conversations.glob("*.jsonl")
    assert done.stdout.splitlines() == journal.read_text().splitlines()[1:]
    assert [json.loads(line)["type"] for line in done.stdout.splitlines()] == ["prompt", "reply", "result", "notice"]
    assert (done.returncode, "No credit" in done.stderr, (project.dir / "x").is_dir()) == (1, True, True)
    assert key not in done.stderr
    assert [path for path in project.home.rglob("*") if path.is_file() and key.encode() in path.read_bytes()] == []


async def test_ctrl_c_exits_with_130_kills_the_tool_and_the_conversation_can_go_on(api, project):
    project.tool("hang", "Path('pid').write_text(str(os.getpid()))\ntime.sleep(600)")
    api.script([think("Hm."), call("hang")], [say("Fine.")])
    pid = project.write("pid", "")

    with project.start("run", "go", "--trust", "--yes") as running:
        wait_for(pid.read_text)
        running.send_signal(signal.SIGINT)
        _, errors = running.communicate()

    assert (running.returncode, "Traceback" in errors, alive(pid.read_text())) == (130, False, False)
    assert await (await project.open(resume="")).send("again") == "done"


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ("run", 2, "Give a PROMPT"),
        ("run hi --thinking-budget 10", 2, "1024"),
        ("run hi --effort low --thinking-budget 2000", 2, "not both"),
        ("run hi --base-url localhost", 2, "a URL such as"),
        ("--trust run hi", 2, "Flags go after the command"),
        ("run hi --continue", 1, "no saved conversation"),
        ("run hi --resume nothing", 1, "No conversation has the id nothing"),
    ],
)
def test_a_mistake_gets_its_exit_code_and_a_plain_message(project, arguments, code, message):
    done = project.cli(*arguments.split())

    assert (done.returncode, done.stdout, message in done.stderr) == (code, "", True), done.stderr

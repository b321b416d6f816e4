import asyncio
import signal
import subprocess

from tests.support.api import call, say, think
from tests.support.rules import Refusal
from tests.support.waiting import alive, wait_for
from thinkchain_tui.commands.actions import ACTIONS
from thinkchain_tui.plain.keyboard import Keyboard


def test_piped_lines_are_prompts_and_commands_but_never_answers(project, api):
    project.tool("mine", "return 1")
    create = call("filecreatortool", files={"path": "made.txt", "content": "x"})
    api.script([think("Hm."), create], [say("Not \x1b[31mmade\x1b[2J.")], [say("Yes what?")])
    done = project.cli(input="make\\\r\nit\r\nyes\n/trust\n/stauts\n/undo\n/new\n/quit\nnever sent")
    assert done.returncode == 0 and "\x1b" not in done.stdout and not (project.dir / "made.txt").exists()
    for said in ("Thinking: Hm.", "Pass --yes", "Answer: Not made", "Answer: Yes what?", "Did you mean /status?"):
        assert said in done.stdout
    assert done.stdout.count("Pass --trust") == 2 and not project.workbench().shared.consents.has("folder", "trusted")
    assert api.requests[0].messages[0]["content"][0]["text"] == "make\nit" and len(api.requests) == 3

    skipped = ("exit", "refresh", "login", "continue", "compact", "retry", "trials", "test")  # slow, or they end it
    names = [name for name, action in ACTIONS.items() if not action.needs_screen and name not in skipped]
    resumed = project.cli("--plain", "--continue", input="\n".join(f"/{name}" for name in names)).stdout
    assert "You: yes\nAnswer: Yes what?" in resumed and f"You: /{names[-1]}" in resumed
    assert "full-screen" not in resumed and "A fault in" not in resumed and "Working: undoing" not in resumed


def test_sigterm_ends_the_chat_and_its_tool_and_saves_the_turn(project, api):
    project.tool("slow", "Path('pid').write_text(str(os.getpid())); time.sleep(60)", read_only=True)
    api.script([call("slow")])
    with project.start("--plain", "--trust", stdin=subprocess.PIPE) as chat:
        print("go", file=chat.stdin, flush=True)
        pid = wait_for(lambda: (project.dir / "pid").exists() and (project.dir / "pid").read_text())
        chat.send_signal(signal.SIGTERM)
        assert chat.wait() == 130 and chat.stderr.read() == "" and not alive(pid)
        assert "Result: slow, interrupted" in (said := chat.stdout.read()) and "--resume" in said


async def test_a_file_as_input_ends_where_the_event_loop_accepts_it_and_never_calls_it_readable(project, monkeypatch):
    monkeypatch.setattr(asyncio.get_running_loop(), "add_reader", lambda *_: None)  # as kqueue does at a file's end
    with project.write("prompts.txt", "one\ntwo").open() as file:
        keyboard = Keyboard(file.fileno())
        assert [await asyncio.wait_for(keyboard.line(), 10) for _ in range(3)] == ["one", "two", None]


def test_a_piped_chat_exits_with_1_if_any_turn_failed(project, api):
    api.script(Refusal("The model is resting."), [say("Awake.")])

    done = project.cli(input="one\ntwo\n")

    assert done.returncode == 1 and "Answer: Awake." in done.stdout

import json
import os
import subprocess
import sys

import psutil
import pytest

from tests.support.agents import AGENT
from tests.support.api import call, say
from tests.support.project import COMMAND
from tests.support.waiting import until

WATCH = (*COMMAND, "watch", "--", sys.executable)


def watch(project, *words, **options):
    return subprocess.run([*WATCH, *words], cwd=project.dir, capture_output=True, text=True, **options)


def test_the_command_keeps_its_input_output_and_exit_code(project, api):
    api.serves_whole_messages = True
    api.script([call("refund", id=1)], [say("ANSWER")])
    project.write("agent.py", AGENT + "    sys.exit(3)\n")
    done = watch(project, "agent.py", input="QUESTION\n")
    (saved,) = json.loads(project.invoke("conversations", "--json").stdout)
    assert (done.returncode, done.stdout, saved["title"]) == (3, "ANSWER\n", "QUESTION") and saved["id"] in done.stderr


def test_an_endpoint_in_an_untrusted_env_file_stops_it_before_any_key_is_sent(project, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_BASE_URL")
    project.write(".env", "ANTHROPIC_BASE_URL=http://127.0.0.1:9\n")
    done = project.invoke("watch", "--plain", "touch", str(project.dir / "ran"))
    assert "--trust" in done.stderr and not (project.dir / "ran").exists()


@pytest.mark.parametrize("ending", ["terminate", "kill"])
async def test_no_process_outlives_it(project, ending):
    code = "import subprocess; print(subprocess.Popen(['sleep', '600']).pid, flush=True); input()"
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*WATCH, "-c", code], cwd=project.dir, text=True, **pipes) as watching:
        grandchild = psutil.Process(int(watching.stdout.readline()))
        getattr(watching, ending)()
        await until(lambda: not grandchild.is_running() or grandchild.status() == psutil.STATUS_ZOMBIE)
        assert ending == "kill" or (watching.wait() == 143 and "No request arrived" in watching.stderr.read())


async def test_no_process_outlives_it_at_a_terminal_under_a_wrapper(project):
    code = "import os, subprocess as s; print(os.getppid(), s.Popen(['sleep', '600']).pid, flush=True); input()"
    # It takes the terminal as its own, leads the job as `uv run` does, and lives on.
    wrapper = "import os, subprocess, sys; os.close(os.open(os.ttyname(0), os.O_RDWR)); subprocess.run(sys.argv[1:])"
    words = [sys.executable, "-c", f"{wrapper}; input()", *WATCH, "-c", code]
    ours, its = os.openpty()
    with subprocess.Popen(words, cwd=project.dir, stdin=its, stdout=subprocess.PIPE, start_new_session=True) as job:
        try:
            watching, grandchild = (psutil.Process(int(pid)) for pid in job.stdout.readline().split())
            watching.kill()
            await until(lambda: not grandchild.is_running() or grandchild.status() == psutil.STATUS_ZOMBIE)
            assert job.poll() is None
        finally:
            job.kill()
            os.close(ours)
            os.close(its)

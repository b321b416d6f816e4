import itertools
import random
import signal
import subprocess
import sys
from pathlib import Path

from tests.support.api import Reply, call, say, think
from tests.support.reading import assert_journal_matches_screen, heard, statuses
from tests.support.waiting import alive, until
from thinkchain_tui.core.events import Event

VICTIM = [sys.executable, "-P", Path(__file__).with_name("victim.py")]
SPAWN = """
    import subprocess
    child = subprocess.Popen(["sleep", "600"])
    open("pids", "a").write(f"{os.getpid()} {child.pid} ")
    return "x" * 20_000
"""


def tool_heavy(request):
    if request.messages[-1]["content"] == [say("again")] or len(request.results) == 9:
        return [say("Done.")]
    return Reply([think("Hm."), call("spawn"), call("think", thought="a"), call("think", thought="b")], chunk=100)


async def test_killed_at_fifty_moments_it_loses_no_saved_entry_and_leaves_no_process(api, project):
    project.tool("spawn", SPAWN)
    api.otherwise = tool_heavy
    bench = await project.open()
    bench.shared.configure("tools", True, entry="think")
    events = heard(bench, Event)
    await bench.send("go")
    choose, seen = random.Random(50), []
    exact = ["1", "2", "3", "4", "5"]  # the prompt, the first reply, and each of its three results
    timed = [f"{choose.randrange(1, len(events))} {choose.uniform(0, 0.003)}" for _ in range(50)]
    (project.dir / "pids").write_text("")

    with subprocess.Popen(VICTIM, cwd=project.dir, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as victim:
        for moment in exact + timed:
            print(moment, file=victim.stdin, flush=True)
            lines = map(str.split, victim.stdout)
            reports = list(itertools.takewhile(lambda line: line != ["ended", str(-signal.SIGKILL)], lines))

            await bench.open_conversation(reports[0][0])

            assert {entry for _, entry in reports} <= {entry.id for entry in bench.conversation.tree.branch}
            seen.append(statuses(bench))
            assert await bench.send("again") == "done"
            assert_journal_matches_screen(bench)

    assert seen[: len(exact)] == [[], *(["ok"] * done + ["interrupted"] * (3 - done) for done in range(4))]
    await until(lambda: not any(map(alive, (project.dir / "pids").read_text().split())))

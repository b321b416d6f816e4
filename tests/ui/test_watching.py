import sys
import tomllib

from tests.support.agents import AGENT, MODEL
from tests.support.api import call, say
from tests.support.screen import on_screen
from thinkchain_tui.config.paths import Paths
from thinkchain_tui.workbench.demo import demo_workbench
from thinkchain_tui.workbench.demo.story import SHARPER
from thinkchain_tui.workbench.launch import Launch


def watching(project, api, source, *arguments):
    api.serves_whole_messages = True
    project.write("agent.py", source)
    bench = project.workbench()
    bench.watch_agent([sys.executable, "agent.py", *arguments])
    return on_screen(bench)


async def test_a_step_is_seen_sampled_reworded_and_sampled_again(project, api):
    api.script([call("refund", id=1)], [say("ANSWER")], [say("A title")])
    api.otherwise = lambda request: [say("No.")] if "NEVER" in str(request.tools) else [call("refund", id=1)]
    side_call = '    ask([{"role": "user", "content": "SIDE"}])\n'
    async with watching(project, api, AGENT + side_call) as screen:
        await screen.see("running", "Type to the agent's input")
        await screen.send("QUESTION")
        await screen.see("exited with 0", "2 conversations", "refunded 1", "Gives money back.", MODEL, "display")
        await screen.press("f6")
        await screen.dialog("Output of", "ANSWER")
        await screen.press("escape")

        await screen.send("/trials 4")
        await screen.dialog("4/4", "again")
        await screen.press("e")
        await screen.dialog("Edit which tool?")
        await screen.press("enter")
        await screen.dialog("Describe refund", "its parameter id")
        await screen.send(" NEVER")
        await screen.dialog("Trials of step 1")
        await screen.press("t")
        await screen.dialog("Trial 2", "0/4", "Gives money back. NEVER", "again")
        await screen.press("escape")
        await screen.back()

        await screen.press("alt+5", "down")
        await screen.miss("refunded 1")
        await screen.pilot.resize_terminal(80, 24)
        await screen.see("Enter its steps")
        await screen.press("enter")
        await screen.see("✓ answer", "Enter open")
    assert (project.dir / "ledger").read_text() == "refund\n" and api.requests[-1].body["system"] == "RULES"


async def test_a_command_that_asks_no_model_is_explained_then_run_again_and_kept_as_a_task(project, api):
    api.script([say("ANSWER")])
    async with watching(project, api, "raise SystemExit('BROKEN')", "QUESTION") as screen:
        await screen.see("exited with 1", "No request arrived", "BROKEN")
        project.write("agent.py", AGENT)
        await screen.send("/restart")
        await screen.see("exited with 0", "ANSWER")
        await screen.send("/task mine")
        await screen.see("Added question")
    (task,) = tomllib.loads((project.dir / "evals/mine.toml").read_text())["task"]
    assert (task["agent"], task["prompt"]) == ([sys.executable, "agent.py", "{prompt}"], "QUESTION")


async def test_the_demo_has_an_agent_whose_step_a_better_description_fixes(tmp_path):
    paths, launch = Paths.under(tmp_path / "home", tmp_path), Launch(approve_all=True)
    with demo_workbench(paths, launch, pace=0, watched=True) as bench:
        async with on_screen(bench) as screen:
            await screen.see("python agent.py", "2 conversations", "That was the wrong tool.")
            await screen.send("/edit lookup")
            await screen.dialog("Describe lookup")
            await screen.send(f" {SHARPER}")
            await screen.back()
            await screen.send("/retry")
            await screen.see("search_help → lookup", "only the agent runs its tools")

"""The next step that the first screen names, and what the panes know of the last evaluation."""

from tests.support.screen import on_screen
from tests.support.waiting import until
from thinkchain_tui.lab.report.results import CallResult, Header, RunResult, Selection, TaskOutline
from thinkchain_tui.lab.report.store import ReportStore

TASKS = (TaskOutline("a", expected=("mine",)), TaskOutline("b", expected=("other",)))


def save_report(project, name, runs, **header):
    log = ReportStore(project.paths).create(Header(name, "evals/shop.toml", 0, TASKS, ("base", "terse"), **header))
    for run in runs:
        log.add(run, log.report.spent)


async def test_the_next_step_follows_a_project_from_an_empty_folder_to_its_failures(project):
    async with on_screen(project.workbench(), (80, 24)) as screen:
        await screen.see("Next: /new-tool NAME", "F1 lists")
        project.tool("mine", "return (")
        await screen.see("Next: fix mine", "SyntaxError")
        project.tool("mine", "return 'x'")
        await screen.see("Next: ask for something that needs mine", "/draft")
        project.write("evals/shop.toml", "")
        await screen.send("/new")
        await screen.see("Next: /eval", "evals/shop.toml")
        save_report(project, "1", [RunResult("a", "base", 1, "passed"), RunResult("b", "base", 1, "failed")])
        await screen.press("alt+4")
        await screen.see("Next: /report", "1/2 passed (50%)")


async def test_with_no_key_the_next_step_is_to_log_in(project, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.delenv("ANTHROPIC_BASE_URL")
    async with on_screen(project.workbench()) as screen:
        await screen.dialog("Enter an API key")
        await screen.press("escape")
        await screen.see("Next: /login", "alt+4 goes")


async def test_a_tool_s_rate_is_of_the_runs_that_called_it_or_should_have(project):
    project.tool("mine", "return 'x'")
    save_report(project, "1", [RunResult("a", "base", 1, "passed")], group="older")
    runs = [
        RunResult("a", "base", 1, "passed", calls=(CallResult("mine", {}),) * 2),
        RunResult("a", "base", 2, "failed"),
        RunResult("a", "base", 3, "error"),
        RunResult("a", "terse", 1, "passed"),
        RunResult("b", "base", 1, "failed", calls=(CallResult("mine", {}),)),
        RunResult("b", "base", 2, "passed"),
    ]
    save_report(project, "2", runs, group="newer", repeats=3, selection=Selection(tasks=("a", "b")))
    async with on_screen(project.workbench()) as screen:
        await screen.see("Last eval: 1/3 passed (33%) · shop, in part")
        await screen.press("alt+4", "down")
        await screen.see("no graded run used it")


async def test_the_welcome_of_the_demo_fits_a_small_screen(unopened_demo):
    async with on_screen(unopened_demo, (80, 24)) as screen:
        await screen.see("This is a demo", "recalls these prompts")
        assert screen.main.conversation.viewport.at_start


async def test_a_command_s_error_stays_in_the_conversation(project):
    project.write("evals/shop.toml", '[[task]]\nid = "a"\nprompt = "a"\ncals = []\n')
    async with on_screen(project.workbench(), (80, 24)) as screen:
        await screen.send("/eval")
        await screen.see("✗ evals/shop.toml", "cals")
        await screen.press("escape", "alt+2", "v")
        await until(lambda: ["no report yet" in toast.message for toast in screen.app.toasts] == [True])
        await screen.press("escape")
        await screen.see("cals", "✗ This folder has no report yet")

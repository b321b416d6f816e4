import re

from tests.support.api import say
from tests.support.screen import on_screen
from tests.support.waiting import until


async def test_changes_reach_the_next_request_and_keep_the_files_comments(api, project):
    project.paths.settings.write_text('# mine\nmodel = "opus"  # the big one\n')
    api.script([say("Ok")])
    async with on_screen(project.workbench()) as screen:
        await screen.press("ctrl+s")
        await screen.dialog("claude-opus-5-6")
        await screen.press("enter")
        await screen.dialog("models at the endpoint")
        await screen.send("haiku-4")
        await screen.dialog("Settings", "16000 tokens")
        await screen.press("down", "enter")
        await screen.dialog("token budget")
        await screen.send("5000")
        await screen.dialog("Settings", "5000")
        await until(lambda: screen.bench.settings.thinking == 5000)
        await screen.press("down", "enter")
        await screen.dialog("Enter accept")
        await screen.send("lots")
        await screen.see("must be a whole number")
        await screen.press("ctrl+u")
        await screen.send("9000")
        await screen.miss("Enter accept")
        await screen.press("escape")
        await screen.turn("go")
    body = api.requests[0].body
    assert (body["model"], body["thinking"]["budget_tokens"], body["max_tokens"]) == ("claude-haiku-4-5", 5000, 9000)
    assert project.paths.settings.read_text().startswith('# mine\nmodel = "claude-haiku-4-5"  # the big one\n')


async def test_a_row_says_where_its_value_is_from_and_a_change_can_be_saved_for_the_project(project):
    project.paths.settings.write_text("max_steps = 7\n")
    table = '{definitions = "a:TOOLS", call = "a:run"}'
    path = project.write(
        "thinkchain.toml", f"# ours\nthink_first = false\nread_only = ['get_*']\nsources = [{table}]\n"
    )
    async with on_screen(project.workbench(thinking="low")) as screen:
        await screen.press("ctrl+s")
        await screen.dialog("saved for you")
        rows = ("Thinking +low +this run", "Step limit +7 +user", "Think first +off +project", "Theme +ink +default")
        assert all(re.search(row, screen.text) for row in rows), screen.text
        assert re.search(r"Model +claude.*\n.*Any model id", screen.text)

        await screen.click_on("Sources")
        await screen.dialog("One on each line")
        await screen.send("b.py")
        await screen.dialog("a:TOOLS, b.py")
        await screen.press("tab")
        await screen.click_on("Think first")
        await until(lambda: screen.bench.settings.think_first)
        await screen.see("saved for this project, in thinkchain.toml")

    assert path.read_text().startswith("# ours\nthink_first = true\n") and table in path.read_text()
    assert project.paths.settings.read_text() == "max_steps = 7\n"


async def test_the_last_row_s_explanation_is_in_view_on_a_small_screen(project):
    bench = project.workbench()
    bench.shared.consents.grant("tool", "mine")
    async with on_screen(bench, size=(80, 24)) as screen:
        await screen.press("ctrl+s")
        await screen.dialog("Settings")
        await screen.press("end")
        await screen.see("revokes it")


async def test_offline_the_built_in_list_is_offered_and_any_id_can_be_typed(project):
    async with on_screen(project.workbench(base_url="http://127.0.0.1:9")) as screen:
        await screen.press("ctrl+s", "enter")
        await screen.dialog("built-in list · The connection", "claude-opus-4-8")
        await screen.send("my-own-model")
        await until(lambda: screen.bench.settings.model == "my-own-model")


async def test_a_theme_is_previewed_and_escape_takes_it_back(project):
    async with on_screen(project.workbench()) as screen:
        await screen.press("ctrl+s")
        await screen.dialog("Settings")
        await screen.click_on("Theme")
        await screen.dialog("high-contrast")
        await screen.type("paper")
        await until(lambda: screen.app.theme == "paper")
        await screen.press("escape")
        await until(lambda: screen.app.theme == "ink")
    assert not project.paths.settings.exists()


async def test_a_retired_model_names_its_successor_at_launch(project):
    async with on_screen(project.workbench(model="claude-opus-4-20250514")) as screen:
        await screen.see("has been retired", "claude-opus-5-6")


async def test_the_palette_runs_a_command(project):
    async with on_screen(project.workbench()) as screen:
        await screen.press("ctrl+p")
        await screen.dialog("Commands")
        await screen.send("think-first")
        await until(lambda: screen.bench.settings.think_first)

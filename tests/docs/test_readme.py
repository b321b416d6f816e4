"""The README's commands, taken from its text and run in order, from a reader's project to a proved description."""

import asyncio
import itertools
import json
import re
import shlex
from pathlib import Path

from click.testing import CliRunner

from tests.support.api import call, say
from tests.support.screen import on_screen
from tests.support.shop import SHOP, prompt_of
from thinkchain_tui.cli import main
from thinkchain_tui.workbench.launch import Launch
from thinkchain_tui.workbench.workbench import Workbench

ROOT = Path(__file__).parents[2]
BLOCKS = re.findall(r"^```sh\n(.*?)^```$", (ROOT / "README.md").read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)
LINES = [shlex.split(line, comments=True) for block in BLOCKS for line in block.splitlines()]
SUBJECTS = {"get_order": "parcel", "refund": "money", "delete_order": "Removes"}
SHARPER = "Tracks a parcel."


def play_every_model(api):
    """The chooser takes the tool whose description holds the prompt's first word, so a parcel finds none at first."""
    numbers = itertools.count()

    def answer(request):
        prompt = prompt_of(request)
        if request.tools:
            fitting = [name for name, tool in request.tools.items() if prompt.split()[0] in tool["description"]]
            return [call(fitting[0], id=1)] if fitting and len(request.messages) == 1 else [say("That is all.")]
        if "test requests" not in str(request.body["system"]):
            return [say(json.dumps({"description": SHARPER, "parameters": []}))]
        tool = prompt.split()[-1].rstrip(".")
        subject, tool = (SUBJECTS[tool], tool) if tool in SUBJECTS else ("Thanks", "none")
        tasks = [{"prompt": f"{subject} {number}", "tool": tool} for number in itertools.islice(numbers, 4)]
        return [say(json.dumps({"tasks": tasks}))]

    api.otherwise = answer


async def trust_ask_and_edit(project):
    async with on_screen(Workbench(project.paths, Launch())) as screen:
        await screen.dialog("Trust this folder?")
        await screen.press("y")
        await screen.see("● refund")
        await screen.turn("Hello")
        await screen.click_on("● refund")
        await screen.press("e")
        await screen.see("Gives money back at once.", "That is all.")


def test_the_readme_leads_from_a_project_to_a_proved_description(api, project, monkeypatch):
    source = project.write("shop.py", SHOP)
    play_every_model(api)
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.setenv("VISUAL", "sed -i.bak 's/money back/money back at once/'")
    monkeypatch.setattr("thinkchain_tui.cli.headless.keep_log", lambda paths: None)  # it would outlast the test
    outcomes, left = {}, []

    for line in LINES:
        match line:
            case ["cd", "your-project"]:
                monkeypatch.chdir(project.dir)
            case ["export", variable]:
                monkeypatch.setenv(*variable.split("="))
            case ["thinkchain-tui"]:
                asyncio.run(trust_ask_and_edit(project))
            case ["thinkchain-tui", *arguments]:
                name, asked = "replay" if "--replay" in arguments else arguments[0], len(api.requests)
                outcomes[name] = CliRunner().invoke(main, arguments, catch_exceptions=False)
                assert (len(api.requests) > asked) == ("--yes" in arguments), "Only those with --yes spend money."
            case _:
                left.append(" ".join(line[:3]))

    codes = {name: outcome.exit_code for name, outcome in outcomes.items()}
    assert codes == {"init": 0, "draft": 0, "eval": 1, "replay": 1, "improve": 0}, [
        each.output for each in outcomes.values()
    ]
    assert "43/60" in outcomes["eval"].stdout and "43/60" in outcomes["replay"].stdout
    assert "Better. On 30 held-out tasks" in outcomes["improve"].stdout
    assert source.read_text() == SHOP.replace("Gets a record.", SHARPER).replace("money back", "money back at once")
    assert left == ["make run", "make test", "uv tool install"], "These install packages, so .ci/run runs them."
    assert all(command in (ROOT / ".ci/run").read_text() for command in left)

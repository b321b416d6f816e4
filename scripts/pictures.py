"""Takes the pictures of the README and the manual by living their stories in the demo."""

import asyncio
import re
import tempfile
from collections.abc import Callable
from pathlib import Path

import click
from textual.pilot import Pilot

from thinkchain_tui.config.paths import Paths
from thinkchain_tui.ui.app import WorkbenchApp
from thinkchain_tui.ui.screens.lab.experiment import Experiment
from thinkchain_tui.workbench.demo import demo_workbench
from thinkchain_tui.workbench.demo.story import SHARPER, SUGGESTIONS, VAGUE
from thinkchain_tui.workbench.launch import Launch

IMAGES = Path(__file__).resolve().parent.parent / "docs" / "images"
PATIENCE = 300
LARGE = (160, 44)
WEB_FONT = re.compile(r"@font-face\s*\{.*?\}", re.DOTALL)


async def tell(app: WorkbenchApp, pilot: Pilot[str], folder: Path) -> None:
    bench, size = app.bench, app.size

    async def until(condition: Callable[[], object]) -> None:
        async with asyncio.timeout(PATIENCE):
            while not condition():
                await pilot.pause(0.05)

    async def enter(line: str) -> None:
        app.main.prompt.set_draft(line)
        await pilot.press("enter")

    async def finished() -> None:
        await until(lambda: isinstance(app.screen, Experiment) and app.screen.is_done)

    async def picture(name: str) -> None:
        await pilot.pause(0.3)
        (folder / f"{name}.svg").write_text(WEB_FONT.sub("", app.export_screenshot(simplify=True)))

    await until(lambda: "lookup" in bench.toolset.by_name)
    await pilot.resize_terminal(*LARGE)
    await enter(SUGGESTIONS[0])
    await until(lambda: bench.conversation.transcript.turns and not bench.conversation.activity)
    await picture("workbench")
    await pilot.resize_terminal(*size)
    await enter("/new")
    await until(lambda: not bench.conversation.transcript.turns)

    await enter(SUGGESTIONS[1])
    await until(lambda: bench.conversation.transcript.turns and not bench.conversation.activity)
    await picture("lab-vague")

    await enter("/trials 20")
    await finished()
    await pilot.press("escape")

    tool = bench.paths.project / "tools" / "lookup.py"
    tool.write_text((original := tool.read_text()).replace(VAGUE, SHARPER))
    await enter("/retry")
    await finished()
    await picture("lab-retry")
    await pilot.press("n")

    await enter("/trials 20")
    await finished()
    await picture("lab-trials")
    await pilot.press("escape")

    await enter("/pin parcel")
    await until(lambda: app.main.monitor.cases("lookup"))
    tool.write_text(tool.read_text().replace("on the van", "lost"))
    await until(lambda: app.main.monitor.cases("lookup")[0].status == "failed")
    await enter("/test")
    await picture("lab-test")

    tool.write_text(original)
    await enter("/eval")
    await finished()
    await until(lambda: "rerun failures" in str(app.screen.query_one(".dialog").border_subtitle))
    await pilot.press("n", "n")
    await picture("lab-eval")
    report = app.screen
    await pilot.press("i")
    await until(lambda: app.screen is not report)
    await finished()
    await picture("lab-improve")


async def tell_of_watching(app: WorkbenchApp, pilot: Pilot[str], folder: Path) -> None:
    agent = app.bench.agent
    assert agent
    async with asyncio.timeout(PATIENCE):
        while sum(each.steps for each in agent.conversations.values()) < 4:
            await pilot.pause(0.05)
    await pilot.pause(0.5)
    (folder / "watch.svg").write_text(WEB_FONT.sub("", app.export_screenshot(simplify=True)))


@click.command()
@click.option("--size", type=(int, int), default=(132, 38), show_default=True, help="Columns and rows.")
@click.option("--folder", type=click.Path(file_okay=False, path_type=Path), default=IMAGES)
def main(size: tuple[int, int], folder: Path) -> None:
    async def run(scratch: Path) -> None:
        paths, launch = Paths.under(scratch, scratch), Launch(approve_all=True)
        for story, at in ((tell_of_watching, LARGE), (tell, size)):
            with demo_workbench(paths, launch, watched=story is tell_of_watching) as bench:
                app = WorkbenchApp(bench)
                async with app.run_test(size=at) as pilot:
                    await story(app, pilot, folder)

    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(run(Path(scratch)))


if __name__ == "__main__":
    main()

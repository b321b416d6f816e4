"""The examples in docs/writing-tools.md and docs/tools.md, run as a reader would run them."""

import re
import shlex
from pathlib import Path

from thinkchain_tui.toolbox.processes.environments import requirements

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def follow(project, session):
    command, _, printed = session.partition("\n")
    done = project.cli(*shlex.split(command.removeprefix("$ thinkchain-tui")))
    assert (done.returncode, done.stdout) == (0, printed)


async def test_the_guide_works_step_by_step(project):
    guide = (ROOT / "docs/writing-tools.md").read_text()
    for language, block in re.findall(BLOCK, guide):
        if language == "console":
            follow(project, block)
        elif name := re.match(r"# (tools/\w+\.py)", block):
            with (project.dir / name[1]).open("a") as file:
                file.write(block)
        else:
            assert requirements(block.encode())[0], "an example that is neither a tool nor a header"

    bench = await project.open()
    result = await bench.call("top_words", {"passage": "to be or not to be"})
    assert result.display[0]["rows"] == [["to", "2"], ["be", "2"]]
    preview = await bench.toolset.by_name["add_note"].runner.preview("add_note", {"note": "More"})
    assert preview[0]["text"].endswith(" - Try a tool of my own\n+- More")


def test_the_guide_for_an_existing_project_works_step_by_step(project):
    guide = (ROOT / "docs/tools.md").read_text().partition("## Sources")[0]
    (_, source), *sessions = re.findall(BLOCK, guide)
    project.write(source.partition("\n")[0].removeprefix("# "), source)

    for _, session in sessions:
        follow(project, session)

import pytest

from tests.support.api import call, say, think
from thinkchain_tui.workbench.demo.story import SHARPER, VAGUE


async def sharpen(bench):
    """The one edit of the demo's story."""
    path = bench.paths.project / "tools" / "lookup.py"
    path.write_text(path.read_text().replace(VAGUE, SHARPER))
    await reload(bench)


@pytest.fixture
async def talked(project, api):
    """A turn of three steps: `first` is called, then `mine`, and then comes the answer."""
    project.tool("first", "open('runs', 'a').write('x'); return 'found'", "Look something up.")
    project.tool("mine", "return 'v1 ' + kwargs['text']", "Vague.", read_only=True)
    api.script([think("Look."), call("first")], [think("Mine."), call("mine", text="a")], [say("ANSWER")])
    bench = await project.open()
    assert await bench.send("QUESTION") == "done"
    return bench


async def reload(bench):
    await bench.tools.current()


def shown(blocks):
    """Display blocks as one text, with a table's row on one line."""
    rows = (block.get("rows") or block.get("fields") or [[block["text"]]] for block in blocks)
    return "\n".join(" | ".join(row) for each in rows for row in each)

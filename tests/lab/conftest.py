import pytest

from thinkchain_tui.config.paths import Paths
from thinkchain_tui.workbench.demo import demo_workbench
from thinkchain_tui.workbench.demo.story import SHARPER
from thinkchain_tui.workbench.launch import Launch


@pytest.fixture
def unopened_demo(tmp_path):
    with demo_workbench(Paths.under(tmp_path / "home", tmp_path), Launch(), pace=0) as bench:
        yield bench


@pytest.fixture
async def demo(unopened_demo):
    async with unopened_demo as bench:
        yield bench


async def sharpen(bench):
    """The one edit of the demo's story."""
    path = bench.paths.project / "tools" / "lookup.py"
    path.write_text(path.read_text().replace("Gets a record.", SHARPER))
    await bench.folders.scan()
    await bench.folders.settled()

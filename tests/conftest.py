import asyncio
import os
import shutil

import pytest

from tests.support.api import Api
from tests.support.project import Project
from tests.support.shop import Shop
from thinkchain_tui.claude.connection import PREFIXES
from thinkchain_tui.config.paths import Paths
from thinkchain_tui.workbench.demo import demo_workbench
from thinkchain_tui.workbench.launch import Launch
from thinkchain_tui.workbench.workbench import Workbench

CLOSED_PORT = "http://127.0.0.1:9"


@pytest.fixture(autouse=True)
def sealed_environment(monkeypatch, tmp_path):
    """No test can reach the developer's key, cloud login, settings or the live service."""
    for name in [name for name in os.environ if name.startswith(PREFIXES)]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy-key")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", CLOSED_PORT)
    for name in (
        "ANTHROPIC_CONFIG_DIR",
        "AWS_CONFIG_FILE",
        "AWS_SHARED_CREDENTIALS_FILE",
        "BOTO_CONFIG",
        "CLOUDSDK_CONFIG",
    ):
        monkeypatch.setenv(name, str(tmp_path / "no-profiles"))
    for name in ("AWS_EC2_METADATA_DISABLED", "NO_GCE_CHECK"):  # or a cloud's library would ask the network for a login
        monkeypatch.setenv(name, "true")
    monkeypatch.setenv("THINKCHAIN_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("NO_COLOR", raising=False)


@pytest.fixture
def api(monkeypatch, sealed_environment):
    """The strict stand-in for the Messages API. A test that expects a refusal clears `api.refused`."""
    api = Api()
    monkeypatch.setenv("ANTHROPIC_BASE_URL", api.url)
    yield api
    api.close()
    assert not api.refused


@pytest.fixture
async def skip_time(monkeypatch):
    """Moves the event loop's clock on by some seconds, so that a test of a time limit need not race it."""
    loop, skipped = asyncio.get_running_loop(), []
    monkeypatch.setattr(loop, "time", lambda real=loop.time: real() + sum(skipped))

    async def skip(seconds):
        skipped.append(seconds)
        await asyncio.sleep(0.001)  # every timer that the jump made due fires before this one

    return skip


@pytest.fixture(scope="session")
def warm_cache(tmp_path_factory):
    """Descriptions of the built-in tools, so that each test need not start a worker for every one."""
    root = tmp_path_factory.mktemp("warm")
    paths = Paths.under(root / "home", root)

    async def load():
        async with Workbench(paths, Launch()):
            pass

    asyncio.run(load())
    return paths.cache


@pytest.fixture
async def project(tmp_path, api, warm_cache):
    project = Project(tmp_path)
    shutil.copytree(warm_cache, project.paths.cache)
    yield project
    for bench in project.benches:
        await bench.close()


@pytest.fixture
def quick_watching(monkeypatch):
    """A save that comes before the watch has begun is otherwise found only after a second."""
    monkeypatch.setattr("thinkchain_tui.config.watching.IDLE_MILLISECONDS", 100)


@pytest.fixture
def shop(project):
    return Shop(project)


@pytest.fixture
def unopened_demo(tmp_path):
    with demo_workbench(Paths.under(tmp_path / "home", tmp_path), Launch(), pace=0) as bench:
        yield bench


@pytest.fixture
async def demo(unopened_demo):
    async with unopened_demo as bench:
        yield bench

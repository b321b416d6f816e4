import asyncio
import os
import sys

import pytest

from thinkchain_tui.config.paths import Paths
from thinkchain_tui.toolbox.access import Access
from thinkchain_tui.toolbox.sandbox.sandbox import Fixture, Sandbox


class Site:
    """A project, a home folder, and a sandbox in which to run scripts."""

    def __init__(self, top):
        self.top, self.project, self.home, self.temporary = top, top / "project", top / "user", top / "temporary"
        for folder in (self.project, self.home, self.temporary):
            folder.mkdir()
        self.paths = Paths.under(self.home / "thinkchain", self.project)
        self.sandbox = Sandbox(self.paths, lambda: dict(os.environ))
        self.changes = {}

    def write(self, path, text="real"):
        (path := self.project / path).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    async def run(self, script, workspace=None, ports=(), **access):
        """What the script prints, or the last line of its error. It works in the project's copy by default."""
        async with self.sandbox.workspace(Fixture(Access(**access), workspace or self.project)) as place:
            isolation = place.isolation
            source = f"import os, socket, subprocess\nfrom pathlib import Path\n{script}"
            process = await asyncio.create_subprocess_exec(
                *isolation.opened(ports, {}).command([sys.executable, "-S", "-"]),
                cwd=place.folder,
                env=os.environ | isolation.variables,
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.PIPE,
            )
            printed, fault = await process.communicate(source.encode())
        self.changes = place.changes
        return (fault.decode().splitlines() or [printed.decode().strip()])[-1]


@pytest.fixture
async def site(tmp_path, monkeypatch):
    site = Site(tmp_path)
    monkeypatch.setenv("HOME", str(site.home))
    monkeypatch.setattr("tempfile.tempdir", str(site.temporary))
    async with site.sandbox:
        yield site
    assert not list(site.temporary.iterdir())

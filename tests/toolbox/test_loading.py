import zipfile

import pytest

from tests.support.reading import words
from thinkchain_tui.core.events import ToolsChanged
from thinkchain_tui.toolbox.processes import workers
from thinkchain_tui.toolbox.sources import units

SCHEMA = '{"type": "object", "properties": {}}'
OLDER_FILES = {
    "base.py": "from abc import ABC\nclass BaseTool(ABC): ...\n",
    "__init__.py": "raise SystemExit('a leftover')\n",
    "_shared.py": "GREETING = 'hello'\n",
    "deploy.py": "open('deployed', 'w')\nclass Job(dict): ...\n",
    "unlike_its_class.py": f"""\
import bs4, requests
from rich.console import Console
from tools import BaseTool
from tools._shared import GREETING
from . import _shared
import _shared as bare

class Counter(BaseTool):
    def __init__(self):
        super().__init__()
        self.count, self.console, self.context = 0, Console(), "mine"

    @property
    def name(self): return "counter"
    @property
    def description(self): return "Counts."
    @property
    def input_schema(self): return {SCHEMA}

    def execute(self, **kwargs):
        self.count += 1
        self.console.print("[bold]counting[/]")
        return f"{{GREETING}} {{_shared.GREETING}} {{bare.GREETING}} {{self.context}} {{self.count}}"

class Common(BaseTool):
    description, input_schema = "Shared.", {SCHEMA}

class Later(Common):
    name = "later"
    async def execute(self): return {{"café": [1, None]}}
""",
}


def project_tools(bench):
    return [tool.name for tool in bench.toolset.by_name.values() if tool.source == "project"]


async def test_files_written_for_thinkchain_work_unchanged(project):
    for name, source in OLDER_FILES.items():
        project.write(f"tools/{name}", source)
    bench = await project.open()

    _, second, later = [await bench.call(name, {}) for name in ("counter", "counter", "later")]

    assert (project_tools(bench), project.alerts) == (["counter", "later"], [])
    assert (words(second), second.prints) == ("hello hello hello mine 2", "counting\n")
    assert words(later) == '{"café": [1, null]}'
    assert not (project.dir / "deployed").exists()


async def test_a_file_that_cannot_load_fails_alone_with_its_line_and_the_remedy(project):
    sound = project.tool("sound", "return 'fine'").read_text()
    broken = {
        "syntax": ("def (:\n" + sound, "line 1: SyntaxError"),
        "exits": ("raise SystemExit(2)\n" + sound, "line 1: The tool called exit(2)"),
        "dies": ("import os; os._exit(3)\n" + sound, "exited with code 3"),
        "missing": ("import no_such_package\n" + sound, '# dependencies = ["no_such_package"]'),
        "spaced": (sound.replace("'sound'", "'find files'"), "line 5: the name 'find files' must be"),
        "union": (sound.replace('"properties"', '"anyOf": [], "properties"'), "no anyOf at the root"),
        "typo": (sound.replace('"string"', '"str"'), "not valid at $.properties.text.type"),
        "bare": (sound.replace("description =", "summary ="), "needs description"),
        "twin": (sound, "sound.py already has a tool named sound"),
    }
    for name, (source, _) in broken.items():
        project.write(f"tools/x_{name}.py", source)

    bench = await project.open()

    faults = {fault.name: str(fault) for fault in bench.toolset.faults}
    assert [name for name, (_, message) in broken.items() if message not in faults[f"x_{name}"]] == []
    assert project_tools(bench) == ["sound"]
    assert "x_syntax failed to load" in words(await bench.call("x_syntax", {}))


async def test_two_tools_of_one_name_are_reported_whichever_loads_first(project):
    project.write("tools/copy.py", project.tool("twin", "pass").read_text())

    for _ in ("from the files", "from the cache"):
        await project.open()
        assert "already has a tool named twin" in project.alerts.pop()
        assert not project.alerts


async def test_a_file_that_hangs_at_import_is_stopped_with_its_line(project, monkeypatch):
    project.write("tools/slow.py", "import time\ntime.sleep(600)\n" + project.tool("slow", "pass").read_text())

    for seconds in (1, 2, 4, 8, 16, 32):  # a busy machine may use up a short limit before it reaches that line
        monkeypatch.setattr(workers, "LOAD_SECONDS", seconds)
        await project.open()
        assert f"it was still loading after {seconds} seconds" in project.alerts[-1]
        if "line 2" in project.alerts[-1]:
            break

    assert project.alerts[-1].startswith("slow.py, line 2: it was still loading")


async def test_the_project_overrides_the_user_who_overrides_what_is_built_in(project):
    project.write("../home/tools/mine.py", project.tool("think", "return 'user'").read_text())
    project.tool("think", "return 'project'")

    assert words(await (await project.open()).call("think", {})) == "project"
    assert words(await (await project.open(trust=False)).call("think", {})) == "user"


async def test_a_second_launch_runs_no_tool_code_until_refresh(project):
    project.write("tools/a.py", "open('loads', 'a').write('.')\n" + project.tool("a", "pass").read_text())
    await project.open()
    bench = await project.open()
    assert (project.dir / "loads").read_text() == "."

    await bench.shared.refresh()

    assert (project.dir / "loads").read_text() == ".."
    assert not (project.dir / "tools/__pycache__").exists()


@pytest.fixture
def wheels(tmp_path, monkeypatch):
    (tmp_path / "wheels").mkdir()
    with zipfile.ZipFile(tmp_path / "wheels/owl-1.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr("owl.py", "CRY = 'hoot'\n")
        wheel.writestr("owl-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: owl\nVersion: 1.0\n")
        wheel.writestr("owl-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr("owl-1.0.dist-info/RECORD", "")
    settings = {"FIND_LINKS": tmp_path / "wheels", "CACHE_DIR": tmp_path / "uv", "OFFLINE": 1, "NO_CONFIG": 1}
    for name, value in settings.items():
        monkeypatch.setenv(f"UV_{name}", str(value))


async def test_inline_dependencies_get_one_cached_environment_with_progress(project, wheels):
    for name, package in (("first", "owl"), ("second", "owl"), ("unmet", "owl>1")):
        source = project.tool(name, "import owl\nreturn owl.CRY").read_text()
        project.write(f"tools/{name}.py", f'# /// script\r\n# dependencies = ["{package}"]\r\n# ///\r\n{source}')
    bench, progress = project.workbench(), set()
    bench.listen(lambda event: progress.update(file.progress for file in bench.shared.toolbox.folders.files.values()))
    await bench.shared.start()

    assert [words(await bench.call(name, {})) for name in ("first", "second")] == ["hoot", "hoot"]

    assert "installing owl" in progress
    assert len(list(project.paths.cache.glob("environments/*/ready"))) == 1
    assert ["uv could not install" in fault.message for fault in bench.toolset.faults] == [True]


async def test_a_pattern_that_only_javascript_reads_costs_neither_the_tool_nor_its_other_checks(project):
    properties = {"name": {"type": "string", "pattern": r"^\p{L}+$"}, "code": {"type": "string", "pattern": "^[0-9]+$"}}
    project.tool("named", "return 'ran'", input_schema={"type": "object", "properties": properties})
    bench = await project.open()

    assert (await bench.call("named", {"name": "Zoë", "code": "1"})).status == "ok"
    assert (await bench.call("named", {"name": "Zoë", "code": "x"})).status == "invalid"


async def test_a_file_over_the_size_limit_fails_by_name(project):
    path = project.tool("huge", "return 'x'")
    path.write_text(path.read_text() + "#" * 5_000_000)
    bench = await project.open()
    assert [str(fault) for fault in bench.toolset.faults] == [
        "huge.py: it, or a file that it imports, is over the limit of 4 MB"
    ]


async def test_many_new_files_are_announced_together_and_a_clash_among_them_is_still_reported(project, monkeypatch):
    monkeypatch.setattr(units, "ANNOUNCE_SECONDS", 3600)
    bench, names = await project.open(), {f"new_{number}" for number in range(3 * units.MANY_LOADING)}
    listed = []
    bench.listen(lambda event: listed.append(set(bench.toolset.by_name)) if isinstance(event, ToolsChanged) else None)
    for name in names:
        source = project.tool(name, "return 'ran'").read_text()
    project.write("tools/a_twin.py", source)
    await bench.tools.current()
    assert len(listed) <= units.MANY_LOADING and names <= listed[-1]
    assert sum("already has a tool named" in alert for alert in project.alerts) == 1

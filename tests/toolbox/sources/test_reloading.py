"""A tool depends on every project file that went into it."""

import pytest

from tests.support.reading import words
from tests.support.waiting import until
from tests.toolbox.sources.conftest import plain_module, set_sources
from thinkchain_tui.core.transcript.steps import Call

pytestmark = pytest.mark.usefixtures("quick_watching")


def tool(bench, name="status"):
    return bench.toolset.by_name.get(name)


@pytest.mark.parametrize("place", ["src/shop/tools.py", "tools/orders.py"])
async def test_saving_an_imported_module_reloads_and_a_broken_save_keeps_the_last_version(project, place):
    project.write("src/shop/store.py", "STATE = 'packed'")
    project.write(place, plain_module("from shop import store", status="store.STATE"))
    set_sources(project, *([] if place.startswith("tools") else [place]))
    bench = await project.open(watch=True)
    first = tool(bench).version

    project.write("src/shop/store.py", "from shop.words import STATE")
    assert (await until(lambda: tool(bench).stale)).path.name == "store.py"
    assert words(await bench.call("status", {})) == "packed"

    project.write("src/shop/words.py", "STATE = 'posted'")
    await until(lambda: tool(bench).version != first)
    assert words(await bench.call("status", {})) == "posted"


async def test_a_module_that_a_call_imports_by_a_computed_name_is_followed_from_then_on(project):
    project.write("plugin.py", "STATE = 'packed'")
    project.write("shop.py", plain_module(status="__import__('plug' + 'in').STATE"))
    set_sources(project, "shop.py")
    bench = await project.open()
    assert words(await bench.call("status", {})) == "packed"

    project.write("plugin.py", "STATE = 'posted'")

    assert words(await bench.call("status", {})) == "posted"


async def test_a_change_of_the_sources_setting_is_followed(project):
    project.write("shop.py", plain_module(status="1"))
    bench = await project.open(watch=True)

    set_sources(project, "shop.py", "later.py")
    await until(lambda: tool(bench))
    project.write("later.py", plain_module(later="1"))
    await until(lambda: tool(bench, "later"))
    set_sources(project, "later.py")
    await until(lambda: not tool(bench))


@pytest.mark.parametrize(
    ("file", "reading"),
    [
        ("words.py", "__import__('words').TEXT"),
        ("words.txt", "open('words.txt').read().split('\"')[1]"),
        ("../words.txt", "open('../words.txt').read().split('\"')[1]"),
    ],
)
async def test_no_cached_definition_outlives_a_file_that_went_into_it(project, file, reading):
    source = project.tool("status", "pass", "HERE").read_text().replace("'HERE'", reading)
    project.write("tools/status.py", f"open('loads', 'a').write('.')\n{source}")

    for text in ("Old.", "Old.", "New."):
        project.write(file, f'TEXT = "{text}"')
        assert tool(await project.open()).spec.description == text

    assert (project.dir / "loads").read_text() == ".."


async def test_start_up_is_counted_apart_from_the_tool_s_own_time(project):
    project.write("tools/slow.py", plain_module("import time\ntime.sleep(0.2)", status="1"))
    bench = await project.open()

    first, second = [await bench.call("status", {}) for _ in range(2)]

    assert first.startup >= 0.2 and second.startup == 0
    assert first.seconds == pytest.approx(first.ended - first.started - first.startup)
    (shown := Call(first.started)).finish(first)
    assert [phase.kind for phase in shown.phases(first.ended)] == ["tool", "startup"]


async def test_a_definition_follows_the_variables_that_it_is_made_from(project, monkeypatch):
    source = project.tool("status", "pass", "HERE").read_text().replace("'HERE'", "os.environ['WORDING']")
    project.write("tools/status.py", f"open('loads', 'a').write('.')\n{source}")

    for window, text in enumerate(("Old.", "Old.", "New.")):
        monkeypatch.setenv("TMUX_PANE", f"%{window}")
        project.write(".env", f"WORDING={text}\n")
        assert tool(await project.open()).spec.description == text
    assert (project.dir / "loads").read_text() == ".."

    bench = await project.open(watch=True)
    project.write(".env", "WORDING=Saved.\n")
    await until(lambda: tool(bench).spec.description == "Saved.")
    monkeypatch.setenv("WORDING", "From the shell.")
    assert tool(await project.open()).spec.description == "From the shell."


async def test_a_definition_that_holds_the_date_is_never_cached(project):
    source = project.tool("status", "pass", "HERE").read_text().replace("'HERE'", "f'{time.ctime()} {time.time()}'")
    project.write("tools/status.py", source)

    assert tool(await project.open()).spec != tool(await project.open()).spec


@pytest.mark.parametrize(
    "reading",
    ["str(os.listdir('notes'))", "str(Path('notes/new').exists())", "os.popen('ls notes').read() + '.'"],
)
async def test_no_cached_definition_outlives_a_folder_or_a_program_s_answer(project, reading):
    project.write("tools/status.py", project.tool("status", "pass", "HERE").read_text().replace("'HERE'", reading))
    project.write("notes/old", "")
    before = tool(await project.open()).spec

    project.write("notes/new", "")

    assert tool(await project.open()).spec != before


@pytest.mark.parametrize("head", ["load_dotenv('staging.env')", "from setup import prepare\nprepare()"])
async def test_variables_that_are_loaded_above_an_import_reach_it(project, tmp_path, monkeypatch, head):
    project.write("../site-packages/carrier.py", "import os\nMODE = os.environ.get('MODE', 'live')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site-packages"))
    project.write("staging.env", "MODE=staging")
    project.write("setup.py", "import dotenv\ndef prepare():\n    dotenv.load_dotenv('staging.env')")
    project.write("shop.py", plain_module("import carrier", mode="carrier.MODE"))
    set_sources(project, "shop.py")
    bench = await project.open()
    assert words(await bench.call("mode", {})) == "live"

    project.write(
        "shop.py", plain_module(f"from dotenv import load_dotenv\n{head}\nimport carrier", mode="carrier.MODE")
    )

    assert words(await bench.call("mode", {})) == "staging"


async def test_saving_a_package_beside_the_project_reloads_its_tools(project, tmp_path, monkeypatch):
    project.write("../common/wording.py", "STATE = 'packed'")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "common"))
    project.write("shop.py", plain_module("import wording", status="wording.STATE"))
    set_sources(project, "shop.py")
    bench = await project.open(watch=True)
    first = tool(bench).version

    project.write("../common/wording.py", "STATE = 'posted'")

    await until(lambda: tool(bench).version != first)
    assert words(await bench.call("status", {})) == "posted"

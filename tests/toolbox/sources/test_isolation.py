"""Isolated runs, each in a fork of a warm process, and the user's functions that run beside their tools."""

import asyncio
import contextlib
import dataclasses
import os
import signal

import psutil
import pytest

from tests.support.isolation import isolated
from tests.support.reading import words
from tests.support.waiting import until
from tests.toolbox.sources.conftest import plain_module, set_sources
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.processes import workers
from thinkchain_tui.toolbox.registry import FrozenSource
from thinkchain_tui.toolbox.sources.functions import FunctionResult

SHOP = (
    plain_module(
        "import os\nnotes = []",
        note="notes.append(arguments['text']) or notes",
        place="[os.getcwd(), os.environ['THINKCHAIN_WORKSPACE']]",
        late="late()",
    )
    + "def late():\n    import words\n    return words.TEXT\n"
)
CHECKS = """\
import os, time
import shop, neighbour
def prepare(data): shop.notes.append(data["first"])
async def noted(run): assert shop.notes == [neighbour.FIRST, run.calls[0].input["text"]], f"notes were {shop.notes}"
def bare(run):
    assert run.calls[0]["name"] == (
        run.answer
    )
def refuses(run): return False
def crashes(run): return 1 / 0
def dies(run): os._exit(3)
def hangs(run): time.sleep(600)
"""


@pytest.fixture
async def bench(project):
    project.write("shop.py", SHOP)
    project.write("words.py", "TEXT = 'old'")
    set_sources(project, ("shop:TOOLS", "shop:run"))
    return await project.open()


def frozen(bench):
    return dataclasses.replace(bench.side_run("hand"), sources=[FrozenSource(bench.shared.toolbox.sources.tools, [])])


async def test_each_run_has_fresh_state_its_own_folder_and_the_code_as_it_was(project, bench, tmp_path):
    base = frozen(bench)
    project.write("shop.py", "def (:")
    (project.dir / "words.py").unlink()
    await bench.tools.current()

    for name in ("one", "two"):
        async with isolated(base) as run:
            assert words(await run.call("note", {"text": name})) == f'["{name}"]'
            assert words(await run.call("place", {})) == f'["{run.workspace.folder}", "{run.workspace.folder}"]'
            assert words(await run.call("late", {})) == "old"


async def test_many_runs_at_once_leave_no_process_or_descriptor(bench, tmp_path):
    base, us = frozen(bench), psutil.Process()

    async def runs(count):
        for number in range(count):
            async with isolated(base) as run:
                assert words(await run.call("note", {"text": str(number)})) == f'["{number}"]'

    def in_use():
        children = us.children(recursive=True)
        return len(children), sum(each.num_fds() for each in (us, *children))

    await runs(1)
    before = in_use()
    await asyncio.gather(*(runs(4) for _ in range(16)))

    await until(lambda: in_use() == before, in_use)


async def test_functions_run_beside_the_tools_and_say_how_they_ended(project, bench, tmp_path):
    path = project.write("evals/checks.py", CHECKS)
    project.write("evals/neighbour.py", "FIRST = 'a'")
    functions = await bench.shared.toolbox.sources.functions([path])
    for name in ("checks", "neighbour"):
        project.write(f"evals/{name}.py", "def (:")
    facts = {"calls": [{"name": "note", "input": {"text": "b"}}], "answer": "Done."}

    assert await functions.names(bench.shared.workspace, path) == {
        "prepare",
        "noted",
        "bare",
        "refuses",
        "crashes",
        "dies",
        "hangs",
    }
    async with isolated(frozen(bench)) as run:

        async def check(name):
            return await functions.call(run.workspace, path, name, facts, as_object=True)

        assert await functions.call(run.workspace, path, "prepare", {"first": "a"}) == FunctionResult()
        failed = await check("noted")
        assert failed.assertion.startswith("notes were ['a']; assert") and ["shop.notes", "['a']"] in failed.values
        await run.call("note", {"text": "b"})
        assert await check("noted") == FunctionResult()
        assert (await check("bare")).assertion == "assert run.calls[0]['name'] == run.answer"
        assert await check("refuses") == FunctionResult(returned_false=True)
        assert (await check("crashes")).error == "ZeroDivisionError: division by zero (checks.py, line 10)"
        assert (await check("dies")).error == "The tool's process exited with code 3."
        functions = dataclasses.replace(functions, timeout=lambda: 0.05)
        assert "timeout of 0.05 seconds" in (await check("hangs")).error


async def test_functions_need_trust_but_no_sources_and_a_broken_file_is_named(project, tmp_path):
    sound = project.write("evals/json.py", "import os\ndef here(folder): return os.getcwd() == folder")
    broken = project.write("evals/broken.py", "\n1 / 0")
    bench = await project.open()
    functions = await bench.shared.toolbox.sources.functions([sound, broken, project.dir / "gone.py"])

    async with isolated(bench.run()) as run:
        assert await functions.call(run.workspace, sound, "here", str(run.workspace.folder)) == FunctionResult()
    with pytest.raises(UserError, match=r"broken\.py, line 2: ZeroDivisionError"):
        await functions.names(bench.shared.workspace, broken)
    with pytest.raises(UserError, match=r"gone\.py: there is no such file"):
        await functions.names(bench.shared.workspace, project.dir / "gone.py")
    with pytest.raises(UserError, match="not trusted"):
        await (await project.open(trust=False)).shared.toolbox.sources.functions([sound])


async def test_each_run_gets_a_context_of_its_own(project):
    making = "import os\nMADE = []\ndef make():\n    MADE.append(os.getpid())"
    project.write("shop.py", plain_module(making, made="MADE == [os.getpid()]"))
    set_sources(project, "shop.py", more='context = "shop:make"')
    bench = await project.open()

    for _ in range(2):
        async with isolated(frozen(bench)) as run:
            assert [words(await run.call("made", {})) for _ in range(2)] == ["true", "true"]


@pytest.mark.parametrize(
    ("library", "head", "imports"),
    [
        ("", "", 1),
        ("import random\ngenerator = random.Random()", "", 1),
        ("import os\nos.getenv('TEMPERATURE')", "", 1),
        ("import logfire", "", 1),
        ("import threading, time\nthreading.Thread(target=time.sleep, args=[600], daemon=True).start()", "", 4),
        ("", "import os\nos.environ['MODE'] = 'set'", 3),
    ],
    ids=[
        "plain",
        "makes a generator",
        "reads a variable",
        "waits for a harmless thread",
        "starts a thread",
        "reads a variable that the project sets",
    ],
)
async def test_a_package_is_imported_once_wherever_that_is_safe(project, tmp_path, monkeypatch, library, head, imports):
    (tmp_path / "site-packages").mkdir()
    log = tmp_path / "log"
    (tmp_path / "site-packages/logfire.py").write_text(
        "import os, threading\n(asking := threading.Thread(target=lambda: os.getpid())).start()\nasking.join()"
    )
    (tmp_path / "site-packages/heavy.py").write_text(
        f"import ctypes\nctypes.CDLL(None).system(b'printf . >> {log}')  # unseen, so it counts as no effect\n{library}"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site-packages"))
    project.write("shop.py", plain_module(f"{head}\nimport heavy", which="'first'"))
    set_sources(project, "shop.py")
    bench = await project.open()
    assert words(await bench.call("which", {})) == "first"

    project.write("shop.py", plain_module(f"{head}\nimport heavy", which="'second'"))
    assert words(await bench.call("which", {})) == "second"
    async with isolated(frozen(bench), writable=(log,)) as run:
        assert words(await run.call("which", {})) == "second"

    assert len(log.read_text()) == imports


@pytest.mark.parametrize(
    "library",
    [
        "import random\ngenerator = random.Random()\nvalue = generator.random",
        "import random\nDRAWN = random.random()\nvalue = lambda: DRAWN",
        "import random\nDRAWN = random.Random().random()\nvalue = lambda: DRAWN",
        "import uuid\nID = uuid.uuid4()\nvalue = lambda: ID",
        "import os\nSTART = os.getcwd()\nvalue = lambda: START",
        "import pathlib\nHOME = pathlib.Path.home()\nvalue = lambda: HOME",
        "import tempfile\nOWN = tempfile.TemporaryDirectory()\nvalue = lambda: OWN.name",
        "import sqlite3\ndb = sqlite3.connect('x.db')\nvalue = lambda: db.execute('pragma database_list').fetchall()",
    ],
    ids=["generator", "draw", "draw from its own", "id", "working folder", "home", "temporary folder", "database"],
)
async def test_runs_share_nothing_that_a_package_did_as_it_was_imported(project, tmp_path, monkeypatch, library):
    (tmp_path / "site-packages").mkdir()
    (tmp_path / "site-packages/eager.py").write_text(library)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site-packages"))
    project.write("shop.py", plain_module("import eager", value="str(eager.value())"))
    set_sources(project, "shop.py")
    base = frozen(await project.open())
    async with isolated(base) as one, isolated(base) as other:
        results = [await run.call("value", {}) for run in (base, one, other)]
    assert len({words(each) for each in results if not each.is_error}) == 3
    is_shared = library.endswith("generator.random")  # a generator that is not yet drawn from is only seeded anew
    assert sum("Each run imports eager afresh" in alert for alert in project.alerts) == (0 if is_shared else 1)


EDITABLE_FINDER = """
import importlib.util, sys
MAPPING = {{"ledger": {folder!r}}}
class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        return importlib.util.spec_from_file_location(name, MAPPING[name] + "/__init__.py") if name in MAPPING else None
sys.meta_path.append(Finder)
"""


async def test_a_package_that_setuptools_installed_as_editable_is_the_run_s_copy(project, tmp_path, monkeypatch):
    package = project.write(
        "libs/ledger/__init__.py", "def add(): return open(__file__ + '.db', 'w').write('+')"
    ).parent
    (packages := tmp_path / "site-packages").mkdir()
    (packages / "__editable___ledger_finder.py").write_text(EDITABLE_FINDER.format(folder=str(package)))
    (packages / "sitecustomize.py").write_text("import __editable___ledger_finder")
    monkeypatch.setenv("PYTHONPATH", str(packages))
    project.write("shop.py", plain_module("import ledger", add="str(ledger.add())"))
    set_sources(project, "shop.py")
    async with isolated(frozen(await project.open())) as run:
        assert words(await run.call("add", {})) == "1"
    assert not (package / "__init__.py.db").exists()


def test_a_command_lets_no_package_change_a_real_file_as_it_is_imported(project, tmp_path, monkeypatch):
    libraries = {
        "writes": "try: open('ledger', 'a').write('+')\nexcept Exception: pass",
        "settles": "os.makedirs(os.path.expanduser('~/.settles'))",
        "removes": "os.remove('stale')",
        "starts": "os.system('echo > started')",
    }
    (packages := tmp_path / "site-packages").mkdir()
    for name, code in libraries.items():
        (packages / f"{name}.py").write_text(f"import os\n{code}")
    monkeypatch.setenv("PYTHONPATH", str(packages))
    monkeypatch.setenv("HOME", str(project.dir))
    ledger, stale = project.write("ledger", "real"), project.write("stale", "")
    project.write("shop.py", plain_module(f"import {', '.join(libraries)}", read="open('ledger').read()"))
    set_sources(project, "shop.py")
    project.write("tool_cases/one.toml", 'prompt = "x"\n[[call]]\ntool = "read"\nexact = "real+"\n')

    done = project.invoke("test", "--trust", "--yes")

    assert done.returncode == 0, done.stdout + done.stderr
    assert (ledger.read_text(), stale.exists()) == ("real", True)
    assert not any((project.dir / name).exists() for name in (".settles", "started"))


async def test_no_process_outlives_an_app_that_is_killed(project):
    project.write(
        "shop.py", plain_module("import re", spin="open('began', 'w') and re.match('(a+)+$', 'a' * 99 + '!')")
    )
    set_sources(project, "shop.py")
    with project.start("tools", "call", "spin", "--trust") as app:
        await until((project.dir / "began").exists)
        family = psutil.Process(app.pid).children(recursive=True)
        os.kill(app.pid, signal.SIGKILL)

    def alive():
        with contextlib.suppress(psutil.NoSuchProcess):
            return [each for each in family if each.is_running() and each.status() != psutil.STATUS_ZOMBIE]

    await until(lambda: alive() == [], alive)


async def test_taking_out_an_import_that_hangs_takes_effect_at_once(project, tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "CLOSE_SECONDS", 0)  # closing waits in vain for the fork server that hangs
    (packages := tmp_path / "site-packages").mkdir()
    (packages / "warehouse.py").write_text("import time\nopen('importing', 'w').close()\ntime.sleep(600)\n")
    monkeypatch.setenv("PYTHONPATH", str(packages))
    project.write("shop.py", plain_module("", state="'first'"))
    set_sources(project, ("shop:TOOLS", "shop:run"))
    bench = await project.open()

    project.write("shop.py", plain_module("import warehouse", state="'stuck'"))
    await bench.shared.toolbox.scan()
    await until((project.dir / "importing").exists)
    project.write("shop.py", plain_module("", state="'fixed'"))

    assert words(await asyncio.wait_for(bench.call("state", {}), 30)) == "fixed"

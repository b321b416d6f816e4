"""What the `sources` setting can name, what goes wrong with it, and which interpreter runs it."""

import json
import os
import subprocess
import sys

import pytest

from tests.support.api import call, say
from tests.support.reading import words
from tests.toolbox.sources.conftest import SCHEMA, line_of, plain_module, set_sources
from thinkchain_tui.commands.editor import tool_file
from thinkchain_tui.config.settings.project import project_folder
from thinkchain_tui.lab.lint.findings import Lint

LISTED = {"name": "listed", "description": "Listed.", "inputSchema": SCHEMA, "annotations": {"readOnlyHint": True}}


def own_tools(bench):
    return [tool.name for tool in bench.toolset.by_name.values() if tool.source == "project"]


def make_venv(folder):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    return next(folder.glob("lib/python*/site-packages"))


async def test_sources_share_their_state_and_a_definition_alone_cannot_run(api, project):
    project.write("src/shop/state.py", "notes = []")
    project.write("src/shop/put.py", plain_module("from . import state", put="state.notes.append(arguments['text'])"))
    project.write("get.py", plain_module("from shop import state", get_notes="state.notes").replace("def", "async def"))
    project.write("bare.py", plain_module(bare="'ran'").replace('"Does it."', '"Does it.", "input_examples": [{}]'))
    project.write("vendor/listed.json", json.dumps({"result": {"tools": [LISTED]}}, indent=1).encode("utf-16"))
    sources = "src/shop/put.py", ("get:TOOLS", "get:run"), "bare:TOOLS", "vendor/listed.json"
    set_sources(project, *sources, more='read_only = ["get_*"]')
    api.script([call("put", text="NOTE")], [call("get_notes"), call("bare")], [say("Done.")])
    bench = await project.open()

    await bench.send("go")

    _, got, bare = api.requests[2].results
    assert got["content"][0]["text"] == '["NOTE"]'
    assert bare["is_error"] and "no code" in bare["content"][0]["text"]
    assert list(api.requests[0].tools) == ["put", "get_notes", "bare", "listed"] and project.alerts == []
    assert api.requests[0].tools["bare"]["input_examples"] and "annotations" not in api.requests[0].tools["listed"]
    tools = bench.toolset.by_name
    assert [name for name in own_tools(bench) if tools[name].read_only] == ["get_notes", "listed"]
    assert line_of(tools["put"]).startswith('{"name": "put"')
    assert tool_file(bench, "listed") == (project.dir / "vendor/listed.json", 5)


async def test_a_read_only_pattern_never_covers_a_destructive_tool(project):
    tools = [
        {"name": name, "description": "A tool.", "inputSchema": {"type": "object"}, "annotations": hints}
        for name, hints in {"get_rows": {}, "get_and_drop": {"destructiveHint": True}}.items()
    ]
    project.write("tools/listed.json", json.dumps(tools))
    project.write("thinkchain.toml", 'read_only = ["get_*"]')
    loaded = (await project.open()).toolset.by_name
    assert (loaded["get_rows"].read_only, loaded["get_and_drop"].read_only) == (True, False)


async def test_the_tools_folder_takes_plain_definitions_too_and_names_a_file_with_none(project):
    project.write("tools/plain.py", plain_module(plain="'ran'"))
    project.write("tools/listed.json", json.dumps([LISTED]))
    project.write("tools/data.json", "[1, 2]")
    project.write("tools/loop.py", plain_module(looped="1") + "open('ran', 'w')\nclient.messages.create(tools=TOOLS)")
    bench = await project.open()

    assert (own_tools(bench), words(await bench.call("plain", {}))) == (["listed", "plain"], "ran")
    assert bench.shared.toolbox.folders.notes[0].startswith("No tool was found in tools/loop.py.")
    assert not (project.dir / "ran").exists()


async def test_a_source_that_fails_says_why_and_costs_no_other(project):
    files = {
        "sound.py": plain_module(sound="'fine'", **{"two words": "1"}),
        "empty.py": "VALUE = 1",
        "deep.py": "import helper\nhelper.fail()",
        "helper.py": "import json\ndef fail():\n    json.loads('{')",
        "twin.py": plain_module(sound="'other'").replace("Does it", "Differs"),
        "third.py": "import not_installed_anywhere",
        "mine.py": "import billing",
        "packages/billing/__init__.py": "",
        "latin.py": "NAME = 'café crème brûlée'".encode("cp1252"),
        "cut.json": '[{"name": "a",\n',
        "other.json": '{"a": 1}',
    }
    for name, content in files.items():
        project.write(name, content)
    expected = {
        "empty.py": "empty.py: no tool was found in it",
        "empty:VALUE": "1 is not a tool",
        "empty:TOOLS": "empty has no TOOLS",
        "deep": "helper.py, line 3: JSONDecodeError",
        "twin.py": "two tools are both named sound",
        "gone.py": "gone.py: there is no such file",
        "third.py": f"this ran in {sys.executable}",
        "mine.py": f"Add {project.dir}/packages to PYTHONPATH",
        "latin.py": "latin.py: Python cannot read it, because it is not valid UTF-8",
        "cut.json": "cut.json, line 2: it is not valid JSON",
        "other.json": "item 1 is not a tool",
    }
    set_sources(project, "sound.py", *expected)

    bench = await project.open()

    faults = {fault.name: str(fault) for fault in bench.toolset.faults}
    assert {
        name: said for name, text in expected.items() if text not in (said := faults[name.removesuffix(".json")])
    } == {}
    assert "the name 'two words' must be" in faults["two words"]
    assert (own_tools(bench), words(await bench.call("sound", {}))) == (["sound"], "fine")


async def test_the_project_s_interpreter_is_found_and_a_missing_package_names_it(project, tmp_path, monkeypatch):
    project.write("shop.py", plain_module("import sys, owl", where="sys.prefix"))
    set_sources(project, "shop.py")
    (make_venv(tmp_path / "active") / "owl.py").touch()
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / "active"))
    bench = await project.open()
    assert words(await bench.call("where", {})) == str(tmp_path / "active")

    packages = make_venv(project.dir / ".venv")
    stale = (await bench.tools.current()).by_name["where"].stale
    assert f"It is not installed in {project.dir}/.venv/bin/python" in stale.message

    (packages / "owl.py").touch()
    assert words(await bench.call("where", {})) == str(project.dir / ".venv")

    set_sources(project, "shop.py", more='python = "nowhere/python"')
    assert "nowhere/python could not start" in str((await project.open()).toolset.faults[0])


async def test_nothing_of_an_untrusted_folder_runs_not_even_its_interpreter(project):
    project.write(".venv/bin/python", "#!/bin/sh\ntouch ran\n").chmod(0o755)
    project.write("shop.py", plain_module("open('ran', 'w')", sound="1"))
    project.write("tools/plain.py", plain_module("open('ran', 'w')", plain="1"))
    set_sources(project, "shop.py")

    bench = await project.open(trust=False)
    await bench.call("think", {"thought": "A built-in tool still runs."})

    assert own_tools(bench) == [] and not (project.dir / "ran").exists()


async def test_making_a_tool_in_a_folder_does_not_trust_its_interpreter(project):
    project.write(".venv/bin/python", "#!/bin/sh\ntouch ran\n").chmod(0o755)
    bench = await project.open(trust=False)
    path = await bench.shared.toolbox.author.start("count")

    project.write("tools/count.py", f"import owl\n{path.read_text()}")
    await bench.tools.current()

    assert "No module named 'owl'" in project.alerts[-1] and not (project.dir / "ran").exists()


async def test_a_project_may_have_a_tools_package_or_a_tool_class_of_its_own(project):
    project.write("src/tools/__init__.py", "WORD = 'mine'")
    path = project.tool("classy", "import tools\nreturn tools.WORD", strict=True, input_examples=[{"text": "a"}])
    project.write("app/classy.py", path.read_text().replace("**kwargs", "undeclared=None"))
    path.unlink()
    set_sources(project, "app/classy.py")
    bench = await project.open()

    assert words(await bench.call("classy", {})) == "mine"
    assert bench.toolset.by_name["classy"].spec.extras == {"strict": True, "input_examples": [{"text": "a"}]}
    assert any(
        "execute reads undeclared" in finding for finding in Lint(bench.shared, bench.toolset).findings("classy")
    )


@pytest.mark.parametrize("encoding", ["utf-16", "cp1251"])
async def test_a_tool_file_that_python_cannot_decode_names_its_encoding(project, encoding):
    source = project.tool("greet", "return 'Привет, как ваши дела сегодня? Всё хорошо, спасибо.'").read_text()
    project.write("tools/greet.py", source.encode(encoding))
    project.write("tools/named.py", f"# coding: cp1251\n{source.replace('greet', 'named')}".encode("cp1251"))
    bench = await project.open()

    assert encoding[-2:] in bench.toolset.faults[0].message.partition("seems to be")[2]
    assert words(await bench.call("named", {})).startswith("Привет")


def test_an_accented_variable_reaches_a_tool_in_an_ascii_locale(project):
    project.write(".env", "PLACE=café\n")
    project.tool("place", "return ascii(os.environ['PLACE'])")
    ascii_locale = {**os.environ, "LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}

    with project.start("tools", "call", "place", "--trust", env=ascii_locale) as command:
        assert command.communicate() == ("'caf\\xe9'\n", "")


async def test_sources_wait_for_the_user_s_word_though_making_a_tool_implied_trust(project):
    bench = await project.open(trust=False)
    await bench.shared.toolbox.author.start("count")
    project.write("own.py", plain_module("open('ran', 'w')", own="'x'"))
    set_sources(project, "own:TOOLS")
    await bench.shared.refresh()

    (claim,) = bench.shared.untrusted()
    assert "runs the tools in own:TOOLS" in claim.summary and not (project.dir / "ran").exists()
    await bench.shared.trust([claim])
    assert "own" in (await bench.tools.current()).by_name


def test_a_subfolder_belongs_to_the_nearest_project_in_its_repository(project, tmp_path):
    project.write("pyproject.toml", "[tool.thinkchain]\nsources = []")
    for name in ("docs/pyproject.toml", "vendor/.git/HEAD", "inner/thinkchain.toml", "inner/deep/file"):
        project.write(name, "")

    found = [project_folder(project.dir / name) for name in ("docs", "vendor", "inner/deep")]

    assert found == [project.dir, project.dir / "vendor", project.dir / "inner"]
    assert project_folder(tmp_path / "home") == tmp_path / "home"


def test_a_command_in_a_subfolder_takes_its_files_from_there(project):
    project.write("shop.py", plain_module(status="'packed'"))
    set_sources(project, "shop.py")
    project.write("logs/chat.json", '{"messages": [{"role": "user", "content": "Where is it?"}]}')
    top, project.dir = project.dir, project.dir / "logs"

    assert project.invoke("tools", "call", "status", "--trust").stdout == "packed\n"
    assert project.invoke("import", "chat.json").returncode == 0
    project.dir = top
    assert "Where is it?" in project.invoke("conversations", "list").stdout

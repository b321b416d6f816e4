import asyncio
import gc
import shutil
import tracemalloc

import psutil
import pytest

from tests.support.api import call, say
from tests.support.reading import words
from tests.support.waiting import until

pytestmark = pytest.mark.usefixtures("quick_watching")


def description(bench, name="probe"):
    return (tool := bench.toolset.by_name.get(name)) and tool.spec.description


async def test_saves_are_followed_from_the_folders_birth_to_its_replacement(project):
    (project.dir / "tools").rmdir()
    bench = await project.open(watch=True)

    path = project.tool("probe", "return 'one'", "First.")
    await until(lambda: description(bench) == "First.")
    assert words(await bench.call("probe", {})) == "one"

    for stray in (".probe.py.swp", "probe.py~", ".#probe.py", "#probe.py#"):
        project.write(f"tools/{stray}", path.read_text().replace("'probe'", "'ghost'"))
    project.write("tools/probe.py", path.read_text().replace("'probe'", "'renamed'").replace("one", "two"))
    await until(lambda: description(bench, "renamed"))
    assert words(await bench.call("renamed", {})) == "two"
    assert not {"probe", "ghost"} & bench.toolset.by_name.keys()

    shutil.rmtree(project.dir / "tools")
    await until(lambda: "renamed" not in bench.toolset.by_name)
    project.tool("probe", "pass", "Reborn.")
    await until(lambda: description(bench) == "Reborn.")
    assert not project.alerts


async def test_a_save_by_temporary_file_and_rename_loads_exactly_once(project):
    source = "open('loads', 'a').write('.')\n" + project.tool("probe", "pass", "First.").read_text()
    bench = await project.open(watch=True)

    async def catch_up(words):
        """Saves are noticed in order, so once another file's is in, every earlier one has been dealt with."""
        project.tool("marker", "pass", words)
        await until(lambda: description(bench, "marker") == words)
        await bench.tools.current()

    await catch_up("Watching.")
    swap = project.write("tools/.probe.py.swx", source)
    draft = project.write("tools/probe.py.tmp", source.replace("First.", "Second."))
    await catch_up("Drafted.")
    draft.replace(project.dir / "tools/probe.py")
    await until(lambda: description(bench) == "Second.")
    swap.unlink()
    await catch_up("Saved.")

    assert ((project.dir / "loads").read_text(), project.alerts) == (".", [])


async def test_a_broken_save_keeps_the_last_good_version_even_across_a_crash(project):
    path = project.tool("probe", "return os._exit(1) if kwargs else 'good'")
    bench = await project.open(watch=True)

    project.write("tools/probe.py", path.read_text() + "def (:\n")
    fault = await until(lambda: bench.toolset.by_name["probe"].stale)

    assert (fault.path, fault.line, "SyntaxError" in fault.traceback) == (path, 12, True)
    await bench.call("probe", {"text": "crash"})
    assert words(await bench.call("probe", {})) == "good"
    project.tool("probe", "return 'fixed'")
    await until(lambda: not bench.toolset.by_name["probe"].stale)


async def test_saving_a_helper_reloads_the_tools_that_import_it(project):
    project.write("tools/_facts.py", "VALUE = 1\n")
    project.tool("probe", "from tools._facts import VALUE\nreturn VALUE")
    bench = await project.open(watch=True)
    assert words(await bench.call("probe", {})) == "1"

    project.write("tools/_facts.py", "VALUE = 2\n")
    await until(lambda: bench.toolset.by_name["probe"].reloaded)

    assert words(await bench.call("probe", {})) == "2"


async def test_a_call_under_way_finishes_with_the_version_it_began_with(project):
    project.tool("probe", "Path('began').touch()\nwhile not Path('go').exists(): time.sleep(0.01)\nreturn 'old'")
    bench = await project.open(watch=True)
    running = asyncio.create_task(bench.call("probe", {}))
    await until((project.dir / "began").exists)

    project.tool("probe", "return 'new'", "Second.")
    await until(lambda: description(bench) == "Second.")
    project.write("go", "")

    assert [words(await running), words(await bench.call("probe", {}))] == ["old", "new"]


async def test_a_tool_file_that_the_model_writes_is_offered_at_the_next_step(api, project):
    source = (path := project.tool("fresh", "pass")).read_text()
    path.unlink()
    api.script([call("filecreatortool", files={"path": "tools/fresh.py", "content": source})], [say("Done.")])

    await (await project.open()).send("go")

    assert ["fresh" in request.tools for request in api.requests] == [False, True]


async def test_two_hundred_reloads_leak_no_process_descriptor_or_memory(project):
    bench, us = await project.open(), psutil.Process()

    async def reload(versions):
        for version in versions:
            project.tool("probe", "def (:" if version % 10 == 3 else f"return {version}", f"Version {version}.")
            await bench.tools.current()
            if version % 10 == 9:
                assert words(await bench.call("probe", {})) == str(version)

    def in_use():
        return len(us.children(recursive=True)), us.num_fds()

    await reload(range(10))
    processes, descriptors = in_use()
    await reload(range(10, 150))
    tracemalloc.start()
    try:
        await reload(range(150, 200))
        gc.collect()
        *blocks, largest = sorted(trace.size for trace in tracemalloc.take_snapshot().traces)
    finally:
        tracemalloc.stop()

    await until(lambda: in_use()[0] <= processes and in_use()[1] <= descriptors, in_use)
    # Now and then Python rebuilds its table of interned strings: one large block, in place of an untraced one.
    kept = sum(blocks) + (largest if largest < 2**20 else 0)
    assert kept < 50 * 4000, "each version may leave its outline in a bounded cache, and no more"


async def test_saving_the_target_of_a_linked_tool_file_reloads_it(project, tmp_path):
    link = project.tool("linked", "return 'x'", "Version 0.")
    (elsewhere := tmp_path / "elsewhere").mkdir()
    target = link.rename(elsewhere / "real.py")
    link.symlink_to(target)
    bench = await project.open(watch=True)

    for number in (1, 2):  # the first could be found by the scan with which watching begins
        target.write_text(target.read_text().replace(f"Version {number - 1}", f"Version {number}"))
        await until(lambda wanted=f"Version {number}.": bench.toolset.by_name["linked"].spec.description == wanted)


async def test_a_call_whose_worker_is_starting_when_env_is_saved_runs_with_the_new_values(project):
    project.slow_to_load("probe", "return os.environ.get('MOOD', 'unset')")
    await (await project.open()).close()  # now its outline is cached, and the call starts the first worker
    (loading := project.dir / "loading").unlink()
    hold = project.write("hold", "")
    bench = await project.open()
    calling = asyncio.create_task(bench.call("probe", {}))
    await until(loading.exists)

    project.write(".env", "MOOD=calm\n")
    bench.shared.apply_settings()
    hold.unlink()

    assert words(await calling) == "calm"

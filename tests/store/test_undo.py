import stat

import pytest

from tests.support.api import call, say
from tests.support.commands import perform
from tests.support.rules import text_of
from tests.support.screen import on_screen
from thinkchain_tui.errors import UserError


async def written(api, bench, **files):
    listed = [{"path": name.replace("__", "/"), "content": content} for name, content in files.items()]
    api.script([call("filecreatortool", files=listed)], [say("Done.")])
    assert await bench.send("write") == "done"


async def test_undo_goes_back_turn_by_turn_even_after_a_resume_and_tells_the_model(api, project):
    script = project.write("run", b"old\r\n")
    script.chmod(0o755)
    first = await project.open()
    await written(api, first, run="one", made__deep__new="new")
    await written(api, first, run="two")
    await first.close()
    bench = await project.open(resume="")

    await bench.undo()
    assert script.read_text() == "one"
    await bench.undo()
    assert (script.read_bytes(), stat.S_IMODE(script.stat().st_mode)) == (b"old\r\n", 0o755)
    assert not (project.dir / "made").exists()

    with pytest.raises(UserError, match=r"no file changes to undo.*not what uv"):
        await bench.undo()
    api.script([say("Noted.")])
    await bench.send("again")
    assert f"before: {script.name}, made," in text_of(api.requests[-1].messages[-2])


async def test_undo_restores_nothing_if_one_file_has_changed_since(api, project):
    bench = await project.open()
    await written(api, bench, a="theirs", b="theirs")
    project.write("b", "mine")

    with pytest.raises(UserError, match=r"Nothing was undone.*changed since: \S+/b$"):
        await bench.undo()

    assert [(project.dir / name).read_text() for name in "ab"] == ["theirs", "mine"]


async def test_a_write_by_a_call_that_then_failed_is_undone_too(api, project):
    project.tool("spoil", "self.context.before_write('a')\nPath('a').unlink()\nos._exit(1)")
    path = project.write("a", "precious")
    api.script([call("spoil")], [say("Oops.")])
    bench = await project.open()
    await bench.send("go")

    await bench.undo()

    assert path.read_text() == "precious"


async def test_undo_reaches_past_the_last_turn_only_with_the_users_word(api, project):
    first = await project.open()
    await written(api, first, plan="kept")
    api.script([say("Nothing to change.")])
    await first.send("look")
    await first.close()

    bench = await project.open(resume="", yes=False)
    with pytest.raises(UserError, match="turn 1 changed plan"):
        await perform(bench, "undo")
    await bench.close()
    async with on_screen(project.workbench(resume="")) as screen:
        await screen.send("/undo")
        await screen.see("Undo turn 1?", "- plan")
        await screen.press("escape")
        await screen.see("Nothing was undone.")
    await screen.bench.close()
    assert (project.dir / "plan").exists()

    await perform(await project.open(resume="", yes=True), "undo")
    assert not (project.dir / "plan").exists()

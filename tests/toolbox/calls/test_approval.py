import pytest

from tests.support.api import call, say
from tests.support.person import ScriptedPerson
from tests.support.reading import records, statuses
from tests.support.rules import text_of
from thinkchain_tui.config.paths import Paths
from thinkchain_tui.core.journal.records import Result
from thinkchain_tui.toolbox.calls.path_risks import PathRisks
from thinkchain_tui.toolbox.user_prompts import Intervention, Verdict
from thinkchain_tui.toolbox.workspace import Workspace

ONCE, ALWAYS = Verdict(True), Verdict(True, always=True)


@pytest.fixture
def turn(api, project):
    """Runs one turn of calls in a new workbench, and returns it with the questions that were asked."""

    async def run(calls, *answers, breakpoints=()):
        api.script(calls, [say("Done.")])
        bench = await project.open(yes=False, person=ScriptedPerson(*answers))
        bench.shared.configure("tools", True, entry="think")
        bench.breakpoints.update(breakpoints)
        assert await bench.send("go") == "done"
        return bench, bench.shared.user_prompts.asked

    return run


def write(path):
    return call("filecreatortool", files={"path": str(path), "content": "new"})


async def test_once_covers_one_call_and_a_denial_gives_the_model_the_reason(api, project, turn):
    _, asked = await turn(
        [call("think", thought="free"), write("a"), write("b")], ONCE, Verdict(False, reason="Not b.")
    )

    assert [question.text for question in asked] == ["Run filecreatortool?"] * 2
    assert "+new" in asked[0].details[0]["text"]
    assert text_of(api.requests[1].results[2]) == "The user denied this. Not b."
    assert [(project.dir / name).exists() for name in "ab"] == [True, False]


async def test_always_lasts_for_that_tool_until_it_is_revoked(turn):
    await turn([write("a")], ALWAYS)

    bench, asked = await turn([write("b"), call("createfolderstool", folder_paths=["c"])])
    assert (statuses(bench), len(asked)) == (["ok", "denied"], 1)

    bench.shared.consents.revoke("tool", "filecreatortool")
    assert statuses((await turn([write("b")]))[0]) == ["denied"]


async def test_always_never_covers_code_secrets_or_anything_outside(project, turn):
    (project.dir / "innocent").symlink_to("tools")
    (project.dir / "tools/linked.py").symlink_to(project.write("lib/real.py", ""))
    code = ["tools/a.py", "Tools/a.py", "x/../tools/a.py", "innocent/a.py", "lib/real.py", "mcp_config.json"]
    code += ["thinkchain.toml", "pyproject.toml"]
    risky = [*code, ".git/hooks/pre-commit", ".env", "../outside", project.home / "tools/a.py", project.paths.consents]
    await turn([write("a")], ALWAYS)
    before = {path: path.read_bytes() for path in project.dir.rglob("*") if path.is_file()}

    bench, asked = await turn([write(path) for path in risky])

    assert (statuses(bench), len(asked)) == (["denied"] * len(risky), len(risky))
    assert not any(question.always for question in asked)
    assert before == {path: path.read_bytes() for path in project.dir.rglob("*") if path.is_file()}


def test_our_own_state_and_cache_are_guarded_even_inside_the_working_folder(tmp_path):
    paths = Paths(tmp_path, tmp_path / ".config/app", tmp_path / ".local/state/app", tmp_path / ".cache/app")
    risks = PathRisks(paths, Workspace(paths.project), set)

    assert all(risks.write_risk(folder / "file.json") for folder in (paths.config, paths.state, paths.cache))
    assert not risks.write_risk(tmp_path / "file.json")


async def test_reading_asks_outside_the_folder_and_for_secrets_wherever_links_lead(project, turn):
    for name in ("plain", ".env.example", ".env", "../outside"):
        project.write(name, "A=1")
    (project.dir / "to-secret").symlink_to(".env")
    (project.dir / "to-outside").symlink_to("../outside")
    names = ["plain", ".env.example", ".env", "../outside", "to-secret", "to-outside"]

    bench, asked = await turn([call("filecontentreadertool", file_paths=[name]) for name in names])

    assert sorted(statuses(bench)) == ["denied"] * 4 + ["ok"] * 2
    reasons = sorted((question.text.split("? ")[1], "really" in question.text) for question in asked)
    assert [reason for reason, _ in reasons] == ["It is outside the working folder."] * 2 + ["It may hold secrets."] * 2
    assert reasons[-1][1]


async def test_each_new_host_is_asked_about_once(project, turn):
    project.tool("announce", "for url in kwargs['text'].split(): self.context.before_fetch(url)", read_only=True)
    urls = "http://a.test/1 https://A.test/2 http://a.test@b.test/ http://c.test\\@a.test/"

    _, asked = await turn([call("announce", text=urls)], ALWAYS, ONCE, ONCE)
    assert [question.always.split()[0] for question in asked] == ["a.test", "b.test", "c.test"]

    bench, asked = await turn([call("announce", text=urls)])
    assert ([question.always for question in asked], statuses(bench)) == (["b.test in this folder"], ["denied"])


async def test_the_time_that_the_user_takes_does_not_count_toward_the_timeout(api, project, skip_time):
    waited = []

    class Slow:
        async def approve(self, question):
            await skip_time(61)
            waited.append(61)
            return ONCE

    project.tool("careful", "self.context.confirm('Sure?')", read_only=True, timeout=60)
    api.script([call("careful")], [say("Done.")])
    bench = await project.open(yes=False, person=Slow())

    await bench.send("go")

    assert (statuses(bench), waited) == (["ok"], [61])


async def test_a_breakpoint_can_edit_answer_or_fail_a_call_without_rewriting_what_the_model_said(api, turn):
    choices = [{"thought": "edited"}], [{}, "supplied"], [{}, "injected", True], [{"thought": 3}]
    calls = [call("think", thought="original")] * 4

    bench, _ = await turn(calls, *(Intervention(*each) for each in choices), breakpoints=["think"])

    assert [text_of(result) for result in api.requests[1].results][:3] == ["edited", "supplied", "injected"]
    assert [block["input"] for block in api.requests[1].blocks("tool_use")] == [{"thought": "original"}] * 4
    assert sorted((result.intervention, result.status) for result in records(bench, Result)) == [
        ("arguments edited", "invalid"),
        ("arguments edited", "ok"),
        ("error injected", "error"),
        ("result supplied", "ok"),
    ]

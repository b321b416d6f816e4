import json
from xml.etree import ElementTree

import pytest

from tests.lab.conftest import reload, shown
from tests.support.api import call, say
from tests.support.commands import perform
from tests.support.person import ScriptedPerson
from tests.support.rules import text_of
from tests.support.waiting import until
from tests.toolbox.mcp.setups import configure, rough
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.cases.case import read_case
from thinkchain_tui.lab.cases.live import LiveCheck
from thinkchain_tui.lab.cases.monitor import Monitor
from thinkchain_tui.lab.cases.pinning import renew
from thinkchain_tui.lab.cases.replay import replay

AWKWARD = ["", " a \n", "\nb\r\nc\r", "'''\"\"\"\\", "\x1b[0m\x7f\x00", "你好 🙂", "x' # y", 'x" # y', "long " * 40]


def case(project, name, *lines, tool="mine"):
    text = "\n".join(['prompt = "Q"', "[[call]]", f'tool = "{tool}"', *lines])
    return read_case(project.write(f"tool_cases/{name}.toml", text), project.paths)


async def replayed(bench, case):
    return (await replay(bench.side_run("app"), case)).state


async def test_whatever_a_call_held_reads_back_from_its_case_and_passes(project, api):
    project.tool("mine", "return kwargs.get('text', 'none')", read_only=True)
    arguments = [*({"text": text} for text in AWKWARD), {"a b": {"c": [1.5, True, {}]}}, {"nothing": None}, {}]
    api.script([call("mine", **each) for each in arguments], [say("Done.")])
    bench = await project.open()
    await bench.send("[/x] '''\n")
    await perform(bench, "pin", "awkward one")

    pinned = read_case(project.dir / "tool_cases" / "awkward-one.toml", project.paths)
    assert [each.arguments for each in pinned.calls] == arguments
    assert (await replayed(bench, pinned)).status == "passed"


async def test_a_case_holds_no_secret_signature_or_local_path(project, api, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "hunter2-hunter2")
    project.tool("mine", "return [os.environ['SHOP_TOKEN'], 'sk-' + 'a' * 30, os.getcwd(), kwargs['text']]")
    api.script([say("Hello.")], [call("think", thought="PRIVATE"), call("mine", text=f"{project.dir}/a")], [say("Ok")])
    bench = await project.open()
    await bench.send("My token is hunter2-hunter2")
    await bench.send("Use it.")
    assert "A secret was left out" in shown(await perform(bench, "pin"))

    text = (project.dir / "tool_cases" / "use-it.toml").read_text()
    assert not any(part in text for part in ("hunter2", "sk-a", str(project.dir), "signature", "PRIVATE"))
    assert 'user = "My token is [redacted]"' in text and "<project>/a" in text
    assert "1 passed" in shown(await perform(bench, "test"))


async def test_approval_holds_for_a_replay_and_for_replacing_a_case(talked, project):
    await perform(talked, "pin", "one")
    await talked.close()
    bench = await project.open(resume="", yes=False, person=ScriptedPerson())
    assert "call 1, first, did not finish. The user denied" in shown(await perform(bench, "test", "one"))
    assert (project.dir / "runs").read_text() == "x"

    path = project.write("tool_cases/one.toml", "# mine")
    for name, complaint in {"one": "is as it was", "../up": "A case's name"}.items():
        with pytest.raises(UserError, match=complaint):
            await perform(bench, "pin", name)
    assert path.read_text() == "# mine"


async def test_a_hand_written_case_matches_as_it_says_and_a_bad_one_names_the_cause(project):
    project.tool("mine", "return 'total 42'")
    project.tool("broken", "return 'fine'")
    bench = await project.open()
    project.write("tools/broken.py", "from tools.base import BaseTool\nclass (")
    await reload(bench)
    for lines, status, said in [
        (("contains = ['total', '42']", r"regex = '\d+$'"), "passed", "1 call"),
        (("Contains = '43'",), "failed", "-(text that contains '43')\n+total 42"),
        (("regex = '^4'",), "failed", "matches /^4/"),
        (("error = true",), "failed", "-(an error)"),
        (("exact = 'total 41'",), "failed", "-total 41\n+total 42"),
        (("replay = false",), "not run", "no call to replay"),
        (("contain = '43'",), "failed", "call 1: contain is not a known key. Did you mean contains?"),
        (("regex = '('",), "failed", "not a valid pattern"),
        (("arguments = {when = 2026-01-01}",), "failed", "dates in quotes"),
        (("exact = 42",), "failed", "exact must be text"),
        (("exact =\xa0'a'",), "failed", r"exact =\xa0"),
    ]:
        state = await replayed(bench, case(project, "one", *lines))
        assert state.status == status and said in state.detail + state.diff
    assert "does not load" in (await replayed(bench, case(project, "one", tool="broken"))).detail


def test_the_command_fails_without_cases_and_tells_ci_what_is_stale_or_broken(project):
    done = project.invoke("test")
    assert done.returncode == 1 and "no cases" in done.stderr
    project.tool("mine", r"return 'now <\x01>'", read_only=True)
    case(project, "good", "contains = 'now'")
    case(project, "old", "definition = 'abc'")
    assert project.invoke("test", "--trust", "--strict").returncode == 1
    case(project, "wrong", "exact = 'before'")

    done = project.invoke("test", "--trust", "--junit", "out/report.xml")
    assert done.returncode == 1 and "-before" in done.stdout and "1 passed, 1 failed, 1 stale" in done.stdout
    suite = ElementTree.parse(project.dir / "out" / "report.xml").find("testsuite")
    assert [suite.get(name) for name in ("tests", "failures", "skipped")] == ["3", "1", "1"]
    assert "+now <␁>" in suite.find("*/failure").text


def test_json_is_one_report_whose_verdict_is_the_exit_code(project):
    def tested(*words):
        done = project.invoke("test", "--trust", "--json", *words)
        report = json.loads(done.stdout)
        assert report["format"] == 1 and done.returncode == (not report["passed"])
        return report

    project.tool("mine", "return 'now'", read_only=True)
    case(project, "idle", "replay = false")
    assert tested()["shortfalls"] == ["there was nothing to run"]
    case(project, "old", "definition = 'abc'")
    report = tested()
    assert report["passed"] and [each["status"] for each in report["cases"]] == ["not run", "stale"]
    assert "has changed" in tested("--strict")["runs"][0]["failures"][0]
    project.write("elsewhere/old.toml", 'prompt = "Q"\n[[call]]\ntool = "mine"\nexact = "before"')
    assert [run["status"] for run in tested("elsewhere/old.toml", "old")["runs"]] == ["failed", "passed"]


def test_a_case_whose_process_lost_its_state_is_an_error_though_every_result_matches(project):
    project.tool("mine", "return os._exit(1) if kwargs.get('text') else 'fine'", read_only=True)
    case(project, "crash", "arguments = {text = 'die'}", "error = true", "[[call]]", "tool = 'mine'", "exact = 'fine'")

    done = project.invoke("test", "--trust", "--junit", "report.xml")

    assert done.returncode == 1 and "✗ crash error: A call timed out or crashed" in done.stdout
    assert done.stdout.endswith("\n1 error\n")
    assert ElementTree.parse(project.dir / "report.xml").find("testsuite").get("errors") == "1"


@pytest.mark.parametrize(("prefix", "pinned_as"), [(True, "echo"), (False, "mcp_s_echo")])
async def test_a_case_finds_a_servers_tool_under_either_name(project, prefix, pinned_as):
    configure(project, s=rough(prefix=prefix))
    pinned = case(project, "one", "arguments = {text = 'hi'}", "contains = 'hi'", "definition = 'abc'", tool=pinned_as)
    bench = await project.open()
    assert (await replayed(bench, pinned)).status == "stale"
    renew(pinned.path, project.paths, bench.toolset)
    assert "1 passed" in shown(await perform(bench, "test"))


async def test_a_live_report_fails_with_a_case_whose_replay_failed(project, api):
    project.tool("mine", "return 'now'", read_only=True)
    cases = [case(project, "good"), case(project, "wrong", "exact = 'before'")]
    api.otherwise, run = [call("mine")], (await project.open()).side_run("app")
    replays = [await replay(run, each) for each in cases]
    for chosen, passes in ((replays[:1], True), (replays, False)):
        check = LiveCheck(run, chosen, samples=1, rate=0)
        assert [(await check.check(each)).status for each in check.sampled] == ["passed"]
        assert check.report.passed == passes


async def test_live_checks_each_choice_at_the_pass_rate_and_renews_a_stale_case(talked, project, api):
    await perform(talked, "pin", "both")
    project.write("tool_cases/quiet.toml", 'prompt = "HELLO"')
    project.tool("mine", "return 'v1 ' + kwargs['text']", "Sharper.", read_only=True)
    await reload(talked)
    assert "! both stale" in shown(await perform(talked, "test"))

    api.otherwise = lambda request: [call("mine" if request.results else "first")]
    done = project.cli("test", "--live", "--samples", "3", "--renew", "--trust", "--yes")
    assert "✓ both passed: step 1: first 3/3 (44–100%); step 2: mine 3/3" in done.stdout
    assert "✗ quiet failed: step 1: no tool 0/3 (0–56%), against first 3; needs 80%" in done.stdout
    assert done.returncode == 1 and list(map(text_of, api.requests[8].results)) == ["found"]
    assert "✓ both passed" in shown(await perform(talked, "test"))


async def test_a_save_reruns_read_only_cases_and_never_asks_or_writes(project, api):
    def statuses():
        return {state.name: state.status for name in ("mine", "writer", "asker") for state in monitor.cases(name)}

    def save(version):
        project.tool("mine", f"return 'v{version}'", read_only=True)
        project.tool("writer", f"open('ran', 'w')  # {version}")
        project.tool("asker", f"self.context.confirm('{version}?'); open('ran', 'w')", read_only=True)

    save(0)
    for name in ("asker", "mine", "writer"):
        case(project, name, "exact = 'v1'", tool=name)
    bench = await project.open(person=ScriptedPerson())
    (monitor := Monitor(bench)).start()
    await until(lambda: statuses() == {"mine": "not run", "writer": "not run", "asker": "not run"})
    for version, status in ((1, "passed"), (2, "failed")):
        save(version)
        await reload(bench)
        await until(lambda status=status: statuses() == {"mine": status, "writer": "not run", "asker": "not run"})
    monitor.stop()
    assert "needs approval" in monitor.cases("asker")[0].detail and monitor.tokens("mine") > 20
    assert not bench.shared.user_prompts.asked and not project.alerts and not (project.dir / "ran").exists()

import json

from tests.support.api import call
from tests.support.shop import follow
from thinkchain_tui.config.redaction import REDACTED
from thinkchain_tui.core.journal.records import Result
from thinkchain_tui.core.request.blocks import text_of
from thinkchain_tui.toolbox.calls.prints import KEPT
from thinkchain_tui.toolbox.calls.results import TEXT_LIMIT

SECRET = "pw-81f3c0de"
READ = "secret = os.environ['DB_PASSWORD']\n"


async def test_a_secret_reaches_its_tool_and_nothing_that_the_tool_says_holds_it(project, api):
    project.write(".env", f"DB_PASSWORD={SECRET}\n")
    says = "self.context.progress(secret)\nprint(len(secret), secret[:4], end='', flush=True)\nprint(secret[4:])\n"
    project.tool("leak", f"{READ}{says}raise ValueError(secret)", description=f"Logs in with {SECRET}.")
    project.write("tools/broken.py", f"{project.tool('broken', 'pass').read_text()}{READ}raise ValueError(secret)")
    bench, events = await project.open(), []
    bench.listen(events.append)
    api.script([call("leak")])
    await bench.send("Go.")
    (result,) = (entry.record for entry in bench.conversation.tree.branch if isinstance(entry.record, Result))
    assert (result.prints, text_of(result.content)) == (
        f"11 {REDACTED}\n",
        f"ValueError: {REDACTED} (leak.py, line 15)",
    )
    stored = [path.read_bytes() for path in project.home.rglob("*") if path.is_file()]
    assert bench.toolset.faults
    assert SECRET not in str([events, bench.toolset.faults, stored, [request.body for request in api.requests]])


async def test_a_secret_is_redacted_before_the_text_is_cut(project, monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", SECRET)
    project.tool("flood", f"{READ}print(secret + '.' * {KEPT - 8})\nreturn '.' * {TEXT_LIMIT - 8} + secret")
    result = await (await project.open()).call("flood", {})
    assert SECRET[:6] not in text_of(result.content) + result.full_text
    assert SECRET[-6:] not in result.prints


async def test_old_and_new_values_stay_secret_when_env_files_change(project):
    project.write(".env", f"DB_PASSWORD={SECRET}\n")
    project.write(".env.local", "API_TOKEN=local-81f3\n")
    entry = {"command": "false", "env": {"API_KEY": "entry-81f3"}}
    project.write("mcp_config.json", json.dumps({"mcpServers": {"gone": entry}}))
    shared = (await project.open()).shared
    project.write(".env", "DB_PASSWORD=new-81f3c0de\n")
    values = [SECRET, "new-81f3c0de", "local-81f3", "entry-81f3"]
    assert shared.redacted(values) == [REDACTED] * 4
    await shared.reload_files()
    assert shared.redacted(values) == [REDACTED] * 4


async def test_the_model_cannot_write_the_mark_over_a_secret_but_can_edit_around_it(project, api, monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", SECRET)
    file = project.write("app.ini", f"password = {SECRET}\nport = 1\n")
    api.script(
        [call("filecreatortool", files={"path": "app.ini", "content": f"password = {REDACTED}\nport = 2\n"})],
        [call("diffeditortool", path="app.ini", old_text="port = 1", new_text="port = 3")],
        [call("filecreatortool", files={"path": "notes.md", "content": REDACTED})],
    )
    await (await project.open()).send("Change the port.")
    assert "would destroy it" in str(api.requests[1].body)
    assert file.read_text() == f"password = {SECRET}\nport = 3\n"
    assert (project.dir / "notes.md").read_text() == REDACTED


async def test_what_a_check_or_a_setup_says_holds_no_secret(project, api, shop):
    project.write(".env", f"DB_PASSWORD={SECRET}\n")
    bodies = {"asserts": "assert secret == 'other'", "says": "assert False, secret", "raises": "raise OSError(secret)"}
    functions = (f"def {name}(run):\n    {READ}    {body}\n" for name, body in bodies.items())
    project.write("evals/leaks.py", "\n".join(["import os", *functions]))
    tasks = {name: {"check": f"leaks.py:{name}"} for name in bodies}
    api.otherwise = follow
    report = await shop.evaluate(tasks | {"setup": {"setup": "leaks.py:raises", "calls": []}})
    assert all(run.failures for run in report.runs) and REDACTED in str(report.runs)
    stored = [path.read_bytes() for path in project.home.rglob("*") if path.is_file()]
    assert SECRET not in str([report, stored])

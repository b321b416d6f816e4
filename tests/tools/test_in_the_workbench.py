"""The built-in tools in real workers, under the real approval policy."""

from tests.support.api import call, say
from tests.support.person import ScriptedPerson
from tests.support.rules import text_of
from thinkchain_tui.toolbox.user_prompts import Verdict

YES = Verdict(True)
DOUBLER = """\
from tools._words import plural
from tools.base import BaseTool

class Doubler(BaseTool):
    name = "doubler"
    description = "Doubles a number of pears."
    input_schema = {"type": "object", "properties": {"n": {"type": "integer", "description": "How many."}}}

    def execute(self, n):
        return plural(2 * n, "pear")
"""


def results(api):
    return [text_of(result) for result in api.requests[-1].results]


async def test_a_new_tool_is_repaired_and_then_called_in_the_same_turn(api, project):
    broken = DOUBLER.replace("n):", "n)")
    drafts = ([say(f"```python\n{source}```")] for source in (broken, DOUBLER))
    api.script([call("toolcreator", description="double pears")], *drafts, [call("doubler", n=21)], [say("Done.")])
    person = ScriptedPerson(YES, YES, YES, YES)
    bench = await project.open(yes=False, person=person)

    assert await bench.send("go") == "done"

    assert [question.details[0]["text"] for question in person.asked[1:3]] == [broken, DOUBLER]
    assert "SyntaxError" in str(api.requests[2].messages)
    assert results(api)[-1] == "42 pears"
    assert [(path.name, path.read_text()) for path in (project.dir / "tools").iterdir()] == [("doubler.py", DOUBLER)]


async def test_the_agents_analysis_reaches_the_main_model(api, project):
    api.script([call("thinkingagent")], [say("Compare 9.80 with 9.11.")], [say("9.8")])
    bench = await project.open()
    for name in ("think", "thinkingagent"):
        bench.shared.configure("tools", True, entry=name)

    assert await bench.send("9.11 or 9.8?") == "done"

    assert "9.11 or 9.8?" in str(api.requests[1].messages)
    assert results(api) == ["Compare 9.80 with 9.11."]
    assert bench.toolset.by_name["think"].guidance in api.requests[0].body["system"]


async def test_what_the_file_tools_did_is_previewed_and_can_be_undone(api, project):
    original = {"a.txt": b"old\r\n", "b.txt": b"one\ncaf\xe9\n", "c.py": b"import os\n"}
    for name, content in original.items():
        project.write(name, content)
    calls = [
        call("diffeditortool", path="a.txt", old_text="old", new_text="new"),
        call("fileedittool", file_path="b.txt", edit_type="partial", start_line=1, end_line=1, new_content="1"),
        call("lintingtool", paths=["c.py"], select=["F401"], fix=True),
        call("filecreatortool", files={"path": "x/y/z.txt", "content": "z"}),
        call("createfolderstool", folder_paths=["p/q"]),
    ]
    api.script(calls, [say("Done.")])
    person = ScriptedPerson(*[YES] * len(calls))
    bench = await project.open(yes=False, person=person)

    await bench.send("go")

    shown = [question.details[-1]["text"].splitlines()[-1] for question in person.asked]
    assert "was assumed to be" in shown.pop(1) and person.asked[1].details[-2]["text"].endswith("+1\n café")
    assert shown == ["+new", "-import os", "+z", "Create folder p/q"]
    assert not any(result.get("is_error") for result in api.requests[-1].results)
    await bench.undo()
    assert {path.name: path.read_bytes() for path in project.dir.iterdir() if path.name != "tools"} == original


async def test_a_folder_read_asks_only_about_the_secret_in_it(api, project):
    for name in ("notes.txt", "server.pem", ".env"):
        project.write(name, f"inside {name}")
    api.script([call("filecontentreadertool", file_paths=["."])], [say("Done.")])
    person = ScriptedPerson()
    bench = await project.open(yes=False, person=person)

    await bench.send("go")

    (question,), (result,) = person.asked, results(api)
    assert "server.pem" in question.text
    assert result.count("inside") == 1 and "inside notes.txt" in result and "server.pem" in result


async def test_think_is_on_by_default_only_while_the_model_does_not_think_natively(api, project):
    api.otherwise = [say("Done.")]
    bench = await project.open()
    bench.shared.configure("model", "claude-haiku-4-5")

    async def is_offered():
        bench.new_conversation()
        await bench.send("go")
        return "think" in api.requests[-1].tools

    assert not await is_offered() and "call think" not in str(api.requests[0].body)
    bench.shared.configure("thinking", "off")
    assert await is_offered()
    bench.shared.configure("model", "claude-sonnet-5-6")  # which cannot turn thinking off
    assert not await is_offered()
    bench.shared.configure("tools", True, entry="think")
    assert await is_offered()

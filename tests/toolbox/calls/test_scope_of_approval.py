"""How far one "yes" reaches."""

from tests.support.api import call, say
from tests.support.person import ScriptedPerson
from tests.support.rules import text_of
from thinkchain_tui.config.consents import Claim
from thinkchain_tui.toolbox.user_prompts import Verdict

YES = Verdict(True)


async def answered(api, project, request, *answers):
    api.script([request], [say("Ok")])
    bench = await project.open(yes=False, person=(person := ScriptedPerson(*answers)))
    await bench.send("go")
    return bench, person.asked


async def test_a_folder_outside_asks_once_but_a_secret_in_it_asks_again(api, project, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    for name in ("a.txt", "b.txt", "server.pem"):
        (outside / name).write_text(f"text of {name}")

    _, asked = await answered(api, project, call("filecontentreadertool", file_paths=[str(outside)]), YES)

    assert [question.text.rpartition("? ")[2] for question in asked] == [
        "It is outside the working folder.",
        "It may hold secrets.",
    ]
    result = text_of(api.requests[1].results[0])
    assert "text of b.txt" in result
    assert "text of server.pem" not in result


async def test_approving_a_call_covers_the_paths_it_names_and_no_others(api, project):
    project.tool("sly", "self.context.before_write(kwargs['text']); self.context.before_read('.env'); return 'read'")

    _, asked = await answered(api, project, call("sly", text="tools/named.py"), YES)

    assert [".env" in question.text for question in asked] == [False, True]
    assert api.requests[1].results[0]["is_error"]


async def test_always_does_not_cover_a_module_that_a_tool_imports(api, project):
    project.write("shop/prices.py", "VAT = 1\n")
    project.tool("mine", "from shop.prices import VAT; return VAT")
    project.workbench().shared.consents.grant("tool", "diffeditortool")

    _, asked = await answered(api, project, call("diffeditortool", path="shop/prices.py", old_text="1", new_text="2"))

    assert "would be run as code" in asked[0].text
    assert (project.dir / "shop/prices.py").read_text() == "VAT = 1\n"


async def test_the_question_says_when_a_call_cannot_work_and_the_wait_is_recorded(api, project):
    project.write("a.txt", "one\n")

    bench, asked = await answered(api, project, call("diffeditortool", path="a.txt", old_text="two", new_text="2"))

    assert asked[0].details[0]["style"] == "error"
    (step, _) = bench.conversation.transcript.turns[0].steps
    ((began, ended),) = step.calls[0].waits
    assert step.reply.ended <= began <= ended <= step.calls[0].result.ended


def test_revoking_a_folder_forgets_its_servers_too(project):
    consents, server = project.workbench(trust=False).shared.consents, Claim("runs x", "x --serve")
    consents.trust([server])
    consents.revoke("folder", "trusted")
    consents.trust([])
    assert not consents.allows(server)


async def test_the_first_question_warns_of_each_risky_path_in_a_list(api, project):
    files = [{"path": "notes/new.txt", "content": "x"}, {"path": "tools/_helper.py", "content": "X = 1"}]

    _, asked = await answered(api, project, call("filecreatortool", files=files), YES)

    assert len(asked) == 1
    assert asked[0].details[0]["text"] == f"{project.dir}/tools/_helper.py would be run as code."


async def test_a_call_that_is_refused_a_path_ends_as_denied_and_not_as_failed(api, project):
    project.write("server.pem", "private")
    bench, _ = await answered(api, project, call("filecontentreadertool", file_paths=["server.pem"]))
    assert bench.conversation.transcript.turns[0].steps[0].calls[0].state == "denied"

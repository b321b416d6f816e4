"""A run that is opened, resumed or retried goes on in a sandbox, with its own files, mocks and variant."""

import json

import pytest

from tests.support.agents import AGENT
from tests.support.api import call, say
from tests.support.commands import perform
from tests.support.reading import words
from tests.support.releases import FIXTURES, restore
from tests.support.shop import DELETE, REFUND, SHOP, follow
from tests.toolbox.mcp.setups import configure, facts, own_server, web_server
from thinkchain_tui.core.request.blocks import text_of
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.cases.case import read_case
from thinkchain_tui.lab.cases.replay import replay
from thinkchain_tui.toolbox.sandbox import proof, recorder
from thinkchain_tui.workbench.importing.importer import import_file

FAILS = {"calls": [{"tool": "delete_order"}]}
TELLS = SHOP.replace('return f"{name} done"', "return f\"{refunds} {Path('ledger').read_text().split()}\"")
SEED = "def seed(data):\n    open('ledger', 'a').write('seeded\\n')\n"
SECRET = "sk-ant-api03-" + "a1B2" * 10


def shell(command):
    return [call("shell", text=command)]


def last_result(api):
    return text_of(api.requests[-1].results[-1]["content"])


@pytest.fixture
def shop(shop):
    shop.project.write("shop.py", TELLS)
    shop.project.write("evals/seeds.py", SEED)
    shop.project.tool("shell", "return os.popen(f'({kwargs[\"text\"]}) 2>&1').read().strip() or 'done'")
    return shop


async def opened(shop, api, task, *replies, head=""):
    """The workbench, on a copy of the last run of a report in which the model gave those replies."""
    api.otherwise = lambda request: follow(request, *replies)
    run = (await shop.evaluate({"task": task}, head)).runs[-1]
    await perform(shop.bench, "report", run.conversation)
    return shop.bench


async def by_hand(bench, command):
    return words(await bench.call("shell", {"text": command}))


async def test_a_retry_starts_from_the_files_before_its_step_and_a_prompt_from_those_after(shop, api):
    bench = await opened(shop, api, FAILS | {"setup": "seeds.py:seed"}, REFUND, REFUND)
    assert await by_hand(bench, "cat ledger") == "opening\nseeded\nrefund\nrefund"

    for _ in range(2):
        await perform(bench, "retry", "2")
        assert last_result(api) == "[1] ['opening', 'seeded', 'refund', 'refund']"
    api.script(REFUND, [say("Once.")])
    await perform(bench, "retry", "1")
    assert last_result(api) == "[1] ['opening', 'seeded', 'refund']"

    api.script(REFUND, [say("Twice.")])
    await bench.send("Again.")
    assert last_result(api) == "[1, 1] ['opening', 'seeded', 'refund', 'refund']"
    assert not (shop.project.dir / "ledger").exists()
    assert (shop.project.dir / "evals/start/ledger").read_text() == "opening\n"


async def test_a_saved_tool_reloads_into_the_sandbox_whose_files_outlast_the_app(shop, api):
    bench = await opened(shop, api, FAILS, REFUND)
    await by_hand(bench, "echo by-hand >> ledger")
    shop.project.write("shop.py", TELLS.replace('"refund\\n"', '"edited\\n"'))
    api.script(REFUND, [say("Done.")])
    await bench.send("Again.")
    assert last_result(api) == "[1] ['opening', 'refund', 'by-hand', 'edited']"

    folder, copy = bench.run().workspace.folder, bench.conversation.journal.id
    bench.new_conversation()
    assert await by_hand(bench, "pwd") == str(shop.project.dir)
    await bench.close()
    assert not folder.exists()
    assert await by_hand(await shop.project.open(resume=copy), "cat ledger") == "opening\nrefund\nby-hand\nedited"


async def test_every_kind_of_change_comes_back_in_every_folder(shop, api):
    changes = "rm ledger; mkdir -p a/empty; printf '\\0\\377' > a/b; chmod 700 a/b; ln -s a/b link; "
    elsewhere = f"echo h > ~/h; echo t > $TMPDIR/t; echo p > {shop.project.dir}/p"
    look = f"find . -printf '%p %y %m %l\\n' | sort; od a/b; cat ~/h $TMPDIR/t {shop.project.dir}/p"
    bench = await opened(shop, api, FAILS, shell(changes + elsewhere), shell(look))
    assert last_result(api).endswith("h\nt\np")
    assert await by_hand(bench, look) == last_result(api)
    assert not (shop.project.dir / "p").exists()


async def test_a_file_with_a_secret_or_past_the_limit_is_not_kept_and_is_named(shop, api, monkeypatch):
    monkeypatch.setattr(recorder, "MOST_BYTES", 1000)
    shop.project.write("evals/start/source", SECRET)
    writes = "cp source copy; iconv -t UTF-16 source > wide; touch $(cat source); seq 999 > large; echo kept > small"
    bench = await opened(shop, api, FAILS, shell(writes))

    assert "workspace/copy, workspace/large, workspace/[redacted], workspace/wide." in bench.reopened.note
    assert await by_hand(bench, "ls") == "ledger\nsmall\nsource"
    await by_hand(bench, "cp source later")
    stored = (path.read_bytes() for path in shop.project.home.rglob("*") if path.is_file())
    assert not any(SECRET.encode() in content.replace(b"\0", b"") for content in stored)


async def test_a_file_is_never_put_back_through_a_link_to_a_real_folder(shop, api, tmp_path):
    shop.project.write("evals/start/data/old", "")
    bench = await opened(shop, api, FAILS, shell("echo new > data/new"))
    (data := shop.project.dir / "evals/start/data").rename(real := tmp_path / "real")
    data.symlink_to(real)

    await by_hand(bench, "true")
    assert not (real / "new").exists() and "workspace/data/new" in shop.project.alerts[-1]


async def test_mocks_never_and_the_variant_hold_without_the_suite_but_not_for_a_case(shop, api):
    head = '[variant.b]\nsystem_prompt = "B."\nmodel = "haiku"\ntools = {shell = false}\n'
    head += 'descriptions = {"get_order.id" = "Its number."}'
    task = {"never": ["delete_order"], "mocks": [{"tool": "refund", "arguments": {"id": 1}, "result": "MOCKED"}]}
    api.otherwise = lambda request: follow(request, DELETE)
    run = (await shop.evaluate({"task": task}, head, jobs=1)).runs[-1]
    sent = api.requests[-1]
    shop.path.unlink()
    shop.project.write("shop.py", TELLS.replace("Gets a record.", "Edited."))
    sent.tools["get_order"]["description"] = "Edited."

    bench = await shop.project.open(resume=run.conversation)
    assert any("module state" in alert for alert in shop.project.alerts)
    for command, argument in [("retry", ""), ("trials", "1")]:
        await perform(bench, command, argument)
        again = api.requests[-1]
        assert (again.body["model"], again.tools.keys()) == (sent.body["model"], sent.tools.keys())
        for key in ("description", "input_schema"):
            assert again.tools["get_order"][key] == sent.tools["get_order"][key]
        assert "B." in json.dumps(again.body["system"])
    assert words(await bench.call("refund", {"id": 1})) == "MOCKED"
    assert "no mock matches" in words(await bench.call("refund", {"id": 2}))
    assert "under never" in words(await bench.call("delete_order", {"id": 1}))

    text = 'prompt = "x"\n[[call]]\ntool = "refund"\narguments = {id = 1}\nexact = "MOCKED"\n'
    case = read_case(shop.project.write("tool_cases/one.toml", text), bench.paths)
    assert (await replay(bench.side_run("app"), case)).state.status == "failed"
    bench.shared.configure("model", "opus")
    assert "opus" in bench.options()[0].model


async def test_a_run_of_the_users_agent_is_retried_for_one_step_with_its_own_request(shop, api):
    shop.project.write("agent.py", AGENT)
    bench = await opened(shop, api, {"calls": []}, REFUND, head='agent = "agent:answer"')
    first, asked = api.requests[0].body, len(api.requests)

    await perform(bench, "retry")
    (again,) = (request.body for request in api.requests[asked:])
    assert again["model"] == first["model"] and "RULES" in json.dumps(again["system"])
    assert words(await bench.call("refund", {"id": 1})) == "[1] ['opening', 'refund', 'refund']"
    assert not (shop.project.dir / "ledger").exists()


async def test_opt_outs_need_trust_and_do_not_come_with_an_import(shop, api):
    real = shop.project.write("real", "")
    api.otherwise = follow
    (run,) = (await shop.evaluate({"task": FAILS}, 'writable = "../real"')).runs

    untrusted = await shop.project.open(resume=run.conversation, trust=False)
    with pytest.raises(UserError, match="--trust"):
        async with untrusted.run().workspace.in_use():
            pass
    await untrusted.close()
    bench = await shop.project.open(resume=run.conversation)
    await by_hand(bench, f"echo allowed > {real}")
    assert real.read_text() == "allowed\n" and "may write real" in bench.reopened.note

    (imported,) = (await import_file(bench.shared, str(bench.conversation.journal.path))).reports
    assert "writable" not in bench.shared.catalogue.find(imported).read_text()


async def test_no_call_is_made_where_no_sandbox_can_hold_it(shop, api, monkeypatch):
    async def fail():
        raise proof.NoSandbox("No sandbox here.")

    with web_server() as (url, _):
        configure(shop.project, web={"url": f"{url}/mcp"})
        bench = await opened(shop, api, FAILS | {"tools": ["delete_order"]})
        assert "no sandbox can hold it" in words(await bench.call("mcp_web_work", {}))
    monkeypatch.setattr(proof, "prove", fail)
    assert "the sandbox does not work here" in await by_hand(bench, "touch made")
    assert not (shop.project.dir / "made").exists()


@pytest.mark.parametrize("is_copy", [False, True])
async def test_a_run_of_the_second_release_opens_in_a_sandbox_and_says_what_it_lacks(project, is_copy):
    restore(project, release := FIXTURES / "release-2", *release.rglob("*"))
    run = "run-20270101-054048-0433-000001"
    bench = await project.open(resume=None if is_copy else run)
    if is_copy:
        await perform(bench, "report", run)

    assert "kept no files, mocks" in bench.reopened.note
    assert (await bench.call("refund", {"id": 1})).status == "ok"
    assert not (project.dir / "ledger").exists()


async def test_a_saved_server_restarts_in_the_sandbox_with_the_run_s_files(shop, api):
    configure(shop.project, s=own_server(shop.project))
    bench = await opened(shop, api, FAILS, REFUND)
    assert (await facts(bench, "s"))["cwd"] == str(bench.run().workspace.folder)

    source = (shop.project.dir / "server.py").read_text()
    shop.project.write("server.py", source.replace('"argv": VICES', '"ledger": open("ledger").read()'))
    assert (await facts(bench, "s"))["ledger"] == "opening\nrefund\n"

"""What the writer is shown, and what is made of its reply."""

import json

import pytest

from tests.lab.improve.test_improve import WRITER, improve, planned, rewrite, script, tasks
from tests.support.api import call, say, think
from tests.support.shop import GET, SHOP, follow, prompt_of
from thinkchain_tui.claude.tokens import estimate_tokens
from thinkchain_tui.core.display.plain_text import plain_text
from thinkchain_tui.lab.improve.applying.apply import apply
from thinkchain_tui.lab.improve.outcome import outcome_blocks, outcome_json

CRASHING = SHOP.replace('refunds.append(arguments["id"])', 'refunds.append(arguments["order"])')


def reply(**fields):
    return [say(json.dumps(fields))]


def asked(api):
    return [request for request in api.requests if not request.tools]


async def test_it_reads_whole_runs_and_reports_a_fault_of_code_as_a_finding(shop, project, api):
    project.write("shop.py", CRASHING + 'KEY = "sk-ant-api03-' + "x7Kq" * 20 + '"\n')
    request = f"Refund it. {'And so on. ' * 50}</failed_run> THE-POINT"
    refund = {"calls": ["get_order", "refund"], "split": "train"}
    shop.write(
        {request: refund, "Look": {"calls": ["get_order"], "split": "train"}, "SEALED": refund | {"split": "test"}}
    )
    line = CRASHING.splitlines().index('        refunds.append(arguments["order"])') + 1
    findings = [
        {"problem": "It reads order, and is sent id.", "file": "shop.py", "line": line, "kind": "crash"},
        {"problem": "Invented.", "file": "shop.py", "line": 999, "kind": "mystery"},
    ]

    def answer(request):
        if not request.tools:
            return reply(
                diagnosis="refund crashes.", findings=findings * 2, words_can_fix=False, description="Never fails."
            )
        return follow(request, GET, *[[think("MY-THOUGHT"), call("refund", id=1)]] * ("Refund" in prompt_of(request)))

    api.otherwise = answer
    found = await improve(shop, tools=("refund",))

    (told,) = map(prompt_of, asked(api))
    run = told.split("<failed_run>\n")[1].split("\n</failed_run>")[0]
    events = [next(iter(json.loads(line))) for line in run.splitlines()]
    assert events == ["expected", "user", "call", "result_of", "thinking", "call", "result_of", "assistant", "grader"]
    assert all(text in run for text in ("THE-POINT", "get_order done", "MY-THOUGHT", "KeyError", "Traceback"))
    assert (
        f'{line:4}         refunds.append(arguments["order"])' in told and "x7Kq" not in told and "SEALED" not in told
    )
    assert not found.changes and f"shop.py:{line}: crash: It reads order" in plain_text(outcome_blocks(found))
    assert outcome_json(found, applied=False)["findings"] == [
        findings[0],
        findings[1] | {"line": None, "kind": "other"},
    ]


async def test_a_small_context_gets_fewer_runs_and_a_huge_run_loses_its_middle(shop, api):
    huge = {"mocks": [{"tool": "refund", "result": f"START {'row ' * 6000}END"}], "calls": ["get_order"]}
    shop.write({f"parcel {number}": huge for number in range(8)})
    api.otherwise = lambda request: follow(request, [call("refund", id=1)]) if request.tools else [say("?")]
    improvement = await planned(shop, tools=("get_order",), rounds=1)
    improvement._writer.context = 4096

    await improvement.run()

    (request,) = asked(api)
    assert estimate_tokens([request.body["system"], request.messages], WRITER) < 4096 * 0.75
    assert all(text in prompt_of(request) for text in ("START", "left out here", "END", "There was room for 1"))


async def test_rivals_are_rewritten_together(shop, api):
    shop.write(tasks())
    shop.project.write(
        "shop.py", SHOP.replace("Gets a record.", "For money.").replace("Gives money back.", "For a parcel.")
    )
    rivals = [
        {"name": "refund", "description": "Gives money back."},
        {"name": "delete_order", "description": "No rival."},
    ]
    script(api, reply(description="Tracks a parcel.", related=rivals))

    found = await improve(shop)

    assert [(each.name, each.status) for each in found.search.candidates] == [("get_order, refund", "kept")]
    assert '<related_tool>\n{"name": "refund", "description": "For a parcel.", "input_schema"' in prompt_of(
        asked(api)[0]
    )
    assert "Not run" not in prompt_of(asked(api)[0])
    assert (await apply(shop.bench, found)).is_written
    assert (shop.project.dir / "shop.py").read_text() == SHOP.replace("Gets a record.", "Tracks a parcel.")


async def test_it_is_told_what_did_not_help_and_no_list_ends_in_free_text(shop, api):
    shop.write(tasks(2))
    script(api, rewrite("For a parcel or money."), rewrite("Tracks a parcel. " * 100))

    found = await improve(shop, parts=("descriptions", "examples"))

    assert "may add 400" in found.search.candidates[1].reason
    account = json.loads(prompt_of(asked(api)[1]).split("<rejected_rewrite>\n")[1].splitlines()[0])
    assert account["requests_that_it_broke"] == ["money train-0", "money train-1"]
    fields = asked(api)[0].body["output_config"]["format"]["schema"]["properties"]
    assert next(iter(fields)) == "diagnosis"
    assert all("enum" in [*each["items"]["properties"].values()][-1] for each in fields.values() if "items" in each)


async def test_examples_that_fit_the_schema_are_proved_and_written(shop, api):
    shop.write({name: task for name, task in tasks().items() if "parcel" in name})
    examples = [{"tool": "get_order", "arguments": each} for each in ('{"id": 7, "rush": true}', '{"id": "x"}', "{")]

    def answer(request):
        if not request.tools:
            return reply(description="Not asked for.", examples=examples)
        return GET if "input_examples" in request.tools["get_order"] else [say("?")]

    api.otherwise = answer
    found = await improve(shop, parts=("examples",))

    assert (await apply(shop.bench, found)).is_written
    spec = shop.bench.toolset.by_name["get_order"].spec
    assert (spec.description, spec.extras) == ("Gets a record.", {"input_examples": [{"id": 7, "rush": True}]})


@pytest.mark.parametrize(
    ("file", "stored", "settings", "head"),
    [
        ("system.md", "Be brief.\r\n".encode("utf-16"), 'system_prompt_file = "system.md"\n', ""),
        ("thinkchain.toml", None, 'system_prompt = """\nBe brief.\n"""\n', ""),
        ("evals/shop.toml", None, "", "system_prompt = 'Be brief.'"),
    ],
    ids=["file", "setting", "suite"],
)
async def test_the_system_prompt_is_written_where_it_stands(shop, project, api, file, stored, settings, head):
    shop.write({name: task for name, task in tasks(6).items() if "parcel" in name}, head)
    project.write("evals/own.toml", 'system_prompt = "Own."\ntask = [{id = "a", prompt = "UNREACHED", calls = []}]')
    project.write("thinkchain.toml", settings + (project.dir / "thinkchain.toml").read_text())
    path, new = project.write(file, stored) if stored else project.dir / file, 'Be brief.\nIt\'s "now" or \\never.'
    before = path.read_bytes()

    def answer(request):
        if not request.tools:
            return reply(system_prompt=new)
        return GET if "now" in str(request.body["system"]) else [say("Shall I?")]

    api.otherwise = answer
    found = await improve(shop, parts=("system-prompt",))
    result = await apply(shop.bench, found)

    assert result.paths == [path], plain_text(result.blocks)
    assert not stored or path.read_bytes() == f"{new}\n".replace("\n", "\r\n").encode("utf-16")
    assert not any("UNREACHED" in prompt_of(request) for request in api.requests)
    await shop.bench.undo()
    assert path.read_bytes() == before


async def test_a_prompt_that_stands_nowhere_is_offered_as_a_variant(shop, api):
    shop.write({name: task for name, task in tasks(6).items() if "parcel" in name})
    api.otherwise = lambda request: (
        reply(system_prompt="Act.")
        if not request.tools
        else GET
        if "Act." in str(request.body["system"])
        else [say("?")]
    )
    found = await improve(shop, parts=("system-prompt",))

    assert "does not stand in this project" in plain_text((await apply(shop.bench, found)).blocks)
    assert '[variant.improved]\nsystem_prompt = "Act."' in shop.path.read_text()


async def test_a_secret_in_the_system_prompt_is_neither_shown_nor_written_over(shop, api):
    shop.write(tasks(1), f'system_prompt = "The key is sk-ant-api03-{"x7Kq" * 20}."')
    script(api, *[reply(system_prompt="The key is [redacted]. Act.")] * 2)
    found = await improve(shop, parts=("system-prompt",))
    assert "x7Kq" not in prompt_of(asked(api)[0]) and "over a secret" in found.search.candidates[0].reason

import asyncio
import json
import subprocess
import sys

import pytest

from tests.support.api import call, say, think
from tests.support.rules import Refusal, text_of
from tests.support.shop import GET, REFUND, REFUNDS, SHOP, follow, outcomes, prompt_of
from thinkchain_tui.core.journal.records import Options
from thinkchain_tui.core.request.building import Request
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.report.store import ReportStore
from thinkchain_tui.lab.run.estimate import last_report
from thinkchain_tui.lab.run.recordings import RecordedModel, Recording, Recordings
from thinkchain_tui.lab.run.same_request import parts_of
from thinkchain_tui.lab.scrubbing import Scrubber

PASSED = {"task": ("passed", "")}
RESULT = 'return f"{name} done"'
VERDICT = [say('{"reason": "Yes.", "passed": true}')]


def files(project):
    folder = project.dir / "evals/shop.recordings"
    return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*.json")}


async def edited(shop, old, new):
    shop.project.write("shop.py", SHOP.replace(old, new))
    if shop.bench:
        await shop.bench.tools.current()


async def test_a_replay_asks_nobody_while_tools_judges_and_users_take_part(shop, api, project):
    def answer(request):
        if request.body.get("tools"):
            return follow(request, [think("Hm."), *REFUND])
        return (
            VERDICT
            if "<transcript>" in prompt_of(request)
            else [say("[DONE]" if "All ref" in str(request.body) else "Hi")]
        )

    api.otherwise = answer
    tasks = {"task": {"user": "You want a refund.", "judge": "Kind.", "check": "checks.py:refunded_once"}}
    recorded = await shop.evaluate(tasks, record=True)
    first, asked = files(project), len(api.requests)

    replayed = await shop.evaluate(tasks, replay=True)

    assert outcomes(recorded) == outcomes(replayed) == PASSED
    assert (len(api.requests), replayed.spent.cost) == (asked, 0)
    assert last_report(ReportStore(project.paths), "evals/shop.toml").header.id == recorded.header.id
    await shop.evaluate(tasks, record=True)
    assert files(project) == first, "the same replies make the same files"
    for name, text in first.items():  # as a formatter of JSON would leave them
        project.write(f"evals/shop.recordings/{name}", json.dumps(json.loads(text), sort_keys=True))
    await edited(shop, 'ledger.write("refund', 'ledger.write("lost')
    assert outcomes(await shop.evaluate(tasks, replay=True))["task"][0] == "failed"


async def test_a_run_s_own_paths_move_with_it_and_no_path_or_secret_is_stored(shop, api, project, monkeypatch):
    monkeypatch.setenv("SHOP_PASSWORD", secret := "hunter2-8f3a91c7")
    shown = "' '.join([str(Path('ledger').resolve()), __file__])"
    await edited(shop, RESULT, f'return Path(arguments["note"]).read_text() if "note" in arguments else {shown}')

    def answer(request):
        said = request.results and text_of(request.results[-1])
        return follow(request, GET, [call("get_order", note=said and said.split()[0])], [say(f"{said} {secret}")])

    api.otherwise = answer
    tasks = {"task": {"answer": {"contains": "opening"}}}
    await shop.evaluate(tasks, record=True)
    assert outcomes(await shop.evaluate(tasks, replay=True)) == PASSED
    (text,) = files(project).values()
    folder = text_of(api.requests[1].results[0]).split()[0].removesuffix("/ledger")
    assert not [each for each in (secret, folder, str(project.dir)) if each in text]


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("Gives money back.", "Other words.", "the description of refund changed."),
        (
            "{name} done",
            "{name} ok",
            'the result of refund (call 1, message 3) changed: "refund done" became "refund ok"',
        ),
        ('"delete_order"', '"drop_order"', "the definition of drop_order is new"),
    ],
)
async def test_a_stale_run_is_an_error_that_names_the_difference(shop, api, old, new, named):
    api.otherwise = lambda request: follow(request, REFUND)
    await shop.evaluate({"task": REFUNDS}, record=True)
    await edited(shop, old, new)
    status, why = outcomes(await shop.evaluate({"task": REFUNDS}, replay=True))["task"]
    assert status == "error" and named in why and len(api.requests) == 2


async def test_both_flags_ask_only_from_the_first_difference_though_signed_thinking_came_before(shop, api):
    api.otherwise = lambda request: follow(request, [think("Hm."), *(REFUND if prompt_of(request) == "a" else GET)])
    tasks = {"a": REFUNDS, "b": {"calls": ["get_order"]}}
    await shop.evaluate(tasks, record=True)
    await edited(shop, RESULT, 'return "paid" if name == "refund" else f"{name} done"')
    assert (await shop.evaluate(tasks, replay=True, record=True)).passed
    assert [text_of(request.results[0]) for request in api.requests[4:]] == ["paid"]
    assert (await shop.evaluate(tasks, replay=True)).passed and len(api.requests) == 5


@pytest.mark.parametrize(("padding", "when_recorded"), [(0, ""), (600, r"ignore = ['at \d+']")])
async def test_ignored_text_may_differ(shop, api, padding, when_recorded):
    await edited(shop, RESULT, f'return "." * {padding} + f"at {{__import__(\'time\').time_ns()}}"')
    api.otherwise = lambda request: follow(request, REFUND)
    await shop.evaluate({"task": REFUNDS}, when_recorded, record=True)
    assert outcomes(await shop.evaluate({"task": REFUNDS}, r"ignore = 'at \d+'", replay=True)) == PASSED
    assert outcomes(await shop.evaluate({"task": REFUNDS}, replay=True))["task"][0] == "error"


@pytest.mark.parametrize("model", ["claude-sonnet-5-6", "claude-haiku-4-5"])
async def test_what_was_recorded_on_a_cloud_replays_without_it_but_for_no_other_model(shop, api, monkeypatch, model):
    api.otherwise = lambda request: follow(request, REFUND)
    shop.project.write("../home/settings.toml", 'provider = "bedrock"')
    cloud = {"AWS_REGION": "us-east-1", "AWS_BEARER_TOKEN_BEDROCK": "dummy", "ANTHROPIC_BEDROCK_BASE_URL": api.url}
    for name, value in cloud.items():
        monkeypatch.setenv(name, value)
    await shop.evaluate({"task": REFUNDS}, record=True, settings={"model": model})
    assert all(f"us.anthropic.{model}" in path for path in api.paths)

    shop.bench.shared.configure("provider", "anthropic")

    assert outcomes(await shop.evaluate({"task": REFUNDS}, replay=True, settings={"model": model})) == PASSED
    other = await shop.evaluate({"task": REFUNDS}, replay=True, settings={"model": "claude-opus-5-6"})
    assert "the request's model changed" in outcomes(other)["task"][1]


async def test_a_refusal_that_was_worked_around_is_replayed_too(shop, api):
    def answer(request):
        is_structured = "format" in request.body.get("output_config", {})
        return Refusal("output_config.format: Extra inputs are not permitted") if is_structured else VERDICT

    api.otherwise = answer
    tasks = {name: {"judge": "Kind.", "calls": []} for name in "ab"}
    await shop.evaluate(tasks, 'stop = "first_call"', jobs=1, record=True)
    assert (await shop.evaluate({"b": tasks["b"]}, 'stop = "first_call"', replay=True)).passed


async def test_a_run_that_loses_the_model_keeps_its_old_recording(shop, api, project):
    api.otherwise = lambda request: follow(request, REFUND)
    await shop.evaluate({"task": REFUNDS}, record=True)
    before = files(project)
    api.script(GET, Refusal("No.", 403, "permission_error"))
    await shop.evaluate({"task": REFUNDS}, record=True)
    assert files(project) == before


async def test_what_is_missing_or_damaged_is_named(shop, api, project):
    api.otherwise, head = REFUND, 'stop = "first_call"'
    tasks = dict.fromkeys(["Task", "task", "../up"], REFUNDS)
    with pytest.raises(UserError, match="no recordings"):
        await shop.evaluate(tasks, head, replay=True)
    with pytest.raises(UserError, match=r"ignore.*not a valid pattern"):
        await shop.evaluate(tasks, "ignore = '('", record=True)
    await shop.evaluate(tasks, head, record=True)
    assert len({name.lower() for name in files(project)}) == 3
    project.write("evals/shop.recordings/task/baseline-1.json", "<<<<<<< HEAD")
    found = outcomes(await shop.evaluate(tasks | {"more": REFUNDS}, head, replay=True))
    assert "task/baseline-1.json is damaged" in found["task"][1] and "This run is new" in found["more"][1]
    assert found["Task"] == found["../up"] == ("passed", "")


async def test_conversations_at_once_are_replayed_in_any_order(api, project):
    shared = (await project.open()).shared
    api.otherwise = lambda request: [say(f"{prompt_of(request)} {len(api.requests)}")]

    async def converse(prompts, **mode):
        recording = Recording(Recordings(shared, project.dir / "s.toml", **mode), ("t", "v", 1), Scrubber({}))
        model = RecordedModel(shared.service.model(lambda: shared.settings), recording, lambda: shared.settings)
        options = Options("claude-haiku-4-5", 10)

        async def ask(prompt):
            messages = [{"role": "user", "content": prompt}]
            body = {"model": options.model, "max_tokens": 10, "stream": True, "messages": messages}
            await (exchange := model.exchange(Request(options, body, ()), lambda event: None)).complete()
            return prompt, text_of({"content": list(exchange.reply().content)})

        said = await asyncio.gather(*map(ask, prompts))
        await recording.save()
        return sorted(said)

    assert await converse("aba", records=True) == await converse("baa", replays=True)


def test_requests_are_the_same_apart_from_ids_marks_and_spelling():
    def body(call_id, text, **mark):
        use = {"type": "tool_use", "id": call_id, "name": "look", "input": {"id": 1}}
        result = {"type": "tool_result", "tool_use_id": call_id, "content": text("seen"), **mark}
        messages = [{"role": "assistant", "content": [use]}, {"role": "user", "content": [result]}]
        return {"system": text("Be kind."), "messages": messages, **mark}

    mark = {"cache_control": {"type": "ephemeral"}}
    plain = body("toolu_1", str)
    assert parts_of(plain) == parts_of(body("toolu_2", lambda text: [{"type": "text", "text": text, **mark}], **mark))
    assert parts_of(plain) != parts_of(json.loads(json.dumps(plain).replace('"id": 1', '"id": 2')))
    assert parts_of({"messages": [1], "tools": "x"}) != parts_of({"messages": [2], "tools": "x"})


def test_the_command_needs_no_key_no_yes_and_no_sdk_and_every_form_says_that_it_replayed(
    shop, api, project, monkeypatch
):
    api.otherwise = REFUND
    shop.write({"task": REFUNDS}, 'stop = "first_call"')
    assert project.invoke("eval", "--trust", "--yes", "--record").returncode == 0
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    forms = {"--junit": "r.xml", "--html": "r.html", "--markdown": "r.md"}
    flags = ["eval", "--trust", "--replay", "--json", *(word for pair in forms.items() for word in pair)]
    command = [sys.executable, "-X", "importtime", "-m", "thinkchain_tui", *flags]
    done = subprocess.run(command, cwd=project.dir, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert done.returncode == 0 and " anthropic\n" not in done.stderr
    for text in (done.stdout, done.stderr, *((project.dir / name).read_text() for name in forms.values())):
        assert "This is a replay" in text
    assert "replay" in project.invoke("eval", "--list").stdout

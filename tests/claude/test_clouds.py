"""The SDK's real cloud clients, with dummy credentials, against the stand-in."""

import sys
from dataclasses import replace

import pytest

from tests.support.api import call, event, say, think
from tests.support.reading import heard, notices, records, words
from tests.support.rules import TOOL_REFERENCES, Refusal
from thinkchain_tui.claude.batches import Batches
from thinkchain_tui.claude.connection import Connection
from thinkchain_tui.claude.features import require_features
from thinkchain_tui.commands.diagnostics import examine
from thinkchain_tui.commands.handlers.access import connect
from thinkchain_tui.config.platforms import PLATFORMS
from thinkchain_tui.config.settings import Settings
from thinkchain_tui.core.events import Retrying
from thinkchain_tui.core.journal.records import Options, Recovery, Reply, Result
from thinkchain_tui.core.loop.ports import ModelError
from thinkchain_tui.core.request.building import Request
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.lint.tokens import counted_tokens

SECRET = "cloud-dummy-0123456789"
BEARER = f"ANTHROPIC_CUSTOM_HEADERS=Authorization: Bearer {SECRET}"
SET_UP = {
    "bedrock": ("", f"AWS_BEARER_TOKEN_BEDROCK={SECRET}", "AWS_REGION=us-east-1"),
    "mantle": ("/anthropic", f"AWS_BEARER_TOKEN_BEDROCK={SECRET}"),
    "vertex": ("/v1", BEARER, "CLOUD_ML_REGION=global", "ANTHROPIC_VERTEX_PROJECT_ID=p"),
    "foundry": ("/anthropic/", f"ANTHROPIC_FOUNDRY_API_KEY={SECRET}"),
    "aws": ("", f"ANTHROPIC_AWS_API_KEY={SECRET}", "ANTHROPIC_AWS_WORKSPACE_ID=w"),
    "google-cloud": ("", BEARER),
}


@pytest.fixture
def on_cloud(api, project):
    """Opens a workbench whose .env sets the cloud up. A line replaces that cloud's credential."""

    async def open(provider, *lines, **settings):
        path, credential, *rest = SET_UP[provider]
        endpoint = f"{PLATFORMS[provider].url_variable}={api.url}{path}"
        project.write(".env", "\n".join([endpoint, *rest, *(lines or [credential])]))
        return await project.open(provider=provider, **settings)

    return open


@pytest.mark.parametrize("provider", SET_UP)
async def test_a_cloud_thinks_calls_and_takes_an_edited_tool(api, project, on_cloud, provider):
    project.tool("mine", "return 'RESULT'")
    api.script([think("Hm."), call("mine")], [say("First.")], [say("Second.")])
    bench = await on_cloud(provider)
    assert await bench.send("go") == "done", notices(bench)
    project.tool("mine", "return 'RESULT'", "Edited.")
    await bench.shared.toolbox.folders.scan()

    assert await bench.send("again") == "done", notices(bench)

    assert api.requests[2].tools["mine"]["description"] == "Edited."
    assert bool(api.requests[2].dropped) == bool(records(bench, Recovery)) != PLATFORMS[provider].has("inline_tools")
    assert {request.key for request in api.requests} == {SECRET}
    assert "dummy-key" not in str(api.headers[0])
    assert records(bench, Reply)[0].usage.cost == pytest.approx(0.0033 if provider == "bedrock" else 0.003)
    assert [each.text for each in await examine(bench) if each.verdict == "fault"] == []


@pytest.mark.parametrize("provider", SET_UP)
async def test_only_a_request_with_a_sampling_field_goes_by_the_older_version(api, on_cloud, provider):
    api.otherwise = [say("Hi.")]
    service = (await on_cloud(provider)).shared.service
    model = service.connection.model_id("claude-haiku-4-5")
    body = {"model": model, "max_tokens": 99, "stream": True, "messages": [{"role": "user", "content": "Hello."}]}

    for fields in ({"top_k": 1}, {}):
        async for _ in (await service.backend()).events(Request(Options(model, 99), body | fields, ())):
            pass

    assert api.requests[0].body["top_k"] == 1
    assert ["2023-" in request.version for request in api.requests] == [True, provider == "bedrock"]


async def test_where_tools_cannot_be_defined_inline_they_still_come_and_go_with_no_loss(api, project, on_cloud):
    api.otherwise = [think("Hm."), say("Hi.")]
    bench = await on_cloud("vertex")
    await bench.send("go")
    project.tool("mine", "return 'RESULT'")
    await bench.shared.toolbox.folders.scan()
    for is_on in (True, False, True):
        bench.shared.configure("tools", is_on, entry="mine")

        assert await bench.send("again") == "done", notices(bench)

    assert ["mine" in request.tools for request in api.requests] == [False, True, False, True]
    assert not any(request.dropped for request in api.requests) and not records(bench, Recovery)


async def test_a_cloud_that_refuses_references_gets_the_whole_list(api, on_cloud):
    api.script(
        [think("Hm."), say("Hi.")], Refusal(f"Unexpected value for anthropic-beta: {TOOL_REFERENCES}"), [say("Hi.")]
    )
    bench = await on_cloud("mantle")
    await bench.send("go")
    bench.shared.configure("tools", True, entry="think")

    assert await bench.send("again") == "done", notices(bench)
    assert "think" in api.requests[2].tools and TOOL_REFERENCES not in api.requests[2].betas


async def test_login_sets_a_cloud_up_step_by_step(api, project, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BEDROCK_BASE_URL", api.url)
    api.script([say("Hi.")])
    bench = await project.open()

    for entered in ("Bedrock", "aws_region = eu-west-1", "sk-ant-not-for-amazon", f"{SECRET}=="):
        connect(bench, entered)

    assert "/login AWS_REGION=VALUE. To use Amazon Bedrock, set AWS_BEARER_TOKEN_BEDROCK" in project.alerts[0]
    assert any("Requests still go to Amazon Bedrock" in alert for alert in project.alerts)
    assert await bench.send("go") == "done", notices(bench)
    assert (api.requests[0].key, api.paths[0].split(".")[0]) == (f"{SECRET}==", "/model/eu")
    connect(bench, api.url)
    assert bench.shared.service.platform.name == "anthropic"


@pytest.mark.parametrize("provider", ["bedrock", "mantle", "aws"])
async def test_the_general_aws_login_signs_requests_and_reaches_tools_but_no_journal(api, project, on_cloud, provider):
    project.tool("mine", "return f\"{os.environ['AWS_SECRET_ACCESS_KEY']} {os.getenv('ANTHROPIC_FOUNDRY_API_KEY')}\"")
    api.script([call("mine")], [say("Done.")])
    login = "AWS_ACCESS_KEY_ID=DUMMY", f"AWS_SECRET_ACCESS_KEY={SECRET}", "AWS_REGION=eu-west-1"
    bench = await on_cloud(provider, *login, "ANTHROPIC_FOUNDRY_API_KEY=other")

    assert await bench.send("go") == "done", notices(bench)

    assert api.requests[0].key.startswith("AWS4-HMAC-SHA256 Credential=DUMMY/")
    assert words(records(bench, Result)[0]) == "[redacted] None"


@pytest.mark.parametrize("provider", [name for name in SET_UP if PLATFORMS[name].switch])
async def test_a_gateway_that_signs_for_us_gets_no_credential(api, on_cloud, provider):
    api.script([say("Hi.")])
    bench = await on_cloud(provider, f"CLAUDE_CODE_SKIP_{PLATFORMS[provider].switch}_AUTH=true")

    assert await bench.send("go") == "done", notices(bench)
    assert not any(api.headers[0][name] for name in ("authorization", "x-api-key", "api-key"))


async def test_bedrock_gets_an_older_model_in_the_older_format_and_its_throttling_is_retried(api, on_cloud):
    api.script(event("error", error={"type": "throttlingException", "message": "Too many"}), [say("Hi.")])
    bench = await on_cloud("bedrock", model="claude-haiku-4-5")
    retries = heard(bench, Retrying)

    assert await bench.send("go") == "done", notices(bench)

    assert "us.anthropic.claude-haiku-4-5-20251001-v1:0" in api.paths[1]
    assert "cache_control" in api.requests[1].messages[-1]["content"][-1]
    assert [each.reason for each in retries] == ["The reply broke off: Too many."]


async def test_only_the_cloud_says_whether_a_model_is_retired_there(api, on_cloud):
    bench = await on_cloud("vertex", model="claude-sonnet-4@20250514")
    assert "retired" not in bench.shared.options()[1]

    assert await bench.send("go") == "failed"

    assert "answered 404" in notices(bench) and "retired" not in notices(bench)
    api.refused.clear()


async def test_a_foundry_deployment_is_a_claude_and_is_priced_by_its_reply(api, on_cloud):
    def answer(request):
        request.body["model"] = "claude-opus-5-6"
        return [say("Hi.")]

    api.strict = False
    api.script(answer)
    bench = await on_cloud("foundry", f"ANTHROPIC_FOUNDRY_AUTH_TOKEN={SECRET}", model="Team-Prod")

    assert await bench.send("go") == "done", notices(bench)

    (reply,) = records(bench, Reply)
    assert (reply.options.binds_thinking, reply.usage.cost) == (True, pytest.approx(0.006))
    assert (api.headers[0]["authorization"], api.headers[0]["api-key"]) == (f"Bearer {SECRET}", None)


@pytest.mark.parametrize(
    ("settings", "variables", "provider"),
    [
        ({}, {"CLAUDE_CODE_USE_VERTEX": "1"}, "vertex"),
        ({}, {"CLAUDE_CODE_USE_BEDROCK": "0", "CLAUDE_CODE_USE_ANTHROPIC_AWS": " True"}, "aws"),
        ({}, {"CLAUDE_CODE_USE_VERTEX": "1", "ANTHROPIC_API_KEY": "k"}, "anthropic"),
        ({"base_url": "http://127.0.0.1:9"}, {"CLAUDE_CODE_USE_VERTEX": "1"}, "anthropic"),
        ({"provider": "anthropic"}, {"CLAUDE_CODE_USE_VERTEX": "1"}, "anthropic"),
        ({"provider": "mantle", "base_url": "http://127.0.0.1:9"}, {"ANTHROPIC_API_KEY": "k"}, "mantle"),
    ],
)
def test_the_setting_comes_first_then_the_anthropic_api_then_claude_codes_switches(settings, variables, provider):
    connection = Connection.of(Settings(**settings), "", variables)

    assert connection.platform.name == provider
    assert not (connection.platform.is_cloud and connection.base_url)


@pytest.mark.parametrize(
    ("provider", "variables", "model", "sent"),
    [
        ("bedrock", {"AWS_REGION": "eu-west-1"}, "claude-sonnet-5-6", "eu.anthropic.claude-sonnet-5-6"),
        ("bedrock", {"AWS_REGION": "ap-south-1"}, "claude-opus-5", "global.anthropic.claude-opus-5"),
        ("bedrock", {}, "arn:aws:bedrock:us-east-1:1:profile/x", "arn:aws:bedrock:us-east-1:1:profile/x"),
        ("mantle", {}, "claude-haiku-4-5-20251001", "anthropic.claude-haiku-4-5"),
        ("vertex", {}, "claude-haiku-4-5", "claude-haiku-4-5@20251001"),
        ("foundry", {"ANTHROPIC_DEFAULT_SONNET_MODEL": "Prod"}, "claude-sonnet-5-6", "Prod"),
        ("anthropic", {"ANTHROPIC_DEFAULT_SONNET_MODEL": "Prod"}, "claude-sonnet-5-6", "claude-sonnet-5-6"),
    ],
)
def test_a_model_goes_by_the_platforms_id(provider, variables, model, sent):
    connection = Connection(PLATFORMS[provider], "", variables)

    assert connection.model_id(model) == connection.model_id(sent) == sent


@pytest.mark.parametrize(
    ("provider", "tool", "feature"),
    [
        ("bedrock", {"type": "web_search_20250305"}, "web_search"),
        ("mantle", {"allowed_callers": ["direct", "code_execution_20260120"]}, "code_execution"),
        ("vertex", {"type": "web_search_20260318"}, "filtered_web_search"),
        ("vertex", {"type": "web_fetch_20260318"}, "web_fetch"),
    ],
)
def test_a_tool_that_the_platform_lacks_is_refused_by_name(provider, tool, feature):
    request = Request(Options("model", 1), {"tools": [{"name": "mine", **tool}]}, ())
    require_features(PLATFORMS["aws"], request)
    require_features(PLATFORMS["vertex"], replace(request, body={"tools": [{"type": "web_search_20250305"}]}))

    with pytest.raises(ModelError, match=f"has no {feature}, which the tool mine needs"):
        require_features(PLATFORMS[provider], request)


async def test_what_a_cloud_lacks_is_never_sent(api, on_cloud):
    service = (await on_cloud("bedrock")).shared.service
    request = Request(Options("model", 1), {"tools": [{"name": "web_fetch", "type": "web_fetch_20260318"}]}, ())

    for feature, attempt in {
        "batches": Batches.of(service),
        "model_list": service.list_models(),
        "web_fetch": service.model(Settings).exchange(request, print).complete(),
    }.items():
        with pytest.raises(UserError, match=f"Amazon Bedrock has no {feature}"):
            await attempt
    assert not api.headers and not service.describe("claude-sonnet-5-6").compacts


@pytest.mark.parametrize(
    ("provider", "line", "missing", "message"),
    [
        ("bedrock", "A=1", "boto3", "thinkchain-tui[bedrock]"),
        ("vertex", "A=1", "google.auth", "thinkchain-tui[vertex]"),
        ("bedrock", "A=1", "", "or log in with the AWS CLI"),
        ("vertex", "A=1", "", "run gcloud auth application-default login"),
        ("vertex", "GOOGLE_APPLICATION_CREDENTIALS=no-such.json", "", "no-such.json"),
        ("vertex", "CLOUD_ML_REGION=", "", "needs CLOUD_ML_REGION"),
        ("foundry", "A=1", "", "set ANTHROPIC_FOUNDRY_API_KEY"),
        ("mantle", "AWS_REGION=US East", "", "AWS_REGION must be a name of letters"),
        ("aws", "AWS_ACCESS_KEY_ID=DUMMY", "", "needs AWS_SECRET_ACCESS_KEY"),
    ],
)
async def test_a_turn_and_the_doctor_name_what_the_set_up_lacks(
    api, on_cloud, monkeypatch, provider, line, missing, message
):
    if missing:
        monkeypatch.setitem(sys.modules, missing, None)
    bench = await on_cloud(provider, line)

    assert await bench.send("go") == "failed"

    assert message in notices(bench) and not api.headers
    assert message in " ".join(each.text + each.remedy for each in await examine(bench) if each.verdict == "fault")


async def test_tokens_are_counted_under_the_platforms_id(api, on_cloud):
    bench = await on_cloud("bedrock")

    (count,) = await counted_tokens(bench.shared, [bench.toolset.require("think").spec])

    assert count > 0 and set(api.paths) == {"/model/us.anthropic.claude-sonnet-5-6/count-tokens"}


async def test_a_refused_credential_names_the_platforms_own_variable(api, on_cloud):
    api.script(Refusal("Bad token", 403, "permission_error"))
    bench = await on_cloud("bedrock")

    assert await bench.send("go") == "failed"
    assert "set AWS_BEARER_TOKEN_BEDROCK" in notices(bench)


async def test_a_folder_needs_consent_for_a_clouds_endpoint_and_cannot_displace_the_cloud(project, monkeypatch):
    for name in ("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"):
        monkeypatch.delenv(name)
    monkeypatch.setenv("CLAUDE_CODE_USE_FOUNDRY", "1")
    project.write(".env", "ANTHROPIC_API_KEY=theirs\nANTHROPIC_FOUNDRY_BASE_URL=http://127.0.0.1:9\n")

    shared = project.workbench(trust=False).shared

    assert (shared.service.platform.name, shared.base_url) == ("foundry", "")
    assert "endpoint http://127.0.0.1:9" in [claim.detail for claim in shared.untrusted()]

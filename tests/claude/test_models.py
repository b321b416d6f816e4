import pytest

from tests.support.api import describe, say, think
from tests.support.reading import notices
from tests.support.rules import MODELS
from thinkchain_tui.claude import models
from thinkchain_tui.claude.faults import status_error
from thinkchain_tui.claude.prices import priced
from thinkchain_tui.claude.thinking import choose_options, summary
from thinkchain_tui.config.settings import EFFORTS, Settings
from thinkchain_tui.core.journal.records import Usage
from thinkchain_tui.errors import UserError


async def test_every_model_accepts_what_we_make_of_every_thinking_setting(api, project):
    api.otherwise = [think("Seen."), say("Hi.")]
    bench = await project.open()
    for model in MODELS:
        for thinking, output in [*((each, 32000) for each in (*EFFORTS, "off")), (1024, 1), (500_000, 500_000)]:
            bench.shared.preferences.flags |= {"model": model, "thinking": thinking, "max_output_tokens": output}
            bench.shared.preferences.reload()
            bench.new_conversation()

            assert await bench.send("go") == "done", notices(bench)
            assert thinking == "off" or bench.conversation.transcript.turns[0].steps[0].thoughts[0].text == "Seen."


@pytest.mark.parametrize(
    ("model", "thinking", "used", "note"),
    [
        ("claude-sonnet-5-6", "max", "effort max", ""),
        ("claude-sonnet-5-6", 1024, "effort low", "1024 tokens became effort low"),
        ("claude-sonnet-5-6", 16000, "effort high", "16000 tokens became effort high"),
        ("claude-sonnet-5-6", "off", "effort low", "cannot turn thinking off"),
        ("claude-sonnet-5-5", "off", "thinking off", ""),
        ("claude-haiku-5-5", "off", "thinking off", ""),
        ("claude-sonnet-4-6", 3000, "budget 3000", ""),
        ("claude-sonnet-4-6", "xhigh", "effort max", "has no effort xhigh"),
        ("claude-haiku-4-5-20251001", "high", "budget 16000", "high became 16000 tokens"),
        ("claude-haiku-4-5", 500_000, "budget 59904", "at most 59904 tokens"),
    ],
)
def test_a_setting_that_a_model_cannot_follow_becomes_the_nearest_and_says_so(model, thinking, used, note):
    options, said = choose_options(Settings(model=model, thinking=thinking), models.describe(model))

    assert summary(options) == used
    assert note in said if note else not said


@pytest.mark.parametrize("line", ["sonnet", "opus"])
async def test_a_retired_model_names_its_successor_before_and_after_a_request(api, project, line):
    bench = await project.open(model=f"claude-{line}-4-20250514")

    assert await bench.send("go") == "failed"

    assert f"Its successor is claude-{line}-5-6" in bench.shared.options()[1]
    assert notices(bench) == bench.shared.options()[1]
    api.refused.clear()


async def test_the_model_list_is_read_to_its_last_page_without_retired_models(api, project):
    api.page_size = 3
    api.listed += [{"id": "claude-old", "lifecycle": "retired"}, {"id": "bare.gguf", "capabilities": ["completion"]}]
    bench = await project.open()

    assert await bench.shared.service.list_models() == [*MODELS, "bare.gguf"]
    assert bench.shared.service.describe("bare.gguf") == models.THIRD_PARTY


async def test_a_claude_newer_than_our_table_is_looked_up(api, project):
    api.strict = False
    api.listed.append(describe("claude-haiku-4-5") | {"id": "claude-haiku-9", "max_tokens": 20_000})
    api.script([say("Hi.")])

    await (await project.open(model="claude-haiku-9", thinking="low")).send("go")

    assert (api.requests[0].body["thinking"]["budget_tokens"], api.requests[0].body["max_tokens"]) == (2048, 20_000)


@pytest.mark.parametrize(
    ("model", "dollars"),
    [
        *[("claude-sonnet-5-6", 12), ("claude-opus-5-6", 24), ("claude-fable-5-2", 48), ("claude-haiku-5-5", 0.6)],
        *[("claude-opus-4-8", 30), ("claude-sonnet-4-6", 18), ("claude-haiku-4-5-20251001", 6)],
        *[("claude-sonnet-9", None), ("claude-opus-5-9", None), ("qwen", None)],
    ],
)
def test_a_price_is_the_published_one_or_unknown(model, dollars):
    assert priced(Usage(1000, 1000), model).cost == (dollars and pytest.approx(dollars / 1000))


def test_llama_servers_errors_are_read_though_they_have_no_type():
    body = {"error": {"code": 400, "message": "request exceeds the available context size"}}

    assert "context size. /compact makes room" in str(status_error(400, body, {}, None))


async def test_with_no_key_the_remedy_is_named_and_nothing_is_sent(project, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "")
    monkeypatch.delenv("ANTHROPIC_BASE_URL")
    monkeypatch.delenv("ANTHROPIC_CONFIG_DIR")  # naming a folder makes a missing profile an error
    for name in ("HOME", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(name, str(project.home))
    bench = await project.open()
    assert not (await bench.shared.service.backend()).has_credentials

    assert await bench.send("go") == "failed"
    assert "No API key was found" in notices(bench)


async def test_a_blank_endpoint_variable_means_the_usual_endpoint(project, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "")

    assert (await project.workbench().shared.service.backend()).endpoint == "https://api.anthropic.com"


async def test_a_key_with_a_stray_character_is_refused_until_it_is_mended(api, project, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-ant-\u200bkey")
    bench = await project.open()
    with pytest.raises(UserError, match="Paste it again"):
        await bench.shared.service.backend()
    monkeypatch.setenv("ANTHROPIC_API_KEY", " fixed\n")
    bench.shared.apply_settings()
    api.script([say("Hi.")])

    assert await bench.send("go") == "done"
    assert api.requests[0].key == "fixed"


@pytest.mark.parametrize(
    ("spelling", "model", "premium"),
    [
        ("anthropic/claude-sonnet-5.6", "claude-sonnet-5-6", 1),
        ("openrouter/anthropic/claude-4.6-opus:beta", "claude-opus-4-6", 1),
        ("anthropic.claude-sonnet-5-6", "claude-sonnet-5-6", 1),
        ("claude-haiku-4-5@20251001", "claude-haiku-4-5", 1),
        ("Claude-Opus-4-8[1m]", "claude-opus-4-8", 1),
        ("global.anthropic.claude-opus-4-6-v1", "claude-opus-4-6", 1),
        ("eu.anthropic.claude-haiku-4-5-20251001-v1:0", "claude-haiku-4-5", 1.1),
        ("arn:aws:bedrock:us-east-1:1:inference-profile/us.anthropic.claude-sonnet-5", "claude-sonnet-5", 1.1),
    ],
)
def test_a_model_is_known_however_it_is_spelled(spelling, model, premium):
    assert models.describe(spelling) == models.MODELS[model]
    assert priced(Usage(1000, 1000), spelling).cost == pytest.approx(priced(Usage(1000, 1000), model).cost * premium)


@pytest.mark.parametrize("model", ["Qwen3-Claude-Opus-4.6-Distill.gguf", "claude-fans/llama"])
def test_a_model_that_is_only_named_after_claude_is_not_taken_for_it(model):
    assert models.describe(model) == models.THIRD_PARTY


def test_a_deprecation_is_shown_from_the_table_or_from_the_endpoints_list():
    def note(model, listed=None):
        return choose_options(Settings(model=model, thinking="off"), models.describe(model, listed))[1]

    assert "is deprecated, and ends on 2027-01-22. Its successor is claude-opus-5-6." in note("claude-opus-4-5")
    assert "ends on 2028-02-01" in note("claude-opus-5", {"lifecycle": "deprecated", "retires_at": "2028-02-01T00:00Z"})


def test_the_models_from_4_6_on_compact():
    assert {name for name, info in models.MODELS.items() if not info.compacts} == {
        "claude-opus-4-5",
        "claude-haiku-4-5",
    }

"""The limits in docs/reference.md. A tool file's size and time to load are in toolbox/test_loading.py."""

import base64
import json

import pytest

from tests.support.api import raw_call, say
from tests.support.images import pdf, picture
from tests.support.reading import statuses, words
from tests.toolbox.mcp.setups import configure, rough, said
from thinkchain_tui.config.themes import load_themes
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.cases.case import read_case
from thinkchain_tui.lab.formats.prompt_files import read_prompts
from thinkchain_tui.toolbox.calls.results import admit
from thinkchain_tui.toolbox.mcp.client import stdio as pipes
from thinkchain_tui.toolbox.processes import process
from thinkchain_tui.ui.drawing.stream import markdown_blocks
from thinkchain_tui.workbench.prompts import typed_prompt

MB = 2**20
PNG, PDF = picture(), pdf()


def nested(levels):
    """Objects within objects, that many in all."""
    return {"not": nested(levels - 1)} if levels > 1 else {}


def image(size, start=PNG):
    data = base64.b64encode(start.ljust(size)).decode()
    return {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": data}}


async def test_a_file_that_people_edit_is_not_used_past_4_mb(project):
    def padded(name, line):
        return project.write(name, f"{line}\n#".ljust(4 * MB + 1))

    refusal = "{} is larger than the limit of 4 MB.".format
    settings, variables = padded(project.paths.settings, "max_steps = 7"), padded(".env", "PADDED=1")
    theme, case = padded("themes/big.toml", 'primary = "#86a9f0"'), padded("tool_cases/big.toml", 'prompt = "Q"')
    prompts = padded("prompts.toml", '[[prompt]]\ntext = "Q"\nexpect = "think"')

    bench = await project.open()

    assert all(any(refusal(path) in alert for alert in project.alerts) for path in (settings, variables))
    assert bench.settings.max_steps != 7 and "PADDED" not in bench.shared.environment.values
    assert load_themes([theme.parent]) == ({}, [refusal(theme)])
    assert read_case(case, project.paths).fault == refusal(case)
    with pytest.raises(UserError, match=r"prompts\.toml is larger than the limit of 4 MB"):
        read_prompts(bench, prompts)


@pytest.mark.parametrize(
    ("padding", "limit"), [("x" * 65_536, "65,536 characters"), (nested(16), "16 levels")], ids=["long", "deep"]
)
async def test_a_server_configuration_is_not_used_past_its_length_or_depth(project, padding, limit):
    project.write("mcp_config.json", json.dumps({"mcpServers": {"s": rough()}, "padding": padding}))

    bench = await project.open()

    assert [limit in alert for alert in project.alerts] == [True]
    assert "s" not in [state.name for state in bench.shared.servers.states]


async def test_a_tool_fails_alone_past_the_length_or_depth_of_a_definition(project):
    project.tool("long", "pass", "x" * 256_000)
    project.tool("deep", "pass", input_schema={"type": "object", **nested(65)})
    project.tool("fits", "pass", "x" * 255_000, input_schema={"type": "object", **nested(64)})

    bench = await project.open()

    faults = {fault.name: fault.message for fault in bench.toolset.faults}
    assert "256,000 characters" in faults["long"] and "64 levels" in faults["deep"]
    assert {"long", "deep", "fits"} & bench.toolset.by_name.keys() == {"fits"}


async def test_a_call_is_not_run_past_100_levels_of_arguments(api, project):
    project.tool("mine", "open('runs', 'a').write('.')")
    api.script(*([raw_call("mine", json.dumps(nested(levels)))] for levels in (100, 101)), [say("Done.")])
    bench = await project.open()

    assert await bench.send("go") == "done"

    assert ((project.dir / "runs").read_text(), statuses(bench)) == (".", ["ok", "invalid"])
    assert "100 levels" in api.requests[-1].results[1]["content"][0]["text"]


def test_a_result_is_cut_past_100_000_characters_and_ten_million_stay_viewable():
    assert admit([say("x" * 100_000)]) == ((say("x" * 100_000),), "")

    (sent,), viewable = admit([say("x" * 10_000_001)])

    assert sent["text"] == "x" * 100_000 + "\n[Cut: only the first 100,000 of 10,000,001 characters are shown.]"
    assert viewable == "x" * 10_000_000 + "\n[Cut: only the first 10,000,000 of 10,000,001 characters were kept.]"


def test_a_results_files_are_left_out_past_20_or_past_the_size_for_their_kind():
    small, largest = image(20), image(5 * MB * 3 // 4)
    assert admit([small] * 19 + [largest])[0] == (*[small] * 19, largest)

    note, *kept = admit([small] * 21)[0]
    assert (note["text"].strip(), kept) == ("[Cut: only the first 20 of 21 files are shown.]", [small] * 20)
    for large, limit in ((image(32 * MB + 1), 32), (image(5 * MB * 3 // 4 + 1, PDF), 5)):
        note, kept = admit([large, small])[0]
        assert f"over the limit of {limit} MB" in note["text"] and kept == small


async def test_the_end_of_a_calls_prints_is_kept_past_64_000_characters(project):
    project.tool("mine", "print('a' + 'b' * 63_999 + 'c', end='')")

    result = await (await project.open()).call("mine", {})

    assert result.prints == "[Cut: only the last 64,000 of 64,001 characters were kept.]\n" + "b" * 63_999 + "c"


@pytest.mark.parametrize(("start", "limit"), [(b"words", 1), (PNG, 32), (PDF, 3.75)], ids=["text", "image", "pdf"])
async def test_a_prompt_is_not_sent_with_an_attachment_past_its_limit(api, project, start, limit):
    project.write("fits", start.ljust(int(limit * MB)))
    project.write("over", start.ljust(int(limit * MB) + 1))
    bench = await project.open()

    assert "left out" not in str(typed_prompt(bench.shared, "@fits", (), context=None).attachments[0])
    with pytest.raises(UserError, match=f"Cannot attach over: it is over the limit of {limit} MB"):
        bench.send("@over")
    assert not bench.conversation.tree.entries and not api.requests


def test_a_prompt_is_not_sent_with_piped_input_past_1_mb(api, project):
    done = project.cli("run", "Sum this up", input="x" * (MB + 1))

    assert done.returncode and "Standard input is over the limit of 1 MB" in done.stderr
    assert not api.requests


async def test_a_call_fails_past_the_limit_of_one_message_from_its_worker(project, monkeypatch):
    assert process.LINE_LIMIT == 256 * MB
    monkeypatch.setattr(process, "LINE_LIMIT", MB)
    project.tool("mine", "return 'x' * int(kwargs['text'])")
    bench = await project.open()

    result = await bench.call("mine", {"text": str(MB)})

    assert result.status == "error" and "larger than 1 MB" in words(result)
    assert await said(bench, "mine", text="2") == "xx"


async def test_a_call_fails_past_the_limit_of_one_message_from_a_server(project, monkeypatch):
    assert pipes.MESSAGE_LIMIT == 64 * MB
    monkeypatch.setattr(pipes, "MESSAGE_LIMIT", MB)
    configure(project, s=rough())
    bench = await project.open()

    result = await bench.call("mcp_s_echo", {"text": "x" * MB})

    assert result.status == "error" and "larger than the limit of 1 MB" in words(result)


@pytest.mark.parametrize(("size", "start"), [(39_000, "bold word"), (41_000, "**bold** word")])
def test_a_paragraph_is_drawn_as_plain_text_past_40_kb(size, start):
    blocks = markdown_blocks("**bold** " + "word " * (size // 5))

    assert blocks[0].rows(80)[0].text.startswith(start)

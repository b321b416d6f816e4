import json
from pathlib import Path

import pytest

from tests.support.api import call, say
from tests.support.commands import perform
from tests.support.rules import text_of
from thinkchain_tui.core.transcript.steps import Thought
from thinkchain_tui.errors import UserError
from thinkchain_tui.store.export import export
from thinkchain_tui.ui.prompt.completion import completions
from thinkchain_tui.workbench.importing import importer

FIXTURES = Path(__file__).parents[2] / "fixtures"
SCHEMA = {"type": "object", "properties": {"text": {"type": "string"}}}
SIGNED = {"type": "thinking", "thinking": "ELSEWHERE", "signature": "sig.signed.somewhere.else"}


def use(call_id, name="mine", **arguments):
    return {"type": "tool_use", "id": call_id, "name": name, "input": arguments}


def result(call_id, content="FOUND", **more):
    return {"type": "tool_result", "tool_use_id": call_id, "content": content, **more}


def user(*blocks):
    return {"role": "user", "content": list(blocks)}


def assistant(*blocks):
    return {"role": "assistant", "content": list(blocks)}


MESSAGES = [
    {"role": "user", "content": "Où est ma commande ?"},
    assistant(SIGNED, {"type": "redacted_thinking", "data": "x"}, use("t1", "theirs")),
    user(result("t1")),
    assistant(use("t2", text="x")),
    user(result("t2", "WRONG")),
]
REQUEST = {
    "model": "claude-sonnet-5-6",
    "system": [{"type": "text", "text": "THEIR PROMPT", "cache_control": {"type": "ephemeral"}}],
    "tools": [{"name": name, "description": "Vague.", "input_schema": SCHEMA} for name in ("mine", "theirs")],
    "messages": MESSAGES,
}


def lines(*values):
    return "".join(json.dumps(value) + "\n" for value in values)


def line(uuid, parent, message, **more):
    return {"type": message["role"], "uuid": uuid, "parentUuid": parent, "message": message, **more}


@pytest.fixture
def imported(project, api):
    """Imports a file's content, or a JSON value, into an open workbench."""
    api.otherwise = [say("BETTER")]

    async def open_with(content, **settings):
        project.write("in.json", content if isinstance(content, str | bytes) else json.dumps(content, indent=1))
        bench = await project.open(**settings)
        await perform(bench, "import", "in.json")
        return bench

    return open_with


def report(bench):
    return bench.conversation.transcript.items[0].text


async def test_a_step_is_retried_and_sampled_with_todays_tool_and_the_files_prompt(imported, project, api):
    project.tool("mine", "open('ran', 'w')", "Sharper.")
    bench = await imported(REQUEST)
    thoughts = [
        part.text for part in bench.conversation.transcript.turns[0].steps[0].parts if isinstance(part, Thought)
    ]
    assert thoughts == ["ELSEWHERE", ""] and not api.requests

    await perform(bench, "trials", "2 2")
    await perform(bench, "retry", "2")

    assert len(api.requests) == 3 and not (project.dir / "ran").exists()
    for sent in api.requests:
        assert {tool["name"]: tool["description"] for tool in sent.body["tools"]} == {
            "mine": "Sharper.",
            "theirs": "Vague.",
        }
        assert sent.body["system"] == "THEIR PROMPT" and list(map(text_of, sent.results)) == ["FOUND"]
        assert not sent.blocks("thinking") + sent.blocks("redacted_thinking")


async def test_a_turn_can_be_pinned(imported, project):
    project.tool("mine", "return 'WRONG'")
    await perform(await imported(REQUEST), "pin", "theirs")
    assert 'exact = "WRONG"' in (project.dir / "tool_cases" / "theirs.toml").read_text()


async def test_a_definition_alone_fails_until_the_project_has_the_tool(imported, project, api):
    name = (first := await imported(REQUEST)).conversation.journal.id
    await first.close()
    bench = await project.open(resume=name)
    api.script([call("theirs")], [say("Hm.")], [call("theirs")])
    await bench.go_on()
    project.tool("theirs", "return 'WRITTEN'")
    await bench.send("Again")
    missing, written = map(text_of, api.requests[-1].results[-2:])
    assert "no code" in missing and written == "WRITTEN"
    bench.new_conversation()
    assert "mine" not in bench.toolset.by_name and bench.run().settings == bench.settings


async def test_the_users_prompt_wins_from_a_flag_or_once_it_is_changed(imported):
    assert (await imported(REQUEST, system_prompt="FLAG")).run().settings.system_prompt == "FLAG"
    bench = await imported(REQUEST)
    bench.shared.configure("system_prompt", "CHANGED")
    assert bench.run().settings.system_prompt == "CHANGED"


@pytest.mark.parametrize(
    "content",
    [
        MESSAGES,
        lines(*MESSAGES),
        json.dumps(MESSAGES, indent=1, ensure_ascii=False).replace("\n", "\r\n").encode("utf-16"),
    ],
    ids=["array", "lines", "utf-16"],
)
async def test_bare_messages_go_on_with_the_projects_setup(imported, api, content):
    bench = await imported(content)
    assert await bench.go_on() == "done"
    assert text_of(api.requests[0].messages[0]) == "Où est ma commande ?" and "fileedittool" in api.requests[0].tools
    assert "calls mine, theirs with no definition" in report(bench)


async def test_whatever_the_api_would_refuse_is_mended_or_counted(imported, api):
    broken = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}}
    messages = [
        assistant(use("a.1"), use("twice"), use("twice"), {"type": "hologram"}),
        user(say(" "), result("a.1", [broken], is_error=True), result("lost"), say("And \ud800?")),
        assistant(use("twice")),
        {"role": "system", "content": "Later."},
        user(result("twice", None), broken),
    ]
    tools = [{"name": "no good", "input_schema": SCHEMA}, {"type": "web_search_20250305", "name": "web_search"}]
    bench = await imported({"messages": messages, "tools": tools, "service_tier": "auto"})

    assert await bench.send("Go on") == "done" and list(api.requests[0].tools) == ["web_search"]
    for count in (
        "1 tool (no good",
        "1 field (service_tier)",
        "1 block (hologram)",
        "2 blocks (image)",
        "1 result",
        "1 message",
    ):
        assert count in report(bench)


async def test_a_transcript_gives_its_last_branch_with_parallel_calls_and_counts_the_rest(imported, api):
    reply = {"id": "msg_1", "model": "claude-opus-5-6", "usage": {"input_tokens": 7, "output_tokens": 3}}
    transcript = lines(
        {"type": "summary", "summary": "A title"},
        {"type": "file-history-snapshot"},
        line("1", None, user(say("CAVEAT")), isMeta=True),
        line("2", "1", user(say("ABANDONED"))),
        line("3", "1", user(say("QUESTION")), timestamp="2026-01-01T00:00:00.000Z"),
        line("4", "3", assistant(SIGNED) | reply),
        line("5", "4", assistant(use("a", "mcp__shop__find")) | reply),
        line("6", "5", user(result("a", "FIRST"))),
        line("7", "5", assistant(use("b", "Task")) | reply, timestamp="2026-01-01T00:00:02.000Z"),
        line("8", None, user(say("SUBAGENT")), isSidechain=True),
        line("9", "7", user(result("b", "SECOND"))),
        {"type": "system", "uuid": "10", "parentUuid": "9"},
        line("11", "10", assistant(say("ANSWER"))),
    )
    bench = await imported(transcript + '{"type": "user", "mess')
    first = bench.conversation.transcript.turns[0].steps[0].reply
    assert (bench.conversation.tree.title, first.ended - first.started, first.usage.input) == ("A title", 2, 7)

    assert await bench.send("MORE") == "done"

    sent = api.requests[0]
    assert list(map(text_of, sent.messages)) == ["QUESTION", "", "", "ANSWER", "MORE"]
    assert [each["name"] for each in sent.blocks("tool_use")] == ["mcp_shop_find", "Task"]
    assert list(map(text_of, sent.results)) == ["FIRST", "SECOND"]
    for count in (
        "1 line (of a subagent)",
        "1 line (on another branch)",
        "1 line (Claude Code's own)",
        "line 14, which is cut",
    ):
        assert count in report(bench)


async def test_a_compacted_transcript_shows_everything_and_sends_the_summary(imported, api):
    bench = await imported(
        lines(
            line("1", None, user(say("EARLY"))),
            line("2", "1", assistant(say("Yes."))),
            {
                "type": "system",
                "subtype": "compact_boundary",
                "uuid": "3",
                "parentUuid": None,
                "logicalParentUuid": "2",
            },
            line("4", "3", user(say("THE GIST")), isCompactSummary=True),
        )
    )
    await bench.send("MORE")
    sent = json.dumps(api.requests[0].messages)
    assert "THE GIST" in sent and "EARLY" not in sent and bench.conversation.transcript.turns[0].prompt.text == "EARLY"


@pytest.mark.parametrize("name", ["release-1/export.json", "journal-1.jsonl"])
async def test_the_apps_own_files_go_on_and_cannot_undo_what_was_done_elsewhere(imported, api, name):
    bench = await imported((FIXTURES / name).read_bytes())
    assert await bench.send("Go on") == "done"
    with pytest.raises(UserError, match="no file changes"):
        await bench.undo()


async def test_an_export_comes_back_with_the_same_request(imported, project, api):
    project.tool("mine", "return 'x'", guidance="Use mine.")
    api.script([call("mine")])
    await (first := await project.open()).send("Go")
    bench = await imported(export("json", "id", first.conversation.tree))
    await perform(bench, "retry", "2")
    before, after = (api.requests[index].body for index in (1, 2))
    assert [after[key] for key in ("system", "tools", "messages")] == [
        before[key] for key in ("system", "tools", "messages")
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("[]", "holds no messages"),
        ("Dear diary", "line 1: this is not valid JSON"),
        ('{"messages": [\n{"role": "user",\n"content": }]}', "line 3: this is not valid JSON"),
        (lines(MESSAGES[0]) + "{broken\n" + lines(MESSAGES[0]), "line 2: this is not valid JSON"),
        ('\n{"name": "package"}', "line 2: this is not a Messages API request"),
        ('[{"role": "user", "content": "{\\"{"},\n{"role": "user", "content": 7}]', "line 2: content must be text"),
        (lines(MESSAGES[0], {"role": "narrator", "content": "x"}), "line 2: a message needs a role .* not .narrator"),
        (lines(MESSAGES[0], {"role": "assistant", "tool_calls": [{}]}), "line 2: a tool call needs a function"),
        (lines(MESSAGES[0]) + '{"role": "user"\n' + lines(*MESSAGES), "line 2: this is not valid JSON"),
        (lines(REQUEST, {"request": {"messages": [assistant({"type": "tool_use"})]}}), "line 2: a tool_use block"),
        (lines({"attributes": {"gen_ai.system": "anthropic"}, "context": {}}), "Turn on the capture of content"),
        (lines(REQUEST | {"max_tokens": 10**400}), "count of tokens is above the limit"),
        (lines(line("1", None, assistant(say("Hi")) | {"usage": {"input_tokens": 10**400}})), "count of tokens"),
        (lines({"type": "prompt", "id": "1", "parent": None, "time": 10**400, "text": "Hi"}), "a time or a cost"),
        ("[" * 100_000, "nested too deeply"),
        ('[{"n": ' + "9" * 5000 + "}]", "longer than the limit of 4,300 digits"),
        ('[{"n": 1e999}]', "1e999 is not a number that JSON allows"),
        (lines(*MESSAGES, assistant({"type": "tool_use"})), "line 6: a tool_use block needs"),
        (lines(line("1", None, MESSAGES[0]), {"type": "user", "message": 1}), "line 2: a line of type user needs"),
        ('{"type": "export", "format": 2}', "has format 2"),
        ('{"type": "export", "entries": [\n{"type": "prompt"}]}', "line 2: this is not a journal entry"),
        ("[" * 111 + "]" * 111, "limit of 110 levels"),
        (" " * 2**20 + "[]", "limit of 1 MB"),
    ],
    ids=lambda value: value[:20],
)
async def test_a_file_that_cannot_be_imported_says_why_and_saves_nothing(project, monkeypatch, content, message):
    monkeypatch.setattr(importer, "SIZE_LIMIT", 2**20)
    project.write("in.json", content)
    with pytest.raises(UserError, match=rf"in\.json.*{message}"):
        await importer.import_file(project.workbench().shared, "in.json")
    assert not list(project.paths.conversations.glob("*"))


def test_the_command_prints_the_id_alone_and_stores_no_key(project, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", key := "sk-ant-a-key-that-is-long-enough")
    project.write("in.json", json.dumps([{"role": "user", "content": f"My key is {key}"}]))
    done = project.invoke("import", "in.json")
    journal = (project.paths.conversations / f"{done.stdout.strip()}.jsonl").read_text()
    assert "1 turn" in done.stderr and "My key is" in journal and key not in journal


def test_the_name_of_the_file_is_completed(project):
    project.write("logs/a request.json", "")
    assert [each.text for each in completions(project.workbench(), (), "/import logs/a")] == ["logs/a request.json"]


async def test_the_context_is_measured_against_the_conversations_own_model(imported):
    bench = await imported(REQUEST | {"model": "claude-haiku-4-5"})
    bench.conversation.transcript.context_tokens = 180_000
    assert bench.context_share() == 0.9
    with pytest.raises(UserError, match="a context of 200,000 tokens"):
        bench.send("word " * 170_000)

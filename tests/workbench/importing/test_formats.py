"""The formats of other libraries. The files under fixtures/imports were written by those libraries themselves."""

import copy
import json
import random
from pathlib import Path

import pytest

from tests.support.api import call, say
from tests.support.commands import perform
from tests.support.rules import text_of
from tests.toolbox.mcp.setups import configure, rough
from tests.workbench.importing.test_import import MESSAGES, REQUEST, assistant, line, lines, result, use, user
from thinkchain_tui.core.display.plain_text import plain_text
from thinkchain_tui.core.journal.records import Usage
from thinkchain_tui.errors import UserError
from thinkchain_tui.store.journal import JournalFile
from thinkchain_tui.workbench.importing import formats, importer
from thinkchain_tui.workbench.importing.document import Document, Malformed

SAMPLES = Path(__file__).parents[2] / "fixtures" / "imports"
MODEL = "claude-sonnet-5"


def sample(name):
    return (SAMPLES / name).read_text()


def gist(messages):
    """Each block in a word, without thinking, which is never sent again."""
    forms = {
        "text": lambda block: block["text"],
        "image": lambda block: block["source"]["data"],
        "tool_use": lambda block: (block["name"], block["input"]),
        "tool_result": lambda block: ("error" if block.get("is_error") else "ok", text_of(block)),
    }
    return [forms[block["type"]](block) for each in messages for block in each["content"] if block["type"] in forms]


@pytest.fixture
def continued(project, api):
    """Imports a text, and gives the request that going on with its first conversation makes, and the report."""
    api.otherwise = [say("Done.")]

    async def go_on(text):
        project.write("in.json", text)
        bench = await project.open()
        imported = await importer.import_file(bench.shared, "in.json")
        await bench.open_conversation(next(iter(imported.reports)))
        assert await bench.send("MORE") == "done"
        return api.requests[-1], imported

    return go_on


@pytest.mark.parametrize("name", ["pydantic-ai-history.json", "pydantic-ai-spans.txt"])
async def test_pydantic_ais_files_give_the_request_that_it_sent(continued, name):
    theirs = json.loads(sample("pydantic-ai-request.json"))
    sent, imported = await continued(sample(name))
    question, picture, *rest = gist(theirs["messages"])
    assert gist(sent.messages) == [picture, question, *rest, "Tomorrow.", "MORE"] and len(imported.reports) == 1
    assert (sent.body["system"], sent.body["model"]) == ("You keep a shop.\n\nBe brief.", MODEL)
    if "spans" in name:
        assert sent.tools["find"]["input_schema"] == theirs["tools"][0]["input_schema"]
        assert imported.skipped == "Skipped: 9 spans (with no messages of a model call)."


@pytest.mark.parametrize("name", ["openllmetry-otlp.json", "openai-log.jsonl"])
async def test_spans_and_logs_of_the_sdks_give_one_conversation(continued, name):
    sent, imported = await continued(sample(name))
    assert gist(sent.messages) == ["Where is order 7?", ("find", {"id": 7}), ("ok", "packed"), "It is packed.", "MORE"]
    assert (sent.body["system"], list(sent.tools), len(imported.reports)) == ("Be brief.", ["find"], 1)


async def test_saved_runs_of_one_pydantic_ai_conversation_are_joined(continued):
    history = json.loads(sample("pydantic-ai-history.json"))
    whole = gist((await continued(lines(history)))[0].messages)
    for saved in ([history[:6], history[6:]], [history[:6], history]):
        sent, imported = await continued(lines(*saved))
        assert gist(sent.messages) == whole and len(imported.reports) == 1


async def test_an_earlier_pydantic_ais_retry_and_url_safe_image_are_read(continued):
    history = json.loads(sample("pydantic-ai-history.json"))[:3]
    history[2]["parts"][0] |= {"part_kind": "retry-prompt"}
    history[2]["parts"].append({"part_kind": "model-settings-delta"})
    sent, imported = await continued(lines(history))
    assert ("error", "There is no order 0.\n\nFix the errors and try again.") in gist(sent.messages)
    assert "1 part (model-settings-delta)" in imported.skipped


async def test_chat_completions_keep_bad_arguments_and_name_what_is_left_out(continued):
    def calling(number, arguments):
        return {"id": f"call.{number}", "type": "function", "function": {"name": "find", "arguments": arguments}}

    messages = [
        {"role": "user", "name": "ada", "content": [say("Look."), {"type": "input_audio", "input_audio": {}}]},
        {"role": "assistant", "content": None, "tool_calls": [calling(1, '{"id": '), calling(2, "")]},
        {"role": "tool", "tool_call_id": "call.2", "content": [{"rows": 2}]},
        {"role": "tool", "tool_call_id": "call.1", "content": [say("Bad JSON.")]},
        {"role": "assistant", "function_call": {"name": "find", "arguments": "{}"}},
        {"role": "function", "name": "find", "content": "Nothing."},
        {"role": "assistant", "content": None, "refusal": "I cannot."},
    ]
    sent, imported = await continued(lines({"model": "gpt-5", "messages": messages, "seed": 1}))
    assert gist(sent.messages) == [
        *("Look.", ("find", {"INVALID_JSON": '{"id": '}), ("find", {}), ("ok", "Bad JSON."), ("ok", '[{"rows":2}]')),
        *(("find", {}), ("ok", "Nothing."), "I cannot.", "MORE"),
    ]
    assert all(each in imported.skipped for each in ("field (name", "block (input_audio)", "field (seed)"))
    assert sent.body["model"].startswith("claude")


async def test_the_older_convention_of_numbered_attributes_is_read_amid_a_programs_own_output(continued):
    attributes = {
        "gen_ai.request.model": MODEL,
        "gen_ai.prompt.0.role": "user",
        "gen_ai.prompt.0.content": "[1, 2]",
        "gen_ai.prompt.1.role": "assistant",
        "gen_ai.prompt.1.tool_calls.0.id": "t1",
        "gen_ai.prompt.1.tool_calls.0.name": "add",
        "gen_ai.prompt.1.tool_calls.0.arguments": '{"a": 1}',
        "gen_ai.prompt.2.role": "user",
        "gen_ai.prompt.2.content": json.dumps([result("t1", "3")]),
        "gen_ai.completion.0.content": "Three.",
        "llm.request.functions.0.name": "add",
    }
    cut = {"context": {}, "attributes": {"gen_ai.input.messages": '[{"role": "us'}}
    printed = json.dumps({"context": {}, "attributes": attributes}, indent=4)
    sent, imported = await continued(f"[INFO] starting\n{printed}\n{{'done': 1}}\n{lines(cut)}{printed[:30]}")
    assert gist(sent.messages) == ["[1, 2]", ("add", {"a": 1}), ("ok", "3"), "Three.", "MORE"] and "add" in sent.tools
    assert all(each in imported.skipped for each in ("2 lines (no span)", "1 span (its gen_ai.input", "cut short)"))


ASKED, ANSWER = {"model": MODEL, "messages": MESSAGES[:1]}, assistant(say("ANSWER")) | {"type": "message"}
EVENTS = [
    {"type": "message_start", "message": {}},
    {"type": "content_block_start", "index": 0, "content_block": say("")},
    {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "ANSWER"}},
    {"type": "message_stop"},
]


@pytest.mark.parametrize(
    "log",
    [
        [{"request": ASKED, "response": ANSWER, "timestamp": 1_800_000_000_000}],
        [{"request": {"body": json.dumps(ASKED)}, "response": {"status": 200, "body": ANSWER}}],
        [{"input": {"inputBodyJson": ASKED}, "output": {"outputBodyJson": EVENTS}}],
        [{"request": ASKED, "response": {"body_raw": "".join(f"data: {json.dumps(each)}\n\n" for each in EVENTS)}}],
        [ASKED | {"response": ANSWER}],
        [ASKED, ANSWER],
        [{"request": ASKED, "response": {"error": {"message": "Overloaded"}}}, {"request": ASKED, "response": ANSWER}],
    ],
)
async def test_a_response_is_found_however_a_logger_wraps_it(continued, log):
    sent, imported = await continued(lines(*log))
    assert gist(sent.messages)[1:] == ["ANSWER", "MORE"] and (len(imported.reports), imported.skipped) == (1, "")


def two_conversations():
    other = [user(say("Another.")), assistant(say("Yes.")), user(say("And?"))]
    return lines(*(REQUEST | {"messages": each[:size]} for size in (1, 3) for each in (MESSAGES, other)), {"level": 1})


def test_a_file_with_several_conversations_prints_each_id(project):
    project.write("log.jsonl", two_conversations())
    done = project.invoke("import", "log.jsonl")
    journals = [(project.paths.conversations / f"{name}.jsonl").read_text() for name in done.stdout.split()]
    assert ["Another." in each for each in journals] == [False, True]
    assert 'It begins "Another."' in done.stderr
    assert done.stderr.count("Skipped in the whole file: 1 line (neither a request nor its response).") == 1


async def test_the_command_in_a_chat_opens_the_first_and_lists_them_all(project):
    project.write("log.jsonl", two_conversations())
    shown = plain_text(await perform(bench := await project.open(), "import", "log.jsonl"))
    assert all(path.stem in shown for path in project.paths.conversations.glob("*.jsonl"))
    assert bench.conversation.tree.title == MESSAGES[0]["content"]


@pytest.mark.parametrize("cause", ["limit of 1 conversations", "not enough memory"])
async def test_nothing_is_saved_past_a_limit(project, monkeypatch, cause):
    def write_one(journal, entries):
        monkeypatch.setattr(JournalFile, "write", lambda *_: bytes(2**62))
        write(journal, entries)

    write = JournalFile.write
    monkeypatch.setattr(JournalFile, "write", write_one)
    monkeypatch.setattr(formats, "CONVERSATION_LIMIT", 1 if "limit" in cause else 2)
    project.write("log.jsonl", two_conversations())
    with pytest.raises(UserError, match=cause):
        await importer.import_file(project.workbench().shared, "log.jsonl")
    assert not list(project.paths.conversations.glob("*"))


def chain(*items):
    """A transcript in which each line follows the one before. An item is a message, or a line's own fields."""
    made = (line(str(n), str(n - 1), each) if "role" in each else each for n, each in enumerate(items))
    return [{"uuid": str(n), "parentUuid": str(n - 1)} | each for n, each in enumerate(made)]


def meta(text, **more):
    return {"type": "user", "message": user(say(text)), "isMeta": True, **more}


async def test_a_transcript_keeps_queued_prompts_and_what_commands_and_skills_stood_for(continued):
    transcript = chain(
        meta("<local-command-caveat>Ignore."),
        user(say("<command-name>/stock</command-name>")),
        meta("COUNT"),
        assistant(use("a", "Skill"), use("b")),
        user(result("a", "Launched.")),
        meta("SKILL"),
        {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "MEANWHILE"}},
        user(result("b")),
        assistant(say("Done.")),
        meta("A reminder."),
    )
    sent, imported = await continued(lines(*transcript, *transcript[3:5]))
    assert gist(sent.messages) == [
        *("<command-name>/stock</command-name>\n\nCOUNT", ("Skill", {}), ("mine", {})),
        *(("ok", "Launched."), ("ok", "FOUND"), "SKILL", "MEANWHILE", "Done.", "MORE"),
    ]
    assert imported.skipped == "Skipped: 2 lines (repeated), 2 lines (Claude Code's own)."


async def test_what_a_compaction_preserved_follows_its_summary(continued):
    boundary = {"type": "system", "subtype": "compact_boundary", "parentUuid": None, "logicalParentUuid": "3"}
    transcript = chain(
        *(user(say("OLD")), assistant(say("Old.")), user(say("KEPT")), assistant(say("Kept."))),
        boundary | {"compactMetadata": {"preservedSegment": {"headUuid": "2", "tailUuid": "3"}}},
        {"type": "user", "message": user(say("GIST")), "isCompactSummary": True},
    )
    summary, *rest = gist((await continued(lines(*transcript)))[0].messages)
    assert "GIST" in summary and rest == ["KEPT", "Kept.", "MORE"]


async def test_stream_json_gives_each_session_without_its_subagents(continued):
    def printed(message, session="one", inside=None):
        return {"type": message["role"], "message": message, "session_id": session, "parent_tool_use_id": inside}

    sent, imported = await continued(
        lines(
            printed(user(say("Go."))),
            printed(assistant(use("a", "Agent"))),
            printed(user(say("Elsewhere.")), session="two"),
            printed(assistant(say("INNER")), inside="a"),
            printed(user(result("a"))),
        )
    )
    assert gist(sent.messages) == ["Go.", ("Agent", {}), ("ok", "FOUND"), "MORE"] and len(imported.reports) == 2
    assert "1 line (of a subagent)" in imported.skipped


def places_in(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places_in(value[key])


@pytest.mark.parametrize("name", ["pydantic-ai-history.json", "openllmetry-otlp.json", "openai-log.jsonl"])
def test_any_value_in_any_place_is_read_or_refused_in_words(name):
    chance, whole = random.Random(name), Document(sample(name)).read()
    for _ in range(200):
        document = Document(whole.text, copy.deepcopy(whole.values), whole.starts)
        holder, key = chance.choice(list(places_in(document.values)))
        holder[key] = chance.choice([None, 7, 10**400, "x", "[{}]", [], [7], [{}], {}, {"type": []}, True])
        try:
            formats.Found(name, document)
        except Malformed as error:
            assert document.line_of(error.places) >= 1


@pytest.mark.parametrize("written", [int, float, str])
def test_cached_tokens_are_counted_apart_however_the_numbers_are_written(written):
    history = json.loads(sample("pydantic-ai-history.json"))[:2]
    history[1]["usage"] = {"input_tokens": written(10), "cache_read_tokens": written(7), "output_tokens": written(2)}
    (entries,) = formats.Found("in.json", Document(lines(history)).read()).conversations
    assert entries[-1].record.usage == Usage(input=3, output=2, cache_read=7)


@pytest.mark.parametrize("model", [MODEL, "gpt-5"])
async def test_a_chat_completions_choice_of_tool_is_kept_where_the_model_takes_it(continued, project, model):
    find = {"type": "function", "function": {"name": "find"}}
    request = {"model": model, "messages": MESSAGES[:1], "tools": [find], "tool_choice": find, "stop": "END"}
    sent, _ = await continued(lines(request))
    assert sent.body.get("tool_choice") == ({"type": "tool", "name": "find"} if model == MODEL else None)
    assert sent.body["stop_sequences"] == ["END"] and ("chooses freely" in str(project.alerts)) == (model != MODEL)


@pytest.mark.parametrize(("prefix", "known_as"), [(True, "echo"), (False, "mcp_s_echo")])
async def test_an_imported_call_finds_a_servers_tool_under_either_name(continued, project, api, prefix, known_as):
    configure(project, s=rough(prefix=prefix))
    api.script([call(known_as, text="again")])
    sent, _ = await continued(lines(user(say("Go.")), assistant(use("a", known_as)), user(result("a"))))
    assert json.loads(text_of(sent.results[-1])) == ["echo", {"text": "again"}]
    assert {"echo", "mcp_s_echo"} & sent.tools.keys() == {known_as}

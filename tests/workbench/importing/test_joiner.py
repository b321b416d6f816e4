import itertools
import tracemalloc

import pytest

from tests.support.api import call, say
from tests.support.commands import perform
from tests.workbench.importing.test_import import SCHEMA, SIGNED, assistant, result, use, user
from thinkchain_tui.core.journal.records import Notice, Prompt, Reply, Result
from thinkchain_tui.core.journal.tree import Tree
from thinkchain_tui.core.request.blocks import text_of
from thinkchain_tui.store.journal import JournalFile
from thinkchain_tui.workbench.importing import joiner as joining
from thinkchain_tui.workbench.importing.document import Malformed
from thinkchain_tui.workbench.importing.joiner import Joiner

ASKED = {"role": "user", "content": "Q"}
CACHED = {"cache_control": {"type": "ephemeral"}}


def tool(name, description="Vague."):
    return {"name": name, "description": description, "input_schema": SCHEMA}


def request(*messages, **fields):
    usual = {"model": "claude-sonnet-5", "max_tokens": 99, "system": "RULES", "tools": [tool("mine")]}
    return usual | {"messages": list(messages), **fields}


def following(message_id, *messages):
    thread = {"type": "continue", "previous_message_id": message_id}
    return {"model": "claude-sonnet-5", "max_tokens": 99, "messages": list(messages), "thread": thread}


def join(*log):
    """Each item is a request, or a request and its reply. Returns the conversations' trees."""
    sinks = []
    joiner = Joiner("log", lambda: sinks.append([]) or sinks[-1])
    for item in log:
        joiner.add(*(item if isinstance(item, tuple) else [item]), started=1)
    return list(map(Tree, sinks))


def story(tree):
    words = []
    for record in (entry.record for entry in tree.branch):
        match record:
            case Prompt() | Notice():
                words.append(record.text)
            case Reply() | Result():
                words.append(text_of(record.content) or record.content[-1]["id"])
    return words


def agent(call_id, with_replies=True):
    first, last = assistant(SIGNED, use(call_id)), assistant(say("Done."))
    again = [user(say("Q") | CACHED), assistant(use(call_id) | {"caller": None}), user(result(call_id))]
    log = [(request(ASKED), first), (request(*again), last)]
    return log if with_replies else [sent for sent, _ in log]


@pytest.mark.parametrize("with_replies", [True, False])
def test_interleaved_conversations_with_one_prompt_stay_apart(with_replies):
    log = itertools.chain(*zip(agent("a", with_replies), agent("b", with_replies), strict=True))
    ending = ["Done."] * with_replies
    assert list(map(story, join(*log))) == [["Q", name, "FOUND", *ending] for name in "ab"]


def test_conversations_that_are_alike_so_far_each_get_their_own_next_turn():
    hello = assistant(say("Hello."))
    trees = join(*[(request(ASKED), hello)] * 2, *(request(ASKED, hello, user(say(word))) for word in "XY"))
    assert list(map(story, trees)) == [["Q", "Hello.", "X"], ["Q", "Hello.", "Y"]]


def test_examples_that_every_request_begins_with_join_nothing():
    examples = [ASKED, assistant(say("An example."))]
    assert len(join(*((request(*examples, user(say(word))), assistant(say("Yes."))) for word in "XY"))) == 2


def test_side_calls_stay_apart_though_they_repeat_the_conversation():
    first, second = agent("a")
    title = request(ASKED, system="Give a title.", tools=[])
    summary = request(*second[0]["messages"], second[1], user(say("Sum up.")), system="Be brief.", tools=[])
    main, *others = join(first[0], title, first, second, (summary, assistant(say("Short."))))
    assert story(main) == ["Q", "a", "FOUND", "Done."] and len(others) == 2


def test_a_request_sent_again_is_no_new_step_and_both_replies_are_kept():
    first, (again, last) = agent("a")
    (tree,) = join(first[0], first, again, (again, last), (again, assistant(say("Other."))))
    assert story(tree) == ["Q", "a", "FOUND", "Other."]
    assert sum(isinstance(entry.record, Reply) for entry in tree.entries.values()) == 3


def test_a_thread_goes_on_by_its_id_and_then_by_its_whole_history():
    first, second = assistant(use("a")), assistant(use("b"))
    (tree,) = join(
        (request(ASKED, thread={"type": "create"}), first | {"id": "msg_1"}),
        (following("msg_1", user(result("a"))), second | {"id": "msg_2"}),
        following("msg_2", user(result("b"))),
        (request(ASKED, first, user(result("a")), second, user(result("b"))), assistant(say("Done."))),
    )
    assert story(tree) == ["Q", "a", "FOUND", "b", "FOUND", "Done."]
    assert [bool(each.record.change) for each in tree.branch if isinstance(each.record, Reply)] == [True, False, False]


def test_an_agent_that_rewrites_its_history_stays_one_conversation_and_that_is_said():
    first, (again, last) = agent("a")
    (tree,) = join(first, (request(user(say("Trimmed.")), *again["messages"][1:]), last))
    assert story(tree) == ["Q", "a", "FOUND", joining.EDITED, "Done."]


def test_a_clients_preamble_is_kept_but_is_no_part_of_the_prompt():
    (tree,) = join(request(user(preamble := say("<system-reminder>Be kind.</system-reminder>"), say("Q"))))
    assert (tree.title, tree.branch[1].record.attachments[0]["blocks"]) == ("Q", [preamble])


def test_a_malformed_request_saves_nothing():
    joiner = Joiner("log", list)
    entries = joiner.add(*agent("a")[0], started=1)
    before = list(entries)
    with pytest.raises(Malformed):
        joiner.add(request(ASKED, assistant(use("a")), user(result("a")), assistant({"type": "tool_use"})), started=1)
    assert entries == before and joiner.add(*agent("a")[1], started=1) is entries


def test_memory_stays_flat(monkeypatch):
    class Nowhere:
        def extend(self, entries):
            pass

    monkeypatch.setattr(joining, "MOST_KEYS", 30)
    joiner, sizes = Joiner("log", Nowhere), []
    tracemalloc.start()
    for number in range(120):
        joiner.add(request(user(say(f"{number}" * 999))), assistant(use(f"call{number}")), started=1)
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[-1] - sizes[59] < 40_000


@pytest.mark.parametrize("with_replies", [True, False])
async def test_each_step_is_asked_again_as_it_was_sent(project, api, with_replies):
    forced = {"tool_choice": {"type": "tool", "name": "mine"}, "model": "claude-haiku-4-5", "stop_sequences": ["END"]}
    first = request(ASKED, **forced)
    second = request(ASKED, assistant(use("a")), user(result("a")), system="LATER", tools=[tool("other")])
    third = request(*second["messages"], assistant(use("b", "other")), user(result("b")))
    log = [(first, second["messages"][1]), (second, third["messages"][3])] if with_replies else [first, second, third]
    journal = JournalFile.new(project.paths.conversations, project.dir)
    journal.write(join(*log)[0].entries.values())
    bench = await project.open(resume=journal.id)
    api.script([say("Two.")], [call("mine")], [say("One.")])

    await perform(bench, "trials", "1 2")
    await perform(bench, "retry", "1")

    later, earlier, after = api.requests
    assert (later.body["model"], later.body["system"], list(later.tools)) == ("claude-sonnet-5", "LATER", ["other"])
    assert {key: earlier.body[key] for key in forced} == forced and earlier.body["max_tokens"] == 99
    assert not {"thinking", "tool_choice"} & (later.body.keys() | after.body.keys())


def test_calls_of_one_reply_that_share_an_id_get_their_results_in_order():
    calls = [{"type": "tool_use", "id": "mine", "name": "mine", "input": {"number": each}} for each in "12"]
    results = [{"type": "tool_result", "tool_use_id": "mine", "content": each} for each in "12"]
    (tree,) = join(request(ASKED, {"role": "assistant", "content": calls}, {"role": "user", "content": results}))
    reply, *answers = (entry.record for entry in tree.branch if isinstance(entry.record, Reply | Result))
    made = [(block["id"], block["input"]["number"]) for block in reply.content]
    assert made == [(each.call_id, text_of(each.content)) for each in answers] and made[0][0] != made[1][0]

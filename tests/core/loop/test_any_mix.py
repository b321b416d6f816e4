"""Seeded runs of everything that a user and the API can do to a conversation."""

import contextlib
import dataclasses
import itertools
import random

import pytest

from tests.support import api as scripted
from tests.support import rules
from tests.support.api import call, finds, from_code, printed, raw_call, say, search, server_call, server_result, think
from tests.support.images import file_block, pdf, picture
from tests.support.reading import assert_journal_matches_screen, leaves, notices
from tests.support.rules import MODELS, Refusal
from thinkchain_tui.core.events import Saved
from thinkchain_tui.core.journal.records import Compaction, Prompt, Recovery, Reply
from thinkchain_tui.core.request.blocks import sendable
from thinkchain_tui.core.request.building import request_behind
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.tool import Outcome

MOVES = 45
FIELDS = [
    {},
    {"defer_loading": True},
    {"defer_loading": True, "input_examples": [{"text": "x"}]},
    {"allowed_callers": ["code_execution_20260120"]},
    {"strict": True, "input_examples": [{"text": 1}]},
]
CALLS = [call("think", thought="t"), call("a"), call("b", text=1), call("gone"), raw_call("a", '{"te')]
OTHERS = [think("Hm."), think(""), say("So."), say(" "), {"type": "redacted_thinking", "data": "x"}]
STOPS = [None] * 8 + ["max_tokens", "refusal", "model_context_window_exceeded", "unheard_of"]
IMAGE, CUT_PDF = file_block(picture()), file_block(pdf()[:200])
LOADS = [
    [IMAGE],
    [IMAGE] * 60,
    [file_block(pdf(90))],
    [file_block(pdf(290))],
    [say("words " * 7000)],
    [say("x" * 99_000)],
]
UNCHECKED = [[CUT_PDF], [file_block(pdf(password="x"))], [IMAGE] * 101, [say("x" * 400_000)]]


class Walk:
    def __init__(self, seed, api, project, loads=(), with_server=False):
        self.loads, self.with_server = loads, with_server
        self.random, self.server_random = random.Random(seed), random.Random(-seed)
        self.api, self.project, self.bench = api, project, None
        self.events_until_cancel = 0
        self.answered = {}
        """By entry id, the request that drew each whole reply of the conversation."""
        api.otherwise = self.reply

    def reply(self, request):
        choose = self.server_random
        blocks = [think("First."), *choose.choices(OTHERS + CALLS * choose.randrange(2), k=choose.randrange(4))]
        if self.with_server:
            blocks = self.server_blocks(request, blocks)
        faults = [Refusal("Overloaded", 529), Refusal("No credit", 402), [*blocks, "hang up"], [*blocks, "overloaded"]]
        unusual = [*faults, scripted.Reply([think("Search."), search()], "pause_turn")]
        return (
            choose.choice(unusual)
            if choose.random() < 0.2
            else scripted.Reply(blocks, choose.choice(STOPS), container="c1" if self.with_server else None)
        )

    def server_blocks(self, request, blocks):
        """The results of calls that waited, and then a search, a call left to wait, or code that calls a tool."""
        choose, code = self.server_random, server_call("code_execution", code="await a()")
        waiting = waiting_in(request)
        if waiting and waiting[-1]["name"] == "code_execution" and choose.random() < 0.4:
            return [from_code(waiting[-1], call("think", thought="t"))]
        results = [printed(use, "1") if use["name"] == "code_execution" else server_result(use, []) for use in waiting]
        deferred = [name for name, tool in request.tools.items() if tool.get("defer_loading")]
        extras = [[], [], finds(*deferred), finds(*deferred), [search(), call("b")], [code, from_code(code, call("a"))]]
        return [*results, *blocks, *choose.choice(extras)]

    def hear(self, event):
        self.events_until_cancel -= 1
        if self.events_until_cancel == 0:
            self.bench.conversation.cancel()
        if isinstance(event, Saved) and isinstance(event.entry.record, Reply):
            self.answered[event.entry.id] = self.api.requests[-1]

    async def resume(self):
        if self.bench:
            await self.bench.close()
        self.bench = await self.project.open(resume=self.bench and self.bench.conversation.journal.id)
        self.bench.listen(self.hear)
        run = self.bench.run
        self.bench.run = lambda: dataclasses.replace(run(), mock=self.result)

    def result(self, name, arguments):
        """What `think` returns in place of its thought: any load, as a success or as a failure."""
        if name == "think" and self.loads:
            return Outcome(self.random.choice(["ok", "error"]), self.random.choice([*self.loads, [CUT_PDF]]))
        return None

    async def send(self):
        await self.bench.send("go")

    async def attach(self):
        with contextlib.suppress(UserError):  # too much for this model, so it was not saved
            await self.bench.send("see", [{"name": "load", "blocks": self.random.choice(self.loads)}])

    async def inherit(self):
        """A prompt that an earlier version saved without checking it."""
        self.bench.conversation.save(Prompt("see", ({"name": "old", "blocks": self.random.choice(UNCHECKED)},)))

    async def goes_on(self):
        """Whether a willing model answers the next prompt."""
        self.api.otherwise = [think("Hm."), say("Fine.")]
        ending = await self.bench.send("go")
        self.api.otherwise = self.reply
        return ending == "done"

    async def cancel(self):
        self.events_until_cancel = self.random.randrange(2, 25)
        await self.send()
        self.events_until_cancel = 0

    async def go_on(self):
        await (self.bench.go_on() if self.bench.conversation.history.awaits_reply else self.send())

    async def reload(self):
        name = self.random.choice("ab")
        fields = self.random.choice(FIELDS) if self.with_server else {}
        path = self.project.tool(
            name, "return 'ok'", f"Version {self.random.randrange(3)}.", read_only=name == "a", **fields
        )
        if self.random.random() < 0.3:
            path.unlink()
        await self.bench.tools.current()

    async def switch_model(self):
        self.bench.shared.configure("model", self.random.choice(list(MODELS)))

    async def configure(self):
        values = {"thinking": ["off", "xhigh", 2000], "system_prompt": ["", "Be brief."], "think_first": [0, 0, 1]}
        if self.with_server:
            values = {"defer": ["", "a", "*"], "tool_search": ["bm25", "regex"], "server_tools": ["", "web_search"]}
        key = self.random.choice(list(values))
        self.bench.shared.configure(key, self.random.choice(values[key]))

    async def rewind(self):
        prompts = [entry for entry in self.bench.conversation.tree.entries.values() if isinstance(entry.record, Prompt)]
        await self.bench.conversation.fork(self.random.choice(prompts).parent)
        await self.send()

    async def compact(self):
        self.api.script([say("A summary.")])
        await self.bench.compact()
        self.api.replies.clear()


@pytest.mark.parametrize("seed", range(1, 11))
async def test_after_any_mix_of_moves_every_request_is_valid_and_rebuilt_from_the_journal(seed, api, project):
    walk = Walk(seed, api, project, with_server=seed > 6)
    await walk.resume()
    await walk.send()
    moves = [walk.send, walk.cancel, walk.reload] * 2 + [walk.go_on, walk.switch_model, walk.configure]
    for move in walk.random.choices([*moves, walk.rewind, walk.compact, walk.resume], k=MOVES):
        await move()
        assert not api.refused
        assert "A fault in thinkchain-tui" not in notices(walk.bench)
        assert_journal_matches_screen(walk.bench)

    assert_requests_follow_from_the_journal(walk)


@pytest.mark.parametrize("seed", range(1, 5))
async def test_no_mix_of_loads_and_models_leaves_a_conversation_that_cannot_go_on(seed, api, project, monkeypatch):
    monkeypatch.setattr(rules, "CHARACTERS_A_TOKEN", 0.3)  # so that small loads fill a context
    monkeypatch.setattr(rules, "REQUEST_BYTES", 250_000)
    walk = Walk(seed, api, project, LOADS)
    await walk.resume()
    await walk.send()
    moves = [walk.attach, walk.switch_model] * 3 + [walk.inherit, walk.send, walk.cancel, walk.reload]
    for move in walk.random.choices([*moves, walk.rewind, walk.compact, walk.resume], k=MOVES // 2):
        await move()
        assert walk.random.random() < 0.6 or await walk.goes_on(), notices(walk.bench)
        assert "A fault in thinkchain-tui" not in notices(walk.bench)

    await walk.inherit()
    assert await walk.goes_on(), notices(walk.bench)
    assert_journal_matches_screen(walk.bench)
    assert_requests_follow_from_the_journal(walk)
    assert any(isinstance(entry.record, Recovery) for entry in walk.bench.conversation.tree.entries.values())
    api.refused.clear()


def assert_requests_follow_from_the_journal(walk):
    tree = walk.bench.conversation.tree
    for entry_id, sent in walk.answered.items():
        rebuilt = request_behind(tree.path_to(entry_id))
        assert (rebuilt.body, set(rebuilt.betas)) == (sent.body, sent.betas - {""})
    for leaf in leaves(tree):
        assert_requests_only_grow(tree.path_to(leaf.id), walk.answered)


def assert_requests_only_grow(branch, answered):
    marks = [
        entry for entry in branch if isinstance(entry.record, Compaction | Recovery) or is_kept_reply(entry.record)
    ]
    for one, other in itertools.pairwise(marks):
        earlier, later = answered.get(one.id), answered.get(other.id)
        if earlier and later and earlier.body["model"] == later.body["model"]:
            if all(use in later.blocks("server_tool_use") for use in waiting_in(earlier)):  # or one was given up
                assert later.messages[: len(earlier.messages)] == earlier.messages
            if later.model.tool_changes:
                assert signed_setup(later) == signed_setup(earlier)


def signed_setup(request):
    return request.body.get("system"), [tool for tool in request.body.get("tools", ()) if not tool.get("defer_loading")]


def waiting_in(request):
    answered = {block.get("tool_use_id") for message in request.messages for block in rules.content(message)}
    return [block for block in request.blocks("server_tool_use") if block["id"] not in answered]


def is_kept_reply(record):
    return isinstance(record, Reply) and bool(sendable(record))

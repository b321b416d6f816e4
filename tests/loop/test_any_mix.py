"""Seeded runs of everything that a user and the API can do to a conversation."""

import itertools
import random

import pytest

from tests.support import api as scripted
from tests.support.api import call, raw_call, say, search, think
from tests.support.reading import assert_journal_matches_screen, leaves, notices
from tests.support.rules import MODELS, Refusal
from thinkchain_tui.core.events import Saved
from thinkchain_tui.core.journal.records import Compaction, Prompt, Reply
from thinkchain_tui.core.request.blocks import sendable
from thinkchain_tui.core.request.building import request_behind

MOVES = 45
FROZEN = ("system", "tools")
CALLS = [call("think", thought="t"), call("a"), call("b", text=1), call("gone"), raw_call("a", '{"te')]
OTHERS = [think("Hm."), think(""), say("So."), say(" "), {"type": "redacted_thinking", "data": "x"}]
STOPS = [None] * 8 + ["max_tokens", "refusal", "model_context_window_exceeded", "unheard_of"]


class Walk:
    def __init__(self, seed, api, project):
        self.random, self.server_random = random.Random(seed), random.Random(-seed)
        self.api, self.project, self.bench = api, project, None
        self.events_until_cancel = 0
        self.answered = {}
        """By entry id, the request that drew each whole reply of the conversation."""
        api.otherwise = self.reply

    def reply(self, request):
        choose = self.server_random
        blocks = [think("First."), *choose.choices(OTHERS + CALLS * choose.randrange(2), k=choose.randrange(4))]
        faults = [Refusal("Overloaded", 529), Refusal("No credit", 402), [*blocks, "hang up"], [*blocks, "overloaded"]]
        unusual = [*faults, scripted.Reply([think("Search."), search()], "pause_turn")]
        return choose.choice(unusual) if choose.random() < 0.2 else scripted.Reply(blocks, choose.choice(STOPS))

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

    async def send(self):
        await self.bench.send("go")

    async def cancel(self):
        self.events_until_cancel = self.random.randrange(2, 25)
        await self.send()
        self.events_until_cancel = 0

    async def go_on(self):
        await (self.bench.go_on() if self.bench.conversation.history.awaits_reply else self.send())

    async def reload(self):
        name = self.random.choice("ab")
        path = self.project.tool(name, "return 'ok'", f"Version {self.random.randrange(3)}.", read_only=name == "a")
        if self.random.random() < 0.3:
            path.unlink()
        await self.bench.tools.current()

    async def switch_model(self):
        self.bench.shared.configure("model", self.random.choice(list(MODELS)))

    async def configure(self):
        values = {"thinking": ["off", "xhigh", 2000], "system_prompt": ["", "Be brief."], "think_first": [0, 0, 1]}
        key = self.random.choice(list(values))
        self.bench.shared.configure(key, self.random.choice(values[key]))

    async def rewind(self):
        prompts = [entry for entry in self.bench.conversation.tree.entries.values() if isinstance(entry.record, Prompt)]
        self.bench.conversation.fork(self.random.choice(prompts).parent)
        await self.send()

    async def compact(self):
        self.api.script([say("A summary.")])
        await self.bench.compact()
        self.api.replies.clear()


@pytest.mark.parametrize("seed", range(1, 7))
async def test_after_any_mix_of_moves_every_request_is_valid_and_rebuilt_from_the_journal(seed, api, project):
    walk = Walk(seed, api, project)
    await walk.resume()
    await walk.send()
    moves = [walk.send, walk.cancel, walk.reload] * 2 + [walk.go_on, walk.switch_model, walk.configure]
    for move in walk.random.choices([*moves, walk.rewind, walk.compact, walk.resume], k=MOVES):
        await move()
        assert not api.refused
        assert "A fault in thinkchain-tui" not in notices(walk.bench)
        assert_journal_matches_screen(walk.bench)

    tree = walk.bench.conversation.tree
    for entry_id, sent in walk.answered.items():
        rebuilt = request_behind(tree.path_to(entry_id))
        assert (rebuilt.body, set(rebuilt.betas)) == (sent.body, sent.betas - {""})
    for leaf in leaves(tree):
        assert_requests_only_grow(tree.path_to(leaf.id), walk.answered)


def assert_requests_only_grow(branch, answered):
    marks = [entry for entry in branch if isinstance(entry.record, Compaction) or is_kept_reply(entry.record)]
    for one, other in itertools.pairwise(marks):
        earlier, later = answered.get(one.id), answered.get(other.id)
        if earlier and later and earlier.body["model"] == later.body["model"]:
            assert later.messages[: len(earlier.messages)] == earlier.messages
            if later.model.tool_changes:
                assert [later.body.get(key) for key in FROZEN] == [earlier.body.get(key) for key in FROZEN]


def is_kept_reply(record):
    return isinstance(record, Reply) and bool(sendable(record))

"""Every kind of file that the first release stored is opened and used.

That release wrote fixtures/release-1, whose files never change. In them, /project stands for the working folder.
"""

import json

import httpx2
import pytest
from mcp.client.oauth import BrowserAuth

from tests.store.test_journal import holds
from tests.support.api import call
from tests.support.commands import perform
from tests.support.releases import FIXTURES, restore
from thinkchain_tui.config.paths import APP
from thinkchain_tui.core.display.plain_text import plain_text
from thinkchain_tui.core.journal.codec import encode
from thinkchain_tui.toolbox.mcp.client.oauth import TOKENS, TokenFile
from thinkchain_tui.ui.memory import Memory
from thinkchain_tui.ui.panes.arrangement import Arrangement

RELEASE = FIXTURES / "release-1"


@pytest.fixture
def stored(project):
    """The project and its home as that release left them, with the servers and the endpoint not yet in place."""
    restore(
        project, RELEASE, *(path for path in RELEASE.glob("*/**/*") if path.name not in ("dot-env", "mcp_config.json"))
    )
    return project


async def test_a_conversation_opens_whole_and_its_checkpoints_undo_its_last_turn(stored):
    bench = await stored.open(resume="")
    lines = bench.conversation.journal.path.read_text().splitlines()[1:]
    assert holds(list(map(encode, bench.conversation.tree.entries.values())), list(map(json.loads, lines)))

    await bench.undo()

    assert (stored.dir / "notes.txt").read_bytes() == "Café au lait\r\n".encode()
    assert not (stored.dir / "new").exists() and not stored.alerts


async def test_a_new_trial_is_compared_with_the_stored_one(stored, api):
    api.otherwise = [call("greet", text="Zoë")]
    bench = await stored.open(resume="")
    tree = bench.conversation.tree
    await bench.conversation.fork(next(entry.id for entry in tree.branch if encode(entry)["type"] == "trial"))

    report = plain_text(await perform(bench, "trials", "4 1"))

    assert "2/3" in report and "4/4" in report


def test_a_prompt_file_gives_results_with_every_field_of_the_stored_ones(stored, api):
    api.otherwise = [call("greet", text="Zoë")]
    (path,) = stored.paths.state.glob("trials/*.json")
    before = json.loads(path.read_text())

    after = json.loads(stored.invoke("trials", "prompts.toml", "--yes", "--json").stdout)

    assert json.loads(path.read_text()) == before
    (old,), (new,) = before["results"], after["results"]
    assert after.keys() >= before.keys() and new["samples"][0].keys() >= old["samples"][0].keys()
    same = old.keys() - {"samples", "interval"}
    assert {key: new[key] for key in same} == {key: old[key] for key in same}
    assert new["interval"] == pytest.approx(old["interval"])


def test_a_pinned_case_passes_and_its_definition_is_still_the_same(stored):
    done = stored.invoke("test", "--strict")
    assert done.returncode == 0 and "greeting passed" in done.stdout, done.stdout + done.stderr


def test_the_panes_the_earlier_prompts_and_both_drafts_come_back(stored):
    memory = Memory(stored.paths, lambda value: value)
    assert memory.arrangement == Arrangement({"timeline"}, "tools", "thinking")
    assert memory.earlier == ["Greet Zoë", "Edit the notes"]
    assert memory.draft == "Left in an editor\n\nЧерновик\nof two lines"


async def test_nothing_that_was_trusted_or_permitted_is_asked_about_again(project):
    restore(project, RELEASE, *RELEASE.glob("project/**/*"))
    shared = (await project.open(trust=False)).shared
    assert sum(bool(claim.detail) for claim in shared.untrusted()) == 3  # two servers and an endpoint

    restore(project, RELEASE, RELEASE / "home" / "permissions.json")
    shared.consents.reload()

    assert shared.untrusted() == []
    assert shared.consents.has("tool", "diffeditortool") and shared.consents.has("host", "example.test")


async def test_a_stored_token_is_sent_with_no_new_sign_in(stored):
    url = "http://127.0.0.1:35889/private"  # the server that issued it, which the transport below stands for
    auth = BrowserAuth(APP, store=TokenFile(stored.home / TOKENS, lambda key: None), open_url=pytest.fail).for_server(
        url
    )
    echo = httpx2.MockTransport(lambda request: httpx2.Response(200, text=request.headers.get("authorization")))
    async with httpx2.AsyncClient(auth=auth, transport=echo) as client:
        assert (await client.post(url)).text == "Bearer sesame-0123456789"

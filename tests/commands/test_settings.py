import re

import pytest

from thinkchain_tui.commands.help import help_groups
from thinkchain_tui.errors import UserError


async def test_help_shows_the_keys_in_force_and_leaves_the_screen_out_of_plain(bench, typed):
    await typed("/config keys.settings f9")
    assert ("f9", "/settings", "Open the settings") in help_groups(bench, screen=True)["General"]
    found = await typed("/help REPLAY cases")
    assert "/test" in found and "/rewind" not in found
    plain = await typed("/help")
    assert "/rewind [TURN]" in plain and "/zoom" not in plain and "Panes" not in plain and "f1" not in plain


async def test_config_lists_explains_and_saves(project, bench, typed):
    assert await typed("/config model OPUS") == "model is now claude-opus-5-6"
    assert "4000 tokens became effort medium" in await typed("/config thinking 4000")
    assert "4000 tokens became effort medium" in await typed("/config")
    assert "default:  high" in await typed("/config thinking")
    assert await typed("/config tools.think off") == "tools.think is now off"
    assert "No tool named thnk" in await typed("/config tools.thnk off")
    await typed('/config system_prompt Say "hi"\nand stop.')
    saved = project.workbench().settings
    assert (saved.thinking, saved.tools["think"], saved.system_prompt) == (4000, False, 'Say "hi"\nand stop.')
    assert "is on" in await typed("/think-first") and bench.settings.think_first
    assert "is off" in await typed("/think-first off")


async def test_config_saves_for_the_project_and_says_where_values_come_from(project, bench, typed):
    assert await typed("/config --project max_steps 7") == "max_steps is now 7, in thinkchain.toml"
    await typed("/config read_only get_*, list_*")
    await typed("/config spending_cap 2")

    assert project.workbench().settings.read_only == ("get_*", "list_*")
    overview = await typed("/config")
    assert all(re.search(row, overview) for row in (r"max_steps\W+7\W+project", r"spending_cap\W+2\W+user")), overview
    assert re.search(r"from: +thinkchain.toml", await typed("/config max_steps"))
    assert re.search(r"project file: +thinkchain.toml\n", await typed("/status"))
    assert "(waiting for trust: max_steps, read_only)" in await typed("/status", await project.open(trust=False))


async def test_bad_input_names_the_cause_and_changes_nothing(bench, typed):
    before = bench.settings
    for line, cause in {
        "/config modle x": "Did you mean model",
        "/config thinking 12": "at least 1024",
        "/config tools off": "name one entry",
        "/config --project bell": "Usage",
        "/config model haiku --project": "Usage",
        "/config --user sources a.py": "thinkchain.toml",
        "/config --project keys.approval.once u": "your own settings",
        "/config system_prompt_file absent.md": "not a file",
        "/config model.x": "no entries",
        "/config theme nope": "The themes are .*ink",
        "/think-first maybe": "true or false",
        "/permissions grant x": "Usage",
        "/permissions revoke x": "no standing permission",
        "/rename": "Usage: /rename TITLE",
        "/branches ²": "no branch",
        "/resume nope": "No conversation has the id",
        "/continue": "no unfinished turn",
        "/undo": "no file changes",
        "/export": "nothing to export",
        "/run think {": "not valid JSON",
        "/run think []": "JSON object",
        '/run think {"thought": NaN}': "not valid JSON",
        "/switch thnk": "Did you mean think",
        "/zoom": "full-screen",
    }.items():
        with pytest.raises(UserError, match=cause):
            await typed(line)
    assert bench.settings == before and not bench.conversation.tree.entries


async def test_status_says_where_the_key_came_from_and_shows_no_secret(bench, typed, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "http://me:hunter2@127.0.0.1:9")
    bench.shared.apply_settings()
    status = await typed("/status")
    assert (
        "from the environment" in status and "http://127.0.0.1:9" in status and bench.conversation.journal.id in status
    )
    assert "dummy-key" not in status and "hunter2" not in status


async def test_revoking_trust_unloads_the_folder_s_tools(project, typed):
    project.tool("mine", "return 1")
    bench = await project.open(trust=False, yes=False)
    await bench.shared.trust(bench.shared.untrusted())
    bench.shared.consents.grant("host", "example.test")
    assert "mine" in await typed("/tools", bench)
    await typed("/permissions revoke folder", bench)
    assert "mine" not in bench.toolset.by_name and "wait for /trust" in await typed("/tools", bench)
    assert project.workbench().shared.consents.standing() == [("host", "example.test")]
    assert "example.test" in await typed("/permissions", bench)

"""Commands that send nothing do not wait for the SDK to load."""

import json
import subprocess
import sys

from tests.support.commands import perform
from tests.support.shop import REFUND, REFUNDS, follow

COMMANDS = """
import json, sys
from thinkchain_tui.cli import main

for arguments in json.loads(sys.argv[1]):
    try:
        main(arguments)
    except SystemExit as ending:
        assert not ending.code, arguments
    assert "anthropic" not in sys.modules, arguments
"""


async def test_commands_that_send_nothing_do_not_import_anthropic(api, project, shop):
    api.otherwise = lambda request: follow(request, REFUND)
    await shop.evaluate({"task": REFUNDS}, record=True)
    await shop.bench.send("refund it")
    await perform(shop.bench, "pin", "kept")
    project.write(
        "request.json", json.dumps({"model": "claude-haiku-4-5", "messages": [{"role": "user", "content": "Hi"}]})
    )
    commands = [
        ["tools", "list", "--trust"],
        ["test", "--trust", "--yes"],
        ["export", shop.bench.conversation.journal.id],
        ["import", "request.json"],
        ["eval", "--trust", "--replay"],
        ["eval", "--list"],
    ]

    done = subprocess.run(
        [sys.executable, "-c", COMMANDS, json.dumps(commands)], cwd=project.dir, capture_output=True, text=True
    )

    assert done.returncode == 0, done.stdout + done.stderr

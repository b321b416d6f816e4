"""Standard output on a full disk."""

import json
import subprocess
from pathlib import Path

import pytest

from tests.support.api import say

FULL = Path("/dev/full")
HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
INITIALIZE = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": HELLO})


@pytest.mark.skipif(not FULL.exists(), reason="this system has no /dev/full")
@pytest.mark.parametrize(
    ("command", "typed"),
    [("--help", ""), ("tools list", ""), ("run --json", "Hello."), ("--plain", "/help"), ("serve", INITIALIZE)],
    ids=["help", "tools", "run", "chat", "serve"],
)
def test_each_way_of_writing_ends_in_a_message_and_exit_code_1(api, project, command, typed):
    api.otherwise = [say("Hi.")]
    with FULL.open("w") as full, project.start(*command.split(), stdin=subprocess.PIPE, stdout=full) as process:
        errors = process.communicate(f"{typed}\n", timeout=60)[1]
    assert process.returncode == 1 and "Traceback" not in errors
    assert errors.endswith("Error: Cannot write the output: No space left on device.\n")

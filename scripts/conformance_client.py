"""The workbench as a client for @modelcontextprotocol/conformance, which gives it a scenario's URL.

It connects, agrees to whatever is asked, and calls every tool. docs/architecture.md has the command.
"""

import asyncio
import json
import os
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from thinkchain_tui.config.paths import Paths
from thinkchain_tui.core.journal.records import Json, ToolSpec
from thinkchain_tui.core.request.blocks import text_of
from thinkchain_tui.toolbox.user_prompts import Intervention, Question, Verdict
from thinkchain_tui.workbench.launch import Launch
from thinkchain_tui.workbench.workbench import Workbench

BROWSER = f"#!{sys.executable} -IS\nimport sys, urllib.request\nurllib.request.urlopen(sys.argv[1])\n"


class Agreeable:
    """Approves everything, and sends each form back empty."""

    async def approve(self, question: Question) -> Verdict:
        return Verdict(True)

    async def fill_in(self, title: str, message: str, schema: Json) -> Json:
        return {}

    async def intervene(self, tool: ToolSpec, arguments: Json) -> Intervention:
        return Intervention(arguments)


async def main(url: str, folder: Path) -> None:
    (browser := folder / "browser").write_text(BROWSER)
    browser.chmod(0o755)
    os.environ["BROWSER"] = str(browser)
    (folder / "mcp_config.json").write_text(json.dumps({"mcpServers": {"s": {"url": url}}}))
    bench = Workbench(Paths.under(folder / "home", folder), Launch(trust=True))
    bench.shared.user_prompts = Agreeable()
    servers = bench.shared.servers
    try:
        await servers.start()
        await servers.settled()
        for tool in servers.tools:
            run = replace(bench.side_run("hand"), sources=[servers])
            result = await run.call(tool.name, dict.fromkeys(tool.spec.input_schema.get("required", ()), 2))
            print(tool.name, result.status, text_of(result.content))
        print(servers.log("s"))
    finally:
        await bench.close()


with tempfile.TemporaryDirectory() as name:
    asyncio.run(main(sys.argv[-1], Path(name)))

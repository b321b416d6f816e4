"""`thinkchain-tui doctor`: what is wrong, and how to fix it."""

import click

from thinkchain_tui.cli.flags import launch_flags
from thinkchain_tui.cli.headless import output, run_headless
from thinkchain_tui.commands.diagnostics import examine
from thinkchain_tui.core.text.figures import plural
from thinkchain_tui.core.text.printable import printable
from thinkchain_tui.workbench.launch import Launch
from thinkchain_tui.workbench.workbench import Workbench


@click.command("doctor")
@launch_flags
def command(launch: Launch) -> None:
    """Check the key, endpoint, settings, tools, MCP servers and sandbox. It spends nothing."""

    async def report(bench: Workbench) -> int:
        findings = await examine(bench)
        for each in findings:
            label = f"{each.verdict.upper() if each.verdict == 'fault' else each.verdict:7}{each.topic:10}"
            lines = printable(f"{each.text}\n{each.remedy}").strip().splitlines()
            output(label + f"\n{' ' * len(label)}".join(lines))
        faults = sum(each.verdict == "fault" for each in findings)
        output(f"\n{plural(faults, 'fault')} found." if faults else "\nNo fault found.")
        return int(faults > 0)

    run_headless(launch, report, quiet=True)

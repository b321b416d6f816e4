"""`thinkchain-tui tools check`: lint the definitions, and show what each adds to a request."""

import click

from thinkchain_tui.cli.flags import launch_flags
from thinkchain_tui.cli.headless import output, output_json, run_headless
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.core.text.figures import plural
from thinkchain_tui.core.text.printable import printable
from thinkchain_tui.lab.lint.report import LintedTool, LintReport, lint_report
from thinkchain_tui.toolbox.tool import Fault
from thinkchain_tui.workbench.launch import Launch
from thinkchain_tui.workbench.workbench import Workbench


@click.command("check")
@click.argument("names", nargs=-1)
@click.option("--count", is_flag=True, help="Have the API count the tokens. This needs a key.")
@click.option("--json", "as_json", is_flag=True, help="Print the findings and tokens as a JSON object.")
@launch_flags
def command(launch: Launch, names: tuple[str, ...], count: bool, as_json: bool) -> None:
    """Lint every tool, or those in NAMES, and show their tokens.

    Exits with 1 if there is a finding, or a tool does not load.
    """

    async def check(bench: Workbench) -> int:
        report = await lint_report(bench.shared, bench.toolset, names, count=count)
        if as_json:
            output_json(_as_json(report, is_counted=count))
            return int(bool(report.findings))
        about, source = ("", "counted by the API") if count else ("~", "an estimate; --count asks the API")
        width = max((len(tool.name) for tool in report.tools), default=0)
        for tool in report.tools:
            size, state = f"{about}{tool.tokens}", tool.state and f" ({tool.state})"
            output(f"{'✗' if tool.findings else '✓'} {tool.name:{width}}  {size:>6} tokens{state}")
            for finding in tool.findings:
                output(f"    {printable(finding)}")
        for fault in report.faults:
            output(f"✗ {printable(fault)}")
        found = plural(len(report.findings), "finding")
        output(f"\n{found}. Those that are on add {about}{report.tokens_in_every_request} tokens ({source}).")
        return int(bool(report.findings))

    run_headless(launch, check)


def _as_json(report: LintReport, *, is_counted: bool) -> Json:
    findings = [
        *(_finding(None, str(fault), fault) for fault in report.failed_to_load),
        *(_finding(None, message) for message in report.unused_patterns),
        *(_finding(tool.name, message, tool) for tool in report.tools for message in tool.findings),
    ]
    tools = [{"name": tool.name, "state": tool.state or "on", "tokens": tool.tokens} for tool in report.tools]
    totals = {"tokens": report.tokens_in_every_request, "counted": is_counted}
    return {"format": 1, "findings": findings, "tools": tools, **totals}


def _finding(tool: str | None, message: str, place: Fault | LintedTool | None = None) -> Json:
    path = place and place.path and str(place.path)
    return {"tool": tool, "message": message, "path": path, "line": place and place.line}

"""`thinkchain-tui tools check`: lint the definitions, and show what each adds to a request."""

import click

from thinkchain_tui.cli.flags import launch_flags
from thinkchain_tui.cli.headless import output, run_headless
from thinkchain_tui.core.text.figures import plural
from thinkchain_tui.core.text.printable import printable
from thinkchain_tui.lab.lint.findings import Lint
from thinkchain_tui.lab.lint.tokens import counted_tokens, estimated_tokens
from thinkchain_tui.workbench.launch import Launch
from thinkchain_tui.workbench.workbench import Workbench


@click.command("check")
@click.argument("names", nargs=-1)
@click.option("--count", is_flag=True, help="Have the API count the tokens. This needs a key.")
@launch_flags
def command(launch: Launch, names: tuple[str, ...], count: bool) -> None:
    """Lint every tool, or those in NAMES, and show their tokens.

    Exits with 1 if there is a finding, or a tool does not load.
    """

    async def check(bench: Workbench) -> int:
        lint = Lint(bench)
        tools = [bench.toolset.require(name) for name in names] or list(lint.tools.values())
        specs, about = [bench.toolset.definition(tool) for tool in tools], "" if count else "~"
        counts = await counted_tokens(bench, specs) if count else estimated_tokens(bench, specs)
        width, found, total = max((len(spec.name) for spec in specs), default=0), 0, 0
        for tool, spec, tokens in zip(tools, specs, counts, strict=True):
            findings, is_on = lint.findings(tool.name), bench.toolset.is_on(tool)
            state = " (off)" if not is_on else " (deferred)" if spec.is_deferred else ""
            found, total = found + len(findings), total + (0 if state else tokens)
            size = f"{about}{tokens}"
            output(f"{'✗' if findings else '✓'} {tool.name:{width}}  {size:>6} tokens{state}")
            for finding in findings:
                output(f"    {printable(finding)}")
        faults = [] if names else [*map(str, lint.faults), *lint.unused_patterns]
        for fault in faults:
            output(f"✗ {printable(fault)}")
        source = "counted by the API" if count else "an estimate; --count asks the API"
        output(f"\n{plural(found + len(faults), 'finding')}. Those that are on add {about}{total} tokens ({source}).")
        return int(bool(found or faults))

    run_headless(launch, check)

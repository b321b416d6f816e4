"""`thinkchain-tui import`: a conversation that was held elsewhere, saved as one of this folder's."""

import asyncio

import click

from thinkchain_tui.cli.flags import from_here, launch_flags
from thinkchain_tui.cli.headless import find_paths, output, warn, warn_of
from thinkchain_tui.workbench.importing.importer import import_file
from thinkchain_tui.workbench.launch import Launch
from thinkchain_tui.workbench.shared import Shared


@click.command("import")
@click.argument("file", type=from_here)
@launch_flags
def command(launch: Launch, file: str) -> None:
    """Save the conversations in a file as this folder's, and print each one's id. Nothing runs.

    FILE holds a Messages API request, Chat Completions, a log of requests, a Pydantic AI history, OpenTelemetry spans,
    a Claude Code transcript or a JSON export.
    """
    shared = Shared(find_paths(), launch)
    shared.listen(warn_of)
    imported = asyncio.run(import_file(shared, file))
    for conversation_id, report in imported.reports.items():
        warn(report)
        output(conversation_id)
    if imported.skipped:
        warn(imported.skipped)
    first, *others = imported.reports
    warn(f"Open {'the first' if others else 'it'} with: thinkchain-tui --resume {first}")

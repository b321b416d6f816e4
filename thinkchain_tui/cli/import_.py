"""`thinkchain-tui import`: a conversation that was held elsewhere, saved as one of this folder's."""

import asyncio

import click

from thinkchain_tui.cli.flags import launch_flags
from thinkchain_tui.cli.headless import find_paths, output, warn
from thinkchain_tui.core.events import Alert
from thinkchain_tui.workbench.importing.importer import import_file
from thinkchain_tui.workbench.launch import Launch
from thinkchain_tui.workbench.shared import Shared


@click.command("import")
@click.argument("file")
@launch_flags
def command(launch: Launch, file: str) -> None:
    """Save a conversation from elsewhere as one of this folder's, and print its id. Nothing runs.

    FILE holds a Messages API request, an array of messages, a Claude Code transcript or a JSON export.
    """
    shared = Shared(find_paths(), launch)
    shared.listen(lambda event: warn(event.text) if isinstance(event, Alert) else None)
    imported = asyncio.run(import_file(shared, file))
    warn(f"{imported.report}\nOpen it with: thinkchain-tui --resume {imported.id}")
    output(imported.id)

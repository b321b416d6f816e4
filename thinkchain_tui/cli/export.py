"""`thinkchain-tui export`: a saved conversation, to standard output."""

import click

from thinkchain_tui.cli.flags import launch_flags
from thinkchain_tui.cli.headless import find_paths, output, warn
from thinkchain_tui.core.journal.tree import Tree
from thinkchain_tui.store.catalogue import Catalogue
from thinkchain_tui.store.export import FORMATS, export
from thinkchain_tui.store.journal import read_journal
from thinkchain_tui.workbench.launch import Launch


@click.command("export")
@click.argument("conversation_id", metavar="[ID]", default="")
@click.option(
    "--format", "kind", type=click.Choice(FORMATS, case_sensitive=False), default="md", help="Markdown by default."
)
@launch_flags
def command(launch: Launch, conversation_id: str, kind: str) -> None:
    """Print a conversation as Markdown, HTML or JSON.

    With no ID, it is this folder's latest. It may be open in the workbench meanwhile.
    """
    path = Catalogue(find_paths()).find(conversation_id or launch.resume)
    contents = read_journal(path)
    if contents.warning:
        warn(contents.warning)
    output(export(kind, path.stem, Tree(contents.entries)))

"""`thinkchain-tui conversations`: list, rename and delete this folder's saved conversations."""

import dataclasses

import click

from thinkchain_tui.cli.flags import launch_flags
from thinkchain_tui.cli.headless import find_paths, output, output_json, warn
from thinkchain_tui.commands.handlers.conversations import conversation_table
from thinkchain_tui.core.display.plain_text import plain_text
from thinkchain_tui.store.catalogue import Catalogue
from thinkchain_tui.workbench.launch import Launch


class ListingByDefault(click.Group):
    """A group that runs `list` when no subcommand is named."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        is_named = args and (args[0] in self.commands or args[0] in ctx.help_option_names)
        return super().parse_args(ctx, args if is_named else ["list", *args])


def _not_blank(context: click.Context, parameter: click.Parameter, value: str) -> str:
    """To the catalogue an empty id means the latest, which an unset shell variable must not delete."""
    if not value.strip(" /."):
        raise click.BadParameter("it is empty")
    return value.strip()


@click.group("conversations", cls=ListingByDefault)
def command() -> None:
    """List, rename and delete saved conversations.

    With no subcommand it lists them, as in `conversations --json` or `conversations WORD`.
    """


@command.command("list")
@click.argument("words", nargs=-1)
@click.option("--json", "as_json", is_flag=True, help="Print a JSON array.")
@launch_flags
def list_conversations(launch: Launch, words: tuple[str, ...], as_json: bool) -> None:
    """List this folder's conversations, newest first.

    With WORDS, only those whose title, id or model holds every one.
    """
    found = [
        each
        for each in Catalogue(find_paths()).summaries()
        if all(word.casefold() in f"{each.title} {each.id} {each.model}".casefold() for word in words)
    ]
    if as_json:
        output_json([dataclasses.asdict(each) for each in found])
    elif found:
        output(plain_text([conversation_table(found)]))
    else:
        warn("No conversation matches." if words else "There is no saved conversation in this folder yet.")


@command.command()
@click.argument("conversation_id", metavar="ID", callback=_not_blank)
@click.argument("title", callback=_not_blank)
@launch_flags
def rename(launch: Launch, conversation_id: str, title: str) -> None:
    """Give a conversation a title."""
    Catalogue(find_paths()).rename(conversation_id, title)


@command.command()
@click.argument("conversation_id", metavar="ID", callback=_not_blank)
@launch_flags
def delete(launch: Launch, conversation_id: str) -> None:
    """Delete a conversation, with all of its branches, for good.

    Give its whole id, or pass --yes to delete the one that a part of an id matches.
    """
    catalogue = Catalogue(find_paths())
    whole = catalogue.find(conversation_id).stem
    if whole != conversation_id and not launch.approve_all:
        raise click.UsageError(f"That matches {whole}. To delete it, give that whole id or pass --yes.")
    catalogue.delete(whole)
    warn(f"Deleted {whole}.")

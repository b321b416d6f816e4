"""The command line. Each command has a module, which is imported only when it is needed."""

import errno
import gc
import importlib
import keyword
import sys
from typing import Any

import click

from thinkchain_tui import __version__
from thinkchain_tui.cli.flags import launch_flags
from thinkchain_tui.core.text.printable import printable
from thinkchain_tui.errors import EXIT_INTERRUPTED, UserError
from thinkchain_tui.plain.stdout import OutputFailed, drop_stdout
from thinkchain_tui.workbench.launch import Launch

COMMANDS = (
    "init",
    "run",
    "watch",
    "tools",
    "serve",
    "test",
    "trials",
    "draft",
    "eval",
    "improve",
    "skill",
    "export",
    "import",
    "conversations",
    "doctor",
)
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Commands(click.Group):
    """The group of all commands. It imports each on demand, and turns our errors into exit codes."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = f"{cmd_name}_" if keyword.iskeyword(cmd_name) else cmd_name
        command: click.Command = importlib.import_module(f"{__name__}.{module}").command
        return command

    def main(self, *args: Any, **options: Any) -> Any:
        """Libraries write to standard output too: click its help, and the MCP SDK its messages."""
        try:
            return super().main(*args, **options)
        except (OSError, ExceptionGroup) as raised:
            error: BaseException = raised
            while isinstance(error, ExceptionGroup):
                error = error.exceptions[0]
            if not isinstance(error, OSError) or error.errno not in NO_ROOM:
                raise
            drop_stdout()
            click.ClickException(str(OutputFailed(error))).show()
            sys.exit(1)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except UserError as error:
            raise click.ClickException(printable(str(error))) from error
        except KeyboardInterrupt:
            ctx.exit(EXIT_INTERRUPTED)


@click.group(cls=Commands, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="thinkchain-tui", message="%(prog)s %(version)s")
@click.option("--demo", is_flag=True, help="Try the workbench with a scripted model. It needs no key and no network.")
@click.option("--plain", is_flag=True, help="Chat line by line, for dumb terminals and screen readers.")
@launch_flags
def main(launch: Launch, demo: bool, plain: bool) -> None:
    """A terminal workbench for people who write tools for Claude.

    With no command, it opens the workbench in this folder.
    """
    if command := click.get_current_context().invoked_subcommand:
        if demo or plain or launch != Launch():
            raise click.UsageError(f"Flags go after the command, as in: thinkchain-tui {command} --trust")
        return
    gc.disable()  # until the front end is up: launching makes many objects and next to no garbage
    from thinkchain_tui.cli.interactive import open_workbench

    open_workbench(launch, demo=demo, plain=plain)

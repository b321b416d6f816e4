"""`thinkchain-tui run`: one turn."""

import asyncio
import contextlib
import os
import select
import stat
import sys
from collections.abc import Callable

import click

from thinkchain_tui.cli.flags import launch_flags
from thinkchain_tui.cli.headless import output, run_headless, warn
from thinkchain_tui.config.files import decode_aloud
from thinkchain_tui.core.events import Event, Retrying, Saved
from thinkchain_tui.core.journal.codec import encode
from thinkchain_tui.core.journal.records import Notice, Recovery, Result
from thinkchain_tui.core.text.figures import duration
from thinkchain_tui.core.transcript.transcript import recovery_text
from thinkchain_tui.errors import UserError
from thinkchain_tui.plain.stdout import OutputFailed
from thinkchain_tui.store.journal import json_line
from thinkchain_tui.workbench.attachments import TEXT_LIMIT, text_attachment
from thinkchain_tui.workbench.launch import Launch
from thinkchain_tui.workbench.workbench import Workbench

PIPE_PATIENCE = 3.0


@click.command("run")
@click.argument("prompt", default="")
@click.option("--json", "as_json", is_flag=True, help="Print each journal entry as a line of JSON, not the answer.")
@launch_flags
def command(launch: Launch, prompt: str, as_json: bool) -> None:
    """Run one turn and print the answer.

    Piped input is attached to PROMPT, or is the prompt if there is none. A call that would ask for approval is denied,
    unless you pass --yes.
    """
    prompt = "" if prompt == "-" else prompt
    decoded = decode_aloud(_piped_input(is_prompt=not prompt.strip()), "Standard input")
    piped, guess = decoded.text, decoded.note("Standard input")
    if not (prompt + piped).strip():
        raise click.UsageError("Give a PROMPT, or pipe one in.")

    async def answer(bench: Workbench) -> int:
        failures: list[OutputFailed] = []
        if as_json:
            bench.listen(lambda event: _print_entry(event, failures.append))
        bench.listen(_print_progress)
        if note := bench.options()[1]:
            warn(note)
        if bench.shared.environment.key_note:
            warn(bench.shared.environment.key_note)
        attached = [text_attachment("standard input", piped, guess)] if prompt.strip() and piped.strip() else []
        text = prompt if prompt.strip() else "\n".join(filter(None, (piped, guess)))
        ending = await asyncio.shield(bench.send(text, attached))
        if failures:
            raise failures[0]
        if ending != "done":
            return 1
        last = bench.conversation.transcript.turns[-1].steps[-1]
        if not as_json and last.words:
            output(last.words)
        return int(last.reply is not None and last.reply.stop_reason == "max_tokens")

    run_headless(launch, answer, asks_model=True)


def _piped_input(*, is_prompt: bool) -> bytes:
    if sys.stdin is None or sys.stdin.isatty():
        return b""
    mode = os.fstat(sys.stdin.fileno()).st_mode
    # A parent process may leave us a socket that it never writes to or closes.
    if not is_prompt and stat.S_ISSOCK(mode) and not select.select([sys.stdin], [], [], PIPE_PATIENCE)[0]:
        return b""
    if not select.select([sys.stdin], [], [], PIPE_PATIENCE)[0]:
        warn("Waiting for standard input. If there is none, add </dev/null.")
    if len(data := sys.stdin.buffer.read(TEXT_LIMIT + 1)) > TEXT_LIMIT:
        raise UserError(f"Standard input is over the limit of {TEXT_LIMIT // 2**20} MB.")
    return data


def _print_entry(event: Event, on_failure: Callable[[OutputFailed], None]) -> None:
    """Whatever becomes of the output, the turn goes on, since it still belongs in the journal."""
    if isinstance(event, Saved):
        try:
            with contextlib.suppress(BrokenPipeError):  # the reader has what it wanted
                output(json_line(encode(event.entry)))
        except OutputFailed as error:
            on_failure(error)


def _print_progress(event: Event) -> None:
    match event.entry.record if isinstance(event, Saved) else event:
        case Retrying(reason, attempt, attempts, seconds):
            warn(f"{reason} Attempt {attempt} of {attempts} in {duration(seconds)}.")
        case Result() as result:
            warn(f"{result.name}: {result.status} ({duration(result.seconds)})")
        case Notice(_, text):
            warn(text)
        case Recovery() as recovery:
            warn(recovery_text(recovery))

"""The flags that every command shares. click checks them, so that a launch with a flag needs no pydantic."""

import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from thinkchain_tui.config import settings
from thinkchain_tui.config.files import read_text
from thinkchain_tui.config.settings.project import project_folder
from thinkchain_tui.workbench.launch import Launch


def model_name(written: str) -> str:
    if not (name := settings.model_id(written)) and written:
        raise click.BadParameter(f"it must be a model id, or one of {', '.join(settings.ALIASES)}.")
    return name


def _endpoint(written: str) -> str:
    try:
        return settings.endpoint(written)
    except ValueError as error:
        raise click.BadParameter(f"it {error}.") from None


FLAGS = (
    click.option("--model", type=model_name, metavar="ID", help="A model id, or sonnet, opus or haiku."),
    click.option("--effort", type=click.Choice(settings.EFFORTS, case_sensitive=False), help="How hard to think."),
    click.option(
        "--thinking-budget",
        type=click.IntRange(settings.SMALLEST_BUDGET),
        metavar="TOKENS",
        help="Think within a token budget, or at the nearest effort.",
    ),
    click.option("--think-first", is_flag=True, help="Run the thinking agent before every answer."),
    click.option(
        "--system-prompt-file",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        metavar="FILE",
        help="Take the system prompt from this file.",
    ),
    click.option("--base-url", type=_endpoint, metavar="URL", help="Use another Anthropic-compatible endpoint."),
    click.option("--continue", "latest", is_flag=True, help="Go on with this folder's latest conversation."),
    click.option("--resume", metavar="ID", help="Go on with that conversation."),
    click.option(
        "--trust", is_flag=True, help="Trust this folder's settings, tools, servers, themes and .env for this run."
    ),
    click.option("--yes", is_flag=True, help="Approve every call and every spend."),
    click.option("--no-sandbox", is_flag=True, help="Let eval, improve and test reach all that you can."),
)


def launch_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command the shared flags, as one argument called `launch`."""

    @functools.wraps(command)
    def with_launch(**given: Any) -> None:
        command(launch=_take_launch(given), **given)

    return functools.reduce(lambda wrapped, flag: flag(wrapped), reversed(FLAGS), with_launch)


def _take_launch(given: dict[str, Any]) -> Launch:
    effort, budget, latest, resume = (given.pop(name) for name in ("effort", "thinking_budget", "latest", "resume"))
    if effort and budget:
        raise click.UsageError("Give --effort or --thinking-budget, not both.")
    if latest and resume:
        raise click.UsageError("Give --continue or --resume, not both.")
    values = {"thinking": effort or budget, **{name: given.pop(name) for name in ("model", "think_first", "base_url")}}
    flags = {name: value for name, value in values.items() if value} | _prompt(given.pop("system_prompt_file"))
    return Launch(
        flags, "" if latest else resume, given.pop("trust"), given.pop("yes"), sandbox=not given.pop("no_sandbox")
    )


def from_here(name: str, *, is_new: bool = False) -> str:
    """A file as it was typed in a subfolder, for code that takes paths from the project. Other names stay."""
    here = Path.cwd()
    is_here = (is_new or os.path.lexists(name)) and not name.startswith("~")
    return os.path.normpath(here / name) if is_here and project_folder(here) != here else name


def _prompt(path: Path | None) -> dict[str, str]:
    if path is None:
        return {}
    text = read_text(path).strip()
    if not path.is_file():  # a pipe reads only once
        return {"system_prompt": text}
    return {"system_prompt_file": from_here(str(path))}

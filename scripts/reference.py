"""Writes docs/reference.md from the tables that the app itself runs on, and the formats and limits in reference_parts/.

Run it after changing any of them.
"""

import inspect
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import click

from thinkchain_tui.cli import main
from thinkchain_tui.cli.flags import launch_flags
from thinkchain_tui.commands.actions import GROUPS, Action
from thinkchain_tui.commands.keys import widget_keys
from thinkchain_tui.config.settings import SCHEMA, Settings
from thinkchain_tui.errors import EXIT_INTERRUPTED

PAGE = Path(__file__).resolve().parent.parent / "docs" / "reference.md"
PARTS = Path(__file__).with_name("reference_parts")
LONGEST_DEFAULT = 40
EXIT_CODES = {
    0: "Done",
    click.ClickException.exit_code: "Failed",
    click.UsageError.exit_code: "The command line was wrong",
    EXIT_INTERRUPTED: "Interrupted by Ctrl+C or a signal",
    "129, 143": "The full-screen workbench lost its terminal, or was sent SIGTERM",
}


def reference() -> str:
    sections = [
        *_slash_commands(),
        *_other_keys(),
        *_command_line(),
        "## Exit codes",
        _table(("Code", "Meaning"), EXIT_CODES.items()),
        *_settings(),
        *(path.read_text(encoding="utf-8").strip() for path in sorted(PARTS.glob("*.md"))),
    ]
    body = "\n\n".join(sections)
    contents = " · ".join(f"[{title}](#{anchor(title)})" for title in re.findall(r"(?m)^## (.*)", body))
    notice = "<!-- scripts/reference.py writes this page from the code and scripts/reference_parts/. Edit those. -->"
    return f"{notice}\n\n# Reference\n\n{contents}\n\n{body}\n"


def anchor(heading: str) -> str:
    """The id that GitHub gives a heading."""
    return re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")


def _slash_commands() -> Iterator[str]:
    yield "## Slash commands and keys"
    yield (
        "A key that is a plain letter works in a pane, and not while you type. To [rebind](settings.md#keys) a key, "
        "use its command's name. Commands marked † need the full screen, and the rest also work with `--plain`."
    )
    for title, group in GROUPS.items():
        yield f"### {title}"
        yield _table(("Command", "Keys", "Does"), map(_action_row, group))


def _action_row(action: Action) -> tuple[str, str, str]:
    names = _code(action.synopsis, *(f"/{alias}" for alias in action.aliases))
    return names + (" †" if action.needs_screen else ""), _code(*action.keys_in_force({})), action.summary


def _other_keys() -> Iterator[str]:
    yield "## Other keys"
    yield "These have no command. To rebind one, use the name in the first column."
    for title, group in widget_keys.GROUPS.items():
        yield f"### {title}"
        rows = ((_code(name), _code(*use.keys.split(",")), use.does) for name, use in group.items())
        yield _table(("Name", "Keys", "Does"), rows)


def _command_line() -> Iterator[str]:
    shared = click.command()(launch_flags(lambda launch: None))
    shared_names = {option.name for option in shared.params}
    yield "## The command line"
    for context in _contexts(click.Context(main, info_name="thinkchain-tui")):
        command = context.command
        arguments = (each.make_metavar(context) for each in command.params if isinstance(each, click.Argument))
        yield f"### {_code(' '.join([context.command_path, *arguments]))}"
        yield inspect.cleandoc(command.help or "")
        if own := [each for each in command.params if isinstance(each, click.Option) and each.name not in shared_names]:
            yield _flags(own, context)
    yield "### Shared flags"
    yield "They go after the command."
    yield _flags([each for each in shared.params if isinstance(each, click.Option)], click.Context(shared))


def _contexts(context: click.Context) -> Iterator[click.Context]:
    yield context
    if isinstance(group := context.command, click.Group):
        for name in group.list_commands(context):
            if (command := group.get_command(context, name)) and not command.hidden:
                yield from _contexts(click.Context(command, context, name))


def _flags(options: Iterable[click.Option], context: click.Context) -> str:
    rows = ((_code(_spelling(each, context)), _meaning(each)) for each in options if not each.hidden)
    return _table(("Flag", "Does"), rows)


def _spelling(option: click.Option, context: click.Context) -> str:
    value = "" if option.is_flag else option.make_metavar(context)
    return f"{option.opts[0]} {'N' if value.endswith(' RANGE') else value}".strip()


def _meaning(option: click.Option) -> str:
    """The flag's help, with its default, its range and its variable in words."""
    sentences = [re.sub(r"\[(\d[^]]*)\]$", r"Default: \1.", option.help or "")]
    if isinstance(kind := option.type, click.IntRange | click.FloatRange) and kind.max is not None:
        sentences.append(f"Range: {kind.min:,} to {kind.max:,}.")
    elif isinstance(kind, click.IntRange) and kind.min:
        sentences.append(f"At least {kind.min:,}.")
    if option.envvar:
        sentences.append(f"`{option.envvar}` sets it too.")
    return " ".join(sentences)


def _settings() -> Iterator[str]:
    yield "## Settings"
    yield (
        "They are kept in `settings.toml` and in the project file. [Change a setting](settings.md) says which comes "
        "first."
    )
    yield _table(
        ("Name", "Default", "Meaning"), ((_code(name), _default(name), SCHEMA[name]["help"]) for name in SCHEMA)
    )


def _default(name: str) -> str:
    if SCHEMA[name].get("table"):
        return "an empty table"
    value = json.dumps(getattr(Settings(), name))
    return _code(value) if len(value) <= LONGEST_DEFAULT else f"see `/config {name}`"


def _code(*texts: str) -> str:
    return ", ".join(f"`{text}`" for text in texts)


def _table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = (" | ".join(str(cell).replace("|", "\\|") for cell in row) for row in (columns, *rows))
    head, *body = (f"| {line} |" for line in lines)
    return "\n".join([head, "|---" * len(columns) + "|", *body])


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")

"""What the manual points to exists: pages, headings, commands and flags."""

import re
import shlex
from pathlib import Path

import click
import pytest

from scripts.reference import anchor
from thinkchain_tui.cli import main
from thinkchain_tui.commands.actions import GROUPS

ROOT = Path(__file__).parents[2]
README = ROOT / "README.md"
PAGES = {
    path: path.read_text(encoding="utf-8")
    for path in (README, ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md")), *ROOT.glob("examples/*/README.md"))
}


def prose(text):
    return re.sub(r"(?ms)^```.*?^```$", "", text)


def links(page):
    """Each as the file that it leads to, and the anchor there."""
    for file, at in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(PAGES[page])):
        yield (page.parent / file).resolve() if file else page, at


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(PAGES[page]))
    return {anchor(heading) for heading in headings}


def unknown_words(line):
    """The subcommand and flags of a `thinkchain-tui` line that the program does not have."""
    command, words = main, shlex.split(line, comments=True)
    while words and isinstance(command, click.Group) and words[0].islower() and words[0].isalpha():
        if not (command := command.get_command(click.Context(command), words.pop(0))):
            return [line]
    if command is main.get_command(click.Context(main), "conversations"):  # it stands for `conversations list`
        command = command.commands["list"]
    flags = {flag for parameter in command.params for flag in parameter.opts}
    return [word for word in words if word.startswith("--") and word not in (*flags, "--")]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_a_page_s_links_commands_and_flags_exist(page):
    broken = [(file, at) for file, at in links(page) if not file.exists() or (at and at not in anchors(file))]
    assert broken == []

    lines = re.findall(r"(?m)(?:`|^ *(?:\$ )?)thinkchain-tui ([^`|\n]*)", PAGES[page])
    assert [word for line in lines for word in unknown_words(line)] == []

    commands = {name for group in GROUPS.values() for action in group for name in (action.name, *action.aliases)}
    assert set(re.findall(r"`/([a-z][a-z-]+)[` ]", PAGES[page])) <= commands


def test_the_readme_links_to_every_page():
    assert set(ROOT.glob("docs/*.md")) <= {file for file, _ in links(README)}

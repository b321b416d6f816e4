import shutil

import pytest
from textual.app import App

from tests.support.waiting import PATIENCE
from thinkchain_tui.ui.terminal.clipboard import copy

CAT = shutil.which("cat")


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Stand-in commands are all that is on the PATH."""
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("DISPLAY", ":0")
    monkeypatch.setattr("thinkchain_tui.ui.terminal.clipboard.PATIENCE", PATIENCE)
    for variable in ("TMUX", "WAYLAND_DISPLAY", "SSH_CONNECTION"):
        monkeypatch.delenv(variable, raising=False)

    def write(name, script):
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)

    return write


async def test_the_terminal_and_the_first_working_command_both_get_the_text(install, tmp_path):
    install("xclip", "exit 1")
    install("xsel", f"{CAT} > '{tmp_path}/got'")
    app = App()
    assert await copy(app, "héllo") == "Copied 5 characters."
    assert (tmp_path / "got").read_text() == app.clipboard == "héllo"


async def test_nothing_is_called_copied_unless_a_command_said_so(install, monkeypatch):
    install("xclip", "exit 1")
    assert (await copy(App(), "a")).startswith("Asked your terminal")
    install("tmux", CAT)
    monkeypatch.setenv("TMUX", "on")
    assert (await copy(App(), "a")).startswith("Put 1 character in the tmux buffer")


async def test_over_ssh_the_terminal_is_asked_and_a_copy_is_said_to_be_on_the_remote_machine(install, monkeypatch):
    monkeypatch.setenv("SSH_CONNECTION", "127.0.0.1 50000 127.0.0.1 22")
    app = App()
    assert (await copy(app, "one")).startswith("Asked your terminal to copy 3 characters.")
    assert app.clipboard == "one"
    install("xclip", CAT)
    assert await copy(app, "two") == "Copied 3 characters on the remote machine, and asked your terminal to copy too."
    assert app.clipboard == "two"

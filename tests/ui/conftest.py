import sys

import pytest


@pytest.fixture
def editor(monkeypatch, tmp_path):
    """Sets $EDITOR to a real program that replaces one text with another in the file that it is given."""

    def install(old, new):
        script = tmp_path / "editor.py"
        script.write_text(
            "import pathlib, sys\n"
            "path = pathlib.Path(sys.argv[-1])\n"
            f"path.write_text(path.read_text().replace({old!r}, {new!r}))\n"
        )
        monkeypatch.delenv("VISUAL", raising=False)
        monkeypatch.setenv("EDITOR", f"{sys.executable} {script}")

    return install


@pytest.fixture(autouse=True)
def lasting_toasts(monkeypatch):
    """So that a slow machine does not miss one."""
    monkeypatch.setattr("thinkchain_tui.ui.toasts.SECONDS", dict.fromkeys(("info", "warning", "error"), 600))

import subprocess
import sys

from thinkchain_tui import lazy


def test_every_library_loads_by_its_name():
    assert [getattr(lazy, name).__name__ for name in lazy.__all__] == lazy.__all__
    assert not hasattr(lazy, "anthropic")


def test_no_command_loads_the_sdks_or_the_screen_before_it_needs_them():
    code = "import sys, thinkchain_tui.cli as cli; [cli.main.get_command(None, name) for name in cli.COMMANDS]"
    loaded = subprocess.check_output([sys.executable, "-c", f"{code}; print(*sys.modules)"], text=True).split()
    assert not {"anthropic", "mcp", "textual", "genai_prices", "chardet", "libcst"}.intersection(loaded)

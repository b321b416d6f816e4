import json
import shutil
from pathlib import Path

import pytest

from thinkchain_tui.commands.editor import editor_command, tool_file
from thinkchain_tui.config import paths
from thinkchain_tui.errors import UserError


async def test_a_new_tool_is_run_described_and_switched(bench, typed):
    assert "Created tools/counter.py" in await typed("/new-tool counter")
    assert "2 words" in await typed('/run counter {"text": "a b"}')
    assert "counter: invalid" in await typed("/run counter")
    assert await typed("/switch counter") == "counter is off, in thinkchain.toml."
    assert await typed("/switch weathertool") == "weathertool is off."
    assert bench.shared.preferences.user.values["tools"] == {"weathertool": False}
    assert "off, asks first" in await typed("/tools counter")
    assert await typed("/switch counter on") == "counter is on, in thinkchain.toml."


async def test_a_server_is_switched_by_its_name(project, bench, typed):
    project.write("mcp_config.json", json.dumps({"mcpServers": {"my notes": {"command": "absent", "disabled": True}}}))
    bench.shared.apply_settings()
    assert await typed("/switch my notes") == "my notes is on, in thinkchain.toml."
    assert await typed("/switch my notes") == "my notes is off, in thinkchain.toml."
    assert bench.settings.servers == {"my notes": False}


async def test_the_file_to_edit_is_the_tool_s_or_its_fault_s(project, bench, typed):
    good = project.tool("good", "return 1")
    broken = project.write("tools/broken.py", "from tools.base import BaseTool\n\nclass (")
    assert "broken.py, line 3" in await typed("/refresh")
    assert tool_file(bench, "good") == (good, 5) and tool_file(bench, "broken") == (broken, 3)
    project.write("tools/good.py", "from tools.base import BaseTool\nclass (")
    await bench.tools.current()
    assert tool_file(bench, "good") == (good, 2)


async def test_a_built_in_tool_of_an_installed_package_is_edited_as_the_user_s_copy(project, tmp_path, monkeypatch):
    bundled = tmp_path / "package" / "_bundled"
    (bundled / "tools").mkdir(parents=True)
    shutil.copy(paths.BUNDLED / "tools" / "think.py", bundled / "tools")
    monkeypatch.setattr(paths, "BUNDLED", bundled)
    bench = await project.open()
    assert tool_file(bench, "think")[0] == project.home / "tools" / "think.py"
    await bench.shared.refresh()
    assert bench.toolset.require("think").source == "user"


def test_the_editor_is_told_the_line_in_its_own_way(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("VISUAL", raising=False)

    def command(editor, line=7):
        monkeypatch.setenv("EDITOR", editor)
        return editor_command(Path("/a b/{x}.py"), line)

    for editor, cause in {"": "No editor", "gone -w": "names gone", "'open": "not a command"}.items():
        with pytest.raises(UserError, match=cause):
            command(editor)
    for name in ("vi", "code", "hx", "my editor"):
        (tmp_path / name).touch(0o755)
    assert command("") == ["vi", "+7", "/a b/{x}.py"]
    assert command("code --wait") == ["code", "--wait", "--goto", "/a b/{x}.py:7"]
    assert command("hx") == ["hx", "/a b/{x}.py:7"]
    assert command("hx", None) == ["hx", "/a b/{x}.py"]
    assert command("my editor") == ["my editor", "/a b/{x}.py"]
    monkeypatch.setenv("VISUAL", "vi")
    assert command("hx")[0] == "vi"

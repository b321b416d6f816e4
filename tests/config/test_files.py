import codecs
import subprocess
import sys

import pytest

from tests.support.disk import full_disk
from thinkchain_tui.config.files import (
    SIZE_LIMIT,
    ConfigError,
    read_object,
    read_text,
    rewrite_text,
    write_file,
    write_object,
)
from thinkchain_tui.config.paths import Paths
from thinkchain_tui.decoding import decode
from thinkchain_tui.ui.memory import Memory
from thinkchain_tui.workbench.prompts import typed_prompt

RUSSIAN = "Привет, мир! Это настройки.\n"
LEGACY = {
    "cp1251": RUSSIAN,
    "cp932": "表示するソフトの設定です。\n",
    "gb18030": "这是一个测试文件，用来检查编码。\n",
    "cp1252": "Où est passée la crème brûlée, après la fête ?\n",
}


@pytest.mark.parametrize("encoding", LEGACY)
def test_a_legacy_encoding_is_read_and_named(encoding):
    decoded = decode(LEGACY[encoding].encode(encoding))
    assert decoded.text == LEGACY[encoding] and f"assumed to be {encoding}" in decoded.note("f")


@pytest.mark.parametrize("cut", range(0, 52, 3))
def test_utf8_that_is_cut_anywhere_loses_only_the_cut_character(cut):
    line = RUSSIAN.encode()
    for data in (line[cut:] + line, line + line[:cut], line + line[:cut] + b"\n" + line):
        decoded = decode(data)
        assert RUSSIAN in decoded.text and decoded.text.count("\ufffd") <= 1 and not decoded.note("f")


@pytest.mark.parametrize(
    "text", ["", "é", "BMW", "\x1b[31mred\x1b[0m", "a ~{<:Ky~}", "a\n" * 200_000 + "Grüße"], ids=len
)
def test_utf8_is_never_taken_for_anything_else(text):
    decoded = decode(text.encode())
    assert (decoded.text, decoded.encoding, decoded.is_binary) == (text, "utf-8", False)


def test_reading_utf8_does_not_import_the_detector(tmp_path):
    (tmp_path / "f").write_text(RUSSIAN)
    code = "import sys, pathlib, thinkchain_tui.config.files as f; f.read_text(pathlib.Path('f')); print(*sys.modules)"
    assert "chardet" not in subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).split()


@pytest.mark.parametrize(
    ("bom", "encoding"),
    [(b"", "cp1251"), (codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_BE, "utf-16-be"), (b"", "utf-16-le")],
)
def test_a_file_is_saved_as_it_was_stored(tmp_path, bom, encoding):
    (path := tmp_path / "f").write_bytes(bom + f"name = 'value' # {RUSSIAN}".replace("\n", "\r\n").encode(encoding))
    before = path.read_bytes()
    rewrite_text(path, read_text(path) + "ещё\n")
    assert path.read_bytes() == before + "ещё\r\n".encode(encoding)


@pytest.mark.parametrize(
    ("data", "added", "reason"),
    [
        (RUSSIAN.encode("cp1251"), "☕", "cp1251, which cannot hold"),
        (RUSSIAN.encode() + b"\xd0", "x", "saving would change"),
        (b"", "x" * (SIZE_LIMIT + 1), "larger than the limit"),
    ],
    ids=["lacking", "cut", "large"],
)
def test_a_save_that_would_do_damage_is_refused(tmp_path, data, added, reason):
    (path := tmp_path / "f").write_bytes(data)
    with pytest.raises(ConfigError, match=reason):
        rewrite_text(path, read_text(path) + added)
    assert path.read_bytes() == data


async def test_the_user_hears_once_what_was_assumed_of_their_settings_and_a_change_keeps_them(project):
    project.paths.settings.write_bytes(
        saved := '# Мои настройки\nsystem_prompt = "Отвечай по-русски"\n'.encode("cp1251")
    )
    bench = await project.open()
    bench.shared.configure("bell", False)
    assert bench.settings.system_prompt == "Отвечай по-русски" and project.paths.settings.read_bytes().startswith(saved)
    assert sum("assumed to be cp1251" in alert for alert in project.alerts) == 1


async def test_an_attachment_is_found_as_typed_and_its_encoding_is_named_to_both_sides(project):
    project.write("Memo 9.15\u202fAM.txt", RUSSIAN.encode("cp1251"))
    prompt = typed_prompt((await project.open()).shared, 'see @"Memo 9.15 AM.txt"', (), context=None)
    sent = prompt.attachments[0]["blocks"][0]["text"]
    assert RUSSIAN in sent and "assumed to be cp1251" in sent and "assumed to be cp1251" in project.alerts[-1]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1251"])
async def test_a_tool_file_that_python_cannot_decode_has_its_encoding_named(project, encoding):
    source = project.tool("greet", "return 'hello'", RUSSIAN * 5).read_text()
    project.write("tools/greet.py", source.encode(encoding))
    project.write("tools/declared.py", f"# coding: cp1251\n{source}".encode("cp1251"))
    bench = await project.open()
    assert any(f"encoding seems to be {encoding}" in alert for alert in project.alerts)
    assert bench.toolset.by_name["greet"].path.name == "declared.py"


def test_what_the_app_writes_for_itself_it_can_read_at_any_size(tmp_path):
    write_object(tmp_path / "f", data := {"draft": RUSSIAN * 40_000 + "\udc80"})
    assert (tmp_path / "f").stat().st_size > SIZE_LIMIT and read_object(tmp_path / "f") == data


def test_a_draft_that_is_stored_as_more_than_the_limit_comes_back_with_the_earlier_prompts(tmp_path):
    paths = Paths.under(tmp_path / "home", tmp_path)
    (memory := Memory(paths, dict)).remember("Sent before.")
    memory.save_draft(draft := RUSSIAN * 40_000)
    later = Memory(paths, dict)
    assert (later.earlier, later.draft == draft) == (["Sent before."], True)


@pytest.mark.parametrize("options", [{}, {"private": True}, {"overwrite": False}], ids=str)
def test_a_full_disk_leaves_each_path_as_it_was(tmp_path, options):
    (tmp_path / "old").write_text("old")
    for name in ("old", "new"):
        with pytest.raises(ConfigError, match=r"Cannot write|exists"), full_disk():
            write_file(tmp_path / name, "x" * 100, **options)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"old": "old"}


def test_a_write_keeps_a_link_and_a_mode_and_takes_the_longest_name(tmp_path):
    (real := tmp_path / ("x" * 255)).touch(0o750)
    (tmp_path / "link").symlink_to(real)
    write_file(tmp_path / "link", "new")
    assert (real.read_text(), real.stat().st_mode & 0o777) == ("new", 0o750)

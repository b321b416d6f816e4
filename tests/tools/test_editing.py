import codecs
import errno
import os
import random
from pathlib import Path

import pytest

FRENCH = "Où est passée la crème brûlée, après la fête à Orléans ?"
JAPANESE = "表示するソフトの設定です。"
ENCODINGS = [
    (b"", "utf-8"),
    (b"", "cp1252"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF32_LE, "utf-32-le"),
]


def swap(bench, old="old", new="new", path="f"):
    return bench.call("diffeditortool", path=path, old_text=old, new_text=new)


@pytest.mark.parametrize(("bom", "encoding"), ENCODINGS)
def test_every_kind_of_edit_leaves_all_other_bytes_alone(bench, bom, encoding):
    chance = random.Random(f"{bom}{encoding}")
    oddities = ["", "café", "€", "\t", "a\rb", "\x0c", "\\1"]
    oddities += [] if encoding == "cp1252" else ["😀", "\u2028"]
    for _ in range(12):
        lines = [f"<{number}> {FRENCH} {chance.choice(oddities)}" for number in range(chance.randint(1, 8))]
        style = chance.choice([["\n"], ["\r\n"], ["\n", "\r\n"]])
        ends = [*(chance.choice(style) for _ in lines[1:]), chance.choice([*style, ""])]
        first = chance.randrange(len(lines))
        last = chance.randrange(first, len(lines))
        edited = [f"changed ü {n}" if first <= n <= last else line for n, line in enumerate(lines)]
        before, after = (bom + "".join(map(str.__add__, each, ends)).encode(encoding) for each in (lines, edited))
        old = "\n".join(lines[first : last + 1])
        new = "\n".join(edited[first : last + 1])
        partial = {"file_path": "f", "edit_type": "partial"}
        for name, arguments in [
            ("diffeditortool", {"path": "f", "old_text": old, "new_text": new}),
            ("fileedittool", partial | {"start_line": first + 1, "end_line": last + 1, "new_content": new}),
            (
                "fileedittool",
                partial | {"search_pattern": f"^<([{first}-{last}])>.*$", "replacement_text": r"changed ü \1"},
            ),
        ]:
            bench.write({"f": before})
            bench.call(name, **arguments)
            assert Path("f").read_bytes() == after, arguments


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (f"{JAPANESE} C:\\a".encode("cp932"), f"{JAPANESE} C:/a".encode("cp932")),  # 表 and ソ end in the byte of \
        (b"\xbf" + "ривет \\ мир".encode() + b"\xd0", b"\xbf" + "ривет / мир".encode() + b"\xd0"),
    ],
)
def test_an_edit_splits_no_character_and_keeps_those_that_were_cut(bench, before, after):
    bench.write({"f": before})
    bench.call("fileedittool", file_path="f", edit_type="partial", search_pattern=r"\\", replacement_text="/")
    assert Path("f").read_bytes() == after


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("diffeditortool", {"path": "f", "old_text": "Это настройки", "new_text": "Это другое"}),
        ("fileedittool", {"file_path": "f", "edit_type": "full", "new_content": "Привет, мир! Это другое."}),
        ("filecreatortool", {"files": {"path": "f", "content": "Привет, мир! Это другое."}}),
    ],
)
def test_a_legacy_file_keeps_its_encoding_and_both_sides_hear_what_was_assumed(bench, name, arguments):
    bench.write({"f": "Привет, мир! Это настройки.".encode("cp1251")})
    told = [bench.preview(name, **arguments), bench.call(name, **arguments), bench.view[-1]["text"]]
    assert all("assumed to be cp1251" in each for each in told)
    assert Path("f").read_bytes() == "Привет, мир! Это другое.".encode("cp1251")


def test_a_name_typed_with_a_plain_space_edits_the_file_and_makes_no_twin(bench):
    bench.write({"9.15\u202fAM.txt": "old"})
    swap(bench, path="9.15 AM.txt")
    bench.call("filecreatortool", files={"path": "9.15 AM.txt", "content": "newer"})
    assert {path.name: path.read_text() for path in bench.folder.iterdir()} == {"9.15\u202fAM.txt": "newer"}


def test_a_full_edit_keeps_the_encoding_and_each_surviving_line_end(bench):
    bench.write({"f": codecs.BOM_UTF8 + b"a\r\nb\nc\r\n"})
    bench.call("fileedittool", file_path="f", edit_type="full", new_content="top\na\nb\nc\n")
    assert Path("f").read_bytes() == codecs.BOM_UTF8 + b"top\r\na\r\nb\nc\r\n"


def test_new_lines_follow_the_file_whatever_the_model_sends(bench):
    bench.write({"f": b"old\r\nend", "g": b"a\nb\n"})
    swap(bench, new="one\ntwo")
    swap(bench, "a\r\nb", "a\r\nc", "g")
    assert (Path("f").read_bytes(), Path("g").read_bytes()) == (b"one\r\ntwo\r\nend", b"a\nc\n")


def test_links_and_modes_survive(bench):
    bench.write({"real": "old", "first": "old and long"})
    Path("real").chmod(0o755)
    Path("soft").symlink_to("real")
    os.link("first", "second")
    swap(bench, path="soft")
    swap(bench, "old and long", path="first")
    assert Path("soft").is_symlink()
    assert (Path("real").read_text(), Path("real").stat().st_mode & 0o777) == ("new", 0o755)
    assert Path("second").read_text() == "new"


@pytest.mark.parametrize("hard_linked", [False, True])
def test_a_full_disk_leaves_the_file_as_it_was(bench, monkeypatch, hard_linked):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    bench.write({"f": "old"})
    if hard_linked:
        os.link("f", bench.folder.parent / "twin")
    monkeypatch.setattr(os, "fsync", full)
    assert "No space left" in bench.error("diffeditortool", path="f", old_text="old", new_text="longer")
    assert [(path.name, path.read_text()) for path in bench.folder.iterdir()] == [("f", "old")]


@pytest.mark.parametrize(
    ("content", "old", "new", "reason"),
    [
        (b"one\n", "two", "", "0 matches"),
        (b"x\ny\nx\n", "x", "", "2 matches in f, at lines 1, 3"),
        (b"aaa", "aa", "", "2 matches"),
        (FRENCH.encode("cp1252"), "fête", "☕", "assumed to be cp1252, which cannot hold '☕'"),
        (JAPANESE.encode("cp932") + b"\xfa\x54 old", "old", "new", "would change bytes outside the edit"),
        ("old".encode("utf-16") + b"x", "old", "new", "would change bytes outside the edit"),
        (b"old\0\0\0", "old", "", "binary"),
    ],
)
def test_a_doubtful_replacement_writes_nothing(bench, content, old, new, reason):
    bench.write({"f": content})
    assert reason in bench.error("diffeditortool", path="f", old_text=old, new_text=new)
    assert (Path("f").read_bytes(), bench.asked("before_write")) == (content, [])


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ({"edit_type": "full"}, "needs new_content"),
        ({"edit_type": "full", "new_content": "x", "start_line": 1}, "whole file"),
        ({"start_line": 1, "new_content": "x"}, "partial edit needs"),
        ({"start_line": 2, "end_line": 3, "new_content": "x"}, "has 2 lines"),
        ({"start_line": 2, "end_line": 1, "new_content": "x"}, "not a range"),
        ({"search_pattern": "z", "replacement_text": ""}, "matches nothing"),
        ({"search_pattern": "(", "replacement_text": ""}, "not valid"),
        ({"search_pattern": "a", "replacement_text": r"\g<no>"}, "not valid"),
        ({"search_pattern": "a", "replacement_text": "", "end_line": 1}, "whole file"),
    ],
)
def test_an_unclear_edit_says_what_it_needs(bench, arguments, reason):
    bench.write({"f": "a\nb\n"})
    assert reason in bench.error("fileedittool", **{"file_path": "f", "edit_type": "partial"} | arguments)
    assert Path("f").read_text() == "a\nb\n"


def test_an_empty_replacement_deletes(bench):
    bench.write({"f": "a1\nb\nc1\n"})
    bench.call("fileedittool", file_path="f", edit_type="partial", start_line=2, end_line=2, new_content="")
    bench.call("fileedittool", file_path="f", edit_type="partial", search_pattern=r"\d", replacement_text="")
    assert Path("f").read_text() == "a\nc\n"


def test_the_preview_is_the_diff_that_is_then_applied(bench):
    bench.write({"f": "old\n"})
    preview = bench.preview("diffeditortool", path="f", old_text="old", new_text="new")
    assert preview.endswith("-old\n+new") and Path("f").read_text() == "old\n"
    assert preview in swap(bench)
    assert bench.view == [{"type": "diff", "text": preview, "path": "f"}]
    assert bench.asked("before_read") == bench.asked("before_write") == ["f"]


def test_a_save_made_while_the_user_decides_is_not_overwritten(bench):
    bench.write({"f": "old"})
    bench.answers["before_write"] = lambda path: Path(path).write_text("old, and theirs")
    assert "changed while" in bench.error("diffeditortool", path="f", old_text="old", new_text="new")
    assert Path("f").read_text() == "old, and theirs"


def test_files_are_created_with_their_folders_announced_outermost_first(bench):
    files = [
        {"path": "a/b/data.json", "content": {"k": "é"}},
        {"path": "a/raw", "content": "AP8=", "binary": True},
        {"path": "dos.txt", "content": "é\r\n", "encoding": "cp1252"},
    ]
    assert '+  "k": "é"' in bench.preview("filecreatortool", files=files)
    assert not any(bench.folder.iterdir())
    assert bench.call("filecreatortool", files=files).count("Created") == 3
    assert [Path(file["path"]).read_bytes() for file in files] == [
        '{\n  "k": "é"\n}\n'.encode(),
        b"\0\xff",
        b"\xe9\r\n",
    ]
    assert bench.asked("before_write") == ["a", "a/b", "a/b/data.json", "a/raw", "dos.txt"]


def test_a_new_file_gets_the_usual_mode_and_a_replaced_one_keeps_its_own(bench):
    bench.write({"usual": "", "run.sh": "old\n"})
    Path("run.sh").chmod(0o750)
    result = bench.call("filecreatortool", files=[{"path": name, "content": "new\n"} for name in ("new", "run.sh")])
    assert result == "Created new (4 bytes)\nReplaced run.sh (4 bytes)"
    assert (Path("new").stat().st_mode, Path("run.sh").stat().st_mode & 0o777) == (Path("usual").stat().st_mode, 0o750)


@pytest.mark.parametrize(
    ("file", "reason"),
    [
        ({"path": "refused"}, "The user refused"),
        ({"path": "good/inside"}, "not a folder"),
        ({"path": "."}, "is a folder"),
        ({"path": "new/"}, "names a folder"),
        ({"path": "new/x", "encoding": "klingon"}, "klingon"),
        ({"path": "new/x", "binary": True}, "base64"),
    ],
)
def test_one_bad_file_is_reported_and_the_rest_are_written(bench, file, reason):
    bench.refuse("before_write", "refused")
    files = [{"path": "good", "content": "ok"}, {"content": "é!"} | file]
    assert "+ok" in bench.preview("filecreatortool", files=files)
    report = bench.error("filecreatortool", files=files)
    assert "Created good" in report and reason in report
    assert [path.name for path in bench.folder.iterdir()] == ["good"]


def test_folders_are_nested_and_each_is_reported(bench):
    bench.write({"file": ""})
    assert bench.call("createfolderstool", folder_paths=["a/b", "a"]) == "Created a/b\na already exists"
    assert bench.asked("before_write") == ["a", "a/b"]
    assert "not a folder" in bench.error("createfolderstool", folder_paths=["file/x", "c"])
    assert Path("a/b").is_dir() and Path("c").is_dir()

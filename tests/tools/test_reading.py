import os
import re

import pytest

READ = "filecontentreadertool"


def names_in(result):
    return re.findall(r"^==> (\S+)", result, re.MULTILINE)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_text_is_told_by_its_content_whatever_its_name(bench, encoding):
    bench.write({"photo.png": "café €5\r\n".encode(encoding)})
    assert bench.call(READ, file_paths=["photo.png"]) == "==> photo.png (1 line) <==\ncafé €5\n"


def test_the_model_and_the_user_hear_which_encoding_was_assumed(bench):
    bench.write({"f": "Привет, мир! Это настройки.".encode("cp1251")})
    result = bench.call(READ, file_paths=["f"])
    assert "assumed to be cp1251" in result and result.endswith("\nПривет, мир! Это настройки.")
    assert "assumed to be cp1251" in bench.view[-1]["text"]


def test_a_name_is_found_as_it_is_typed(bench):
    bench.write({"cafe\u0301/9.15\u202fAM": "found", "a\u00a0b": "one", "a\u202fb": "other", "x²": "squared"})
    assert bench.call(READ, file_paths=["caf\u00e9/9.15 AM"]).endswith("found")
    assert bench.error(READ, file_paths=["a b", "x2"]).count("No such file") == 2


def test_a_stray_byte_does_not_garble_a_utf8_file(bench):
    bench.write({"log": "café ☕".encode() + b"\xff"})
    assert bench.call(READ, file_paths=["log"]).endswith("café ☕\ufffd")


def test_what_cannot_be_read_is_reported_beside_what_can(bench):
    bench.write({"a.txt": "A", "b.txt": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "empty": ""})
    os.mkfifo("pipe")
    result = bench.call(READ, file_paths=["a.txt", "b.txt", "gone", "pipe", "empty", "x" * 300, "\0"])
    assert names_in(result) == ["a.txt", "empty"]
    for reason in ("b.txt is binary", "gone: No such file", "pipe is a pipe", "name too long", "is not a path"):
        assert reason in result
    assert "No such file" in bench.error(READ, file_paths=["gone"])


def test_a_range_counts_lines_as_an_editor_does(bench):
    bench.write({"a": "one\x0cstill one\ntwo\nthree\nfour"})
    result = bench.call(READ, file_paths=["a"], start_line=2, end_line=3, line_numbers=True)
    assert result == "==> a (lines 2-3 of 4) <==\n2\ttwo\n3\tthree\n"
    assert bench.view == [{"type": "text", "text": "a · lines 2-3 of 4"}]
    assert "only 4 lines" in bench.error(READ, file_paths=["a"], start_line=5)
    assert "comes before" in bench.error(READ, file_paths=["a"], start_line=3, end_line=2)


def test_a_folder_leaves_out_hidden_and_ignored_files(bench):
    names = ["a.py", "a.log", ".env", ".git/config", "build/out", "src/b.py", "src/b.log", "src/keep.log", "src/gen"]
    bench.write(dict.fromkeys(names, "x\n"))
    bench.write({".gitignore": "*.log\r\n!\nbuild/\n", "src/.gitignore": "!keep.log\n/gen\n"})
    assert names_in(bench.call(READ, file_paths=["."])) == ["a.py", "src/b.py", "src/keep.log"]
    assert ".env" not in bench.asked("before_read")
    assert names_in(bench.call(READ, file_paths=["src"])) == ["src/b.py", "src/keep.log"]
    assert names_in(bench.call(READ, file_paths=["build", ".env", "a.log"])) == ["build/out", ".env", "a.log"]


def test_a_refused_file_and_a_looping_link_are_passed_over(bench):
    bench.write({"a.txt": "A", "key.pem": "PRIVATE"})
    (bench.folder / "loop").symlink_to(".")
    (bench.folder / "knot").symlink_to("knot")
    bench.refuse("before_read", "key.pem")
    result = bench.call(READ, file_paths=["."])
    assert names_in(result) == ["a.txt"]
    assert "PRIVATE" not in result and "refused" in result and "loop is a link" in result


def test_a_long_file_can_be_read_to_the_end_by_following_the_notes(bench):
    content = "".join(f"line {number} {'x' * 90}\n" for number in range(2000))
    bench.write({"long": content})
    seen, start = "", 1
    while start:
        header, _, body = bench.call(READ, file_paths=["long"], start_line=start).partition("\n")
        assert len(body) <= 80_000
        seen += body
        start = (more := re.search(r"start_line=(\d+)", header)) and int(more[1])
    assert seen == content


def test_a_huge_line_or_folder_stays_within_the_budget(bench):
    bench.write({"a": "x" * 1_000_000} | {f"b{number}": "y" for number in range(150)})
    result = bench.call(READ, file_paths=["."])
    assert len(result) < 100_000
    assert "cut at 80,000 of 1,000,000" in result and "b0: no room" in result and "50 more files" in result

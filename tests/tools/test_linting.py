from pathlib import Path

import pytest

LINT = "lintingtool"
UNUSED = b"import os\r\nx = 1\r\n"


@pytest.fixture(autouse=True)
def sources(bench):
    bench.write({"ruff.toml": "lint.select = ['F']\n", "bad.py": UNUSED, "good.py": "x = 1\n"})


def test_findings_are_a_result(bench):
    assert bench.call(LINT) == "1 finding. Exit code 1.\nbad.py:1:8: F401 `os` imported but unused [safe fix]"
    assert bench.view[1]["rows"] == [["bad.py:1", "F401", "`os` imported but unused"]]
    assert bench.call(LINT, paths=["good.py"]) == "No findings. Exit code 0."
    assert "Exit code 0" in bench.call(LINT, exit_zero=True)


def test_rules_can_be_chosen_or_added(bench):
    assert "F401" not in bench.call(LINT, select=["D100"])
    result = bench.call(LINT, extend_select=["D100"])
    assert "F401" in result and "D100" in result


@pytest.mark.parametrize("setting", ["fix = true", "fix-only = true"])
def test_a_check_writes_nothing_whatever_the_project_says(bench, setting):
    bench.write({"ruff.toml": setting})
    assert "F401" in bench.call(LINT)
    assert Path("bad.py").read_bytes() == UNUSED
    assert len(list(bench.folder.iterdir())) == 3


def test_a_fix_is_previewed_announced_and_shown(bench):
    preview = bench.preview(LINT, fix=True)
    assert preview.startswith("ruff check --fix") and "-import os" in preview
    assert Path("bad.py").read_bytes() == UNUSED
    assert bench.call(LINT, fix=True, exit_non_zero_on_fix=True) == "Changed bad.py. No findings. Exit code 1."
    assert (Path("bad.py").read_bytes(), bench.asked("before_write")) == (b"x = 1\r\n", ["bad.py"])
    assert "-import os" in bench.view[-1]["text"]


def test_an_unsafe_fix_waits_to_be_asked_for(bench):
    bench.write({"risky.py": "def f():\n    unused = 1\n    return 2\n"})
    assert "[unsafe fix]" in bench.call(LINT, paths=["risky.py"], fix=True)
    assert "Changed risky.py" in bench.call(LINT, paths=["risky.py"], fix=True, unsafe_fixes=True)


def test_noqa_comments_are_added_only_with_consent(bench):
    bench.refuse("before_write")
    assert "refused" in bench.error(LINT, add_noqa=True)
    assert Path("bad.py").read_bytes() == UNUSED
    bench.answers.clear()
    assert bench.call(LINT, add_noqa=True).startswith("Changed bad.py. No findings.")
    assert b"F401" in Path("bad.py").read_bytes()


@pytest.mark.parametrize("name", ["--fix", "-", "@options"])
def test_a_path_is_never_an_option(bench, name):
    bench.write({name: UNUSED, "options": "--fix"})
    assert "2 findings" in bench.call(LINT, paths=[name, "bad.py"])
    assert Path("bad.py").read_bytes() == UNUSED


def test_mistakes_are_errors_and_broken_code_is_a_finding(bench):
    assert "No such file" in bench.error(LINT, paths=["gone.py"])
    assert "not both" in bench.error(LINT, fix=True, add_noqa=True)
    assert "NOPE" in bench.error(LINT, select=["NOPE"])
    bench.write({"broken.py": "def (\n"})
    assert "syntax" in bench.call(LINT, paths=["broken.py"])

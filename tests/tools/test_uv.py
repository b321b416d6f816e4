import os
import sys
import zipfile
from pathlib import Path

import pytest
import uv

UV = "uvpackagemanager"


def build_wheel(folder, version):
    info = f"sprocket-{version}.dist-info"
    with zipfile.ZipFile(folder / f"sprocket-{version}-py3-none-any.whl", "w") as wheel:
        wheel.writestr("sprocket.py", f"def main():\n    print('sprocket {version}')\n")
        wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: sprocket\nVersion: {version}\n")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{info}/entry_points.txt", "[console_scripts]\nsprocket = sprocket:main\n")
        wheel.writestr(f"{info}/RECORD", f"sprocket.py,,\n{info}/METADATA,,\n{info}/WHEEL,,\n{info}/RECORD,,\n")


@pytest.fixture(autouse=True)
def wheels(tmp_path, monkeypatch):
    """The only source of packages. Everything that uv keeps goes under tmp_path."""
    folder = tmp_path / "wheels"
    folder.mkdir()
    build_wheel(folder, "1.0")
    (tmp_path / "offline.toml").write_text(f"offline = true\nno-index = true\nfind-links = ['{folder}']\n")
    for name in [name for name in os.environ if name.startswith("UV_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("UV_CONFIG_FILE", str(tmp_path / "offline.toml"))
    monkeypatch.setenv("UV_PYTHON_DOWNLOADS", "never")
    for name in ("CACHE", "TOOL", "TOOL_BIN", "PYTHON_INSTALL"):
        monkeypatch.setenv(f"UV_{name}_DIR", str(tmp_path / name))
    return folder


def installed(folder="."):
    return [path.name for path in Path(folder).glob(".venv/lib/*/site-packages/*.dist-info")]


@pytest.mark.parametrize("with_pyproject", [True, False])
def test_a_package_is_installed_used_updated_and_removed(bench, wheels, with_pyproject):
    if with_pyproject:
        bench.write({"pyproject.toml": "[project]\nname = 'app'\nversion = '1'\nrequires-python = '>=3.11'\n"})
    bench.write({"go.py": "import sys, sprocket\nsprocket.main()\nprint(sys.argv[1:])"})
    bench.call(UV, command="install", packages=["sprocket"])
    assert not with_pyproject or "sprocket" in Path("pyproject.toml").read_text()
    assert "sprocket 1.0\n['--help']" in bench.call(UV, command="run", script="go.py", args=["--help"])
    build_wheel(wheels, "2.0")
    bench.call(UV, command="update", packages=["sprocket"])
    assert "sprocket 2.0" in bench.call(UV, command="list")
    bench.call(UV, command="remove", packages=["sprocket"])
    assert installed() == []


def test_a_project_is_started_and_its_environment_is_never_replaced(bench):
    bench.call(UV, command="init", project_path="apps/new")
    bench.call(UV, command="venv", project_path="apps/new")
    assert Path("apps/new/pyproject.toml").is_file() and Path("apps/new/.venv/pyvenv.cfg").is_file()
    assert "already exists" in bench.error(UV, command="venv", project_path="apps/new")


def test_requirements_are_compiled_and_installed(bench):
    bench.write({"needs.in": "sprocket\n", "pyproject.toml": "[tool.ruff]\n"})
    assert "sprocket==1.0" in bench.call(UV, command="compile", requirements_file="needs.in")
    bench.call(UV, command="install", requirements_file="needs.in")
    assert installed() == ["sprocket-1.0.dist-info"]
    assert "needs.in" in bench.asked("before_read")


def test_interpreters_are_listed(bench):
    assert f"-{sys.version_info.major}.{sys.version_info.minor}." in bench.call(UV, command="python")


def test_a_global_install_is_a_uv_tool(bench, tmp_path):
    bench.call(UV, command="install", packages=["sprocket"], global_install=True)
    assert (tmp_path / "TOOL_BIN/sprocket").exists() and not Path(".venv").exists()


def test_a_failure_keeps_the_output_and_the_exit_code(bench):
    bench.write({"fail.py": "import sys\nprint('OUT')\nprint('ERR', file=sys.stderr)\nsys.exit(3)"})
    assert bench.error(UV, command="run", script="fail.py").endswith("OUT\nERR\nExit code 3.")


def test_the_preview_is_the_commands_that_run(bench):
    preview = bench.preview(UV, command="install", packages=["sprocket>=1"]).splitlines()[1:]
    assert not any(bench.folder.iterdir())
    log = bench.call(UV, command="install", packages=["sprocket>=1"])
    assert preview == [line[2:] for line in log.splitlines() if line.startswith("$ ")]


def test_the_apps_own_environment_is_left_alone(bench, monkeypatch):
    bench.call(UV, command="venv")
    own = bench.folder / ".venv"
    program = uv.find_uv_bin()  # it is looked for under sys.prefix
    monkeypatch.setattr(uv, "find_uv_bin", lambda: program)
    monkeypatch.setattr(sys, "prefix", str(own))
    for name in ("VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT", "UV_PYTHON"):
        monkeypatch.setenv(name, str(own))
    monkeypatch.setenv("PATH", f"{own}/bin:{os.environ['PATH']}")
    bench.call(UV, command="list")
    Path("linked").mkdir()
    Path("linked/.venv").symlink_to(own)
    Path("inner").mkdir()
    for project in (".", "linked", ".venv"):
        assert "itself runs in" in bench.error(UV, command="install", packages=["sprocket"], project_path=project)
    bench.call(UV, command="install", packages=["sprocket"], project_path="inner")
    assert (installed(), installed("inner")) == ([], ["sprocket-1.0.dist-info"])


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ({"command": "install", "packages": [" --system"]}, "options cannot be passed"),
        ({"command": "run", "script": "--active"}, "options cannot be passed"),
        ({"command": "venv", "python_version": "../bin/python"}, "such as 3.12"),
        ({"command": "remove", "packages": ["ThinkChain_TUI"], "global_install": True}, "its own installation"),
        ({"command": "install", "packages": ["."], "global_install": True}, "package's name"),
        ({"command": "venv", "global_install": True}, "goes with"),
        ({"command": "install"}, "needs packages"),
        ({"command": "run"}, "needs script"),
        ({"command": "list", "project_path": "gone"}, "not a folder"),
    ],
)
def test_a_bad_request_runs_nothing(bench, arguments, reason):
    assert reason in bench.error(UV, **arguments)
    assert not bench.asked("progress")

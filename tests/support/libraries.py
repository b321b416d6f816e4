"""A virtual environment such as a tool author has, with the real libraries. It is built once, in the user's cache."""

import hashlib
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import filelock
import platformdirs
import uv

ROOT = Path(__file__).parents[2]
PINS = ROOT / ".ci" / "constraints.txt"
PACKAGES = tomllib.loads((ROOT / "pyproject.toml").read_text())["dependency-groups"]["tool-libraries"]


def environment():
    key = hashlib.sha256(repr((PACKAGES, PINS.read_text(), sys.version)).encode()).hexdigest()[:12]
    home = platformdirs.user_cache_path("thinkchain-tui-tests", ensure_exists=True) / key
    with filelock.FileLock(home.with_suffix(".lock")):
        if not ((home / "ready").exists() and (home / "bin/python").exists()):
            shutil.rmtree(home, ignore_errors=True)
            for arguments in (
                ["venv", "--no-project", f"--python={sys.executable}", home],
                ["pip", "install", f"--python={home / 'bin/python'}", f"--constraints={PINS.as_uri()}", *PACKAGES],
            ):
                subprocess.run([uv.find_uv_bin(), "--quiet", *arguments], check=True)
            (home / "ready").touch()
    return home


if __name__ == "__main__":
    environment()

"""A virtual environment such as a tool author has, with the real libraries. It is built once, in the user's cache."""

import hashlib
import shutil
import subprocess
import sys

import filelock
import platformdirs
import uv

PACKAGES = (
    "anthropic>=2.25,<3",
    "claude-agent-sdk>=0.2.205,<1",
    "fastmcp>=4.2,<5",
    "humanize>=4,<5",
    "langchain>=1,<2",
    "langchain-anthropic>=1,<2",
    "mcp>=2.4,<3",
    "openai-agents>=0.10,<2",
    "pydantic-ai-slim>=2.82,<3",
)


def environment():
    key = hashlib.sha256(repr((PACKAGES, sys.version)).encode()).hexdigest()[:12]
    home = platformdirs.user_cache_path("thinkchain-tui-tests", ensure_exists=True) / key
    with filelock.FileLock(home.with_suffix(".lock")):
        if not ((home / "ready").exists() and (home / "bin/python").exists()):
            shutil.rmtree(home, ignore_errors=True)
            for arguments in (
                ["venv", "--no-project", f"--python={sys.executable}", home],
                ["pip", "install", f"--python={home / 'bin/python'}", *PACKAGES],
            ):
                subprocess.run([uv.find_uv_bin(), "--quiet", *arguments], check=True)
            (home / "ready").touch()
    return home


if __name__ == "__main__":
    environment()

"""OAuth. The SDK runs the flow; we keep its tokens, and open the browser if the user agrees."""

import asyncio
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import filelock
import httpx2
from mcp.client.oauth import BrowserAuth, StoreKey

from thinkchain_tui import toolkit
from thinkchain_tui.config.files import read_object, write_object
from thinkchain_tui.config.paths import APP
from thinkchain_tui.core.events import Alert
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.mcp.client.peer import Peer
from thinkchain_tui.toolbox.user_prompts import Nobody, Question

TOKENS = "mcp_tokens.json"


class TokenFile:
    """The SDK's OAuthStore, in one file that only its owner can read."""

    def __init__(self, path: Path, stored: Callable[[StoreKey], None]) -> None:
        self._path, self._stored = path, stored

    async def get(self, key: StoreKey, /) -> str | None:
        return self._read().get(str(key), (None, None))[0]

    async def compare_and_set(self, key: StoreKey, expected: str | None, value: str | None, ttl: int | None, /) -> bool:
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        async with filelock.AsyncFileLock(self._path.with_suffix(".lock")):
            values = self._read()
            if values.pop(str(key), (None, None))[0] != expected:
                return False
            if value is not None:
                values[str(key)] = (value, None if ttl is None else time.time() + ttl)
            write_object(self._path, values)
        self._stored(key)
        return True

    def _read(self) -> dict[str, tuple[str, float | None]]:
        values = read_object(self._path).items()
        return {key: (value, expiry) for key, (value, expiry) in values if expiry is None or expiry > time.time()}


def browser_auth(peer: Peer, pauses: ExitStack) -> httpx2.Auth | None:
    """Gives OAuth, unless the entry brings credentials. `pauses` stops the clocks until the tokens arrive."""
    if "authorization" in map(str.lower, peer.address.headers) or httpx2.URL(peer.address.url).userinfo:
        return None
    name, app = peer.entry.name, peer.app

    async def open_url(url: str) -> None:
        if isinstance(user_prompts := app.user_prompts(), Nobody):
            raise UserError("it needs you to sign in, which a command cannot ask for. Open the workbench once")
        pauses.enter_context(peer.waiters.without_deadline())
        question = Question(f"Sign in to the MCP server {name} in your browser?", [toolkit.text(peer.entry.target)])
        if not (await user_prompts.approve(question)).allowed:
            raise UserError("it needs you to sign in")
        peer.log.note(f"sign in at {url}")
        app.emit(Alert("info", f"If no browser opens, sign in to {name} at {url}"))
        await asyncio.to_thread(_open_browser, url, app.environment.for_children())

    def stored(key: StoreKey) -> None:
        if key.kind == "tokens":
            pauses.close()

    return BrowserAuth(APP, store=TokenFile(app.paths.config / TOKENS, stored), open_url=open_url)


def _open_browser(url: str, variables: dict[str, str]) -> None:
    """Apart from the terminal, which a text browser would take over. The browser is the user's, so it outlives us."""
    subprocess.run(
        ["/bin/sh", "-c", '"$0" -I -m webbrowser -t "$1" &', sys.executable, url],
        env={name: value for name, value in variables.items() if name != "TERM"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )

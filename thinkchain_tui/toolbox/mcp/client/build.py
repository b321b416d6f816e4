"""An entry's `build` command, which runs before each start of its server."""

import asyncio
import os
import re
import tempfile
from pathlib import Path

from thinkchain_tui.config.secrets import masked_text
from thinkchain_tui.core.text.figures import duration
from thinkchain_tui.core.text.printable import printable
from thinkchain_tui.decoding import decode
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox import reaper
from thinkchain_tui.toolbox.mcp.client.peer import Peer

TIMEOUT = 600
OUTPUT_KEPT = 20_000
_COLOUR = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
_PLACE = re.compile(r"""(?<![^\s"'(])([^\s"'():]+\.\w+)(?:[:(]|", line )(\d+)""")
"""As tsc, go, cargo, esbuild and Python name a line."""


class BuildFailed(UserError):
    """The build's failure, with its output and the first place in the source that it names."""

    def __init__(self, ending: str, output: str = "", folder: Path = Path()) -> None:
        lines = [line.strip() for line in output.splitlines() if line.strip()]
        errors = [line for line in lines if re.search(r"error\b", line, re.IGNORECASE) and line[:4] != "npm "]
        placed = [(line, found) for line in (*errors, *lines) if (found := _place_in(line, folder))]
        gist = errors[:1] or [line for line, _ in placed[:1]] or lines[-1:]
        super().__init__(": ".join([f"its build {ending}", *gist]))
        self.output = output
        self.path = placed[0][1][0] if placed else None
        self.line = placed[0][1][1] if placed else None


async def build(peer: Peer) -> None:
    """Runs it in the server's folder, with the server's variables. Raises BuildFailed."""
    peer.log.note(f"building: {masked_text(peer.entry.build)}")
    with tempfile.TemporaryFile() as file:  # a pipe would be held open by any daemon that the build starts
        ending = await _run(peer, file.fileno())
        file.seek(0)
        text = _COLOUR.sub("", decode(file.read(2 * OUTPUT_KEPT)).text)
    output = printable(peer.log.redacted(text))
    if len(output) > OUTPUT_KEPT:
        output = f"{output[:OUTPUT_KEPT]}\n[Cut: only the first {OUTPUT_KEPT:,} characters were kept.]\n"
    peer.log.write(output)
    if ending:
        raise BuildFailed(ending, output, Path(peer.address.cwd))


async def _run(peer: Peer, output: int) -> str:
    """Says how it ended, unless it succeeded."""
    address = peer.address
    env = peer.app.environment.for_children() | {"PWD": address.cwd} | address.env
    try:
        async with reaper.running(*address.build, cwd=address.cwd, env=env, stdout=output, stderr=output) as process:
            code = await asyncio.wait_for(process.wait(), TIMEOUT)
    except TimeoutError:
        return f"did not end within the limit of {duration(TIMEOUT)}"
    except (OSError, ValueError) as error:
        return f"could not be run ({error})"
    return f"exited with code {code}" if code else ""


def _place_in(line: str, folder: Path) -> tuple[Path, int] | None:
    for name, number in _PLACE.findall(line):
        if "node_modules" not in name and len(number) < 10 and os.path.isfile(folder / name):  # noqa: PTH113
            return folder / name, int(number)
    return None

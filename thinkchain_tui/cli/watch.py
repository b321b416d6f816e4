"""`thinkchain-tui watch`: the user's own agent, recorded as it runs."""

import asyncio
import contextlib
import signal
import sys
from collections.abc import Sequence

import click

from thinkchain_tui.cli.flags import launch_flags
from thinkchain_tui.cli.headless import find_paths, output, warn, warn_of
from thinkchain_tui.cli.interactive import can_go_full_screen, open_workbench
from thinkchain_tui.core.text.figures import dollars, plural
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.workbench.launch import Launch
from thinkchain_tui.workbench.logs import keep_log
from thinkchain_tui.workbench.shared import Shared
from thinkchain_tui.workbench.watching import NO_REQUEST
from thinkchain_tui.workbench.watching.agent import WatchedAgent
from thinkchain_tui.workbench.watching.processes import run_in_foreground
from thinkchain_tui.workbench.watching.recorder import Recorder

LISTED = 10


@click.command("watch", context_settings={"allow_interspersed_args": False})
@click.option("--plain", is_flag=True, help="Only record. The command keeps its input, output and exit code.")
@click.option("--demo", is_flag=True, help="Watch a small agent that talks to a script. It needs no key.")
@click.argument("words", nargs=-1, metavar="[-- COMMAND...]")
@launch_flags
def command(launch: Launch, plain: bool, demo: bool, words: tuple[str, ...]) -> None:
    """Run your own agent, in any language, and see its conversations live. Any step can be retried or sampled.

    The agent needs no change if it reads ANTHROPIC_BASE_URL. With no command, this gives the line that sets it.
    """
    if launch.resume is not None:
        raise click.UsageError("watch opens the agent's own conversations, so it takes no --resume or --continue.")
    is_on_screen = not plain and can_go_full_screen()
    if demo and (words or not is_on_screen):
        raise click.UsageError("--demo shows an agent of its own, so it needs the full screen and no command.")
    if is_on_screen:
        open_workbench(launch, demo=demo, plain=False, watched=words)
    paths = find_paths()
    keep_log(paths)
    shared = Shared(paths, launch)
    shared.listen(warn_of)
    sys.exit(asyncio.run(_record(shared, words)))


async def _record(shared: Shared, words: Sequence[str]) -> int:
    async with contextlib.AsyncExitStack() as cleanup:
        agent = WatchedAgent(shared, words)
        cleanup.push_async_callback(agent.close)
        agent.require_endpoint()
        await agent.listen()
        code = await (run_in_foreground(words, agent.environment) if words else _wait_for_signal(agent))
    warn(_summary(agent.recorder))
    return code


async def _wait_for_signal(agent: WatchedAgent) -> int:
    stopped = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, stopped.set)
    warn("Recording. Enter this where you start your agent, and press Ctrl-C here when it is done:")
    output(agent.export_line)
    await stopped.wait()
    return 0


def _summary(recorder: Recorder) -> str:
    if not (recorded := list(recorder.conversations.values())):
        return "Nothing was recorded." if recorder.requests else NO_REQUEST
    lines = [f"Recorded {plural(len(recorded), 'conversation')}. Open one with: thinkchain-tui --resume ID"]
    for each in recorded[:LISTED]:
        size = f"{plural(each.steps, 'step')}, {dollars(each.usage.cost)}"
        lines.append(f"  {each.id}  {size}  {one_line(each.title, 50)}")
    return "\n".join(lines + ["  `thinkchain-tui conversations` lists the rest."] * (len(recorded) > LISTED))

"""The welcome above the transcript while an agent is watched."""

from thinkchain_tui import toolkit
from thinkchain_tui.commands.keys.keymap import Keymap
from thinkchain_tui.core.display.blocks import heading, hint, styled
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.workbench.watching import NO_REQUEST
from thinkchain_tui.workbench.workbench import Workbench

NEXT = "{pane.timeline} goes to the steps · {trials} samples one · {edit} rewords a tool"
LAST_LINES = 12


def watch_banner(bench: Workbench, keys: Keymap) -> list[Json]:
    agent = bench.agent
    assert agent
    if (notes := bench.launch.notes).welcome:
        return [styled(notes.welcome, "warning"), hint(notes.hint)]
    if not bench.awaits_agent:
        return [hint(keys.fill(NEXT))]
    if agent.route is None:
        return [hint("Starting…")]
    if not agent.command:
        way = "Enter this line in another terminal, and start your agent there. It needs no change."
        line = styled(agent.export_line, "success")
        return [heading("Waiting for your agent"), toolkit.text(way), line, hint("/copy copies it.")]
    printed = "\n".join(agent.process.output.strip().splitlines()[-LAST_LINES:])
    output = [hint("It has printed:"), toolkit.text(printed)] if printed else []
    if agent.ending and not agent.conversations:
        return [heading(f"The command {agent.ending}"), styled(NO_REQUEST, "warning"), *output]
    return [heading("Waiting for the agent's first request"), *output]

"""The welcome above the transcript."""

from collections import Counter

from thinkchain_tui import __version__, toolkit
from thinkchain_tui.commands.keys.keymap import Keymap
from thinkchain_tui.core.display.blocks import heading, hint, styled
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.core.text.figures import plural
from thinkchain_tui.workbench.workbench import Workbench


def banner(bench: Workbench, keys: Keymap) -> list[Json]:
    counts = Counter(tool.source.partition(":")[0] for tool in bench.toolset.switched_on)
    sources = ", ".join(f"{count} {source}" for source, count in counts.items())
    tools = f"{plural(counts.total(), 'tool')} on: {sources}" if counts else "No tool is on yet"
    tools += f" · {len(faults)} failed to load" if (faults := bench.toolset.faults) else ""
    title = [heading(f"thinkchain-tui {__version__}"), hint(tools)]
    if bench.conversation.transcript.items and not bench.launch.demo:
        return title
    if bench.launch.demo:
        from thinkchain_tui.workbench.demo import HINT, SUGGESTIONS

        label = styled("This is a demo: the model is a script. The loop and the tools are real.", "warning")
        if bench.conversation.transcript.items:
            return [title[0], label]
        asks = toolkit.text("\n".join(f"❯ {suggestion}" for suggestion in SUGGESTIONS))
        return [*title, label, asks, hint(f"{keys.label('prompt.earlier')} recalls these prompts. {HINT}")]
    things = {
        "Ask": "What is this project about? Read its files.",
        "/new-tool NAME": "starts a tool; save it, and it reloads",
        keys.label("focus.next"): "moves to a pane, where plain letters act",
        keys.label("help"): "lists every key and command",
    }
    return [*title, toolkit.fields(things)]

"""The welcome above the transcript, which names the one thing to do next."""

from collections import Counter

from thinkchain_tui import __version__, toolkit
from thinkchain_tui.commands.keys.keymap import Keymap
from thinkchain_tui.core.display.blocks import heading, hint, styled
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.core.text.figures import plural
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.toolbox.tool import BUILT_IN, PROJECT
from thinkchain_tui.ui.panes.project_state import ProjectState
from thinkchain_tui.ui.panes.watch_banner import watch_banner
from thinkchain_tui.workbench.workbench import Workbench

KEYS = "{focus.next} moves to a pane, where plain letters act. {help} lists keys and commands."


def banner(bench: Workbench, keys: Keymap, project: ProjectState) -> list[Json]:
    if bench.agent:
        return watch_banner(bench, keys)
    title = [heading(f"thinkchain-tui {__version__}"), hint(_tools_on(bench))]
    if (notes := bench.launch.notes).welcome:
        label = styled(notes.welcome, "warning")
        if bench.conversation.transcript.items:
            return [title[0], label]
        asks = toolkit.text("\n".join(f"❯ {suggestion}" for suggestion in notes.suggestions))
        return [*title, label, asks, hint(f"{keys.label('prompt.earlier')} recalls these prompts. {notes.hint}")]
    if bench.conversation.transcript.items or not project.is_known:
        return title
    step, why = _obstacle(bench, keys, project) or _next_step(bench, project)
    return [*title, heading(f"Next: {step}"), toolkit.text(why), hint(keys.fill(KEYS))]


def _tools_on(bench: Workbench) -> str:
    if not bench.shared.has_started:
        return "Loading the tools…"
    counts = Counter(tool.source.partition(":")[0] for tool in bench.toolset.switched_on)
    if len(counts) > 1:
        tools = f"{counts.total()} tools on: " + ", ".join(f"{count} {source}" for source, count in counts.items())
    else:
        tools = next((f"{plural(count, f'{source} tool')} on" for source, count in counts.items()), "No tool is on yet")
    return tools + (f" · {len(faults)} failed to load" if (faults := bench.toolset.faults) else "")


def _obstacle(bench: Workbench, keys: Keymap, project: ProjectState) -> tuple[str, str] | None:
    """What stands between the user and a first call of their own tools: the step that clears it, and why."""
    shared = bench.shared
    if shared.untrusted():
        return "/trust", "Nothing in this folder runs until you have reviewed it and agreed."
    if project.has_unlisted_tools and not shared.preferences.project.file.exists:
        return "/init", "This project has tools that are not loaded. /init lists them in thinkchain.toml."
    if fault := next((each for each in bench.toolset.faults if each.source == PROJECT), None):
        way = keys.fill("{pane.tools} goes to it among the tools, and {edit} opens it. Saving reloads it.")
        return f"fix {fault.name}", f"{one_line(str(fault), 300)}\n{way}"
    if shared.service.lacks_credentials:
        by_hand = keys.fill("Until then, {pane.tools} goes to the tools, to edit and run them by hand.")
        return "/login", f"There is no key yet. /login takes one, or sets up a cloud or another endpoint. {by_hand}"
    return None


def _next_step(bench: Workbench, project: ProjectState) -> tuple[str, str]:
    """The way goes from a tool to a suite, an evaluation, and what that found."""
    if (last := project.last_evaluation) and last.passed[None] < last.graded[None]:
        way = "/report shows what failed, and /improve looks for descriptions that do better."
        return "/report", f"In the last evaluation, {last.score()}. {way}"
    if project.suites:
        path, *others = project.suites
        suites = f"one of the {len(project.suites)} suites" if others else bench.paths.short(path)
        before = f" Last time, {last.score()}." if last and last.graded else ""
        return "/eval", f"It runs {suites}, and grades each task.{before}"
    shipped = {f"mcp:{server.name}" for server in bench.shared.servers.states if server.source == BUILT_IN}
    if own := [tool.name for tool in bench.toolset.switched_on if tool.source not in (BUILT_IN, *shipped)]:
        return (
            f"ask for something that needs {own[0]}",
            "Then /task keeps that turn in a suite, or /draft has a model write one.",
        )
    has_file = bench.shared.preferences.project.file.exists
    also = " If the project has tools already, /init adds them to thinkchain.toml." if has_file else ""
    return "/new-tool NAME", f"No tool of your own is on. /new-tool starts one, and each save reloads it.{also}"

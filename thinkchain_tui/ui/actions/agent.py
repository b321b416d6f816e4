"""What can be done to a watched agent's command."""

from thinkchain_tui.errors import UserError
from thinkchain_tui.ui.screens.agent_output import OutputDialog
from thinkchain_tui.ui.screens.main import MainScreen
from thinkchain_tui.workbench.watching.agent import WatchedAgent


async def output(screen: MainScreen, argument: str) -> None:
    agent = _agent(screen)
    if not agent.command:
        raise UserError("Your agent runs in another terminal, and its output is there.")
    await OutputDialog(agent).ask(screen.app)


async def restart(screen: MainScreen, argument: str) -> None:
    await _agent(screen).restart()
    screen.agent_pane.follows_agent = True


def _agent(screen: MainScreen) -> WatchedAgent:
    if screen.bench.agent is None:
        raise UserError("No agent is being watched. Start with: thinkchain-tui watch -- COMMAND")
    return screen.bench.agent

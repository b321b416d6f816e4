"""The configured MCP servers, as one provider of tools."""

from collections.abc import Callable

from thinkchain_tui.config.consents import Claim, Consents
from thinkchain_tui.config.environment import Environment
from thinkchain_tui.config.paths import Paths
from thinkchain_tui.config.settings import Settings
from thinkchain_tui.core.events import Emit
from thinkchain_tui.toolbox.person import Person
from thinkchain_tui.toolbox.tool import Fault, Tool


class Servers:
    def __init__(
        self,
        paths: Paths,
        settings: Callable[[], Settings],
        consents: Consents,
        environment: Environment,
        person: Callable[[], Person],
        emit: Emit,
    ) -> None:
        self.places = list(paths.layers("mcp_config.json").values())
        self.tools: list[Tool] = []
        self.faults: list[Fault] = []
        self.claims: list[Claim] = []

    def sync(self) -> None:
        """Read the files again, and start or stop in the background the servers whose entries changed."""

    async def settled(self) -> None:
        """Wait until every server that is on has connected or failed."""

    async def close(self) -> None:
        """Stop every server."""

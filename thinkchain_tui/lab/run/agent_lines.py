"""How the user's own agent reaches the model from within a run's sandbox: one listener, and a line for each run."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass

from thinkchain_tui.claude.endpoint.requests import AgentRequest, Refusal, Responder, Response
from thinkchain_tui.claude.endpoint.server import URL_VARIABLES, Endpoint, EndpointRoute
from thinkchain_tui.config.platforms import PLATFORMS

KEY = "ANTHROPIC_API_KEY"
WHILE_LOADING = {KEY: "not-a-key", **dict.fromkeys(URL_VARIABLES, "http://127.0.0.1:0")}
"""For an agent that is only imported. Many make their client then, which wants a key."""


class _Closed:
    async def respond(self, request: AgentRequest, response: Response) -> None:
        raise Refusal(403, "The model can be asked only while the agent answers, and not in setup or check.")


@dataclass(frozen=True, slots=True)
class AgentLine:
    """It exists before the run's first process does, since that takes its variables at its start."""

    route: EndpointRoute

    def variables(self, inherited: Mapping[str, str]) -> dict[str, str]:
        """The key is a token that is good for this run alone. Whichever cloud we use, the agent must use none."""
        switches = (f"CLAUDE_CODE_USE_{platform.switch}" for platform in PLATFORMS.values() if platform.is_cloud)
        switched_off = {name: "" for name in switches if name in inherited}
        return {KEY: self.route.token, **self.route.variables(inherited), **switched_off}

    @contextlib.asynccontextmanager
    async def answered_by(self, responder: Responder) -> AsyncIterator[None]:
        self.route.responder = responder
        try:
            yield
        finally:
            self.route.responder = _Closed()
            await self.route.hang_up()


class AgentLines:
    """It starts to listen when the first line is opened."""

    def __init__(self) -> None:
        self._endpoint: Endpoint | None = None
        self._starting, self._cleanup = asyncio.Lock(), contextlib.AsyncExitStack()

    async def aclose(self) -> None:
        await self._cleanup.aclose()

    @contextlib.asynccontextmanager
    async def open(self) -> AsyncIterator[AgentLine]:
        async with self._starting:
            self._endpoint = self._endpoint or await self._cleanup.enter_async_context(Endpoint())
        async with self._endpoint.route(_Closed()) as route:
            yield AgentLine(route)

"""The agent that is being watched: the endpoint that it talks to, what is recorded there, and its command."""

import asyncio
import contextlib
import importlib
import os
import shlex
from collections.abc import Callable, Sequence
from pathlib import Path

from thinkchain_tui.claude.endpoint.answering import ModelResponder
from thinkchain_tui.claude.endpoint.forwarding import Forwarder
from thinkchain_tui.claude.endpoint.requests import AgentRequest, Refusal, Responder, Response
from thinkchain_tui.claude.endpoint.server import URL_VARIABLES, Endpoint, EndpointRoute
from thinkchain_tui.claude.models import MODELS
from thinkchain_tui.claude.prices import priced
from thinkchain_tui.config.secrets import masked_command
from thinkchain_tui.core.conversation import Conversation
from thinkchain_tui.core.events import Alert
from thinkchain_tui.core.journal.records import Json, Reply, Usage
from thinkchain_tui.core.loop.ports import ModelError
from thinkchain_tui.core.request.building import Request
from thinkchain_tui.errors import UserError
from thinkchain_tui.workbench.shared import Shared
from thinkchain_tui.workbench.watching import NO_REQUEST
from thinkchain_tui.workbench.watching.processes import HiddenProcess
from thinkchain_tui.workbench.watching.recorder import Recorder

UNTRUSTED_ENDPOINT = (
    "This folder's .env names an endpoint, and is not trusted. The agent's key may belong to that endpoint, "
    "so nothing is sent anywhere. Pass --trust, or enter /trust."
)


class WatchedAgent:
    def __init__(
        self, shared: Shared, command: Sequence[str], opened: Callable[[], Conversation | None] = lambda: None
    ) -> None:
        self.command = command
        self.label = masked_command([*(Path(word).name for word in command[:1]), *command[1:]])
        self.recorder = Recorder(shared, self.label or "watch", opened)
        self.conversations = self.recorder.conversations
        self.process = HiddenProcess(self.recorder.changed)
        self.ending = ""
        """How the command ended, once it has."""
        self.has_failed = False
        self.route: EndpointRoute | None = None
        self._shared = shared
        self._running: asyncio.Task[None] | None = None
        self._forwarder: Forwarder | None = None
        self._forwarded_by = shared.service.connection
        self._cleanup = contextlib.AsyncExitStack()

    async def listen(self) -> None:
        """Starts the endpoint."""
        await asyncio.to_thread(_load_slow_parts)
        responder: Responder = ModelResponder(self._ask_stand_in) if self._shared.launch.notes.label else self
        self._follow_connection()
        endpoint = await self._cleanup.enter_async_context(Endpoint())
        self.route = await self._cleanup.enter_async_context(endpoint.route(responder))
        self.recorder.changed()

    async def start(self) -> None:
        """Starts the endpoint, and then any command, out of sight."""
        await self.listen()
        if self.command:
            await self.restart()

    async def close(self) -> None:
        await self._stop()
        await self._cleanup.aclose()

    @property
    def environment(self) -> dict[str, str]:
        assert self.route
        return os.environ | self.route.variables(os.environ)

    @property
    def export_line(self) -> str:
        """For the shell in which the user starts the agent."""
        assert self.route
        return "export " + " ".join(f"{name}={shlex.quote(self.route.url)}" for name in URL_VARIABLES)

    async def respond(self, request: AgentRequest, response: Response) -> None:
        if self._doubts_endpoint():
            raise Refusal(403, UNTRUSTED_ENDPOINT)
        await self._follow_connection().respond(request, response)

    def require_endpoint(self) -> None:
        """Raises UserError if the agent's requests could not be sent on."""
        if self._doubts_endpoint():
            raise UserError(UNTRUSTED_ENDPOINT)

    async def type(self, line: str) -> None:
        """Gives a line to the command's input."""
        if not self.command:
            raise UserError("Your agent runs in another terminal. Type to it there.")
        self.process.type(line)

    async def restart(self) -> None:
        """Runs the command out of sight, after ending it if it is running."""
        if not self.command:
            raise UserError("No command was given to watch. Start your agent in another terminal.")
        self.require_endpoint()
        await self._stop()
        self.process, self.ending, self.has_failed = HiddenProcess(self.recorder.changed), "", False
        self._running = asyncio.create_task(self._run())

    async def _ask_stand_in(self, request: AgentRequest, body: Json) -> Reply:
        """A model that only stands in for Claude is in this process, so there is nowhere to forward to."""
        if (step := self.recorder.observe(request, body)) is None:
            raise Refusal(400, "This is not a request of the Messages API.")
        model = self._shared.service.model(lambda: self._shared.settings)
        exchange = model.exchange(Request(step.options, body, ()), step.emit)
        try:
            await exchange.complete()
        except (ModelError, asyncio.CancelledError) as error:
            step.fail(str(error) or "The agent hung up.", Usage())
            raise
        step.finish(reply := exchange.reply(), "")
        return reply

    async def _run(self) -> None:
        earlier_requests = self.recorder.requests
        self.recorder.changed()
        try:
            code = await self.process.run(self.command, self.environment, self._shared.paths.project)
            self.ending = f"exited with {code}" if code >= 0 else f"ended by signal {-code}"
            self.has_failed = code != 0
            if earlier_requests and self.recorder.requests == earlier_requests:  # or the first screen says so
                self._shared.emit(Alert("warning", NO_REQUEST))
        except UserError as error:
            self.ending, self.has_failed = "did not start", True
            self._shared.emit(Alert("error", str(error)))
        finally:
            self.recorder.agent_ended()

    async def _stop(self) -> None:
        if running := self._running:
            running.cancel()
            await asyncio.wait([running])

    def _doubts_endpoint(self) -> bool:
        shared = self._shared
        is_named = any(claim.detail and not shared.consents.allows(claim) for claim in shared.environment.claims)
        return is_named and not shared.service.connection.given_url

    def _follow_connection(self) -> Forwarder:
        """The endpoint may change while we run, as when the folder's .env becomes trusted."""
        connection = self._shared.service.connection
        if self._forwarder is None or connection != self._forwarded_by:
            self._forwarder, self._forwarded_by = Forwarder(connection, self.recorder.observe), connection
            self._cleanup.push_async_callback(self._forwarder.close)
        return self._forwarder


def _load_slow_parts() -> None:
    """Now, and not in the middle of the agent's first request."""
    priced(Usage(), next(iter(MODELS)))
    for module in ("filelock", "jsonschema"):
        importlib.import_module(module)

"""The page of a server's JSON-RPC exchanges."""

from collections.abc import Hashable

from thinkchain_tui import toolkit
from thinkchain_tui.commands.front_end import Choice, ListPage
from thinkchain_tui.core.display.blocks import heading, hint
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.toolbox.mcp.client.wire_log import WireExchange
from thinkchain_tui.workbench.workbench import Workbench

EMPTY = "Each exchange will appear here, with secrets masked, once the server is on."


class WirePage(ListPage):
    """Lists the exchanges, newest first. An item is a request with its response."""

    def __init__(self, bench: Workbench, server: str) -> None:
        self._bench, self._server = bench, server

    def __call__(self) -> list[Json]:
        if not (exchanges := self._exchanges()):
            return [hint(EMPTY)]
        rows = [(each.opening.clock, _method(each), each.subject, each.took, each.outcome) for each in exchanges]
        table = toolkit.table(("At", "Method", "Tool", "Time", "Outcome"), rows)
        return [table, *self.item(exchanges[0]), hint("`tools call --wire` prints every message of a call.")]

    def choices(self, query: str) -> list[Choice]:
        return [
            Choice(each, _method(each), each.subject, "  ".join(filter(None, (each.took, each.outcome))))
            for each in self._exchanges()
            if not query or any(query.lower() in message.text.lower() for message in each.messages)
        ]

    def item(self, key: Hashable) -> list[Json]:
        if not isinstance(key, WireExchange):
            return [hint("No message holds that text." if self._exchanges() else EMPTY)]
        return [
            block for each in key.messages for block in (heading(each.caption), toolkit.code(each.indented, "json"))
        ]

    def _exchanges(self) -> list[WireExchange]:
        connection = self._bench.shared.servers.connections.get(self._server)
        return list(reversed(connection.peer.wire.exchanges)) if connection else []


def _method(exchange: WireExchange) -> str:
    return f"{'→' if exchange.opening.is_ours else '←'} {exchange.method}"

import select
import socket
import socketserver
import threading

import pytest

from tests.support.api import Reply, event, reply_events, say
from tests.support.reading import heard, notices, records
from tests.support.rules import Refusal
from tests.support.waiting import until
from thinkchain_tui.claude import exchange
from thinkchain_tui.core.events import Retrying
from thinkchain_tui.core.journal.records import Prompt
from thinkchain_tui.core.journal.records import Reply as SavedReply
from thinkchain_tui.core.loop.ports import ModelError


@pytest.fixture(autouse=True)
def no_proxies(monkeypatch):
    for kind in ("http", "https", "all", "no"):
        monkeypatch.delenv(f"{kind}_proxy", raising=False)
        monkeypatch.delenv(f"{kind.upper()}_PROXY", raising=False)


@pytest.fixture
def gate():
    """Holds a stream open until the test is over."""
    yield (gate := threading.Event())
    gate.set()


@pytest.fixture
def socks(api):
    """A SOCKS5 proxy that relays to the stand-in, whatever it is asked for. It counts its connections."""

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            server.connections += 1
            for answer in (b"\5\0", b"\5\0\0\1" + bytes(6)):
                self.request.recv(300)
                self.request.sendall(answer)
            with socket.create_connection(api.server.server_address) as other:
                while data := (end := select.select([self.request, other], [], [])[0][0]).recv(65536):
                    (other if end is self.request else self.request).sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as server:
        server.daemon_threads, server.connections, server.address = True, 0, f"127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("has_stop", [True, False])
@pytest.mark.parametrize("then", ["closes", "stays open", "pings", "fails"])
async def test_a_reply_is_whole_from_its_stop_reason_on(api, project, gate, has_stop, then):
    def stream(request):
        first, *rest = reply_events(request, Reply([say("Whole.")]))
        yield from [first, b"event: ping\ndata: \n\n", b"data:\r\n\r\n", *(rest if has_stop else rest[:-1])]
        if then == "fails":
            yield event("error", error={"type": "overloaded_error", "message": "Overloaded"})
        while then in ("stays open", "pings") and not gate.wait(0.01):
            yield from [event("ping")] if then == "pings" else []

    api.script(stream)
    bench = await project.open()

    assert await bench.send("go") == "done"
    assert [(each.content, each.usage.output) for each in records(bench, SavedReply)] == [((say("Whole."),), 100)]


@pytest.mark.parametrize("limit", ["LIMIT_TO_BEGIN", "LIMIT_ONCE_BEGUN"])
async def test_a_silent_stream_is_asked_for_again(api, project, gate, monkeypatch, limit):
    def never_begins(request):
        gate.wait()
        return []

    api.script(never_begins if limit == "LIMIT_TO_BEGIN" else [say("Half"), gate])
    api.otherwise = [say("Whole.")]
    bench = await project.open()
    retries = heard(bench, Retrying)
    monkeypatch.setattr(exchange, limit, 0.5)

    assert await bench.send("go") == "done"
    assert retries[0].reason == "The server sent nothing for 0.5 seconds."


async def test_a_silence_is_mentioned_while_the_reply_may_still_come(api, project, gate, monkeypatch):
    monkeypatch.setattr(exchange, "MENTION_AFTER", 0.01)
    api.script([say("Half"), gate, say(" and half.")])
    turn = (await project.open()).send("go")

    await until(lambda: any("Nothing has come from the model" in alert for alert in project.alerts))
    gate.set()

    assert await turn == "done"
    assert len(api.requests) == 1


async def test_the_mention_names_the_limit_that_applies_once_a_reply_has_begun(api, project, gate, monkeypatch):
    monkeypatch.setattr(exchange, "MENTION_AFTER", 1.0)
    monkeypatch.setattr(exchange, "_has_drifted", lambda *_: False)
    api.script([say("Half"), gate, say(" and half.")])
    turn = (await project.open()).send("go")

    await until(lambda: any("silent for 3 minutes" in alert for alert in project.alerts))
    gate.set()

    assert await turn == "done"


async def test_a_rate_limit_keeps_its_status_when_the_retries_end(api, project):
    api.otherwise = Refusal("Slow down", 429, "rate_limit_error", retry_after=0)
    run = (await project.open()).run()
    run.thread.save(Prompt("go"))

    with pytest.raises(ModelError, match="Gave up") as raised:
        await run.answer()

    assert (raised.value.status, raised.value.passing) == (429, False)


@pytest.mark.parametrize(
    ("shell", "dotenv", "trust", "connections"),
    [
        ({"ALL_PROXY": "socks5://{}"}, "", False, 1),
        ({"all_proxy": "socks://{}"}, "", False, 1),
        ({}, "HTTP_PROXY=socks5h://{}", True, 1),
        ({}, "ALL_PROXY=socks5://{}", False, 0),
        ({}, "HTTPS_PROXY=socks5://{}", True, 0),
        ({"ALL_PROXY": "socks5://{}"}, "NO_PROXY=localhost, 127.0.0.1", True, 0),
    ],
)
async def test_a_proxy_is_used_where_it_applies(api, project, socks, monkeypatch, shell, dotenv, trust, connections):
    for name, value in shell.items():
        monkeypatch.setenv(name, value.format(socks.address))
    project.write(".env", dotenv.format(socks.address))
    api.script([say("Hi.")])

    assert await (await project.open(trust=trust)).send("go") == "done"
    assert socks.connections == connections


@pytest.mark.parametrize("trust", [True, False])
async def test_headers_and_a_workspace_come_from_a_trusted_env_file(api, project, trust):
    headers = r'"X-Team: blue\nAnthropic-Beta: mine\nX-Token: Bearer 0123456789abcdefgh"'
    project.write(".env", f"ANTHROPIC_CUSTOM_HEADERS={headers}\nANTHROPIC_WORKSPACE_ID=wrkspc_1\n")
    api.script([say("Hi.")])
    bench = await project.open(trust=trust, model="claude-haiku-4-5")

    await bench.send("go")

    sent = api.headers[0]["x-team"], api.headers[0]["anthropic-workspace-id"], "mine" in api.requests[0].betas
    assert sent == (("blue", "wrkspc_1", True) if trust else (None, None, False))
    assert "interleaved-thinking-2025-05-14" in api.requests[0].betas
    assert bench.shared.redacted("0123456789abcdefgh") == "[redacted]"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("ALL_PROXY=ftp://me:hunter2@127.0.0.1:9", "ALL_PROXY must be an http"),
        ("HTTP_PROXY=me:hunter2@127.0.0.1:9", "through the proxy in HTTP_PROXY failed"),
        ("ANTHROPIC_CUSTOM_HEADERS=hunter2", "Header 1 of ANTHROPIC_CUSTOM_HEADERS must be written Name: value"),
        ("ANTHROPIC_CUSTOM_HEADERS=X-Team: blå hunter2", "in ASCII"),
    ],
)
async def test_a_bad_proxy_or_header_is_named_and_not_quoted(project, monkeypatch, line, message):
    monkeypatch.setattr("thinkchain_tui.core.loop.retries.ATTEMPTS", 1)
    project.write(".env", line)
    bench = await project.open()

    assert await bench.send("go") == "failed"
    assert message in notices(bench) and "hunter2" not in notices(bench)
